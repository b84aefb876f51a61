/* SQLite's interface for virtual tables, over any RsSqlTable. Conditions on ordered columns narrow a scan.
 * They need not do so exactly, as SQLite tests each row again. */
#include "sql/rs-sql-table.h"

/* More conditions than this on one table are left to SQLite. */
#define MAX_BOUNDS 16

typedef struct
{
  sqlite3_vtab base;
  const RsSqlTable *table;
  RsSqlSource *source;
  GArray *parts; /* RsSqlPart */
  gint64 n_rows;
  GHashTable *sorted_ids; /* From a column, once a query has ordered by it. */
} Table;

typedef struct
{
  const RsSqlColumn *column;
  gint64 lowest;
  gint64 highest;
} Bound;

typedef struct
{
  sqlite3_vtab_cursor base;
  const RsSqlTable *table;
  RsSqlRow row;
  guint32 end_index;
  const RsSqlPart *end_part;
  Bound bounds[MAX_BOUNDS];
  int n_bounds;
  const guint32 *next_id; /* In a sorted scan; else NULL. */
  const guint32 *end_id;
} Cursor;

/* ---- Tables ---- */

static void
add_part (Table *self, gconstpointer holder, guint32 owner, guint32 depth)
{
  gsize offset = self->table->rows_offset;
  guint32 length = offset == RS_SQL_ONE_ROW ? 1 : G_STRUCT_MEMBER (RsRows, holder, offset).length;
  RsSqlPart part = { holder, owner, depth, length, self->n_rows };

  if (length > 0)
    g_array_append_val (self->parts, part);
  self->n_rows += length;
}

static void
list_parts (Table *self)
{
  const RsProfile *profile = self->source->profile;

  switch (self->table->holders)
    {
    case RS_SQL_IN_PROFILE:
      add_part (self, profile, 0, 0);
      break;
    case RS_SQL_IN_PROCESSES:
      for (guint32 i = 0; i < profile->n_processes; i++)
        add_part (self, profile->processes[i], i, 0);
      break;
    case RS_SQL_IN_THREADS:
      for (guint32 i = 0; i < profile->n_threads; i++)
        add_part (self, profile->threads[i], i, 0);
      break;
    case RS_SQL_IN_SPAN_LEVELS:
      for (guint32 i = 0; i < profile->n_threads; i++)
        for (guint32 depth = 0; depth < profile->threads[i]->n_levels; depth++)
          add_part (self, &profile->threads[i]->levels[depth], i, depth);
      break;
    case RS_SQL_IN_COUNTERS:
      for (guint32 i = 0; i < profile->n_counters; i++)
        add_part (self, profile->counters[i], i, 0);
      break;
    }
}

static int
connect_table (sqlite3 *database, void *data, int argc, const char *const *argv, sqlite3_vtab **out_table,
               char **out_message)
{
  Table *self = data;
  g_autoptr (GString) schema = g_string_new ("CREATE TABLE x(");

  for (const RsSqlColumn *column = self->table->columns; column->name != NULL; column++)
    g_string_append_printf (schema, "\"%s\" %s%c", column->name, column->type,
                            column[1].name != NULL ? ',' : ')');
  *out_table = &self->base;
  return sqlite3_declare_vtab (database, schema->str);
}

/* The table belongs to its module. */
static int
disconnect_table (sqlite3_vtab *table)
{
  return SQLITE_OK;
}

static void
free_table (void *data)
{
  Table *self = data;

  g_array_unref (self->parts);
  g_hash_table_unref (self->sorted_ids);
  g_free (self);
}

/* ---- Planning ---- */

/* '=', '<' or '>'; 0 for an operator that narrows nothing. */
static char
get_relation (int op)
{
  if (op == SQLITE_INDEX_CONSTRAINT_EQ)
    return '=';
  if (op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE)
    return '<';
  return op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE ? '>' : 0;
}

/* The plan has two characters for each argument: its column, counted from 'A', and its relation. Its number
 * is that of a column to sort by, or 0. */
static int
plan_scan (sqlite3_vtab *table, sqlite3_index_info *info)
{
  const Table *self = (Table *) table;
  const RsSqlColumn *columns = self->table->columns;
  g_autoptr (GString) plan = g_string_new (NULL);
  double n_rows = (double) self->n_rows;
  int n_bounds = 0;

  for (int i = 0; i < info->nConstraint && n_bounds < MAX_BOUNDS; i++)
    {
      int column = info->aConstraint[i].iColumn;
      char relation = get_relation (info->aConstraint[i].op);

      if (!info->aConstraint[i].usable || column < 0 || relation == 0
          || columns[column].order < RS_SQL_ORDERED_IN_PART)
        continue;
      info->aConstraintUsage[i].argvIndex = ++n_bounds;
      g_string_append_printf (plan, "%c%c", 'A' + column, relation);
      if (relation != '=')
        n_rows /= 16;
      else if (columns[column].order == RS_SQL_ORDERED && column > 0)
        n_rows /= MAX (self->parts->len, 2);
      else
        n_rows = 0;
    }
  n_rows = (n_rows + 1) * (self->table->find_item != NULL ? 8 : 1);
  info->estimatedRows = (sqlite3_int64) n_rows;
  info->estimatedCost = n_rows;
  if (info->nOrderBy == 1 && info->aOrderBy[0].iColumn >= 0 && !info->aOrderBy[0].desc)
    {
      int column = info->aOrderBy[0].iColumn;

      if (columns[column].order == RS_SQL_REPETITIVE && n_bounds == 0 && self->n_rows > 0
          && self->n_rows <= G_MAXUINT32)
        info->idxNum = column;
      info->orderByConsumed = columns[column].order == RS_SQL_ORDERED || info->idxNum != 0;
    }
  info->idxStr = sqlite3_mprintf ("%s", plan->str);
  info->needToFreeIdxStr = TRUE;
  return info->idxStr != NULL ? SQLITE_OK : SQLITE_NOMEM;
}

/* ---- Scanning ---- */

/* Of the @length rows of @first, or of the last rows of @length parts from it on: how many lie below. */
static guint32
count_below (const Cursor *self, const RsSqlColumn *column, gint64 limit, const RsSqlPart *first,
             guint32 length, gboolean counts_parts)
{
  guint32 low = 0;

  while (low < length)
    {
      guint32 middle = low + (length - low) / 2;
      RsSqlRow row = { self->row.source, counts_parts ? first + middle : first,
                       counts_parts ? first[middle].length - 1 : middle };

      if (rs_sql_column_get (column, &row).integer < limit)
        low = middle + 1;
      else
        length = middle;
    }
  return low;
}

static void
enter_part (Cursor *self)
{
  const RsSqlPart *part = self->row.part;

  self->row.index = 0;
  self->end_index = part < self->end_part ? part->length : 0;
  for (const Bound *bound = self->bounds; bound < self->bounds + self->n_bounds; bound++)
    {
      guint32 first = count_below (self, bound->column, bound->lowest, part, self->end_index, FALSE);

      self->row.index = MAX (self->row.index, first);
      self->end_index = count_below (self, bound->column, bound->highest + 1, part, self->end_index, FALSE);
    }
}

/* Goes on to the first row or item that is there. */
static void
settle (Cursor *self)
{
  RsSqlRow *row = &self->row;

  while (row->part < self->end_part)
    if (row->index >= self->end_index)
      {
        row->part++;
        enter_part (self);
      }
    else if (self->table->find_item == NULL || (row->item = self->table->find_item (row)) != RS_NONE)
      return;
    else
      {
        row->index++;
        row->position = 0;
      }
}

static Bound
make_bound (const RsSqlColumn *column, char relation, sqlite3_value *value)
{
  const gint64 far = RS_MAX_TIME * 3;
  Bound bound = { column, -far, far };
  int type = sqlite3_value_numeric_type (value);
  gint64 number = CLAMP (sqlite3_value_int64 (value), -far, far);
  gint64 slack = type == SQLITE_FLOAT;

  if (type == SQLITE_NULL)
    return (Bound){ column, far, -far };
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
    {
      bound.lowest = relation != '<' ? number - slack : -far;
      bound.highest = relation != '>' ? number + slack : far;
    }
  return bound;
}

static void
take_sorted_row (Cursor *self)
{
  const GArray *parts = ((Table *) self->base.pVtab)->parts;
  const RsSqlPart *part = (const RsSqlPart *) parts->data;
  guint32 id;

  if (self->next_id == self->end_id)
    {
      self->row.part = self->end_part;
      return;
    }
  id = *self->next_id++;
  for (guint length = parts->len; length > 1; length -= length / 2)
    if (part[length / 2].first_id <= id)
      part += length / 2;
  self->row.part = part;
  self->row.index = id - part->first_id;
}

static void
start_sorted_scan (Cursor *self, const RsSqlColumn *column)
{
  const Table *table = (Table *) self->base.pVtab;
  guint32 *ids = g_hash_table_lookup (table->sorted_ids, column);

  if (ids == NULL)
    {
      ids = rs_sql_column_sort (column, table->source, table->parts, table->n_rows);
      g_hash_table_insert (table->sorted_ids, (gpointer) column, ids);
    }
  self->next_id = ids;
  self->end_id = ids + table->n_rows;
  take_sorted_row (self);
}

static int
start_scan (sqlite3_vtab_cursor *cursor, int sorted_column, const char *plan, int argc, sqlite3_value **argv)
{
  Cursor *self = (Cursor *) cursor;
  const Table *table = (Table *) cursor->pVtab;
  const RsSqlPart *parts = (const RsSqlPart *) table->parts->data;
  guint32 first = 0, end = table->parts->len;

  self->n_bounds = argc;
  for (int i = 0; i < argc; i++, plan += 2)
    {
      Bound bound = self->bounds[i] = make_bound (&self->table->columns[plan[0] - 'A'], plan[1], argv[i]);

      if (bound.column->order == RS_SQL_ORDERED)
        {
          guint32 n_before = count_below (self, bound.column, bound.lowest, parts, end, TRUE);
          guint32 n_within = count_below (self, bound.column, bound.highest + 1, parts, end, TRUE);

          first = MAX (first, n_before);
          end = MIN (end, n_within + 1);
        }
    }
  self->row = (RsSqlRow){ table->source, parts + first };
  self->end_part = parts + end;
  self->next_id = NULL;
  if (sorted_column != 0)
    {
      start_sorted_scan (self, &self->table->columns[sorted_column]);
      return SQLITE_OK;
    }
  enter_part (self);
  settle (self);
  return SQLITE_OK;
}

static int
advance (sqlite3_vtab_cursor *cursor)
{
  Cursor *self = (Cursor *) cursor;

  if (self->next_id != NULL)
    {
      take_sorted_row (self);
      return SQLITE_OK;
    }
  if (self->table->find_item != NULL)
    self->row.position++;
  else if (++self->row.index < self->end_index)
    return SQLITE_OK;
  settle (self);
  return SQLITE_OK;
}

static int
has_ended (sqlite3_vtab_cursor *cursor)
{
  const Cursor *self = (Cursor *) cursor;

  return self->row.part >= self->end_part;
}

static int
read_column (sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
  const Cursor *self = (Cursor *) cursor;
  RsSqlValue value = rs_sql_column_get (&self->table->columns[column], &self->row);

  if (value.type == SQLITE_INTEGER)
    sqlite3_result_int64 (context, value.integer);
  else if (value.type == SQLITE_FLOAT)
    sqlite3_result_double (context, value.real);
  else if (value.type == SQLITE_TEXT)
    sqlite3_result_text (context, value.text, -1, SQLITE_STATIC);
  else if (value.type == RS_SQL_ADDRESS)
    sqlite3_result_text (context, g_strdup_printf (RS_ADDRESS_FORMAT, value.integer), -1, g_free);
  return SQLITE_OK;
}

static int
read_rowid (sqlite3_vtab_cursor *cursor, sqlite3_int64 *out_rowid)
{
  const Cursor *self = (Cursor *) cursor;
  guint64 id = self->row.part->first_id + self->row.index;

  *out_rowid = (sqlite3_int64) (self->table->find_item != NULL ? id << 32 | self->row.position : id);
  return SQLITE_OK;
}

static int
open_cursor (sqlite3_vtab *table, sqlite3_vtab_cursor **out_cursor)
{
  Cursor *self = g_new0 (Cursor, 1);

  self->table = ((Table *) table)->table;
  self->row.source = ((Table *) table)->source;
  *out_cursor = &self->base;
  return SQLITE_OK;
}

static int
close_cursor (sqlite3_vtab_cursor *cursor)
{
  g_free (cursor);
  return SQLITE_OK;
}

int
rs_sql_table_create (const RsSqlTable *table, RsSqlSource *source, sqlite3 *database)
{
  static const sqlite3_module module = {
    .xCreate = connect_table,
    .xConnect = connect_table,
    .xBestIndex = plan_scan,
    .xDisconnect = disconnect_table,
    .xDestroy = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = advance,
    .xEof = has_ended,
    .xColumn = read_column,
    .xRowid = read_rowid,
  };
  g_autofree char *creation = g_strdup_printf ("CREATE VIRTUAL TABLE %s USING %s", table->name, table->name);
  Table *self = g_new0 (Table, 1);
  int status;

  self->table = table;
  self->source = source;
  self->parts = g_array_sized_new (FALSE, FALSE, sizeof (RsSqlPart), 1);
  self->sorted_ids = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  list_parts (self);
  status = sqlite3_create_module_v2 (database, table->name, &module, self, free_table);
  return status != SQLITE_OK ? status : sqlite3_exec (database, creation, NULL, NULL, NULL);
}
