/* What follows the first word of an RS_EVENT_HEAP. An event ends after the last member that its kind uses.
 *
 * Memory is reported after it has been taken and before it is given back, so the ticks of all threads put the
 * events of one address in their true order. */
#pragma once

#include <stdint.h>

typedef enum
{
  RS_HEAP_BLOCK, /* All members. A block at address 0 will not be heard of again. */
  RS_HEAP_FREE,  /* The address. It may be of a block that was never reported. */
  /* In place of the address, the number of a site that gets a new stack: that of the RsHeapFrames that
   * follow, or without any the ring's latest. */
  RS_HEAP_SITE,

  /* Ranges of pages, with all members. */
  RS_HEAP_MAP,      /* Anonymous memory that can be used. */
  RS_HEAP_RESERVE,  /* Anonymous memory that cannot be used yet. */
  RS_HEAP_COMMIT,   /* What was reserved of it can now be used. */
  RS_HEAP_DECOMMIT, /* The opposite. */
  RS_HEAP_UNMAP,
  RS_HEAP_REMAP, /* Of the same kind as the start of the range that the thread last unmapped. */
  RS_N_HEAP_KINDS,
} RsHeapEventKind;

enum
{
  RS_HEAP_KIND_BITS = 4,
  RS_MAX_HEAP_SITES = 1 << 16, /* Each thread numbers its own. */
  RS_MAX_HEAP_FRAMES = 2048,
  RS_MAX_HEAP_COUNT = 1 << 16,
};

typedef struct
{
  uint64_t kind : RS_HEAP_KIND_BITS;
  uint64_t address : 64 - RS_HEAP_KIND_BITS;
  uint64_t size;
  uint32_t site;
  uint32_t count; /* It stands for this many blocks, since it had one chance in as many to be reported. */
} RsHeapEvent;

/* A site's frames are whole, and innermost first. */
typedef struct
{
  uint64_t return_address, stack_pointer;
} RsHeapFrame;
