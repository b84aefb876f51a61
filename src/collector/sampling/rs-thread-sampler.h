/* One thread's sampling: gathers the facts for rs_choose_sampler (), runs what that chooses, and weighs the
 * samples. G_MESSAGES_DEBUG=ringside-sampler explains each choice. */
#pragma once

#include "collector/follow/rs-live-thread.h"
#include "collector/sampling/rs-samplers.h"

G_BEGIN_DECLS

typedef struct RsThreadSampler RsThreadSampler;

RsThreadSampler *rs_thread_sampler_new (RsSamplers *samplers, RsLiveThread *thread);
void rs_thread_sampler_free (RsThreadSampler *self, gboolean exited);

/* Forgets what it has seen of the thread, and closes its perf event: after an exec, a pause or new settings.
 */
void rs_thread_sampler_reset (RsThreadSampler *self);
/* When libringside announces the thread, and with NULL before the slot is freed. It also resets. */
void rs_thread_sampler_set_slot (RsThreadSampler *self, RsThreadSlot *slot);
/* Before modules are closed. */
void rs_thread_sampler_forget_modules (RsThreadSampler *self);

/* After each poll of the thread. */
void rs_thread_sampler_update (RsThreadSampler *self, gboolean has_run);
/* For each wait that a poll finds. */
void rs_thread_sampler_note_wait (RsThreadSampler *self, const RsReading *reading, const RsWalk *walk);
/* Whether the thread is in a ptrace stop only because we sample it. */
gboolean rs_thread_sampler_holds (const RsThreadSampler *self);

/* Takes in what its perf event has buffered, and closes one that libringside no longer allows. */
void rs_thread_sampler_drain (RsThreadSampler *self);
/* For a record that rs_sample_record_parse () accepted. Returns how its walk ended; RS_WALK_ROOT if the
 * sample was not used. */
RsWalkEnd rs_thread_sampler_take_record (RsThreadSampler *self, const RsSampleRecord *record,
                                         const guint8 *const areas[RS_MAX_STACK_AREAS]);
/* For an RS_STOP_TICK. It ends the stop as soon as it has read the stack. */
void rs_thread_sampler_take_stop (RsThreadSampler *self, const RsRegisters *registers);

G_END_DECLS
