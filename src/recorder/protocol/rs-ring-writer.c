#include "recorder/protocol/rs-ring.h"

#include "recorder/protocol/rs-arch.h"

#define MAX_SPARSE_BACKLOG 8
/* With fewer unread blocks a ring keeps to small ones, so thousands of slow threads stay cheap. */
#define BUSY_BACKLOG 4

void
rs_ring_writer_init (RsRingWriter *self, RsSession *session, RsRing *ring)
{
  *self = (RsRingWriter){ .session = session, .ring = ring };
}

static bool
take_block (RsRingWriter *self, int preferred_class, size_t size)
{
  uint32_t number, capacity = 0;
  RsBlock *block;

  self->ring->n_claimed_blocks++;
  number = rs_session_claim_block (self->session, self->ring, preferred_class, size);
  block = rs_session_get_block (number, &capacity);
  if (block == NULL)
    {
      self->ring->n_claimed_blocks--;
      return false;
    }
  atomic_store_explicit (&block->used, 0, memory_order_relaxed);
  atomic_store_explicit (&block->next, 0, memory_order_relaxed);
  atomic_store_explicit (self->block != NULL ? &self->block->next : &self->ring->first_block, number,
                         memory_order_release);
  self->block = block;
  self->n_blocks++;
  self->cursor = block->data;
  self->limit = block->data + capacity;
  return true;
}

void *
rs_ring_writer_advance (RsRingWriter *self, size_t size)
{
  bool filled_large_block = self->block != NULL && self->limit - self->block->data > RS_SMALL_BLOCK_SIZE;
  bool has_block;

  if (!rs_session_is_served (self->session))
    return NULL;
  has_block = take_block (
      self, filled_large_block || rs_ring_count_blocks (self->ring) >= BUSY_BACKLOG ? RS_BUSY_BLOCK_CLASS : 0,
      size);
  if (!has_block || filled_large_block)
    rs_session_ring_doorbell (self->session);
  return has_block ? self->cursor : NULL;
}

void
rs_ring_writer_leave_large_block (RsRingWriter *self, size_t size)
{
  /* If the reader is behind, filling the block is the better use of it. */
  if (size > rs_pools[RS_N_POOLS - 1][RS_BUSY_BLOCK_CLASS].size - sizeof (RsBlock)
      && rs_ring_count_blocks (self->ring) <= MAX_SPARSE_BACKLOG && rs_session_is_served (self->session))
    take_block (self, 0, 0);
}

bool
rs_ring_writer_append (RsRingWriter *self, const void *record, size_t size)
{
  void *room = rs_ring_writer_reserve (self, size);

  if (room == NULL)
    {
      self->ring->lost++;
      return false;
    }
  rs_copy_unchecked (room, record, size);
  rs_ring_writer_commit (self, size);
  return true;
}
