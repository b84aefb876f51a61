/* Joins threads to each other: a wait to its waker, and a new thread to its creator. The two halves come from
 * different rings in no fixed order, and either thread may have ended meanwhile. */
#pragma once

#include "collector/follow/rs-roster.h"
#include "recorder/protocol/rs-wait-events.h"

G_BEGIN_DECLS

/* A wait that is over, on its way into the profile. */
typedef struct
{
  RsThreadIndex thread;
  RsWaitRow row; /* Its times are CLOCK_MONOTONIC, and its waker is still to be filled in. */
  RsState state;
  pid_t waker_id;     /* Or 0. */
  gboolean is_by_end; /* The waker's end woke it. For a child, the id is that of the process. */
  RsStamp stamp;      /* Or 0. */
} RsEndedWait;

void rs_ended_wait_copy_names (RsEndedWait *self, RsCopier *copier);

RsWaitLog *rs_wait_log_new (RsRoster *roster);
void rs_wait_log_free (RsWaitLog *self);

/* Each thread's must come in order. */
void rs_wait_log_add (RsWaitLog *self, const RsEndedWait *wait);
void rs_wait_log_note_waker_stack (RsWaitLog *self, RsStamp stamp, RsStackIndex stack);
void rs_wait_log_note_thread_end (RsWaitLog *self, pid_t tid, RsThreadIndex thread);
/* That thread has begun to end its process. */
void rs_wait_log_note_exit (RsWaitLog *self, pid_t pid, RsThreadIndex thread);
/* For either side of the task that starts a thread or a process. */
void rs_wait_log_note_start (RsWaitLog *self, guint64 task, RsThreadIndex thread, gboolean is_creator);

/* Forgets the wakers and starts that it knew at the previous call. */
void rs_wait_log_age (RsWaitLog *self);

/* Writes the waits that ended before @until_ns, up to which every ring must have been drained. */
void rs_wait_log_write (RsWaitLog *self, gint64 until_ns);
/* Copies the names that it holds into a compacted builder; see rs-name-compaction.h. */
void rs_wait_log_copy_names (RsWaitLog *self, RsCopier *copier);

G_END_DECLS
