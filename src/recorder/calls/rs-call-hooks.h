/* The code that patched sites lead to. */
#pragma once

#include "recorder/protocol/rs-call-plan.h"

#include <stdbool.h>

/* Each patched site has one, within reach of a 32-bit jump. All sites' code ends alike:
 *
 *   RS_STUB_PROLOGUE   push back        for mcount, in the place of a return address
 *   RS_STUB_ENTRY      push self
 *   RS_STUB_JUMP       jmp *target
 *   RS_STUB_LANDING    any moved instructions, and on to the function, which the hook calls or jumps to */
typedef struct RsStub
{
  uint8_t code[48];
  const struct RsStub *self;
  uintptr_t target;
  uintptr_t back; /* The instruction after the site. */
  RsCallSite site;
} __attribute__ ((aligned (128))) RsStub;

enum
{
  RS_STUB_PROLOGUE = 0,
  RS_STUB_ENTRY = 6,
  RS_STUB_JUMP = 12,
  RS_STUB_LANDING = 18,
  RS_STUB_LEAVE_PROLOGUE = 23,
};

_Static_assert(sizeof (RsStub) == 128
                   && RS_STUB_LANDING + RS_MAX_MOVED_SIZE + RS_JUMP_SIZE <= sizeof ((RsStub *) 0)->code,
               "a stub has room for its code");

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

/* False if there is no memory. */
bool rs_hooks_init (void);

/* Jumped to with an RsStub on top of the return address. It keeps every register. */
void rs_hook_site (void);
void rs_hook_function_enter (uintptr_t function, uintptr_t caller, const RsHookedFunctions *table);
void rs_hook_function_leave (uintptr_t function, uintptr_t caller, const RsHookedFunctions *table);

/* Loads the module that the plan named for the process's language runtime. */
void rs_load_runtime_module (void *unused);
