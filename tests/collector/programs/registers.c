/* Keeps known values in the registers, the flags and the red zone, and checks them all the time, for as many
 * milliseconds as it is told. With a second argument it does so in that many threads. */
#include "work.h"

#include <sys/prctl.h>

static int length_ms;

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

  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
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
