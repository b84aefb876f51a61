/* The session's pools of blocks, as the calling process has them mapped. The collector maps all that its
 * limit on address space allows, and a program only the one that it writes to. */
#pragma once

#include "recorder/protocol/rs-protocol.h"

#include <stddef.h>

/* ---- For rs-session.c ---- */

/* Attaches a segment, or returns NULL. */
void *rs_map_segment (int id, size_t size);
/* Makes one that vanishes with its last user. Returns NULL with errno set. */
void *rs_create_segment (size_t size, int *out_id);
/* With the first pool. */
size_t rs_session_get_segment_size (void);

void rs_session_create_pools (RsSession *self);
void rs_session_attach_pools (RsSession *self);
/* Frees their memory, even if a program stays attached. */
void rs_session_empty_pools (void);
void rs_session_detach_pools (void);

/* ---- The collector's side ---- */

/* How far into the largest pool busy rings have come. All zeros at first. */
typedef struct
{
  uint32_t n_reached, n_warm;
} RsPoolWarmth;

/* Prefaults the blocks that busy rings are about to take, which would otherwise cost their writers as much as
 * their events do. Call it often while there is a backlog. */
void rs_session_warm_pool (RsSession *self, RsPoolWarmth *warmth);

/* More than any ring can hold. */
size_t rs_session_size (void);

/* ---- The programs' side: all safe in a signal handler ---- */

/* Gives @ring a block for @size bytes, of @preferred_class if that will do. Returns its number, or 0. */
uint32_t rs_session_claim_block (RsSession *self, const RsRing *ring, int preferred_class, size_t size);

/* What the limit on address space allows. */
size_t rs_session_get_max_pool_size (void);
/* Moves to the largest pool of at most @max_size bytes, or to the first. Of the old one only those blocks
 * stay mapped that the rings of @process hold. */
void rs_session_choose_pool (RsSession *self, size_t max_size, const RsProcessSlot *process);
/* Undoes mlockall for the session. */
void rs_session_unlock_memory (RsSession *self);

size_t rs_session_get_pool_size (void);
bool rs_session_has_largest_pool (void);
size_t rs_session_get_max_record_size (void);
/* How many blocks a ring of events may hold, so that a flood of them leaves enough for samples. */
uint32_t rs_session_get_max_backlog (void);

/* ---- Both ---- */

/* NULL if there is no such block. @out_capacity is the size of its data. */
RsBlock *rs_session_get_block (uint32_t number, uint32_t *out_capacity);
