/* What the kernel did for a program: its totals, and the system calls of `record --syscalls`. */
#pragma once

#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

static inline gboolean
rs_usage_is_known (const RsUsage *self)
{
  return self->user_ns != 0 || self->system_ns != 0 || self->minor_faults != 0 || self->major_faults != 0;
}

/* Of the scope's threads whose whole lives lie in its range. A process counts as one if all its threads do.
 */
RsUsage rs_scope_sum_usage (const RsScope *scope, const RsProfile *profile);

typedef struct
{
  RsStringIndex name;
  guint64 count;
  double total_ns; /* From entry to return, so with the time that the calls blocked. */
} RsSyscallTotal;

/* RsSyscallTotal, by their totals. The scope's weight is ignored. */
GArray *rs_syscalls_list (const RsProfile *profile, const RsScope *scope);

G_END_DECLS
