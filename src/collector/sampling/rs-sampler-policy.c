#include "collector/sampling/rs-sampler-policy.h"

const char *const rs_sampler_kind_names[] = { "none", "timer", "perf signal", "perf buffer", "ptrace" };

static RsSamplerChoice
give_up (const char *reason)
{
  return (RsSamplerChoice){ RS_SAMPLER_KIND_NONE, reason, RS_SHORTFALL_UNSAMPLED };
}

/* For a sampler that can fire only at the kernel's tick. */
static RsSamplerChoice
keep_to_tick (const RsSamplerFacts *facts, RsSamplerKind kind, const char *reason)
{
  RsSamplerChoice choice = { kind, reason,
                             .probes = facts->is_aliased && facts->can_be_probed && facts->probes_disagree };

  if (kind == RS_SAMPLER_KIND_PTRACE && facts->ptrace_is_stuck)
    choice.shortfall = RS_SHORTFALL_UNSAMPLED;
  else if (facts->is_aliased && !facts->can_be_probed)
    choice.shortfall = RS_SHORTFALL_ALIASED;
  else if (facts->is_above_tick)
    choice.shortfall = RS_SHORTFALL_TICK_RATE;
  return choice;
}

/* A buffer counts as locked memory, and has to be read often. */
static RsSamplerChoice
choose_perf_buffer (const RsSamplerFacts *facts, const char *reason)
{
  if (facts->is_idle)
    return (RsSamplerChoice){ RS_SAMPLER_KIND_NONE, "it is idle" };
  return (RsSamplerChoice){ RS_SAMPLER_KIND_PERF_BUFFER, reason };
}

static RsSamplerChoice
choose_with_library (const RsSamplerFacts *facts)
{
  const char *reason = facts->is_aliased ? "it aliases with the tick" : "the rate is above the tick";

  if ((!facts->is_aliased && !facts->is_above_tick) || facts->is_idle)
    return (RsSamplerChoice){ RS_SAMPLER_KIND_TIMER, "libringside serves it" };
  if (facts->perf_is_refused)
    return keep_to_tick (facts, RS_SAMPLER_KIND_TIMER, "perf events are refused");
  if (facts->signal_is_private)
    return choose_perf_buffer (facts, reason);
  return (RsSamplerChoice){ RS_SAMPLER_KIND_PERF_SIGNAL, reason };
}

static RsSamplerChoice
choose_from_outside (const RsSamplerFacts *facts)
{
  gboolean ptrace_is_better =
      facts->needs_live_memory && !facts->ptrace_is_refused && !facts->ptrace_is_stuck;

  if (!facts->perf_is_refused && !ptrace_is_better)
    return choose_perf_buffer (facts, facts->has_timer ? "the timer's signal does not reach it"
                                                       : "it has no timer of libringside's");
  if (facts->ptrace_is_refused)
    return give_up ("perf events and ptrace are refused");
  return keep_to_tick (facts, RS_SAMPLER_KIND_PTRACE,
                       facts->perf_is_refused ? "perf events are refused"
                                              : "a copy of its stack is not enough");
}

RsSamplerChoice
rs_choose_sampler (const RsSamplerFacts *facts)
{
  if (!facts->wants_stacks)
    return (RsSamplerChoice){ RS_SAMPLER_KIND_NONE, "its stacks are not wanted" };
  if (facts->requested == RS_SAMPLER_KERNEL)
    return facts->perf_is_refused ? give_up ("perf events are refused")
                                  : choose_perf_buffer (facts, "it was asked for");
  if (facts->requested == RS_SAMPLER_PTRACE)
    return facts->ptrace_is_refused ? give_up ("ptrace is refused")
                                    : keep_to_tick (facts, RS_SAMPLER_KIND_PTRACE, "it was asked for");
  if (!facts->has_timer && facts->library_may_come)
    return (RsSamplerChoice){ RS_SAMPLER_KIND_NONE, "libringside may yet start" };
  if (facts->requested == RS_SAMPLER_TIMER)
    return facts->has_timer ? (RsSamplerChoice){ RS_SAMPLER_KIND_TIMER, "it was asked for" }
                            : give_up ("it has no timer of libringside's");
  return facts->has_timer && !facts->signal_is_lost ? choose_with_library (facts)
                                                    : choose_from_outside (facts);
}
