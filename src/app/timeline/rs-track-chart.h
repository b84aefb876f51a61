/* The tracks of the timeline: their names, and their graphs on the time axis. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

#define RS_TYPE_TRACK_CHART (rs_track_chart_get_type ())
G_DECLARE_FINAL_TYPE (RsTrackChart, rs_track_chart, RS, TRACK_CHART, RsChart)

/* Makes the tracks of @profile and their figures. It blocks; any thread may call it. */
void rs_track_chart_prepare_profile (const RsProfile *profile);

G_END_DECLS
