#include "collector/sampling/rs-thread-events.h"

#include "collector/sampling/rs-thread-stacks.h"
#include "model/profile/rs-placeholders.h"

/* Page faults wait for a tick to explain them during at least this much CPU time. */
#define PATIENCE_NS (200 * RS_NS_PER_MS)
/* A system call that fills fresh memory faults too. It is suspected once so many ticks in a row were in one.
 */
#define SUSPICIOUS_CALL_TICKS 3

/* The thread's count of page faults at some time. */
typedef struct
{
  gint64 time_ns;
  gint64 count;
} Reading;

struct RsThreadEvents
{
  RsEventWeights *weights;
  RsLiveThread *thread;
  gint64 tick_ns;
  gint64 written_ns; /* The time of the last amount. */

  /* For page faults. */
  gboolean prefers_ticks;
  Reading older, newer;
  Reading checkpoint;
  gint64 checkpoint_cpu_ns;
  gint64 n_written;
  gint64 n_due; /* About as many are left to the next sample of the perf event. */
  gint64 in_calls_ns;
};

static gboolean
counts_faults (const RsThreadEvents *self)
{
  return self->weights->row[RS_EVENT_PAGE_FAULTS] != RS_NONE;
}

static gboolean
samples_faults (const RsThreadEvents *self)
{
  return self->weights->buffers != NULL && !self->prefers_ticks;
}

/* Returns whether the count is that of now, which it is not if the thread has vanished. */
static gboolean
read_faults (RsThreadEvents *self)
{
  gboolean is_current = rs_usage_read_thread (self->thread);
  const RsUsage *usage = &self->thread->usage.recorded;

  self->older = self->newer;
  self->newer = (Reading){ rs_now_ns (), (gint64) (usage->minor_faults + usage->major_faults) };
  return is_current;
}

static void
add_amount (RsThreadEvents *self, RsEventKind kind, gint64 time_ns, RsStackIndex stack, gint64 value,
            guint32 n_samples)
{
  RsLiveThread *thread = self->thread;

  self->written_ns = MAX (self->written_ns, time_ns);
  self->n_written += kind == RS_EVENT_PAGE_FAULTS ? value : 0;
  rs_event_weights_add (self->weights, rs_live_thread_get_index (thread), kind,
                        (RsAmount){ rs_live_profile_time (thread->profile, self->written_ns), stack,
                                    .value = (double) value, .count = n_samples });
}

static void
give_up_on_faults (RsThreadEvents *self, gint64 time_ns, gint64 count)
{
  RsLiveThread *thread = self->thread;

  if (count > self->n_written)
    add_amount (self, RS_EVENT_PAGE_FAULTS, MIN (time_ns, thread->known_ns - 1),
                rs_live_profile_intern_label (thread->profile, RS_NONE, RS_UNSAMPLED_LABEL),
                count - self->n_written, 0);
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

/* A period is only about the events that came before its sample, so the count keeps them from adding up to
 * more than there were. */
static void
take_sample (RsThreadEvents *self, const RsEventSample *sample, gboolean is_count_current)
{
  gint64 value = (gint64) sample->record.period;

  if (sample->kind == RS_EVENT_PAGE_FAULTS)
    {
      self->n_due = samples_faults (self) ? 2 * value : 0;
      value = !samples_faults (self) ? 0
              : is_count_current     ? MIN (value, self->newer.count - self->n_written)
                                     : value;
    }
  if (value > 0)
    add_amount (self, sample->kind, sample->record.time_ns, find_stack (self->thread, &sample->record), value,
                1);
}

void
rs_thread_events_drain (RsThreadEvents *self)
{
  RsLiveThread *thread = self->thread;
  g_autoptr (GPtrArray) samples = NULL;
  gboolean is_count_current;

  /* Those after an exec wait for the new image. */
  if (self->weights->buffers != NULL)
    samples =
        rs_event_buffers_take (self->weights->buffers, thread->tid, thread->process->exec_ns ?: G_MAXINT64);
  if (samples == NULL || !rs_live_thread_is_recorded (thread))
    return;
  is_count_current = counts_faults (self) && read_faults (self);
  for (guint i = 0; i < samples->len; i++)
    if (((const RsEventSample *) samples->pdata[i])->record.time_ns >= thread->profile->origin_ns)
      take_sample (self, samples->pdata[i], is_count_current);
}

/* ---- Ticks ---- */

static gint64
estimate_count (const RsThreadEvents *self, gint64 time_ns)
{
  double share =
      (double) (time_ns - self->older.time_ns) / (double) (self->newer.time_ns - self->older.time_ns + 1);

  return self->older.count
         + (gint64) (CLAMP (share, 0, 1) * (double) (self->newer.count - self->older.count));
}

void
rs_thread_events_note_tick (RsThreadEvents *self, const RsWalk *walk, RsTickPlace place, gint64 weight_ns)
{
  gint64 value;

  self->in_calls_ns = place == RS_TICK_IN_SYSTEM_CALL ? self->in_calls_ns + weight_ns : 0;
  if (!counts_faults (self)
      || (self->in_calls_ns < SUSPICIOUS_CALL_TICKS * self->tick_ns
          && (place != RS_TICK_PERHAPS_IN_FAULT || samples_faults (self))))
    return;
  if (self->newer.time_ns < walk->time_ns)
    read_faults (self);
  value = estimate_count (self, walk->time_ns + self->tick_ns) - self->n_written - self->n_due;
  if (value > 0)
    add_amount (self, RS_EVENT_PAGE_FAULTS, walk->time_ns,
                rs_thread_symbolize_aside (self->thread, walk, TRUE), value, 1);
}

gboolean
rs_thread_events_update (RsThreadEvents *self, gboolean prefers_ticks)
{
  gint64 count_before = self->older.count;

  self->prefers_ticks = prefers_ticks;
  rs_thread_events_drain (self);
  if (!counts_faults (self))
    return FALSE;
  if (self->newer.time_ns < self->thread->reading.time_ns)
    read_faults (self);
  if (self->thread->cpu_ns - self->checkpoint_cpu_ns >= PATIENCE_NS)
    {
      give_up_on_faults (self, self->checkpoint.time_ns, self->checkpoint.count - self->n_due);
      self->checkpoint = self->newer;
      self->checkpoint_cpu_ns = self->thread->cpu_ns;
    }
  return !samples_faults (self) && self->newer.count > count_before;
}

/* ---- Life ---- */

RsThreadEvents *
rs_thread_events_new (RsEventWeights *weights, RsLiveThread *thread, gint64 tick_ns)
{
  RsThreadEvents self = { weights,
                          thread,
                          tick_ns,
                          .written_ns = thread->start_ns,
                          .newer.time_ns = thread->start_ns,
                          .checkpoint_cpu_ns = thread->cpu_ns };

  return g_memdup2 (&self, sizeof self);
}

void
rs_thread_events_leave_image (RsThreadEvents *self)
{
  rs_thread_events_drain (self);
  if (counts_faults (self) && !samples_faults (self))
    give_up_on_faults (self, self->older.time_ns, self->older.count);
}

void
rs_thread_events_free (RsThreadEvents *self)
{
  rs_thread_events_drain (self);
  if (counts_faults (self))
    {
      read_faults (self);
      give_up_on_faults (self, self->newer.time_ns, self->newer.count);
    }
  g_free (self);
}
