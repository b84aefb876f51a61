#include "formats/capture/rs-capture-private.h"

#include <glib/gi18n.h>
#include <string.h>
#include <zstd.h>

#include "formats/io/rs-format-error.h"

#define MAX_TABLE_BYTES ((guint64) 8 << 30)
#define MAX_SPAN_DEPTH (1 << 20)

struct RsCaptureDecoder
{
  RsBuilder *builder;
  RsProfile *profile;
  ZSTD_DCtx *zstd;
  GByteArray *pending; /* The beginning of a header or chunk that a feed cut in two. */
  GByteArray *chunk;
  GByteArray *upgraded; /* The chunk, if it is of version 1. */
  guint32 version;
  guint64 *scratch;
  GArray *known_json; /* By string: whether it was found to be JSON. */
  guint64 offset;     /* Of the header or chunk being read. */
  guint64 n_chunks;
  guint64 table_bytes;
  gboolean has_ended;
  gboolean has_skipped; /* Something that a later Ringside added. */
  gboolean is_damaged;
  gboolean lacks_memory;
  RsBatchFunc on_batch;
  gpointer user_data;
  RsFrameIndex first_renamed; /* Since the last batch. */

  /* Within the section. After a fault every read gives 0. */
  const guint8 *at, *end;
  const char *faulty_table, *faulty_column;
};

RsCaptureDecoder *
rs_capture_decoder_new (RsBuilder *builder)
{
  RsCaptureDecoder *self = g_new0 (RsCaptureDecoder, 1);

  self->builder = builder;
  self->first_renamed = RS_NONE;
  self->profile = rs_builder_peek (builder);
  self->zstd = ZSTD_createDCtx ();
  if (self->zstd == NULL)
    g_error ("failed to allocate a decompressor");
  self->pending = g_byte_array_new ();
  self->chunk = g_byte_array_new ();
  self->upgraded = g_byte_array_new ();
  self->known_json = g_array_new (FALSE, TRUE, 1);
  self->scratch = g_new (guint64, RS_CAPTURE_SECTION_ROWS);
  return self;
}

void
rs_capture_decoder_free (RsCaptureDecoder *self)
{
  g_free (self->scratch);
  g_array_unref (self->known_json);
  g_byte_array_unref (self->chunk);
  g_byte_array_unref (self->upgraded);
  g_byte_array_unref (self->pending);
  ZSTD_freeDCtx (self->zstd);
  g_free (self);
}

void
rs_capture_decoder_watch_batches (RsCaptureDecoder *self, RsBatchFunc on_batch, gpointer user_data)
{
  self->on_batch = on_batch;
  self->user_data = user_data;
}

gboolean
rs_capture_decoder_has_ended (const RsCaptureDecoder *self)
{
  return self->has_ended;
}

static gboolean
fail (RsCaptureDecoder *self, const char *table, const char *column)
{
  if (self->faulty_table == NULL)
    {
      self->faulty_table = table;
      self->faulty_column = column;
    }
  self->at = self->end;
  return FALSE;
}

static gboolean
has_failed (const RsCaptureDecoder *self)
{
  return self->faulty_table != NULL;
}

static guint64
read_varint (RsCaptureDecoder *self)
{
  guint64 value;

  return rs_varint_read (&self->at, self->end, &value) ? value : (guint64) fail (self, "section", "size");
}

static guint32
read_below (RsCaptureDecoder *self, guint64 limit, const char *what)
{
  guint64 value = read_varint (self);

  return value < limit ? value : (guint32) fail (self, "section", what);
}

static const guint8 *
read_bytes (RsCaptureDecoder *self, guint64 size)
{
  if (has_failed (self) || size > (gsize) (self->end - self->at))
    {
      fail (self, "section", "size");
      return NULL;
    }
  self->at += size;
  return self->at - size;
}

static gboolean
spend (RsCaptureDecoder *self, guint64 bytes)
{
  self->table_bytes += bytes;
  return self->table_bytes <= MAX_TABLE_BYTES || fail (self, "section", "size");
}

static gboolean
reserve (RsCaptureDecoder *self, RsRows *table, const RsTableLayout *layout, guint32 n_rows)
{
  self->lacks_memory = !rs_table_try_reserve (table, layout, n_rows);
  return !self->lacks_memory || fail (self, layout->name, "size");
}

static void
read_strings (RsCaptureDecoder *self)
{
  RsTextTable *text = &self->profile->text;
  RsStringTable *strings = &self->profile->strings;
  const char *bytes = (const char *) self->at;
  guint32 size = self->end - self->at;

  if (size >= RS_MAX_ROWS - text->rows.length)
    fail (self, "string", "size");
  if (has_failed (self) || size == 0 || !spend (self, size)
      || !reserve (self, &text->rows, &rs_text_layout, size))
    return;
  if (bytes[size - 1] != '\0')
    {
      fail (self, "string", "size");
      return;
    }
  for (const char *string = bytes; string < bytes + size;)
    {
      gsize length = strlen (string) + 1;
      guint32 row;

      if (!g_utf8_validate_len (string, length - 1, NULL))
        {
          fail (self, "string", "UTF-8");
          return;
        }
      row = rs_table_append (&strings->rows, &rs_string_layout);
      strings->offset[row] = text->rows.length;
      memcpy (text->byte + text->rows.length, string, length);
      text->rows.length += length;
      string += length;
    }
}

/* NULL for an id that a later Ringside added. */
static const RsColumn *
read_column_id (RsCaptureDecoder *self, const RsTableLayout *layout)
{
  guint64 id = read_varint (self);

  for (guint i = 0; i < layout->n_columns; i++)
    if (layout->columns[i].id == id)
      return &layout->columns[i];
  self->has_skipped = TRUE;
  return NULL;
}

static void
read_record (RsCaptureDecoder *self, RsRecord kind)
{
  const RsTableLayout *layout = &rs_record_layouts[kind];
  guint32 count = rs_record_count (self->profile, kind);
  guint32 index = read_below (self, kind == RS_RECORD_META ? 1 : count + 1, "record");
  guint64 members[RS_RECORD_MAX_MEMBERS] = { 0 };
  guint8 *record;

  for (guint i = 0; i < layout->n_columns; i++)
    members[i] = layout->columns[i].fallback.bits;
  while (self->at < self->end)
    {
      const RsColumn *member = read_column_id (self, layout);
      guint64 value = read_varint (self);

      /* A creator comes before its thread, which rules out cycles. */
      if (member != NULL && (member->kind != RS_COLUMN_THREAD || value < index))
        members[member - layout->columns] = value;
    }
  for (guint i = 0; i < layout->n_columns; i++)
    if (!rs_capture_check_member (self->profile, &layout->columns[i], members[i]))
      fail (self, layout->name, layout->columns[i].name);
  if (has_failed (self) || (index == count && !spend (self, sizeof (RsThread))))
    return;

  if (index == count && kind == RS_RECORD_PROCESS)
    rs_builder_add_process (self->builder, RS_EMPTY_STRING, RS_EMPTY_STRING);
  else if (index == count && kind == RS_RECORD_THREAD)
    rs_builder_add_thread (self->builder, 0, RS_EMPTY_STRING, RS_EMPTY_STRING);
  else if (index == count)
    rs_builder_add_counter (self->builder, 0, RS_EMPTY_STRING);
  record = rs_record_get (self->profile, kind, index);
  for (guint i = 0; i < layout->n_columns; i++)
    memcpy (record + layout->columns[i].offset, &members[i], layout->columns[i].size);

  /* Parents come first, which rules out cycles. */
  if (kind == RS_RECORD_PROCESS && self->profile->processes[index]->parent >= index)
    self->profile->processes[index]->parent = RS_NONE;
}

/* NULL for a table that a later Ringside added. */
static const RsTableSlot *
read_slot (RsCaptureDecoder *self, const RsTableSlot *slots)
{
  guint64 id = read_varint (self);

  for (const RsTableSlot *slot = slots; slot->layout != NULL; slot++)
    if (slot->id == id)
      return slot;
  self->has_skipped = TRUE;
  return NULL;
}

/* An enum may have gained values since this Ringside was made. Returns whether there were any. */
static gboolean
replace_unknown_values (const RsColumn *column, guint8 *cells, guint32 n_rows)
{
  guint8 limit = column->limit, fallback = column->fallback.bits, highest = 0;

  for (guint32 i = 0; i < n_rows; i++)
    {
      highest = MAX (highest, cells[i]);
      cells[i] = cells[i] < limit ? cells[i] : fallback;
    }
  return highest >= limit;
}

/* Sets every cell of @n_rows rows from @first on, for which @table has room. */
static void
read_columns (RsCaptureDecoder *self, RsRows *table, const RsTableLayout *layout, guint32 first,
              guint32 n_rows)
{
  guint64 were_read = 0; /* A bit for each column. */

  while (self->at < self->end)
    {
      const RsColumn *column = read_column_id (self, layout);
      guint8 packing = read_below (self, RS_PACKED_DELTAS * 2, "packing");
      guint width = packing & RS_PACKED_WIDTH_MASK;
      guint64 base = read_varint (self);
      const guint8 *planes = read_bytes (self, (gsize) width * n_rows);
      guint8 *cells;

      if (column == NULL)
        continue;
      if (planes == NULL || width > column->size || were_read >> (column - layout->columns) & 1)
        {
          fail (self, layout->name, column->name);
          return;
        }
      were_read |= G_GUINT64_CONSTANT (1) << (column - layout->columns);
      cells = rs_table_get_column (table, column) + (gsize) first * column->size;
      rs_column_unpack (cells, column->size, n_rows, packing, base, planes, self->scratch);
      if (column->limit != 0)
        self->has_skipped |= replace_unknown_values (column, cells, n_rows);
    }
  for (guint i = 0; i < layout->n_columns; i++)
    {
      const RsColumn *column = &layout->columns[i];

      if (spend (self, (gsize) n_rows * column->size) && !(were_read >> i & 1))
        rs_column_fill (column, rs_table_get_column (table, column) + (gsize) first * column->size, n_rows);
    }
}

/* Reads a row count and the columns into @table, from row @place.first on. */
static void
read_rows (RsCaptureDecoder *self, const RsThread *thread, const RsSpanLevel *level, RsRows *table,
           const RsTableLayout *layout, RsSectionPlace place)
{
  guint32 n_rows = read_below (self, MIN (RS_CAPTURE_SECTION_ROWS, RS_MAX_ROWS - place.first) + 1, "rows");
  guint32 old_length = table->length;
  const char *wrong;

  if (n_rows == 0)
    return;
  if (place.first < old_length)
    rs_table_unshare (table, layout);
  if (place.first + n_rows > old_length && !reserve (self, table, layout, place.first + n_rows - old_length))
    return;

  read_columns (self, table, layout, place.first, n_rows);
  if (has_failed (self))
    return;

  table->length = place.first + n_rows;
  wrong = rs_capture_check_rows (self->profile, thread, level, table, layout, place)
              ?: rs_capture_check_json (self->profile, table, layout, place.first, self->known_json);
  table->length = wrong == NULL ? MAX (table->length, old_length) : old_length;
  if (wrong != NULL)
    fail (self, layout->name, wrong);
}

static gboolean
can_be_renamed (const RsTableLayout *layout)
{
  return layout == &rs_func_layout || layout == &rs_frame_layout || layout == &rs_lib_layout;
}

static void
read_shared_rows (RsCaptureDecoder *self, const RsTableSlot *slot)
{
  RsRows *table = rs_table_slot_get (slot, self->profile);
  RsSectionPlace place = { read_below (self, (guint64) table->length + 1, "first row") };

  if (place.first < table->length && !can_be_renamed (slot->layout))
    fail (self, slot->layout->name, "first row");
  if (slot->layout == &rs_frame_layout)
    self->first_renamed = MIN (self->first_renamed, place.first);
  read_rows (self, NULL, NULL, table, slot->layout, place);
}

/* The row of @table at which this batch began. The writer numbers rows from 0 in each batch and has already
 * sent all of the batch's rows of @table, so that is our length less the writer's. */
static guint32
read_base (RsCaptureDecoder *self, const RsRows *table, gboolean is_used)
{
  guint32 length_there = read_below (self, is_used ? (guint64) table->length + 1 : RS_NONE, "base");

  return is_used ? table->length - length_there : 0;
}

static void
read_event_rows (RsCaptureDecoder *self, RsSection section, const RsTableSlot *slot)
{
  RsRecord kind = section == RS_SECTION_COUNTER_ROWS ? RS_RECORD_COUNTER : RS_RECORD_THREAD;
  guint32 index = read_below (self, rs_record_count (self->profile, kind), rs_record_layouts[kind].name);
  RsSectionPlace place = { 0 };
  RsThread *thread = NULL;
  RsSpanLevel *level = NULL;
  gpointer holder;
  RsRows *table;

  if (has_failed (self))
    return;
  holder = rs_record_get (self->profile, kind, index);
  if (kind == RS_RECORD_THREAD)
    {
      thread = holder;
      place.field_base =
          read_base (self, &thread->fields.rows,
                     slot->layout == &rs_marker_layout || slot->layout == &rs_span_note_layout);
    }
  if (section == RS_SECTION_LEVEL_ROWS)
    {
      guint32 depth = read_below (self, MAX_SPAN_DEPTH, "depth");

      if (depth >= thread->n_levels && !spend (self, (depth + 1 - thread->n_levels) * sizeof *level))
        return;
      holder = level = rs_thread_ensure_level (thread, depth);
      place.level_base = read_base (self, &level->long_spans.rows, slot->layout == &rs_span_layout);
      place.level_base += read_base (self, &level->spans.rows, slot->layout == &rs_span_note_layout);
    }
  table = rs_table_slot_get (slot, holder);
  place.first = table->length;
  read_rows (self, thread, level, table, slot->layout, place);
}

static void
end_batch (RsCaptureDecoder *self)
{
  if (self->on_batch == NULL)
    return;
  self->on_batch (self->first_renamed, self->user_data);
  self->first_renamed = RS_NONE;
  self->table_bytes =
      0; /* The batch callback has dropped the rows, so they no longer count towards the limit. */
}

/* What is not known is left unread, and so skipped. */
static void
read_section (RsCaptureDecoder *self, guint64 section)
{
  const RsTableSlot *slot;
  guint64 kind;

  switch (section)
    {
    case RS_SECTION_END:
      self->has_ended = TRUE;
      break;
    case RS_SECTION_BATCH_END:
      end_batch (self);
      break;
    case RS_SECTION_STRINGS:
      read_strings (self);
      break;
    case RS_SECTION_RECORD:
      kind = read_varint (self);
      if (kind < RS_N_RECORDS)
        read_record (self, kind);
      else
        self->has_skipped = TRUE;
      break;
    case RS_SECTION_SHARED_ROWS:
      slot = read_slot (self, rs_profile_slots + RS_FIRST_SHARED_SLOT);
      if (slot != NULL)
        read_shared_rows (self, slot);
      break;
    case RS_SECTION_THREAD_ROWS:
    case RS_SECTION_LEVEL_ROWS:
    case RS_SECTION_COUNTER_ROWS:
      slot = read_slot (self, section == RS_SECTION_THREAD_ROWS  ? rs_thread_slots
                              : section == RS_SECTION_LEVEL_ROWS ? rs_span_level_slots
                                                                 : rs_counter_slots);
      if (slot != NULL)
        read_event_rows (self, section, slot);
      break;
    default:
      self->has_skipped = TRUE;
      break;
    }
}

static gboolean
read_sections (RsCaptureDecoder *self, GError **error)
{
  const GByteArray *chunk = self->version == 1 ? g_byte_array_set_size (self->upgraded, 0) : self->chunk;

  if (self->version == 1 && !rs_capture_upgrade_chunk (self->chunk, self->upgraded))
    fail (self, "section", "size");
  for (const guint8 *next = chunk->data; !has_failed (self) && next < chunk->data + chunk->len;)
    {
      guint64 section, size;

      self->at = next;
      self->end = chunk->data + chunk->len;
      section = read_varint (self);
      size = read_varint (self);
      if (read_bytes (self, size) == NULL)
        break;
      next = self->end = self->at;
      self->at -= size;
      read_section (self, section);
    }

  if (self->table_bytes > MAX_TABLE_BYTES)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT, _ ("The capture unpacks to more than 8 GB"));
  else if (self->lacks_memory)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                         _ ("There is not enough memory for a file this large"));
  else if (has_failed (self))
    {
      g_autofree char *offset = g_strdup_printf ("%" G_GUINT64_FORMAT, self->offset);

      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                   _ ("The chunk at byte %s has a “%s” whose “%s” is out of range"), offset,
                   self->faulty_table, self->faulty_column);
    }
  return !has_failed (self);
}

static guint32
read_u32 (const guint8 *bytes)
{
  guint32 value;

  memcpy (&value, bytes, sizeof value);
  return GUINT32_FROM_LE (value);
}

static gboolean
read_header (RsCaptureDecoder *self, const guint8 *header, GError **error)
{
  self->version = read_u32 (header + RS_CAPTURE_MAGIC_SIZE);
  if (memcmp (header, RS_CAPTURE_MAGIC, RS_CAPTURE_MAGIC_SIZE) != 0)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN, _ ("This is not a Ringside capture"));
  else if (self->version == 0 || self->version > RS_CAPTURE_VERSION)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_VERSION,
                 _ ("The capture has format version %u; this Ringside reads up to version %u"), self->version,
                 RS_CAPTURE_VERSION);
  else
    return TRUE;
  return FALSE;
}

static gboolean
unpack_chunk (RsCaptureDecoder *self, const guint8 *frame, gsize size)
{
  unsigned long long unpacked = ZSTD_getFrameContentSize (frame, size);

  if (unpacked == 0 || unpacked > RS_CAPTURE_MAX_CHUNK_SIZE)
    return FALSE;
  g_byte_array_set_size (self->chunk, unpacked);
  return ZSTD_decompressDCtx (self->zstd, self->chunk->data, unpacked, frame, size) == unpacked;
}

/* How many bytes the next header or chunk takes, as far as its first @size bytes tell. */
static gsize
measure_piece (const RsCaptureDecoder *self, const guint8 *data, gsize size)
{
  if (self->offset == 0)
    return RS_CAPTURE_HEADER_SIZE;
  return size < 4 ? 4 : 4 + (gsize) read_u32 (data);
}

static gboolean
read_piece (RsCaptureDecoder *self, const guint8 *piece, gsize size, GError **error)
{
  if (self->offset == 0)
    {
      if (!read_header (self, piece, error))
        return FALSE;
    }
  else
    {
      self->is_damaged = self->has_ended || !unpack_chunk (self, piece + 4, size - 4);
      if (self->is_damaged)
        return TRUE;
      if (!read_sections (self, error))
        return FALSE;
      self->n_chunks++;
    }
  self->offset += size;
  return TRUE;
}

gboolean
rs_capture_decoder_feed (RsCaptureDecoder *self, const guint8 *data, gsize size, GError **error)
{
  GByteArray *pending = self->pending;

  while (size > 0 && !self->is_damaged)
    {
      gsize used = measure_piece (self, data, size);

      if (pending->len == 0 && used <= size)
        {
          if (!read_piece (self, data, used, error))
            return FALSE;
        }
      else
        {
          used = MIN (size, measure_piece (self, pending->data, pending->len) - pending->len);
          g_byte_array_append (pending, data, used);
          self->is_damaged = measure_piece (self, pending->data, pending->len) > RS_CAPTURE_MAX_CHUNK_SIZE;
          if (pending->len == measure_piece (self, pending->data, pending->len))
            {
              if (!read_piece (self, pending->data, pending->len, error))
                return FALSE;
              g_byte_array_set_size (pending, 0);
            }
        }
      data += used;
      size -= used;
    }
  return TRUE;
}

gboolean
rs_capture_decoder_has_all (const RsCaptureDecoder *self)
{
  return self->has_ended && !self->is_damaged && !self->has_skipped && self->pending->len == 0;
}

gboolean
rs_capture_decoder_finish (RsCaptureDecoder *self, GError **error)
{
  g_autofree char *offset = g_strdup_printf ("%" G_GUINT64_FORMAT, self->offset);

  if (self->n_chunks == 0)
    {
      if (self->is_damaged)
        g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                     _ ("The capture’s first chunk is damaged"));
      else
        g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED,
                     _ ("The capture is truncated: it ends before its first whole chunk"));
      return FALSE;
    }
  for (guint32 i = 0; !self->has_ended && i < self->profile->n_threads; i++)
    rs_thread_close_spans (self->profile->threads[i], &self->profile->stacks);
  if (self->is_damaged)
    rs_builder_add_warning (
        self->builder, N_ ("The capture is damaged at byte %s; only what comes before is shown."), offset);
  else if (!self->has_ended)
    rs_builder_add_warning (
        self->builder,
        N_ ("The capture is truncated after byte %s: the recording was cut short, and its end is missing."),
        offset);
  return TRUE;
}
