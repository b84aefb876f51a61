#include "collector/runtimes/core/rs-searching-stepper.h"

#include "symbols/rs-location.h"

#define WORD sizeof (guint64)
#define MAX_FRAME_SIZE 8192
#define CHECKED_CALLERS 4

static gboolean
locate (const RsUnwindInput *input, guint64 address, RsLocation *out_location)
{
  return rs_address_space_locate (input->space, address, input->time_ns, out_location);
}

static gboolean
owns (RsFrameStepper *stepper, const RsUnwindInput *input, guint64 pc)
{
  RsLocation location;

  return locate (input, pc, &location) && location.module == NULL;
}

static RsCallKind
find_call (const RsUnwindInput *input, guint64 return_address, RsLocation *out_location)
{
  guint64 operand;

  if (!locate (input, return_address, out_location) || out_location->module == NULL)
    return RS_CALL_NONE;
  return rs_location_decode_call (*out_location, &operand);
}

/* What an earlier call has left behind soon leads to a slot that has since been overwritten. */
static gboolean
callers_fit (RsStackMemory *memory, RsLocation location, guint64 stack_pointer)
{
  for (guint i = 0; i < CHECKED_CALLERS; i++)
    {
      guint64 return_address;
      RsUnwindRule rule;
      RsFde fde;

      if (!rs_module_find_fde (location.module, location.address - 1, &fde))
        return i > 0;
      rule = rs_unwind_rule_from_fde (&fde, location.address - 1, NULL);
      if (rule.kind != RS_RULE_SIMPLE || rule.cfa_register != RS_REGISTER_SP)
        break;
      stack_pointer += rule.cfa_offset;
      if (!rs_stack_memory_read (memory, stack_pointer - rule.return_slot * WORD, &return_address))
        return FALSE;
      if (find_call (memory->input, return_address, &location) == RS_CALL_NONE)
        return i > 0 && (return_address == 0 || locate (memory->input, return_address, &location));
    }
  return TRUE;
}

/* With a link register, the return address lies in a frame record, which leads to those of the callers. */
static gboolean
records_fit (RsStackMemory *memory, guint64 record)
{
  guint64 outer, return_address;
  RsLocation location;

  for (guint i = 0; i < CHECKED_CALLERS; i++, record = outer)
    if (!rs_stack_memory_read (memory, record, &outer) || outer <= record
        || !rs_stack_memory_read (memory, outer + WORD, &return_address)
        || find_call (memory->input, rs_strip_code_pointer (return_address), &location) == RS_CALL_NONE)
      return i > 1 && outer == 0;
  return TRUE;
}

/* Makes @registers the caller's if its stack pointer can be @cfa, or with a link register at least that. The
 * others that it saved are lost. */
static gboolean
try_caller (RsStackMemory *memory, guint64 cfa, RsRegisters *registers, RsLocation *out_caller)
{
  guint64 return_address, frame_pointer;
  RsCallKind call;

  if (cfa % RS_STACK_ALIGNMENT != 0 || !rs_stack_memory_read (memory, cfa - WORD, &return_address))
    return FALSE;
  return_address = rs_strip_code_pointer (return_address);
  call = find_call (memory->input, return_address, out_caller);
  if ((call != RS_CALL_INDIRECT && call != RS_CALL_THROUGH_SLOT)
      || !(RS_HAS_LINK_REGISTER ? records_fit (memory, cfa - RS_FRAME_RECORD_SIZE)
                                : callers_fit (memory, *out_caller, cfa)))
    return FALSE;
  registers->known = 0;
  rs_registers_set (registers, RS_REGISTER_PC, return_address);
  rs_registers_set (registers, RS_REGISTER_SP, cfa);
  if (RS_HAS_LINK_REGISTER && rs_stack_memory_read (memory, cfa - RS_FRAME_RECORD_SIZE, &frame_pointer))
    rs_registers_set (registers, RS_REGISTER_FP, frame_pointer);
  return TRUE;
}

static gboolean
step_by_loop_rule (RsSearchingStepper *self, RsStackMemory *memory, RsRegisters *registers)
{
  RsRegisters stepped = *registers;
  RsLocation caller;

  if (self->loop_callers == NULL || !rs_registers_has (registers, self->loop_rule.cfa_register)
      || !try_caller (memory, registers->value[self->loop_rule.cfa_register] + self->loop_rule.cfa_offset,
                      &stepped, &caller)
      || caller.module != self->module)
    return FALSE;
  *registers = stepped;
  g_hash_table_add (self->loop_callers, GSIZE_TO_POINTER (registers->value[RS_REGISTER_PC]));
  return TRUE;
}

static void
restore_frame_pointer (RsStackMemory *memory, guint64 frame_pointer, RsRegisters *caller)
{
  guint64 next;

  for (; frame_pointer < caller->value[RS_REGISTER_SP]; frame_pointer = next)
    if (!rs_stack_memory_read (memory, frame_pointer, &next) || next <= frame_pointer)
      return;
  rs_registers_set (caller, RS_REGISTER_FP, frame_pointer);
}

static gboolean
step (RsFrameStepper *stepper, RsStackMemory *memory, RsRegisters *registers, gboolean after_call,
      gconstpointer *out_note)
{
  RsSearchingStepper *self = (RsSearchingStepper *) stepper;
  const RsRegisters callee = *registers;
  RsLocation caller = { self->module };
  gboolean is_found = step_by_loop_rule (self, memory, registers);

  for (guint64 size = WORD; !is_found && size <= MAX_FRAME_SIZE; size += WORD)
    is_found = try_caller (memory, callee.value[RS_REGISTER_SP] + size, registers, &caller);
  if (!is_found)
    return FALSE;
  if (self->keeps_frame_pointer && caller.module == self->module
      && rs_registers_has (&callee, RS_REGISTER_FP))
    restore_frame_pointer (memory, callee.value[RS_REGISTER_FP], registers);

  /* Code in the loop's frame pushes more while it leaves for the interpreter. */
  if (self->loop_callers != NULL
      && g_hash_table_contains (self->loop_callers, GSIZE_TO_POINTER (registers->value[RS_REGISTER_PC])))
    *out_note = &self->loop_rule;
  else if (caller.module == self->module || g_str_has_prefix (rs_module_get_name (caller.module), "libpcre"))
    *out_note = self;
  return TRUE;
}

void
rs_searching_stepper_init (RsSearchingStepper *self, RsModule *module)
{
  *self = (RsSearchingStepper){ { .owns = owns, .is_return_address = owns, .step = step }, module };
}

void
rs_searching_stepper_clear (RsSearchingStepper *self)
{
  g_clear_pointer (&self->loop_callers, g_hash_table_unref);
}

void
rs_searching_stepper_set_loop (RsSearchingStepper *self, guint64 address)
{
  RsFde fde;

  if (!rs_module_find_fde (self->module, address, &fde))
    return;
  self->loop_rule = rs_unwind_rule_from_fde (&fde, fde.start + (fde.end - fde.start) / 2, NULL);
  if (self->loop_rule.kind == RS_RULE_SIMPLE)
    self->loop_callers = g_hash_table_new (NULL, NULL);
}
