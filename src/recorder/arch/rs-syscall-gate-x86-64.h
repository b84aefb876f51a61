/* x86-64's part of rs-syscall-gate.h, with the comments that hold for every processor. See rs-x86-64-gate.S.
 */
#pragma once

/* A millisecond at 1 GHz, and less on any faster counter. */
#define RS_SLOW_SYSCALL_TICKS 1000000

#ifndef __ASSEMBLER__

#include <asm/prctl.h>
#include <linux/audit.h>
#include <sched.h>

#define RS_TRAP_SIGNAL SIGSYS
/* After this prctl, traps could not be turned off again. */
#define RS_PRCTL_AGAINST_TRAPS PR_SET_SYSCALL_USER_DISPATCH
#define RS_CLONE_TLS_ARGUMENT 4
/* For those that newer processors lack. */
#define RS_OLD_CALLS(...) __VA_ARGS__

#pragma GCC visibility push(hidden)
extern const char rs_gate[], rs_gate_call[], rs_gate_called[], rs_gate_saved[], rs_gate_at_handler[],
    rs_gate_timed[], rs_gate_counted[], rs_gate_left[];
extern const char rs_clone_gate[], rs_clone_gate_end[];
#pragma GCC visibility pop

static inline RsCall
rs_context_get_call (const ucontext_t *context)
{
  const greg_t *r = context->uc_mcontext.gregs;

  return (RsCall){ (int) r[REG_RAX],
                   { r[REG_RDI], r[REG_RSI], r[REG_RDX], r[REG_R10], r[REG_R8], r[REG_R9] } };
}

static inline const char *
rs_context_pc (const ucontext_t *context)
{
  return (const char *) context->uc_mcontext.gregs[REG_RIP];
}

static inline void
rs_context_set_result (ucontext_t *context, long result)
{
  context->uc_mcontext.gregs[REG_RAX] = result;
}

/* For a context that is just past a system call which was not made. */
static inline void
rs_context_repeat_call (ucontext_t *context)
{
  context->uc_mcontext.gregs[REG_RIP] -= 2;
}

/* The kernel writes the old mask here for the handler, and does not read it back. */
static inline uint64_t *
rs_context_spare_mask (ucontext_t *context)
{
  return (uint64_t *) &context->uc_mcontext.gregs[REG_OLDMASK];
}

/* Leaves a signal handler without libc's restorer. */
__attribute__ ((noreturn)) static inline void
rs_context_return (const ucontext_t *context)
{
  __asm__ volatile("mov %0, %%rsp; syscall" : : "r"(context), "a"(SYS_rt_sigreturn) : "memory");
  __builtin_unreachable ();
}

static inline uintptr_t
rs_thread_pointer (void)
{
  uintptr_t pointer;

  __asm__("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

/* Whether the thread is beyond our reach after it. */
static inline bool
rs_call_is_unusual (const RsCall *call, const siginfo_t *info)
{
  return info->si_arch != AUDIT_ARCH_X86_64
         || (call->number == SYS_arch_prctl && call->arguments[0] == ARCH_SET_FS);
}

static inline bool
rs_call_makes_task (const RsCall *call)
{
  return call->number == SYS_clone || call->number == SYS_clone3 || call->number == SYS_fork
         || call->number == SYS_vfork;
}

/* Of any such call but clone3. */
static inline uint64_t
rs_call_get_clone_flags (const RsCall *call)
{
  return call->number == SYS_vfork   ? CLONE_VM | CLONE_VFORK
         : call->number == SYS_clone ? (uint32_t) call->arguments[0]
                                     : 0;
}

/* ---- Signal handlers. They return through libc, whose sigreturn is trapped like any call. ---- */

#define RS_GATE_HANDLER_CALLER(are_calls_trapped) NULL
#define RS_GATE_HANDLER_RETURN NULL

static inline void
rs_gate_call_handler (int number, siginfo_t *info, void *context, void (*handler) (int, siginfo_t *, void *))
{
  handler (number, info, context);
}

/* The context that a trapped sigreturn is to restore. */
static inline ucontext_t *
rs_context_get_returned (const ucontext_t *context)
{
  return (ucontext_t *) rs_context_sp (context);
}

/* ---- Ordinary calls ---- */

/* On the program's stack, below its red zone. */
typedef struct
{
  uint64_t start_ticks;
  RsSyscallSum *sum;
  greg_t number, rdx, rdi, rsi, result, flags, return_address;
} RsGateFrame;

static inline RsGateFrame *
rs_gate_place_frame (const ucontext_t *context)
{
  return (RsGateFrame *) (rs_context_sp (context) - RS_RED_ZONE) - 1;
}

/* @context is that of a trapped call. */
static inline void
rs_gate_enter (ucontext_t *context, RsSyscallSum *sum)
{
  RsGateFrame *frame = rs_gate_place_frame (context);
  greg_t *r = context->uc_mcontext.gregs;

  *frame = (RsGateFrame){ 0, sum, r[REG_RAX], r[REG_RDX], r[REG_RDI], r[REG_RSI], 0, r[REG_EFL], r[REG_RIP] };
  r[REG_RSP] = (greg_t) frame;
  r[REG_RIP] = (greg_t) rs_gate;
  r[REG_RCX] = 0; /* Until the syscall instruction sets it. */
}

/* Makes @context what it would have been if the program had made the call by itself: before the instruction
 * if the call is yet to be made or is to be restarted, and otherwise after it. */
static inline RsGateDebt
rs_gate_leave (ucontext_t *context)
{
  greg_t *r = context->uc_mcontext.gregs;
  const RsGateFrame *frame = (const RsGateFrame *) r[REG_RSP];
  const char *pc = rs_context_pc (context);
  RsGateDebt debt = { NULL };

  if (pc == rs_gate_left)
    r[REG_RIP] = r[REG_RCX];
  if (pc < rs_gate || pc >= rs_gate_left)
    return debt;

  if (pc < rs_gate_call)
    r[REG_RAX] = frame->number;
  else if (pc >= rs_gate_saved)
    r[REG_RAX] = frame->result;
  if (pc < rs_gate_counted && (pc > rs_gate_call || r[REG_RCX] == (greg_t) rs_gate_called))
    debt = (RsGateDebt){ frame->sum, pc < rs_gate_timed ? rs_read_cpu_ticks () - frame->start_ticks : 0,
                         (int) frame->number, r[REG_RAX], pc == rs_gate_call };
  r[REG_RDX] = frame->rdx;
  r[REG_RDI] = frame->rdi;
  r[REG_RSI] = frame->rsi;
  r[REG_EFL] = r[REG_R11] = frame->flags;
  r[REG_RIP] = r[REG_RCX] = frame->return_address;
  r[REG_RSP] = (greg_t) (frame + 1) + RS_RED_ZONE;
  if (pc <= rs_gate_call)
    rs_context_repeat_call (context);
  return debt;
}

/* ---- Calls that make a task, which may get another stack or write over this one ---- */

typedef struct
{
  greg_t rdi, rsi, rdx, r10, r8, r9, flags, return_address;
} RsCloneRegisters;

static inline void
rs_clone_gate_enter (ucontext_t *context, RsCloneRegisters *out_saved)
{
  greg_t *r = context->uc_mcontext.gregs;

  *out_saved = (RsCloneRegisters){ r[REG_RDI], r[REG_RSI], r[REG_RDX], r[REG_R10],
                                   r[REG_R8],  r[REG_R9],  r[REG_EFL], r[REG_RIP] };
  r[REG_R9] = r[REG_RIP];
  r[REG_RIP] = (greg_t) rs_clone_gate;
}

/* For a context at rs_clone_gate_end. */
static inline long
rs_clone_gate_get_result (const ucontext_t *context)
{
  return context->uc_mcontext.gregs[REG_R8];
}

static inline void
rs_clone_gate_leave (ucontext_t *context, const RsCloneRegisters *saved)
{
  greg_t *r = context->uc_mcontext.gregs;

  r[REG_RAX] = rs_clone_gate_get_result (context);
  r[REG_RDI] = saved->rdi;
  r[REG_RSI] = saved->rsi;
  r[REG_RDX] = saved->rdx;
  r[REG_R10] = saved->r10;
  r[REG_R8] = saved->r8;
  r[REG_R9] = saved->r9;
  r[REG_EFL] = r[REG_R11] = saved->flags;
  r[REG_RIP] = r[REG_RCX] = saved->return_address;
}

#endif
