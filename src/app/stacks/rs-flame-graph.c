#include "app/stacks/rs-flame-graph.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/document/rs-stack-navigation.h"
#include "app/stacks/rs-box-painter.h"
#include "app/stacks/rs-node-rows.h"
#include "model/stacks/rs-flame-layout.h"
#include "model/stacks/rs-tree-walk.h"

#define MIN_BOX_WIDTH 1.5
#define PICK_TOLERANCE 3
#define LEAST_EXTENT 1e-9
/* Start-up frames are folded into thin stripes, so nothing is hidden and the work is near the top. */
#define FOLDED_ROW_HEIGHT 4
#define MOST_FOLDED_HEIGHT RS_MAX_STARTUP_FRAMES

struct _RsFlameGraph
{
  RsChart parent_instance;

  RsNodeRows *entries;
  RsFlameLayout *layout;
  GArray *boxes; /* As last painted, or NULL. */

  RsFlameSide side;
  RsFlameExtent extent;
  RsNodeIndex anchor; /* The node by which the document measures the zoom. */
  gboolean is_filled; /* By that node exactly. */

  RsNodeIndex selected; /* Or RS_NONE. */
  guint32 n_folded;
  gboolean is_unfolded;
};

G_DEFINE_FINAL_TYPE (RsFlameGraph, rs_flame_graph, RS_TYPE_CHART)

static RsCallTree *
get_tree (RsFlameGraph *self)
{
  return rs_node_rows_get_tree (self->entries);
}

static RsCallNode
get_node (RsFlameGraph *self, RsNodeIndex node)
{
  return rs_call_tree_get_node (get_tree (self), node);
}

static gboolean
shows_side (RsFlameGraph *self)
{
  return self->side != RS_FLAME_WHOLE;
}

static double
get_side (RsFlameGraph *self, const RsStackRow *entry)
{
  return self->side == RS_FLAME_BEFORE ? entry->total_difference.before : entry->total_difference.after;
}

static double
get_greater_side (RsFlameGraph *self, RsNodeIndex node)
{
  RsDifference total = rs_node_rows_get (self->entries, node).total_difference;

  return MAX (fabs (total.before), fabs (total.after));
}

/* The graphs of both sides have one scale, so the lighter leaves some of its width empty. */
static double
weigh_side (RsNodeIndex node, gpointer data)
{
  RsFlameGraph *self = data;
  RsStackRow entry = rs_node_rows_get (self->entries, node);

  return node == RS_NODE_TOP ? get_greater_side (self, node) : get_side (self, &entry);
}

/* ---- Geometry. Rows 1 to n_folded are the folded ones. ---- */

static int
get_folded_height (RsFlameGraph *self)
{
  return MIN (FOLDED_ROW_HEIGHT, MOST_FOLDED_HEIGHT / MAX (self->n_folded, 1));
}

static gboolean
is_folded (RsFlameGraph *self, guint32 row)
{
  return row > 0 && row <= self->n_folded;
}

static double
get_row_top (RsFlameGraph *self, guint32 row)
{
  guint32 n_above = MIN (MAX (row, 1) - 1, self->n_folded);

  return (double) (row - n_above) * RS_BOX_HEIGHT + n_above * get_folded_height (self);
}

static guint32
get_row_at (RsFlameGraph *self, double y)
{
  double fold_end = get_row_top (self, self->n_folded + 1);

  y += rs_chart_get_scroll (self);
  if (y < RS_BOX_HEIGHT)
    return 0;
  if (y < fold_end)
    return 1 + (guint32) ((y - RS_BOX_HEIGHT) / get_folded_height (self));
  return self->n_folded + 1 + (guint32) ((y - fold_end) / RS_BOX_HEIGHT);
}

static graphene_rect_t
place (RsFlameGraph *self, guint32 row, double left, double right)
{
  double top = get_row_top (self, row);

  return rs_box_snap (left, right, top - rs_chart_get_scroll (self), get_row_top (self, row + 1) - top);
}

static void
update_rows (RsFlameGraph *self)
{
  self->n_folded = self->is_unfolded ? 0 : rs_call_tree_count_startup_frames (get_tree (self));
  rs_chart_set_content_height (self, get_row_top (self, rs_call_tree_get_max_depth (get_tree (self)) + 2));
  rs_chart_invalidate (self);
}

/* ---- Painting ---- */

static char *
describe_difference (const RsStackRow *entry, const RsBasis *basis)
{
  const RsDifference *difference = &entry->total_difference;
  RsUnit unit = basis->weights->unit;
  g_autofree char *verdict = rs_difference_describe (difference, unit);

  if (entry->sums.func != RS_NONE)
    return difference->verdict != RS_VERDICT_SAME ? g_steal_pointer (&verdict) : NULL;
  return g_strdup_printf (_ ("%s → %s, %s · Widths add both sides; orange grew, blue shrank"),
                          rs_difference_format_before (difference, unit).text,
                          rs_difference_format_after (difference, unit).text, verdict);
}

static void
label_box (RsFlameGraph *self, RsBoxPainter *painter, const graphene_rect_t *rect, const RsStackRow *entry)
{
  const RsBasis *basis = rs_node_rows_get_basis (self->entries);
  g_autofree char *note = rs_stack_row_dup_note (entry, basis);

  if (shows_side (self))
    {
      const char *title = self->side == RS_FLAME_BEFORE ? _ ("Before") : _ ("After");

      if (note == NULL && self->side == RS_FLAME_AFTER && entry->total_difference.verdict != RS_VERDICT_SAME)
        note = rs_difference_describe (&entry->total_difference, basis->weights->unit);
      rs_box_painter_label (
          painter, rect, entry->sums.func == RS_NONE ? title : rs_stack_row_get_name (entry, basis), note,
          (self->side == RS_FLAME_BEFORE ? rs_difference_format_before : rs_difference_format_after) (
              &entry->total_difference, basis->weights->unit)
              .text);
      return;
    }
  if (entry->compared)
    {
      note = note ?: describe_difference (entry, basis);
      rs_box_painter_label (painter, rect, rs_stack_row_get_name (entry, basis), note,
                            rs_basis_format_difference (basis, &entry->total_difference).text);
      return;
    }
  if (entry->sums.func == RS_NONE && self->n_folded > 0)
    note = g_strdup_printf (
        ngettext ("%u start-up frame folded", "%u start-up frames folded", self->n_folded), self->n_folded);
  rs_box_painter_label (
      painter, rect, rs_stack_row_get_name (entry, basis), note,
      rs_format_estimate (entry->sums.total, entry->sums.estimated.total, basis->weights->unit).text);
}

static void
paint_box (RsFlameGraph *self, RsBoxPainter *painter, const RsFlameBox *box)
{
  const RsPalette *palette = rs_palette_get ();
  graphene_rect_t rect = place (self, box->row, box->x, box->x + box->width);
  RsStackRow entry = rs_node_rows_get (self->entries, box->node);
  GdkRGBA fill = rs_box_painter_get_fill (painter, &entry);

  if (box->n_nodes > 1)
    {
      fill = rs_rgba_mix (&palette->muted, &palette->text, 0.12f);
      rs_box_painter_fill (painter, &rect, &fill, FALSE);
      return;
    }
  /* It is as wide on both sides, so it is only a heading. */
  if (shows_side (self) && box->row == 0)
    fill = palette->muted;
  /* The callers of what was zoomed to are wider than they look. */
  if (self->is_filled && box->row < get_node (self, self->anchor).depth)
    fill = rs_rgba_mix (&fill, &palette->background, 0.55f);
  if (rs_box_painter_fill (painter, &rect, &fill, box->row > 0 && rs_stack_row_is_waiting (&entry)))
    label_box (self, painter, &rect, &entry);
}

static void
rs_flame_graph_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsFlameGraph *self = RS_FLAME_GRAPH (chart);
  guint32 first_row = get_row_at (self, 0);
  RsFlameViewport viewport = { self->extent, width, MIN_BOX_WIDTH, first_row,
                               get_row_at (self, height) - first_row + 1 };
  RsBoxPainter *painter;

  g_clear_pointer (&self->boxes, g_array_unref);
  if (self->layout == NULL)
    return;
  self->boxes = rs_flame_layout_get_boxes (self->layout, &viewport);
  painter = rs_box_painter_new (self, snapshot, rs_node_rows_get_basis (self->entries));
  for (guint i = 0; i < self->boxes->len; i++)
    paint_box (self, painter, &g_array_index (self->boxes, RsFlameBox, i));
  rs_box_painter_finish (painter);
}

static void
rs_flame_graph_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsFlameGraph *self = RS_FLAME_GRAPH (chart);
  double scale = width / (self->extent.end - self->extent.start);
  RsFlameExtent extent;
  graphene_rect_t rect;

  if (self->selected == RS_NONE)
    return;
  extent = rs_flame_layout_get_extent (self->layout, self->selected);
  rect = place (self, get_node (self, self->selected).depth,
                CLAMP ((extent.start - self->extent.start) * scale, -10, width + 10),
                CLAMP ((extent.end - self->extent.start) * scale, -10, width + 10));
  rs_box_outline (snapshot, &rect);
}

/* ---- Zoom ---- */

/* What zooming to @node shows. It is as long in the graphs of both sides. */
static RsFlameExtent
get_frame (RsFlameGraph *self, RsNodeIndex node)
{
  RsFlameExtent extent = rs_flame_layout_get_extent (self->layout, node);
  double whole = shows_side (self) ? get_greater_side (self, RS_NODE_TOP) : 0;
  double length = whole > 0 ? get_greater_side (self, node) / whole : extent.end - extent.start;

  return (RsFlameExtent){ extent.start, extent.start + MAX (length, LEAST_EXTENT) };
}

static void
follow_zoom (RsFlameGraph *self)
{
  RsFlameZoom zoom = rs_document_get_flame_zoom (rs_view_get_document (self));
  RsFlameExtent frame;
  double unit, start, length;

  self->anchor = rs_call_tree_find_path (get_tree (self), zoom.path, zoom.path_length);
  if (get_node (self, self->anchor).depth < zoom.path_length)
    zoom.extent = RS_FLAME_EXTENT_ALL;
  self->is_filled = zoom.extent.start == 0 && zoom.extent.end == 1;

  frame = get_frame (self, self->anchor);
  unit = frame.end - frame.start;
  length = CLAMP ((zoom.extent.end - zoom.extent.start) * unit, LEAST_EXTENT, 1);
  start = frame.start + zoom.extent.start * unit;
  /* A side may look past its edge, to stay in line with the other. */
  if (!shows_side (self))
    start = CLAMP (start, 0, 1 - length);
  self->extent = (RsFlameExtent){ start, start + length };
  rs_chart_invalidate (self);
}

static void
set_zoom (RsFlameGraph *self, RsNodeIndex anchor, RsFlameExtent extent)
{
  g_autoptr (GArray) path = rs_call_tree_get_path (get_tree (self), anchor);

  rs_document_set_flame_zoom (rs_view_get_document (self),
                              (RsFlameZoom){ (const RsFuncIndex *) path->data, path->len, extent });
}

static void
zoom_to_node (RsFlameGraph *self, RsNodeIndex node)
{
  set_zoom (self, node, RS_FLAME_EXTENT_ALL);
}

/* Shows @length of the graph from @start on. */
static void
zoom_to (RsFlameGraph *self, RsNodeIndex anchor, double start, double length)
{
  RsFlameExtent frame = get_frame (self, anchor);
  double unit = frame.end - frame.start;

  start = CLAMP (start, MIN (self->extent.start, 0), MAX (self->extent.end, 1) - length) - frame.start;
  if (length >= 1)
    zoom_to_node (self, RS_NODE_TOP);
  else
    set_zoom (self, anchor, (RsFlameExtent){ start / unit, (start + length) / unit });
}

static void
rs_flame_graph_zoom (RsChart *chart, double factor, double x, double dx)
{
  RsFlameGraph *self = RS_FLAME_GRAPH (chart);
  double width = MAX (gtk_widget_get_width (GTK_WIDGET (self)), 1);
  double length = self->extent.end - self->extent.start;
  double zoomed = factor > 0 ? CLAMP (length / factor, LEAST_EXTENT, 1) : 1;
  double start = self->extent.start + ((length - zoomed) * x + zoomed * dx) / width;

  if (self->layout != NULL && (zoomed != length || dx != 0))
    zoom_to (self, self->anchor, start, zoomed);
}

/* ---- The pointer and the keys ---- */

static const RsFlameBox *
pick (RsFlameGraph *self, double x, double y)
{
  guint32 row = get_row_at (self, y);
  const RsFlameBox *nearest = NULL;
  double least = PICK_TOLERANCE;

  for (guint i = 0; self->boxes != NULL && i < self->boxes->len; i++)
    {
      const RsFlameBox *box = &g_array_index (self->boxes, RsFlameBox, i);
      double distance = MAX (box->x - x, x - box->x - box->width);

      if (box->row == row && distance < least)
        {
          nearest = box;
          least = distance;
        }
    }
  return nearest;
}

static gboolean
rs_flame_graph_describe (RsChart *chart, double x, double y, RsTip *tip, graphene_rect_t *out_box)
{
  RsFlameGraph *self = RS_FLAME_GRAPH (chart);
  const RsFlameBox *box = pick (self, x, y);

  if (box == NULL)
    return FALSE;
  *out_box = place (self, box->row, box->x, box->x + box->width);
  if (box->n_nodes > 1)
    {
      g_autofree char *title =
          g_strdup_printf (ngettext ("%s small function", "%s small functions", box->n_nodes),
                           rs_format_count (box->n_nodes).text);

      rs_tip_set_title (tip, title, NULL);
      rs_tip_add_row (tip, _ ("Double-click"), _ ("Zoom in"));
    }
  else
    {
      RsStackRow entry = rs_node_rows_get (self->entries, box->node);

      rs_stack_row_fill_tip (&entry, rs_node_rows_get_basis (self->entries), tip);
      if (is_folded (self, box->row))
        rs_tip_add_row (tip, _ ("Click"), _ ("Unfold the start-up frames"));
    }
  return TRUE;
}

static void
rs_flame_graph_click (RsChart *chart, double x, double y, int n_press, GdkModifierType modifiers)
{
  RsFlameGraph *self = RS_FLAME_GRAPH (chart);
  const RsFlameBox *box = pick (self, x, y);
  double scale = (self->extent.end - self->extent.start) / gtk_widget_get_width (GTK_WIDGET (self));

  if (self->layout == NULL)
    return;
  if (n_press == 1)
    rs_document_select_node (rs_view_get_document (self),
                             box != NULL && box->n_nodes == 1 ? box->node : RS_NODE_TOP);
  else if (box != NULL && box->n_nodes > 1)
    zoom_to (self, self->anchor, self->extent.start + box->x * scale, box->width * scale);
  else
    /* The first click chose it, and may have unfolded rows under the pointer. */
    zoom_to_node (self, self->selected != RS_NONE ? self->selected : RS_NODE_TOP);
}

static RsNodeIndex
walk (RsFlameGraph *self, guint keyval)
{
  RsNodeIndex node = RS_NODE_TOP;

  if (self->selected == RS_NONE || keyval == GDK_KEY_Home)
    {
      for (guint32 row = 0; row <= self->n_folded && node != RS_NONE; row++)
        node = rs_call_tree_get_first_child (get_tree (self), node);
      return node;
    }
  switch (keyval)
    {
    case GDK_KEY_Up:
      return get_node (self, self->selected).depth > 1 ? get_node (self, self->selected).parent : RS_NONE;
    case GDK_KEY_Down:
      return rs_call_tree_get_first_child (get_tree (self), self->selected);
    case GDK_KEY_End:
      return rs_call_tree_find_hot_node (get_tree (self), self->selected);
    default:
      return rs_flame_layout_get_neighbour (self->layout, self->selected,
                                            keyval == GDK_KEY_Left || keyval == GDK_KEY_comma ? -1 : 1);
    }
}

static gboolean
rs_flame_graph_key (RsChart *chart, guint keyval, GdkModifierType modifiers)
{
  RsFlameGraph *self = RS_FLAME_GRAPH (chart);
  RsDocument *document = rs_view_get_document (self);
  RsNodeIndex node;

  if (modifiers != 0 || self->layout == NULL)
    return FALSE;
  switch (keyval)
    {
    case GDK_KEY_Up:
    case GDK_KEY_Down:
    case GDK_KEY_Left:
    case GDK_KEY_Right:
    case GDK_KEY_comma:
    case GDK_KEY_period:
    case GDK_KEY_Home:
    case GDK_KEY_End:
      node = walk (self, keyval);
      if (node != RS_NONE)
        rs_document_select_node (document, node);
      return TRUE;
    case GDK_KEY_space:
      zoom_to_node (self, self->selected != RS_NONE ? self->selected : RS_NODE_TOP);
      return TRUE;

    default:
      return FALSE;
    }
}

/* ---- Following the document ---- */

static char *
rs_flame_graph_copy_text (RsView *view)
{
  RsFlameGraph *self = RS_FLAME_GRAPH (view);
  RsStackRow entry;

  if (self->selected == RS_NONE)
    return NULL;
  entry = rs_node_rows_get (self->entries, self->selected);
  return rs_stack_row_dup_summary (&entry, rs_node_rows_get_basis (self->entries));
}

static void
lay_out (RsFlameGraph *self)
{
  g_clear_pointer (&self->boxes, g_array_unref);
  g_clear_pointer (&self->layout, rs_flame_layout_free);
  self->layout = rs_flame_layout_new (get_tree (self), shows_side (self) ? weigh_side : NULL, self);
  follow_zoom (self);
}

static void
figures_completed (gpointer data)
{
  if (shows_side (data))
    lay_out (data);
  rs_chart_invalidate (data);
}

static void
take_tree (RsFlameGraph *self)
{
  const RsBasis *basis = rs_node_rows_get_basis (self->entries);

  rs_node_rows_update (self->entries);
  lay_out (self);
  self->selected = rs_node_rows_find_selection (self->entries);
  update_rows (self);
  if (shows_side (self) && basis->comparison == NULL)
    rs_view_set_empty (self, _ ("A Run Is Left Out"));
  else
    rs_view_set_empty (self,
                       get_node (self, RS_NODE_TOP).has_children ? NULL : rs_basis_get_empty_title (basis));
}

static void
reveal (RsFlameGraph *self, RsNodeIndex node)
{
  RsFlameExtent extent = get_frame (self, node);
  double length = self->extent.end - self->extent.start, middle = (extent.start + extent.end) / 2;
  guint32 row = get_node (self, node).depth;

  if (is_folded (self, row))
    {
      self->is_unfolded = TRUE;
      update_rows (self);
    }
  if (extent.end <= self->extent.start + LEAST_EXTENT / 8
      || extent.start >= self->extent.end - LEAST_EXTENT / 8)
    zoom_to (self, shows_side (self) ? node : self->anchor, middle - length / 2, length);
  rs_chart_scroll_to (self, get_row_top (self, row), RS_BOX_HEIGHT);
}

static void
rs_flame_graph_changed (RsView *view, RsChange changes)
{
  RsFlameGraph *self = RS_FLAME_GRAPH (view);
  RsDocument *document = rs_view_get_document (view);
  g_autofree char *summary = NULL;

  if (rs_document_get_tree (document) == NULL)
    return;
  if (rs_document_get_tree (document) != get_tree (self))
    take_tree (self);
  else if (changes & RS_CHANGE_VIEWPORT)
    follow_zoom (self);
  if (changes & RS_CHANGE_MATCHES)
    rs_chart_invalidate (self);
  if (changes & RS_CHANGE_SELECTION)
    {
      self->selected = rs_node_rows_find_selection (self->entries);
      if (self->selected != RS_NONE)
        reveal (self, self->selected);
      summary = rs_flame_graph_copy_text (view);
      rs_chart_announce (self, summary);
      gtk_widget_queue_draw (GTK_WIDGET (self));
    }
}

static void
rs_flame_graph_constructed (GObject *object)
{
  RS_FLAME_GRAPH (object)->entries = rs_node_rows_new (object, figures_completed);
  G_OBJECT_CLASS (rs_flame_graph_parent_class)->constructed (object);
}

static void
rs_flame_graph_dispose (GObject *object)
{
  RsFlameGraph *self = RS_FLAME_GRAPH (object);

  g_clear_pointer (&self->entries, rs_node_rows_free);
  g_clear_pointer (&self->layout, rs_flame_layout_free);
  g_clear_pointer (&self->boxes, g_array_unref);

  G_OBJECT_CLASS (rs_flame_graph_parent_class)->dispose (object);
}

static void
rs_flame_graph_class_init (RsFlameGraphClass *klass)
{
  RsChartClass *chart_class = RS_CHART_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_flame_graph_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_flame_graph_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_flame_graph_changed;
  RS_VIEW_CLASS (klass)->copy_text = rs_flame_graph_copy_text;
  RS_VIEW_CLASS (klass)->step_match = rs_step_matching_node;
  chart_class->paint = rs_flame_graph_paint;
  chart_class->paint_overlay = rs_flame_graph_paint_overlay;
  chart_class->describe = rs_flame_graph_describe;
  chart_class->click = rs_flame_graph_click;
  chart_class->key = rs_flame_graph_key;
  chart_class->zoom = rs_flame_graph_zoom;
}

static void
rs_flame_graph_init (RsFlameGraph *self)
{
  self->extent = RS_FLAME_EXTENT_ALL;
  self->selected = RS_NONE;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Flame graph"),
                                  -1);
}

GtkWidget *
rs_flame_graph_new_for_side (RsDocument *document, RsFlameSide side)
{
  GtkWidget *graph = rs_view_new (RS_TYPE_FLAME_GRAPH, document);

  RS_FLAME_GRAPH (graph)->side = side;
  gtk_accessible_update_property (
      GTK_ACCESSIBLE (graph), GTK_ACCESSIBLE_PROPERTY_LABEL,
      side == RS_FLAME_BEFORE ? _ ("Flame graph before") : _ ("Flame graph after"), -1);
  return graph;
}
