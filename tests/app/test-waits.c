/* Waits, wakers, the critical path, and the pages of locks and processes. */
#include "stack-fixture.h"

#include "app/listings/rs-job-chart.h"
#include "app/timeline/rs-track-chart-private.h"
#include "model/markers/rs-waits.h"
#include "rs-test-markers.h"
#include "rs-test-story.h"

#define MS RS_NS_PER_MS

enum
{
  MAIN,
  WORKER,
  FLUSHER,
};

/* One second. The main thread waits for a channel of the worker, which waits for the flusher's lock. */
static RsProfile *
make_pipeline (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();

  rs_story_start_process (story, "pipeline", RS_NONE, 0);
  rs_story_start_thread (story, "worker", MAIN, 100);
  rs_story_start_thread (story, "flusher", MAIN, 100);
  rs_story_work (story, MAIN, 100, "main;set_up");
  rs_story_wait (story, MAIN, 700, "main;receive", RS_WAIT_ON_CHANNEL, WORKER);
  rs_story_work (story, MAIN, 200, "main;report");
  rs_story_work (story, WORKER, 100, "work;parse");
  rs_story_wait (story, WORKER, 400, "work;store", RS_WAIT_ON_MUTEX, FLUSHER);
  rs_story_work (story, WORKER, 200, "work;checksum");
  rs_story_work (story, FLUSHER, 500, "flush;write_index");
  rs_builder_get_thread (story, WORKER)->waits.object[0] = rs_builder_intern_string (story, "index_lock", -1);
  rs_builder_get_thread (story, WORKER)->waits.waker_stack[0] =
      rs_test_intern_stack (story, "flush;unlock_index");
  rs_builder_get_thread (story, WORKER)->usage = (RsUsage){ 250 * MS, 50 * MS, 700, 7 };
  rs_thread_add_syscalls (rs_builder_get_thread (story, WORKER), 1000 * MS,
                          rs_builder_intern_string (story, "write", -1), 40, 80 * MS);
  return rs_builder_finish (story, NULL);
}

/* One second, of which a.c and then big.c decide the end. b.c fails beside them. */
static RsProfile *
make_build (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThreadIndex make = rs_story_start_process (story, "make -j2", RS_NONE, 0);
  RsThreadIndex first = rs_story_start_process (story, "cc1 a.c", make, 10);
  RsThreadIndex beside = rs_story_start_process (story, "cc1 b.c", make, 10);
  RsThreadIndex last = rs_story_start_process (story, "cc1 big.c", make, 310);

  rs_story_work (story, make, 10, "main;plan");
  rs_story_wait (story, make, 290, "main;reap", RS_WAIT_ON_CHILD, first);
  rs_story_work (story, make, 10, "main;plan");
  rs_story_wait (story, make, 680, "main;reap", RS_WAIT_ON_CHILD, last);
  rs_story_work (story, make, 10, "main;finish");
  rs_story_work (story, first, 290, "main;compile");
  rs_story_work (story, beside, 400, "main;compile");
  rs_story_work (story, last, 680, "main;compile");
  rs_builder_peek (story)->processes[beside]->exit_code = 2;
  return rs_builder_finish (story, NULL);
}

static const RsTrackRow *
find_row (RsTrackChart *chart, RsTrackKind kind, RsThreadIndex thread)
{
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (chart->list, &n_rows);

  for (guint i = 0; i < n_rows; i++)
    if (rows[i].track->kind == kind && rows[i].track->thread == thread)
      return &rows[i];
  g_assert_not_reached ();
}

static double
get_x (gpointer chart, gint64 time_ms)
{
  RsAxis axis = rs_chart_get_axis (chart);

  return rs_axis_get_x (&axis, time_ms * MS);
}

/* Whether @color is anywhere in the row's column of pixels at that time. */
static gboolean
shows_color (RsTrackChart *chart, const RsTrackRow *row, gint64 time_ms, const GdkRGBA *color)
{
  g_autoptr (GdkTexture) texture = rs_test_render (chart);
  gsize width = gdk_texture_get_width (texture);
  g_autofree guint32 *pixels = g_new (guint32, width * gdk_texture_get_height (texture));

  gdk_texture_download (texture, (guchar *) pixels, width * sizeof *pixels);
  for (int y = row->top; y < row->top + row->height; y++)
    {
      guint32 pixel = pixels[y * width + (gsize) get_x (chart, time_ms)];

      if (ABS ((int) (pixel >> 16 & 255) - (int) (color->red * 255)) < 4
          && ABS ((int) (pixel >> 8 & 255) - (int) (color->green * 255)) < 4
          && ABS ((int) (pixel & 255) - (int) (color->blue * 255)) < 4)
        return TRUE;
    }
  return FALSE;
}

static void
assert_critical (RsTrackChart *chart, gint64 time_ms, RsThreadIndex expected)
{
  for (RsThreadIndex thread = MAIN; thread <= FLUSHER; thread++)
    g_assert_cmpint (
        shows_color (chart, find_row (chart, RS_TRACK_THREAD, thread), time_ms, &rs_palette_get ()->critical),
        ==, thread == expected);
}

static void
test_critical_path (void)
{
  RsWindow *window = get_window (open_page (make_pipeline (), "flame"));
  RsTrackChart *chart = rs_test_find (window, RS_TYPE_TRACK_CHART);

  assert_critical (chart, 50, MAIN);
  assert_critical (chart, 400, FLUSHER);
  assert_critical (chart, 700, WORKER);
  assert_critical (chart, 900, MAIN);
  rs_document_set_viewport (rs_test_get_document (window), (RsRange){ 598 * MS, 602 * MS });
  rs_test_settle (window);
  assert_critical (chart, 599, FLUSHER);
  assert_critical (chart, 601, WORKER);

  rs_test_activate (window, "doc.weight::critical");
  assert_holds (
      rs_table_view_get_row_text (find_table (rs_test_show_page (window, "functions"), "Functions"), 0),
      "500 ms\t50.0%");
  rs_test_window_close (window);
}

static void
test_wakers (void)
{
  RsWindow *window = get_window (open_page (make_pipeline (), "flame"));
  RsTrackChart *chart = rs_test_find (window, RS_TYPE_TRACK_CHART);

  rs_test_hover (chart, get_x (chart, 400), find_row (chart, RS_TRACK_THREAD, WORKER)->top + 30);
  assert_holds (dup_tip (chart), "Waiting for a lock\nDuration\t400 ms");
  assert_holds (dup_tip (chart), "Kind\tmutex\nObject\tindex_lock");
  assert_holds (dup_tip (chart), "Waker\tflusher (12)");
  assert_holds (dup_tip (chart), "Waker’s stack\tunlock_index");

  rs_test_click (chart, get_x (chart, 400), find_row (chart, RS_TRACK_THREAD, MAIN)->top + 30, 1, 1, NULL);
  assert_selected (chart, "Waiting for a channel");
  rs_test_press (window, "k");
  assert_selected (chart, "worker until it woke pipeline");
  assert_holds (rs_selection_dup_figures (rs_test_get_document (window)), "200 ms from 0.6");
  rs_test_press (window, "k");
  assert_selected (chart, "Waiting for a lock");
  rs_test_press (window, "k k F9");
  assert_selected (chart, "flusher until it woke worker");
  rs_test_await (rs_test_find_label (window, "index_lock") != NULL);
  rs_test_press (window, "shift+k shift+k");
  assert_selected (chart, "worker until it woke pipeline");
  rs_test_press (window, "shift+k shift+k");
  assert_selected (chart, "Waiting for a channel");

  replace_profile (chart, rs_story_generate_turns (0, RS_WAIT_ON_MUTEX));
  g_assert_cmpint (rs_document_get_selection (rs_test_get_document (window)).kind, ==, RS_SELECTION_NONE);
  rs_test_window_close (window);
}

static void
test_locks (void)
{
  RsView *page = open_page (make_pipeline (), "waits");
  RsWindow *window = get_window (page);
  RsDocument *document = rs_view_get_document (page);
  RsTableView *table = find_table (page, "Locks");

  assert_text (rs_table_view_get_row_text (table, 0), "index_lock work › store\t400 ms\t1\t400 ms\t1\t1");
  assert_holds (dup_cell (table, 1, 0), "worker (11) waited in");
  assert_holds (dup_cell (table, 2, 0), "flusher (12) held it");
  rs_document_set_preview (document, (RsRange){ 500 * MS, 900 * MS });
  rs_test_settle (window);
  assert_text (dup_cell (table, 0, 1), "100 ms");

  /* What the row leads to must not stay hidden. */
  rs_document_add_transform (document, &(RsTransform){ .kind = RS_TRANSFORM_FOCUS_FUNCTION, .func = 0 });
  rs_test_click (table, 200, 34, 1, 2, NULL);
  g_assert_false (gtk_widget_get_mapped (GTK_WIDGET (page)));
  assert_selected (page, "Waiting for a lock");
  g_assert_null (rs_test_find_label (window, "No Stacks"));
  g_assert_cmpint (rs_document_get_range (document).start_ns, ==, 200 * MS);

  rs_test_activate (window, "doc.page::processes/threads");
  assert_holds (rs_table_view_get_row_text (find_table (window, "Threads"), 0), "flusher");
  assert_holds (dup_column (find_table (window, "Threads"), 7), "707");
  rs_document_clear_preview (document);
  rs_test_activate (window, "doc.page::processes/syscalls");
  assert_text (rs_table_view_get_row_text (find_table (window, "System Calls"), 0),
               "write\t40\t80.0 ms\t2.00 ms");
  rs_test_window_close (window);
}

static void
test_processes (void)
{
  RsView *page = open_page (make_build (), "processes");
  RsWindow *window = get_window (page);
  RsDocument *document = rs_view_get_document (page);
  RsTableView *table = find_table (page, "Processes");
  RsJobChart *jobs = rs_test_find (page, RS_TYPE_JOB_CHART);

  g_assert_false (rs_workspace_show_page (rs_window_get_workspace (window), "waits"));
  assert_text (dup_column (table, 0), "make cc1 big.c cc1 b.c cc1 a.c");
  assert_text (dup_column (table, 5), "30.0 ms 680 ms  290 ms");
  rs_table_view_set_sort (table, 11, TRUE);
  g_signal_emit_by_name (table, "sort-changed");
  rs_test_settle (window);
  assert_text (dup_cell (table, 0, 0), "cc1 b.c");

  rs_test_hover (jobs, get_x (jobs, 700), 46);
  assert_holds (dup_tip (page), "cc1 big.c");
  assert_holds (dup_tip (page), "Critical\t680 ms");
  rs_test_click (jobs, get_x (jobs, 700), 46, 1, 1, NULL);
  assert_text (dup_cell (table, rs_table_view_get_selected (table), 0), "cc1 big.c");

  rs_document_set_search (document, "A.c, b.c");
  rs_document_set_search_filters (document, TRUE);
  rs_test_settle (window);
  assert_text (dup_column (table, 0), "cc1 b.c cc1 a.c");
  rs_test_window_close (window);
}

static void
test_frames_and_turns (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThread *thread = rs_builder_get_thread (story, rs_story_start_process (story, "editor", RS_NONE, 0));
  RsView *page;
  RsTrackChart *chart;
  const RsTrackRow *row;

  rs_story_work (story, MAIN, 500, "main;load");
  rs_story_work (story, MAIN, 500, "main;draw");
  rs_test_add_marker (story, thread, "Event loop turn", rs_test_add_type (story, RS_LOOP_TURN_TYPE),
                      (RsRange){ 100 * MS, 400 * MS });
  rs_test_add_marker (story, thread, "Frame", RS_NONE, (RsRange){ 500 * MS, 510 * MS });
  rs_test_add_marker (story, thread, "Frame", RS_NONE, (RsRange){ 700 * MS, 760 * MS });
  page = open_page (rs_builder_finish (story, NULL), "waits");
  assert_holds (rs_table_view_get_row_text (find_table (page, "Event Loops"), 0),
                "load\t300 ms\t100 ms\teditor");

  chart = rs_test_find (get_window (page), RS_TYPE_TRACK_CHART);
  row = find_row (chart, RS_TRACK_FRAMES, MAIN);
  g_assert_true (shows_color (chart, row, 505, &rs_palette_get ()->strong[RS_COLOR_GREEN]));
  g_assert_true (shows_color (chart, row, 730, &rs_palette_get ()->strong[RS_COLOR_RED]));
  rs_test_hover (chart, get_x (chart, 730), row->top + 20);
  assert_holds (dup_tip (page), "Duration\t60.0 ms");
  assert_holds (dup_tip (page), "Missed frames\t1");
  assert_holds (dup_tip (page), "First frame after\t510 ms");
  rs_test_window_close (get_window (page));
}

static void
test_narrow_window (void)
{
  static const char *const pages[] = { "summary", "tree", "functions", "stacks", "waits", "processes" };
  RsWindow *window = get_window (open_page (make_pipeline (), "flame"));

  rs_test_window_resize (window, 480, 700);
  for (guint i = 0; i < G_N_ELEMENTS (pages); i++)
    {
      GtkWidget *page = GTK_WIDGET (rs_test_show_page (window, pages[i]));

      /* The bars adapt a frame after the window has got its new size. */
      rs_test_await (gtk_widget_get_width (page) <= 480);
    }
  rs_test_window_close (window);
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add_func ("/waits/critical-path", test_critical_path);
  g_test_add_func ("/waits/wakers", test_wakers);
  g_test_add_func ("/waits/locks", test_locks);
  g_test_add_func ("/waits/processes", test_processes);
  g_test_add_func ("/waits/frames-and-turns", test_frames_and_turns);
  g_test_add_func ("/waits/narrow-window", test_narrow_window);
  return g_test_run ();
}
