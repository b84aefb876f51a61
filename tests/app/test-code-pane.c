/* The source and the instructions of a recorded program, as a user drives them. */
#include "app/stacks/rs-source-text.h"
#include "rs-fixture.h"
#include "stack-fixture.h"

#define COLUMN_ADDRESS 2
#define COLUMN_LINE 5
#define LOOP_LINE 17

/* Stands in for an editor that takes a line, and notes its arguments. */
static void
install_editor (void)
{
  g_autofree char *script = g_strdup_printf (
      "apps=\"$XDG_DATA_HOME/applications\"; mkdir -p \"$apps\" \"$XDG_CONFIG_HOME\"; "
      "printf '#!/bin/sh\\necho \"$@\" >\"$0.new\"; mv \"$0.new\" \"$0.out\"' >'%s'; chmod +x '%s'; "
      "printf '[Desktop Entry]\\nType=Application\\nName=Editor\\nExec=%s %%%%f\\nCategories=TextEditor;' "
      ">\"$apps/editor.desktop\"; "
      "printf '[Default Applications]\\ntext/plain=editor.desktop\\ntext/x-csrc=editor.desktop' "
      ">\"$XDG_CONFIG_HOME/mimeapps.list\"",
      rs_test_app_path ("gedit"), rs_test_app_path ("gedit"), rs_test_app_path ("gedit"));

  rs_fixture_run (script);
}

static void
record (const char *flags)
{
  g_autofree char *script = g_strdup_printf ("cp \"$SRC/hot.c\" .; cc -O2 -DSALT=1 %s \"$PWD/hot.c\" -o hot; "
                                             "\"$RINGSIDE_TEST_COMMAND\" record -o hot.ringside -- ./hot",
                                             flags);

  rs_fixture_run (script);
}

static RsWindow *
open_capture (void)
{
  RsWindow *window = rs_test_window_new ();

  rs_window_open (window, rs_test_scratch_path ("hot.ringside"));
  rs_test_await (rs_window_get_workspace (window) != NULL);
  rs_test_settle (window);
  return window;
}

static RsWindow *
open_churn (void)
{
  RsWindow *window = open_capture ();
  RsDocument *document = rs_test_get_document (window);
  g_autofree RsFuncIndex *func =
      rs_profile_find_func_keys (rs_document_get_profile (document), &(RsFuncKey){ "churn", "", "" }, 1);

  rs_test_show_page (window, "functions");
  rs_document_set_source (document, *func);
  rs_test_settle (window);
  return window;
}

static char *
dup_selected (RsWindow *window, guint column)
{
  RsTableView *table = find_table (window, "Instructions");

  return dup_cell (table, rs_table_view_get_selected (table), column);
}

static guint32
get_line (RsWindow *window)
{
  return rs_source_text_get_line (rs_test_find (window, RS_TYPE_SOURCE_TEXT));
}

static void
assert_sides_agree (RsWindow *window)
{
  g_autofree char *line = g_strdup_printf ("%u", get_line (window));

  assert_text (dup_selected (window, COLUMN_LINE), line);
}

static void
choose_line (RsWindow *window, guint32 line)
{
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (rs_test_find (window, GTK_TYPE_TEXT_VIEW));
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_line (buffer, &iter, line - 1);
  gtk_text_buffer_place_cursor (buffer, &iter);
  rs_test_settle (window);
}

static void
assert_editor_opens (RsWindow *window)
{
  g_autofree char *expected = g_strdup_printf ("+%u %s\n", get_line (window), rs_test_scratch_path ("hot.c"));
  g_autofree char *arguments = NULL;

  rs_test_press (window, "e");
  rs_test_await (g_file_get_contents (rs_test_app_path ("gedit.out"), &arguments, NULL, NULL));
  g_assert_cmpstr (arguments, ==, expected);
}

static void
test_walk (void)
{
  RsWindow *window = (install_editor (), record ("-g"), open_churn ());
  g_autofree char *address = NULL;

  assert_sides_agree (window);
  choose_line (window, LOOP_LINE);
  assert_sides_agree (window);

  gtk_widget_grab_focus (GTK_WIDGET (find_table (window, "Instructions")));
  rs_test_press (window, "End");
  assert_sides_agree (window);
  g_assert_cmpuint (get_line (window), >, LOOP_LINE);
  assert_editor_opens (window);

  address = dup_selected (window, COLUMN_ADDRESS);
  rs_test_activate (window, "win.save");
  rs_test_window_close (window);
  rs_fixture_run ("rm hot hot.c");
  window = open_capture ();
  assert_text (dup_selected (window, COLUMN_ADDRESS), address);
  assert_sides_agree (window);
  g_assert_nonnull (rs_test_find_label (window, "Lines kept in the profile"));
  rs_test_window_close (window);
}

static void
test_without_source (void)
{
  RsWindow *window = (record (""), open_churn ());

  g_assert_null (rs_test_find (window, RS_TYPE_SOURCE_TEXT));
  assert_holds (dup_selected (window, 0), "ms");
  rs_test_window_close (window);
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add_func ("/code-pane/walk", test_walk);
  g_test_add_func ("/code-pane/without-source", test_without_source);
  return g_test_run ();
}
