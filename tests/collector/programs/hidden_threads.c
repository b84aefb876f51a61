/* Works with every signal blocked behind the C library's back, and in a thread that the C library starts. */
#include "work.h"

#include <semaphore.h>
#include <sys/syscall.h>

static sem_t done;

static NOINLINE void
burn_with_raw_mask (void)
{
  uint64_t all = UINT64_MAX, before;

  CHECK (syscall (SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all) == 0);
  BURN_MS (300);
  CHECK (syscall (SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all) == 0);
}

static NOINLINE void
burn_in_library_thread (union sigval unused)
{
  BURN_MS (300);
  sem_post (&done);
}

int
main (void)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = burn_in_library_thread };
  timer_t timer;

  sem_init (&done, 0, 0);
  CHECK (timer_create (CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK (timer_settime (timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL) == 0);
  burn_with_raw_mask ();
  CHECK (sem_wait (&done) == 0);
  return say_ok ();
}
