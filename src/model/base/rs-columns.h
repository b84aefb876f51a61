/* Append-only columnar tables, described by a layout so that snapshots, validation and the capture
 * format are each written once.
 *
 * A table is a struct that begins with RsRows and goes on with one pointer per column. Columns are flat,
 * reference-counted buffers. A snapshot shares them and remembers its length; the owner appends past that
 * length, and moves to a new buffer when it must grow or rewrite one that is shared. So a snapshot is
 * immutable and any thread may read it, while only one thread may touch the owner. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* For comparison functions. */
#define RS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* No row. In a string column the absent value is RS_EMPTY_STRING instead. */
#define RS_NONE G_MAXUINT32
/* The most rows that one table holds. Readers refuse more. */
#define RS_MAX_ROWS ((guint32) G_MAXINT32)

typedef struct
{
  guint32 length;
  guint32 capacity;
} RsRows;

/* What a column's numbers mean: an index into which table, a time, or neither. */
typedef enum
{
  RS_COLUMN_PLAIN,
  RS_COLUMN_REAL,
  RS_COLUMN_TIME,
  RS_COLUMN_DURATION,
  RS_COLUMN_STRING,
  RS_COLUMN_CATEGORY,
  RS_COLUMN_SUBCATEGORY,
  RS_COLUMN_LIB,
  RS_COLUMN_FUNC,
  RS_COLUMN_FRAME,
  RS_COLUMN_STACK,
  RS_COLUMN_SCHEMA,
  RS_COLUMN_PROCESS,
  RS_COLUMN_THREAD,
  RS_COLUMN_WEIGHT,
  RS_COLUMN_FIELD,
} RsColumnKind;

/* Whether a column may stay in a profile that is stripped for sharing. */
typedef enum
{
  RS_SHARING_PRIVATE,
  RS_SHARING_PUBLIC,
} RsSharing;

/* The bits of a cell of any size, in the low bytes. */
typedef union
{
  guint64 bits;
  double real;
} RsCellBits;

typedef struct
{
  const char *name;
  guint16 id;     /* Names it in captures: it never changes, and is never used again in its table. */
  guint16 offset; /* Of the column's pointer in the table's struct. */
  guint8 size;    /* Of one cell. */
  guint8 kind;    /* RsColumnKind */
  guint8 nullable;
  guint8 limit;   /* If not 0, cells are an enum below it. */
  guint8 sharing; /* RsSharing */
  RsCellBits
      fallback; /* For a capture without the column, so it never changes either; and for a private one. */
} RsColumn;

typedef struct
{
  const char *name;
  const RsColumn *columns;
  guint n_columns;
} RsTableLayout;

static inline guint8 *
rs_table_get_column (const RsRows *table, const RsColumn *column)
{
  return G_STRUCT_MEMBER (guint8 *, table, column->offset);
}

/* Sets @n_rows cells to the column's fallback. */
void rs_column_fill (const RsColumn *column, guint8 *cells, guint32 n_rows);

/* Makes room for @n_rows more. Column pointers may move. */
void rs_table_reserve (RsRows *table, const RsTableLayout *layout, guint32 n_rows);
/* The same, but FALSE if there is no memory for them. */
gboolean rs_table_try_reserve (RsRows *table, const RsTableLayout *layout, guint32 n_rows);

/* Adds a row whose cells the caller must all set, and returns its index. Column pointers may move. */
static inline guint32
rs_table_append (RsRows *table, const RsTableLayout *layout)
{
  if (G_UNLIKELY (table->length == table->capacity))
    rs_table_reserve (table, layout, 1);
  return table->length++;
}

/* Makes @copy a snapshot of @table, in constant time. */
void rs_table_share (RsRows *copy, const RsRows *table, const RsTableLayout *layout);
/* Call before changing existing rows: copies the columns if a snapshot can see them. */
void rs_table_unshare (RsRows *table, const RsTableLayout *layout);
/* Replaces the rows by those that @rows lists, in that order. */
void rs_table_select (RsRows *table, const RsTableLayout *layout, const guint32 *rows, guint32 n_rows);
/* Appends @n_rows rows of @source, from @first. */
void rs_table_append_rows (RsRows *table, const RsRows *source, const RsTableLayout *layout, guint32 first,
                           guint32 n_rows);
/* Orders rows stably by @key, one of the table's own columns. Cheap if they are in order. */
void rs_table_sort (RsRows *table, const RsTableLayout *layout, const gint64 *key);
void rs_table_clear (RsRows *table, const RsTableLayout *layout);
/* Empties a table that will be filled again. Its memory is kept if it was in use. */
void rs_table_reset (RsRows *table, const RsTableLayout *layout);

/* The first of @length ascending times that is at least @time_ns, or @length. */
static inline guint32
rs_times_lower_bound (const gint64 *times_ns, guint32 length, gint64 time_ns)
{
  guint32 low = 0;

  while (length > 0)
    {
      guint32 half = length / 2;

      if (times_ns[low + half] < time_ns)
        {
          low += half + 1;
          length -= half + 1;
        }
      else
        length = half;
    }
  return low;
}

G_END_DECLS
