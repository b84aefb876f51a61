/* Making, joining and waking a session. Uses libc only, since both sides link it. */
#pragma once

#include "recorder/protocol/rs-protocol.h"

#include <stddef.h>

/* ---- The collector's side ---- */

/* All flags start switched on. The calling thread must live as long as the session is served.
 * Returns NULL with errno set. */
RsSession *rs_session_create (const char *library_path, int64_t interval_ns);
/* Programs that are still attached run on and stop recording. Call it from the creating thread. */
void rs_session_destroy (RsSession *self);

/* Sleeps until the doorbell differs from @seen, a signal arrives or the time is up. Returns the doorbell,
 * to be passed next time. */
uint32_t rs_session_wait (RsSession *self, uint32_t seen, int64_t timeout_ns);

/* How far into the pool busy rings have come. All zeros at first. */
typedef struct
{
  uint32_t n_reached, n_warm;
} RsPoolWarmth;

/* Has the kernel supply the memory that busy rings are about to take, which would otherwise cost their
 * writers as much as their events do. Call it often while there is a backlog. */
void rs_session_warm_pool (RsSession *self, RsPoolWarmth *warmth);

/* Copies and checks an entry of the session's absences. False if it is unused or damaged. */
bool rs_session_read_absence (const RsSession *self, uint32_t index, RsAbsence *out_absence);

/* For slots whose writer has ended or died. Close their readers first. */
void rs_session_free_thread (RsSession *self, uint32_t index);
void rs_session_free_process (RsSession *self, uint32_t index);

/* ---- The programs' side: all safe in a signal handler ---- */

RsSession *rs_session_attach (int id);
void rs_session_detach (RsSession *self);
bool rs_session_is_served (const RsSession *self);
void rs_session_ring_doorbell (RsSession *self);

/* Counts a process that runs the program at @path without the library. NULL if the table is full. */
RsAbsence *rs_session_note_absence (RsSession *self, RsObstacle obstacle, int pid, const char *path);

/* A CLAIMED slot with its serial set, or NULL. */
RsThreadSlot *rs_session_claim_thread (RsSession *self);
RsProcessSlot *rs_session_claim_process (RsSession *self);

/* ---- Both ---- */

/* NULL if there is no such block. @out_capacity is the size of its data. */
RsBlock *rs_session_get_block (RsSession *self, uint32_t number, uint32_t *out_capacity);
size_t rs_session_size (void);
