/* Makes a thread's rows of samples. Where the scheduler was traced they tile its time, each with the slices
 * that were open as its stack, so that CPU time and waits can be read by slice. A sampled stack only counts.
 */
#include "formats/perfetto/rs-perfetto-private.h"

#include "formats/io/rs-import.h"

typedef struct
{
  RsThread *thread;
  RsStackIndex outside[2]; /* Of any slice: while it waits, and while it runs. */
  RsStackIndex slices;
  guint32 state; /* RsState, or RS_PERFETTO_GONE while nothing is known. */
  gint64 since_ns;
  guint32 first_blocked_row; /* Of the last wait. */
} Timeline;

void
rs_perfetto_add_change (RsPerfetto *self, RsPerfettoTask *task, RsPerfettoChange change)
{
  if (task->changes == NULL)
    task->changes = g_array_new (FALSE, FALSE, sizeof (RsPerfettoChange));
  g_array_append_val (task->changes, change);
  rs_perfetto_include_time (self, change.time_ns);
}

static void
advance (Timeline *self, gint64 time_ns)
{
  gboolean runs = self->state == RS_STATE_RUNNING;
  gint64 wall_ns = MIN (time_ns - self->since_ns, RS_MAX_TIME);

  if (self->state != RS_PERFETTO_GONE && wall_ns > 0)
    rs_thread_add_sample (self->thread,
                          &(RsSample){ self->since_ns,
                                       self->slices != RS_NONE ? self->slices : self->outside[runs], wall_ns,
                                       runs ? wall_ns : 0, .state = self->state });
  self->since_ns = time_ns;
}

static void
apply (Timeline *self, const RsPerfettoChange *change, gboolean has_states)
{
  RsSampleTable *samples = &self->thread->samples;

  /* A thread may be woken before it has got round to sleeping. */
  if (change->kind == RS_PERFETTO_WOKEN
      && (self->state == RS_STATE_RUNNING || self->state == RS_STATE_RUNNABLE))
    return;
  advance (self, change->time_ns);
  if (change->kind == RS_PERFETTO_IN_SLICE)
    self->slices = change->stack;
  else if (change->kind == RS_PERFETTO_SAMPLED)
    rs_thread_add_sample (self->thread,
                          &(RsSample){ change->time_ns, change->stack, has_states ? 0 : RS_UNKNOWN_LENGTH,
                                       .weight = 1, .count = 1 });
  else if (change->kind == RS_PERFETTO_WAS_IO)
    for (; self->first_blocked_row < samples->rows.length; self->first_blocked_row++)
      {
        if (samples->state[self->first_blocked_row] == RS_STATE_BLOCKED)
          samples->state[self->first_blocked_row] = RS_STATE_IO;
      }
  else
    self->state = change->kind == RS_PERFETTO_WOKEN ? RS_STATE_RUNNABLE : change->kind;
  if (change->kind == RS_STATE_BLOCKED)
    self->first_blocked_row = samples->rows.length;
}

static RsStackIndex
intern_root (RsPerfetto *self, const char *label, RsCategoryIndex category)
{
  return rs_builder_intern_stack (
      self->builder, RS_NONE,
      rs_builder_intern_label (self->builder, rs_perfetto_intern (self, label), category));
}

static void
finish_task (RsPerfetto *self, RsPerfettoTask *task)
{
  Timeline timeline = { rs_perfetto_get_thread (self, task), .slices = RS_NONE, .state = RS_PERFETTO_GONE };

  timeline.thread->flags |= task->has_states ? RS_THREAD_HAS_CPU : RS_THREAD_LACKS_CPU | RS_THREAD_LACKS_WALL;
  if (task->has_states)
    {
      timeline.outside[FALSE] =
          intern_root (self, "[waiting outside slices]",
                       rs_builder_intern_category (self->builder, "Idle", RS_COLOR_TRANSPARENT));
      timeline.outside[TRUE] = intern_root (self, "[running outside slices]", RS_CATEGORY_OTHER);
    }
  rs_perfetto_sort_by_time (task->changes);
  for (guint i = 0; i < task->changes->len; i++)
    apply (&timeline, &g_array_index (task->changes, RsPerfettoChange, i), task->has_states);
  advance (&timeline, self->end_ns);
  g_clear_pointer (&task->changes, g_array_unref);
}

void
rs_perfetto_finish_states (RsPerfetto *self)
{
  for (guint i = 0; i < self->tasks->len; i++)
    if (((RsPerfettoTask *) g_ptr_array_index (self->tasks, i))->changes != NULL)
      finish_task (self, g_ptr_array_index (self->tasks, i));
  rs_import_settle_samples (rs_builder_peek (self->builder), 0);
}
