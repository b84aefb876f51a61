/* The perf events of --event, and their samples on the way to their threads.
 *
 * Threads and children inherit the events, so each is sampled from its birth. The kernel allows that only
 * with a buffer for each CPU. A thread of our own empties those, since a burst of page faults fills one while
 * the collector reads a file's symbols. */
#pragma once

#include "collector/sampling/rs-perf-event.h"

G_BEGIN_DECLS

typedef struct RsEventBuffers RsEventBuffers;

typedef struct
{
  RsEventKind kind;
  RsPerfRecord record; /* It points into `words`. */
  guint64 words[];
} RsEventSample;

/* For @pid and its descendants, or with 0 for the programs that we start from now on. @kinds has a bit for
 * each RsEventKind. Returns NULL with errno set, and the kind that failed in @out_failed. */
RsEventBuffers *rs_event_buffers_new (guint kinds, pid_t pid, int rate, RsEventKind *out_failed);
void rs_event_buffers_free (RsEventBuffers *self);

/* Removes the thread's samples from before @end_ns. They are RsEventSample, in order; NULL for none. */
GPtrArray *rs_event_buffers_take (RsEventBuffers *self, pid_t tid, gint64 end_ns);
/* Over all threads so far. */
RsPerfCount rs_event_buffers_count (RsEventBuffers *self, RsEventKind kind);

G_END_DECLS
