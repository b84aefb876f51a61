/* Follows the calling thread's return addresses, where that takes only the plainest rules. It reads nothing
 * but the thread's own stack and the unwind data of the code on it, and takes no lock. Whatever it cannot
 * follow to the root is left to the collector. */
#pragma once

#include "recorder/api/rs-api-heap.h"

/* What a function that keeps a frame pointer has at that address. Its return address may be signed. */
typedef struct
{
  uintptr_t frame_pointer, return_address;
} RsFrameRecord;

/* Its high bits are the good ones. */
static inline uint64_t
rs_fingerprint_add (uint64_t fingerprint, uint64_t word)
{
  return ((fingerprint << 27 | fingerprint >> 37) ^ word) * UINT64_C (0x9e3779b97f4a7c15);
}

/* Nothing that was sent holds in another ring, or after a module was unloaded. */
static inline uint64_t
rs_fingerprint_begin (const RsHeapView *view)
{
  return rs_fingerprint_add (rs_fingerprint_add (1, view->serial), view->generation);
}

/* Adds the chain that begins in @frame to @fingerprint. False unless it is whole. */
bool rs_return_chain_add (const RsHeapView *view, const RsFrameRecord *frame, uint64_t *fingerprint);
/* Lists it. Returns 0 unless it is whole and has at most RS_MAX_HEAP_FRAMES. */
size_t rs_return_chain_list (const RsHeapView *view, const RsFrameRecord *frame, RsHeapFrame *out_frames);
