/* A profile's life in the window: recording, saving, exporting, opening, and not being lost. */
#include <glib/gstdio.h>
#include <signal.h>

#include "app/recording/rs-run-history.h"
#include "app/recording/rs-target-picker.h"
#include "app/recording/rs-unsaved-recording.h"
#include "app/rs-export-window.h"
#include "app/rs-start-page.h"
#include "app/stacks/rs-flame-graph.h"
#include "app/timeline/rs-track-chart.h"
#include "formats/rs-export.h"
#include "formats/rs-load.h"
#include "model/analysis/rs-excerpt.h"
#include "model/markers/rs-marker.h"
#include "model/profile/rs-runs.h"
#include "model/stacks/rs-function-list.h"
#include "rs-test-command.h"
#include "rs-test-profiles.h"
#include "rs-test-window.h"

static const char *
get_talker (void)
{
  return g_test_get_filename (G_TEST_BUILT, "app", "talker", NULL);
}

static void
touch (const char *path)
{
  g_assert_true (g_file_set_contents (path, "", 0, NULL));
}

static RsWindow *
record (const char *const *words)
{
  RsWindow *window = rs_test_window_new ();

  rs_window_record (window, rs_run_config_new (words, FALSE, NULL));
  return window;
}

static RsProfile *
get_profile (RsWindow *window)
{
  return rs_document_get_profile (rs_test_get_document (window));
}

static double
get_total (RsWindow *window, const char *name)
{
  RsDocument *document = rs_test_get_document (window);
  RsCallPaths *paths = rs_document_get_paths (document);
  g_autoptr (GArray) rows =
      paths != NULL ? rs_function_list_new (paths, rs_document_get_weights (document)) : NULL;

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    if (g_str_equal (rs_call_paths_get_func_name (paths, g_array_index (rows, RsFunctionRow, i).func), name))
      return g_array_index (rows, RsFunctionRow, i).total;
  return 0;
}

static gboolean
has_marker (const RsProfile *profile, const char *text)
{
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    for (guint32 row = 0; row < profile->threads[thread]->markers.rows.length; row++)
      if (g_strcmp0 (rs_marker_get_string (profile, (RsMarkerRef){ thread, row }, "text"), text) == 0)
        return TRUE;
  return FALSE;
}

static gboolean
output_begins_with (RsWindow *window, const char *expected)
{
  GtkTextView *view = rs_test_find (window, GTK_TYPE_TEXT_VIEW);
  g_autofree char *text = NULL;

  if (view != NULL)
    g_object_get (gtk_text_view_get_buffer (view), "text", &text, NULL);
  return text != NULL && g_str_has_prefix (text, expected);
}

static guint
count_drafts (void)
{
  g_auto (GStrv) drafts = rs_list_unsaved_recordings ();

  return g_strv_length (drafts);
}

static void
respond (RsWindow *window, const char *response)
{
  AdwMessageDialog *dialog;

  rs_test_await ((dialog = rs_test_find_toplevel (ADW_TYPE_MESSAGE_DIALOG)) != NULL);
  g_object_ref (dialog);
  adw_message_dialog_response (dialog, response);
  gtk_window_destroy (GTK_WINDOW (dialog));
  g_object_unref (dialog);
}

static void
discard (RsWindow *window)
{
  rs_test_settle (window);
  gtk_window_close (GTK_WINDOW (window));
  respond (window, "discard");
}

static void
test_launch_select_export_reopen (void)
{
  const char *done = rs_test_app_path ("done"), *exported = rs_test_app_path ("part.json.gz");
  g_autofree char *command = g_strdup_printf ("'%s' '%s'", get_talker (), done), *name = NULL;
  RsWindow *window = rs_test_window_new (), *reopened;
  GtkWidget *tracks, *dialog;
  RsView *flame;
  double whole, part;

  rs_test_check_leaks_early ();
  rs_test_screenshot (window, "start");
  rs_test_type (window, command);
  rs_test_press (window, "Return");
  g_assert_true (rs_window_is_recording (window));
  rs_test_await (get_total (window, "crunch") > 200 * RS_NS_PER_MS);
  rs_test_await (output_begins_with (window, "started\nround 0\n"));
  rs_test_screenshot (window, "recording");
  touch (done);
  rs_test_await (!rs_window_is_recording (window));
  g_assert_true (has_marker (get_profile (window), "round 3"));

  flame = rs_test_show_page (window, "flame");
  rs_test_activate (window, "doc.weight::cpu");
  whole = get_total (window, "crunch");
  tracks = rs_test_find (window, RS_TYPE_TRACK_CHART);
  rs_test_drag (tracks, 500, 25, 1000, 25, NULL);
  part = get_total (window, "crunch");
  g_assert_true (part > 0 && part < whole);

  for (int y = 10; g_strcmp0 (name, "crunch") != 0; y += 15)
    {
      g_assert_cmpint (y, <, 300);
      rs_test_click (flame, 400, y, 1, 1, NULL);
      g_free (name);
      name = rs_selection_dup_name (rs_test_get_document (window));
    }

  rs_test_press (window, "ctrl+shift+e");
  rs_test_await ((dialog = rs_test_find_toplevel (RS_TYPE_EXPORT_WINDOW)) != NULL);
  gtk_switch_set_active (rs_test_find (dialog, GTK_TYPE_SWITCH), TRUE);
  rs_test_screenshot (dialog, "export");
  rs_test_activate (dialog, "export.accept");
  rs_test_choose_file (window, exported);

  reopened = rs_test_window_new ();
  rs_window_open (reopened, exported);
  rs_test_settle (reopened);
  rs_test_activate (reopened, "doc.weight::cpu");
  g_assert_cmpfloat_with_epsilon (get_total (reopened, "crunch"), part, part / 100);
  rs_test_window_close (reopened);

  /* A part is not the recording. */
  discard (window);
  g_assert_cmpuint (count_drafts (), ==, 0);
}

static gboolean
has_pause (const RsProfile *profile)
{
  return profile->gaps.rows.length > 0
         && memchr (profile->gaps.kind, RS_GAP_PAUSED, profile->gaps.rows.length) != NULL;
}

static void
test_steer_and_save (void)
{
  const char *snapshot = rs_test_app_path ("snapshot.ringside"), *saved = rs_test_app_path ("saved.ringside");
  RsWindow *window = record ((const char *[]){ "run", get_talker (), "/never", NULL });
  g_autoptr (RsProfile) partial = NULL, whole = NULL, shown = NULL, with_view = NULL;

  rs_test_await (get_total (window, "crunch") > 0);
  rs_test_press (window, "ctrl+m");
  rs_test_await (has_marker (get_profile (window), "#1"));
  rs_test_press (window, "ctrl+p");
  rs_test_activate (window, "win.snapshot");
  rs_test_choose_file (window, snapshot);
  rs_test_await ((partial = rs_profile_load (snapshot, NULL, NULL)) != NULL);
  g_assert_true (has_marker (partial, "#1"));
  rs_test_activate (window, "win.pause");
  rs_test_await (has_pause (get_profile (window)));

  gtk_window_close (GTK_WINDOW (window));
  respond (window, "stop");
  rs_test_await (!rs_window_is_recording (window));
  shown = rs_profile_ref (get_profile (window));
  g_object_add_weak_pointer (G_OBJECT (window), (gpointer *) &window);
  gtk_window_close (GTK_WINDOW (window));
  respond (window, "save");
  rs_test_choose_file (window, saved);
  rs_test_await (window == NULL);
  whole = rs_profile_load (saved, NULL, NULL);
  with_view = rs_export_prepare (&(RsExport){ .view = rs_profile_get_property (whole, RS_VIEW_PROPERTY) },
                                 shown, &(RsSaveOptions){ RS_FORMAT_CAPTURE }, NULL);
  rs_test_assert_same_profile (whole, with_view);
  g_assert_cmpuint (count_drafts (), ==, 0);
}

static void
test_run_again (void)
{
  RsWindow *window = rs_test_window_new ();
  RsRunConfig *plan =
      rs_run_config_new ((const char *[]){ "run", get_talker (), ".", "3", NULL }, FALSE, NULL);
  g_auto (GStrv) drafts = NULL;

  plan->environment = g_strsplit ("GREETING=<b>&hello", " ", -1);
  rs_window_record (window, plan);
  rs_test_await (!rs_window_is_recording (window) && output_begins_with (window, "<b>&hello"));
  rs_test_await (rs_test_find_label (window, "exited with status 3") != NULL);
  rs_test_press (window, "ctrl+r");
  g_assert_nonnull (rs_window_get_previous_run (window));
  rs_test_await (!rs_window_is_recording (window) && output_begins_with (window, "<b>&hello"));
  discard (window);

  drafts = rs_list_unsaved_recordings ();
  g_assert_cmpuint (g_strv_length (drafts), ==, 1);
  rs_unsaved_recording_discard (rs_unsaved_recording_claim (drafts[0]));
}

static void
await_end (RsWindow *window)
{
  rs_test_await (!rs_window_is_recording (window));
  rs_test_settle (window);
}

static void
discard_drafts (void)
{
  g_auto (GStrv) drafts = rs_list_unsaved_recordings ();

  for (GStrv path = drafts; *path != NULL; path++)
    rs_unsaved_recording_discard (rs_unsaved_recording_claim (*path));
}

static void
test_run_again_keeps_view (void)
{
  RsWindow *window = record ((const char *[]){ "run", "sleep", "0.1", NULL });
  g_autoptr (GVariant) page = NULL;
  g_autofree char *before = NULL, *after = NULL;
  RsDocument *document;
  RsNodeIndex heaviest;
  guint n_transforms;

  await_end (window);
  document = rs_test_get_document (window);
  rs_test_show_page (window, "tree");
  rs_test_activate (window, "doc.weight::wait");
  rs_test_activate (window, "doc.invert");
  rs_call_tree_get_children (rs_document_get_tree (document), RS_NODE_TOP, &heaviest);
  rs_document_select_node (document, heaviest);
  rs_document_transform_selection (document, RS_TRANSFORM_COLLAPSE_RECURSION);
  rs_document_set_search (document, "sleep");
  rs_test_settle (window);
  before = rs_selection_dup_name (document);

  rs_test_activate (window, "win.run-several");
  respond (window, "run");
  await_end (window);
  document = rs_test_get_document (window);
  g_assert_cmpuint (rs_profile_get_runs (get_profile (window))->n_runs, ==, 5);
  page =
      g_action_group_get_action_state (rs_workspace_get_actions (rs_window_get_workspace (window)), "page");
  g_assert_cmpstr (g_variant_get_string (page, NULL), ==, "tree");
  g_assert_cmpuint (rs_document_get_weight (document), ==, RS_WEIGHT_WAIT);
  g_assert_true (rs_document_get_inverted (document));
  g_assert_cmpstr (rs_document_get_search (document), ==, "sleep");
  g_assert_cmpstr (rs_profile_get_func_name (get_profile (window),
                                             rs_document_get_transforms (document, &n_transforms)->func),
                   ==, before);
  g_assert_cmpstr (after = rs_selection_dup_name (document), ==, before);
  discard (window);
  discard_drafts ();
}

static void
test_reopened_command_is_shown (void)
{
  const char *path = rs_test_app_path ("reopened.ringside"), *trace = rs_test_app_path ("it\nran");
  g_auto (RsTestRun) run = rs_test_ringside ("record", "-o", path, "--", "touch", trace);
  RsWindow *window = rs_test_window_new ();

  g_assert_cmpint (run.status, ==, 0);
  g_assert_cmpint (g_unlink (trace), ==, 0);
  rs_window_open (window, path);
  rs_test_settle (window);
  rs_test_activate (window, "win.run-again");
  rs_test_await (rs_test_find_label (rs_test_find_toplevel (ADW_TYPE_MESSAGE_DIALOG), "it\\nran'") != NULL);
  respond (window, "cancel");
  g_assert_false (rs_window_is_recording (window));

  rs_test_activate (window, "win.run-again");
  g_assert_false (g_file_test (trace, G_FILE_TEST_EXISTS));
  respond (window, "run");
  await_end (window);
  g_assert_true (g_file_test (trace, G_FILE_TEST_EXISTS));
  g_assert_nonnull (rs_window_get_previous_run (window));
  discard (window);
}

static void
test_compare_past_runs (void)
{
  const char *const titles[] = { "sleep 0.01", "sleep 0.02", "sleep 0.03" };
  const char *const commands[][5] = { { "run", "--repeat=2", "sleep", "0.01" },
                                      { "run", "sleep", "0.02" },
                                      { "run", "sleep", "0.03" } };
  RsWindow *window = rs_test_window_new ();

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      rs_window_record (window, rs_run_config_new (commands[i], FALSE, NULL));
      await_end (window);
    }
  /* The last run stays on the start page too. */
  rs_window_open (window, "/dev/null");
  rs_test_settle (window);
  rs_test_window_close (window);

  window = rs_test_window_new ();
  g_assert_nonnull (rs_test_find_label (window, "2 runs of"));
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      GtkWidget *row =
          gtk_widget_get_ancestor (rs_test_find_label (window, titles[i]), GTK_TYPE_LIST_BOX_ROW);

      gtk_toggle_button_set_active (
          GTK_TOGGLE_BUTTON (gtk_widget_get_parent (rs_test_find_label (row, i < 2 ? "Before" : "After"))),
          TRUE);
    }
  rs_test_activate (rs_test_find_label (window, "Compare"), "past.compare");
  rs_test_await (rs_test_find_label (window, "3 before, 1 after") != NULL);
  g_assert_nonnull (rs_test_find_label (window, "Elapsed time: "));
  rs_test_window_close (window);
  discard_drafts ();
}

static void
test_forgotten_run_leaves_no_trace (void)
{
  const char *kept = rs_test_app_path ("kept"), *forgotten = rs_test_app_path ("forgotten");
  g_autoptr (GKeyFile) history = NULL;
  g_auto (RsPastRun) run = { 0 };

  rs_run_history_note_start (kept, "make");
  rs_run_history_note_start (forgotten, "login --password secret");
  rs_run_history_forget (forgotten);
  history = rs_run_history_load ();
  g_assert_false (rs_run_history_find (history, forgotten, &run));
  g_assert_true (rs_run_history_find (history, kept, &run));
}

static void
test_attach (void)
{
  const char *done = rs_test_app_path ("attached");
  g_autoptr (GSubprocess) talker =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE, NULL, get_talker (), done, NULL);
  RsWindow *window = rs_test_window_new ();
  GtkWidget *picker;

  rs_test_press (window, "alt+p");
  rs_test_await ((picker = rs_test_find_toplevel (RS_TYPE_TARGET_PICKER)) != NULL);
  rs_test_type (picker, done);
  rs_test_await (rs_test_find_label (picker, g_subprocess_get_identifier (talker)) != NULL);
  rs_test_press (picker, "Return");
  rs_test_await (rs_window_get_workspace (window) == NULL || get_total (window, "crunch") > 0);
  if (rs_window_get_workspace (window) == NULL)
    {
      g_assert_nonnull (rs_test_find (window, RS_TYPE_START_PAGE));
      g_test_skip ("This system does not let one process record another");
      rs_test_window_close (window);
    }
  else
    {
      rs_test_activate (window, "win.stop");
      rs_test_await (!rs_window_is_recording (window));
      discard (window);
    }
  touch (done);
  g_assert_true (g_subprocess_wait_check (talker, NULL, NULL));
}

static gboolean
file_has (const char *path, const char *text)
{
  g_autofree char *contents = NULL;

  return g_file_get_contents (path, &contents, NULL, NULL) && strstr (contents, text) != NULL;
}

static gboolean
is_whole (const char *path)
{
  g_autoptr (RsProfile) profile = rs_profile_load (path, NULL, NULL);

  return profile != NULL && profile->n_processes > 0 && profile->processes[0]->exit_code == 0;
}

static void
test_killed_viewer (void)
{
  const char *done = rs_test_app_path ("survived"), *log = rs_test_app_path ("log");
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_autoptr (GSubprocess) viewer = NULL;
  g_auto (GStrv) drafts = NULL;
  RsWindow *window;

  g_subprocess_launcher_set_stdout_file_path (launcher, log);
  viewer = g_subprocess_launcher_spawn (launcher, NULL, g_getenv ("RINGSIDE_TEST_COMMAND"), "run", "--", "sh",
                                        "-c",
                                        "echo before; while kill -0 \"$(cat \"$0\")\" || test ! -s \"$0\"; "
                                        "do sleep 0.02; done 2>/dev/null; seq 50000; echo after",
                                        done, NULL);
  rs_test_await (file_has (log, "before"));
  g_assert_cmpuint (count_drafts (), ==, 0);
  g_assert_true (g_file_set_contents (done, g_subprocess_get_identifier (viewer), -1, NULL));
  g_subprocess_send_signal (viewer, SIGKILL);
  rs_test_await (file_has (log, "50000\nafter"));

  drafts = rs_list_unsaved_recordings ();
  g_assert_cmpuint (g_strv_length (drafts), ==, 1);
  rs_test_await (is_whole (drafts[0]));
  window = rs_test_window_new ();
  rs_test_screenshot (window, "recovery");
  rs_test_click (rs_test_find_label (window, "echo before; while"), 5, 5, 1, 1, NULL);
  rs_test_await (rs_window_get_workspace (window) != NULL);
  g_assert_cmpuint (get_profile (window)->n_processes, >, 1);
  discard (window);
}

static void
test_failures (void)
{
  RsWindow *window = record ((const char *[]){ "run", "no-such-<program>", NULL });
  const char *path = rs_test_app_path ("a&b.json");

  rs_test_await (rs_test_find_label (window, "no-such-<program>") != NULL && rs_window_is_vacant (window));
  g_assert_cmpuint (count_drafts (), ==, 0);

  g_assert_true (g_file_set_contents (path, "{\"meta\": [", -1, NULL));
  rs_window_open (window, path);
  rs_test_settle (window);
  g_assert_nonnull (rs_test_find_label (window, "a&b.json: "));
  rs_test_click (rs_test_find_label (window, "Go to the Start Page"), 5, 5, 1, 1, NULL);
  rs_test_press (window, "Up");
  g_assert_cmpstr (gtk_editable_get_text (rs_test_find (window, GTK_TYPE_ENTRY)), ==, "'no-such-<program>'");
  rs_test_window_close (window);
}

static void
assert_words (const char *line, const char *expected)
{
  g_auto (GStrv) words = rs_split_command (line, NULL);
  g_autofree char *joined = g_strjoinv ("|", words),
                  *rejoined = rs_join_command ((const char *const *) words);
  g_auto (GStrv) again = rs_split_command (rejoined, NULL);

  g_assert_cmpstr (joined, ==, expected);
  g_assert_cmpstrv (again, words);
}

static void
test_command_lines (void)
{
  assert_words ("sqlite3 :memory: '.read a;b $c.sql' \"it's\" '' -x=1 \\*",
                "sqlite3|:memory:|.read a;b $c.sql|it's||-x=1|*");
  assert_words ("cat *.c | wc", "/bin/sh|-c|cat *.c | wc");
  assert_words ("echo \"$HOME\"", "/bin/sh|-c|echo \"$HOME\"");
  assert_words ("CC=clang make", "/bin/sh|-c|CC=clang make");
  g_assert_null (rs_split_command ("echo 'open", NULL));
}

static void
test_keep_last (void)
{
  RsWindow *window = record (
      (const char *[]){ "run", "--keep-last", "2s", "--", get_talker (), rs_test_app_path ("never"), NULL });

  rs_test_await (output_begins_with (window, "started\nround 0\n"));
  g_assert_nonnull (rs_test_find_label (window, "last 2.00 s"));
  rs_test_await (gtk_progress_bar_get_fraction (rs_test_find (window, GTK_TYPE_PROGRESS_BAR)) >= 0.5);
  rs_test_show_page (window, "flame");
  g_assert_nonnull (rs_test_find_label (window, "the profile appears when the recording stops"));
  rs_test_activate (window, "win.stop");
  rs_test_await (!rs_window_is_recording (window));
  g_assert_cmpuint (get_profile (window)->n_threads, ==, 1);
  rs_test_show_page (window, "flame");
  g_assert_null (rs_test_find_label (window, "No Data Yet"));
  discard (window);
}

static void
test_run_titles (void)
{
  static const char *const lines[][2] = {
    { "~/app 6000", "app" }, { "nice -n 5 make -j2", "make" }, { "N=1 env -i timeout 5s ./run x", "run" },
    { "nice", "nice" },      { "bash -c './app <in'", "app" }, { "ls | wc", "ls" }
  };

  for (guint i = 0; i < G_N_ELEMENTS (lines); i++)
    {
      g_auto (GStrv) command = rs_split_command (lines[i][0], NULL), words = NULL;
      g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
      g_autoptr (RsRunConfig) plan = NULL;

      g_strv_builder_add_many (builder, "run", "--", NULL);
      g_strv_builder_addv (builder, (const char **) command);
      words = g_strv_builder_end (builder);
      plan = rs_run_config_new ((const char *const *) words, FALSE, NULL);
      g_assert_cmpstr (plan->title, ==, lines[i][1]);
    }
}

static void
test_typo_keeps_the_form (void)
{
  RsWindow *window = rs_test_window_new ();

  rs_test_type (window, "mkae");
  rs_test_press (window, "Return");
  rs_test_await (rs_test_find_label (window, "Cannot run “mkae”") != NULL);
  g_assert_cmpstr (
      gtk_editable_get_text (rs_test_find (rs_test_find (window, RS_TYPE_START_PAGE), GTK_TYPE_ENTRY)), ==,
      "mkae");
  rs_test_window_close (window);
}

static gboolean
has_drafts (void)
{
  g_auto (GStrv) drafts = rs_list_unsaved_recordings ();

  return *drafts != NULL;
}

static void
test_keep_last_left_running (void)
{
  const char *done = rs_test_app_path ("done-later");
  RsWindow *window =
      record ((const char *[]){ "run", "--keep-last", "2s", "--", "sh", "-c",
                                "echo started; until [ -e \"$0\" ]; do sleep 0.05; done", done, NULL });

  discard_drafts ();
  rs_test_await (output_begins_with (window, "started"));
  gtk_window_close (GTK_WINDOW (window));
  respond (window, "leave");
  touch (done);
  rs_test_await (has_drafts ());
  discard_drafts ();
}

static void
test_old_file_is_no_recording (void)
{
  const char *path = rs_test_app_path ("old.ringside");
  g_auto (RsTestRun) run = rs_test_ringside ("record", "-o", path, "--", "true");
  RsWindow *window = record ((const char *[]){ "run", "--keep-last", "2s", "-o", path, "--", "mkae", NULL });

  g_assert_cmpint (run.status, ==, 0);
  rs_test_await (rs_test_find_label (window, "Cannot run “mkae”") != NULL);
  rs_test_window_close (window);
}

static void
test_high_status_is_no_signal (void)
{
  RsWindow *window = record ((const char *[]){ "run", "--", "sh", "-c", "exit 255", NULL });

  rs_test_await (rs_test_find_label (window, "exited with status 255") != NULL);
  discard (window);
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add_func ("/session/run-titles", test_run_titles);
  g_test_add_func ("/session/typo-keeps-the-form", test_typo_keeps_the_form);
  g_test_add_func ("/session/run-again", test_run_again);
  g_test_add_func ("/session/run-again-keeps-view", test_run_again_keeps_view);
  g_test_add_func ("/session/reopened-command-is-shown", test_reopened_command_is_shown);
  g_test_add_func ("/session/compare-past-runs", test_compare_past_runs);
  g_test_add_func ("/session/forgotten-run-leaves-no-trace", test_forgotten_run_leaves_no_trace);
  g_test_add_func ("/session/keep-last", test_keep_last);
  g_test_add_func ("/session/attach", test_attach);
  g_test_add_func ("/session/killed-viewer", test_killed_viewer);
  g_test_add_func ("/session/failures", test_failures);
  g_test_add_func ("/session/command-lines", test_command_lines);
  g_test_add_func ("/session/launch-select-export-reopen", test_launch_select_export_reopen);
  g_test_add_func ("/session/steer-and-save", test_steer_and_save);
  g_test_add_func ("/session/keep-last-left-running", test_keep_last_left_running);
  g_test_add_func ("/session/old-file-is-no-recording", test_old_file_is_no_recording);
  g_test_add_func ("/session/high-status-is-no-signal", test_high_status_is_no_signal);
  return g_test_run ();
}
