#include "model/stacks/rs-path-pieces.h"

/* How many rows away a sample of running code may be and still stand for a turn. */
#define MAX_REACH 8

typedef struct
{
  const RsThread *thread;
  const guint8 *targets;
  guint32 sample; /* No row before it reaches into the stretches to come. */
  RsPathPieceFunc func;
  gpointer data;
} Visitor;

static gint64
get_sample_end (const RsSampleTable *samples, guint32 row)
{
  return samples->time_ns[row] + samples->wall_ns[row];
}

/* Where turns are shorter than a tick, one row may sum up many waits and another the work between them, so a
 * row that says "blocked" can cover time in which the waits say that the thread ran. */
static guint32
find_working_sample (const RsThread *thread, guint32 row)
{
  const RsSampleTable *samples = &thread->samples;
  guint32 end;

  if (samples->state[row] <= RS_STATE_RUNNABLE
      || rs_waits_find_range (&thread->waits,
                              (RsRange){ samples->time_ns[row], get_sample_end (samples, row) }, &end)
                 + 1
             >= end)
    return row;
  for (guint32 reach = 1; reach <= MAX_REACH; reach++)
    if (row >= reach && samples->state[row - reach] == RS_STATE_RUNNING)
      return row - reach;
    else if (row + reach < samples->rows.length && samples->state[row + reach] == RS_STATE_RUNNING)
      return row + reach;
  return row;
}

static void
visit_samples (Visitor *self, const RsStretch *stretch)
{
  const RsSampleTable *samples = &self->thread->samples;
  gint64 done_ns = stretch->start_ns;

  while (self->sample + 1 < samples->rows.length && samples->time_ns[self->sample + 1] <= stretch->start_ns)
    self->sample++;
  for (guint32 row = self->sample; row < samples->rows.length && samples->time_ns[row] < stretch->end_ns;
       row++)
    {
      gint64 start_ns = MAX (samples->time_ns[row], done_ns);
      gint64 end_ns = MIN (get_sample_end (samples, row), stretch->end_ns);
      guint32 shown;

      if (end_ns <= start_ns)
        continue;
      shown = stretch->wait == RS_NONE ? find_working_sample (self->thread, row) : row;
      self->func (&(RsPathPiece){ stretch, samples->stack[shown], samples->state[shown], start_ns,
                                  end_ns - start_ns,
                                  samples->time_ns[row] == start_ns ? samples->count[row] : 0 },
                  self->data);
      done_ns = end_ns;
    }
}

static void
visit_wait (Visitor *self, const RsStretch *stretch)
{
  const RsWaitTable *waits = &self->thread->waits;
  gboolean is_delay = waits->delay_ns[stretch->wait] > 0
                      && stretch->start_ns >= rs_waits_get_wake_time (waits, stretch->wait);

  self->func (
      &(RsPathPiece){ stretch, waits->stack[stretch->wait],
                      is_delay ? RS_STATE_RUNNABLE : rs_wait_target_get_state (self->targets[stretch->wait]),
                      stretch->start_ns, stretch->end_ns - stretch->start_ns },
      self->data);
}

void
rs_critical_path_visit (const RsCriticalPath *path, const RsProfile *profile, RsThreadIndex thread,
                        RsPathPieceFunc func, gpointer data)
{
  guint32 first = rs_critical_path_get_first (path, thread);
  const RsSampleTable *samples = &profile->threads[thread]->samples;
  Visitor self = { profile->threads[thread], .func = func, .data = data };

  if (first == RS_NONE)
    return;
  self.targets = rs_profile_get_wait_targets (profile, thread);
  self.sample =
      MAX (rs_times_lower_bound (samples->time_ns, samples->rows.length, path->stretches[first].start_ns), 1)
      - 1;
  for (guint32 i = first; i != RS_NONE; i = path->next[i])
    {
      const RsStretch *stretch = &path->stretches[i];

      if (stretch->wait != RS_NONE && self.thread->waits.stack[stretch->wait] != RS_NONE)
        visit_wait (&self, stretch);
      else
        visit_samples (&self, stretch);
    }
}
