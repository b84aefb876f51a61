/* What unwinding needs of the architecture besides the instruction set (symbols/rs-isa.h): its calling
 * convention, the kernel's signal frame, and the code that HotSpot generates. A port changes the constants
 * here and adds a sibling of rs-unwind-x86-64.c. */
#pragma once

#include <ucontext.h>

#include "collector/arch/rs-registers.h"
#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

/* ---- The calling convention ---- */

#define RS_STACK_ALIGNMENT 16
/* A frame pointer points at a frame record: the caller's frame pointer, then the return address. */
#define RS_FRAME_RECORD_SIZE 16
/* What a call instruction pushes; 0 with a link register. */
#define RS_CALL_PUSH_SIZE 8

/* The frame pointer comes first. */
#define RS_N_CALLEE_SAVED 6
static const RsRegister rs_callee_saved_registers[RS_N_CALLEE_SAVED] = { RS_REGISTER_RBP, RS_REGISTER_RBX,
                                                                         RS_REGISTER_R12, RS_REGISTER_R13,
                                                                         RS_REGISTER_R14, RS_REGISTER_R15 };

/* ---- Signal frames ---- */

/* From the stack pointer in the sigreturn trampoline up to the saved registers, and their size. */
#define RS_SIGNAL_CONTEXT_OFFSET offsetof (ucontext_t, uc_mcontext.gregs)
#define RS_SIGNAL_CONTEXT_SIZE sizeof (gregset_t)

RsRegisters rs_registers_from_signal_context (const guint64 *saved);

/* ---- HotSpot's compiled methods ---- */

#define RS_HOTSPOT_MAX_PROLOGUE 16
/* The check of the receiver's class, which has no frame, lies within this many bytes before a prologue. */
#define RS_HOTSPOT_MAX_ENTRY_CHECK 48

typedef struct
{
  guint size;
  guint pushed_at; /* From this offset to its end, only a frame record is on the stack. */
  int cfa_offset;  /* From the stack pointer, in the method's body; -1 if it keeps a frame pointer. */
} RsHotspotPrologue;

gboolean rs_hotspot_decode_prologue (RsSlice code, RsHotspotPrologue *out_prologue);
/* The distance from the stack pointer up to the CFA, @offset bytes after the start of @prologue; or -1. */
int rs_hotspot_get_cfa_offset (RsHotspotPrologue prologue, gint64 offset, RsSlice code_at_pc,
                               gboolean after_call);

G_END_DECLS
