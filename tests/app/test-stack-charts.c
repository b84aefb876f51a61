/* The flame graph, the stack chart, traced calls and comparisons, as a user drives them. */
#include "app/chart/rs-chart.h"
#include "app/stacks/rs-box-painter.h"
#include "formats/rs-save.h"
#include "stack-fixture.h"

static double
get_y (guint row)
{
  return (row + 0.5) * RS_BOX_HEIGHT;
}

static double
get_flame_x (RsView *page, double part)
{
  return part * gtk_widget_get_width (GTK_WIDGET (page));
}

static double
get_time_x (RsView *page, double time_ms)
{
  RsAxis axis = rs_chart_get_axis (page);

  return rs_axis_get_x (&axis, time_ms * RS_NS_PER_MS);
}

static void
assert_fill (RsView *page, int x, int y, const GdkRGBA *color)
{
  g_autoptr (GdkTexture) texture = rs_test_render (page);
  int width = gdk_texture_get_width (texture);
  g_autofree guint32 *pixels = g_new (guint32, (gsize) width * gdk_texture_get_height (texture));

  gdk_texture_download (texture, (guchar *) pixels, width * sizeof (guint32));
  g_assert_cmpfloat_with_epsilon (pixels[y * width + x] >> 16 & 0xff, color->red * 255, 2);
  g_assert_cmpfloat_with_epsilon (pixels[y * width + x] & 0xff, color->blue * 255, 2);
}

static void
test_flame (void)
{
  RsView *page = open_page (rs_test_profile_from_text (TEN_SAMPLES), "flame");
  RsDocument *document = rs_view_get_document (page);

  rs_test_hover (page, get_flame_x (page, 0.7), get_y (2));
  assert_holds (dup_tip (page), "4.00 ms · 40.0% of 10.0 ms");
  rs_test_click (page, get_flame_x (page, 0.7), get_y (2), 1, 2, NULL);
  assert_selected (page, "parse");
  rs_test_hover (page, get_flame_x (page, 0.01), get_y (2));
  assert_holds (dup_tip (page), "parse");
  rs_test_hover (page, get_flame_x (page, 0.1), get_y (1));
  assert_holds (dup_tip (page), "main");

  /* The zoom follows its node into another tree. */
  rs_document_set_preview (document, (RsRange){ 0, 5 * RS_NS_PER_MS });
  rs_test_settle (get_window (page));
  rs_test_hover (page, get_flame_x (page, 0.02), get_y (3));
  assert_holds (dup_tip (page), "lex");
  rs_test_press (page, "alt+Left alt+Left");
  rs_test_hover (page, get_flame_x (page, 0.1), get_y (3));
  assert_holds (dup_tip (page), "fill");

  rs_test_press (page, "Down Left");
  assert_selected (page, "lex");
  rs_test_press (page, "Up ctrl+c");
  assert_holds (rs_test_read_clipboard (page), "draw\tTotal: ≈ 6.00 ms");
  gtk_test_accessible_assert_property (page, GTK_ACCESSIBLE_PROPERTY_LABEL, "Flame graph");

  rs_test_hover (page, 1, get_y (9));
  rs_test_press (page, "slash");
  rs_test_type (page, "fill");
  assert_fill (page, get_flame_x (page, 0.2), get_y (3), &rs_palette_get ()->match);
  assert_fill (page, get_flame_x (page, 0.8), get_y (2), &rs_palette_get ()->muted);
  rs_test_press (page, "Return");
  assert_selected (page, "fill");
  rs_test_window_close (get_window (page));
}

static void
test_flame_zoom_is_anchored (void)
{
  RsView *page = open_page (rs_test_profile_from_text (TEN_SAMPLES), "flame");
  RsFlameExtent extent;

  rs_test_click (page, get_flame_x (page, 0.25), get_y (6), 4, 3, "ctrl");
  extent = rs_document_get_flame_zoom (rs_view_get_document (page)).extent;
  g_assert_cmpfloat (extent.end - extent.start, <, 0.9);
  g_assert_cmpfloat_with_epsilon (extent.start + 0.25 * (extent.end - extent.start), 0.25, 0.002);
  rs_test_press (page, "0");
  g_assert_cmpfloat (rs_document_get_flame_zoom (rs_view_get_document (page)).extent.end, ==, 1);
  rs_test_window_close (get_window (page));
}

static void
test_flame_folds_startup (void)
{
  RsView *page = open_page (rs_test_profile_from_text ("_start;__libc_start_main;main;work"), "flame");

  rs_test_hover (page, 50, get_y (1) + 6);
  assert_holds (dup_tip (page), "main");
  rs_test_click (page, 50, RS_BOX_HEIGHT + 1, 1, 1, NULL);
  assert_selected (page, "_start");
  rs_test_hover (page, 50, get_y (2));
  assert_holds (dup_tip (page), "__libc_start_main");
  rs_test_window_close (get_window (page));
}

static RsBuilder *
extend (const char *stacks)
{
  g_autoptr (RsProfile) base = rs_test_profile_from_text (stacks);

  return rs_builder_new_from_profile (base);
}

static void
test_stack_chart (void)
{
  g_autoptr (RsBuilder) builder = extend (TEN_SAMPLES);
  RsView *page;

  rs_thread_add_sample (rs_builder_get_thread (builder, 0),
                        &(RsSample){ 10 * RS_NS_PER_MS, rs_test_intern_stack (builder, "main;save"),
                                     5 * RS_NS_PER_MS, .weight = 1, .state = RS_STATE_LOCK });
  page = open_page (rs_builder_finish (builder, NULL), "stacks");

  rs_test_hover (page, get_time_x (page, 12), get_y (2));
  assert_holds (dup_tip (page), "Lock");
  assert_holds (dup_tip (page), "≈ 5.00 ms");
  rs_test_drag (page, get_time_x (page, 4) + 2, get_y (1), get_time_x (page, 10) - 2, get_y (1), "shift");
  g_assert_cmpfloat (rs_document_get_weights (rs_view_get_document (page))->total, ==, 6 * RS_NS_PER_MS);
  rs_test_press (page, "alt+Left");
  rs_test_click (page, get_time_x (page, 1), get_y (1), 1, 1, NULL);
  assert_selected (page, "parse");
  rs_test_press (page, "period Down");
  assert_selected (page, "fill");
  rs_test_press (page, "period ctrl+c");
  assert_holds (rs_test_read_clipboard (page), "lex\t0.008000 s\t≈ 1.00 ms");
  rs_test_press (page, "Up space");
  assert_selected (page, "draw");
  g_assert_cmpfloat_with_epsilon (rs_document_get_viewport (rs_view_get_document (page)).start_ns, 3.25e6,
                                  10);
  rs_test_window_close (get_window (page));
}

/* Every 10 ms, main calls step (n), for 1 ms; with n = 7 for 8 ms. */
static RsProfile *
make_trace (void)
{
  g_autoptr (RsBuilder) builder = extend ("main");
  RsThread *thread = rs_builder_get_thread (builder, 0);

  rs_span_level_add (rs_thread_ensure_level (thread, 0), 0, 100 * RS_NS_PER_MS,
                     rs_test_intern_stack (builder, "main"));
  for (gint64 n = 0; n < 10; n++)
    {
      RsSpanLevel *level = rs_thread_ensure_level (thread, 1);

      rs_thread_add_field (thread, rs_builder_intern_string (builder, "n", -1), RS_VALUE_INTEGER,
                           (RsValue){ .integer = n });
      rs_span_level_add (level, n * 10 * RS_NS_PER_MS, (n * 10 + (n == 7 ? 8 : 1)) * RS_NS_PER_MS,
                         rs_test_intern_stack (builder, "main;step"));
      rs_span_level_add_note (level, n, 1, 0);
    }
  return rs_builder_finish (builder, NULL);
}

static void
test_traced_calls (void)
{
  RsView *page = open_page (make_trace (), "tree");
  RsWindow *window = get_window (page);
  RsDocument *document = rs_view_get_document (page);

  assert_text (rs_table_view_get_row_text (find_table (page, "Call tree"), 1),
               "17.0 ms\t17.0%\t17.0 ms\t10\t1.70 ms\t8.00 ms\tstep");
  page = rs_test_show_page (window, "functions");
  assert_holds (rs_table_view_get_row_text (find_table (page, "Functions"), 1), "10\t1.70 ms\t8.00 ms\tstep");
  click_row (find_table (page, "Functions"), 1, 1, 1);
  rs_test_press (page, "F9");
  rs_test_screenshot (window, "traced-function");
  rs_test_click (rs_test_find_label (window, "Show Slowest Call"), 5, 5, 1, 1, NULL);
  g_assert_cmpuint (rs_document_get_selection (document).kind, ==, RS_SELECTION_SPAN);
  g_assert_cmpuint (rs_document_get_selection (document).row, ==, 7);

  page = rs_workspace_get_page (rs_window_get_workspace (window));
  gtk_test_accessible_assert_property (page, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                       "step\t0.070000 s\t8.00 ms\tn = 7");
  rs_test_press (page, "slash");
  rs_test_type (page, "n<2");
  g_assert_nonnull (rs_test_find_label (window, "2 calls"));
  rs_test_press (page, "Return Return");
  g_assert_cmpuint (rs_document_get_selection (document).row, ==, 1);
  rs_test_window_close (window);
}

static RsProfile *
make_run (guint n_parse, guint n_draw)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < n_parse + n_draw; i++)
    g_string_append (text, i < n_parse ? " main;parse" : " main;draw");
  return rs_test_profile_from_text (text->str + 1);
}

static RsWindow *
find_other_window (RsWindow *window)
{
  GList *windows = gtk_application_get_windows (gtk_window_get_application (GTK_WINDOW (window)));

  g_assert_cmpuint (g_list_length (windows), ==, 2);
  return windows->data != window ? windows->data : windows->next->data;
}

/* Before: draw 500 ms, then parse 1 s. After: draw 1 s, then parse 100 ms. */
static void
check_sides (RsView *page)
{
  GtkWidget *halves = gtk_widget_get_first_child (GTK_WIDGET (page));
  RsView *before = rs_test_find (gtk_widget_get_first_child (halves), RS_TYPE_CHART);
  RsView *after = rs_test_find (gtk_widget_get_last_child (halves), RS_TYPE_CHART);

  rs_test_hover (after, get_flame_x (after, 0.64), get_y (2));
  assert_holds (dup_tip (page), "draw");
  rs_test_hover (after, get_flame_x (after, 0.76), get_y (2));
  g_assert_null (dup_tip (page));

  rs_test_click (before, get_flame_x (before, 0.36), get_y (2), 1, 2, NULL);
  assert_selected (page, "parse");
  rs_test_hover (after, get_flame_x (after, 0.08), get_y (2));
  assert_holds (dup_tip (page), "parse");
  rs_test_hover (after, get_flame_x (after, 0.12), get_y (2));
  g_assert_null (dup_tip (page));
  rs_test_screenshot (get_window (page), "sides");
}

static void
test_compare_with_file (void)
{
  g_autoptr (RsProfile) before = make_run (1000, 500);
  RsWindow *window = get_window (open_page (make_run (100, 1000), "tree")), *other;
  RsView *page;

  g_assert_true (rs_profile_save (before, rs_test_app_path ("before.ringside"),
                                  &(RsSaveOptions){ RS_FORMAT_CAPTURE }, NULL));
  gtk_widget_activate_action (GTK_WIDGET (window), "win.compare-path", "^ay",
                              rs_test_app_path ("before.ringside"));
  rs_test_settle (window);
  other = find_other_window (window);

  page = rs_test_show_page (other, "functions");
  assert_text (rs_table_view_get_row_text (find_table (page, "Functions"), 0),
               "−900 ms\t1.00 s\t100 ms\t−900 ms\t10.0× faster\tparse");
  page = rs_test_show_page (other, "tree");
  assert_text (dup_column (find_table (page, "Call tree"), 3), "27% faster 2.0× slower 10.0× faster");
  page = rs_test_show_page (other, "flame");
  rs_test_hover (page, get_flame_x (page, 0.2), get_y (2));
  assert_holds (dup_tip (page), "500 ms → 1.00 s");

  page = rs_test_show_page (other, "summary");
  g_assert_nonnull (rs_test_find_label (page, "Elapsed time: 1.50 s → 1.10 s, 27% faster"));
  g_assert_nonnull (rs_test_find_label (page, "10.0× faster"));
  check_sides (rs_test_show_page (other, "sides"));

  /* One side alone is no comparison. */
  rs_document_set_threads (rs_view_get_document (page), &(RsThreadIndex){ 0 }, 1);
  page = rs_test_show_page (other, "tree");
  assert_holds (dup_cell (find_table (page, "Call tree"), 0, 1), "100.0%");
  rs_test_window_close (other);
  rs_test_window_close (window);
}

static void
test_compare_ranges (void)
{
  RsView *page = open_page (make_run (300, 300), "tree");
  RsWindow *window = get_window (page), *other;

  rs_document_set_preview (rs_view_get_document (page), (RsRange){ 0, 200 * RS_NS_PER_MS });
  rs_test_press (page, "b");
  rs_document_set_preview (rs_view_get_document (page), (RsRange){ 300 * RS_NS_PER_MS, 500 * RS_NS_PER_MS });
  rs_test_press (page, "shift+b");
  other = find_other_window (window);
  page = rs_test_show_page (other, "functions");
  rs_test_click (rs_test_find_label (page, "After"), 15, 5, 1, 1, NULL);
  assert_text (dup_column (find_table (page, "Functions"), 4), "new within noise gone");
  rs_test_window_close (other);
  rs_test_window_close (window);
}

static void
test_export_keeps_transforms (void)
{
  g_autoptr (RsProfile) profile = rs_test_profile_from_text (TEN_SAMPLES);
  RsTransform focus = { .kind = RS_TRANSFORM_FOCUS_FUNCTION, .func = 1 };
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &(RsStackFilter){ &focus, 1 });
  const char *path = rs_test_app_path ("focus.svg");
  g_autofree char *text = NULL;

  g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ RS_FORMAT_SVG, .paths = paths }, NULL));
  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  g_assert_nonnull (strstr (text, ">parse"));
  g_assert_null (strstr (text, ">draw"));
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add_func ("/flame/pointer-and-keys", test_flame);
  g_test_add_func ("/flame/zoom-is-anchored", test_flame_zoom_is_anchored);
  g_test_add_func ("/flame/folds-startup", test_flame_folds_startup);
  g_test_add_func ("/stacks/samples", test_stack_chart);
  g_test_add_func ("/stacks/traced-calls", test_traced_calls);
  g_test_add_func ("/compare/with-file", test_compare_with_file);
  g_test_add_func ("/compare/ranges", test_compare_ranges);
  g_test_add_func ("/flame/export-keeps-transforms", test_export_keeps_transforms);
  return g_test_run ();
}
