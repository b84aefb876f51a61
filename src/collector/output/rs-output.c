#include "collector/output/rs-output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/host/rs-descriptors.h"
#include "collector/output/rs-sink.h"
#include "formats/capture/rs-capture.h"
#include "formats/rs-save.h"

#define LIVE_INTERVAL_NS (200 * RS_NS_PER_MS)
#define FILE_INTERVAL_NS (800 * RS_NS_PER_MS)
/* Beyond this a reader has stalled, and events are dropped so that memory stays bounded. */
#define MAX_BACKLOG_BYTES (256 << 20)
#define READ_BYTES (64 << 10)

struct RsOutput
{
  const RsRecordOptions *options;
  RsBuilder *builder;
  RsCaptureEncoder *encoder;
  int fd; /* Until the sink takes it; -1 if the output is saved by its path. */
  gboolean is_file;
  gboolean created;
  int error; /* An errno from before the sink began. */
  int stream_fd;
  RsSink *sink;
  RsSink *stream;
  RsFlightBuffer *flight_buffer;
  gboolean is_saved_elsewhere; /* By a relay, so the flight buffer only says what that has forgotten. */
  gint64 flushed_ns;
  gint64 n_bytes;
  RsCompleteFunc complete;
  gpointer complete_data;
};

static gboolean
fail (const char *path, int cause, GError **error)
{
  g_autofree char *name = g_filename_display_name (path);

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (cause), _ ("Cannot write %s: %s"),
               g_str_equal (path, "-") ? _ ("to standard output") : name, g_strerror (cause));
  return FALSE;
}

/* The descriptor that @path names, or -1. */
static int
parse_descriptor (const char *path)
{
  gint64 fd;

  if (g_str_equal (path, "-") || g_str_equal (path, "/dev/stdout"))
    return STDOUT_FILENO;
  if ((g_str_has_prefix (path, "/dev/fd/") || g_str_has_prefix (path, "/proc/self/fd/"))
      && g_ascii_string_to_signed (strrchr (path, '/') + 1, 10, 0, G_MAXINT, &fd, NULL))
    return (int) fd;
  return -1;
}

static gboolean
can_replace (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);

  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return fail (path, EISDIR, error);
  return access (folder, W_OK | X_OK) == 0 || fail (path, errno, error);
}

static gboolean
open_main (RsOutput *self, GError **error)
{
  const RsRecordOptions *options = self->options;
  const char *path = options->output;
  int given = parse_descriptor (path);
  struct stat file;
  gboolean exists = stat (path, &file) == 0;

  self->is_file = given < 0 && (!exists || S_ISREG (file.st_mode));
  self->is_saved_elsewhere = options->is_relayed && given >= 0;
  if (options->keep_last != NULL || rs_format_for_path (path) != RS_FORMAT_CAPTURE
      || g_str_has_suffix (path, ".gz"))
    {
      self->flight_buffer = rs_flight_buffer_new (options->keep_ns, options->keep_bytes);
      if (given < 0)
        return can_replace (path, error);
    }

  self->fd = given >= 0 ? rs_take_descriptor (given)
                        : open (path, (self->is_file ? O_RDWR | O_CREAT : O_WRONLY) | O_CLOEXEC, 0600);
  if (self->fd < 0)
    return fail (path, errno, error);
  /* The lock lasts as long as the descriptor. A file system without locks does not stop a recording. */
  if (self->is_file && flock (self->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    {
      g_autofree char *name = g_filename_display_name (path);

      g_set_error (error, G_IO_ERROR, G_IO_ERROR_BUSY, _ ("Another recording is writing to %s"), name);
      return FALSE;
    }
  self->created = self->is_file && !exists;
  if (isatty (self->fd))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _ ("A capture is not for a terminal; send it to a file or a pipe"));
      return FALSE;
    }
  return TRUE;
}

RsOutput *
rs_output_new (const RsRecordOptions *options, RsBuilder *builder, GError **error)
{
  RsOutput *self = g_memdup2 (&(RsOutput){ options, builder, rs_capture_encoder_new (), -1 }, sizeof *self);
  gboolean opened = TRUE;

  if (options->stream_fd != 0 && (self->stream_fd = rs_take_descriptor (options->stream_fd)) < 0)
    opened = fail ("--stream-fd", errno, error);
  else if (options->serves)
    self->flight_buffer = rs_flight_buffer_new (0, 0);
  else
    opened = open_main (self, error);
  if (!opened)
    g_clear_pointer (&self, rs_output_free);
  return self;
}

void
rs_output_free (RsOutput *self)
{
  if (self->created)
    unlink (self->options->output);
  if (self->sink != NULL)
    rs_sink_close (self->sink);
  else if (self->fd >= 0)
    close (self->fd);
  if (self->stream != NULL)
    rs_sink_close (self->stream);
  g_clear_pointer (&self->flight_buffer, rs_flight_buffer_free);
  rs_capture_encoder_free (self->encoder);
  g_free (self);
}

static gboolean
writes_as_it_goes (const RsOutput *self)
{
  return self->flight_buffer == NULL || self->is_saved_elsewhere;
}

static void
send_names (RsOutput *self, GByteArray *array)
{
  g_autoptr (GBytes) bytes = g_byte_array_free_to_bytes (array);

  if (self->stream != NULL)
    rs_sink_push (self->stream, bytes);
  if (writes_as_it_goes (self))
    rs_sink_push (self->sink, bytes);
}

static void
send_header (RsOutput *self)
{
  GByteArray *header = g_byte_array_new ();

  rs_capture_encode_header (header);
  send_names (self, header);
}

void
rs_output_begin (RsOutput *self)
{
  if (self->is_file && self->fd >= 0 && !self->created
      && (ftruncate (self->fd, 0) != 0 || (fchmod (self->fd, 0600) != 0 && errno != EPERM)))
    self->error = errno;
  self->created = FALSE;
  if (self->fd >= 0)
    self->sink = rs_sink_new (self->fd);
  if (self->stream_fd != 0)
    self->stream = rs_sink_new (self->stream_fd);
  send_header (self);
}

void
rs_output_set_completer (RsOutput *self, RsCompleteFunc complete, gpointer user_data)
{
  self->complete = complete;
  self->complete_data = user_data;
}

void
rs_output_restart (RsOutput *self, gboolean forget)
{
  const RsRecordOptions *options = self->options;

  rs_flight_buffer_set_limits (self->flight_buffer, options->keep_ns, options->keep_bytes);
  if (forget)
    rs_flight_buffer_drop_all (self->flight_buffer);
}

gint64
rs_output_get_size (const RsOutput *self)
{
  return self->flight_buffer != NULL ? rs_flight_buffer_get_size (self->flight_buffer) : self->n_bytes;
}

gint64
rs_output_get_interval (const RsOutput *self)
{
  /* A flight recording drops one flush at a time. */
  if (self->stream != NULL || !self->is_file || self->options->keep_bytes > 0)
    return LIVE_INTERVAL_NS;
  if (self->options->keep_ns > 0)
    return CLAMP (self->options->keep_ns / 16, LIVE_INTERVAL_NS / 4, FILE_INTERVAL_NS);
  return FILE_INTERVAL_NS;
}

static gboolean
push_events (RsSink *sink, GBytes *events)
{
  if (rs_sink_get_backlog (sink) > MAX_BACKLOG_BYTES)
    return FALSE;
  rs_sink_push (sink, events);
  return TRUE;
}

void
rs_output_flush (RsOutput *self, gint64 time_ns)
{
  RsBuilder *builder = self->builder;
  const RsProfile *profile = rs_builder_peek (builder);
  GByteArray *array = g_byte_array_new ();
  g_autoptr (GBytes) events = NULL;

  if (writes_as_it_goes (self) || self->stream != NULL)
    rs_capture_encode_names (self->encoder, profile, array);
  send_names (self, array);
  array = g_byte_array_new ();
  rs_capture_encode_events (self->encoder, profile, array);
  events = g_byte_array_free_to_bytes (array);

  if (self->stream != NULL && !push_events (self->stream, events))
    rs_builder_add_warning (builder,
                            N_ ("The live view could not keep up, and missed parts that the file has"));
  if (self->flight_buffer != NULL)
    rs_flight_buffer_add_events (self->flight_buffer, events, profile, time_ns);
  if (writes_as_it_goes (self) && !push_events (self->sink, events))
    {
      rs_builder_add_gap (builder, RS_GAP_LOST, RS_NONE, RS_NONE, (RsRange){ self->flushed_ns, time_ns });
      rs_builder_add_warning (builder,
                              N_ ("Parts of the recording were dropped, as the output could not keep up"));
    }
  rs_builder_drop_events (builder);
  self->flushed_ns = time_ns;
  self->n_bytes += (gint64) g_bytes_get_size (events);
}

RsFlightBuffer *
rs_output_get_flight_buffer (const RsOutput *self)
{
  return self->stream == NULL ? self->flight_buffer : NULL;
}

void
rs_output_change_names (RsOutput *self, const RsProfile *old, RsLateNames *late_names, RsBuilder *builder)
{
  self->builder = builder;
  rs_flight_buffer_add_names (self->flight_buffer, old, late_names);
  rs_capture_encoder_free (self->encoder);
  self->encoder = rs_capture_encoder_new ();
  send_header (self);
}

void
rs_output_resend_frames (RsOutput *self, RsFrameIndex first)
{
  rs_capture_encoder_resend (self->encoder, &rs_frame_layout, first);
}

gboolean
rs_output_has_failed (RsOutput *self)
{
  return self->error != 0 || (self->sink != NULL && rs_sink_get_error (self->sink) != 0);
}

static RsProfile *
read_back (RsOutput *self, GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsCaptureDecoder) decoder = rs_capture_decoder_new (builder);
  g_autofree guint8 *buffer = g_malloc (READ_BYTES);
  gssize n_read;

  if (!self->is_file)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           _ ("A recording that goes to a pipe has no snapshots, unless it has --keep-last"));
      return NULL;
    }
  rs_sink_wait (self->sink);
  for (off_t offset = 0; (n_read = pread (self->fd, buffer, READ_BYTES, offset)) > 0; offset += n_read)
    if (!rs_capture_decoder_feed (decoder, buffer, n_read, error))
      return NULL;
  if (self->complete != NULL)
    self->complete (builder, self->complete_data);
  return rs_builder_finish (builder, error);
}

RsProfile *
rs_output_take_snapshot (RsOutput *self, GError **error)
{
  if (self->flight_buffer == NULL)
    return read_back (self, error);
  return rs_flight_buffer_to_profile (self->flight_buffer, rs_builder_peek (self->builder), self->complete,
                                      self->complete_data, error);
}

static gboolean
save_snapshot (RsOutput *self, const char *path, GError **error)
{
  g_autoptr (RsProfile) profile = rs_output_take_snapshot (self, error);
  RsSaveOptions options = { .format = rs_format_for_path (path), .weight = RS_WEIGHT_CPU };

  return profile != NULL && rs_profile_save (profile, path, &options, error);
}

void
rs_output_save_snapshot_and_say (RsOutput *self, const char *path, RsSayFunc say)
{
  g_autofree char *unused = NULL;
  g_autofree char *message = NULL;
  g_autoptr (GError) error = NULL;

  if (*path == '\0')
    path = unused = rs_find_unused_path (self->is_file ? self->options->output : "snapshot.ringside", 2);
  if (save_snapshot (self, path, &error))
    say (message = g_strdup_printf (_ ("Saved a snapshot as %s"), path), FALSE);
  else
    say (error->message, TRUE);
}

static gboolean
send_flight_buffer (RsOutput *self, GError **error)
{
  g_autoptr (RsProfile) profile = rs_output_take_snapshot (self, error);
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GBytes) capture = NULL;

  if (profile == NULL || !rs_capture_write (profile, memory, NULL, error)
      || !g_output_stream_close (memory, NULL, error))
    return FALSE;
  capture = g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));
  rs_sink_push (self->sink, capture);
  return TRUE;
}

gboolean
rs_output_finish (RsOutput *self, GError **error)
{
  GByteArray *array = g_byte_array_new ();
  g_autoptr (GBytes) end = NULL;
  int cause;

  rs_capture_encode_end (self->encoder, array);
  end = g_byte_array_free_to_bytes (array);
  if (self->stream != NULL)
    rs_sink_push (self->stream, end);
  if (self->sink == NULL)
    return self->options->serves || save_snapshot (self, self->options->output, error);

  if (writes_as_it_goes (self))
    rs_sink_push (self->sink, end);
  else if (!send_flight_buffer (self, error))
    return FALSE;
  self->fd = -1;
  cause = rs_sink_close (g_steal_pointer (&self->sink)) ?: self->error;
  return cause == 0 || fail (self->options->output, cause, error);
}

char *
rs_find_unused_path (const char *path, guint first)
{
  const char *name = strrchr (path, '/') != NULL ? strrchr (path, '/') + 1 : path;
  const char *end = name + strlen (name) - (g_str_has_suffix (name, ".gz") ? strlen (".gz") : 0);
  const char *extension = memrchr (name, '.', end - name) ?: end;

  for (guint number = first;; number++)
    {
      char *candidate =
          number == 1 ? g_strdup (path)
                      : g_strdup_printf ("%.*s-%u%s", (int) (extension - path), path, number, extension);

      if (!g_file_test (candidate, G_FILE_TEST_EXISTS))
        return candidate;
      g_free (candidate);
    }
}
