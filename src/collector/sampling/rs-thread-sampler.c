#define G_LOG_DOMAIN "ringside-sampler"

#include "collector/sampling/rs-thread-sampler-private.h"

#include <errno.h>
#include <unistd.h>

#include "collector/sampling/rs-sampler-warnings.h"

/* How many periods may pass without a signal before the thread is suspected of not getting them. */
#define PATIENCE_PERIODS 3
#define USER_TIME_PROOF_NS (20 * RS_NS_PER_MS)
#define IDLE_NS RS_NS_PER_S
#define PTRACE_PATIENCE_NS (80 * RS_NS_PER_MS)
#define HASTENED_PTRACE_TRIES 32
#define MAX_CUT_STACKS 3
/* A perf buffer should hold this much CPU time. */
#define BUFFERED_NS (160 * RS_NS_PER_MS)
/* Any fixed period aliases with some loop, so a perf event's is varied after this many. */
#define PERIODS_PER_VARIATION 24

/* ---- Perf events ---- */

static gsize
choose_buffer_size (const RsSamplers *samplers)
{
  gsize wanted = (gsize) (BUFFERED_NS / samplers->rate.period_ns + 1) << 16;
  gsize allowed = samplers->n_buffers == 0 || geteuid () == 0 ? 4 << 20
                  : samplers->n_buffers < 4                   ? 1 << 20
                                                              : 512 << 10;

  wanted = CLAMP (wanted, 512 << 10, allowed);
  return (gsize) 1 << (g_bit_storage (wanted) - 1);
}

static void
close_event (RsThreadSampler *self)
{
  rs_thread_sampler_drain_buffer (self);
  self->samplers->n_buffers -= self->event != NULL && self->choice.kind == RS_SAMPLER_KIND_PERF_BUFFER;
  g_clear_pointer (&self->event, rs_perf_event_free);
  if (self->slot != NULL)
    self->slot->has_descriptor = FALSE;
}

static void
open_event (RsThreadSampler *self)
{
  pid_t tid = self->thread->tid;

  errno = ESRCH;
  if (self->choice.kind == RS_SAMPLER_KIND_PERF_BUFFER)
    {
      self->event =
          rs_perf_event_new_buffered (tid, self->rate->period_ns, choose_buffer_size (self->samplers));
      self->samplers->n_buffers += self->event != NULL;
    }
  else
    {
      /* In this order, so that the library either sees the claim or has refused it. */
      self->slot->has_descriptor = TRUE;
      if (!self->slot->refuses_descriptor)
        self->event = rs_perf_event_new_signalling (tid, self->rate->period_ns);
      self->slot->has_descriptor = self->event != NULL;
      self->weigher.signal_cpu_ns = self->thread->cpu_ns;
      self->weigher.unclaimed_ns = 0;
    }
  if (self->event == NULL && errno != ESRCH)
    self->perf_error = errno;
  self->period_cpu_ns = self->thread->cpu_ns;
}

static void
tend_event (RsThreadSampler *self)
{
  const RsSamplingRate *rate = self->rate;
  const RsRuntime *runtime = self->thread->process->image->runtime;

  rs_thread_sampler_drain_buffer (self);
  if (self->thread->cpu_ns - self->period_cpu_ns
      >= PERIODS_PER_VARIATION * MAX (rate->period_ns, rate->tick_ns / 2))
    {
      rs_perf_event_set_period (self->event,
                                (gint64) ((double) rate->period_ns * g_random_double_range (0.94, 1.03)));
      self->period_cpu_ns = self->thread->cpu_ns;
    }
  if (self->choice.kind != RS_SAMPLER_KIND_PERF_BUFFER)
    return;
  rs_samplers_hasten_round (self->samplers, rate->period_ns * rs_perf_event_get_capacity (self->event) / 3);
  /* The frames that a script keeps outside its stack must be read at once. */
  if (runtime != NULL && runtime->recipe.interpreters_address != 0)
    rs_perf_event_announce_samples (self->event);
}

void
rs_thread_sampler_drain (RsThreadSampler *self)
{
  if (self->choice.kind == RS_SAMPLER_KIND_PERF_SIGNAL && self->slot->refuses_descriptor)
    close_event (self);
  rs_thread_sampler_drain_buffer (self);
  if (self->events != NULL)
    rs_thread_events_drain (self->events, G_MAXINT64);
}

/* ---- Life ---- */

void
rs_thread_sampler_reset (RsThreadSampler *self)
{
  RsLiveThread *thread = self->thread;

  close_event (self);
  if (self->events != NULL && thread->process->exec_ns != 0)
    rs_thread_events_leave_image (self->events);
  g_clear_pointer (&self->probe, rs_stack_probe_free);
  g_free (self->probe_aliasing);
  *self = (RsThreadSampler){
    self->samplers,
    &self->samplers->rate,
    thread,
    self->slot,
    self->used,
    self->events,
    .weigher = rs_sample_weigher_new (thread->known_ns, thread->cpu_ns),
    .silent_user_ns = -1,
    .ptrace_status = RS_PTRACE_NO_SAFE_STOP,
    .ptrace_cpu_ns = thread->cpu_ns,
  };
  rs_wait_aliasing_init (&self->wait_aliasing, self->rate->tick_ns, thread->cpu_ns);
}

RsThreadSampler *
rs_thread_sampler_new (RsSamplers *samplers, RsLiveThread *thread)
{
  RsThreadSampler *self = g_memdup2 (&(RsThreadSampler){ samplers, .thread = thread }, sizeof *self);

  rs_thread_sampler_reset (self);
  if (samplers->events != NULL)
    self->events = rs_thread_events_new (samplers->events, thread, samplers->rate.tick_ns);
  return self;
}

void
rs_thread_sampler_free (RsThreadSampler *self, gboolean exited)
{
  rs_thread_sampler_reset (self);
  g_clear_pointer (&self->events, rs_thread_events_free);
  if (exited)
    rs_ptrace_sampler_forget (self->samplers->ptrace, self->thread->tid);
  else
    rs_ptrace_sampler_release (self->samplers->ptrace, self->thread->tid);
  g_free (self);
}

void
rs_thread_sampler_set_slot (RsThreadSampler *self, RsThreadSlot *slot)
{
  rs_thread_sampler_reset (self);
  self->slot = slot;
  if (slot != NULL)
    self->thread->tick_period_ns = slot->has_timer ? self->rate->timer_period_ns : 0;
}

void
rs_thread_sampler_forget_modules (RsThreadSampler *self)
{
  g_clear_pointer (&self->probe, rs_stack_probe_free);
}

gboolean
rs_thread_sampler_holds (const RsThreadSampler *self)
{
  return rs_ptrace_sampler_holds (self->samplers->ptrace, self->thread->tid);
}

void
rs_thread_sampler_note_use (RsThreadSampler *self, RsSamplerKind kind)
{
  RsBuilder *builder = self->thread->profile->builder;
  g_autoptr (GString) names = NULL;

  if (self->used & (1U << kind))
    return;
  self->used |= 1U << kind;
  names = g_string_new (NULL);
  for (guint i = 0; i <= RS_N_SAMPLER_KINDS; i++)
    if (self->used & (1U << i))
      g_string_append_printf (names, "%s%s", names->len > 0 ? ", " : "",
                              i < RS_N_SAMPLER_KINDS ? rs_sampler_kind_names[i] : "stack probe");
  rs_builder_get_thread (builder, rs_live_thread_get_index (self->thread))->samplers =
      rs_builder_intern_string (builder, names->str, -1);
}

/* ---- Choosing ---- */

/* A signal is also overdue during a long system call, or in bursts that the tick misses. Only user time
 * without one proves that it is blocked or ignored. */
static void
check_signal (RsThreadSampler *self)
{
  RsLiveThread *thread = self->thread;
  gint64 period_ns = self->rate->timer_period_ns;
  RsProcStat stat;

  if (self->signal_is_lost || self->choice.kind == RS_SAMPLER_KIND_PERF_BUFFER
      || thread->cpu_ns - self->weigher.signal_cpu_ns < PATIENCE_PERIODS * period_ns
      || (self->choice.kind != RS_SAMPLER_KIND_PERF_SIGNAL && self->weigher.waits_since_tick > 1)
      || !rs_proc_read_stat (thread->process->pid, thread->tid, &stat))
    return;
  if (self->silent_user_ns < 0)
    self->silent_user_ns = stat.usage.user_ns;
  self->signal_is_lost = stat.usage.user_ns - self->silent_user_ns >= MAX (USER_TIME_PROOF_NS, 2 * period_ns);
}

static RsSamplerFacts
gather_facts (RsThreadSampler *self)
{
  RsLiveThread *thread = self->thread;
  const RsRecordOptions *options = thread->roster->options;
  gboolean has_timer = self->slot != NULL && self->slot->has_timer;
  const RsRuntime *runtime = thread->process->image->runtime;
  /* A copy of the stack lacks the return addresses of traced calls, and frames that a script keeps elsewhere.
   */
  gboolean stack_is_not_enough =
      options->trace.enabled || (runtime != NULL && runtime->recipe.interpreters_address != 0);

  if (has_timer)
    check_signal (self);
  return (RsSamplerFacts){
    .requested = options->sampler,
    .wants_stacks = !self->samplers->is_over && !thread->exiting && rs_live_thread_is_recorded (thread)
                    && rs_live_thread_wants_stacks (thread),
    .library_may_come =
        (self->slot == NULL && !thread->process->closed_to_library
         && thread->cpu_ns - self->weigher.signal_cpu_ns <= PATIENCE_PERIODS * self->rate->tick_ns)
        || (self->event == NULL && rs_live_thread_may_have_new_slot (thread)),
    .has_timer = has_timer,
    .signal_is_lost = self->signal_is_lost,
    .signal_is_private = has_timer && self->slot->refuses_descriptor,
    .is_above_tick = self->rate->is_above_tick,
    .is_aliased = rs_wait_aliasing_is_biased (&self->wait_aliasing, thread->cpu_ns),
    .is_idle = thread->reading.time_ns - thread->last_run_ns > IDLE_NS,
    .needs_live_memory = stack_is_not_enough || self->n_cut_stacks >= MAX_CUT_STACKS,
    /* With a link register, no one place in a frame tells which call it is making. */
    .can_be_probed =
        !RS_HAS_LINK_REGISTER && !stack_is_not_enough && runtime == NULL && !thread->is_unreadable,
    .probes_disagree = rs_thread_sampler_probes_disagree (self),
    .perf_is_refused = self->perf_error != 0,
    .ptrace_is_refused = self->ptrace_status >= RS_PTRACE_SANDBOXED,
    .ptrace_is_stuck = self->ptrace_status != RS_PTRACE_SAMPLING
                       && thread->cpu_ns - self->ptrace_cpu_ns > PTRACE_PATIENCE_NS && self->ptrace_tries > 0,
  };
}

static void
switch_to (RsThreadSampler *self, RsSamplerChoice choice)
{
  if (choice.kind != self->choice.kind || choice.probes != self->choice.probes)
    {
      g_debug ("Thread %d (%s): %s%s, because %s", self->thread->tid, self->thread->name,
               rs_sampler_kind_names[choice.kind], choice.probes ? " with stack probes" : "", choice.reason);
      close_event (self);
      g_clear_pointer (&self->probe, rs_stack_probe_free);
    }
  self->choice = choice;
  if (choice.probes && self->probe == NULL)
    self->probe = rs_stack_probe_new ();
  if (self->event == NULL
      && (choice.kind == RS_SAMPLER_KIND_PERF_SIGNAL || choice.kind == RS_SAMPLER_KIND_PERF_BUFFER))
    open_event (self);
}

static void
tend_ptrace (RsThreadSampler *self, const RsSamplerFacts *facts)
{
  RsLiveThread *thread = self->thread;
  RsPtraceStatus before = self->ptrace_status;

  if (self->choice.kind != RS_SAMPLER_KIND_PTRACE)
    {
      /* One that was traced through its exec keeps its timer until it is known not to need it. */
      if (!facts->library_may_come || !facts->wants_stacks)
        rs_ptrace_sampler_release (self->samplers->ptrace, thread->tid);
      self->ptrace_status = MAX (before, RS_PTRACE_NO_SAFE_STOP);
      return;
    }
  if (thread->roster->options->syscalls && thread->process->image->slot != NULL)
    self->ptrace_status = RS_PTRACE_COUNTS_CALLS;
  else
    self->ptrace_status = rs_ptrace_sampler_keep (
        self->samplers->ptrace,
        &(RsPtraceTarget){ thread->process->pid, thread->tid, rs_image_is_go (thread->process->image),
                           thread->reading.wait.state == RS_STATE_RUNNING });
  self->ptrace_error = errno;
  if (self->ptrace_status == RS_PTRACE_SAMPLING || self->ptrace_tries++ == 0)
    self->ptrace_cpu_ns = thread->cpu_ns;
  if (self->ptrace_status == RS_PTRACE_NO_SAFE_STOP && self->ptrace_tries < HASTENED_PTRACE_TRIES)
    rs_samplers_hasten_round (self->samplers, self->rate->tick_ns / 2);
  if (self->ptrace_status != before)
    g_debug ("Thread %d (%s): ptrace: %s", thread->tid, thread->name,
             rs_ptrace_status_describe (self->ptrace_status) ?: "sampling");
}

/* As opposed to a program that cannot be sampled without harm. */
static gboolean
is_refused_by_system (const RsThreadSampler *self)
{
  RsSampler requested = self->thread->roster->options->sampler;

  return self->ptrace_status == RS_PTRACE_REFUSED || requested == RS_SAMPLER_KERNEL
         || (requested == RS_SAMPLER_TIMER && self->slot == NULL);
}

void
rs_thread_sampler_update (RsThreadSampler *self, gboolean has_run)
{
  RsSamplerFacts facts;

  /* Most polls are of threads that sleep on. */
  if (!has_run && self->thread->reading.wait.state != RS_STATE_RUNNING && self->event == NULL)
    return;
  /* A perf event that is refused is one more fact. */
  do
    {
      facts = gather_facts (self);
      switch_to (self, rs_choose_sampler (&facts));
    }
  while (facts.perf_is_refused != (self->perf_error != 0));

  tend_ptrace (self, &facts);
  if (self->event != NULL)
    tend_event (self);
  rs_thread_sampler_probe (self);
  if (self->events != NULL)
    rs_thread_events_update (self->events, facts.needs_live_memory && self->event == NULL);
  if (facts.wants_stacks)
    self->thread->tick_period_ns = facts.has_timer && !facts.signal_is_lost ? self->rate->timer_period_ns : 0;

  self->samplers->has_been_refused |=
      self->choice.shortfall == RS_SHORTFALL_UNSAMPLED && is_refused_by_system (self);
  if (self->choice.shortfall != RS_SHORTFALL_NONE && self->choice.shortfall != self->reported)
    {
      self->reported = self->choice.shortfall;
      rs_warn_of_shortfall (self->thread, self->reported, self->perf_error, self->ptrace_status,
                            self->ptrace_error);
    }
}
