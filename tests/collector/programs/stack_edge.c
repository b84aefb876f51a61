/* Works with its stack pointer at the start of the lowest page that the stack has grown to. */
#include "work.h"

static NOINLINE void
work_at_edge (void)
{
#ifdef __aarch64__
  __asm__ volatile("mov x1, sp; sub x0, x1, #0x100000; and sp, x0, #-65536; str xzr, [sp];"
                   "mov x0, #0x8000000; 1: subs x0, x0, #1; b.ne 1b;"
                   "mov sp, x1"
                   :
                   :
                   : "x0", "x1", "cc", "memory");
#else
  __asm__ volatile("mov %%rsp, %%rdx; sub $0x100000, %%rsp; and $-4096, %%rsp; movq $0, (%%rsp);"
                   "mov $200000000, %%ecx; 1: dec %%ecx; jnz 1b;"
                   "mov %%rdx, %%rsp"
                   :
                   :
                   : "rcx", "rdx", "cc", "memory");
#endif
}

int
main (void)
{
  FOR_CPU_MS (400)
  work_at_edge ();
  return say_ok ();
}
