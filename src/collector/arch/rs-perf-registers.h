/* The registers that a perf sample is to hold. */
#pragma once

#include <asm/perf_regs.h>

#include "collector/arch/rs-registers.h"

static const struct
{
  guint8 perf, ours;
} rs_perf_registers[] = { RS_PERF_REGISTERS };
