/* Painting in whole device pixels. At a scale such as 125%, a widget's whole numbers fall between them, where
 * edges are blurred and pictures take several times as long. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

/* Device pixels to one of the widget's. Under Wayland, from GTK 4.12 on, it may be a fraction. */
double rs_widget_get_device_scale (gpointer widget);

/* Tells @snapshot the scale of @widget, for the calls below. Without this it is 1. */
void rs_snapshot_adopt_scale (GtkSnapshot *snapshot, gpointer widget);
float rs_snapshot_get_scale (GtkSnapshot *snapshot);
/* Also moves the origin, which must be the widget's, to the nearest device pixel. */
void rs_snapshot_align (GtkSnapshot *snapshot, gpointer widget);

/* Equal sizes stay equal, so lines have one thickness. */
void rs_snapshot_fill (GtkSnapshot *snapshot, const GdkRGBA *color, float x, float y, float width,
                       float height);
/* A line of @thickness just inside @box. */
void rs_snapshot_outline (GtkSnapshot *snapshot, const GdkRGBA *color, const graphene_rect_t *box,
                          float thickness);
/* Diagonal lines, the sign of waiting and of missing data. Dearer than a fill: leave it off narrow boxes. */
void rs_snapshot_hatch (GtkSnapshot *snapshot, const GdkRGBA *color, const graphene_rect_t *box);

G_END_DECLS
