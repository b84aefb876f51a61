#include "collector/events/rs-heap-blocks.h"

#include "model/base/rs-sparse.h"

#define FIRST_BITS 10
/* A smaller table is kept sparse, so that the processor can foresee where a search ends. */
#define CROWDED_BITS 17

static void
make_places (RsHeapBlocks *self, guint n_bits)
{
  self->n_places = (gsize) 1 << n_bits;
  self->max_blocks = n_bits < CROWDED_BITS ? self->n_places / 8 : self->n_places / 4 * 3;
  self->shift = 64 - n_bits;
  self->places =
      rs_expect_dense (g_new0 (RsHeapBlock, self->n_places), self->n_places * sizeof (RsHeapBlock));
}

void
rs_heap_blocks_init (RsHeapBlocks *self)
{
  self->n_blocks = 0;
  make_places (self, FIRST_BITS);
}

void
rs_heap_blocks_clear (RsHeapBlocks *self)
{
  g_clear_pointer (&self->places, g_free);
}

static void
grow (RsHeapBlocks *self)
{
  g_autofree RsHeapBlock *old = self->places;
  gsize n_old = self->n_places;

  make_places (self, 64 - self->shift + 1);
  for (gsize i = 0; i < n_old; i++)
    if (old[i].address != 0)
      *rs_heap_blocks_find (self, old[i].address) = old[i];
}

void
rs_heap_blocks_add (RsHeapBlocks *self, RsHeapBlock *place, RsHeapBlock block)
{
  *place = block;
  if (++self->n_blocks > self->max_blocks)
    grow (self);
}

/* The blocks that follow move up, unless that would put them before their home. */
void
rs_heap_blocks_remove (RsHeapBlocks *self, RsHeapBlock *block)
{
  gsize mask = self->n_places - 1, hole = block - self->places;

  for (gsize next = (hole + 1) & mask; self->places[next].address != 0; next = (next + 1) & mask)
    {
      gsize home = rs_heap_blocks_get_home (self, self->places[next].address) - self->places;

      if (((next - home) & mask) >= ((next - hole) & mask))
        {
          self->places[hole] = self->places[next];
          hole = next;
        }
    }
  self->places[hole].address = 0;
  self->n_blocks--;
}
