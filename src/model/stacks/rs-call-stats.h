/* Exact figures of traced calls. A call counts if it starts within the scope's range, with the whole of its
 * duration, callees included. */
#pragma once

#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-duration-stats.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  RsThreadIndex thread;
  guint32 level;
  guint32 span;
} RsSpanRef;

typedef struct
{
  guint64 calls;
  double total_ns; /* A recursive call counts again within its caller. */
  gint64 max_ns;
  RsSpanRef slowest; /* If there are calls. */
} RsCallFigures;

typedef struct
{
  RsCallFigures *paths;
  RsCallFigures *funcs;
} RsCallStats;

/* Whether the spans of @stack are still calls of their own: not dropped, merged or collapsed. */
static inline gboolean
rs_call_paths_shows_call (const RsCallPaths *paths, RsStackIndex stack)
{
  RsStackIndex caller = paths->profile->stacks.prefix[stack];
  RsPathIndex path = paths->stack_path[stack];

  return path != RS_NONE
         && (caller == RS_NONE || paths->stack_path[caller] == RS_NONE
             || paths->stack_path[caller] == paths->prefix[path]
             || (paths->frames == RS_FRAMES_OWN && paths->prefix[path] == RS_NONE
                 && paths->stack_path[caller] != path));
}

RsCallStats *rs_call_stats_new (const RsCallPaths *paths, const RsScope *scope);
void rs_call_stats_free (RsCallStats *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCallStats, rs_call_stats_free)

typedef struct
{
  RsDurationStats durations;
  RsSpanRef slowest;
  /* The median, percentile and histogram come from a random part of the calls. The rest is always exact. */
  gboolean estimated;
} RsCallDistribution;

/* Of the calls of @func, keeping at most @max_kept durations in memory. */
RsCallDistribution rs_call_distribution_compute (const RsCallPaths *paths, const RsScope *scope,
                                                 RsFuncIndex func, guint32 max_kept);

G_END_DECLS
