/* How much each thread did over the whole profile: enough to choose which ones to show at first. */
#pragma once

#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

/* For each thread, the nanoseconds on a CPU, or without samples, inside spans. Derived data: the first call
 * reads every sample. */
const double *rs_profile_get_thread_loads (const RsProfile *profile);
/* The busiest, with a preference for main threads. The profile must have one. */
RsThreadIndex rs_profile_find_leading_thread (const RsProfile *profile);

/* The RsThreadIndex of the threads to open with. CPU time adds up, so a recording opens with all; waiting
 * does not, and neither do the threads of a browser. */
GArray *rs_profile_list_default_threads (const RsProfile *profile, RsWeight weight);

G_END_DECLS
