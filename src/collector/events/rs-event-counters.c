/* The program's counters. */
#include <math.h>

#include "collector/events/rs-events-private.h"

/* Changes that follow a row this closely are added to it. */
#define ROW_NS (50 * RS_NS_PER_US)
/* Past this a double no longer counts exactly, so the change is a mistake. */
#define MAX_CHANGE 0x1p53

static void
count (RsEventReader *self, RsCounter *counter, double change, double n_operations)
{
  GArray *counts = self->events->counts;
  RsCount *last = counts->len > 0 ? &g_array_index (counts, RsCount, counts->len - 1) : NULL;

  if (last != NULL && last->counter == counter && ABS (self->time_ns - last->time_ns) < ROW_NS)
    {
      last->change += change;
      last->n_operations += n_operations;
    }
  else
    g_array_append_val (counts, ((RsCount){ counter, self->time_ns, change, n_operations }));
}

/* A counter belongs to the process, so the thread filter does not apply. */
static gboolean
takes_counts (const RsEventReader *self)
{
  return rs_live_process_is_recorded (self->live->process);
}

void
rs_event_read_count (RsEventReader *self, const guint8 *data, gsize size)
{
  const RsEventName *name;
  RsCountEvent event;

  if (!takes_counts (self) || !rs_event_copy (&event, sizeof event, data, size)
      || !(fabs (event.change) < MAX_CHANGE))
    return;
  name = rs_event_names_get (self->names, event.counter, RS_NAME_COUNTER);
  if (name != NULL)
    count (self, name->counter, event.change, event.n_operations);
}

static int
compare_counts (gconstpointer a, gconstpointer b)
{
  gint64 left = ((const RsCount *) a)->time_ns, right = ((const RsCount *) b)->time_ns;

  return (left > right) - (left < right);
}

static void
place (RsEvents *self, const RsCount *count)
{
  RsCounterSampleTable *samples = &count->counter->samples;
  guint32 last = samples->rows.length - 1;
  gint64 time_ns = count->time_ns;
  gpointer end_ns;

  /* Gecko's viewer takes a counter's first row as its zero. */
  if (!g_hash_table_lookup_extended (self->counter_ends, count->counter, NULL, &end_ns))
    rs_counter_add_sample (count->counter, MAX (time_ns - ROW_NS, 0), 0, 0);
  else if (samples->rows.length > 0 && time_ns - samples->time_ns[last] < ROW_NS)
    {
      samples->delta[last] += count->change;
      samples->operations[last] += count->n_operations;
      return;
    }
  else
    time_ns = MAX (time_ns, (gint64) GPOINTER_TO_SIZE (end_ns));
  rs_counter_add_sample (count->counter, time_ns, count->change, count->n_operations);
  g_hash_table_insert (self->counter_ends, count->counter, GSIZE_TO_POINTER (time_ns));
}

void
rs_events_place_counts (RsEvents *self)
{
  g_array_sort (self->counts, compare_counts);
  for (guint i = 0; i < self->counts->len; i++)
    place (self, &g_array_index (self->counts, RsCount, i));
  g_array_set_size (self->counts, 0);
}
