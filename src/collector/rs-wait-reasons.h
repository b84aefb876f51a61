/* Says why a thread is blocked, and for whom, from its system call and the C library's own records. Nothing
 * is wrapped, so locks cost the program nothing more. */
#pragma once

#include "collector/rs-live-thread.h"

G_BEGIN_DECLS

/* Fills in all that follows from @wait's stack, which came from @walk, and the thread's call. */
void rs_wait_explain (RsThreadWait *wait, RsLiveThread *thread, const RsWalk *walk);
/* A lock can pass on while this thread sleeps. TRUE if it has. */
gboolean rs_wait_update_holder (RsThreadWait *wait, RsLiveThread *thread);

G_END_DECLS
