/* The way into and out of a traced function on x86-64; see calls/rs-call-hooks.c. */

/* As RsHookRegisters. A compiler may count on a function to keep even these. */
.macro save_registers
	.irp name, rbp, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
	push %\name
	.cfi_adjust_cfa_offset 8
	.endr
	mov %rsp, %rdi
.endm

.macro restore_registers
	.irp name, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
	pop %\name
	.cfi_adjust_cfa_offset -8
	.endr
	lea 8(%rsp), %rsp
	.cfi_adjust_cfa_offset -8
.endm

#define SLOT 0x77, 0x78 /* DW_OP_breg7 -8 */
#define DEREF 0x06
#define PLUS 0x22
#define SHIFT_LEFT(bits) 0x30 + bits, 0x24
#define SHIFT_RIGHT(bits) 0x30 + bits, 0x25
#define LINK_DISTANCE 127

	.text
	.globl rs_hook_site, rs_hook_return
	.hidden rs_hook_site, rs_hook_return
	.type rs_hook_site, @function
	.p2align 6
rs_hook_site:
	.cfi_startproc
	.cfi_def_cfa_offset 16
	save_registers
	call rs_hook_enter
	test %al, %al
	restore_registers
	jnz 1f
	lea 8(%rsp), %rsp
	.cfi_def_cfa_offset 8
	jmp *-8(%rsp)

	/* The function is called from here, so that the processor predicts its return and then ours. The rule
	 * changes within "call *-16(%rsp)", whose last byte an unwinder looks up for the return address. */
	.cfi_def_cfa_offset 16
1:	lea 16(%rsp), %rsp
	.cfi_def_cfa_offset 0
	.byte 0xff, 0x54, 0x24

	/* For exceptions, backtrace () and debuggers: the true return address is in the shadow of its slot. The
	 * frame has no size, but libgcc tells frames apart by their CFA, so it claims a word and gives it back. */
	.cfi_def_cfa_offset 8
	.cfi_escape 0x16, 7, 2, 0x77, 0 /* rsp is unchanged. */
	.cfi_escape 0x10, 16, 26 /* rip is at: */
	.cfi_escape SLOT, DEREF, 0x23, LINK_DISTANCE, 0x12, DEREF, PLUS, DEREF /* rs_shadow_chunks */
	.cfi_escape SLOT, SHIFT_RIGHT (24), SHIFT_LEFT (3), PLUS, DEREF /* [slot >> 24] */
	.cfi_escape SLOT, 0x08, 40, 0x24, 0x08, 39, 0x25, PLUS /* + 2 * (slot & 0xffffff) */
	.byte 0xf0
rs_hook_return:
	lea -16(%rsp), %rsp
	.cfi_def_cfa_offset 16
	.cfi_restore 7
	.cfi_offset 16, -8
	save_registers
	call rs_hook_leave
	restore_registers
	lea 8(%rsp), %rsp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size rs_hook_site, . - rs_hook_site

	.org rs_hook_return + LINK_DISTANCE
	.quad rs_shadow_chunks - .

	.section .note.GNU-stack, "", @progbits
