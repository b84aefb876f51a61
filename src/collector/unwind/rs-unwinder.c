#include "collector/unwind/rs-unwinder.h"

#include <sys/ucontext.h>

#include "collector/unwind/rs-frame-pointer-recovery.h"
#include "collector/unwind/rs-hotspot-frames.h"
#include "collector/unwind/rs-libunwind-step.h"
#include "symbols/rs-x86.h"

#define WORD sizeof (guint64)
#define RULE_CACHE_BITS 14
/* As many as the largest copy of a stack can hold. */
#define MAX_FRAMES (1 << 20)
#define MAX_FULL_STEPS 16384
#define MAX_STACK_SWITCHES 64
#define MAX_ENTRY_CODE 128
/* What the JVM's interpreter puts between a compiled caller and its own frame: arguments and locals. */
#define MAX_INTERPRETER_GAP (16 << 10)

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
  RsLibunwindStepper *full_stepper; /* Made when it is first needed, like the next. */
  RsHotspotFrames *hotspot_frames;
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
  gboolean by_frame_pointer; /* How it came to this frame. */
  gboolean may_prove;
  guint n_full_steps;
  guint n_stack_switches;
  RsWalkEnd end;
} Walker;

RsUnwinder *
rs_unwinder_new (void)
{
  return g_new0 (RsUnwinder, 1);
}

void
rs_unwinder_free (RsUnwinder *self)
{
  g_clear_pointer (&self->full_stepper, rs_libunwind_stepper_free);
  g_clear_pointer (&self->hotspot_frames, rs_hotspot_frames_free);
  g_free (self->frames);
  g_free (self);
}

/* ---- Rules ---- */

static RsSlice
get_code (RsLocation location)
{
  return location.module != NULL ? rs_elf_get_loaded (rs_module_get_elf (location.module), location.address)
                                 : (RsSlice){ 0 };
}

/* The loader's first instructions have no unwind table. */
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

static RsUnwindRule
make_go_rule (const RsGoFunction *function)
{
  RsUnwindRule rule = { function->frame_size + WORD, RS_RULE_SIMPLE, RS_REGISTER_RSP };

  memset (rule.slots, RS_SLOT_LOST, sizeof rule.slots);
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

  /* A program may wait here for its first page, before its table says that there is no caller. */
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

static guint peek (RsRegisters registers, RsWalkFrame *out_frames, guint max_frames, gpointer user_data);

/* Anywhere else a function may be in its prologue or epilogue, with only part of its frame. */
static gboolean
has_whole_frame (const Walker *walker)
{
  RsLocation before = { walker->frame.location.module, walker->frame.location.address - RS_X86_SYSCALL_SIZE };

  return walker->after_call || rs_x86_is_syscall (get_code (before));
}

static gboolean
recover_cfa_register (Walker *walker, RsUnwindRule rule)
{
  guint64 frame_pointer;

  if (!walker->may_prove || rule.cfa_register != RS_REGISTER_RBP || rule.cfa_offset != 2 * WORD
      || !has_whole_frame (walker)
      || !rs_recover_frame_pointer (&walker->unwinder->memory, &walker->frame, peek, walker->unwinder,
                                    &frame_pointer))
    return FALSE;
  rs_registers_set (&walker->registers, RS_REGISTER_RBP, frame_pointer);
  return TRUE;
}

static inline gboolean
step_by_rule (Walker *walker, RsUnwindRule rule)
{
  RsStackMemory *memory = &walker->unwinder->memory;
  RsRegisters *registers = &walker->registers;
  guint32 known = 1U << RS_REGISTER_RIP | 1U << RS_REGISTER_RSP;
  guint64 cfa;

  if (G_UNLIKELY (!rs_registers_has (registers, rule.cfa_register)) && !recover_cfa_register (walker, rule))
    return stop (walker, RS_WALK_UNKNOWN_REGISTER);
  cfa = registers->value[rule.cfa_register] + rule.cfa_offset;
  if (cfa <= walker->frame.stack_pointer)
    return stop (walker, RS_WALK_NO_PROGRESS);

  for (guint i = 0; i < RS_N_PRESERVED; i++)
    {
      RsRegister which = rs_preserved_registers[i];
      guint64 address = cfa - rule.slots[i] * WORD;

      if (rule.slots[i] == RS_SLOT_LOST)
        continue;
      if (rule.slots[i] != RS_SLOT_UNCHANGED
          && rs_stack_memory_read (memory, address, &registers->value[which]))
        known |= 1U << which;
      /* In an epilogue the table still names the slots of registers that were popped. */
      else if (rule.slots[i] == RS_SLOT_UNCHANGED || address < walker->frame.stack_pointer)
        known |= registers->known & 1U << which;
    }
  walker->after_call = TRUE;
  registers->known = known;
  registers->value[RS_REGISTER_RSP] = cfa;
  return rs_stack_memory_read (memory, cfa - WORD, &registers->value[RS_REGISTER_RIP])
         || stop (walker, RS_WALK_NO_MEMORY);
}

static gboolean
check_progress (Walker *walker, gboolean may_switch)
{
  if (walker->registers.value[RS_REGISTER_RSP] > walker->frame.stack_pointer)
    return TRUE;
  return (may_switch && ++walker->n_stack_switches <= MAX_STACK_SWITCHES)
         || stop (walker, RS_WALK_NO_PROGRESS);
}

static gboolean
step_fully (Walker *walker, RsRuleKind kind)
{
  RsUnwinder *unwinder = walker->unwinder;
  gboolean was_interrupted = !walker->after_call;
  RsWalkEnd failure;

  if (++walker->n_full_steps > MAX_FULL_STEPS)
    return stop (walker, RS_WALK_BAD_RULE);
  if (unwinder->full_stepper == NULL)
    unwinder->full_stepper = rs_libunwind_stepper_new ();
  if (!rs_libunwind_stepper_step (unwinder->full_stepper, &unwinder->memory, walker->frame.location,
                                  walker->registers.value[RS_REGISTER_RIP] - walker->after_call,
                                  &walker->registers, &failure))
    return stop (walker, failure);
  walker->after_call = kind != RS_RULE_SIGNAL;
  if (kind == RS_RULE_HOLLOW)
    {
      /* libunwind takes the CFA for the stack pointer, whatever the table says. */
      walker->registers.value[RS_REGISTER_RSP] = walker->frame.stack_pointer;
      return TRUE;
    }
  /* A handler may have a stack of its own, and vfork () and longjmp () are caught between two. */
  return check_progress (walker, kind == RS_RULE_SIGNAL || was_interrupted);
}

/* The trampolines of musl and Go have no table that tells of the kernel's frame. */
static gboolean
step_over_signal_frame (Walker *walker)
{
  static const int places[RS_N_REGISTERS] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                              REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };
  guint64 saved = walker->frame.stack_pointer + G_STRUCT_OFFSET (ucontext_t, uc_mcontext.gregs);

  for (guint i = 0; i < RS_N_REGISTERS; i++)
    if (!rs_stack_memory_read (&walker->unwinder->memory, saved + places[i] * WORD,
                               &walker->registers.value[i]))
      return stop (walker, RS_WALK_NO_MEMORY);
  walker->registers.known = RS_ALL_REGISTERS;
  walker->after_call = FALSE;
  return check_progress (walker, TRUE);
}

/* Without a table the frame pointer may be any number, so what it leads to must look like a caller. */
static gboolean
step_by_frame_pointer (Walker *walker)
{
  const RsUnwindInput *input = walker->unwinder->memory.input;
  int return_slot = walker->after_call ? -1 : rs_x86_get_return_slot (get_code (walker->frame.location));
  RsUnwindRule rule = { .cfa_register = RS_REGISTER_RSP, .cfa_offset = return_slot + WORD };
  guint64 frame_pointer = walker->registers.value[RS_REGISTER_RBP];
  RsLocation caller;

  if (return_slot < 0)
    {
      if (!rs_registers_has (&walker->registers, RS_REGISTER_RBP))
        return stop (walker, RS_WALK_UNKNOWN_REGISTER);
      if (frame_pointer == 0 && walker->by_frame_pointer)
        return stop (walker, RS_WALK_ROOT);
      if (frame_pointer % WORD != 0 || frame_pointer < walker->frame.stack_pointer)
        return stop (walker, RS_WALK_NO_RULE);
      rule = (RsUnwindRule){ .cfa_register = RS_REGISTER_RBP, .cfa_offset = 2 * WORD };
      memset (rule.slots, RS_SLOT_LOST, sizeof rule.slots);
      rule.slots[0] = 2;
    }
  if (!step_by_rule (walker, rule))
    return stop (walker, RS_WALK_NO_RULE);
  if (!rs_address_space_locate (input->space, walker->registers.value[RS_REGISTER_RIP], input->time_ns,
                                &caller))
    return stop (walker, RS_WALK_UNMAPPED);
  walker->by_frame_pointer = TRUE;

  return rs_follows_call (caller) || rs_x86_is_sigreturn (get_code (caller))
         || stop (walker, RS_WALK_NO_RULE);
}

static guint64
find_compiled_stack_pointer (Walker *walker)
{
  guint64 stack_pointer = walker->frame.stack_pointer, saved;

  /* An interpreted callee keeps the true one below its frame pointer. */
  if (walker->by_frame_pointer
      && rs_stack_memory_read (&walker->unwinder->memory, stack_pointer - 3 * WORD, &saved)
      && saved - stack_pointer < MAX_INTERPRETER_GAP && saved % (2 * WORD) == 0)
    return saved;
  return stack_pointer;
}

static gboolean
step_over_generated_code (Walker *walker)
{
  RsUnwinder *unwinder = walker->unwinder;
  const RsUnwindInput *input = unwinder->memory.input;
  RsUnwindRule rule = { .cfa_register = RS_REGISTER_RSP };
  RsLocation caller;
  int return_slot;

  if (unwinder->hotspot_frames == NULL)
    unwinder->hotspot_frames = rs_hotspot_frames_new ();
  return_slot = rs_hotspot_frames_find_return_slot (
      unwinder->hotspot_frames, input, walker->registers.value[RS_REGISTER_RIP], walker->after_call);
  if (return_slot < 0)
    return step_by_frame_pointer (walker);

  rule.cfa_offset = return_slot + WORD;
  memset (rule.slots, RS_SLOT_LOST, sizeof rule.slots);
  rule.slots[0] = return_slot > 0 ? 2 : RS_SLOT_UNCHANGED;
  walker->registers.value[RS_REGISTER_RSP] = find_compiled_stack_pointer (walker);
  walker->by_frame_pointer = FALSE;
  if (!step_by_rule (walker, rule))
    return FALSE;
  if (!rs_address_space_locate (input->space, walker->registers.value[RS_REGISTER_RIP], input->time_ns,
                                &caller))
    return stop (walker, RS_WALK_UNMAPPED);
  return rs_follows_call (caller) || stop (walker, RS_WALK_NO_RULE);
}

/* The bottom of a coroutine's stack is an address that no call returns to: the first instruction of a
 * function, or a place in code that was written by hand. */
static gboolean
is_made_up_return (RsLocation return_address)
{
  RsFde fde;

  return return_address.module != NULL && !rs_follows_call (return_address)
         && (!rs_module_find_fde (return_address.module, return_address.address, &fde)
             || fde.start == return_address.address);
}

static gboolean
step_without_rule (Walker *walker)
{
  RsLocation next = { walker->frame.location.module, walker->frame.location.address + walker->after_call };

  if (rs_x86_is_sigreturn (get_code (next)))
    {
      walker->frame.location = next;
      return step_over_signal_frame (walker);
    }
  if (walker->after_call && is_made_up_return (next))
    {
      walker->frame.location = next;
      return stop (walker, RS_WALK_ROOT);
    }
  if (next.module == NULL && walker->unwinder->memory.input->read_code != NULL)
    return step_over_generated_code (walker);
  return step_by_frame_pointer (walker);
}

static inline gboolean
step (Walker *walker)
{
  RsUnwindRule rule = get_rule (walker->unwinder, walker->frame.location);

  if (G_UNLIKELY (rule.kind == RS_RULE_MISSING))
    return step_without_rule (walker);
  walker->by_frame_pointer = FALSE;
  if (G_LIKELY (rule.kind == RS_RULE_SIMPLE))
    return step_by_rule (walker, rule);
  if (rule.kind == RS_RULE_COMPLEX || rule.kind == RS_RULE_SIGNAL || rule.kind == RS_RULE_HOLLOW)
    return step_fully (walker, rule.kind);
  return stop (walker, rule.kind == RS_RULE_ROOT ? RS_WALK_ROOT : RS_WALK_BAD_RULE);
}

/* Makes the frame that of the registers. */
static inline gboolean
enter_frame (Walker *walker)
{
  const RsUnwindInput *input = walker->unwinder->memory.input;
  guint64 pc = walker->registers.value[RS_REGISTER_RIP];

  walker->frame.stack_pointer = walker->registers.value[RS_REGISTER_RSP];
  if (G_LIKELY (rs_address_space_locate (input->space, pc - walker->after_call, input->time_ns,
                                         &walker->frame.location)))
    return TRUE;
  return stop (walker, pc == 0 && walker->after_call ? RS_WALK_ROOT : RS_WALK_UNMAPPED);
}

/* A walk that runs into nonsense gives no frames. One that crosses a signal frame gives those before it. */
static guint
peek (RsRegisters registers, RsWalkFrame *out_frames, guint max_frames, gpointer user_data)
{
  Walker walker = { user_data, registers, .after_call = TRUE };
  guint n_frames = 0;

  while (n_frames < max_frames && walker.after_call)
    {
      if (!enter_frame (&walker))
        return walker.end == RS_WALK_ROOT ? n_frames : 0;
      out_frames[n_frames++] = walker.frame;
      if (!step (&walker))
        return walker.end == RS_WALK_ROOT || walker.end == RS_WALK_NO_RULE ? n_frames : 0;
    }
  return n_frames;
}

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

const RsWalk *
rs_unwinder_walk (RsUnwinder *self, const RsUnwindInput *input)
{
  Walker walker = { self, input->registers, .after_call = input->after_call != FALSE, .may_prove = TRUE,
                    .end = RS_WALK_NO_MEMORY };
  gboolean goes_on = TRUE;

  rs_stack_memory_reset (&self->memory, input);
  self->walk = (RsWalk){ self->frames, .space = input->space, .time_ns = input->time_ns };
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
is_ours (const RsWalkFrame *frame)
{
  return frame->location.module != NULL && rs_module_is_recorder (frame->location.module);
}

RsStackIndex
rs_walk_intern (const RsWalk *walk, RsSymbolizer *symbolizer)
{
  RsBuilder *builder = rs_symbolizer_get_builder (symbolizer);
  RsStackIndex stack = RS_NONE;

  if (walk->end != RS_WALK_ROOT)
    stack = rs_builder_intern_stack (
        builder, RS_NONE,
        rs_builder_intern_label (builder, rs_builder_intern_string (builder, "[incomplete stack]", -1),
                                 RS_NONE));
  for (guint i = walk->n_frames; i-- > 0;)
    if (!is_ours (&walk->frames[i]) || (i == 0 && stack == RS_NONE))
      stack = rs_symbolizer_append (symbolizer, stack, walk->space, walk->time_ns, walk->frames[i].location);
  return stack;
}
