/* The two ends of a ring. Each end belongs to one thread and lives in private memory. */
#pragma once

#include "recorder/protocol/rs-session.h"

/* Records are read and written a word at a time, whatever their type. */
typedef uint64_t __attribute__ ((may_alias)) RsWord;
typedef uint64_t __attribute__ ((may_alias, aligned (1))) RsUnalignedWord;

static inline size_t
rs_align8 (size_t size)
{
  return (size + 7) & ~(size_t) 7;
}

static inline uint16_t
rs_ring_count_blocks (const RsRing *self)
{
  return self->n_claimed_blocks - self->n_read_blocks;
}

/* ---- Writing: safe in a signal handler, and never blocks ---- */

typedef struct
{
  uint8_t *cursor, *limit;
  RsBlock *block;
  RsSession *session;
  RsRing *ring;
  uint32_t n_blocks; /* Taken so far. */
} RsRingWriter;

void rs_ring_writer_init (RsRingWriter *self, RsSession *session, RsRing *ring);
/* Moves on to a block with room for @size bytes. NULL if the pool has none. */
void *rs_ring_writer_advance (RsRingWriter *self, size_t size);

/* Room for up to @size bytes, or NULL; the caller then counts the loss in the ring. */
static inline void *
rs_ring_writer_reserve (RsRingWriter *self, size_t size)
{
  if (__builtin_expect (size <= (size_t) (self->limit - self->cursor), 1))
    return self->cursor;
  return rs_ring_writer_advance (self, size);
}

/* @size is a multiple of 8. */
static inline void
rs_ring_writer_commit (RsRingWriter *self, size_t size)
{
  self->cursor += size;
  atomic_store_explicit (&self->block->used, self->cursor - self->block->data, memory_order_release);
}

/* After committing a record for which @size bytes were reserved. The large blocks are few, and a ring keeps
 * its last block for as long as its thread waits, so one that was taken for this record is left at once. */
void rs_ring_writer_leave_large_block (RsRingWriter *self, size_t size);

/* Reserves, copies and commits, or counts the loss. */
bool rs_ring_writer_append (RsRingWriter *self, const void *record, size_t size);

/* ---- Reading: whatever the program wrote, a reader stays within the session and always ends ---- */

typedef struct
{
  RsSession *session;
  RsRing *ring;
  RsBlock *block;
  uint32_t number, capacity, offset;
  bool broken; /* The ring was scribbled on, and yields nothing more. */
} RsRingReader;

void rs_ring_reader_init (RsRingReader *self, RsSession *session, RsRing *ring);
/* Returns the ring's blocks to the pool, read or not. The writer must have ended or died. */
void rs_ring_reader_close (RsRingReader *self);

/* The next run of unread bytes, a multiple of 8, or NULL. They stay valid until the next peek or close. */
const void *rs_ring_reader_peek (RsRingReader *self, size_t *out_size);

static inline void
rs_ring_reader_consume (RsRingReader *self, size_t size)
{
  self->offset += size;
}

/* Consumes the next record and returns it, header included, or NULL. @out_header is a copy whose size has
 * been checked to lie within the ring, but not against the record's type. */
const void *rs_ring_reader_next (RsRingReader *self, RsRecordHeader *out_header);

/* Copies the fixed part of a SAMPLE or CRASH and checks its areas. @out_areas gets each one's bytes. */
bool rs_sample_record_parse (const void *record, size_t size, RsSampleRecord *out_sample,
                             const uint8_t *out_areas[RS_MAX_STACK_AREAS]);

/* The chain of a record that was parsed. */
static inline const uint8_t *
rs_sample_record_get_chain (const RsSampleRecord *sample, const uint8_t *const areas[RS_MAX_STACK_AREAS])
{
  return areas[RS_MAX_STACK_AREAS - 1] + sample->areas[RS_MAX_STACK_AREAS - 1].size;
}
