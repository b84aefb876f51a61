/* What test programs need to say in each processor's own way. */
#pragma once

#include <signal.h>
#include <sys/syscall.h>

#ifdef __aarch64__
#define ON_EACH_PROCESSOR(x86_64, arm64) arm64
#else
#define ON_EACH_PROCESSOR(x86_64, arm64) x86_64
#endif

#define GUARD_BRANCHES ON_EACH_PROCESSOR ("-fcf-protection", "-mbranch-protection=standard")

/* The most that a kernel may have been built with. */
#define MAX_PAGE_SIZE ON_EACH_PROCESSOR (4096L, 65536L)

__attribute__ ((noinline, unused)) static long
call_without_libc (long number, long a, long b, const void *c, long d)
{
#ifdef __aarch64__
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x3 __asm__("x3") = d;
  register const void *x2 __asm__("x2") = c;

  __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
#else
  register long r10 __asm__("r10") = d;

  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
  return number;
#endif
}

static inline int
fork_without_libc (void)
{
  return (int) call_without_libc (ON_EACH_PROCESSOR (SYS_fork, SYS_clone), SIGCHLD, 0, 0, 0);
}
