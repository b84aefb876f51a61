/* A picture of graphs, in device pixels. A graph is thousands of one-pixel columns, which cost far less as
 * pixels than as render nodes. */
#pragma once

#include <gtk/gtk.h>

#include "app/widgets/rs-palette.h"
#include "model/timeline/rs-activity-index.h"
#include "model/timeline/rs-series.h"

G_BEGIN_DECLS

typedef struct
{
  cairo_surface_t *surface; /* Cairo would copy pixels that are not its own. */
  guint32 *pixels;          /* Premultiplied ARGB. */
  int width, height;
  float scale; /* Device pixels to one of the widget's. */
} RsRaster;

/* Sizes and places are in the widget's pixels, from the picture's corner. */
RsRaster rs_raster_new (int width, int height, float scale);
/* Also frees the picture. */
void rs_raster_finish (RsRaster *self, GtkSnapshot *snapshot, float x, float y);

void rs_raster_fill (RsRaster *self, const GdkRGBA *color, float x, float y, float width, float height);

typedef struct
{
  const RsPalette *palette;
  const RsProfile *profile;
  RsRange range;
  int top, height;
  const guint8 *parked; /* Per column of the picture, or NULL: RS_STATE_LOCK is shown as parked there. */
} RsPlot;

/* CPU use as an area, above a band of waits. A sum of threads is scaled to its peak. With @highlight, a part
 * of @activity, the rest is faded. */
void rs_raster_plot_activity (RsRaster *self, const RsPlot *plot, const RsActivityIndex *activity,
                              const RsActivityIndex *highlight, gboolean is_sum);
void rs_raster_plot_series (RsRaster *self, const RsPlot *plot, const RsSeries *series, const GdkRGBA *color);

G_END_DECLS
