/* The registers that unwinding needs. Code outside this folder uses only the neutral names at the end. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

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
