/* One line of a summary as a row of a list: its figure, its words and its bar. */
#pragma once

#include <gtk/gtk.h>

#include "model/analysis/rs-summary.h"

G_BEGIN_DECLS

typedef enum
{
  RS_SUMMARY_ROW_FIGURE = 1 << 0, /* Its list has a column of figures. */
  RS_SUMMARY_ROW_BRIEF = 1 << 1,  /* The detail stands beside the title. */
  RS_SUMMARY_ROW_NARROW = 1 << 2,
  RS_SUMMARY_ROW_LEGEND = 1 << 3, /* The bar's states and their times take the detail's place. */
} RsSummaryRowFlags;

/* @line must outlive the row. */
GtkWidget *rs_summary_row_new (const RsSummaryLine *line, RsSummaryRowFlags flags);
const RsSummaryLine *rs_summary_row_get_line (GtkListBoxRow *row);

G_END_DECLS
