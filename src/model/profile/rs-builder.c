/* The builder's life, its processes and threads, and the small tables that they share. */
#include "model/profile/rs-builder-private.h"

#include <glib/gi18n.h>
#include <string.h>

#include "model/base/rs-column-memory.h"
#include "model/profile/rs-marked-waits.h"
#include "model/profile/rs-profile-private.h"

static void
add_first_names (RsBuilder *self)
{
  rs_builder_intern_string (self, "", 0);
  rs_builder_intern_category (self, "Other", RS_COLOR_GREY);
}

RsBuilder *
rs_builder_new (void)
{
  RsBuilder *self = g_new0 (RsBuilder, 1);

  self->profile.meta =
      (RsProfileMeta){ .interval_ns = RS_NS_PER_MS, .start_ns = RS_NO_TIME, .end_ns = RS_NO_TIME };
  add_first_names (self);
  return self;
}

RsBuilder *
rs_builder_new_from_profile (const RsProfile *profile)
{
  RsBuilder *self = g_new0 (RsBuilder, 1);

  rs_profile_init_shared (&self->profile, profile);
  return self;
}

void
rs_builder_free (RsBuilder *self)
{
  for (guint i = 0; i < N_INDEXES; i++)
    rs_row_index_clear (&self->indexes[i].index);
  rs_profile_clear (&self->profile);
  g_free (self);
}

RsProfile *
rs_builder_peek (RsBuilder *self)
{
  return &self->profile;
}

RsProfile *
rs_builder_snapshot (RsBuilder *self)
{
  return rs_profile_new_snapshot (&self->profile);
}

RsProfile *
rs_builder_finish (RsBuilder *self, GError **error)
{
  RsProfile *profile = &self->profile;

  if (self->text_error != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE, _ (self->text_error));
      return NULL;
    }
  rs_profile_fill_waits_from_markers (profile);
  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      RsThread *thread = profile->threads[i];

      rs_table_sort (&thread->samples.rows, &rs_sample_layout, thread->samples.time_ns);
      rs_table_sort (&thread->allocations.rows, &rs_allocation_layout, thread->allocations.time_ns);
      rs_table_sort (&thread->amounts.rows, &rs_amount_layout, thread->amounts.time_ns);
      rs_waits_settle (&thread->waits);
      rs_table_sort (&thread->syscalls.rows, &rs_syscall_layout, thread->syscalls.time_ns);
    }
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      RsCounterSampleTable *samples = &profile->counters[i]->samples;

      rs_table_sort (&samples->rows, &rs_counter_sample_layout, samples->time_ns);
    }
  rs_column_memory_rest ();
  return rs_builder_snapshot (self);
}

void
rs_builder_drop_events (RsBuilder *self)
{
  rs_profile_foreach_event_table (&self->profile, rs_table_reset);
}

void
rs_builder_drop_names (RsBuilder *self)
{
  for (const RsTableSlot *slot = rs_profile_slots; slot->layout != NULL; slot++)
    rs_table_clear (rs_table_slot_get (slot, &self->profile), slot->layout);
  for (guint i = 0; i < N_INDEXES; i++)
    rs_row_index_clear (&self->indexes[i].index);
  memset (self->indexes, 0, sizeof self->indexes);
  add_first_names (self);
}

RsCategoryIndex
rs_builder_intern_category (RsBuilder *self, const char *name, RsColor color)
{
  RsCategoryTable *table = &self->profile.categories;
  RsStringIndex string = rs_builder_intern_string (self, name, -1);
  RsCategoryIndex row = find_name (self, INDEX_CATEGORIES, &table->rows, table->name, string);

  if (row != RS_NONE)
    return row;
  row = rs_table_append (&table->rows, &rs_category_layout);
  table->name[row] = string;
  table->color[row] = color;
  return row;
}

guint32
rs_builder_intern_subcategory (RsBuilder *self, RsCategoryIndex category, const char *name)
{
  RsSubcategoryTable *table = &self->profile.subcategories;
  RsStringIndex string;
  guint32 row;

  if (name == NULL || g_str_equal (name, "Other"))
    return RS_NONE;
  string = rs_builder_intern_string (self, name, -1);
  row = find_pair (self, INDEX_SUBCATEGORIES, &table->rows,
                   (Pair){ table->category, table->name, category, string });
  if (row != RS_NONE)
    return row;
  row = rs_table_append (&table->rows, &rs_subcategory_layout);
  table->category[row] = category;
  table->name[row] = string;
  return row;
}

static void
add_schema_field (RsSchemaFieldTable *table, RsSchemaIndex schema, const RsSchemaField *field)
{
  guint32 row = rs_table_append (&table->rows, &rs_schema_field_layout);

  table->schema[row] = schema;
  table->key[row] = field->key;
  table->label[row] = field->label;
  table->text[row] = field->text;
  table->format[row] = field->format;
  table->flags[row] = field->flags;
  table->graph[row] = field->graph;
  table->graph_color[row] = field->graph_color;
}

RsSchemaIndex
rs_builder_intern_schema (RsBuilder *self, const RsSchema *schema, const RsSchemaField *fields,
                          guint n_fields)
{
  RsSchemaTable *table = &self->profile.schemas;
  RsSchemaIndex row = find_name (self, INDEX_SCHEMAS, &table->rows, table->name, schema->name);

  if (row != RS_NONE)
    return row;
  row = rs_table_append (&table->rows, &rs_schema_layout);
  table->name[row] = schema->name;
  table->description[row] = schema->description;
  table->chart_label[row] = schema->chart_label;
  table->table_label[row] = schema->table_label;
  table->tooltip_label[row] = schema->tooltip_label;
  table->color_field[row] = schema->color_field;
  table->display[row] = schema->display;
  table->stack_based[row] = schema->stack_based;
  table->declared[row] = schema->declared;
  for (guint i = 0; i < n_fields; i++)
    add_schema_field (&self->profile.schema_fields, row, &fields[i]);
  return row;
}

void
rs_builder_set_property (RsBuilder *self, const char *key, const char *json, gssize length)
{
  RsPropertyTable *table = &self->profile.properties;
  guint32 row = rs_table_append (&table->rows, &rs_property_layout);

  table->json[row] = rs_builder_intern_string (self, json, length);
  table->key[row] = rs_builder_intern_string (self, key, -1);
}

void
rs_builder_add_gap (RsBuilder *self, RsGapKind kind, RsProcessIndex process, RsThreadIndex thread,
                    RsRange range)
{
  RsGapTable *table = &self->profile.gaps;
  guint32 row = rs_table_append (&table->rows, &rs_gap_layout);

  table->start_ns[row] = range.start_ns;
  table->end_ns[row] = range.end_ns;
  table->process[row] = process;
  table->thread[row] = thread;
  table->kind[row] = kind;
}

/* Returns @items, with room for one more pointer. */
static gpointer
grow_list (gpointer items, guint32 length, guint32 *capacity)
{
  if (length < *capacity)
    return items;
  *capacity = MAX (length * 2, 8);
  return g_realloc_n (items, *capacity, sizeof (gpointer));
}

RsProcessIndex
rs_builder_add_process (RsBuilder *self, RsStringIndex pid, RsStringIndex name)
{
  RsProfile *profile = &self->profile;
  RsProcess process = {
    .pid = pid, .name = name, .parent = RS_NONE, .exit_code = -1, .start_ns = RS_NO_TIME, .end_ns = RS_NO_TIME
  };

  profile->processes = grow_list (profile->processes, profile->n_processes, &self->process_capacity);
  profile->processes[profile->n_processes] = g_memdup2 (&process, sizeof process);
  return profile->n_processes++;
}

RsThreadIndex
rs_builder_add_thread (RsBuilder *self, RsProcessIndex process, RsStringIndex tid, RsStringIndex name)
{
  RsProfile *profile = &self->profile;
  RsThread thread = { .tid = tid,
                      .name = name,
                      .process = process,
                      .start_ns = RS_NO_TIME,
                      .end_ns = RS_NO_TIME,
                      .creator = RS_NONE };

  profile->threads = grow_list (profile->threads, profile->n_threads, &self->thread_capacity);
  profile->threads[profile->n_threads] = g_memdup2 (&thread, sizeof thread);
  return profile->n_threads++;
}

RsCounter *
rs_builder_add_counter (RsBuilder *self, RsProcessIndex process, RsStringIndex name)
{
  RsProfile *profile = &self->profile;
  RsCounter counter = { .name = name, .process = process };

  profile->counters = grow_list (profile->counters, profile->n_counters, &self->counter_capacity);
  profile->counters[profile->n_counters] = g_memdup2 (&counter, sizeof counter);
  return profile->counters[profile->n_counters++];
}
