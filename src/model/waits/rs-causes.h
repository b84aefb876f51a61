/* The critical path in a few items: what was done on it, and in which function. */
#pragma once

#include "model/markers/rs-activity.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  RsDoing doing;
  RsStackIndex
      stack; /* Its heaviest way to the function; RS_NONE for time that is spread thinly or has no names. */
  RsStackIndex leaf;       /* The heaviest stack in it, or RS_NONE. */
  RsWake wake;             /* How the waits in that stack ended; RS_WAKE_THREAD where that does not apply. */
  gboolean is_rest;        /* Other causes lie within the function, or beside a cause that has none. */
  gboolean has_one_caller; /* Most of it has the callers of `stack`. */
  double total_ns;
  double runnable_ns; /* The part of work in which the thread lacked a CPU. */
  double estimated_ns;
  RsThreadIndex thread; /* That has most of it. */
  guint32 n_threads;
  RsWaitRef held_up; /* If others waited for a lock during most of it, one of their waits. */
  guint32 n_held_up; /* The most that waited at a time. */
} RsCause;

/* RsCause, longest first. They add up to the part of the path that lies in the scope's threads and has
 * samples. The scope's weight is ignored. */
GArray *rs_causes_find (const RsProfile *profile, const RsScope *scope);
/* "asleep in flush_index" */
char *rs_cause_dup_text (const RsProfile *profile, const RsCause *cause);

G_END_DECLS
