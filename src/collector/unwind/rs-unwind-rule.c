#include "collector/unwind/rs-unwind-rule.h"

#include <dwarf.h>

#define MAX_REMEMBERED 16
#define PRIMARY_OPCODE_MASK 0xc0

typedef enum
{
  PLACE_UNCHANGED,
  PLACE_LOST,
  PLACE_AT_OFFSET,
  PLACE_SAME_STACK,
  PLACE_OTHER,
} PlaceKind;

typedef struct
{
  PlaceKind kind;
  guint64 offset;
} Place;

typedef struct
{
  guint64 cfa_register;
  guint64 cfa_offset;
  gboolean cfa_is_expression;
  Place places[RS_N_REGISTERS];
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
} Machine;

static guint64
read_unsigned (Machine *machine)
{
  return rs_cursor_read_uleb (&machine->program);
}

static guint64
read_offset (Machine *machine, gboolean is_signed)
{
  return rs_cursor_read_leb (&machine->program, is_signed) * machine->fde->data_factor;
}

static RsSlice
read_expression (Machine *machine)
{
  return rs_cursor_take (&machine->program, read_unsigned (machine));
}

static void
set_cfa_register (Machine *machine)
{
  guint64 number = read_unsigned (machine);

  machine->row.cfa_register = number;
  machine->row.cfa_is_expression = FALSE;
  if (number < RS_N_REGISTERS && machine->first_use[number] == 0)
    machine->first_use[number] = machine->location;
}

static void
run_register_instruction (Machine *machine, guint opcode, guint64 number)
{
  Place place = { PLACE_OTHER };

  switch (opcode)
    {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
      place = (Place){ PLACE_AT_OFFSET, read_offset (machine, opcode == DW_CFA_offset_extended_sf) };
      break;
    case DW_CFA_GNU_negative_offset_extended:
      place = (Place){ PLACE_AT_OFFSET, -read_offset (machine, FALSE) };
      break;
    case DW_CFA_restore_extended:
      place = machine->initial.places[number % RS_N_REGISTERS];
      break;
    case DW_CFA_undefined:
      place.kind = PLACE_LOST;
      break;
    case DW_CFA_same_value:
      place.kind = PLACE_UNCHANGED;
      break;
    case DW_CFA_register:
      read_unsigned (machine);
      break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
      /* Go spells out that the stack pointer is the CFA, which it is by definition. */
      if (read_unsigned (machine) == 0 && number == RS_REGISTER_RSP)
        place.kind = PLACE_UNCHANGED;
      break;
    case DW_CFA_expression:
      read_expression (machine);
      break;
    case DW_CFA_val_expression:
      if (RS_SLICE_STARTS_WITH (read_expression (machine), "\x77\0")
          && number == RS_REGISTER_RSP) /* DW_OP_breg7 0 */
        place.kind = PLACE_SAME_STACK;
      break;
    default:
      machine->program.failed = TRUE;
    }
  if (number < RS_N_REGISTERS)
    machine->row.places[number] = place;
}

static void
run_extended_instruction (Machine *machine, guint opcode)
{
  Row *row = &machine->row;

  switch (opcode)
    {
    case DW_CFA_nop:
      break;
    case DW_CFA_GNU_args_size:
      read_unsigned (machine);
      break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
      machine->location +=
          rs_cursor_read (&machine->program, 1 << (opcode - DW_CFA_advance_loc1)) * machine->fde->code_factor;
      break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
      set_cfa_register (machine);
      row->cfa_offset = opcode == DW_CFA_def_cfa ? read_unsigned (machine) : read_offset (machine, TRUE);
      break;
    case DW_CFA_def_cfa_register:
      set_cfa_register (machine);
      break;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
      row->cfa_offset =
          opcode == DW_CFA_def_cfa_offset ? read_unsigned (machine) : read_offset (machine, TRUE);
      break;
    case DW_CFA_def_cfa_expression:
      row->cfa_is_expression = TRUE;
      read_expression (machine);
      break;
    case DW_CFA_remember_state:
      machine->program.failed |= machine->n_remembered == MAX_REMEMBERED;
      if (!machine->program.failed)
        machine->remembered[machine->n_remembered++] = *row;
      break;
    case DW_CFA_restore_state:
      machine->program.failed |= machine->n_remembered == 0;
      if (!machine->program.failed)
        *row = machine->remembered[--machine->n_remembered];
      break;
    default:
      run_register_instruction (machine, opcode, read_unsigned (machine));
    }
}

static gboolean
run (Machine *machine, RsSlice instructions, guint64 address)
{
  machine->program = rs_cursor_at (instructions, 0);
  while (machine->location <= address && rs_cursor_has_more (&machine->program) && !machine->program.failed)
    {
      guint opcode = rs_cursor_read (&machine->program, 1);
      guint operand = opcode & ~PRIMARY_OPCODE_MASK;

      if ((opcode & PRIMARY_OPCODE_MASK) == DW_CFA_advance_loc)
        machine->location += operand * machine->fde->code_factor;
      else if ((opcode & PRIMARY_OPCODE_MASK) == DW_CFA_offset)
        run_register_instruction (machine, DW_CFA_offset_extended, operand);
      else if ((opcode & PRIMARY_OPCODE_MASK) == DW_CFA_restore)
        run_register_instruction (machine, DW_CFA_restore_extended, operand);
      else
        run_extended_instruction (machine, opcode);
    }
  return !machine->program.failed;
}

static gboolean
reduce_place (Place place, guint8 *out_slot)
{
  guint64 words = -place.offset / sizeof (guint64);

  *out_slot = place.kind == PLACE_UNCHANGED ? RS_SLOT_UNCHANGED
              : place.kind == PLACE_LOST    ? RS_SLOT_LOST
                                            : words;
  if (place.kind == PLACE_AT_OFFSET)
    return place.offset % sizeof (guint64) == 0 && words > 0 && words < RS_SLOT_LOST;
  return place.kind < PLACE_AT_OFFSET;
}

static gboolean
reduce_row (const Row *row, RsUnwindRule *rule)
{
  gboolean simple = !row->cfa_is_expression && row->cfa_register < RS_REGISTER_RIP
                    && (gint64) row->cfa_offset == (gint32) row->cfa_offset
                    && row->places[RS_REGISTER_RSP].kind == PLACE_UNCHANGED;
  guint8 return_slot;

  rule->cfa_register = row->cfa_register;
  rule->cfa_offset = row->cfa_offset;
  for (guint i = 0; i < RS_N_PRESERVED; i++)
    simple &= reduce_place (row->places[rs_preserved_registers[i]], &rule->slots[i]);
  return simple && reduce_place (row->places[RS_REGISTER_RIP], &return_slot) && return_slot == 1;
}

RsUnwindRule
rs_unwind_rule_from_fde (const RsFde *fde, guint64 address, guint64 *out_since)
{
  Machine machine = { .fde = fde, .location = fde->start, .row.cfa_register = RS_N_REGISTERS };
  RsUnwindRule rule = { .kind = RS_RULE_BROKEN };

  if (fde->return_register != RS_REGISTER_RIP || !run (&machine, fde->initial_instructions, address))
    return rule;
  machine.initial = machine.row;
  if (!run (&machine, fde->instructions, address))
    return rule;

  if (machine.row.places[RS_REGISTER_RIP].kind == PLACE_LOST)
    rule.kind = RS_RULE_ROOT;
  else if (machine.row.places[RS_REGISTER_RIP].kind == PLACE_UNCHANGED)
    rule.kind = RS_RULE_BROKEN;
  else if (machine.row.places[RS_REGISTER_RSP].kind == PLACE_SAME_STACK)
    rule.kind = RS_RULE_HOLLOW;
  else if (fde->is_signal_frame)
    rule.kind = RS_RULE_SIGNAL;
  else
    rule.kind = reduce_row (&machine.row, &rule) ? RS_RULE_SIMPLE : RS_RULE_COMPLEX;
  if (out_since != NULL && rule.kind == RS_RULE_SIMPLE)
    *out_since = machine.first_use[rule.cfa_register];
  return rule;
}
