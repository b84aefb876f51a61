/* The blocks whose end must be reported: a bit for each place where one can start. Any thread may use it. */
#pragma once

#include "recorder/protocol/rs-arch.h"

#include <stdatomic.h>
#include <stdbool.h>

enum
{
  RS_BLOCK_ALIGNMENT_BITS = 3,
  RS_BLOCK_REGION_BITS = 28,
  RS_N_BLOCK_REGIONS = 1 << (RS_ADDRESS_BITS - RS_BLOCK_REGION_BITS),
};

/* NULL until a block of that region is added. */
extern _Atomic uint8_t *_Atomic rs_block_regions[RS_N_BLOCK_REGIONS] __attribute__ ((visibility ("hidden")));

static inline _Atomic uint8_t *_Atomic *
rs_block_region (uintptr_t address)
{
  return &rs_block_regions[(address >> RS_BLOCK_REGION_BITS) % RS_N_BLOCK_REGIONS];
}

static inline size_t
rs_block_byte (uintptr_t address)
{
  return address % (1U << RS_BLOCK_REGION_BITS) >> RS_BLOCK_ALIGNMENT_BITS >> 3;
}

static inline uint8_t
rs_block_bit (uintptr_t address)
{
  return 1U << (address >> RS_BLOCK_ALIGNMENT_BITS) % 8;
}

static inline bool
rs_reported_blocks_contain (uintptr_t address)
{
  _Atomic uint8_t *bits = atomic_load_explicit (rs_block_region (address), memory_order_acquire);

  return bits != NULL
         && atomic_load_explicit (&bits[rs_block_byte (address)], memory_order_relaxed)
                & rs_block_bit (address);
}

/* False also where libc is too old to tell. */
bool rs_heap_is_single_threaded (void);

/* False if there is no memory for it. */
bool rs_reported_blocks_add (uintptr_t address);
/* It must be there. */
void rs_reported_blocks_remove (uintptr_t address);
