/* A worker sleeps 400 ms while it holds a mutex that the frame loop needs. Two more threads only idle. */
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#define NOINLINE __attribute__ ((noinline))
#define N_FRAMES 12
#define N_IDLERS 2

static pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;
static sem_t load_wanted, load_begun, never;
static volatile unsigned long pixels;

static void
sleep_ms (long ms)
{
  nanosleep (&(struct timespec){ 0, ms * 1000000 }, NULL);
}

NOINLINE static void
load_level (void)
{
  pthread_mutex_lock (&world);
  sem_post (&load_begun);
  sleep_ms (400);
  pthread_mutex_unlock (&world);
}

static void *
run_loader (void *unused)
{
  pthread_setname_np (pthread_self (), "loader");
  sem_wait (&load_wanted);
  load_level ();
  return unused;
}

static void *
run_idler (void *unused)
{
  pthread_setname_np (pthread_self (), "idler");
  sem_wait (&never);
  return unused;
}

NOINLINE static void
draw_frame (void)
{
  pthread_mutex_lock (&world);
  for (int i = 0; i < 2000000; i++)
    pixels += i;
  pthread_mutex_unlock (&world);
}

int
main (void)
{
  pthread_t thread;

  sem_init (&load_wanted, 0, 0);
  sem_init (&load_begun, 0, 0);
  sem_init (&never, 0, 0);
  pthread_create (&thread, NULL, run_loader, NULL);
  for (int i = 0; i < N_IDLERS; i++)
    pthread_create (&thread, NULL, run_idler, NULL);
  for (int frame = 0; frame < N_FRAMES; frame++)
    {
      if (frame == N_FRAMES / 2)
        {
          sem_post (&load_wanted);
          sem_wait (&load_begun);
        }
      draw_frame ();
      sleep_ms (14);
    }
  return 0;
}
