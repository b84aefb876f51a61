/* Keeps known values in the registers, the flags and the red zone, and checks them all the time, for as many
 * milliseconds as it is told. With a second argument it does so in that many threads. */
#include "work.h"

#include <sys/auxv.h>

static int length_ms;

#ifdef __aarch64__
#define HELD "0, 1, 2, 3, 8, 16, 17, 30"

/* A system call would clear the upper part of a vector, and the predicates. */
static NOINLINE long
hold_whole_vectors (void)
{
  long changed;

  __asm__ volatile(".arch_extension sve; index z1.d, #1, #1; ptrue p1.d; mov x9, #0x80000;"
                   "1: sub x9, x9, #1; cbnz x9, 1b;"
                   "ptrue p0.d; index z2.d, #1, #1; cmpeq p2.d, p1/z, z1.d, z2.d; cntp x9, p0, p2.d; cntd %0;"
                   "sub %0, %0, x9"
                   : "=r"(changed)
                   :
                   : "x9", "v1", "v2", "p0", "p1", "p2", "cc");
  return changed;
}

/* Not 0 if anything changed. */
static NOINLINE long
hold_registers (void)
{
  long changed;

  __asm__ volatile(".irp n, " HELD
                   "; mov x\\n, #\\n + 100; .endr; fmov d0, x8; mov %0, #0x100000; cmp x0, x0;"
                   "1: sub %0, %0, #1; cbnz %0, 1b;"
                   "cset %0, ne; fmov x9, d0; eor x9, x9, x8; orr %0, %0, x9;"
                   ".irp n, " HELD "; sub x\\n, x\\n, #\\n + 100; orr %0, %0, x\\n; .endr"
                   : "=&r"(changed)
                   :
                   : "x0", "x1", "x2", "x3", "x8", "x9", "x16", "x17", "x30", "v0", "cc");
  return changed | ((getauxval (AT_HWCAP) & HWCAP_SVE) ? hold_whole_vectors () : 0);
}
#else
/* Not 0 if anything changed. It has no variable of its own in the red zone. */
static NOINLINE long
hold_registers (void)
{
  long changed;

  __asm__ volatile("mov $1000000, %%ebx;"
                   "mov $1, %%eax; mov $2, %%ecx; mov $3, %%edx; mov $4, %%esi; mov $5, %%edi;"
                   "mov $6, %%r10d; mov $7, %%r11d; movq $8, -8(%%rsp); movq $9, -128(%%rsp); stc;"
                   "1: dec %%rbx; jnz 1b;" /* This leaves the carry flag alone. */
                   "sbb %%rbx, %%rbx; inc %%rbx;"
                   "xor $1, %%rax; xor $2, %%rcx; xor $3, %%rdx; xor $4, %%rsi; xor $5, %%rdi; xor $6, %%r10;"
                   "xor $7, %%r11; xorq $8, -8(%%rsp); xorq $9, -128(%%rsp);"
                   "or %%rax, %%rbx; or %%rcx, %%rbx; or %%rdx, %%rbx; or %%rsi, %%rbx; or %%rdi, %%rbx;"
                   "or %%r10, %%rbx; or %%r11, %%rbx; or -8(%%rsp), %%rbx; or -128(%%rsp), %%rbx"
                   : "=b"(changed)
                   :
                   : "rax", "rcx", "rdx", "rsi", "rdi", "r10", "r11", "cc", "memory");
  return changed;
}
#endif

static NOINLINE void *
keep_checking (void *unused)
{
  FOR_CPU_MS (length_ms)
  CHECK (hold_registers () == 0);
  return NULL;
}

int
main (int argc, char **argv)
{
  pthread_t threads[8];
  long n_threads = argc > 2 ? strtol (argv[2], NULL, 10) : 0;

  CHECK (argc > 1 && n_threads <= 8);
  length_ms = (int) strtol (argv[1], NULL, 10);
  say_ok ();
  for (long i = 0; i < n_threads; i++)
    threads[i] = start_thread_at (keep_checking, NULL);
  if (n_threads == 0)
    keep_checking (NULL);
  for (long i = 0; i < n_threads; i++)
    join_thread (threads[i]);
  return say_ok ();
}
