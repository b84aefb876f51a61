/* Handing a profile over: the saved view, notes, and saving them. */
#include "app/rs-window.h"
#include "app/workspace/rs-kept-view.h"
#include "app/workspace/rs-note-strip.h"
#include "app/workspace/rs-summary-page.h"
#include "formats/rs-export.h"
#include "formats/rs-load.h"
#include "rs-test-story.h"
#include "rs-test-window.h"

#define MS RS_NS_PER_MS

static RsProfile *
make_profile (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThreadIndex main_thread = rs_story_start_process (story, "app", RS_NONE, 0);
  RsMarker marker = RS_MARKER_INIT (rs_builder_intern_string (story, "request", -1));

  rs_story_work (story, main_thread, 100, "main;parse;lex");
  for (guint i = 0; i < 2; i++)
    {
      RsThreadIndex worker = rs_story_start_thread (story, "worker", main_thread, 0);

      rs_story_work (story, worker, 40, "run;wrap;draw;fill");
      rs_story_wait (story, worker, 20, "run;wrap;draw;lock", RS_WAIT_ON_MUTEX, main_thread);
      rs_story_work (story, worker, 40, "run;log");
    }
  marker.start_ns = marker.end_ns = 30 * MS;
  rs_thread_add_marker (rs_builder_get_thread (story, 2), &marker);
  return rs_builder_finish (story, NULL);
}

static const char *
write_file (const char *name, const char *view)
{
  const char *path = rs_test_app_path (name);
  g_autoptr (RsProfile) profile = make_profile ();
  RsSaveOptions options = { rs_format_for_path (name) };
  g_autoptr (RsProfile) prepared = rs_export_prepare (&(RsExport){ .view = view }, profile, &options, NULL);

  g_assert_true (rs_profile_save (prepared, path, &options, NULL));
  return path;
}

static RsWindow *
open_file (const char *path)
{
  RsWindow *window = rs_test_window_new ();

  rs_window_open (window, path);
  rs_test_await (rs_window_get_workspace (window) != NULL);
  rs_test_settle (window);
  return window;
}

static RsFuncIndex
find_func (RsDocument *document, const char *name)
{
  g_autofree RsFuncIndex *func =
      rs_profile_find_func_keys (rs_document_get_profile (document), &(RsFuncKey){ name, "", "" }, 1);

  return *func;
}

static char *
dup_view (RsWindow *window)
{
  return rs_workspace_dup_view (rs_window_get_workspace (window), RS_KEEP_ALL);
}

static void
assert_reopens (RsWindow *window, const char *path)
{
  g_autofree char *before = dup_view (window), *after = NULL;

  rs_test_activate (window, "win.save");
  rs_test_window_close (window);
  window = open_file (path);
  after = dup_view (window);
  g_assert_cmpstr (after, ==, before);
  rs_test_window_close (window);
}

static void
test_view (void)
{
  const char *path = write_file ("view.ringside", NULL), *converted = rs_test_app_path ("view.json");
  RsWindow *window = open_file (path);
  RsDocument *document = rs_test_get_document (window);
  RsFuncIndex fill = find_func (document, "fill");
  g_autoptr (RsProfile) saved = NULL;

  g_assert_true (RS_IS_SUMMARY_PAGE (rs_workspace_get_page (rs_window_get_workspace (window))));
  rs_test_show_page (window, "tree");
  rs_document_set_threads (document, (RsThreadIndex[]){ 2 }, 1);
  rs_document_commit_range (document, (RsRange){ 10 * MS, 90 * MS });
  rs_document_set_viewport (document, (RsRange){ 15 * MS, 80 * MS });
  rs_document_set_preview (document, (RsRange){ 20 * MS, 70 * MS });
  rs_document_set_weight (document, RS_WEIGHT_WALL);
  rs_document_set_frames (document, RS_FRAMES_OWN);
  rs_document_set_inverted (document, TRUE);
  rs_document_add_transform (document,
                             &(RsTransform){ RS_TRANSFORM_MERGE_FUNCTION, find_func (document, "wrap") });
  rs_document_set_search_filters (document, TRUE);
  rs_document_set_search (document, "draw,\"\x1f");
  rs_test_settle (window);
  rs_document_select_node (document, rs_call_tree_find_path (rs_document_get_tree (document), &fill, 1));
  rs_document_set_code_view (document, RS_CODE_VIEW_INSTRUCTIONS);
  rs_document_set_source (document, fill);
  assert_reopens (window, path);

  saved = rs_profile_load (path, NULL, NULL);
  g_assert_true (rs_profile_save (saved, converted, &(RsSaveOptions){ RS_FORMAT_PROCESSED }, NULL));
  window = open_file (converted);
  document = rs_test_get_document (window);
  g_assert_true (rs_document_has_thread (document, 2) && !rs_document_has_thread (document, 1));
  g_assert_cmpfloat (rs_call_tree_get_node (rs_document_get_tree (document), RS_NODE_TOP).total, ==, 40 * MS);
  g_assert_cmpint (rs_document_get_selection (document).kind, ==, RS_SELECTION_NODE);
  g_assert_cmpuint (rs_document_get_source (document), ==, find_func (document, "fill"));
  rs_test_window_close (window);
}

static void
test_selected_events (void)
{
  const char *path = write_file ("events.ringside", NULL);
  RsWindow *window = open_file (path);

  rs_test_activate (window, "doc.page::markers/list");
  rs_document_select_marker (rs_test_get_document (window), 2, 0);
  assert_reopens (window, path);

  window = open_file (path);
  rs_test_activate (window, "doc.page::processes/threads");
  rs_document_select_wake (rs_test_get_document (window), (RsWaitRef){ 1, 0 });
  assert_reopens (window, path);
}

static void
test_unfit_views (void)
{
  g_autofree char *opening = g_strnfill (3000, '['), *closing = g_strnfill (3000, ']');
  g_autofree char *deep = g_strconcat ("{'ranges':", opening, closing, "}", NULL);
  const char *views[] = {
    "7",
    deep,
    "{'page':'none/"
    "\\ud800\\u0041','weight':'bytes','threads':[{'index':99,'name':'x'}],'frames':1,'source':5,"
    "'ranges':[{'start':-9223372036854775808,'end':9223372036854775807},{'start':5,'end':1e300}],"
    "'viewport':{'start':-9223372036854775808,'end':9223372036854775807},'flame':{'path':[],'start':1,'end':"
    "1},"
    "'selection':{'kind':'span','depth':7,'threads':[{'name':'worker','process':'app'}]}}",
    "{'functions':[{'collapsed':0},{'name':'gone'},{'name':'lex'}],'source':0,'selection':{'kind':'node','"
    "path':[0]},"
    "'transforms':[{'kind':'collapse-library','function':2},{'kind':'focus-function','function':0},"
    "{'kind':'drop-function','function':1},{'kind':'merge-node','function':2,'path':[]},{'kind':'new'},"
    "{'kind':'focus-category','category':'gone'},{'kind':'focus-subtree','function':2,'path':[2,-1]}]}",
  };
  RsWindow *window = open_file (write_file ("unfit.ringside", NULL));
  g_autofree char *plain = dup_view (window);

  for (guint i = 0; i < G_N_ELEMENTS (views); i++)
    {
      g_autofree char *view = g_strdelimit (g_strdup (views[i]), "'", '"'), *shown = NULL;

      rs_window_open (window, write_file ("unfit.ringside", view));
      rs_test_await (rs_window_get_workspace (window) != NULL);
      rs_test_settle (window);
      shown = dup_view (window);
      g_assert_cmpstr (shown, ==, plain);
    }
  rs_test_window_close (window);
}

static AdwMessageDialog *
await_dialog (void)
{
  AdwMessageDialog *dialog;

  rs_test_await ((dialog = rs_test_find_toplevel (ADW_TYPE_MESSAGE_DIALOG)) != NULL
                 && gtk_widget_get_mapped (GTK_WIDGET (dialog)));
  return dialog;
}

static void
respond (const char *response)
{
  AdwMessageDialog *dialog = g_object_ref (await_dialog ());

  adw_message_dialog_response (dialog, response);
  gtk_window_destroy (GTK_WINDOW (dialog));
  g_object_unref (dialog);
}

static void
write_note (RsWindow *window, const char *action, const char *text)
{
  rs_test_activate (window, action);
  gtk_editable_set_text (rs_test_find (await_dialog (), GTK_TYPE_ENTRY), text);
  respond ("accept");
  rs_test_settle (window);
}

static void
test_notes (void)
{
  const char *path = write_file ("notes.ringside", NULL);
  RsWindow *window = open_file (path);
  RsDocument *document = rs_test_get_document (window);
  RsRange preview;

  rs_document_set_preview (document, (RsRange){ 20 * MS, 70 * MS });
  write_note (window, "doc.add-note", "first <b>&");
  g_assert_nonnull (rs_test_find (window, RS_TYPE_NOTE_STRIP));
  g_assert_nonnull (rs_test_find_label (window, "first <b>&"));
  rs_document_clear_preview (document);
  rs_document_select_function (document, find_func (document, "lex"));
  write_note (window, "doc.add-note", "second");
  write_note (window, "doc.edit-note", "cache it");
  g_assert_cmpstr (
      rs_func_notes_get (rs_document_get_func_notes (document), find_func (document, "lex"))->text, ==,
      "cache it");
  rs_document_clear_selection (document);
  write_note (window, "doc.add-note", "third");
  g_assert_cmpint (rs_document_get_notes (document)->notes[1].pin, ==, RS_PIN_MOMENT);
  rs_test_screenshot (window, "notes");
  rs_test_activate (window, "doc.remove-note");
  g_assert_true (g_str_has_prefix (gtk_window_get_title (GTK_WINDOW (window)), "•"));

  g_object_add_weak_pointer (G_OBJECT (window), (gpointer *) &window);
  gtk_window_close (GTK_WINDOW (window));
  respond ("save");
  rs_test_await (window == NULL);

  window = open_file (path);
  document = rs_test_get_document (window);
  g_assert_cmpuint (rs_document_get_notes (document)->n_notes, ==, 2);
  g_assert_false (rs_document_has_unsaved_notes (document));
  rs_test_click (rs_test_find_label (window, "first <b>&"), 5, 5, 1, 1, NULL);
  g_assert_true (rs_document_get_preview (document, &preview));
  g_assert_cmpint (preview.end_ns, ==, 70 * MS);
  rs_test_press (window, "j");
  g_assert_cmpuint (rs_document_get_selection (document).func, ==, find_func (document, "lex"));
  rs_test_press (window, "ctrl+Delete");
  g_assert_cmpuint (rs_document_get_notes (document)->n_notes, ==, 1);

  g_object_add_weak_pointer (G_OBJECT (window), (gpointer *) &window);
  gtk_window_close (GTK_WINDOW (window));
  respond ("discard");
  rs_test_await (window == NULL);
}

/* The other tool's file stays as it is. */
static void
test_other_format (void)
{
  const char *path = write_file ("other.trace", NULL), *capture = rs_test_app_path ("other.ringside");
  RsWindow *window = open_file (path);
  g_autofree char *before = NULL, *after = NULL;

  rs_test_check_leaks_early ();
  rs_test_show_page (window, "functions");
  rs_document_select_function (rs_test_get_document (window),
                               find_func (rs_test_get_document (window), "lex"));
  write_note (window, "doc.add-note", "cache it");
  before = dup_view (window);
  g_object_add_weak_pointer (G_OBJECT (window), (gpointer *) &window);
  gtk_window_close (GTK_WINDOW (window));
  respond ("save");
  rs_test_choose_file (window, capture);
  rs_test_await (window == NULL);

  window = open_file (capture);
  after = dup_view (window);
  g_assert_cmpstr (after, ==, before);
  g_assert_cmpuint (rs_document_get_chosen_note (rs_test_get_document (window)), ==, 0);

  /* A file that has been recorded anew is not replaced without asking. */
  write_file ("other.ringside", "{}");
  gtk_widget_activate_action (GTK_WIDGET (window), "win.save", NULL);
  rs_test_choose_file (window, rs_test_app_path ("elsewhere.ringside"));
  rs_test_await (g_str_equal (gtk_window_get_title (GTK_WINDOW (window)), "elsewhere.ringside"));
  rs_test_window_close (window);
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add_func ("/hand-over/view", test_view);
  g_test_add_func ("/hand-over/selected-events", test_selected_events);
  g_test_add_func ("/hand-over/unfit-views", test_unfit_views);
  g_test_add_func ("/hand-over/notes", test_notes);
  g_test_add_func ("/hand-over/other-format", test_other_format);
  return g_test_run ();
}
