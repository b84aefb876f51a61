/* Follows the garbage collections of each of a process's heaps through its GCTracer, which keeps the times of
 * the latest two. They are the script's pauses, and they bound the life of what was read from the heap. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"
#include "collector/runtimes/v8/rs-v8-layout.h"

G_BEGIN_DECLS

/* Only a full collection frees or moves code. An epoch is the time from one to the next. */
typedef struct
{
  guint64 serial; /* Unique in the process; 0 if it cannot be told. */
  gboolean is_current;
} RsV8Epoch;

typedef struct RsV8Collections RsV8Collections;
typedef struct RsV8Tracer RsV8Tracer;

RsV8Collections *rs_v8_collections_new (const RsV8Layout *layout, pid_t pid);
void rs_v8_collections_free (RsV8Collections *self);

/* That of @thread's heap, as read no earlier than @time_ns; or NULL. It lasts until the next call. @object is
 * one in the heap, or 0. */
RsV8Tracer *rs_v8_collections_find (RsV8Collections *self, guint64 thread, guint64 object, gint64 time_ns);

/* Appends the RsPauses that it has not listed yet. */
void rs_v8_tracer_list_pauses (RsV8Tracer *self, pid_t tid, GArray *pauses);
/* Whether it is certain that no collection has ended in @range. */
gboolean rs_v8_tracer_is_idle (const RsV8Tracer *self, RsRange range);
RsV8Epoch rs_v8_tracer_find_epoch (const RsV8Tracer *self, gint64 time_ns);

G_END_DECLS
