#include "model/profile/rs-copier.h"

#include "model/base/rs-sparse.h"
#include "model/profile/rs-scrub.h"

void
rs_copier_init (RsCopier *self, const RsProfile *source, RsBuilder *builder, RsCopyFlags flags)
{
  *self = (RsCopier){
    .source = source,
    .builder = builder,
    .flags = flags,
    .strings = rs_sparse_new (guint32, source->strings.rows.length),
    .categories = rs_sparse_new (guint32, source->categories.rows.length),
    .libs = rs_sparse_new (guint32, source->libs.rows.length),
    .funcs = rs_sparse_new (guint32, source->funcs.rows.length),
    .frames = rs_sparse_new (guint32, source->frames.rows.length),
    .stacks = rs_sparse_new (guint32, source->stacks.rows.length),
    .schemas = rs_sparse_new (guint32, source->schemas.rows.length),
    .named_weights = rs_sparse_new (guint32, source->named_weights.rows.length),
    .pending_stacks = g_array_new (FALSE, FALSE, sizeof (RsStackIndex)),
  };
}

void
rs_copier_clear (RsCopier *self)
{
  rs_sparse_free (self->strings);
  rs_sparse_free (self->categories);
  rs_sparse_free (self->libs);
  rs_sparse_free (self->funcs);
  rs_sparse_free (self->frames);
  rs_sparse_free (self->stacks);
  rs_sparse_free (self->schemas);
  rs_sparse_free (self->named_weights);
  g_array_unref (self->pending_stacks);
}

static inline guint32
copy_once (RsCopier *self, guint32 *copies, guint32 row, guint32 (*copy) (RsCopier *, guint32))
{
  if (row == RS_NONE)
    return RS_NONE;
  if (copies[row] == 0)
    copies[row] = copy (self, row) + 1;
  return copies[row] - 1;
}

static RsStringIndex
make_string (RsCopier *self, RsStringIndex string)
{
  const char *text = rs_profile_get_string (self->source, string);
  g_autofree char *scrubbed = self->flags & RS_COPY_STRIP ? rs_scrub_text (text) : NULL;

  return rs_builder_intern_string (self->builder, scrubbed != NULL ? scrubbed : text, -1);
}

RsStringIndex
rs_copy_string (RsCopier *self, RsStringIndex string)
{
  return copy_once (self, self->strings, string, make_string);
}

/* The builder's own text may move while it interns. */
static char *
dup_copied_string (RsCopier *self, RsStringIndex string)
{
  RsStringIndex copy = rs_copy_string (self, string);

  return g_strdup (rs_profile_get_string (rs_builder_peek (self->builder), copy));
}

static RsCategoryIndex
make_category (RsCopier *self, RsCategoryIndex category)
{
  g_autofree char *name = dup_copied_string (self, self->source->categories.name[category]);

  return rs_builder_intern_category (self->builder, name, self->source->categories.color[category]);
}

RsCategoryIndex
rs_copy_category (RsCopier *self, RsCategoryIndex category)
{
  return copy_once (self, self->categories, category, make_category);
}

guint32
rs_copy_subcategory (RsCopier *self, guint32 subcategory)
{
  const RsSubcategoryTable *table = &self->source->subcategories;
  g_autofree char *name = NULL;

  if (subcategory == RS_NONE)
    return RS_NONE;
  name = dup_copied_string (self, table->name[subcategory]);
  return rs_builder_intern_subcategory (self->builder, rs_copy_category (self, table->category[subcategory]),
                                        name);
}

static RsLibIndex
make_lib (RsCopier *self, RsLibIndex index)
{
  RsLib lib = rs_profile_get_lib (self->source, index);

  lib.name = rs_copy_string (self, lib.name);
  lib.path = rs_copy_string (self, lib.path);
  lib.debug_name = rs_copy_string (self, lib.debug_name);
  lib.debug_path = rs_copy_string (self, lib.debug_path);
  lib.breakpad_id = rs_copy_string (self, lib.breakpad_id);
  lib.code_id = rs_copy_string (self, lib.code_id);
  lib.arch = rs_copy_string (self, lib.arch);
  return rs_builder_intern_lib (self->builder, &lib);
}

static RsFuncIndex
make_func (RsCopier *self, RsFuncIndex index)
{
  RsFunc func = rs_profile_get_func (self->source, index);

  func.name = rs_copy_string (self, func.name);
  func.lib = copy_once (self, self->libs, func.lib, make_lib);
  func.file = rs_copy_string (self, func.file);
  func.scope_name = rs_copy_string (self, func.scope_name);
  /* Scopes that differed only in their texts are now one. */
  if (self->flags & RS_COPY_JOIN_FUNCS || (self->flags & RS_COPY_STRIP && func.flags & RS_FUNC_LABEL))
    return rs_builder_intern_func (self->builder, &func);
  return rs_builder_add_func (self->builder, &func);
}

static RsFrameIndex
make_frame (RsCopier *self, RsFrameIndex index)
{
  RsFrame frame = rs_profile_get_frame (self->source, index);

  frame.func = copy_once (self, self->funcs, frame.func, make_func);
  frame.category = rs_copy_category (self, frame.category);
  frame.subcategory = rs_copy_subcategory (self, frame.subcategory);
  frame.tier = rs_copy_string (self, frame.tier);
  return self->flags & RS_COPY_JOIN_STACKS ? rs_builder_intern_frame (self->builder, &frame)
                                           : rs_builder_add_frame (self->builder, &frame);
}

RsFrameIndex
rs_copy_frame (RsCopier *self, RsFrameIndex frame)
{
  return copy_once (self, self->frames, frame, make_frame);
}

RsStackIndex
rs_copy_stack (RsCopier *self, RsStackIndex stack)
{
  const RsStackTable *stacks = &self->source->stacks;
  GArray *pending = self->pending_stacks;
  RsStackIndex copy;

  for (; stack != RS_NONE && self->stacks[stack] == 0; stack = stacks->prefix[stack])
    g_array_append_val (pending, stack);
  copy = stack != RS_NONE ? self->stacks[stack] - 1 : RS_NONE;
  if (pending->len == 0)
    return copy;
  for (guint i = pending->len; i-- > 0;)
    {
      RsFrameIndex frame;

      stack = g_array_index (pending, RsStackIndex, i);
      frame = rs_copy_frame (self, stacks->frame[stack]);
      copy = self->flags & RS_COPY_JOIN_STACKS ? rs_builder_intern_stack (self->builder, copy, frame)
                                               : rs_builder_add_stack (self->builder, copy, frame);
      self->stacks[stack] = copy + 1;
    }
  g_array_set_size (pending, 0);
  return copy;
}

void
rs_copy_sampled_stacks (RsCopier *self)
{
  const RsProfile *source = self->source;
  guint32 n_stacks = source->stacks.rows.length;
  /* The last cell is for samples without a stack, and for the callers of roots. */
  g_autofree guint8 *has_stack = g_new0 (guint8, (gsize) n_stacks + 1);
  g_autofree guint8 *has_frame = g_new0 (guint8, source->frames.rows.length);

  for (RsThreadIndex thread = 0; thread < source->n_threads; thread++)
    {
      const RsSampleTable samples = source->threads[thread]->samples;

      for (guint32 row = 0; row < samples.rows.length; row++)
        has_stack[MIN (samples.stack[row], n_stacks)] = TRUE;
    }
  for (RsStackIndex stack = n_stacks; stack-- > 0;)
    if (has_stack[stack])
      has_stack[MIN (source->stacks.prefix[stack], n_stacks)] = has_frame[source->stacks.frame[stack]] = TRUE;
  for (RsFrameIndex frame = 0; frame < source->frames.rows.length; frame++)
    if (has_frame[frame])
      rs_copy_frame (self, frame);
  for (RsStackIndex stack = 0; stack < n_stacks; stack++)
    if (has_stack[stack])
      rs_copy_stack (self, stack);
}

static RsSchemaField
copy_schema_field (RsCopier *self, guint32 row)
{
  const RsSchemaFieldTable *table = &self->source->schema_fields;
  RsSchemaField field = { .format = table->format[row],
                          .flags = table->flags[row],
                          .graph = table->graph[row] };

  field.key = rs_copy_string (self, table->key[row]);
  field.label = rs_copy_string (self, table->label[row]);
  field.graph_color = rs_copy_string (self, table->graph_color[row]);
  /* The columns of a table are JSON, which scrubbing could break. They come from the program, not its user.
   */
  if (field.format == RS_FIELD_FORMAT_TABLE)
    field.text =
        rs_builder_intern_string (self->builder, rs_profile_get_string (self->source, table->text[row]), -1);
  else
    field.text = rs_copy_string (self, table->text[row]);
  return field;
}

static RsSchemaIndex
make_schema (RsCopier *self, RsSchemaIndex index)
{
  const RsSchemaTable *table = &self->source->schemas;
  guint32 first;
  guint32 n_fields = rs_profile_get_schema_fields (self->source, index, &first);
  g_autofree RsSchemaField *fields = g_new (RsSchemaField, n_fields);
  RsSchema schema = { .display = table->display[index],
                      .stack_based = table->stack_based[index],
                      .declared = table->declared[index] };

  schema.name = rs_copy_string (self, table->name[index]);
  schema.description = rs_copy_string (self, table->description[index]);
  schema.chart_label = rs_copy_string (self, table->chart_label[index]);
  schema.table_label = rs_copy_string (self, table->table_label[index]);
  schema.tooltip_label = rs_copy_string (self, table->tooltip_label[index]);
  schema.color_field = rs_copy_string (self, table->color_field[index]);
  for (guint32 i = 0; i < n_fields; i++)
    fields[i] = copy_schema_field (self, first + i);
  return rs_builder_intern_schema (self->builder, &schema, fields, n_fields);
}

RsSchemaIndex
rs_copy_schema (RsCopier *self, RsSchemaIndex schema)
{
  return copy_once (self, self->schemas, schema, make_schema);
}

static guint32
make_named_weight (RsCopier *self, guint32 row)
{
  const RsNamedWeightTable *table = &self->source->named_weights;
  RsNamedWeight weight = { .flags = table->flags[row] };

  weight.name = rs_copy_string (self, table->name[row]);
  weight.unit = rs_copy_string (self, table->unit[row]);
  weight.stands_for = rs_copy_string (self, table->stands_for[row]);
  return self->flags & RS_COPY_JOIN_FUNCS ? rs_builder_intern_named_weight (self->builder, &weight)
                                          : rs_builder_add_named_weight (self->builder, &weight);
}

guint32
rs_copy_named_weight (RsCopier *self, guint32 row)
{
  return copy_once (self, self->named_weights, row, make_named_weight);
}
