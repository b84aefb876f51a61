/* Runs the call frame information (CFI) of an FDE up to one address, and reduces that row to a rule of a few
 * bytes. The CFA, or canonical frame address, is the stack pointer as it was before the call. */
#pragma once

#include "collector/arch/rs-unwind-arch.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

typedef enum
{
  RS_RULE_SIMPLE,     /* The CFA is a register plus an offset, and saved registers lie below it. */
  RS_RULE_COMPLEX,    /* It has DWARF expressions or the like, which libunwind evaluates. */
  RS_RULE_SIGNAL,     /* Complex, and the caller was interrupted by a signal. */
  RS_RULE_TRAMPOLINE, /* Complex, and the frame takes no stack: a traced call returns through one. */
  RS_RULE_ROOT,       /* The outermost frame. */
  RS_RULE_MISSING,    /* The code has no CFI. */
  RS_RULE_BROKEN,
} RsRuleKind;

/* A slot is how many words below the CFA a register is saved, or one of these. */
#define RS_SLOT_UNCHANGED 0
#define RS_SLOT_LOST ((RsFrameSlot) -1)

typedef struct
{
  gint32 cfa_offset;
  guint8 kind; /* RsRuleKind */
  guint8 cfa_register;
  RsFrameSlot return_slot; /* Unchanged while the link register holds the address. */
  RsFrameSlot slots[RS_N_CALLEE_SAVED];
} RsUnwindRule;

/* Whether the frame pointer is saved just below the return address. */
static inline gboolean
rs_unwind_rule_has_record (const RsUnwindRule *self)
{
  return self->return_slot != RS_SLOT_UNCHANGED && self->slots[0] == self->return_slot + 1;
}

/* @out_since, which may be NULL, is where in the function the CFA first had that register. */
RsUnwindRule rs_unwind_rule_from_fde (const RsFde *fde, guint64 address, guint64 *out_since);

G_END_DECLS
