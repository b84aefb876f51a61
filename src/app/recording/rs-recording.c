#include "app/recording/rs-recording.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <sys/socket.h>

#include "app/recording/rs-console.h"
#include "collector/host/rs-paths.h"
#include "collector/host/rs-permission-hint.h"

#define STREAM_FD 3
#define CONTROL_FD 4
#define STATUS_RECORDING_FAILED 125
#define MESSAGE_PREFIX "ringside: "
/* Lines of output that go on the timeline: so many at once, and one more in each period. */
#define MAX_LINE_CREDIT 200
#define LINE_PERIOD_US (20 * G_TIME_SPAN_MILLISECOND)
/* For the collector to exit after its stream has ended, and for its last words to arrive. With --duration
 * it stays as long as the program runs. */
#define GRACE_MS 300
/* Further ones, about other programs, would name the same settings. */
#define MAX_REFUSALS 3

struct RsRecording
{
  const RsLoaderFuncs *funcs;
  gpointer owner;
  char *path;
  char *old_version; /* Of the file that was there before, or NULL. */
  GCancellable *cancellable;
  GCancellable *loading;
  RsConsole *console;
  int control_fd;
  gboolean is_streamed;

  gint64 lines_paid_until_us; /* The console's thread has this, */
  char *message;              /* and sets this: the collector's last. */

  int status;
  RsProfile *profile;
  GError *error;
  guint finish_source;
  guint32 n_seen_warnings;
  guint n_refusals;
  gboolean is_over;
};

/* Any thread. A collector that is behind or gone misses the command. */
void
rs_recording_send (RsRecording *self, const char *command, const char *argument)
{
  g_autofree char *line = g_strjoin (" ", command, argument, NULL);
  gsize length = strlen (g_strdelimit (line, "\n", ' '));

  line[length] = '\n';
  send (self->control_fd, line, length + 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void
on_line (const char *line, gpointer data)
{
  RsRecording *self = data;
  gint64 now_us = g_get_monotonic_time ();

  if (g_str_has_prefix (line, MESSAGE_PREFIX))
    g_free (
        g_atomic_pointer_exchange (&self->message, g_utf8_make_valid (line + strlen (MESSAGE_PREFIX), -1)));
  else if (*line != '\0' && self->lines_paid_until_us < now_us)
    {
      self->lines_paid_until_us =
          MAX (self->lines_paid_until_us, now_us - MAX_LINE_CREDIT * LINE_PERIOD_US) + LINE_PERIOD_US;
      rs_recording_send (self, "output", line);
    }
}

static gboolean
has_failed (RsRecording *self)
{
  return self->profile == NULL || self->profile->n_threads == 0 || self->status == STATUS_RECORDING_FAILED;
}

static gboolean
finish (gpointer data)
{
  RsRecording *self = data;
  g_autofree char *message = g_atomic_pointer_exchange (&self->message, NULL);
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (GError) error = g_steal_pointer (&self->error);

  if (has_failed (self) && message != NULL)
    {
      g_clear_error (&error);
      error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, message);
      if (self->profile != NULL && self->profile->n_threads == 0)
        g_clear_pointer (&self->profile, rs_profile_unref);
    }
  profile = g_steal_pointer (&self->profile);
  self->finish_source = 0;
  self->is_over = TRUE;
  self->funcs->finished (self->owner, profile, error);
  return G_SOURCE_REMOVE;
}

static void
schedule_finish (RsRecording *self)
{
  g_clear_handle_id (&self->finish_source, g_source_remove);
  self->finish_source = g_timeout_add (self->status >= 0 && !has_failed (self) ? 0 : GRACE_MS, finish, self);
}

static void
on_grown (gpointer data, RsProfile *snapshot)
{
  RsRecording *self = data;

  self->funcs->grown (self->owner, snapshot);
}

static void
on_loaded (gpointer data, RsProfile *profile, const GError *error)
{
  RsRecording *self = data;

  self->profile = profile != NULL ? rs_profile_ref (profile) : NULL;
  self->error = error != NULL ? g_error_copy (error) : NULL;
  schedule_finish (self);
}

static const RsLoaderFuncs loader_funcs = { NULL, on_grown, on_loaded };

static void
on_exited (GObject *source, GAsyncResult *result, gpointer data)
{
  GSubprocess *child = G_SUBPROCESS (source);
  RsRecording *self = data;
  g_autofree char *version = NULL;

  if (!g_subprocess_wait_finish (child, result, NULL))
    return;
  self->status = g_subprocess_get_if_exited (child) ? g_subprocess_get_exit_status (child)
                                                    : 128 + g_subprocess_get_term_sig (child);
  version = rs_file_dup_version (self->path);
  if (!self->is_streamed && g_strcmp0 (version, self->old_version) == 0)
    {
      self->error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, _ ("Nothing was recorded"));
      schedule_finish (self);
    }
  else if (!self->is_streamed)
    self->loading = rs_loader_follow (rs_load_file (self->path), &loader_funcs, self);
  else if (self->finish_source != 0)
    schedule_finish (self);
}

static GStrv
list_arguments (const RsRunConfig *plan, const char *path, GError **error)
{
  g_autofree char *program = rs_find_part (RS_PART_COMMAND, error);
  g_autofree char *repeats = g_strdup_printf ("--repeat=%d", plan->repeats);
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  if (program == NULL)
    return NULL;
  g_strv_builder_add_many (words, program, "record", "--quiet", "--output", path, "--control-fd",
                           G_STRINGIFY (CONTROL_FD), NULL);
  if (!plan->keeps_last)
    g_strv_builder_add_many (words, "--stream-fd", G_STRINGIFY (STREAM_FD), NULL);
  if (plan->repeats > 1)
    g_strv_builder_add (words, repeats);
  g_strv_builder_addv (words, (const char **) plan->options);
  g_strv_builder_add (words, "--");
  if (plan->is_elsewhere && plan->command[0] != NULL && plan->environment != NULL
      && plan->environment[0] != NULL)
    {
      g_strv_builder_add (words, "env");
      g_strv_builder_addv (words, (const char **) plan->environment);
    }
  g_strv_builder_addv (words, (const char **) plan->command);
  return g_strv_builder_end (words);
}

static GSubprocessLauncher *
new_launcher (const RsRunConfig *plan)
{
  GSubprocessLauncher *launcher =
      g_subprocess_launcher_new (plan->uses_terminal ? G_SUBPROCESS_FLAGS_STDIN_INHERIT : 0);

  if (plan->folder != NULL)
    {
      g_subprocess_launcher_set_cwd (launcher, plan->folder);
      g_subprocess_launcher_setenv (launcher, "PWD", plan->folder, TRUE);
    }
  for (GStrv setting = plan->environment; !plan->is_elsewhere && setting != NULL && *setting != NULL;
       setting++)
    {
      g_auto (GStrv) parts = g_strsplit (*setting, "=", 2);

      g_subprocess_launcher_setenv (launcher, parts[0], parts[1], TRUE);
    }
  return launcher;
}

/* Gives the child one end as @child_fd, and returns the other; or -1. */
static int
connect_child (GSubprocessLauncher *launcher, int child_fd, GError **error)
{
  int fds[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0)
    {
      g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (errno), g_strerror (errno));
      return -1;
    }
  g_subprocess_launcher_take_fd (launcher, fds[1], child_fd);
  return fds[0];
}

static gboolean
launch (RsRecording *self, const RsRunConfig *plan, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = new_launcher (plan);
  g_auto (GStrv) arguments = list_arguments (plan, self->path, error);
  g_autoptr (GSubprocess) child = NULL;

  if (arguments == NULL || (self->control_fd = connect_child (launcher, CONTROL_FD, error)) < 0
      || (self->console = rs_console_new (launcher, plan->uses_terminal, on_line, self, error)) == NULL)
    return FALSE;
  if (self->is_streamed)
    {
      int stream_fd = connect_child (launcher, STREAM_FD, error);

      if (stream_fd < 0)
        return FALSE;
      self->loading = rs_loader_follow (rs_load_stream (stream_fd), &loader_funcs, self);
    }

  child = g_subprocess_launcher_spawnv (launcher, (const char *const *) arguments, error);
  if (child != NULL)
    g_subprocess_wait_async (child, self->cancellable, on_exited, self);
  return child != NULL;
}

RsRecording *
rs_recording_new (const RsRunConfig *plan, const char *path, const RsLoaderFuncs *funcs, gpointer owner,
                  GError **error)
{
  RsRecording *self = g_new (RsRecording, 1);

  *self = (RsRecording){ funcs,
                         owner,
                         g_strdup (path),
                         rs_file_dup_version (path),
                         g_cancellable_new (),
                         .control_fd = -1,
                         .is_streamed = !plan->keeps_last,
                         .status = -1 };
  if (!launch (self, plan, error))
    g_clear_pointer (&self, rs_recording_free);
  return self;
}

void
rs_recording_free (RsRecording *self)
{
  rs_cancel_and_clear (&self->cancellable);
  rs_cancel_and_clear (&self->loading);
  g_clear_handle_id (&self->finish_source, g_source_remove);
  g_clear_pointer (&self->console, rs_console_free);
  if (self->control_fd >= 0)
    close (self->control_fd);
  g_clear_pointer (&self->profile, rs_profile_unref);
  g_clear_error (&self->error);
  g_free (self->message);
  g_free (self->old_version);
  g_free (self->path);
  g_free (self);
}

GtkTextBuffer *
rs_recording_get_output (RsRecording *self)
{
  return rs_console_get_buffer (self->console);
}

char *
rs_recording_take_refusals (RsRecording *self, const RsProfile *snapshot)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const char *refusal;

  while (self->n_refusals < MAX_REFUSALS
         && (refusal = rs_next_refusal (snapshot, &self->n_seen_warnings)) != NULL)
    {
      g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", refusal);
      self->n_refusals++;
    }
  return text->len > 0 ? g_strdup (text->str) : NULL;
}

gboolean
rs_recording_is_over (RsRecording *self)
{
  return self->is_over;
}

int
rs_recording_get_status (RsRecording *self)
{
  return self->status;
}
