#include "collector/sampling/rs-wait-reasons.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "collector/follow/rs-thread-waits.h"
#include "recorder/protocol/rs-glibc.h"

#define MAX_WRAPPER_DEPTH 6

/* Newer than some kernels' headers. */
#define FUTEX_COMMAND_LOCK_PI2 13

static gboolean
read_memory (const RsLiveThread *thread, guint64 address, void *buffer, gsize size)
{
  return rs_proc_read_memory (address, buffer, size, GINT_TO_POINTER (thread->tid)) == size;
}

/* Goes by the look of the memory, so that it works without symbols. */
static pid_t
read_mutex_owner (const RsLiveThread *thread, const RsSyscall *call)
{
  guint32 command = call->arguments[1] & FUTEX_CMD_MASK;
  pthread_mutex_t mutex;

  if (!read_memory (thread, call->arguments[0], &mutex, sizeof mutex))
    return 0;
  if (command == FUTEX_LOCK_PI || command == FUTEX_COMMAND_LOCK_PI2)
    return rs_glibc_mutex_futex_owner (&mutex);
  return rs_glibc_mutex_owner (&mutex, call->arguments[2]);
}

RsLockClues
rs_lock_clues_read (const RsLiveThread *thread, const RsSyscall *call)
{
  guint64 futex = call->arguments[0];
  RsRuntime *runtime = thread->process->image->runtime;
  RsLockClues clues = { 0 };
  RsGlibcJoinMemory joined;
  pthread_rwlock_t rwlock;

  if (call->number != SYS_futex)
    return clues;
  if (runtime != NULL)
    clues.runtime_lock = rs_runtime_find_lock (runtime, thread->tid, futex);
  if (clues.runtime_lock.label != NULL)
    return clues;
  clues.mutex_owner = read_mutex_owner (thread, call);
  if (read_memory (thread, rs_glibc_rwlock_address (futex), &rwlock, sizeof rwlock))
    clues.rwlock_writer = rs_glibc_rwlock_writer (&rwlock);
  if (read_memory (thread, rs_glibc_join_memory_address (futex), &joined, sizeof joined))
    clues.joined_thread = rs_glibc_joined_thread (&joined, futex);
  return clues;
}

/* Our id of the thread that @process knows as @id; or 0. From another pid namespace, only its own threads can
 * be told. */
static pid_t
translate_thread_id (RsLiveProcess *process, pid_t id)
{
  if (id <= 0 || rs_live_process_shares_our_ids (process))
    return MAX (id, 0);
  for (GList *link = process->threads.head; link != NULL; link = link->next)
    if (rs_live_thread_get_inner_id (link->data) == id)
      return ((RsLiveThread *) link->data)->tid;
  return 0;
}

/* FALSE unless @id is a thread that we follow, or a new one of this process. */
static gboolean
set_holder (RsThreadWait *wait, const RsLiveThread *thread, pid_t id)
{
  pid_t tid = translate_thread_id (thread->process, id);
  const RsLiveThread *holder = rs_roster_find_thread (thread->roster, tid);
  RsProcStat stat;

  if (holder == NULL && (tid == 0 || !rs_proc_read_stat (thread->process->pid, tid, &stat)))
    return FALSE;
  wait->holder_tid = tid;
  return TRUE;
}

static void
explain_futex (RsThreadWait *wait, const RsLiveThread *thread, const RsLockClues *clues)
{
  wait->awaited = rs_recognize_futex (rs_builder_peek (thread->profile->builder), wait->stack);
  if (wait->awaited == RS_WAIT_ON_RWLOCK)
    set_holder (wait, thread, clues->rwlock_writer);
  else if (wait->awaited != RS_WAIT_ON_JOIN && set_holder (wait, thread, clues->mutex_owner))
    wait->awaited = RS_WAIT_ON_MUTEX;
  else if (wait->awaited != RS_WAIT_ON_MUTEX && set_holder (wait, thread, clues->joined_thread))
    wait->awaited = RS_WAIT_ON_JOIN;
}

/* The holder may still be this thread, which has only just let go. */
static void
set_runtime_holder (RsThreadWait *wait, const RsLiveThread *thread, const RsLockClues *clues)
{
  if (translate_thread_id (thread->process, clues->runtime_lock.holder) != thread->tid)
    set_holder (wait, thread, clues->runtime_lock.holder);
}

static void
explain_runtime_lock (RsThreadWait *wait, const RsLiveThread *thread, const RsLockClues *clues)
{
  RsBuilder *builder = thread->profile->builder;

  wait->awaited = RS_WAIT_ON_RUNTIME_LOCK;
  wait->stack = rs_builder_intern_stack (builder, wait->stack,
                                         rs_runtime_intern_label (builder, clues->runtime_lock.label));
  set_runtime_holder (wait, thread, clues);
}

static void
explain_child (RsThreadWait *wait, const RsLiveThread *thread, const RsSyscall *call)
{
  const guint64 *arguments = call->arguments;
  pid_t child = call->number == SYS_wait4 ? (pid_t) arguments[0] : 0;

  if (call->number == SYS_waitid && arguments[0] == P_PID)
    child = (pid_t) arguments[1];
  if (child > 0 && !rs_live_process_shares_our_ids (thread->process))
    child = 0;
  wait->state = RS_STATE_CHILD;
  wait->awaited = RS_WAIT_ON_CHILD;
  if (child <= 0 && thread->process->threads.length == 1)
    {
      g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (pid_t));

      rs_proc_list_children (thread->process->pid, thread->tid, children);
      if (children->len == 1)
        child = g_array_index (children, pid_t, 0);
    }
  wait->holder_tid = MAX (child, 0);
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

guint
rs_walk_find_wrapper (const RsWalk *walk)
{
  for (guint i = 0; i < MIN (walk->n_frames, MAX_WRAPPER_DEPTH); i++)
    if (walk->frames[i].location.module != NULL && rs_module_is_recorder (walk->frames[i].location.module))
      return i;
  return RS_NONE;
}

/* @operation is NULL unless the call is to get a marker if it is on a regular file. */
static void
explain_descriptor (RsThreadWait *wait, const RsLiveThread *thread, const char *operation, int fd)
{
  g_autofree char *link = g_strdup_printf ("/proc/%d/fd/%d", thread->tid, fd);
  g_autofree char *path = g_file_read_link (link, NULL);
  struct statx file;

  /* Asking a file server for fresh attributes could block us too. */
  if (path == NULL || statx (AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &file) != 0)
    return;
  if (S_ISREG (file.stx_mode) && path[0] == '/')
    {
      wait->awaited = RS_WAIT_ON_DISK;
      wait->file_operation = operation;
    }
  else if (S_ISFIFO (file.stx_mode) || S_ISSOCK (file.stx_mode))
    wait->awaited = S_ISFIFO (file.stx_mode) ? RS_WAIT_ON_PIPE : RS_WAIT_ON_SOCKET;
  else
    return;
  wait->object = rs_builder_intern_string (thread->profile->builder, path, -1);
}

static gboolean
is_socket_call (gint64 call)
{
  return call == SYS_recvfrom || call == SYS_recvmsg || call == SYS_sendto || call == SYS_sendmsg
         || call == SYS_accept || call == SYS_accept4 || call == SYS_connect;
}

void
rs_wait_explain (RsThreadWait *wait, RsLiveThread *thread, const RsSyscall *call, const RsWalk *walk,
                 const RsLockClues *clues)
{
  gint64 number = call->number;

  if (rs_classify_call (number) != RS_STATE_BLOCKED)
    wait->state = rs_classify_call (number);
  /* This is pause () where the kernel has no call for it. */
  if (number == SYS_ppoll && call->arguments[1] == 0 && call->arguments[2] == 0)
    wait->state = RS_STATE_SLEEP;
  if (clues->runtime_lock.label != NULL)
    explain_runtime_lock (wait, thread, clues);
  else if (number == SYS_futex)
    explain_futex (wait, thread, clues);
  /* Shells wait for their children with sigsuspend. */
  else if (number == SYS_wait4 || number == SYS_waitid
           || (number == SYS_rt_sigsuspend && rs_proc_has_children (thread->process->pid, thread->tid)))
    explain_child (wait, thread, call);
  /* libringside has its own markers for the calls that it wraps. */
  else if (name_file_operation (number) != NULL || is_socket_call (number))
    explain_descriptor (wait, thread,
                        rs_walk_find_wrapper (walk) == RS_NONE ? name_file_operation (number) : NULL,
                        (int) call->arguments[0]);
  else if (number == SYS_nanosleep || number == SYS_clock_nanosleep)
    wait->awaited = RS_WAIT_ON_TIMER;
  else if (wait->state == RS_STATE_SLEEP || wait->state == RS_STATE_POLL)
    wait->awaited = wait->state == RS_STATE_POLL ? RS_WAIT_ON_DESCRIPTORS : RS_WAIT_ON_SIGNAL;
  if (number == SYS_futex && wait->awaited != RS_WAIT_ON_JOIN)
    wait->object = rs_thread_waits_name_address (thread, call->arguments[0], walk->time_ns);
}

gboolean
rs_wait_update_holder (RsThreadWait *wait, const RsLiveThread *thread, const RsLockClues *clues)
{
  pid_t holder = wait->holder_tid;

  if (wait->awaited == RS_WAIT_ON_MUTEX)
    set_holder (wait, thread, clues->mutex_owner);
  else if (wait->awaited == RS_WAIT_ON_RWLOCK)
    set_holder (wait, thread, clues->rwlock_writer);
  else if (wait->awaited == RS_WAIT_ON_RUNTIME_LOCK)
    set_runtime_holder (wait, thread, clues);
  return wait->holder_tid != holder;
}
