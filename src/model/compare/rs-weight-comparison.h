/* How one weight changed in a comparison: in all, by function, and for any other set of stacks. Immutable. */
#pragma once

#include "model/compare/rs-run-costs.h"
#include "model/stacks/rs-function-list.h"

G_BEGIN_DECLS

typedef struct
{
  RsFuncIndex func;
  RsDifference self;
  RsDifference total;
} RsFunctionDifference;

typedef enum
{
  RS_LAYER_WEIGHTS,
  RS_LAYER_VARIANCES,   /* Of weights of the heap. */
  RS_LAYER_STRETCHABLE, /* The waits that other programs can have made longer. */
  RS_LAYER_WALL,        /* What could have been on the critical path. */
  RS_N_LAYER_KINDS,
} RsLayerKind;

typedef struct
{
  RsCallPaths *paths;
  RsWeight weight;
  RsUnit unit;
  RsCostComparison costs;
  RsDifference whole; /* Of the stacks that the paths keep. */
  gboolean is_cost;   /* Whether that is simply the elapsed time, or the CPU time. */
  GArray *functions;  /* RsFunctionDifference, the greatest change of self weight first. */
  /* RsStackWeights: a series with one for each run, and then those series that the noise needs. */
  GPtrArray *layers;

  RsCriteria criteria; /* It allows for the number of functions. */
  RsLayerKind series[RS_N_LAYER_KINDS];
  struct RsRunSampling *samplings;
} RsWeightComparison;

/* The profile of @paths is a comparison. */
RsWeightComparison *rs_weight_comparison_new (RsCallPaths *paths, const RsScope *scope);
void rs_weight_comparison_free (RsWeightComparison *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsWeightComparison, rs_weight_comparison_free)

/* RsFunctionDifference, of the rows that rs-function-list.h describes. */
GArray *rs_weight_comparison_list_callers (const RsWeightComparison *self, RsFuncIndex func);
GArray *rs_weight_comparison_list_callees (const RsWeightComparison *self, RsFuncIndex func);
/* Of an entry of @func, such as a node, from its @sums in each of the layers. */
RsFunctionDifference rs_weight_comparison_judge (const RsWeightComparison *self, RsFuncIndex func,
                                                 const RsFunctionRow *sums);

/* Says what the noise is based on; translated. */
char *rs_comparison_describe_noise (const RsComparison *self);

G_END_DECLS
