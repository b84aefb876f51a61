/* Reduces the unwind table's row for one address to a few bytes, which nearly always say all there is. */
#pragma once

#include "collector/arch/rs-registers.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

typedef enum
{
  RS_RULE_SIMPLE,  /* The frame (CFA) is a register plus an offset, with the return address just below. */
  RS_RULE_COMPLEX, /* Expressions and the like: libunwind's job. */
  RS_RULE_SIGNAL,  /* The same, and the caller was interrupted. */
  RS_RULE_HOLLOW,  /* The same, and the frame takes no stack: a traced call returns through one. */
  RS_RULE_ROOT,
  RS_RULE_MISSING,
  RS_RULE_BROKEN,
} RsRuleKind;

/* The registers that a call preserves. */
#define RS_N_PRESERVED 6
static const RsRegister rs_preserved_registers[RS_N_PRESERVED] = { RS_REGISTER_RBP, RS_REGISTER_RBX,
                                                                   RS_REGISTER_R12, RS_REGISTER_R13,
                                                                   RS_REGISTER_R14, RS_REGISTER_R15 };

#define RS_SLOT_UNCHANGED 0
#define RS_SLOT_LOST G_MAXUINT8

typedef struct
{
  gint32 cfa_offset;
  guint8 kind; /* RsRuleKind */
  guint8 cfa_register;
  guint8 slots[RS_N_PRESERVED]; /* How many words below the CFA each preserved register is saved. */
} RsUnwindRule;

/* @out_since, which may be NULL, is where in the function the CFA first had that register. */
RsUnwindRule rs_unwind_rule_from_fde (const RsFde *fde, guint64 address, guint64 *out_since);

G_END_DECLS
