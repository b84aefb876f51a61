/* The whole run at a glance, with the part that the timeline shows. Dragging moves that part. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

#define RS_TYPE_MINIMAP (rs_minimap_get_type ())
G_DECLARE_FINAL_TYPE (RsMinimap, rs_minimap, RS, MINIMAP, RsChart)

G_END_DECLS
