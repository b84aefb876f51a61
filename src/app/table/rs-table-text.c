/* An RsTableView as tab-separated text. */
#include "app/table/rs-table-private.h"

#include "model/base/rs-spreadsheet.h"

/* Deep trees and long cells can make much of few rows. */
#define MAX_TEXT_BYTES (64 << 20)
#define SPACES_PER_LEVEL 2

static void
append_row (RsTableView *self, GString *text, guint row, gboolean indents)
{
  g_autoptr (GString) words = g_string_new (NULL);

  for (guint column = 0; column < self->columns->len; column++)
    {
      RsTableCell cell = rs_table_view_get_cell (self, row, column);

      g_string_printf (words, "%*s%s%s%s", indents ? (int) cell.depth * SPACES_PER_LEVEL : 0, "",
                       cell.text->str, cell.detail->len > 0 ? " " : "", cell.detail->str);
      if (column > 0)
        g_string_append_c (text, '\t');
      rs_append_pasted_cell (text, words->str);
    }
}

char *
rs_table_view_get_row_text (RsTableView *self, guint row)
{
  GString *text;

  if (row >= self->n_rows)
    return NULL;
  text = g_string_new (NULL);
  append_row (self, text, row, FALSE);
  return g_string_free (text, FALSE);
}

static void
append_headings (RsTableView *self, GString *text)
{
  for (guint column = 0; column < self->columns->len; column++)
    {
      rs_append_pasted_cell (text,
                             gtk_label_get_text (GTK_LABEL (rs_table_view_get_column (self, column)->label)));
      g_string_append_c (text, column + 1 < self->columns->len ? '\t' : '\n');
    }
}

char *
rs_table_view_dup_text (RsTableView *self)
{
  GString *text;

  if (self->n_rows > RS_TABLE_MAX_COPIED_ROWS)
    return NULL;
  text = g_string_new (NULL);
  append_headings (self, text);
  for (guint row = 0; row < self->n_rows && text->len <= MAX_TEXT_BYTES; row++)
    {
      append_row (self, text, row, TRUE);
      g_string_append_c (text, '\n');
    }
  return g_string_free (text, text->len > MAX_TEXT_BYTES);
}
