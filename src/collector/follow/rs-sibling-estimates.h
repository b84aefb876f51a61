/* Stacks for threads that ran too briefly to be sampled.
 *
 * Most threads that run for less than a period get no sample, while each of the others gets one that stands
 * for more time than the thread used. That surplus goes to their siblings, the threads that began at the same
 * function and have the same name, where it shows under "[estimated]". */
#pragma once

#include "collector/follow/rs-live-thread.h"

G_BEGIN_DECLS

/* Takes the thread's surplus, and gives stacks to the short unsampled ones among @rows, its RsLedgerRows. */
void rs_estimate_from_siblings (RsLiveThread *thread, GArray *rows);

G_END_DECLS
