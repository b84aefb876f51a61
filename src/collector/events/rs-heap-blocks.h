/* The blocks that are alive in one process, by address. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

enum
{
  RS_HEAP_ADDRESS_BITS = 48,
  RS_HEAP_BYTES_BITS = 40,
  RS_HEAP_CHANGE_BITS = 16,
};

/* There may be millions, and fresh memory costs more than all that is done with them. */
typedef struct
{
  guint64 address : RS_HEAP_ADDRESS_BITS; /* 0 marks an empty place. */
  guint64 change
      : RS_HEAP_CHANGE_BITS; /* The change that began it. Stale once the ledger has flushed that. */
  guint64 bytes : RS_HEAP_BYTES_BITS;
  guint64 thread : 64 - RS_HEAP_BYTES_BITS; /* Plus 1, so that RS_NONE is 0. */
} RsHeapBlock;

typedef struct
{
  RsHeapBlock *places;
  gsize n_places, n_blocks, max_blocks;
  guint shift;
} RsHeapBlocks;

void rs_heap_blocks_init (RsHeapBlocks *self);
void rs_heap_blocks_clear (RsHeapBlocks *self);

/* Where the search for @address starts. */
static inline RsHeapBlock *
rs_heap_blocks_get_home (const RsHeapBlocks *self, guint64 address)
{
  return &self->places[address * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) >> self->shift];
}

/* The block at @address, which is not 0; or else the empty place for it. It lasts until the next change. */
static inline RsHeapBlock *
rs_heap_blocks_find (const RsHeapBlocks *self, guint64 address)
{
  gsize index = rs_heap_blocks_get_home (self, address) - self->places;

  while (self->places[index].address != address && self->places[index].address != 0)
    index = (index + 1) & (self->n_places - 1);
  return &self->places[index];
}

/* These take what was just found. */
void rs_heap_blocks_add (RsHeapBlocks *self, RsHeapBlock *place, RsHeapBlock block);
void rs_heap_blocks_remove (RsHeapBlocks *self, RsHeapBlock *block);

G_END_DECLS
