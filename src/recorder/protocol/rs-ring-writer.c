#include "recorder/protocol/rs-ring.h"

#include "recorder/protocol/rs-arch.h"

void
rs_ring_writer_init (RsRingWriter *self, RsSession *session, RsRing *ring)
{
  *self = (RsRingWriter){ .session = session, .ring = ring };
}

/* Lowest first, which keeps the memory in use small and warm. */
static uint32_t
claim_block (RsRingWriter *self, int class, size_t size)
{
  uint32_t owner = (uint8_t *) self->ring - (uint8_t *) self->session;
  uint32_t first = 0;

  if (size > rs_block_classes[class].size - sizeof (RsBlock))
    return 0;
  for (int i = 0; i < class; i++)
    first += rs_block_classes[i].count;

  for (uint32_t i = first; i < first + rs_block_classes[class].count; i++)
    {
      _Atomic uint32_t *entry = &self->session->block_owners[i];
      uint32_t unowned = 0;

      if (atomic_load_explicit (entry, memory_order_relaxed) == 0
          && atomic_compare_exchange_strong (entry, &unowned, owner))
        return i + 1;
    }
  return 0;
}

void *
rs_ring_writer_advance (RsRingWriter *self, size_t size)
{
  int preferred = self->block != NULL ? RS_BUSY_BLOCK_CLASS : 0;
  bool filled_large_block = self->block != NULL && self->limit - self->block->data > rs_block_classes[0].size;
  uint32_t number = 0, capacity = 0;
  RsBlock *block;

  if (!rs_session_is_served (self->session))
    return NULL;
  self->ring->n_claimed_blocks++;
  for (int i = 0; i < RS_N_BLOCK_CLASSES && number == 0; i++)
    number = claim_block (self, (preferred + i) % RS_N_BLOCK_CLASSES, size);

  block = rs_session_get_block (self->session, number, &capacity);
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
