/* What follows the first word of an RS_EVENT_HEAP. An event ends after the last member that its kind uses.
 *
 * Memory is reported after it has been taken and before it is given back, so the ticks of all threads put the
 * events of one address in their true order. */
#pragma once

#include "recorder/protocol/rs-chain-copy.h"

typedef enum
{
  RS_HEAP_BLOCK, /* All members. A block at address 0 will not be heard of again. */
  RS_HEAP_FREE,  /* The address. It may be of a block that was never reported. */

  /* Ranges of pages, with all members. */
  RS_HEAP_MAP,      /* Anonymous memory that can be used. */
  RS_HEAP_RESERVE,  /* Anonymous memory that cannot be used yet. */
  RS_HEAP_COMMIT,   /* What was reserved of it can now be used. */
  RS_HEAP_DECOMMIT, /* The opposite. */
  RS_HEAP_UNMAP,
  RS_HEAP_REMAP, /* Of the same kind as the start of the range that the thread last unmapped. */

  /* Each thread has a list of native frames and one of script frames, which these two change. In place of the
   * address they have how many of the outermost frames stay. The others follow, innermost first. */
  RS_HEAP_FRAMES,        /* RsHeapFrames, which are a whole stack. */
  RS_HEAP_SCRIPT_FRAMES, /* RsHeapScriptFrames */
  RS_HEAP_CODE,          /* At the address there is now a code object. An RsHeapCode follows. */
  /* In place of the address, the number of a site that gets a new stack. */
  RS_HEAP_LISTED_SITE, /* That of the two lists. One word follows: the first probe of the recipe. */
  RS_HEAP_COPIED_SITE, /* The ring's latest. */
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

typedef struct
{
  uint64_t return_address, stack_pointer;
} RsHeapFrame;

typedef struct
{
  RsChainFrame frame;    /* Its code is RS_CHAIN_NO_CODE. */
  uint64_t code_address; /* Or 0. */
  uint64_t code_version; /* Tells apart the code objects that have had that address. */
} RsHeapScriptFrame;

/* The sizes of the object and of each part, which follow in turn. All are multiples of 8. */
typedef struct
{
  uint64_t sizes[1 + RS_CHAIN_MAX_PARTS];
} RsHeapCode;
