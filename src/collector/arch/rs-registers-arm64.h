/* ARM64's part of rs-registers.h. See rs-registers-x86-64.h for what each name is for. */
#pragma once

typedef enum
{
  RS_REGISTER_X0, /* And so on, up to x28. */
  RS_REGISTER_FP = 29,
  RS_REGISTER_RA,
  RS_REGISTER_SP,
  RS_REGISTER_PC,
  RS_N_REGISTERS,
} RsRegister;

#define RS_N_CALLEE_SAVED 11
static const RsRegister rs_callee_saved_registers[RS_N_CALLEE_SAVED] = {
  RS_REGISTER_FP, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
};

/* GCC saves registers below the locals, however large those are. */
typedef guint32 RsFrameSlot;

#define RS_SIGNAL_CONTEXT_OFFSET (sizeof (siginfo_t) + offsetof (ucontext_t, uc_mcontext.regs))
#define RS_SIGNAL_CONTEXT_SIZE (RS_N_REGISTERS * sizeof (guint64))

/* The kernel numbers them as we do. */
#define RS_FOUR_REGISTERS(n)                                                                                 \
  { (n), (n) }, { (n) + 1, (n) + 1 }, { (n) + 2, (n) + 2 }, { (n) + 3, (n) + 3 }
#define RS_PERF_REGISTERS                                                                                    \
  RS_FOUR_REGISTERS (0), RS_FOUR_REGISTERS (4), RS_FOUR_REGISTERS (8), RS_FOUR_REGISTERS (12),               \
      RS_FOUR_REGISTERS (16), RS_FOUR_REGISTERS (20), RS_FOUR_REGISTERS (24), RS_FOUR_REGISTERS (28),        \
  {                                                                                                          \
    32, 32                                                                                                   \
  }
