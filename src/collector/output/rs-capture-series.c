#include "collector/output/rs-capture-series.h"

/* Each piece begins with this much: a chunk with its size, and a header with what is too large to be one. */
#define PREFIX_BYTES 4
#define HEADER_BYTES (sizeof RS_CAPTURE_MAGIC - 1 + sizeof (guint32))

typedef struct
{
  RsBuilder *builder;
  RsCaptureDecoder *decoder;
} Capture;

struct RsCaptureSeries
{
  gboolean may_begin_again;
  RsBatchFunc on_batch;
  gpointer user_data;
  Capture current;
  Capture next; /* From its header until its first batch; else empty. */
  gboolean has_had_batch;
  GByteArray *prefix;
  gsize n_left; /* Of the piece that is being passed on. */
};

static void
capture_clear (Capture *capture)
{
  g_clear_pointer (&capture->decoder, rs_capture_decoder_free);
  g_clear_pointer (&capture->builder, rs_builder_free);
}

static void
end_batch (RsFrameIndex first_renamed, gpointer user_data)
{
  RsCaptureSeries *self = user_data;
  Capture replaced = { 0 };

  if (self->next.builder != NULL)
    {
      replaced = self->current;
      self->current = self->next;
      self->next = (Capture){ 0 };
    }
  self->has_had_batch = TRUE;
  self->on_batch (first_renamed, self->user_data);
  capture_clear (&replaced);
}

static void
begin_capture (RsCaptureSeries *self, Capture *capture)
{
  capture_clear (capture);
  capture->builder = rs_builder_new ();
  capture->decoder = rs_capture_decoder_new (capture->builder);
  rs_capture_decoder_watch_batches (capture->decoder, end_batch, self);
}

RsCaptureSeries *
rs_capture_series_new (gboolean may_begin_again, RsBatchFunc on_batch, gpointer user_data)
{
  RsCaptureSeries *self = g_new (RsCaptureSeries, 1);

  *self = (RsCaptureSeries){ may_begin_again, on_batch, user_data, .prefix = g_byte_array_new (),
                             .n_left = HEADER_BYTES };
  begin_capture (self, &self->current);
  return self;
}

void
rs_capture_series_free (RsCaptureSeries *self)
{
  capture_clear (&self->current);
  capture_clear (&self->next);
  g_byte_array_unref (self->prefix);
  g_free (self);
}

static gboolean
pass_on (RsCaptureSeries *self, const guint8 *data, gsize size, GError **error)
{
  return rs_capture_decoder_feed (self->next.decoder ?: self->current.decoder, data, size, error);
}

static gboolean
begin_piece (RsCaptureSeries *self, GError **error)
{
  guint32 prefix;

  memcpy (&prefix, self->prefix->data, PREFIX_BYTES);
  g_byte_array_set_size (self->prefix, 0);
  self->n_left = GUINT32_FROM_LE (prefix);
  if (self->may_begin_again && self->has_had_batch && memcmp (&prefix, RS_CAPTURE_MAGIC, PREFIX_BYTES) == 0)
    {
      self->n_left = HEADER_BYTES - PREFIX_BYTES;
      begin_capture (self, &self->next);
    }
  return pass_on (self, (const guint8 *) &prefix, PREFIX_BYTES, error);
}

gboolean
rs_capture_series_feed (RsCaptureSeries *self, const guint8 *data, gsize size, GError **error)
{
  for (gsize used; size > 0; data += used, size -= used)
    if (self->n_left > 0)
      {
        used = MIN (size, self->n_left);
        self->n_left -= used;
        if (!pass_on (self, data, used, error))
          return FALSE;
      }
    else
      {
        used = MIN (size, PREFIX_BYTES - self->prefix->len);
        if (g_byte_array_append (self->prefix, data, used)->len == PREFIX_BYTES && !begin_piece (self, error))
          return FALSE;
      }
  return TRUE;
}

RsBuilder *
rs_capture_series_get_builder (RsCaptureSeries *self)
{
  return self->current.builder;
}

RsCaptureDecoder *
rs_capture_series_get_decoder (RsCaptureSeries *self)
{
  return self->current.decoder;
}
