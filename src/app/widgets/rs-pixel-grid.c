#include "app/widgets/rs-pixel-grid.h"

#include <math.h>

#define HATCH_PERIOD 6
#define SCALE_STEPS 120 /* Wayland counts a scale in such parts. */

static GQuark
scale_quark (void)
{
  static GQuark quark;

  if (quark == 0)
    quark = g_quark_from_static_string ("rs-scale");
  return quark;
}

double
rs_widget_get_device_scale (gpointer widget)
{
  GtkNative *native = gtk_widget_get_native (widget);
  GdkSurface *surface = native != NULL ? gtk_native_get_surface (native) : NULL;
  double scale = gtk_widget_get_scale_factor (widget);

  if (surface != NULL && g_object_class_find_property (G_OBJECT_GET_CLASS (surface), "scale") != NULL)
    g_object_get (surface, "scale", &scale, NULL);
  return scale;
}

void
rs_snapshot_adopt_scale (GtkSnapshot *snapshot, gpointer widget)
{
  g_object_set_qdata (G_OBJECT (snapshot), scale_quark (),
                      GINT_TO_POINTER (lround (rs_widget_get_device_scale (widget) * SCALE_STEPS)));
}

float
rs_snapshot_get_scale (GtkSnapshot *snapshot)
{
  int steps = GPOINTER_TO_INT (g_object_get_qdata (G_OBJECT (snapshot), scale_quark ()));

  return steps > 0 ? (float) steps / SCALE_STEPS : 1;
}

static inline float
snap (float value, float scale)
{
  return floorf (value * scale + 0.5f) / scale;
}

void
rs_snapshot_align (GtkSnapshot *snapshot, gpointer widget)
{
  GtkNative *native = gtk_widget_get_native (widget);
  graphene_point_t origin;
  double frame_x, frame_y;
  float scale;

  rs_snapshot_adopt_scale (snapshot, widget);
  scale = rs_snapshot_get_scale (snapshot);
  if (scale == floorf (scale)
      || !gtk_widget_compute_point (widget, GTK_WIDGET (native), graphene_point_zero (), &origin))
    return;
  gtk_native_get_surface_transform (native, &frame_x, &frame_y);
  origin.x += (float) frame_x;
  origin.y += (float) frame_y;
  gtk_snapshot_translate (
      snapshot, &GRAPHENE_POINT_INIT (snap (origin.x, scale) - origin.x, snap (origin.y, scale) - origin.y));
}

/* A half is rounded down, or a line at 150% would be twice as thick. */
static inline float
snap_size (float size, float scale)
{
  return size > 0 ? MAX (ceilf (size * scale - 0.5f), 1) / scale : size;
}

static graphene_rect_t
snap_box (GtkSnapshot *snapshot, float x, float y, float width, float height)
{
  float scale = rs_snapshot_get_scale (snapshot);

  if (scale == floorf (scale))
    return GRAPHENE_RECT_INIT (x, y, width, height);
  return GRAPHENE_RECT_INIT (snap (x, scale), snap (y, scale), snap_size (width, scale),
                             snap_size (height, scale));
}

void
rs_snapshot_fill (GtkSnapshot *snapshot, const GdkRGBA *color, float x, float y, float width, float height)
{
  graphene_rect_t box = snap_box (snapshot, x, y, width, height);

  gtk_snapshot_append_color (snapshot, color, &box);
}

void
rs_snapshot_outline (GtkSnapshot *snapshot, const GdkRGBA *color, const graphene_rect_t *box, float thickness)
{
  graphene_rect_t snapped =
      snap_box (snapshot, box->origin.x, box->origin.y, box->size.width, box->size.height);
  float x = snapped.origin.x, y = snapped.origin.y, width = snapped.size.width, height = snapped.size.height;

  thickness = snap_size (thickness, rs_snapshot_get_scale (snapshot));
  if (width <= 2 * thickness || height <= 2 * thickness)
    {
      gtk_snapshot_append_color (snapshot, color, &snapped);
      return;
    }
  rs_snapshot_fill (snapshot, color, x, y, width, thickness);
  rs_snapshot_fill (snapshot, color, x, y + height - thickness, width, thickness);
  rs_snapshot_fill (snapshot, color, x, y + thickness, thickness, height - 2 * thickness);
  rs_snapshot_fill (snapshot, color, x + width - thickness, y + thickness, thickness, height - 2 * thickness);
}

void
rs_snapshot_hatch (GtkSnapshot *snapshot, const GdkRGBA *color, const graphene_rect_t *box)
{
  graphene_rect_t snapped =
      snap_box (snapshot, box->origin.x, box->origin.y, box->size.width, box->size.height);
  float dot = snap_size (1, rs_snapshot_get_scale (snapshot));
  int n_dots = (int) roundf (HATCH_PERIOD / dot);

  gtk_snapshot_push_repeat (snapshot, &snapped, &GRAPHENE_RECT_INIT (0, 0, n_dots * dot, n_dots * dot));
  for (int step = 0; step < n_dots; step++)
    rs_snapshot_fill (snapshot, color, step * dot, (n_dots - 1 - step) * dot, dot, dot);
  gtk_snapshot_pop (snapshot);
}
