/* The figures and the histogram of a set of durations, of markers or of traced calls. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

#define RS_HISTOGRAM_BINS 32

/* Percentiles are by nearest rank, so each is a duration that occurred. */
typedef struct
{
  guint64 count;
  double total_ns;
  double mean_ns;
  gint64 min_ns;
  gint64 median_ns;
  gint64 p95_ns;
  gint64 max_ns;
  guint32 histogram[RS_HISTOGRAM_BINS]; /* From min_ns to max_ns, on a logarithmic scale. */
} RsDurationStats;

/* Reorders @durations_ns, none of which may be negative. With no durations everything is 0. */
void rs_duration_stats_compute (RsDurationStats *stats, gint64 *durations_ns, gsize length);
/* The bin that counts @duration_ns, which lies between the least and the greatest. */
guint rs_duration_stats_get_bin (const RsDurationStats *stats, gint64 duration_ns);
/* The least duration that falls in @bin or a later one. RS_HISTOGRAM_BINS gives max_ns + 1. */
gint64 rs_duration_stats_get_bin_start (const RsDurationStats *stats, guint bin);

G_END_DECLS
