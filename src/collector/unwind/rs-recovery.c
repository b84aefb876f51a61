#include "collector/unwind/rs-recovery.h"

#include "collector/unwind/rs-frame-stepper.h"

#define WORD sizeof (guint64)
#define CHECKED_CALLERS 32
#define MAX_TAIL_CALLS 2
#define MAX_JUMPS 256

typedef struct
{
  RsStackMemory *memory;
  RsModule *module; /* Of the called function. */
  RsFde function;
  guint jumps_left;
} Callee;

/* Whether a function or a PLT entry starts at @address. */
static gboolean
is_entry (RsModule *module, guint64 address)
{
  guint64 slot;
  RsFde fde;

  return (rs_module_find_fde (module, address, &fde) && fde.start == address)
         || (address % WORD == 0
             && rs_isa_decode_plt_entry (rs_location_get_code ((RsLocation){ module, address }), address,
                                         &slot));
}

gboolean
rs_recovery_read_slot (RsStackMemory *memory, guint64 slot, RsLocation *out_target, guint64 *out_bias)
{
  const RsUnwindInput *input = memory->input;
  guint64 address;

  if (input->read == NULL || input->read (slot, &address, WORD, input->user_data) != WORD)
    return FALSE;
  address = rs_strip_code_pointer (address);
  if (!rs_address_space_locate (input->space, address, input->time_ns, out_target))
    return FALSE;
  *out_bias = address - out_target->address;
  return out_target->module != NULL;
}

static RsLink follow (Callee *callee, RsLocation target, guint64 bias, guint tail_calls);

static RsLink
follow_slot (Callee *callee, guint64 slot, guint tail_calls)
{
  RsLocation target;
  guint64 bias;

  return rs_recovery_read_slot (callee->memory, slot, &target, &bias)
             ? follow (callee, target, bias, tail_calls)
             : RS_LINK_POSSIBLE;
}

/* Whether execution gets from @target to the callee without another call. */
static RsLink
follow (Callee *callee, RsLocation target, guint64 bias, guint tail_calls)
{
  guint64 next;
  gsize offset = 0;
  RsSlice code;
  RsFde fde;
  RsLink link;

  if (target.module == callee->module && target.address >= callee->function.start
      && target.address < callee->function.end)
    return RS_LINK_PROVED;
  if (tail_calls > MAX_TAIL_CALLS || callee->jumps_left == 0)
    return RS_LINK_POSSIBLE;
  callee->jumps_left--;
  if (rs_isa_decode_plt_entry (rs_location_get_code (target), target.address, &next))
    return follow_slot (callee, bias + next, tail_calls);
  if (!rs_module_find_fde (target.module, target.address, &fde))
    return RS_LINK_POSSIBLE;

  code = rs_get_code_between (target.module, fde.start, fde.end);
  link = rs_isa_has_indirect_jump (code) ? RS_LINK_POSSIBLE : RS_LINK_REFUTED;
  while (link != RS_LINK_PROVED && rs_isa_next_jump (code, fde.start, &offset, &next))
    if ((next < fde.start || next >= fde.end) && is_entry (target.module, next))
      {
        RsLink onward = follow (callee, (RsLocation){ target.module, next }, bias, tail_calls + 1);

        link = MAX (link, onward);
      }
  return link;
}

RsLink
rs_recovery_check_link (const RsRecovery *recovery, guint64 return_address, RsLocation location)
{
  RsStackMemory *memory = recovery->memory;
  Callee callee = { memory, location.module, .jumps_left = MAX_JUMPS };
  RsLocation caller;
  guint64 operand, bias;

  if (!rs_address_space_locate (memory->input->space, return_address, memory->input->time_ns, &caller)
      && !rs_frame_stepper_owns (memory->input, return_address))
    return RS_LINK_REFUTED;
  if (caller.module == NULL)
    return rs_generated_code_is_return_address (recovery->generated_code, memory->input, return_address)
               ? RS_LINK_POSSIBLE
               : RS_LINK_REFUTED;
  /* A traced function returns to libringside, wherever it was called from. */
  if (location.module == NULL || rs_module_is_recorder (caller.module)
      || rs_module_is_recorder (location.module)
      || !rs_module_find_fde (location.module, location.address, &callee.function))
    return RS_LINK_POSSIBLE;
  bias = return_address - caller.address;
  switch (rs_location_decode_call (caller, &operand))
    {
    case RS_CALL_DIRECT:
      return follow (&callee, (RsLocation){ caller.module, operand }, bias, 0);
    case RS_CALL_THROUGH_SLOT:
      return follow_slot (&callee, bias + operand, 0);
    case RS_CALL_INDIRECT:
      return RS_LINK_POSSIBLE;
    default:
      /* Only the kernel and makecontext () enter a function without a call. */
      return rs_isa_is_sigreturn (rs_location_get_code (caller)) || is_entry (caller.module, caller.address)
                 ? RS_LINK_POSSIBLE
                 : RS_LINK_REFUTED;
    }
}

/* Frames left by earlier calls may still form a chain, but it ends in a return address that a later call has
 * overwritten, and that one does not lead to its supposed callee. */
gboolean
rs_recovery_callers_fit (const RsRecovery *recovery, guint64 frame_pointer)
{
  RsStackMemory *memory = recovery->memory;
  RsTrialFrame callers[CHECKED_CALLERS];
  RsRegisters registers = { 0 };
  guint64 value;
  guint n_callers;

  if (!rs_stack_memory_read (memory, frame_pointer, &value))
    return FALSE;
  rs_registers_set (&registers, RS_REGISTER_FP, value);
  if (!rs_stack_memory_read (memory, frame_pointer + WORD, &value))
    return FALSE;
  rs_registers_set (&registers, RS_REGISTER_PC, rs_strip_code_pointer (value));
  rs_registers_set (&registers, RS_REGISTER_SP, frame_pointer + RS_FRAME_RECORD_SIZE);

  n_callers = recovery->trial_walk (registers, callers, G_N_ELEMENTS (callers), recovery->user_data);
  for (guint i = 1; i < n_callers; i++)
    if (rs_recovery_check_link (recovery, callers[i].return_address, callers[i - 1].location)
        == RS_LINK_REFUTED)
      return FALSE;
  return n_callers > 0;
}
