/* The first step of every query on stacks. The window and `ringside report` take the same ones:
 *
 *   profile + filter -> RsCallPaths    every stack's place in a tree of functions; slow part, reusable
 *   profile + scope  -> RsStackWeights what each stack weighs in these threads and this range
 *   both             -> RsCallTree, RsFunctionList
 *
 * Results are immutable unless noted, and any thread may make or read them. Each keeps its profile alive. */
#pragma once

#include "model/profile/rs-weight.h"

G_BEGIN_DECLS

/* The parts of a self and a total weight whose stacks are estimated. */
typedef struct
{
  double self;
  double total;
} RsEstimated;

/* Whether the weight column of the thread's samples counts as calls or bytes. Where there are named weights,
 * they say what it is instead. */
static inline gboolean
rs_thread_samples_weigh (const RsThread *thread, RsUnit unit)
{
  return thread->samples.rows.length > 0 && thread->weight_unit == unit && thread->amounts.rows.length == 0;
}

/* Whether anything in the profile has this weight. */
gboolean rs_profile_has_weight (const RsProfile *profile, RsWeight weight);
/* RsWeight: what to offer for a choice. Where two weights give the same figures, only one is listed. */
GArray *rs_profile_list_weights (const RsProfile *profile);
/* The weight to open with: wall time for a recording that mostly waits, else the best that it has. */
RsWeight rs_profile_get_default_weight (const RsProfile *profile);
/* The same for a summary, where waits have sections of their own: CPU time, if there is any, and not wall
 * time. */
RsWeight rs_profile_get_summary_weight (const RsProfile *profile);

typedef struct
{
  const RsThreadIndex *threads;
  guint32 n_threads;
  RsRange range;
  RsWeight weight;
} RsScope;

RsUnit rs_scope_get_unit (const RsScope *scope, const RsProfile *profile);
/* The length of the profile within the scope's range. */
double rs_scope_get_elapsed (const RsScope *scope, const RsProfile *profile);
/* Leaves out the threads that only repeat the sums of others, unless there are no others. Returns the scope's
 * new list, to be freed after it, or NULL. */
RsThreadIndex *rs_scope_drop_totals (RsScope *self, const RsProfile *profile);

typedef struct
{
  RsProfile *profile;
  RsWeight kind;
  RsUnit unit;          /* RS_UNIT_NANOSECONDS for every weight that is a time. */
  double *weight;       /* Per stack: its own, without its callees'. */
  guint32 *tally;       /* Per stack: 0 unless it is listed, else 1 + its count, up to the most that fits. */
  RsStackIndex *stacks; /* Those that occur, in no order. */
  guint32 n_stacks;
  double total;
  guint64 n_events;
  const guint8 *estimated_stacks; /* The profile's: see rs-placeholders.h. May be NULL. */
  double total_estimated;
  double idle; /* What was left out of the total as idle. */
} RsStackWeights;

static inline gboolean
rs_stack_weights_has_stack (const RsStackWeights *self, RsStackIndex stack)
{
  return self->tally[stack] != 0;
}

/* Samples taken, spans or allocations. A stack can have weight and no count, as unsampled time has. */
static inline guint32
rs_stack_weights_get_count (const RsStackWeights *self, RsStackIndex stack)
{
  return MAX (self->tally[stack], 1) - 1;
}

/* The stack's weight if the stack is estimated, else 0. */
static inline double
rs_stack_weights_get_estimated (const RsStackWeights *self, RsStackIndex stack)
{
  return self->estimated_stacks != NULL && self->estimated_stacks[stack] ? self->weight[stack] : 0;
}

/* Whether so many stacks have weight that going through all of them is the quicker way. */
static inline gboolean
rs_stack_weights_are_dense (const RsStackWeights *self)
{
  return self->n_stacks > self->profile->stacks.rows.length / 32;
}

/* How much of a sample lies in @range, from 0 to 1. */
static inline double
rs_samples_get_share (const RsSampleTable *samples, guint32 row, RsRange range)
{
  gint64 start_ns = samples->time_ns[row], wall_ns = samples->wall_ns[row];
  gint64 inside_ns = MIN (start_ns + wall_ns, range.end_ns) - MAX (start_ns, range.start_ns);

  return inside_ns >= wall_ns ? 1 : inside_ns > 0 ? (double) inside_ns / (double) wall_ns : 0;
}

/* Time weights of samples and spans that straddle an end of the range are cut to it. */
RsStackWeights *rs_stack_weights_new (const RsProfile *profile, const RsScope *scope);
/* The same, without an imported profile's CPU time on idle stacks. Firefox measures CPU time between samples,
 * so what a thread used just before it went to sleep lands there. */
RsStackWeights *rs_stack_weights_new_without_idle (const RsProfile *profile, const RsScope *scope);
/* Its weights are the variances that sampling gives the scope's weight of memory. */
RsStackWeights *rs_stack_weights_new_heap_variances (const RsProfile *profile, const RsScope *scope);
/* The time off the CPU in samples whose state has its bit in @states, whatever the scope's weight. */
RsStackWeights *rs_stack_weights_new_for_states (const RsProfile *profile, const RsScope *scope,
                                                 guint32 states);
RsStackWeights *rs_stack_weights_ref (RsStackWeights *self);
void rs_stack_weights_unref (RsStackWeights *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsStackWeights, rs_stack_weights_unref)

G_END_DECLS
