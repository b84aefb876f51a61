/* Prints the nanoseconds of one step: of a lock that is always "free", or of two threads that "hand-off". */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum
{
  N_LOCKINGS = 20 * 1000 * 1000,
  N_TURNS = 20 * 1000,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static intptr_t turn;

static void *
lock_often (void *unused)
{
  for (int i = 0; i < N_LOCKINGS; i++)
    {
      pthread_mutex_lock (&lock);
      turn++;
      pthread_mutex_unlock (&lock);
    }
  return unused;
}

static void *
take_turns (void *side)
{
  for (int i = 0; i < N_TURNS; i++)
    {
      pthread_mutex_lock (&lock);
      while (turn != (intptr_t) side)
        pthread_cond_wait (&changed, &lock);
      turn = !turn;
      pthread_mutex_unlock (&lock);
      pthread_cond_signal (&changed);
    }
  return NULL;
}

static double
now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (double) now.tv_sec * 1e9 + (double) now.tv_nsec;
}

int
main (int argc, char **argv)
{
  int is_free = argc > 1 && strcmp (argv[1], "free") == 0;
  double start_ns = now_ns ();
  pthread_t other;

  pthread_create (&other, NULL, is_free ? lock_often : take_turns, (void *) 1);
  if (!is_free)
    take_turns (NULL);
  pthread_join (other, NULL);
  printf ("%f\n", (now_ns () - start_ns) / (is_free ? N_LOCKINGS : 2 * N_TURNS));
  return 0;
}
