/* The weights that lines and instructions are shown with. */
#pragma once

#include "app/stacks/rs-stack-row.h"

G_BEGIN_DECLS

/* A comparison shows the code as it is after the change. */
static inline RsStackWeights *
rs_basis_weigh_shown_code (const RsBasis *self)
{
  if (self->comparison == NULL)
    return rs_stack_weights_ref (self->weights);
  return rs_comparison_weigh_run (self->paths->profile, &self->scope, self->comparison->n_before);
}

G_END_DECLS
