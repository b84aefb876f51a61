/* The chart's pointer, wheel, gestures and keys. */
#include "app/chart/rs-chart-private.h"

#include <math.h>

#include "app/document/rs-selection-menu.h"
#include "app/widgets/rs-picture.h"

#define DRAG_THRESHOLD 4
#define EDGE_GRIP 4
#define WHEEL_PIXELS 60
#define WHEEL_ZOOM 1.25
#define KEY_ZOOM 1.5

static gboolean
has_time_axis (RsChart *self)
{
  return RS_CHART_GET_CLASS (self)->has_time_axis;
}

static gboolean
can_zoom (RsChart *self)
{
  return has_time_axis (self) || RS_CHART_GET_CLASS (self)->zoom != NULL;
}

void
rs_zoom_viewport (RsDocument *document, double factor, double anchor, double shift)
{
  RsRange viewport = rs_document_get_viewport (document), bounds = rs_document_get_bounds (document);
  double whole_ns = bounds.end_ns - bounds.start_ns, length_ns = viewport.end_ns - viewport.start_ns;
  double zoomed_ns =
      CLAMP (factor > 0 ? length_ns / factor : whole_ns, MIN (RS_MIN_VIEWPORT_NS, whole_ns), whole_ns);
  double moved_ns = (length_ns - zoomed_ns) * anchor + zoomed_ns * shift;

  viewport.start_ns += llround (CLAMP (moved_ns, -whole_ns, whole_ns));
  viewport.end_ns = viewport.start_ns + (gint64) ceil (zoomed_ns);
  rs_document_set_viewport (document, zoomed_ns < whole_ns ? viewport : bounds);
}

void
rs_chart_zoom (gpointer chart, double factor, double x, double dx)
{
  RsAxis axis = rs_chart_get_axis (chart);

  if (has_time_axis (chart))
    rs_zoom_viewport (rs_view_get_document (chart), factor, CLAMP ((x - axis.x) / axis.width, 0, 1),
                      dx / axis.width);
  else if (RS_CHART_GET_CLASS (chart)->zoom != NULL)
    RS_CHART_GET_CLASS (chart)->zoom (chart, factor, x, dx);
}

/* The pointer, or without one the middle. */
static double
get_anchor (RsChart *self)
{
  RsChartPrivate *priv = rs_chart_get_private (self);
  RsAxis axis = rs_chart_get_axis (self);

  if (priv->has_pointer)
    return priv->pointer.x;
  return has_time_axis (self) ? axis.x + axis.width / 2 : gtk_widget_get_width (GTK_WIDGET (self)) / 2.0;
}

/* ---- Hovering ---- */

/* If an edge of the preview is at @x, gives the time of the other. */
static gboolean
grips_preview (RsChart *self, double x, gint64 *out_anchor_ns)
{
  RsAxis axis = rs_chart_get_axis (self);
  RsRange preview;
  double to_start, to_end;

  if (!RS_CHART_GET_CLASS (self)->drag_selects
      || !rs_document_get_preview (rs_view_get_document (self), &preview))
    return FALSE;
  to_start = fabs (rs_axis_get_x (&axis, preview.start_ns) - x);
  to_end = fabs (rs_axis_get_x (&axis, preview.end_ns) - x);
  *out_anchor_ns = to_start < to_end ? preview.end_ns : preview.start_ns;
  return MIN (to_start, to_end) <= EDGE_GRIP;
}

void
rs_chart_update_hover (RsChart *self)
{
  RsChartPrivate *priv = rs_chart_get_private (self);
  RsChartClass *klass = RS_CHART_GET_CLASS (self);
  g_autoptr (RsTip) tip = rs_tip_new ();
  graphene_rect_t box = GRAPHENE_RECT_INIT (0, 0, 0, 0);
  gboolean hovering = priv->has_pointer && priv->drag <= RS_DRAG_UNDECIDED && klass->describe != NULL
                      && klass->describe (self, priv->pointer.x, priv->pointer.y, tip, &box);

  if (hovering)
    rs_tip_show (g_steal_pointer (&tip), GTK_WIDGET (self), &box, priv->pointer.x);
  else
    rs_tip_hide (GTK_WIDGET (self));

  if (hovering != priv->hovering || !graphene_rect_equal (&box, &priv->hover_box))
    gtk_widget_queue_draw (GTK_WIDGET (self));
  priv->hovering = hovering;
  priv->hover_box = box;
}

void
rs_chart_hover (gpointer chart, double x, double y)
{
  RsChartPrivate *priv = rs_chart_get_private (RS_CHART (chart));
  gboolean grips;
  gint64 anchor_ns;

  /* GTK repeats the last motion after every layout. */
  if (priv->has_pointer && priv->pointer.x == (float) x && priv->pointer.y == (float) y)
    return;
  priv->has_pointer = TRUE;
  priv->pointer = GRAPHENE_POINT_INIT (x, y);
  rs_chart_update_hover (chart);

  grips = grips_preview (chart, x, &anchor_ns);
  if (RS_CHART_GET_CLASS (chart)->drag_selects && grips != (gtk_widget_get_cursor (chart) != NULL))
    gtk_widget_set_cursor_from_name (chart, grips ? "ew-resize" : NULL);
}

static void
on_leave (RsChart *self)
{
  rs_chart_get_private (self)->has_pointer = FALSE;
  rs_chart_update_hover (self);
}

/* ---- Clicks and drags ---- */

static GdkModifierType
get_modifiers (gpointer controller)
{
  return gtk_event_controller_get_current_event_state (controller) & gtk_accelerator_get_default_mod_mask ();
}

static void
popup_selection_menu (RsChart *self, double x, double y)
{
  g_autoptr (GMenuModel) menu = rs_selection_menu_new (rs_view_get_document (self));

  rs_menu_add_copy_section (G_MENU (menu), FALSE);
  rs_popup_menu_at (GTK_WIDGET (self), menu, x, y);
}

static void
popup_menu (RsChart *self, double x, double y)
{
  on_leave (self);
  if (RS_CHART_GET_CLASS (self)->popup_menu != NULL)
    RS_CHART_GET_CLASS (self)->popup_menu (self, x, y);
  else
    popup_selection_menu (self, x, y);
}

static void
on_pressed (RsChart *self, int n_press, double x, double y, GtkGestureSingle *gesture)
{
  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (gtk_gesture_single_get_current_button (gesture) != GDK_BUTTON_SECONDARY)
    return;
  if (RS_CHART_GET_CLASS (self)->click != NULL && RS_CHART_GET_CLASS (self)->popup_menu == NULL)
    RS_CHART_GET_CLASS (self)->click (self, x, y, 1, 0);
  popup_menu (self, x, y);
}

static void
on_released (RsChart *self, int n_press, double x, double y, GtkGestureSingle *gesture)
{
  if (gtk_gesture_single_get_current_button (gesture) == GDK_BUTTON_PRIMARY
      && rs_chart_get_private (self)->drag <= RS_DRAG_UNDECIDED && RS_CHART_GET_CLASS (self)->click != NULL)
    RS_CHART_GET_CLASS (self)->click (self, x, y, n_press, get_modifiers (gesture));
}

static gint64
get_snapped_time (RsChart *self, double x, double y)
{
  RsAxis axis = rs_chart_get_axis (self);
  gint64 time_ns = rs_axis_get_time (&axis, CLAMP (x, axis.x, axis.x + axis.width));

  return RS_CHART_GET_CLASS (self)->snap != NULL ? RS_CHART_GET_CLASS (self)->snap (self, time_ns, y)
                                                 : time_ns;
}

static RsDrag
choose_drag (RsChart *self, GtkGestureDrag *gesture, double x, double y)
{
  RsChartPrivate *priv = rs_chart_get_private (self);
  gboolean shifted = get_modifiers (gesture) & GDK_SHIFT_MASK;

  if (gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture)) == GDK_BUTTON_MIDDLE
      || !has_time_axis (self) || shifted == !!RS_CHART_GET_CLASS (self)->drag_selects)
    return RS_DRAG_PAN;
  if (x < rs_chart_get_axis (self).x - EDGE_GRIP)
    return RS_DRAG_IGNORED;
  if (!grips_preview (self, x, &priv->drag_anchor_ns))
    priv->drag_anchor_ns = get_snapped_time (self, x, y);
  return RS_DRAG_SELECT;
}

static void
on_drag_begin (RsChart *self)
{
  RsChartPrivate *priv = rs_chart_get_private (self);

  priv->drag = RS_DRAG_UNDECIDED;
  priv->drag_offset = GRAPHENE_POINT_INIT (0, 0);
}

static void
on_drag_update (RsChart *self, double dx, double dy, GtkGestureDrag *gesture)
{
  RsChartPrivate *priv = rs_chart_get_private (self);
  double x, y;

  gtk_gesture_drag_get_start_point (gesture, &x, &y);
  if (priv->drag == RS_DRAG_UNDECIDED && hypot (dx, dy) > DRAG_THRESHOLD)
    {
      priv->drag = choose_drag (self, gesture, x, y);
      rs_chart_update_hover (self);
      rs_document_hold_step (rs_view_get_document (self), TRUE);
    }

  if (priv->drag == RS_DRAG_SELECT)
    {
      gint64 time_ns = get_snapped_time (self, x + dx, y + dy);

      rs_document_set_preview (rs_view_get_document (self), (RsRange){ MIN (time_ns, priv->drag_anchor_ns),
                                                                       MAX (time_ns, priv->drag_anchor_ns) });
    }
  else if (priv->drag == RS_DRAG_PAN)
    {
      rs_chart_zoom (self, 1, x, priv->drag_offset.x - dx);
      if (priv->vadjustment != NULL)
        gtk_adjustment_set_value (priv->vadjustment,
                                  gtk_adjustment_get_value (priv->vadjustment) + priv->drag_offset.y - dy);
      priv->drag_offset = GRAPHENE_POINT_INIT (dx, dy);
    }
}

static void
on_drag_end (RsChart *self)
{
  RsChartPrivate *priv = rs_chart_get_private (self);

  if (priv->drag > RS_DRAG_UNDECIDED)
    rs_document_hold_step (rs_view_get_document (self), FALSE);
  priv->drag = RS_DRAG_NONE;
}

/* ---- Wheel, pinch and keys ---- */

static gboolean
on_scroll (RsChart *self, double dx, double dy, GtkEventControllerScroll *controller)
{
  GdkModifierType modifiers = get_modifiers (controller);
  double unit = gtk_event_controller_scroll_get_unit (controller) == GDK_SCROLL_UNIT_WHEEL ? WHEEL_PIXELS : 1;

  if (!can_zoom (self))
    return FALSE;
  if (modifiers & GDK_CONTROL_MASK)
    rs_chart_zoom (self, pow (WHEEL_ZOOM, -dy * unit / WHEEL_PIXELS), get_anchor (self), 0);
  else if (modifiers & GDK_SHIFT_MASK)
    rs_chart_zoom (self, 1, 0, (dx + dy) * unit);
  else if (fabs (dx) > fabs (dy))
    rs_chart_zoom (self, 1, 0, dx * unit);
  else
    return FALSE;
  return TRUE;
}

static void
on_pinch_begin (RsChart *self)
{
  rs_chart_get_private (self)->pinch_scale = 1;
}

static void
on_pinch (RsChart *self, double scale, GtkGesture *gesture)
{
  RsChartPrivate *priv = rs_chart_get_private (self);
  double x, y;

  if (scale > 0 && gtk_gesture_get_bounding_box_center (gesture, &x, &y))
    {
      rs_chart_zoom (self, scale / priv->pinch_scale, x, 0);
      priv->pinch_scale = scale;
    }
}

gboolean
rs_chart_step_zoom (gpointer chart, int direction)
{
  rs_chart_zoom (chart, direction != 0 ? pow (KEY_ZOOM, direction) : 0, get_anchor (chart), 0);
  return can_zoom (chart);
}

static gboolean
on_key_pressed (RsChart *self, guint keyval, guint keycode, GdkModifierType modifiers)
{
  RsChartPrivate *priv = rs_chart_get_private (self);
  RsChartClass *klass = RS_CHART_GET_CLASS (self);

  modifiers &= gtk_accelerator_get_default_mod_mask ();
  if (klass->key != NULL && klass->key (self, keyval, modifiers))
    return TRUE;
  if (keyval == GDK_KEY_Menu || (keyval == GDK_KEY_F10 && modifiers == GDK_SHIFT_MASK))
    {
      popup_menu (self, get_anchor (self), priv->has_pointer ? priv->pointer.y : RS_ROW_HEIGHT);
      return TRUE;
    }
  if (modifiers & GDK_ALT_MASK)
    return FALSE;
  if (keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter)
    return gtk_widget_activate_action (GTK_WIDGET (self), "doc.show-source", NULL);
  if ((keyval == GDK_KEY_Left || keyval == GDK_KEY_Right) && can_zoom (self))
    {
      rs_chart_zoom (self, 1, 0, keyval == GDK_KEY_Left ? -2 * WHEEL_PIXELS : 2 * WHEEL_PIXELS);
      return TRUE;
    }
  return FALSE;
}

static GtkGesture *
new_drag (RsChart *self, guint button)
{
  GtkGesture *drag = g_object_new (GTK_TYPE_GESTURE_DRAG, "button", button, NULL);

  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  return drag;
}

void
rs_chart_add_controllers (RsChart *self)
{
  gpointer motion = gtk_event_controller_motion_new ();
  gpointer scroll = gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);
  gpointer keys = gtk_event_controller_key_new ();
  gpointer click = gtk_gesture_click_new (), pinch = gtk_gesture_zoom_new ();
  /* The last one runs first. A release must reach the click while the drag is still known, and a press
   * must have reached the pinch when a menu resets it. */
  gpointer controllers[] = {
    motion, scroll, keys, new_drag (self, GDK_BUTTON_PRIMARY), new_drag (self, GDK_BUTTON_MIDDLE),
    click,  pinch
  };

  gtk_gesture_single_set_button (click, 0);
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (rs_chart_hover), self);
  g_signal_connect_swapped (motion, "leave", G_CALLBACK (on_leave), self);
  g_signal_connect_swapped (scroll, "scroll", G_CALLBACK (on_scroll), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  g_signal_connect_swapped (pinch, "begin", G_CALLBACK (on_pinch_begin), self);
  g_signal_connect_swapped (pinch, "scale-changed", G_CALLBACK (on_pinch), self);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_pressed), self);
  g_signal_connect_swapped (click, "released", G_CALLBACK (on_released), self);
  for (guint i = 0; i < G_N_ELEMENTS (controllers); i++)
    gtk_widget_add_controller (GTK_WIDGET (self), controllers[i]);
}
