/* The way into and out of a traced function on ARM64; see calls/rs-call-shadow.h. */
#include "recorder/arch/rs-arm64-notes.h"

	.arch armv8-a+sve

#define BTI_C hint 34
#define FRAME_SIZE 160

/* As RsHookRegisters, with x17 for the stub. A compiler may count on a function to keep any of them. */
.macro save_registers
	stp x0, x1, [sp, -FRAME_SIZE]!
	.cfi_def_cfa_offset FRAME_SIZE
	stp x2, x3, [sp, 16]
	stp x4, x5, [sp, 32]
	stp x6, x7, [sp, 48]
	stp x8, x9, [sp, 64]
	stp x10, x11, [sp, 80]
	stp x12, x13, [sp, 96]
	stp x14, x15, [sp, 112]
	stp x18, x17, [sp, 128]
	stp x29, x30, [sp, 144]
	.cfi_offset 30, -8
	mov x0, sp
.endm

/* With x16 for where to go on. */
.macro restore_registers
	ldp x2, x3, [sp, 16]
	ldp x4, x5, [sp, 32]
	ldp x6, x7, [sp, 48]
	ldp x8, x9, [sp, 64]
	ldp x10, x11, [sp, 80]
	ldp x12, x13, [sp, 96]
	ldp x14, x15, [sp, 112]
	ldp x18, x16, [sp, 128]
	ldr x30, [sp, 152]
	.cfi_restore 30
	ldp x0, x1, [sp], FRAME_SIZE
	.cfi_def_cfa_offset 0
.endm

.macro begin_function name
	.globl \name
	.hidden \name
	.type \name, %function
\name:
	.cfi_startproc
.endm

.macro end_function name
	.cfi_endproc
	.size \name, . - \name
.endm

	.text
	.p2align 6
begin_function rs_hook_site
	BTI_C
	save_registers
	bl rs_hook_enter
	mov w17, w0
	restore_registers
	tbnz w17, 0, 1f
	br x16
	/* The function is called from where it returns to, so that the processor predicts that return and ours. */
1:	sub x17, x30, 8
	br x17
end_function rs_hook_site

#define LINK 0x8e, 0 /* DW_OP_breg30 0 */
#define SLOT 0x8f, 0x78 /* DW_OP_breg31 -8 */
#define DEREF 0x06
#define PLUS 0x22
#define SHIFT_LEFT(bits) 0x30 + bits, 0x24
#define SHIFT_RIGHT(bits) 0x30 + bits, 0x25
#define FREE_BITS LINK, SHIFT_RIGHT (4), 0x3f, 0x1a, 0x23, 16 /* (x30 >> 4 & 15) + 16 */

	.p2align 8
begin_function rs_hook_returns
	/* For exceptions, backtrace () and debuggers: the true return address is in the shadow of its slot. The
	 * frame has no size, but libgcc tells frames apart by their CFA, so it claims a word and gives it back. */
	.cfi_def_cfa_offset 8
	.cfi_escape 0x16, 31, 2, 0x8f, 0 /* sp is unchanged. */
	.cfi_escape 0x10, 30, 46 /* x30 is at: */
	.cfi_escape LINK, FREE_BITS, 0x24, FREE_BITS, 0x25, 0x08, 255, 0x21, 0x23, 1 /* The end of this table */
	.cfi_escape 0x12, DEREF, PLUS, DEREF /* rs_shadow_chunks */
	.cfi_escape SLOT, SHIFT_RIGHT (24), SHIFT_LEFT (3), PLUS, DEREF /* [slot >> 24] */
	.cfi_escape SLOT, 0x08, 40, 0x24, 0x08, 39, 0x25, PLUS /* + 2 * (slot & 0xffffff) */
	.rept 16
	BTI_C
	blr x16
	b rs_hook_return
	nop
	.endr
end_function rs_hook_returns
	.quad rs_shadow_chunks - .

begin_function rs_hook_return
	save_registers
	bl rs_hook_leave
	restore_registers
	ret
end_function rs_hook_return

/* ---- Vector registers ---- */

.macro unless_sve label
	adrp x16, rs_hook_has_sve
	ldrb w16, [x16, :lo12:rs_hook_has_sve]
	cbz w16, \label
.endm

.macro move_vectors operation
	add x0, x0, 16
	unless_sve 1f
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\operation p\n, [x0, \n, mul vl]
	.endr
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\operation z\n, [x0, 2 + \n, mul vl]
	.endr
	ret
1:
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\operation q\n, [x0, 16 * \n]
	.endr
	ret
.endm

begin_function rs_measure_vectors
	mov x0, 16
	unless_sve 1f
	addvl x0, x0, 17
	addvl x0, x0, 17
	ret
1:	add x0, x0, 32 * 16
	ret
end_function rs_measure_vectors

begin_function rs_save_vectors
	mrs x1, fpsr
	str x1, [x0]
	move_vectors str
end_function rs_save_vectors

begin_function rs_restore_vectors
	ldr x1, [x0]
	msr fpsr, x1
	move_vectors ldr
end_function rs_restore_vectors

begin_function rs_read_float_register
	stp d0, d1, [sp, -64]!
	.cfi_def_cfa_offset 64
	stp d2, d3, [sp, 16]
	stp d4, d5, [sp, 32]
	stp d6, d7, [sp, 48]
	ldr x0, [sp, w0, uxtw 3]
	add sp, sp, 64
	.cfi_def_cfa_offset 0
	ret
end_function rs_read_float_register
