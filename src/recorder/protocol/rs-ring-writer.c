#include "recorder/protocol/rs-ring.h"

#include "recorder/protocol/rs-arch.h"

void
rs_ring_writer_init (RsRingWriter *self, RsSession *session, RsRing *ring)
{
  *self = (RsRingWriter){ .session = session, .ring = ring };
}

void *
rs_ring_writer_advance (RsRingWriter *self, size_t size)
{
  int preferred = self->block != NULL ? RS_BUSY_BLOCK_CLASS : 0;
  bool filled_large_block = self->block != NULL && self->limit - self->block->data > RS_SMALL_BLOCK_SIZE;
  uint32_t number, capacity = 0;
  RsBlock *block;

  if (!rs_session_is_served (self->session))
    return NULL;
  self->ring->n_claimed_blocks++;
  number = rs_session_claim_block (self->session, self->ring, preferred, size);
  block = rs_session_get_block (number, &capacity);
  if (block != NULL)
    {
      atomic_store_explicit (&block->used, 0, memory_order_relaxed);
      atomic_store_explicit (&block->next, 0, memory_order_relaxed);
      atomic_store_explicit (self->block != NULL ? &self->block->next : &self->ring->first_block, number,
                             memory_order_release);
      self->block = block;
      self->n_blocks++;
      self->cursor = block->data;
      self->limit = block->data + capacity;
    }
  else
    self->ring->n_claimed_blocks--;
  if (block == NULL || filled_large_block)
    rs_session_ring_doorbell (self->session);
  return block != NULL ? self->cursor : NULL;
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
