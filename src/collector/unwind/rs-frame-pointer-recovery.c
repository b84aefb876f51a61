#include "collector/unwind/rs-frame-pointer-recovery.h"

#include "collector/unwind/rs-frame-stepper.h"
#include "symbols/rs-location.h"

#define WORD sizeof (guint64)
#define MAX_PUSHED_ARGUMENTS 256
#define MAX_DYNAMIC_FRAME (1 << 20)
#define MAX_CANDIDATES 64
#define CHECKED_CALLERS 32
#define MAX_TAIL_CALLS 2
#define MAX_JUMPS 256

/* Whether a call leads to a given function. */
typedef enum
{
  LINK_REFUTED,
  LINK_POSSIBLE, /* Through a pointer whose value is gone. */
  LINK_PROVED,
} Link;

typedef struct
{
  RsStackMemory *memory;
  RsModule *module; /* Of the called function. */
  RsFde function;
  guint jumps_left;
} Callee;

static RsSlice
get_code (RsModule *module, guint64 start, guint64 end)
{
  return rs_slice_cut (rs_elf_get_loaded (rs_module_get_elf (module), start), 0, end - start);
}

/* Whether a function or a PLT entry starts at @address. */
static gboolean
is_entry (RsModule *module, guint64 address)
{
  guint64 slot;
  RsFde fde;

  return (rs_module_find_fde (module, address, &fde) && fde.start == address)
         || (address % WORD == 0
             && rs_isa_decode_plt_entry (get_code (module, address, G_MAXUINT64), address, &slot));
}

static Link follow (Callee *callee, RsLocation target, guint64 bias, guint tail_calls);

static Link
follow_slot (Callee *callee, guint64 slot, guint tail_calls)
{
  const RsUnwindInput *input = callee->memory->input;
  RsLocation target;
  guint64 address;

  if (input->read == NULL || input->read (slot, &address, WORD, input->user_data) != WORD
      || !rs_address_space_locate (input->space, address, input->time_ns, &target) || target.module == NULL)
    return LINK_POSSIBLE;
  return follow (callee, target, address - target.address, tail_calls);
}

/* Whether execution gets from @target to the callee without another call. */
static Link
follow (Callee *callee, RsLocation target, guint64 bias, guint tail_calls)
{
  guint64 next;
  gsize offset = 0;
  RsSlice code;
  RsFde fde;
  Link link;

  if (target.module == callee->module && target.address >= callee->function.start
      && target.address < callee->function.end)
    return LINK_PROVED;
  if (tail_calls > MAX_TAIL_CALLS || callee->jumps_left == 0)
    return LINK_POSSIBLE;
  callee->jumps_left--;
  if (rs_isa_decode_plt_entry (rs_location_get_code (target), target.address, &next))
    return follow_slot (callee, bias + next, tail_calls);
  if (!rs_module_find_fde (target.module, target.address, &fde))
    return LINK_POSSIBLE;

  code = get_code (target.module, fde.start, fde.end);
  link = rs_isa_has_indirect_jump (code) ? LINK_POSSIBLE : LINK_REFUTED;
  while (link != LINK_PROVED && rs_isa_next_jump (code, fde.start, &offset, &next))
    if ((next < fde.start || next >= fde.end) && is_entry (target.module, next))
      {
        Link onward = follow (callee, (RsLocation){ target.module, next }, bias, tail_calls + 1);

        link = MAX (link, onward);
      }
  return link;
}

/* Whether the call before @return_address led to the function at @location. */
static Link
check_link (const RsRecovery *recovery, guint64 return_address, RsLocation location)
{
  RsStackMemory *memory = recovery->memory;
  Callee callee = { memory, location.module, .jumps_left = MAX_JUMPS };
  RsLocation caller;
  guint64 operand, bias;

  if (!rs_address_space_locate (memory->input->space, return_address, memory->input->time_ns, &caller)
      && !rs_frame_stepper_owns (memory->input, return_address))
    return LINK_REFUTED;
  if (caller.module == NULL)
    return rs_generated_code_is_return_address (recovery->generated_code, memory->input, return_address)
               ? LINK_POSSIBLE
               : LINK_REFUTED;
  /* A traced function returns to libringside, wherever it was called from. */
  if (location.module == NULL || rs_module_is_recorder (caller.module)
      || rs_module_is_recorder (location.module)
      || !rs_module_find_fde (location.module, location.address, &callee.function))
    return LINK_POSSIBLE;
  bias = return_address - caller.address;
  switch (rs_location_decode_call (caller, &operand))
    {
    case RS_CALL_DIRECT:
      return follow (&callee, (RsLocation){ caller.module, operand }, bias, 0);
    case RS_CALL_THROUGH_SLOT:
      return follow_slot (&callee, bias + operand, 0);
    case RS_CALL_INDIRECT:
      return LINK_POSSIBLE;
    default:
      /* Only the kernel and makecontext () enter a function without a call. */
      return rs_isa_is_sigreturn (rs_location_get_code (caller)) || is_entry (caller.module, caller.address)
                 ? LINK_POSSIBLE
                 : LINK_REFUTED;
    }
}

/* Frames left by earlier calls may still form a chain, but it ends in a return address that a later call has
 * overwritten, and that one does not lead to its supposed callee. */
static gboolean
callers_fit (const RsRecovery *recovery, guint64 frame_pointer)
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
  rs_registers_set (&registers, RS_REGISTER_PC, value);
  rs_registers_set (&registers, RS_REGISTER_SP, frame_pointer + RS_FRAME_RECORD_SIZE);

  n_callers = recovery->trial_walk (registers, callers, G_N_ELEMENTS (callers), recovery->user_data);
  for (guint i = 1; i < n_callers; i++)
    if (check_link (recovery, callers[i].return_address, callers[i - 1].location) == LINK_REFUTED)
      return FALSE;
  return n_callers > 0;
}

/* The least distance from the stack pointer up to the frame record. */
static guint64
measure_frame (RsLocation location, gboolean *out_fixed)
{
  guint64 since = 0, size;
  guint pushed = 0;
  RsUnwindRule rule;
  RsFde fde;

  *out_fixed = FALSE;
  if (!rs_module_find_fde (location.module, location.address, &fde))
    return 0;
  rule = rs_unwind_rule_from_fde (&fde, location.address, &since);
  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    if (rule.slots[i] != RS_SLOT_LOST && rule.slots[i] > RS_FRAME_RECORD_SIZE / WORD)
      pushed++;
  /* A cold part of a function has its prologue elsewhere. */
  if (since <= fde.start)
    return pushed * WORD;
  size = rs_isa_measure_locals (get_code (location.module, since, fde.end), out_fixed);
  return size + pushed * WORD;
}

gboolean
rs_recover_frame_pointer (const RsRecovery *recovery, const RsWalkFrame *frame, guint64 *out_frame_pointer)
{
  gboolean fixed;
  guint64 least = frame->stack_pointer + measure_frame (frame->location, &fixed);
  guint64 first = (least + RS_STACK_ALIGNMENT - 1) / RS_STACK_ALIGNMENT * RS_STACK_ALIGNMENT;
  guint64 reach = fixed ? MAX_PUSHED_ARGUMENTS : MAX_DYNAMIC_FRAME;
  guint64 return_address;
  guint n_candidates = 0;

  for (guint64 distance = 0;
       distance <= reach && n_candidates < MAX_CANDIDATES
       && rs_stack_memory_read (recovery->memory, first + distance + WORD, &return_address);
       distance += RS_STACK_ALIGNMENT)
    {
      gboolean predicted = fixed && distance == 0;
      Link link = check_link (recovery, return_address, frame->location);

      if (link == LINK_REFUTED || (link == LINK_POSSIBLE && !predicted))
        continue;
      n_candidates++;
      if ((predicted && link == LINK_PROVED) || callers_fit (recovery, first + distance))
        {
          *out_frame_pointer = first + distance;
          return TRUE;
        }
    }
  return FALSE;
}
