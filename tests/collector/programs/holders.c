/* Once its input ends, the main thread waits in turn for a mutex, a read-write lock, a thread and a child,
 * each held up by a known function; then it reads a pipe, polls, and waits as Rust's mutex does. */
#include "work.h"

#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/syscall.h>

enum
{
  HOLD_US = 150000
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t taken;

/* Lets the test begin the waits once the collector is in its stride. */
static NOINLINE void *
hold_start (void *unused)
{
  pthread_setname_np (pthread_self (), "start holder");
  CHECK (getchar () == EOF);
  return unused;
}

static NOINLINE void *
hold_mutex (void *unused)
{
  pthread_setname_np (pthread_self (), "mutex holder");
  pthread_mutex_lock (&mutex);
  sem_post (&taken);
  usleep (HOLD_US);
  pthread_mutex_unlock (&mutex);
  return unused;
}

static NOINLINE void *
hold_rwlock (void *unused)
{
  pthread_setname_np (pthread_self (), "rwlock holder");
  pthread_rwlock_wrlock (&rwlock);
  sem_post (&taken);
  usleep (HOLD_US);
  pthread_rwlock_unlock (&rwlock);
  return unused;
}

static NOINLINE void *
linger (void *unused)
{
  pthread_setname_np (pthread_self (), "lingerer");
  usleep (HOLD_US);
  return unused;
}

static NOINLINE void
need_mutex (void)
{
  pthread_detach (start_thread_at (hold_mutex, NULL));
  sem_wait (&taken);
  pthread_mutex_lock (&mutex);
}

static NOINLINE void
need_rwlock (void)
{
  pthread_detach (start_thread_at (hold_rwlock, NULL));
  sem_wait (&taken);
  pthread_rwlock_rdlock (&rwlock);
}

static NOINLINE void
need_thread (void)
{
  join_thread (start_thread_at (linger, NULL));
}

/* The pipe that it returns is open in the child alone. */
static int
start_child (const char *name, int life_us)
{
  int ends[2];

  CHECK (pipe (ends) == 0);
  if (fork () == 0)
    {
      pthread_setname_np (pthread_self (), name);
      _exit (usleep (life_us));
    }
  close (ends[1]);
  return ends[0];
}

static NOINLINE void
need_any_child (void)
{
  CHECK (wait (NULL) > 0);
}

static NOINLINE void
need_input (int fd)
{
  char byte;

  CHECK (read (fd, &byte, 1) == 0);
}

static NOINLINE void
need_event (void)
{
  CHECK (poll (NULL, 0, HOLD_US / 1000) == 0);
}

/* <std::sys::sync::mutex::futex::Mutex>::lock_contended */
void lock_contended (void) __asm__("_RNvMNtNtNtNtCs1_3std3sys4sync5mutex5futexNtB2_5Mutex14lock_contended");

NOINLINE void
lock_contended (void)
{
  struct timespec patience = to_timespec (10 * NS_PER_MS);
  int word = 2;

  CHECK (syscall (SYS_futex, &word, FUTEX_WAIT_PRIVATE, 2, &patience) < 0);
}

static NOINLINE void
need_rust_mutex (void)
{
  lock_contended ();
}

int
main (void)
{
  int slow;

  sem_init (&taken, 0, 0);
  join_thread (start_thread_at (hold_start, NULL));
  need_mutex ();
  need_rwlock ();
  need_thread ();
  slow = start_child ("slow child", 2 * HOLD_US);
  start_child ("quick child", HOLD_US);
  need_any_child ();
  need_input (slow);
  need_event ();
  need_rust_mutex ();
  return say_ok ();
}
