/* Version 1 of the capture had no sizes on its sections and no ids: a table's columns and a record's members
 * simply came in order. This adds both, so that the decoder knows only one version. The numbers here describe
 * files that exist, and never change. */
#include "formats/capture/rs-capture-private.h"

#define MAX_TABLES 11
#define PADDED_BYTES 5

static const struct
{
  guint8 n_head_numbers;        /* After that of the table or the kind of record. */
  guint8 n_columns[MAX_TABLES]; /* By that number. Their ids are 1, 2 and so on. */
} shapes[] = {
  [RS_SECTION_SHARED_ROWS] = { 1, { 2, 2, 7, 6, 9, 2, 9, 8, 2, 1, 5 } },
  [RS_SECTION_RECORD] = { 1, { 9, 7, 7, 8 } },
  [RS_SECTION_THREAD_ROWS] = { 2, { 7, 3, 9, 6 } },
  [RS_SECTION_LEVEL_ROWS] = { 5, { 1, 3, 4 } },
  [RS_SECTION_COUNTER_ROWS] = { 1, { 3 } },
};

typedef struct
{
  const guint8 *at, *end;
  GByteArray *out;
  gboolean failed;
} Upgrade;

static guint64
read_number (Upgrade *self)
{
  guint64 value;

  self->failed |= !rs_varint_read (&self->at, self->end, &value);
  return value;
}

static guint64
copy_number (Upgrade *self)
{
  guint64 value = read_number (self);

  rs_varint_append (self->out, value);
  return value;
}

static void
copy_bytes (Upgrade *self, guint64 size)
{
  self->failed |= size > (gsize) (self->end - self->at);
  if (self->failed)
    return;
  g_byte_array_append (self->out, self->at, size);
  self->at += size;
}

static void
copy_columns (Upgrade *self, RsSection section)
{
  guint64 table = copy_number (self), n_rows;
  guint n_columns = table < MAX_TABLES ? shapes[section].n_columns[table] : 0;

  self->failed |= n_columns == 0;
  for (guint i = 0; i < shapes[section].n_head_numbers; i++)
    copy_number (self);
  n_rows = section == RS_SECTION_RECORD ? 1 : copy_number (self);
  for (guint id = 1; id <= n_columns && n_rows > 0; id++)
    {
      guint64 value_or_packing;

      rs_varint_append (self->out, id);
      value_or_packing = copy_number (self);
      if (section == RS_SECTION_RECORD)
        continue;
      copy_number (self);
      copy_bytes (self, (value_or_packing & RS_PACKED_WIDTH_MASK) * n_rows);
    }
}

/* A number may have more bytes than it needs. That saves moving the section once its size is known. */
static void
write_padded_size (guint8 *bytes, gsize size)
{
  for (guint i = 0; i < PADDED_BYTES; i++, size >>= 7)
    bytes[i] = (size & 0x7f) | (i + 1 < PADDED_BYTES ? 0x80 : 0);
}

gboolean
rs_capture_upgrade_chunk (const GByteArray *chunk, GByteArray *out)
{
  Upgrade self = { chunk->data, chunk->data + chunk->len, out };

  while (self.at < self.end && !self.failed)
    {
      guint64 section = read_number (&self);
      gsize start;

      if (section > RS_SECTION_BATCH_END || out->len > RS_CAPTURE_MAX_CHUNK_SIZE)
        return FALSE;
      rs_varint_append (out, section);
      start = g_byte_array_set_size (out, out->len + PADDED_BYTES)->len;
      if (section == RS_SECTION_STRINGS)
        copy_bytes (&self, read_number (&self));
      else if (section != RS_SECTION_END && section != RS_SECTION_BATCH_END)
        copy_columns (&self, section);
      write_padded_size (out->data + start - PADDED_BYTES, out->len - start);
    }
  return !self.failed;
}
