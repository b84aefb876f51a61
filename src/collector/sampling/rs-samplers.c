#include "collector/sampling/rs-samplers.h"

#include <glib/gi18n.h>
#include <time.h>

#include "collector/sampling/rs-perf-event.h"
#include "collector/sampling/rs-sampler-policy.h"

static gint64
get_interval (const RsSamplingRate *rate)
{
  return rate->timer_period_ns > rate->tick_ns ? rate->timer_period_ns : 1;
}

RsSamplers *
rs_samplers_new (RsRoster *roster)
{
  RsSamplers *self = g_new0 (RsSamplers, 1);
  struct timespec tick;

  clock_getres (CLOCK_MONOTONIC_COARSE, &tick);
  self->roster = roster;
  self->rate.tick_ns = tick.tv_nsec;
  self->ptrace = rs_ptrace_sampler_new (tick.tv_nsec);
  self->round_interval_ns = G_MAXINT64;
  rs_samplers_apply_rate (self);
  return self;
}

void
rs_samplers_free (RsSamplers *self)
{
  rs_ptrace_sampler_free (self->ptrace);
  g_clear_pointer (&self->events, rs_event_weights_free);
  g_free (self);
}

gboolean
rs_samplers_start_events (RsSamplers *self, RsSayFunc say, GError **error)
{
  g_autofree char *notice = NULL;

  if (self->roster->options->events == 0)
    return TRUE;
  self->events = rs_event_weights_new (self->roster, &notice, error);
  if (notice != NULL)
    say (notice, FALSE);
  return self->events != NULL;
}

void
rs_samplers_finish_events (RsSamplers *self)
{
  if (self->events != NULL)
    rs_event_weights_finish (self->events);
}

void
rs_samplers_apply_rate (RsSamplers *self)
{
  const RsRecordOptions *options = self->roster->options;
  RsBuilder *builder = self->roster->profile->builder;
  gboolean keeps_to_tick = options->sampler == RS_SAMPLER_TIMER || options->sampler == RS_SAMPLER_PTRACE;

  self->rate = rs_sampling_rate_for (options->rate, self->rate.tick_ns);
  rs_ptrace_sampler_set_interval (self->ptrace, get_interval (&self->rate));
  rs_builder_peek (builder)->meta.interval_ns =
      keeps_to_tick ? self->rate.timer_period_ns : self->rate.interval_ns;
  if (self->rate.is_above_tick && keeps_to_tick)
    rs_builder_add_warning (builder, N_ ("The timer cannot sample faster than the kernel’s tick, %d Hz"),
                            (int) ((RS_NS_PER_S + self->rate.tick_ns / 2) / self->rate.tick_ns));
  self->rate.is_above_tick &= !keeps_to_tick;
}

gint64
rs_samplers_get_timer_interval (const RsSamplers *self)
{
  RsSampler requested = self->roster->options->sampler;

  return requested == RS_SAMPLER_KERNEL || requested == RS_SAMPLER_PTRACE ? 0 : get_interval (&self->rate);
}

gboolean
rs_samplers_will_need_ptrace (const RsSamplers *self, gboolean has_library)
{
  RsSamplerFacts facts = { self->roster->options->sampler, .wants_stacks = TRUE, .has_timer = has_library };

  /* The first perf event on a machine takes milliseconds to open, so it is tried only where it matters. */
  facts.perf_is_refused =
      facts.requested == RS_SAMPLER_AUTO && !has_library && !rs_perf_events_are_allowed ();
  return rs_choose_sampler (&facts).kind == RS_SAMPLER_KIND_PTRACE;
}

gint64
rs_samplers_finish_round (RsSamplers *self)
{
  gint64 interval_ns = self->round_interval_ns;

  self->round_interval_ns = G_MAXINT64;
  return interval_ns;
}
