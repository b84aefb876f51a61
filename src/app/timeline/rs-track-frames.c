/* The track of frame times: a bar for each frame, and a line at the budget. */
#include "app/timeline/rs-track-chart-private.h"

#include <glib/gi18n.h>
#include <math.h>

/* The scale is fixed, so that one slow frame does not flatten the rest. Longer frames reach the top. */
#define BUDGETS_HIGH 3
#define DASH 4
#define MAX_PICKED 1024
#define LABEL_HEIGHT 14
#define PADDING 4

static gpointer
derive_stats (const RsProfile *profile, guint32 thread)
{
  RsFrameStats *stats = g_new (RsFrameStats, 1);

  rs_frame_stats_compute (stats, rs_profile_get_frame_times (profile, thread), RS_RANGE_ALL);
  return stats;
}

static const RsFrameStats *
get_stats (const RsTrack *track, const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_stats, track->thread, g_free);
}

void
rs_track_chart_prepare_profile (const RsProfile *profile)
{
  GPtrArray *tracks = rs_profile_get_tracks (profile)->tracks;

  for (guint i = 0; i < tracks->len; i++)
    if (((const RsTrack *) tracks->pdata[i])->kind == RS_TRACK_FRAMES)
      get_stats (tracks->pdata[i], profile);
}

void
rs_frames_plot (const RsTrack *track, RsRaster *raster, const RsPlot *plot)
{
  int width = lroundf (raster->width / raster->scale), bottom = plot->top + plot->height;
  g_autofree RsExtent *columns = g_new (RsExtent, width);
  double full_ms = (double) MAX (track->frames->budget_ns, 1) * BUDGETS_HIGH / RS_NS_PER_MS;
  double limit_ms = (double) track->frames->limit_ns / RS_NS_PER_MS;
  GdkRGBA line = rs_rgba_with_alpha (&plot->palette->text, 0.6f);

  rs_series_measure (track->series, plot->range, columns, width);
  for (int x = 0; x < width; x++)
    {
      float height = MAX (roundf (MIN (columns[x].high / full_ms, 1) * plot->height), 1);

      if (columns[x].low <= columns[x].high && columns[x].high > 0)
        rs_raster_fill (raster,
                        &plot->palette->strong[columns[x].high > limit_ms ? RS_COLOR_RED : RS_COLOR_GREEN], x,
                        bottom - height, 1, height);
      if (x / DASH % 2 == 0)
        rs_raster_fill (raster, &line, x, bottom - roundf ((float) plot->height / BUDGETS_HIGH), 1, 1);
    }
}

void
rs_frames_paint_labels (RsTrackChart *self, GtkSnapshot *snapshot, const RsTrackRow *row)
{
  const RsPalette *palette = rs_palette_get ();
  RsAxis axis = rs_chart_get_axis (self);
  RsRange startup = rs_ranges_intersect (row->track->frames->startup, axis.range);
  float left = floor (rs_axis_get_x (&axis, startup.start_ns)), y = rs_track_chart_get_row_y (self, row);
  float width = ceil (rs_axis_get_x (&axis, startup.end_ns)) - left;
  g_autofree char *text =
      g_strdup_printf (_ ("%s to the first frame"),
                       rs_format_duration ((double) rs_range_get_length (row->track->frames->startup)).text);

  if (rs_range_get_length (startup) == 0)
    return;
  rs_snapshot_fill (snapshot, &palette->hover, left, y, width, row->height - 1);
  rs_labels_draw (rs_view_get_labels (self), snapshot, text, RS_LABEL_SMALL, &palette->text,
                  &GRAPHENE_RECT_INIT (left + PADDING, y + PADDING, width - 2 * PADDING, LABEL_HEIGHT));
}

char *
rs_frames_dup_caption (const RsTrack *track, const RsProfile *profile)
{
  /* Translators: frames, as in "3 of 120 over 16.7 ms". */
  return g_strdup_printf (_ ("%s of %s over %s"), rs_format_count (get_stats (track, profile)->n_missed).text,
                          rs_format_count (track->frames->n_frames).text,
                          rs_format_duration ((double) track->frames->limit_ns).text);
}

guint32
rs_frames_pick (const RsTrack *track, gint64 time_ns, gint64 tolerance_ns)
{
  const RsDrawnFrame *frames = track->frames->frames, *longest = NULL;
  guint32 low = 0, high = track->frames->n_frames;

  while (low < high)
    if (frames[(low + high) / 2].range.start_ns <= time_ns + tolerance_ns)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  for (guint32 i = low; i-- > 0 && low - i <= MAX_PICKED && frames[i].range.end_ns >= time_ns - tolerance_ns;)
    if (longest == NULL || rs_range_get_length (frames[i].range) > rs_range_get_length (longest->range))
      longest = &frames[i];
  return longest != NULL ? longest->marker : RS_NONE;
}

void
rs_frames_fill_tip (const RsTrack *track, const RsProfile *profile, RsTip *tip)
{
  const RsFrameStats *stats = get_stats (track, profile);

  rs_tip_add_row (tip, _ ("Budget"), rs_format_duration ((double) track->frames->budget_ns).text);
  rs_tip_add_row (tip, _ ("Missed frames"), rs_format_count (stats->n_missed).text);
  rs_tip_add_row (tip, _ ("Median frame"), rs_format_duration ((double) stats->durations.median_ns).text);
  if (rs_range_get_length (track->frames->startup) > 0)
    rs_tip_add_row (tip, _ ("First frame after"),
                    rs_format_duration ((double) rs_range_get_length (track->frames->startup)).text);
}
