/* What unwinding needs of the architecture besides the instruction set (symbols/rs-isa.h): its calling
 * convention, the kernel's signal frame, and the code that HotSpot generates. A port changes the constants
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

/* ---- HotSpot's compiled methods. The code cache has the size of a frame, but not when it is there. ---- */

#define RS_HOTSPOT_MAX_PROLOGUE 32

typedef enum
{
  RS_HOTSPOT_FRAME_NONE,      /* Only the return address. */
  RS_HOTSPOT_FRAME_RECORD,    /* And the frame pointer. */
  RS_HOTSPOT_FRAME_ALLOCATED, /* All of its size, but the frame pointer is not saved yet. */
  RS_HOTSPOT_FRAME_WHOLE,
} RsHotspotFrameState;

/* @done is the code from the method's entry up to an instruction, and @next is the code from there on. */
RsHotspotFrameState rs_hotspot_decode_prologue (RsSlice done, RsSlice next);
/* For any instruction after the prologue. */
RsHotspotFrameState rs_hotspot_decode_epilogue (RsSlice next);
gboolean rs_hotspot_is_safepoint_poll (RsSlice code);
/* @before is the RS_ISA_MAX_CALL_SIZE bytes before @return_address. */
gboolean rs_hotspot_decode_direct_call (RsSlice before, guint64 return_address, guint64 *out_target);

/* ---- HotSpot's interpreter ---- */

/* In words from the frame pointer. Of these, the JVM publishes only the first. */
#define RS_HOTSPOT_SLOT_CALLER_SP (-1)
#define RS_HOTSPOT_SLOT_METHOD (-3)
#define RS_HOTSPOT_SLOT_BYTECODE (-8)

#define RS_HOTSPOT_REGISTER_BYTECODE RS_REGISTER_R13
/* While a method is being entered, and while it is being left. */
#define RS_HOTSPOT_REGISTER_CALLER_SP RS_REGISTER_R13
#define RS_HOTSPOT_REGISTER_ENTRY_RETURN RS_REGISTER_RAX
#define RS_HOTSPOT_REGISTER_EXIT_SP RS_REGISTER_RBX
#define RS_HOTSPOT_REGISTER_EXIT_RETURN RS_REGISTER_R13

/* Where the return address is, once the frame pointer is the caller's again. */
typedef enum
{
  RS_HOTSPOT_EXIT_NONE,
  RS_HOTSPOT_EXIT_ON_STACK,
  RS_HOTSPOT_EXIT_IN_REGISTER,
} RsHotspotExitState;

RsHotspotExitState rs_hotspot_decode_interpreter_exit (RsSlice next);
/* Unless this is -1, @next follows the call that finds an exception's handler in the caller. That many words
 * above the stack pointer lie the return address, then the exception, then the caller's frame. */
int rs_hotspot_decode_interpreter_unwinding (RsSlice next);

G_END_DECLS
