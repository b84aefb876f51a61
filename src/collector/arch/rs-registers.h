/* The registers that unwinding needs. Code outside this folder uses only the neutral names: PC, SP, FP and
 * RA. */
#pragma once

#include <glib.h>

#if defined __x86_64__
#include "collector/arch/rs-registers-x86-64.h"
#elif defined __aarch64__
#include "collector/arch/rs-registers-arm64.h"
#else
typedef enum
{
  RS_REGISTER_PC,
  RS_N_REGISTERS,
} RsRegister;
#endif

G_BEGIN_DECLS

#define RS_REGISTER_BIT(which) (G_GUINT64_CONSTANT (1) << (which))
#define RS_ALL_REGISTERS (RS_REGISTER_BIT (RS_N_REGISTERS) - 1)

typedef struct
{
  guint64 value[RS_N_REGISTERS];
  guint64 known; /* A bit for each RsRegister. */
} RsRegisters;

static inline void
rs_registers_set (RsRegisters *self, RsRegister which, guint64 value)
{
  self->value[which] = value;
  self->known |= RS_REGISTER_BIT (which);
}

static inline gboolean
rs_registers_has (const RsRegisters *self, RsRegister which)
{
  return (self->known >> which) & 1;
}

G_END_DECLS
