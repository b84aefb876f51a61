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

/* A sample of the CPU timer. */
typedef struct
{
  const RsWalk *walk;
  gint64 weight_ns;
  guint64 n_faults; /* The thread's since its birth; 0 if unknown. */
  gboolean ends_call;
  gboolean may_end_fault;
} RsTick;

RsThreadEvents *rs_thread_events_new (RsEventWeights *weights, RsLiveThread *thread, gint64 tick_ns);
/* Writes what is left. */
void rs_thread_events_free (RsThreadEvents *self);

/* Takes in the samples of its perf events from before that time. It walks their stacks. */
void rs_thread_events_drain (RsThreadEvents *self, gint64 end_ns);
/* After a poll that found it to have run. With @prefers_ticks, page faults are estimated even where they are
 * sampled, as when the kernel's copy of the stack lacks a script's frames. */
void rs_thread_events_update (RsThreadEvents *self, gboolean prefers_ticks);
/* In a stop of the ptrace sampler, before its walk: drains, and returns the tick's count of faults. */
guint64 rs_thread_events_read_stopped (RsThreadEvents *self);
/* After a drain up to its time. */
void rs_thread_events_note_tick (RsThreadEvents *self, const RsTick *tick);
/* Before its process gets a new image. */
void rs_thread_events_leave_image (RsThreadEvents *self);

G_END_DECLS
