#include "collector/runtimes/hotspot/rs-hotspot-methods.h"

#define WORD 8
#define MAX_LINE_TABLE_SIZE (256 << 10)
#define LONG_LINE_ENTRY 0xff

typedef struct
{
  guint32 bci, line;
} LineStart;

struct RsHotspotMethods
{
  const RsHotspotLayout *layout;
  RsHotspotEpoch *epoch;
  GHashTable *by_address;
  GHashTable *places;
  GStringChunk *strings;
};

static void
free_method (RsHotspotMethod *method)
{
  g_array_unref (method->lines);
  g_free (method);
}

static guint
hash_place (gconstpointer key)
{
  const RsHotspotPlace *place = key;

  return (g_direct_hash (place->inlined_in) * 31 + g_direct_hash (place->name)) * 31 + place->line;
}

static gboolean
are_places_equal (gconstpointer first, gconstpointer second)
{
  const RsHotspotPlace *a = first, *b = second;

  return a->inlined_in == b->inlined_in && a->name == b->name && a->file == b->file
         && a->first_line == b->first_line && a->line == b->line && a->tier == b->tier;
}

RsHotspotMethods *
rs_hotspot_methods_new (const RsHotspotLayout *layout, RsHotspotEpoch *epoch)
{
  RsHotspotMethods *self = g_new0 (RsHotspotMethods, 1);

  self->layout = layout;
  self->epoch = epoch;
  self->by_address = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) free_method);
  self->places = g_hash_table_new_full (hash_place, are_places_equal, g_free, NULL);
  self->strings = g_string_chunk_new (16 << 10);
  return self;
}

void
rs_hotspot_methods_free (RsHotspotMethods *self)
{
  g_hash_table_unref (self->by_address);
  g_hash_table_unref (self->places);
  g_string_chunk_free (self->strings);
  g_free (self);
}

guint
rs_hotspot_methods_count_places (const RsHotspotMethods *self)
{
  return g_hash_table_size (self->places);
}

/* ---- Names ---- */

/* The entries of a constant pool follow its header, a word each. */
static char *
dup_constant (RsHotspotMethods *self, const RsUnwindInput *input, guint64 pool, RsSlice header, guint64 index)
{
  if (index == 0 || index >= rs_hotspot_get (header, self->layout->pool.length))
    return NULL;
  return rs_hotspot_dup_symbol (
      self->layout, input,
      rs_hotspot_read (input, pool + header.size, (RsHotspotField){ index * WORD, WORD }));
}

static gboolean
read_names (RsHotspotMethods *self, const RsUnwindInput *input, RsSlice const_method, RsHotspotMethod *method)
{
  const RsHotspotLayout *layout = self->layout;
  guint64 pool = rs_hotspot_get (const_method, layout->method.constants);
  guint8 bytes[RS_HOTSPOT_MAX_OBJECT_SIZE];
  RsSlice header = { bytes, layout->pool.size };
  g_autofree char *class = NULL, *name = NULL, *source = NULL, *full_name = NULL;
  guint64 holder;
  char *end;

  if (!rs_hotspot_copy (input, pool, bytes, header.size))
    return FALSE;
  holder = rs_hotspot_get (header, layout->pool.holder);
  class = rs_hotspot_dup_symbol (self->layout, input, rs_hotspot_read (input, holder, layout->class.name));
  name = dup_constant (self, input, pool, header, rs_hotspot_get (const_method, layout->method.name_index));
  if (class == NULL || name == NULL)
    return FALSE;

  source = dup_constant (self, input, pool, header,
                         layout->pool.source_file_index.size > 0
                             ? rs_hotspot_get (header, layout->pool.source_file_index)
                             : rs_hotspot_read (input, holder, layout->class.source_file_index));
  if (source != NULL)
    {
      /* A source file lies in its package's folder. */
      const char *slash = strrchr (class, '/');
      g_autofree char *path =
          g_strdup_printf ("%.*s%s", slash != NULL ? (int) (slash + 1 - class) : 0, class, source);

      method->file = g_string_chunk_insert_const (self->strings, path);
    }
  /* A hidden class, such as a lambda's, ends in an address that differs from run to run. */
  if ((end = strstr (class, "+0x")) != NULL)
    *end = '\0';
  full_name = g_strconcat (g_strdelimit (class, "/", '.'), ".", name, NULL);
  method->name = g_string_chunk_insert_const (self->strings, full_name);
  return TRUE;
}

/* ---- Lines ---- */

static guint32
decode_change (const RsHotspotLayout *layout, RsCursor *table)
{
  guint32 value = rs_hotspot_decode_number (layout, table);

  return (value >> 1) ^ -(value & 1);
}

/* The table follows the bytecode. An entry is mostly one byte: five bits for the change of offset, and three
 * for that of the line. */
static void
read_lines (RsHotspotMethods *self, const RsUnwindInput *input, guint64 end, RsHotspotMethod *method)
{
  guint64 address = method->bytecode + method->bytecode_size;
  gsize size = MIN (end - address, MAX_LINE_TABLE_SIZE);
  g_autofree guint8 *bytes = g_malloc (size);
  RsCursor table =
      rs_cursor_at ((RsSlice){ bytes, input->read_code (address, bytes, size, input->code_data) }, 0);
  LineStart start = { 0 };
  guint byte;

  while ((byte = rs_cursor_read (&table, 1)) != 0)
    {
      start.bci += byte == LONG_LINE_ENTRY ? decode_change (self->layout, &table) : byte >> 3;
      start.line += byte == LONG_LINE_ENTRY ? decode_change (self->layout, &table) : byte & 7;
      if (table.failed || start.line > G_MAXUINT16)
        break;
      g_array_append_val (method->lines, start);
      if (method->first_line == 0 || start.bci == 0)
        method->first_line = start.line;
    }
}

/* The entries are in no order. */
static guint32
find_line (const RsHotspotMethod *method, gint64 bci)
{
  LineStart best = { 0, method->first_line };

  if (bci >= method->bytecode_size)
    return 0;
  for (guint i = 0; i < method->lines->len; i++)
    {
      LineStart start = g_array_index (method->lines, LineStart, i);

      if (start.bci <= bci && start.bci > best.bci)
        best = start;
    }
  return best.line;
}

/* ---- Methods ---- */

static RsHotspotMethod *
read_method (RsHotspotMethods *self, const RsUnwindInput *input, guint64 address)
{
  const RsHotspotLayout *layout = self->layout;
  guint64 start = rs_hotspot_read (input, address, layout->method.const_method);
  guint8 bytes[RS_HOTSPOT_MAX_OBJECT_SIZE];
  RsSlice const_method = { bytes, layout->method.const_size };
  RsHotspotMethod method = { .bytecode = start + const_method.size };

  if (!rs_hotspot_copy (input, start, bytes, const_method.size)
      || !read_names (self, input, const_method, &method))
    return NULL;
  method.bytecode_size = rs_hotspot_get (const_method, layout->method.code_size);
  method.lines = g_array_new (FALSE, FALSE, sizeof (LineStart));
  if (rs_hotspot_get (const_method, layout->method.flags) & layout->method.has_lines)
    read_lines (self, input, start + rs_hotspot_get (const_method, layout->method.words) * WORD, &method);
  return g_memdup2 (&method, sizeof method);
}

/* @known is what lay at @address in an earlier epoch, or NULL. */
static RsHotspotMethod *
refresh_method (RsHotspotMethods *self, const RsUnwindInput *input, guint64 address,
                const RsHotspotMethod *known)
{
  RsHotspotMethod *method = read_method (self, input, address);

  if (method == NULL)
    return NULL;
  if (!rs_hotspot_epoch_poll (self->epoch, self->layout, input))
    {
      free_method (method);
      return NULL;
    }
  /* Not the time of this read: a method that has been unloaded stays in memory until another takes its place.
   */
  method->seen_ns = input->time_ns;
  method->valid_from_ns = known != NULL && known->name == method->name && known->bytecode == method->bytecode
                              ? known->valid_from_ns
                              : self->epoch->since_ns;
  g_hash_table_insert (self->by_address, GSIZE_TO_POINTER (address), method);
  return method;
}

const RsHotspotMethod *
rs_hotspot_methods_find (RsHotspotMethods *self, const RsUnwindInput *input, guint64 address)
{
  RsHotspotMethod *method = g_hash_table_lookup (self->by_address, GSIZE_TO_POINTER (address));
  RsHotspotEpoch *epoch = self->epoch;

  if (input->time_ns > epoch->polled_ns && !rs_hotspot_epoch_poll (epoch, self->layout, input))
    return method != NULL && rs_hotspot_epoch_lingers (epoch, method->seen_ns, input->time_ns) ? method
                                                                                               : NULL;
  if (method == NULL || (method->seen_ns < epoch->since_ns && method->seen_ns < input->time_ns))
    method = refresh_method (self, input, address, method);
  return method != NULL && rs_hotspot_holds_for (method->valid_from_ns, input) ? method : NULL;
}

/* ---- Places ---- */

static const RsHotspotPlace *
intern_place (RsHotspotMethods *self, const RsHotspotPlace *place)
{
  RsHotspotPlace *known = g_hash_table_lookup (self->places, place);

  if (known == NULL)
    {
      known = g_memdup2 (place, sizeof *place);
      g_hash_table_add (self->places, known);
    }
  return known;
}

const RsHotspotPlace *
rs_hotspot_methods_intern_place (RsHotspotMethods *self, const RsHotspotMethod *method, gint64 bci,
                                 RsHotspotTier tier, const RsHotspotPlace *inlined_in)
{
  if (method == NULL)
    return intern_place (self, &(RsHotspotPlace){ inlined_in, .tier = tier });
  return intern_place (self, &(RsHotspotPlace){ inlined_in, method->name, method->file, method->first_line,
                                                find_line (method, bci),
                                                method->bytecode_size > 0 ? tier : RS_HOTSPOT_TIER_NATIVE });
}

const RsHotspotPlace *
rs_hotspot_methods_intern_stub (RsHotspotMethods *self, const char *name)
{
  return intern_place (self, &(RsHotspotPlace){ .name = g_string_chunk_insert_const (self->strings, name),
                                                .tier = RS_HOTSPOT_TIER_STUB });
}
