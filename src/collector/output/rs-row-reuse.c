#include "collector/output/rs-row-reuse.h"

struct RsRowReuse
{
  RsBuilder *builder;
  RsProfile *profile;
  GArray *processes; /* Free rows, the last one first. */
  GArray *threads;
  GArray *counters;
  RsProcessIndex parking; /* Owns the free counters. It has no threads, so it is never saved. */
};

RsRowReuse *
rs_row_reuse_new (RsBuilder *builder)
{
  RsRowReuse reuse = { builder,
                       rs_builder_peek (builder),
                       g_array_new (FALSE, FALSE, sizeof (guint32)),
                       g_array_new (FALSE, FALSE, sizeof (guint32)),
                       g_array_new (FALSE, FALSE, sizeof (guint32)),
                       RS_NONE };

  return g_memdup2 (&reuse, sizeof reuse);
}

void
rs_row_reuse_free (RsRowReuse *self)
{
  g_array_unref (self->processes);
  g_array_unref (self->threads);
  g_array_unref (self->counters);
  g_free (self);
}

static gboolean
is_before (gint64 end_ns, gint64 time_ns)
{
  return end_ns != RS_NO_TIME && end_ns < time_ns;
}

void
rs_row_reuse_collect (RsRowReuse *self, gint64 time_ns)
{
  RsProfile *profile = self->profile;

  if (self->parking == RS_NONE)
    self->parking = rs_builder_add_process (self->builder, RS_EMPTY_STRING, RS_EMPTY_STRING);
  g_array_set_size (self->processes, 0);
  g_array_set_size (self->threads, 0);
  g_array_set_size (self->counters, 0);

  for (guint32 i = profile->n_processes; i-- > 0;)
    {
      RsProcess *process = profile->processes[i];

      if (process->parent != RS_NONE && is_before (profile->processes[process->parent]->end_ns, time_ns))
        process->parent = RS_NONE;
      if (is_before (process->end_ns, time_ns))
        g_array_append_val (self->processes, i);
    }
  for (guint32 i = profile->n_threads; i-- > 0;)
    {
      RsThread *thread = profile->threads[i];

      if (thread->creator != RS_NONE && is_before (profile->threads[thread->creator]->end_ns, time_ns))
        thread->creator = RS_NONE;
      if (is_before (thread->end_ns, time_ns))
        g_array_append_val (self->threads, i);
    }
  for (guint32 i = profile->n_counters; i-- > 0;)
    {
      RsCounter *counter = profile->counters[i];

      /* It is parked for one flush first, in which the flight buffer forgets its sum. */
      if (counter->process == self->parking)
        g_array_append_val (self->counters, i);
      else if (is_before (profile->processes[counter->process]->end_ns, time_ns))
        *counter = (RsCounter){ .process = self->parking, .samples = counter->samples };
    }
}

/* The first free row beyond @after, or RS_NONE. */
static guint32
take_row (GArray *rows, guint32 after)
{
  for (guint i = rows->len; i-- > 0;)
    {
      guint32 row = g_array_index (rows, guint32, i);

      if (after == RS_NONE || row > after)
        {
          g_array_remove_index (rows, i);
          return row;
        }
    }
  return RS_NONE;
}

RsProcessIndex
rs_row_reuse_add_process (RsRowReuse *self, RsProcessIndex after, RsStringIndex pid, RsStringIndex name)
{
  guint32 row = take_row (self->processes, after);

  if (row == RS_NONE)
    return rs_builder_add_process (self->builder, pid, name);
  *self->profile->processes[row] = *self->profile->processes[self->parking];
  self->profile->processes[row]->pid = pid;
  self->profile->processes[row]->name = name;
  return row;
}

RsThreadIndex
rs_row_reuse_add_thread (RsRowReuse *self, RsThreadIndex after, RsProcessIndex process, RsStringIndex tid,
                         RsStringIndex name)
{
  guint32 row = take_row (self->threads, after);
  RsThread *thread;

  if (row == RS_NONE)
    return rs_builder_add_thread (self->builder, process, tid, name);
  thread = self->profile->threads[row];
  thread->process = process;
  thread->tid = tid;
  thread->name = name;
  thread->flags = 0;
  thread->creator = RS_NONE;
  thread->usage = (RsUsage){ 0 };
  thread->start_ns = thread->end_ns = RS_NO_TIME;
  return row;
}

RsCounter *
rs_row_reuse_add_counter (RsRowReuse *self, RsProcessIndex process, RsStringIndex name)
{
  guint32 row = take_row (self->counters, RS_NONE);

  if (row == RS_NONE)
    return rs_builder_add_counter (self->builder, process, name);
  self->profile->counters[row]->process = process;
  self->profile->counters[row]->name = name;
  return self->profile->counters[row];
}
