/* Paints the tracks that are in view. */
#include "app/timeline/rs-track-chart-private.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/chart/rs-gaps.h"

#define MARGIN 10
#define INDENT 12
#define MAX_STRIP_LANES 6
#define MAX_PROBED_THREADS 4

typedef struct
{
  RsTrackChart *chart;
  GtkSnapshot *snapshot;
  RsDocument *document;
  const RsProfile *profile;
  const RsPalette *palette;
  RsAxis axis;
} Painter;

GdkRGBA
rs_track_get_color (const RsTrack *track, const RsProfile *profile)
{
  const RsCounter *counter = track->kind == RS_TRACK_COUNTER ? profile->counters[track->index] : NULL;
  RsStringIndex name = counter != NULL                 ? counter->color
                       : track->kind == RS_TRACK_GRAPH ? profile->schema_fields.graph_color[track->index]
                                                       : RS_EMPTY_STRING;
  const char *unit = counter != NULL ? rs_profile_get_string (profile, counter->unit) : "";
  const RsPalette *palette = rs_palette_get ();

  /* Any other hue would be taken for a state's. */
  if (profile->meta.flags & RS_PROFILE_RECORDED && name == RS_EMPTY_STRING)
    return g_str_equal (unit, "ns") ? palette->state[RS_STATE_RUNNING] : palette->counter;
  return palette->strong[rs_names_find (rs_color_names, rs_profile_get_string (profile, name),
                                        g_str_equal (unit, "bytes") ? RS_COLOR_ORANGE : RS_COLOR_GREEN)];
}

void
rs_track_row_place_lane (const RsTrackRow *row, guint lane, int *out_top, int *out_height)
{
  if (row->track->kind == RS_TRACK_NETWORK)
    {
      int pitch = CLAMP ((row->height - 4) / (int) row->track->lanes->n_lanes, 2, 7);

      *out_top = 2 + lane % ((row->height - 4) / pitch) * pitch;
      *out_height = pitch - (pitch > 2);
    }
  else
    {
      *out_top = 1 + MIN (lane, RS_STRIP_LANES - 1) * RS_STRIP_LANE_HEIGHT;
      *out_height = RS_STRIP_LANE_HEIGHT;
    }
}

static void
plot_lanes (const Painter *painter, RsRaster *raster, const RsTrackRow *row, int top)
{
  const RsTrack *track = row->track;
  const RsMarkerTable *markers = &painter->profile->threads[track->thread]->markers;
  gboolean is_network = track->kind == RS_TRACK_NETWORK;
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (RsMarkerBox));

  for (guint lane = 0; lane < MIN (track->lanes->n_lanes, is_network ? RS_NETWORK_LANES : MAX_STRIP_LANES);
       lane++)
    {
      int lane_top, lane_height;

      rs_track_row_place_lane (row, lane, &lane_top, &lane_height);
      g_array_set_size (boxes, 0);
      rs_lane_layout (&track->lanes->lanes[lane], markers, painter->axis.range, painter->axis.width, boxes);
      for (guint i = 0; i < boxes->len; i++)
        {
          const RsMarkerBox *box = &g_array_index (boxes, RsMarkerBox, i);
          RsColor color = is_network ? RS_COLOR_LIGHTBLUE
                                     : painter->profile->categories.color[markers->category[box->row]];
          GdkRGBA fill = painter->palette->strong[color];

          fill.alpha = box->count > 1 ? 0.7f + 0.3f * box->density / (RS_LANE_DENSITIES - 1) : 1;
          rs_raster_fill (raster, &fill, box->x, top + lane_top, MAX (box->width - 1, 2), lane_height);
        }
    }
}

/* A flag for each column: the track's threads wait for each other there, but none of them for a lock. That is
 * how idle workers wait. NULL if they have no waits. */
static guint8 *
find_parked_columns (const Painter *painter, const RsTrack *track, int n_columns)
{
  guint n_threads;
  const RsThreadIndex *threads = rs_track_get_threads (track, &n_threads);
  double column_ns = (double) rs_range_get_length (painter->axis.range) / n_columns;
  g_autofree guint8 *contended = g_new0 (guint8, n_columns);
  guint8 *parked = NULL;

  for (guint i = 0; i < n_threads; i += n_threads / MAX_PROBED_THREADS + 1)
    {
      const RsWaitTable *waits = &painter->profile->threads[threads[i]]->waits;
      const guint8 *targets;

      if (waits->rows.length == 0)
        continue;
      targets = rs_profile_get_wait_targets (painter->profile, threads[i]);
      parked = parked ?: g_new0 (guint8, n_columns);
      for (int x = 0; x < n_columns; x++)
        {
          contended[x] |= !rs_waits_are_parked (
              waits, targets, painter->axis.range.start_ns + (gint64) ((x + 0.5) * column_ns));
          parked[x] = !contended[x];
        }
    }
  return parked;
}

static void
plot_row (const Painter *painter, RsRaster *raster, const RsTrackRow *row, int top)
{
  const RsTrack *track = row->track;
  int strip = track->lanes != NULL ? MIN (track->lanes->n_lanes, RS_STRIP_LANES) * RS_STRIP_LANE_HEIGHT : 0;
  g_autofree guint8 *parked =
      track->activity != NULL ? find_parked_columns (painter, track, raster->width) : NULL;
  RsPlot plot = { painter->palette, painter->profile,        painter->axis.range,
                  top + strip + 4,  row->height - strip - 5, parked };

  if (track->activity != NULL)
    rs_raster_plot_activity (raster, &plot, track->activity,
                             rs_highlight_get (painter->chart->highlight, track),
                             track->kind == RS_TRACK_POOL);
  if (track->frames != NULL)
    rs_frames_plot (track, raster, &plot);
  else if (track->series != NULL)
    {
      GdkRGBA color = rs_track_get_color (track, painter->profile);

      rs_raster_plot_series (raster, &plot, track->series, &color);
    }
  if (track->lanes != NULL)
    plot_lanes (painter, raster, row, top);
}

/* Returns FALSE if none of @range is in view. */
static gboolean
place_range (const Painter *painter, RsRange range, const RsTrackRow *row, graphene_rect_t *out_box)
{
  const RsAxis *axis = &painter->axis;
  double left = floor (rs_axis_get_x (axis, MAX (range.start_ns, axis->range.start_ns)));
  double right = ceil (rs_axis_get_x (axis, MIN (range.end_ns, axis->range.end_ns)));

  *out_box = GRAPHENE_RECT_INIT (left, rs_track_chart_get_row_y (painter->chart, row), MAX (right - left, 1),
                                 row->height - 1);
  return range.end_ns >= axis->range.start_ns && range.start_ns <= axis->range.end_ns;
}

/* Before a thread began and after it ended there is nothing to miss. */
static void
paint_lifetime (const Painter *painter, const RsTrackRow *row)
{
  const RsThread *thread = painter->profile->threads[row->track->thread];
  graphene_rect_t box;

  if (thread->start_ns > painter->axis.range.start_ns
      && place_range (painter, (RsRange){ painter->axis.range.start_ns, thread->start_ns }, row, &box))
    gtk_snapshot_append_color (painter->snapshot, &painter->palette->stripe, &box);
  if (thread->end_ns != RS_NO_TIME && thread->end_ns < painter->axis.range.end_ns
      && place_range (painter, (RsRange){ thread->end_ns, painter->axis.range.end_ns }, row, &box))
    gtk_snapshot_append_color (painter->snapshot, &painter->palette->stripe, &box);
}

/* The line below a track's name. For a graph it gives the value at full height. */
static char *
dup_caption (const RsTrack *track, const RsProfile *profile)
{
  g_autofree char *peak = NULL;

  if (track->activity != NULL)
    return rs_track_dup_caption (track, profile);
  if (track->frames != NULL)
    return rs_frames_dup_caption (track, profile);
  if (track->series == NULL || !(track->series->extent.low <= track->series->extent.high))
    return NULL;
  peak = track->kind == RS_TRACK_COUNTER
             ? rs_counter_dup_value (profile, profile->counters[track->index], track->series->extent.high)
             : g_strdup (rs_format_count (track->series->extent.high).text);
  /* Translators: the scale of a graph, as in "up to 12 MB". */
  return g_strdup_printf (_ ("up to %s"), peak);
}

static void
paint_name (const Painter *painter, const RsTrackRow *row, float y)
{
  const RsTrack *track = row->track;
  const RsPalette *palette = painter->palette;
  RsLabels *labels = rs_view_get_labels (painter->chart);
  gboolean leads =
      track->pool == NULL && (track->leads || (track->kind == RS_TRACK_POOL && track->process == RS_NONE));
  float x = MARGIN + INDENT * (!leads + (track->pool != NULL)), width = painter->axis.x - x - 4;
  g_autofree char *caption = dup_caption (track, painter->profile);
  float middle = y + row->height / 2.f;

  if (rs_track_is_selected (track, painter->document))
    {
      rs_snapshot_fill (painter->snapshot, &palette->selected, 0, y, painter->axis.x - 1, row->height - 1);
      rs_snapshot_fill (painter->snapshot, &palette->accent, 0, y, 3, row->height - 1);
    }
  if (track->kind == RS_TRACK_POOL)
    width -= 8
             + rs_labels_draw (labels, painter->snapshot,
                               rs_track_list_is_expanded (painter->chart->list, track) ? "−" : "+",
                               RS_LABEL_END | RS_LABEL_BOLD, &palette->dim_text,
                               &GRAPHENE_RECT_INIT (x, y, width - 4, row->height));

  if (caption == NULL || *caption == '\0')
    {
      rs_labels_draw (labels, painter->snapshot, track->name,
                      caption == NULL ? RS_LABEL_SMALL
                      : leads         ? RS_LABEL_BOLD
                                      : 0,
                      &palette->text, &GRAPHENE_RECT_INIT (x, y, width, row->height));
      return;
    }
  rs_labels_draw (labels, painter->snapshot, track->name,
                  track->activity == NULL ? RS_LABEL_SMALL
                  : leads                 ? RS_LABEL_BOLD | RS_LABEL_MIDDLE
                                          : 0,
                  &palette->text, &GRAPHENE_RECT_INIT (x, middle - 17, width, 18));
  rs_labels_draw (labels, painter->snapshot, caption, RS_LABEL_SMALL, &palette->dim_text,
                  &GRAPHENE_RECT_INIT (x, middle, width, 14));
}

/* The pinned rows, or the others, between two heights of the widget. */
static void
paint_rows (const Painter *painter, gboolean pinned, int top, int bottom)
{
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (painter->chart->list, &n_rows);
  float width = painter->axis.x + painter->axis.width;
  RsRaster raster;

  if (bottom <= top)
    return;
  raster = rs_raster_new (painter->axis.width, bottom - top, rs_snapshot_get_scale (painter->snapshot));
  gtk_snapshot_push_clip (painter->snapshot, &GRAPHENE_RECT_INIT (0, top, width, bottom - top));
  for (const RsTrackRow *row = rows; row < rows + n_rows; row++)
    {
      int y = rs_track_chart_get_row_y (painter->chart, row);

      if (row->pinned != pinned || y + row->height <= top || y >= bottom)
        continue;
      paint_name (painter, row, y);
      rs_snapshot_fill (painter->snapshot, &painter->palette->grid, 0, y + row->height - 1, width, 1);
      if (row->track->kind == RS_TRACK_THREAD)
        paint_lifetime (painter, row);
      if (row->track->kind == RS_TRACK_SCREENSHOTS)
        rs_track_chart_paint_screenshots (painter->chart, painter->snapshot, row);
      if (row->track->kind == RS_TRACK_FRAMES)
        rs_frames_paint_labels (painter->chart, painter->snapshot, row);
      rs_gaps_paint ((RsGapOwner){ painter->profile, row->track->process, row->track->thread },
                     painter->snapshot, &painter->axis, y, row->height - 1);
      plot_row (painter, &raster, row, y - top);
    }
  rs_track_chart_plot_critical_path (painter->chart, &raster, pinned, top);
  rs_raster_finish (&raster, painter->snapshot, painter->axis.x, top);
  gtk_snapshot_pop (painter->snapshot);
}

static Painter
new_painter (RsChart *chart, GtkSnapshot *snapshot)
{
  RsDocument *document = rs_view_get_document (chart);

  return (Painter){
    RS_TRACK_CHART (chart),   snapshot, document, rs_document_get_profile (document), rs_palette_get (),
    rs_chart_get_axis (chart)
  };
}

void
rs_track_chart_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  Painter painter = new_painter (chart, snapshot);
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (painter.chart->list, &n_rows);
  int pinned_height = 0;

  for (guint i = 0; i < n_rows && rows[i].pinned; i++)
    pinned_height += rows[i].height;
  paint_rows (&painter, TRUE, 0, MIN (pinned_height, height));
  paint_rows (&painter, FALSE, pinned_height, MIN (rs_track_list_get_height (painter.chart->list), height));
  if (pinned_height > 0)
    rs_snapshot_fill (snapshot, &painter.palette->dim_text, 0, pinned_height - 1, width, 1);
}

void
rs_track_chart_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  Painter painter = new_painter (chart, snapshot);
  RsTrackChart *self = painter.chart;
  RsThreadIndex thread = rs_document_get_selection (painter.document).thread;
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (self->list, &n_rows);
  RsRange range;
  gboolean has_range = rs_document_get_selection_range (painter.document, &range);

  for (guint i = 0; i < n_rows; i++)
    {
      const RsTrackRow *row = &rows[i];
      int y = rs_track_chart_get_row_y (self, row);
      graphene_rect_t box;

      if (has_range && row->track->kind == RS_TRACK_THREAD && row->track->thread == thread
          && place_range (&painter, range, row, &box))
        {
          gtk_snapshot_append_color (snapshot, &painter.palette->selected, &box);
          rs_snapshot_outline (snapshot, &painter.palette->accent, &box, 1);
        }
      if (row->track->key == self->cursor && gtk_widget_has_visible_focus (GTK_WIDGET (self)))
        rs_snapshot_outline (snapshot, &painter.palette->accent,
                             &GRAPHENE_RECT_INIT (0, y, painter.axis.x - 1, row->height - 1), 2);
      if (self->drop_row == (int) i || (self->drop_row == (int) n_rows && i + 1 == n_rows))
        rs_snapshot_fill (snapshot, &painter.palette->accent, 0,
                          self->drop_row == (int) i ? y : y + row->height - 2, width, 2);
    }
  rs_track_chart_paint_arrows (self, snapshot, height);
}
