/* The one way from a followed thread's registers and memory to a stack of the profile, in two steps.
 *
 * Walking first takes in the thread's events up to that time, which may walk other stacks and flush the
 * output. Symbolizing does neither, so the walk stays as it is for as long as its caller reads it. */
#pragma once

#include "collector/follow/rs-live-thread.h"

G_BEGIN_DECLS

/* For a stack that the kernel has copied, and that the thread has left since. A script's frames are added as
 * far as they can still be told. The result lasts until the next walk of any thread. */
const RsWalk *rs_thread_walk (RsLiveThread *thread, RsUnwindInput *input);
/* For a thread that is blocked or stopped, whose stack is read in place. */
const RsWalk *rs_thread_walk_in_place (RsLiveThread *thread, const RsRegisters *registers, gint64 time_ns);
/* For a running thread that cannot be sampled: no native frames, but its script's as they are now. NULL
 * unless its runtime keeps them on the heap. */
const RsWalk *rs_thread_walk_chain (RsLiveThread *thread);
/* For a record that rs_sample_record_parse () accepted. */
const RsWalk *rs_thread_walk_record (RsLiveThread *thread, const RsSampleRecord *sample,
                                     const guint8 *const areas[RS_MAX_STACK_AREAS]);

/* With the script's frames, and the scopes that were open at the walk's time, among the frames. */
RsStackIndex rs_thread_symbolize (RsLiveThread *thread, const RsWalk *walk);
/* The same for a walk that is no sample of time, and so says nothing of what the thread does now. */
RsStackIndex rs_thread_symbolize_aside (RsLiveThread *thread, const RsWalk *walk, gboolean is_estimate);

G_END_DECLS
