/* What call tracing needs of the processor: the code that a patched site leads to, and the registers that the
 * hooks see. A port adds a header, stubs and a trampoline, which define all that is used here. */
#pragma once

#include "recorder/protocol/rs-call-plan.h"

#include <stdbool.h>

typedef struct RsStub RsStub;

#ifdef __x86_64__
#include "recorder/arch/rs-call-arch-x86-64.h"
#else
#include "recorder/arch/rs-call-arch-arm64.h"
#endif

/* ---- Stubs ---- */

/* A stub must lie this near to all of its module. Beyond RS_JUMP_REACH, only some sites can lead to it. */
#define RS_STUB_REACH INT32_MAX

/* Each patched site has one. Its code enters the target, and has a way on to the function at
 * RS_STUB_LANDING, which the hook calls or jumps to. */
struct RsStub
{
  uint8_t code[RS_STUB_CODE_SIZE];
  const RsStub *self;
  uintptr_t target;
  uintptr_t back; /* The instruction after the site. */
  RsCallSite site;
} __attribute__ ((aligned (128)));

_Static_assert(sizeof (RsStub) == 128, "a sample finds its stub by rounding down");

/* These write the code of a stub whose other members are set, and return where its site must lead. The first
 * enters the target as rs_hook_site expects; @slot is the address of the site's GOT slot. The second jumps
 * to the target in place of the site's callee, with a third argument. */
uintptr_t rs_stub_write_hook (RsStub *self, uintptr_t slot);
uintptr_t rs_stub_write_redirection (RsStub *self, const void *third_argument);
/* Makes the site at @code lead to @entry, or removes its call. False if @entry is out of its reach. */
bool rs_patch_site (uint8_t *code, const RsCallSite *site, uintptr_t entry);
/* Turns a sample in the stub into one at the start of its function, or else at @fallback_pc. */
void rs_stub_move_sample (const RsStub *self, uint64_t registers[RS_SAMPLE_N_REGISTERS],
                          uintptr_t fallback_pc);

/* ---- The trampoline ---- */

/* Where a stub leads. It keeps every register that a call may keep. */
void rs_hook_site (void);
/* What it calls on the way in and on the way out. */
bool rs_hook_enter (RsHookRegisters *registers);
void rs_hook_leave (RsHookRegisters *registers);

/* The word below the caller's frame, which has the return address for now. */
static inline uintptr_t *
rs_hook_find_return_slot (RsHookRegisters *registers)
{
  return registers->stub->site.shape == RS_SITE_PROLOGUE ? (uintptr_t *) registers->frame_pointer + 1
                                                         : &registers->return_address;
}
