/* The waits that held a program up, as opposed to those of threads with nothing to do.
 *
 * A thread that waits for a lock or the disk has work, so that is always a stall. Any other wait is one only
 * if the scope's first thread stood behind it, directly or through others, and nothing further down
 * explains it. Nobody stands behind an idle pool. */
#pragma once

#include "model/markers/rs-waits.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

/* The stalls of all threads for one kind of thing in one place. */
typedef struct
{
  RsWaitRef longest;
  RsWait wait;
  guint32 count;
  guint32 n_threads;
  double total_ns;
  double cost_ns; /* That, and the time of the threads that stood behind them. */
} RsStall;

/* RsStall, costliest first. The scope's weight is ignored. */
GArray *rs_stalls_find (const RsProfile *profile, const RsScope *scope, guint max_stalls);

G_END_DECLS
