/* A perf event on one thread's CPU clock, which is not tied to the tick. */
#pragma once

#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

typedef struct RsPerfEvent RsPerfEvent;

gboolean rs_perf_events_are_allowed (void);

/* These return NULL with errno set. */

/* Raises libringside's signal while the thread runs in user mode, so stacks are whole. It ends at an exec. */
RsPerfEvent *rs_perf_event_new_signalling (pid_t tid, gint64 period_ns);
/* The kernel copies up to 64 KB of stack into a buffer, and adds its own frames where that is allowed. The
 * buffer counts as locked memory, so it is the largest that can be had, up to @buffer_bytes. */
RsPerfEvent *rs_perf_event_new_buffered (pid_t tid, gint64 period_ns, gsize buffer_bytes);
void rs_perf_event_free (RsPerfEvent *self);

/* From now on each sample in the buffer raises SIGCHLD in us, as a stop of the ptrace sampler does. */
void rs_perf_event_announce_samples (RsPerfEvent *self);
/* Starts a new period of this length. */
void rs_perf_event_set_period (RsPerfEvent *self, gint64 period_ns);
/* How many samples the buffer holds. */
guint rs_perf_event_get_capacity (const RsPerfEvent *self);
gboolean rs_perf_event_sees_kernel (const RsPerfEvent *self);

typedef enum
{
  RS_PERF_SAMPLE,
  RS_PERF_MAPPING,
  RS_PERF_LOSS,
} RsPerfRecordType;

typedef struct
{
  RsPerfRecordType type;
  gint64 time_ns;
  RsRegisters registers;
  RsStackArea stack;
  const guint64 *kernel_frames; /* Innermost first. */
  guint n_kernel_frames;
  RsMapping mapping;
  guint64 n_lost;
} RsPerfRecord;

/* The record's pointers last until the next call. */
gboolean rs_perf_event_next (RsPerfEvent *self, RsPerfRecord *out_record);

G_END_DECLS
