/* What a wait was for. The recorder knows that of the C library's calls; other locks and channels reach it as
 * plain futexes or polls, and only their frames tell. */
#pragma once

#include "model/profile/rs-placeholders.h"

G_BEGIN_DECLS

/* The innermost frame of a wait for a runtime's lock. */
#define RS_GIL_LABEL "[waiting for the GIL]"
#define RS_MONITOR_LABEL "[waiting for a monitor]"

/* Tables only grow, so a reference also holds in later snapshots of a recording. */
typedef struct
{
  RsThreadIndex thread;
  guint32 row;
} RsWaitRef;

#define RS_NO_WAIT_REF ((RsWaitRef){ RS_NONE, RS_NONE })

static inline const RsWaitTable *
rs_wait_get_table (const RsProfile *profile, RsWaitRef wait)
{
  return &profile->threads[wait.thread]->waits;
}

static inline RsRange
rs_wait_get_range (const RsProfile *profile, RsWaitRef wait)
{
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);

  return (RsRange){ waits->start_ns[wait.row], waits->end_ns[wait.row] };
}

/* When the waker acted. */
static inline gint64
rs_waits_get_wake_time (const RsWaitTable *waits, guint32 row)
{
  return MAX (waits->end_ns[row] - waits->delay_ns[row], waits->start_ns[row]);
}

static inline RsRange
rs_waits_cut (const RsWaitTable *waits, guint32 row, RsRange range)
{
  return rs_ranges_intersect ((RsRange){ waits->start_ns[row], waits->end_ns[row] }, range);
}

/* The row of the wait that covers @time_ns, or RS_NONE. */
guint32 rs_waits_find (const RsWaitTable *waits, gint64 time_ns);
/* The rows that overlap @range: returns the first, and puts the one after the last in @out_end. */
guint32 rs_waits_find_range (const RsWaitTable *waits, RsRange range, guint32 *out_end);

/* The RsWaitTarget of each of the thread's waits, with what the frames add. Derived data; use it in place of
 * the table's column. */
const guint8 *rs_profile_get_wait_targets (const RsProfile *profile, RsThreadIndex thread);

static inline RsWaitTarget
rs_wait_get_target (const RsProfile *profile, RsWaitRef wait)
{
  return rs_profile_get_wait_targets (profile, wait.thread)[wait.row];
}

/* @stack without the frames that tell its target and all within them, if it has any: the place of the call.
 */
RsStackIndex rs_stack_skip_waiting (const RsProfile *profile, RsStackIndex stack);

/* The object of a wait for a lock; empty if it does not tell the lock. What a poll waits on is only the
 * waiter's doorbell, and a global lock is one though it has several parts. */
RsStringIndex rs_wait_get_lock (const RsProfile *profile, RsWaitRef wait, RsWaitTarget target);

/* Whether the waker is then the holder. */
static inline gboolean
rs_wait_target_is_lock (RsWaitTarget target)
{
  return target >= RS_WAIT_ON_MUTEX && target <= RS_WAIT_ON_FILE_LOCK;
}

/* Whether the wait is for the waker's whole work. */
static inline gboolean
rs_wait_target_is_exit (RsWaitTarget target)
{
  return target == RS_WAIT_ON_JOIN || target == RS_WAIT_ON_CHILD;
}

/* "mutex", "channel" and so on, for files. */
const char *rs_wait_target_get_name (RsWaitTarget target);
/* "a lock", "a channel", "the GIL" and so on, translated, to follow "waiting for". @stack may be RS_NONE. */
const char *rs_wait_target_get_noun (const RsProfile *profile, RsWaitTarget target, RsStackIndex stack);
RsState rs_wait_target_get_state (RsWaitTarget target);

G_END_DECLS
