/* Splits the weight of some stacks by category, by library and by the state of the thread. In each call
 * @stacks is a flag per stack, or NULL for all; those that @paths drops never count. */
#pragma once

#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-shown-state.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  guint32 key;         /* A category; a library, or RS_NONE for code without one; or an RsShownState. */
  guint32 subcategory; /* RS_NONE in the row of the whole. */
  double weight;
  double estimated; /* The part of it whose stacks are estimated. */
} RsShare;

/* Each returns RsShare, heaviest first, without those that weigh nothing. */

/* By the category of the innermost frame. A category's named subcategories follow its own row. */
GArray *rs_breakdown_by_category (const RsCallPaths *paths, const RsStackWeights *weights,
                                  const guint8 *stacks);
/* By the library of the innermost frame. */
GArray *rs_breakdown_by_library (const RsCallPaths *paths, const RsStackWeights *weights,
                                 const guint8 *stacks);
/* Wall time in nanoseconds, whatever the scope's weight. What a running sample did not spend on a CPU counts
 * as RS_STATE_BLOCKED. */
GArray *rs_breakdown_by_state (const RsCallPaths *paths, const RsScope *scope, const guint8 *stacks);
/* Adds one thread's part of that to @state_ns. Without @stacks, samples that have no stack count too. */
void rs_profile_split_shown_time (const RsProfile *profile, RsThreadIndex thread, RsRange range,
                                  const guint8 *stacks, double state_ns[RS_N_SHOWN_STATES]);
/* The same by the samples' own states. */
void rs_samples_split_time (const RsSampleTable *samples, RsRange range, const guint8 *stacks,
                            double state_ns[RS_N_STATES]);

G_END_DECLS
