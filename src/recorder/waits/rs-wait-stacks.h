/* Writes the stacks of waits and wakers, within one budget for the whole session. Where there are too many,
 * the shortest waits go first. Nothing here waits for the collector, or counts as lost: the clocks still have
 * the time of every wait. */
#pragma once

#include "recorder/core/rs-emit.h"

/* Shorter waits are only sampled. */
#define RS_MIN_WAIT_NS 20000

/* Whether the library may now make the system calls that describe a wait. */
bool rs_waits_may_ask_kernel (void);

bool rs_wait_stacks_can_afford (int64_t now_ns, int64_t waited_ns);
/* With the caller's stack, unless the wait is resumed or bare. Its text follows @event in memory. */
bool rs_wait_stacks_write_wait (RsThreadState *thread, const RsWaitEvent *event);
/* The same for a waker, if it can be afforded. */
void rs_wait_stacks_write_wake (RsThreadState *thread, RsStamp stamp, int64_t now_ns, int64_t waited_ns);
