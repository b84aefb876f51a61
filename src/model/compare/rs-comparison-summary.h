/* What a comparison answers without being asked: what changed, what explains it, and how sure that is. */
#pragma once

#include "model/analysis/rs-summary.h"
#include "model/compare/rs-weight-comparison.h"

G_BEGIN_DECLS

/* @scope has threads of every run. Functions are listed by the critical path and by its weight, at most
 * @n_functions for each. */
RsSummary *rs_summary_new_for_comparison (const RsProfile *profile, const RsScope *scope, guint n_functions);

/* Sentences on what makes the runs unfit to compare, such as overload; translated. */
GStrv rs_comparison_list_doubts (const RsProfile *profile, const RsCostComparison *costs);
/* A changed function of a library, such as a sleep, means little without the code that called into the
 * library. For each function of the paths: that caller where the function changed most, or RS_NONE. */
RsFuncIndex *rs_weight_comparison_find_outer_callers (const RsWeightComparison *self);

G_END_DECLS
