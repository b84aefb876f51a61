/* A dense table or tree of any length. It holds no data: it asks for the cells of the rows on screen, and
 * its owner sorts, filters and expands. Each visible row is one accessible widget. Put it in a
 * GtkScrolledWindow, within an RsView: a right click selects the row and opens that view's menu.
 *
 * It handles the arrows, Home, End, Page Up and Down, Enter, Ctrl+C and the menu key. Signals come only from
 * the user, never from the setters:
 *   row-selected (guint row)
 *   row-activated (guint row)                 double click or Enter
 *   row-toggled (guint row, gboolean all)     open or close it; with `all`, open everything below
 *   sort-changed ()                           a header was clicked; see rs_table_view_get_sort () */
#pragma once

#include <gtk/gtk.h>

#include "model/base/rs-columns.h"

G_BEGIN_DECLS

#define RS_TABLE_MAX_COPIED_ROWS 100000

typedef enum
{
  RS_TABLE_COLUMN_NUMERIC = 1 << 0, /* Aligned to the end, and widened to fit; sorts downwards first. */
  RS_TABLE_COLUMN_SORTABLE = 1 << 1,
  RS_TABLE_COLUMN_EXPAND = 1 << 2,   /* Shares the spare width. */
  RS_TABLE_COLUMN_FUNCTION = 1 << 3, /* Holds function names, which are shortened by meaning. */
  RS_TABLE_COLUMN_TREE = 1 << 4,     /* Shows the depth and the expander. */
  RS_TABLE_COLUMN_OPTIONAL = 1 << 5, /* Gives way, the last one first, where the table is too narrow. */
  RS_TABLE_COLUMN_PATH = 1 << 6,     /* Holds paths or commands, which keep their ends. */
  RS_TABLE_COLUMN_FITTED = 1 << 7,   /* Holds short texts, and is widened to fit. */
} RsTableColumnFlags;

typedef struct
{
  const char *title;   /* Translated; copied. */
  const char *tooltip; /* Or NULL. */
  int width;           /* In pixels; the least width of a column that expands. The user can drag it. */
  RsTableColumnFlags flags;
} RsTableColumn;

typedef enum
{
  RS_EXPANDER_NONE,
  RS_EXPANDER_CLOSED,
  RS_EXPANDER_OPEN,
} RsExpander;

/* Arrives with empty strings and all else zero. */
typedef struct
{
  GString *text;
  GString *detail;      /* Dimmed after the text, where there is room. */
  const char *stand_in; /* For a column that gave way: drawn after the detail, and not copied. */
  GdkRGBA swatch;       /* A small square before the text, unless it is transparent. */
  gboolean hatched;
  double bar;        /* From 0 to 1: a bar behind the text, in */
  GdkRGBA bar_color; /* this colour, or the accent colour if it is transparent. */
  gboolean dimmed;
  gboolean heading;
  gboolean takes_rest; /* Of the row: the later cells are empty. */
  gboolean matched;    /* By the search. */
  guint depth;         /* Indentation; in a tree column, 0 for a root. */
  RsExpander expander;
  /* If set, it paints the cell, whose text is then only read out and copied. */
  void (*paint) (GtkSnapshot *snapshot, guint row, guint column, const graphene_rect_t *box,
                 gpointer user_data);
} RsTableCell;

typedef void (*RsTableCellFunc) (guint row, guint column, RsTableCell *cell, gpointer user_data);

#define RS_TYPE_TABLE_VIEW (rs_table_view_get_type ())
G_DECLARE_FINAL_TYPE (RsTableView, rs_table_view, RS, TABLE_VIEW, GtkWidget)

/* @name is for screen readers. */
GtkWidget *rs_table_view_new (const char *name, RsTableCellFunc get_cell, gpointer user_data);
/* Leaves out the header and the stripes, for a list among other content. */
void rs_table_view_set_plain (RsTableView *self);
/* FALSE while an optional column has given way. */
gboolean rs_table_view_shows_column (RsTableView *self, guint column);
/* May be called again. Where a column's flags and width stay the same, so does the width that it was dragged
 * to. */
void rs_table_view_set_columns (RsTableView *self, const RsTableColumn *columns, guint n_columns);

/* Call whenever the rows or their cells change. It keeps the scroll position. @selected may be RS_NONE. */
void rs_table_view_set_rows (RsTableView *self, guint n_rows, guint selected);
guint rs_table_view_get_n_rows (RsTableView *self);
guint rs_table_view_get_selected (RsTableView *self);
/* Selects @row and scrolls to it; RS_NONE selects nothing. */
void rs_table_view_select (RsTableView *self, guint row);
void rs_table_view_select_in_middle (RsTableView *self, guint row);
/* The row at the upper edge. Set it after rs_table_view_set_rows () to keep something in its place. */
guint rs_table_view_get_top_row (RsTableView *self);
void rs_table_view_set_top_row (RsTableView *self, guint row);
/* How many whole rows fit on screen. */
guint rs_table_view_get_page_rows (RsTableView *self);

/* The column that shows the sort arrow, or RS_NONE. */
guint rs_table_view_get_sort (RsTableView *self, gboolean *out_descending);
void rs_table_view_set_sort (RsTableView *self, guint column, gboolean descending);

/* The cells of @row with tabs between them, as Ctrl+C copies them; NULL for RS_NONE. */
char *rs_table_view_get_row_text (RsTableView *self, guint row);
/* The headings and every row in that way, with rows indented by their depth. NULL if that is too much. */
char *rs_table_view_dup_text (RsTableView *self);

G_END_DECLS
