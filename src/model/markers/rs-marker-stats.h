/* Statistics of markers, by name. */
#pragma once

#include "model/markers/rs-marker-set.h"
#include "model/stacks/rs-duration-stats.h"

G_BEGIN_DECLS

typedef struct
{
  RsStringIndex name;
  guint64 count;             /* Instants and markers that lack an end included. */
  RsDurationStats durations; /* Of the whole intervals only; a range does not cut them. */
  RsMarkerRef longest;       /* The longest whole interval, or else the first marker. */
} RsMarkerStats;

/* RsMarkerStats, ordered by total, then count, then name. NULL if cancelled. */
GArray *rs_marker_stats_new (const RsMarkerSet *set, GCancellable *cancellable);

/* Of the whole intervals on the thread of @marker that have its name. */
void rs_marker_compute_peers (const RsProfile *profile, RsMarkerRef marker, RsDurationStats *out_stats);

G_END_DECLS
