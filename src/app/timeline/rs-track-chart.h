/* The tracks of the timeline: their names, and their graphs on the time axis. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

#define RS_TYPE_TRACK_CHART (rs_track_chart_get_type ())
G_DECLARE_FINAL_TYPE (RsTrackChart, rs_track_chart, RS, TRACK_CHART, RsChart)

G_END_DECLS
