/* The end of every assembly file for ARM64. The linker marks a library as fit for branch target checks only
 * if each of its files says so. None claims to suit a guarded control stack, since signal frames are moved.
 */
/* clang-format off */
	.section .note.GNU-stack, "", @progbits

	.section .note.gnu.property, "a"
	.balign 8
	.long 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
	.asciz "GNU"
	.long 0xc0000000, 4, 3, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC */
	.text
