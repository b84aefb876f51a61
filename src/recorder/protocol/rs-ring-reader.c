#include "recorder/protocol/rs-ring.h"

#include <string.h>

void
rs_ring_reader_init (RsRingReader *self, RsSession *session, RsRing *ring)
{
  *self = (RsRingReader){ .session = session, .ring = ring };
}

static uint32_t
owner_of (const RsRingReader *self)
{
  return (uint8_t *) self->ring - (uint8_t *) self->session;
}

static void
release_block (RsRingReader *self)
{
  if (self->block == NULL)
    return;
  atomic_store_explicit (&self->session->block_owners[self->number - 1], 0, memory_order_release);
  self->ring->n_read_blocks++;
  self->block = NULL;
}

/* A released block has no owner, so a chain that loops ends here too. */
static bool
enter_block (RsRingReader *self, uint32_t number)
{
  release_block (self);
  if (number <= RS_N_BLOCKS && self->session->block_owners[number - 1] == owner_of (self))
    self->block = rs_session_get_block (number, &self->capacity);
  if (self->block == NULL)
    {
      self->broken = true;
      return false;
    }
  self->number = number;
  self->offset = 0;
  return true;
}

const void *
rs_ring_reader_peek (RsRingReader *self, size_t *out_size)
{
  while (!self->broken)
    {
      /* Read before used: once there is a next block, used is final. */
      uint32_t next = atomic_load_explicit (
          self->block != NULL ? &self->block->next : &self->ring->first_block, memory_order_acquire);

      if (self->block != NULL)
        {
          uint32_t used = atomic_load_explicit (&self->block->used, memory_order_acquire);

          self->broken = used > self->capacity || used < self->offset || used % 8 != 0;
          if (self->broken)
            break;
          if (used > self->offset)
            {
              *out_size = used - self->offset;
              return self->block->data + self->offset;
            }
        }
      if (next == 0 || !enter_block (self, next))
        break;
    }
  return NULL;
}

const void *
rs_ring_reader_next (RsRingReader *self, RsRecordHeader *out_header)
{
  size_t available;
  const volatile RsRecordHeader *record = rs_ring_reader_peek (self, &available);

  if (record == NULL)
    return NULL;
  *out_header = (RsRecordHeader){ record->size, record->type };
  if (out_header->size < sizeof *out_header || out_header->size > available || out_header->size % 8 != 0)
    {
      self->broken = true;
      return NULL;
    }
  rs_ring_reader_consume (self, out_header->size);
  return (const void *) record;
}

void
rs_ring_reader_close (RsRingReader *self)
{
  uint32_t owner = owner_of (self);

  release_block (self);
  /* Any others go by owner, not along the chain: a writer may have died between claiming a block and linking
   * it. */
  for (uint32_t i = 0; i < RS_N_BLOCKS && (self->broken || rs_ring_count_blocks (self->ring) > 0); i++)
    if (atomic_load_explicit (&self->session->block_owners[i], memory_order_relaxed) == owner)
      atomic_store_explicit (&self->session->block_owners[i], 0, memory_order_release);
  self->broken = true;
}

bool
rs_sample_record_parse (const void *record, size_t size, RsSampleRecord *out_sample,
                        const uint8_t *out_areas[RS_MAX_STACK_AREAS])
{
  size_t offset = sizeof *out_sample;

  if (size < offset)
    return false;
  memcpy (out_sample, record, sizeof *out_sample);
  atomic_signal_fence (memory_order_seq_cst);

  for (int i = 0; i < RS_MAX_STACK_AREAS; i++)
    {
      const RsSampleArea *area = &out_sample->areas[i];

      if (area->size > size - offset || area->address > UINT64_MAX - area->size)
        return false;
      out_areas[i] = (const uint8_t *) record + offset;
      offset += area->size;
    }
  return out_sample->chain_size <= size - offset;
}
