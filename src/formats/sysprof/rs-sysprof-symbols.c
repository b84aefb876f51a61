#include "formats/sysprof/rs-sysprof-symbols.h"

#include <glib/gi18n-lib.h>
#include <libdeflate.h>
#include <linux/perf_event.h>

#include "formats/io/rs-id-map.h"
#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "formats/io/rs-unpacking.h"
#include "model/markers/rs-marker.h"
#include "model/profile/rs-placeholders.h"

/* In place of a pid. Linux's have 22 bits. */
#define KERNEL ((guint32) G_MAXINT32)
#define GENERATED_CODE (KERNEL - 1)
/* A process has its parent's mappings until it executes a program. */
#define MAX_ANCESTORS 8
/* Many rows may name one long text. */
#define MAX_NAME_LENGTH 4096

typedef struct
{
  guint64 start;
  guint64 last;
  guint32 pid;
  RsText name;

  /* Of a mapping. */
  guint64 file_offset;
  RsText build_id;
} Extent;

typedef enum
{
  BUNDLE,
  KALLSYMS,
  N_FILES,
} FileKind;

typedef struct
{
  GByteArray *bytes;
  gboolean is_packed, is_whole;
} File;

struct RsSysprofSymbols
{
  RsBuilder *builder;
  GArray *symbols, *mappings;
  File files[N_FILES];
  RsIdMap parents;
  RsIdMap mapped; /* The processes that have mappings. */
  RsIdMap frames;
  GArray *chain;
};

RsSysprofSymbols *
rs_sysprof_symbols_new (RsBuilder *builder)
{
  RsSysprofSymbols *self = g_new0 (RsSysprofSymbols, 1);

  self->builder = builder;
  self->symbols = g_array_new (FALSE, FALSE, sizeof (Extent));
  self->mappings = g_array_new (FALSE, FALSE, sizeof (Extent));
  self->chain = g_array_new (FALSE, FALSE, sizeof (RsFrameIndex));
  for (guint i = 0; i < N_FILES; i++)
    self->files[i].bytes = g_byte_array_new ();
  return self;
}

void
rs_sysprof_symbols_free (RsSysprofSymbols *self)
{
  g_array_unref (self->symbols);
  g_array_unref (self->mappings);
  g_array_unref (self->chain);
  for (guint i = 0; i < N_FILES; i++)
    g_byte_array_unref (self->files[i].bytes);
  rs_id_map_clear (&self->parents);
  rs_id_map_clear (&self->mapped);
  rs_id_map_clear (&self->frames);
  g_free (self);
}

/* ---- Collecting ---- */

void
rs_sysprof_symbols_add_map (RsSysprofSymbols *self, guint32 pid, RsCursor *body)
{
  Extent mapping = { .pid = pid };
  RsText rest;

  mapping.start = rs_cursor_read (body, 8);
  mapping.last = rs_cursor_read (body, 8) - 1;
  mapping.file_offset = rs_cursor_read (body, 8);
  rs_cursor_read (body, 8); /* The inode. */
  mapping.name = rs_sysprof_take_text (&(RsCursor){ body->slice, body->offset }, G_MAXSIZE);
  rs_cursor_take (body, MIN (mapping.name.length + 1, body->slice.size - body->offset));
  rest = rs_sysprof_take_text (body, G_MAXSIZE);
  mapping.build_id =
      rs_text_has_prefix (rest, "@") ? (RsText){ rest.data + 1, rest.length - 1 } : (RsText){ "", 0 };
  g_array_append_val (self->mappings, mapping);
  rs_id_map_set (&self->mapped, 0, pid, TRUE);
}

void
rs_sysprof_symbols_add_fork (RsSysprofSymbols *self, guint32 pid, guint32 child)
{
  if (child != pid)
    rs_id_map_set (&self->parents, 0, child, pid);
}

void
rs_sysprof_symbols_add_jit_map (RsSysprofSymbols *self, RsCursor *body)
{
  for (guint32 n = rs_cursor_read (body, 4); n > 0 && !body->failed; n--)
    {
      guint64 address = rs_cursor_read (body, 8);
      const char *name = rs_cursor_read_string (body);

      g_array_append_vals (self->symbols,
                           &(Extent){ address, address, GENERATED_CODE, { name, strlen (name) } }, 1);
    }
}

void
rs_sysprof_symbols_add_file_chunk (RsSysprofSymbols *self, RsCursor *body)
{
  gboolean is_last = rs_cursor_read (body, 2) & 1;
  gsize size = rs_cursor_read (body, 2);
  RsText path = rs_sysprof_take_text (body, 256);
  RsSlice data = rs_cursor_take (body, size);
  gboolean is_packed = rs_text_has_suffix (path, ".gz");
  File *file;

  path.length -= is_packed ? strlen (".gz") : 0;
  file = rs_text_is (path, "__symbols__")      ? &self->files[BUNDLE]
         : rs_text_is (path, "/proc/kallsyms") ? &self->files[KALLSYMS]
                                               : NULL;
  if (file == NULL || file->is_whole || file->bytes->len > RS_SYSPROF_MAX_SYMBOL_BYTES)
    return;
  g_byte_array_append (file->bytes, data.data, data.size);
  file->is_packed = is_packed;
  file->is_whole = is_last;
}

/* gzip ends with the size. */
static gboolean
unpack (File *file)
{
  g_autoptr (GByteArray) packed = g_steal_pointer (&file->bytes);
  RsCursor trailer = rs_cursor_at ((RsSlice){ packed->data, packed->len }, (guint64) packed->len - 4);
  gsize size = rs_cursor_read (&trailer, 4);
  struct libdeflate_decompressor *decompressor;
  gboolean ok;

  file->bytes = g_byte_array_new ();
  if (size == 0 || size > MIN (RS_SYSPROF_MAX_SYMBOL_BYTES, (gsize) packed->len * RS_UNPACKING_MAX_RATIO))
    return size == 0;
  g_byte_array_set_size (file->bytes, size);
  decompressor = libdeflate_alloc_decompressor ();
  ok = libdeflate_gzip_decompress (decompressor, packed->data, packed->len, file->bytes->data, size, NULL)
       == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor (decompressor);
  g_byte_array_set_size (file->bytes, ok ? size : 0);
  return ok;
}

/* Rows up to one of zeros, and then their names. */
static void
read_bundle (RsSysprofSymbols *self, RsSlice bundle)
{
  for (RsCursor cursor = rs_cursor_at (bundle, 0);;)
    {
      Extent symbol = { 0 };
      RsCursor name;

      symbol.start = rs_cursor_read (&cursor, 8);
      symbol.last = rs_cursor_read (&cursor, 8);
      symbol.pid = rs_cursor_read (&cursor, 4);
      name = rs_cursor_at (bundle, rs_cursor_read (&cursor, 4));
      rs_cursor_read (&cursor, 8); /* A tag, and padding. */
      if (cursor.failed || (symbol.start == 0 && symbol.last == 0 && name.offset == 0))
        return;
      if (name.offset != 0 && (symbol.name = rs_sysprof_take_text (&name, MAX_NAME_LENGTH)).length > 0)
        g_array_append_val (self->symbols, symbol);
    }
}

static void
read_kallsyms (RsSysprofSymbols *self, RsText text)
{
  for (RsText line; rs_text_take_line (&text, &line);)
    {
      RsText address = rs_text_take_word (&line), kind = rs_text_take_word (&line);
      Extent symbol = { 0, G_MAXUINT64, KERNEL, rs_text_take_word (&line) };

      for (gsize i = 0; i < address.length; i++)
        symbol.start = symbol.start << 4 | (g_ascii_xdigit_value (address.data[i]) & 15);
      symbol.name.length = MIN (symbol.name.length, MAX_NAME_LENGTH);
      if (symbol.start != 0 && kind.length == 1 && strchr ("tTwW", kind.data[0]) != NULL)
        g_array_append_val (self->symbols, symbol);
    }
}

static int
compare_extents (gconstpointer a, gconstpointer b)
{
  const Extent *left = a, *right = b;

  return left->pid != right->pid ? RS_COMPARE (left->pid, right->pid)
                                 : RS_COMPARE (left->start, right->start);
}

void
rs_sysprof_symbols_index (RsSysprofSymbols *self)
{
  const GByteArray *bundle, *kallsyms;

  for (File *file = self->files; file < self->files + N_FILES; file++)
    if ((file->is_packed && !unpack (file)) || file->bytes->len > RS_SYSPROF_MAX_SYMBOL_BYTES)
      rs_builder_add_warning (
          self->builder, N_ ("The capture’s symbols are damaged or too many, so some frames have no name."));
  bundle = self->files[BUNDLE].bytes;
  kallsyms = self->files[KALLSYMS].bytes;
  read_bundle (self, (RsSlice){ bundle->data, bundle->len });
  read_kallsyms (self, (RsText){ (const char *) kallsyms->data, kallsyms->len });
  g_array_sort (self->symbols, compare_extents);
  g_array_sort (self->mappings, compare_extents);
}

/* ---- Looking up ---- */

static const Extent *
find_extent (const GArray *array, guint32 pid, guint64 address)
{
  const Extent *extents = (const Extent *) array->data, key = { address, .pid = pid };
  guint low = 0, high = array->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (compare_extents (&extents[middle], &key) <= 0)
        low = middle + 1;
      else
        high = middle;
    }
  return low > 0 && extents[low - 1].pid == pid && address <= extents[low - 1].last ? &extents[low - 1]
                                                                                    : NULL;
}

static const Extent *
find_mapping (const RsSysprofSymbols *self, guint32 pid, guint64 address)
{
  const Extent *mapping = NULL;

  for (guint i = 0; i < MAX_ANCESTORS && mapping == NULL && pid != RS_NONE; i++)
    {
      mapping = find_extent (self->mappings, pid, address);
      pid = rs_id_map_get (&self->parents, 0, pid);
    }
  return mapping;
}

/* RS_NONE for a return address that lies in none of the mappings, if the process has any. */
static RsFrameIndex
make_frame (RsSysprofSymbols *self, guint32 pid, guint64 address, gboolean is_return)
{
  RsBuilder *builder = self->builder;
  const Extent *generated = find_extent (self->symbols, GENERATED_CODE, address);
  const Extent *symbol = generated ?: find_extent (self->symbols, pid, address);
  const Extent *mapping = generated == NULL ? find_mapping (self, pid, address) : NULL;
  RsFunc func = { .lib = RS_NONE };
  RsFrame frame = RS_FRAME_INIT (0);

  if (is_return && symbol == NULL && mapping == NULL && rs_id_map_get (&self->mapped, 0, pid) != RS_NONE)
    return RS_NONE;
  if (mapping != NULL && mapping->name.length > 0)
    {
      func.lib = rs_import_intern_lib (
          builder, mapping->name,
          rs_builder_intern_string (builder, mapping->build_id.data, (gssize) mapping->build_id.length));
      address = frame.address = address - mapping->start + mapping->file_offset - is_return;
    }
  /* Sysprof's own stand-in for a name would keep symbols from being looked for here. */
  if (symbol != NULL && !(func.lib != RS_NONE && rs_text_has_prefix (symbol->name, "In File ")))
    func.name = rs_builder_intern_string (builder, symbol->name.data, (gssize) symbol->name.length);
  else
    {
      func.name = rs_builder_intern_printf (builder, "0x%" G_GINT64_MODIFIER "x", address);
      func.flags = RS_FUNC_UNNAMED;
    }
  frame.func = rs_builder_intern_func (builder, &func);
  frame.category = generated != NULL ? rs_builder_intern_category (builder, "JIT", RS_COLOR_GREEN)
                   : pid == KERNEL   ? rs_builder_intern_category (builder, "Kernel", RS_COLOR_ORANGE)
                                     : rs_builder_intern_category (builder, "User", RS_COLOR_YELLOW);
  return rs_builder_intern_frame (builder, &frame);
}

RsStackIndex
rs_sysprof_symbols_make_stack (RsSysprofSymbols *self, guint32 pid, RsSlice addresses)
{
  RsFrameIndex *chain = (RsFrameIndex *) g_array_set_size (self->chain, addresses.size / 8)->data;
  RsStackIndex stack = RS_NONE;
  gboolean is_return = FALSE;
  guint32 owner = pid, length = 0;

  for (RsCursor cursor = rs_cursor_at (addresses, 0); cursor.offset + 8 <= addresses.size;)
    {
      guint64 address = rs_cursor_read (&cursor, 8);
      guint32 *frame;

      if (address >= PERF_CONTEXT_MAX)
        {
          owner = address == PERF_CONTEXT_KERNEL ? KERNEL : pid;
          is_return = FALSE;
          continue;
        }
      frame = rs_id_map_ensure (&self->frames, MIN (owner, KERNEL), address ^ (guint64) is_return << 58);
      if (*frame == RS_NONE)
        *frame = make_frame (self, owner, address, is_return);
      /* The kernel has followed a frame pointer that was none, and what comes next is noise too. */
      if (*frame == RS_NONE)
        {
          chain[length++] = rs_builder_intern_label (
              self->builder, rs_builder_intern_string (self->builder, RS_INCOMPLETE_LABEL, -1), RS_NONE);
          break;
        }
      chain[length++] = *frame;
      is_return = TRUE;
    }
  while (length > 0)
    stack = rs_builder_intern_stack (self->builder, stack, chain[--length]);
  return stack;
}
