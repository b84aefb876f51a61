/* A table of a Gecko profile, as the file has it. Raw rows, processed columns and JSLB's binary columns all
 * become the same cells, so what they mean is worked out once, whatever the order of their members. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

typedef enum
{
  RS_CELL_INTEGER, /* Also a boolean. */
  RS_CELL_TIME,    /* Nanoseconds, from milliseconds. */
  RS_CELL_REAL,
  RS_CELL_TEXT, /* Interned. A lone text in place of a column is its first cell. */
  RS_CELL_PAYLOAD,
} RsCellKind;

/* A table's columns. The list ends with a NULL name. */
typedef struct
{
  const char *name;
  RsCellKind kind;
} RsCellColumn;

#define RS_CELL_NULL G_MININT64
#define RS_CELL_MAX_COLUMNS 16

/* It ends at its last cell that is not null. */
typedef struct
{
  RsValue *cells;
  guint32 length;
  guint32 capacity;
} RsCells;

/* All zeros is an empty table. It can be read into again, which reuses its memory. */
typedef struct
{
  RsCells columns[RS_CELL_MAX_COLUMNS];
  guint32 length;
  const char *place; /* In the text; NULL if the file has no such table. */
} RsCellTable;

typedef struct RsSlabs RsSlabs;

typedef struct
{
  RsJson *json;
  RsBuilder *builder;
  RsSlabs *slabs; /* Or NULL. */
  gint64 (*read_payload) (gpointer user_data);
  gpointer user_data;
} RsCellSource;

/* {"schema": {NAME: POSITION}, "data": [ROW...]} */
void rs_cell_table_read_rows (RsCellTable *self, const RsCellColumn *columns, const RsCellSource *source);
/* {NAME: [CELL...]} */
void rs_cell_table_read_columns (RsCellTable *self, const RsCellColumn *columns, const RsCellSource *source);
void rs_cell_table_reset (RsCellTable *self);
void rs_cell_table_clear (RsCellTable *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsCellTable, rs_cell_table_clear)

/* Whether any cell of the column is not null. */
static inline gboolean
rs_cell_table_has (const RsCellTable *self, guint column)
{
  return self->columns[column].length > 0;
}

static inline gint64
rs_cell_get (const RsCellTable *self, guint column, guint32 row, gint64 fallback)
{
  const RsCells *cells = &self->columns[column];

  return row < cells->length && cells->cells[row].integer != RS_CELL_NULL ? cells->cells[row].integer
                                                                          : fallback;
}

static inline double
rs_cell_get_real (const RsCellTable *self, guint column, guint32 row, double fallback)
{
  const RsCells *cells = &self->columns[column];

  return row < cells->length && cells->cells[row].integer != RS_CELL_NULL ? cells->cells[row].real : fallback;
}

/* ---- JSLB's arrays of numbers ---- */

typedef struct
{
  const char *data;
  guint32 type;
  guint32 length;
} RsSlab;

/* Reads a reference, {"$s": N}. The slab is empty after an error. */
RsSlab rs_slabs_follow (RsSlabs *self, RsJson *json);
RsValueKind rs_slab_get (const RsSlab *self, guint32 index, RsValue *out_value);

G_END_DECLS
