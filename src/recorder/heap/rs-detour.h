/* Sends the callers of a function to a hook, by writing a jump over its first instructions. Those move to the
 * detour, where the hook can call the function as it was. No other thread may run meanwhile. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct RsDetour RsDetour;

/* Both registers that can hold a result. */
typedef struct
{
  void *first;
  uintptr_t second;
} RsDetourResult;

/* For functions of up to five arguments, all integers or pointers. */
typedef RsDetourResult (*RsDetourHook) (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                                        const RsDetour *detour);

/* It must lie within RS_JUMP_REACH of the function, and be executable. */
struct RsDetour
{
  uint8_t entry[16];
  uint8_t moved[80];
  RsDetourHook hook;
  const void *data;
  uint8_t *patched;
  uintptr_t resumed; /* Just after the instructions that moved. */
};

/* Changes only @self. False if the function cannot safely be patched. */
bool rs_detour_prepare (RsDetour *self, uint8_t *function, size_t size, RsDetourHook hook, const void *data);
/* Its function must be writable. */
void rs_detour_apply (const RsDetour *self);

static inline RsDetourResult
rs_detour_call_original (const RsDetour *self, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                         uintptr_t e)
{
  return ((RsDetourHook) (uintptr_t) self->moved) (a, b, c, d, e, self);
}
