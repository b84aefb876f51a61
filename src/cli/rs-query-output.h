/* The rows of an SQL statement on standard output. They are printed as they come, so any number fits. */
#pragma once

#include "sql/rs-sql.h"

G_BEGIN_DECLS

gboolean rs_query_print_table (sqlite3_stmt *statement, GError **error);
gboolean rs_query_print_csv (sqlite3_stmt *statement, GError **error);
gboolean rs_query_print_json (sqlite3_stmt *statement, GError **error);

G_END_DECLS
