/* The chart's painting and scrolling. */
#include "app/chart/rs-chart-private.h"

#include <math.h>

#define MIN_TICK_SPACING 100

enum
{
  PROP_HADJUSTMENT = 1,
  PROP_VADJUSTMENT,
  PROP_HSCROLL_POLICY,
  PROP_VSCROLL_POLICY,
};

G_DEFINE_ABSTRACT_TYPE_WITH_CODE (RsChart, rs_chart, RS_TYPE_VIEW,
                                  G_ADD_PRIVATE (RsChart) G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, NULL))

RsChartPrivate *
rs_chart_get_private (RsChart *self)
{
  return rs_chart_get_instance_private (self);
}

gint64
rs_axis_get_tick_step (const RsAxis *axis)
{
  double least_ns = rs_axis_get_ns_per_pixel (axis) * MIN_TICK_SPACING;
  gint64 power = 1;

  while (power * 5.0 < least_ns && power < RS_MAX_TIME / 10)
    power *= 10;
  return power * (power >= least_ns ? 1 : power * 2.0 >= least_ns ? 2 : 5);
}

gint64
rs_axis_get_first_tick (const RsAxis *axis, gint64 origin_ns)
{
  gint64 step_ns = rs_axis_get_tick_step (axis);

  return origin_ns + (axis->range.start_ns - origin_ns) / step_ns * step_ns;
}

/* The gutter goes by the window, so that all of its charts have the same. */
RsAxis
rs_chart_get_axis (gpointer chart)
{
  GtkRoot *root = gtk_widget_get_root (chart);
  int window_width = root != NULL ? gtk_widget_get_width (GTK_WIDGET (root)) : 0;
  double gutter = window_width >= RS_WIDE_WINDOW ? 220 : window_width >= RS_NARROW_WINDOW ? 160 : 110;

  return (RsAxis){ rs_document_get_viewport (rs_view_get_document (chart)), gutter,
                   MAX (gtk_widget_get_width (chart) - gutter, 1) };
}

void
rs_chart_invalidate (gpointer chart)
{
  RsChartPrivate *priv = rs_chart_get_private (RS_CHART (chart));

  priv->painted = FALSE;
  gtk_widget_queue_draw (chart);
}

/* ---- Painting ---- */

static void
paint_grid (RsChart *self, GtkSnapshot *snapshot, const RsAxis *axis, int height)
{
  const RsPalette *palette = rs_palette_get ();
  gint64 origin_ns = rs_profile_get_range (rs_document_get_profile (rs_view_get_document (self))).start_ns;
  gint64 step_ns = rs_axis_get_tick_step (axis);

  rs_snapshot_fill (snapshot, &palette->grid, axis->x - 1, 0, 1, height);
  for (gint64 time_ns = rs_axis_get_first_tick (axis, origin_ns); time_ns < axis->range.end_ns;
       time_ns += step_ns)
    if (time_ns > axis->range.start_ns)
      rs_snapshot_fill (snapshot, &palette->grid, floor (rs_axis_get_x (axis, time_ns)), 0, 1, height);
}

static void
paint_preview (RsChart *self, GtkSnapshot *snapshot, const RsAxis *axis, int height)
{
  const RsPalette *palette = rs_palette_get ();
  GdkRGBA veil = rs_rgba_with_alpha (&palette->background, 0.6f);
  double right = axis->x + axis->width, start, end;
  RsRange preview;

  if (!rs_document_get_preview (rs_view_get_document (self), &preview))
    return;
  start = floor (CLAMP (rs_axis_get_x (axis, preview.start_ns), axis->x - 1, right));
  end = ceil (CLAMP (rs_axis_get_x (axis, preview.end_ns), axis->x, right + 1));
  if (start >= axis->x)
    {
      rs_snapshot_fill (snapshot, &veil, axis->x, 0, start - axis->x, height);
      rs_snapshot_fill (snapshot, &palette->accent, start, 0, 1, height);
    }
  if (end <= right)
    {
      rs_snapshot_fill (snapshot, &veil, end, 0, right - end, height);
      rs_snapshot_fill (snapshot, &palette->accent, end - 1, 0, 1, height);
    }
}

static gboolean
on_hover_due (gpointer data)
{
  rs_chart_get_private (data)->hover_source = 0;
  rs_chart_update_hover (data);
  return G_SOURCE_REMOVE;
}

static void
repaint (RsChart *self, int width, int height)
{
  RsChartPrivate *priv = rs_chart_get_private (self);
  GtkSnapshot *snapshot = gtk_snapshot_new ();

  priv->painted = TRUE;
  rs_snapshot_adopt_scale (snapshot, self);
  rs_snapshot_fill (snapshot, &priv->palette->background, 0, 0, width, height);
  if (RS_CHART_GET_CLASS (self)->has_time_axis)
    paint_grid (self, snapshot, &priv->axis, height);
  RS_CHART_GET_CLASS (self)->paint (self, snapshot, width, height);
  g_clear_pointer (&priv->painting, gsk_render_node_unref);
  priv->painting = gtk_snapshot_free_to_node (snapshot);

  /* Something else may be under the pointer now. */
  if (priv->has_pointer && priv->hover_source == 0)
    priv->hover_source = g_idle_add (on_hover_due, self);
}

static void
rs_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  RsChart *self = RS_CHART (widget);
  RsChartPrivate *priv = rs_chart_get_private (self);
  RsChartClass *klass = RS_CHART_GET_CLASS (self);
  int width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  RsAxis axis = rs_chart_get_axis (self);

  if (width <= 0 || height <= 0)
    return;
  rs_snapshot_align (snapshot, widget);
  if (!priv->painted || priv->palette != rs_palette_get () || axis.x != priv->axis.x
      || priv->scale != rs_snapshot_get_scale (snapshot))
    {
      priv->scale = rs_snapshot_get_scale (snapshot);
      priv->palette = rs_palette_get ();
      priv->axis = axis;
      repaint (self, width, height);
    }

  gtk_snapshot_append_node (snapshot, priv->painting);
  if (priv->hovering)
    gtk_snapshot_append_color (snapshot, &priv->palette->hover, &priv->hover_box);
  if (klass->has_time_axis)
    paint_preview (self, snapshot, &axis, height);
  if (klass->paint_overlay != NULL)
    klass->paint_overlay (self, snapshot, width, height);
  GTK_WIDGET_CLASS (rs_chart_parent_class)->snapshot (widget, snapshot);
}

static void
on_document_changed (RsChart *self, RsChange changes)
{
  if (!RS_CHART_GET_CLASS (self)->has_time_axis)
    return;
  if (changes & RS_CHANGE_VIEWPORT)
    rs_chart_invalidate (self);
  else if (changes & RS_CHANGE_RANGE)
    gtk_widget_queue_draw (GTK_WIDGET (self));
}

/* ---- Scrolling ---- */

static void
configure_adjustment (RsChart *self)
{
  RsChartPrivate *priv = rs_chart_get_private (self);
  double page = gtk_widget_get_height (GTK_WIDGET (self));

  if (priv->vadjustment != NULL)
    gtk_adjustment_configure (priv->vadjustment, gtk_adjustment_get_value (priv->vadjustment), 0,
                              MAX (priv->content_height, page), RS_ROW_HEIGHT, page * 0.9, page);
}

void
rs_chart_set_content_height (gpointer chart, double height)
{
  rs_chart_get_private (RS_CHART (chart))->content_height = height;
  configure_adjustment (chart);
}

double
rs_chart_get_scroll (gpointer chart)
{
  RsChartPrivate *priv = rs_chart_get_private (RS_CHART (chart));

  return priv->vadjustment != NULL ? round (gtk_adjustment_get_value (priv->vadjustment)) : 0;
}

void
rs_chart_scroll_to (gpointer chart, double top, double height)
{
  RsChartPrivate *priv = rs_chart_get_private (RS_CHART (chart));

  priv->wanted_top = top;
  priv->wanted_height = height;
  priv->owes_scroll = priv->vadjustment == NULL || gtk_adjustment_get_page_size (priv->vadjustment) <= 0;
  if (!priv->owes_scroll)
    gtk_adjustment_clamp_page (priv->vadjustment, top, top + height);
}

void
rs_chart_announce (gpointer chart, const char *selection)
{
  gtk_accessible_update_property (chart, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, selection ?: "", -1);
}

static void
rs_chart_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  RsChartPrivate *priv = rs_chart_get_private (RS_CHART (widget));
  double wanted_y = priv->wanted_top - rs_chart_get_scroll (widget);

  /* A pane that opens below must not cover the box that it is about. */
  if (height < priv->height && wanted_y >= 0 && wanted_y + priv->wanted_height <= priv->height)
    priv->owes_scroll = TRUE;
  if (width != priv->width || height != priv->height)
    priv->painted = FALSE;
  priv->width = width;
  priv->height = height;
  configure_adjustment (RS_CHART (widget));
  if (priv->owes_scroll)
    rs_chart_scroll_to (widget, priv->wanted_top, priv->wanted_height);

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (GTK_IS_POPOVER (child))
      gtk_popover_present (GTK_POPOVER (child));
    else if (gtk_widget_should_layout (child))
      {
        int least_width, least_height;

        gtk_widget_measure (child, GTK_ORIENTATION_HORIZONTAL, -1, &least_width, NULL, NULL, NULL);
        gtk_widget_measure (child, GTK_ORIENTATION_VERTICAL, -1, &least_height, NULL, NULL, NULL);
        gtk_widget_allocate (child, MAX (width, least_width), MAX (height, least_height), -1, NULL);
      }
}

static void
set_vadjustment (RsChart *self, GtkAdjustment *adjustment)
{
  RsChartPrivate *priv = rs_chart_get_private (self);

  if (priv->vadjustment != NULL)
    g_signal_handlers_disconnect_by_data (priv->vadjustment, self);
  g_set_object (&priv->vadjustment, adjustment);
  if (adjustment != NULL)
    g_signal_connect_swapped (adjustment, "value-changed", G_CALLBACK (rs_chart_invalidate), self);
  configure_adjustment (self);
}

/* ---- The object ---- */

static void
rs_chart_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  RsChartPrivate *priv = rs_chart_get_private (RS_CHART (object));

  if (id == PROP_HADJUSTMENT || id == PROP_VADJUSTMENT)
    g_value_set_object (value, id == PROP_HADJUSTMENT ? priv->hadjustment : priv->vadjustment);
  else
    g_value_set_enum (value, GTK_SCROLL_MINIMUM);
}

static void
rs_chart_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  if (id == PROP_HADJUSTMENT)
    g_set_object (&rs_chart_get_private (RS_CHART (object))->hadjustment, g_value_get_object (value));
  else if (id == PROP_VADJUSTMENT)
    set_vadjustment (RS_CHART (object), g_value_get_object (value));
}

static void
rs_chart_css_changed (GtkWidget *widget, GtkCssStyleChange *change)
{
  RsChartPrivate *priv = rs_chart_get_private (RS_CHART (widget));
  guint font_serial;

  GTK_WIDGET_CLASS (rs_chart_parent_class)->css_changed (widget, change);
  font_serial = pango_context_get_serial (gtk_widget_get_pango_context (widget));
  if (font_serial != priv->font_serial || priv->palette != rs_palette_get ())
    rs_chart_invalidate (widget);
  priv->font_serial = font_serial;
}

static void
rs_chart_unmap (GtkWidget *widget)
{
  rs_chart_get_private (RS_CHART (widget))->has_pointer = FALSE;
  rs_chart_update_hover (RS_CHART (widget));
  GTK_WIDGET_CLASS (rs_chart_parent_class)->unmap (widget);
}

/* The widget is not told when only the fraction of its scale changes. */
static void
rs_chart_realize (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (rs_chart_parent_class)->realize (widget);
  g_signal_connect_object (gtk_native_get_surface (gtk_widget_get_native (widget)), "notify::scale",
                           G_CALLBACK (gtk_widget_queue_draw), widget, G_CONNECT_SWAPPED);
}

static void
rs_chart_constructed (GObject *object)
{
  G_OBJECT_CLASS (rs_chart_parent_class)->constructed (object);

  gtk_widget_set_layout_manager (GTK_WIDGET (object), NULL);
  g_signal_connect_object (rs_view_get_document (object), "changed", G_CALLBACK (on_document_changed), object,
                           G_CONNECT_SWAPPED);
}

static void
rs_chart_dispose (GObject *object)
{
  RsChartPrivate *priv = rs_chart_get_private (RS_CHART (object));

  set_vadjustment (RS_CHART (object), NULL);
  g_clear_object (&priv->hadjustment);
  g_clear_pointer (&priv->painting, gsk_render_node_unref);
  g_clear_handle_id (&priv->hover_source, g_source_remove);

  G_OBJECT_CLASS (rs_chart_parent_class)->dispose (object);
}

static void
rs_chart_class_init (RsChartClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->get_property = rs_chart_get_property;
  object_class->set_property = rs_chart_set_property;
  object_class->constructed = rs_chart_constructed;
  object_class->dispose = rs_chart_dispose;
  widget_class->snapshot = rs_chart_snapshot;
  widget_class->size_allocate = rs_chart_size_allocate;
  widget_class->css_changed = rs_chart_css_changed;
  widget_class->realize = rs_chart_realize;
  widget_class->unmap = rs_chart_unmap;

  g_object_class_override_property (object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property (object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property (object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property (object_class, PROP_VSCROLL_POLICY, "vscroll-policy");

  gtk_widget_class_set_css_name (widget_class, "chart");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
rs_chart_init (RsChart *self)
{
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
  gtk_widget_add_css_class (GTK_WIDGET (self), "chart");
  g_signal_connect (self, "notify::scale-factor", G_CALLBACK (rs_chart_invalidate), NULL);
  rs_chart_add_controllers (self);
}
