/* The kinds of RsMarkerPane. */
#pragma once

#include "app/markers/rs-marker-chart.h"
#include "app/markers/rs-marker-pane.h"

G_BEGIN_DECLS

/* Its variant is an RsLaneMode. */
#define RS_TYPE_MARKER_CHART_PANE (rs_marker_chart_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsMarkerChartPane, rs_marker_chart_pane, RS, MARKER_CHART_PANE, RsMarkerPane)

RsMarkerChart *rs_marker_chart_pane_get_chart (RsMarkerChartPane *self);

typedef enum
{
  RS_LIST_MARKERS, /* With their fields as columns. */
  RS_LIST_TASKS,   /* With time in the queue against time running. */
} RsListVariant;

#define RS_TYPE_MARKER_LIST_PANE (rs_marker_list_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsMarkerListPane, rs_marker_list_pane, RS, MARKER_LIST_PANE, RsMarkerPane)

/* Figures and a histogram for each name. During a search they cover what it finds. */
#define RS_TYPE_MARKER_STATS_PANE (rs_marker_stats_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsMarkerStatsPane, rs_marker_stats_pane, RS, MARKER_STATS_PANE, RsMarkerPane)

G_END_DECLS
