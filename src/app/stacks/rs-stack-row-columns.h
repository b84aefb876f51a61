/* The columns in which the call tree and the function lists show their entries. */
#pragma once

#include "app/stacks/rs-stack-row.h"

G_BEGIN_DECLS

typedef enum
{
  RS_ENTRY_TOTAL,
  RS_ENTRY_TOTAL_SHARE,
  RS_ENTRY_SELF,
  RS_ENTRY_SELF_SHARE,
  RS_ENTRY_TOTAL_COUNT,
  RS_ENTRY_SELF_COUNT,
  RS_ENTRY_CALLS,
  RS_ENTRY_MEAN,
  RS_ENTRY_MAX,
  RS_ENTRY_BEFORE,
  RS_ENTRY_AFTER,
  RS_ENTRY_CHANGE,
  RS_ENTRY_VERDICT,
  RS_ENTRY_SELF_CHANGE,
  RS_ENTRY_NAME,
  RS_ENTRY_HOME,
  RS_N_ENTRY_COLUMNS,
} RsEntryColumn;

typedef enum
{
  RS_TABLE_OF_NODES,
  RS_TABLE_OF_FUNCTIONS,
  RS_TABLE_OF_CALLERS,
  RS_TABLE_OF_CALLEES,
} RsEntryTable;

typedef struct
{
  RsEntryTable table;
  RsEntryColumn shown[RS_N_ENTRY_COLUMNS];
  guint length;
} RsEntryColumns;

/* Chooses the columns that suit @basis, and gives them to @view. */
void rs_entry_columns_update (RsEntryColumns *self, const RsBasis *basis, RsTableView *view);
/* @wanted if a table for @basis has that column, else its first. */
RsEntryColumn rs_entry_columns_choose_sort (RsEntryTable table, const RsBasis *basis, RsEntryColumn wanted);
/* The place of @column, or RS_NONE. */
guint rs_entry_columns_find (const RsEntryColumns *self, RsEntryColumn column);
void rs_entry_columns_fill (const RsEntryColumns *self, guint place, const RsEntry *entry,
                            const RsBasis *basis, RsTableCell *cell);
typedef struct
{
  guint32 item; /* The caller's number for the entry. */
  double value;
  const char *text; /* NULL in a column of figures. */
} RsSortKey;

RsSortKey rs_entry_get_sort_key (const RsEntry *self, const RsBasis *basis, RsEntryColumn column,
                                 guint32 item);
/* Equal keys keep their order. */
void rs_sort_keys (RsSortKey *keys, guint32 length, gboolean descending);

G_END_DECLS
