#include "app/markers/rs-chain-chart.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/markers/rs-marker-look.h"
#include "app/stacks/rs-box-painter.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-recorded-names.h"
#include "model/markers/rs-tasks.h"

#define ROW_HEIGHT 28
#define BOX_TOP 6
#define MARGIN 16
#define PADDING 8
#define INSTANT_RADIUS 5

struct _RsChainChart
{
  RsChart parent_instance;

  const RsProfile *profile;
  const RsChain *chain;
  GArray *threads; /* RsThreadIndex, as the chain reaches them. */
};

G_DEFINE_FINAL_TYPE (RsChainChart, rs_chain_chart, RS_TYPE_CHART)

static guint
find_row (RsChainChart *self, RsThreadIndex thread)
{
  guint row = 0;

  while (row < self->threads->len && g_array_index (self->threads, RsThreadIndex, row) != thread)
    row++;
  return row;
}

static double
get_x (RsChainChart *self, gint64 time_ns)
{
  RsAxis axis = rs_chart_get_axis (self);

  axis = (RsAxis){ self->chain->range, axis.x + MARGIN, MAX (axis.width - 2 * MARGIN, 1) };
  axis.range.end_ns = MAX (axis.range.end_ns, axis.range.start_ns + 1);
  return rs_axis_get_x (&axis, time_ns);
}

static graphene_rect_t
get_box (RsChainChart *self, RsMarkerRef marker)
{
  RsRange range = rs_marker_get_range (self->profile, marker);
  double top = find_row (self, marker.thread) * ROW_HEIGHT + BOX_TOP - rs_chart_get_scroll (self);
  double left = get_x (self, range.start_ns), right = MAX (get_x (self, range.end_ns), left + 3);

  if (range.start_ns == range.end_ns)
    return rs_box_snap (left - INSTANT_RADIUS - 1, left + INSTANT_RADIUS + 2, top, RS_BOX_HEIGHT);
  return rs_box_snap (left, right, top, RS_BOX_HEIGHT);
}

static RsMarkerRef
get_step (RsChainChart *self, guint step)
{
  return g_array_index (self->chain->steps, RsMarkerRef, step);
}

/* The space after a narrow step is free up to the next on its thread, unless an earlier one covers it. */
static float
find_room_end (RsChainChart *self, guint step, int width)
{
  graphene_rect_t own = get_box (self, get_step (self, step));
  float end = (float) width;

  for (guint other = 0; other < self->chain->steps->len; other++)
    if (other != step && get_step (self, other).thread == get_step (self, step).thread)
      {
        graphene_rect_t box = get_box (self, get_step (self, other));

        if (other > step || box.origin.x + box.size.width > own.origin.x + own.size.width)
          end = MIN (end, box.origin.x - 2);
      }
  return end;
}

static void
paint_step (RsChainChart *self, GtkSnapshot *snapshot, guint step, int width)
{
  RsMarkerRef marker = get_step (self, step);
  RsRange range = rs_marker_get_range (self->profile, marker);
  GdkRGBA fill = rs_marker_get_fill (self->profile, marker), strong = rs_fill_strengthen (&fill);
  graphene_rect_t box = get_box (self, marker), room = box;
  gboolean is_wide = box.size.width > 3 * RS_LABEL_MIN_WIDTH;

  if (range.start_ns == range.end_ns)
    rs_snapshot_diamond (snapshot, &strong, box.origin.x + box.size.width / 2,
                         box.origin.y + box.size.height / 2, INSTANT_RADIUS);
  else
    gtk_snapshot_append_color (snapshot, box.size.width > PADDING ? &fill : &strong, &box);
  room.origin.x += is_wide ? 1.25f * PADDING : box.size.width + PADDING / 2.0f;
  room.size.width =
      (is_wide ? box.origin.x + box.size.width : find_room_end (self, step, width)) - room.origin.x;
  if (room.size.width >= RS_LABEL_MIN_WIDTH)
    rs_labels_draw (rs_view_get_labels (self), snapshot, rs_marker_get_title (self->profile, marker),
                    RS_LABEL_SMALL | RS_LABEL_FUNCTION,
                    is_wide ? &rs_palette_get ()->text : &rs_palette_get ()->dim_text, &room);
}

/* A hatched line before a task, for as long as it was due and not begun. */
static void
paint_queue (RsChainChart *self, GtkSnapshot *snapshot, RsMarkerRef run)
{
  graphene_rect_t box = get_box (self, run);
  gint64 due_ns =
      rs_marker_get_range (self->profile, run).start_ns - MAX (rs_marker_get_queued (self->profile, run), 0);
  float left = (float) round (get_x (self, due_ns));

  if (left < box.origin.x)
    rs_snapshot_hatch (
        snapshot, &rs_palette_get ()->strong[RS_COLOR_ORANGE],
        &GRAPHENE_RECT_INIT (left, box.origin.y + box.size.height - 6, box.origin.x - left, 6));
}

static graphene_point_t
get_anchor (RsChainChart *self, RsMarkerRef marker, RsMarkerRef other)
{
  graphene_rect_t box = get_box (self, marker);
  gboolean is_above = find_row (self, marker.thread) < find_row (self, other.thread);

  return GRAPHENE_POINT_INIT (get_x (self, rs_marker_get_range (self->profile, marker).start_ns),
                              box.origin.y + (is_above ? box.size.height - 2 : 2));
}

static void
rs_chain_chart_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsChainChart *self = RS_CHAIN_CHART (chart);
  const RsPalette *palette = rs_palette_get ();
  double gutter = rs_chart_get_axis (chart).x;
  cairo_t *cr;

  if (self->chain == NULL)
    return;
  rs_snapshot_fill (snapshot, &palette->grid, gutter - 1, 0, 1, height);
  for (guint row = 0; row < self->threads->len; row++)
    {
      g_autofree char *title =
          rs_profile_dup_thread_title (self->profile, g_array_index (self->threads, RsThreadIndex, row));
      double top = row * ROW_HEIGHT - rs_chart_get_scroll (self);

      if (row % 2 == 1)
        rs_snapshot_fill (snapshot, &palette->stripe, 0, top, width, ROW_HEIGHT);
      rs_labels_draw (rs_view_get_labels (self), snapshot, title, RS_LABEL_SMALL, &palette->text,
                      &GRAPHENE_RECT_INIT (PADDING, top, gutter - 1.5 * PADDING, ROW_HEIGHT));
    }
  for (guint i = 0; self->chain->kind == RS_CHAIN_TASKS && i < self->chain->arrows->len; i++)
    paint_queue (self, snapshot, g_array_index (self->chain->arrows, RsArrow, i).to);
  for (guint step = 0; step < self->chain->steps->len; step++)
    paint_step (self, snapshot, step, width);

  cr = gtk_snapshot_append_cairo (snapshot, &GRAPHENE_RECT_INIT (0, 0, width, height));
  gdk_cairo_set_source_rgba (cr, &palette->accent);
  for (guint i = 0; i < self->chain->arrows->len; i++)
    {
      RsArrow arrow = g_array_index (self->chain->arrows, RsArrow, i);

      rs_cairo_arrow (cr, get_anchor (self, arrow.from, arrow.to), get_anchor (self, arrow.to, arrow.from));
    }
  cairo_destroy (cr);
}

static void
rs_chain_chart_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsChainChart *self = RS_CHAIN_CHART (chart);
  RsMarkerRef marker = rs_document_get_marker (rs_view_get_document (chart));

  for (guint step = 0; self->chain != NULL && step < self->chain->steps->len; step++)
    if (rs_marker_equal (get_step (self, step), marker))
      {
        graphene_rect_t box = get_box (self, marker);

        rs_box_outline (snapshot, &box);
      }
}

/* The narrowest of the steps at a point, as that is the hardest to reach. */
static RsMarkerRef
pick (RsChainChart *self, double x, double y, graphene_rect_t *out_box)
{
  RsMarkerRef best = RS_NO_MARKER;

  for (guint step = 0; self->chain != NULL && step < self->chain->steps->len; step++)
    {
      graphene_rect_t box = get_box (self, get_step (self, step)), reach;

      graphene_rect_inset_r (&box, -3, -3, &reach);
      if (graphene_rect_contains_point (&reach, &GRAPHENE_POINT_INIT (x, y))
          && (best.thread == RS_NONE || box.size.width <= out_box->size.width))
        {
          best = get_step (self, step);
          *out_box = box;
        }
    }
  return best;
}

static gboolean
rs_chain_chart_describe (RsChart *chart, double x, double y, RsTip *tip, graphene_rect_t *out_box)
{
  RsChainChart *self = RS_CHAIN_CHART (chart);
  RsMarkerRef marker = pick (self, x, y, out_box);
  gint64 queued_ns;

  if (marker.thread == RS_NONE)
    return FALSE;
  rs_marker_fill_tip (self->profile, marker, tip);
  if ((queued_ns = rs_marker_get_queued (self->profile, marker)) >= 0)
    rs_tip_add_row (tip, _ ("Queued"), rs_format_duration ((double) queued_ns).text);
  return TRUE;
}

static void
rs_chain_chart_click (RsChart *chart, double x, double y, int n_press, GdkModifierType modifiers)
{
  graphene_rect_t box = GRAPHENE_RECT_INIT (0, 0, 0, 0);

  rs_document_go_to_marker (rs_view_get_document (chart), pick (RS_CHAIN_CHART (chart), x, y, &box));
}

static gboolean
rs_chain_chart_key (RsChart *chart, guint keyval, GdkModifierType modifiers)
{
  return modifiers == 0 && (keyval == GDK_KEY_Left || keyval == GDK_KEY_Right)
         && gtk_widget_activate_action (
             GTK_WIDGET (chart), keyval == GDK_KEY_Left ? "markers.chain-previous" : "markers.chain-next",
             NULL);
}

int
rs_chain_chart_set_chain (RsChainChart *self, const RsProfile *profile, const RsChain *chain)
{
  RsMarkerRef selected = rs_document_get_marker (rs_view_get_document (self));
  g_autofree char *announcement = NULL;

  self->profile = profile;
  self->chain = chain;
  g_array_set_size (self->threads, 0);
  for (guint step = 0; chain != NULL && step < chain->steps->len; step++)
    if (find_row (self, get_step (self, step).thread) == self->threads->len)
      g_array_append_val (self->threads, g_array_index (chain->steps, RsMarkerRef, step).thread);
  rs_chart_set_content_height (self, self->threads->len * ROW_HEIGHT);
  if (chain != NULL && rs_marker_exists (profile, selected))
    {
      announcement = rs_marker_dup_announcement (profile, selected);
      rs_chart_scroll_to (self, find_row (self, selected.thread) * ROW_HEIGHT, ROW_HEIGHT);
    }
  rs_chart_announce (self, announcement);
  rs_chart_invalidate (self);
  return (int) self->threads->len * ROW_HEIGHT;
}

static void
rs_chain_chart_finalize (GObject *object)
{
  g_array_unref (RS_CHAIN_CHART (object)->threads);
  G_OBJECT_CLASS (rs_chain_chart_parent_class)->finalize (object);
}

static void
rs_chain_chart_class_init (RsChainChartClass *klass)
{
  RsChartClass *chart_class = RS_CHART_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = rs_chain_chart_finalize;
  chart_class->paint = rs_chain_chart_paint;
  chart_class->paint_overlay = rs_chain_chart_paint_overlay;
  chart_class->describe = rs_chain_chart_describe;
  chart_class->click = rs_chain_chart_click;
  chart_class->key = rs_chain_chart_key;
}

static void
rs_chain_chart_init (RsChainChart *self)
{
  self->threads = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Chain of the selected marker"), -1);
}
