#include "collector/sampling/rs-thread-events.h"

#include "collector/sampling/rs-thread-stacks.h"
#include "model/profile/rs-placeholders.h"

/* Page faults wait for a tick to explain them during at least this much CPU time. */
#define PATIENCE_NS (200 * RS_NS_PER_MS)
/* A system call that fills fresh memory faults too. It is taken to if so many ticks in a row were in system
 * calls, and faults came at least this often. */
#define LEAST_CALL_TICKS 2
#define MOST_NS_PER_FAULT (8 * RS_NS_PER_US)

struct RsThreadEvents
{
  RsEventWeights *weights;
  RsLiveThread *thread;
  gint64 tick_ns;
  gint64 written_ns; /* The time of the last amount. */
  gint64 n_written[RS_N_EVENT_KINDS];

  /* For the estimate of page faults. Counts are of those that came while it was recorded. */
  gboolean prefers_ticks;
  gint64 n_due; /* About as many are left to the next sample of the perf event. */
  gint64 n_at_tick;
  gint64 n_before_calls; /* At the last tick outside system calls, */
  gint64 in_calls_ns;    /* and the weight of those since. */
  struct
  {
    gint64 time_ns, cpu_ns, count;
  } checkpoint;
};

static gboolean
records (const RsThreadEvents *self, RsEventKind kind)
{
  return self->weights->row[kind] != RS_NONE;
}

static gboolean
is_sampled (const RsThreadEvents *self, RsEventKind kind)
{
  return self->weights->buffers != NULL && !(kind == RS_EVENT_PAGE_FAULTS && self->prefers_ticks);
}

/* For a kind that needs no counter. */
static gint64
count_faults (const RsUsage *usage, RsEventKind kind)
{
  return (gint64) ((kind != RS_EVENT_MAJOR_FAULTS ? usage->minor_faults : 0)
                   + (kind != RS_EVENT_MINOR_FAULTS ? usage->major_faults : 0));
}

static void
add_amount (RsThreadEvents *self, RsEventKind kind, gint64 time_ns, RsStackIndex stack, gint64 value,
            guint32 n_samples)
{
  RsLiveThread *thread = self->thread;

  self->written_ns = MAX (self->written_ns, time_ns);
  self->n_written[kind] += value;
  rs_event_weights_add (self->weights, rs_live_thread_get_index (thread), kind,
                        (RsAmount){ rs_live_profile_time (thread->profile, self->written_ns), stack,
                                    .value = (double) value, .count = n_samples });
}

static void
give_up_on_faults (RsThreadEvents *self, RsEventKind kind, gint64 time_ns, gint64 count)
{
  RsLiveThread *thread = self->thread;

  if (records (self, kind) && count > self->n_written[kind])
    add_amount (self, kind, MIN (time_ns, thread->known_ns - 1),
                rs_live_profile_intern_label (thread->profile, RS_NONE, RS_UNSAMPLED_LABEL),
                count - self->n_written[kind], 0);
}

/* ---- Samples of perf events ---- */

static RsStackIndex
find_stack (RsLiveThread *thread, const RsPerfRecord *record)
{
  const RsProcessSlot *slot = thread->process->image->slot;
  RsUnwindInput input = {
    .time_ns = record->time_ns, .registers = record->registers, .areas = &record->stack, .n_areas = 1
  };

  /* The dynamic loader ran before libringside could tell where any code lies. */
  if (slot != NULL && record->time_ns < slot->start_ns)
    return rs_live_profile_intern_label (thread->profile, RS_NONE, "[start-up]");
  return rs_symbolizer_append_kernel (
      thread->profile->symbolizer, rs_thread_symbolize_aside (thread, rs_thread_walk (thread, &input), FALSE),
      record->kernel_frames, record->n_kernel_frames);
}

/* The periods of software events add up to a little more than there were, so the kernel's count caps them. */
static void
take_sample (RsThreadEvents *self, const RsEventSample *sample, gboolean is_count_current)
{
  RsEventKind kind = sample->kind;
  gint64 value = is_sampled (self, kind) ? (gint64) sample->record.period : 0;

  if (kind == RS_EVENT_PAGE_FAULTS)
    self->n_due = 2 * value;
  if (!rs_event_needs_counter (kind) && is_count_current)
    value = MIN (value, count_faults (&self->thread->usage.recorded, kind) - self->n_written[kind]);
  if (value > 0)
    add_amount (self, kind, sample->record.time_ns, find_stack (self->thread, &sample->record), value, 1);
}

void
rs_thread_events_drain (RsThreadEvents *self, gint64 end_ns)
{
  RsLiveThread *thread = self->thread;
  g_autoptr (GPtrArray) samples = NULL;
  gboolean is_count_current;

  /* Those after an exec wait for the new image. */
  if (self->weights->buffers != NULL)
    samples = rs_event_buffers_take (self->weights->buffers, thread->tid,
                                     MIN (end_ns, thread->process->exec_ns ?: G_MAXINT64));
  if (samples == NULL || samples->len == 0 || !rs_live_thread_is_recorded (thread))
    return;
  is_count_current = rs_usage_read_thread (thread);
  for (guint i = 0; i < samples->len; i++)
    if (((const RsEventSample *) samples->pdata[i])->record.time_ns >= thread->profile->origin_ns)
      take_sample (self, samples->pdata[i], is_count_current);
}

/* ---- Ticks ---- */

guint64
rs_thread_events_read_stopped (RsThreadEvents *self)
{
  rs_thread_events_drain (self, G_MAXINT64);
  return rs_usage_read_thread (self->thread) ? count_faults (&self->thread->usage.last, RS_EVENT_PAGE_FAULTS)
                                             : 0;
}

/* How many of the @n_unexplained faults up to this tick it stands for. */
static gint64
weigh_tick (const RsThreadEvents *self, const RsTick *tick, gint64 n_unexplained)
{
  gint64 n_in_calls = self->n_at_tick - self->n_before_calls;

  if (!tick->ends_call)
    return tick->may_end_fault && !is_sampled (self, RS_EVENT_PAGE_FAULTS) ? n_unexplained : 0;
  if (self->in_calls_ns < LEAST_CALL_TICKS * self->tick_ns
      || n_in_calls < self->in_calls_ns / MOST_NS_PER_FAULT)
    return 0;
  return MIN (n_in_calls, n_unexplained);
}

void
rs_thread_events_note_tick (RsThreadEvents *self, const RsTick *tick)
{
  const RsUsageMeter *usage = &self->thread->usage;
  gint64 value;

  /* The program can write any number. */
  if (!records (self, RS_EVENT_PAGE_FAULTS) || tick->n_faults == 0 || tick->n_faults > RS_MAX_TIME)
    return;
  self->n_at_tick = (gint64) tick->n_faults - count_faults (&usage->last, RS_EVENT_PAGE_FAULTS)
                    + count_faults (&usage->recorded, RS_EVENT_PAGE_FAULTS);
  self->in_calls_ns = tick->ends_call ? self->in_calls_ns + tick->weight_ns : 0;
  if (!tick->ends_call)
    self->n_before_calls = self->n_at_tick;
  value = weigh_tick (self, tick, self->n_at_tick - self->n_written[RS_EVENT_PAGE_FAULTS] - self->n_due);
  if (value > 0)
    add_amount (self, RS_EVENT_PAGE_FAULTS, tick->walk->time_ns,
                rs_thread_symbolize_aside (self->thread, tick->walk, TRUE), value, 1);
}

void
rs_thread_events_update (RsThreadEvents *self, gboolean prefers_ticks)
{
  RsLiveThread *thread = self->thread;

  self->prefers_ticks = prefers_ticks;
  rs_thread_events_drain (self, G_MAXINT64);
  if (thread->cpu_ns - self->checkpoint.cpu_ns < PATIENCE_NS)
    return;
  give_up_on_faults (self, RS_EVENT_PAGE_FAULTS, self->checkpoint.time_ns,
                     self->checkpoint.count - self->n_due);
  self->checkpoint.time_ns = thread->usage.read_ns;
  self->checkpoint.cpu_ns = thread->cpu_ns;
  self->checkpoint.count = count_faults (&thread->usage.recorded, RS_EVENT_PAGE_FAULTS);
}

/* ---- Life ---- */

RsThreadEvents *
rs_thread_events_new (RsEventWeights *weights, RsLiveThread *thread, gint64 tick_ns)
{
  RsThreadEvents self = { weights, thread, tick_ns, thread->start_ns, .checkpoint.cpu_ns = thread->cpu_ns };

  return g_memdup2 (&self, sizeof self);
}

void
rs_thread_events_leave_image (RsThreadEvents *self)
{
  rs_thread_events_drain (self, G_MAXINT64);
  give_up_on_faults (self, RS_EVENT_PAGE_FAULTS, self->thread->process->exec_ns, self->n_at_tick);
}

void
rs_thread_events_free (RsThreadEvents *self)
{
  rs_thread_events_drain (self, G_MAXINT64);
  rs_usage_read_thread (self->thread);
  for (RsEventKind kind = 0; !rs_event_needs_counter (kind); kind++)
    give_up_on_faults (self, kind, G_MAXINT64, count_faults (&self->thread->usage.recorded, kind));
  g_free (self);
}
