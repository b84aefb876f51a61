/* The base of views that paint themselves. It keeps the painting until it is invalidated, draws hover and
 * tooltips over it, and scrolls vertically: put it in a GtkScrolledWindow.
 *
 * A chart with a time axis shows the document's viewport, lined up with the timeline, and gets anchored
 * zoom (Ctrl+wheel, pinch, + - 0), pan (drag, Shift+wheel, Left, Right), range selection (Shift+drag), grid
 * lines and the shading outside the preview.
 *
 * All coordinates are the widget's. Subtract rs_chart_get_scroll () from a row's place to get its y. */
#pragma once

#include "app/document/rs-view.h"
#include "app/widgets/rs-tip.h"

G_BEGIN_DECLS

/* @range lies from x to x + width. Left of x is the gutter, for the names of rows. */
typedef struct
{
  RsRange range;
  double x;
  double width;
} RsAxis;

static inline double
rs_axis_get_ns_per_pixel (const RsAxis *axis)
{
  return (double) (axis->range.end_ns - axis->range.start_ns) / axis->width;
}

static inline double
rs_axis_get_x (const RsAxis *axis, gint64 time_ns)
{
  return axis->x + (double) (time_ns - axis->range.start_ns) / rs_axis_get_ns_per_pixel (axis);
}

static inline gint64
rs_axis_get_time (const RsAxis *axis, double x)
{
  return axis->range.start_ns + (gint64) ((x - axis->x) * rs_axis_get_ns_per_pixel (axis));
}

/* Ticks are a round step apart, counted from @origin_ns. The first lies at or before the range's start. */
gint64 rs_axis_get_tick_step (const RsAxis *axis);
gint64 rs_axis_get_first_tick (const RsAxis *axis, gint64 origin_ns);

#define RS_TYPE_CHART (rs_chart_get_type ())
G_DECLARE_DERIVABLE_TYPE (RsChart, rs_chart, RS, CHART, RsView)

/* All but paint may be NULL. RsViewClass.changed is free for subclasses, with no need to chain up. */
struct _RsChartClass
{
  RsViewClass parent_class;

  gboolean has_time_axis;
  /* A plain drag selects a range instead of panning. */
  gboolean drag_selects;

  /* Called again after rs_chart_invalidate (), and when the size, scroll, style or time axis changes. */
  void (*paint) (RsChart *self, GtkSnapshot *snapshot, int width, int height);
  /* Every frame, over the painting: for the selection. Ask for it with gtk_widget_queue_draw (). */
  void (*paint_overlay) (RsChart *self, GtkSnapshot *snapshot, int width, int height);
  /* If something is at the point, fills @tip and the box to highlight, which the tooltip will not cover. */
  gboolean (*describe) (RsChart *self, double x, double y, RsTip *tip, graphene_rect_t *out_box);
  /* A click that was no drag. A secondary click calls this too, before the menu opens. */
  void (*click) (RsChart *self, double x, double y, int n_press, GdkModifierType modifiers);
  /* Before the chart's own keys. Returns whether it was handled. */
  gboolean (*key) (RsChart *self, guint keyval, GdkModifierType modifiers);
  /* For a chart without a time axis. A @factor above 1 zooms in about @x, and 0 fits all; then it moves
   * left by @dx. */
  void (*zoom) (RsChart *self, double factor, double x, double dx);
  /* Where an edge of a dragged range should lie, if there is a better place within a few pixels. */
  gint64 (*snap) (RsChart *self, gint64 time_ns, double y);
  /* Instead of the menu for the selection. */
  void (*popup_menu) (RsChart *self, double x, double y);
};

void rs_chart_invalidate (gpointer chart);
RsAxis rs_chart_get_axis (gpointer chart);

/* Zooms in by @factor about @x, then moves left by @dx. */
void rs_chart_zoom (gpointer chart, double factor, double x, double dx);
/* The same for the viewport of @document, with @anchor and @shift as shares of its width. */
void rs_zoom_viewport (RsDocument *document, double factor, double anchor, double shift);
/* What the keys + (1), - (-1) and 0 do. Returns whether the chart can zoom. */
gboolean rs_chart_step_zoom (gpointer chart, int direction);
/* What a motion of the pointer to this point does. */
void rs_chart_hover (gpointer chart, double x, double y);

/* Not while painting. */
void rs_chart_set_content_height (gpointer chart, double height);
double rs_chart_get_scroll (gpointer chart);
/* Scrolls as little as it must to show this stretch of the content. */
void rs_chart_scroll_to (gpointer chart, double top, double height);

/* Tells screen readers what is selected. Name the chart with GTK_ACCESSIBLE_PROPERTY_LABEL. */
void rs_chart_announce (gpointer chart, const char *selection);

G_END_DECLS
