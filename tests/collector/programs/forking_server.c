/* Once a byte comes on standard input, has 150 children and 100 threads work for 2 ms each. */
#include "work.h"

#include <sys/time.h>

static void *
serve (void *unused)
{
  BURN_US (2000);
  return NULL;
}

static NOINLINE void
wait_for_input (void)
{
  char byte;

  say_ok ();
  CHECK (read (STDIN_FILENO, &byte, 1) >= 0);
}

int
main (void)
{
  struct rusage own, children;

  wait_for_input ();
  for (int i = 0; i < 150; i++)
    {
      pid_t child = fork ();

      if (child == 0)
        _exit (serve (NULL) != NULL);
      join_process (child);
    }
  for (int i = 0; i < 100; i++)
    join_thread (start_thread_at (serve, NULL));
  getrusage (RUSAGE_SELF, &own);
  getrusage (RUSAGE_CHILDREN, &children);
  timeradd (&own.ru_utime, &own.ru_stime, &own.ru_utime);
  timeradd (&children.ru_utime, &children.ru_stime, &children.ru_utime);
  timeradd (&own.ru_utime, &children.ru_utime, &own.ru_utime);
  dprintf (STDOUT_FILENO, "%06ld\n", own.ru_utime.tv_sec * 1000 + own.ru_utime.tv_usec / 1000);
  wait_for_input ();
  return 0;
}
