/* Times one call that may block. All of it is safe in a signal handler, and keeps errno.
 *
 *   RsTimedWait wait;
 *
 *   rs_timed_wait_begin (&wait, function, key);
 *   result = function (...);
 *   if (rs_timed_wait_end (&wait, flags))
 *     rs_timed_wait_write (&wait, blocker, object); */
#pragma once

#include "recorder/waits/rs-wakes.h"

#include <errno.h>

typedef struct
{
  RsThreadState *thread; /* NULL if the call is not timed. */
  uint64_t key;
  uint64_t outer_function; /* Of a wait that a signal handler interrupted. */
  RsStamp old_stamp;
  /* The call may take long without blocking, as a write does: so it needs more to count as a wait. */
  bool may_compute;
  int stamp_fd; /* For a poll: the descriptor that its stamp came through. */
  int64_t blocked_ns;
  RsWaitEvent event;
} RsTimedWait;

/* Whether the caller is a signal handler that has interrupted a timed call. */
bool rs_timed_wait_is_open (void);

/* @key is 0 if no waker can be known. */
void rs_timed_wait_begin (RsTimedWait *self, const void *function, uint64_t key);
/* Whether the thread did block, and the wait is to be written. @flags are RsWaitEventFlags. */
bool rs_timed_wait_end (RsTimedWait *self, unsigned flags);
/* In place of both, for a call that began at @start_ns and is seldom worth the trouble. */
bool rs_timed_wait_after_call (RsTimedWait *self, const void *function, int64_t start_ns);
/* After the end: a later stamp at @key takes the place of the wait's own. */
void rs_timed_wait_consider (RsTimedWait *self, uint64_t key);
/* The same for a signal: its sender, or else a child that has exited. */
void rs_timed_wait_consider_signals (RsTimedWait *self);
void rs_timed_wait_write_with_text (RsTimedWait *self, RsBlocker blocker, uint64_t object, const void *text,
                                    size_t length);

static inline void
rs_timed_wait_write (RsTimedWait *self, RsBlocker blocker, uint64_t object)
{
  rs_timed_wait_write_with_text (self, blocker, object, NULL, 0);
}

/* For an error number, or 0. */
static inline unsigned
rs_wait_flags_for_error (int error)
{
  if (error == EINTR)
    return RS_WAIT_EVENT_INTERRUPTED;
  return error == ETIMEDOUT || error == EAGAIN ? RS_WAIT_EVENT_TIMED_OUT : 0;
}

/* For a call that fails with -1 and errno. */
static inline unsigned
rs_wait_flags_for_result (long result)
{
  return result < 0 ? rs_wait_flags_for_error (errno) : 0;
}

/* The body of a wrapper. @flags and @object may use result. */
#define RS_TIME_WAIT(name, arguments, key, flags, blocker, object)                                           \
  RsTimedWait timed;                                                                                         \
  __typeof__ (name arguments) result;                                                                        \
                                                                                                             \
  rs_timed_wait_begin (&timed, RS_REAL (name), key);                                                         \
  result = RS_REAL (name) arguments;                                                                         \
  if (rs_timed_wait_end (&timed, flags))                                                                     \
    rs_timed_wait_write (&timed, blocker, object);                                                           \
  return result
