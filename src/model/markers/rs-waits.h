/* What a thread waited for. The collector records a wait for another thread or process as an interval of type
 * Wait. Its "reason" is "mutex", "rwlock", "join" or "child", and it has "holderPid" and "holderTid" where
 * they are known. */
#pragma once

#include "model/markers/rs-marker.h"
#include "model/profile/rs-func-origin.h"
#include "model/stacks/rs-wait-targets.h"

G_BEGIN_DECLS

#define RS_WAIT_TYPE "Wait"
/* Any other wait that was long, idle ones included. */
#define RS_LONG_WAIT_TYPE "LongWait"

/* An interval in which an event loop was busy: from the end of one poll to the start of the next. */
#define RS_LOOP_TURN_TYPE "LoopTurn"
/* An interval in which a runtime collected garbage or compiled. Its "count", if it has one, says that it
 * stands for several, whose total length it has. */
#define RS_PAUSE_TYPE "Pause"

/* What a thread did for most of a range. */
typedef struct
{
  RsStackIndex stack; /* As deep as most of its samples agree; RS_NONE if it has none there. */
  RsState state;
} RsActivity;

/* @stack may be RS_NONE. */
gboolean rs_stack_awaits_gil (const RsProfile *profile, RsStackIndex stack);
/* Where the program was: the innermost @n_funcs functions of @stack that are its own, as "load › read_file".
 */
char *rs_profile_dup_place (const RsProfile *profile, RsStackIndex stack, guint n_funcs);

typedef enum
{
  RS_WAIT_IDLE, /* For events or work: poll, a condition variable, a semaphore. */
  RS_WAIT_SLEEP,
  RS_WAIT_IO,
  RS_WAIT_STOPPED,
  RS_WAIT_OTHER,
  RS_WAIT_LOCK, /* From here on, there is a holder, known or not. */
  RS_WAIT_JOIN,
  RS_WAIT_CHILD,
} RsWaitKind;

typedef struct
{
  RsWaitKind kind;
  RsActivity waiter;
  gint64 holder_id;     /* The holder's thread id, or else its process id; 0 if unknown. */
  RsThreadIndex holder; /* RS_NONE if it is unknown or was not recorded. */
  RsActivity holding;   /* The holder's, during the wait. */
} RsWait;

/* The kind of a wait that has no marker. */
RsWaitKind rs_activity_get_wait_kind (const RsProfile *profile, RsActivity activity);
/* FALSE unless @marker is a wait. */
gboolean rs_marker_get_wait (const RsProfile *profile, RsMarkerRef marker, RsWait *out_wait);
/* A sentence that names the holder and its function, or says that it is unknown. NULL for kinds of wait that
 * have none. */
char *rs_wait_dup_holder_text (const RsProfile *profile, const RsWait *wait);

G_END_DECLS
