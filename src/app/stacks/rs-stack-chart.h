/* The calls of the selected threads over time, from samples or from traced calls. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

#define RS_TYPE_STACK_CHART (rs_stack_chart_get_type ())
G_DECLARE_FINAL_TYPE (RsStackChart, rs_stack_chart, RS, STACK_CHART, RsChart)

G_END_DECLS
