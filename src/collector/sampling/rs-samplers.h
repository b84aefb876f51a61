/* What the samplers of all threads share: the rate, the ptrace sampler, and the pace that they need. */
#pragma once

#include "collector/account/rs-sample-weights.h"
#include "collector/follow/rs-roster.h"
#include "collector/sampling/rs-event-weights.h"
#include "collector/sampling/rs-ptrace-sampler.h"

G_BEGIN_DECLS

typedef struct
{
  RsRoster *roster;
  RsSamplingRate rate;
  RsPtraceSampler *ptrace;
  RsEventWeights *events;    /* NULL without --event. */
  gboolean is_over;          /* The recording is ending, so no sampler is started. */
  gboolean has_been_refused; /* Every sampler, for some thread. */
  guint n_buffers;           /* Of perf events. */
  gint64 round_interval_ns;  /* The longest that some sampler can bear, in this round. */
  gint64 last_new_wait_ns;
} RsSamplers;

RsSamplers *rs_samplers_new (RsRoster *roster);
void rs_samplers_free (RsSamplers *self);

/* For --event: before the program is started or attached to, and once no thread is followed any more. */
gboolean rs_samplers_start_events (RsSamplers *self, RsSayFunc say, GError **error);
void rs_samplers_finish_events (RsSamplers *self);

/* After the rate among the options has changed. */
void rs_samplers_apply_rate (RsSamplers *self);
/* For the session: see RsSession.interval_ns. */
gint64 rs_samplers_get_timer_interval (const RsSamplers *self);
/* Whether a program that we launch will need the ptrace sampler. */
gboolean rs_samplers_will_need_ptrace (const RsSamplers *self, gboolean has_library);

static inline void
rs_samplers_hasten_round (RsSamplers *self, gint64 interval_ns)
{
  self->round_interval_ns = MIN (self->round_interval_ns, interval_ns);
}

/* After each round of polls. Returns how soon, on average, the samplers need the next. */
gint64 rs_samplers_finish_round (RsSamplers *self);

G_END_DECLS
