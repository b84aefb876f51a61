/* The track chart's clicks, keys and menu. */
#include "app/timeline/rs-track-chart-private.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/document/rs-selection-menu.h"
#include "app/widgets/rs-picture.h"

#define EXPANDER_WIDTH 28
#define REORDER_THRESHOLD 8

G_DEFINE_FINAL_TYPE (RsTrackChart, rs_track_chart, RS_TYPE_CHART)

int
rs_track_chart_get_row_y (RsTrackChart *self, const RsTrackRow *row)
{
  return row->pinned ? row->top : row->top - rs_chart_get_scroll (self);
}

const RsTrackRow *
rs_track_chart_find_row (RsTrackChart *self, double y)
{
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (self->list, &n_rows);
  double scroll = rs_chart_get_scroll (self);

  for (guint i = 0; y >= 0 && i < n_rows; i++)
    if (y + (rows[i].pinned ? 0 : scroll) < rows[i].top + rows[i].height)
      return &rows[i];
  return NULL;
}

/* The place of the cursor's row, or -1. */
static int
find_cursor (RsTrackChart *self, const RsTrackRow **out_rows, guint *out_n_rows)
{
  *out_rows = rs_track_list_get_rows (self->list, out_n_rows);
  for (guint i = 0; i < *out_n_rows; i++)
    if ((*out_rows)[i].track->key == self->cursor)
      return i;
  return -1;
}

static void
select_track (RsTrackChart *self, const RsTrack *track, gboolean extend)
{
  RsDocument *document = rs_view_get_document (self);
  RsScope scope = rs_document_get_scope (document);
  guint32 n_all = rs_document_get_profile (document)->n_threads;
  g_autofree guint8 *selected = g_new0 (guint8, n_all);
  g_autoptr (GArray) chosen = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));
  gboolean removes = extend && rs_track_is_selected (track, document);
  guint n_threads;
  const RsThreadIndex *threads = rs_track_get_threads (track, &n_threads);

  for (guint i = 0; extend && i < scope.n_threads; i++)
    selected[scope.threads[i]] = TRUE;
  for (guint i = 0; i < n_threads; i++)
    selected[threads[i]] = !removes;
  for (RsThreadIndex thread = 0; thread < n_all; thread++)
    if (selected[thread])
      g_array_append_val (chosen, thread);

  self->cursor = track->key;
  rs_chart_announce (self, track->name);
  rs_document_set_threads (document, (const RsThreadIndex *) chosen->data, chosen->len);
}

/* A click in a thread's graph shows the marker, the wait or the stack of that moment. */
static void
click_graph (RsTrackChart *self, const RsTrackRow *row, double x, double y)
{
  RsDocument *document = rs_view_get_document (self);
  const RsTrack *track = row->track;
  guint32 marker = rs_track_chart_pick_marker (self, row, x, y);
  guint32 wait = rs_track_chart_pick_wait (self, row, x);
  RsStackIndex stack = rs_track_chart_pick_stack (self, row, x);
  RsAxis axis = rs_chart_get_axis (self);
  gint64 time_ns = rs_axis_get_time (&axis, x);
  RsRange range = rs_document_get_range (document);

  if (time_ns < range.start_ns || time_ns >= range.end_ns)
    rs_document_clear_preview (document);
  if (track->activity != NULL && !rs_track_is_selected (track, document))
    select_track (self, track, FALSE);
  if (marker != RS_NONE)
    rs_document_select_marker (document, track->thread, marker);
  else if (wait != RS_NONE)
    rs_document_select_wait (document, (RsWaitRef){ track->thread, wait });
  else if (track->activity != NULL)
    rs_document_select_stack (document, stack);
}

static void
rs_track_chart_click (RsChart *chart, double x, double y, int n_press, GdkModifierType modifiers)
{
  RsTrackChart *self = RS_TRACK_CHART (chart);
  RsDocument *document = rs_view_get_document (self);
  const RsTrackRow *row = rs_track_chart_find_row (self, y);
  RsSelection selection = rs_document_get_selection (document);
  double gutter = rs_chart_get_axis (self).x;

  if (row == NULL)
    {
      rs_document_clear_preview (document);
      return;
    }

  self->cursor = row->track->key;
  if (modifiers & GDK_CONTROL_MASK)
    select_track (self, row->track, TRUE);
  else if (x < gutter && row->track->kind == RS_TRACK_POOL && (x > gutter - EXPANDER_WIDTH || n_press == 2))
    rs_track_list_toggle_expanded (self->list, row->track);
  else if (x < gutter)
    select_track (self, row->track, FALSE);
  else if (n_press == 2)
    gtk_widget_activate_action (
        GTK_WIDGET (self), rs_selection_is_event (&selection) ? "doc.selection-to-range" : "doc.commit-range",
        NULL);
  else
    click_graph (self, row, x, y);
}

static gboolean
rs_track_chart_key (RsChart *chart, guint keyval, GdkModifierType modifiers)
{
  RsTrackChart *self = RS_TRACK_CHART (chart);
  const RsTrackRow *rows, *row;
  const RsTrack *track;
  guint n_rows;
  int position = find_cursor (self, &rows, &n_rows);

  if (position >= 0 && (keyval == GDK_KEY_Menu || (keyval == GDK_KEY_F10 && modifiers == GDK_SHIFT_MASK)))
    {
      RS_CHART_GET_CLASS (self)->popup_menu (chart, rs_chart_get_axis (self).x,
                                             rs_track_chart_get_row_y (self, &rows[position]) + 1);
      return TRUE;
    }
  if ((keyval != GDK_KEY_Up && keyval != GDK_KEY_Down) || (modifiers & GDK_ALT_MASK) || n_rows == 0)
    return FALSE;
  row = &rows[CLAMP (position + (keyval == GDK_KEY_Up ? -1 : 1), 0, (int) n_rows - 1)];
  rs_chart_scroll_to (self, row->top, row->height);
  /* Selecting may reveal a thread, and so move the rows. */
  track = row->track;
  if (!(modifiers & GDK_SHIFT_MASK) || !rs_track_is_selected (track, rs_view_get_document (self)))
    select_track (self, track, modifiers & GDK_SHIFT_MASK);
  self->cursor = track->key;
  gtk_widget_queue_draw (GTK_WIDGET (self));
  return TRUE;
}

/* ---- The menu ---- */

static void
rs_track_chart_popup_menu (RsChart *chart, double x, double y)
{
  RsTrackChart *self = RS_TRACK_CHART (chart);
  const RsTrackRow *row = rs_track_chart_find_row (self, y);
  g_autoptr (GMenu) menu = g_menu_new (), own = g_menu_new (), all = g_menu_new ();
  const RsTrack *track;

  if (row != NULL)
    self->cursor = row->track->key;
  track = rs_track_list_find (self->list, self->cursor);
  if (track != NULL)
    {
      if (track->kind == RS_TRACK_POOL)
        rs_menu_add (
            own, rs_track_list_is_expanded (self->list, track) ? _ ("Fold Threads") : _ ("Show Each Thread"),
            "track.expand", "space");
      rs_menu_add (own, rs_track_list_is_pinned (self->list, track) ? _ ("Unpin") : _ ("Pin to Top"),
                   "track.pin", "<Shift>p");
      rs_menu_add (own, _ ("Move Up"), "track.move(-1)", "<Alt>Up");
      rs_menu_add (own, _ ("Move Down"), "track.move(1)", "<Alt>Down");
      rs_menu_add (own, _ ("Hide"), "track.hide", "Delete");
    }
  rs_menu_add (all, _ ("Select All Threads"), "doc.all-threads", "<Control>a");
  rs_menu_add (all, _ ("Zoom to Range"), "doc.commit-range", "z");
  rs_menu_add (all, _ ("Add Note…"), "doc.add-note", "n");
  rs_menu_add (all, _ ("Choose Tracks…"), "doc.choose-tracks", "<Control>t");
  g_menu_append_section (menu, NULL, G_MENU_MODEL (own));
  g_menu_append_section (menu, NULL, G_MENU_MODEL (all));
  rs_menu_add_copy_section (menu, FALSE);
  rs_popup_menu_at (GTK_WIDGET (self), G_MENU_MODEL (menu), x, y);
}

/* The row after that at @position and, if it is a pool, its members. */
static guint
skip_track (const RsTrackRow *rows, guint n_rows, guint position)
{
  guint next = MIN (position + 1, n_rows);

  while (next < n_rows && rows[next].track->pool == rows[position].track)
    next++;
  return next;
}

static void
on_track_action (GtkWidget *widget, const char *action, GVariant *parameter)
{
  RsTrackChart *self = RS_TRACK_CHART (widget);
  const RsTrackRow *rows;
  guint n_rows;
  int position = find_cursor (self, &rows, &n_rows);
  const RsTrack *track = position >= 0 ? rows[position].track : NULL;

  if (track == NULL)
    return;
  if (g_str_equal (action, "track.hide"))
    rs_track_list_set_hidden (self->list, track, TRUE);
  else if (g_str_equal (action, "track.pin"))
    rs_track_list_toggle_pinned (self->list, track);
  else if (g_str_equal (action, "track.expand"))
    rs_track_list_toggle_expanded (self->list, track);
  else if (g_variant_get_int32 (parameter) < 0)
    rs_track_list_move (self->list, track, rows[MAX (position - 1, 0)].track);
  else
    {
      guint next = skip_track (rows, n_rows, skip_track (rows, n_rows, position));

      rs_track_list_move (self->list, track, next < n_rows ? rows[next].track : NULL);
    }
}

/* ---- Dragging a name to another place ---- */

static void
on_reorder_update (RsTrackChart *self, double dx, double dy, GtkGestureDrag *gesture)
{
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (self->list, &n_rows), *row;
  double x, y;

  gtk_gesture_drag_get_start_point (gesture, &x, &y);
  if (self->drop_row < 0)
    {
      row = rs_track_chart_find_row (self, y);
      if (row == NULL || x >= rs_chart_get_axis (self).x - RS_PICK_PIXELS || fabs (dy) < REORDER_THRESHOLD)
        return;
      self->cursor = row->track->key;
    }
  y = MAX (y + dy, 0);
  row = rs_track_chart_find_row (self, y);
  self->drop_row =
      row != NULL ? row - rows + (y > rs_track_chart_get_row_y (self, row) + row->height / 2.0) : n_rows;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
on_reorder_end (RsTrackChart *self)
{
  const RsTrackRow *rows;
  guint n_rows;
  int position = find_cursor (self, &rows, &n_rows), drop_row = self->drop_row;

  self->drop_row = -1;
  if (drop_row >= 0 && position >= 0)
    rs_track_list_move (self->list, rows[position].track,
                        drop_row < (int) n_rows ? rows[drop_row].track : NULL);
}

/* ---- The object ---- */

static void
on_rows_changed (RsTrackChart *self)
{
  rs_chart_set_content_height (self, rs_track_list_get_height (self->list));
  rs_chart_invalidate (self);
}

static void
show_selected_track (RsTrackChart *self)
{
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (self->list, &n_rows);
  RsDocument *document = rs_view_get_document (self);

  for (guint i = 0; rs_document_get_scope (document).n_threads == 1 && i < n_rows; i++)
    if (rs_track_is_selected (rows[i].track, document) && !rows[i].pinned)
      {
        self->cursor = rows[i].track->key;
        rs_chart_scroll_to (self, rows[i].top, rows[i].height);
      }
}

static void
show_selected_wait (RsTrackChart *self)
{
  RsSelection selection = rs_document_get_selection (rs_view_get_document (self));
  const RsTrackRow *rows;
  guint n_rows;

  if (!rs_selection_has_wait (&selection))
    return;
  rs_track_list_reveal_thread (self->list, selection.thread);
  rows = rs_track_list_get_rows (self->list, &n_rows);
  for (const RsTrackRow *row = rows; row < rows + n_rows; row++)
    if (row->track->kind == RS_TRACK_THREAD && row->track->thread == selection.thread && !row->pinned)
      rs_chart_scroll_to (self, row->top, row->height);
}

static void
rs_track_chart_changed (RsView *view, RsChange changes)
{
  RsTrackChart *self = RS_TRACK_CHART (view);

  if (changes & RS_CHANGE_THREADS)
    {
      show_selected_track (self);
      rs_chart_invalidate (self);
    }
  if (changes & RS_CHANGE_SELECTION)
    {
      rs_track_chart_update_arrows (self);
      show_selected_wait (self);
    }
  if (changes & (RS_CHANGE_PROFILE | RS_CHANGE_RANGE))
    rs_track_chart_update_critical_path (self);
  rs_track_chart_update_highlight (self, changes);
}

static void
rs_track_chart_constructed (GObject *object)
{
  RsTrackChart *self = RS_TRACK_CHART (object);

  G_OBJECT_CLASS (rs_track_chart_parent_class)->constructed (object);

  self->list = rs_track_list_get (rs_view_get_document (self));
  self->arrow_worker = rs_worker_new (self, &rs_arrow_job_funcs);
  self->critical_worker = rs_worker_new (self, &rs_critical_job_funcs);
  self->worker = rs_worker_new (self, &rs_highlight_job_funcs);
  g_signal_connect_object (self->list, "changed", G_CALLBACK (on_rows_changed), self, G_CONNECT_SWAPPED);
  on_rows_changed (self);
}

static void
rs_track_chart_dispose (GObject *object)
{
  RsTrackChart *self = RS_TRACK_CHART (object);

  g_clear_pointer (&self->arrow_worker, rs_worker_free);
  g_clear_pointer (&self->arrows, g_array_unref);
  g_clear_pointer (&self->critical_worker, rs_worker_free);
  g_clear_pointer (&self->critical_paths, g_ptr_array_unref);
  g_clear_pointer (&self->worker, rs_worker_free);
  g_clear_pointer (&self->highlight, rs_highlight_job_funcs.free);
  g_clear_pointer (&self->highlighted_paths, rs_call_paths_unref);
  g_clear_pointer (&self->screenshots, g_hash_table_unref);

  G_OBJECT_CLASS (rs_track_chart_parent_class)->dispose (object);
}

static void
rs_track_chart_class_init (RsTrackChartClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  RsChartClass *chart_class = RS_CHART_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_track_chart_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_track_chart_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_track_chart_changed;
  chart_class->has_time_axis = TRUE;
  chart_class->drag_selects = TRUE;
  chart_class->paint = rs_track_chart_paint;
  chart_class->paint_overlay = rs_track_chart_paint_overlay;
  chart_class->describe = rs_track_chart_describe;
  chart_class->snap = rs_track_chart_snap;
  chart_class->click = rs_track_chart_click;
  chart_class->key = rs_track_chart_key;
  chart_class->popup_menu = rs_track_chart_popup_menu;

  gtk_widget_class_install_action (widget_class, "track.hide", NULL, on_track_action);
  gtk_widget_class_install_action (widget_class, "track.pin", NULL, on_track_action);
  gtk_widget_class_install_action (widget_class, "track.expand", NULL, on_track_action);
  gtk_widget_class_install_action (widget_class, "track.move", "i", on_track_action);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Delete, 0, "track.hide", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_p, GDK_SHIFT_MASK, "track.pin", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_space, 0, "track.expand", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Up, GDK_ALT_MASK, "track.move", "i", -1);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Down, GDK_ALT_MASK, "track.move", "i", 1);
}

static void
unref_texture (gpointer texture)
{
  if (texture != NULL)
    g_object_unref (texture);
}

static void
rs_track_chart_init (RsTrackChart *self)
{
  GtkGesture *reorder = gtk_gesture_drag_new ();

  self->drop_row = -1;
  self->screenshots = g_hash_table_new_full (NULL, NULL, NULL, unref_texture);
  g_signal_connect_swapped (reorder, "drag-update", G_CALLBACK (on_reorder_update), self);
  g_signal_connect_swapped (reorder, "drag-end", G_CALLBACK (on_reorder_end), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (reorder));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Timeline"), -1);
}
