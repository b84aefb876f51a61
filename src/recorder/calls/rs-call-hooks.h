/* The code that patched sites lead to. */
#pragma once

#include "recorder/arch/rs-call-arch.h"

#include <stdbool.h>

/* The functions of one module that was built with -finstrument-functions: a hash table that never changes. */
typedef struct
{
  uintptr_t bias;
  uint32_t mask;
  struct
  {
    uint64_t address; /* 0 in a free bucket. */
    uint32_t name;
  } buckets[];
} RsHookedFunctions;

static inline uint32_t
rs_function_table_find (const RsHookedFunctions *table, uint64_t address)
{
  uint32_t bucket = (address * UINT64_C (0x9e3779b97f4a7c15)) >> 40 & table->mask;

  while (table->buckets[bucket].address != address && table->buckets[bucket].address != 0)
    bucket = (bucket + 1) & table->mask;
  return bucket;
}

void rs_hook_function_enter (uintptr_t function, uintptr_t caller, const RsHookedFunctions *table);
void rs_hook_function_leave (uintptr_t function, uintptr_t caller, const RsHookedFunctions *table);

/* Loads the module that the plan named for the process's language runtime. */
void rs_load_runtime_module (void *unused);
