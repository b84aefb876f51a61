/* The RsSqlGetter of each kind of cell that several tables have. What the model marks as absent is NULL. */
#pragma once

#include "sql/rs-sql-table.h"

G_BEGIN_DECLS

#define RS_SQL_NULL ((RsSqlValue){ 0 })

static inline RsSqlValue
rs_sql_integer (gint64 integer)
{
  return (RsSqlValue){ SQLITE_INTEGER, .integer = integer };
}

static inline RsSqlValue
rs_sql_integer_if (gboolean is_known, gint64 integer)
{
  return (RsSqlValue){ is_known ? SQLITE_INTEGER : 0, .integer = integer };
}

static inline RsSqlValue
rs_sql_text (const char *text)
{
  return (RsSqlValue){ SQLITE_TEXT, .text = text };
}

/* Of the row itself. */
RsSqlValue rs_sql_get_id (const RsSqlRow *row, gconstpointer cell);
RsSqlValue rs_sql_get_owner (const RsSqlRow *row, gconstpointer cell);

RsSqlValue rs_sql_get_int64 (const RsSqlRow *row, gconstpointer cell);
RsSqlValue rs_sql_get_count (const RsSqlRow *row, gconstpointer cell);
RsSqlValue rs_sql_get_real (const RsSqlRow *row, gconstpointer cell);
RsSqlValue rs_sql_get_index (const RsSqlRow *row, gconstpointer cell);
RsSqlValue rs_sql_get_line (const RsSqlRow *row, gconstpointer cell);
RsSqlValue rs_sql_get_string (const RsSqlRow *row, gconstpointer cell);
/* A pid or tid: a number if its text is one. */
RsSqlValue rs_sql_get_system_id (const RsSqlRow *row, gconstpointer cell);
RsSqlValue rs_sql_get_library (const RsSqlRow *row, gconstpointer cell);
/* From the start of the profile. */
RsSqlValue rs_sql_get_time (const RsSqlRow *row, gconstpointer cell);

/* Of a stack: the name of its innermost function, and whether it is estimated. */
RsSqlValue rs_sql_get_function (const RsSqlRow *row, gconstpointer cell);
RsSqlValue rs_sql_get_estimated (const RsSqlRow *row, gconstpointer cell);

/* Of the row's item, which is one of its thread's fields. */
RsSqlValue rs_sql_get_field_key (const RsSqlRow *row, gconstpointer cell);
RsSqlValue rs_sql_get_field_value (const RsSqlRow *row, gconstpointer cell);

G_END_DECLS
