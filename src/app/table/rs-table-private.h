/* What the parts of RsTableView share: rs-table-view.c scrolls and lays out, rs-table-header.c has the
 * columns, rs-table-row.c paints, rs-table-input.c takes the pointer and the keys, and rs-table-text.c
 * copies. */
#pragma once

#include "app/document/rs-view.h"
#include "app/table/rs-table-view.h"

G_BEGIN_DECLS

#define RS_TABLE_PADDING 6
#define RS_TABLE_INDENT 10
#define RS_TABLE_EXPANDER_WIDTH 14

typedef struct
{
  RsTableColumnFlags flags;
  int least_width;
  int fitted_width;  /* Of the widest figure or title so far, in a numeric column. */
  int dragged_width; /* Or 0. */
  int x;             /* As laid out, before scrolling. */
  int width;
  GtkWidget *button;
  GtkWidget *label;
  GtkWidget *arrow;
} RsPlacedColumn;

#define RS_TYPE_TABLE_ROW (rs_table_row_get_type ())
G_DECLARE_FINAL_TYPE (RsTableRow, rs_table_row, RS, TABLE_ROW, GtkWidget)

struct _RsTableRow
{
  GtkWidget parent_instance;

  guint row; /* Or RS_NONE while it is spare. */
  guint depth;
  gboolean stale;
  GArray *tooltips; /* One for each column, copied when the row was bound. */
};

struct _RsTableView
{
  GtkWidget parent_instance;

  RsTableCellFunc get_cell;
  gpointer user_data;
  GString *cell_text;
  GString *cell_detail;

  GArray *columns;   /* RsPlacedColumn */
  guint tree_column; /* Or RS_NONE. */
  guint sort_column;
  gboolean descending;
  GtkWidget *header;
  int header_height;
  guint resized_column;
  int resize_origin;

  guint n_rows;
  guint selected;
  GPtrArray *widgets; /* RsTableRow */
  guint hidden_depth; /* Levels of indentation that are left out, so that deep rows keep their names. */
  guint revealed;     /* A row to scroll to at the next layout, or RS_NONE. */
  gboolean centers_revealed;
  double wanted_scroll; /* Likewise, or negative. */

  GtkAdjustment *adjustments[2]; /* By GtkOrientation. */
};

static inline RsPlacedColumn *
rs_table_view_get_column (RsTableView *self, guint column)
{
  return &g_array_index (self->columns, RsPlacedColumn, column);
}

/* An allocation would do, but GTK 4.8 can lose that request after a scrollbar elsewhere in the window has
 * changed during layout, and the table would then not be drawn. */
static inline void
rs_table_view_queue_layout (RsTableView *self)
{
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

/* Its strings are valid until the next call. */
RsTableCell rs_table_view_get_cell (RsTableView *self, guint row, guint column);
double rs_table_view_get_scroll (RsTableView *self, GtkOrientation orientation);
/* From the left of the tree column to the expander. */
int rs_table_view_get_indent (RsTableView *self, guint depth);
/* Moves the keyboard focus to the selected row, where screen readers find it. */
void rs_table_view_focus_selection (RsTableView *self);

void rs_table_header_init (RsTableView *table);
/* Gives each column its place, and returns their width together. */
int rs_table_header_share_width (RsTableView *table, int width);

void rs_table_input_init (RsTableView *table);

RsTableRow *rs_table_row_new (RsTableView *table);
/* Reads the row again, or makes the widget spare for RS_NONE. */
void rs_table_row_bind (RsTableRow *self, guint row);

G_END_DECLS
