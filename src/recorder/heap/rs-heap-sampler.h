/* libringside-allocations, preloaded for --allocations. Every wrapper of an allocator goes through this:
 *
 *   if (!rs_heap_enter (frame)) return real (size);
 *   return rs_heap_leave_with (frame, real (size), size);
 *
 * Blocks are sorted into strata by their size and their caller. Each stratum is cut into strides, and of each
 * stride one block, drawn at random, is reported and stands for them all. A stride is one block long until
 * there is so much of everything that a longer one costs no accuracy. */
#pragma once

#include "recorder/heap/rs-heap-sites.h"
#include "recorder/heap/rs-reported-blocks.h"

#define RS_HEAP_EXPORT __attribute__ ((visibility ("default")))
/* In a wrapper itself, which must not be inlined. */
#define RS_OWN_FRAME ((const RsFrameRecord *) __builtin_frame_address (0))

enum
{
  RS_LEAST_SIZE_BITS = 4,
  RS_N_SIZE_CLASSES = 16,
  RS_CALLER_HASH_BITS = 7,
};

typedef struct
{
  uint16_t n_to_skip;
  uint8_t n_others; /* In the stride of the next block to be reported, */
  uint8_t n_after;  /* and those of them that follow it. */
  uint32_t n_blocks;
} RsStratum;

typedef struct
{
  RsStratum strata[RS_N_SIZE_CLASSES][1 << RS_CALLER_HASH_BITS];
  uint64_t n_blocks, n_bytes; /* That its reports stand for. */
  uint64_t n_costly_stacks;   /* Samples whose stack only a copy could tell. */
  uint64_t random;
  RsHeapSites sites;
} RsHeapSampler;

typedef struct
{
  RsHeapSampler *sampler;     /* NULL until the thread has reported. */
  const RsFrameRecord *frame; /* Of the outermost wrapper that runs, or NULL. */
  uintptr_t return_address;   /* Of that frame. */
} RsHeapCaller;

extern __thread RsHeapCaller rs_heap_caller __attribute__ ((visibility ("hidden")));

/* False within another wrapper: what one allocator takes from another, or maps, is counted as it is handed
 * out. An exception may have ended that wrapper, and then its frame is no longer above this one. */
static inline bool
rs_heap_enter (const RsFrameRecord *frame)
{
  const RsFrameRecord *outer = rs_heap_caller.frame;

  if (outer != NULL && outer > frame && outer->return_address == rs_heap_caller.return_address)
    return false;
  rs_heap_caller.frame = frame;
  rs_heap_caller.return_address = frame->return_address;
  return true;
}

static inline void
rs_heap_leave (void)
{
  rs_heap_caller.frame = NULL;
}

/* Sizes of a class are within a factor of two, and below 1 << (RS_LEAST_SIZE_BITS + class). */
static inline unsigned
rs_heap_size_class (size_t size)
{
  unsigned class = 63 - __builtin_clzll (size >> (RS_LEAST_SIZE_BITS - 1) | 1);

  return class < RS_N_SIZE_CLASSES ? class : RS_N_SIZE_CLASSES - 1;
}

/* The depth of the stack tells apart most callers of one wrapper, such as operator new. */
static inline RsStratum *
rs_heap_find_stratum (RsHeapSampler *sampler, const RsFrameRecord *frame, size_t size)
{
  uint32_t hash = (uint32_t) (frame->return_address + 64 * (uintptr_t) frame) * UINT32_C (0x9e3779b1);

  return &sampler->strata[rs_heap_size_class (size)][hash >> (32 - RS_CALLER_HASH_BITS)];
}

void rs_heap_sample (const RsFrameRecord *frame, const void *address, size_t size);

/* Returns @address, which is NULL if the allocator failed. */
static inline void *
rs_heap_leave_with (const RsFrameRecord *frame, void *address, size_t size)
{
  RsStratum *stratum =
      rs_heap_caller.sampler != NULL ? rs_heap_find_stratum (rs_heap_caller.sampler, frame, size) : NULL;

  if (stratum != NULL && stratum->n_to_skip > 0)
    stratum->n_to_skip--;
  else if (address != NULL)
    rs_heap_sample (frame, address, size);
  rs_heap_leave ();
  return address;
}

void rs_heap_report_free (const void *address);

/* Before the allocator gets the block back. Nested wrappers may repeat it. */
static inline void
rs_heap_note_free (const void *address)
{
  if (rs_reported_blocks_contain ((uintptr_t) address))
    rs_heap_report_free (address);
}

/* Ranges are never sampled. Only what makes memory usable has a stack, which is that of @frame's caller. */
void rs_heap_report_range (const RsFrameRecord *frame, RsHeapEventKind kind, const void *address,
                           size_t size);
