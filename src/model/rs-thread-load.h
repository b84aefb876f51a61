/* How much each thread did over the whole profile: enough to choose which ones to show at first. */
#pragma once

#include "model/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  double busy_ns;  /* On a CPU, or for a thread without samples, inside spans. */
  gint64 stall_ns; /* The longest wait for a lock, a disk or a CPU after which the thread ran on. */
} RsThreadLoad;

/* One for each thread. Derived data: the first call reads every sample. */
const RsThreadLoad *rs_profile_get_thread_loads (const RsProfile *profile);

/* The RsThreadIndex of the threads to open with. CPU time adds up, so a recording opens with all; waiting
 * does not, and neither do the threads of a browser. */
GArray *rs_profile_list_default_threads (const RsProfile *profile, RsWeight weight);

G_END_DECLS
