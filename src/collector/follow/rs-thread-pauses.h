/* Makes markers of the times for which a runtime holds its script up, to collect garbage or to compile.
 *
 * Samples tell where a pause happened. Its times are the runtime's own if it keeps any; else they are
 * estimated from the samples, for a pause that is long enough to have had two. */
#pragma once

#include "collector/follow/rs-live-thread.h"

G_BEGIN_DECLS

/* For each stack of a thread whose image has a runtime, in order. @walk has its script frames. */
void rs_thread_pauses_note_stack (RsLiveThread *thread, const RsWalk *walk, RsStackIndex stack);
/* Writes what it has held back. */
void rs_thread_pauses_close_off (RsLiveThread *thread);

G_END_DECLS
