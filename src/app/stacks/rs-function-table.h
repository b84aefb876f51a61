/* A sortable list of functions: all of them, or the callers or callees of one. A worker lists and sorts. */
#pragma once

#include "app/stacks/rs-stack-row-columns.h"

G_BEGIN_DECLS

#define RS_TYPE_FUNCTION_TABLE (rs_function_table_get_type ())
G_DECLARE_FINAL_TYPE (RsFunctionTable, rs_function_table, RS, FUNCTION_TABLE, RsView)

/* Choosing a row selects its function in the document. The signal "activated" (guint func) is for Enter,
 * and "listed" (guint func) gives the first function of new rows, or RS_NONE. */
RsFunctionTable *rs_function_table_new (RsDocument *document, RsStackRowTable kind);

/* Whose callers or callees to list; RS_NONE for nobody's. */
void rs_function_table_set_subject (RsFunctionTable *self, RsFuncIndex func);
/* The function of the selected row, or RS_NONE. */
RsFuncIndex rs_function_table_get_selected (RsFunctionTable *self);

G_END_DECLS
