#pragma once

#include "recorder/core/rs-real.h"

/* Before a call that may set the limit of process @pid on @resource to @wanted. */
void rs_limits_before_change (pid_t pid, int resource, const struct rlimit *wanted);
/* Around mlockall. Afterwards @flags is 0 if it failed. */
void rs_limits_before_locking (int flags);
void rs_limits_after_locking (int flags);
