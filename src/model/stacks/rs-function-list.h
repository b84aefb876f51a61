/* Self and total weight per function, and a function's callers and callees. Recursion counts once. */
#pragma once

#include "model/stacks/rs-weighed-paths.h"

G_BEGIN_DECLS

typedef struct
{
  RsFuncIndex func;
  double self;
  double total;
  guint64 self_count;
  guint64 total_count;
  RsEstimated estimated;
} RsFunctionRow;

/* Each returns RsFunctionRow, for the functions that occur, heaviest first. */

/* Ordered by self, then total, then name. */
GArray *rs_function_list_new (const RsCallPaths *paths, const RsStackWeights *weights);
/* The same, for a caller that has weighed the paths already. */
GArray *rs_function_list_new_from_weighed (const RsCallPaths *paths, const RsWeighedPaths *weighed);
/* A row's total is the weight of stacks in which it calls @func directly; its self is the part of that
 * which ends in @func. */
GArray *rs_function_list_new_callers (const RsCallPaths *paths, const RsStackWeights *weights,
                                      RsFuncIndex func);
/* A row's total is the weight of stacks in which @func calls it directly; its self is the part of that
 * which ends there. */
GArray *rs_function_list_new_callees (const RsCallPaths *paths, const RsStackWeights *weights,
                                      RsFuncIndex func);

G_END_DECLS
