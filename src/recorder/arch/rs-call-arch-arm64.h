/* The ARM64 part of rs-call-arch.h. A linker's veneer may change x16, x17 and the flags in any call, so stubs
 * and the trampoline may too. */
#pragma once

#include "recorder/protocol/rs-call-plan.h"

#include <stdbool.h>

#define RS_HIDDEN __attribute__ ((visibility ("hidden")))

/* ---- Stubs ---- */

#define RS_JUMP_REACH ((1 << 27) - 1)

enum
{
  RS_STUB_LANDING = 0,
  RS_STUB_CODE_SIZE = 56,
};

/* Before the first stub is written. */
void rs_hook_detect_features (void);

/* ---- The trampoline ---- */

typedef struct
{
  union
  {
    uint64_t arguments[RS_ARGUMENT_IN_FLOAT];
    uint64_t result;
  };
  uint64_t x8_to_x15[8], x18;
  union
  {
    const struct RsStub *stub;
    const uint8_t *next; /* Where the hook goes on. */
  };
  uint64_t frame_pointer;
  uintptr_t return_address;
} RsHookRegisters;

#define RS_RETURN_ADDRESS_MOVES true

/* A function may sign its return address, in as many of the high bits as the kernel leaves free. The unwind
 * rule must clear them, so there is a place to return to for each number of them that libringside's own
 * address allows. Each is: a landing pad, the call, and a jump. */
extern RS_HIDDEN const uint32_t rs_hook_returns[16][4];

static inline int
rs_hook_count_free_bits (void)
{
  return __builtin_clzl ((uintptr_t) rs_hook_returns | UINT64_C (1) << 32);
}

static inline uintptr_t
rs_hook_get_return (void)
{
  return (uintptr_t) &rs_hook_returns[rs_hook_count_free_bits () - (64 - RS_ADDRESS_BITS)][2];
}

static inline bool
rs_hook_is_return (uintptr_t word)
{
  return (word ^ rs_hook_get_return ()) << rs_hook_count_free_bits () == 0;
}

static inline bool
rs_hook_is_frameless_at (uintptr_t pc)
{
  return pc - (uintptr_t) rs_hook_returns < sizeof rs_hook_returns;
}

static inline uint64_t *
rs_find_link_register (uint64_t registers[RS_SAMPLE_N_REGISTERS])
{
  return &registers[RS_SAMPLE_RA];
}

/* ---- Vector registers ---- */

#define RS_ALIGNS_STACK

/* The status, and SVE's registers at their longest. A system call clears all but their low 16 bytes. */
typedef struct
{
  _Alignas(16) uint8_t bytes[16 + 34 * 256];
} RsSavedVectors;

size_t rs_measure_vectors (void);
void rs_save_vectors (RsSavedVectors *saved);
void rs_restore_vectors (const RsSavedVectors *saved);
uint64_t rs_read_float_register (uint32_t number);
