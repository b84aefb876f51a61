#include "collector/sampling/rs-samplers.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "collector/follow/rs-wait-reasons.h"
#include "collector/host/rs-permission-hint.h"
#include "collector/rs-collector-private.h"

/* No small multiple of this part of a tick is a round time, so no loop keeps step with it. */
#define OFF_TICK_RATIO 0.618034
/* How many periods may pass without a signal before the thread is suspected of not getting them. */
#define PATIENCE_PERIODS 3
#define USER_TIME_PROOF_NS (20 * RS_NS_PER_MS)
/* An idle thread gives up its buffer, which counts as locked memory, and stops hastening the polls. */
#define IDLE_NS RS_NS_PER_S
#define BUFFERED_NS (160 * RS_NS_PER_MS)
#define MAX_REFUSALS 20
#define STOPS_PER_CPU 3
#define MAX_FAULT_PERIODS 16
/* A perf event is reviewed after this many periods. */
#define STINT_PERIODS 24
/* Where it sees less than this share, the rest being system time, ptrace does better; as it does where this
 * many stacks were too long to copy. */
#define LEAST_USER_SHARE 0.6
#define MAX_CUT_STACKS 3

struct RsSamplers
{
  RsCollector *collector;
  RsSampler sampler;
  RsPtraceSampler *tracer;
  gint64 tick_ns;
  gint64 timer_period_ns;
  gint64 period_ns; /* Of the other sources. */
  gboolean above_tick;
  guint n_buffers;
  guint max_stops;

  GArray *due; /* The ids of the threads to stop in this round. */
  gint64 round_interval_ns;
  RsLiveThread *stopped;
  const RsWalk *stopped_walk;
};

static void on_stop (pid_t tid, const RsRegisters *registers, gint64 call, gboolean broken,
                     gpointer user_data);

void
rs_samplers_apply_rate (RsSamplers *self)
{
  RsCollector *collector = self->collector;
  int rate = collector->options->rate;

  self->period_ns = rate > 0 ? RS_NS_PER_S / rate : self->tick_ns;
  self->above_tick = self->period_ns < self->tick_ns - self->tick_ns / 50;
  self->timer_period_ns =
      self->period_ns > self->tick_ns + self->tick_ns / 50 ? self->period_ns : self->tick_ns;

  rs_builder_peek (collector->builder)->meta.interval_ns =
      self->sampler == RS_SAMPLER_TIMER ? self->timer_period_ns : self->period_ns;
  if (self->above_tick && self->sampler == RS_SAMPLER_TIMER)
    rs_builder_add_warning (collector->builder,
                            N_ ("The timer cannot sample faster than the kernel’s tick, %d Hz"),
                            (int) ((RS_NS_PER_S + self->tick_ns / 2) / self->tick_ns));
  if (!self->above_tick && self->timer_period_ns == self->tick_ns)
    self->period_ns = (gint64) ((double) self->tick_ns * OFF_TICK_RATIO);
}

RsSamplers *
rs_samplers_new (RsCollector *collector)
{
  RsSamplers *self = g_new0 (RsSamplers, 1);
  struct timespec tick;

  clock_getres (CLOCK_MONOTONIC_COARSE, &tick);
  self->collector = collector;
  self->sampler = collector->options->sampler;
  self->tracer = rs_ptrace_sampler_new (on_stop, self);
  self->tick_ns = tick.tv_nsec;
  self->max_stops = STOPS_PER_CPU * g_get_num_processors ();
  self->due = g_array_new (FALSE, FALSE, sizeof (pid_t));
  self->round_interval_ns = G_MAXINT64;
  rs_samplers_apply_rate (self);
  return self;
}

void
rs_samplers_free (RsSamplers *self)
{
  rs_ptrace_sampler_free (self->tracer);
  g_array_unref (self->due);
  g_free (self);
}

gint64
rs_samplers_get_timer_interval (const RsSamplers *self)
{
  if (self->sampler == RS_SAMPLER_KERNEL || self->sampler == RS_SAMPLER_PTRACE)
    return 0;
  return self->timer_period_ns > self->tick_ns ? self->timer_period_ns : 1;
}

gint64
rs_samplers_get_timer_period (const RsSamplers *self)
{
  return self->timer_period_ns;
}

RsPtraceSampler *
rs_samplers_get_tracer (RsSamplers *self)
{
  return self->tracer;
}

/* ---- Samples ---- */

/* The syscall instruction leaves its return address in rcx. */
static gboolean
returns_from_system_call (const RsSampleRecord *record)
{
  return record->registers[RS_REGISTER_RCX] == record->registers[RS_REGISTER_RIP];
}

static void
check_phase (RsSourceState *state, const RsSampleRecord *record, const RsStackArea *stack)
{
  RsPhaseVerdict verdict;

  rs_probe_aliasing_note_tick (state->phase_check, record->time_ns, state->ran_through ? stack : NULL);
  verdict = rs_probe_aliasing_judge (state->phase_check);
  if (verdict == RS_PHASE_BIASED)
    rs_wait_aliasing_note_bias (&state->cadence, record->cpu_ns);
  else if (verdict == RS_PHASE_FAIR)
    g_clear_pointer (&state->phase_check, g_free);
}

/* 0 if the sample is not to be used. */
static gint64
weigh_tick (RsSamplers *self, RsSourceState *state, const RsSampleRecord *record, const RsStackArea *stack)
{
  gint64 cpu_ns = record->cpu_ns - state->tick_cpu_ns, wall_ns = record->time_ns - state->tick_ns;
  gboolean from_kernel = returns_from_system_call (record);
  gboolean unbroken = cpu_ns > wall_ns * 2 / 3 || state->waits_since_tick <= 1;

  state->ran_through = cpu_ns > wall_ns - wall_ns / 10;
  if (state->phase_check != NULL)
    check_phase (state, record, stack);
  state->tick_ns = record->time_ns;
  state->tick_cpu_ns = record->cpu_ns;
  state->waits_since_tick = 0;
  if (self->timer_period_ns == self->tick_ns)
    rs_wait_aliasing_note_hit (&state->cadence, record->cpu_ns);

  /* Beside a perf signal, the timer makes up for the system calls that it cannot see. */
  if (state->kind == RS_SOURCE_PERF_SIGNAL
          ? !from_kernel
          : state->kind != RS_SOURCE_TIMER && state->kind != RS_SOURCE_REFUSED)
    return 0;
  /* All the ticks of a long system call raise one signal, when it returns. */
  if (from_kernel && unbroken && !state->deaf && cpu_ns > self->timer_period_ns * 3 / 2)
    return cpu_ns;
  return self->timer_period_ns;
}

gboolean
rs_samplers_weigh_record (RsSamplers *self, RsLiveThread *thread, const RsSampleRecord *record,
                          const RsStackArea *stack, RsLedgerSample *out_sample)
{
  RsSourceState *state = &thread->source;
  gint64 weight_ns;

  /* What neither signal accounts for went to page faults, which lie among the code that causes them. Some
   * is left for the timer to claim. */
  state->unclaimed_ns += record->cpu_ns - state->signal_cpu_ns;
  if (record->flags & RS_SAMPLE_DESCRIPTOR)
    weight_ns =
        CLAMP (state->unclaimed_ns - 2 * self->tick_ns, self->period_ns, MAX_FAULT_PERIODS * self->period_ns);
  else
    weight_ns = weigh_tick (self, state, record, stack);
  state->unclaimed_ns =
      state->kind == RS_SOURCE_PERF_SIGNAL ? MAX (state->unclaimed_ns - weight_ns, -2 * self->tick_ns) : 0;

  state->signal_cpu_ns = record->cpu_ns;
  state->silent_user_ns = -1;
  state->deaf = FALSE;
  *out_sample = (RsLedgerSample){ .time_ns = record->time_ns, .weight_ns = weight_ns };
  return weight_ns > 0;
}

void
rs_samplers_note_walk (RsSamplers *self, RsLiveThread *thread, const RsWalk *walk, const RsStackArea *stack)
{
  RsSourceState *state = &thread->source;

  /* Traced calls have other return addresses on the stack than in its copies. */
  if (state->phase_check == NULL && state->ran_through && state->kind == RS_SOURCE_TIMER
      && self->sampler == RS_SAMPLER_AUTO && self->collector->calls == NULL)
    state->phase_check = rs_probe_aliasing_new (walk, stack);
}

void
rs_samplers_note_wait (RsLiveThread *thread, gint64 cpu_ns)
{
  thread->source.waits_since_tick++;
  thread->source.at_stop = (RsReading){ 0 };
  rs_wait_aliasing_note_wait (&thread->source.cadence, cpu_ns);
}

static void
take_perf_sample (RsSamplers *self, RsLiveThread *thread, const RsPerfRecord *record)
{
  RsSymbolizer *symbolizer = self->collector->symbolizer;
  RsUnwindInput input = {
    .time_ns = record->time_ns, .registers = record->registers, .areas = &record->stack, .n_areas = 1
  };
  const RsWalk *walk = rs_image_walk (thread->process->image, &input);
  RsStackIndex stack = rs_events_intern_walk (thread, walk);

  thread->source.n_counted++;
  thread->source.n_cut += walk->end == RS_WALK_NO_MEMORY;
  if (record->n_kernel_frames > 0)
    stack = rs_symbolizer_append_kernel (symbolizer, stack, record->kernel_frames, record->n_kernel_frames);
  rs_live_thread_add_sample (thread, &(RsLedgerSample){ record->time_ns, self->period_ns, stack,
                                                        !rs_perf_event_sees_kernel (thread->source.event) });
}

void
rs_samplers_drain (RsSamplers *self, RsLiveThread *thread)
{
  RsImage *image = thread->process->image;
  RsPerfRecord record;

  while (thread->source.event != NULL && rs_perf_event_next (thread->source.event, &record))
    if (record.type == RS_PERF_LOSS)
      rs_builder_peek (self->collector->builder)->meta.lost_records += record.n_lost;
    else if (record.type == RS_PERF_SAMPLE && rs_live_thread_is_recorded (thread))
      take_perf_sample (self, thread, &record);
    else if (record.type == RS_PERF_MAPPING && image->slot == NULL)
      rs_address_space_map (image->space, &record.mapping, record.time_ns);
}

/* A thread that was woken and had no CPU yet stops on its way out of the wait, where it spends next to no
 * time. */
static gboolean
had_only_woken (const RsSourceState *state, gint64 call)
{
  RsState kind = rs_classify_call (call);

  if (state->at_stop.turns == state->before_stop.turns || kind == RS_STATE_BLOCKED)
    return FALSE;
  /* A read may well be work, unless it was seen to block. */
  return kind != RS_STATE_IO || state->before_stop.cpu_ns == state->cadence.wait_cpu_ns;
}

static void
on_stop (pid_t tid, const RsRegisters *registers, gint64 call, gboolean broken, gpointer user_data)
{
  RsSamplers *self = user_data;
  RsLiveThread *thread = rs_collector_find_thread (self->collector, tid);
  RsUnwindInput input = { .time_ns = rs_now_ns (),
                          .registers = *registers,
                          .read = rs_proc_read_memory,
                          .user_data = GINT_TO_POINTER (tid) };

  if (thread == NULL || thread->process->exec_ns != 0 || !rs_live_thread_is_recorded (thread))
    return;
  rs_proc_read_schedstat (&thread->schedstat, &thread->source.at_stop);
  if (broken && call != SYS_restart_syscall)
    thread->last_call = call;
  if (broken || had_only_woken (&thread->source, call))
    return;
  /* Names can take long to find, so they wait until the thread runs again. */
  self->stopped = thread;
  self->stopped_walk = rs_image_walk (thread->process->image, &input);
}

void
rs_samplers_handle_status (RsSamplers *self, pid_t tid, int status)
{
  self->stopped = NULL;
  rs_ptrace_sampler_handle_status (self->tracer, tid, status);
  if (self->stopped != NULL)
    rs_live_thread_add_sample (
        self->stopped, &(RsLedgerSample){ self->stopped_walk->time_ns, self->stopped->source.stop_weight_ns,
                                          rs_events_intern_walk (self->stopped, self->stopped_walk) });
}

/* ---- Choosing ---- */

static void
fall_back_to_timer (RsSamplers *self, RsLiveThread *thread)
{
  RsSourceState *state = &thread->source;

  rs_samplers_drain (self, thread);
  self->n_buffers -= state->kind == RS_SOURCE_PERF_BUFFER;
  g_clear_pointer (&state->event, rs_perf_event_free);
  state->kind = RS_SOURCE_TIMER;
}

void
rs_samplers_reset (RsSamplers *self, RsLiveThread *thread)
{
  fall_back_to_timer (self, thread);
  g_free (thread->source.phase_check);
  thread->source = (RsSourceState){ .signal_cpu_ns = thread->cpu_ns,
                                    .silent_user_ns = -1,
                                    .tick_ns = thread->known_ns,
                                    .tick_cpu_ns = thread->cpu_ns };
  rs_wait_aliasing_init (&thread->source.cadence, self->tick_ns, thread->cpu_ns);
}

/* A signal is also overdue during a long system call, or in bursts that the tick misses. */
static void
check_hearing (RsSamplers *self, RsLiveThread *thread)
{
  RsSourceState *state = &thread->source;
  RsProcStat stat;

  if (state->deaf || thread->cpu_ns - state->signal_cpu_ns < PATIENCE_PERIODS * self->timer_period_ns
      || (state->kind == RS_SOURCE_TIMER && state->waits_since_tick > 1)
      || !rs_proc_read_stat (thread->process->pid, thread->tid, &stat))
    return;
  if (state->silent_user_ns < 0)
    state->silent_user_ns = stat.user_ns;
  state->deaf = stat.user_ns - state->silent_user_ns >= MAX (USER_TIME_PROOF_NS, 2 * self->timer_period_ns);
}

static gboolean
needs_other_source (RsSamplers *self, RsLiveThread *thread)
{
  RsSourceState *state = &thread->source;

  if (thread->exiting || !rs_live_thread_is_recorded (thread) || !rs_events_want_stacks (thread)
      || thread->reading.time_ns - thread->last_run_ns > IDLE_NS)
    return FALSE;
  if (self->sampler == RS_SAMPLER_KERNEL || self->sampler == RS_SAMPLER_PTRACE)
    return TRUE;
  /* Give libringside the time to start. */
  if (!state->has_timer)
    return thread->process->closed_to_library || thread->reader != NULL
           || thread->cpu_ns - state->signal_cpu_ns > PATIENCE_PERIODS * self->tick_ns;
  if (self->sampler == RS_SAMPLER_TIMER)
    return FALSE;
  if (state->kind == RS_SOURCE_TIMER || state->kind == RS_SOURCE_PERF_SIGNAL)
    check_hearing (self, thread);
  return self->above_tick || state->deaf || rs_wait_aliasing_is_biased (&state->cadence, thread->cpu_ns);
}

static char *
dup_refusal (const RsSamplers *self, const RsLiveThread *thread, int ptrace_error)
{
  g_autofree char *cause =
      rs_describe_refusal (self->sampler, thread->tid, thread->source.perf_error, ptrace_error);

  if (!thread->source.has_timer || thread->source.deaf)
    return g_strdup_printf (_ ("“%s” could not be sampled: %s"), thread->process->name, cause);
  return g_strdup_printf (self->above_tick
                              ? _ ("“%s” was sampled at the kernel’s tick only: %s")
                              : _ ("“%s” keeps step with the kernel’s tick, so its shares may be wrong: %s"),
                          thread->process->name, cause);
}

static void
refuse (RsSamplers *self, RsLiveThread *thread, int ptrace_error)
{
  g_autofree char *translated = dup_refusal (self, thread, ptrace_error);
  locale_t users = rs_i18n_enter_english ();
  g_autofree char *english = dup_refusal (self, thread, ptrace_error);

  rs_i18n_leave_english (users);
  rs_i18n_remember (english, translated);
  rs_builder_add_warning_text (self->collector->builder, english);
  thread->source.kind = RS_SOURCE_REFUSED;
  self->collector->sampling_refused |= !thread->source.has_timer || thread->source.deaf;
}

static gsize
choose_buffer_size (const RsSamplers *self)
{
  gsize wanted = (gsize) (BUFFERED_NS / self->period_ns + 1) << 16;
  gsize allowed = self->n_buffers == 0 || geteuid () == 0 ? 4 << 20
                  : self->n_buffers < 4                   ? 1 << 20
                                                          : 512 << 10;

  wanted = CLAMP (wanted, 512 << 10, allowed);
  return (gsize) 1 << (g_bit_storage (wanted) - 1);
}

static void
begin_stint (RsLiveThread *thread)
{
  thread->source.stint_cpu_ns = thread->cpu_ns;
  thread->source.n_counted = thread->source.n_cut = 0;
}

static void
start_other_source (RsSamplers *self, RsLiveThread *thread)
{
  RsSourceState *state = &thread->source;

  begin_stint (thread);
  if (self->sampler == RS_SAMPLER_AUTO && state->has_timer && !state->deaf
      && (state->event = rs_perf_event_new_signalling (thread->tid, self->period_ns)) != NULL)
    {
      state->kind = RS_SOURCE_PERF_SIGNAL;
      state->signal_cpu_ns = thread->cpu_ns;
      return;
    }
  /* The kernel's copy of a stack lacks the return addresses of traced calls. */
  if ((self->sampler == RS_SAMPLER_AUTO
       && (self->collector->calls == NULL || state->n_refusals >= MAX_REFUSALS))
      || self->sampler == RS_SAMPLER_KERNEL)
    {
      state->event = rs_perf_event_new_buffered (thread->tid, self->period_ns, choose_buffer_size (self));
      state->perf_error = errno;
      if (state->event != NULL)
        {
          state->kind = RS_SOURCE_PERF_BUFFER;
          self->n_buffers++;
          return;
        }
      if (state->perf_error == ESRCH)
        return;
    }
  if (self->sampler == RS_SAMPLER_AUTO || self->sampler == RS_SAMPLER_PTRACE)
    state->kind = RS_SOURCE_PTRACE;
  else
    refuse (self, thread, 0);
}

static void
review_event (RsSamplers *self, RsLiveThread *thread)
{
  RsSourceState *state = &thread->source;
  gint64 cpu_ns = thread->cpu_ns - state->stint_cpu_ns, seen_ns = state->n_counted * self->period_ns;
  gboolean is_over = cpu_ns >= STINT_PERIODS * MAX (self->period_ns, self->tick_ns / 2);
  gboolean is_blind = is_over && !rs_perf_event_sees_kernel (state->event)
                      && (double) seen_ns < LEAST_USER_SHARE * (double) cpu_ns;

  if (state->kind == RS_SOURCE_PERF_BUFFER && self->sampler == RS_SAMPLER_AUTO
      && state->n_refusals < MAX_REFUSALS && (is_blind || state->n_cut >= MAX_CUT_STACKS))
    {
      fall_back_to_timer (self, thread);
      state->kind = RS_SOURCE_PTRACE;
      state->perf_error = 0;
    }
  else if (is_over)
    {
      /* Any fixed period keeps step with some loop. */
      rs_perf_event_set_period (state->event,
                                (gint64) ((double) self->period_ns * g_random_double_range (0.94, 1.03)));
      begin_stint (thread);
    }
}

/* A thread that waits for a CPU would otherwise be stopped each time that it got one, and starve. */
static gboolean
has_got_on (const RsSamplers *self, const RsLiveThread *thread)
{
  const RsReading *then = &thread->source.at_stop, *now = &thread->reading;

  if (now->time_ns - thread->last_run_ns > self->tick_ns)
    return FALSE;
  /* Its clock stands still from when it gets a CPU until the next tick or switch. */
  if (now->cpu_ns == then->cpu_ns)
    return now->turns != then->turns;
  return now->cpu_ns - then->cpu_ns >= self->period_ns / 4;
}

void
rs_samplers_update (RsSamplers *self, RsLiveThread *thread, gboolean has_run)
{
  RsSourceState *state = &thread->source;
  gboolean awake = thread->reading.wait.state == RS_STATE_RUNNING;

  if (state->kind == RS_SOURCE_TIMER && !has_run && !awake)
    return;
  if (!needs_other_source (self, thread) || (state->kind == RS_SOURCE_PERF_SIGNAL && state->deaf))
    fall_back_to_timer (self, thread);
  else if (state->kind == RS_SOURCE_TIMER)
    start_other_source (self, thread);

  rs_samplers_drain (self, thread);
  if (state->event != NULL)
    review_event (self, thread);
  if (state->phase_check != NULL && state->ran_through && awake)
    {
      rs_probe_aliasing_look (state->phase_check, rs_now_ns (), rs_proc_read_memory,
                              GINT_TO_POINTER (thread->tid));
      if (rs_probe_aliasing_judge (state->phase_check) == RS_PHASE_SUSPECT)
        self->round_interval_ns = MIN (self->round_interval_ns, self->tick_ns);
    }

  if (state->kind == RS_SOURCE_PERF_BUFFER)
    {
      self->round_interval_ns =
          MIN (self->round_interval_ns, self->period_ns * rs_perf_event_get_capacity (state->event) / 3);
    }
  else if (state->kind == RS_SOURCE_PTRACE)
    {
      self->round_interval_ns = MIN (self->round_interval_ns, self->period_ns);
      if (awake && has_got_on (self, thread))
        g_array_append_val (self->due, thread->tid);
    }
}

static void
stop_thread (RsSamplers *self, RsLiveThread *thread, gint64 weight_ns)
{
  RsSourceState *state = &thread->source;

  if (rs_ptrace_sampler_holds (self->tracer, thread->tid))
    return;
  state->stop_weight_ns = weight_ns;
  state->before_stop = thread->reading;
  /* A thread that is exiting, or that a debugger holds for a moment, is refused in the same words. */
  if (rs_ptrace_sampler_interrupt (self->tracer, thread->tid))
    state->n_refusals = 0;
  else if (errno == ESRCH || ++state->n_refusals < MAX_REFUSALS)
    return;
  else if (self->sampler == RS_SAMPLER_AUTO && state->perf_error == 0)
    start_other_source (self, thread);
  else
    refuse (self, thread, errno);
}

gint64
rs_samplers_finish_round (RsSamplers *self, gint64 elapsed_ns)
{
  gint64 interval_ns = self->round_interval_ns;
  /* Rounds come at least as often as waits need them, which may be more often than the rate asks. */
  gint64 weight_ns = MAX (self->period_ns, MIN (elapsed_ns, self->tick_ns));
  gboolean takes_samples = self->period_ns <= self->tick_ns || g_random_double () * weight_ns < elapsed_ns;

  /* More threads than that cannot all be running, and a stop sends a waiting one to the back of the queue. */
  while (takes_samples && self->due->len > 0
         && rs_ptrace_sampler_count_pending (self->tracer) < self->max_stops)
    {
      guint i = g_random_int_range (0, (gint32) self->due->len);
      RsLiveThread *thread = rs_collector_find_thread (self->collector, g_array_index (self->due, pid_t, i));

      g_array_remove_index_fast (self->due, i);
      if (thread != NULL && thread->source.kind == RS_SOURCE_PTRACE)
        stop_thread (self, thread, weight_ns);
    }
  g_array_set_size (self->due, 0);
  self->round_interval_ns = G_MAXINT64;
  return interval_ns;
}
