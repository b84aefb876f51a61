/* The marker views and the summary, as a user drives them. */
#include <string.h>

#include "app/document/rs-empty-page.h"
#include "app/markers/rs-chain-chart.h"
#include "app/markers/rs-marker-details.h"
#include "app/markers/rs-marker-look.h"
#include "app/markers/rs-marker-pane.h"
#include "app/table/rs-table-view.h"
#include "app/widgets/rs-histogram.h"
#include "model/markers/rs-tasks.h"
#include "model/markers/rs-waits.h"
#include "rs-test-markers.h"
#include "rs-test-profiles.h"
#include "rs-test-window.h"

#define MS RS_NS_PER_MS

enum
{
  GAME,
  LOADER,
};

/* The rows of the markers on GAME. */
enum
{
  FIRST_FRAME,
  SLOW_FRAME,
  LAST_FRAME,
  WAIT,
  BLINK,
  DISPATCH,
  REQUEST,
};

static guint32
add_marker (RsBuilder *builder, RsThreadIndex thread, const char *name, const char *type, gint64 start_ms,
            gint64 end_ms)
{
  return rs_test_add_marker (builder, rs_builder_get_thread (builder, thread), name,
                             type != NULL ? rs_test_add_type (builder, type) : RS_NONE,
                             (RsRange){ start_ms * MS, end_ms * MS });
}

static RsStackIndex
add_sample (RsBuilder *builder, RsThreadIndex thread, gint64 start_ms, gint64 end_ms, RsState state,
            const char *stack)
{
  gint64 wall_ns = (end_ms - start_ms) * MS;
  RsSample sample = { start_ms * MS,
                      rs_test_intern_stack (builder, stack),
                      wall_ns,
                      state == RS_STATE_RUNNING ? wall_ns : 0,
                      1,
                      0,
                      state };

  rs_thread_add_sample (rs_builder_get_thread (builder, thread), &sample);
  return sample.stack;
}

static void
add_markers (RsBuilder *builder, RsStackIndex waiting)
{
  static const gint64 frames_ms[] = { 0, 100, 700, 1000 };
  RsThread *game = rs_builder_get_thread (builder, GAME);

  for (guint i = 0; i < 3; i++)
    {
      rs_test_add_real (builder, game, "sprites", 30 - 10 * i);
      add_marker (builder, GAME, "Frame", "Frame", frames_ms[i], frames_ms[i + 1]);
    }
  add_marker (builder, GAME, "Wait", RS_WAIT_TYPE, 200, 600);
  game->markers.stack[WAIT] = waiting;
  rs_thread_add_wait (game, &(RsWaitRow){ 200 * MS, 600 * MS, 0, waiting, .waker = LOADER, RS_NONE,
                                          RS_WAIT_ON_MUTEX, RS_WAKE_THREAD });
  rs_test_add_text (builder, game, "text", "<b>&amp;");
  add_marker (builder, GAME, "Blink", "Text", 650, 650);
  rs_test_add_text (builder, game, "task", "t1");
  add_marker (builder, GAME, "Load", RS_TASK_DISPATCH_TYPE, 120, 120);
  rs_test_add_text (builder, game, "URI", "https://example.org/level.json");
  rs_test_add_real (builder, game, "requestStart", 750);
  rs_test_add_real (builder, game, "responseStart", 850);
  add_marker (builder, GAME, "Load 1", RS_NETWORK_TYPE, 720, 900);
  rs_test_add_text (builder, rs_builder_get_thread (builder, LOADER), "task", "t1");
  add_marker (builder, LOADER, "Load", RS_TASK_TYPE, 190, 600);
}

/* One second, in which the loader holds a lock for 400 ms that the game needs. */
static RsBuilder *
new_game (void)
{
  RsBuilder *builder = rs_builder_new ();
  RsProcessIndex process =
      rs_builder_add_process (builder, rs_builder_intern_string (builder, "10", -1), RS_EMPTY_STRING);

  rs_builder_peek (builder)->meta.flags = RS_PROFILE_RECORDED;
  for (guint i = GAME; i <= LOADER; i++)
    {
      rs_builder_add_thread (builder, process, rs_builder_intern_printf (builder, "%u", 10 + i),
                             rs_builder_intern_string (builder, i == GAME ? "game" : "loader", -1));
      rs_builder_get_thread (builder, i)->flags = RS_THREAD_HAS_CPU | (i == GAME ? RS_THREAD_MAIN : 0);
    }
  add_sample (builder, GAME, 0, 200, RS_STATE_RUNNING, "main;frame;draw");
  add_markers (builder, add_sample (builder, GAME, 200, 600, RS_STATE_LOCK, "main;frame;pthread_mutex_lock"));
  add_sample (builder, GAME, 600, 1000, RS_STATE_RUNNING, "main;frame;simulate");
  add_sample (builder, LOADER, 190, 600, RS_STATE_SLEEP, "work;load_level");
  return builder;
}

typedef struct
{
  RsBuilder *builder;
  RsWindow *window;
  RsDocument *document;
  RsView *page;
} Fixture;

static void
set_up (Fixture *f, gconstpointer page)
{
  g_autoptr (RsProfile) profile = rs_builder_snapshot (f->builder = new_game ());

  f->window = rs_test_window_show (profile);
  f->document = rs_test_get_document (f->window);
  rs_document_set_threads (f->document, (RsThreadIndex[]){ GAME }, 1);
  f->page = rs_test_show_page (f->window, page);
}

static void
tear_down (Fixture *f, gconstpointer page)
{
  rs_test_window_close (f->window);
  rs_builder_free (f->builder);
}

static void
click_label (gpointer root, const char *text)
{
  GtkWidget *label = rs_test_find_label (root, text);

  g_assert_nonnull (label);
  rs_test_click (label, 8, gtk_widget_get_height (label) / 2.0, 1, 1, NULL);
}

static graphene_point_t
locate (Fixture *f, guint32 row)
{
  graphene_point_t center;
  graphene_rect_t box;

  g_assert_true (rs_marker_chart_locate (rs_test_find (f->page, RS_TYPE_MARKER_CHART),
                                         (RsMarkerRef){ GAME, row }, &box));
  graphene_rect_get_center (&box, &center);
  return center;
}

static void
click_marker (Fixture *f, guint32 row, double dx)
{
  rs_test_click (rs_test_find (f->page, RS_TYPE_MARKER_CHART), locate (f, row).x + dx, locate (f, row).y, 1,
                 1, NULL);
}

#define assert_selected(f, thread_, row_)                                                                    \
  g_assert_true (rs_marker_equal (rs_document_get_marker ((f)->document), (RsMarkerRef){ (thread_), (row_) }))

static void
assert_row (Fixture *f, guint row, const char *part)
{
  g_autofree char *text = rs_table_view_get_row_text (rs_test_find (f->page, RS_TYPE_TABLE_VIEW), row);

  if (strstr (text, part) == NULL)
    g_error ("Row %u is “%s”, without “%s”", row, text, part);
}

static void
test_chart (Fixture *f, gconstpointer page)
{
  RsChart *chart = rs_test_find (f->page, RS_TYPE_MARKER_CHART);
  g_autofree char *copied = NULL;

  click_marker (f, BLINK, 3);
  assert_selected (f, GAME, BLINK);
  rs_test_press (chart, "comma");
  assert_selected (f, GAME, WAIT);
  rs_test_press (chart, "period period");
  assert_selected (f, GAME, LAST_FRAME);
  rs_test_press (chart, "Left ctrl+c");
  assert_selected (f, GAME, SLOW_FRAME);
  copied = rs_test_read_clipboard (chart);
  g_assert_nonnull (strstr (copied, "Duration: 600 ms\nsprites: 20"));
  rs_test_press (chart, "Up");
  assert_selected (f, GAME, BLINK);
  rs_test_screenshot (f->window, "markers-chart");

  click_label (f->page, "Nested");
  g_assert_cmpfloat (locate (f, WAIT).y, ==, locate (f, SLOW_FRAME).y + RS_ROW_HEIGHT);
  click_marker (f, WAIT, 0);
  rs_test_press (f->page, "t");
  g_assert_cmpint (rs_document_get_range (f->document).start_ns, ==, 200 * MS);
  g_assert_cmpint (rs_document_get_range (f->document).end_ns, ==, 600 * MS);
}

static void
test_details (Fixture *f, gconstpointer page)
{
  GtkWidget *details;

  click_marker (f, BLINK, 0);
  rs_test_press (f->page, "F9");
  rs_test_await ((details = rs_test_find (f->window, RS_TYPE_MARKER_DETAILS)) != NULL);
  rs_test_await (rs_test_find_label (details, "<b>&amp;") != NULL);
  g_assert_null (rs_test_find (details, RS_TYPE_HISTOGRAM));
  rs_document_select_marker (f->document, GAME, SLOW_FRAME);
  rs_test_settle (f->window);
  g_assert_nonnull (rs_test_find_label (details, "median 300 ms"));

  rs_document_select_marker (f->document, GAME, WAIT);
  rs_test_settle (f->window);
  g_assert_nonnull (rs_test_find_label (details, "Held by thread loader (11), asleep in work › load_level"));
  /* Two headings, the holder's two frames and the waiter's three. */
  g_assert_cmpuint (rs_table_view_get_n_rows (rs_test_find (details, RS_TYPE_TABLE_VIEW)), ==, 7);
  rs_test_screenshot (f->window, "markers-details");
  g_signal_emit_by_name (gtk_widget_get_parent (rs_test_find_label (details, "Show What the Holder Did")),
                         "clicked");
  rs_test_settle (f->window);
  g_assert_false (rs_document_has_thread (f->document, GAME));
  g_assert_cmpstr (rs_call_paths_get_func_name (rs_document_get_paths (f->document),
                                                rs_document_get_selection (f->document).func),
                   ==, "load_level");
}

static void
test_table (Fixture *f, gconstpointer page)
{
  g_autoptr (RsProfile) grown = NULL;
  RsTableView *table;

  click_label (f->page, "Table");
  table = rs_test_find (f->page, RS_TYPE_TABLE_VIEW);
  g_assert_cmpuint (rs_table_view_get_n_rows (table), ==, 7);
  click_label (table, "Duration");
  assert_row (f, 0, "600 ms\tFrame");
  click_label (table, "sprites");
  assert_row (f, 0, "sprites: 30");
  assert_row (f, 2, "sprites: 10");
  gtk_widget_grab_focus (GTK_WIDGET (table));
  rs_test_press (table, "period period");
  assert_selected (f, GAME, SLOW_FRAME);

  rs_test_add_real (f->builder, rs_builder_get_thread (f->builder, GAME), "sprites", 99);
  add_marker (f->builder, GAME, "Frame", "Frame", 990, 1000);
  rs_document_replace_profile (f->document, grown = rs_builder_snapshot (f->builder));
  rs_test_settle (f->window);
  assert_selected (f, GAME, SLOW_FRAME);
  g_assert_cmpuint (rs_table_view_get_selected (table), ==, 2);

  rs_document_set_preview (f->document, (RsRange){ 0, 50 * MS });
  rs_test_settle (f->window);
  g_assert_cmpuint (rs_table_view_get_n_rows (table), ==, 1);
}

static void
test_search (Fixture *f, gconstpointer page)
{
  graphene_rect_t box;

  rs_test_press (f->page, "ctrl+f");
  rs_test_type (f->window, "sprites:<25");
  rs_test_await (g_strcmp0 (rs_view_get_match_summary (f->page), "2 of 7 markers (28.6%)") == 0);
  rs_test_press (f->window, "Return Return");
  assert_selected (f, GAME, LAST_FRAME);
  g_assert_true (rs_marker_chart_locate (rs_test_find (f->page, RS_TYPE_MARKER_CHART),
                                         (RsMarkerRef){ GAME, WAIT }, &box));

  rs_document_set_search_filters (f->document, TRUE);
  rs_test_settle (f->window);
  g_assert_false (rs_marker_chart_locate (rs_test_find (f->page, RS_TYPE_MARKER_CHART),
                                          (RsMarkerRef){ GAME, WAIT }, &box));
  rs_document_set_search (f->document, "nothing like it");
  rs_test_settle (f->window);
  g_assert_nonnull (rs_test_find_label (rs_test_find (f->page, RS_TYPE_EMPTY_PAGE), "nothing like it"));
}

static void
test_statistics_and_network (Fixture *f, gconstpointer page)
{
  click_label (f->page, "Statistics");
  assert_row (f, 0, "3\t1.00 s\t333 ms\t300 ms\t600 ms\t600 ms");
  rs_test_press (f->page, "period Return");
  assert_selected (f, GAME, SLOW_FRAME);
  g_assert_nonnull (rs_test_find (f->page, RS_TYPE_MARKER_CHART));
  g_assert_cmpint (rs_document_get_viewport (f->document).end_ns, <, 800 * MS);

  click_label (f->page, "Network");
  g_assert_cmpstr (rs_view_get_match_summary (f->page), ==, "1 marker");
  rs_test_press (f->page, "0 Down");
  assert_selected (f, GAME, REQUEST);
  rs_test_screenshot (f->window, "markers-network");
}

static void
test_tasks (Fixture *f, gconstpointer page)
{
  g_assert_null (rs_test_find (f->page, RS_TYPE_CHAIN_CHART));
  click_marker (f, DISPATCH, 0);
  g_assert_nonnull (rs_test_find_label (f->page, "2 steps over 480 ms"));
  rs_test_press (f->page, "bracketright");
  assert_selected (f, LOADER, 0);
  g_assert_true (rs_document_has_thread (f->document, GAME));
  rs_test_screenshot (f->window, "markers-chain");
  rs_test_press (f->page, "bracketleft backslash");
  assert_selected (f, GAME, DISPATCH);
  g_assert_cmpint (rs_document_get_viewport (f->document).end_ns, <, 700 * MS);

  click_label (f->page, "Tasks");
  assert_row (f, 0, "70.0 ms\t410 ms");
}

static void
test_summary (Fixture *f, gconstpointer page)
{
  g_autofree char *copied = NULL;

  rs_test_screenshot (f->window, "summary");
  rs_test_press (f->page, "ctrl+c");
  copied = rs_test_read_clipboard (f->page);
  g_assert_nonnull (strstr (copied, "400 ms  game waited for a lock in main › frame"));

  click_label (f->page, "waited for a lock");
  g_assert_false (gtk_widget_get_mapped (GTK_WIDGET (f->page)));
  g_assert_cmpint (rs_document_get_selection (f->document).kind, ==, RS_SELECTION_WAIT);
  g_assert_cmpuint (rs_document_get_selection (f->document).thread, ==, GAME);
  g_assert_true (rs_document_has_thread (f->document, LOADER));
  g_assert_cmpint (rs_document_get_range (f->document).start_ns, ==, 200 * MS);

  /* Threads, range and zoom came with one click, and go with one. */
  rs_test_press (f->window, "alt+Left");
  g_assert_false (rs_document_has_thread (f->document, LOADER));
  g_assert_cmpint (rs_document_get_range (f->document).start_ns, ==, 0);
  rs_test_press (f->window, "alt+Right");

  rs_test_show_page (f->window, "summary");
  rs_test_window_resize (f->window, 800, 1000);
  rs_test_await (gtk_widget_get_width (
                     gtk_widget_get_ancestor (rs_test_find_label (f->page, "simulate"), GTK_TYPE_LIST_BOX))
                 > 700);
  click_label (f->page, "simulate");
  g_assert_cmpstr (rs_call_paths_get_func_name (rs_document_get_paths (f->document),
                                                rs_document_get_selection (f->document).func),
                   ==, "simulate");
  g_assert_cmpint (rs_document_get_range (f->document).start_ns, ==, 0);
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add ("/markers/chart", Fixture, "markers", set_up, test_chart, tear_down);
  g_test_add ("/markers/details", Fixture, "markers", set_up, test_details, tear_down);
  g_test_add ("/markers/table", Fixture, "markers", set_up, test_table, tear_down);
  g_test_add ("/markers/search", Fixture, "markers", set_up, test_search, tear_down);
  g_test_add ("/markers/statistics-and-network", Fixture, "markers", set_up, test_statistics_and_network,
              tear_down);
  g_test_add ("/markers/tasks", Fixture, "markers", set_up, test_tasks, tear_down);
  g_test_add ("/summary/links", Fixture, "summary", set_up, test_summary, tear_down);
  return g_test_run ();
}
