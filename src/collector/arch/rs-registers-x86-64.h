/* x86-64's part of rs-registers.h. */
#pragma once

/* By DWARF number, which is also the order in a sample record and in libunwind. */
typedef enum
{
  RS_REGISTER_RAX,
  RS_REGISTER_RDX,
  RS_REGISTER_RCX,
  RS_REGISTER_RBX,
  RS_REGISTER_RSI,
  RS_REGISTER_RDI,
  RS_REGISTER_RBP,
  RS_REGISTER_RSP,
  RS_REGISTER_R8,
  RS_REGISTER_R9,
  RS_REGISTER_R10,
  RS_REGISTER_R11,
  RS_REGISTER_R12,
  RS_REGISTER_R13,
  RS_REGISTER_R14,
  RS_REGISTER_R15,
  RS_REGISTER_RIP,
  RS_N_REGISTERS,

  RS_REGISTER_PC = RS_REGISTER_RIP,
  RS_REGISTER_SP = RS_REGISTER_RSP,
  RS_REGISTER_FP = RS_REGISTER_RBP,
  RS_REGISTER_RA = RS_REGISTER_RIP, /* The CFI column of the return address: the link register, if any. */
} RsRegister;

/* The frame pointer comes first. */
#define RS_N_CALLEE_SAVED 6
static const RsRegister rs_callee_saved_registers[RS_N_CALLEE_SAVED] = { RS_REGISTER_RBP, RS_REGISTER_RBX,
                                                                         RS_REGISTER_R12, RS_REGISTER_R13,
                                                                         RS_REGISTER_R14, RS_REGISTER_R15 };

/* How many words below the CFA a register is saved. */
typedef guint8 RsFrameSlot;

/* From the stack pointer in the sigreturn trampoline up to the saved registers, and their size. */
#define RS_SIGNAL_CONTEXT_OFFSET offsetof (ucontext_t, uc_mcontext.gregs)
#define RS_SIGNAL_CONTEXT_SIZE sizeof (gregset_t)

/* Those that a perf sample is to hold, as pairs of the kernel's number and ours, in the kernel's order. */
#define RS_PERF_REGISTERS                                                                                    \
  { PERF_REG_X86_AX, RS_REGISTER_RAX }, { PERF_REG_X86_BX, RS_REGISTER_RBX },                                \
      { PERF_REG_X86_CX, RS_REGISTER_RCX }, { PERF_REG_X86_DX, RS_REGISTER_RDX },                            \
      { PERF_REG_X86_SI, RS_REGISTER_RSI }, { PERF_REG_X86_DI, RS_REGISTER_RDI },                            \
      { PERF_REG_X86_BP, RS_REGISTER_RBP }, { PERF_REG_X86_SP, RS_REGISTER_RSP },                            \
      { PERF_REG_X86_IP, RS_REGISTER_RIP }, { PERF_REG_X86_R8, RS_REGISTER_R8 },                             \
      { PERF_REG_X86_R9, RS_REGISTER_R9 }, { PERF_REG_X86_R10, RS_REGISTER_R10 },                            \
      { PERF_REG_X86_R11, RS_REGISTER_R11 }, { PERF_REG_X86_R12, RS_REGISTER_R12 },                          \
      { PERF_REG_X86_R13, RS_REGISTER_R13 }, { PERF_REG_X86_R14, RS_REGISTER_R14 },                          \
  {                                                                                                          \
    PERF_REG_X86_R15, RS_REGISTER_R15                                                                        \
  }
