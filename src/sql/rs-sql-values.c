#include "sql/rs-sql-values.h"

RsSqlValue
rs_sql_get_id (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (row->part->first_id + row->index);
}

RsSqlValue
rs_sql_get_owner (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (row->part->owner);
}

RsSqlValue
rs_sql_get_int64 (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (*(const gint64 *) cell);
}

RsSqlValue
rs_sql_get_count (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (*(const guint32 *) cell);
}

RsSqlValue
rs_sql_get_real (const RsSqlRow *row, gconstpointer cell)
{
  return (RsSqlValue){ SQLITE_FLOAT, .real = *(const double *) cell };
}

RsSqlValue
rs_sql_get_index (const RsSqlRow *row, gconstpointer cell)
{
  guint32 index = *(const guint32 *) cell;

  return rs_sql_integer_if (index != RS_NONE, index);
}

RsSqlValue
rs_sql_get_line (const RsSqlRow *row, gconstpointer cell)
{
  guint32 line = *(const guint32 *) cell;

  return rs_sql_integer_if (line != 0, line);
}

RsSqlValue
rs_sql_get_string (const RsSqlRow *row, gconstpointer cell)
{
  RsStringIndex string = *(const RsStringIndex *) cell;

  return string != RS_EMPTY_STRING ? rs_sql_text (rs_profile_get_string (row->source->profile, string))
                                   : RS_SQL_NULL;
}

RsSqlValue
rs_sql_get_system_id (const RsSqlRow *row, gconstpointer cell)
{
  RsSqlValue id = rs_sql_get_string (row, cell);
  gint64 number;

  if (id.type == SQLITE_TEXT && g_ascii_string_to_signed (id.text, 10, G_MININT64, G_MAXINT64, &number, NULL))
    return rs_sql_integer (number);
  return id;
}

RsSqlValue
rs_sql_get_library (const RsSqlRow *row, gconstpointer cell)
{
  RsLibIndex lib = *(const RsLibIndex *) cell;

  return lib != RS_NONE ? rs_sql_get_string (row, &row->source->profile->libs.name[lib]) : RS_SQL_NULL;
}

RsSqlValue
rs_sql_get_time (const RsSqlRow *row, gconstpointer cell)
{
  gint64 time_ns = *(const gint64 *) cell;

  if (time_ns == RS_NO_TIME)
    return RS_SQL_NULL;
  return rs_sql_integer_if (!(row->source->profile->meta.flags & RS_PROFILE_UNTIMED),
                            time_ns - row->source->origin_ns);
}

RsSqlValue
rs_sql_get_function (const RsSqlRow *row, gconstpointer cell)
{
  RsSqlSource *source = row->source;
  RsStackIndex stack = *(const RsStackIndex *) cell;
  RsPathIndex path;

  if (source->paths == NULL)
    source->paths = rs_profile_get_plain_paths (source->profile);
  path = stack != RS_NONE ? source->paths->stack_path[stack] : RS_NONE;
  return path != RS_NONE ? rs_sql_text (rs_profile_get_func_name (source->profile, source->paths->func[path]))
                         : RS_SQL_NULL;
}

RsSqlValue
rs_sql_get_estimated (const RsSqlRow *row, gconstpointer cell)
{
  const guint8 *estimated = row->source->estimated_stacks;
  RsStackIndex stack = *(const RsStackIndex *) cell;

  return rs_sql_integer (estimated != NULL && stack != RS_NONE && estimated[stack]);
}

RsSqlValue
rs_sql_get_field_key (const RsSqlRow *row, gconstpointer cell)
{
  const RsProfile *profile = row->source->profile;

  return rs_sql_text (
      rs_profile_get_string (profile, profile->threads[row->part->owner]->fields.key[row->item]));
}

RsSqlValue
rs_sql_get_field_value (const RsSqlRow *row, gconstpointer cell)
{
  const RsProfile *profile = row->source->profile;
  const RsFieldTable *fields = &profile->threads[row->part->owner]->fields;
  RsValue value = fields->value[row->item];

  switch (fields->kind[row->item])
    {
    case RS_VALUE_BOOL:
    case RS_VALUE_INTEGER:
      return rs_sql_integer (value.integer);
    case RS_VALUE_ADDRESS:
      return (RsSqlValue){ RS_SQL_ADDRESS, .integer = value.integer };
    case RS_VALUE_REAL:
      return rs_sql_get_real (row, &value.real);
    case RS_VALUE_STRING:
    case RS_VALUE_JSON:
      return rs_sql_text (rs_profile_get_string (profile, value.string));
    default:
      return RS_SQL_NULL;
    }
}
