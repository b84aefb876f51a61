/* The weights that lines and instructions are shown with. */
#pragma once

#include "app/stacks/rs-stack-row.h"

G_BEGIN_DECLS

static inline RsStackWeights *
rs_basis_weigh_shown_code (const RsBasis *self)
{
  if (rs_profile_get_comparison (self->paths->profile) == NULL)
    return rs_stack_weights_ref (self->weights);
  return rs_scope_weigh_shown_code (&self->scope, self->paths->profile);
}

G_END_DECLS
