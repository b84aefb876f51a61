/* The index is described in section 7.3.5 of DWARF 5. GNU's version 2, for DWARF 4, numbers some of its
 * columns otherwise. */
#include "symbols/rs-dwarf-package.h"

#include <dwarf.h>

#define INDEX_HEADER_SIZE 16
#define MAX_COLUMNS 16
#define ADDRESS_SIZE 8

enum
{
  COLUMN_INFO = 1,
  COLUMN_ABBREV = 3,
  COLUMN_STR_OFFSETS = 6,
  COLUMN_RNGLISTS = 8, /* In version 5 only. */
};

struct RsDwarfPackage
{
  RsElf *file;
  const RsElf *program;
  RsSlice index;
  guint64 n_columns;
  guint64 n_units;
  guint64 n_slots;
};

struct RsPackagedUnit
{
  RsElf *view;
  Dwarf *handle;
  Dwarf_Half version;
  guint8 offset_size;
  Dwarf_Addr base_address;
  RsSlice info;
  RsSlice addresses; /* This and the next start at the unit's base in their sections. */
  RsSlice range_lists;
};

static RsSlice
get_section (const RsElf *elf, const char *name)
{
  return rs_elf_get_section (elf, rs_elf_find_section (elf, name));
}

/* ---- The index ---- */

RsDwarfPackage *
rs_dwarf_package_new (RsElf *file, const RsElf *program)
{
  static const char *const needed[] = { ".debug_cu_index",
                                        ".debug_info.dwo",
                                        ".debug_abbrev.dwo",
                                        ".debug_str.dwo",
                                        ".debug_str_offsets.dwo",
                                        ".debug_rnglists.dwo",
                                        NULL };
  g_autoptr (RsElf) stored = file;
  g_autoptr (RsElf) unpacked =
      rs_elf_is_compressed (stored) ? rs_elf_unpack (stored, needed) : g_steal_pointer (&stored);
  RsSlice index = get_section (unpacked, ".debug_cu_index");
  guint64 version = rs_slice_get_field (index, 0, 4);
  RsDwarfPackage self = { NULL,
                          program,
                          index,
                          rs_slice_get_field (index, 4, 4),
                          rs_slice_get_field (index, 8, 4),
                          rs_slice_get_field (index, 12, 4) };

  if ((version != 2 && version != 5) || self.n_columns > MAX_COLUMNS || self.n_slots > index.size / 12)
    return NULL;
  self.file = g_steal_pointer (&unpacked);
  return g_memdup2 (&self, sizeof self);
}

void
rs_dwarf_package_free (RsDwarfPackage *self)
{
  rs_elf_free (self->file);
  g_free (self);
}

/* The hash table has the ids, and then their rows. Rows count from 1, and 0 is none. */
static guint64
find_row (const RsDwarfPackage *self, guint64 id)
{
  guint64 mask = self->n_slots - 1, step = ((id >> 32) & mask) | 1;

  for (guint64 i = 0, slot = id & mask; i < self->n_slots; i++, slot = (slot + step) & mask)
    {
      guint64 row = rs_slice_get_field (self->index, INDEX_HEADER_SIZE + self->n_slots * 8 + slot * 4, 4);

      if (row == 0 || rs_slice_get_field (self->index, INDEX_HEADER_SIZE + slot * 8, 8) == id)
        return row <= self->n_units ? row : 0;
    }
  return 0;
}

/* After the hash table come a row of column ids, a row of offsets for each unit, and a row of sizes for each.
 */
static guint64
read_cell (const RsDwarfPackage *self, guint64 row, guint64 column)
{
  return rs_slice_get_field (
      self->index, INDEX_HEADER_SIZE + self->n_slots * 12 + (row * self->n_columns + column) * 4, 4);
}

static RsSlice
get_contribution (const RsDwarfPackage *self, guint64 row, guint column_id, const char *section)
{
  for (guint64 column = 0; column < self->n_columns; column++)
    if (read_cell (self, 0, column) == column_id)
      return rs_slice_cut (get_section (self->file, section), read_cell (self, row, column),
                           read_cell (self, self->n_units + row, column));
  return (RsSlice){ 0 };
}

/* ---- Units ---- */

static RsSlice
get_from_base (const RsDwarfPackage *self, const char *section, Dwarf_Die *skeleton, guint base_attribute)
{
  Dwarf_Attribute attribute;
  Dwarf_Word base = 0;

  dwarf_formudata (dwarf_attr (skeleton, base_attribute, &attribute), &base);
  return rs_slice_cut (get_section (self->program, section), base, G_MAXUINT64);
}

static void
find_sections (RsPackagedUnit *unit, const RsDwarfPackage *package, guint64 row, Dwarf_Die *skeleton)
{
  unit->info = get_contribution (package, row, COLUMN_INFO, ".debug_info.dwo");
  unit->addresses = get_from_base (package, ".debug_addr", skeleton,
                                   unit->version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base);
  if (unit->version < 5)
    unit->range_lists = get_from_base (package, ".debug_ranges", skeleton, DW_AT_GNU_ranges_base);
  else
    unit->range_lists = get_contribution (package, row, COLUMN_RNGLISTS, ".debug_rnglists.dwo");
}

RsPackagedUnit *
rs_dwarf_package_open_unit (const RsDwarfPackage *self, Dwarf_Die *skeleton, Dwarf_Die *out_root)
{
  static const char *const names[] = { ".debug_info.dwo",        ".debug_addr.dwo", ".debug_abbrev.dwo",
                                       ".debug_str_offsets.dwo", ".debug_str.dwo",  NULL };
  RsPackagedUnit unit = { 0 };
  Dwarf_CU *split;
  Dwarf_Die root;
  guint64 id = 0, row;

  if (dwarf_cu_info (skeleton->cu, &unit.version, NULL, NULL, NULL, &id, NULL, &unit.offset_size) != 0
      || (row = find_row (self, id)) == 0 || !rs_elf_is_intact (self->file))
    return NULL;
  dwarf_lowpc (skeleton, &unit.base_address);
  find_sections (&unit, self, row, skeleton);
  unit.view = rs_elf_new_view (
      names, (RsSlice[]){ unit.info, unit.addresses,
                          get_contribution (self, row, COLUMN_ABBREV, ".debug_abbrev.dwo"),
                          get_contribution (self, row, COLUMN_STR_OFFSETS, ".debug_str_offsets.dwo"),
                          get_section (self->file, ".debug_str.dwo") });
  if (unit.view == NULL)
    return NULL;
  unit.handle = dwarf_begin_elf (unit.view->handle, DWARF_C_READ, NULL);
  if (dwarf_get_units (unit.handle, NULL, &split, NULL, NULL, &root, NULL) != 0 || root.addr == NULL)
    {
      dwarf_end (unit.handle);
      rs_elf_free (unit.view);
      return NULL;
    }
  *out_root = root;
  return g_memdup2 (&unit, sizeof unit);
}

void
rs_packaged_unit_free (RsPackagedUnit *self)
{
  dwarf_end (self->handle);
  rs_elf_free (self->view);
  g_free (self);
}

/* ---- Range lists ---- */

static guint64
find_range_list (const RsPackagedUnit *self, const Dwarf_Attribute *ranges)
{
  RsCursor value = rs_cursor_at (self->info, ranges->valp - self->info.data);
  gsize header_size = self->offset_size == 4 ? 12 : 20;

  if (ranges->form != DW_FORM_rnglistx)
    return rs_cursor_read (&value, self->offset_size);
  /* A table of the lists' offsets follows the header, and they count from there. */
  return header_size
         + rs_slice_get_field (self->range_lists,
                               header_size + rs_cursor_read_uleb (&value) * self->offset_size,
                               self->offset_size);
}

static guint64
read_indexed_address (const RsPackagedUnit *self, RsCursor *list)
{
  return rs_slice_get_field (self->addresses, rs_cursor_read_uleb (list) * ADDRESS_SIZE, ADDRESS_SIZE);
}

/* Each of these two reads an entry, and returns FALSE at the end of the list. An entry that only sets the
 * base gives an empty range. */
static gboolean
read_entry_v4 (RsCursor *list, Dwarf_Addr *base, Dwarf_Addr *out_start, Dwarf_Addr *out_end)
{
  guint64 first = rs_cursor_read (list, ADDRESS_SIZE), second = rs_cursor_read (list, ADDRESS_SIZE);

  *out_start = *base + first;
  *out_end = *base + second;
  if (first == G_MAXUINT64)
    *base = *out_start = *out_end = second;
  return first != 0 || second != 0;
}

static gboolean
read_entry_v5 (const RsPackagedUnit *self, RsCursor *list, Dwarf_Addr *base, Dwarf_Addr *out_start,
               Dwarf_Addr *out_end)
{
  /* A split unit has no relocations, so the entries with literal addresses cannot occur. */
  switch (rs_cursor_read (list, 1))
    {
    case DW_RLE_base_addressx:
      *base = *out_start = *out_end = read_indexed_address (self, list);
      return TRUE;
    case DW_RLE_startx_endx:
      *out_start = read_indexed_address (self, list);
      *out_end = read_indexed_address (self, list);
      return TRUE;
    case DW_RLE_startx_length:
      *out_start = read_indexed_address (self, list);
      *out_end = *out_start + rs_cursor_read_uleb (list);
      return TRUE;
    case DW_RLE_offset_pair:
      *out_start = *base + rs_cursor_read_uleb (list);
      *out_end = *base + rs_cursor_read_uleb (list);
      return TRUE;
    default:
      return FALSE;
    }
}

ptrdiff_t
rs_packaged_unit_next_range (const RsPackagedUnit *self, Dwarf_Die *die, ptrdiff_t offset, Dwarf_Addr *base,
                             Dwarf_Addr *out_start, Dwarf_Addr *out_end)
{
  Dwarf_Attribute ranges;
  RsCursor list;
  gboolean has_entry;

  if (dwarf_attr (die, DW_AT_ranges, &ranges) == NULL)
    return dwarf_ranges (die, offset, base, out_start, out_end);
  if (offset == 0)
    *base = self->base_address;
  list = rs_cursor_at (self->range_lists, offset == 0 ? find_range_list (self, &ranges) : (guint64) offset);
  has_entry = self->version < 5 ? read_entry_v4 (&list, base, out_start, out_end)
                                : read_entry_v5 (self, &list, base, out_start, out_end);
  return has_entry && !list.failed ? (ptrdiff_t) list.offset : 0;
}
