/* ARM64's part of rs-syscall-gate.h. See rs-arm64-gate.S, and rs-syscall-gate-x86-64.h for what each name is
 * for. */
#pragma once

#define RS_ARM64_TRAP 0x5253 /* udf */

#ifndef __ASSEMBLER__

#define RS_SLOW_SYSCALL_TICKS (rs_read_tick_rate () / 1000)
#define RS_TRAP_SIGNAL SIGILL
#define RS_PRCTL_AGAINST_TRAPS 65 /* PR_SET_MDWE */
#define RS_CLONE_TLS_ARGUMENT 3
#define RS_OLD_CALLS(...)

#pragma GCC visibility push(hidden)
extern const char rs_gate[], rs_gate_call[], rs_gate_called[], rs_gate_at_handler[];
extern const char rs_clone_gate[], rs_clone_gate_end[], rs_gate_handler_return[];
void rs_gate_call_handler (int number, siginfo_t *info, void *context,
                           void (*handler) (int, siginfo_t *, void *));
#pragma GCC visibility pop

static inline uint64_t
rs_read_tick_rate (void)
{
  uint64_t rate;

  __asm__("mrs %0, cntfrq_el0" : "=r"(rate));
  return rate;
}

static inline RsCall
rs_context_get_call (const ucontext_t *context)
{
  const long *x = (const long *) context->uc_mcontext.regs;

  return (RsCall){ (int) x[8], { x[0], x[1], x[2], x[3], x[4], x[5] } };
}

static inline const char *
rs_context_pc (const ucontext_t *context)
{
  return (const char *) context->uc_mcontext.pc;
}

static inline void
rs_context_set_result (ucontext_t *context, long result)
{
  context->uc_mcontext.regs[0] = result;
}

static inline void
rs_context_repeat_call (ucontext_t *context)
{
  context->uc_mcontext.pc -= 4;
}

/* The kernel uses only the first word of the mask. */
static inline uint64_t *
rs_context_spare_mask (ucontext_t *context)
{
  return (uint64_t *) (&context->uc_sigmask + 1) - 1;
}

__attribute__ ((noreturn)) static inline void
rs_context_return (const ucontext_t *context)
{
  __asm__ volatile("mov sp, %0; mov x8, %1; svc #0"
                   :
                   : "r"((uintptr_t) context - RS_SIGNAL_CONTEXT_START), "i"(SYS_rt_sigreturn)
                   : "memory");
  __builtin_unreachable ();
}

static inline uintptr_t
rs_thread_pointer (void)
{
  return (uintptr_t) __builtin_thread_pointer ();
}

static inline bool
rs_call_is_unusual (const RsCall *call, const siginfo_t *info)
{
  return false;
}

static inline bool
rs_call_makes_task (const RsCall *call)
{
  return call->number == SYS_clone || call->number == SYS_clone3;
}

static inline uint64_t
rs_call_get_clone_flags (const RsCall *call)
{
  return call->number == SYS_clone ? (uint32_t) call->arguments[0] : 0;
}

/* ---- Signal handlers. They would return through the vDSO, which does not trap. ---- */

#define RS_GATE_HANDLER_CALLER(are_calls_trapped) ((are_calls_trapped) ? rs_gate_call_handler : NULL)
#define RS_GATE_HANDLER_RETURN rs_gate_handler_return

static inline ucontext_t *
rs_context_get_returned (const ucontext_t *context)
{
  return (ucontext_t *) (rs_context_sp (context) + RS_SIGNAL_CONTEXT_START);
}

/* ---- Ordinary calls ---- */

typedef struct
{
  uint64_t start_ticks;
  RsSyscallSum *sum;
  uint64_t number, x16, frame_pointer, link, return_address;
  uint64_t spared[3]; /* Go keeps a frame pointer below the stack pointer. */
} RsGateFrame;

static inline RsGateFrame *
rs_gate_place_frame (const ucontext_t *context)
{
  return (RsGateFrame *) rs_context_sp (context) - 1;
}

static inline void
rs_gate_enter (ucontext_t *context, RsSyscallSum *sum)
{
  RsGateFrame *frame = rs_gate_place_frame (context);
  mcontext_t *machine = &context->uc_mcontext;

  frame->sum = sum;
  frame->number = machine->regs[8];
  frame->x16 = machine->regs[16];
  frame->frame_pointer = machine->regs[RS_SAMPLE_FP];
  frame->link = machine->regs[RS_SAMPLE_RA];
  frame->return_address = machine->pc;
  machine->sp = (uintptr_t) frame;
  machine->pc = (uintptr_t) rs_gate;
}

/* Nothing tells a call that is to be restarted from one that a signal has only just come before, which is far
 * rarer. */
static inline RsGateDebt
rs_gate_leave (ucontext_t *context)
{
  mcontext_t *machine = &context->uc_mcontext;
  const RsGateFrame *frame = (const RsGateFrame *) machine->sp;
  const char *pc = rs_context_pc (context);
  RsGateDebt debt = { NULL };

  if (pc < rs_gate || pc > rs_gate_at_handler)
    return debt;
  if (pc >= rs_gate_call)
    debt = (RsGateDebt){ frame->sum,
                         (pc == rs_gate_at_handler ? machine->regs[16] : rs_read_cpu_ticks ())
                             - frame->start_ticks,
                         (int) frame->number, (long) machine->regs[0], pc == rs_gate_call };
  if (pc > rs_gate_call)
    machine->regs[8] = frame->number;
  machine->regs[16] = frame->x16;
  machine->pc = frame->return_address;
  machine->sp = (uintptr_t) (frame + 1);
  if (pc <= rs_gate_call)
    rs_context_repeat_call (context);
  return debt;
}

/* ---- Calls that make a task ---- */

typedef struct
{
  uint64_t first[9], return_address;
} RsCloneRegisters;

static inline void
rs_clone_gate_enter (ucontext_t *context, RsCloneRegisters *out_saved)
{
  mcontext_t *machine = &context->uc_mcontext;

  rs_copy_unchecked (out_saved->first, machine->regs, sizeof out_saved->first);
  machine->regs[5] = out_saved->return_address = machine->pc;
  machine->pc = (uintptr_t) rs_clone_gate;
}

static inline long
rs_clone_gate_get_result (const ucontext_t *context)
{
  return (long) context->uc_mcontext.regs[4];
}

static inline void
rs_clone_gate_leave (ucontext_t *context, const RsCloneRegisters *saved)
{
  long result = rs_clone_gate_get_result (context);

  rs_copy_unchecked (context->uc_mcontext.regs, saved->first, sizeof saved->first);
  context->uc_mcontext.pc = saved->return_address;
  rs_context_set_result (context, result);
}

#endif
