/* The x86-64 part of rs-call-arch.h. */
#pragma once

#include "recorder/protocol/rs-call-plan.h"

#include <stdbool.h>

/* ---- Stubs ---- */

#define RS_JUMP_REACH INT32_MAX

/* All sites' code ends alike:
 *
 *   RS_STUB_PROLOGUE   push back        for mcount, in the place of a return address
 *   RS_STUB_ENTRY      push self
 *   RS_STUB_JUMP       jmp *target
 *   RS_STUB_LANDING    any moved instructions, and on to the function */
enum
{
  RS_STUB_PROLOGUE = 0,
  RS_STUB_ENTRY = 6,
  RS_STUB_JUMP = 12,
  RS_STUB_LANDING = 18,
  RS_STUB_LEAVE_PROLOGUE = 23,
  RS_STUB_CODE_SIZE = 48,
};

_Static_assert(RS_STUB_LANDING + RS_MAX_MOVED_SIZE + RS_JUMP_SIZE <= RS_STUB_CODE_SIZE,
               "a stub has room for its code");

static inline void
rs_hook_detect_features (void)
{
}

/* ---- The trampoline ---- */

typedef struct
{
  uint64_t arguments[RS_ARGUMENT_IN_FLOAT];
  uint64_t result, r10, r11, frame_pointer;
  union
  {
    const struct RsStub *stub;
    const uint8_t *next; /* Where the hook goes on. */
  };
  uintptr_t return_address;
} RsHookRegisters;

/* Whether a function takes its return address out of the slot, and keeps it wherever it likes. */
#define RS_RETURN_ADDRESS_MOVES false

void rs_hook_return (void);

/* What a traced function returns to. */
static inline uintptr_t
rs_hook_get_return (void)
{
  return (uintptr_t) rs_hook_return;
}

static inline bool
rs_hook_is_return (uintptr_t word)
{
  return word == rs_hook_get_return ();
}

/* Whether the trampoline has nothing on the stack at @pc, where only the shadow tells its caller. */
static inline bool
rs_hook_is_frameless_at (uintptr_t pc)
{
  return pc == rs_hook_get_return ();
}

static inline uint64_t *
rs_find_link_register (uint64_t registers[RS_SAMPLE_N_REGISTERS])
{
  return NULL;
}

/* ---- Vector registers ---- */

/* For a function that a hook calls, on a stack that need not be aligned. */
#define RS_ALIGNS_STACK __attribute__ ((force_align_arg_pointer))

/* The library uses no AVX, so the upper halves of the registers stay as they are. */
typedef struct
{
  _Alignas(16) uint8_t bytes[512];
} RsSavedVectors;

/* How much of that is used. */
static inline size_t
rs_measure_vectors (void)
{
  return sizeof (RsSavedVectors);
}

static inline void
rs_save_vectors (RsSavedVectors *saved)
{
  __asm__ volatile("fxsave64 %0" : "=m"(*saved));
}

static inline void
rs_restore_vectors (const RsSavedVectors *saved)
{
  __asm__ volatile("fxrstor64 %0" : : "m"(*saved) : "memory");
}

static inline uint64_t
rs_read_float_register (uint32_t number)
{
  uint64_t all[RS_ARGUMENT_IN_STACK - RS_ARGUMENT_IN_FLOAT];

  __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movq %%xmm\\n, 8 * \\n(%1); .endr"
                   : "=m"(all)
                   : "r"(all));
  return all[number];
}
