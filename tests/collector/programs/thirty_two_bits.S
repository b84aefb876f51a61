/* Counts for a while, with no libc. */
	.globl _start
_start:
	mov $200000000, %ecx
1:	imul %eax, %eax
	dec %ecx
	jnz 1b
	mov $1, %eax /* exit */
	xor %ebx, %ebx
	int $0x80

	.section .note.GNU-stack, "", @progbits
