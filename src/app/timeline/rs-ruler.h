/* The times above the tracks, and the start, length and end of the dragged range. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

#define RS_TYPE_RULER (rs_ruler_get_type ())
G_DECLARE_FINAL_TYPE (RsRuler, rs_ruler, RS, RULER, RsChart)

G_END_DECLS
