/* Detects aliasing in a thread that never blocks, such as one that spins until a deadline, and confirms it in
 * one that does.
 *
 * It keeps the return addresses of one sample, and where on the stack they lay. The collector can read those
 * words at any moment without disturbing the thread. If ticks find them in place more often than probes at
 * random times do, the ticks are biased. A stale return address can hide a bias, but cannot suggest a false
 * one.
 */
#pragma once

#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

typedef struct RsProbeAliasing RsProbeAliasing;

typedef enum
{
  RS_ALIASING_OPEN,
  RS_ALIASING_SUSPECT, /* More probes would soon tell. */
  RS_ALIASING_LIKELY,  /* Enough where the thread's waits say the same. */
  RS_ALIASING_BIASED,
  RS_ALIASING_FAIR, /* As far as this sample can show, so another should be tried. */
} RsAliasingVerdict;

/* For a @walk of @stack. NULL if it has no return address there. Free it with g_free (). */
RsProbeAliasing *rs_probe_aliasing_new (const RsWalk *walk, const RsStackArea *stack);

/* At a random time, while the thread runs. */
void rs_probe_aliasing_probe (RsProbeAliasing *self, gint64 time_ns, RsReadMemoryFunc read,
                              gpointer user_data);
/* @stack is NULL if the tick is not to be compared with the probe before it. */
void rs_probe_aliasing_note_tick (RsProbeAliasing *self, gint64 time_ns, const RsStackArea *stack);
RsAliasingVerdict rs_probe_aliasing_judge (const RsProbeAliasing *self);

G_END_DECLS
