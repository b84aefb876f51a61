/* What the two halves of RsThreadSampler share: one chooses the sampler, and the other takes the samples. */
#pragma once

#include "collector/account/rs-aliasing-by-probes.h"
#include "collector/account/rs-aliasing-by-waits.h"
#include "collector/sampling/rs-perf-event.h"
#include "collector/sampling/rs-sampler-policy.h"
#include "collector/sampling/rs-stack-probe.h"
#include "collector/sampling/rs-thread-events.h"
#include "collector/sampling/rs-thread-sampler.h"

G_BEGIN_DECLS

struct RsThreadSampler
{
  RsSamplers *samplers;
  const RsSamplingRate *rate;
  RsLiveThread *thread;
  RsThreadSlot *slot;     /* Or NULL. */
  guint used;             /* A bit for each RsSamplerKind that it has had, and the next for probes. */
  RsThreadEvents *events; /* NULL without --event. */

  RsSamplerChoice choice;
  RsShortfall reported;
  RsSampleWeigher weigher;
  RsPerfEvent *event;
  RsStackProbe *probe;

  /* Evidence for the choice. */
  RsWaitAliasing wait_aliasing;
  RsProbeAliasing *probe_aliasing; /* Or NULL. */
  gint64 silent_user_ns;           /* The thread's user time when the signal seemed overdue; else negative. */
  gboolean signal_is_lost;
  guint n_cut_stacks;   /* That were too long for a perf event's copy. */
  gint64 period_cpu_ns; /* The thread's clock when that event's period was last varied. */
  int perf_error;
  RsPtraceStatus ptrace_status;
  int ptrace_error;
  guint ptrace_tries;   /* Polls at which ptrace was chosen, but was not sampling. */
  gint64 ptrace_cpu_ns; /* The thread's clock when that was last sampling, or began. */
};

/* Reads the running thread's stack from outside, as far as aliasing is suspected or found. */
void rs_thread_sampler_probe (RsThreadSampler *self);
gboolean rs_thread_sampler_probes_disagree (const RsThreadSampler *self);
void rs_thread_sampler_drain_buffer (RsThreadSampler *self);
/* Names a sampler in the thread's row. RS_N_SAMPLER_KINDS stands for probes. */
void rs_thread_sampler_note_use (RsThreadSampler *self, RsSamplerKind kind);

G_END_DECLS
