/* system and popen. libc's start the shell with the program's own environment and offer no way to add to it,
 * so while recording they are done here, by POSIX's rules, on top of the wrapped posix_spawn. */
#include "recorder/core/rs-hooks.h"

#include "recorder/core/rs-lock.h"
#include "recorder/core/rs-process.h"
#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-glibc.h"
#include "recorder/waits/rs-endpoints.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <string.h>
#include <sys/wait.h>

enum
{
  SHELL_NOT_RUN = 127 << 8
};

static int
spawn_shell (pid_t *out_pid, const char *command, const posix_spawn_file_actions_t *file_actions,
             const posix_spawnattr_t *attributes)
{
  char *arguments[] = { "sh", "-c", (char *) command, NULL };

  return posix_spawn (out_pid, _PATH_BSHELL, file_actions, attributes, arguments, environ);
}

static int
wait_for_status (pid_t child)
{
  int status;

  return TEMP_FAILURE_RETRY (waitpid (child, &status, 0)) == child ? status : -1;
}

/* ---- system ---- */

/* The first of several concurrent calls ignores the terminal's signals, and the last restores them. */
static struct
{
  RsLock lock;
  int n_calls;
  struct sigaction interrupt, quit;
} terminal;

typedef struct
{
  pid_t child;
  sigset_t mask;
} SystemCall;

static void
begin_system (SystemCall *call, sigset_t *out_defaults)
{
  struct sigaction ignore = { .sa_handler = SIG_IGN };
  sigset_t child_signal;

  rs_lock (&terminal.lock);
  if (terminal.n_calls++ == 0)
    {
      sigaction (SIGINT, &ignore, &terminal.interrupt);
      sigaction (SIGQUIT, &ignore, &terminal.quit);
    }
  rs_unlock (&terminal.lock);

  sigemptyset (out_defaults);
  if (terminal.interrupt.sa_handler != SIG_IGN)
    sigaddset (out_defaults, SIGINT);
  if (terminal.quit.sa_handler != SIG_IGN)
    sigaddset (out_defaults, SIGQUIT);

  sigemptyset (&child_signal);
  sigaddset (&child_signal, SIGCHLD);
  pthread_sigmask (SIG_BLOCK, &child_signal, &call->mask);
}

static void
end_system (SystemCall *call)
{
  rs_lock (&terminal.lock);
  if (--terminal.n_calls == 0)
    {
      sigaction (SIGINT, &terminal.interrupt, NULL);
      sigaction (SIGQUIT, &terminal.quit, NULL);
    }
  rs_unlock (&terminal.lock);
  pthread_sigmask (SIG_SETMASK, &call->mask, NULL);
}

static void
cancel_system (void *data)
{
  SystemCall *call = data;

  kill (call->child, SIGKILL);
  wait_for_status (call->child);
  end_system (call);
}

static int
await_system (SystemCall *call)
{
  volatile int status;

  pthread_cleanup_push (cancel_system, call);
  status = wait_for_status (call->child);
  pthread_cleanup_pop (false);
  return status;
}

RS_EXPORT int
system (const char *command)
{
  posix_spawnattr_t attributes;
  SystemCall call;
  sigset_t defaults;
  int error, status;

  if (rs_process.session == NULL || rs_process.confined || command == NULL)
    return RS_REAL (system) (command);

  begin_system (&call, &defaults);
  posix_spawnattr_init (&attributes);
  posix_spawnattr_setsigmask (&attributes, &call.mask);
  posix_spawnattr_setsigdefault (&attributes, &defaults);
  posix_spawnattr_setflags (&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  error = spawn_shell (&call.child, command, NULL, &attributes);
  posix_spawnattr_destroy (&attributes);

  status = error == 0 ? await_system (&call) : SHELL_NOT_RUN;
  end_system (&call);
  if (error != 0)
    errno = error;
  return status;
}

/* ---- popen ---- */

typedef struct Pipe Pipe;

struct Pipe
{
  FILE *stream;
  int fd;
  pid_t child;
  Pipe *next;
};

static RsLock pipes_lock;
static Pipe *_Atomic pipes;

void
rs_shell_after_fork (void)
{
  terminal.lock = RS_LOCK_FREE;
  pipes_lock = RS_LOCK_FREE;
}

/* The child must not hold the ends of earlier pipes open. */
static int
spawn_piped (Pipe *self, const char *command, int child_end, int child_fd, bool close_on_exec)
{
  posix_spawn_file_actions_t actions;
  int error;

  posix_spawn_file_actions_init (&actions);
  error = posix_spawn_file_actions_adddup2 (&actions, child_end, child_fd);

  rs_lock (&pipes_lock);
  for (Pipe *other = pipes; other != NULL && error == 0; other = other->next)
    if (other->fd != child_fd)
      error = posix_spawn_file_actions_addclose (&actions, other->fd);
  if (error == 0)
    error = spawn_shell (&self->child, command, &actions, NULL);
  if (error == 0)
    {
      rs_syscall (SYS_fcntl, self->fd, F_SETFD, close_on_exec ? FD_CLOEXEC : 0);
      self->next = pipes;
      pipes = self;
    }
  rs_unlock (&pipes_lock);

  posix_spawn_file_actions_destroy (&actions);
  return error;
}

RS_EXPORT FILE *
popen (const char *command, const char *mode)
{
  bool reading = strchr (mode, 'r') != NULL, writing = strchr (mode, 'w') != NULL;
  int ends[2], error = ENOMEM;
  FILE *stream;
  Pipe *self;

  if (rs_process.session == NULL || rs_process.confined || reading == writing
      || mode[strspn (mode, "rwe")] != '\0')
    return RS_REAL (popen) (command, mode);
  if (pipe2 (ends, O_CLOEXEC) < 0)
    return NULL;

  self = malloc (sizeof *self);
  stream = self != NULL ? fdopen (ends[writing], writing ? "w" : "r") : NULL;
  if (stream != NULL)
    {
      *self = (Pipe){ stream, ends[writing] };
      error = spawn_piped (self, command, ends[reading], reading ? STDOUT_FILENO : STDIN_FILENO,
                           strchr (mode, 'e') != NULL);
    }
  rs_syscall (SYS_close, ends[reading]);
  if (error == 0)
    return stream;

  if (stream != NULL)
    RS_REAL (fclose) (stream);
  else
    rs_syscall (SYS_close, ends[writing]);
  free (self);
  errno = error;
  return NULL;
}

/* Forgets the stream's child and returns it, or 0 if it has none. */
static pid_t
take_child (FILE *stream)
{
  Pipe *found, *previous = NULL;
  pid_t child = 0;

  if (pipes == NULL)
    return 0;
  rs_lock (&pipes_lock);
  for (found = pipes; found != NULL && found->stream != stream; found = found->next)
    previous = found;
  if (found != NULL)
    {
      child = found->child;
      rs_syscall (SYS_fcntl, found->fd, F_SETFD, FD_CLOEXEC);
      if (previous != NULL)
        previous->next = found->next;
      else
        pipes = found->next;
    }
  rs_unlock (&pipes_lock);
  free (found);
  return child;
}

static int
close_stream (FILE *stream, int (*real_close) (FILE *))
{
  pid_t child = take_child (stream);
  int flushed, status, cancel_state;

  if (child == 0)
    return real_close (stream);
  pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, &cancel_state);
  flushed = RS_REAL (fclose) (stream);
  status = wait_for_status (child);
  pthread_setcancelstate (cancel_state, NULL);
  return status != 0 ? status : flushed;
}

RS_EXPORT int
pclose (FILE *stream)
{
  return close_stream (stream, RS_REAL (pclose));
}

/* In glibc this also waits for a pipe's child, and programs rely on it. */
RS_EXPORT int
fclose (FILE *stream)
{
  int fd = rs_glibc_stream_descriptor (stream);
  int result = close_stream (stream, RS_REAL (fclose));

  /* By now another thread may have the number, for an eventfd that could not be learned again. */
  rs_endpoint_doubt (fd);
  return result;
}
