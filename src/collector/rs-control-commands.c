#include "collector/rs-control-commands.h"

#include <glib/gi18n.h>
#include <poll.h>
#include <unistd.h>

#include "collector/follow/rs-builtin-markers.h"
#include "collector/host/rs-command-input.h"
#include "collector/rs-collector-private.h"

/* Tools such as timeout send one request twice, to the process and to its group. */
#define SAME_REQUEST_NS (500 * RS_NS_PER_MS)

static const int handled_signals[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };

/* A bit for each signal: those that a process sent, and those from the kernel or the terminal. */
static _Atomic guint sent_signals, raised_signals;
static RsSession *_Atomic doorbell_session;
static _Atomic guint32 own_rings;

struct RsControl
{
  RsCollector *collector;
  sigset_t signals;
  guint32 doorbell; /* As last seen, like the next. */
  guint32 own_rings;
  gboolean ignored_interrupts; /* As a shell's background job does, and so the program. */
  gint64 first_stop_ns;
  RsCommandInput commands;
};

void
rs_control_get_signals (sigset_t *out_signals)
{
  sigemptyset (out_signals);
  for (guint i = 0; i < G_N_ELEMENTS (handled_signals); i++)
    sigaddset (out_signals, handled_signals[i]);
}

RsControl *
rs_control_new (RsCollector *collector, GError **error)
{
  RsControl *self = g_new0 (RsControl, 1);

  self->collector = collector;
  rs_control_get_signals (&self->signals);
  if (!rs_command_input_init (&self->commands, collector->options->control_fd, error))
    g_clear_pointer (&self, rs_control_free);
  return self;
}

void
rs_control_free (RsControl *self)
{
  rs_command_input_clear (&self->commands);
  g_free (self);
}

static void
on_signal (int signal, siginfo_t *info, void *context)
{
  RsSession *session = doorbell_session;

  if (info->si_code > 0)
    raised_signals |= 1U << signal;
  else
    sent_signals |= 1U << signal;
  own_rings++;
  if (session != NULL)
    rs_session_ring_doorbell (session);
}

void
rs_control_start (RsControl *self)
{
  struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART };

  doorbell_session = self->collector->session;
  for (guint i = 0; i < G_N_ELEMENTS (handled_signals); i++)
    {
      struct sigaction before;

      sigaction (handled_signals[i], NULL, &before);
      if (handled_signals[i] == SIGINT)
        self->ignored_interrupts = before.sa_handler == SIG_IGN;
      /* Under nohup a hang-up is no request to stop. */
      if (handled_signals[i] != SIGHUP || before.sa_handler != SIG_IGN)
        sigaction (handled_signals[i], &action, NULL);
    }
  signal (SIGPIPE, SIG_IGN);
  signal (SIGXFSZ, SIG_IGN);
  pthread_sigmask (SIG_UNBLOCK, &self->signals, NULL);
}

void
rs_control_forget_session (RsControl *self)
{
  doorbell_session = NULL;
}

gboolean
rs_control_sleep (RsControl *self, gint64 until_ns)
{
  gint64 left_ns = until_ns - rs_now_ns ();
  RsSession *session = doorbell_session;
  sigset_t before;

  if (session != NULL)
    {
      guint32 seen = self->doorbell, own_before = self->own_rings;

      if (left_ns > 0 && (sent_signals | raised_signals) == 0)
        rs_session_wait (session, seen, left_ns);
      self->own_rings = own_rings;
      self->doorbell = session->doorbell;
      return self->doorbell - seen != self->own_rings - own_before;
    }
  pthread_sigmask (SIG_BLOCK, &self->signals, &before);
  if (left_ns > 0 && (sent_signals | raised_signals) == 0)
    ppoll (NULL, 0, &(struct timespec){ left_ns / RS_NS_PER_S, left_ns % RS_NS_PER_S }, &before);
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  return FALSE;
}

/* As a terminal would: to the program and those of its descendants that have not left its group. */
static void
signal_program (RsCollector *collector, int signal)
{
  pid_t group = collector->root_ended ? -1 : getpgid (collector->root_pid);
  GHashTableIter iter;
  RsLiveProcess *process;

  if (group < 0)
    return;
  kill (collector->root_pid, signal);
  g_hash_table_iter_init (&iter, collector->processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (process->pid != collector->root_pid && getpgid (process->pid) == group
        && rs_proc_is_descendant (process->pid))
      kill (process->pid, signal);
}

static void
request_stop (RsControl *self, int signal)
{
  gint64 now_ns = rs_now_ns ();

  if (self->collector->attached)
    self->collector->stop_requested = TRUE;
  else if (signal == SIGKILL || (self->first_stop_ns != 0 && now_ns - self->first_stop_ns > SAME_REQUEST_NS))
    signal_program (self->collector, SIGKILL);
  else if (self->first_stop_ns == 0)
    {
      self->first_stop_ns = now_ns;
      signal_program (self->collector, signal == SIGINT && self->ignored_interrupts ? SIGTERM : signal);
    }
}

static void
save_snapshot (RsControl *self, const char *path)
{
  rs_collector_flush_all (self->collector);
  rs_output_save_snapshot_and_say (self->collector->output, path, self->collector->say);
}

void
rs_control_obey_signals (RsControl *self)
{
  static const int stops[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
  RsCollector *collector = self->collector;
  guint sent, any;

  if ((sent_signals | raised_signals) == 0)
    return;
  sent = atomic_exchange (&sent_signals, 0);
  any = sent | atomic_exchange (&raised_signals, 0);

  if (any & (1U << SIGCHLD))
    rs_collector_reap (collector);
  /* The terminal's signals have reached a launched program already, and what it does is up to it. A hang-up
   * comes to us alone if we lead the session. */
  for (guint i = 0; i < G_N_ELEMENTS (stops); i++)
    if ((collector->attached || stops[i] == SIGHUP ? any : sent) & (1U << stops[i]))
      request_stop (self, stops[i]);
  if ((any & (1U << SIGUSR1)) && collector->recording)
    save_snapshot (self, "");
  if ((any & (1U << SIGUSR2)) && collector->recording)
    rs_collector_set_paused (collector, !rs_collector_is_paused (collector));
}

static void
add_text_marker (RsCollector *collector, gboolean is_output, const char *text)
{
  for (GList *link = collector->thread_list.head; link != NULL; link = link->next)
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
obey (char *line, gpointer user_data)
{
  RsControl *self = user_data;
  RsCollector *collector = self->collector;
  char *argument = strchrnul (line, ' ');
  g_autofree char *message = NULL;

  if (*argument != '\0')
    *argument++ = '\0';
  if (g_str_equal (line, "stop") || g_str_equal (line, "kill"))
    request_stop (self, g_str_equal (line, "stop") ? SIGINT : SIGKILL);
  else if (!collector->recording || *line == '\0')
    return;
  else if (g_str_equal (line, "pause") || g_str_equal (line, "resume"))
    rs_collector_set_paused (collector, g_str_equal (line, "pause"));
  else if (g_str_equal (line, "mark") || g_str_equal (line, "output"))
    add_text_marker (collector, g_str_equal (line, "output"), argument);
  else if (g_str_equal (line, "snapshot"))
    save_snapshot (self, argument);
  else
    collector->say (message = g_strdup_printf (_ ("“%s” is not a control command"), line), TRUE);
}

void
rs_control_obey_commands (RsControl *self)
{
  rs_command_input_read (&self->commands, obey, self);
}
