/* A comparison is one profile that holds every run of both sides, all beginning together, with functions
 * matched across rebuilds. So every query, transform and view works on it as on any other. */
#pragma once

#include "model/analysis/rs-difference.h"
#include "model/profile/rs-compared-runs.h"
#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

/* One run: these threads of a profile, in this range. */
typedef struct
{
  const RsProfile *profile;
  const RsThreadIndex *threads; /* NULL for all. */
  guint32 n_threads;
  RsRange range;
} RsExcerpt;

/* Each side has at least one run. A function has the file and line that it has after the change. */
RsProfile *rs_profile_new_comparison (const RsExcerpt *before, guint n_before, const RsExcerpt *after,
                                      guint n_after, GError **error);

/* The weights of those threads of @scope that belong to @run. */
RsStackWeights *rs_comparison_weigh_run (const RsProfile *profile, const RsScope *scope, guint run);
/* What an RsRunFigure of a run with these @weights has as its run_count. */
guint64 rs_comparison_count_samples (const RsStackWeights *weights, RsWeight weight);
/* Says what the noise is based on; translated. */
char *rs_comparison_describe_noise (const RsComparison *self);

typedef struct
{
  RsFuncIndex func;
  RsDifference self;
  RsDifference total;
} RsFunctionDifference;

/* RsFunctionDifference for each function of a comparison, the greatest change of self weight first. */
GArray *rs_comparison_list_functions (const RsCallPaths *paths, const RsScope *scope,
                                      RsDifference *out_whole);
/* The same, of the rows that rs-function-list.h describes. */
GArray *rs_comparison_list_callers (const RsCallPaths *paths, const RsScope *scope, RsFuncIndex func);
GArray *rs_comparison_list_callees (const RsCallPaths *paths, const RsScope *scope, RsFuncIndex func);

G_END_DECLS
