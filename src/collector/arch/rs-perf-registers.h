/* The registers that a perf sample is to hold. */
#pragma once

#include <asm/perf_regs.h>

#include "collector/arch/rs-registers.h"

/* In the kernel's order. */
static const struct
{
  guint8 perf, ours;
} rs_perf_registers[] = {
  { PERF_REG_X86_AX, RS_REGISTER_RAX },  { PERF_REG_X86_BX, RS_REGISTER_RBX },
  { PERF_REG_X86_CX, RS_REGISTER_RCX },  { PERF_REG_X86_DX, RS_REGISTER_RDX },
  { PERF_REG_X86_SI, RS_REGISTER_RSI },  { PERF_REG_X86_DI, RS_REGISTER_RDI },
  { PERF_REG_X86_BP, RS_REGISTER_RBP },  { PERF_REG_X86_SP, RS_REGISTER_RSP },
  { PERF_REG_X86_IP, RS_REGISTER_RIP },  { PERF_REG_X86_R8, RS_REGISTER_R8 },
  { PERF_REG_X86_R9, RS_REGISTER_R9 },   { PERF_REG_X86_R10, RS_REGISTER_R10 },
  { PERF_REG_X86_R11, RS_REGISTER_R11 }, { PERF_REG_X86_R12, RS_REGISTER_R12 },
  { PERF_REG_X86_R13, RS_REGISTER_R13 }, { PERF_REG_X86_R14, RS_REGISTER_R14 },
  { PERF_REG_X86_R15, RS_REGISTER_R15 },
};
