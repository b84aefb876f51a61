/* Makes a trapped system call on the program's own stack and with its own signal mask, so that the kernel
 * treats it as it would have. rs_gate_leave () undoes this code at any instruction, by its labels. */
#include "recorder/arch/rs-syscall-gate-x86-64.h"

#include <sys/syscall.h>

#define SIGSYS 31

/* RsGateFrame, and the red zone above it. */
#define START 0
#define SUM 8
#define NUMBER 16
#define RDX 24
#define RDI 32
#define RSI 40
#define RESULT 48
#define FLAGS 56
#define RETURN_ADDRESS 64
#define SIZE (72 + 128)

.macro label name
	.globl \name
	.hidden \name
\name:
.endm

/* The handler knows this signal by the address that follows. */
.macro go_to_handler
	mov $SYS_gettid, %eax
	syscall
	mov %eax, %edi
	mov $SIGSYS, %esi
	mov $SYS_tkill, %eax
	syscall
.endm

	.text
	.type rs_gate, @function
label rs_gate
	.cfi_startproc
	.cfi_def_cfa_offset SIZE
	.cfi_offset rip, RETURN_ADDRESS - SIZE
	rdtsc
	mov %eax, START(%rsp)
	mov %edx, START + 4(%rsp)
	mov NUMBER(%rsp), %rax
	mov RDX(%rsp), %rdx
label rs_gate_call
	syscall
label rs_gate_called
	mov %rax, RESULT(%rsp)
label rs_gate_saved
	rdtsc
	shl $32, %rdx
	or %rax, %rdx
	/* Once trapping has stopped, the sums may be gone and a sandbox may be in force. */
	cmpb $0, rs_dispatch_selector(%rip)
	je rs_gate_counted
	sub START(%rsp), %rdx
	cmp $RS_SLOW_SYSCALL_TICKS, %rdx
	jb 1f
	go_to_handler
label rs_gate_at_handler
1:	mov SUM(%rsp), %rcx
	lock add %rdx, (%rcx)
label rs_gate_timed
	lock incq 8(%rcx)
label rs_gate_counted
	mov RESULT(%rsp), %rax
	mov RDX(%rsp), %rdx
	mov RDI(%rsp), %rdi
	mov RSI(%rsp), %rsi
	mov FLAGS(%rsp), %r11
	mov RETURN_ADDRESS(%rsp), %rcx
	lea SIZE(%rsp), %rsp
	.cfi_def_cfa_offset 0
	.cfi_register rip, rcx
label rs_gate_left
	jmp *%rcx
	.cfi_endproc
	.size rs_gate, . - rs_gate

/* Uses no stack. Parent and child both end in the handler, with the result in r8. */
	.type rs_clone_gate, @function
label rs_clone_gate
	.cfi_startproc
	.cfi_def_cfa_offset 0
	.cfi_register rip, r9
	syscall
	mov %rax, %r8
	test %rax, %rax
	jnz 1f
	/* CLONE_CLEAR_SIGHAND has taken the handler away. */
	mov rs_dispatch_action_for_child@gottpoff(%rip), %rsi
	mov %fs:(%rsi), %rsi
	mov $SIGSYS, %edi
	xor %edx, %edx
	mov $8, %r10d
	mov $SYS_rt_sigaction, %eax
	syscall
1:	go_to_handler
label rs_clone_gate_end
	ud2
	.cfi_endproc
	.size rs_clone_gate, . - rs_clone_gate

	.section .note.GNU-stack, "", @progbits
