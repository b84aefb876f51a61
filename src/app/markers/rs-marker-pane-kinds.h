/* The kinds of RsMarkerPane. */
#pragma once

#include "app/markers/rs-marker-chart.h"
#include "app/markers/rs-marker-pane.h"

G_BEGIN_DECLS

/* Its variant is an RsLaneMode. */
#define RS_TYPE_CHART_PANE (rs_chart_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsChartPane, rs_chart_pane, RS, CHART_PANE, RsMarkerPane)

RsMarkerChart *rs_chart_pane_get_chart (RsChartPane *self);

typedef enum
{
  RS_LIST_MARKERS, /* With their fields as columns. */
  RS_LIST_TASKS,   /* With time in the queue against time running. */
} RsListVariant;

#define RS_TYPE_LIST_PANE (rs_list_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsListPane, rs_list_pane, RS, LIST_PANE, RsMarkerPane)

/* Figures and a histogram for each name. During a search they cover what it finds. */
#define RS_TYPE_STATS_PANE (rs_stats_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsStatsPane, rs_stats_pane, RS, STATS_PANE, RsMarkerPane)

G_END_DECLS
