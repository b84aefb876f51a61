/* many_threads IDLE BURSTY MS: that many threads wait, and that many work in short bursts, while the main
 * thread works for MS milliseconds. */
#include "work.h"

#include <stdatomic.h>

static pthread_barrier_t finish;
static atomic_bool stopping;

static NOINLINE void *
idle_thread (void *unused)
{
  pthread_barrier_wait (&finish);
  return unused;
}

static NOINLINE void *
bursty_thread (void *unused)
{
  while (!stopping)
    {
      BURN_US (100);
      usleep (100000);
    }
  return unused;
}

static NOINLINE void
burn_in_main (int ms)
{
  BURN_MS (ms);
}

int
main (int argc, char **argv)
{
  int n_idle, n_threads;
  pthread_t *threads;

  CHECK (argc == 4);
  n_idle = (int) strtol (argv[1], NULL, 10);
  n_threads = n_idle + (int) strtol (argv[2], NULL, 10);
  threads = calloc (n_threads + 1, sizeof *threads);
  CHECK (pthread_barrier_init (&finish, NULL, n_idle + 1) == 0);
  for (int i = 0; i < n_threads; i++)
    threads[i] = start_thread_at (i < n_idle ? idle_thread : bursty_thread, NULL);

  burn_in_main ((int) strtol (argv[3], NULL, 10));
  stopping = 1;
  pthread_barrier_wait (&finish);
  for (int i = 0; i < n_threads; i++)
    join_thread (threads[i]);
  free (threads);
  return say_ok ();
}
