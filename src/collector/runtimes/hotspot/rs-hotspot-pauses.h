/* Reads the times for which a JVM's garbage collectors stop all its threads. */
#pragma once

#include "collector/runtimes/core/rs-pause-tally.h"
#include "collector/runtimes/hotspot/rs-hotspot-layout.h"

G_BEGIN_DECLS

#define RS_HOTSPOT_MAX_COLLECTORS 4

typedef struct
{
  const char *name;
  gboolean has_cause;
  RsHotspotField count, total, entry, exit;
  RsPauseTally tally;
} RsHotspotCollector;

/* It starts as all 0. */
typedef struct
{
  gint64 read_ns;
  gint64 origin_ns; /* Of the JVM's clock, on ours. */
  guint64 cause, last_cause;
  guint n_collectors;
  RsHotspotCollector collectors[RS_HOTSPOT_MAX_COLLECTORS];
} RsHotspotPauses;

/* The JVM must have started. */
void rs_hotspot_pauses_list (RsHotspotPauses *self, const RsHotspotLayout *layout, const RsUnwindInput *input,
                             GArray *pauses);

G_END_DECLS
