/* Tables as text, and views as pictures. */
#include <glib/gstdio.h>

#include "app/stacks/rs-filter-bar.h"
#include "app/timeline/rs-ruler.h"
#include "app/timeline/rs-track-chart.h"
#include "model/base/rs-spreadsheet.h"
#include "stack-fixture.h"

static void
test_cells (void)
{
  static const char *const cells[][2] = {
    { "a=b", "a=b" },
    { "=1+1", "'=1+1" },
    { "  @SUM(A1)", "'  @SUM(A1)" },
    { "＋1", "'＋1" },
    { "-[View draw]", "'-[View draw]" },
    { "+1+cmd", "'+1+cmd" },
    { "+12.5%", "+12.5%" },
    { "-3", "-3" },
    { "\"=1+1\"", "'\"=1+1\"" },
    { "a\t=1\n=2", "a =1 =2" },
    { "\r=1", "' =1" },
    { "\xff", "�" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cells); i++)
    {
      GString *line = g_string_new (NULL);

      rs_append_pasted_cell (line, cells[i][0]);
      assert_text (g_string_free (line, FALSE), cells[i][1]);
    }
}

static void
test_table (void)
{
  RsView *page = open_page (rs_test_profile_from_text ("main;=cmd() main;=cmd() main;lex main"), "flame");

  rs_test_activate (page, "win.copy-table");
  g_assert_nonnull (rs_test_find_label (get_window (page), "This view has no table"));

  page = rs_test_show_page (get_window (page), "tree");
  rs_test_press (page, "ctrl+shift+t");
  assert_text (rs_test_read_clipboard (page), "≈ Total\tof 4.00 ms\t≈ Self\tSamples\tFunction\n"
                                              "4.00 ms\t100.0%\t1.00 ms\t4\tmain\n"
                                              "2.00 ms\t50.0%\t2.00 ms\t2\t'  =cmd()\n"
                                              "1.00 ms\t25.0%\t1.00 ms\t1\t  lex\n");
  rs_test_window_close (get_window (page));
}

static void
get_long_cell (guint row, guint column, RsTableCell *cell, gpointer unused)
{
  g_string_append_printf (cell->text, "%u", row);
  cell->depth = row;
}

static void
test_long_table (void)
{
  g_autoptr (GtkWidget) widget = g_object_ref_sink (rs_table_view_new ("Long", get_long_cell, NULL));
  RsTableView *table = RS_TABLE_VIEW (widget);

  rs_table_view_set_columns (table, &(RsTableColumn){ "Row" }, 1);
  rs_table_view_set_rows (table, 1000, RS_NONE);
  assert_holds (rs_table_view_dup_text (table), " 999\n");
  rs_table_view_set_rows (table, G_MAXINT, RS_NONE);
  g_assert_null (rs_table_view_dup_text (table));
  /* Its indentation alone would take 10 GB. */
  rs_table_view_set_rows (table, RS_TABLE_MAX_COPIED_ROWS, RS_NONE);
  g_assert_null (rs_table_view_dup_text (table));
}

static GdkTexture *
copy_picture (gpointer widget, const char *action)
{
  GdkClipboard *clipboard = gtk_widget_get_clipboard (widget);
  g_auto (GValue) value = G_VALUE_INIT;

  gdk_clipboard_set_text (clipboard, "");
  rs_test_activate (widget, action);
  rs_test_await (gdk_content_formats_contain_gtype (gdk_clipboard_get_formats (clipboard), GDK_TYPE_TEXTURE));
  g_value_init (&value, GDK_TYPE_TEXTURE);
  g_assert_true (gdk_content_provider_get_value (gdk_clipboard_get_content (clipboard), &value, NULL));
  return g_value_dup_object (&value);
}

static guint32 *
download (GdkTexture *picture)
{
  gsize stride = gdk_texture_get_width (picture) * sizeof (guint32);
  guint32 *pixels = g_malloc (stride * gdk_texture_get_height (picture));

  gdk_texture_download (picture, (guchar *) pixels, stride);
  return pixels;
}

/* @picture is @view, pixel for pixel, below a strip as high as @above. */
static void
assert_shows (GdkTexture *picture, gpointer above, gpointer view)
{
  g_autoptr (GdkTexture) expected = rs_test_render (view);
  g_autofree guint32 *pixels = download (picture), *expected_pixels = download (expected);
  gsize width = gtk_widget_get_width (view), height = gtk_widget_get_height (view);
  gsize top = gtk_widget_get_allocated_height (above);

  g_assert_cmpint (gdk_texture_get_width (picture), ==, width);
  g_assert_cmpint (gdk_texture_get_height (picture), ==, top + height);
  g_assert_true (memcmp (pixels + top * width, expected_pixels, width * height * sizeof *pixels) == 0);
}

static void
test_pictures (void)
{
  RsView *page = open_page (rs_test_profile_from_text (TEN_SAMPLES), "flame");
  RsWindow *window = get_window (page);
  GtkWidget *tracks = rs_test_find (window, RS_TYPE_TRACK_CHART);
  const char *path = rs_test_app_path ("window.png");
  g_autoptr (GdkTexture) flame = NULL, timeline = NULL, saved = NULL;
  GStatBuf status;

  flame = copy_picture (page, "win.copy-picture::view");
  assert_shows (flame, rs_test_find (window, RS_TYPE_FILTER_BAR), page);
  gtk_widget_grab_focus (tracks);
  timeline = copy_picture (page, "win.copy-picture::view");
  assert_shows (timeline, rs_test_find (window, RS_TYPE_RULER), tracks);

  rs_test_check_leaks_early ();
  rs_test_activate (window, "win.save-picture::window");
  rs_test_choose_file (window, path);
  saved = gdk_texture_new_from_filename (path, NULL);
  g_assert_cmpint (gdk_texture_get_height (saved), ==,
                   gtk_widget_get_height (GTK_WIDGET (rs_window_get_workspace (window))));
  g_assert_no_errno (g_stat (path, &status));
  g_assert_cmpint (status.st_mode & 077, ==, 0);
  rs_test_window_close (window);
}

int
main (int argc, char **argv)
{
  rs_test_app_init (&argc, &argv);
  g_test_add_func ("/copy/cells", test_cells);
  g_test_add_func ("/copy/table", test_table);
  g_test_add_func ("/copy/long-table", test_long_table);
  g_test_add_func ("/copy/pictures", test_pictures);
  return g_test_run ();
}
