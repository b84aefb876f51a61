/* How much CPU time each of a thread's samples stands for, before the ledger scales them to its clock.
 * Arithmetic alone. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct
{
  gint64 tick_ns;         /* The kernel's. */
  gint64 timer_period_ns; /* Of a CPU timer, which cannot fire between ticks. */
  gint64 period_ns;       /* Of perf events and probes. */
  gint64 interval_ns;     /* As the user asked. */
  gboolean is_above_tick;
} RsSamplingRate;

/* @hz is 0 for the tick. */
RsSamplingRate rs_sampling_rate_for (int hz, gint64 tick_ns);

typedef struct
{
  gint64 tick_ns; /* When the timer last fired, and the thread's clock then. */
  gint64 tick_cpu_ns;
  guint waits_since_tick;
  gboolean ran_through; /* It did not block between the last two ticks. */

  gint64 signal_cpu_ns; /* The thread's clock at its last sample of any kind. */
  gint64 unclaimed_ns;  /* CPU time that no sample has been weighed with. */
} RsSampleWeigher;

RsSampleWeigher rs_sample_weigher_new (gint64 time_ns, gint64 cpu_ns);
/* For every tick of a CPU timer. It @ends_call if the thread is just back from a system call. A sample that
 * @follows_rest, the pause after a deep stack, stands for all the time since the last. */
gint64 rs_sample_weigher_weigh_tick (RsSampleWeigher *self, const RsSamplingRate *rate, gint64 time_ns,
                                     gint64 cpu_ns, gboolean ends_call, gboolean follows_rest);
/* For a perf event that sees only user time. */
gint64 rs_sample_weigher_weigh_perf_signal (const RsSampleWeigher *self, const RsSamplingRate *rate,
                                            gint64 cpu_ns, gboolean follows_rest);
/* After either, with the weight that was used, which may be 0. */
void rs_sample_weigher_claim (RsSampleWeigher *self, const RsSamplingRate *rate, gint64 cpu_ns,
                              gint64 weight_ns);

G_END_DECLS
