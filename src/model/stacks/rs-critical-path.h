/* The chain of work and waits that decided when a run, or a range of it, ended. It is found backwards from
 * the end: from a wait to its waker, and from the start of a thread to its creator. Immutable. */
#pragma once

#include "model/stacks/rs-wait-targets.h"

G_BEGIN_DECLS

/* The time that the path stays in one thread, and in one wait or none. */
typedef struct
{
  gint64 start_ns;
  gint64 end_ns;
  RsThreadIndex thread;
  /* A row of the thread's waits, or RS_NONE while it worked. A wait is on the path if it has no waker to
   * follow, and otherwise only from its waker's act until the thread ran again. */
  guint32 wait;
} RsStretch;

typedef struct
{
  RsStretch *stretches; /* In time order. Each begins where the one before ends. */
  guint32 n_stretches;

  guint32 *firsts; /* Per thread: 1 + its first stretch, or 0. */
  guint32 *next;   /* Per stretch: the next of the same thread, or RS_NONE. */
} RsCriticalPath;

/* The path of @run (see rs-runs.h; an ordinary profile has only run 0) through the part of @range in which it
 * has data. The whole run's and the latest other one are kept with the profile, so asking again costs
 * nothing. */
RsCriticalPath *rs_critical_path_find (const RsProfile *profile, guint run, RsRange range);
void rs_critical_path_unref (RsCriticalPath *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCriticalPath, rs_critical_path_unref)

/* The first stretch that ends after @time_ns, or n_stretches. */
guint32 rs_critical_path_locate (const RsCriticalPath *self, gint64 time_ns);

/* The first stretch of @thread, or RS_NONE. */
static inline guint32
rs_critical_path_get_first (const RsCriticalPath *self, RsThreadIndex thread)
{
  return self->firsts[thread] - 1;
}

G_END_DECLS
