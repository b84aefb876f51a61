#include "model/markers/rs-tasks.h"

#include <glib/gi18n-lib.h>

#define MAX_FIELDS 6

typedef struct
{
  const char *key, *label;
  guint8 format;
} Field;

/* clang-format off */
static const struct
{
  const char *name, *chart_label, *table_label;
  Field fields[MAX_FIELDS];
} schemas[] = {
  [RS_TASK_MARKER_RUN] = {
    RS_TASK_TYPE, "{marker.data.function}", "{marker.data.function}",
    { { "task", N_ ("Task"), RS_FIELD_FORMAT_TERMINATING_FLOW_ID },
      { "function", N_ ("Function"), RS_FIELD_FORMAT_STRING } },
  },
  [RS_TASK_MARKER_DISPATCH] = {
    RS_TASK_DISPATCH_TYPE, NULL, "dispatched {marker.data.function}",
    { { "task", N_ ("Task"), RS_FIELD_FORMAT_FLOW_ID },
      { "function", N_ ("Function"), RS_FIELD_FORMAT_STRING },
      { "parent", N_ ("Parent task"), RS_FIELD_FORMAT_UNIQUE_STRING },
      { "source", N_ ("Source event"), RS_FIELD_FORMAT_UNIQUE_STRING },
      { "sourceKind", N_ ("Kind of source"), RS_FIELD_FORMAT_STRING },
      { "delay", N_ ("Delay"), RS_FIELD_FORMAT_DURATION } },
  },
  [RS_TASK_MARKER_LABEL] = {
    "TaskLabel", "{marker.data.label}", "{marker.data.label}",
    { { "task", N_ ("Task"), RS_FIELD_FORMAT_FLOW_ID },
      { "label", N_ ("Label"), RS_FIELD_FORMAT_STRING } },
  },
};
/* clang-format on */

RsSchemaIndex
rs_builder_intern_task_schema (RsBuilder *builder, RsTaskMarkerKind kind)
{
  const Field *given = schemas[kind].fields;
  RsSchemaField fields[MAX_FIELDS];
  RsSchema schema = {
    .name = rs_builder_intern_string (builder, schemas[kind].name, -1),
    .chart_label = rs_builder_intern_string (builder, schemas[kind].chart_label, -1),
    .table_label = rs_builder_intern_string (builder, schemas[kind].table_label, -1),
    .display = RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE,
    .declared = TRUE,
  };
  guint n;

  for (n = 0; n < MAX_FIELDS && given[n].key != NULL; n++)
    fields[n] = (RsSchemaField){
      .key = rs_builder_intern_string (builder, given[n].key, -1),
      .label = rs_builder_intern_string (builder, given[n].label, -1),
      .format = given[n].format,
      .flags = given[n].format != RS_FIELD_FORMAT_DURATION ? RS_SCHEMA_FIELD_SEARCHABLE : 0,
    };
  return rs_builder_intern_schema (builder, &schema, fields, n);
}

gboolean
rs_is_task_id_field (const char *type, const char *key)
{
  for (guint kind = 0; kind < G_N_ELEMENTS (schemas); kind++)
    if (g_str_equal (type, schemas[kind].name))
      return g_strv_contains ((const char *[]){ "task", "parent", "source", NULL }, key);
  return FALSE;
}

typedef struct
{
  const RsProfile *profile;
  RsStringIndex task_key, parent_key, source_key, delay_key;
  GArray *tasks;
  guint32 *task_of_id;
} Reader;

/* RS_EMPTY_STRING if there is none. */
static RsStringIndex
get_id (const RsProfile *profile, RsMarkerRef marker, RsStringIndex key)
{
  const RsThread *thread = profile->threads[marker.thread];
  guint32 field = rs_thread_find_marker_field (thread, marker.row, key);

  return field != RS_NONE && thread->fields.kind[field] == RS_VALUE_STRING
             ? thread->fields.value[field].string
             : RS_EMPTY_STRING;
}

static void
read_marker (Reader *reader, RsMarkerRef marker, gboolean is_run)
{
  RsStringIndex id = get_id (reader->profile, marker, reader->task_key);
  RsTask *task;

  if (id == RS_EMPTY_STRING)
    return;
  if (reader->task_of_id[id] == 0)
    {
      RsTask empty = { RS_NO_MARKER, RS_NO_MARKER, -1, RS_NONE, reader->tasks->len };

      reader->task_of_id[id] = g_array_append_val (reader->tasks, empty)->len;
    }
  task = &g_array_index (reader->tasks, RsTask, reader->task_of_id[id] - 1);
  /* Of a task that repeats, as a timer does, the first run is the one that was dispatched. */
  if (is_run && (task->run.thread == RS_NONE || rs_marker_compare (reader->profile, marker, task->run) < 0))
    task->run = marker;
  else if (!is_run && task->dispatch.thread == RS_NONE)
    task->dispatch = marker;
}

static gint64
measure_queue (const Reader *reader, const RsTask *task)
{
  const RsThread *thread = reader->profile->threads[task->dispatch.thread];
  guint32 field = rs_thread_find_marker_field (thread, task->dispatch.row, reader->delay_key);
  gint64 delay_ns = field != RS_NONE ? rs_time_from_ms (rs_field_get_number (&thread->fields, field)) : 0;
  gint64 due_ns = thread->markers.start_ns[task->dispatch.row] + MAX (delay_ns, 0);

  return MAX (rs_marker_get_range (reader->profile, task->run).start_ns - due_ns, 0);
}

static guint32
find_family (guint32 *leaders, guint32 task)
{
  while (leaders[task] != task)
    task = leaders[task] = leaders[leaders[task]];
  return task;
}

static void
join_families (RsTask *tasks, guint32 *leaders, guint32 a, guint32 b)
{
  guint32 next = tasks[a].next;

  if (find_family (leaders, a) == find_family (leaders, b))
    return;
  leaders[find_family (leaders, a)] = find_family (leaders, b);
  tasks[a].next = tasks[b].next;
  tasks[b].next = next;
}

static void
link_tasks (const Reader *reader, RsTask *tasks, guint32 n_tasks)
{
  g_autofree guint32 *leaders = g_new (guint32, n_tasks);
  g_autofree guint32 *task_of_source = g_new0 (guint32, reader->profile->strings.rows.length);

  for (guint32 i = 0; i < n_tasks; i++)
    leaders[i] = i;
  for (guint32 i = 0; i < n_tasks; i++)
    {
      RsTask *task = &tasks[i];
      RsMarkerRef marker = task->dispatch.thread != RS_NONE ? task->dispatch : task->run;
      RsStringIndex source = get_id (reader->profile, marker, reader->source_key);

      if (task->dispatch.thread != RS_NONE && task->run.thread != RS_NONE)
        task->queued_ns = measure_queue (reader, task);
      task->parent = reader->task_of_id[get_id (reader->profile, marker, reader->parent_key)] - 1;
      if (task->parent != RS_NONE)
        join_families (tasks, leaders, i, task->parent);
      if (source != RS_EMPTY_STRING && task_of_source[source] != 0)
        join_families (tasks, leaders, i, task_of_source[source] - 1);
      task_of_source[source] = i + 1;
    }
}

static gpointer
derive_tasks (const RsProfile *profile, guint32 unused)
{
  RsSchemaIndex run = rs_profile_find_schema (profile, RS_TASK_TYPE);
  RsSchemaIndex dispatch = rs_profile_find_schema (profile, RS_TASK_DISPATCH_TYPE);
  RsTasks *self = g_new0 (RsTasks, 1);
  Reader reader = { profile };

  if (dispatch == RS_NONE)
    return self;
  reader.task_key = rs_profile_find_string (profile, "task");
  reader.parent_key = rs_profile_find_string (profile, "parent");
  reader.source_key = rs_profile_find_string (profile, "source");
  reader.delay_key = rs_profile_find_string (profile, "delay");
  reader.tasks = g_array_new (FALSE, FALSE, sizeof (RsTask));
  reader.task_of_id = self->task_of_id = g_new0 (guint32, profile->strings.rows.length);
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    {
      const RsMarkerTable *markers = &profile->threads[thread]->markers;

      for (guint32 row = 0; row < markers->rows.length; row++)
        if (markers->schema[row] == dispatch || (markers->schema[row] == run && run != RS_NONE))
          read_marker (&reader, (RsMarkerRef){ thread, row }, markers->schema[row] == run);
    }
  self->n_tasks = reader.tasks->len;
  self->tasks = (RsTask *) g_array_free (reader.tasks, FALSE);
  link_tasks (&reader, self->tasks, self->n_tasks);
  return self;
}

static void
free_tasks (gpointer data)
{
  RsTasks *self = data;

  g_free (self->tasks);
  g_free (self->task_of_id);
  g_free (self);
}

const RsTasks *
rs_profile_get_tasks (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_tasks, 0, free_tasks);
}

const RsTask *
rs_profile_find_task (const RsProfile *profile, RsMarkerRef marker)
{
  const RsFieldTable *fields = &profile->threads[marker.thread]->fields;
  guint32 field = rs_marker_find_field (profile, marker, "task");
  const RsTasks *self;

  if (field == RS_NONE || fields->kind[field] != RS_VALUE_STRING)
    return NULL;
  self = rs_profile_get_tasks (profile);
  if (self->n_tasks == 0 || self->task_of_id[fields->value[field].string] == 0)
    return NULL;
  return &self->tasks[self->task_of_id[fields->value[field].string] - 1];
}

gint64
rs_marker_get_queued (const RsProfile *profile, RsMarkerRef marker)
{
  const RsTask *task = rs_profile_find_task (profile, marker);

  return task != NULL && (rs_marker_equal (marker, task->run) || rs_marker_equal (marker, task->dispatch))
             ? task->queued_ns
             : -1;
}
