#include "model/profile/rs-free-times.h"

typedef struct
{
  guint64 address;
  gint64 time_ns;
  RsProcessIndex process;
  RsThreadIndex thread;
  guint32 row;
} HeapEvent;

static int
compare_heap_events (gconstpointer a, gconstpointer b)
{
  const HeapEvent *left = a, *right = b;

  if (left->process != right->process)
    return left->process < right->process ? -1 : 1;
  if (left->address != right->address)
    return left->address < right->address ? -1 : 1;
  return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

static gpointer
derive_release_times (const RsProfile *profile, guint32 unused)
{
  GPtrArray *times = g_ptr_array_new_full (profile->n_threads, g_free);
  g_autoptr (GArray) events = g_array_new (FALSE, FALSE, sizeof (HeapEvent));

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsAllocationTable *table = &profile->threads[i]->allocations;

      g_ptr_array_add (times, g_new (gint64, table->rows.length));
      for (guint32 row = 0; row < table->rows.length; row++)
        {
          HeapEvent event = { table->address[row], table->time_ns[row], profile->threads[i]->process, i,
                              row };

          g_array_append_val (events, event);
        }
    }
  g_array_sort (events, compare_heap_events);
  for (guint i = 0; i < events->len; i++)
    {
      const HeapEvent *event = &g_array_index (events, HeapEvent, i), *next = event + 1;
      gboolean released =
          i + 1 < events->len && next->process == event->process && next->address == event->address;
      gint64 *release_ns = g_ptr_array_index (times, event->thread);

      release_ns[event->row] = event->address == 0 ? G_MININT64 : released ? next->time_ns : G_MAXINT64;
    }
  return times;
}

const gint64 *
rs_profile_get_release_times (const RsProfile *profile, RsThreadIndex thread)
{
  const GPtrArray *times =
      rs_profile_derive (profile, derive_release_times, 0, (GDestroyNotify) g_ptr_array_unref);

  return g_ptr_array_index (times, thread);
}
