#include "collector/follow/rs-wait-reasons.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "collector/rs-collector-private.h"

/* How far up the stack the locking function may be, with inlined frames. */
#define MAX_LOCK_DEPTH 8
#define MAX_WRAPPER_DEPTH 4
/* In glibc's struct pthread on x86-64, which begins with its own address. */
#define PTHREAD_TID_OFFSET 0x2d0

/* Newer than some kernels' headers. */
enum
{
  CALL_EPOLL_PWAIT2 = 441,
  CALL_FUTEX_WAITV = 449,
  CALL_FUTEX_WAIT = 455,
  FUTEX_COMMAND_LOCK_PI2 = 13,
};

static const struct
{
  RsState state;
  gint16 calls[48]; /* Ends in -1. */
} call_kinds[] = {
  { RS_STATE_LOCK,
    { SYS_futex, CALL_FUTEX_WAITV, CALL_FUTEX_WAIT, SYS_flock, SYS_fcntl, SYS_semop, SYS_semtimedop, -1 } },
  { RS_STATE_SLEEP,
    { SYS_nanosleep, SYS_clock_nanosleep, SYS_pause, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, -1 } },
  { RS_STATE_POLL,
    { SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6, SYS_epoll_wait, SYS_epoll_pwait, CALL_EPOLL_PWAIT2,
      -1 } },
  { RS_STATE_CHILD, { SYS_wait4, SYS_waitid, SYS_vfork, SYS_clone, SYS_clone3, -1 } },
  { RS_STATE_IO,
    { SYS_read,
      SYS_write,
      SYS_readv,
      SYS_writev,
      SYS_pread64,
      SYS_pwrite64,
      SYS_preadv,
      SYS_pwritev,
      SYS_preadv2,
      SYS_pwritev2,
      SYS_recvfrom,
      SYS_sendto,
      SYS_recvmsg,
      SYS_sendmsg,
      SYS_recvmmsg,
      SYS_sendmmsg,
      SYS_accept,
      SYS_accept4,
      SYS_connect,
      SYS_open,
      SYS_openat,
      SYS_close,
      SYS_fsync,
      SYS_fdatasync,
      SYS_sync,
      SYS_syncfs,
      SYS_msync,
      SYS_sync_file_range,
      SYS_sendfile,
      SYS_splice,
      SYS_tee,
      SYS_vmsplice,
      SYS_ioctl,
      SYS_copy_file_range,
      SYS_io_getevents,
      SYS_msgrcv,
      SYS_msgsnd,
      SYS_mq_timedreceive,
      SYS_mq_timedsend,
      SYS_io_uring_enter,
      -1 } },
};

RsState
rs_classify_call (gint64 call)
{
  for (guint i = 0; i < G_N_ELEMENTS (call_kinds); i++)
    for (const gint16 *known = call_kinds[i].calls; *known >= 0; known++)
      if (*known == call)
        return call_kinds[i].state;
  return RS_STATE_BLOCKED;
}

static RsState
classify (const RsLiveThread *thread, gint64 call)
{
  RsState state = rs_classify_call (call);
  RsProcStat stat;

  /* A page fault, or a look-up in a folder, that went to the disk. */
  if (state == RS_STATE_BLOCKED && rs_proc_read_stat (thread->process->pid, thread->tid, &stat)
      && stat.state == 'D')
    return RS_STATE_IO;
  return state;
}

static gboolean
read_memory (const RsLiveThread *thread, guint64 address, void *buffer, gsize size)
{
  return rs_proc_read_memory (address, buffer, size, GINT_TO_POINTER (thread->tid)) == size;
}

/* Goes by the look of the memory, so that it works without symbols. */
static pid_t
read_mutex_owner (const RsLiveThread *thread)
{
  guint32 command = thread->call.arguments[1] & FUTEX_CMD_MASK, expected = thread->call.arguments[2];
  pthread_mutex_t mutex;

  if (!read_memory (thread, thread->call.arguments[0], &mutex, sizeof mutex))
    return 0;
  if (command == FUTEX_LOCK_PI || command == FUTEX_COMMAND_LOCK_PI2)
    return mutex.__data.__lock & FUTEX_TID_MASK;
  if ((expected != 2 && !(expected & FUTEX_WAITERS)) || mutex.__data.__lock == 0 || mutex.__data.__nusers == 0
      || (guint) mutex.__data.__kind >= 1024)
    return 0;
  return mutex.__data.__owner;
}

static pid_t
read_rwlock_writer (const RsLiveThread *thread)
{
  guint64 word = thread->call.arguments[0];
  gsize offset = word % G_ALIGNOF (pthread_rwlock_t) == 0
                     ? offsetof (pthread_rwlock_t, __data.__wrphase_futex)
                     : offsetof (pthread_rwlock_t, __data.__writers_futex);
  pthread_rwlock_t lock;

  return read_memory (thread, word - offset, &lock, sizeof lock) ? lock.__data.__cur_writer : 0;
}

static pid_t
read_joined_thread (const RsLiveThread *thread)
{
  guint64 descriptor = thread->call.arguments[0] - PTHREAD_TID_OFFSET, own_address;

  /* The futex is the thread's id, and the descriptor is aligned to a cache line. */
  if (descriptor % 64 != 0 || !read_memory (thread, descriptor, &own_address, sizeof own_address)
      || own_address != descriptor)
    return 0;
  return (pid_t) thread->call.arguments[2];
}

static gint64
get_call (const RsLiveThread *thread)
{
  return thread->call.number == SYS_restart_syscall ? thread->last_call : thread->call.number;
}

RsLockClues
rs_lock_clues_read (const RsLiveThread *thread)
{
  if (get_call (thread) != SYS_futex)
    return (RsLockClues){ 0 };
  return (RsLockClues){ read_mutex_owner (thread), read_rwlock_writer (thread), read_joined_thread (thread) };
}

/* FALSE unless @tid is a thread that we follow, or a new one of this process. */
static gboolean
set_holder (RsThreadWait *wait, const RsLiveThread *thread, pid_t tid)
{
  const RsLiveThread *holder = rs_collector_find_thread (thread->process->collector, tid);
  RsProcStat stat;

  if (holder == NULL && (tid <= 0 || !rs_proc_read_stat (thread->process->pid, tid, &stat)))
    return FALSE;
  wait->holder_tid = tid;
  wait->holder_pid = (holder ?: thread)->process->pid;
  return TRUE;
}

static RsAwaited
recognize_by_name (const RsProfile *profile, RsStackIndex stack)
{
  static const struct
  {
    const char *part;
    RsAwaited awaited;
  } names[] = {
    { "pthread_rwlock_", RS_AWAITED_RWLOCK }, { "g_rw_lock_", RS_AWAITED_RWLOCK },
    { "RwLock::", RS_AWAITED_RWLOCK },        { "pthread_mutex_", RS_AWAITED_MUTEX },
    { "g_mutex_lock", RS_AWAITED_MUTEX },     { "Mutex::lock", RS_AWAITED_MUTEX },
    { "pthread_join", RS_AWAITED_JOIN },      { "pthread_clockjoin", RS_AWAITED_JOIN },
    { "pthread_timedjoin", RS_AWAITED_JOIN },
  };

  for (guint depth = 0; depth < MAX_LOCK_DEPTH && stack != RS_NONE; depth++)
    {
      const char *name = rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack));

      for (guint i = 0; i < G_N_ELEMENTS (names); i++)
        if (strstr (name, names[i].part) != NULL)
          return names[i].awaited;
      stack = profile->stacks.prefix[stack];
    }
  return RS_AWAITED_NOBODY;
}

static void
explain_futex (RsThreadWait *wait, const RsLiveThread *thread, const RsLockClues *clues)
{
  wait->awaited = recognize_by_name (rs_builder_peek (thread->process->collector->builder), wait->stack);
  if (wait->awaited == RS_AWAITED_RWLOCK)
    set_holder (wait, thread, clues->rwlock_writer);
  else if (wait->awaited != RS_AWAITED_JOIN && set_holder (wait, thread, clues->mutex_owner))
    wait->awaited = RS_AWAITED_MUTEX;
  else if (wait->awaited != RS_AWAITED_MUTEX && set_holder (wait, thread, clues->joined_thread))
    wait->awaited = RS_AWAITED_JOIN;
}

/* Shells wait for their children with sigsuspend. */
static gboolean
has_children (const RsLiveThread *thread)
{
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (pid_t));

  rs_proc_list_children (thread->process->pid, thread->tid, children);
  return children->len > 0;
}

static void
explain_child (RsThreadWait *wait, const RsLiveThread *thread, gint64 call)
{
  const guint64 *arguments = thread->call.arguments;
  pid_t child = call == SYS_wait4 ? (pid_t) arguments[0] : 0;

  if (call == SYS_waitid && arguments[0] == P_PID)
    child = (pid_t) arguments[1];
  wait->state = RS_STATE_CHILD;
  wait->awaited = RS_AWAITED_CHILD;
  if (child <= 0 && thread->process->n_threads == 1)
    {
      g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (pid_t));

      rs_proc_list_children (thread->process->pid, thread->tid, children);
      if (children->len == 1)
        child = g_array_index (children, pid_t, 0);
    }
  wait->holder_pid = wait->holder_tid = MAX (child, 0);
}

static const char *
name_file_operation (gint64 call)
{
  switch (call)
    {
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
      return "read";
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
      return "write";
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sync_file_range:
      return "fsync";
    default:
      return NULL;
    }
}

/* libringside times the calls that it wraps exactly. */
static gboolean
is_in_wrapper (const RsWalk *walk)
{
  for (guint i = 0; i < MIN (walk->n_frames, MAX_WRAPPER_DEPTH); i++)
    if (walk->frames[i].location.module != NULL
        && g_str_has_prefix (rs_module_get_name (walk->frames[i].location.module), "libringside."))
      return TRUE;
  return FALSE;
}

static void
explain_file (RsThreadWait *wait, const RsLiveThread *thread, const char *operation)
{
  g_autofree char *link = g_strdup_printf ("/proc/%d/fd/%d", thread->tid, (int) thread->call.arguments[0]);
  g_autofree char *path = g_file_read_link (link, NULL);
  struct statx file;

  /* Asking a file server for fresh attributes could block us too. */
  if (path == NULL || path[0] != '/' || statx (AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &file) != 0
      || !S_ISREG (file.stx_mode))
    return;
  wait->file_operation = operation;
  wait->file = rs_builder_intern_string (thread->process->collector->builder, path, -1);
}

void
rs_wait_explain (RsThreadWait *wait, RsLiveThread *thread, const RsWalk *walk, const RsLockClues *clues)
{
  gint64 call = get_call (thread);

  thread->last_call = call;
  wait->state = classify (thread, call);
  if (call == SYS_futex)
    explain_futex (wait, thread, clues);
  else if (call == SYS_wait4 || call == SYS_waitid || (call == SYS_rt_sigsuspend && has_children (thread)))
    explain_child (wait, thread, call);
  else if (name_file_operation (call) != NULL && !is_in_wrapper (walk))
    explain_file (wait, thread, name_file_operation (call));
}

gboolean
rs_wait_update_holder (RsThreadWait *wait, const RsLiveThread *thread, const RsLockClues *clues)
{
  pid_t holder = wait->holder_tid;

  if (wait->awaited == RS_AWAITED_MUTEX)
    set_holder (wait, thread, clues->mutex_owner);
  else if (wait->awaited == RS_AWAITED_RWLOCK)
    set_holder (wait, thread, clues->rwlock_writer);
  return wait->holder_tid != holder;
}
