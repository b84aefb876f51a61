#include "app/stacks/rs-stack-chart-private.h"

#include <glib/gi18n.h>

#include "app/document/rs-stack-navigation.h"
#include "model/stacks/rs-tree-walk.h"
#include "model/timeline/rs-thread-load.h"

#define PICK_TOLERANCE 4
#define LANE_GAP 6
/* The chart opens at a later thread only if that ran this many times as long. */
#define BUSIER_FACTOR 4

G_DEFINE_FINAL_TYPE (RsStackChart, rs_stack_chart, RS_TYPE_CHART)

static void follow_selection (RsStackChart *self, gboolean reveal);

/* ---- Lanes ---- */

static void
content_free (gpointer data)
{
  RsChartContent *content = data;

  rs_basis_clear (&content->basis);
  g_clear_pointer (&content->lanes, rs_stack_lanes_free);
  g_free (content->tops);
  g_free (content);
}

static void
content_compute (gpointer data)
{
  RsChartContent *content = data;
  const RsScope *scope = &content->basis.scope;
  guint32 n_lanes;

  content->lanes = rs_stack_lanes_new (content->basis.paths, scope->threads, scope->n_threads,
                                       rs_basis_is_traced (&content->basis));
  n_lanes = rs_stack_lanes_get_length (content->lanes);
  content->tops = g_new0 (double, n_lanes + 1);
  for (guint32 i = 0; i < n_lanes; i++)
    content->tops[i + 1] =
        content->tops[i] + LANE_GAP
        + (double) MAX (rs_stack_lanes_get_lane (content->lanes, i).n_rows, 2) * RS_BOX_HEIGHT;
}

static guint32
find_thread_lane (const RsChartContent *content, RsThreadIndex thread)
{
  for (guint32 lane = 0; lane < rs_stack_lanes_get_length (content->lanes); lane++)
    if (rs_stack_lanes_get_lane (content->lanes, lane).thread == thread)
      return lane;
  return RS_NONE;
}

/* Finds the selected call again, if it is still where it was. */
static gboolean
carry_cursor (RsStackChart *self, const RsChartContent *before)
{
  RsStackBox old = self->cursor.box;

  self->cursor.lane =
      find_thread_lane (self->content, rs_stack_lanes_get_lane (before->lanes, self->cursor.lane).thread);
  return self->cursor.lane != RS_NONE
         && rs_stack_lanes_pick (self->content->lanes, self->cursor.lane, old.row, old.range.start_ns, 0,
                                 &self->cursor.box)
         && self->content->basis.paths->func[self->cursor.box.path]
                == rs_document_get_selection (rs_view_get_document (self)).func;
}

/* Below the start-up frames of the busiest thread: the first often only waits. */
static void
scroll_to_work (RsStackChart *self)
{
  const RsStackLanes *lanes = self->content->lanes;
  const double *loads = rs_profile_get_thread_loads (self->content->basis.paths->profile);
  guint32 n_lanes = rs_stack_lanes_get_length (lanes), busiest = 0, n_skipped = 0;

  for (guint32 lane = 1; lane < n_lanes; lane++)
    if (loads[rs_stack_lanes_get_lane (lanes, lane).thread]
        > BUSIER_FACTOR * loads[rs_stack_lanes_get_lane (lanes, busiest).thread])
      busiest = lane;
  if (n_lanes > 0 && !rs_stack_lanes_get_lane (lanes, busiest).traced)
    n_skipped = rs_call_tree_count_startup_frames (rs_document_get_tree (rs_view_get_document (self)));
  rs_chart_scroll_to (self, self->content->tops[busiest] + (double) n_skipped * RS_BOX_HEIGHT, G_MAXINT);
}

static void
content_finish (gpointer view, gpointer data)
{
  RsStackChart *self = view;
  RsChartContent *before = self->content, *content = self->content = data;
  guint32 n_lanes = rs_stack_lanes_get_length (content->lanes);
  gboolean had_cursor = self->has_cursor, is_first = before == NULL;

  self->has_cursor = had_cursor && carry_cursor (self, before);
  g_clear_pointer (&before, content_free);
  rs_chart_set_content_height (self, content->tops[n_lanes]);
  if (is_first)
    scroll_to_work (self);
  rs_view_set_empty (self, n_lanes == 0 ? _ ("No Stacks") : NULL);
  if (!self->has_cursor)
    follow_selection (self, !had_cursor);
  rs_chart_invalidate (self);
}

static void
ask_for_content (RsStackChart *self)
{
  RsChartContent *content = g_new0 (RsChartContent, 1);

  rs_basis_init (&content->basis, rs_view_get_document (self));
  g_clear_pointer (&self->asked_paths, rs_call_paths_unref);
  self->asked_paths = rs_call_paths_ref (content->basis.paths);
  rs_worker_submit (self->lanes_worker, content);
}

/* ---- Search by value ---- */

typedef struct
{
  RsBasis basis;
  char *text;
  RsCallSearch *found;
} Search;

static void
search_free (gpointer data)
{
  Search *search = data;

  rs_basis_clear (&search->basis);
  g_free (search->text);
  g_clear_pointer (&search->found, rs_call_search_free);
  g_free (search);
}

static void
search_run (gpointer data)
{
  Search *search = data;

  search->found = rs_call_search_new (search->basis.paths, &search->basis.scope, search->text);
}

static void
search_finish (gpointer view, gpointer data)
{
  RsStackChart *self = view;
  Search *search = data;
  guint64 count = rs_call_search_get_count (search->found);
  g_autofree char *summary = g_strdup_printf (
      ngettext ("%s call with this value", "%s calls with this value", count), rs_format_count (count).text);

  g_clear_pointer (&self->found, rs_call_search_free);
  if (count > 0)
    self->found = g_steal_pointer (&search->found);
  rs_view_set_match_summary (self, count > 0 ? summary : NULL);
  rs_chart_invalidate (self);
  search_free (search);
}

static void
ask_for_search (RsStackChart *self)
{
  Search *search = g_new0 (Search, 1);

  rs_basis_init (&search->basis, rs_view_get_document (self));
  search->text = g_strdup (
      rs_basis_is_traced (&search->basis) ? rs_document_get_search (rs_view_get_document (self)) : "");
  rs_worker_submit (self->search_worker, search);
}

/* ---- The selection ---- */

static void
select_path (RsStackChart *self, RsPathIndex path)
{
  RsDocument *document = rs_view_get_document (self);
  RsCallTree *tree = rs_document_get_tree (document);
  const RsCallPaths *paths = self->content->basis.paths;
  guint32 length = paths->depth[path] + 1;
  g_autofree RsFuncIndex *funcs = g_new (RsFuncIndex, length);
  RsNodeIndex node = RS_NODE_TOP;

  for (guint32 i = length; i-- > 0; path = paths->prefix[path])
    funcs[i] = paths->func[path];
  if (!rs_call_tree_is_inverted (tree))
    node = rs_call_tree_find_path (tree, funcs, length);

  /* The tree has no node for a call outside the range, or for a wait when it shows CPU time. */
  if (rs_call_tree_get_node (tree, node).depth == length)
    rs_document_select_node (document, node);
  else if (funcs[length - 1] < rs_call_tree_get_paths (tree)->n_funcs)
    rs_document_select_function (document, funcs[length - 1]);
}

static void
set_cursor (RsStackChart *self, const RsChartCall *call, gboolean reveal)
{
  g_autofree char *summary = rs_stack_chart_dup_summary (self, call);
  RsRange viewport = rs_document_get_viewport (rs_view_get_document (self)), range = call->box.range;

  self->has_cursor = TRUE;
  self->cursor = *call;
  rs_chart_announce (self, summary);
  gtk_widget_queue_draw (GTK_WIDGET (self));
  if (!reveal)
    return;
  rs_chart_scroll_to (self, self->content->tops[call->lane] + (double) call->box.row * RS_BOX_HEIGHT,
                      RS_BOX_HEIGHT);
  if (range.end_ns <= viewport.start_ns || range.start_ns >= viewport.end_ns)
    rs_document_reveal (rs_view_get_document (self), range);
}

static void
select_call (RsStackChart *self, const RsChartCall *call)
{
  RsStackLane lane = rs_stack_lanes_get_lane (self->content->lanes, call->lane);

  self->is_selecting = TRUE;
  if (lane.traced)
    rs_document_select_span (rs_view_get_document (self), lane.thread, call->box.level, call->box.event);
  else
    select_path (self, call->box.path);
  self->is_selecting = FALSE;
  set_cursor (self, call, TRUE);
}

static void
follow_selection (RsStackChart *self, gboolean reveal)
{
  RsSelection selection = rs_document_get_selection (rs_view_get_document (self));
  RsChartCall call = { RS_NONE };

  self->has_cursor = FALSE;
  rs_chart_announce (self, NULL);
  if (selection.kind == RS_SELECTION_SPAN)
    call.lane = find_thread_lane (self->content, selection.thread);
  if (call.lane != RS_NONE
      && rs_stack_lanes_get_span (self->content->lanes, call.lane, selection.depth, selection.row, &call.box))
    set_cursor (self, &call, reveal);
}

static void
reveal_node (RsStackChart *self)
{
  RsDocument *document = rs_view_get_document (self);
  RsSelection selection = rs_document_get_selection (document);
  RsCallTree *tree = rs_document_get_tree (document);

  if (selection.kind == RS_SELECTION_NODE && !rs_call_tree_is_inverted (tree)
      && rs_stack_lanes_get_length (self->content->lanes) == 1)
    rs_chart_scroll_to (self, (rs_call_tree_get_node (tree, selection.node).depth - 1.0) * RS_BOX_HEIGHT,
                        RS_BOX_HEIGHT);
}

static void
rs_stack_chart_changed (RsView *view, RsChange changes)
{
  RsStackChart *self = RS_STACK_CHART (view);
  RsDocument *document = rs_view_get_document (view);
  RsCallPaths *paths = rs_document_get_paths (document);

  if (paths == NULL)
    return;
  if (paths != self->asked_paths || (changes & (RS_CHANGE_THREADS | RS_CHANGE_WEIGHT)))
    ask_for_content (self);
  if ((changes & RS_CHANGE_SEARCH)
      || ((changes & RS_CHANGE_TREE) && *rs_document_get_search (document) != '\0'))
    ask_for_search (self);
  if (changes & (RS_CHANGE_MATCHES | RS_CHANGE_SELECTION))
    rs_chart_invalidate (self);
  if ((changes & RS_CHANGE_SELECTION) && !self->is_selecting && self->content != NULL)
    {
      follow_selection (self, TRUE);
      reveal_node (self);
    }
}

static void
rs_stack_chart_step_match (RsView *view, int direction)
{
  RsStackChart *self = RS_STACK_CHART (view);
  RsDocument *document = rs_view_get_document (view);
  RsSelection selection = rs_document_get_selection (document);
  RsSpanRef from = { selection.thread, selection.depth, selection.row }, match;

  if (self->found == NULL)
    rs_step_matching_node (view, direction);
  else if (rs_call_search_step (self->found, selection.kind == RS_SELECTION_SPAN ? &from : NULL, direction,
                                &match))
    rs_show_call (document, match);
}

static char *
rs_stack_chart_copy_text (RsView *view)
{
  RsStackChart *self = RS_STACK_CHART (view);

  return self->has_cursor ? rs_stack_chart_dup_summary (self, &self->cursor) : NULL;
}

/* ---- The pointer and the keys ---- */

static gboolean
pick (RsStackChart *self, double x, double y, RsChartCall *out_call)
{
  RsAxis axis = rs_chart_get_axis (self);

  if (self->content == NULL || x < axis.x || y < 0)
    return FALSE;
  out_call->lane = rs_stack_chart_find_lane (self, y);
  return out_call->lane < rs_stack_lanes_get_length (self->content->lanes)
         && rs_stack_lanes_pick (
             self->content->lanes, out_call->lane,
             (y + rs_chart_get_scroll (self) - self->content->tops[out_call->lane]) / RS_BOX_HEIGHT,
             rs_axis_get_time (&axis, x), PICK_TOLERANCE * rs_axis_get_ns_per_pixel (&axis), &out_call->box);
}

static gboolean
rs_stack_chart_describe (RsChart *chart, double x, double y, RsTip *tip, graphene_rect_t *out_box)
{
  RsStackChart *self = RS_STACK_CHART (chart);
  RsChartCall call;

  if (!pick (self, x, y, &call))
    return FALSE;
  rs_stack_chart_fill_tip (self, &call, tip);
  *out_box = rs_stack_chart_place (self, &call);
  return out_box->size.width > 0;
}

static gint64
rs_stack_chart_snap (RsChart *chart, gint64 time_ns, double y)
{
  RsAxis axis = rs_chart_get_axis (chart);
  gint64 tolerance_ns = PICK_TOLERANCE * rs_axis_get_ns_per_pixel (&axis);
  RsChartCall call;

  if (!pick (RS_STACK_CHART (chart), rs_axis_get_x (&axis, time_ns), y, &call))
    return time_ns;
  if (ABS (call.box.range.start_ns - time_ns) <= tolerance_ns)
    return call.box.range.start_ns;
  return ABS (call.box.range.end_ns - time_ns) <= tolerance_ns ? call.box.range.end_ns : time_ns;
}

static void
rs_stack_chart_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsStackChart *self = RS_STACK_CHART (chart);
  graphene_rect_t rect =
      self->has_cursor ? rs_stack_chart_place (self, &self->cursor) : *graphene_rect_zero ();

  if (rect.size.width > 0)
    rs_box_outline (snapshot, &rect);
}

static void
rs_stack_chart_click (RsChart *chart, double x, double y, int n_press, GdkModifierType modifiers)
{
  RsStackChart *self = RS_STACK_CHART (chart);
  RsChartCall call;

  if (n_press > 1 && self->has_cursor)
    rs_zoom_to_range (rs_view_get_document (self), self->cursor.box.range);
  else if (pick (self, x, y, &call))
    select_call (self, &call);
  else
    rs_document_clear_selection (rs_view_get_document (self));
}

static gboolean
find_neighbour (RsStackChart *self, guint keyval, RsChartCall *out_call)
{
  const RsStackLanes *lanes = self->content->lanes;
  RsRange bounds = rs_document_get_bounds (rs_view_get_document (self));
  RsRange viewport = rs_document_get_viewport (rs_view_get_document (self));
  RsStackBox from = self->cursor.box;
  gint64 start_ns = MAX (from.range.start_ns, viewport.start_ns);

  out_call->lane = self->has_cursor ? self->cursor.lane : 0;
  if (!self->has_cursor)
    return rs_stack_lanes_pick (lanes, 0, 0, viewport.start_ns, 0, &out_call->box)
           || rs_stack_lanes_step (lanes, 0, 0, (RsRange){ viewport.start_ns, viewport.start_ns }, 1, bounds,
                                   &out_call->box);
  if (keyval == GDK_KEY_comma || keyval == GDK_KEY_period)
    return rs_stack_lanes_step (lanes, out_call->lane, from.row, from.range, keyval == GDK_KEY_comma ? -1 : 1,
                                bounds, &out_call->box);
  if (keyval == GDK_KEY_Up)
    return from.row > 0
           && rs_stack_lanes_pick (lanes, out_call->lane, from.row - 1, from.range.start_ns, 0,
                                   &out_call->box);
  return rs_stack_lanes_pick (lanes, out_call->lane, from.row + 1, MIN (start_ns, from.range.end_ns - 1), 0,
                              &out_call->box)
         || rs_stack_lanes_step (lanes, out_call->lane, from.row + 1, (RsRange){ start_ns - 1, start_ns }, 1,
                                 from.range, &out_call->box);
}

static gboolean
rs_stack_chart_key (RsChart *chart, guint keyval, GdkModifierType modifiers)
{
  RsStackChart *self = RS_STACK_CHART (chart);
  RsDocument *document = rs_view_get_document (self);
  RsChartCall call;

  if (modifiers != 0 || self->content == NULL || rs_stack_lanes_get_length (self->content->lanes) == 0)
    return FALSE;
  switch (keyval)
    {
    case GDK_KEY_Up:
    case GDK_KEY_Down:
    case GDK_KEY_comma:
    case GDK_KEY_period:
      if (find_neighbour (self, keyval, &call))
        select_call (self, &call);
      return TRUE;
    case GDK_KEY_space:
      if (self->has_cursor)
        rs_zoom_to_range (document, self->cursor.box.range);
      return TRUE;

    default:
      return FALSE;
    }
}

/* ---- The object ---- */

static void
rs_stack_chart_constructed (GObject *object)
{
  static const RsJobFuncs content_funcs = { content_compute, content_finish, content_free };
  static const RsJobFuncs search_funcs = { search_run, search_finish, search_free };

  G_OBJECT_CLASS (rs_stack_chart_parent_class)->constructed (object);
  RS_STACK_CHART (object)->lanes_worker = rs_worker_new (object, &content_funcs);
  RS_STACK_CHART (object)->search_worker = rs_worker_new (object, &search_funcs);
}

static void
rs_stack_chart_dispose (GObject *object)
{
  RsStackChart *self = RS_STACK_CHART (object);

  self->has_cursor = FALSE;
  g_clear_pointer (&self->lanes_worker, rs_worker_free);
  g_clear_pointer (&self->search_worker, rs_worker_free);
  g_clear_pointer (&self->asked_paths, rs_call_paths_unref);
  g_clear_pointer (&self->content, content_free);
  g_clear_pointer (&self->found, rs_call_search_free);
  G_OBJECT_CLASS (rs_stack_chart_parent_class)->dispose (object);
}

static void
rs_stack_chart_class_init (RsStackChartClass *klass)
{
  RsChartClass *chart_class = RS_CHART_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_stack_chart_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_stack_chart_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_stack_chart_changed;
  RS_VIEW_CLASS (klass)->copy_text = rs_stack_chart_copy_text;
  RS_VIEW_CLASS (klass)->step_match = rs_stack_chart_step_match;
  chart_class->has_time_axis = TRUE;
  chart_class->paint = rs_stack_chart_paint;
  chart_class->paint_overlay = rs_stack_chart_paint_overlay;
  chart_class->describe = rs_stack_chart_describe;
  chart_class->click = rs_stack_chart_click;
  chart_class->snap = rs_stack_chart_snap;
  chart_class->key = rs_stack_chart_key;
}

static void
rs_stack_chart_init (RsStackChart *self)
{
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Stack chart"),
                                  -1);
}
