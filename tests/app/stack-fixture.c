#include "stack-fixture.h"

#include "app/widgets/rs-tip-layer.h"

#define HEADER_HEIGHT 24

RsView *
open_page (RsProfile *profile, const char *name)
{
  RsWindow *window = rs_test_window_show (profile);
  RsView *page = rs_test_show_page (window, name);

  rs_profile_unref (profile);
  gtk_widget_grab_focus (GTK_WIDGET (page));
  return page;
}

RsWindow *
get_window (gpointer widget)
{
  return RS_WINDOW (gtk_widget_get_root (widget));
}

void
replace_profile (gpointer view, RsProfile *profile)
{
  rs_document_replace_profile (rs_view_get_document (view), profile);
  rs_profile_unref (profile);
  rs_test_settle (get_window (view));
}

RsTableView *
find_table (gpointer widget, const char *name)
{
  RsTableView *found = NULL;

  if (RS_IS_TABLE_VIEW (widget) && gtk_widget_get_mapped (widget))
    {
      g_autofree char *mismatch =
          gtk_test_accessible_check_property (widget, GTK_ACCESSIBLE_PROPERTY_LABEL, name);

      return mismatch == NULL ? widget : NULL;
    }
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && found == NULL;
       child = gtk_widget_get_next_sibling (child))
    found = find_table (child, name);
  return found;
}

char *
dup_cell (RsTableView *table, guint row, guint column)
{
  g_autofree char *text = rs_table_view_get_row_text (table, row);
  g_auto (GStrv) cells = g_strsplit (text, "\t", -1);

  g_assert_cmpuint (column, <, g_strv_length (cells));
  return g_strdup (cells[column]);
}

char *
dup_column (RsTableView *table, guint column)
{
  GString *text = g_string_new (NULL);

  for (guint row = 0; row < rs_table_view_get_n_rows (table); row++)
    {
      g_autofree char *cell = dup_cell (table, row, column);

      g_string_append_printf (text, "%s%s", row > 0 ? " " : "", cell);
    }
  return g_string_free (text, FALSE);
}

void
click_row (RsTableView *table, guint row, int button, int n_clicks)
{
  rs_test_click (table, 30, HEADER_HEIGHT + (row - rs_table_view_get_top_row (table) + 0.5) * RS_ROW_HEIGHT,
                 button, n_clicks, NULL);
}

char *
dup_tip (gpointer widget)
{
  return rs_tip_layer_dup_text (rs_test_find (get_window (widget), RS_TYPE_TIP_LAYER));
}
