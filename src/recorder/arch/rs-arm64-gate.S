/* Makes a trapped system call on the program's own stack and with its own signal mask, so that the kernel treats it
 * as it would have. No jump leaves every register as it was, so each gate ends in another trap, whose handler
 * returns to the program. Nothing here changes the flags. */
#include "recorder/arch/rs-syscall-gate-arm64.h"

#include <sys/syscall.h>

#define SIGILL 4

/* RsGateFrame. */
#define START 0
#define FRAME_POINTER 32
#define LINK 40
#define RETURN_ADDRESS 48
#define SIZE 80

.macro label name
	.globl \name
	.hidden \name
\name:
.endm

	.text
	.balign 4
	.type rs_gate, %function
label rs_gate
	.cfi_startproc
	.cfi_return_column x16
	.cfi_def_cfa_offset SIZE
	.cfi_offset x16, RETURN_ADDRESS - SIZE
	.cfi_offset x29, FRAME_POINTER - SIZE
	.cfi_offset x30, LINK - SIZE
	mrs x16, cntvct_el0
	str x16, [sp, #START]
label rs_gate_call
	svc #0
label rs_gate_called
	mrs x16, cntvct_el0
label rs_gate_at_handler
	.inst RS_ARM64_TRAP
	.cfi_endproc
	.size rs_gate, . - rs_gate

/* Uses no stack. Parent and child both end in the handler, with the result in x4. */
	.type rs_clone_gate, %function
label rs_clone_gate
	.cfi_startproc
	.cfi_return_column x5
	svc #0
	mov x4, x0
	cbnz x0, rs_clone_gate_end
	/* CLONE_CLEAR_SIGHAND has taken the handler away. */
	mrs x0, tpidr_el0
	adrp x1, :gottprel:rs_dispatch_action_for_child
	ldr x1, [x1, #:gottprel_lo12:rs_dispatch_action_for_child]
	ldr x1, [x0, x1]
	mov x0, #SIGILL
	mov x2, #0
	mov x3, #8
	mov x8, #SYS_rt_sigaction
	svc #0
label rs_clone_gate_end
	.inst RS_ARM64_TRAP
	.cfi_endproc
	.size rs_clone_gate, . - rs_clone_gate

	.type rs_gate_call_handler, %function
label rs_gate_call_handler
	.cfi_startproc
	hint #34 /* bti c */
	stp x29, x30, [sp, #-32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	mov x29, sp
	str x2, [sp, #16]
	blr x3
label rs_gate_handler_return
	ldr x0, [sp, #16]
	bl rs_dispatch_end_handler
	.cfi_endproc
	.size rs_gate_call_handler, . - rs_gate_call_handler

#include "recorder/arch/rs-arm64-notes.h"
