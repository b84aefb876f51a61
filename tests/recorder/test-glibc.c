/* Proves what rs-glibc.h assumes, on threads that really wait. */
#include "recorder/protocol/rs-glibc.h"

#include <dlfcn.h>
#include <glib.h>
#include <setjmp.h>
#include <unistd.h>

typedef struct
{
  void (*wait) (void *object);
  void *object;
  pthread_t thread;
  _Atomic pid_t tid;
  guint64 futex, expected; /* Of the call that it is blocked in. */
} Waiter;

static void *
run_waiter (void *data)
{
  Waiter *self = data;

  self->tid = gettid ();
  self->wait (self->object);
  return NULL;
}

static gboolean
read_futex_call (Waiter *self)
{
  g_autofree char *path = g_strdup_printf ("/proc/self/task/%d/syscall", self->tid);
  g_autofree char *text = NULL;
  g_auto (GStrv) words = NULL;

  if (!g_file_get_contents (path, &text, NULL, NULL))
    return FALSE;
  words = g_strsplit (text, " ", -1);
  if (g_strv_length (words) < 4 || g_ascii_strtoll (words[0], NULL, 10) != SYS_futex)
    return FALSE;
  self->futex = g_ascii_strtoull (words[1], NULL, 16);
  self->expected = g_ascii_strtoull (words[3], NULL, 16);
  return TRUE;
}

/* Returns once the thread waits within the @size bytes of its object. */
static void
start_waiter (Waiter *self, gsize size)
{
  g_assert_cmpint (pthread_create (&self->thread, NULL, run_waiter, self), ==, 0);
  while (!read_futex_call (self) || self->futex - (guintptr) self->object >= size)
    g_usleep (1000);
}

static void
pass_mutex (void *mutex)
{
  pthread_mutex_lock (mutex);
  pthread_mutex_unlock (mutex);
}

static void
test_mutex (void)
{
  static const struct
  {
    int type, robustness, protocol;
  } kinds[] = {
    { PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE },
    { PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE },
    { PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE },
    { PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_INHERIT },
  };

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      pthread_mutexattr_t attributes;
      pthread_mutex_t mutex;
      Waiter waiter = { pass_mutex, &mutex };

      pthread_mutexattr_init (&attributes);
      pthread_mutexattr_settype (&attributes, kinds[i].type);
      pthread_mutexattr_setrobust (&attributes, kinds[i].robustness);
      pthread_mutexattr_setprotocol (&attributes, kinds[i].protocol);
      g_assert_cmpint (pthread_mutex_init (&mutex, &attributes), ==, 0);
      pthread_mutex_lock (&mutex);
      start_waiter (&waiter, sizeof mutex);

      g_assert_cmphex (waiter.futex, ==, (guintptr) &mutex);
      if (kinds[i].protocol == PTHREAD_PRIO_NONE)
        g_assert_cmpint (rs_glibc_mutex_owner (&mutex, waiter.expected), ==, gettid ());
      if (kinds[i].protocol != PTHREAD_PRIO_NONE || kinds[i].robustness == PTHREAD_MUTEX_ROBUST)
        g_assert_cmpint (rs_glibc_mutex_futex_owner (&mutex), ==, gettid ());
      pthread_mutex_unlock (&mutex);
      pthread_join (waiter.thread, NULL);
      g_assert_cmpint (rs_glibc_mutex_owner (&mutex, waiter.expected), ==, 0);
    }
}

static void
pass_as_reader (void *lock)
{
  pthread_rwlock_rdlock (lock);
  pthread_rwlock_unlock (lock);
}

static void
pass_as_writer (void *lock)
{
  pthread_rwlock_wrlock (lock);
  pthread_rwlock_unlock (lock);
}

static void
test_rwlock (void)
{
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  Waiter waiters[] = { { pass_as_reader, &lock }, { pass_as_writer, &lock } };

  pthread_rwlock_wrlock (&lock);
  for (guint i = 0; i < G_N_ELEMENTS (waiters); i++)
    {
      start_waiter (&waiters[i], sizeof lock);
      g_assert_cmphex (rs_glibc_rwlock_address (waiters[i].futex), ==, (guintptr) &lock);
    }
  g_assert_cmpint (rs_glibc_rwlock_writer (&lock), ==, gettid ());
  pthread_rwlock_unlock (&lock);
  for (guint i = 0; i < G_N_ELEMENTS (waiters); i++)
    pthread_join (waiters[i].thread, NULL);
  g_assert_cmpint (rs_glibc_rwlock_writer (&lock), ==, 0);
}

static void
join (void *thread)
{
  pthread_join ((pthread_t) thread, NULL);
}

static void
test_join (void)
{
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  Waiter joined = { pass_mutex, &mutex }, joiner = { join };
  RsGlibcJoinMemory memory;

  pthread_mutex_lock (&mutex);
  start_waiter (&joined, sizeof mutex);
  joiner.object = (void *) joined.thread;
  start_waiter (&joiner, RS_PAGE_SIZE);

  rs_copy_unchecked (&memory, (void *) rs_glibc_join_memory_address (joiner.futex), sizeof memory);
  g_assert_cmpint (rs_glibc_joined_thread (&memory, joiner.futex), ==, joined.tid);
  g_assert_cmpint (rs_glibc_joined_thread (&memory, joiner.futex + RS_PAGE_SIZE), ==, 0);
  pthread_mutex_unlock (&mutex);
  pthread_join (joiner.thread, NULL);
}

static void *
check_own_stack (void *unused)
{
  guintptr end = rs_glibc_thread_stack_end (pthread_self ());
  pthread_attr_t attributes;
  gsize size;
  void *low;

  pthread_getattr_np (pthread_self (), &attributes);
  pthread_attr_getstack (&attributes, &low, &size);
  pthread_attr_destroy (&attributes);
  g_assert_cmphex (end, >, (guintptr) __builtin_frame_address (0));
  g_assert_cmpuint ((guintptr) low + size - end, <=, 2 * (gsize) RS_PAGE_SIZE);
  return NULL;
}

static void
test_stacks (void)
{
  pthread_t thread;

  g_assert_cmpuint (rs_glibc_main_stack_end () - (guintptr) __builtin_frame_address (0), <, 1 << 20);
  g_assert_cmpint (pthread_create (&thread, NULL, check_own_stack, NULL), ==, 0);
  pthread_join (thread, NULL);
}

static void *
check_robust_list (void *unused)
{
  guintptr list;
  gsize size;

  g_assert_no_errno ((int) syscall (SYS_get_robust_list, 0, &list, &size));
  g_assert_cmpuint (list - pthread_self (), <=, RS_GLIBC_MAX_ROBUST_LIST_OFFSET);
  return unused;
}

static void
test_robust_list (void)
{
  pthread_t thread;

  check_robust_list (NULL);
  g_assert_cmpint (pthread_create (&thread, NULL, check_robust_list, NULL), ==, 0);
  pthread_join (thread, NULL);
}

static void
test_jump (void)
{
  jmp_buf buffer;

  if (setjmp (buffer) == 0)
    g_assert_cmpuint ((guintptr) __builtin_frame_address (0) - rs_glibc_jump_target ((guint64 *) buffer), <,
                      RS_PAGE_SIZE);
}

static void
test_streams (void)
{
  g_assert_cmpint (rs_glibc_stream_descriptor (stderr), ==, STDERR_FILENO);
}

static void
test_signals (void)
{
  for (int number = 1; number < NSIG; number++)
    {
      sigset_t set;

      sigemptyset (&set);
      g_assert_cmpint (sigaddset (&set, number) < 0, ==, rs_glibc_reserves_signal (number));
      if (!rs_glibc_reserves_signal (number))
        g_assert_cmphex (*rs_glibc_kernel_mask (&set), ==, UINT64_C (1) << (number - 1));
    }
}

static void
take_semaphore (void *semaphore)
{
  sem_wait (semaphore);
}

static void
test_glances (gconstpointer data)
{
  int sharing = GPOINTER_TO_INT (data);
  pthread_mutexattr_t mutex_kind;
  pthread_rwlockattr_t rwlock_kind;
  pthread_barrierattr_t barrier_kind;
  pthread_mutex_t mutex;
  pthread_rwlock_t rwlock;
  pthread_barrier_t barrier;
  sem_t semaphore;
  Waiter locker = { pass_mutex, &mutex }, taker = { take_semaphore, &semaphore };

  pthread_mutexattr_init (&mutex_kind);
  pthread_mutexattr_setpshared (&mutex_kind, sharing);
  pthread_mutex_init (&mutex, &mutex_kind);
  g_assert_cmpint (rs_glibc_mutex_is_shared (&mutex), ==, sharing);
  g_assert_false (rs_glibc_mutex_is_held (&mutex));
  pthread_mutex_lock (&mutex);
  g_assert_true (rs_glibc_mutex_is_held (&mutex) && !rs_glibc_mutex_has_waiters (&mutex));
  g_assert_cmpint (rs_glibc_mutex_get_owner (&mutex), ==, gettid ());
  start_waiter (&locker, sizeof mutex);
  g_assert_true (rs_glibc_mutex_has_waiters (&mutex));
  pthread_mutex_unlock (&mutex);
  pthread_join (locker.thread, NULL);

  pthread_rwlockattr_init (&rwlock_kind);
  pthread_rwlockattr_setpshared (&rwlock_kind, sharing);
  pthread_rwlock_init (&rwlock, &rwlock_kind);
  g_assert_cmpint (rs_glibc_rwlock_is_shared (&rwlock), ==, sharing);
  g_assert_false (rs_glibc_rwlock_may_block (&rwlock, true));
  pthread_rwlock_rdlock (&rwlock);
  g_assert_true (rs_glibc_rwlock_may_block (&rwlock, true) && !rs_glibc_rwlock_may_block (&rwlock, false));
  pthread_rwlock_unlock (&rwlock);
  pthread_rwlock_wrlock (&rwlock);
  g_assert_true (rs_glibc_rwlock_has_writer (&rwlock));
  pthread_rwlock_unlock (&rwlock);

  sem_init (&semaphore, sharing, 1);
  g_assert_cmpint (rs_glibc_semaphore_is_shared (&semaphore), ==, sharing);
  g_assert_false (rs_glibc_semaphore_is_zero (&semaphore));
  sem_wait (&semaphore);
  g_assert_true (rs_glibc_semaphore_is_zero (&semaphore) && !rs_glibc_semaphore_has_waiters (&semaphore));
  start_waiter (&taker, sizeof semaphore);
  g_assert_true (rs_glibc_semaphore_has_waiters (&semaphore));
  sem_post (&semaphore);
  pthread_join (taker.thread, NULL);

  pthread_barrierattr_init (&barrier_kind);
  pthread_barrierattr_setpshared (&barrier_kind, sharing);
  pthread_barrier_init (&barrier, &barrier_kind, 2);
  g_assert_cmpint (rs_glibc_barrier_is_shared (&barrier), ==, sharing);
}

static void
test_stream_calls (void)
{
  const RsGlibcStreamCalls *calls = dlsym (RTLD_DEFAULT, "_IO_file_jumps");

  g_assert_true (calls->read == dlsym (RTLD_DEFAULT, "_IO_file_read"));
  g_assert_true (calls->write == dlsym (RTLD_DEFAULT, "_IO_file_write"));
  g_assert_true (calls->close == dlsym (RTLD_DEFAULT, "_IO_file_close"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/glibc/mutex", test_mutex);
  g_test_add_func ("/glibc/rwlock", test_rwlock);
  g_test_add_func ("/glibc/join", test_join);
  g_test_add_data_func ("/glibc/private-locks", GINT_TO_POINTER (PTHREAD_PROCESS_PRIVATE), test_glances);
  g_test_add_data_func ("/glibc/shared-locks", GINT_TO_POINTER (PTHREAD_PROCESS_SHARED), test_glances);
  g_test_add_func ("/glibc/stream-calls", test_stream_calls);
  g_test_add_func ("/glibc/stacks", test_stacks);
  g_test_add_func ("/glibc/robust-list", test_robust_list);
  g_test_add_func ("/glibc/jump", test_jump);
  g_test_add_func ("/glibc/streams", test_streams);
  g_test_add_func ("/glibc/signals", test_signals);
  return g_test_run ();
}
