#include "collector/unwind/rs-path-state.h"

#define WORD ((gint64) sizeof (guint64))
#define MAX_OFFSET (1 << 28)

static const RsUnwindRule no_rule = { .kind = RS_RULE_MISSING };

static RsTerm
get_original (RsRegister which)
{
  return (RsTerm){ RS_TERM_SUM, which };
}

static gboolean
is_same (RsTerm a, RsTerm b)
{
  return a.kind != RS_TERM_UNKNOWN && a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static gboolean
is_sum_of (RsTerm term, RsRegister base)
{
  return term.kind == RS_TERM_SUM && term.base == base;
}

static RsTerm
add (RsTerm term, gint64 offset)
{
  if (offset == 0)
    return term;
  if (term.kind != RS_TERM_SUM || ABS (term.offset + offset) > MAX_OFFSET)
    return (RsTerm){ RS_TERM_UNKNOWN };
  return (RsTerm){ RS_TERM_SUM, term.base, (gint32) (term.offset + offset) };
}

void
rs_path_state_init (RsPathState *self)
{
  *self = (RsPathState){ 0 };
  for (RsRegister which = 0; which < RS_N_REGISTERS; which++)
    self->registers[which] = get_original (which);
}

void
rs_path_state_init_at_entry (RsPathState *self)
{
  rs_path_state_init (self);
  self->aligned = add (get_original (RS_REGISTER_SP), RS_CALL_PUSH_SIZE);
}

static guint
find_store (const RsPathState *self, RsTerm address)
{
  guint i = 0;

  while (i < self->n_stores && !is_same (self->stores[i].address, address))
    i++;
  return i;
}

static RsTerm
load (const RsPathState *self, RsTerm address)
{
  guint i = find_store (self, address);

  if (i < self->n_stores)
    return self->stores[i].value;
  if (address.kind != RS_TERM_SUM || (address.base == RS_REGISTER_SP && address.offset < 0))
    return (RsTerm){ RS_TERM_UNKNOWN };
  return (RsTerm){ RS_TERM_WORD, address.base, address.offset };
}

/* Registers are saved first, so the stores that do not fit are those of locals. */
static void
store (RsPathState *self, RsTerm address, RsTerm value)
{
  guint i = find_store (self, address);

  if (i == RS_MAX_PATH_STORES
      || !(is_sum_of (address, RS_REGISTER_SP) || is_sum_of (address, RS_REGISTER_FP)))
    return;
  self->stores[i].address = address;
  self->stores[i].value = value;
  self->n_stores = MAX (self->n_stores, i + 1);
}

static void
forget (RsPathState *self, guint64 registers)
{
  for (RsRegister which = 0; which < RS_N_REGISTERS; which++)
    if (registers & RS_REGISTER_BIT (which))
      self->registers[which] = (RsTerm){ RS_TERM_UNKNOWN };
}

void
rs_path_state_apply (RsPathState *self, const RsEffects *effects)
{
  for (const RsMove *move = effects->moves; move < effects->moves + effects->n_moves; move++)
    {
      RsTerm sum = add (self->registers[move->base], move->offset);
      RsTerm *value = &self->registers[move->value];

      if (move->kind == RS_MOVE_STORE)
        store (self, sum, *value);
      else if (move->kind == RS_MOVE_LOAD)
        *value = load (self, sum);
      else
        *value = move->kind == RS_MOVE_COPY ? sum : (RsTerm){ RS_TERM_ZERO };
    }
  forget (self, effects->clobbered);
}

void
rs_path_state_pass_call (RsPathState *self)
{
  guint64 kept = RS_REGISTER_BIT (RS_REGISTER_SP);

  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    kept |= RS_REGISTER_BIT (rs_callee_saved_registers[i]);
  forget (self, ~kept);
}

static gboolean
is_misaligned (const RsPathState *self)
{
  RsTerm stack_pointer = self->registers[RS_REGISTER_SP];

  return stack_pointer.kind == RS_TERM_SUM && is_sum_of (self->aligned, stack_pointer.base)
         && (stack_pointer.offset - self->aligned.offset) % RS_STACK_ALIGNMENT != 0;
}

gboolean
rs_path_state_assume_aligned (RsPathState *self)
{
  if (is_misaligned (self))
    return FALSE;
  if (self->aligned.kind == RS_TERM_UNKNOWN)
    self->aligned = self->registers[RS_REGISTER_SP];
  return TRUE;
}

static RsFrameSlot
get_slot (RsTerm cfa, RsTerm place)
{
  gint64 distance = (gint64) cfa.offset - place.offset;

  return place.base == cfa.base && distance > 0 && distance % WORD == 0 && distance / WORD < RS_SLOT_LOST
             ? distance / WORD
             : RS_SLOT_LOST;
}

RsUnwindRule
rs_path_state_get_rule_at_start (const RsPathState *self)
{
  RsTerm cfa = self->registers[RS_REGISTER_SP], return_address = self->registers[RS_REGISTER_RA];
  RsUnwindRule rule = { cfa.offset, RS_RULE_SIMPLE, cfa.base, get_slot (cfa, return_address) };

  if (cfa.kind != RS_TERM_SUM || return_address.kind != RS_TERM_WORD || rule.return_slot == RS_SLOT_LOST
      || is_misaligned (self))
    return no_rule;
  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    {
      RsTerm value = self->registers[rs_callee_saved_registers[i]];

      if (is_same (value, get_original (rs_callee_saved_registers[i])))
        rule.slots[i] = RS_SLOT_UNCHANGED;
      else if (value.kind != RS_TERM_WORD || (rule.slots[i] = get_slot (cfa, value)) == RS_SLOT_LOST)
        return no_rule; /* No function returns without restoring it, so this path is never taken. */
    }
  return rule;
}

static gboolean
is_popped (const RsPathState *self, RsTerm address)
{
  RsTerm stack_pointer = self->registers[RS_REGISTER_SP];

  return is_sum_of (stack_pointer, address.base) && address.offset < stack_pointer.offset;
}

static RsFrameSlot
find_saved (const RsPathState *self, RsTerm cfa, RsRegister which)
{
  for (guint i = 0; i < self->n_stores; i++)
    if (is_same (self->stores[i].value, get_original (which)) && !is_popped (self, self->stores[i].address))
      return get_slot (cfa, self->stores[i].address);
  return is_same (self->registers[which], get_original (which)) ? RS_SLOT_UNCHANGED : RS_SLOT_LOST;
}

RsUnwindRule
rs_path_state_get_rule_at_end (const RsPathState *self)
{
  RsTerm cfa = add (get_original (RS_REGISTER_SP), RS_CALL_PUSH_SIZE);
  RsTerm frame_pointer = self->registers[RS_REGISTER_FP];
  RsUnwindRule rule = { .kind = RS_RULE_SIMPLE, .return_slot = RS_CALL_PUSH_SIZE / WORD };
  RsTerm anchor;

  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    rule.slots[i] = find_saved (self, cfa, rs_callee_saved_registers[i]);
  /* This is how the ABI has a process or a thread mark its outermost frame. */
  if (frame_pointer.kind == RS_TERM_ZERO && rule.slots[0] == RS_SLOT_LOST)
    return (RsUnwindRule){ .kind = RS_RULE_ROOT };
  /* With a frame pointer, another path may have reserved more. */
  rule.cfa_register =
      is_same (load (self, frame_pointer), get_original (RS_REGISTER_FP)) ? RS_REGISTER_FP : RS_REGISTER_SP;
  anchor = self->registers[rule.cfa_register];
  rule.cfa_offset = cfa.offset - anchor.offset;
  return is_sum_of (anchor, RS_REGISTER_SP) && anchor.offset <= 0 ? rule : no_rule;
}
