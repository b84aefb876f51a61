/* Leaves SIGCHLD at its default, and has children end in the middle of a long write and of an epoll_wait. */
#include "work.h"

#include <signal.h>
#include <sys/epoll.h>

enum
{
  SIZE = 4 << 20
};

static char bytes[SIZE];

/* As posix_spawn does, and from glibc 2.41 on fork itself. */
static pid_t
fork_with_signals_blocked (void)
{
  sigset_t all, before;
  pid_t child;

  sigfillset (&all);
  sigprocmask (SIG_BLOCK, &all, &before);
  child = fork ();
  sigprocmask (SIG_SETMASK, &before, NULL);
  return child;
}

static pid_t
start_child (int delay_us, int fd)
{
  pid_t child = fork_with_signals_blocked ();

  if (child == 0)
    {
      usleep (delay_us);
      for (ssize_t left = fd >= 0 ? SIZE : 0, n_read; left > 0; left -= n_read)
        CHECK ((n_read = read (fd, bytes, left)) > 0);
      _exit (0);
    }
  return child;
}

static NOINLINE void
work_alone (void)
{
  BURN_MS (60);
}

int
main (void)
{
  int ends[2], set = epoll_create1 (0);
  struct epoll_event event;

  CHECK (pipe (ends) == 0);
  for (int round = 0; round < 5; round++)
    {
      pid_t children[3];

      work_alone ();
      children[0] = start_child (5000, -1);
      children[1] = start_child (10000, ends[0]);
      CHECK (write (ends[1], bytes, SIZE) == SIZE);
      children[2] = start_child (2000, -1);
      CHECK (epoll_wait (set, &event, 1, 10) == 0);
      for (int i = 0; i < 3; i++)
        join_process (children[i]);
    }
  return say_ok ();
}
