#include "app/chart/rs-raster.h"

#include <math.h>

#define MAX_SIDE 32767
#define WAIT_BAND 7
#define STRIPE 3
#define MOMENT_BAND 2
#define FADED 0.3f

static inline int
to_device (float length, float scale)
{
  return (int) floorf (length * scale + 0.5f);
}

RsRaster
rs_raster_new (int width, int height, float scale)
{
  RsRaster self = { .width = CLAMP (to_device (width, scale), 1, MAX_SIDE),
                    .height = CLAMP (to_device (height, scale), 1, MAX_SIDE),
                    .scale = scale };

  self.surface = cairo_image_surface_create (CAIRO_FORMAT_ARGB32, self.width, self.height);
  self.pixels = (guint32 *) cairo_image_surface_get_data (self.surface);
  if (self.pixels == NULL)
    g_error ("%s", cairo_status_to_string (cairo_surface_status (self.surface)));
  return self;
}

/* Not a GdkTexture, which GTK's software renderer converts pixel by pixel in every frame. */
void
rs_raster_finish (RsRaster *self, GtkSnapshot *snapshot, float x, float y)
{
  cairo_surface_t *surface = self->surface;
  graphene_rect_t box =
      GRAPHENE_RECT_INIT (to_device (x, self->scale) / self->scale, to_device (y, self->scale) / self->scale,
                          self->width / self->scale, self->height / self->scale);
  cairo_t *cr = gtk_snapshot_append_cairo (snapshot, &box);

  cairo_surface_mark_dirty (surface);
  cairo_surface_set_device_scale (surface, self->scale, self->scale);
  cairo_set_source_surface (cr, surface, box.origin.x, box.origin.y);
  /* A rounding error in the transform must not make cairo interpolate. */
  cairo_pattern_set_filter (cairo_get_source (cr), CAIRO_FILTER_NEAREST);
  cairo_paint (cr);
  cairo_destroy (cr);
  cairo_surface_destroy (surface);
}

static guint32
pack (const GdkRGBA *color, float opacity)
{
  float alpha = 255 * color->alpha * opacity;

  return (guint32) alpha << 24 | (guint32) (color->red * alpha) << 16 | (guint32) (color->green * alpha) << 8
         | (guint32) (color->blue * alpha);
}

/* @amount is out of 256. */
static inline guint32
scale_pixel (guint32 pixel, guint32 amount)
{
  return ((pixel & 0xff00ff) * amount >> 8 & 0xff00ff) | ((pixel >> 8 & 0xff00ff) * amount & 0xff00ff00);
}

static inline void
blend (guint32 *pixel, guint32 color)
{
  *pixel = color + scale_pixel (*pixel, 256 - (color >> 24));
}

static inline void
fill_column (RsRaster *self, int x, int top, int bottom, guint32 color)
{
  guint32 *pixels = self->pixels + x;
  gsize stride = self->width;

  bottom = MIN (bottom, self->height);
  for (int y = MAX (top, 0); y < bottom; y++)
    pixels[y * stride] = color;
}

void
rs_raster_fill (RsRaster *self, const GdkRGBA *color, float x, float y, float width, float height)
{
  int left = to_device (x, self->scale), top = to_device (y, self->scale);
  int right = MIN (MAX (to_device (x + width, self->scale), left + 1), self->width);
  int bottom = MIN (top + MAX (to_device (height, self->scale), 1), self->height);
  guint32 pixel = pack (color, 1);

  for (int row = MAX (top, 0); row < bottom; row++)
    for (int column = MAX (left, 0); column < right; column++)
      blend (&self->pixels[(gsize) row * self->width + column], pixel);
}

/* ---- Activity ---- */

/* Idle time lies on top, where it matters least. */
static const RsColor stacking[RS_N_COLORS] = {
  RS_COLOR_BLUE,      RS_COLOR_YELLOW,  RS_COLOR_ORANGE,      RS_COLOR_PURPLE,   RS_COLOR_GREEN,
  RS_COLOR_LIGHTBLUE, RS_COLOR_MAGENTA, RS_COLOR_RED,         RS_COLOR_LIGHTRED, RS_COLOR_BROWN,
  RS_COLOR_DARKGREY,  RS_COLOR_GREY,    RS_COLOR_TRANSPARENT,
};

typedef struct
{
  guint32 colors[RS_ACTIVITY_CHANNELS];
  int bottom, height; /* Of the area. */
  int band;           /* The height of the waits below it. */
  int stripe;         /* The width of their hatching. */
  float column_ns;
  float full_ns; /* What fills a column. */
  const guint8 *parked;
  guint32 parked_color;
} Area;

static void
choose_colors (Area *area, const RsPlot *plot, float opacity)
{
  const RsPalette *palette = plot->palette;

  for (RsColor color = 0; color < RS_N_COLORS; color++)
    area->colors[color] = pack (&palette->strong[color], opacity);
  /* Beside a recording's states and its critical path, other hues would be taken for those. */
  for (RsColor color = 0; plot->profile->meta.flags & RS_PROFILE_RECORDED && color < RS_N_COLORS; color++)
    area->colors[color] =
        pack (color == RS_COLOR_ORANGE ? &palette->overhead : &palette->state[RS_STATE_RUNNING], opacity);
  if (!rs_profile_has_telling_categories (plot->profile))
    area->colors[RS_COLOR_GREY] = area->colors[RS_COLOR_YELLOW] = area->colors[RS_COLOR_BLUE];
  for (RsState state = 0; state < RS_N_STATES; state++)
    area->colors[RS_ACTIVITY_WAITS + state] = pack (&palette->state[state], opacity);
  area->parked_color = pack (&palette->state[RS_STATE_PARKED], opacity);
}

static inline float
sum_channels (const RsActivityColumn *column, guint first, guint end)
{
  float sum = 0;

  for (guint channel = first; channel < end; channel++)
    sum += column->ns[channel];
  return sum;
}

static void
paint_cpu (RsRaster *self, const Area *area, int x, const RsActivityColumn *column)
{
  float total_ns = sum_channels (column, 0, RS_N_COLORS);
  float height = CLAMP (total_ns / area->full_ns * area->height, 1, area->height), level = 0;
  guint32 color = 0;
  int edge = area->bottom - (int) height - 1;

  if (total_ns <= 0)
    return;
  for (guint i = 0; i < RS_N_COLORS; i++)
    if (column->ns[stacking[i]] > 0)
      {
        float next = MIN (level + column->ns[stacking[i]] / total_ns * height + 0.001f, height);

        color = area->colors[stacking[i]];
        fill_column (self, x, area->bottom - (int) next, area->bottom - (int) level, color);
        level = next;
      }
  if (edge >= 0 && edge < self->height)
    blend (&self->pixels[(gsize) edge * self->width + x], scale_pixel (color, (height - (int) height) * 256));
}

/* The state in which most of the time was spent, hatched, and fainter the less of the time that is. */
static void
paint_wait (RsRaster *self, const Area *area, int x, const RsActivityColumn *column)
{
  guint longest = RS_ACTIVITY_WAITS + RS_STATE_RUNNABLE;
  guint32 color, gap;

  for (guint channel = longest + 1; channel < RS_ACTIVITY_CHANNELS; channel++)
    if (column->ns[channel] > column->ns[longest])
      longest = channel;
  if (column->ns[longest] <= 0)
    return;

  color = longest == RS_ACTIVITY_WAITS + RS_STATE_LOCK && area->parked != NULL && area->parked[x]
              ? area->parked_color
              : area->colors[longest];
  color = scale_pixel (color, 80 + 176 * MIN (column->ns[longest] / area->column_ns, 1));
  gap = scale_pixel (color, 110);
  for (int y = MAX (area->bottom + (int) self->scale, 0); y < MIN (area->bottom + area->band, self->height);
       y++)
    self->pixels[(gsize) y * self->width + x] = (x + y) / area->stripe % 2 == 0 ? color : gap;
}

static void
paint_columns (RsRaster *self, const Area *area, const RsActivityColumn *columns)
{
  for (int x = 0; x < self->width; x++)
    {
      paint_cpu (self, area, x, &columns[x]);
      if (area->band > 0)
        paint_wait (self, area, x, &columns[x]);
    }
}

void
rs_raster_plot_activity (RsRaster *self, const RsPlot *plot, const RsActivityIndex *activity,
                         const RsActivityIndex *highlight, gboolean is_sum)
{
  g_autofree RsActivityColumn *columns = g_new (RsActivityColumn, self->width);
  Area area = { .band = rs_activity_index_has_waits (activity) && plot->height > 3 * WAIT_BAND
                            ? to_device (WAIT_BAND, self->scale)
                            : 0 };
  guint32 accent = pack (&plot->palette->text, 0.6f);

  area.parked = plot->parked;
  area.stripe = to_device (STRIPE, self->scale);
  area.height = to_device (plot->height, self->scale) - area.band;
  area.bottom = to_device (plot->top, self->scale) + area.height;
  area.full_ns = area.column_ns = (double) (plot->range.end_ns - plot->range.start_ns) / self->width;

  rs_activity_index_measure (activity, plot->range, columns, self->width);
  for (int x = 0; is_sum && x < self->width; x++)
    area.full_ns = MAX (area.full_ns, sum_channels (&columns[x], 0, RS_N_COLORS));
  choose_colors (&area, plot, highlight != NULL ? FADED : 1);
  paint_columns (self, &area, columns);
  if (highlight == NULL)
    return;

  rs_activity_index_measure (highlight, plot->range, columns, self->width);
  choose_colors (&area, plot, 1);
  paint_columns (self, &area, columns);
  for (int x = 0; x < self->width; x++)
    if (sum_channels (&columns[x], 0, RS_ACTIVITY_CHANNELS) > 0)
      fill_column (self, x, area.bottom - to_device (MOMENT_BAND, self->scale), area.bottom, accent);
}

/* ---- Series ---- */

void
rs_raster_plot_series (RsRaster *self, const RsPlot *plot, const RsSeries *series, const GdkRGBA *color)
{
  g_autofree RsExtent *columns = g_new (RsExtent, self->width);
  double low = MIN (series->extent.low, 0), span = MAX (series->extent.high, 0) - low;
  int height = to_device (plot->height - 1, self->scale),
      bottom = to_device (plot->top + plot->height, self->scale);
  guint32 line = pack (color, 1), area = pack (color, 0.25f);

  if (!isfinite (span) || span <= 0)
    span = G_MAXDOUBLE;
  rs_series_measure (series, plot->range, columns, self->width);
  for (int x = 0; x < self->width; x++)
    if (columns[x].low <= columns[x].high)
      {
        int top = bottom - (int) self->scale - (int) ((columns[x].high / span - low / span) * height / 1.001);
        int line_bottom = bottom - (int) ((columns[x].low / span - low / span) * height / 1.001);

        fill_column (self, x, top, line_bottom, line);
        fill_column (self, x, line_bottom, bottom, area);
      }
}
