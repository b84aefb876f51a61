#include "collector/rs-control-commands.h"

#include <glib/gi18n.h>

#include "collector/follow/rs-builtin-markers.h"
#include "collector/host/rs-command-input.h"
#include "collector/host/rs-signal-inbox.h"
#include "collector/rs-collector-private.h"
#include "collector/sampling/rs-thread-sampler.h"

/* Tools such as timeout send one request twice, to the process and to its group. */
#define SAME_REQUEST_NS (500 * RS_NS_PER_MS)
/* A busy ptrace sampler raises SIGCHLD without a break. */
#define MAX_SIGNALS_AT_ONCE 16

struct RsControl
{
  RsCollector *collector;
  gboolean ignored_interrupts; /* As a shell's background job does, and so the program. */
  gint64 first_stop_ns;
  gboolean wants_stop;
  RsCommandInput commands;
};

/* A SIGCHLD may mean that a perf buffer has a sample. */
static void
drain_perf_buffers (RsCollector *collector)
{
  GPtrArray *active = collector->roster->active;

  for (guint i = 0; collector->profile->is_recording && collector->samplers->n_buffers > 0 && i < active->len;
       i++)
    if (active->pdata[i] != NULL)
      rs_thread_sampler_drain (((RsLiveThread *) active->pdata[i])->sampler);
}

RsControl *
rs_control_new (RsCollector *collector, GError **error)
{
  RsControl *self = g_new0 (RsControl, 1);

  self->collector = collector;
  if (!rs_command_input_init (&self->commands, collector->options.control_fd, error))
    g_clear_pointer (&self, rs_control_free);
  return self;
}

void
rs_control_free (RsControl *self)
{
  rs_command_input_clear (&self->commands);
  g_free (self);
}

void
rs_control_start (RsControl *self)
{
  self->ignored_interrupts = rs_signal_inbox_open (self->collector->session);
}

gboolean
rs_control_wants_stop (const RsControl *self)
{
  return self->wants_stop;
}

static void
request_stop (RsControl *self, int signal)
{
  RsProgram *program = &self->collector->program;
  gint64 now_ns = rs_now_ns ();

  if (!rs_program_takes_signals (program))
    self->wants_stop = TRUE;
  else if (signal == SIGKILL || (self->first_stop_ns != 0 && now_ns - self->first_stop_ns > SAME_REQUEST_NS))
    rs_program_send_signal (program, SIGKILL);
  else if (self->first_stop_ns == 0)
    {
      self->first_stop_ns = now_ns;
      rs_program_send_signal (program, signal == SIGINT && self->ignored_interrupts ? SIGTERM : signal);
    }
}

static void
save_snapshot (RsControl *self, const char *path)
{
  rs_collector_flush_all (self->collector);
  rs_output_save_snapshot_and_say (self->collector->profile->output, path, self->collector->say);
}

static void
obey_signal (RsControl *self, const RsReceivedSignal *signal)
{
  RsCollector *collector = self->collector;
  gboolean is_recording = collector->profile->is_recording;

  if (signal->number == SIGCHLD)
    {
      rs_program_reap (&collector->program);
      drain_perf_buffers (collector);
    }
  /* Also when the program sent it, as an editor does: the shell waits for us to stop. */
  else if (signal->number == SIGTSTP)
    rs_collector_suspend (collector);
  else if (rs_program_may_have_signalled_group (&collector->program, signal->sender))
    return;
  else if (signal->number == SIGUSR1 || signal->number == SIGUSR2)
    {
      if (is_recording && signal->number == SIGUSR1)
        save_snapshot (self, "");
      else if (is_recording)
        rs_collector_set_paused (collector, !rs_live_profile_is_paused (collector->profile));
    }
  /* The terminal's signals have reached a launched program already, and what it does is up to it. A hang-up
   * comes to us alone if we lead the session. */
  else if (!signal->is_from_kernel || signal->number == SIGHUP
           || !rs_program_takes_signals (&collector->program))
    request_stop (self, signal->number);
}

void
rs_control_obey_signals (RsControl *self)
{
  RsReceivedSignal signal;

  for (guint i = 0; i < MAX_SIGNALS_AT_ONCE && rs_signal_inbox_take (&signal); i++)
    obey_signal (self, &signal);
}

static void
add_text_marker (RsCollector *collector, gboolean is_output, const char *text)
{
  for (GList *link = collector->roster->thread_list.head; link != NULL; link = link->next)
    {
      RsLiveThread *thread = link->data;

      if (thread->index != RS_NONE || link->next == NULL)
        {
          rs_builtin_markers_add_text (thread, is_output, text);
          return;
        }
    }
}

static void
obey (const char *command, const char *argument, gpointer user_data)
{
  RsControl *self = user_data;
  RsCollector *collector = self->collector;
  g_autofree char *message = NULL;

  if (g_str_equal (command, "stop") || g_str_equal (command, "kill"))
    request_stop (self, g_str_equal (command, "stop") ? SIGINT : SIGKILL);
  else if (!collector->profile->is_recording || *command == '\0')
    return;
  else if (g_str_equal (command, "pause") || g_str_equal (command, "resume"))
    rs_collector_set_paused (collector, g_str_equal (command, "pause"));
  else if (g_str_equal (command, "mark") || g_str_equal (command, "output"))
    add_text_marker (collector, g_str_equal (command, "output"), argument);
  else if (g_str_equal (command, "snapshot"))
    save_snapshot (self, argument);
  else
    collector->say (message = g_strdup_printf (_ ("“%s” is not a control command"), command), TRUE);
}

void
rs_control_obey_commands (RsControl *self)
{
  rs_command_input_read (&self->commands, obey, self);
}
