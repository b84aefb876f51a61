#include "collector/account/rs-sample-weights.h"

/* No small multiple of this part of a tick is a round time, so no loop aliases with it. */
#define OFF_TICK_RATIO 0.618034
#define MAX_FAULT_PERIODS 16

RsSamplingRate
rs_sampling_rate_for (int hz, gint64 tick_ns)
{
  gint64 interval_ns = hz > 0 ? RS_NS_PER_S / hz : tick_ns, tolerance_ns = tick_ns / 50;
  RsSamplingRate rate = { tick_ns, interval_ns > tick_ns + tolerance_ns ? interval_ns : tick_ns, interval_ns,
                          interval_ns, interval_ns < tick_ns - tolerance_ns };

  if (!rate.is_above_tick && rate.timer_period_ns == tick_ns)
    rate.period_ns = (gint64) ((double) tick_ns * OFF_TICK_RATIO);
  return rate;
}

RsSampleWeigher
rs_sample_weigher_new (gint64 time_ns, gint64 cpu_ns)
{
  return (RsSampleWeigher){ .tick_ns = time_ns, .tick_cpu_ns = cpu_ns, .signal_cpu_ns = cpu_ns };
}

gint64
rs_sample_weigher_weigh_tick (RsSampleWeigher *self, const RsSamplingRate *rate, gint64 time_ns,
                              gint64 cpu_ns, gboolean ends_call, gboolean follows_rest)
{
  gint64 used_ns = cpu_ns - self->tick_cpu_ns, wall_ns = time_ns - self->tick_ns;
  gboolean is_one_burst = used_ns > wall_ns * 2 / 3 || self->waits_since_tick <= 1;

  self->ran_through = used_ns > wall_ns - wall_ns / 10;
  self->tick_ns = time_ns;
  self->tick_cpu_ns = cpu_ns;
  self->waits_since_tick = 0;
  if (follows_rest)
    return MAX (used_ns, rate->timer_period_ns);
  /* All the ticks of a long system call raise one signal, when it returns. */
  return ends_call && is_one_burst && used_ns > rate->timer_period_ns * 3 / 2 ? used_ns
                                                                              : rate->timer_period_ns;
}

/* The event misses system time. Ticks make up for system calls, and two ticks' worth is left for them. The
 * rest went to page faults, which belong to the code that was running. */
gint64
rs_sample_weigher_weigh_perf_signal (const RsSampleWeigher *self, const RsSamplingRate *rate, gint64 cpu_ns,
                                     gboolean follows_rest)
{
  gint64 unclaimed_ns = self->unclaimed_ns + cpu_ns - self->signal_cpu_ns;

  return CLAMP (unclaimed_ns - 2 * rate->tick_ns, rate->period_ns,
                follows_rest ? G_MAXINT64 : MAX_FAULT_PERIODS * rate->period_ns);
}

void
rs_sample_weigher_claim (RsSampleWeigher *self, const RsSamplingRate *rate, gint64 cpu_ns, gint64 weight_ns)
{
  /* The time of samples that were lost must not pass to all that follow. */
  self->unclaimed_ns = CLAMP (self->unclaimed_ns + cpu_ns - self->signal_cpu_ns - weight_ns,
                              -2 * rate->tick_ns, 2 * rate->tick_ns + MAX_FAULT_PERIODS * rate->period_ns);
  self->signal_cpu_ns = cpu_ns;
}
