/* A function's return is caught by putting the trampoline's address in the slot of its return address. The
 * true one goes to that slot's shadow, which stays valid for exactly as long as the slot does: so longjmp,
 * exceptions, coroutines and fork need no bookkeeping for the program to run right, only for the tree to be
 * right. With a link register, the slot is the word below the caller's frame all the same. */
#pragma once

#include "recorder/protocol/rs-call-plan.h"

#include <stdbool.h>

/* NULL while nothing is traced. */
extern __attribute__ ((visibility ("hidden"))) RsShadow *_Atomic *rs_shadow_chunks;

/* False if there is no memory. */
bool rs_shadow_init (void);
/* For a slot that has none yet. NULL if it cannot have one. */
RsShadow *rs_shadow_make (uintptr_t slot);

static inline RsShadow *
rs_shadow_find (uintptr_t slot)
{
  RsShadow *chunk =
      slot >> RS_ADDRESS_BITS == 0
          ? atomic_load_explicit (&rs_shadow_chunks[slot >> RS_SHADOW_CHUNK_BITS], memory_order_relaxed)
          : NULL;

  return chunk != NULL ? chunk + slot % (1 << RS_SHADOW_CHUNK_BITS) / sizeof slot : NULL;
}

/* Never 0. */
static inline uint32_t
rs_shadow_tag_frame (uintptr_t frame_pointer)
{
  return (uint32_t) frame_pointer | 1;
}
