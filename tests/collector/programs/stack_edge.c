/* Works with its stack pointer at the start of the lowest page that the stack has grown to. */
#include "work.h"

static NOINLINE void
work_at_edge (void)
{
  __asm__ volatile("mov %%rsp, %%rdx; sub $0x100000, %%rsp; and $-4096, %%rsp; movq $0, (%%rsp);"
                   "mov $200000000, %%ecx; 1: dec %%ecx; jnz 1b;"
                   "mov %%rdx, %%rsp"
                   :
                   :
                   : "rcx", "rdx", "cc", "memory");
}

int
main (void)
{
  FOR_CPU_MS (400)
  work_at_edge ();
  return say_ok ();
}
