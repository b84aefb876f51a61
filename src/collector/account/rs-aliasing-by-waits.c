#include "collector/account/rs-aliasing-by-waits.h"

#include <math.h>

/* A verdict holds for this many ticks of CPU time. */
#define VERDICT_TICKS 64
#define WINDOW_TICKS 32
#define MAX_BURST_TICKS 8
/* Fewer waits than this are no rhythm. */
#define MIN_WAITS 5
/* Phases count as the same within this part of a tick. */
#define PHASE_BINS 32
#define NEAR_BINS 3

void
rs_wait_aliasing_init (RsWaitAliasing *self, gint64 tick_ns, gint64 cpu_ns)
{
  *self = (RsWaitAliasing){
    .tick_ns = tick_ns, .wait_cpu_ns = cpu_ns, .hit_cpu_ns = cpu_ns, .window_cpu_ns = cpu_ns
  };
}

/* By chance, N ticks of CPU time pass without a hit once in e^N tries. A thread that was never hit has had
 * only one try, so less proves it. */
gboolean
rs_wait_aliasing_misses_ticks (const RsWaitAliasing *self, gint64 cpu_ns)
{
  return self->waits_since_hit >= MIN_WAITS
         && cpu_ns - self->hit_cpu_ns > (self->ever_hit ? 9 : 4) * self->tick_ns;
}

static gboolean
is_hit_unfairly (const RsWaitAliasing *self, gint64 cpu_ns)
{
  double expected = (double) (cpu_ns - self->window_cpu_ns) / (double) self->tick_ns;

  return self->window_waits >= MIN_WAITS && fabs (self->window_hits - expected) > 3.5 * sqrt (expected) + 2;
}

static gboolean
has_repeating_phases (const RsWaitAliasing *self)
{
  guint n = MIN (self->n_phases, RS_WAIT_ALIASING_PHASES), matches = 0, near_misses = 0;
  gint64 span_ns = 0;
  double expected = n * (n - 1) / (double) PHASE_BINS;

  /* A burst that is shorter than a tick has fewer phases to choose from. */
  for (guint i = 0; i < n; i++)
    span_ns = MAX (span_ns, self->phases_ns[i]);
  span_ns = CLAMP (MAX (span_ns, self->burst_ns), 1, self->tick_ns);
  for (guint i = 0; i < n; i++)
    for (guint j = 0; j < i; j++)
      {
        gint64 bins = ABS (self->phases_ns[i] - self->phases_ns[j]) * PHASE_BINS / span_ns;

        matches += bins == 0;
        near_misses += bins > 0 && bins <= NEAR_BINS;
      }
  /* Bursts of mixed lengths crowd the early phases, without any rhythm. */
  expected = MAX (expected, (double) near_misses / NEAR_BINS);
  return matches > expected + 4 * sqrt (expected) + 3;
}

void
rs_wait_aliasing_note_bias (RsWaitAliasing *self, gint64 cpu_ns)
{
  self->biased_until_ns = cpu_ns + VERDICT_TICKS * self->tick_ns;
}

static void
judge (RsWaitAliasing *self, gint64 cpu_ns, gboolean biased)
{
  if (biased || is_hit_unfairly (self, cpu_ns))
    rs_wait_aliasing_note_bias (self, cpu_ns);
  if (cpu_ns - self->window_cpu_ns > WINDOW_TICKS * self->tick_ns)
    {
      self->window_cpu_ns = cpu_ns;
      self->window_hits = self->window_waits = 0;
    }
}

void
rs_wait_aliasing_note_wait (RsWaitAliasing *self, gint64 cpu_ns)
{
  self->burst_ns = cpu_ns - self->wait_cpu_ns;
  self->wait_cpu_ns = cpu_ns;
  self->waits_since_hit++;
  self->window_waits++;
  judge (self, cpu_ns, rs_wait_aliasing_misses_ticks (self, cpu_ns));
}

void
rs_wait_aliasing_note_hit (RsWaitAliasing *self, gint64 cpu_ns)
{
  /* In a burst of many ticks, one more or less at either end matters little. */
  gboolean has_phase = self->waits_since_hit > 0 && self->burst_ns < MAX_BURST_TICKS * self->tick_ns;

  if (has_phase)
    self->phases_ns[self->n_phases++ % RS_WAIT_ALIASING_PHASES] = cpu_ns - self->wait_cpu_ns;
  self->hit_cpu_ns = cpu_ns;
  self->waits_since_hit = 0;
  self->ever_hit = TRUE;
  self->window_hits++;
  judge (self, cpu_ns, has_phase && has_repeating_phases (self));
}
