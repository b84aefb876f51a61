/* Shared by the chart's painting and its input. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

typedef enum
{
  RS_DRAG_NONE,
  RS_DRAG_UNDECIDED, /* The button is down, and has hardly moved. */
  RS_DRAG_PAN,
  RS_DRAG_SELECT,
  RS_DRAG_IGNORED,
} RsDrag;

typedef struct
{
  GtkAdjustment *hadjustment, *vadjustment;
  double content_height;
  double wanted_top, wanted_height; /* What was last scrolled to. */
  gboolean owes_scroll;             /* It had no size then. */

  /* The painting, and what it was made for. */
  GskRenderNode *painting;
  gboolean painted;
  const RsPalette *palette;
  RsAxis axis;
  int width, height;
  float scale;
  guint font_serial;

  gboolean has_pointer;
  graphene_point_t pointer;
  gboolean hovering;
  graphene_rect_t hover_box;
  guint hover_source;

  RsDrag drag;
  graphene_point_t drag_offset; /* As far as it has been applied. */
  gint64 drag_anchor_ns;
  double pinch_scale;
} RsChartPrivate;

RsChartPrivate *rs_chart_get_private (RsChart *self);

/* rs-chart-input.c */
void rs_chart_add_controllers (RsChart *self);
void rs_chart_update_hover (RsChart *self);

G_END_DECLS
