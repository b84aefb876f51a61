/* The half of RsThreadSampler that turns what each sampler delivers into the ledger's samples. */
#include "collector/sampling/rs-thread-sampler-private.h"
#include "collector/sampling/rs-thread-stacks.h"

/* As much as the aliasing probe compares. */
#define STOP_COPY_BYTES (16 << 10)

static void
add_sample (RsThreadSampler *self, RsSamplerKind kind, const RsLedgerSample *sample)
{
  rs_live_thread_add_sample (self->thread, sample);
  rs_thread_sampler_note_use (self, kind);
}

/* ---- Ticks of a CPU timer ---- */

/* A thread that blocks is probed only once its waits suggest aliasing, and no perf event settles the matter.
 */
static gboolean
is_worth_probing (const RsThreadSampler *self)
{
  return self->weigher.ran_through
         || (self->event == NULL && rs_wait_aliasing_is_biased (&self->wait_aliasing, self->thread->cpu_ns));
}

gboolean
rs_thread_sampler_probes_disagree (const RsThreadSampler *self)
{
  RsAliasingVerdict verdict =
      self->probe_aliasing != NULL ? rs_probe_aliasing_judge (self->probe_aliasing) : RS_ALIASING_OPEN;

  return verdict == RS_ALIASING_LIKELY || verdict == RS_ALIASING_BIASED
         || (verdict == RS_ALIASING_SUSPECT && self->probe != NULL)
         || rs_wait_aliasing_misses_ticks (&self->wait_aliasing, self->thread->cpu_ns);
}

static void
test_tick_for_aliasing (RsThreadSampler *self, gint64 time_ns, gint64 cpu_ns, const RsStackArea *stack)
{
  RsAliasingVerdict verdict;

  if (self->rate->timer_period_ns == self->rate->tick_ns)
    rs_wait_aliasing_note_hit (&self->wait_aliasing, cpu_ns);
  if (self->probe_aliasing == NULL)
    return;
  rs_probe_aliasing_note_tick (self->probe_aliasing, time_ns, is_worth_probing (self) ? stack : NULL);
  verdict = rs_probe_aliasing_judge (self->probe_aliasing);
  if (verdict == RS_ALIASING_BIASED)
    rs_wait_aliasing_note_bias (&self->wait_aliasing, cpu_ns);
  else if (verdict == RS_ALIASING_FAIR)
    g_clear_pointer (&self->probe_aliasing, g_free);
}

static void
use_tick (RsThreadSampler *self, RsSamplerKind kind, const RsWalk *walk, const RsStackArea *stack,
          gint64 weight_ns)
{
  const RsRecordOptions *options = self->thread->roster->options;

  /* Traced calls have other return addresses on the stack than in its copies. */
  if (self->probe_aliasing == NULL && is_worth_probing (self) && self->event == NULL
      && options->sampler != RS_SAMPLER_TIMER && !options->trace.enabled)
    self->probe_aliasing = rs_probe_aliasing_new (walk, stack);
  if (self->probe != NULL)
    rs_stack_probe_learn (self->probe, walk, TRUE);
  else
    add_sample (self, kind,
                &(RsLedgerSample){ walk->time_ns, weight_ns, rs_thread_symbolize (self->thread, walk) });
}

/* 0 if the sample is not to be used. */
static gint64
weigh_record (RsThreadSampler *self, const RsSampleRecord *record, const RsStackArea *stack,
              gboolean ends_call)
{
  RsSamplerKind kind = self->choice.kind;
  gint64 weight_ns;

  if (record->flags & RS_SAMPLE_DESCRIPTOR)
    return rs_sample_weigher_weigh_perf_signal (&self->weigher, self->rate, record->cpu_ns,
                                                record->flags & RS_SAMPLE_AFTER_REST);
  weight_ns =
      rs_sample_weigher_weigh_tick (&self->weigher, self->rate, record->time_ns, record->cpu_ns,
                                    ends_call && !self->signal_is_lost, record->flags & RS_SAMPLE_AFTER_REST);
  test_tick_for_aliasing (self, record->time_ns, record->cpu_ns, stack);
  /* Beside a perf signal, the timer makes up for the system calls that the event cannot see. */
  if (kind == RS_SAMPLER_KIND_PERF_SIGNAL)
    return ends_call ? weight_ns : 0;
  return kind == RS_SAMPLER_KIND_PERF_BUFFER || self->ptrace_status == RS_PTRACE_SAMPLING ? 0 : weight_ns;
}

RsWalkEnd
rs_thread_sampler_take_record (RsThreadSampler *self, const RsSampleRecord *record,
                               const guint8 *const areas[RS_MAX_STACK_AREAS])
{
  RsStackArea stack = { record->areas[0].address, areas[0], record->areas[0].size };
  gboolean ends_call =
      rs_has_returned_from_syscall (record->registers, self->thread->process->image->space, record->time_ns);
  gint64 weight_ns = weigh_record (self, record, &stack, ends_call);
  const RsWalk *walk;

  rs_sample_weigher_claim (&self->weigher, self->rate, record->cpu_ns, weight_ns);
  self->silent_user_ns = -1;
  self->signal_is_lost = FALSE;
  if (weight_ns == 0 || !rs_live_thread_is_recorded (self->thread))
    return RS_WALK_ROOT;
  if (self->events != NULL)
    rs_thread_events_drain (self->events, record->time_ns);
  walk = rs_thread_walk_record (self->thread, record, areas);
  use_tick (self,
            (record->flags & RS_SAMPLE_DESCRIPTOR) ? RS_SAMPLER_KIND_PERF_SIGNAL : RS_SAMPLER_KIND_TIMER,
            walk, &stack, weight_ns);
  if (self->events != NULL)
    rs_thread_events_note_tick (self->events, &(RsTick){ walk, weight_ns, record->n_page_faults, ends_call,
                                                         !(record->flags & RS_SAMPLE_NO_FAULT) });
  return walk->end;
}

void
rs_thread_sampler_take_stop (RsThreadSampler *self, const RsRegisters *registers)
{
  RsLiveThread *thread = self->thread;
  guint8 bytes[STOP_COPY_BYTES];
  RsStackArea stack = { registers->value[RS_REGISTER_SP], bytes };
  const RsWalk *walk = NULL;
  gint64 weight_ns;
  guint64 n_faults = self->events != NULL ? rs_thread_events_read_stopped (self->events) : 0;
  gboolean ends_call;
  RsReading now;

  if (thread->process->exec_ns == 0 && rs_live_thread_is_recorded (thread) && self->event == NULL
      && rs_proc_read_schedstat (&thread->schedstat, &now))
    {
      stack.length = rs_proc_read_memory (stack.address, bytes, sizeof bytes, GINT_TO_POINTER (thread->tid));
      walk = rs_thread_walk_in_place (thread, registers, now.time_ns);
    }
  rs_ptrace_sampler_end_stop (self->samplers->ptrace);
  if (walk == NULL)
    return;

  ends_call = rs_has_returned_from_syscall (registers->value, thread->process->image->space, now.time_ns);
  /* A timer's first tick says nothing of the time before it was made. */
  weight_ns = rs_sample_weigher_weigh_tick (&self->weigher, self->rate, now.time_ns, now.cpu_ns,
                                            ends_call && self->ptrace_status == RS_PTRACE_SAMPLING, FALSE);
  test_tick_for_aliasing (self, now.time_ns, now.cpu_ns, &stack);
  use_tick (self, RS_SAMPLER_KIND_PTRACE, walk, &stack, weight_ns);
  if (self->events != NULL)
    rs_thread_events_note_tick (self->events, &(RsTick){ walk, weight_ns, n_faults, ends_call, TRUE });
}

/* ---- Perf buffers ---- */

static void
take_perf_sample (RsThreadSampler *self, const RsPerfRecord *record)
{
  RsUnwindInput input = {
    .time_ns = record->time_ns, .registers = record->registers, .areas = &record->stack, .n_areas = 1
  };
  const RsWalk *walk = rs_thread_walk (self->thread, &input);
  RsStackIndex stack = rs_thread_symbolize (self->thread, walk);

  self->n_cut_stacks += walk->end == RS_WALK_NO_MEMORY;
  stack = rs_symbolizer_append_kernel (self->thread->profile->symbolizer, stack, record->kernel_frames,
                                       record->n_kernel_frames);
  add_sample (self, RS_SAMPLER_KIND_PERF_BUFFER,
              &(RsLedgerSample){ record->time_ns, self->rate->period_ns, stack,
                                 !rs_perf_event_sees_kernel (self->event) });
}

void
rs_thread_sampler_drain_buffer (RsThreadSampler *self)
{
  RsImage *image = self->thread->process->image;
  RsPerfRecord record;

  while (self->event != NULL && rs_perf_event_next (self->event, &record))
    if (record.type == RS_PERF_LOSS)
      rs_builder_peek (self->thread->profile->builder)->meta.lost_records += record.n_lost;
    else if (record.type == RS_PERF_SAMPLE && rs_live_thread_is_recorded (self->thread))
      take_perf_sample (self, &record);
    else if (record.type == RS_PERF_MAPPING && image->slot == NULL)
      rs_address_space_map (image->space, &record.mapping, record.time_ns);
}

/* ---- Waits and probes ---- */

void
rs_thread_sampler_note_wait (RsThreadSampler *self, const RsReading *reading, const RsWalk *walk)
{
  self->samplers->last_new_wait_ns = reading->time_ns;
  self->weigher.waits_since_tick++;
  rs_wait_aliasing_note_wait (&self->wait_aliasing, reading->cpu_ns);
  if (self->probe != NULL)
    rs_stack_probe_learn (self->probe, walk, FALSE);
}

static void
take_probe (RsThreadSampler *self)
{
  RsLiveThread *thread = self->thread;
  gint64 now_ns = rs_now_ns ();
  const RsWalk *walk = rs_stack_probe_take (self->probe, thread->process->image->space, now_ns,
                                            rs_proc_read_memory, GINT_TO_POINTER (thread->tid));

  if (walk != NULL)
    add_sample (self, RS_N_SAMPLER_KINDS,
                &(RsLedgerSample){
                    now_ns, MIN (self->rate->period_ns, self->rate->tick_ns),
                    rs_live_profile_mark_estimated (thread->profile, rs_thread_symbolize (thread, walk)) });
}

/* Where no sampler serves, a script's frames can still be read from outside. */
static void
probe_chain (RsThreadSampler *self)
{
  gint64 period_ns = MAX (self->rate->period_ns, self->rate->tick_ns);
  const RsWalk *walk = rs_thread_walk_chain (self->thread);
  RsStackIndex stack = walk != NULL ? rs_thread_symbolize (self->thread, walk) : RS_NONE;

  if (stack == RS_NONE)
    return;
  rs_samplers_hasten_round (self->samplers, period_ns);
  add_sample (self, RS_N_SAMPLER_KINDS, &(RsLedgerSample){ walk->time_ns, period_ns, stack });
}

void
rs_thread_sampler_probe (RsThreadSampler *self)
{
  const RsReading *reading = &self->thread->reading;
  /* The clock of a thread that waits for a CPU stands still for longer than a tick. */
  gboolean is_running = reading->wait.state == RS_STATE_RUNNING
                        && reading->time_ns - self->thread->last_run_ns <= self->rate->tick_ns;

  if (self->probe_aliasing != NULL && is_worth_probing (self) && is_running)
    {
      rs_probe_aliasing_probe (self->probe_aliasing, rs_now_ns (), rs_proc_read_memory,
                               GINT_TO_POINTER (self->thread->tid));
      if (rs_probe_aliasing_judge (self->probe_aliasing) == RS_ALIASING_SUSPECT
          || rs_probe_aliasing_judge (self->probe_aliasing) == RS_ALIASING_LIKELY)
        rs_samplers_hasten_round (self->samplers, self->rate->tick_ns);
    }
  if (self->probe != NULL)
    rs_samplers_hasten_round (self->samplers, MIN (self->rate->period_ns, self->rate->tick_ns));
  if (self->probe != NULL && is_running)
    take_probe (self);
  else if (self->choice.shortfall == RS_SHORTFALL_UNSAMPLED && is_running)
    probe_chain (self);
}
