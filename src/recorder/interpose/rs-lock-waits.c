/* The waits of threads for each other: libc's locks, conditions, semaphores and joins, and plain futexes. */
#include "recorder/interpose/rs-lock-waits.h"

#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-glibc.h"
#include "recorder/waits/rs-timed-wait.h"

#define DEADLINE const struct timespec *deadline
#define AS_MUTEX(lock) ((const pthread_mutex_t *) (lock))
#define CLOCK_DEADLINE clockid_t clock, DEADLINE

/* A free lock costs two tests and a tail call, with no register to save. One that is taken just after the
 * test is waited for unseen. */
#define WRAP_QUICKLY(name, parameters, arguments, is_busy)                                                   \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    __typeof__ (&name) real = rs_real_functions[RS_REAL_##name];                                             \
                                                                                                             \
    return rs_unlikely (real == NULL || (is_busy)) ? observe_##name arguments : real arguments;              \
  }

#define WRAP_LOCK(name, parameters, arguments, may_block, is_shared, flags, blocker)                         \
  __attribute__ ((noinline)) static int observe_##name parameters                                            \
  {                                                                                                          \
    RS_TIME_WAIT (name, arguments, rs_key_for_memory (lock, is_shared), flags, blocker, (uintptr_t) lock);   \
  }                                                                                                          \
  WRAP_QUICKLY (name, parameters, arguments, may_block)

#define WRAP_MUTEX(name, parameters, arguments)                                                              \
  WRAP_LOCK (name, parameters, arguments, rs_glibc_mutex_is_held (lock) && !is_own (lock),                   \
             rs_glibc_mutex_is_shared (lock), rs_wait_flags_for_error (result), RS_BLOCKER_MUTEX)
#define WRAP_RWLOCK(name, parameters, arguments, writes)                                                     \
  WRAP_LOCK (name, parameters, arguments, rs_glibc_rwlock_may_block (lock, writes),                          \
             rs_glibc_rwlock_is_shared (lock), rs_wait_flags_for_error (result), RS_BLOCKER_RWLOCK)
#define WRAP_SEMAPHORE(name, parameters, arguments)                                                          \
  WRAP_LOCK (name, parameters, arguments, rs_glibc_semaphore_is_zero (lock),                                 \
             rs_glibc_semaphore_is_shared (lock), rs_wait_flags_for_result (result), RS_BLOCKER_SEMAPHORE)

#define WRAP_RELEASE(name, Type, has_waiters)                                                                \
  __attribute__ ((noinline)) static int observe_##name (Type *lock)                                          \
  {                                                                                                          \
    rs_wake_memory (lock);                                                                                   \
    return RS_REAL (name) (lock);                                                                            \
  }                                                                                                          \
  WRAP_QUICKLY (name, (Type * lock), (lock), has_waiters)

/* As a recursive mutex may be. */
static inline bool
is_own (const pthread_mutex_t *mutex)
{
  return rs_current_thread != NULL && rs_glibc_mutex_get_owner (mutex) == rs_current_thread->tid;
}

/* clang-format off */
WRAP_MUTEX (pthread_mutex_lock, (pthread_mutex_t *lock), (lock))
WRAP_MUTEX (pthread_mutex_timedlock, (pthread_mutex_t *lock, DEADLINE), (lock, deadline))
WRAP_MUTEX (pthread_mutex_clocklock, (pthread_mutex_t *lock, CLOCK_DEADLINE), (lock, clock, deadline))
WRAP_RELEASE (pthread_mutex_unlock, pthread_mutex_t, rs_glibc_mutex_has_waiters (lock))

WRAP_RWLOCK (pthread_rwlock_rdlock, (pthread_rwlock_t *lock), (lock), false)
WRAP_RWLOCK (pthread_rwlock_timedrdlock, (pthread_rwlock_t *lock, DEADLINE), (lock, deadline), false)
WRAP_RWLOCK (pthread_rwlock_clockrdlock, (pthread_rwlock_t *lock, CLOCK_DEADLINE), (lock, clock, deadline), false)
WRAP_RWLOCK (pthread_rwlock_wrlock, (pthread_rwlock_t *lock), (lock), true)
WRAP_RWLOCK (pthread_rwlock_timedwrlock, (pthread_rwlock_t *lock, DEADLINE), (lock, deadline), true)
WRAP_RWLOCK (pthread_rwlock_clockwrlock, (pthread_rwlock_t *lock, CLOCK_DEADLINE), (lock, clock, deadline), true)
WRAP_RELEASE (pthread_rwlock_unlock, pthread_rwlock_t, rs_glibc_rwlock_has_writer (lock))

WRAP_SEMAPHORE (sem_wait, (sem_t *lock), (lock))
WRAP_SEMAPHORE (sem_timedwait, (sem_t *lock, DEADLINE), (lock, deadline))
WRAP_SEMAPHORE (sem_clockwait, (sem_t *lock, CLOCK_DEADLINE), (lock, clock, deadline))
WRAP_RELEASE (sem_post, sem_t, rs_glibc_semaphore_has_waiters (lock))

WRAP_RELEASE (pthread_cond_signal, pthread_cond_t, true)
WRAP_RELEASE (pthread_cond_broadcast, pthread_cond_t, true)
/* clang-format on */

/* ---- Conditions ---- */

static void
begin_condition_wait (RsTimedWait *wait, const void *function, const void *condition,
                      const pthread_mutex_t *mutex)
{
  if (rs_glibc_mutex_has_waiters (mutex))
    rs_wake_memory (mutex);
  rs_timed_wait_begin (wait, function, rs_key_for_memory (condition, rs_glibc_mutex_is_shared (mutex)));
}

/* It must also get the mutex back, from whoever held that last. */
static void
end_condition_wait (RsTimedWait *wait, unsigned flags, const void *condition, const pthread_mutex_t *mutex)
{
  if (!rs_timed_wait_end (wait, flags))
    return;
  rs_timed_wait_consider (wait, rs_key_for_memory (mutex, rs_glibc_mutex_is_shared (mutex)));
  rs_timed_wait_write (wait, RS_BLOCKER_CONDITION, (uintptr_t) condition);
}

#define WRAP_CONDITION(name, parameters, arguments, get_flags)                                               \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    RsTimedWait wait;                                                                                        \
    int result;                                                                                              \
                                                                                                             \
    begin_condition_wait (&wait, RS_REAL (name), condition, AS_MUTEX (mutex));                               \
    result = RS_REAL (name) arguments;                                                                       \
    end_condition_wait (&wait, get_flags (result), condition, AS_MUTEX (mutex));                             \
    return result;                                                                                           \
  }

/* clang-format off */
WRAP_CONDITION (pthread_cond_wait, (pthread_cond_t *condition, pthread_mutex_t *mutex), (condition, mutex),
                rs_wait_flags_for_error)
WRAP_CONDITION (pthread_cond_timedwait, (pthread_cond_t *condition, pthread_mutex_t *mutex, DEADLINE),
                (condition, mutex, deadline), rs_wait_flags_for_error)
WRAP_CONDITION (pthread_cond_clockwait, (pthread_cond_t *condition, pthread_mutex_t *mutex, CLOCK_DEADLINE),
                (condition, mutex, clock, deadline), rs_wait_flags_for_error)
/* clang-format on */

/* A program from before glibc 2.3.2 comes here too, and must then get today's kind of condition throughout.
 */
RS_EXPORT int
pthread_cond_init (pthread_cond_t *condition, const pthread_condattr_t *attributes)
{
  return RS_REAL (pthread_cond_init) (condition, attributes);
}

RS_EXPORT int
pthread_cond_destroy (pthread_cond_t *condition)
{
  return RS_REAL (pthread_cond_destroy) (condition);
}

/* ---- Barriers and joins ---- */

/* Each thread stamps as it arrives, so the others find the last. */
static uint64_t
arrive (const pthread_barrier_t *barrier)
{
  uint64_t key = rs_key_for_memory (barrier, rs_glibc_barrier_is_shared (barrier));

  rs_wake (key);
  return key;
}

RS_EXPORT int
pthread_barrier_wait (pthread_barrier_t *barrier)
{
  RS_TIME_WAIT (pthread_barrier_wait, (barrier), arrive (barrier), 0, RS_BLOCKER_BARRIER,
                (uintptr_t) barrier);
}

#define WRAP_JOIN(name, parameters, arguments)                                                               \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    RS_TIME_WAIT (name, arguments, rs_key_make (RS_KEY_THREAD_END, rs_process.pid, thread),                  \
                  rs_wait_flags_for_error (result), RS_BLOCKER_JOIN, 0);                                     \
  }

/* clang-format off */
WRAP_JOIN (pthread_join, (pthread_t thread, void **value), (thread, value))
WRAP_JOIN (pthread_timedjoin_np, (pthread_t thread, void **value, DEADLINE), (thread, value, deadline))
WRAP_JOIN (pthread_clockjoin_np, (pthread_t thread, void **value, CLOCK_DEADLINE), (thread, value, clock, deadline))
/* clang-format on */

/* ---- C11's, which are the same objects under other names ---- */

static unsigned
get_c11_flags (int result)
{
  return result == thrd_timedout ? RS_WAIT_EVENT_TIMED_OUT : 0;
}

#define WRAP_C11_MUTEX(name, parameters, arguments)                                                          \
  WRAP_LOCK (name, parameters, arguments,                                                                    \
             rs_glibc_mutex_is_held (AS_MUTEX (lock)) && !is_own (AS_MUTEX (lock)), false,                   \
             get_c11_flags (result), RS_BLOCKER_MUTEX)

/* clang-format off */
WRAP_C11_MUTEX (mtx_lock, (mtx_t *lock), (lock))
WRAP_C11_MUTEX (mtx_timedlock, (mtx_t *lock, DEADLINE), (lock, deadline))
WRAP_RELEASE (mtx_unlock, mtx_t, rs_glibc_mutex_has_waiters (AS_MUTEX (lock)))
WRAP_RELEASE (cnd_signal, cnd_t, true)
WRAP_RELEASE (cnd_broadcast, cnd_t, true)
WRAP_CONDITION (cnd_wait, (cnd_t *condition, mtx_t *mutex), (condition, mutex), get_c11_flags)
WRAP_CONDITION (cnd_timedwait, (cnd_t *condition, mtx_t *mutex, DEADLINE), (condition, mutex, deadline), get_c11_flags)
/* clang-format on */

RS_EXPORT int
thrd_join (thrd_t thread, int *value)
{
  RS_TIME_WAIT (thrd_join, (thread, value), rs_key_make (RS_KEY_THREAD_END, rs_process.pid, thread), 0,
                RS_BLOCKER_JOIN, 0);
}

/* ---- Futexes, as Rust, GLib and C++ use them ---- */

long
rs_futex_call (long address, long operation, long c, long d, long e, long f)
{
  uint64_t key = rs_key_for_memory ((void *) address, !(operation & FUTEX_PRIVATE_FLAG));

  switch ((int) operation & FUTEX_CMD_MASK)
    {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_LOCK_PI:
      {
        RS_TIME_WAIT (syscall, (SYS_futex, address, operation, c, d, e, f), key,
                      rs_wait_flags_for_result (result), RS_BLOCKER_FUTEX, address);
      }
    default:
      rs_wake (key);
      return RS_REAL (syscall) (SYS_futex, address, operation, c, d, e, f);
    }
}
