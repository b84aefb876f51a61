/* Recovers the registers that the kernel does not tell of a blocked thread: the frame pointer and the link
 * register.
 *
 * A stack is full of return addresses from calls that ended long ago, so a word that looks like one proves
 * nothing. It must lie where its function's frame has it, the call before it must lead to that function, and
 * the callers must fit likewise. */
#pragma once

#include "collector/unwind/rs-generated-code.h"
#include "collector/unwind/rs-stack-memory.h"
#include "collector/unwind/rs-unwind-rule.h"
#include "symbols/rs-location.h"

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
  RsUnwindRule (*find_rule) (RsLocation location, gpointer user_data);
  gpointer user_data;
} RsRecovery;

/* @frame is in a function whose CFA is found from its frame record. */
gboolean rs_recover_frame_pointer (const RsRecovery *recovery, const RsWalkFrame *frame,
                                   guint64 *out_frame_pointer);

/* The caller of a function that has its return address only in the link register. */
typedef struct
{
  /* Its call; or its start, if any of several calls may be the one; or no place, if nothing tells the
   * function. */
  RsLocation location;
  RsUnwindRule rule;
  guint64 frame_pointer; /* If the rule needs it. */
} RsRecoveredCaller;

gboolean rs_recover_caller (const RsRecovery *recovery, RsLocation leaf, guint64 cfa,
                            RsRecoveredCaller *out_caller);

/* ---- For those two ---- */

/* Whether a call leads to a given function. */
typedef enum
{
  RS_LINK_REFUTED,
  RS_LINK_POSSIBLE, /* Through a pointer whose value is gone. */
  RS_LINK_PROVED,
} RsLink;

/* Whether the call before @return_address led to the function at @location. */
RsLink rs_recovery_check_link (const RsRecovery *recovery, guint64 return_address, RsLocation location);
gboolean rs_recovery_callers_fit (const RsRecovery *recovery, guint64 frame_pointer);
/* Where the pointer at @slot leads. @out_bias is what the loader added to the addresses of that module. */
gboolean rs_recovery_read_slot (RsStackMemory *memory, guint64 slot, RsLocation *out_target,
                                guint64 *out_bias);

static inline RsSlice
rs_get_code_between (RsModule *module, guint64 start, guint64 end)
{
  return rs_slice_cut (rs_location_get_code ((RsLocation){ module, start }), 0, end - start);
}

G_END_DECLS
