/* Orders a table by a column with few distinct values, by counting. SQLite would copy and compare every row.
 */
#include "sql/rs-sql-table.h"

typedef struct
{
  RsSqlValue value;
  guint32 place; /* First how many rows it has, then where its next one goes. */
} Group;

/* Equal texts are the same string of the profile. */
static gpointer
get_key (RsSqlValue value)
{
  if (value.type == SQLITE_TEXT)
    return (gpointer) value.text;
  return value.type == SQLITE_INTEGER ? GSIZE_TO_POINTER (value.integer + 1) : NULL;
}

static int
compare_groups (gconstpointer a, gconstpointer b)
{
  RsSqlValue left = (*(const Group *const *) a)->value, right = (*(const Group *const *) b)->value;

  if (left.type != right.type)
    return left.type - right.type;
  if (left.type == SQLITE_TEXT)
    return strcmp (left.text, right.text);
  return (left.integer > right.integer) - (left.integer < right.integer);
}

guint32 *
rs_sql_column_sort (const RsSqlColumn *column, RsSqlSource *source, const GArray *parts, guint32 n_rows)
{
  g_autoptr (GHashTable) by_key = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) groups = g_ptr_array_new_with_free_func (g_free);
  g_autofree Group **row_groups = g_new0 (Group *, n_rows);
  guint32 *ids = g_new (guint32, n_rows), place = 0;

  for (guint i = 0; i < parts->len; i++)
    for (RsSqlRow row = { source, &g_array_index (parts, RsSqlPart, i) }; row.index < row.part->length;
         row.index++)
      {
        RsSqlValue value = rs_sql_column_get (column, &row);
        Group *group = g_hash_table_lookup (by_key, get_key (value));

        if (group == NULL)
          {
            group = g_memdup2 (&(Group){ value }, sizeof (Group));
            g_hash_table_insert (by_key, get_key (value), group);
            g_ptr_array_add (groups, group);
          }
        group->place++;
        row_groups[row.part->first_id + row.index] = group;
      }
  g_ptr_array_sort (groups, compare_groups);
  for (guint i = 0; i < groups->len; i++)
    {
      Group *group = groups->pdata[i];

      place += group->place;
      group->place = place - group->place;
    }
  for (guint32 id = 0; id < n_rows; id++)
    ids[row_groups[id]->place++] = id;
  return ids;
}
