#include "collector/host/rs-launch.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/io/rs-file-bytes.h"

/* A traced child that gets a signal before its exec waits for us, so we must not wait for it for ever. */
#define TRACED_EXEC_PATIENCE_MS 1000

GQuark
rs_launch_error_quark (void)
{
  return g_quark_from_static_string ("rs-launch-error");
}

void
rs_inheritance_set_aside (RsInheritance *self, const sigset_t *signals)
{
  /* With SIGCHLD ignored, the kernel would discard the program's status. */
  struct sigaction by_default = { .sa_handler = SIG_DFL };

  sigprocmask (SIG_BLOCK, signals, &self->blocked_signals);
  sigaction (SIGCHLD, &by_default, &self->on_child);
  getrlimit (RLIMIT_NOFILE, &self->open_files);
  setrlimit (RLIMIT_NOFILE, &(struct rlimit){ self->open_files.rlim_max, self->open_files.rlim_max });
  /* Where Yama is on, only an ancestor may read a process, and a daemon would otherwise go to init. */
  prctl (PR_SET_CHILD_SUBREAPER, 1);
}

G_GNUC_NORETURN static void
become_program (const char *const *arguments, const char *const *environment,
                const RsInheritance *inheritance, int report_fd, gboolean waits)
{
  int cause;

  if (waits && read (report_fd, &cause, 1) < 0)
    _exit (RS_LAUNCH_ERROR_CANNOT_RUN);
  setrlimit (RLIMIT_NOFILE, &inheritance->open_files);
  sigaction (SIGCHLD, &inheritance->on_child, NULL);
  sigprocmask (SIG_SETMASK, &inheritance->blocked_signals, NULL);
  execvpe (arguments[0], (char *const *) arguments, (char *const *) environment);
  cause = errno;
  _exit (write (report_fd, &cause, sizeof cause) < 0 ? RS_LAUNCH_ERROR_CANNOT_RUN : 0);
}

pid_t
rs_launch (const char *const *arguments, const char *const *environment, const RsInheritance *inheritance,
           RsBeforeExecFunc before_exec, gpointer user_data, GError **error)
{
  g_autofree char *name = g_filename_display_name (arguments[0]);
  int report[2], cause;
  pid_t child;

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, report) != 0)
    {
      rs_fail_with_errno (error);
      return -1;
    }
  child = fork ();
  cause = errno;
  if (child == 0)
    become_program (arguments, environment, inheritance, report[1], before_exec != NULL);

  close (report[1]);
  if (child > 0 && before_exec != NULL)
    {
      before_exec (child, user_data);
      shutdown (report[0], SHUT_WR);
    }
  if (child > 0
      && poll (&(struct pollfd){ report[0], POLLIN }, 1, before_exec != NULL ? TRACED_EXEC_PATIENCE_MS : -1)
             != 0
      && TEMP_FAILURE_RETRY (read (report[0], &cause, sizeof cause)) > 0)
    {
      waitpid (child, NULL, 0);
      child = -1;
    }
  close (report[0]);

  if (child < 0)
    g_set_error (error, RS_LAUNCH_ERROR,
                 cause == ENOENT ? RS_LAUNCH_ERROR_NOT_FOUND : RS_LAUNCH_ERROR_CANNOT_RUN,
                 _ ("Cannot run “%s”: %s"), name, g_strerror (cause));
  return child;
}
