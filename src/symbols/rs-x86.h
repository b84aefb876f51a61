/* Recognises the few x86-64 instructions that naming and unwinding care about. It has no decoder: a pattern
 * may also match inside another instruction, and each function says which way it then errs. */
#pragma once

#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

#define RS_X86_MAX_CALL_SIZE 7
#define RS_X86_SYSCALL_SIZE 2

/* Whether @code, which lies at @address, is a PLT entry: a jump through the pointer at @out_slot. */
gboolean rs_x86_decode_stub (RsSlice code, guint64 address, guint64 *out_slot);

/* What an instruction of @size bytes at @address refers to, by the offset in its last four. */
guint64 rs_x86_get_relative_operand (RsSlice code, guint64 address, gsize size);
/* The size of the endbr64 that @code starts with, or 0. */
gsize rs_x86_measure_landing_pad (RsSlice code);
/* The size of the fewest no-ops at the start of @code that fill @wanted bytes, or 0. */
gsize rs_x86_measure_nops (RsSlice code, gsize wanted);

typedef enum
{
  RS_CALL_NONE,
  RS_CALL_DIRECT,       /* To the operand. */
  RS_CALL_THROUGH_SLOT, /* Through the pointer at the operand. */
  RS_CALL_INDIRECT,
} RsCallKind;

/* The call that ends at @return_address, given the RS_X86_MAX_CALL_SIZE bytes before it. */
RsCallKind rs_x86_decode_call (RsSlice before, guint64 return_address, guint64 *out_operand);

/* The next thing that looks like a relative jump, from *@offset on in @code. It misses none. */
gboolean rs_x86_next_jump (RsSlice code, guint64 address, gsize *offset, guint64 *out_target);
/* Whether @code may jump through a pointer. It misses none. */
gboolean rs_x86_has_indirect_jump (RsSlice code);

/* Where the return address lies above the stack pointer, if the next instruction shows it; else -1. */
int rs_x86_get_return_slot (RsSlice code);
/* Whether @code is the trampoline through which a signal handler returns. */
gboolean rs_x86_is_sigreturn (RsSlice code);

gboolean rs_x86_is_syscall (RsSlice code);

/* The bytes that a prologue reserves after pushing registers, rounded down. @code starts just after the frame
 * pointer is set, and runs to the end of the function. *@out_fixed is FALSE if it may reserve more. */
guint64 rs_x86_measure_locals (RsSlice code, gboolean *out_fixed);

G_END_DECLS
