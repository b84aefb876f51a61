/* Notices when a thread that never blocks keeps step with the kernel's tick, as one that spins until a
 * deadline does.
 *
 * It keeps the return addresses of one sample, and where on the stack they lay. The collector can read those
 * words at any moment without disturbing the thread. If ticks find them in place more often than looks at
 * random times do, the ticks are not fair. A word that outlives its call can only hide that, never feign it.
 */
#pragma once

#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

typedef struct RsProbeAliasing RsProbeAliasing;

typedef enum
{
  RS_PHASE_OPEN,
  RS_PHASE_SUSPECT, /* More looks would soon tell. */
  RS_PHASE_BIASED,
  RS_PHASE_FAIR, /* As far as this sample can show, so another should be tried. */
} RsPhaseVerdict;

/* For a @walk of @stack. NULL if it has no return address there. Free it with g_free (). */
RsProbeAliasing *rs_probe_aliasing_new (const RsWalk *walk, const RsStackArea *stack);

/* At a random time, while the thread runs. */
void rs_probe_aliasing_look (RsProbeAliasing *self, gint64 time_ns, RsReadMemoryFunc read,
                             gpointer user_data);
/* @stack is NULL unless the thread has run without a break since the tick before. */
void rs_probe_aliasing_note_tick (RsProbeAliasing *self, gint64 time_ns, const RsStackArea *stack);
RsPhaseVerdict rs_probe_aliasing_judge (const RsProbeAliasing *self);

G_END_DECLS
