/* What each line of a source file costs. A line that a stack passes several times counts once. */
#pragma once

#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  guint32 line;
  double self;
  double total;
  double func_total; /* The part of the total that is spent in, or below, the chosen function's frames. */
  RsEstimated estimated;
} RsLineCost;

/* RsLineCost for the lines of @func's file that have any weight, in ascending order. Of the transforms only
 * those count that drop stacks. @func is one of the profile's own. */
GArray *rs_line_costs_new (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex func);
/* The same for the frames of @func alone. */
GArray *rs_line_costs_new_for_func (const RsCallPaths *paths, const RsStackWeights *weights,
                                    RsFuncIndex func);
/* NULL for a line without cost. */
const RsLineCost *rs_line_costs_find (GArray *costs, guint32 line);
/* The chosen function's heaviest line, or 0. */
guint32 rs_line_costs_get_hottest (GArray *costs);

G_END_DECLS
