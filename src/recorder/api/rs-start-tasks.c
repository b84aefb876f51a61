#include "recorder/core/rs-hooks.h"

#include "recorder/api/rs-api-markers.h"

static void
emit_task (RsEventType type, RingsideTask task, const char *label)
{
  RsTaskEvent event = { task };

  if (task.id != 0)
    rs_markers_emit (type, &event, sizeof event, label);
}

RingsideTask
ringside_task_dispatch (RingsideName name, const void *code, int64_t delay_ns)
{
  RsThreadState *thread = rs_markers_begin ();
  RsTaskEvent event;

  if (thread == NULL)
    return (RingsideTask){ 0 };
  event =
      (RsTaskEvent){ { rs_emit_new_id (thread), thread->task.source, thread->task.source_kind, name, code },
                     thread->task.id,
                     delay_ns };
  rs_emit_event (thread, RS_EVENT_TASK_DISPATCH, &event, sizeof event, NULL);
  rs_emit_end (thread);
  return event.task;
}

bool
ringside_wants_automatic_markers_ (void)
{
  return rs_session_wants_automatic_markers ();
}

RingsideTask
rs_tasks_dispatch_start (RingsideName name, const void *code)
{
  return ringside_wants_automatic_markers_ () ? ringside_task_dispatch (name, code, 0) : (RingsideTask){ 0 };
}

RingsideTask
ringside_task_begin (RingsideTask task)
{
  RsThreadState *thread = rs_emit_get_thread ();
  RingsideTask outer;

  if (thread == NULL)
    return (RingsideTask){ 0 };
  /* One that was dispatched unseen still runs. */
  if (task.id == 0 && (task.name != 0 || task.code != NULL) && ringside_is_active ())
    task.id = rs_emit_new_id (thread);
  outer = thread->task;
  thread->task = task;
  emit_task (RS_EVENT_TASK_BEGIN, task, NULL);
  return outer;
}

RingsideTask
ringside_source_event_begin (RingsideName kind)
{
  RsThreadState *thread = rs_emit_get_thread ();
  uint64_t id = thread != NULL && ringside_is_active () ? rs_emit_new_id (thread) : 0;
  RingsideTask task = { id, id, kind, kind };

  emit_task (RS_EVENT_TASK_DISPATCH, task, NULL);
  return ringside_task_begin (task);
}

void
ringside_task_end (RingsideTask outer)
{
  RsThreadState *thread = rs_current_thread;

  if (thread == NULL)
    return;
  /* Also while paused, or it would seem to run for ever. */
  if (thread->task.id != 0 && rs_emit_begin (thread, RS_SESSION_SCOPES))
    {
      rs_emit_event (thread, RS_EVENT_TASK_END, &(RsTaskEvent){ thread->task }, sizeof (RsTaskEvent), NULL);
      rs_emit_end (thread);
    }
  thread->task = outer;
}

RingsideTask
ringside_task_current (void)
{
  return rs_current_thread != NULL ? rs_current_thread->task : (RingsideTask){ 0 };
}

void
ringside_task_label (const char *text)
{
  if (text != NULL)
    emit_task (RS_EVENT_TASK_LABEL, ringside_task_current (), text);
}
