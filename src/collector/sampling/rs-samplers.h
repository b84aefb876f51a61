/* Chooses each thread's source of samples, as often as its behaviour changes, and runs the kernel and ptrace
 * sources. The timer serves wherever it can, since it sees system time and whole stacks and is never refused.
 */
#pragma once

#include "collector/account/rs-aliasing-by-probes.h"
#include "collector/account/rs-aliasing-by-waits.h"
#include "collector/account/rs-ledger.h"
#include "collector/rs-collector.h"
#include "collector/sampling/rs-perf-event.h"
#include "collector/sampling/rs-ptrace-sampler.h"
#include "recorder/protocol/rs-protocol.h"

G_BEGIN_DECLS

typedef struct RsLiveThread RsLiveThread;
typedef struct RsSamplers RsSamplers;

typedef enum
{
  RS_SOURCE_TIMER, /* Or nothing yet. */
  RS_SOURCE_PERF_SIGNAL,
  RS_SOURCE_PERF_BUFFER,
  RS_SOURCE_PTRACE,
  RS_SOURCE_REFUSED,
} RsSourceKind;

/* One thread's. */
typedef struct
{
  RsSourceKind kind;
  RsPerfEvent *event;
  gboolean has_timer;
  RsWaitAliasing cadence;
  RsProbeAliasing *phase_check; /* Or NULL. */
  gboolean ran_through;         /* From the tick before the last one to that. */

  gint64 signal_cpu_ns;  /* When libringside's handler last ran, */
  gint64 silent_user_ns; /* and the thread's user time when it seemed overdue; else negative. */
  gboolean deaf;         /* The signal does not reach it. */
  gint64 tick_ns;        /* When the timer last fired. */
  gint64 tick_cpu_ns;
  guint waits_since_tick;

  gint64 unclaimed_ns; /* CPU time that no signal has been weighed with. */

  gint64 stint_cpu_ns; /* When the event was last reviewed, */
  guint n_counted;     /* the samples that it has buffered since, */
  guint n_cut;         /* and those whose stack did not fit. */

  RsReading before_stop;
  RsReading at_stop; /* All zero once it has blocked since. */
  gint64 stop_weight_ns;
  int perf_error;
  guint n_refusals;
} RsSourceState;

RsSamplers *rs_samplers_new (RsCollector *collector);
void rs_samplers_free (RsSamplers *self);

/* After the rate among the options has changed. */
void rs_samplers_apply_rate (RsSamplers *self);
/* For the session: see RsSession.interval_ns. */
gint64 rs_samplers_get_timer_interval (const RsSamplers *self);
/* The CPU time that a timer sample stands for. */
gint64 rs_samplers_get_timer_period (const RsSamplers *self);
RsPtraceSampler *rs_samplers_get_tracer (RsSamplers *self);

/* Forgets all about the thread, and closes its event. */
void rs_samplers_reset (RsSamplers *self, RsLiveThread *thread);
/* Takes in what the thread's event has buffered. */
void rs_samplers_drain (RsSamplers *self, RsLiveThread *thread);
void rs_samplers_note_wait (RsLiveThread *thread, gint64 cpu_ns);
/* After each poll of the thread. */
void rs_samplers_update (RsSamplers *self, RsLiveThread *thread, gboolean has_run);
/* Every status from waitpid () must come here. */
void rs_samplers_handle_status (RsSamplers *self, pid_t tid, int status);
/* Last in each round of polls, @elapsed_ns after the one before: stops the threads that ptrace samples.
 * Returns how soon, on average, the sources need the next round. */
gint64 rs_samplers_finish_round (RsSamplers *self, gint64 elapsed_ns);

/* For every sample from libringside. FALSE if it is not to be used; else all but the stack is filled in. */
gboolean rs_samplers_weigh_record (RsSamplers *self, RsLiveThread *thread, const RsSampleRecord *record,
                                   const RsStackArea *stack, RsLedgerSample *out_sample);
/* For one that is used, with the same @stack: the innermost part of its copy. */
void rs_samplers_note_walk (RsSamplers *self, RsLiveThread *thread, const RsWalk *walk,
                            const RsStackArea *stack);

G_END_DECLS
