#include "recorder/heap/rs-reported-blocks.h"

#include "recorder/api/rs-api-heap.h"

#include <sys/single_threaded.h>

#pragma weak __libc_single_threaded

#define REGION_SIZE (((size_t) 1 << RS_BLOCK_REGION_BITS >> RS_BLOCK_ALIGNMENT_BITS) / 8)

_Atomic uint8_t *_Atomic rs_block_regions[RS_N_BLOCK_REGIONS];

static _Atomic uint8_t *
map_region (uintptr_t address)
{
  _Atomic uint8_t *bits = ringside_heap_map_ (REGION_SIZE), *earlier = NULL;

  if (bits == NULL || atomic_compare_exchange_strong (rs_block_region (address), &earlier, bits))
    return bits;
  rs_syscall (SYS_munmap, bits, REGION_SIZE);
  return earlier;
}

bool
rs_heap_is_single_threaded (void)
{
  return &__libc_single_threaded != NULL && __libc_single_threaded;
}

/* A locked instruction would cost as much as the allocator itself. */
static inline void
flip (_Atomic uint8_t *bits, uintptr_t address)
{
  _Atomic uint8_t *byte = &bits[rs_block_byte (address)];

  if (rs_heap_is_single_threaded ())
    atomic_store_explicit (byte, *byte ^ rs_block_bit (address), memory_order_relaxed);
  else
    *byte ^= rs_block_bit (address);
}

bool
rs_reported_blocks_add (uintptr_t address)
{
  _Atomic uint8_t *bits = *rs_block_region (address) ?: map_region (address);

  if (bits != NULL && !(bits[rs_block_byte (address)] & rs_block_bit (address)))
    flip (bits, address);
  return bits != NULL;
}

void
rs_reported_blocks_remove (uintptr_t address)
{
  flip (*rs_block_region (address), address);
}
