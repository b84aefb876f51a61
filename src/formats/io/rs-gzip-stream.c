#include "formats/io/rs-gzip-stream.h"

#include <isa-l/igzip_lib.h>

#define PACKED_SIZE (256 * 1024)

struct _RsGzipStream
{
  GFilterOutputStream parent_instance;
  struct isal_zstream *state;
  guint8 *packed;
};

G_DEFINE_FINAL_TYPE (RsGzipStream, rs_gzip_stream, G_TYPE_FILTER_OUTPUT_STREAM)

static gboolean
deflate_input (RsGzipStream *self, GCancellable *cancellable, GError **error)
{
  do
    {
      self->state->next_out = self->packed;
      self->state->avail_out = PACKED_SIZE;
      /* The compressor fails only on invalid settings. */
      if (isal_deflate (self->state) != COMP_OK)
        g_assert_not_reached ();
      if (!g_output_stream_write_all (G_FILTER_OUTPUT_STREAM (self)->base_stream, self->packed,
                                      PACKED_SIZE - self->state->avail_out, NULL, cancellable, error))
        return FALSE;
    }
  while (self->state->avail_in > 0
         || (self->state->end_of_stream && self->state->internal_state.state != ZSTATE_END));
  return TRUE;
}

static gssize
rs_gzip_stream_write (GOutputStream *stream, const void *buffer, gsize count, GCancellable *cancellable,
                      GError **error)
{
  RsGzipStream *self = RS_GZIP_STREAM (stream);

  count = MIN (count, G_MAXINT32);
  self->state->next_in = (guint8 *) buffer;
  self->state->avail_in = count;
  return deflate_input (self, cancellable, error) ? (gssize) count : -1;
}

gboolean
rs_gzip_stream_finish (RsGzipStream *self, GCancellable *cancellable, GError **error)
{
  self->state->end_of_stream = TRUE;
  return deflate_input (self, cancellable, error);
}

static void
rs_gzip_stream_finalize (GObject *object)
{
  RsGzipStream *self = RS_GZIP_STREAM (object);

  g_free (self->state->level_buf);
  g_free (self->state);
  g_free (self->packed);
  G_OBJECT_CLASS (rs_gzip_stream_parent_class)->finalize (object);
}

static void
rs_gzip_stream_class_init (RsGzipStreamClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = rs_gzip_stream_finalize;
  G_OUTPUT_STREAM_CLASS (klass)->write_fn = rs_gzip_stream_write;
}

static void
rs_gzip_stream_init (RsGzipStream *self)
{
  self->packed = g_malloc (PACKED_SIZE);
  self->state = g_new0 (struct isal_zstream, 1);
  isal_deflate_init (self->state);
  self->state->gzip_flag = IGZIP_GZIP;
  self->state->level = 2;
  self->state->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  self->state->level_buf = g_malloc0 (ISAL_DEF_LVL2_DEFAULT);
}

GOutputStream *
rs_gzip_stream_new (GOutputStream *base)
{
  return g_object_new (rs_gzip_stream_get_type (), "base-stream", base, "close-base-stream", FALSE, NULL);
}
