/* The kernel's calls on signals, as the rest of the library is to make them. While system calls are counted,
 * syscalls/ stands between the library and the kernel, as it does for the program. */
#pragma once

#include "recorder/protocol/rs-arch.h"

#include <stdbool.h>

/* Nonzero while the process's system calls are trapped. The kernel reads it too. */
extern __attribute__ ((visibility ("hidden"))) volatile char rs_dispatch_selector;

/* ---- In syscalls/ ---- */

/* Begins to trap, if the session asks for that. The caller must be the only thread. */
void rs_dispatch_start (void);
long rs_dispatch_sigaction (int number, const RsKernelAction *action, RsKernelAction *out_old);
long rs_dispatch_sigprocmask (int how, const uint64_t *set, uint64_t *out_old);
void rs_dispatch_count (long number, uint64_t ticks);
__attribute__ ((noreturn)) void rs_dispatch_sigreturn (ucontext_t *context);

/* ---- For the core ---- */

static inline long
rs_kernel_sigaction (int number, const RsKernelAction *action, RsKernelAction *out_old)
{
  if (rs_dispatch_selector)
    return rs_dispatch_sigaction (number, action, out_old);
  return rs_syscall (SYS_rt_sigaction, number, action, out_old, sizeof action->mask);
}

/* For a mask under which the program's code may run. */
static inline long
rs_kernel_sigprocmask (int how, const uint64_t *set, uint64_t *out_old)
{
  if (rs_dispatch_selector)
    return rs_dispatch_sigprocmask (how, set, out_old);
  return rs_syscall (SYS_rt_sigprocmask, how, set, out_old, sizeof *set);
}

/* Around a wrapper's work that takes the place of a system call of the program's. */
static inline uint64_t
rs_stand_in_begin (void)
{
  return rs_dispatch_selector ? rs_read_cpu_ticks () : 0;
}

static inline void
rs_stand_in_end (long number, uint64_t start_ticks)
{
  if (rs_dispatch_selector)
    rs_dispatch_count (number, rs_read_cpu_ticks () - start_ticks);
}

/* At the end of a handler whose signal the program would not have had. It may not return. */
static inline void
rs_end_own_signal (ucontext_t *context)
{
  if (rs_dispatch_selector)
    rs_dispatch_sigreturn (context);
}
