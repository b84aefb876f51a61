/* Tasks: work that one thread dispatches and another runs. Each is two markers that share the field "task":
 *
 *   TaskDispatch  an instant, which may also have "parent" (a task), "source" and "sourceKind" (the event
 *                 that it descends from) and "delay" (milliseconds that it asked to wait)
 *   Task          the interval in which it ran
 *
 * Derived data: the first call takes time in proportion to the profile's markers. */
#pragma once

#include "model/markers/rs-marker.h"
#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

#define RS_TASK_TYPE "Task"
#define RS_TASK_DISPATCH_TYPE "TaskDispatch"

typedef enum
{
  RS_TASK_MARKER_RUN,
  RS_TASK_MARKER_DISPATCH,
  RS_TASK_MARKER_LABEL,
} RsTaskMarkerKind;

RsSchemaIndex rs_builder_intern_task_schema (RsBuilder *builder, RsTaskMarkerKind kind);
/* Whether that field of a marker of that type holds the id of a task. */
gboolean rs_is_task_id_field (const char *type, const char *key);

typedef struct
{
  RsMarkerRef dispatch; /* Either may be RS_NO_MARKER, but not both. */
  RsMarkerRef run;
  gint64 queued_ns; /* From when it was due until it began; -1 unless both are known. */
  guint32 parent;   /* Or RS_NONE. */
  guint32 next;     /* In its family, the tasks that descend from one source event or one task: a ring. */
} RsTask;

typedef struct
{
  RsTask *tasks;
  guint32 n_tasks;
  guint32 *task_of_id; /* Per string, counting from 1. */
} RsTasks;

const RsTasks *rs_profile_get_tasks (const RsProfile *profile);
/* The task whose id @marker carries, or NULL. */
const RsTask *rs_profile_find_task (const RsProfile *profile, RsMarkerRef marker);
/* How long the task of @marker, its dispatch or its first run, was queued; else -1. */
gint64 rs_marker_get_queued (const RsProfile *profile, RsMarkerRef marker);

G_END_DECLS
