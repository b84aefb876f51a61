/* All that the recorder knows of the processor, apart from the code that it generates, which is in ../arch/.
 * Nothing here goes through those of libc's functions that set errno, are cancellation points, or may be
 * replaced by a sanitizer's. */
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

/* RS_PAGE_SIZE may be known only at run time. It is a multiple of this. */
#define RS_MIN_PAGE_SIZE 4096

/* rs_syscall (SYS_name, arguments...) returns the result, or minus the error. */
#define rs_syscall(...) RS_SYSCALL_PADDED (__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define RS_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                                     \
  rs_syscall6 (number, (long) (a), (long) (b), (long) (c), (long) (d), (long) (e), (long) (f))

#if defined __x86_64__
#include "recorder/protocol/rs-arch-x86-64.h"
#elif defined __aarch64__
#include "recorder/protocol/rs-arch-arm64.h"
#else
#include "recorder/protocol/rs-arch-other.h"
#endif

/* The kernel's struct sigaction. */
typedef struct
{
  void *handler;
  unsigned long flags;
  void *restorer;
  uint64_t mask;
} RsKernelAction;

/* As pthread_getcpuclockid () makes it. */
static inline clockid_t
rs_thread_cpu_clock (int tid)
{
  return (clockid_t) (~(unsigned) tid << 3 | 6);
}
