/* Recovers a frame pointer that the kernel does not tell, as for a blocked thread.
 *
 * A stack is full of return addresses from calls that ended long ago, so a word that looks like one proves
 * nothing. The function's prologue says where its frame record is, or the least distance to it; the call
 * before the return address there must then lead to the function, and the callers must fit likewise. */
#pragma once

#include "collector/unwind/rs-stack-memory.h"
#include "collector/unwind/rs-unwind-rule.h"

G_BEGIN_DECLS

/* Whether @return_address follows a call. For code without a module that cannot be seen, and it is TRUE. */
gboolean rs_follows_call (RsLocation return_address);

/* Walks on from @registers by the cached rules. Returns how many frames it wrote to @out_frames. */
typedef guint (*RsPeekFunc) (RsRegisters registers, RsWalkFrame *out_frames, guint max_frames,
                             gpointer user_data);

/* @frame is in a function whose rule has its CFA two words above the frame pointer. */
gboolean rs_recover_frame_pointer (RsStackMemory *memory, const RsWalkFrame *frame, RsPeekFunc peek,
                                   gpointer user_data, guint64 *out_frame_pointer);

G_END_DECLS
