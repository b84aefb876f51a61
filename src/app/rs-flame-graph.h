/* The flame graph, normal or inverted, with its roots at the top. */
#pragma once

#include "app/rs-chart.h"

G_BEGIN_DECLS

#define RS_TYPE_FLAME_GRAPH (rs_flame_graph_get_type ())
G_DECLARE_FINAL_TYPE (RsFlameGraph, rs_flame_graph, RS, FLAME_GRAPH, RsChart)

G_END_DECLS
