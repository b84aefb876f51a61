/* Estimates where a running thread is, at any moment, without stopping it.
 *
 * Where a thread's work aliases with the tick and perf events are refused, nothing can interrupt it between
 * ticks without the risk of cutting a system call short. But its stack can be read. Whole stacks, from ticks
 * and waits, say where each frame keeps its callee's return address. A probe follows those slots from the
 * root inwards, and so finds the calls that were last made.
 *
 * A return address outlives its call, so a probe cannot tell a function's own time from its last callee's.
 * It takes that share from the ticks. Hence its stacks are estimates, though each call in them was made. */
#pragma once

#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

typedef struct RsStackProbe RsStackProbe;

RsStackProbe *rs_stack_probe_new (void);
void rs_stack_probe_free (RsStackProbe *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsStackProbe, rs_stack_probe_free)

/* Keeps a copy of @walk, which is of a tick or else of a wait. Its modules must outlive the probe. */
void rs_stack_probe_learn (RsStackProbe *self, const RsWalk *walk, gboolean is_tick);
/* NULL if the stack says nothing. The result lasts until the next call. */
const RsWalk *rs_stack_probe_take (RsStackProbe *self, RsAddressSpace *space, gint64 time_ns,
                                   RsReadMemoryFunc read, gpointer user_data);

G_END_DECLS
