/* Chooses how a thread is sampled. docs/sampling.md describes the samplers. */
#pragma once

#include "collector/options/rs-record-options.h"

G_BEGIN_DECLS

typedef enum
{
  RS_SAMPLER_KIND_NONE,
  RS_SAMPLER_KIND_TIMER,       /* libringside's CPU timer, at the kernel's tick. */
  RS_SAMPLER_KIND_PERF_SIGNAL, /* A perf event that raises libringside's signal. */
  RS_SAMPLER_KIND_PERF_BUFFER, /* A perf event for which the kernel copies the stack. */
  RS_SAMPLER_KIND_PTRACE,      /* A CPU timer whose signal we take as the thread's tracer. */
  RS_N_SAMPLER_KINDS,
} RsSamplerKind;

extern const char *const rs_sampler_kind_names[RS_N_SAMPLER_KINDS];

typedef struct
{
  RsSampler requested;
  gboolean wants_stacks;
  gboolean library_may_come; /* It is too early to say that libringside will not announce the thread. */
  gboolean has_timer;
  gboolean signal_is_lost;    /* libringside's signal does not reach its handler. */
  gboolean signal_is_private; /* libringside does not let a perf event raise it. */
  gboolean is_above_tick;     /* The rate that was asked for. */
  gboolean is_aliased;        /* The thread's work keeps step with the tick. */
  gboolean is_idle;
  gboolean needs_live_memory; /* A copy of 64 KB of its stack is not enough. */
  gboolean can_be_probed;
  gboolean
      probes_disagree; /* With the ticks, or there are no ticks. Aliasing often leaves the shares right. */
  gboolean perf_is_refused;
  gboolean ptrace_is_refused;
  gboolean ptrace_is_stuck; /* It has given no timer for long, though it still may. */
} RsSamplerFacts;

/* What the user is to be warned of. */
typedef enum
{
  RS_SHORTFALL_NONE,
  RS_SHORTFALL_UNSAMPLED,
  RS_SHORTFALL_TICK_RATE,
  RS_SHORTFALL_ALIASED,
} RsShortfall;

typedef struct
{
  RsSamplerKind kind;
  const char *reason; /* For debugging. */
  RsShortfall shortfall;
  gboolean probes; /* Stack probes give the samples, and the ticks only serve them; see rs-stack-probe.h. */
} RsSamplerChoice;

RsSamplerChoice rs_choose_sampler (const RsSamplerFacts *facts);

G_END_DECLS
