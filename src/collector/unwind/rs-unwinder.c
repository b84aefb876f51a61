#include "collector/unwind/rs-unwinder.h"

#include "collector/unwind/rs-code-follower.h"
#include "collector/unwind/rs-frame-stepper.h"
#include "collector/unwind/rs-generated-code.h"
#include "collector/unwind/rs-libunwind-step.h"
#include "collector/unwind/rs-recovery.h"
#include "model/profile/rs-placeholders.h"
#include "symbols/rs-location.h"

#define WORD sizeof (guint64)
/* The slots of a frame record that ends at the CFA. */
#define RETURN_SLOT 1
#define FRAME_POINTER_SLOT 2
#define RULE_CACHE_BITS 14
/* As many as the largest copy of a stack can hold. */
#define MAX_FRAMES (1 << 20)
#define MAX_LIBUNWIND_STEPS 16384
#define MAX_STACK_SWITCHES 64
#define MAX_ENTRY_CODE 128
#define MAX_UNSEEN_FRAME (1 << 20)
#define LEAST_DEEP_FRAMES 256
#define APPENDED_BITS 7

typedef struct
{
  RsLocation location;
  RsUnwindRule rule;
} CachedRule;

struct RsUnwinder
{
  RsWalk walk;
  RsWalkFrame *frames;
  guint capacity;
  RsLibunwindStepper *libunwind_stepper; /* Made when it is first needed. */
  RsGeneratedCode *generated_code;
  RsCodeFollower *code_follower;
  RsStackMemory memory;
  CachedRule rules[1 << RULE_CACHE_BITS];
};

/* A walk in progress. */
typedef struct
{
  RsUnwinder *unwinder;
  RsRegisters registers;
  RsWalkFrame frame;
  gboolean after_call;
  gboolean by_frame_pointer; /* The last step had no CFI. With a link register, SP is then a lower bound. */
  gboolean may_recover;
  guint n_libunwind_steps;
  guint n_stack_switches;
  RsWalkEnd end;
} Walker;

RsUnwinder *
rs_unwinder_new (void)
{
  RsUnwinder *self = g_new0 (RsUnwinder, 1);

  self->generated_code = rs_generated_code_new ();
  self->code_follower = rs_code_follower_new ();
  return self;
}

void
rs_unwinder_free (RsUnwinder *self)
{
  g_clear_pointer (&self->libunwind_stepper, rs_libunwind_stepper_free);
  rs_generated_code_free (self->generated_code);
  rs_code_follower_free (self->code_follower);
  g_free (self->frames);
  g_free (self);
}

/* ---- Rules ---- */

/* The loader's first instructions have no CFI. */
static gboolean
is_entry_code (RsLocation location)
{
  guint64 entry = rs_module_get_elf (location.module)->entry;
  RsFde fde;

  if (entry == 0 || location.address - entry >= MAX_ENTRY_CODE)
    return FALSE;
  for (guint64 address = entry; address < location.address; address++)
    if (rs_module_find_fde (location.module, address, &fde))
      return FALSE;
  return TRUE;
}

/* For code whose frame size is known but not its CFI, so that its caller's other registers are lost. */
static RsUnwindRule
make_plain_rule (RsRegister cfa_register, int cfa_offset, RsFrameSlot frame_pointer_slot)
{
  RsUnwindRule rule = { cfa_offset, RS_RULE_SIMPLE, cfa_register, RETURN_SLOT };

  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    rule.slots[i] = i == 0 ? frame_pointer_slot : RS_SLOT_LOST;
  return rule;
}

static RsUnwindRule
make_go_rule (const RsGoFunction *function)
{
  RsUnwindRule rule = make_plain_rule (
      RS_REGISTER_SP, (int) ((guint) function->frame_size + RS_CALL_PUSH_SIZE), RS_SLOT_LOST);

  /* It saves a link register at the bottom of its frame. */
  if (RS_HAS_LINK_REGISTER)
    rule.return_slot = function->frame_size / WORD;
  if (function->is_root)
    rule.kind = RS_RULE_ROOT;
  else if (function->frame_size < 0)
    rule.kind = RS_RULE_BROKEN;
  return rule;
}

static RsUnwindRule
make_rule (RsLocation location)
{
  RsGoFunction go_function;
  RsFde fde;

  /* A program may block on a page fault at its very first instruction, before its CFI marks the root. */
  if (location.address == rs_module_get_elf (location.module)->entry
      && rs_elf_find_segment (rs_module_get_elf (location.module), PT_INTERP) != NULL)
    return (RsUnwindRule){ .kind = RS_RULE_ROOT };
  if (rs_module_find_go_function (location.module, location.address, &go_function))
    return make_go_rule (&go_function);

  if (rs_module_find_fde (location.module, location.address, &fde))
    return rs_unwind_rule_from_fde (&fde, location.address, NULL);
  return (RsUnwindRule){ .kind = is_entry_code (location) ? RS_RULE_ROOT : RS_RULE_MISSING };
}

static inline RsUnwindRule
get_rule (RsUnwinder *self, RsLocation location)
{
  CachedRule *cached = &self->rules[rs_location_hash (location) >> (64 - RULE_CACHE_BITS)];

  if (location.module == NULL)
    return (RsUnwindRule){ .kind = RS_RULE_MISSING };
  if (G_UNLIKELY (cached->location.module != location.module || cached->location.address != location.address))
    *cached = (CachedRule){ location, make_rule (location) };
  return cached->rule;
}

/* ---- Steps. Each turns the registers into the caller's, or says why the walk ends. ---- */

static gboolean
stop (Walker *walker, RsWalkEnd end)
{
  walker->end = end;
  return FALSE;
}

static guint trial_walk (RsRegisters registers, RsTrialFrame *out_frames, guint max_frames,
                         gpointer user_data);

static inline void
add_frame (RsUnwinder *self, RsWalkFrame frame)
{
  if (G_UNLIKELY (self->walk.n_frames == self->capacity))
    {
      self->capacity = MAX (self->capacity * 2, 256);
      self->walk.frames = self->frames = g_renew (RsWalkFrame, self->frames, self->capacity);
    }
  self->frames[self->walk.n_frames++] = frame;
}

static RsUnwindRule
find_rule (RsLocation location, gpointer user_data)
{
  return get_rule (user_data, location);
}

static RsRecovery
make_recovery (RsUnwinder *self)
{
  return (RsRecovery){ &self->memory, self->generated_code, trial_walk, find_rule, self };
}

/* A frame is complete at a call or a system call. Elsewhere, the function may be in its prologue or epilogue.
 */
static gboolean
has_whole_frame (const Walker *walker)
{
  RsLocation before = { walker->frame.location.module, walker->frame.location.address - RS_ISA_SYSCALL_SIZE };

  return walker->after_call || rs_isa_is_syscall (rs_location_get_code (before));
}

static gboolean
recover_cfa_register (Walker *walker, RsUnwindRule rule)
{
  RsRecovery recovery = make_recovery (walker->unwinder);
  guint64 frame_pointer;

  if (!walker->may_recover || rule.cfa_register != RS_REGISTER_FP || !rs_unwind_rule_has_record (&rule)
      || rule.cfa_offset != (gint64) (rule.slots[0] * WORD) || !has_whole_frame (walker)
      || !rs_recover_frame_pointer (&recovery, &walker->frame, &frame_pointer))
    return FALSE;
  rs_registers_set (&walker->registers, RS_REGISTER_FP, frame_pointer);
  return TRUE;
}

static gboolean step_over_hidden_caller (Walker *walker, guint64 cfa);

static inline gboolean
step_by_rule (Walker *walker, RsUnwindRule rule)
{
  gboolean is_leaf = RS_HAS_LINK_REGISTER && rule.return_slot == RS_SLOT_UNCHANGED;
  RsStackMemory *memory = &walker->unwinder->memory;
  RsRegisters *registers = &walker->registers;
  guint64 known = RS_REGISTER_BIT (RS_REGISTER_PC) | RS_REGISTER_BIT (RS_REGISTER_SP);
  guint64 cfa;

  if (G_UNLIKELY (!rs_registers_has (registers, rule.cfa_register)) && !recover_cfa_register (walker, rule))
    return stop (walker, RS_WALK_UNKNOWN_REGISTER);
  cfa = registers->value[rule.cfa_register] + rule.cfa_offset;
  /* A leaf need not move the stack pointer, but no second one can follow it. */
  if (is_leaf ? cfa < walker->frame.stack_pointer : cfa <= walker->frame.stack_pointer)
    return stop (walker, RS_WALK_NO_PROGRESS);
  if (is_leaf && !rs_registers_has (registers, RS_REGISTER_RA))
    return step_over_hidden_caller (walker, cfa);

  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    {
      RsRegister which = rs_callee_saved_registers[i];
      guint64 address = cfa - rule.slots[i] * WORD;

      if (rule.slots[i] == RS_SLOT_LOST)
        continue;
      if (rule.slots[i] != RS_SLOT_UNCHANGED
          && rs_stack_memory_read (memory, address, &registers->value[which]))
        known |= RS_REGISTER_BIT (which);
      /* In an epilogue the CFI still names the slots of registers that were popped. */
      else if (rule.slots[i] == RS_SLOT_UNCHANGED || address < walker->frame.stack_pointer)
        known |= registers->known & RS_REGISTER_BIT (which);
    }
  walker->after_call = TRUE;
  registers->known = known;
  registers->value[RS_REGISTER_SP] = cfa;
  if (is_leaf)
    registers->value[RS_REGISTER_PC] = registers->value[RS_REGISTER_RA];
  else if (!rs_stack_memory_read (memory, cfa - rule.return_slot * WORD, &registers->value[RS_REGISTER_PC]))
    return stop (walker, RS_WALK_NO_MEMORY);
  registers->value[RS_REGISTER_PC] = rs_strip_code_pointer (registers->value[RS_REGISTER_PC]);
  return TRUE;
}

/* For a leaf whose link register is not known. It adds the leaf's frame, and steps from its caller's. */
static gboolean
step_over_hidden_caller (Walker *walker, guint64 cfa)
{
  RsRecovery recovery = make_recovery (walker->unwinder);
  RsRecoveredCaller caller;

  if (!walker->may_recover || walker->unwinder->walk.n_frames > 1
      || !rs_recover_caller (&recovery, walker->frame.location, cfa, &caller))
    return stop (walker, RS_WALK_UNKNOWN_REGISTER);
  add_frame (walker->unwinder, walker->frame);
  walker->frame = (RsWalkFrame){ caller.location, cfa };
  walker->after_call = TRUE;
  walker->registers.known = 0;
  rs_registers_set (&walker->registers, RS_REGISTER_SP, cfa);
  if (caller.rule.cfa_register == RS_REGISTER_FP)
    rs_registers_set (&walker->registers, RS_REGISTER_FP, caller.frame_pointer);
  return step_by_rule (walker, caller.rule);
}

static gboolean
check_progress (Walker *walker, gboolean may_switch)
{
  if (walker->registers.value[RS_REGISTER_SP] > walker->frame.stack_pointer)
    return TRUE;
  return (may_switch && ++walker->n_stack_switches <= MAX_STACK_SWITCHES)
         || stop (walker, RS_WALK_NO_PROGRESS);
}

static gboolean
step_by_libunwind (Walker *walker, RsRuleKind kind)
{
  RsUnwinder *unwinder = walker->unwinder;
  gboolean was_interrupted = !walker->after_call;
  RsWalkEnd failure;

  if (++walker->n_libunwind_steps > MAX_LIBUNWIND_STEPS)
    return stop (walker, RS_WALK_BAD_RULE);
  if (unwinder->libunwind_stepper == NULL)
    unwinder->libunwind_stepper = rs_libunwind_stepper_new ();
  if (!rs_libunwind_stepper_step (unwinder->libunwind_stepper, &unwinder->memory, walker->frame.location,
                                  walker->registers.value[RS_REGISTER_PC] - walker->after_call,
                                  &walker->registers, &failure))
    return stop (walker, failure);
  walker->after_call = kind != RS_RULE_SIGNAL;
  walker->registers.value[RS_REGISTER_PC] = rs_strip_code_pointer (walker->registers.value[RS_REGISTER_PC]);
  /* Unless the step returned by it, the link register may still be the caller's, as after a system call's
   * gate. */
  if (RS_HAS_LINK_REGISTER && walker->after_call
      && rs_strip_code_pointer (walker->registers.value[RS_REGISTER_RA])
             == walker->registers.value[RS_REGISTER_PC])
    walker->registers.known &= ~RS_REGISTER_BIT (RS_REGISTER_RA);
  if (kind == RS_RULE_TRAMPOLINE)
    {
      /* libunwind takes the CFA for the stack pointer, whatever the CFI says. */
      walker->registers.value[RS_REGISTER_SP] = walker->frame.stack_pointer;
      return TRUE;
    }
  /* A signal handler may run on an alternate stack, and vfork () or longjmp () may be interrupted while they
   * switch stacks. */
  return check_progress (walker, kind == RS_RULE_SIGNAL || was_interrupted);
}

/* The sigreturn trampolines of musl and Go have no CFI for the kernel's frame. */
static gboolean
step_over_signal_frame (Walker *walker)
{
  guint64 start = walker->frame.stack_pointer + RS_SIGNAL_CONTEXT_OFFSET;
  guint64 saved[RS_SIGNAL_CONTEXT_SIZE / WORD];

  for (gsize i = 0; i < G_N_ELEMENTS (saved); i++)
    if (!rs_stack_memory_read (&walker->unwinder->memory, start + i * WORD, &saved[i]))
      return stop (walker, RS_WALK_NO_MEMORY);
  walker->registers = rs_registers_from_signal_context (saved);
  walker->after_call = FALSE;
  return check_progress (walker, TRUE);
}

/* Code that builds frames by hand, as V8 does to leave optimized code, returns to the start of a routine. */
static gboolean
is_continuation (const Walker *walker, RsLocation caller)
{
  RsSymbol symbol;
  RsFde fde;

  return caller.module == walker->frame.location.module
         && rs_module_is_interpreter_at (caller.module, caller.address)
         && !rs_module_find_fde (caller.module, caller.address, &fde)
         && rs_module_find_symbol (caller.module, caller.address, &symbol) && symbol.start == caller.address;
}

/* A step without CFI may have read any word, so it counts only if that word is a return address. */
static gboolean
check_caller (Walker *walker)
{
  const RsUnwindInput *input = walker->unwinder->memory.input;
  guint64 pc = walker->registers.value[RS_REGISTER_PC], operand;
  RsLocation caller;
  gboolean is_caller;

  if (!rs_address_space_locate (input->space, pc, input->time_ns, &caller))
    return stop (walker, RS_WALK_UNMAPPED);
  if (caller.module == NULL)
    is_caller = rs_generated_code_is_return_address (walker->unwinder->generated_code, input, pc);
  else
    is_caller = rs_location_decode_call (caller, &operand) != RS_CALL_NONE
                || rs_isa_is_sigreturn (rs_location_get_code (caller));
  if (!is_caller && caller.module != NULL && is_continuation (walker, caller))
    {
      walker->after_call = FALSE;
      return TRUE;
    }
  return is_caller || stop (walker, RS_WALK_NO_RULE);
}

static gboolean
step_by_frame_pointer (Walker *walker)
{
  int frameless_offset = walker->after_call ? -1 : rs_find_frameless_cfa_offset (walker->frame.location);
  RsUnwindRule rule = { frameless_offset, RS_RULE_SIMPLE, RS_REGISTER_SP, RS_CALL_PUSH_SIZE / WORD };
  guint64 frame_pointer = walker->registers.value[RS_REGISTER_FP];

  if (frameless_offset < 0)
    {
      if (!rs_registers_has (&walker->registers, RS_REGISTER_FP))
        return stop (walker, RS_WALK_UNKNOWN_REGISTER);
      if (frame_pointer == 0 && walker->by_frame_pointer)
        return stop (walker, RS_WALK_ROOT);
      if (frame_pointer % WORD != 0 || frame_pointer < walker->frame.stack_pointer)
        return stop (walker, RS_WALK_NO_RULE);
      rule = make_plain_rule (RS_REGISTER_FP, RS_FRAME_RECORD_SIZE, FRAME_POINTER_SLOT);
    }
  if (!step_by_rule (walker, rule))
    return stop (walker, RS_WALK_NO_RULE);
  walker->by_frame_pointer = TRUE;
  return check_caller (walker);
}

static gboolean
step_over_generated_code (Walker *walker)
{
  RsStackMemory *memory = &walker->unwinder->memory;
  RsFrameStepper *stepper = memory->input->stepper;
  gboolean after_call = walker->after_call;

  if (!rs_frame_stepper_owns (memory->input, walker->registers.value[RS_REGISTER_PC]))
    return step_by_frame_pointer (walker);
  walker->by_frame_pointer = RS_HAS_LINK_REGISTER;
  walker->after_call = TRUE;
  if (!stepper->step (stepper, memory, &walker->registers, after_call, &walker->frame.note))
    return stop (walker, RS_WALK_NO_RULE);
  walker->registers.value[RS_REGISTER_PC] = rs_strip_code_pointer (walker->registers.value[RS_REGISTER_PC]);
  if (RS_HAS_LINK_REGISTER)
    walker->registers.known &= ~RS_REGISTER_BIT (RS_REGISTER_RA);
  /* Code that was interrupted may hold its return address in a register, and nothing on the stack. */
  return !after_call || check_progress (walker, FALSE);
}

/* The bottom of a coroutine's stack is an address that no call returns to: the first instruction of a
 * function, or a place in code that was written by hand. */
static gboolean
is_sentinel_return (RsLocation return_address)
{
  guint64 operand;
  RsFde fde;

  return return_address.module != NULL && rs_location_decode_call (return_address, &operand) == RS_CALL_NONE
         && (!rs_module_find_fde (return_address.module, return_address.address, &fde)
             || fde.start == return_address.address);
}

static gboolean
step_by_instructions (Walker *walker, RsLocation next)
{
  RsUnwindRule rule = rs_code_follower_find_rule (walker->unwinder->code_follower, next, walker->after_call);

  if (rule.kind == RS_RULE_MISSING)
    return step_by_frame_pointer (walker);
  if (rule.kind == RS_RULE_ROOT)
    return stop (walker, RS_WALK_ROOT);
  walker->by_frame_pointer = FALSE;
  return step_by_rule (walker, rule) && check_caller (walker);
}

static gboolean
step_without_rule (Walker *walker)
{
  RsLocation next = { walker->frame.location.module, walker->frame.location.address + walker->after_call };

  /* Where instructions have one size, a thread may be seen to have begun that trampoline. */
  if (rs_isa_is_sigreturn (rs_location_get_code (next))
      || (RS_CODE_ALIGNMENT > 1 && !walker->after_call
          && rs_isa_is_sigreturn (
              rs_location_get_code ((RsLocation){ next.module, next.address - RS_CODE_ALIGNMENT }))))
    {
      walker->frame.location = next;
      return step_over_signal_frame (walker);
    }
  if (walker->after_call && is_sentinel_return (next))
    {
      walker->frame.location = next;
      return stop (walker, RS_WALK_ROOT);
    }
  if (next.module == NULL)
    return step_over_generated_code (walker);
  return rs_code_map_suits (rs_module_get_elf (next.module)) ? step_by_instructions (walker, next)
                                                             : step_by_frame_pointer (walker);
}

/* With a link register a frame record may lie anywhere in its frame, so a step by the frame pointer does not
 * tell where the caller's frame begins. The caller's own record does. */
static gboolean
step_from_lower_bound (Walker *walker, RsUnwindRule rule)
{
  RsRegisters *registers = &walker->registers;
  guint64 stack_pointer = registers->value[RS_REGISTER_FP] + rule.slots[0] * WORD - rule.cfa_offset;

  walker->by_frame_pointer = FALSE;
  if (rule.cfa_register == RS_REGISTER_SP && rs_unwind_rule_has_record (&rule)
      && rs_registers_has (registers, RS_REGISTER_FP)
      && stack_pointer - walker->frame.stack_pointer < MAX_UNSEEN_FRAME
      && stack_pointer % RS_STACK_ALIGNMENT == 0)
    registers->value[RS_REGISTER_SP] = walker->frame.stack_pointer = stack_pointer;
  return step_by_rule (walker, rule)
         && (walker->registers.value[RS_REGISTER_PC] == 0 || check_caller (walker));
}

static inline gboolean
step (Walker *walker)
{
  RsUnwindRule rule = get_rule (walker->unwinder, walker->frame.location);

  if (G_UNLIKELY (rule.kind == RS_RULE_MISSING))
    return step_without_rule (walker);
  if (RS_HAS_LINK_REGISTER && walker->by_frame_pointer && rule.kind == RS_RULE_SIMPLE)
    return step_from_lower_bound (walker, rule);
  walker->by_frame_pointer = FALSE;
  if (G_LIKELY (rule.kind == RS_RULE_SIMPLE))
    return step_by_rule (walker, rule);
  if (rule.kind == RS_RULE_COMPLEX || rule.kind == RS_RULE_SIGNAL || rule.kind == RS_RULE_TRAMPOLINE)
    return step_by_libunwind (walker, rule.kind);
  return stop (walker, rule.kind == RS_RULE_ROOT ? RS_WALK_ROOT : RS_WALK_BAD_RULE);
}

/* Locates the frame that the registers describe. */
static inline gboolean
enter_frame (Walker *walker)
{
  const RsUnwindInput *input = walker->unwinder->memory.input;
  guint64 pc = walker->registers.value[RS_REGISTER_PC];

  walker->frame.stack_pointer = walker->registers.value[RS_REGISTER_SP];
  walker->frame.note = NULL;
  if (G_LIKELY (rs_address_space_locate (input->space, pc - walker->after_call, input->time_ns,
                                         &walker->frame.location)))
    return TRUE;
  /* A code cache grows all the time, and its mappings may not have been read since. */
  return rs_frame_stepper_owns (input, pc)
         || stop (walker, pc == 0 && walker->after_call ? RS_WALK_ROOT : RS_WALK_UNMAPPED);
}

/* An RsTrialWalkFunc. It stops at a signal frame, whose caller made no call that could be checked. */
static guint
trial_walk (RsRegisters registers, RsTrialFrame *out_frames, guint max_frames, gpointer user_data)
{
  Walker walker = { user_data, registers, .after_call = TRUE, .by_frame_pointer = RS_HAS_LINK_REGISTER };
  guint n_frames = 0;

  while (n_frames < max_frames && walker.after_call)
    {
      if (!enter_frame (&walker))
        return walker.end == RS_WALK_ROOT ? n_frames : 0;
      out_frames[n_frames++] =
          (RsTrialFrame){ walker.frame.location, walker.registers.value[RS_REGISTER_PC] };
      if (!step (&walker))
        return walker.end == RS_WALK_ROOT || walker.end == RS_WALK_NO_RULE ? n_frames : 0;
    }
  return n_frames;
}

const RsWalk *
rs_unwinder_walk (RsUnwinder *self, const RsUnwindInput *input)
{
  Walker walker = { self, input->registers, .after_call = input->after_call != FALSE, .may_recover = TRUE,
                    .end = RS_WALK_NO_MEMORY };
  gboolean goes_on = TRUE;

  rs_stack_memory_reset (&self->memory, input);
  self->walk =
      (RsWalk){ self->frames, .space = input->space, .time_ns = input->time_ns, .chain = input->chain };
  if (input->n_areas > 0)
    self->walk.copied_stack = input->areas[0];
  while (goes_on && self->walk.n_frames < MAX_FRAMES && enter_frame (&walker))
    {
      goes_on = step (&walker);
      add_frame (self, walker.frame);
    }
  if (self->walk.n_frames == 0)
    {
      add_frame (self, walker.frame);
      walker.end = RS_WALK_UNMAPPED;
    }
  self->walk.end = walker.end;
  return &self->walk;
}

static gboolean
is_in_recorder (const RsWalkFrame *frame)
{
  return frame->location.module != NULL && rs_module_is_recorder (frame->location.module);
}

/* @n_left counts the script frames that are not on the stack yet. */
static RsStackIndex
append_hosted (const RsWalk *walk, guint host, guint *n_left, RsBuilder *builder, RsStackIndex stack)
{
  while (*n_left > 0 && walk->script_frames[*n_left - 1].host >= host)
    stack = rs_builder_intern_stack (builder, stack, walk->script_frames[--*n_left].frame);
  return stack;
}

static gboolean
is_replaced (const RsWalk *walk, guint host, guint n_left)
{
  const RsScriptFrame *next = n_left > 0 ? &walk->script_frames[n_left - 1] : NULL;

  return walk->frames[host].note != NULL || (next != NULL && next->host == host && next->replaces_host);
}

/* What a native frame added to a stack, further out in the same walk. */
typedef struct
{
  RsLocation location;
  RsStackIndex before, after;
} Appended;

static RsStackIndex
append_again (RsBuilder *builder, const RsStackTable *stacks, RsStackIndex stack, RsStackIndex before,
              RsStackIndex after)
{
  if (after == before)
    return stack;
  stack = append_again (builder, stacks, stack, before, stacks->prefix[after]);
  return rs_builder_intern_stack (builder, stack, stacks->frame[after]);
}

/* A recursion has the same few places over and over, and would push all else out of the symbolizer's cache.
 */
static RsStackIndex
append_native (const RsWalk *walk, guint index, RsSymbolizer *symbolizer, RsStackIndex stack,
               Appended *recent)
{
  RsLocation location = walk->frames[index].location;
  Appended *known = &recent[rs_location_hash (location) >> (64 - APPENDED_BITS)];

  if (location.module != NULL && known->location.module == location.module
      && known->location.address == location.address)
    {
      RsBuilder *builder = rs_symbolizer_get_builder (symbolizer);

      return append_again (builder, &rs_builder_peek (builder)->stacks, stack, known->before, known->after);
    }
  *known = (Appended){ location, stack,
                       rs_symbolizer_append (symbolizer, stack, walk->space, walk->time_ns, location) };
  return known->after;
}

RsStackIndex
rs_walk_intern_steps (const RsWalk *walk, RsSymbolizer *symbolizer, RsStackIndex *out_callers)
{
  RsBuilder *builder = rs_symbolizer_get_builder (symbolizer);
  RsStackIndex stack = RS_NONE;
  guint n_left = walk->n_script_frames;
  Appended recent[1 << APPENDED_BITS];

  if (walk->n_frames >= LEAST_DEEP_FRAMES)
    memset (recent, 0, sizeof recent);
  if (walk->end != RS_WALK_ROOT)
    stack = rs_builder_intern_stack (
        builder, RS_NONE,
        rs_builder_intern_label (builder, rs_builder_intern_string (builder, RS_INCOMPLETE_LABEL, -1),
                                 RS_NONE));
  stack = append_hosted (walk, walk->n_frames, &n_left, builder, stack);
  for (guint i = walk->n_frames; i-- > 0;)
    {
      if (out_callers != NULL)
        out_callers[i] = stack;
      if (!is_replaced (walk, i, n_left)
          && (!is_in_recorder (&walk->frames[i]) || (i == 0 && stack == RS_NONE)))
        stack = walk->n_frames >= LEAST_DEEP_FRAMES
                    ? append_native (walk, i, symbolizer, stack, recent)
                    : rs_symbolizer_append (symbolizer, stack, walk->space, walk->time_ns,
                                            walk->frames[i].location);
      stack = append_hosted (walk, i, &n_left, builder, stack);
    }
  return stack;
}
