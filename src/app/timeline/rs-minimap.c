#include "app/timeline/rs-minimap.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/chart/rs-raster.h"
#include "model/timeline/rs-tracks.h"

struct _RsMinimap
{
  RsChart parent_instance;
};

G_DEFINE_FINAL_TYPE (RsMinimap, rs_minimap, RS_TYPE_CHART)

static RsAxis
get_whole_axis (RsChart *chart)
{
  return (RsAxis){ rs_profile_get_range (rs_document_get_profile (rs_view_get_document (chart))), 0,
                   MAX (gtk_widget_get_width (GTK_WIDGET (chart)), 1) };
}

static void
rs_minimap_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (chart));
  RsRaster raster = rs_raster_new (width, height, rs_snapshot_get_scale (snapshot));
  RsPlot plot = { rs_palette_get (), profile, rs_profile_get_range (profile), 2, height - 2 };

  rs_raster_plot_activity (&raster, &plot, rs_profile_get_tracks (profile)->overview, NULL, TRUE);
  gtk_snapshot_push_opacity (snapshot, 0.55);
  rs_raster_finish (&raster, snapshot, 0, 0);
  gtk_snapshot_pop (snapshot);
}

static void
rs_minimap_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  const RsPalette *palette = rs_palette_get ();
  GdkRGBA veil = rs_rgba_with_alpha (&palette->background, 0.6f);
  RsAxis axis = get_whole_axis (chart);
  RsRange viewport = rs_document_get_viewport (rs_view_get_document (chart));
  float left = MIN (floor (rs_axis_get_x (&axis, viewport.start_ns)), width - 3);
  float right = MAX (ceil (rs_axis_get_x (&axis, viewport.end_ns)), left + 3);

  rs_snapshot_fill (snapshot, &veil, 0, 0, MAX (left, 0), height);
  rs_snapshot_fill (snapshot, &veil, right, 0, MAX (width - right, 0), height);
  rs_snapshot_outline (snapshot, &palette->grid, &GRAPHENE_RECT_INIT (0, 0, width, height), 1);
  if (left > 0 || right < width)
    rs_snapshot_outline (snapshot, &palette->accent, &GRAPHENE_RECT_INIT (left, 0, right - left, height), 2);
}

static void
move_viewport (RsChart *chart, gint64 shift_ns)
{
  RsDocument *document = rs_view_get_document (chart);
  RsRange viewport = rs_document_get_viewport (document);

  rs_document_set_viewport (document, (RsRange){ viewport.start_ns + shift_ns, viewport.end_ns + shift_ns });
}

static void
rs_minimap_zoom (RsChart *chart, double factor, double x, double dx)
{
  RsAxis axis = get_whole_axis (chart);

  if (factor != 1)
    rs_zoom_viewport (rs_view_get_document (chart), factor, 0.5, 0);
  else
    move_viewport (chart, -CLAMP (dx, -axis.width, axis.width) * rs_axis_get_ns_per_pixel (&axis));
}

static void
rs_minimap_click (RsChart *chart, double x, double y, int n_press, GdkModifierType modifiers)
{
  RsAxis axis = get_whole_axis (chart);
  RsRange viewport = rs_document_get_viewport (rs_view_get_document (chart));

  if (n_press == 2)
    rs_minimap_zoom (chart, 0, x, 0);
  else
    move_viewport (chart, rs_axis_get_time (&axis, x) - (viewport.start_ns + viewport.end_ns) / 2);
}

static void
rs_minimap_changed (RsView *view, RsChange changes)
{
  if (changes & RS_CHANGE_PROFILE)
    rs_chart_invalidate (view);
  else if (changes & RS_CHANGE_VIEWPORT)
    gtk_widget_queue_draw (GTK_WIDGET (view));
}

static void
rs_minimap_class_init (RsMinimapClass *klass)
{
  RsChartClass *chart_class = RS_CHART_CLASS (klass);

  RS_VIEW_CLASS (klass)->changed = rs_minimap_changed;
  chart_class->paint = rs_minimap_paint;
  chart_class->paint_overlay = rs_minimap_paint_overlay;
  chart_class->zoom = rs_minimap_zoom;
  chart_class->click = rs_minimap_click;
}

static void
rs_minimap_init (RsMinimap *self)
{
  gtk_widget_set_focusable (GTK_WIDGET (self), FALSE);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Overview of the whole run"), -1);
}
