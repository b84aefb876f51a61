#include "collector/runtimes/hotspot/rs-hotspot-epoch.h"

#include "collector/host/rs-proc.h"

#define MAX_PERF_MEMORY (2 << 20)
#define LINGER_NS (100 * RS_NS_PER_MS)
#define CALM_NS RS_NS_PER_S

/* Collector 0 is the young generation's, which frees no code. */
static const char *const counter_names[RS_HOTSPOT_MAX_COUNTERS] = {
  "sun.gc.collector.1.invocations",
  "sun.gc.collector.2.invocations",
  "java.cls.unloadedClasses",
  "java.cls.sharedUnloadedClasses",
};

/* These are the counters that jstat shows. */
static void
find_perf_counters (RsHotspotEpoch *self, const RsHotspotLayout *layout, const RsUnwindInput *input,
                    guint64 start)
{
  guint64 top = rs_hotspot_read (input, 0, layout->statics.perf_top);
  gsize size = MIN (top - start, MAX_PERF_MEMORY);
  g_autofree guint8 *bytes = g_malloc (size);
  RsSlice memory = { bytes, input->read_code (start, bytes, size, input->code_data) };
  guint64 length = 1;

  self->n_counters = 0;
  for (guint64 at = rs_hotspot_get (memory, layout->perf.first_entry); at < memory.size && length > 0;
       at += length)
    {
      RsSlice entry = rs_slice_cut (memory, at, G_MAXUINT64);
      const char *name = rs_slice_get_string (entry, rs_hotspot_get (entry, layout->perf.name));

      length = rs_hotspot_get (entry, layout->perf.entry_length);
      for (guint i = 0; i < RS_HOTSPOT_MAX_COUNTERS && self->n_counters < RS_HOTSPOT_MAX_COUNTERS; i++)
        if (g_strcmp0 (name, counter_names[i]) == 0)
          self->counters[self->n_counters++] =
              (RsHotspotField){ start + at + rs_hotspot_get (entry, layout->perf.data), sizeof (guint64) };
    }
}

/* All of them exist once the JVM has its interpreter. */
static void
find_counters (RsHotspotEpoch *self, const RsHotspotLayout *layout, const RsUnwindInput *input)
{
  guint64 perf_start = rs_hotspot_read (input, 0, layout->statics.perf_start);

  if (perf_start != 0)
    find_perf_counters (self, layout, input, perf_start);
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
