/* The `tasktracer` log of old Firefox builds, as the markers that Ringside's own tasks are. Its lines are:
 *
 *   0 TASK TIME SOURCE SOURCE_KIND PARENT     dispatched
 *   1 TASK TIME PID TID                       began
 *   2 TASK TIME                               ended
 *   3 TASK TIME "LABEL"
 *   4 TASK ADDRESS                            of what names the task
 *
 * They are grouped by thread, so a task's lines come in any order. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"
#include "model/markers/rs-marker.h"
#include "model/markers/rs-tasks.h"

/* Times count from 1970: in milliseconds, or in early builds in microseconds, which are above this. */
#define LEAST_MICROSECONDS 1e14

typedef enum
{
  LINE_DISPATCH,
  LINE_BEGIN,
  LINE_END,
  LINE_LABEL,
  LINE_ADDRESS,
  N_LINE_KINDS
} LineKind;

typedef struct
{
  RsThread *thread; /* Where it ran, or NULL. */
  gint64 end_ns;
  RsStringIndex function;
} Task;

/* A line that becomes a marker. */
typedef struct
{
  LineKind kind;
  gint64 time_ns;
  RsStringIndex task, source, parent;
  RsStringIndex text; /* The kind of source, or the label. */
} Event;

typedef struct
{
  RsGeckoReader *reader;
  GHashTable *tasks;   /* By id. */
  GHashTable *threads; /* By tid. */
  GArray *events;
  gint64 last_ns;
} Log;

static RsStringIndex
intern (const Log *self, const char *text)
{
  return rs_builder_intern_string (self->reader->builder, text, -1);
}

/* 0 is none. The prefix sets them apart from other flows. */
static RsStringIndex
intern_id (const Log *self, const char *id)
{
  return g_str_equal (id, "0") ? RS_EMPTY_STRING
                               : rs_builder_intern_printf (self->reader->builder, "t%s", id);
}

static Task *
ensure_task (const Log *self, RsStringIndex id)
{
  Task *task = g_hash_table_lookup (self->tasks, GUINT_TO_POINTER (id));

  if (task == NULL)
    g_hash_table_insert (self->tasks, GUINT_TO_POINTER (id),
                         task = g_memdup2 (&(Task){ .end_ns = RS_NO_TIME }, sizeof (Task)));
  return task;
}

/* A thread may have run tasks and not been sampled. */
static RsThread *
ensure_thread (const Log *self, RsStringIndex tid, RsStringIndex name)
{
  RsGeckoReader *reader = self->reader;
  RsThread *thread = g_hash_table_lookup (self->threads, GUINT_TO_POINTER (tid));
  RsProcessIndex process = reader->scope.first_process;

  if (thread != NULL)
    return thread;
  rs_gecko_check_count (reader, reader->profile->n_threads);
  if (process == RS_NONE)
    process = rs_gecko_ensure_process (reader, RS_EMPTY_STRING, RS_EMPTY_STRING);
  thread =
      rs_builder_get_thread (reader->builder, rs_builder_add_thread (reader->builder, process, tid, name));
  g_hash_table_insert (self->threads, GUINT_TO_POINTER (tid), thread);
  return thread;
}

static void
read_thread (const Log *self)
{
  RsGeckoReader *reader = self->reader;
  RsStringIndex tid = RS_EMPTY_STRING, name = RS_EMPTY_STRING;
  RsThread *thread;
  RsText key;

  rs_json_enter_object (reader->json);
  while (rs_json_next_member (reader->json, &key))
    if (rs_text_is (key, "tid"))
      tid = rs_gecko_read_text (reader);
    else if (rs_text_is (key, "name"))
      name = rs_gecko_read_text (reader);
    else
      rs_json_skip (reader->json);
  thread = ensure_thread (self, tid, name);
  thread->name = thread->name ?: name;
}

static gint64
parse_time (const Log *self, const char *text)
{
  char *end;
  double time = g_ascii_strtod (text, &end);

  if (end == text || *end != '\0')
    return RS_NO_TIME;
  return rs_time_from_ms ((time > LEAST_MICROSECONDS ? time / 1000 : time)
                          - self->reader->profile->meta.start_time_ms);
}

static RsStringIndex
name_address (const Log *self, const char *address)
{
  RsGeckoReader *reader = self->reader;
  RsStringIndex text = rs_builder_intern_printf (reader->builder, "0x%" G_GINT64_MODIFIER "x",
                                                 g_ascii_strtoull (address, NULL, 16));
  RsGeckoLocation location = rs_gecko_parse_location (reader, text);

  if (location.func.lib == RS_NONE)
    return text;
  return rs_builder_intern_printf (
      reader->builder, "%s+0x%" G_GINT64_MODIFIER "x",
      rs_profile_get_string (reader->profile, reader->profile->libs.name[location.func.lib]),
      location.address);
}

static RsStringIndex
intern_label (const Log *self, const char *quoted)
{
  gsize length = strlen (quoted);
  guint n_quotes = length >= 2 && quoted[0] == '"' && quoted[length - 1] == '"';

  return rs_builder_intern_string (self->reader->builder, quoted + n_quotes, length - 2 * n_quotes);
}

static gboolean
parse_line (Log *self, const char *line)
{
  static const guint n_words[N_LINE_KINDS] = { 6, 5, 3, 4, 3 };
  Event event = { (guchar) line[0] - '0' };
  g_auto (GStrv) words = NULL;
  Task *task;

  if (event.kind >= N_LINE_KINDS
      || g_strv_length (words = g_strsplit (line, " ", n_words[event.kind])) != n_words[event.kind])
    return FALSE;
  task = ensure_task (self, event.task = intern_id (self, words[1]));
  if (event.kind == LINE_ADDRESS)
    {
      task->function = name_address (self, words[2]);
      return TRUE;
    }
  if ((event.time_ns = parse_time (self, words[2])) == RS_NO_TIME)
    return FALSE;
  self->last_ns = MAX (self->last_ns, event.time_ns);
  if (event.kind == LINE_DISPATCH)
    event = (Event){ event.kind,
                     event.time_ns,
                     event.task,
                     intern_id (self, words[3]),
                     intern_id (self, words[5]),
                     intern (self, words[4]) };
  else if (event.kind == LINE_BEGIN)
    task->thread = ensure_thread (self, intern (self, words[4]), RS_EMPTY_STRING);
  else if (event.kind == LINE_END)
    task->end_ns = event.time_ns;
  else
    event.text = intern_label (self, words[3]);
  if (event.kind != LINE_END)
    g_array_append_val (self->events, event);
  return TRUE;
}

static void
read_line (Log *self)
{
  RsText text = rs_json_read_string (self->reader->json);
  g_autofree char *line = g_strndup (text.data, text.length);

  if (!parse_line (self, line))
    rs_builder_add_warning (self->reader->builder,
                            N_ ("Some lines of the task log could not be read, and are left out."));
}

static void
add_field (const Log *self, RsThread *thread, const char *key, RsStringIndex text)
{
  if (text != RS_EMPTY_STRING)
    rs_thread_add_field (thread, intern (self, key), RS_VALUE_STRING, (RsValue){ .string = text });
}

/* The log does not say which thread dispatched a task. It is the one that ran the parent; and a source event,
 * which has none, is dispatched where it runs. */
static RsThread *
find_thread (const Log *self, const Event *event)
{
  RsThread *thread = event->parent != RS_EMPTY_STRING ? ensure_task (self, event->parent)->thread : NULL;

  return thread ?: ensure_task (self, event->task)->thread ?: ensure_thread (self, RS_EMPTY_STRING, intern (self, "Tasks"));
}

static void
add_marker (const Log *self, const Event *event)
{
  RsSchemaIndex schema = rs_builder_intern_task_schema (
      self->reader->builder, event->kind == LINE_BEGIN   ? RS_TASK_MARKER_RUN
                             : event->kind == LINE_LABEL ? RS_TASK_MARKER_LABEL
                                                         : RS_TASK_MARKER_DISPATCH);
  const Task *task = ensure_task (self, event->task);
  RsThread *thread = find_thread (self, event);
  RsMarker marker = RS_MARKER_INIT (self->reader->profile->schemas.name[schema]);

  marker.schema = marker.name;
  marker.start_ns = marker.end_ns = event->time_ns;
  if (event->kind == LINE_BEGIN)
    {
      marker.phase = task->end_ns != RS_NO_TIME ? RS_MARKER_INTERVAL : RS_MARKER_UNENDED;
      marker.end_ns = task->end_ns != RS_NO_TIME ? MAX (task->end_ns, marker.start_ns) : self->last_ns;
    }
  marker.first_field = thread->fields.rows.length;
  add_field (self, thread, "task", event->task);
  add_field (self, thread, "function", event->kind != LINE_LABEL ? task->function : RS_EMPTY_STRING);
  add_field (self, thread, "parent", event->parent);
  add_field (self, thread, "source", event->source);
  add_field (self, thread, event->kind == LINE_LABEL ? "label" : "sourceKind", event->text);
  marker.n_fields = thread->fields.rows.length - marker.first_field;
  rs_thread_add_marker (thread, &marker);
}

void
rs_gecko_read_tasks (RsGeckoReader *self)
{
  g_autoptr (GHashTable) tasks = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) threads = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) events = g_array_new (FALSE, FALSE, sizeof (Event));
  Log log = { self, tasks, threads, events, -RS_MAX_TIME };
  RsText key;

  if (rs_json_read_null (self->json))
    return;
  for (RsThreadIndex i = self->scope.first_thread; i < self->profile->n_threads; i++)
    g_hash_table_insert (threads, GUINT_TO_POINTER (self->profile->threads[i]->tid),
                         self->profile->threads[i]);
  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "data") && rs_json_enter_array (self->json))
      while (rs_json_next_element (self->json))
        read_line (&log);
    else if (rs_text_is (key, "threads") && rs_json_enter_array (self->json))
      while (rs_json_next_element (self->json))
        read_thread (&log);
    else
      rs_json_skip (self->json);

  for (guint i = 0; i < events->len && !rs_json_failed (self->json); i++)
    add_marker (&log, &g_array_index (events, Event, i));
}
