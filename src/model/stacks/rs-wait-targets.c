#include "model/stacks/rs-wait-targets.h"

#include <glib/gi18n.h>
#include <string.h>

#include "model/base/rs-sparse.h"

/* A lock's own frames lie no further from the system call than this. */
#define MAX_FRAMES 24

static const struct
{
  const char *name, *noun;
  RsState state;
} targets[RS_N_WAIT_TARGETS] = {
  /* Translators: these follow "waiting for" and "waited for". */
  [RS_WAIT_ON_OTHER] = { "other", N_ ("the kernel"), RS_STATE_BLOCKED },
  [RS_WAIT_ON_MUTEX] = { "mutex", N_ ("a lock"), RS_STATE_LOCK },
  [RS_WAIT_ON_RWLOCK] = { "rwlock", N_ ("a read-write lock"), RS_STATE_LOCK },
  [RS_WAIT_ON_RUNTIME_LOCK] = { "runtime-lock", N_ ("the runtime’s lock"), RS_STATE_LOCK },
  [RS_WAIT_ON_FILE_LOCK] = { "file-lock", N_ ("a file lock"), RS_STATE_LOCK },
  [RS_WAIT_ON_CONDITION] = { "condition", N_ ("a condition"), RS_STATE_LOCK },
  [RS_WAIT_ON_SEMAPHORE] = { "semaphore", N_ ("a semaphore"), RS_STATE_LOCK },
  [RS_WAIT_ON_BARRIER] = { "barrier", N_ ("a barrier"), RS_STATE_LOCK },
  [RS_WAIT_ON_CHANNEL] = { "channel", N_ ("a channel"), RS_STATE_LOCK },
  [RS_WAIT_ON_FUTEX] = { "futex", N_ ("another thread"), RS_STATE_LOCK },
  [RS_WAIT_ON_JOIN] = { "join", N_ ("a thread’s end"), RS_STATE_LOCK },
  [RS_WAIT_ON_CHILD] = { "child", N_ ("a child process"), RS_STATE_CHILD },
  [RS_WAIT_ON_PIPE] = { "pipe", N_ ("a pipe"), RS_STATE_IO },
  [RS_WAIT_ON_SOCKET] = { "socket", N_ ("a socket"), RS_STATE_IO },
  [RS_WAIT_ON_EVENTFD] = { "eventfd", N_ ("an eventfd"), RS_STATE_IO },
  [RS_WAIT_ON_SIGNAL] = { "signal", N_ ("a signal"), RS_STATE_BLOCKED },
  [RS_WAIT_ON_TERMINAL] = { "terminal", N_ ("the terminal"), RS_STATE_IO },
  [RS_WAIT_ON_TIMER] = { "timer", N_ ("a timer"), RS_STATE_SLEEP },
  [RS_WAIT_ON_DISK] = { "disk", N_ ("the disk"), RS_STATE_IO },
  [RS_WAIT_ON_DESCRIPTORS] = { "poll", N_ ("events"), RS_STATE_POLL },
};

static const struct
{
  const char *label, *noun;
} runtime_locks[] = {
  { RS_GIL_LABEL, N_ ("the GIL") },
  { RS_GVL_LABEL, N_ ("Ruby’s global lock") },
  { RS_MONITOR_LABEL, N_ ("a Java monitor") },
};

/* Patterns of function names. The outermost frame that matches decides, since one of these is often built
 * from another. */
static const struct
{
  const char *pattern;
  RsWaitTarget target;
} frame_targets[] = {
  { "[waiting for *", RS_WAIT_ON_RUNTIME_LOCK },
  /* Rust's std, parking_lot and crossbeam, and C++. */
  { "*::Mutex*::lock*", RS_WAIT_ON_MUTEX },
  { "*::RawMutex::lock*", RS_WAIT_ON_MUTEX },
  { "*RwLock*::read*", RS_WAIT_ON_RWLOCK },
  { "*RwLock*::write*", RS_WAIT_ON_RWLOCK },
  { "*::RawRwLock::lock*", RS_WAIT_ON_RWLOCK },
  { "*::Condvar::wait*", RS_WAIT_ON_CONDITION },
  { "*::Barrier::wait*", RS_WAIT_ON_BARRIER },
  { "std::sync::mp?c::*", RS_WAIT_ON_CHANNEL },
  { "crossbeam_channel::*", RS_WAIT_ON_CHANNEL },
  { "std::thread::Join*::join*", RS_WAIT_ON_JOIN },
  { "std::__atomic_futex_unsigned_base::*", RS_WAIT_ON_CONDITION },
  /* GLib */
  { "g_mutex_lock*", RS_WAIT_ON_MUTEX },
  { "g_*bit_lock*", RS_WAIT_ON_MUTEX },
  { "g_cond_wait*", RS_WAIT_ON_CONDITION },
  { "g_async_queue_*pop*", RS_WAIT_ON_CHANNEL },
  { "g_thread_join", RS_WAIT_ON_JOIN },
  /* Python's threads, whose locks are semaphores. */
  { "Thread.join", RS_WAIT_ON_JOIN },
  { "Condition.wait", RS_WAIT_ON_CONDITION },
  { "Queue.get", RS_WAIT_ON_CHANNEL },
  { "Queue.put", RS_WAIT_ON_CHANNEL },
  /* PostgreSQL, which sleeps on a latch or a semaphore. */
  { "ProcSleep", RS_WAIT_ON_MUTEX },
  { "LockAcquire*", RS_WAIT_ON_MUTEX },
  { "LWLockAcquire*", RS_WAIT_ON_RWLOCK },
};

guint32
rs_waits_find (const RsWaitTable *waits, gint64 time_ns)
{
  guint32 row = rs_times_lower_bound (waits->start_ns, waits->rows.length, time_ns + 1);

  return row > 0 && waits->end_ns[row - 1] > time_ns ? row - 1 : RS_NONE;
}

guint32
rs_waits_find_range (const RsWaitTable *waits, RsRange range, guint32 *out_end)
{
  *out_end = rs_times_lower_bound (waits->start_ns, waits->rows.length, range.end_ns);
  return rs_times_lower_bound (waits->end_ns, *out_end, range.start_ns + 1);
}

/* Per function and per stack: 1 + the target that it stands for, or 0 until it is asked for. */
typedef struct
{
  GMutex lock;
  guint8 *funcs;
  guint8 *stacks;
} Known;

static gpointer
derive_known (const RsProfile *profile, guint32 unused)
{
  Known *known = g_new0 (Known, 1);

  known->funcs = rs_sparse_new (guint8, profile->funcs.rows.length);
  known->stacks = rs_sparse_new (guint8, profile->stacks.rows.length);
  return known;
}

static void
known_free (gpointer data)
{
  Known *known = data;

  rs_sparse_free (known->funcs);
  rs_sparse_free (known->stacks);
  g_free (known);
}

static RsWaitTarget
match_func (const RsProfile *profile, Known *known, RsFuncIndex func)
{
  for (guint i = 0; known->funcs[func] == 0; i++)
    if (i == G_N_ELEMENTS (frame_targets))
      known->funcs[func] = 1 + RS_WAIT_ON_OTHER;
    else if (g_pattern_match_simple (frame_targets[i].pattern, rs_profile_get_func_name (profile, func)))
      known->funcs[func] = 1 + frame_targets[i].target;
  return known->funcs[func] - 1;
}

static RsWaitTarget
match_stack (const RsProfile *profile, Known *known, RsStackIndex stack)
{
  RsWaitTarget target = RS_WAIT_ON_OTHER;

  for (guint depth = 0; stack != RS_NONE && depth < MAX_FRAMES && target != RS_WAIT_ON_RUNTIME_LOCK;
       stack = profile->stacks.prefix[stack], depth++)
    {
      RsWaitTarget match = match_func (profile, known, rs_profile_get_stack_func (profile, stack));

      target = match != RS_WAIT_ON_OTHER ? match : target;
    }
  return target;
}

RsStackIndex
rs_stack_skip_waiting (const RsProfile *profile, RsStackIndex stack)
{
  Known *known = (Known *) rs_profile_derive (profile, derive_known, 0, known_free);
  RsStackIndex at = stack;

  g_mutex_lock (&known->lock);
  for (guint depth = 0; at != RS_NONE && depth < MAX_FRAMES; at = profile->stacks.prefix[at], depth++)
    if (profile->stacks.prefix[at] != RS_NONE
        && match_func (profile, known, rs_profile_get_stack_func (profile, at)) != RS_WAIT_ON_OTHER)
      stack = profile->stacks.prefix[at];
  g_mutex_unlock (&known->lock);
  return stack;
}

static gboolean
is_vague (RsWaitTarget target, RsWaitFlags flags)
{
  return target == RS_WAIT_ON_FUTEX || target == RS_WAIT_ON_OTHER || target == RS_WAIT_ON_CONDITION
         || target == RS_WAIT_ON_SEMAPHORE || flags & RS_WAIT_IN_POLL;
}

static gpointer
derive_targets (const RsProfile *profile, guint32 thread)
{
  const RsWaitTable *waits = &profile->threads[thread]->waits;
  Known *known = (Known *) rs_profile_derive (profile, derive_known, 0, known_free);
  guint8 *refined = g_memdup2 (waits->target, waits->rows.length);

  g_mutex_lock (&known->lock);
  for (guint32 row = 0; row < waits->rows.length; row++)
    if (waits->stack[row] != RS_NONE && is_vague (waits->target[row], waits->flags[row]))
      {
        guint8 *match = &known->stacks[waits->stack[row]];

        if (*match == 0)
          *match = match_stack (profile, known, waits->stack[row]) + 1;
        if (*match - 1 != RS_WAIT_ON_OTHER)
          refined[row] = *match - 1;
      }
  g_mutex_unlock (&known->lock);
  return refined;
}

const guint8 *
rs_profile_get_wait_targets (const RsProfile *profile, RsThreadIndex thread)
{
  return rs_profile_derive (profile, derive_targets, thread, g_free);
}

RsStringIndex
rs_wait_get_lock (const RsProfile *profile, RsWaitRef wait, RsWaitTarget target)
{
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);
  RsStackIndex stack = waits->stack[wait.row];
  gboolean is_global =
      target == RS_WAIT_ON_RUNTIME_LOCK
      && (stack == RS_NONE
          || !g_str_equal (rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)),
                           RS_MONITOR_LABEL));

  return is_global || waits->flags[wait.row] & RS_WAIT_IN_POLL ? RS_EMPTY_STRING : waits->object[wait.row];
}

const char *
rs_wait_target_get_name (RsWaitTarget target)
{
  return targets[target].name;
}

const char *
rs_wait_target_get_noun (const RsProfile *profile, RsWaitTarget target, RsStackIndex stack)
{
  for (guint i = 0; stack != RS_NONE && i < G_N_ELEMENTS (runtime_locks); i++)
    if (g_str_equal (rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)),
                     runtime_locks[i].label))
      return _ (runtime_locks[i].noun);
  return _ (targets[target].noun);
}

RsState
rs_wait_target_get_state (RsWaitTarget target)
{
  return targets[target].state;
}
