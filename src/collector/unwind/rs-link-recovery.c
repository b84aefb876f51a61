/* The caller has saved its own return address, and the call before that address tells which function the
 * caller is. It must have a call that leads to the leaf, and at that call a frame that has the address in
 * just that place. */
#include "collector/unwind/rs-recovery.h"

#define WORD sizeof (guint64)
/* Most compilers save the return address below the locals. */
#define MAX_DISTANCE (64 << 10)
#define MAX_CANDIDATES 32
#define MAX_TAIL_CALLS 2
#define MAX_FUNCTIONS 32

typedef struct
{
  const RsRecovery *recovery;
  RsLocation leaf;
  guint64 stack_pointer; /* The caller's. */
  guint64 slot;          /* Of its supposed return address. */
  guint functions_left;
  RsLink link; /* Of the best calls so far. */
  RsRecoveredCaller caller;
} Search;

static gboolean
find_function (RsLocation location, guint64 *out_start, guint64 *out_end)
{
  RsGoFunction function;
  RsFde fde;

  if (rs_module_find_go_function (location.module, location.address, &function))
    fde = (RsFde){ .start = function.start, .end = function.end };
  else if (!rs_module_find_fde (location.module, location.address, &fde))
    return FALSE;
  *out_start = fde.start;
  *out_end = fde.end;
  return TRUE;
}

static gboolean
frame_fits (const Search *search, const RsUnwindRule *rule)
{
  guint64 base = rule->cfa_register == RS_REGISTER_FP ? search->slot - WORD : search->stack_pointer;

  return rule->kind == RS_RULE_SIMPLE && rule->return_slot != RS_SLOT_UNCHANGED
         && (rule->cfa_register == RS_REGISTER_FP || rule->cfa_register == RS_REGISTER_SP)
         && base + rule->cfa_offset - rule->return_slot * WORD == search->slot;
}

static void
try_call (Search *search, RsLocation return_address, guint64 bias, guint64 function_start)
{
  const RsRecovery *recovery = search->recovery;
  RsLocation call = { return_address.module, return_address.address - 1 };
  RsLink link = rs_recovery_check_link (recovery, bias + return_address.address, search->leaf);
  guint64 target, start, end;
  RsUnwindRule rule;

  /* Go's functions have no CFI, by which the link would be proved. */
  if (rs_location_decode_call (return_address, &target) == RS_CALL_DIRECT
      && call.module == search->leaf.module && find_function (search->leaf, &start, &end) && target == start)
    link = RS_LINK_PROVED;
  if (link == RS_LINK_REFUTED || link < search->link)
    return;
  rule = recovery->find_rule (call, recovery->user_data);
  if (!frame_fits (search, &rule) || (link != RS_LINK_PROVED && rule.cfa_register == RS_REGISTER_FP)
      || (rs_unwind_rule_has_record (&rule) && !rs_recovery_callers_fit (recovery, search->slot - WORD)))
    return;
  if (link == search->link)
    call.address = function_start;
  search->link = link;
  search->caller = (RsRecoveredCaller){ call, rule, search->slot - WORD };
}

/* Tries the calls of the function at @entry, and then of those that it jumps to. */
static void
try_function (Search *search, RsLocation entry, guint64 bias, guint tail_calls)
{
  guint64 start, end, target;
  gsize offset = 0;
  RsSlice code;

  if (rs_isa_decode_plt_entry (rs_location_get_code (entry), entry.address, &target)
      && !rs_recovery_read_slot (search->recovery->memory, bias + target, &entry, &bias))
    return;
  if (search->functions_left == 0 || !find_function (entry, &start, &end))
    return;
  search->functions_left--;
  code = rs_get_code_between (entry.module, start, end);
  for (gsize after = RS_ISA_MAX_CALL_SIZE; after <= code.size; after += RS_CODE_ALIGNMENT)
    if (rs_isa_ends_in_call (rs_slice_cut (code, after - RS_ISA_MAX_CALL_SIZE, RS_ISA_MAX_CALL_SIZE)))
      try_call (search, (RsLocation){ entry.module, start + after }, bias, start);
  while (search->link != RS_LINK_PROVED && tail_calls < MAX_TAIL_CALLS
         && rs_isa_next_jump (code, start, &offset, &target))
    if (target < start || target >= end)
      try_function (search, (RsLocation){ entry.module, target }, bias, tail_calls + 1);
}

gboolean
rs_recover_caller (const RsRecovery *recovery, RsLocation leaf, guint64 cfa, RsRecoveredCaller *out_caller)
{
  const RsUnwindInput *input = recovery->memory->input;
  guint n_candidates = 0;
  guint64 word;

  for (guint64 slot = cfa; slot - cfa < MAX_DISTANCE && n_candidates < MAX_CANDIDATES
                           && rs_stack_memory_read (recovery->memory, slot, &word);
       slot += WORD)
    {
      Search search = { recovery, leaf, cfa, slot, MAX_FUNCTIONS };
      RsLocation place;
      RsCallKind kind;
      guint64 target;

      word = rs_strip_code_pointer (word);
      if (!rs_address_space_locate (input->space, word, input->time_ns, &place))
        continue;
      n_candidates++;
      kind = rs_location_decode_call (place, &target);
      if (kind == RS_CALL_DIRECT)
        try_function (&search, (RsLocation){ place.module, target }, word - place.address, 0);
      if (search.link != RS_LINK_REFUTED)
        {
          *out_caller = search.caller;
          return TRUE;
        }
    }
  return FALSE;
}
