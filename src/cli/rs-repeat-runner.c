#include "cli/rs-repeat-runner.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/rs-repeat-input.h"
#include "collector/host/rs-command-input.h"
#include "collector/host/rs-launch.h"
#include "collector/host/rs-paths.h"
#include "collector/host/rs-proc.h"
#include "collector/host/rs-signal-inbox.h"
#include "collector/rs-collector.h"
#include "formats/io/rs-file-bytes.h"
#include "formats/rs-load.h"

struct RsRunner
{
  const RsRecordOptions *options;
  RsInheritance inheritance;
  int signal_fd;
  RsCommandInput commands;
  RsRepeatedInput input;
  RsOutput *output;
  RsSayFunc say;
  gboolean is_stopped;

  /* Of the current run. */
  pid_t collector; /* Or 0. */
  int control_fd;  /* Or -1. */
  int status;
  GArray *stoppers; /* pid_t: who sent a signal to stop, and may be of the program. */
};

RsRunner *
rs_runner_new (const RsRecordOptions *options, GError **error)
{
  g_autoptr (RsRunner) self = g_new0 (RsRunner, 1);
  gboolean has_commands = rs_command_input_init (&self->commands, options->control_fd, error);
  sigset_t signals;

  self->options = options;
  self->control_fd = -1;
  self->stoppers = g_array_new (FALSE, FALSE, sizeof (pid_t));
  rs_signal_inbox_get_signals (&signals);
  sigdelset (&signals, SIGTSTP);
  rs_inheritance_set_aside (&self->inheritance, &signals);
  self->signal_fd = signalfd (-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
  if (!rs_repeated_input_init (&self->input, has_commands ? error : NULL) || !has_commands
      || (self->signal_fd < 0 && !rs_fail_with_errno (error)))
    return NULL;
  return g_steal_pointer (&self);
}

void
rs_runner_free (RsRunner *self)
{
  if (self->signal_fd >= 0)
    close (self->signal_fd);
  rs_command_input_clear (&self->commands);
  rs_repeated_input_clear (&self->input);
  g_array_unref (self->stoppers);
  g_free (self);
}

void
rs_runner_set_output (RsRunner *self, RsOutput *output, RsSayFunc say)
{
  self->output = output;
  self->say = say;
}

static void
save_snapshot (RsRunner *self, const char *path)
{
  if (self->output != NULL)
    rs_output_save_snapshot_and_say (self->output, path, self->say);
}

static void
obey_command (const char *command, const char *argument, gpointer data)
{
  RsRunner *self = data;

  self->is_stopped |= g_str_equal (command, "stop") || g_str_equal (command, "kill");
  if (g_str_equal (command, "snapshot"))
    save_snapshot (self, argument);
  else if (self->control_fd >= 0)
    dprintf (self->control_fd, "%s %s\n", command, argument);
}

/* What the program leaves running becomes our child too. */
static void
reap (RsRunner *self)
{
  pid_t pid;
  int status;

  while ((pid = waitpid (-1, &status, WNOHANG)) > 0)
    if (pid == self->collector)
      {
        self->status = rs_get_shell_status (status);
        self->collector = 0;
      }
}

/* In its sender's name, so that the collector can tell a signal that the program sent to its own group. */
static void
pass_on_signal (RsRunner *self, const struct signalfd_siginfo *received)
{
  siginfo_t info = { .si_signo = (int) received->ssi_signo, .si_code = SI_QUEUE };

  info.si_pid = (pid_t) received->ssi_pid;
  info.si_uid = received->ssi_uid;
  if (self->collector != 0)
    syscall (SYS_rt_sigqueueinfo, self->collector, info.si_signo, &info);
}

static void
obey_signal (RsRunner *self, const struct signalfd_siginfo *received)
{
  int number = (int) received->ssi_signo;
  pid_t sender = (pid_t) received->ssi_pid;

  if (number == SIGCHLD)
    reap (self);
  else if (sender != 0 && rs_proc_is_descendant (sender))
    return;
  else if (number == SIGUSR1)
    save_snapshot (self, "");
  else if (number == SIGUSR2 || rs_signal_asks_to_stop (number))
    {
      /* The terminal's signals reach the whole group. A hang-up comes to us alone if we lead the session. */
      if (received->ssi_code != SI_KERNEL || number == SIGHUP)
        pass_on_signal (self, received);
      if (number != SIGUSR2)
        g_array_append_val (self->stoppers, sender);
    }
}

static void
obey_all (RsRunner *self)
{
  struct signalfd_siginfo received;

  while (read (self->signal_fd, &received, sizeof received) == sizeof received)
    obey_signal (self, &received);
  rs_command_input_read (&self->commands, obey_command, self);
}

gboolean
rs_runner_is_stopped (RsRunner *self)
{
  obey_all (self);
  return self->is_stopped || self->stoppers->len > 0;
}

/* A sender that was gone before we could ask whose it was may turn out to be of the program. */
static void
forget_own_stoppers (RsRunner *self, const RsProfile *run)
{
  for (guint i = self->stoppers->len; i-- > 0;)
    for (RsProcessIndex process = 0; process < run->n_processes; process++)
      if (g_ascii_strtoll (rs_profile_get_string (run, run->processes[process]->pid), NULL, 10)
          == g_array_index (self->stoppers, pid_t, i))
        {
          g_array_remove_index (self->stoppers, i);
          break;
        }
}

GStrv
rs_list_record_arguments (RsRecordOptions options, int capture_fd, const char *const *command, GError **error)
{
  g_autofree char *ringside = rs_find_part (RS_PART_COMMAND, error);
  g_autofree char *output = g_strdup_printf ("/dev/fd/%d", capture_fd);
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  if (ringside == NULL)
    return NULL;
  options.output = output;
  options.repeats = options.stream_fd = 0;
  options.quiet = TRUE;
  g_strv_builder_add_many (words, ringside, "record", NULL);
  rs_record_options_add_arguments (&options, words);
  g_strv_builder_add (words, "--");
  g_strv_builder_addv (words, (const char **) command);
  return g_strv_builder_end (words);
}

RsProfile *
rs_load_recorded (int capture_fd, GError **error)
{
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", capture_fd);

  return rs_profile_load (path, NULL, error);
}

static gboolean
launch (RsRunner *self, const char *const *command, int capture_fd, GError **error)
{
  RsRecordOptions options = *self->options;
  g_auto (GStrv) arguments = NULL;
  pid_t pid = 0;
  int control[2];

  if (pipe2 (control, O_CLOEXEC | O_NONBLOCK) != 0)
    return rs_fail_with_errno (error);
  fcntl (control[0], F_SETFD, 0);
  options.control_fd = control[0];
  self->control_fd = control[1];
  arguments = rs_list_record_arguments (options, capture_fd, command, error);
  if (arguments != NULL && rs_repeated_input_rewind (&self->input, error))
    pid = rs_launch ((const char *const *) arguments, (const char *const *) environ, &self->inheritance, NULL,
                     NULL, error);
  self->collector = MAX (pid, 0);
  close (control[0]);
  return self->collector != 0;
}

static gboolean
await_collector (RsRunner *self, GError **error)
{
  gboolean has_input = TRUE;

  while (self->collector != 0)
    {
      struct pollfd polls[] = { rs_repeated_input_get_poll (&self->input),
                                { self->signal_fd, POLLIN },
                                { self->commands.fd, POLLIN } };

      if (poll (polls, G_N_ELEMENTS (polls), -1) > 0 && polls[0].revents != 0)
        has_input = rs_repeated_input_pass_on (&self->input, error);
      obey_all (self);
    }
  return has_input;
}

RsProfile *
rs_runner_record (RsRunner *self, const char *const *command, int *out_status, GError **error)
{
  int capture_fd = memfd_create ("ringside-run", 0);
  RsProfile *run = NULL;

  *out_status = RS_EXIT_RECORDING_FAILED;
  if (capture_fd < 0)
    {
      rs_fail_with_errno (error);
      return NULL;
    }
  if (launch (self, command, capture_fd, error) && await_collector (self, error))
    {
      *out_status = self->status;
      if (lseek (capture_fd, 0, SEEK_END) > 0)
        run = rs_load_recorded (capture_fd, error);
    }
  if (run != NULL)
    forget_own_stoppers (self, run);
  if (self->control_fd >= 0)
    close (self->control_fd);
  self->control_fd = -1;
  close (capture_fd);
  return run;
}
