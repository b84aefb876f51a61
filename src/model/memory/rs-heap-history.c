#include "model/memory/rs-heap-history.h"

typedef struct
{
  gint64 time_ns;
  RsThreadIndex thread; /* RS_NONE for the end of a process, */
  guint32 row;          /* which this then is. */
} Event;

typedef struct
{
  GHashTable *blocks; /* By address: the index of its event, plus 1. */
  double bytes, variance;
} Heap;

static int
compare_events (gconstpointer a, gconstpointer b)
{
  gint64 left = ((const Event *) a)->time_ns, right = ((const Event *) b)->time_ns;

  return RS_COMPARE (left, right);
}

static void
list_rows (RsHeapHistory *self, const RsProfile *profile, RsThreadIndex thread, GArray *events)
{
  const RsAllocationTable *table = &profile->threads[thread]->allocations;
  gint64 *ending_ns = &self->ending_ns[profile->threads[thread]->process];

  self->release_ns[thread] = g_new (gint64, table->rows.length);
  for (guint32 row = 0; row < table->rows.length; row++)
    {
      self->release_ns[thread][row] =
          table->address[row] != 0 && table->bytes[row] > 0 ? G_MAXINT64 : G_MININT64;
      if (table->address[row] != 0)
        g_array_append_val (events, ((Event){ table->time_ns[row], thread, row }));
    }
  if (table->rows.length > 0)
    *ending_ns = MAX (*ending_ns, table->time_ns[table->rows.length - 1] + 1);
}

static GArray *
list_events (RsHeapHistory *self, const RsProfile *profile)
{
  GArray *events = g_array_new (FALSE, FALSE, sizeof (Event));
  gboolean is_sorted = TRUE;

  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    self->ending_ns[i] =
        profile->processes[i]->end_ns != RS_NO_TIME ? profile->processes[i]->end_ns : G_MAXINT64;
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    list_rows (self, profile, i, events);
  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    if (self->ending_ns[i] != G_MAXINT64)
      g_array_append_val (events, ((Event){ self->ending_ns[i], RS_NONE, i }));
  for (guint i = 1; i < events->len && is_sorted; i++)
    is_sorted = g_array_index (events, Event, i - 1).time_ns <= g_array_index (events, Event, i).time_ns;
  if (!is_sorted)
    g_array_sort (events, compare_events);
  return events;
}

static void
add_block (RsHeapStep *step, const RsProfile *profile, const Event *event, int sign)
{
  const RsAllocationTable *table = &profile->threads[event->thread]->allocations;
  double bytes = (double) table->bytes[event->row], error = table->error[event->row];

  step->bytes += sign * bytes;
  if (error > 0 && error < RS_UNKNOWN_ALLOCATION_ERROR)
    step->variance += (float) (sign * bytes * error * bytes * error);
}

static RsHeapStep
take_row (RsHeapHistory *self, const RsProfile *profile, Heap *heaps, const Event *events, guint index)
{
  const Event *event = &events[index];
  const RsThread *thread = profile->threads[event->thread];
  gpointer address = GSIZE_TO_POINTER (thread->allocations.address[event->row]), earlier;
  RsHeapStep step = { event->time_ns, .process = thread->process };
  Heap *heap = &heaps[thread->process];

  if (heap->blocks == NULL)
    heap->blocks = g_hash_table_new (NULL, NULL);
  if (g_hash_table_steal_extended (heap->blocks, address, NULL, &earlier))
    {
      const Event *beginning = &events[GPOINTER_TO_UINT (earlier) - 1];

      self->release_ns[beginning->thread][beginning->row] = event->time_ns;
      add_block (&step, profile, beginning, -1);
    }
  if (thread->allocations.bytes[event->row] > 0)
    {
      g_hash_table_insert (heap->blocks, address, GUINT_TO_POINTER (index + 1));
      add_block (&step, profile, event, 1);
    }
  heap->bytes += step.bytes;
  heap->variance += step.variance;
  return step;
}

static gpointer
derive (const RsProfile *profile, guint32 unused)
{
  RsHeapHistory *self = g_new (RsHeapHistory, 1);
  g_autofree Heap *heaps = g_new0 (Heap, profile->n_processes);
  g_autoptr (GArray) events = NULL;

  self->release_ns = g_new (gint64 *, profile->n_threads);
  self->n_threads = profile->n_threads;
  self->ending_ns = g_new (gint64, profile->n_processes);
  events = list_events (self, profile);
  self->steps = g_array_set_size (g_array_new (FALSE, FALSE, sizeof (RsHeapStep)), events->len);
  for (guint i = 0; i < events->len; i++)
    {
      const Event *event = &g_array_index (events, Event, i);

      g_array_index (self->steps, RsHeapStep, i) =
          event->thread != RS_NONE ? take_row (self, profile, heaps, (const Event *) events->data, i)
                                   : (RsHeapStep){ event->time_ns, -heaps[event->row].bytes,
                                                   (float) -heaps[event->row].variance, event->row };
    }
  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    g_clear_pointer (&heaps[i].blocks, g_hash_table_unref);
  return self;
}

static void
destroy (gpointer data)
{
  RsHeapHistory *self = data;

  for (guint32 i = 0; i < self->n_threads; i++)
    g_free (self->release_ns[i]);
  g_free (self->release_ns);
  g_free (self->ending_ns);
  g_array_unref (self->steps);
  g_free (self);
}

const RsHeapHistory *
rs_profile_get_heap_history (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive, 0, destroy);
}
