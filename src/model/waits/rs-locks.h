/* The locks that threads waited for. A lock that nobody had to wait for leaves no trace. */
#pragma once

#include "model/stacks/rs-stack-weights.h"
#include "model/stacks/rs-wait-targets.h"

G_BEGIN_DECLS

/* One thread in one place. */
typedef struct
{
  RsThreadIndex thread; /* For a holder that is unknown or outside the recording, RS_NONE. */
  RsStackIndex stack;   /* Where it waited, or where it released the lock; or RS_NONE. */
  guint32 count;
  double total_ns; /* Of the waits. */
} RsLockParty;

typedef struct
{
  RsWaitTarget target;
  RsStringIndex object; /* Empty where it is not known: the waits in one place then count as one lock. */
  guint32 count;
  double total_ns;
  gint64 longest_ns;
  RsWaitRef longest;
  GArray *waiters; /* RsLockParty, by their totals. */
  GArray *holders;
} RsContendedLock;

/* RsContendedLock, by their totals. Waits are cut to the scope's range, and its weight is ignored. */
GArray *rs_locks_list (const RsProfile *profile, const RsScope *scope);
/* "a mutex in load › parse": where it was waited for. */
char *rs_contended_lock_dup_place (const RsProfile *profile, const RsContendedLock *lock);
/* Its object, or else that. */
char *rs_contended_lock_dup_name (const RsProfile *profile, const RsContendedLock *lock);

G_END_DECLS
