/* Waits that come in numbers. The argument names the scene. */
#include "work.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>

static sem_t turns[2];

static NOINLINE void
short_nap (void)
{
  usleep (50);
}

static NOINLINE void
long_nap (void)
{
  usleep (5000);
}

/* Prints how many microseconds the short naps were off the CPU. */
static void
take_naps (void)
{
  int64_t napped_ns = 0;

  for (int i = 1; i <= 500; i++)
    {
      int64_t before_ns = wall_ns () - cpu_ns ();

      short_nap ();
      napped_ns += wall_ns () - cpu_ns () - before_ns;
      BURN_US (200);
      if (i % 50 == 0)
        long_nap ();
    }
  printf ("%ld\n", (long) (napped_ns / NS_PER_US));
}

static NOINLINE void
await_turn (intptr_t side)
{
  CHECK (sem_wait (&turns[side]) == 0);
}

static void *
take_turns (void *side)
{
  for (int i = 0; i < 30000; i++)
    {
      await_turn ((intptr_t) side);
      sem_post (&turns[side == NULL]);
    }
  return NULL;
}

static void
hand_off (void)
{
  pthread_t other;

  sem_init (&turns[0], 0, 1);
  sem_init (&turns[1], 0, 0);
  other = start_thread_at (take_turns, (void *) 1);
  take_turns (NULL);
  join_thread (other);
}

/* It never blocks in its own poll. One turn is slow, and has a poll for an answer in it. */
static void
run_loop (void)
{
  int epoll = epoll_create1 (0), ends[2];

  CHECK (pipe (ends) == 0);
  for (int i = 0; i < 20; i++)
    {
      epoll_wait (epoll, &(struct epoll_event){ 0 }, 1, 0);
      if (i != 10)
        continue;
      BURN_MS (40);
      poll (&(struct pollfd){ ends[0], POLLIN }, 1, 40);
      BURN_MS (40);
    }
}

static NOINLINE void *
nap_deep_down (void *unused)
{
  char ballast[200 << 10];

  KEEP (ballast);
  for (int i = 0; i < 50; i++)
    long_nap ();
  KEEP (ballast);
  return unused;
}

/* Far more bytes of stack than can be copied. */
static void
nap_in_a_crowd (void)
{
  pthread_t threads[20];

  for (int i = 0; i < 20; i++)
    threads[i] = start_thread_at (nap_deep_down, NULL);
  for (int i = 0; i < 20; i++)
    join_thread (threads[i]);
}

static void *
sleep_for_ever (void *unused)
{
  await_turn (0);
  return unused;
}

static void
cancel_waiter (void)
{
  pthread_t other;
  void *result;

  sem_init (&turns[0], 0, 0);
  other = start_thread_at (sleep_for_ever, NULL);
  usleep (20000);
  CHECK (pthread_cancel (other) == 0 && pthread_join (other, &result) == 0 && result == PTHREAD_CANCELED);
  start_thread_at (sleep_for_ever, NULL);
  usleep (200000);
}

/* The kernel answers each of these, and errno stays as it was where a call succeeds. */
static void
misuse (void)
{
  void *volatile bad = mmap (NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int ends[2];

  CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  CHECK (poll (bad, 1, 1) < 0 && errno == EFAULT);
  CHECK (select (10, bad, NULL, NULL, &(struct timeval){ 0, 1000 }) < 0 && errno == EFAULT);
  CHECK (connect (socket (AF_UNIX, SOCK_STREAM, 0), bad, 16) < 0 && errno == EFAULT);
  CHECK (epoll_ctl (epoll_create1 (0), EPOLL_CTL_ADD, ends[0], bad) < 0 && errno == EFAULT);
  CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, bad) < 0 && errno == EFAULT);
  CHECK (nanosleep (bad, NULL) < 0 && errno == EFAULT);
  CHECK (read (-1, ends, 1) < 0 && errno == EBADF);
  CHECK (write (1 << 20, ends, 1) < 0 && errno == EBADF);
  CHECK (waitpid (-1, NULL, 0) < 0 && errno == ECHILD);
  errno = EDOM;
  CHECK (usleep (1000) == 0 && poll (&(struct pollfd){ ends[0], POLLIN }, 1, 1) == 0
         && write (ends[1], "a", 1) == 1 && read (ends[0], ends, 1) == 1 && errno == EDOM);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) (void);
  } scenes[] = { { "naps", take_naps },       { "turns", hand_off },       { "loop", run_loop },
                 { "crowd", nap_in_a_crowd }, { "cancel", cancel_waiter }, { "misuse", misuse } };

  for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
    if (strcmp (argv[1], scenes[i].name) == 0)
      {
        scenes[i].run ();
        return 0;
      }
  return 1;
}
