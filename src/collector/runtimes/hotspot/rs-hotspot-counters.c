#include "collector/runtimes/hotspot/rs-hotspot-counters.h"

#define MAX_PERF_MEMORY (2 << 20)

GHashTable *
rs_hotspot_list_counters (const RsHotspotLayout *layout, const RsUnwindInput *input)
{
  GHashTable *counters = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  guint64 start = rs_hotspot_read (input, 0, layout->statics.perf_start), length = 1;
  gsize size = MIN (rs_hotspot_read (input, 0, layout->statics.perf_top) - start, MAX_PERF_MEMORY);
  g_autofree guint8 *bytes = g_malloc (size);
  RsSlice memory = { bytes, input->read_code (start, bytes, size, input->code_data) };

  for (guint64 at = rs_hotspot_get (memory, layout->perf.first_entry); at < memory.size && length > 0;
       at += length)
    {
      RsSlice entry = rs_slice_cut (memory, at, G_MAXUINT64);
      const char *name = rs_slice_get_string (entry, rs_hotspot_get (entry, layout->perf.name));

      length = rs_hotspot_get (entry, layout->perf.entry_length);
      if (name != NULL)
        g_hash_table_insert (counters, g_strdup (name),
                             GSIZE_TO_POINTER (start + at + rs_hotspot_get (entry, layout->perf.data)));
    }
  return counters;
}
