#include "formats/gecko/rs-gecko-table.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/io/rs-import.h"
#include "model/markers/rs-marker.h"

/* No version of the format has this many columns in a row. */
#define MAX_POSITIONS 64
#define NO_COLUMN G_MAXUINT8
#define TIME_DECIMALS 6

void
rs_cell_table_reset (RsCellTable *self)
{
  for (guint i = 0; i < RS_CELL_MAX_COLUMNS; i++)
    self->columns[i].length = 0;
  self->length = 0;
  self->place = NULL;
}

void
rs_cell_table_clear (RsCellTable *self)
{
  for (guint i = 0; i < RS_CELL_MAX_COLUMNS; i++)
    g_free (self->columns[i].cells);
  *self = (RsCellTable){ 0 };
}

/* Fills the column with nulls up to @row, and makes room for that one. */
static gboolean
extend (RsCells *column, guint32 row, RsJson *json)
{
  if (row >= column->capacity)
    {
      gsize capacity = MIN (MAX ((gsize) row * 2, 256), RS_MAX_ROWS);
      RsValue *cells = row < capacity ? g_try_renew (RsValue, column->cells, capacity) : NULL;

      if (cells == NULL)
        {
          rs_json_fail (json, RS_FORMAT_ERROR_LIMIT, _ ("There is not enough memory for a table of %u rows"),
                        row);
          return FALSE;
        }
      column->cells = cells;
      column->capacity = capacity;
    }
  while (column->length < row)
    column->cells[column->length++].integer = RS_CELL_NULL;
  return TRUE;
}

static inline void
set_cell (RsCells *column, guint32 row, RsValue value, RsJson *json)
{
  if (value.integer != RS_CELL_NULL
      && (G_LIKELY (row == column->length && row < column->capacity) || extend (column, row, json)))
    {
      column->cells[row] = value;
      column->length = row + 1;
    }
}

static inline RsValue
real_cell (double real, RsJson *json)
{
  if (G_UNLIKELY (fabs (real) > RS_MAX_IMPORTED_WEIGHT))
    rs_json_fail (json, RS_FORMAT_ERROR_LIMIT, _ ("The number is too large"));
  /* Minus zero has the bits of RS_CELL_NULL; the sum makes it zero. */
  return (RsValue){ .real = real + 0.0 };
}

G_ALWAYS_INLINE static inline RsValue
read_cell (RsCellKind kind, const RsCellSource *source)
{
  RsJson *json = source->json;

  if (rs_json_read_null (json))
    return (RsValue){ RS_CELL_NULL };
  switch (kind)
    {
    case RS_CELL_INTEGER:
      return (RsValue){ rs_json_peek (json) == RS_JSON_BOOL ? rs_json_read_bool (json)
                                                            : rs_json_read_int (json) };
    case RS_CELL_TIME:
      return (RsValue){ rs_json_read_scaled (json, TIME_DECIMALS) };
    case RS_CELL_REAL:
      return real_cell (rs_json_read_double (json), json);
    case RS_CELL_TEXT:
      return (RsValue){ rs_json_read_interned (json, source->builder) };
    default:
      return (RsValue){ source->read_payload (source->user_data) };
    }
}

static guint
find_column (const RsCellColumn *columns, RsText name)
{
  for (guint i = 0; columns[i].name != NULL; i++)
    if (rs_text_is (name, columns[i].name))
      return i;
  return NO_COLUMN;
}

static void
read_schema (RsJson *json, const RsCellColumn *columns, guint8 *column_at)
{
  RsText key;

  memset (column_at, NO_COLUMN, MAX_POSITIONS);
  if (rs_json_enter_object (json))
    while (rs_json_next_member (json, &key))
      {
        guint64 position = rs_json_read_int (json);
        guint column = find_column (columns, key);

        if (position < MAX_POSITIONS)
          column_at[position] = column;
        else if (column != NO_COLUMN)
          rs_json_fail (json, RS_FORMAT_ERROR_CORRUPT, _ ("The position of the column “%s” is out of range"),
                        columns[column].name);
      }
}

static gboolean
count_row (RsCellTable *self, guint32 row, RsJson *json)
{
  if (G_UNLIKELY (row == RS_MAX_ROWS))
    rs_json_fail (json, RS_FORMAT_ERROR_LIMIT, _ ("A table has more than %u rows"), RS_MAX_ROWS);
  else
    self->length = MAX (self->length, row + 1);
  return row < RS_MAX_ROWS;
}

/* Nearly all cells are null, or short numbers without a sign. Returns what follows such a cell, if that is a
 * comma or the end of the row; else NULL. It looks at 24 bytes at most. */
G_ALWAYS_INLINE static inline const char *
take_plain_cell (const char *at, RsCellKind kind, RsValue *out_value)
{
  guint64 digits, fraction;
  guint n_whole, n_decimals = 0;

  if (memcmp (at, "null", 4) == 0)
    {
      out_value->integer = RS_CELL_NULL;
      return at[4] == ',' || at[4] == ']' ? at + 4 : NULL;
    }
  n_whole = rs_json_take_digits (at, &digits) & 7;
  if (n_whole == 0 || (*at == '0' && n_whole > 1) || kind > RS_CELL_REAL)
    return NULL;
  at += n_whole;
  if (*at == '.')
    {
      n_decimals = rs_json_take_digits (at + 1, &fraction);
      if (n_decimals == 0 || n_decimals > TIME_DECIMALS || kind == RS_CELL_INTEGER)
        return NULL;
      digits = digits * rs_json_powers[n_decimals] + fraction;
      at += 1 + n_decimals;
    }
  if (kind == RS_CELL_REAL)
    out_value->real = n_decimals == 0 ? (double) (gint64) digits
                                      : (double) (gint64) digits / (double) rs_json_powers[n_decimals];
  else
    out_value->integer =
        (gint64) (kind == RS_CELL_TIME ? digits * rs_json_powers[TIME_DECIMALS - n_decimals] : digits);
  return *at == ',' || *at == ']' ? at : NULL;
}

/* Takes the plain cells at the start of a row that was entered. Returns the position of the next. */
G_ALWAYS_INLINE static inline gsize
take_plain_cells (RsCellTable *self, guint32 row, const RsCellColumn *columns, const guint8 *column_at,
                  RsJson *json)
{
  const char *at = json->at, *taken = at, *end = json->end;
  gsize position = 0;

  while (position < MAX_POSITIONS && column_at[position] != NO_COLUMN && end - at >= 24)
    {
      RsCells *cells = &self->columns[column_at[position]];
      RsValue value;

      if ((at = take_plain_cell (at, columns[column_at[position]].kind, &value)) == NULL)
        break;
      if (value.integer != RS_CELL_NULL)
        {
          if (G_UNLIKELY (row >= cells->capacity))
            break;
          for (guint32 skipped = cells->length; skipped < row; skipped++)
            cells->cells[skipped].integer = RS_CELL_NULL;
          cells->cells[row] = value;
          cells->length = row + 1;
        }
      position++;
      taken = at;
      if (*at++ == ']')
        break;
    }
  json->at = taken;
  json->first = position == 0;
  return position;
}

static void
read_data (RsCellTable *self, const RsCellColumn *columns, const guint8 *column_at,
           const RsCellSource *source)
{
  RsJson *json = source->json;

  rs_json_enter_array (json);
  for (guint32 row = self->length; rs_json_next_element (json) && count_row (self, row, json); row++)
    {
      if (!rs_json_enter_array (json))
        break;
      for (gsize position = take_plain_cells (self, row, columns, column_at, json);
           rs_json_next_element (json); position++)
        {
          guint column = position < MAX_POSITIONS ? column_at[position] : NO_COLUMN;

          if (column != NO_COLUMN)
            set_cell (&self->columns[column], row, read_cell (columns[column].kind, source), json);
          else if (!rs_json_read_null (json))
            rs_json_skip (json);
        }
    }
}

static gboolean
begin_table (RsCellTable *self, RsJson *json)
{
  rs_cell_table_reset (self);
  if (rs_json_read_null (json))
    return FALSE;
  self->place = json->at;
  return rs_json_enter_object (json);
}

void
rs_cell_table_read_rows (RsCellTable *self, const RsCellColumn *columns, const RsCellSource *source)
{
  RsJson *json = source->json;
  guint8 column_at[MAX_POSITIONS];
  gboolean has_schema = FALSE;
  const char *early_data = NULL, *after;
  RsText key;

  if (!begin_table (self, json))
    return;
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "schema"))
      {
        read_schema (json, columns, column_at);
        has_schema = TRUE;
      }
    else if (!rs_text_is (key, "data"))
      rs_json_skip (json);
    else if (has_schema)
      read_data (self, columns, column_at, source);
    else
      early_data = rs_json_skip (json).data;

  if (!has_schema)
    {
      rs_json_seek (json, self->place);
      rs_json_fail (json, RS_FORMAT_ERROR_CORRUPT, _ ("This table has no “schema”"));
    }
  else if (early_data != NULL)
    {
      after = json->at;
      rs_json_seek (json, early_data);
      read_data (self, columns, column_at, source);
      rs_json_seek (json, after);
    }
}

static RsValue
convert_cell (const RsSlab *slab, guint32 row, RsCellKind kind, RsJson *json)
{
  RsValue value;
  gboolean is_integer = rs_slab_get (slab, row, &value) == RS_VALUE_INTEGER;
  double real = is_integer ? (double) value.integer : value.real;

  if (is_integer && kind == RS_CELL_INTEGER)
    return value;
  if (!isfinite (real))
    return (RsValue){ RS_CELL_NULL };
  if (kind == RS_CELL_REAL)
    return real_cell (real, json);
  if (kind == RS_CELL_TIME && (value.integer = rs_time_from_ms (real)) != RS_NO_TIME)
    return value;
  if (kind == RS_CELL_INTEGER && real > -0x1p63 && real <= 0x1p64)
    return (RsValue){ real < 0 ? (gint64) real : (gint64) (real < 0x1p64 ? (guint64) real : G_MAXUINT64) };
  rs_json_fail (json, RS_FORMAT_ERROR_CORRUPT, _ ("Item %u of this binary column is out of range"), row);
  return (RsValue){ RS_CELL_NULL };
}

static void
read_column (RsCellTable *self, RsCells *cells, RsCellKind kind, const RsCellSource *source)
{
  RsJson *json = source->json;
  RsJsonType type = rs_json_peek (json);

  cells->length = 0;
  if (type == RS_JSON_NULL || (type == RS_JSON_STRING && kind == RS_CELL_TEXT))
    set_cell (cells, 0, read_cell (kind, source), json);
  else if (type == RS_JSON_OBJECT && source->slabs != NULL)
    {
      RsSlab slab = rs_slabs_follow (source->slabs, json);

      for (guint32 row = 0; row < slab.length && !rs_json_failed (json) && count_row (self, row, json); row++)
        set_cell (cells, row, convert_cell (&slab, row, kind, json), json);
    }
  else if (rs_json_enter_array (json))
    for (guint32 row = 0; rs_json_next_element (json) && count_row (self, row, json); row++)
      set_cell (cells, row, read_cell (kind, source), json);
}

void
rs_cell_table_read_columns (RsCellTable *self, const RsCellColumn *columns, const RsCellSource *source)
{
  RsText key;

  if (begin_table (self, source->json))
    while (rs_json_next_member (source->json, &key))
      {
        guint column = find_column (columns, key);

        if (column != NO_COLUMN)
          read_column (self, &self->columns[column], columns[column].kind, source);
        else
          rs_json_skip (source->json);
      }
}
