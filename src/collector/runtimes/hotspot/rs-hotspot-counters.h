/* The JVM's performance counters, which jstat shows. All that matter exist once it has its interpreter. */
#pragma once

#include "collector/runtimes/hotspot/rs-hotspot-layout.h"

G_BEGIN_DECLS

/* From their names to their addresses. It is empty with -XX:-UsePerfData. */
GHashTable *rs_hotspot_list_counters (const RsHotspotLayout *layout, const RsUnwindInput *input);

/* Its size is 0 if there is none. */
static inline RsHotspotField
rs_hotspot_find_counter (GHashTable *counters, const char *name)
{
  guint64 address = GPOINTER_TO_SIZE (g_hash_table_lookup (counters, name));

  return (RsHotspotField){ address, address != 0 ? sizeof (guint64) : 0 };
}

G_END_DECLS
