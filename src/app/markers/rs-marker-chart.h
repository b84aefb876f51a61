/* Rows of markers on the time axis, with arrows along the selected marker's chain. */
#pragma once

#include "app/chart/rs-chart.h"
#include "model/markers/rs-chain.h"
#include "model/markers/rs-marker-rows.h"

G_BEGIN_DECLS

#define RS_TYPE_MARKER_CHART (rs_marker_chart_get_type ())
G_DECLARE_FINAL_TYPE (RsMarkerChart, rs_marker_chart, RS, MARKER_CHART, RsChart)

/* Borrows @rows until the next call, which still reads the old ones to keep the top row in its place. With
 * @highlights, markers outside the rows' matches are muted. */
void rs_marker_chart_set_rows (RsMarkerChart *self, const RsMarkerRows *rows, gboolean highlights);
/* Copies the RsArrow in @arrows, which may be NULL. */
void rs_marker_chart_set_arrows (RsMarkerChart *self, const GArray *arrows);
/* Outlines the document's marker, scrolls to it and announces it. */
void rs_marker_chart_show_selection (RsMarkerChart *self);
/* Where @marker is painted, even if that is out of sight. FALSE if no row has it. */
gboolean rs_marker_chart_locate (RsMarkerChart *self, RsMarkerRef marker, graphene_rect_t *out_box);

G_END_DECLS
