/* What the recorder needs of x86-64. Nothing here goes through libc, whose functions set errno, can be
 * cancellation points, and may be replaced by a sanitizer's. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#ifndef __x86_64__
#error "The recorder supports only x86-64"
#endif

#define RS_ELF_MACHINE EM_X86_64
#define RS_LOADER_PATH "/lib64/ld-linux-x86-64.so.2"

enum
{
  RS_PAGE_SIZE = 4096,
  RS_RED_ZONE = 128,
};

static inline long
rs_syscall6 (long number, long a, long b, long c, long d, long e, long f)
{
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  long result;

  __asm__ volatile("syscall"
                   : "=a"(result)
                   : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return result;
}

/* rs_syscall (SYS_name, arguments...) returns the result, or minus the error. */
#define rs_syscall(...) RS_SYSCALL_PADDED (__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define RS_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                                     \
  rs_syscall6 (number, (long) (a), (long) (b), (long) (c), (long) (d), (long) (e), (long) (f))

/* For stack memory, parts of which AddressSanitizer's memcpy would refuse to read. */
static inline void
rs_copy_unchecked (void *to, const void *from, size_t size)
{
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}
