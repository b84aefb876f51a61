#include "app/widgets/rs-picture.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/widgets/rs-pixel-grid.h"

static GskRenderNode *
get_last_painting (GtkWidget *widget)
{
  g_autoptr (GdkPaintable) paintable = gtk_widget_paintable_new (widget);
  GtkSnapshot *snapshot = gtk_snapshot_new ();

  gdk_paintable_snapshot (paintable, snapshot, gdk_paintable_get_intrinsic_width (paintable),
                          gdk_paintable_get_intrinsic_height (paintable));
  return gtk_snapshot_free_to_node (snapshot);
}

GdkTexture *
rs_picture_take (GtkWidget *whole, GtkWidget *const *parts, guint n_parts)
{
  g_autoptr (GskRenderNode) painting = get_last_painting (whole);
  g_autoptr (GskRenderNode) picture = NULL;
  float scale = rs_widget_get_device_scale (whole);
  graphene_rect_t area = { 0 }, box;
  GtkSnapshot *snapshot;
  GdkRGBA background = { 0 };

  if (painting == NULL)
    return NULL;
  gtk_style_context_lookup_color (gtk_widget_get_style_context (whole), "window_bg_color", &background);
  snapshot = gtk_snapshot_new ();
  for (guint i = 0; i < n_parts; i++)
    if (gtk_widget_compute_bounds (parts[i], whole, &box))
      {
        /* In whole device pixels, or the picture would be blurred. */
        graphene_rect_t place = GRAPHENE_RECT_INIT (0, area.size.height, floorf (box.size.width * scale),
                                                    floorf (box.size.height * scale));

        gtk_snapshot_append_color (snapshot, &background, &place);
        gtk_snapshot_push_clip (snapshot, &place);
        gtk_snapshot_translate (snapshot,
                                &GRAPHENE_POINT_INIT (-roundf (box.origin.x * scale),
                                                      place.origin.y - roundf (box.origin.y * scale)));
        gtk_snapshot_scale (snapshot, scale, scale);
        gtk_snapshot_append_node (snapshot, painting);
        gtk_snapshot_pop (snapshot);
        graphene_rect_union (&area, &place, &area);
      }
  picture = gtk_snapshot_free_to_node (snapshot);
  return picture != NULL ? gsk_renderer_render_texture (
             gtk_native_get_renderer (gtk_widget_get_native (whole)), picture, &area)
                         : NULL;
}

void
rs_menu_add_copy_section (GMenu *menu, gboolean has_table)
{
  g_autoptr (GMenu) section = g_menu_new ();

  if (has_table)
    g_menu_append (section, _ ("Copy Table"), "win.copy-table");
  g_menu_append (section, _ ("Copy as Picture"), "win.copy-picture::view");
  g_menu_append (section, _ ("Save as Picture…"), "win.save-picture::view");
  g_menu_append_section (menu, NULL, G_MENU_MODEL (section));
}
