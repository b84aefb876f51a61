/* Drives the real window for bench_viewer.py, and prints a line of "name<TAB>value" for each figure.
 *
 *   drive-viewer charts FILE     frames and queries, in milliseconds
 *   drive-viewer scaled FILE SOCKET  frames in a window that fills the output of a Wayland compositor
 *   drive-viewer start FILE      from starting a process to its first complete frame
 *   drive-viewer live CMD...     the viewer's share of a core while it records, and its frames */
#include <math.h>
#include <stdio.h>

#include "app/chart/rs-chart.h"
#include "app/rs-application.h"
#include "app/table/rs-table-view.h"
#include "app/timeline/rs-track-chart.h"
#include "app/widgets/rs-pixel-grid.h"
#include "rs-test-window.h"

#define WIDTH 1600
#define HEIGHT 900
#define ZOOM_LEVELS 16
#define N_REPEATS 5

static GArray *frames_ms;
static gint64 frame_start_us, handling_us;

static void
on_before_paint (void)
{
  frame_start_us = g_get_monotonic_time ();
}

/* A frame is the handling of its input, then layout, painting and rendering. */
static void
on_after_paint (void)
{
  double frame_ms = (g_get_monotonic_time () - frame_start_us + handling_us) / 1000.0;

  handling_us = 0;
  g_array_append_val (frames_ms, frame_ms);
}

static RsWindow *
time_frames (RsWindow *window)
{
  GdkFrameClock *clock = gtk_widget_get_frame_clock (GTK_WIDGET (window));

  frames_ms = g_array_new (FALSE, FALSE, sizeof (double));
  g_signal_connect (clock, "before-paint", G_CALLBACK (on_before_paint), NULL);
  g_signal_connect (clock, "after-paint", G_CALLBACK (on_after_paint), NULL);
  return window;
}

static RsWindow *
new_timed_window (void)
{
  RsWindow *window = rs_test_window_new ();

  rs_test_window_resize (window, WIDTH, HEIGHT);
  return time_frames (window);
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static double
get_percentile (GArray *values, double share)
{
  g_array_sort (values, compare_doubles);
  return g_array_index (values, double, (guint) ceil (share * values->len) - 1);
}

static void
print_frames (const char *name)
{
  printf ("%s p50\t%.2f\n", name, get_percentile (frames_ms, 0.5));
  printf ("%s p99\t%.2f\n", name, get_percentile (frames_ms, 0.99));
}

/* ---- Charts ---- */

/* At every level of zoom, in and out again: one step of zoom, one of panning and one of hovering. */
static void
time_chart (RsWindow *window, RsChart *chart, const char *name)
{
  double height = gtk_widget_get_height (GTK_WIDGET (chart));

  g_array_set_size (frames_ms, 0);
  for (int step = 0; step < 2 * ZOOM_LEVELS * 4; step++)
    {
      gint64 start_us = g_get_monotonic_time ();

      if (step % 4 == 3)
        rs_chart_zoom (chart, step < ZOOM_LEVELS * 4 ? 1.7 : 1 / 1.7, WIDTH * 0.55, 0);
      else if (step % 4 == 1)
        rs_chart_hover (chart, 300 + step * 37 % (WIDTH - 400), fmod (30 + step * 13, height));
      else
        rs_chart_zoom (chart, 1, 0, step % 4 == 0 ? 45 : -40);
      handling_us = g_get_monotonic_time () - start_us;
      rs_test_await_frame (chart);
    }
  print_frames (name);
  rs_chart_step_zoom (chart, 0);
  rs_test_settle (window);
}

/* ---- Queries ---- */

static void
ask_range (RsWindow *window, int repeat)
{
  RsDocument *document = rs_test_get_document (window);
  RsRange bounds = rs_document_get_bounds (document);
  gint64 margin_ns = (bounds.end_ns - bounds.start_ns) / 100 * (repeat + 1);

  rs_document_set_preview (document, (RsRange){ bounds.start_ns + margin_ns, bounds.end_ns - margin_ns });
}

static void
ask_inversion (RsWindow *window, int repeat)
{
  rs_document_set_inverted (rs_test_get_document (window), TRUE);
}

static void
ask_transform (RsWindow *window, int repeat)
{
  RsCallTree *tree = rs_document_get_tree (rs_test_get_document (window));
  RsNodeIndex root = RS_NODE_TOP;

  rs_call_tree_get_children (tree, RS_NODE_TOP, &root);
  rs_document_add_transform (
      rs_test_get_document (window),
      &(RsTransform){ RS_TRANSFORM_MERGE_FUNCTION, rs_call_tree_get_node (tree, root).func });
}

static void
ask_search (RsWindow *window, int repeat)
{
  rs_document_set_search (rs_test_get_document (window),
                          (const char *[]){ "1", "e", "on", "2", "a" }[repeat % 5]);
}

static void
ask_sort (RsWindow *window, int repeat)
{
  RsTableView *table =
      rs_test_find (rs_workspace_get_page (rs_window_get_workspace (window)), RS_TYPE_TABLE_VIEW);

  rs_table_view_set_sort (table, repeat % 2 ? 0 : 3, FALSE);
  g_signal_emit_by_name (table, "sort-changed");
}

/* Until every view has its result and has painted it. */
static void
time_query (RsWindow *window, const char *name, void (*ask) (RsWindow *window, int repeat))
{
  g_autoptr (GArray) times_ms = g_array_new (FALSE, FALSE, sizeof (double));
  RsDocument *document = rs_test_get_document (window);

  for (int repeat = 0; repeat < N_REPEATS; repeat++)
    {
      gint64 start_us = g_get_monotonic_time ();
      double time_ms;

      ask (window, repeat);
      rs_test_settle (window);
      time_ms = (g_get_monotonic_time () - start_us) / 1000.0;
      g_array_append_val (times_ms, time_ms);

      rs_document_set_search (document, "");
      rs_document_clear_preview (document);
      rs_document_set_inverted (document, FALSE);
      rs_document_clear_filters (document);
      rs_test_settle (window);
      g_usleep (20 * G_TIME_SPAN_MILLISECOND);
    }
  printf ("%s\t%.1f\n", name, get_percentile (times_ms, 0.5));
}

static void
time_charts (RsWindow *window, const char *path)
{
  static const char *const pages[] = { "flame", "stacks", "markers" };

  rs_window_open (window, path);
  rs_test_settle (window);
  rs_test_activate (window, "doc.all-threads");
  for (guint i = 0; i < G_N_ELEMENTS (pages); i++)
    time_chart (window, rs_test_find (rs_test_show_page (window, pages[i]), RS_TYPE_CHART), pages[i]);
  rs_test_show_page (window, "tree");
  time_chart (window, rs_test_find (window, RS_TYPE_TRACK_CHART), "timeline");
}

static void
drive_scaled (const char *path)
{
  RsWindow *window = time_frames (rs_test_window_new ());

  time_charts (window, path);
  printf ("scale\t%.2f\n", rs_widget_get_device_scale (window));
}

static void
drive_charts (const char *path)
{
  RsWindow *window = new_timed_window ();

  time_charts (window, path);
  time_query (window, "range", ask_range);
  time_query (window, "inversion", ask_inversion);
  time_query (window, "transform", ask_transform);
  time_query (window, "search", ask_search);
  rs_test_show_page (window, "functions");
  time_query (window, "sort", ask_sort);
}

/* ---- Starting ---- */

static void
exit_if_complete (RsWindow *window)
{
  if (rs_window_get_workspace (window) != NULL
      && gtk_widget_get_width (GTK_WIDGET (rs_window_get_workspace (window))) > 0
      && rs_document_get_tree (rs_test_get_document (window)) != NULL)
    {
      printf ("%" G_GINT64_FORMAT "\n", g_get_monotonic_time ());
      fflush (stdout);
      _exit (0);
    }
}

static void
on_window_realized (GtkWidget *window)
{
  g_signal_connect_swapped (gtk_widget_get_frame_clock (window), "after-paint", G_CALLBACK (exit_if_complete),
                            window);
}

static void
on_window_added (GtkApplication *application, GtkWindow *window)
{
  gtk_window_set_default_size (window, WIDTH, HEIGHT);
  g_signal_connect (window, "realize", G_CALLBACK (on_window_realized), NULL);
}

/* The viewer's own main (), but it says when the first chart is there. */
static int
be_viewer (int argc, char **argv)
{
  g_autoptr (RsApplication) application = rs_application_new ();

  alarm (60);
  g_signal_connect (application, "window-added", G_CALLBACK (on_window_added), NULL);
  return g_application_run (G_APPLICATION (application), argc, argv);
}

static void
time_start (char *program, char *path)
{
  g_autoptr (GArray) times_ms = g_array_new (FALSE, FALSE, sizeof (double));

  for (int repeat = 0; repeat < N_REPEATS; repeat++)
    {
      gint64 start_us = g_get_monotonic_time ();
      g_autofree char *output = NULL;
      double time_ms;

      g_spawn_sync (NULL, (char *[]){ program, "viewer", path, NULL }, NULL, 0, NULL, NULL, &output, NULL,
                    NULL, NULL);
      g_assert_true (output != NULL && *output != '\0');
      time_ms = (g_ascii_strtoll (output, NULL, 10) - start_us) / 1000.0;
      g_array_append_val (times_ms, time_ms);
    }
  printf ("start\t%.1f\n", get_percentile (times_ms, 0.5));
}

/* ---- Recording ---- */

static void
time_live (char **words)
{
  RsWindow *window = new_timed_window ();
  gint64 start_us, end_us;
  clock_t start_cpu, end_cpu;

  rs_window_record (window, rs_run_config_new ((const char *const *) words, FALSE, NULL));
  start_us = g_get_monotonic_time ();
  rs_test_await (g_get_monotonic_time () - start_us > G_USEC_PER_SEC);

  g_array_set_size (frames_ms, 0);
  start_us = end_us = g_get_monotonic_time ();
  start_cpu = end_cpu = clock ();
  while (end_us - start_us < 5 * G_USEC_PER_SEC && rs_window_is_recording (window))
    {
      g_main_context_iteration (NULL, TRUE);
      end_us = g_get_monotonic_time ();
      end_cpu = clock ();
    }
  printf ("core\t%.1f\n",
          100.0 * (end_cpu - start_cpu) / CLOCKS_PER_SEC * G_USEC_PER_SEC / (end_us - start_us));
  print_frames ("frame");
  rs_test_activate (window, "win.stop");
  rs_test_await (!rs_window_is_recording (window));
}

int
main (int argc, char **argv)
{
  if (argc < 3)
    g_error (
        "Usage: drive-viewer charts|start FILE, drive-viewer scaled FILE SOCKET, or drive-viewer live CMD…");
  if (g_str_equal (argv[1], "viewer"))
    return be_viewer (argc - 1, argv + 1);

  g_setenv ("LC_ALL", "C.UTF-8", TRUE);
  if (g_str_equal (argv[1], "scaled") && argc > 3)
    {
      rs_test_app_start_on_wayland (argv[3]);
      drive_scaled (argv[2]);
      return 0;
    }
  rs_test_app_start ();
  if (g_str_equal (argv[1], "charts"))
    drive_charts (argv[2]);
  else if (g_str_equal (argv[1], "start"))
    time_start (argv[0], argv[2]);
  else
    time_live (argv + 1);
  return 0;
}
