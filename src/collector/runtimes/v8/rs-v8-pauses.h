/* Reads the times of collections from the GCTracer of each thread's heap, which keeps the latest two. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"
#include "collector/runtimes/v8/rs-v8-layout.h"

G_BEGIN_DECLS

typedef struct RsV8Pauses RsV8Pauses;

RsV8Pauses *rs_v8_pauses_new (const RsV8Layout *layout);
void rs_v8_pauses_free (RsV8Pauses *self);

/* For a stack that @tid had at @time_ns. @object is one that it referred to, or 0. */
void rs_v8_pauses_list (RsV8Pauses *self, pid_t tid, gint64 time_ns, guint64 object, GArray *pauses);
/* Whether it is certain that no collection of that thread's heap has ended since @time_ns. */
gboolean rs_v8_pauses_have_spared (RsV8Pauses *self, pid_t tid, gint64 time_ns, guint64 object);

G_END_DECLS
