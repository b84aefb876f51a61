#include "collector/runtimes/hotspot/rs-hotspot-epoch.h"

#include "collector/host/rs-proc.h"
#include "collector/runtimes/hotspot/rs-hotspot-counters.h"

#define LINGER_NS (100 * RS_NS_PER_MS)
#define CALM_NS RS_NS_PER_S

/* Collector 0 is the young generation's, which frees no code. */
static const char *const counter_names[RS_HOTSPOT_MAX_COUNTERS] = {
  "sun.gc.collector.1.invocations",
  "sun.gc.collector.2.invocations",
  "java.cls.unloadedClasses",
  "java.cls.sharedUnloadedClasses",
};

static void
find_counters (RsHotspotEpoch *self, const RsHotspotLayout *layout, const RsUnwindInput *input)
{
  g_autoptr (GHashTable) counters = rs_hotspot_list_counters (layout, input);

  for (guint i = 0; i < RS_HOTSPOT_MAX_COUNTERS; i++)
    if (g_hash_table_contains (counters, counter_names[i]))
      self->counters[self->n_counters++] = rs_hotspot_find_counter (counters, counter_names[i]);
  /* With -XX:-UsePerfData, every collection has to count. */
  if (self->n_counters == 0)
    {
      self->counters[0] = layout->total_collections;
      self->counters[0].offset += rs_hotspot_read (input, 0, layout->statics.heap);
      self->n_counters = 1;
    }
}

gboolean
rs_hotspot_epoch_poll (RsHotspotEpoch *self, const RsHotspotLayout *layout, const RsUnwindInput *input)
{
  gint64 start_ns = rs_now_ns ();
  guint64 count = 0;

  if (self->n_counters == 0)
    find_counters (self, layout, input);
  for (guint i = 0; i < self->n_counters; i++)
    {
      guint64 value = 0;

      if (!rs_hotspot_copy (input, self->counters[i].offset, &value, self->counters[i].size))
        return FALSE;
      count += value;
    }
  if (count != self->count)
    self->since_ns = rs_now_ns ();
  self->count = count;
  self->polled_ns = start_ns;
  return TRUE;
}

gboolean
rs_hotspot_epoch_lingers (const RsHotspotEpoch *self, gint64 seen_ns, gint64 time_ns)
{
  return seen_ns >= self->since_ns && time_ns - self->polled_ns < LINGER_NS
         && time_ns - self->since_ns > CALM_NS;
}
