/* The columns in which the call tree and the function lists show their entries. */
#pragma once

#include "app/stacks/rs-stack-row.h"

G_BEGIN_DECLS

typedef enum
{
  RS_STACK_ROW_TOTAL,
  RS_STACK_ROW_TOTAL_SHARE,
  RS_STACK_ROW_SELF,
  RS_STACK_ROW_SELF_SHARE,
  RS_STACK_ROW_TOTAL_COUNT,
  RS_STACK_ROW_SELF_COUNT,
  RS_STACK_ROW_CALLS,
  RS_STACK_ROW_MEAN,
  RS_STACK_ROW_MAX,
  RS_STACK_ROW_BEFORE,
  RS_STACK_ROW_AFTER,
  RS_STACK_ROW_CHANGE,
  RS_STACK_ROW_VERDICT,
  RS_STACK_ROW_SELF_CHANGE,
  RS_STACK_ROW_NAME,
  RS_STACK_ROW_HOME,
  RS_N_STACK_ROW_COLUMNS,
} RsStackRowColumn;

typedef enum
{
  RS_TABLE_OF_NODES,
  RS_TABLE_OF_FUNCTIONS,
  RS_TABLE_OF_CALLERS,
  RS_TABLE_OF_CALLEES,
} RsStackRowTable;

typedef struct
{
  RsStackRowTable table;
  RsStackRowColumn shown[RS_N_STACK_ROW_COLUMNS];
  guint length;
  RsTableView *view;
} RsStackRowColumns;

/* Chooses the columns that suit @basis, and gives them to @view. */
void rs_stack_row_columns_update (RsStackRowColumns *self, const RsBasis *basis, RsTableView *view);
/* @wanted if a table for @basis has that column, else its first. */
RsStackRowColumn rs_stack_row_columns_choose_sort (RsStackRowTable table, const RsBasis *basis,
                                                   RsStackRowColumn wanted);
/* The place of @column, or RS_NONE. */
guint rs_stack_row_columns_find (const RsStackRowColumns *self, RsStackRowColumn column);
void rs_stack_row_columns_fill (const RsStackRowColumns *self, guint place, const RsStackRow *entry,
                                const RsBasis *basis, RsTableCell *cell);
typedef struct
{
  guint32 item; /* The caller's number for the entry. */
  double value;
  const char *text; /* NULL in a column of figures. */
} RsSortKey;

RsSortKey rs_stack_row_get_sort_key (const RsStackRow *self, const RsBasis *basis, RsStackRowColumn column,
                                     guint32 item);
/* Equal keys keep their order. */
void rs_sort_keys (RsSortKey *keys, guint32 length, gboolean descending);

G_END_DECLS
