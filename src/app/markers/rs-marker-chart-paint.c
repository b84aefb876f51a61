#include "app/markers/rs-marker-chart-private.h"

#include <math.h>
#include <string.h>

#include "app/document/rs-wakers.h"
#include "app/markers/rs-marker-look.h"
#include "app/markers/rs-wait-look.h"
#include "app/stacks/rs-box-painter.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-recorded-names.h"
#include "model/markers/rs-waits.h"

#define PADDING 8
#define LEAST_WIDTH 2
#define DIAMOND_RADIUS 4.5f
/* Beyond this many in a row, instants are ticks: diamonds would overlap, and cost more. */
#define MOST_DIAMONDS 40
/* A narrow box is named in the space after it, if there is this much. */
#define LEAST_CAPTION_WIDTH 70
#define MOST_TEXTS 300
#define MAX_REACH 1e6

typedef struct
{
  RsMarkerChart *chart;
  const RsProfile *profile;
  const RsPalette *palette;
  GtkSnapshot *snapshot;
  RsBoxPainter *painter;
  RsLabels *labels;
  RsAxis axis;
  GArray *boxes;
  RsSchemaIndex wait, long_wait;
  guint n_texts;
  /* The last fill, since a lane's markers mostly share one. */
  RsMarkerRef filled;
  GdkRGBA fill, strong_fill;
} Canvas;

static graphene_rect_t
snap_box (const RsAxis *axis, double left, double right, double top)
{
  left = MAX (left, axis->x);
  return rs_box_snap (left, MAX (MIN (right, axis->x + axis->width + 1), left + LEAST_WIDTH), top + 1,
                      RS_ROW_HEIGHT - 1);
}

graphene_rect_t
rs_marker_chart_get_box (RsMarkerChart *self, RsPlacedMarker placed)
{
  RsAxis axis = rs_chart_get_axis (self);
  RsRange range = rs_marker_get_range (self->rows->profile, placed.marker);
  double left = CLAMP (rs_axis_get_x (&axis, range.start_ns), -MAX_REACH, MAX_REACH);
  double right = CLAMP (rs_axis_get_x (&axis, range.end_ns), -MAX_REACH, MAX_REACH);
  double top = (double) placed.row * RS_ROW_HEIGHT - rs_chart_get_scroll (self);

  if (range.start_ns == range.end_ns)
    return GRAPHENE_RECT_INIT (round (left) - 6, top + 3, 13, RS_ROW_HEIGHT - 6);
  if (right < axis.x || left > axis.x + axis.width)
    return GRAPHENE_RECT_INIT (left, top + 1, right - left, RS_ROW_HEIGHT - 2);
  return snap_box (&axis, left, right, top);
}

static void
choose_fill (Canvas *canvas, RsMarkerRef marker)
{
  const RsMarkerTable *markers = &canvas->profile->threads[marker.thread]->markers;
  RsSchemaIndex schema = markers->schema[marker.row];

  if (canvas->filled.thread == marker.thread && markers->name[canvas->filled.row] == markers->name[marker.row]
      && markers->category[canvas->filled.row] == markers->category[marker.row]
      && (schema == RS_NONE
          || (canvas->profile->schemas.color_field[schema] == RS_EMPTY_STRING && schema != canvas->wait
              && schema != canvas->long_wait)))
    return;
  canvas->filled = marker;
  canvas->fill = rs_marker_get_fill (canvas->profile, marker);
  canvas->strong_fill = rs_fill_strengthen (&canvas->fill);
}

/* A box's text. It has the marker's name only where the row has none, or in place of a bare address. */
static char *
dup_text (const Canvas *canvas, RsMarkerRef marker)
{
  g_autofree char *label = rs_marker_dup_label (canvas->profile, marker, RS_MARKER_LABEL_CHART);
  const char *name = rs_marker_get_title (canvas->profile, marker);
  RsWaitRef wait = rs_marker_find_wait (canvas->profile, marker);

  /* The marker itself says "lock" of every futex. */
  if (wait.thread != RS_NONE && rs_wait_get_state (canvas->profile, wait) == RS_STATE_PARKED)
    return g_strdup (rs_wait_target_get_name (rs_wait_get_target (canvas->profile, wait)));
  if (strstr (label, "+0x") != NULL && strchr (label, ' ') == NULL)
    return g_strdup (name);
  if (canvas->chart->rows->mode != RS_LANES_NESTED)
    return g_strdup (rs_marker_label_skip_name (label, name));
  if (strstr (label, name) != NULL)
    return g_steal_pointer (&label);
  return strstr (name, label) != NULL ? g_strdup (name) : g_strdup_printf ("%s: %s", name, label);
}

static void
paint_label (Canvas *canvas, RsMarkerRef marker, const graphene_rect_t *box)
{
  g_autofree char *text = dup_text (canvas, marker);
  RsFigure duration = rs_marker_format_duration (canvas->profile, marker);

  canvas->n_texts++;
  if (*text != '\0')
    rs_box_painter_label (canvas->painter, box, text, NULL, duration.text);
  else if (rs_labels_measure (canvas->labels, duration.text, RS_LABEL_SMALL) + PADDING <= box->size.width)
    rs_box_painter_label (canvas->painter, box, duration.text, NULL, NULL);
}

static char *
dup_request_caption (const RsProfile *profile, RsMarkerRef marker)
{
  double status = rs_marker_get_number (profile, marker, "responseStatus");
  double bytes = rs_marker_get_number (profile, marker, "count");
  g_autofree char *url = rs_marker_dup_label (profile, marker, RS_MARKER_LABEL_CHART);
  GString *text = g_string_new (rs_marker_format_duration (profile, marker).text);

  if (status > 0)
    g_string_append_printf (text, " · %.0f", status);
  if (bytes > 0)
    g_string_append_printf (text, " · %s", rs_format_bytes (bytes).text);
  g_string_append_printf (text, " · %s", url);
  return g_string_free (text, FALSE);
}

/* In the free space after @box, up to @limit; for a request, before it if there is more room there. */
static void
paint_caption (Canvas *canvas, RsMarkerRef marker, const graphene_rect_t *box, float limit)
{
  gboolean is_waterfall = canvas->chart->rows->mode == RS_LANES_NETWORK;
  float left = box->origin.x + box->size.width + PADDING;
  graphene_rect_t room = GRAPHENE_RECT_INIT (left, box->origin.y, limit - left - PADDING, box->size.height);
  float room_before = box->origin.x - (float) canvas->axis.x - 2 * PADDING;
  RsLabelFlags flags = RS_LABEL_SMALL;
  g_autofree char *text = NULL;

  if (is_waterfall && room.size.width < MIN (room_before, 400))
    {
      room = GRAPHENE_RECT_INIT (canvas->axis.x + PADDING, box->origin.y, room_before, box->size.height);
      flags |= RS_LABEL_END;
    }
  if (room.size.width < LEAST_CAPTION_WIDTH)
    return;
  canvas->n_texts++;
  text = is_waterfall ? dup_request_caption (canvas->profile, marker) : dup_text (canvas, marker);
  rs_labels_draw (canvas->labels, canvas->snapshot, text, flags, &canvas->palette->dim_text, &room);
}

static void
paint_request (Canvas *canvas, RsMarkerRef marker, const graphene_rect_t *box)
{
  RsNetworkPhase phases[RS_NETWORK_MAX_PHASES];
  guint n_phases = rs_network_get_phases (canvas->profile, marker, phases);
  double right = box->origin.x + box->size.width;

  for (guint i = 0; i < n_phases; i++)
    {
      GdkRGBA fill = rs_network_phase_get_fill (phases[i].kind);
      double start =
          round (CLAMP (rs_axis_get_x (&canvas->axis, phases[i].range.start_ns), box->origin.x, right));

      rs_snapshot_fill (canvas->snapshot, &fill, start, box->origin.y + 3, right - start,
                        box->size.height - 6);
    }
}

/* Returns whether it took a label. */
static gboolean
paint_box (Canvas *canvas, RsMarkerRef marker, const RsMarkerBox *laid, const graphene_rect_t *box,
           gboolean muted)
{
  const RsMarkerTable *markers = &canvas->profile->threads[marker.thread]->markers;
  RsSchemaIndex schema = markers->schema[marker.row];
  gboolean is_open = markers->phase[marker.row] > RS_MARKER_INTERVAL;
  GdkRGBA fill = canvas->palette->muted;

  if (!muted)
    {
      /* The narrower a mark, the more colour it needs to be seen. */
      float strength =
          laid->count > 1 ? 0.7f + 0.1f * (float) laid->density : CLAMP (0.7f - box->size.width / 30, 0, 1);

      choose_fill (canvas, marker);
      fill = rs_rgba_mix (&canvas->fill, &canvas->strong_fill, strength);
    }
  if (laid->count > 1)
    rs_box_painter_fill (canvas->painter, box, &fill, FALSE);
  else if (markers->phase[marker.row] == RS_MARKER_INSTANT && canvas->boxes->len <= MOST_DIAMONDS
           && laid->x >= DIAMOND_RADIUS)
    rs_snapshot_diamond (canvas->snapshot, muted ? &fill : &canvas->strong_fill, box->origin.x + 0.5f,
                         box->origin.y + box->size.height / 2, DIAMOND_RADIUS);
  else if (canvas->chart->rows->mode == RS_LANES_NETWORK && !muted)
    paint_request (canvas, marker, box);
  else if (rs_box_painter_fill (
               canvas->painter, box, &fill,
               is_open || (schema != RS_NONE && (schema == canvas->wait || schema == canvas->long_wait)))
           && canvas->n_texts < MOST_TEXTS && canvas->chart->rows->mode != RS_LANES_NETWORK)
    {
      paint_label (canvas, marker, box);
      return TRUE;
    }
  return FALSE;
}

static void
paint_lane (Canvas *canvas, RsThreadIndex thread, const RsLane *lane, double top, gboolean muted,
            gboolean captions)
{
  const RsAxis *axis = &canvas->axis;

  g_array_set_size (canvas->boxes, 0);
  rs_lane_layout (lane, &canvas->profile->threads[thread]->markers, axis->range, axis->width, canvas->boxes);
  /* A request outside the view still says what it is. */
  if (canvas->boxes->len == 0 && lane->length > 0 && canvas->chart->rows->mode == RS_LANES_NETWORK)
    paint_caption (canvas, (RsMarkerRef){ thread, lane->rows[0] },
                   &GRAPHENE_RECT_INIT (axis->x, top, 0, RS_ROW_HEIGHT), (float) (axis->x + axis->width));
  for (guint i = 0; i < canvas->boxes->len; i++)
    {
      const RsMarkerBox *laid = &g_array_index (canvas->boxes, RsMarkerBox, i);
      graphene_rect_t box = snap_box (axis, axis->x + laid->x, axis->x + laid->x + laid->width, top);
      RsMarkerRef marker = { thread, laid->row };

      if (!paint_box (canvas, marker, laid, &box, muted) && captions && laid->count == 1
          && canvas->n_texts < MOST_TEXTS)
        paint_caption (canvas, marker, &box,
                       (float) (axis->x + (i + 1 < canvas->boxes->len ? laid[1].x : axis->width)));
    }
}

/* The last part of the URL's path. */
static char *
dup_request_name (const RsProfile *profile, RsMarkerRef marker)
{
  const char *url = rs_marker_get_string (profile, marker, "URI");
  g_autofree char *path = url != NULL ? g_strndup (url, MIN (strcspn (url, "?#"), 200)) : NULL;

  return path != NULL ? g_path_get_basename (path) : g_strdup (rs_marker_get_name (profile, marker));
}

/* GLib's sources are named like "[gtk] gdk_frame_clock_paint_idle", of which the tag says least. */
static const char *
shorten_source_name (const Canvas *canvas, const char *name, float width)
{
  const char *tag_end = *name == '[' ? strstr (name, "] ") : NULL;

  return tag_end != NULL && rs_labels_measure (canvas->labels, name, RS_LABEL_SMALL) > width ? tag_end + 2
                                                                                             : name;
}

static void
paint_name (Canvas *canvas, const RsMarkerRow *row, double top)
{
  graphene_rect_t room = GRAPHENE_RECT_INIT (PADDING, top, canvas->axis.x - 1.5 * PADDING, RS_ROW_HEIGHT);
  const RsMarkerTable *markers = &canvas->profile->threads[row->thread]->markers;
  guint32 next = rs_lane_find (&row->matches, markers, canvas->axis.range.start_ns);
  gboolean is_in_view = canvas->palette->high_contrast
                        || (next < row->matches.length
                            && markers->start_ns[row->matches.rows[next]] <= canvas->axis.range.end_ns);
  GdkRGBA faint = rs_rgba_mix (&canvas->palette->text, &canvas->palette->background, 0.5f);
  g_autofree char *request = NULL;
  const char *name;

  if (canvas->chart->rows->mode == RS_LANES_NETWORK)
    request = dup_request_name (canvas->profile, (RsMarkerRef){ row->thread, row->lane.rows[0] });
  else if (row->lane.group == RS_NONE)
    return;
  name = request
             ?: shorten_source_name (canvas, rs_profile_translate_name (canvas->profile, row->lane.group),
                                     room.size.width);
  rs_labels_draw (
      canvas->labels, canvas->snapshot, name,
      RS_LABEL_SMALL | (strstr (name, "::") != NULL && request == NULL ? RS_LABEL_FUNCTION : RS_LABEL_MIDDLE),
      is_in_view ? &canvas->palette->text : &faint, &room);
}

static void
paint_heading (Canvas *canvas, RsThreadIndex thread, double top, int width)
{
  g_autofree char *title = rs_profile_dup_thread_title (canvas->profile, thread);
  GdkRGBA fill = rs_rgba_mix (&canvas->palette->background, &canvas->palette->text, 0.07f);

  rs_snapshot_fill (canvas->snapshot, &fill, 0, top, width, RS_ROW_HEIGHT);
  rs_labels_draw (canvas->labels, canvas->snapshot, title, RS_LABEL_BOLD | RS_LABEL_SMALL,
                  &canvas->palette->text,
                  &GRAPHENE_RECT_INIT (PADDING, top, width - 2 * PADDING, RS_ROW_HEIGHT));
}

void
rs_marker_chart_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsMarkerChart *self = RS_MARKER_CHART (chart);
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (RsMarkerBox));
  double scroll = rs_chart_get_scroll (chart);
  guint first = (guint) (scroll / RS_ROW_HEIGHT);
  Canvas canvas = { self,
                    NULL,
                    rs_palette_get (),
                    snapshot,
                    NULL,
                    rs_view_get_labels (chart),
                    rs_chart_get_axis (chart),
                    boxes,
                    .filled = RS_NO_MARKER };

  if (self->rows == NULL)
    return;
  canvas.profile = self->rows->profile;
  canvas.painter = rs_box_painter_new (chart, snapshot, NULL);
  canvas.wait = rs_profile_find_schema (canvas.profile, RS_WAIT_TYPE);
  canvas.long_wait = rs_profile_find_schema (canvas.profile, RS_LONG_WAIT_TYPE);
  for (guint index = first; index < self->rows->rows->len && index * (double) RS_ROW_HEIGHT < scroll + height;
       index++)
    {
      const RsMarkerRow *row = rs_marker_rows_get (self->rows, index);
      double top = index * (double) RS_ROW_HEIGHT - scroll;
      gboolean has_rest = self->highlights && row->matches.length < row->lane.length;

      if (row->lane.length == 0)
        {
          paint_heading (&canvas, row->thread, top, width);
          continue;
        }
      if (row->starts_group && index > first)
        rs_snapshot_fill (snapshot, &canvas.palette->stripe, 0, top, width, 1);
      /* The name of a group that begins above the view stays in sight. */
      if (row->starts_group || index == first)
        paint_name (&canvas, row, top);
      if (has_rest)
        paint_lane (&canvas, row->thread, &row->lane, top, TRUE, self->rows->mode == RS_LANES_NETWORK);
      paint_lane (&canvas, row->thread, &row->matches, top, FALSE, !has_rest);
    }
  rs_box_painter_finish (canvas.painter);
}

static graphene_point_t
get_anchor (RsMarkerChart *self, RsPlacedMarker placed)
{
  RsAxis axis = rs_chart_get_axis (self);
  double x = rs_axis_get_x (&axis, rs_marker_get_range (self->rows->profile, placed.marker).start_ns);

  return GRAPHENE_POINT_INIT (CLAMP (x, -MAX_REACH, MAX_REACH),
                              (placed.row + 0.5) * RS_ROW_HEIGHT - rs_chart_get_scroll (self));
}

static void
paint_arrows (RsMarkerChart *self, GtkSnapshot *snapshot, const graphene_rect_t *area)
{
  const RsPlacedMarker *ends = (const RsPlacedMarker *) self->arrow_ends->data;
  cairo_t *cr = gtk_snapshot_append_cairo (snapshot, area);

  gdk_cairo_set_source_rgba (cr, &rs_palette_get ()->accent);
  for (guint i = 0; i < self->arrow_ends->len; i += 2)
    if (ends[i].row != RS_NONE && ends[i + 1].row != RS_NONE)
      rs_cairo_arrow (cr, get_anchor (self, ends[i]), get_anchor (self, ends[i + 1]));
  cairo_destroy (cr);
}

void
rs_marker_chart_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsMarkerChart *self = RS_MARKER_CHART (chart);
  RsAxis axis = rs_chart_get_axis (chart);
  graphene_rect_t area = GRAPHENE_RECT_INIT (axis.x - 1, 0, axis.width + 1, height), box;

  if (self->rows == NULL || self->selected.row == RS_NONE)
    return;
  box = rs_marker_chart_get_box (self, self->selected);
  rs_snapshot_fill (snapshot, &rs_palette_get ()->selected, 0,
                    self->selected.row * (double) RS_ROW_HEIGHT - rs_chart_get_scroll (chart), axis.x - 1,
                    RS_ROW_HEIGHT);
  gtk_snapshot_push_clip (snapshot, &area);
  rs_box_outline (snapshot, &box);
  gtk_snapshot_pop (snapshot);
  if (self->arrow_ends->len > 0)
    paint_arrows (self, snapshot, &area);
}
