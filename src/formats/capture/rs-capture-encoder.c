#include "formats/capture/rs-capture-private.h"

#include <string.h>
#include <zstd.h>

#define CHUNK_SIZE (1024 * 1024)
#define MAX_SHARED_SLOTS 32

typedef struct
{
  guint64 members[RS_RECORD_MAX_MEMBERS];
} Record;

struct RsCaptureEncoder
{
  ZSTD_CCtx *zstd;
  GByteArray *chunk;
  guint64 *scratch;
  guint32 n_strings;
  guint32 n_shared_rows[MAX_SHARED_SLOTS];
  GArray *records[RS_N_RECORDS]; /* As last written. */

  /* Only while rs_capture_write () runs, which never holds more than a chunk. */
  GOutputStream *stream;
  GCancellable *cancellable;
  GError *error;
};

static guint
shared_slot_number (const RsTableLayout *layout)
{
  guint number = 0;

  while (rs_profile_slots[number].layout != layout)
    number++;
  return number;
}

RsCaptureEncoder *
rs_capture_encoder_new (void)
{
  RsCaptureEncoder *self = g_new0 (RsCaptureEncoder, 1);

  self->zstd = ZSTD_createCCtx ();
  if (self->zstd == NULL)
    g_error ("failed to allocate a compressor");
  ZSTD_CCtx_setParameter (self->zstd, ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter (self->zstd, ZSTD_c_checksumFlag, 1);
  self->chunk = g_byte_array_new ();
  self->scratch = g_new (guint64, RS_CAPTURE_SECTION_ROWS);
  for (guint i = 0; i < RS_N_RECORDS; i++)
    self->records[i] = g_array_new (FALSE, TRUE, sizeof (Record));

  /* Every builder begins with "" and "Other", and with that category. */
  self->n_strings = 2;
  self->n_shared_rows[shared_slot_number (&rs_category_layout)] = 1;
  return self;
}

void
rs_capture_encoder_free (RsCaptureEncoder *self)
{
  for (guint i = 0; i < RS_N_RECORDS; i++)
    g_array_unref (self->records[i]);
  g_free (self->scratch);
  g_byte_array_unref (self->chunk);
  ZSTD_freeCCtx (self->zstd);
  g_free (self);
}

void
rs_capture_encoder_resend (RsCaptureEncoder *self, const RsTableLayout *layout, guint32 first)
{
  guint32 *n_written = &self->n_shared_rows[shared_slot_number (layout)];

  *n_written = MIN (*n_written, first);
}

static void
end_chunk (RsCaptureEncoder *self, GByteArray *out)
{
  gsize start = out->len, room = ZSTD_compressBound (self->chunk->len);
  guint32 size;

  if (self->chunk->len == 0)
    return;
  g_byte_array_set_size (out, start + sizeof size + room);
  size =
      ZSTD_compress2 (self->zstd, out->data + start + sizeof size, room, self->chunk->data, self->chunk->len);
  /* With room for the worst case, only memory can lack. */
  if (size > room)
    g_error ("failed to allocate memory to compress a chunk");
  g_byte_array_set_size (out, start + sizeof size + size);
  size = GUINT32_TO_LE (size);
  memcpy (out->data + start, &size, sizeof size);
  g_byte_array_set_size (self->chunk, 0);

  if (self->stream != NULL)
    {
      if (self->error == NULL)
        g_output_stream_write_all (self->stream, out->data, out->len, NULL, self->cancellable, &self->error);
      g_byte_array_set_size (out, 0);
    }
}

/* @head is the kind of section and its first numbers. Returns what rs_section_close () takes. */
static gsize
begin_section (RsCaptureEncoder *self, GByteArray *out, const guint64 *head, guint length)
{
  gsize start;

  if (self->chunk->len >= CHUNK_SIZE)
    end_chunk (self, out);
  start = rs_section_open (self->chunk, head[0]);
  for (guint i = 1; i < length; i++)
    rs_varint_append (self->chunk, head[i]);
  return start;
}

static gboolean
holds_only_fallback (const RsColumn *column, const guint8 *cells, guint32 n_rows)
{
  return memcmp (cells, &column->fallback, column->size) == 0
         && memcmp (cells, cells + column->size, (gsize) (n_rows - 1) * column->size) == 0;
}

static gboolean
suits_deltas (const RsColumn *column)
{
  return column->kind == RS_COLUMN_TIME || column->kind == RS_COLUMN_REAL || column->kind == RS_COLUMN_FIELD;
}

/* Writes the rows from @first on, as sections that each begin with @head. */
static void
encode_rows (RsCaptureEncoder *self, GByteArray *out, const guint64 *head, guint head_length,
             const RsRows *table, const RsTableLayout *layout, guint32 first)
{
  gboolean is_shared = head[0] == RS_SECTION_SHARED_ROWS;

  for (; first < table->length && self->error == NULL; first += RS_CAPTURE_SECTION_ROWS)
    {
      guint32 n_rows = MIN (table->length - first, RS_CAPTURE_SECTION_ROWS);
      gsize start = begin_section (self, out, head, head_length);

      if (is_shared)
        rs_varint_append (self->chunk, first);
      rs_varint_append (self->chunk, n_rows);
      for (guint i = 0; i < layout->n_columns; i++)
        {
          const RsColumn *column = &layout->columns[i];
          const guint8 *cells = rs_table_get_column (table, column) + (gsize) first * column->size;

          if (holds_only_fallback (column, cells, n_rows))
            continue;
          rs_varint_append (self->chunk, column->id);
          /* Shared rows mostly refer to rows that were made just before them. */
          rs_column_pack (self->chunk, cells, column->size, n_rows, is_shared || suits_deltas (column),
                          self->scratch);
        }
      rs_section_close (self->chunk, start);
    }
}

static void
encode_strings (RsCaptureEncoder *self, const RsProfile *profile, GByteArray *out)
{
  while (self->n_strings < profile->strings.rows.length)
    {
      const char *text = rs_profile_get_string (profile, self->n_strings);
      gsize size = 0, start = begin_section (self, out, (guint64[]){ RS_SECTION_STRINGS }, 1);

      while (self->n_strings < profile->strings.rows.length && size < CHUNK_SIZE)
        size += rs_profile_get_string_length (profile, self->n_strings++) + 1;
      g_byte_array_append (self->chunk, (const guint8 *) text, size);
      rs_section_close (self->chunk, start);
    }
}

static void
encode_records (RsCaptureEncoder *self, const RsProfile *profile, RsRecord kind, GByteArray *out)
{
  const RsTableLayout *layout = &rs_record_layouts[kind];
  guint32 n_written = self->records[kind]->len, count = rs_record_count (profile, kind);

  g_array_set_size (self->records[kind], count);
  for (guint32 index = 0; index < count; index++)
    {
      Record *written = &g_array_index (self->records[kind], Record, index);
      const guint8 *source = rs_record_get (profile, kind, index);
      guint64 head[] = { RS_SECTION_RECORD, kind, index };
      Record record = { 0 };
      gsize start;

      for (guint i = 0; i < layout->n_columns; i++)
        memcpy (&record.members[i], source + layout->columns[i].offset, layout->columns[i].size);
      if (index < n_written && memcmp (&record, written, sizeof record) == 0)
        continue;
      *written = record;
      start = begin_section (self, out, head, G_N_ELEMENTS (head));
      for (guint i = 0; i < layout->n_columns; i++)
        if (record.members[i] != layout->columns[i].fallback.bits)
          {
            rs_varint_append (self->chunk, layout->columns[i].id);
            rs_varint_append (self->chunk, record.members[i]);
          }
      rs_section_close (self->chunk, start);
    }
}

void
rs_capture_encode_header (GByteArray *out)
{
  guint32 version = GUINT32_TO_LE (RS_CAPTURE_VERSION);

  g_byte_array_append (out, (const guint8 *) RS_CAPTURE_MAGIC, RS_CAPTURE_MAGIC_SIZE);
  g_byte_array_append (out, (const guint8 *) &version, sizeof version);
}

void
rs_capture_encode_names (RsCaptureEncoder *self, const RsProfile *profile, GByteArray *out)
{
  encode_strings (self, profile, out);
  for (RsRecord kind = 0; kind < RS_N_RECORDS; kind++)
    encode_records (self, profile, kind, out);
  for (guint i = RS_FIRST_SHARED_SLOT; rs_profile_slots[i].layout != NULL; i++)
    {
      const RsRows *table = rs_table_slot_get (&rs_profile_slots[i], profile);
      guint64 head[] = { RS_SECTION_SHARED_ROWS, rs_profile_slots[i].id };

      encode_rows (self, out, head, G_N_ELEMENTS (head), table, rs_profile_slots[i].layout,
                   self->n_shared_rows[i]);
      self->n_shared_rows[i] = table->length;
    }
  end_chunk (self, out);
}

/* The table's id goes into @head[1]. */
static void
encode_tables (RsCaptureEncoder *self, GByteArray *out, guint64 *head, guint head_length,
               gconstpointer holder, const RsTableSlot *slots)
{
  for (const RsTableSlot *slot = slots; slot->layout != NULL; slot++)
    {
      head[1] = slot->id;
      encode_rows (self, out, head, head_length, rs_table_slot_get (slot, holder), slot->layout, 0);
    }
}

void
rs_capture_encode_events (RsCaptureEncoder *self, const RsProfile *profile, GByteArray *out)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsThread *thread = profile->threads[i];
      guint64 head[] = { RS_SECTION_THREAD_ROWS, 0, i, thread->fields.rows.length };

      encode_tables (self, out, head, G_N_ELEMENTS (head), thread, rs_thread_slots);
      for (guint32 depth = 0; depth < thread->n_levels; depth++)
        {
          const RsSpanLevel *level = &thread->levels[depth];
          guint64 level_head[] = { RS_SECTION_LEVEL_ROWS,      0,     i,
                                   thread->fields.rows.length, depth, level->long_spans.rows.length,
                                   level->spans.rows.length };

          encode_tables (self, out, level_head, G_N_ELEMENTS (level_head), level, rs_span_level_slots);
        }
    }
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      guint64 head[] = { RS_SECTION_COUNTER_ROWS, 0, i };

      encode_tables (self, out, head, G_N_ELEMENTS (head), profile->counters[i], rs_counter_slots);
    }
  rs_section_close (self->chunk, rs_section_open (self->chunk, RS_SECTION_BATCH_END));
  end_chunk (self, out);
}

void
rs_capture_encode_end (RsCaptureEncoder *self, GByteArray *out)
{
  rs_section_close (self->chunk, rs_section_open (self->chunk, RS_SECTION_END));
  end_chunk (self, out);
}

gboolean
rs_capture_write (const RsProfile *profile, GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  g_autoptr (RsCaptureEncoder) encoder = rs_capture_encoder_new ();
  g_autoptr (GByteArray) out = g_byte_array_new ();

  encoder->stream = stream;
  encoder->cancellable = cancellable;
  rs_capture_encode_header (out);
  rs_capture_encode_names (encoder, profile, out);
  rs_capture_encode_events (encoder, profile, out);
  rs_capture_encode_end (encoder, out);
  if (encoder->error == NULL)
    return TRUE;
  g_propagate_error (error, encoder->error);
  return FALSE;
}
