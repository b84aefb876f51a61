/* Recovers a frame pointer that the kernel does not tell, as for a blocked thread.
 *
 * A stack is full of return addresses from calls that ended long ago, so a word that looks like one proves
 * nothing. The function's prologue says where its frame record is, or the least distance to it; the call
 * before the return address there must then lead to the function, and the callers must fit likewise. */
#pragma once

#include "collector/unwind/rs-generated-code.h"
#include "collector/unwind/rs-stack-memory.h"
#include "collector/unwind/rs-unwind-rule.h"

G_BEGIN_DECLS

typedef struct
{
  RsLocation location;
  guint64 return_address; /* Into this frame, in the process. */
} RsTrialFrame;

/* Unwinds from @registers without any further recovery. Returns how many frames it wrote to @out_frames, and
 * 0 if the walk runs into nonsense. */
typedef guint (*RsTrialWalkFunc) (RsRegisters registers, RsTrialFrame *out_frames, guint max_frames,
                                  gpointer user_data);

/* What a recovery borrows from the walk that needs it. */
typedef struct
{
  RsStackMemory *memory;
  RsGeneratedCode *generated_code;
  RsTrialWalkFunc trial_walk;
  gpointer user_data;
} RsRecovery;

/* @frame is in a function whose CFA is at the end of its frame record. */
gboolean rs_recover_frame_pointer (const RsRecovery *recovery, const RsWalkFrame *frame,
                                   guint64 *out_frame_pointer);

G_END_DECLS
