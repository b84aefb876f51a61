/* Writes the JSON of kept code. */
#include "code/rs-kept-code.h"

#include "formats/io/rs-json-writer.h"
#include "model/stacks/rs-source-file.h"

typedef struct
{
  GPtrArray *list;
  GHashTable *numbers; /* A text's address, to 1 + its place in the list. */
} Texts;

static guint
number_text (Texts *texts, const char *text)
{
  if (!g_hash_table_contains (texts->numbers, text))
    {
      g_ptr_array_add (texts->list, (gpointer) text);
      g_hash_table_insert (texts->numbers, (gpointer) text, GUINT_TO_POINTER (texts->list->len));
    }
  return GPOINTER_TO_UINT (g_hash_table_lookup (texts->numbers, text)) - 1;
}

static void
write_row (RsJsonWriter *out, const gint64 *cells, guint n_cells)
{
  for (guint i = 0; i < n_cells; i++)
    rs_json_write_int (out, cells[i]);
}

static void
write_scopes (RsJsonWriter *out, const RsRoutine *routine, Texts *texts)
{
  rs_json_open (rs_json_key (out, "scopes"), '[');
  for (guint32 i = 0; i < routine->scopes->len; i++)
    {
      const RsInlineScope *scope = rs_routine_get_scope (routine, i);
      guint name = number_text (texts, scope->name), file = number_text (texts, scope->file);

      write_row (out, (gint64[]){ name, file, i > 0 ? i - scope->parent : 0, scope->call_line }, 4);
    }
  rs_json_close (out, ']');
}

static void
write_places (RsJsonWriter *out, const GArray *places)
{
  RsCodePlace before = { 0 };

  rs_json_open (rs_json_key (out, "places"), '[');
  for (guint i = 0; i < places->len; i++)
    {
      RsCodePlace place = g_array_index (places, RsCodePlace, i);

      write_row (out,
                 (gint64[]){ place.offset - before.offset, (gint64) place.scope - before.scope, place.line },
                 3);
      before = place;
    }
  rs_json_close (out, ']');
}

static void
write_targets (RsJsonWriter *out, const RsRoutine *routine, Texts *texts)
{
  GHashTableIter names;
  gpointer address, name;

  rs_json_open (rs_json_key (out, "names"), '[');
  g_hash_table_iter_init (&names, routine->names);
  while (g_hash_table_iter_next (&names, &address, &name))
    write_row (out, (gint64[]){ (gint64) GPOINTER_TO_SIZE (address), number_text (texts, name) }, 2);
  rs_json_close (out, ']');
  rs_json_open (rs_json_key (out, "otherParts"), '[');
  write_row (out, (const gint64 *) routine->other_parts->data, routine->other_parts->len);
  rs_json_close (out, ']');
}

static void
write_routine (RsJsonWriter *out, const RsRoutine *routine)
{
  g_autoptr (GPtrArray) list = g_ptr_array_new ();
  g_autoptr (GHashTable) numbers = g_hash_table_new (NULL, NULL);
  g_autofree char *code =
      g_base64_encode (g_bytes_get_data (routine->code, NULL), g_bytes_get_size (routine->code));
  Texts texts = { list, numbers };

  rs_json_open (out, '{');
  rs_json_write_string (rs_json_key (out, "machine"), rs_machine_names[routine->machine]);
  rs_json_write_int (rs_json_key (out, "address"), (gint64) routine->address);
  rs_json_write_int (rs_json_key (out, "base"), (gint64) routine->base);
  rs_json_write_string (rs_json_key (out, "code"), code);
  write_scopes (out, routine, &texts);
  write_places (out, routine->places);
  write_targets (out, routine, &texts);
  rs_json_open (rs_json_key (out, "texts"), '[');
  for (guint i = 0; i < list->len; i++)
    rs_json_write_string (out, list->pdata[i]);
  rs_json_close (out, ']');
  rs_json_close (out, '}');
}

static void
write_binary (gpointer data, gpointer out)
{
  const RsKeptBinary *binary = data;

  rs_json_open (out, '{');
  rs_json_write_string (rs_json_key (out, "key"), binary->key);
  rs_json_open (rs_json_key (out, "routines"), '[');
  for (guint i = 0; i < binary->routines->len; i++)
    write_routine (out, binary->routines->pdata[i]);
  rs_json_close (out, ']');
  rs_json_close (out, '}');
}

static void
write_source (gpointer data, gpointer out)
{
  const RsKeptSource *source = data;

  rs_json_open (out, '{');
  rs_json_write_string (rs_json_key (out, "path"), source->path);
  rs_json_write_int (rs_json_key (out, "size"), source->size);
  rs_json_write_int (rs_json_key (out, "crc"), source->crc);
  rs_json_open (rs_json_key (out, "passages"), '[');
  for (guint i = 0; i < source->passages->len; i++)
    {
      rs_json_write_int (out, g_array_index (source->passages, RsSourcePassage, i).first_line);
      rs_json_write_string (out, g_array_index (source->passages, RsSourcePassage, i).text);
    }
  rs_json_close (out, ']');
  rs_json_close (out, '}');
}

static GBytes *
encode (const RsKeptCode *code)
{
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_auto (RsJsonWriter) out = { 0 };

  rs_json_writer_init (&out, memory, NULL);
  rs_json_open (&out, '{');
  rs_json_open (rs_json_key (&out, "binaries"), '[');
  g_ptr_array_foreach (code->binaries, write_binary, &out);
  rs_json_close (&out, ']');
  rs_json_open (rs_json_key (&out, "sources"), '[');
  g_ptr_array_foreach (code->sources, write_source, &out);
  rs_json_close (&out, ']');
  rs_json_close (&out, '}');
  rs_json_writer_finish (&out, NULL);
  g_output_stream_close (memory, NULL, NULL);
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));
}

void
rs_builder_set_kept_code (RsBuilder *builder, const RsKeptCode *code)
{
  g_autoptr (GBytes) json = encode (code);

  if (g_bytes_get_size (json) <= RS_KEPT_CODE_MAX_BYTES)
    rs_builder_set_property (builder, RS_KEPT_CODE_PROPERTY, g_bytes_get_data (json, NULL),
                             (gssize) g_bytes_get_size (json));
}
