/* One thread's part in the weights of --event.
 *
 * A sample of a perf event stands for the events since the one before. The kernel also counts each thread's
 * page faults, for anybody to read. Those that no such sample explains go, as an estimate, to the ticks that
 * may have found the thread in a fault. */
#pragma once

#include "collector/follow/rs-live-thread.h"
#include "collector/sampling/rs-event-weights.h"

G_BEGIN_DECLS

typedef struct RsThreadEvents RsThreadEvents;

/* What a tick of the CPU timer interrupted. */
typedef enum
{
  RS_TICK_IN_USER_CODE,
  RS_TICK_IN_SYSTEM_CALL,
  RS_TICK_PERHAPS_IN_FAULT,
} RsTickPlace;

RsThreadEvents *rs_thread_events_new (RsEventWeights *weights, RsLiveThread *thread, gint64 tick_ns);
/* Writes what is left. */
void rs_thread_events_free (RsThreadEvents *self);

/* Takes in the samples of its perf events. */
void rs_thread_events_drain (RsThreadEvents *self);
/* After a poll that found it to have run. With @prefers_ticks, page faults are estimated even where they are
 * sampled, as when the kernel's copy of the stack lacks a script's frames. Returns whether ticks should be
 * taken in as soon as they come. */
gboolean rs_thread_events_update (RsThreadEvents *self, gboolean prefers_ticks);
void rs_thread_events_note_tick (RsThreadEvents *self, const RsWalk *walk, RsTickPlace place,
                                 gint64 weight_ns);
/* Before its process gets a new image. */
void rs_thread_events_leave_image (RsThreadEvents *self);

G_END_DECLS
