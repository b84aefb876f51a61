/* What call tracing needs of the processor: the code that a patched site leads to, and the registers that the
 * hooks see. A port provides this folder and protocol/rs-arch.h. */
#pragma once

#include "recorder/protocol/rs-call-plan.h"

#include <stdbool.h>

/* ---- Stubs ---- */

#define RS_JUMP_REACH INT32_MAX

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

/* These write the code of a stub whose other members are set, and return where its site must lead. The first
 * enters the target as rs_hook_site expects; @slot is the address of the site's GOT slot. The second jumps
 * to the target in place of the site's callee, with a third argument. */
uintptr_t rs_stub_write_hook (RsStub *self, uintptr_t slot);
uintptr_t rs_stub_write_redirection (RsStub *self, const void *third_argument);
/* Makes the site at @code lead to @entry, or removes its call. */
void rs_patch_site (uint8_t *code, const RsCallSite *site, uintptr_t entry);
/* Turns a sample in the stub into one at the start of its function, or else at @fallback_pc. */
void rs_stub_move_sample (const RsStub *self, uint64_t registers[RS_SAMPLE_N_REGISTERS],
                          uintptr_t fallback_pc);

/* ---- The trampoline ---- */

typedef struct
{
  uint64_t arguments[RS_ARGUMENT_IN_FLOAT];
  uint64_t result, r10, r11, frame_pointer;
  union
  {
    const RsStub *stub;
    const uint8_t *next; /* Where the hook goes on. */
  };
  uintptr_t return_address;
} RsHookRegisters;

/* Jumped to with an RsStub on top of the return address. It keeps every register. */
void rs_hook_site (void);
void rs_hook_return (void);
/* What those two call. */
bool rs_hook_enter (RsHookRegisters *registers);
void rs_hook_leave (RsHookRegisters *registers);

static inline uintptr_t *
rs_hook_find_return_slot (RsHookRegisters *registers)
{
  return registers->stub->site.shape == RS_SITE_PROLOGUE ? (uintptr_t *) registers->frame_pointer + 1
                                                         : &registers->return_address;
}

/* ---- Vector registers ---- */

/* For a function that a hook calls, on a stack that need not be aligned. */
#define RS_ALIGNS_STACK __attribute__ ((force_align_arg_pointer))

/* The library uses no AVX, so the upper halves of the registers stay as they are. */
typedef struct
{
  _Alignas(16) uint8_t bytes[512];
} RsSavedVectors;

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
