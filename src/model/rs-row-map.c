#include "model/rs-row-map.h"

struct RsRowMap
{
  RsBuilder *builder;
  const RsProfile *source;
  RsFuncMatcher matcher;
  gpointer user_data;
  guint32 *rows[RS_COLUMN_SCHEMA + 1]; /* 1 + the builder's row, or 0. */
  GArray *callers;
};

RsRowMap *
rs_row_map_new (RsBuilder *builder, const RsProfile *source, RsFuncMatcher matcher, gpointer user_data)
{
  RsRowMap *self = g_new (RsRowMap, 1);

  *self = (RsRowMap){ builder, source, matcher, user_data };
  self->callers = g_array_new (FALSE, FALSE, sizeof (RsStackIndex));
  for (RsColumnKind kind = RS_COLUMN_STRING; kind <= RS_COLUMN_SCHEMA; kind++)
    self->rows[kind] = g_new0 (guint32, rs_profile_count_rows (source, kind));
  return self;
}

void
rs_row_map_free (RsRowMap *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->rows); i++)
    g_free (self->rows[i]);
  g_array_unref (self->callers);
  g_free (self);
}

static RsStringIndex
map_string (RsRowMap *self, RsStringIndex string)
{
  return rs_row_map_get (self, RS_COLUMN_STRING, string);
}

static RsLibIndex
copy_lib (RsRowMap *self, RsLibIndex row)
{
  RsLib lib = rs_profile_get_lib (self->source, row);

  lib = (RsLib){ map_string (self, lib.name),        map_string (self, lib.path),
                 map_string (self, lib.debug_name),  map_string (self, lib.debug_path),
                 map_string (self, lib.breakpad_id), map_string (self, lib.code_id),
                 map_string (self, lib.arch) };
  return rs_builder_intern_lib (self->builder, &lib);
}

static RsFuncIndex
copy_func (RsRowMap *self, RsFuncIndex row)
{
  RsFunc func = rs_profile_get_func (self->source, row);

  func.name = map_string (self, func.name);
  func.file = map_string (self, func.file);
  func.lib = rs_row_map_get (self, RS_COLUMN_LIB, func.lib);
  if (self->matcher != NULL)
    return self->matcher (self->builder, &func, self->user_data);
  return rs_builder_intern_func (self->builder, &func);
}

static RsFrameIndex
copy_frame (RsRowMap *self, RsFrameIndex row)
{
  RsFrame frame = rs_profile_get_frame (self->source, row);

  frame.func = rs_row_map_get (self, RS_COLUMN_FUNC, frame.func);
  frame.category = rs_row_map_get (self, RS_COLUMN_CATEGORY, frame.category);
  frame.subcategory = rs_row_map_get (self, RS_COLUMN_SUBCATEGORY, frame.subcategory);
  frame.tier = map_string (self, frame.tier);
  return rs_builder_intern_frame (self->builder, &frame);
}

/* No recursion: a stack may be deeper than ours. */
static RsStackIndex
copy_stack (RsRowMap *self, RsStackIndex row)
{
  const RsStackTable *stacks = &self->source->stacks;
  guint32 *rows = self->rows[RS_COLUMN_STACK];
  RsStackIndex copy;

  g_array_set_size (self->callers, 0);
  for (; row != RS_NONE && rows[row] == 0; row = stacks->prefix[row])
    g_array_append_val (self->callers, row);
  copy = row == RS_NONE ? RS_NONE : rows[row] - 1;
  for (guint i = self->callers->len; i-- > 0;)
    {
      row = g_array_index (self->callers, RsStackIndex, i);
      copy = rs_builder_intern_stack (self->builder, copy,
                                      rs_row_map_get (self, RS_COLUMN_FRAME, stacks->frame[row]));
      rows[row] = copy + 1;
    }
  return copy;
}

static RsSchemaIndex
copy_schema (RsRowMap *self, RsSchemaIndex row)
{
  const RsSchemaTable *table = &self->source->schemas;
  const RsSchemaFieldTable *from = &self->source->schema_fields;
  guint32 first, n_fields = rs_profile_get_schema_fields (self->source, row, &first);
  g_autofree RsSchemaField *fields = g_new (RsSchemaField, n_fields);
  RsSchema schema = { map_string (self, table->name[row]),
                      map_string (self, table->description[row]),
                      map_string (self, table->chart_label[row]),
                      map_string (self, table->table_label[row]),
                      map_string (self, table->tooltip_label[row]),
                      map_string (self, table->color_field[row]),
                      table->display[row],
                      table->stack_based[row],
                      table->declared[row] };

  for (guint32 i = first; i < first + n_fields; i++)
    fields[i - first] = (RsSchemaField){ map_string (self, from->key[i]),
                                         map_string (self, from->label[i]),
                                         map_string (self, from->text[i]),
                                         map_string (self, from->graph_color[i]),
                                         from->format[i],
                                         from->flags[i],
                                         from->graph[i] };
  return rs_builder_intern_schema (self->builder, &schema, fields, n_fields);
}

static guint32
copy_row (RsRowMap *self, RsColumnKind kind, guint32 row)
{
  const RsProfile *source = self->source;

  switch (kind)
    {
    case RS_COLUMN_STRING:
      return rs_builder_intern_string (self->builder, rs_profile_get_string (source, row),
                                       rs_profile_get_string_length (source, row));
    case RS_COLUMN_CATEGORY:
      return rs_builder_intern_category (self->builder,
                                         rs_profile_get_string (source, source->categories.name[row]),
                                         source->categories.color[row]);
    case RS_COLUMN_SUBCATEGORY:
      return rs_builder_intern_subcategory (
          self->builder, rs_row_map_get (self, RS_COLUMN_CATEGORY, source->subcategories.category[row]),
          rs_profile_get_string (source, source->subcategories.name[row]));
    case RS_COLUMN_LIB:
      return copy_lib (self, row);
    case RS_COLUMN_FUNC:
      return copy_func (self, row);
    case RS_COLUMN_FRAME:
      return copy_frame (self, row);
    case RS_COLUMN_STACK:
      return copy_stack (self, row);
    default:
      return copy_schema (self, row);
    }
}

guint32
rs_row_map_get (RsRowMap *self, RsColumnKind kind, guint32 row)
{
  if (row == RS_NONE)
    return RS_NONE;
  if (self->rows[kind][row] == 0)
    self->rows[kind][row] = copy_row (self, kind, row) + 1;
  return self->rows[kind][row] - 1;
}

void
rs_row_map_apply (RsRowMap *self, RsRows *table, const RsTableLayout *layout, gint64 shift_ns)
{
  for (const RsColumn *column = layout->columns; column < layout->columns + layout->n_columns; column++)
    {
      gpointer cells = rs_table_get_column (table, column);
      gint64 *times_ns = cells;
      guint32 *indexes = cells;

      if (column->kind == RS_COLUMN_TIME)
        for (guint32 i = 0; i < table->length; i++)
          times_ns[i] = CLAMP (times_ns[i] + shift_ns, -RS_MAX_TIME, RS_MAX_TIME);
      else if (column->kind >= RS_COLUMN_STRING && column->kind <= RS_COLUMN_SCHEMA)
        for (guint32 i = 0; i < table->length; i++)
          indexes[i] = rs_row_map_get (self, column->kind, indexes[i]);
    }
}
