/* Tasks, as the pairs of markers that model/markers/rs-tasks.h describes. */
#include "collector/events/rs-events-private.h"
#include "recorder/protocol/rs-text.h"

/* The places of the types' keys. */
enum
{
  KEY_TASK,
  KEY_FUNCTION,
  KEY_LABEL = KEY_FUNCTION,
  KEY_PARENT,
  KEY_SOURCE,
  KEY_SOURCE_KIND,
  KEY_DELAY,
};

/* Deeper than this, a program has forgotten to end its tasks. */
#define MAX_RUNNING 1024

typedef struct
{
  guint64 id;
  gboolean is_start; /* Of the thread or the process, so it ends with them. */
  RsPendingMarker *pending;
} Running;

static void
add_string (RsPendingMarker *pending, RsStringIndex key, RsStringIndex string)
{
  if (string != RS_EMPTY_STRING)
    rs_pending_marker_add (pending, key, RS_VALUE_STRING, (RsValue){ .string = string });
}

/* The prefix sets them apart from the program's own flows. */
static void
add_id (RsEventReader *self, RsPendingMarker *pending, RsStringIndex key, guint64 id)
{
  char text[24] = "t";

  if (id != 0)
    add_string (
        pending, key,
        rs_builder_intern_string (self->events->builder, text, rs_text_append_number (text + 1, id) - text));
}

static const RsMarkerType *
init_task_marker (RsEventReader *self, RsPendingMarker *pending, RingsideType type_number,
                  const RingsideTask *task)
{
  const RsMarkerType *type = rs_events_get_builtin_type (self->events, type_number);
  RsStringIndex function = RS_EMPTY_STRING;

  rs_pending_marker_init (pending, rs_event_names_get_text (self->names, task->name), type, self->time_ns);
  pending->thread = self->live->index;
  add_id (self, pending, type->keys[KEY_TASK], task->id);
  if (task->code != NULL)
    function = rs_event_names_get_function (self->names, (guint64) task->code, self->time_ns);

  if (pending->marker.name == RS_EMPTY_STRING)
    pending->marker.name = function ?: rs_builder_intern_string (self->events->builder, "Task", -1);
  else if (type_number != RS_TYPE_TASK_LABEL)
    add_string (pending, type->keys[KEY_FUNCTION], function);
  if (pending->marker.category == RS_CATEGORY_OTHER)
    pending->marker.category = rs_event_names_get_text (self->names, RS_NAME_THREAD_START)->category;
  return type;
}

static void
dispatch (RsEventReader *self, const RsTaskEvent *event)
{
  RsPendingMarker pending;
  const RsStringIndex *keys = init_task_marker (self, &pending, RS_TYPE_TASK_DISPATCH, &event->task)->keys;

  add_id (self, &pending, keys[KEY_PARENT], event->parent);
  add_id (self, &pending, keys[KEY_SOURCE], event->task.source);
  add_string (&pending, keys[KEY_SOURCE_KIND],
              rs_event_names_get_text (self->names, event->task.source_kind)->string);
  if (event->delay_ns > 0)
    rs_pending_marker_add (&pending, keys[KEY_DELAY], RS_VALUE_REAL,
                           (RsValue){ .real = (double) MIN (event->delay_ns, RS_MAX_TIME) / RS_NS_PER_MS });
  rs_pending_marker_write (&pending, self->events->builder);
}

static void
label (RsEventReader *self, const RingsideTask *task, const guint8 *text, gsize size)
{
  RsPendingMarker pending;
  const RsMarkerType *type = init_task_marker (self, &pending, RS_TYPE_TASK_LABEL, task);

  add_string (&pending, type->keys[KEY_LABEL],
              rs_events_intern_text (self->events, text, strnlen ((const char *) text, size)));
  rs_pending_marker_write (&pending, self->events->builder);
}

static void
clear_running (gpointer data)
{
  g_free (((Running *) data)->pending);
}

static void
write_running (const RsEventReader *self, const Running *running, RsBuilder *builder, gint64 end_ns,
               gboolean ended)
{
  if (self->thread == NULL)
    end_ns = MIN (end_ns, self->hidden_since_ns);
  rs_pending_marker_write_until (running->pending, builder, end_ns,
                                 ended ? RS_MARKER_INTERVAL : RS_MARKER_UNENDED);
}

static gboolean
is_start (const RingsideTask *task)
{
  return task->name == RS_NAME_THREAD_START || task->name == RS_NAME_PROCESS_START;
}

static void
begin (RsEventReader *self, const RingsideTask *task)
{
  Running running = { task->id, is_start (task) };
  RsPendingMarker pending;

  if (self->tasks == NULL)
    {
      self->tasks = g_array_new (FALSE, FALSE, sizeof (Running));
      g_array_set_clear_func (self->tasks, clear_running);
    }
  if (self->tasks->len == MAX_RUNNING)
    {
      write_running (self, &g_array_index (self->tasks, Running, 0), self->events->builder, self->time_ns,
                     FALSE);
      g_array_remove_index (self->tasks, 0);
    }
  init_task_marker (self, &pending, RS_TYPE_TASK, task);
  running.pending = rs_pending_marker_copy (&pending);
  g_array_append_val (self->tasks, running);
}

static void
end (RsEventReader *self, guint64 id)
{
  for (guint i = self->tasks != NULL ? self->tasks->len : 0; i-- > 0;)
    if (g_array_index (self->tasks, Running, i).id == id)
      {
        write_running (self, &g_array_index (self->tasks, Running, i), self->events->builder, self->time_ns,
                       TRUE);
        g_array_remove_index (self->tasks, i);
        return;
      }
}

void
rs_event_read_task (RsEventReader *self, RsEventType type, const guint8 *data, gsize size)
{
  RsTaskEvent event;

  if (!rs_event_copy (&event, sizeof event, data, size))
    return;
  if (self->thread != NULL && (type == RS_EVENT_TASK_DISPATCH || type == RS_EVENT_TASK_BEGIN)
      && is_start (&event.task))
    rs_wait_log_note_start (self->events->roster->waits, event.task.id, self->live->index,
                            type == RS_EVENT_TASK_DISPATCH);
  if (type == RS_EVENT_TASK_END)
    end (self, event.task.id);
  else if (self->thread == NULL)
    return;
  else if (type == RS_EVENT_TASK_DISPATCH)
    dispatch (self, &event);
  else if (type == RS_EVENT_TASK_BEGIN)
    begin (self, &event.task);
  else
    label (self, &event.task, data + sizeof event, size - sizeof event);
}

void
rs_event_tasks_write_running (const RsEventReader *self, RsBuilder *builder, gint64 end_ns, gboolean exited)
{
  for (guint i = 0; self->tasks != NULL && i < self->tasks->len; i++)
    {
      const Running *running = &g_array_index (self->tasks, Running, i);

      write_running (self, running, builder, end_ns, exited && running->is_start);
    }
}

void
rs_event_tasks_copy_names (RsEventReader *self, RsCopier *copier)
{
  for (guint i = 0; self->tasks != NULL && i < self->tasks->len; i++)
    rs_pending_marker_copy_names (g_array_index (self->tasks, Running, i).pending, copier);
}
