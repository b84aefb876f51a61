/* A profile as a read-only SQLite database that can reach no file. Use it from one thread. */
#pragma once

#include <sqlite3.h>

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

#define RS_SQL_ERROR (rs_sql_error_quark ())
GQuark rs_sql_error_quark (void);

typedef enum
{
  RS_SQL_ERROR_BAD_QUERY,
  RS_SQL_ERROR_FAILED,
} RsSqlError;

typedef struct RsSql RsSql;

RsSql *rs_sql_new (const RsProfile *profile, GError **error);
/* Its statements must have been finalized. */
void rs_sql_free (RsSql *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSql, rs_sql_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)

/* Refuses all but a single statement that only reads. */
sqlite3_stmt *rs_sql_prepare (RsSql *self, const char *text, GError **error);
/* Moves to the next row. FALSE at the end, or with an error. */
gboolean rs_sql_step (sqlite3_stmt *statement, GError **error);

/* A line for each table, with its columns. */
char *rs_sql_describe_tables (void);

G_END_DECLS
