#include "symbols/rs-fde-table.h"

#include <dwarf.h>

/* Linkers all write the search table of .eh_frame_hdr as pairs of 32-bit offsets from the header. */
#define SEARCH_ENCODING (DW_EH_PE_datarel | DW_EH_PE_sdata4)
#define SEARCH_ROW_SIZE 8

struct RsFdeTable
{
  RsSlice section;
  guint64 section_address;
  guint8 *unpacked; /* Set for .debug_frame only. */

  RsSlice search_rows;
  guint64 header_address;
  RsCodeExtents scanned; /* In place of search_rows. Values are offsets in the section. */
};

/* @base is the address of the cursor's slice. */
static guint64
read_pointer (RsCursor *cursor, guint8 encoding, guint64 base)
{
  guint64 origin = (encoding & 0x70) == DW_EH_PE_pcrel ? base + cursor->offset : 0;

  cursor->failed |= (encoding & 0x70) > DW_EH_PE_pcrel;
  switch (encoding & 0x0f)
    {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return origin + rs_cursor_read (cursor, 8);
    case DW_EH_PE_udata4:
      return origin + rs_cursor_read (cursor, 4);
    case DW_EH_PE_sdata4:
      return origin + (gint32) rs_cursor_read (cursor, 4);
    case DW_EH_PE_udata2:
      return origin + rs_cursor_read (cursor, 2);
    case DW_EH_PE_sdata2:
      return origin + (gint16) rs_cursor_read (cursor, 2);
    case DW_EH_PE_uleb128:
      return origin + rs_cursor_read_uleb (cursor);
    case DW_EH_PE_sleb128:
      return origin + rs_cursor_read_sleb (cursor);
    default:
      cursor->failed = TRUE;
      return 0;
    }
}

typedef struct
{
  RsCursor body; /* In the section, and ending where the entry does. */
  gboolean is_cie;
  guint64 cie_offset;
} Entry;

static gboolean
read_entry (const RsFdeTable *self, guint64 offset, Entry *entry)
{
  RsCursor cursor = rs_cursor_at (self->section, offset);
  guint64 length = rs_cursor_read (&cursor, 4);
  gboolean wide = length == G_MAXUINT32;
  guint64 id_offset, id;

  if (wide)
    length = rs_cursor_read (&cursor, 8);
  if (cursor.failed || length > self->section.size - cursor.offset)
    return FALSE;
  id_offset = cursor.offset;
  cursor.slice.size = cursor.offset + length;
  id = rs_cursor_read (&cursor, wide && self->unpacked != NULL ? 8 : 4);

  entry->body = cursor;
  entry->is_cie = self->unpacked != NULL ? id == (wide ? G_MAXUINT64 : G_MAXUINT32) : id == 0;
  entry->cie_offset = self->unpacked != NULL ? id : id_offset - id;
  return !cursor.failed;
}

typedef struct
{
  guint8 pointer_encoding;
  gboolean has_data;
} Augmentation;

static void
read_augmentation (RsCursor *cursor, const char *letters, Augmentation *augmentation, RsFde *fde)
{
  RsCursor data;

  augmentation->has_data = letters[0] == 'z';
  if (!augmentation->has_data)
    {
      cursor->failed |= letters[0] != '\0';
      return;
    }
  data = rs_cursor_at (rs_cursor_take (cursor, rs_cursor_read_uleb (cursor)), 0);
  for (const char *letter = letters + 1; *letter != '\0' && !data.failed; letter++)
    if (*letter == 'R')
      augmentation->pointer_encoding = rs_cursor_read (&data, 1);
    else if (*letter == 'L')
      rs_cursor_take (&data, 1);
    else if (*letter == 'P')
      read_pointer (&data, rs_cursor_read (&data, 1) & 0x0f, 0);
    else if (*letter == 'S')
      fde->is_signal_frame = TRUE;
    else if (*letter != 'B'
             && *letter != 'G') /* ARM64's second key for return addresses, and its tagged frames. */
      data.failed = TRUE;
  cursor->failed |= data.failed;
}

static gboolean
read_cie (const RsFdeTable *self, guint64 offset, Augmentation *augmentation, RsFde *fde)
{
  Entry cie;
  guint version;
  const char *letters;

  if (!read_entry (self, offset, &cie) || !cie.is_cie)
    return FALSE;
  version = rs_cursor_read (&cie.body, 1);
  letters = rs_cursor_read_string (&cie.body);
  if (version == 4)
    rs_cursor_take (&cie.body, 2); /* The sizes of an address and a segment. */
  fde->code_factor = rs_cursor_read_uleb (&cie.body);
  fde->data_factor = rs_cursor_read_sleb (&cie.body);
  fde->return_register = version == 1 ? rs_cursor_read (&cie.body, 1) : rs_cursor_read_uleb (&cie.body);
  read_augmentation (&cie.body, letters, augmentation, fde);
  fde->initial_instructions = rs_slice_cut (cie.body.slice, cie.body.offset, G_MAXUINT64);
  return !cie.body.failed && (version == 1 || version == 3 || version == 4);
}

static gboolean
read_fde (const RsFdeTable *self, guint64 offset, RsFde *fde)
{
  Augmentation augmentation = { DW_EH_PE_absptr };
  Entry entry;

  *fde = (RsFde){ .address = self->unpacked != NULL ? 0 : self->section_address + offset };
  if (!read_entry (self, offset, &entry) || entry.is_cie
      || !read_cie (self, entry.cie_offset, &augmentation, fde))
    return FALSE;
  fde->start = read_pointer (&entry.body, augmentation.pointer_encoding, self->section_address);
  fde->end = fde->start + read_pointer (&entry.body, augmentation.pointer_encoding & 0x0f, 0);
  if (augmentation.has_data)
    rs_cursor_take (&entry.body, rs_cursor_read_uleb (&entry.body));
  fde->instructions = rs_slice_cut (entry.body.slice, entry.body.offset, G_MAXUINT64);
  return !entry.body.failed;
}

void
rs_fde_table_list (const RsFdeTable *self, RsCodeExtents *functions)
{
  Entry entry;
  RsFde fde;

  /* The entries of discarded functions start at 0. */
  for (guint64 offset = 0; read_entry (self, offset, &entry); offset = entry.body.slice.size)
    if (read_fde (self, offset, &fde) && fde.start != 0)
      rs_extents_add (functions, fde.start, fde.end, offset);
}

static void
scan_section (RsFdeTable *self)
{
  rs_fde_table_list (self, &self->scanned);
  rs_extents_sort (&self->scanned);
}

static gboolean
read_header (RsFdeTable *self, const RsElf *elf, guint64 address)
{
  RsCursor cursor = rs_cursor_at (rs_elf_get_loaded (elf, address), 0);
  guint8 version = rs_cursor_read (&cursor, 1);
  guint8 section_encoding = rs_cursor_read (&cursor, 1);
  guint8 count_encoding = rs_cursor_read (&cursor, 1);
  guint8 row_encoding = rs_cursor_read (&cursor, 1);
  guint32 count;

  self->header_address = address;
  self->section_address = read_pointer (&cursor, section_encoding, address);
  self->section = rs_elf_get_loaded (elf, self->section_address);
  count = read_pointer (&cursor, count_encoding, address);
  self->search_rows = rs_cursor_take (&cursor, (guint64) count * SEARCH_ROW_SIZE);
  return !cursor.failed && version == 1 && row_encoding == SEARCH_ENCODING && count > 0;
}

RsFdeTable *
rs_fde_table_new_eh_frame (const RsElf *elf)
{
  RsFdeTable *self = g_new0 (RsFdeTable, 1);
  const Elf64_Phdr *header = rs_elf_find_segment (elf, PT_GNU_EH_FRAME);
  const Elf64_Shdr *section;

  if (header != NULL && read_header (self, elf, header->p_vaddr))
    return self;
  section = rs_elf_find_section (elf, ".eh_frame");
  *self = (RsFdeTable){ rs_elf_get_section (elf, section), section != NULL ? section->sh_addr : 0 };
  scan_section (self);
  return self;
}

RsFdeTable *
rs_fde_table_new_debug_frame (const RsElf *elf)
{
  RsFdeTable *self = g_new0 (RsFdeTable, 1);
  const Elf64_Shdr *section = rs_elf_find_section (elf, ".debug_frame");
  gsize size = rs_elf_get_unpacked_size (elf, section);

  self->unpacked = g_try_malloc (size);
  if (self->unpacked != NULL && rs_elf_unpack_section (elf, section, self->unpacked, size))
    self->section = (RsSlice){ self->unpacked, size };
  scan_section (self);
  return self;
}

void
rs_fde_table_free (RsFdeTable *self)
{
  rs_extents_clear (&self->scanned);
  g_free (self->unpacked);
  g_free (self);
}

static guint64
get_search_cell (const RsFdeTable *self, gsize row, guint column)
{
  RsCursor cursor = rs_cursor_at (self->search_rows, row * SEARCH_ROW_SIZE + column * sizeof (gint32));

  return self->header_address + (gint32) rs_cursor_read (&cursor, 4);
}

/* The offset of the last entry that starts at or before @address, or one that is past the section. */
static guint64
find_entry (const RsFdeTable *self, guint64 address)
{
  const RsCodeExtent *scanned = rs_extents_find (&self->scanned, address);
  gsize low = 0, high = self->search_rows.size / SEARCH_ROW_SIZE;

  if (scanned != NULL)
    return scanned->value;
  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      if (get_search_cell (self, middle, 0) <= address)
        low = middle + 1;
      else
        high = middle;
    }
  return low > 0 ? get_search_cell (self, low - 1, 1) - self->section_address : G_MAXUINT64;
}

gboolean
rs_fde_table_find (const RsFdeTable *self, guint64 address, RsFde *out_fde)
{
  return read_fde (self, find_entry (self, address), out_fde) && address >= out_fde->start
         && address < out_fde->end;
}
