/* Which fields deserve a column in a table of markers. */
#include "model/markers/rs-marker-list.h"

#include "model/markers/rs-marker-text.h"

typedef struct
{
  RsSchemaIndex schema;
  guint64 count;
  RsMarkerRef example;
} TypeUse;

static int
compare_uses (const void *a_data, const void *b_data)
{
  const TypeUse *a = a_data, *b = b_data;

  return RS_COMPARE (b->count, a->count);
}

/* TypeUse for each schema and for none, commonest first. */
static GArray *
count_types (const RsMarkerSet *set)
{
  GArray *uses = g_array_new (FALSE, TRUE, sizeof (TypeUse));

  g_array_set_size (uses, set->profile->schemas.rows.length + 1);
  for (guint32 i = 0; i < set->n_threads; i++)
    {
      RsMarkerRef marker = { set->threads[i] };
      const RsSchemaIndex *schemas = set->profile->threads[marker.thread]->markers.schema;
      RsMarkerIter iter = rs_marker_set_iterate (set, marker.thread);

      while (rs_marker_iter_next (&iter, &marker.row))
        {
          TypeUse *use = &g_array_index (uses, TypeUse, (guint32) (schemas[marker.row] + 1));

          if (G_UNLIKELY (use->count++ == 0))
            *use = (TypeUse){ schemas[marker.row], 1, marker };
        }
    }
  g_array_sort (uses, compare_uses);
  return uses;
}

static void
add_column (GArray *columns, RsStringIndex key, RsStringIndex label, gboolean numeric)
{
  RsFieldColumn column = { key, label != RS_EMPTY_STRING ? label : key, numeric };

  for (guint i = 0; i < columns->len; i++)
    if (g_array_index (columns, RsFieldColumn, i).key == key)
      return;
  g_array_append_val (columns, column);
}

static void
add_columns (GArray *columns, const RsProfile *profile, const TypeUse *use, guint max_columns)
{
  const RsSchemaFieldTable *described = &profile->schema_fields;
  const RsThread *thread = profile->threads[use->example.thread];
  guint32 first = 0;
  guint32 length = use->schema == RS_NONE ? 0 : rs_profile_get_schema_fields (profile, use->schema, &first);

  for (guint32 row = first; row < first + length && columns->len < max_columns; row++)
    if (described->format[row] != RS_FIELD_FORMAT_FIXED && !(described->flags[row] & RS_SCHEMA_FIELD_HIDDEN))
      add_column (columns, described->key[row], described->label[row],
                  described->format[row] >= RS_FIELD_FORMAT_DURATION
                      && described->format[row] <= RS_FIELD_FORMAT_PERCENTAGE);
  if (length > 0)
    return;

  /* Nothing describes the type, so one of its markers stands for all. */
  first = thread->markers.first_field[use->example.row];
  length = thread->markers.n_fields[use->example.row];
  for (guint32 field = first; field < first + length && columns->len < max_columns; field++)
    if (rs_field_is_telling (profile, thread->fields.key[field]))
      add_column (columns, thread->fields.key[field], RS_EMPTY_STRING,
                  thread->fields.kind[field] == RS_VALUE_INTEGER
                      || thread->fields.kind[field] == RS_VALUE_REAL);
}

GArray *
rs_marker_set_list_columns (const RsMarkerSet *set, guint max_columns)
{
  g_autoptr (GArray) uses = count_types (set);
  GArray *columns = g_array_new (FALSE, FALSE, sizeof (RsFieldColumn));

  for (guint i = 0; i < uses->len && g_array_index (uses, TypeUse, i).count > 0; i++)
    add_columns (columns, set->profile, &g_array_index (uses, TypeUse, i), max_columns);
  return columns;
}
