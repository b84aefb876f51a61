/* Steps over the frames of a JVM's generated code, and notes what each was running. A step counts only if it
 * arrives at a return address. */
#pragma once

#include "collector/runtimes/hotspot/rs-hotspot-code.h"
#include "collector/unwind/rs-frame-stepper.h"

G_BEGIN_DECLS

/* The notes that it leaves on frames are RsHotspotPlaces. */
typedef struct
{
  RsFrameStepper stepper;
  const RsElf *elf;
  guint64 bias;
  gboolean has_layout;
  gint64 next_try_ns; /* For the layout. */
  gboolean is_unknown_version;
  RsHotspotLayout layout;
  RsHotspotEpoch epoch;
  RsHotspotMethods *methods;
  RsHotspotMethods *retired_methods; /* Or NULL. A walk may still refer to their places. */
  RsHotspotCode *code;               /* NULL until the JVM has started. */
  guint64 call_stub_return;
} RsHotspotFrames;

/* @elf is libjvm.so. */
void rs_hotspot_frames_init (RsHotspotFrames *self, const RsElf *elf, guint64 bias);
void rs_hotspot_frames_clear (RsHotspotFrames *self);
/* Between walks. Forgets all methods if there are too many, as in a program that makes classes without end.
 */
void rs_hotspot_frames_limit_memory (RsHotspotFrames *self);

G_END_DECLS
