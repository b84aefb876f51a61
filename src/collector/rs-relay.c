#include "collector/rs-relay.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/host/rs-command-input.h"
#include "collector/host/rs-launch.h"
#include "collector/host/rs-permission-hint.h"
#include "collector/host/rs-proc.h"
#include "collector/host/rs-remote-command.h"
#include "collector/host/rs-signal-inbox.h"
#include "collector/lifecycle/rs-run-facts.h"
#include "collector/output/rs-capture-series.h"
#include "collector/output/rs-output.h"

#define READ_BYTES (256 << 10)

enum
{
  TRANSPORT, /* Its capture, and after that its end. */
  SIGNALS,
  COMMANDS,
  N_INPUTS,
};

typedef struct
{
  const RsRecordOptions *options;
  RsSayFunc say;
  RsTransport transport;
  RsBuilder *builder; /* The one that the output has. */
  RsOutput *output;
  RsCaptureSeries *series;
  RsCommandInput commands;
  struct pollfd inputs[N_INPUTS];
  int control_fd;
  sigset_t old_mask;
  GPid pid;
  gint64 time_ns;
  guint32 n_seen_warnings;
  gboolean has_begun;
  gboolean has_ended;
  gint64 paused_until_ns;
  gboolean has_fallen_behind;
} Relay;

static void
relay_clear (Relay *self)
{
  for (guint i = 0; i < COMMANDS; i++)
    if (self->inputs[i].fd >= 0)
      close (self->inputs[i].fd);
  if (self->control_fd >= 0)
    close (self->control_fd);
  g_clear_pointer (&self->output, rs_output_free);
  rs_capture_series_free (self->series);
  rs_transport_clear (&self->transport);
  rs_command_input_clear (&self->commands);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Relay, relay_clear)

static void
on_batch (RsFrameIndex first_renamed, gpointer data)
{
  Relay *self = data;
  RsBuilder *builder = rs_capture_series_get_builder (self->series);
  const RsProfile *profile = rs_builder_peek (builder);
  guint32 n_gaps = profile->gaps.rows.length;
  const char *refusal;

  if (builder != self->builder)
    rs_output_change_names (self->output, rs_builder_peek (self->builder), rs_late_names_new (), builder);
  self->builder = builder;
  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;
      guint32 last = samples->rows.length - 1;

      if (samples->rows.length > 0)
        self->time_ns = MAX (self->time_ns, samples->time_ns[last] + samples->wall_ns[last]);
    }
  while ((refusal = rs_next_refusal (profile, &self->n_seen_warnings)) != NULL)
    self->say (refusal, FALSE);
  if (!self->has_begun)
    rs_output_begin (self->output);
  self->has_begun = TRUE;
  rs_output_resend_frames (self->output, first_renamed);
  rs_output_flush (self->output, self->time_ns);
  /* The output has added rows of its own, so the other side's numbers no longer fit. */
  self->has_fallen_behind |= profile->gaps.rows.length > n_gaps;
}

static void
prepare_child (gpointer data)
{
  Relay *self = data;

  if (self->transport.dies_of_interrupt)
    signal (SIGINT, SIG_IGN);
  sigprocmask (SIG_SETMASK, &self->old_mask, NULL);
}

static gboolean
start (Relay *self, GError **error)
{
  static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ };
  int capture[2], control[2];
  sigset_t signals;
  gboolean started;

  sigemptyset (&signals);
  for (guint i = 0; i < G_N_ELEMENTS (handled); i++)
    sigaddset (&signals, handled[i]);
  sigprocmask (SIG_BLOCK, &signals, &self->old_mask);
  self->inputs[SIGNALS].fd = signalfd (-1, &signals, SFD_CLOEXEC);

  if (!g_unix_open_pipe (capture, FD_CLOEXEC, error) || !g_unix_open_pipe (control, FD_CLOEXEC, error))
    return FALSE;
  self->inputs[TRANSPORT].fd = capture[0];
  self->control_fd = control[1];
  self->paused_until_ns = rs_now_ns () + self->options->delay_ns;
  started = g_spawn_async_with_pipes_and_fds (
      NULL, (const char *const *) self->transport.argv, NULL,
      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN, prepare_child, self, -1,
      -1, -1, (int[]){ capture[1], control[0] },
      (int[]){ self->transport.capture_fd, self->transport.control_fd }, 2, &self->pid, NULL, NULL, NULL,
      error);
  close (capture[1]);
  close (control[0]);
  return started;
}

static void
obey (const char *command, const char *argument, gpointer data)
{
  Relay *self = data;

  if (g_str_equal (command, "snapshot"))
    {
      if (self->has_begun && !self->has_ended)
        rs_output_save_snapshot_and_say (self->output, argument, self->say);
    }
  else if (!self->has_begun && (g_str_equal (command, "stop") || g_str_equal (command, "kill")))
    kill (self->pid, SIGTERM); /* It may still be connecting, or asking for a password. */
  else if (dprintf (self->control_fd, "%s %s\n", command, argument) >= 0
           && (g_str_equal (command, "pause") || g_str_equal (command, "resume")))
    self->paused_until_ns = g_str_equal (command, "pause") ? G_MAXINT64 : 0;
}

static void
read_signal (Relay *self)
{
  struct signalfd_siginfo info;

  if (read (self->inputs[SIGNALS].fd, &info, sizeof info) != sizeof info)
    return;
  if (info.ssi_signo == SIGUSR1)
    obey ("snapshot", "", self);
  else if (info.ssi_signo == SIGUSR2)
    obey (rs_now_ns () < self->paused_until_ns ? "resume" : "pause", "", self);
  else if (rs_signal_asks_to_stop ((int) info.ssi_signo))
    obey ("stop", "", self);
}

/* Obeys signals and commands meanwhile. */
static void
await_transport (Relay *self)
{
  do
    {
      self->inputs[COMMANDS].fd = self->commands.fd;
      self->inputs[TRANSPORT].revents = 0;
      if (poll (self->inputs, N_INPUTS, -1) < 0)
        continue;
      if (self->inputs[SIGNALS].revents != 0)
        read_signal (self);
      if (self->inputs[COMMANDS].revents != 0)
        rs_command_input_read (&self->commands, obey, self);
    }
  while (self->inputs[TRANSPORT].revents == 0);
}

static gboolean
is_whole (const Relay *self)
{
  return rs_capture_decoder_has_ended (rs_capture_series_get_decoder (self->series));
}

/* Until the capture ends or the output fails. */
static gboolean
pump (Relay *self, GError **error)
{
  g_autofree guint8 *buffer = g_malloc (READ_BYTES);

  while (!is_whole (self) && !self->has_fallen_behind && !rs_output_has_failed (self->output))
    {
      gssize n_read;

      await_transport (self);
      n_read = read (self->inputs[TRANSPORT].fd, buffer, READ_BYTES);
      if (n_read <= 0)
        break;
      if (!rs_capture_series_feed (self->series, buffer, n_read, error))
        return FALSE;
    }
  return TRUE;
}

static int
wait_for_transport (Relay *self)
{
  int status = 0;

  close (self->inputs[TRANSPORT].fd);
  self->has_ended = TRUE;
  /* The other side lasts as long as its program, which the user can still stop. */
  if ((self->inputs[TRANSPORT].fd = rs_proc_open_pidfd (self->pid)) >= 0)
    await_transport (self);
  while (waitpid (self->pid, &status, 0) < 0 && errno == EINTR)
    ;
  return rs_get_shell_status (status);
}

gboolean
rs_relay_record (const RsRecordOptions *options, const char *const *command, RsSayFunc say,
                 RsProfile **out_profile, int *out_status, GError **error)
{
  g_auto (Relay)
      self = { options, say, .control_fd = -1, .inputs = { { -1, POLLIN }, { -1, POLLIN }, { -1, POLLIN } } };
  g_autoptr (GError) fault = NULL;
  gboolean was_whole;

  *out_status = RS_EXIT_RECORDING_FAILED;
  self.series =
      rs_capture_series_new (options->keep_last != NULL && options->stream_fd == 0, on_batch, &self);
  self.builder = rs_capture_series_get_builder (self.series);
  if (!rs_command_input_init (&self.commands, options->control_fd, error))
    return FALSE;
  self.output = rs_output_new (options, self.builder, error);
  if (self.output == NULL || !rs_transport_init (&self.transport, options, command, error)
      || !start (&self, error))
    return FALSE;

  if (!pump (&self, &fault))
    kill (self.pid, SIGTERM);
  was_whole = is_whole (&self);
  if (self.has_begun)
    {
      rs_capture_decoder_finish (rs_capture_series_get_decoder (self.series), NULL);
      /* The other side does not know that it was reached through ssh. */
      if (command[0] != NULL)
        rs_note_launch (rs_capture_series_get_builder (self.series), options, command);
      on_batch (RS_NONE, &self);
      if (!rs_output_finish (self.output, error))
        return FALSE;
    }
  *out_status = wait_for_transport (&self);
  if (was_whole)
    {
      *out_profile = rs_builder_snapshot (self.builder);
      return TRUE;
    }

  /* 126 and 127 say that the program, or the other ringside, could not be run. */
  if (self.has_begun || (*out_status != 126 && *out_status != 127))
    *out_status = RS_EXIT_RECORDING_FAILED;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
               self.has_begun ? _ ("The recording through %s broke off; what came before is saved%s%s")
                              : _ ("No recording came through %s%s%s"),
               self.transport.argv[0], fault != NULL ? ": " : "", fault != NULL ? fault->message : "");
  return FALSE;
}
