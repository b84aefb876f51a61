/* The frames of code that the JVM has compiled. It has no unwind table and uses the frame pointer as any
 * other register, but each method's frame has one size, which its prologue tells. */
#pragma once

#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

typedef struct RsHotspotFrames RsHotspotFrames;

RsHotspotFrames *rs_hotspot_frames_new (void);
void rs_hotspot_frames_free (RsHotspotFrames *self);

/* How far above the stack pointer the return address lies at @pc, or -1 if this is other code. Unless that is
 * 0, the caller's frame pointer is the word below it. */
int rs_hotspot_frames_find_return_slot (RsHotspotFrames *self, const RsUnwindInput *input, guint64 pc,
                                        gboolean after_call);

G_END_DECLS
