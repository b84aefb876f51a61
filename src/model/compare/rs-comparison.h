/* A comparison is one profile that holds every run of both sides, all beginning together, with functions
 * matched across rebuilds. So every query, transform and view works on it as on any other. */
#pragma once

#include "model/profile/rs-compared-runs.h"
#include "model/profile/rs-runs.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

/* These threads of a profile, in this range. It may hold several runs. */
typedef struct
{
  const RsProfile *profile;
  const RsThreadIndex *threads; /* NULL for all. */
  guint32 n_threads;
  RsRange range;
} RsExcerpt;

/* Each side has at least one excerpt. A function has the file and line that it has after the change. */
RsProfile *rs_profile_new_comparison (const RsExcerpt *before, guint n_before, const RsExcerpt *after,
                                      guint n_after, GError **error);
/* Appends a profile for each run to @parts. It refuses a comparison. */
gboolean rs_profile_split_runs (const RsProfile *profile, GPtrArray *parts, GError **error);

/* NULL unless @profile is a comparison and @scope has a thread of every run. Without that, differences would
 * be false. */
const RsComparison *rs_scope_get_comparison (const RsScope *scope, const RsProfile *profile);
/* With those threads of @scope, which must be ascending, that belong to @run. Free its threads. */
RsScope rs_scope_dup_for_run (const RsScope *scope, const RsProfile *profile, guint run);
/* The weights for lines and instructions. A comparison has the code as it is after the change, so there they
 * are of one run of that side: the first that @scope has a thread of. */
RsStackWeights *rs_scope_weigh_shown_code (const RsScope *scope, const RsProfile *profile);
/* Whether every run is of a command from its start to its end, and @scope has all of them. */
gboolean rs_comparison_has_whole_runs (const RsProfile *profile, const RsScope *scope);

G_END_DECLS
