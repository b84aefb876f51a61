/* A perf event: on one thread's CPU clock, which is not tied to the tick, or one of --event. */
#pragma once

#include "collector/options/rs-event-kinds.h"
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

/* It counts on one CPU, for a thread and all that the thread starts from now on. */
typedef struct
{
  RsEventKind kind;
  int rate; /* The kernel adjusts the period to take so many samples a second. */
  int cpu;
  pid_t tid; /* With 0, our own children are counted from their exec on. */
} RsInheritedEvent;

/* Its descriptor becomes readable while there is still room in the buffer. */
RsPerfEvent *rs_perf_event_new_inherited (const RsInheritedEvent *wanted, gsize buffer_bytes);
/* Its samples go into the buffer of @first, which is on the same CPU. */
RsPerfEvent *rs_perf_event_new_beside (const RsInheritedEvent *wanted, const RsPerfEvent *first);
void rs_perf_event_free (RsPerfEvent *self);

/* From now on each sample in the buffer raises SIGCHLD in us, as a stop of the ptrace sampler does. */
void rs_perf_event_announce_samples (RsPerfEvent *self);
/* Starts a new period of this length. */
void rs_perf_event_set_period (RsPerfEvent *self, gint64 period_ns);
/* How many samples the buffer holds. */
guint rs_perf_event_get_capacity (const RsPerfEvent *self);
gboolean rs_perf_event_sees_kernel (const RsPerfEvent *self);
int rs_perf_event_get_fd (const RsPerfEvent *self);

typedef struct
{
  guint64 value;
  guint64 running_ns; /* For how long it had a counter. */
} RsPerfCount;

/* Of an inherited event. */
RsPerfCount rs_perf_event_read_count (const RsPerfEvent *self);

typedef enum
{
  RS_PERF_SAMPLE,
  RS_PERF_MAPPING,
  RS_PERF_LOSS,
} RsPerfRecordType;

typedef struct
{
  RsPerfRecordType type;
  pid_t tid;
  gint64 time_ns;
  guint64 period; /* How many events it stands for, if the event is inherited; else 0. */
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
