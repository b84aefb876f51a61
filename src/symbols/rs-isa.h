/* The instruction set: all that symbolizing and unwinding know of machine code and its relocations. A port
 * adds its constants here and adds a sibling of rs-isa-x86-64.c.
 *
 * There is no full decoder. A pattern may also match inside another instruction, and each function says which
 * way it then errs. */
#pragma once

#include <elf.h>

#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

#if defined __x86_64__
#define RS_ISA_NAME "x86_64" /* As in a profile's table of libraries. */
#define RS_ISA_ELF_MACHINE EM_X86_64
#define RS_ISA_MAX_CALL_SIZE 7
#define RS_ISA_SYSCALL_SIZE 2
#define RS_ISA_RELOCATION_JUMP_SLOT R_X86_64_JUMP_SLOT
#define RS_ISA_RELOCATION_GLOB_DAT R_X86_64_GLOB_DAT
#define RS_ISA_RELOCATION_IRELATIVE R_X86_64_IRELATIVE
#define RS_ISA_RELOCATION_RELATIVE R_X86_64_RELATIVE
#elif defined __aarch64__
#define RS_ISA_NAME "arm64"
#define RS_ISA_ELF_MACHINE EM_AARCH64
#define RS_ISA_MAX_CALL_SIZE 4
#define RS_ISA_SYSCALL_SIZE 4
#define RS_ISA_RELOCATION_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define RS_ISA_RELOCATION_GLOB_DAT R_AARCH64_GLOB_DAT
#define RS_ISA_RELOCATION_IRELATIVE R_AARCH64_IRELATIVE
#define RS_ISA_RELOCATION_RELATIVE R_AARCH64_RELATIVE
#else /* No file has these, so no code is looked at. */
#define RS_ISA_NAME ""
#define RS_ISA_ELF_MACHINE EM_NUM
#define RS_ISA_MAX_CALL_SIZE 1
#define RS_ISA_SYSCALL_SIZE 1
#define RS_ISA_RELOCATION_JUMP_SLOT G_MAXUINT32
#define RS_ISA_RELOCATION_GLOB_DAT G_MAXUINT32
#define RS_ISA_RELOCATION_IRELATIVE G_MAXUINT32
#define RS_ISA_RELOCATION_RELATIVE G_MAXUINT32
#endif

/* The size of the entry that @offset lies in, in the PLT section whose bytes are @plt. */
gsize rs_isa_find_plt_entry (RsSlice plt, gsize offset, gsize *out_start);
/* Whether @code, which lies at @address, is a PLT entry: a jump through the pointer at @out_slot. */
gboolean rs_isa_decode_plt_entry (RsSlice code, guint64 address, guint64 *out_slot);

/* What an instruction of @size bytes at @address refers to, by the offset that it ends in. */
guint64 rs_isa_get_relative_operand (RsSlice code, guint64 address, gsize size);
/* The size of the branch target marker (endbr64, bti) that @code starts with, or 0. */
gsize rs_isa_measure_landing_pad (RsSlice code);
/* The size of the fewest no-ops at the start of @code that fill @wanted bytes, or 0. */
gsize rs_isa_measure_nops (RsSlice code, gsize wanted);

typedef enum
{
  RS_CALL_NONE,
  RS_CALL_DIRECT,       /* To the operand. */
  RS_CALL_THROUGH_SLOT, /* Through the pointer at the operand. */
  RS_CALL_INDIRECT,
} RsCallKind;

/* The call that ends at @return_address, given the RS_ISA_MAX_CALL_SIZE bytes before it. */
RsCallKind rs_isa_decode_call (RsSlice before, guint64 return_address, guint64 *out_operand);
/* Whether those bytes end in any call. Generated code may call much further than a module does. */
gboolean rs_isa_ends_in_call (RsSlice before);

/* The next thing that looks like a relative jump, from *@offset on in @code. It misses none. */
gboolean rs_isa_next_jump (RsSlice code, guint64 address, gsize *offset, guint64 *out_target);
/* The same for a relative call, or a jump that always goes and can leave the function. */
gboolean rs_isa_next_far_branch (RsSlice code, guint64 address, gsize *offset, guint64 *out_target);
/* The next thing that looks like a load of a field other than the first, through a pointer in a register. */
gboolean rs_isa_next_field_load (RsSlice code, gsize *offset, guint32 *out_field);
/* Whether @code may jump through a pointer. It misses none. */
gboolean rs_isa_has_indirect_jump (RsSlice code);

/* Whether @code is the trampoline through which a signal handler returns. */
gboolean rs_isa_is_sigreturn (RsSlice code);
gboolean rs_isa_is_syscall (RsSlice code);

/* The bytes between the stack pointer and the frame record, without any registers that are pushed, rounded
 * down. The frame pointer is set before the offset @since. *@out_fixed is FALSE if the function may reserve
 * more. */
guint64 rs_isa_measure_locals (RsSlice function, gsize since, gboolean *out_fixed);

G_END_DECLS
