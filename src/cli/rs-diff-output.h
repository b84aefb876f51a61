/* The outcome of `ringside diff`, and its ways to print it. */
#pragma once

#include "cli/rs-subject.h"
#include "model/compare/rs-weight-comparison.h"

G_BEGIN_DECLS

typedef struct
{
  const RsSubject *subject; /* The comparison as one profile. */
  const RsWeightComparison *change;
  const RsWeightComparison *explanation; /* By the critical path, where that adds something; or NULL. */
  guint top;
  gboolean judges_elapsed; /* Or else the weight of `change`. */
  gboolean is_gate;
  double allowed_growth;
  gboolean is_regression;
} RsDiff;

static inline const RsDifference *
rs_diff_get_judged (const RsDiff *self)
{
  return self->judges_elapsed ? &self->change->costs.changes[RS_COST_ELAPSED] : &self->change->whole;
}

gboolean rs_diff_print_text (const RsDiff *self, GError **error);
gboolean rs_diff_print_json (const RsDiff *self, GError **error);

G_END_DECLS
