/* Making, joining and waking a session. Uses libc only, since both sides link it. A process has one
 * session at a time. */
#pragma once

#include "recorder/protocol/rs-pools.h"

#include <stddef.h>
#include <time.h>

static inline int64_t
rs_read_clock (clockid_t clock)
{
  struct timespec now = { 0 };

  rs_syscall (SYS_clock_gettime, clock, &now);
  return now.tv_sec * INT64_C (1000000000) + now.tv_nsec;
}

/* ---- The collector's side ---- */

/* All flags start switched on. The calling thread must live as long as the session is served.
 * Returns NULL with errno set. */
RsSession *rs_session_create (const char *library_path, int64_t interval_ns);
/* Programs that are still attached run on and stop recording. Call it from the creating thread. */
void rs_session_destroy (RsSession *self);

/* Sleeps until the doorbell differs from @seen, a signal arrives or the time is up. Returns the doorbell,
 * to be passed next time. */
uint32_t rs_session_wait (RsSession *self, uint32_t seen, int64_t timeout_ns);

/* Copies and checks an entry of the session's absences. False if it is unused or damaged. */
bool rs_session_read_absence (const RsSession *self, uint32_t index, RsAbsence *out_absence);

/* The signal that rs_session_note_exit () was told of, once; or 0. */
int rs_session_take_fatal_signal (RsSession *self, int pid);

/* For slots whose writer has ended or died. Close their readers first. */
void rs_session_free_thread (RsSession *self, uint32_t index);
void rs_session_free_process (RsSession *self, uint32_t index);

/* ---- The programs' side: all safe in a signal handler ---- */

/* Joining needs more than this: @out_obstacle is set if the caller's ids or clocks are not the collector's.
 */
RsSession *rs_session_attach (int id, RsObstacle *out_obstacle);
/* Whether a program that the caller starts could attach, and would have ids that the collector knows. */
RsObstacle rs_session_check_reach (const RsSession *self);
/* Whether the caller's CLOCK_MONOTONIC is the collector's. */
RsObstacle rs_session_check_clock (const RsSession *self);
void rs_session_detach (RsSession *self);
bool rs_session_is_served (const RsSession *self);
void rs_session_ring_doorbell (RsSession *self);
/* For a new image. Among many, most are left for the collector's next round. */
void rs_session_announce_start (RsSession *self, int64_t now_ns);

/* Counts a process that runs the program at @path without the library. NULL if the table is full. */
RsAbsence *rs_session_note_absence (RsSession *self, RsObstacle obstacle, int pid, const char *path);

/* For a child that the caller has reaped, which could not report it by itself if a signal killed it. */
void rs_session_note_exit (RsSession *self, int pid, int wait_status);

/* A CLAIMED slot with its serial set, or NULL. */
RsThreadSlot *rs_session_claim_thread (RsSession *self);
RsProcessSlot *rs_session_claim_process (RsSession *self);
