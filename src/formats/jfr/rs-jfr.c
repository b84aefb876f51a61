/* The chunks of a recording. */
#include "formats/jfr/rs-jfr-private.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-gauge.h"
#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"

#define HEADER_SIZE 68
#define METADATA_EVENT 0
#define CHECKPOINT_EVENT 1
/* A step is a field decoded. Types that nest, or constants that are long and much used, could take any time.
 */
#define MAX_STEPS_PER_BYTE 64

typedef struct
{
  guint major, minor;
  guint64 size, metadata_offset;
  guint64 start_ns, duration_ns; /* Since 1970. */
  guint64 start_ticks, ticks_per_second;
} Header;

static Header
read_header (RsJfr *self, RsJfrCursor cursor)
{
  Header header;

  rs_jfr_read_fixed (self, &cursor, 4);
  header.major = rs_jfr_read_fixed (self, &cursor, 2);
  header.minor = rs_jfr_read_fixed (self, &cursor, 2);
  header.size = rs_jfr_read_fixed (self, &cursor, 8);
  rs_jfr_read_fixed (self, &cursor, 8); /* The last checkpoint. */
  header.metadata_offset = rs_jfr_read_fixed (self, &cursor, 8);
  header.start_ns = rs_jfr_read_fixed (self, &cursor, 8);
  header.duration_ns = rs_jfr_read_fixed (self, &cursor, 8);
  header.start_ticks = rs_jfr_read_fixed (self, &cursor, 8);
  header.ticks_per_second = rs_jfr_read_fixed (self, &cursor, 8);
  return header;
}

/* Returns the event's type, and moves @cursor past it. */
static inline guint64
take_event (RsJfr *self, RsJfrCursor *cursor, RsJfrCursor *out_body)
{
  const guint8 *start = cursor->at;
  guint64 size = rs_jfr_read_number (self, cursor);

  if (size > (gsize) (cursor->end - start) || size <= (gsize) (cursor->at - start))
    {
      *out_body = (RsJfrCursor){ start, start };
      return rs_jfr_fail (self, cursor);
    }
  *out_body = (RsJfrCursor){ cursor->at, start + size };
  cursor->at = start + size;
  return rs_jfr_read_number (self, out_body);
}

static void
forget_chunk (RsJfr *self)
{
  g_ptr_array_set_size (self->types, 0);
  g_string_chunk_clear (self->names);
  rs_id_map_clear (&self->type_ids);
  rs_id_map_clear (&self->constants);
  rs_id_map_clear (&self->resolved);
  rs_id_map_clear (&self->strings);
  self->string_type = NULL;
}

/* Constants mostly come after the events that refer to them. */
static gboolean
read_chunk (RsJfr *self, RsInput *input, guint64 metadata_offset, GError **error)
{
  RsJfrCursor cursor = rs_jfr_cursor_at (self, (gint64) metadata_offset), body;
  gsize next_poll = 0;

  self->is_damaged |= take_event (self, &cursor, &body) != METADATA_EVENT;
  rs_jfr_read_metadata (self, &body);
  for (cursor = rs_jfr_cursor_at (self, HEADER_SIZE); cursor.at < cursor.end && !self->is_damaged;)
    if (take_event (self, &cursor, &body) == CHECKPOINT_EVENT)
      rs_jfr_read_checkpoint (self, &body);
  for (cursor = rs_jfr_cursor_at (self, HEADER_SIZE);
       cursor.at < cursor.end && !self->is_damaged && self->steps_left >= 0;)
    {
      guint64 id = take_event (self, &cursor, &body);
      RsJfrType *type = id > CHECKPOINT_EVENT ? rs_jfr_find_type (self, id) : NULL;

      if (!rs_input_poll_at (input, (const char *) body.at, &next_poll, error))
        return FALSE;
      if (type != NULL)
        rs_jfr_read_event (self, &body, type);
    }
  if (self->steps_left < 0)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                         _ ("The recording has far more values than its size can explain"));
  else if (self->is_damaged)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT, _ ("The file is damaged near byte %zu"),
                 (gsize) ((const char *) body.at - input->data));
  return self->steps_left >= 0 && !self->is_damaged;
}

static gboolean
check_header (const Header *header, const char *start, gsize offset, GError **error)
{
  gboolean has_magic = memcmp (start, RS_JFR_MAGIC, sizeof RS_JFR_MAGIC - 1) == 0;

  if (has_magic && header->major != 1 && header->major != 2)
    g_set_error (
        error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_VERSION,
        _ ("It is a flight recording of version %u.%u. Ringside reads 1 and 2, which OpenJDK 8u272 and "
           "later write"),
        header->major, header->minor);
  else if (has_magic && header->size > G_MAXINT32)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                         _ ("A chunk of the recording is larger than 2 GB"));
  else if (!has_magic || header->ticks_per_second == 0 || header->start_ns > G_MAXINT64
           || (header->metadata_offset != 0 && header->metadata_offset >= header->size))
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT, _ ("The file is damaged near byte %zu"),
                 offset);
  else
    return TRUE;
  return FALSE;
}

static void
set_clock (RsJfr *self, const Header *header, guint64 zero_ns)
{
  RsProfileMeta *meta = &rs_builder_peek (self->builder)->meta;

  self->start_ns = CLAMP ((gint64) (header->start_ns - zero_ns), -RS_MAX_TIME / 2, RS_MAX_TIME / 2);
  self->start_ticks = (gint64) header->start_ticks;
  self->ns_per_tick = (double) RS_NS_PER_S / (double) header->ticks_per_second;
  meta->start_time_ms = (double) zero_ns / RS_NS_PER_MS;
  meta->start_ns = MIN (meta->start_ns == RS_NO_TIME ? 0 : meta->start_ns, self->start_ns);
  if (header->duration_ns > 0)
    meta->end_ns = MAX (meta->end_ns, self->start_ns + (gint64) MIN (header->duration_ns, RS_MAX_TIME / 2));
}

static gboolean
read_chunks (RsJfr *self, RsInput *input, GError **error)
{
  const guint8 *data = (const guint8 *) input->data;
  guint64 zero_ns = 0;
  gsize offset = 0;

  while (input->size - offset >= HEADER_SIZE)
    {
      Header header = read_header (self, (RsJfrCursor){ data + offset, data + input->size });

      if (!check_header (&header, input->data + offset, offset, error))
        return FALSE;
      /* A JVM that was killed leaves a chunk without metadata. */
      if (header.size > input->size - offset || header.metadata_offset < HEADER_SIZE)
        break;
      zero_ns = offset == 0 ? header.start_ns : zero_ns;
      set_clock (self, &header, zero_ns);
      self->start = data + offset;
      self->end = self->start + header.size;
      self->steps_left = (gint64) header.size * MAX_STEPS_PER_BYTE;
      if (!read_chunk (self, input, header.metadata_offset, error))
        return FALSE;
      forget_chunk (self);
      offset += header.size;
    }
  if (offset == 0)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED, _ ("The file is cut short"));
  else if (offset < input->size)
    rs_builder_add_warning (self->builder, N_ ("The file is cut short. Its whole records are shown."));
  return offset > 0;
}

gboolean
rs_jfr_read (RsInput *input, RsBuilder *builder, GError **error)
{
  RsJfr self = { .builder = builder,
                 .text = g_string_new (NULL),
                 .names = g_string_chunk_new (1 << 16),
                 .types = g_ptr_array_new_with_free_func (rs_jfr_type_free),
                 .frames = g_array_new (FALSE, FALSE, sizeof (RsFrameIndex)) };
  gboolean ok;

  rs_import_set_source (builder, "Java Flight Recorder");
  rs_builder_add_process (builder, RS_EMPTY_STRING, rs_builder_intern_string (builder, "java", -1));
  ok = read_chunks (&self, input, error);
  rs_jfr_finish_weights (&self);
  rs_import_settle_samples (rs_builder_peek (builder), 0);
  rs_gauges_finish (builder);

  forget_chunk (&self);
  g_string_free (self.text, TRUE);
  g_string_chunk_free (self.names);
  g_ptr_array_unref (self.types);
  g_array_unref (self.frames);
  rs_id_map_clear (&self.threads);
  rs_id_map_clear (&self.weights);
  rs_id_map_clear (&self.counters);
  return ok;
}
