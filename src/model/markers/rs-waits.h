/* Who ended a wait, and what they did meanwhile. */
#pragma once

#include "model/markers/rs-activity.h"
#include "model/markers/rs-marker.h"
#include "model/profile/rs-func-origin.h"
#include "model/profile/rs-marked-waits.h"

G_BEGIN_DECLS

/* A type of interval: an event loop was busy, from the end of one poll to the start of the next. */
#define RS_LOOP_TURN_TYPE "LoopTurn"
/* A runtime collected garbage or compiled. Its "count", if it has one, says that it stands for several
 * pauses, whose total length it has. */
#define RS_PAUSE_TYPE "Pause"
/* A slow system call, by which it is named. */
#define RS_SYSCALL_TYPE "Syscall"

typedef struct
{
  RsActivity waiter;
  RsWake wake;
  RsThreadIndex holder; /* The waker; for a lock, whoever held it for most of the wait. Or RS_NONE. */
  RsActivity holding;   /* The holder's, during the wait. */
} RsWait;

/* Who kept @wait from ending at @time_ns, or RS_NONE. That is its waker, unless that was itself queuing for
 * the lock. */
RsThreadIndex rs_wait_find_holder (const RsProfile *profile, RsWaitRef wait, gint64 time_ns);
/* For several waits, which should be alike, it gives what holds for most of their time. @n_waits is at
 * least 1. */
RsWait rs_waits_explain (const RsProfile *profile, const RsWaitRef *waits, guint n_waits);
/* A row of the thread's markers, or RS_NONE. Only long waits have one. */
guint32 rs_wait_find_marker (const RsProfile *profile, RsWaitRef wait);
/* A sentence that names the holder or waker and its function, or says that it is unknown or outside the
 * recording. NULL for a wait that nobody ends, such as a sleep. */
char *rs_wait_dup_holder_text (const RsProfile *profile, const RsWait *wait);

G_END_DECLS
