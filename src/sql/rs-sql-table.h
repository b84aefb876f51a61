/* How an SQL table is read off the model. Its rows lie in parts, such as one for each thread, and are
 * numbered through all of them: that number is a row's id. */
#pragma once

#include <sqlite3.h>

#include "model/stacks/rs-call-paths.h"

G_BEGIN_DECLS

/* What is worked out once for all tables. */
typedef struct
{
  RsProfile *profile;
  gint64 origin_ns;
  gboolean has_cpu;
  gboolean has_wall;
  const guint8 *estimated_stacks; /* May be NULL. */
  const RsCallPaths *paths;       /* NULL until a column needs them. */
} RsSqlSource;

typedef struct
{
  gconstpointer holder; /* The struct that columns' offsets refer to. */
  guint32 owner;        /* The index of its thread, process or counter. */
  guint32 depth;        /* Of a level of spans. */
  guint32 length;       /* Never 0. */
  gint64 first_id;
} RsSqlPart;

typedef struct
{
  RsSqlSource *source;
  const RsSqlPart *part;
  guint32 index; /* In the part. */
  /* In a table with items: the model's row of the item, and how many came before it. */
  guint32 item;
  guint32 position;
} RsSqlRow;

/* An integer that SQL sees as hexadecimal text. */
#define RS_SQL_ADDRESS (-1)

typedef struct
{
  int type; /* SQLITE_INTEGER and so on, or RS_SQL_ADDRESS; 0 is NULL. */
  union
  {
    gint64 integer;
    double real;
    const char *text; /* It lives as long as the profile. */
  };
} RsSqlValue;

/* @cell is the row's item of the member that the column names, if it names one. */
typedef RsSqlValue (*RsSqlGetter) (const RsSqlRow *row, gconstpointer cell);

/* Where a column's integers never fall, so that a condition on it is a bisection. */
typedef enum
{
  RS_SQL_UNORDERED,
  RS_SQL_REPETITIVE, /* Unordered too, but quick to sort: it holds stacks or strings of the profile. */
  RS_SQL_ORDERED_IN_PART,
  RS_SQL_ORDERED,
} RsSqlOrder;

typedef struct
{
  const char *name;
  const char *type;
  RsSqlGetter get;
  gsize offset;    /* Of a member of the holder. */
  gsize item_size; /* If that member is a column of the model; else 0. */
  RsSqlOrder order;
} RsSqlColumn;

static inline RsSqlValue
rs_sql_column_get (const RsSqlColumn *column, const RsSqlRow *row)
{
  const char *member = (const char *) row->part->holder + column->offset;

  return column->get (
      row, column->item_size == 0 ? member : *(const char *const *) member + row->index * column->item_size);
}

/* The ids of the @n_rows rows of @parts, in the order of a column that is RS_SQL_REPETITIVE. */
guint32 *rs_sql_column_sort (const RsSqlColumn *column, RsSqlSource *source, const GArray *parts,
                             guint32 n_rows);

typedef enum
{
  RS_SQL_IN_PROFILE,
  RS_SQL_IN_PROCESSES,
  RS_SQL_IN_THREADS,
  RS_SQL_IN_SPAN_LEVELS,
  RS_SQL_IN_COUNTERS,
} RsSqlHolders;

/* As rows_offset: each holder is itself one row. */
#define RS_SQL_ONE_ROW G_MAXSIZE

typedef struct
{
  const char *name;
  const RsSqlColumn *columns; /* Up to one without a name. */
  RsSqlHolders holders;
  gsize rows_offset; /* Of the RsRows in a holder. */
  /* If set, the table lists the items of each row, such as a marker's fields. It returns the item at the
   * row's position, or RS_NONE; the row still has the item before. */
  guint32 (*find_item) (const RsSqlRow *row);
} RsSqlTable;

/* Up to one without a name. */
extern const RsSqlTable rs_sql_tables[];

/* Returns SQLite's result code. @source must outlive @database. */
int rs_sql_table_create (const RsSqlTable *table, RsSqlSource *source, sqlite3 *database);

G_END_DECLS
