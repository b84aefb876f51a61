#include "app/markers/rs-marker-chart-private.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/markers/rs-marker-look.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-recorded-names.h"

#define PICK_TOLERANCE 5

G_DEFINE_FINAL_TYPE (RsMarkerChart, rs_marker_chart, RS_TYPE_CHART)

static RsPlacedMarker
place (RsMarkerChart *self, RsMarkerRef marker)
{
  return (RsPlacedMarker){ marker,
                           self->rows != NULL ? rs_marker_rows_find (self->rows, marker, NULL) : RS_NONE };
}

static const RsMarkerTable *
get_markers (RsMarkerChart *self, const RsMarkerRow *row)
{
  return &self->rows->profile->threads[row->thread]->markers;
}

/* RS_NONE for a heading, or below the last row. */
static guint
find_lane (RsMarkerChart *self, double y)
{
  double row = floor ((y + rs_chart_get_scroll (self)) / RS_ROW_HEIGHT);

  if (self->rows == NULL || row < 0 || row >= self->rows->rows->len
      || rs_marker_rows_get (self->rows, (guint) row)->lane.length == 0)
    return RS_NONE;
  return (guint) row;
}

static gint64
get_tolerance (const RsAxis *axis)
{
  return (gint64) ceil (rs_axis_get_ns_per_pixel (axis) * PICK_TOLERANCE);
}

static RsPlacedMarker
pick (RsMarkerChart *self, double x, double y)
{
  RsAxis axis = rs_chart_get_axis (self);
  guint index = find_lane (self, y);
  const RsMarkerRow *row = index != RS_NONE ? rs_marker_rows_get (self->rows, index) : NULL;
  guint32 marker = RS_NONE;

  if (row != NULL && self->rows->mode == RS_LANES_NETWORK)
    marker = row->lane.rows[0];
  else if (row != NULL && x >= axis.x)
    {
      marker = rs_lane_pick (&row->matches, get_markers (self, row), rs_axis_get_time (&axis, x),
                             get_tolerance (&axis));
      if (marker == RS_NONE)
        marker = rs_lane_pick (&row->lane, get_markers (self, row), rs_axis_get_time (&axis, x),
                               get_tolerance (&axis));
    }
  return marker != RS_NONE ? (RsPlacedMarker){ { row->thread, marker }, index }
                           : (RsPlacedMarker){ RS_NO_MARKER, RS_NONE };
}

static gboolean
describe_group (RsMarkerChart *self, double y, RsTip *tip, graphene_rect_t *out_box)
{
  guint index = find_lane (self, y);
  const RsMarkerRow *row;
  guint64 count = 0;

  if (index == RS_NONE || self->rows->mode != RS_LANES_BY_NAME)
    return FALSE;
  *out_box = GRAPHENE_RECT_INIT (0, index * (double) RS_ROW_HEIGHT - rs_chart_get_scroll (self),
                                 rs_chart_get_axis (self).x, RS_ROW_HEIGHT);
  while (!rs_marker_rows_get (self->rows, index)->starts_group)
    index--;
  row = rs_marker_rows_get (self->rows, index);
  do
    count += rs_marker_rows_get (self->rows, index++)->lane.length;
  while (index < self->rows->rows->len && !rs_marker_rows_get (self->rows, index)->starts_group);
  rs_tip_set_title (tip, rs_profile_translate_name (self->rows->profile, row->lane.group), NULL);
  rs_tip_add_row (tip, _ ("Markers"), rs_format_count ((double) count).text);
  return TRUE;
}

static gboolean
rs_marker_chart_describe (RsChart *chart, double x, double y, RsTip *tip, graphene_rect_t *out_box)
{
  RsMarkerChart *self = RS_MARKER_CHART (chart);
  RsPlacedMarker picked = pick (self, x, y);

  if (picked.row == RS_NONE)
    return x < rs_chart_get_axis (chart).x && describe_group (self, y, tip, out_box);
  *out_box = rs_marker_chart_get_box (self, picked);
  if (self->rows->mode == RS_LANES_NETWORK)
    *out_box = GRAPHENE_RECT_INIT (0, out_box->origin.y, gtk_widget_get_width (GTK_WIDGET (chart)),
                                   out_box->size.height);
  rs_marker_fill_tip (self->rows->profile, picked.marker, tip);
  return TRUE;
}

static void
rs_marker_chart_click (RsChart *chart, double x, double y, int n_press, GdkModifierType modifiers)
{
  RsMarkerChart *self = RS_MARKER_CHART (chart);
  RsPlacedMarker picked = pick (self, x, y);

  if (n_press == 2 && self->selected.row != RS_NONE)
    rs_document_zoom_to_marker (rs_view_get_document (self));
  else if (picked.row != RS_NONE)
    rs_document_select_marker (rs_view_get_document (chart), picked.marker.thread, picked.marker.row);
  else
    rs_document_clear_selection (rs_view_get_document (chart));
}

/* To the marker of the next lane that is nearest in time, preferring one in view. */
static void
move_across (RsMarkerChart *self, int direction)
{
  RsRange view = rs_document_get_viewport (rs_view_get_document (self));
  gboolean has_selection = self->selected.row != RS_NONE;
  gint64 time_ns = has_selection ? rs_marker_get_range (self->rows->profile, self->selected.marker).start_ns
                                 : view.start_ns;
  guint index = has_selection ? self->selected.row + direction
                              : (guint) ceil (rs_chart_get_scroll (self) / RS_ROW_HEIGHT);

  time_ns = CLAMP (time_ns, view.start_ns, view.end_ns);
  for (; index < self->rows->rows->len; index += has_selection ? direction : 1)
    {
      const RsMarkerRow *row = rs_marker_rows_get (self->rows, index);
      const RsMarkerTable *markers = get_markers (self, row);
      guint32 marker = rs_lane_pick (&row->lane, markers, time_ns, G_MAXINT64);

      if (marker != RS_NONE
          && (self->rows->mode == RS_LANES_NETWORK
              || (markers->end_ns[marker] >= view.start_ns && markers->start_ns[marker] < view.end_ns)))
        {
          rs_document_go_to_marker (rs_view_get_document (self), (RsMarkerRef){ row->thread, marker });
          return;
        }
    }
}

static void
move_along (RsMarkerChart *self, guint keyval)
{
  const RsLane *lane = &rs_marker_rows_get (self->rows, self->selected.row)->lane;
  guint32 position = 0;

  rs_marker_rows_find (self->rows, self->selected.marker, &position);
  if (keyval == GDK_KEY_Home || keyval == GDK_KEY_End)
    position = keyval == GDK_KEY_Home ? 0 : lane->length - 1;
  else
    position += keyval == GDK_KEY_Left ? -1 : 1;
  if (position < lane->length)
    rs_document_go_to_marker (rs_view_get_document (self),
                              (RsMarkerRef){ self->selected.marker.thread, lane->rows[position] });
}

static gboolean
rs_marker_chart_key (RsChart *chart, guint keyval, GdkModifierType modifiers)
{
  RsMarkerChart *self = RS_MARKER_CHART (chart);

  if (self->rows == NULL || modifiers != 0)
    return FALSE;
  if (keyval == GDK_KEY_Up || keyval == GDK_KEY_Down)
    move_across (self, keyval == GDK_KEY_Up ? -1 : 1);
  else if (self->selected.row != RS_NONE && (keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter))
    rs_document_zoom_to_marker (rs_view_get_document (self));
  else if (self->selected.row != RS_NONE && self->rows->mode != RS_LANES_NETWORK
           && (keyval == GDK_KEY_Left || keyval == GDK_KEY_Right || keyval == GDK_KEY_Home
               || keyval == GDK_KEY_End))
    move_along (self, keyval);
  else
    return FALSE;
  return TRUE;
}

static gint64
rs_marker_chart_snap (RsChart *chart, gint64 time_ns, double y)
{
  RsMarkerChart *self = RS_MARKER_CHART (chart);
  RsAxis axis = rs_chart_get_axis (chart);
  guint index = find_lane (self, y);
  RsMarkerRow row;
  gint64 edge_ns;

  if (index == RS_NONE)
    return time_ns;
  row = *rs_marker_rows_get (self->rows, index);
  edge_ns = rs_lanes_find_edge (&(RsLanes){ &row.lane, 1 }, get_markers (self, &row), time_ns,
                                get_tolerance (&axis));
  return edge_ns != RS_NO_TIME ? edge_ns : time_ns;
}

void
rs_marker_chart_set_rows (RsMarkerChart *self, const RsMarkerRows *rows, gboolean highlights)
{
  static const char *const names[RS_N_LANE_MODES] = {
    [RS_LANES_BY_NAME] = N_ ("Markers by name"),
    [RS_LANES_NESTED] = N_ ("Markers nested by time"),
    [RS_LANES_NETWORK] = N_ ("Network requests"),
  };
  double scroll = rs_chart_get_scroll (self);
  guint top = scroll > 0 ? find_lane (self, 0) : RS_NONE, new_top = RS_NONE;

  if (top != RS_NONE)
    {
      const RsMarkerRow *row = rs_marker_rows_get (self->rows, top);

      new_top = rs_marker_rows_find (rows, (RsMarkerRef){ row->thread, row->lane.rows[0] }, NULL);
    }
  self->rows = rows;
  self->highlights = highlights;
  self->selected = place (self, self->selected.marker);
  for (guint i = 0; i < self->arrow_ends->len; i++)
    g_array_index (self->arrow_ends, RsPlacedMarker, i) =
        place (self, g_array_index (self->arrow_ends, RsPlacedMarker, i).marker);
  rs_chart_set_content_height (self, (double) rows->rows->len * RS_ROW_HEIGHT);
  if (new_top != RS_NONE)
    gtk_adjustment_set_value (gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self)),
                              scroll + ((double) new_top - top) * RS_ROW_HEIGHT);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ (names[rows->mode]),
                                  -1);
  rs_chart_invalidate (self);
}

void
rs_marker_chart_set_arrows (RsMarkerChart *self, const GArray *arrows)
{
  g_array_set_size (self->arrow_ends, 0);
  for (guint i = 0; arrows != NULL && i < arrows->len; i++)
    {
      RsPlacedMarker ends[] = { place (self, g_array_index (arrows, RsArrow, i).from),
                                place (self, g_array_index (arrows, RsArrow, i).to) };

      g_array_append_vals (self->arrow_ends, ends, 2);
    }
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
rs_marker_chart_show_selection (RsMarkerChart *self)
{
  g_autofree char *announcement = NULL;

  self->selected = place (self, rs_document_get_marker (rs_view_get_document (self)));
  if (self->selected.row != RS_NONE)
    {
      announcement = rs_marker_dup_announcement (self->rows->profile, self->selected.marker);
      rs_chart_scroll_to (self, (double) self->selected.row * RS_ROW_HEIGHT, RS_ROW_HEIGHT);
    }
  rs_chart_announce (self, announcement);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

gboolean
rs_marker_chart_locate (RsMarkerChart *self, RsMarkerRef marker, graphene_rect_t *out_box)
{
  RsPlacedMarker placed = place (self, marker);

  if (placed.row != RS_NONE)
    *out_box = rs_marker_chart_get_box (self, placed);
  return placed.row != RS_NONE;
}

static void
rs_marker_chart_finalize (GObject *object)
{
  g_array_unref (RS_MARKER_CHART (object)->arrow_ends);
  G_OBJECT_CLASS (rs_marker_chart_parent_class)->finalize (object);
}

static void
rs_marker_chart_class_init (RsMarkerChartClass *klass)
{
  RsChartClass *chart_class = RS_CHART_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = rs_marker_chart_finalize;

  chart_class->has_time_axis = TRUE;
  chart_class->paint = rs_marker_chart_paint;
  chart_class->paint_overlay = rs_marker_chart_paint_overlay;
  chart_class->describe = rs_marker_chart_describe;
  chart_class->click = rs_marker_chart_click;
  chart_class->key = rs_marker_chart_key;
  chart_class->snap = rs_marker_chart_snap;
}

static void
rs_marker_chart_init (RsMarkerChart *self)
{
  self->selected = (RsPlacedMarker){ RS_NO_MARKER, RS_NONE };
  self->arrow_ends = g_array_new (FALSE, FALSE, sizeof (RsPlacedMarker));
}
