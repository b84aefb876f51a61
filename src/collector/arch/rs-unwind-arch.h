/* What unwinding needs of the architecture besides the instruction set (symbols/rs-isa.h): its calling
 * convention and the kernel's signal frame. A port changes the constants
 * here and adds a sibling of rs-unwind-x86-64.c. */
#pragma once

#include <ucontext.h>

#include "collector/arch/rs-registers.h"
#include "recorder/protocol/rs-arch.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

/* ---- The calling convention ---- */

#define RS_STACK_ALIGNMENT 16
/* A frame pointer points at a frame record: the caller's frame pointer, then the return address. */
#define RS_FRAME_RECORD_SIZE 16

/* For code without CFI that was interrupted at @next. If the function has no frame record just now, this is
 * the distance from the stack pointer up to the CFA; else -1. With a link register it is 0, and only a lower
 * bound. */
int rs_find_frameless_cfa_offset (RsLocation next);

/* ---- Signal frames ---- */

RsRegisters rs_registers_from_signal_context (const guint64 *saved);

G_END_DECLS
