/* The entry points of jemalloc, mimalloc and tcmalloc, and a hook that serves them all. */
#pragma once

#include "recorder/heap/rs-detour.h"

/* Arguments count from 1; 0 is none. */
typedef struct
{
  const char *name; /* Without the allocator's prefix. */
  uint8_t size, count, freed;
  uint8_t stored; /* The block's address is stored there, and the result is an error code. */
} RsAllocatorCall;

/* Only Redis and Valkey have it. zlib uses some of their names for other functions. */
#define RS_REDIS_SYMBOL "zmalloc_used_memory"

/* NULL unless @symbol names an entry point. */
const RsAllocatorCall *rs_allocator_call_find (const char *symbol, bool is_in_redis);
/* Whether a module that defines it has an allocator. C++ operators alone may only pass things on. */
bool rs_allocator_call_is_malloc (const RsAllocatorCall *self);

/* The detour's data is the RsAllocatorCall. */
RsDetourResult rs_allocator_call_hook (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                                       const RsDetour *detour);
