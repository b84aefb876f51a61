#include "collector/unwind/rs-unwind-rule.h"

#include <dwarf.h>

#define MAX_REMEMBERED 16
/* DW_CFA_AARCH64_negate_ra_state, with the program counter and without. */
#define SIGNS_RETURN_WITH_PC 0x2c
#define SIGNS_RETURN 0x2d
#define PRIMARY_OPCODE_MASK 0xc0

typedef enum
{
  SAME_VALUE,
  UNDEFINED,
  AT_OFFSET,
  SAME_STACK_POINTER,
  OTHER,
} RegisterRuleKind;

typedef struct
{
  RegisterRuleKind kind;
  guint64 offset;
} RegisterRule;

typedef struct
{
  guint64 cfa_register;
  guint64 cfa_offset;
  gboolean cfa_is_expression;
  RegisterRule columns[RS_N_REGISTERS];
} Row;

typedef struct
{
  const RsFde *fde;
  RsCursor program;
  guint64 location;
  Row row;
  Row initial;
  Row remembered[MAX_REMEMBERED];
  guint n_remembered;
  guint64 first_use[RS_N_REGISTERS]; /* Where each register first defined the CFA, or 0. */
} Interpreter;

static guint64
read_unsigned (Interpreter *self)
{
  return rs_cursor_read_uleb (&self->program);
}

static guint64
read_offset (Interpreter *self, gboolean is_signed)
{
  return rs_cursor_read_leb (&self->program, is_signed) * self->fde->data_factor;
}

static RsSlice
read_expression (Interpreter *self)
{
  return rs_cursor_take (&self->program, read_unsigned (self));
}

static void
set_cfa_register (Interpreter *self)
{
  guint64 number = read_unsigned (self);

  self->row.cfa_register = number;
  self->row.cfa_is_expression = FALSE;
  if (number < RS_N_REGISTERS && self->first_use[number] == 0)
    self->first_use[number] = self->location;
}

static void
run_register_instruction (Interpreter *self, guint opcode, guint64 number)
{
  RegisterRule column = { OTHER };

  switch (opcode)
    {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
      column = (RegisterRule){ AT_OFFSET, read_offset (self, opcode == DW_CFA_offset_extended_sf) };
      break;
    case DW_CFA_GNU_negative_offset_extended:
      column = (RegisterRule){ AT_OFFSET, -read_offset (self, FALSE) };
      break;
    case DW_CFA_restore_extended:
      column = self->initial.columns[number % RS_N_REGISTERS];
      break;
    case DW_CFA_undefined:
      column.kind = UNDEFINED;
      break;
    case DW_CFA_same_value:
      column.kind = SAME_VALUE;
      break;
    case DW_CFA_register:
      read_unsigned (self);
      break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
      /* Go spells out that the stack pointer is the CFA, which it is by definition. */
      if (read_unsigned (self) == 0 && number == RS_REGISTER_SP)
        column.kind = SAME_VALUE;
      break;
    case DW_CFA_expression:
      read_expression (self);
      break;
    case DW_CFA_val_expression:
      if (rs_slice_has_prefix (read_expression (self), (guint8[]){ DW_OP_breg0 + RS_REGISTER_SP, 0 }, 2)
          && number == RS_REGISTER_SP)
        column.kind = SAME_STACK_POINTER;
      break;
    default:
      self->program.failed = TRUE;
    }
  if (number < RS_N_REGISTERS)
    self->row.columns[number] = column;
}

static void
run_extended_instruction (Interpreter *self, guint opcode)
{
  Row *row = &self->row;

  switch (opcode)
    {
    case DW_CFA_nop:
    case SIGNS_RETURN: /* Every return address is stripped. */
    case SIGNS_RETURN_WITH_PC:
      break;
    case DW_CFA_GNU_args_size:
      read_unsigned (self);
      break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
      self->location +=
          rs_cursor_read (&self->program, 1 << (opcode - DW_CFA_advance_loc1)) * self->fde->code_factor;
      break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
      set_cfa_register (self);
      row->cfa_offset = opcode == DW_CFA_def_cfa ? read_unsigned (self) : read_offset (self, TRUE);
      break;
    case DW_CFA_def_cfa_register:
      set_cfa_register (self);
      break;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
      row->cfa_offset = opcode == DW_CFA_def_cfa_offset ? read_unsigned (self) : read_offset (self, TRUE);
      break;
    case DW_CFA_def_cfa_expression:
      row->cfa_is_expression = TRUE;
      read_expression (self);
      break;
    case DW_CFA_remember_state:
      self->program.failed |= self->n_remembered == MAX_REMEMBERED;
      if (!self->program.failed)
        self->remembered[self->n_remembered++] = *row;
      break;
    case DW_CFA_restore_state:
      self->program.failed |= self->n_remembered == 0;
      if (!self->program.failed)
        *row = self->remembered[--self->n_remembered];
      break;
    default:
      run_register_instruction (self, opcode, read_unsigned (self));
    }
}

static gboolean
run (Interpreter *self, RsSlice instructions, guint64 address)
{
  self->program = rs_cursor_at (instructions, 0);
  while (self->location <= address && rs_cursor_has_more (&self->program) && !self->program.failed)
    {
      guint opcode = rs_cursor_read (&self->program, 1);
      guint operand = opcode & ~PRIMARY_OPCODE_MASK;

      if ((opcode & PRIMARY_OPCODE_MASK) == DW_CFA_advance_loc)
        self->location += operand * self->fde->code_factor;
      else if ((opcode & PRIMARY_OPCODE_MASK) == DW_CFA_offset)
        run_register_instruction (self, DW_CFA_offset_extended, operand);
      else if ((opcode & PRIMARY_OPCODE_MASK) == DW_CFA_restore)
        run_register_instruction (self, DW_CFA_restore_extended, operand);
      else
        run_extended_instruction (self, opcode);
    }
  return !self->program.failed;
}

static gboolean
reduce_column (RegisterRule column, RsFrameSlot *out_slot)
{
  guint64 words = -column.offset / sizeof (guint64);

  *out_slot = column.kind == SAME_VALUE ? RS_SLOT_UNCHANGED : column.kind == UNDEFINED ? RS_SLOT_LOST : words;
  if (column.kind == AT_OFFSET)
    return column.offset % sizeof (guint64) == 0 && words > 0 && words < RS_SLOT_LOST;
  return column.kind < AT_OFFSET;
}

/* The CFI of glibc's lazy binding on ARM64 leaves out what the PLT has pushed, and so has the return address
 * above the CFA. The caller's frame can only begin beyond that. */
static void
enclose_return_address (Row *row)
{
  RegisterRule link = row->columns[RS_REGISTER_RA];
  guint64 shift = link.offset + sizeof (guint64);

  if (!RS_HAS_LINK_REGISTER || link.kind != AT_OFFSET || shift != RS_STACK_ALIGNMENT)
    return;
  row->cfa_offset += shift;
  for (guint i = 0; i < RS_N_REGISTERS; i++)
    row->columns[i].offset -= shift;
  if (row->cfa_offset == 0) /* All has been popped again. */
    memset (row->columns, 0, sizeof row->columns);
}

/* That CFI also begins one instruction late. */
static guint64
skip_late_start (const RsFde *fde, guint64 address)
{
  static const guint8 start[] = { DW_CFA_advance_loc | 1, DW_CFA_offset_extended_sf, RS_REGISTER_RA, 0x7f };

  return RS_HAS_LINK_REGISTER && rs_slice_has_prefix (fde->instructions, start, sizeof start)
             ? MAX (address, fde->start + fde->code_factor)
             : address;
}

static gboolean
reduce_row (const Row *row, RsUnwindRule *rule)
{
  gboolean simple = !row->cfa_is_expression && row->cfa_register < RS_N_REGISTERS
                    && row->cfa_register != RS_REGISTER_PC
                    && (gint64) row->cfa_offset == (gint32) row->cfa_offset
                    && row->columns[RS_REGISTER_SP].kind == SAME_VALUE;

  rule->cfa_register = row->cfa_register;
  rule->cfa_offset = row->cfa_offset;
  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    simple &= reduce_column (row->columns[rs_callee_saved_registers[i]], &rule->slots[i]);
  return simple && reduce_column (row->columns[RS_REGISTER_RA], &rule->return_slot);
}

RsUnwindRule
rs_unwind_rule_from_fde (const RsFde *fde, guint64 address, guint64 *out_since)
{
  Interpreter interpreter = { .fde = fde, .location = fde->start, .row.cfa_register = RS_N_REGISTERS };
  RsUnwindRule rule = { .kind = RS_RULE_BROKEN };

  /* Code that was written by hand may move its return address out of the link register. */
  if (fde->return_register != RS_REGISTER_RA)
    return (RsUnwindRule){ .kind = RS_HAS_LINK_REGISTER ? RS_RULE_COMPLEX : RS_RULE_BROKEN };
  if (!run (&interpreter, fde->initial_instructions, address))
    return rule;
  interpreter.initial = interpreter.row;
  if (!run (&interpreter, fde->instructions, skip_late_start (fde, address)))
    return rule;
  enclose_return_address (&interpreter.row);

  if (interpreter.row.columns[RS_REGISTER_RA].kind == UNDEFINED)
    rule.kind = RS_RULE_ROOT;
  /* Only a link register can hold the return address unsaved. */
  else if (interpreter.row.columns[RS_REGISTER_RA].kind == SAME_VALUE && !RS_HAS_LINK_REGISTER)
    rule.kind = RS_RULE_BROKEN;
  else if (interpreter.row.columns[RS_REGISTER_SP].kind == SAME_STACK_POINTER)
    rule.kind = RS_RULE_TRAMPOLINE;
  else if (fde->is_signal_frame)
    rule.kind = RS_RULE_SIGNAL;
  else
    rule.kind = reduce_row (&interpreter.row, &rule) ? RS_RULE_SIMPLE : RS_RULE_COMPLEX;
  if (out_since != NULL && rule.kind == RS_RULE_SIMPLE)
    *out_since = interpreter.first_use[rule.cfa_register];
  return rule;
}
