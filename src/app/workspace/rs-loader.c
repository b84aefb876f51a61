#include "app/workspace/rs-loader.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <poll.h>

#include "app/workspace/rs-workspace.h"
#include "formats/capture/rs-capture.h"
#include "formats/rs-load.h"
#include "model/markers/rs-scope-markers.h"

#define READ_SIZE (256 << 10)
#define REPORT_MS 50
/* A snapshot waits for this many times what the last one cost, which bounds their share of a core. */
#define SNAPSHOT_PAUSE_FACTOR 25
#define MIN_SNAPSHOT_PAUSE_US (150 * G_TIME_SPAN_MILLISECOND)

struct RsLoader
{
  char *path;
  GInputStream *stream;
  GCancellable *cancellable;
  const RsLoaderFuncs *funcs;
  gpointer owner;
  guint report_source;

  /* From the worker, for the next report. */
  gint permille;
  RsProfile *snapshot;
  char *version;
};

static void
loader_free (gpointer data)
{
  RsLoader *self = data;

  g_free (self->path);
  g_free (self->version);
  g_clear_object (&self->stream);
  g_object_unref (self->cancellable);
  g_clear_pointer (&self->snapshot, rs_profile_unref);
  g_free (self);
}

static gboolean
report (gpointer data)
{
  RsLoader *self = data;
  g_autoptr (RsProfile) snapshot = g_atomic_pointer_exchange (&self->snapshot, NULL);

  if (g_cancellable_is_cancelled (self->cancellable))
    return G_SOURCE_CONTINUE;
  if (snapshot != NULL)
    self->funcs->grown (self->owner, snapshot);
  else if (self->path != NULL && self->funcs->progress != NULL)
    self->funcs->progress (self->owner, g_atomic_int_get (&self->permille) / 1000.0);
  return G_SOURCE_CONTINUE;
}

static void
on_progress (double fraction, gpointer data)
{
  g_atomic_int_set (&((RsLoader *) data)->permille, (int) (fraction * 1000));
}

/* Returns when the next one is due. */
static gint64
publish_snapshot (RsLoader *self, RsBuilder *builder)
{
  gint64 start_us = g_get_monotonic_time ();
  RsProfile *snapshot = rs_builder_snapshot (builder);
  g_autoptr (RsProfile) unseen = NULL;

  rs_workspace_prepare_profile (snapshot);
  unseen = g_atomic_pointer_exchange (&self->snapshot, snapshot);
  return start_us + MAX ((g_get_monotonic_time () - start_us) * SNAPSHOT_PAUSE_FACTOR, MIN_SNAPSHOT_PAUSE_US);
}

static gboolean
has_input_before (RsLoader *self, gint64 until_us)
{
  struct pollfd input = { g_unix_input_stream_get_fd (G_UNIX_INPUT_STREAM (self->stream)), POLLIN };
  gint64 left_us = until_us - g_get_monotonic_time ();

  return left_us > 0 && poll (&input, 1, MIN (left_us / 1000 + 1, G_MAXINT)) != 0;
}

/* @buffer holds the first @size bytes. */
static RsProfile *
follow_capture (RsLoader *self, guint8 *buffer, gssize size, GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsCaptureDecoder) decoder = rs_capture_decoder_new (builder);
  gint64 due_us = 0;

  while (size > 0)
    {
      if (!rs_capture_decoder_feed (decoder, buffer, size, error))
        return NULL;
      if (!has_input_before (self, due_us) && rs_builder_peek (builder)->n_threads > 0)
        due_us = publish_snapshot (self, builder);
      size = g_input_stream_read (self->stream, buffer, READ_SIZE, self->cancellable, error);
    }
  return size == 0 && rs_capture_decoder_finish (decoder, error) ? rs_builder_finish (builder, error) : NULL;
}

static RsProfile *
read_stream (RsLoader *self, const RsLoadOptions *options, GError **error)
{
  g_autofree guint8 *buffer = g_malloc (READ_SIZE);
  g_autoptr (GOutputStream) whole = NULL;
  g_autoptr (GBytes) bytes = NULL;
  gsize size;

  if (!g_input_stream_read_all (self->stream, buffer, strlen (RS_CAPTURE_MAGIC), &size, self->cancellable,
                                error))
    return NULL;
  if (size == strlen (RS_CAPTURE_MAGIC) && memcmp (buffer, RS_CAPTURE_MAGIC, size) == 0)
    return follow_capture (self, buffer, size, error);

  whole = g_memory_output_stream_new_resizable ();
  if (!g_output_stream_write_all (whole, buffer, size, NULL, self->cancellable, error)
      || g_output_stream_splice (whole, self->stream, G_OUTPUT_STREAM_SPLICE_CLOSE_TARGET, self->cancellable,
                                 error)
             < 0)
    return NULL;
  bytes = g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (whole));
  return rs_profile_load_bytes (bytes, options, error);
}

char *
rs_file_dup_version (const char *path)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileInfo) info = g_file_query_info (file, G_FILE_ATTRIBUTE_ETAG_VALUE, 0, NULL, NULL);

  return info != NULL ? g_strdup (g_file_info_get_etag (info)) : NULL;
}

static void
load_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  RsLoader *self = data;
  gboolean is_replaceable = FALSE;
  RsLoadOptions options = { cancellable, on_progress, self, .out_is_replaceable = &is_replaceable };
  g_autofree char *version = self->path != NULL ? rs_file_dup_version (self->path) : NULL;
  GError *error = NULL;
  RsProfile *profile = self->path != NULL ? rs_profile_load (self->path, &options, &error)
                                          : read_stream (self, &options, &error);

  if (is_replaceable)
    self->version = g_steal_pointer (&version);
  rs_task_return_profile (task, profile, error);
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  RsLoader *self = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) profile = g_task_propagate_pointer (G_TASK (result), &error);

  g_source_remove (self->report_source);
  if (g_cancellable_is_cancelled (self->cancellable))
    return;
  if (self->version != NULL && self->funcs->replaceable != NULL)
    self->funcs->replaceable (self->owner, self->version);
  self->funcs->finished (self->owner, profile, error);
}

static RsLoader *
start (char *path, GInputStream *stream)
{
  RsLoader *self = g_new (RsLoader, 1);
  g_autoptr (GTask) task = NULL;

  *self = (RsLoader){ path, stream, g_cancellable_new () };
  self->report_source = g_timeout_add (REPORT_MS, report, self);
  task = g_task_new (NULL, self->cancellable, on_loaded, self);
  g_task_set_task_data (task, self, loader_free);
  g_task_run_in_thread (task, load_in_thread);
  return self;
}

RsLoader *
rs_load_file (const char *path)
{
  return g_str_equal (path, "-") ? rs_load_stream (fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, 3))
                                 : start (g_strdup (path), NULL);
}

RsLoader *
rs_load_stream (int fd)
{
  return start (NULL, g_unix_input_stream_new (fd, TRUE));
}

GCancellable *
rs_loader_follow (RsLoader *self, const RsLoaderFuncs *funcs, gpointer owner)
{
  self->funcs = funcs;
  self->owner = owner;
  return g_object_ref (self->cancellable);
}

void
rs_loader_abandon (RsLoader *self)
{
  g_cancellable_cancel (self->cancellable);
}

void
rs_task_return_profile (GTask *task, RsProfile *profile, GError *error)
{
  RsProfile *shown;

  if (profile == NULL)
    {
      g_task_return_error (task, error);
      return;
    }
  shown = rs_profile_with_scope_markers (profile, RS_MAX_SCOPE_MARKERS);
  rs_profile_unref (profile);
  if (!g_cancellable_is_cancelled (g_task_get_cancellable (task)))
    rs_workspace_prepare_profile (shown);
  g_task_return_pointer (task, shown, (GDestroyNotify) rs_profile_unref);
}
