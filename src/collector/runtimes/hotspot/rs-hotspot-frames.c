#include "collector/runtimes/hotspot/rs-hotspot-frames.h"

#include "collector/arch/rs-hotspot-arch.h"
#include "collector/runtimes/hotspot/rs-hotspot-scopes.h"
#include "symbols/rs-location.h"

#define WORD sizeof (guint64)
/* The arguments and locals of an interpreted method lie between its frame and its caller's. */
#define MAX_LOCALS_SIZE (65536 * WORD)
#define MAX_STUB_FRAME_SIZE 8192
#define MAX_STUB_PUSHES 8
#define MAX_ENTRY_SIZE 256
#define MAX_PLACES 65536
#define NO_ENTRY_BCI (-1)
#define RETRY_NS (100 * RS_NS_PER_MS)

/* One step in progress. */
typedef struct
{
  RsHotspotFrames *frames;
  RsStackMemory *memory;
  const RsUnwindInput *input;
  RsRegisters *registers;
  guint64 pc, sp;
  gboolean after_call;
} Step;

static RsHotspotBlob *
find_blob (const Step *step, guint64 address)
{
  return rs_hotspot_code_find (step->frames->code, step->input, address);
}

/* 0 if it is unknown. */
static guint64
get_register (const Step *step, RsRegister which)
{
  return rs_registers_has (step->registers, which) ? step->registers->value[which] : 0;
}

/* 0 if it cannot be read. */
static guint64
read_slot (const Step *step, guint64 base, int slot)
{
  guint64 value;

  return rs_stack_memory_read (step->memory, base + slot * WORD, &value) ? value : 0;
}

/* While a method is being entered. */
static guint64
get_caller_sp (const Step *step)
{
  return get_register (step, rs_hotspot_get_caller_sp_register (step->frames->layout.version));
}

/* ---- Return addresses ---- */

static guint64
read_return_address (const Step *step, guint64 base, int slot)
{
  return rs_strip_code_pointer (read_slot (step, base, slot));
}

/* Where the call left it, for a frame that ends at @cfa. */
static guint64
get_return_address (const Step *step, guint64 cfa)
{
  return RS_HAS_LINK_REGISTER ? rs_strip_code_pointer (get_register (step, RS_REGISTER_RA))
                              : read_slot (step, cfa, -1);
}

/* A frame whose code has been thrown away returns to one of its handlers instead. */
static gboolean
is_deoptimization_handler (const RsHotspotLayout *layout, const RsHotspotBlob *blob, guint64 pc)
{
  return pc == rs_hotspot_get (blob->bytes, layout->nmethod.deopt_begin)
         || pc == rs_hotspot_get (blob->bytes, layout->nmethod.deopt_mh_begin)
         || pc - blob->start == rs_hotspot_get (blob->bytes, layout->nmethod.deopt_offset)
         || pc - blob->start == rs_hotspot_get (blob->bytes, layout->nmethod.deopt_mh_offset);
}

static RsSlice
get_code_before (RsHotspotBlob *blob, const RsUnwindInput *input, guint64 pc)
{
  return rs_hotspot_blob_get_code (blob, input, pc - RS_HOTSPOT_MAX_CALL_SIZE, RS_HOTSPOT_MAX_CALL_SIZE);
}

static gboolean
ends_in_call (RsSlice before)
{
  return rs_isa_ends_in_call (
      rs_slice_cut (before, RS_HOTSPOT_MAX_CALL_SIZE - RS_ISA_MAX_CALL_SIZE, before.size));
}

static gboolean
is_return_address (RsFrameStepper *stepper, const RsUnwindInput *input, guint64 pc)
{
  RsHotspotFrames *self = (RsHotspotFrames *) stepper;
  RsHotspotBlob *blob;
  RsLocation location;
  guint64 operand;

  if (!rs_hotspot_code_contains (self->code, pc))
    return rs_address_space_locate (input->space, pc, input->time_ns, &location) && location.module != NULL
           && rs_location_decode_call (location, &operand) != RS_CALL_NONE;
  if (pc == self->call_stub_return)
    return TRUE;
  blob = rs_hotspot_code_find (self->code, input, pc);
  if (blob == NULL)
    return FALSE;
  /* The interpreter pushes a return address of its choice, and jumps. */
  return blob->kind == RS_HOTSPOT_BLOB_INTERPRETER || ends_in_call (get_code_before (blob, input, pc))
         || (blob->kind == RS_HOTSPOT_BLOB_METHOD
             && (is_deoptimization_handler (&self->layout, blob, pc)
                 || rs_hotspot_has_scope_at (&self->layout, blob, pc)));
}

static gboolean
return_to (Step *step, guint64 pc, guint64 sp, guint64 fp)
{
  const RsHotspotBlob *caller;

  pc = rs_strip_code_pointer (pc);
  if (sp < step->sp || !is_return_address (&step->frames->stepper, step->input, pc))
    return FALSE;
  /* Compiled code keeps the stack aligned, so this word was left by an earlier call. */
  if (sp % RS_STACK_ALIGNMENT != 0 && (caller = find_blob (step, pc)) != NULL
      && caller->kind == RS_HOTSPOT_BLOB_METHOD)
    return FALSE;
  step->registers->known = 0;
  rs_registers_set (step->registers, RS_REGISTER_PC, pc);
  rs_registers_set (step->registers, RS_REGISTER_SP, sp);
  if (fp != 0)
    rs_registers_set (step->registers, RS_REGISTER_FP, fp);
  return TRUE;
}

/* For a frame that ends at @cfa in a frame record. */
static gboolean
pop_frame (Step *step, guint64 cfa)
{
  return cfa > step->sp && return_to (step, read_slot (step, cfa, -1), cfa, read_slot (step, cfa, -2));
}

/* For code that has not saved the frame pointer. */
static gboolean
pop_return_address (Step *step, guint64 cfa)
{
  return return_to (step, get_return_address (step, cfa), cfa, get_register (step, RS_REGISTER_FP));
}

/* ---- Compiled methods. They use the frame pointer as any other register, but have one frame size. ---- */

static RsHotspotFrameState
find_frame_state (const Step *step, RsHotspotBlob *blob)
{
  const RsHotspotLayout *layout = &step->frames->layout;
  guint64 complete = blob->frame_complete;
  guint64 entry = layout->nmethod.verified_entry.size > 0
                      ? rs_hotspot_get (blob->bytes, layout->nmethod.verified_entry)
                      : blob->code_start + rs_hotspot_get (blob->bytes, layout->nmethod.verified_offset);
  RsSlice code = rs_hotspot_blob_get_code (blob, step->input, step->pc, RS_HOTSPOT_MAX_PROLOGUE);

  /* Code that takes over a running loop has a prologue of its own for that. */
  if (rs_hotspot_get_signed (blob->bytes, layout->nmethod.entry_bci) != NO_ENTRY_BCI)
    {
      entry = rs_hotspot_get (blob->bytes, layout->nmethod.osr_entry);
      complete = step->pc >= entry ? entry + RS_HOTSPOT_MAX_PROLOGUE : 0;
    }
  if (step->pc >= MIN (complete, entry + MAX_ENTRY_SIZE))
    return rs_hotspot_decode_epilogue (get_code_before (blob, step->input, step->pc), code);
  return rs_hotspot_decode_prologue (
      rs_hotspot_blob_get_code (blob, step->input, entry, step->pc > entry ? step->pc - entry : 0), code);
}

static gboolean
step_over_method (Step *step, RsHotspotBlob *blob, gconstpointer *out_note)
{
  const RsHotspotLayout *layout = &step->frames->layout;
  RsHotspotFrameState state = step->after_call ? RS_HOTSPOT_FRAME_WHOLE : find_frame_state (step, blob);
  guint64 pc = step->pc;

  if (step->after_call && is_deoptimization_handler (layout, blob, pc))
    pc = read_slot (step, step->sp + rs_hotspot_get_signed (blob->bytes, layout->nmethod.original_pc), 0);
  *out_note =
      rs_hotspot_find_compiled_place (layout, step->frames->methods, step->input, blob, pc, step->after_call);

  /* The methods that make method handles work only jump. */
  if (state == RS_HOTSPOT_FRAME_NONE || blob->frame_size < RS_FRAME_RECORD_SIZE)
    return pop_return_address (step, step->sp + RS_CALL_PUSH_SIZE);
  if (state == RS_HOTSPOT_FRAME_ALLOCATED)
    return pop_return_address (step, step->sp + blob->frame_size);
  return pop_frame (step,
                    step->sp + (state == RS_HOTSPOT_FRAME_RECORD ? RS_FRAME_RECORD_SIZE : blob->frame_size));
}

/* ---- The interpreter. It keeps a frame pointer, and extends its caller's frame. ---- */

/* While a frame is being built, the caller's stack pointer is in a register, and a return address that was
 * pushed moves between the stack and another. */
static gboolean
step_out_of_entry (Step *step)
{
  guint64 caller_sp = get_caller_sp (step);
  guint64 fp = get_register (step, RS_REGISTER_FP);

  if (caller_sp - step->sp > MAX_LOCALS_SIZE)
    return FALSE;
  if (fp >= step->sp && fp < caller_sp)
    return return_to (step, read_slot (step, fp, 1), caller_sp, read_slot (step, fp, 0));
  return return_to (step, read_slot (step, step->sp, read_slot (step, step->sp, 0) == fp), caller_sp, fp)
         || return_to (step, get_register (step, RS_HOTSPOT_REGISTER_ENTRY_RETURN), caller_sp, fp);
}

/* On ARM64 a frame may begin in the part of an interpreted caller's frame that is not in use. Such a caller
 * is found by its frame pointer, so @least will do for its stack pointer. */
static guint64
raise_caller_sp (guint64 caller_sp, guint64 least)
{
  return RS_HAS_LINK_REGISTER && least - caller_sp < MAX_LOCALS_SIZE ? least : caller_sp;
}

static gboolean
step_out_of_edge (Step *step, RsHotspotEdge edge)
{
  guint64 fp = get_register (step, RS_REGISTER_FP);

  return (step->after_call || !edge.needs_call)
         && return_to (
             step,
             edge.returns_by_register ? get_register (step, edge.return_register)
                                      : read_slot (step, step->sp, edge.return_slot),
             raise_caller_sp (get_register (step, edge.sp_register) + edge.sp_words * WORD, step->sp),
             edge.has_frame_record ? read_slot (step, fp, 0) : fp);
}

static gboolean
step_over_interpreter (Step *step, RsHotspotBlob *blob, gconstpointer *out_note)
{
  guint64 fp = get_register (step, RS_REGISTER_FP), caller_sp, bci = G_MAXUINT32;
  RsSlice next = rs_hotspot_blob_get_code (blob, step->input, step->pc, RS_HOTSPOT_MAX_INTERPRETER_EDGE);
  const RsHotspotMethod *method;
  RsHotspotEdge edge;

  if (rs_hotspot_decode_interpreter_edge (next, step->after_call, &edge))
    return step_out_of_edge (step, edge);
  if (!RS_HAS_LINK_REGISTER && !step->after_call && step_out_of_entry (step))
    return TRUE;
  caller_sp = raise_caller_sp (read_slot (step, fp, RS_HOTSPOT_SLOT_CALLER_SP), fp + RS_FRAME_RECORD_SIZE);
  if (fp + RS_HOTSPOT_SLOT_METHOD * WORD < step->sp || caller_sp - fp > MAX_LOCALS_SIZE)
    return FALSE;

  method = rs_hotspot_methods_find (step->frames->methods, step->input,
                                    read_slot (step, fp, RS_HOTSPOT_SLOT_METHOD));
  if (method != NULL)
    {
      /* The slot is brought up to date only for calls. */
      bci = get_register (step, RS_HOTSPOT_REGISTER_BYTECODE) - method->bytecode;
      if (step->after_call || bci >= method->bytecode_size)
        bci = read_slot (step, fp, RS_HOTSPOT_SLOT_BYTECODE) - method->bytecode;
    }
  *out_note = rs_hotspot_methods_intern_place (step->frames->methods, method, (gint64) MIN (bci, G_MAXUINT32),
                                               RS_HOTSPOT_TIER_INTERPRETER, NULL);
  return return_to (step, read_slot (step, fp, 1), caller_sp, read_slot (step, fp, 0));
}

/* ---- Stubs ---- */

static gboolean
ends_in_return_address (const Step *step, guint64 cfa)
{
  return cfa % RS_STACK_ALIGNMENT == 0
         && is_return_address (&step->frames->stepper, step->input, read_return_address (step, cfa, -1));
}

/* An adapter moves the return address about, as the interpreter's entry does. A compiled caller's stack
 * pointer is at first right above it, and then in a register, which until then may hold that of an outer
 * call. */
static gboolean
step_over_adapter (Step *step)
{
  guint64 saved_sp = get_caller_sp (step), sp = step->sp + RS_CALL_PUSH_SIZE;
  guint64 pc = get_return_address (step, sp);
  gboolean is_in_place = is_return_address (&step->frames->stepper, step->input, pc);
  const RsHotspotBlob *caller;

  if (!is_in_place)
    pc = get_register (step, RS_HOTSPOT_REGISTER_ENTRY_RETURN);
  caller = find_blob (step, pc);
  if (caller != NULL && caller->kind == RS_HOTSPOT_BLOB_METHOD && saved_sp != sp)
    {
      guint64 size = caller->frame_size;
      gboolean fits_first = is_in_place && ends_in_return_address (step, sp + size);
      gboolean fits_saved =
          saved_sp - step->sp < MAX_STUB_FRAME_SIZE && ends_in_return_address (step, saved_sp + size);

      if (fits_first == fits_saved)
        return FALSE;
      sp = fits_saved ? saved_sp : sp;
    }
  return return_to (step, pc, sp, get_register (step, RS_REGISTER_FP));
}

/* Whether the call before @return_address leads into @stub; or may, if @accept_indirect. */
static gboolean
calls_into (const Step *step, guint64 return_address, const RsHotspotBlob *stub, gboolean accept_indirect)
{
  RsHotspotBlob *caller;
  guint64 target;
  RsSlice before;

  return_address = rs_strip_code_pointer (return_address);
  if (!rs_hotspot_code_contains (step->frames->code, return_address))
    return accept_indirect;
  caller = find_blob (step, return_address);
  if (caller == NULL || return_address == step->frames->call_stub_return)
    return FALSE;
  before = get_code_before (caller, step->input, return_address);
  if (rs_hotspot_decode_direct_call (before, return_address, &target)
      && rs_hotspot_code_contains (step->frames->code, target)
      /* A call that does not reach goes by a trampoline at the end of the caller. */
      && !(RS_HAS_LINK_REGISTER && target > return_address && target < caller->code_end))
    return target >= stub->code_start && target < stub->code_end;
  return accept_indirect && ends_in_call (before);
}

/* Whether the caller at @pc has its frame at @sp, as far as that can be told. */
static gboolean
fits_caller (const Step *step, guint64 pc, guint64 sp)
{
  const RsHotspotBlob *caller = find_blob (step, pc);

  return caller == NULL || caller->kind != RS_HOTSPOT_BLOB_METHOD
         || ends_in_return_address (step, sp + caller->frame_size);
}

/* For a stub that has called nothing, so that @link is its return address, whether or not it was saved. */
static gboolean
step_by_link (Step *step, const RsHotspotBlob *stub, guint64 link)
{
  guint64 fp = get_register (step, RS_REGISTER_FP), cfa = 0;
  const guint64 record_ends[] = { fp + RS_FRAME_RECORD_SIZE, step->sp + RS_FRAME_RECORD_SIZE,
                                  step->sp + stub->frame_size };

  for (gsize i = 0; i < G_N_ELEMENTS (record_ends); i++)
    if (record_ends[i] - step->sp - 1 < MAX_STUB_FRAME_SIZE
        && read_return_address (step, record_ends[i], -1) == link && fits_caller (step, link, record_ends[i]))
      return pop_frame (step, record_ends[i]);
  if (stub->kind != RS_HOTSPOT_BLOB_SUBTYPE_CHECK)
    return fits_caller (step, link, step->sp) && return_to (step, link, step->sp, fp);

  /* The caller has pushed two words, and the stub may have pushed four. */
  for (guint64 sp = step->sp + 2 * WORD; sp <= step->sp + 6 * WORD; sp += 4 * WORD)
    if (fits_caller (step, link, sp))
      cfa = cfa == 0 ? sp : G_MAXUINT64;
  return cfa != 0 && cfa != G_MAXUINT64 && return_to (step, link, cfa, fp);
}

/* A stub that was interrupted may have no frame, keep a frame pointer, or have pushed a few registers. Until
 * it sets the frame pointer, that is some outer frame's, so the call has to fit. */
static gboolean
step_over_stub (Step *step, RsHotspotBlob stub)
{
  guint64 fp = get_register (step, RS_REGISTER_FP),
          link = RS_HAS_LINK_REGISTER ? get_return_address (step, 0) : 0;
  gboolean is_near = fp - step->sp < MAX_STUB_FRAME_SIZE;

  if (step->after_call && step->pc == step->frames->call_stub_return)
    return fp >= step->sp && pop_frame (step, fp + RS_FRAME_RECORD_SIZE);
  /* The barrier at a method's entry pushes -1 before its frame record. */
  if (is_near && read_slot (step, fp, 1) == G_MAXUINT64)
    return return_to (step, read_slot (step, fp, 2), fp + RS_FRAME_RECORD_SIZE + WORD,
                      read_slot (step, fp, 0));
  if (RS_HAS_LINK_REGISTER && !step->after_call && calls_into (step, link, &stub, TRUE)
      && (link < stub.code_start || link >= stub.code_end))
    return step_by_link (step, &stub, link);
  if (step->after_call || RS_HAS_LINK_REGISTER)
    return (stub.frame_size > 0 && pop_frame (step, step->sp + stub.frame_size))
           || (is_near && calls_into (step, read_slot (step, fp, 1), &stub, TRUE)
               && pop_frame (step, fp + RS_FRAME_RECORD_SIZE));

  if (is_near
      && (fp + RS_FRAME_RECORD_SIZE == step->sp + stub.frame_size
          || calls_into (step, read_slot (step, fp, 1), &stub, FALSE)))
    return pop_frame (step, fp + RS_FRAME_RECORD_SIZE);
  if (pop_return_address (step, step->sp + RS_CALL_PUSH_SIZE))
    return TRUE;
  if (read_slot (step, step->sp, 0) == fp && pop_frame (step, step->sp + RS_FRAME_RECORD_SIZE))
    return TRUE;
  if (stub.frame_size > 0
      && (step->pc >= stub.frame_complete
          || calls_into (step, read_slot (step, step->sp + stub.frame_size, -1), &stub, FALSE)))
    return pop_frame (step, step->sp + stub.frame_size);
  for (int i = 1; i <= MAX_STUB_PUSHES; i++)
    if (calls_into (step, read_slot (step, step->sp, i), &stub, FALSE))
      return pop_return_address (step, step->sp + (i + 1) * WORD);
  return is_near && calls_into (step, read_slot (step, fp, 1), &stub, TRUE)
         && pop_frame (step, fp + RS_FRAME_RECORD_SIZE);
}

static gboolean
step_over_subtype_check (Step *step, RsHotspotBlob stub)
{
  for (int i = 0; i <= MAX_STUB_PUSHES; i++)
    if (calls_into (step, read_slot (step, step->sp, i), &stub, FALSE))
      return return_to (step, read_slot (step, step->sp, i), step->sp + (i + 3) * WORD,
                        get_register (step, RS_REGISTER_FP));
  return FALSE;
}

/* ---- The stepper ---- */

static gboolean
step_frame (RsFrameStepper *stepper, RsStackMemory *memory, RsRegisters *registers, gboolean after_call,
            gconstpointer *out_note)
{
  Step step = {
    (RsHotspotFrames *) stepper,      memory,    memory->input, registers, registers->value[RS_REGISTER_PC],
    registers->value[RS_REGISTER_SP], after_call
  };
  RsHotspotBlob *blob = find_blob (&step, step.pc);

  if (blob == NULL)
    return FALSE;
  *out_note = blob->stub;
  if (blob->kind == RS_HOTSPOT_BLOB_METHOD)
    return step_over_method (&step, blob, out_note);
  if (blob->kind == RS_HOTSPOT_BLOB_INTERPRETER)
    return step_over_interpreter (&step, blob, out_note);
  if (blob->kind == RS_HOTSPOT_BLOB_ADAPTER && !after_call)
    return step_over_adapter (&step);
  if (blob->kind == RS_HOTSPOT_BLOB_DISPATCH)
    return pop_return_address (&step, step.sp + RS_CALL_PUSH_SIZE);
  if (blob->kind == RS_HOTSPOT_BLOB_SUBTYPE_CHECK && !RS_HAS_LINK_REGISTER)
    return step_over_subtype_check (&step, *blob);
  return step_over_stub (&step, *blob);
}

/* The JVM has its code cache and its counters before it makes the stub through which it calls Java code. */
static void
try_to_start (RsHotspotFrames *self, const RsUnwindInput *input)
{
  if (!self->has_layout && input->time_ns >= self->next_try_ns)
    {
      self->next_try_ns = input->time_ns + RETRY_NS;
      self->has_layout = rs_hotspot_layout_init (&self->layout, self->elf, self->bias, input);
      self->is_unknown_version = !self->has_layout && self->layout.version != 0;
    }
  if (self->has_layout)
    self->call_stub_return = rs_hotspot_read (input, 0, self->layout.statics.call_stub_return);
  if (self->call_stub_return != 0 && rs_hotspot_read (input, 0, self->layout.statics.heap) != 0)
    self->code = rs_hotspot_code_new (&self->layout, &self->epoch, self->methods, input);
}

static gboolean
owns (RsFrameStepper *stepper, const RsUnwindInput *input, guint64 pc)
{
  RsHotspotFrames *self = (RsHotspotFrames *) stepper;

  if (self->code == NULL && !self->is_unknown_version && input->read_code != NULL)
    try_to_start (self, input);
  return self->code != NULL && rs_hotspot_code_contains (self->code, pc);
}

void
rs_hotspot_frames_init (RsHotspotFrames *self, const RsElf *elf, guint64 bias)
{
  *self = (RsHotspotFrames){ { owns, is_return_address, step_frame }, elf, bias };
  self->methods = rs_hotspot_methods_new (&self->layout, &self->epoch);
}

void
rs_hotspot_frames_clear (RsHotspotFrames *self)
{
  g_clear_pointer (&self->code, rs_hotspot_code_free);
  g_clear_pointer (&self->methods, rs_hotspot_methods_free);
  g_clear_pointer (&self->retired_methods, rs_hotspot_methods_free);
}

void
rs_hotspot_frames_limit_memory (RsHotspotFrames *self)
{
  RsHotspotMethods *methods = self->methods;

  if (rs_hotspot_methods_count_places (methods) < MAX_PLACES)
    return;
  self->methods = NULL;
  rs_hotspot_frames_clear (self);
  self->retired_methods = methods;
  self->methods = rs_hotspot_methods_new (&self->layout, &self->epoch);
}
