/* The window as a user drives it: the timeline, the history, the search and the keys. */
#include <math.h>

#include "app/document/rs-empty-page.h"
#include "app/stacks/rs-function-details.h"
#include "app/timeline/rs-ruler.h"
#include "app/timeline/rs-track-chart.h"
#include "app/timeline/rs-track-list.h"
#include "app/widgets/rs-action-row.h"
#include "app/widgets/rs-tip-layer.h"
#include "app/workspace/rs-page-registry.h"
#include "rs-test-profiles.h"
#include "rs-test-window.h"

#define TEN_SAMPLES                                                                                          \
  "main;parse;lex main;parse;lex main;parse;lex main;parse main;parse "                                      \
  "main;draw;fill main;draw;fill main;draw;fill main;draw;fill main;draw"

static RsWindow *
show_text (const char *stacks)
{
  g_autoptr (RsProfile) profile = rs_test_profile_from_text (stacks);
  RsWindow *window = rs_test_window_show (profile);

  rs_test_show_page (window, "flame");
  return window;
}

static RsProfile *
generate (guint n_threads)
{
  return rs_test_profile_generate (&(RsTestShape){ .seed = 5,
                                                   .n_threads = n_threads,
                                                   .n_funcs = 60,
                                                   .n_stacks = 400,
                                                   .max_depth = 12,
                                                   .n_samples = 6000,
                                                   .n_markers = 900,
                                                   .n_spans = 900,
                                                   .n_allocations = 300 });
}

static double
get_x (RsChart *chart, double time_ms)
{
  RsAxis axis = rs_chart_get_axis (chart);

  return rs_axis_get_x (&axis, time_ms * RS_NS_PER_MS);
}

static double
get_total_ms (RsDocument *document)
{
  return rs_call_tree_get_node (rs_document_get_tree (document), RS_NODE_TOP).total / RS_NS_PER_MS;
}

static void
assert_selected (RsDocument *document, const char *name)
{
  g_autofree char *selected = rs_selection_dup_name (document);

  g_assert_cmpstr (selected, ==, name);
}

static void
test_range (void)
{
  RsWindow *window = show_text (TEN_SAMPLES);
  RsDocument *document = rs_test_get_document (window);
  RsChart *tracks = rs_test_find (window, RS_TYPE_TRACK_CHART);
  guint n_ranges;

  rs_test_drag (tracks, get_x (tracks, 2), 25, get_x (tracks, 6), 25, NULL);
  g_assert_cmpfloat_with_epsilon (get_total_ms (document), 4, 0.03);
  rs_test_drag (tracks, get_x (tracks, 6), 25, get_x (tracks, 8), 25, NULL);
  g_assert_cmpfloat_with_epsilon (get_total_ms (document), 6, 0.03);
  rs_test_screenshot (window, "range");

  rs_test_press (window, "z");
  rs_document_get_committed_ranges (document, &n_ranges);
  g_assert_cmpuint (n_ranges, ==, 1);
  g_assert_false (rs_document_get_preview (document, NULL));
  g_assert_cmpfloat_with_epsilon (rs_document_get_viewport (document).start_ns, 2e6, 2e4);

  rs_test_press (window, "alt+Left alt+Left");
  g_assert_cmpfloat_with_epsilon (get_total_ms (document), 4, 0.03);
  rs_test_press (window, "alt+Left");
  g_assert_cmpfloat (get_total_ms (document), ==, 10);
  g_assert_false (rs_document_can_go_back (document));
  rs_test_press (window, "alt+Right alt+Right alt+Right");
  rs_test_click (rs_test_find_label (window, "Whole run"), 5, 5, 1, 1, NULL);
  g_assert_cmpfloat (get_total_ms (document), ==, 10);
  rs_test_window_close (window);
}

static void
test_anchored_zoom (void)
{
  RsWindow *window = show_text (TEN_SAMPLES);
  RsDocument *document = rs_test_get_document (window);
  RsChart *tracks = rs_test_find (window, RS_TYPE_TRACK_CHART);
  double x = get_x (tracks, 7);

  rs_test_click (tracks, x, 25, 4, 4, "ctrl");
  rs_test_press (window, "plus");
  g_assert_cmpint (rs_document_get_viewport (document).start_ns, >, 4 * RS_NS_PER_MS);
  g_assert_cmpfloat_with_epsilon (get_x (tracks, 7), x, 4);
  g_assert_cmpfloat (get_total_ms (document), ==, 10);

  rs_test_press (window, "0");
  g_assert_cmpint (rs_document_get_viewport (document).start_ns, ==, 0);
  g_assert_cmpint (rs_document_get_viewport (document).end_ns, ==, 10 * RS_NS_PER_MS);
  rs_test_window_close (window);
}

static void
test_transforms (void)
{
  RsWindow *window = show_text (TEN_SAMPLES);
  RsDocument *document = rs_test_get_document (window);
  RsChart *tracks = rs_test_find (window, RS_TYPE_TRACK_CHART);
  g_autofree char *copied = NULL;

  rs_test_click (tracks, get_x (tracks, 6.5), 25, 1, 1, NULL);
  assert_selected (document, "fill");
  rs_test_press (window, "ctrl+shift+c");
  copied = rs_test_read_clipboard (window);
  g_assert_cmpstr (copied, ==, "fill");

  rs_test_press (window, "m");
  assert_selected (document, "draw");
  rs_test_press (window, "f");
  assert_selected (document, "draw");
  g_assert_cmpfloat (get_total_ms (document), ==, 5);
  rs_test_screenshot (window, "transforms");

  rs_test_click (rs_test_find_label (window, "Merge: fill"), 5, 5, 1, 1, NULL);
  g_assert_null (rs_test_find_label (window, "Merge: fill"));
  g_assert_cmpuint (rs_call_tree_get_max_depth (rs_document_get_tree (document)), ==, 2);

  rs_test_press (window, "d");
  g_assert_nonnull (rs_test_find (window, RS_TYPE_EMPTY_PAGE));
  rs_test_screenshot (window, "empty");
  rs_test_click (rs_test_find_label (window, "Remove the Filters"), 5, 5, 1, 1, NULL);
  g_assert_cmpfloat (get_total_ms (document), ==, 10);
  g_assert_null (rs_test_find (window, RS_TYPE_EMPTY_PAGE));
  rs_test_window_close (window);
}

static gboolean
is_under_pointer (GtkWidget *widget)
{
  GtkWidget *root = GTK_WIDGET (gtk_widget_get_root (widget));
  double x, y;

  gtk_widget_translate_coordinates (widget, root, 5, 5, &x, &y);
  return gtk_widget_pick (root, x, y, GTK_PICK_DEFAULT) == widget;
}

static void
test_more_chips_than_fit (void)
{
  RsWindow *window = show_text ("a;b;c;d;e;f;g;h;i;j;k;l;m;n;o;p;q;r;s;t;u;v;w;x;y;z");
  RsChart *tracks = rs_test_find (window, RS_TYPE_TRACK_CHART);

  rs_test_click (tracks, get_x (tracks, 0.5), 25, 1, 1, NULL);
  /* Each comes before the tree of the one before it. */
  for (int i = 0; i < 16; i++)
    gtk_widget_activate_action (GTK_WIDGET (window), "doc.merge-function", NULL);
  rs_test_settle (window);
  assert_selected (rs_test_get_document (window), "j");
  rs_test_await (is_under_pointer (rs_test_find_label (window, "Merge: k")));
  g_assert_false (is_under_pointer (rs_test_find_label (window, "Merge: z")));
  rs_test_screenshot (window, "chips");
  rs_test_click (rs_test_find_label (window, "Merge: k"), 5, 5, 4, 30, "shift");
  rs_test_await (is_under_pointer (rs_test_find_label (window, "Merge: z")));
  rs_test_click (rs_test_find_label (window, "Merge: z"), 5, 5, 1, 1, NULL);
  g_assert_null (rs_test_find_label (window, "Merge: z"));
  rs_test_window_close (window);
}

static void
test_drop (void)
{
  RsWindow *window = rs_test_window_new ();
  GtkWidget *stack = rs_test_find (window, GTK_TYPE_STACK);
  g_autoptr (GListModel) controllers = gtk_widget_observe_controllers (stack);
  g_autoptr (GObject) target = g_list_model_get_item (controllers, 0);
  g_autoptr (GFile) file = g_file_new_for_path (rs_test_app_path ("dropped file.folded"));
  g_auto (GValue) files = G_VALUE_INIT;
  gboolean accepted;

  g_assert_true (g_file_set_contents (g_file_peek_path (file), "main;dropped 3\n", -1, NULL));
  g_value_take_boxed (g_value_init (&files, GDK_TYPE_FILE_LIST), gdk_file_list_new_from_array (&file, 1));
  g_signal_emit_by_name (target, "drop", &files, 10.0, 10.0, &accepted);
  g_assert_true (accepted);
  rs_test_await (rs_window_get_workspace (window) != NULL);
  rs_test_settle (window);
  g_assert_cmpuint (rs_document_get_profile (rs_test_get_document (window))->n_threads, ==, 1);
  g_assert_nonnull (rs_test_find_label (window, "dropped file"));
  rs_test_window_close (window);
}

static void
test_search (void)
{
  RsWindow *window = show_text (TEN_SAMPLES);
  RsDocument *document = rs_test_get_document (window);

  rs_test_press (window, "slash");
  rs_test_type (window, "fill,lex");
  g_assert_nonnull (rs_test_find_label (window, "2 functions, 70"));
  g_assert_cmpfloat (get_total_ms (document), ==, 10);
  rs_test_press (window, "Return");
  g_assert_true (rs_document_get_matches (document)->funcs[rs_document_get_selection (document).func]);

  rs_test_press (window, "ctrl+shift+f");
  g_assert_cmpfloat (get_total_ms (document), ==, 7);
  rs_test_press (window, "Escape");
  g_assert_cmpfloat (get_total_ms (document), ==, 10);
  rs_test_window_close (window);
}

static void
test_tooltip (void)
{
  RsWindow *window = show_text (TEN_SAMPLES);
  RsChart *tracks = rs_test_find (window, RS_TYPE_TRACK_CHART);
  g_autofree char *copied = NULL;

  rs_test_hover (tracks, get_x (tracks, 0.5), 25);
  rs_test_press (window, "p");
  rs_test_hover (tracks, get_x (tracks, 6.5), 25);
  rs_test_press (window, "ctrl+c");
  copied = rs_test_read_clipboard (window);
  g_assert_true (g_str_has_suffix (copied, "Stack\tlex\n\tparse\n\tmain"));
  rs_test_press (window, "Escape");
  g_assert_null (rs_tip_layer_dup_text (rs_tip_layer_find (GTK_WIDGET (window))));
  rs_test_window_close (window);
}

static const RsTrack *
get_track (RsTrackList *list, guint position)
{
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (list, &n_rows);

  g_assert_cmpuint (position, <, n_rows);
  return rows[position].track;
}

static void
test_tracks (void)
{
  g_autoptr (RsProfile) profile = generate (3);
  RsWindow *window = rs_test_window_show (profile);
  RsDocument *document = rs_test_get_document (window);
  RsChart *tracks = rs_test_find (window, RS_TYPE_TRACK_CHART);
  RsTrackList *list = rs_track_list_get (document);
  const RsTrack *first = get_track (list, 0), *second = get_track (list, 1);
  guint n_hidden = rs_track_list_count_hidden (list);

  rs_test_click (tracks, 50, 20, 1, 1, NULL);
  rs_test_click (tracks, 50, 50, 1, 1, "ctrl");
  g_assert_cmpuint (rs_document_get_scope (document).n_threads, ==, 2);

  rs_test_drag (tracks, 50, 50, 50, 5, NULL);
  g_assert_true (get_track (list, 0) == second && get_track (list, 1) == first);
  rs_test_press (window, "Down shift+p");
  g_assert_true (get_track (list, 0) == first && rs_track_list_is_pinned (list, first));
  rs_test_press (window, "Delete");
  g_assert_true (get_track (list, 0) == second);
  g_assert_cmpuint (rs_track_list_count_hidden (list), ==, n_hidden + 1);

  rs_test_press (window, "ctrl+t");
  rs_test_activate (rs_test_find_label (window, "Reset"), "tracks.reset");
  g_assert_true (get_track (list, 0) == first);
  rs_test_press (window, "Escape");
  g_assert_null (rs_test_find_label (window, "Reset"));
  rs_test_window_close (window);
}

/* Any warning on the way fails it. */
static void
test_every_layout (void)
{
  static const int sizes[][2] = { { 1280, 768 }, { 1920, 1040 }, { 800, 480 } };
  g_autoptr (RsProfile) profile = generate (24);
  RsWindow *window = rs_test_window_show (profile);

  rs_test_activate (window, "doc.details");
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      rs_test_activate (window, i % 2 ? "app.style::dark" : "app.style::light");
      rs_test_window_resize (window, sizes[i][0], sizes[i][1]);
      g_assert_cmpint (gtk_widget_get_width (GTK_WIDGET (window)), <=, sizes[i][0]);
      g_assert_cmpint (rs_palette_get ()->dark, ==, i % 2);
      for (const RsPage *page = rs_pages; page->name != NULL; page++)
        {
          g_autofree char *name = g_strdup_printf ("%s-%d", page->name, sizes[i][0]);

          if (!rs_page_applies (page, profile))
            continue;
          g_assert_true (gtk_widget_get_mapped (GTK_WIDGET (rs_test_show_page (window, page->name))));
          rs_test_screenshot (window, name);
        }
    }
  rs_test_window_close (window);
}

/* Scroll bars come and go during such a layout, while a bar above has changed too. Any warning fails it. */
static void
test_moving_the_divider (void)
{
  g_autoptr (RsProfile) profile = generate (3);
  RsWindow *window = rs_test_window_show (profile);
  GtkPaned *divider = rs_test_find (window, GTK_TYPE_PANED);

  for (const RsPage *page = rs_pages; page->name != NULL; page++)
    for (int step = 0; step < 3 && rs_page_applies (page, profile); step++)
      {
        rs_test_show_page (window, page->name);
        gtk_paned_set_position (divider, step == 1 ? 520 : 40);
        gtk_widget_queue_resize (rs_test_find_label (window, "Whole run"));
        rs_test_await_frame (window);
      }
  rs_test_window_close (window);
}

static void
test_closing_frees_the_document (void)
{
  g_autoptr (RsProfile) profile = generate (3);
  RsWindow *window = rs_test_window_show (profile);
  RsDocument *document = rs_test_get_document (window);

  rs_test_activate (window, "doc.details");
  for (const RsPage *page = rs_pages; page->name != NULL; page++)
    if (rs_page_applies (page, profile))
      rs_test_show_page (window, page->name);
  rs_test_click (rs_test_find (window, RS_TYPE_TRACK_CHART), 500, 20, 3, 1, NULL);
  g_assert_nonnull (rs_test_find_label (window, "Pin to Top"));
  rs_test_press (window, "Escape");
  gtk_widget_child_focus (rs_test_find (window, RS_TYPE_FUNCTION_DETAILS), GTK_DIR_TAB_FORWARD);
  rs_test_press (window, "F9");
  rs_test_click (rs_test_find (window, RS_TYPE_RULER), 500, 10, 3, 1, NULL);
  g_assert_nonnull (rs_test_find_label (window, "Reset"));
  rs_test_press (window, "Escape");
  g_object_add_weak_pointer (G_OBJECT (document), (gpointer *) &document);
  rs_test_window_close (window);
  rs_test_await (document == NULL);
}

static void
test_information (void)
{
  RsWindow *window = show_text (TEN_SAMPLES);
  GtkWidget *dialog, *row;

  rs_test_press (window, "ctrl+i");
  rs_test_await ((dialog = rs_test_find_toplevel (ADW_TYPE_WINDOW)) != NULL);
  row = gtk_widget_get_parent (rs_test_find_label (dialog, "Samples"));
  g_assert_nonnull (rs_test_find_label (row, "10"));
  rs_test_screenshot (dialog, "information");

  g_object_add_weak_pointer (G_OBJECT (row), (gpointer *) &row);
  rs_test_press (dialog, "Escape");
  rs_test_await (row == NULL);
  rs_test_window_close (window);
}

static void
test_closing_with_the_track_chooser_open (void)
{
  g_autoptr (RsProfile) profile = generate (3);
  RsWindow *window = rs_test_window_show (profile);

  rs_test_press (window, "ctrl+t");
  g_assert_nonnull (rs_test_find_label (window, "Reset"));
  rs_test_window_close (window);

  window = rs_test_window_show (profile);
  rs_test_click (rs_test_find (window, RS_TYPE_TRACK_CHART), 500, 20, 3, 1, NULL);
  g_assert_nonnull (rs_test_find_label (window, "Pin to Top"));
  rs_test_press (window, "Escape");
  rs_test_window_close (window);
}

/* GTK's warning would be fatal. */
static void
test_row_of_narrow_texts (void)
{
  GtkWidget *list = gtk_list_box_new (), *title;
  GtkWindow *window = g_object_new (GTK_TYPE_WINDOW, "child", list, NULL);
  int least, natural;

  gtk_list_box_append (GTK_LIST_BOX (list), GTK_WIDGET (rs_action_row_new ("i", "<")));
  gtk_window_present (window);
  rs_test_await ((title = rs_test_find_label (window, "i")) != NULL);
  gtk_widget_measure (title, GTK_ORIENTATION_HORIZONTAL, 18, &least, &natural, NULL, NULL);
  g_assert_cmpint (least, <=, natural);
  gtk_window_destroy (window);
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add_func ("/window/range", test_range);
  g_test_add_func ("/window/anchored-zoom", test_anchored_zoom);
  g_test_add_func ("/window/transforms", test_transforms);
  g_test_add_func ("/window/more-chips-than-fit", test_more_chips_than_fit);
  g_test_add_func ("/window/drop", test_drop);
  g_test_add_func ("/window/search", test_search);
  g_test_add_func ("/window/tooltip", test_tooltip);
  g_test_add_func ("/window/tracks", test_tracks);
  g_test_add_func ("/window/every-layout", test_every_layout);

  g_test_add_func ("/window/information", test_information);
  g_test_add_func ("/window/moving-the-divider", test_moving_the_divider);
  g_test_add_func ("/window/closing-frees-the-document", test_closing_frees_the_document);
  g_test_add_func ("/window/closing-with-the-track-chooser-open", test_closing_with_the_track_chooser_open);
  g_test_add_func ("/window/row-of-narrow-texts", test_row_of_narrow_texts);
  return g_test_run ();
}
