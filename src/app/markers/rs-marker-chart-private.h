/* Shared by the marker chart's behaviour and its painting. */
#pragma once

#include "app/markers/rs-marker-chart.h"

G_BEGIN_DECLS

typedef struct
{
  RsMarkerRef marker;
  guint row; /* Or RS_NONE. */
} RsPlacedMarker;

struct _RsMarkerChart
{
  RsChart parent_instance;

  const RsMarkerRows *rows; /* NULL at first. */
  gboolean highlights;
  RsPlacedMarker selected;
  GArray *arrow_ends; /* RsPlacedMarker, in pairs. */
};

graphene_rect_t rs_marker_chart_get_box (RsMarkerChart *self, RsPlacedMarker placed);
void rs_marker_chart_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height);
void rs_marker_chart_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height);

G_END_DECLS
