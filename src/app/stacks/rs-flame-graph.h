/* The flame graph, normal or inverted, with its roots at the top. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

#define RS_TYPE_FLAME_GRAPH (rs_flame_graph_get_type ())
G_DECLARE_FINAL_TYPE (RsFlameGraph, rs_flame_graph, RS, FLAME_GRAPH, RsChart)

typedef enum
{
  RS_FLAME_WHOLE,
  RS_FLAME_BEFORE,
  RS_FLAME_AFTER,
} RsFlameSide;

/* Its boxes are as wide as one side of a comparison has them. */
GtkWidget *rs_flame_graph_new_for_side (RsDocument *document, RsFlameSide side);

G_END_DECLS
