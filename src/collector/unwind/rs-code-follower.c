/* A compiler gives each instruction one frame layout, so any path that the program could take will do. The
 * danger is a path that it cannot take: one past a call that never returns, into whatever lies next. So a
 * path ends at a call that other code seems to follow. And the stack's alignment must fit at each call and
 * at the return, which it does not in the next function, since that is off by a return address. */
#include "collector/unwind/rs-code-follower.h"

#include "collector/unwind/rs-path-state.h"
#include "symbols/rs-location.h"

#define MAX_INSTRUCTIONS 8192
#define MAX_LEAF_INSTRUCTIONS 256
#define MAX_TRIED_ENTRIES 8
/* Decoding that starts anywhere falls into step with the instructions well within this. */
#define RUN_UP_SIZE 96
#define MAX_REMEMBERED (1 << 18)

/* What is known of a module. */
typedef struct
{
  RsModule *module;
  RsEffectsDecoder *decoder;
  GHashTable *rules;   /* By the address of the instruction, or of a call's last byte. */
  GHashTable *callees; /* Whether each can return without a call, by address. */
} Code;

struct RsCodeFollower
{
  RsEffectsDecoder *decoder;
  GHashTable *modules;
};

typedef struct
{
  guint64 address;
  gboolean after_call; /* It is yet to be decided whether the call returns. */
  guint64 callee;
  RsPathState state;
} Path;

typedef struct
{
  Code *code;
  gboolean passes_calls;
  guint64 goal; /* Or 0 for a return. */
  gboolean goal_is_after_call;
  GQueue paths; /* Those that pass calls wait at the back. */
  GHashTable *seen;
  RsUnwindRule rule;
} Search;

static void search_from (Search *search, const Path *start);

static RsSlice
get_bytes (const Code *code, guint64 address)
{
  return rs_location_get_code ((RsLocation){ code->module, address });
}

/* A compiler that knows such a callee need not align the stack for it. */
static gboolean
may_be_leaf (Code *code, guint64 callee)
{
  Search search = { code };
  Path start = { callee };
  gpointer known;
  guint64 slot;

  if (g_hash_table_lookup_extended (code->callees, GSIZE_TO_POINTER (callee), NULL, &known))
    return known != NULL;
  if (callee == 0 || rs_isa_decode_plt_entry (get_bytes (code, callee), callee, &slot))
    return FALSE;
  rs_path_state_init (&start.state);
  search_from (&search, &start);
  g_hash_table_insert (code->callees, GSIZE_TO_POINTER (callee),
                       search.rule.kind == RS_RULE_SIMPLE ? code : NULL);
  return search.rule.kind == RS_RULE_SIMPLE;
}

/* Padding may only align a loop. That is told from the next function by the alignment at a return, which a
 * path to another goal does not see. */
static gboolean
begins_other_code (const Search *search, guint64 address)
{
  Code *code = search->code;
  RsSymbol symbol;
  gsize padding;

  for (; (padding = rs_isa_measure_nops (get_bytes (code, address), 1)) > 0; address += padding)
    if (search->goal != 0 && !search->goal_is_after_call)
      return TRUE;
  return rs_code_map_is_boundary (rs_module_get_code_map (code->module), address)
         || (rs_module_find_symbol (code->module, address, &symbol) && symbol.start == address);
}

static gboolean
pass_call (const Search *search, Path *path)
{
  rs_path_state_pass_call (&path->state);
  path->after_call = FALSE;
  return !begins_other_code (search, path->address)
         && (may_be_leaf (search->code, path->callee) || rs_path_state_assume_aligned (&path->state));
}

/* The alignment also refutes an entry that was none. */
static void
reach_goal (Search *search, Path *path)
{
  RsUnwindRule rule = rs_path_state_get_rule_at_end (&path->state);

  if (rule.kind == RS_RULE_ROOT || !path->after_call || rs_path_state_assume_aligned (&path->state))
    search->rule = rule;
}

/* Moves @path on by an instruction. FALSE if it ends or has to wait. */
static gboolean
advance (Search *search, Path *path)
{
  RsEffects effects =
      rs_effects_decode (search->code->decoder, get_bytes (search->code, path->address), path->address);
  Path *other;

  rs_path_state_apply (&path->state, &effects);
  path->address += effects.size;
  switch (effects.flow)
    {
    case RS_TRANSFER_BRANCH:
      other = g_memdup2 (path, sizeof *path);
      other->address = effects.target;
      g_queue_push_head (&search->paths, other);
      return TRUE;
    case RS_TRANSFER_JUMP:
      path->address = effects.target;
      return TRUE;
    case RS_TRANSFER_CALL:
      path->after_call = TRUE;
      path->callee = effects.target;
      if (search->goal_is_after_call && path->address == search->goal)
        reach_goal (search, path);
      else if (search->passes_calls)
        g_queue_push_tail (&search->paths, g_memdup2 (path, sizeof *path));
      return FALSE;
    case RS_TRANSFER_RETURN:
      if (search->goal == 0)
        search->rule = rs_path_state_get_rule_at_start (&path->state);
      return FALSE;
    default:
      return effects.flow == RS_TRANSFER_NEXT;
    }
}

static void
follow (Search *search, Path *path)
{
  guint limit = search->passes_calls ? MAX_INSTRUCTIONS : MAX_LEAF_INSTRUCTIONS;
  gboolean goes_on = !path->after_call || pass_call (search, path);

  while (goes_on && g_hash_table_size (search->seen) < limit)
    {
      if (search->goal != 0 && !search->goal_is_after_call && path->address == search->goal)
        {
          reach_goal (search, path);
          return;
        }
      goes_on = g_hash_table_add (search->seen, GSIZE_TO_POINTER (path->address)) && advance (search, path);
    }
}

static void
search_from (Search *search, const Path *start)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  search->seen = seen;
  search->rule = (RsUnwindRule){ .kind = RS_RULE_MISSING };
  g_queue_push_head (&search->paths, g_memdup2 (start, sizeof *start));
  while (search->rule.kind == RS_RULE_MISSING && !g_queue_is_empty (&search->paths))
    {
      g_autofree Path *path = g_queue_pop_head (&search->paths);

      follow (search, path);
    }
  g_queue_clear_full (&search->paths, g_free);
}

static RsUnwindRule
follow_to_return (Code *code, guint64 next, gboolean after_call)
{
  Search search = { code, .passes_calls = TRUE };
  Path start = { next, after_call };
  RsLocation callee;

  if (after_call && rs_location_find_call_target ((RsLocation){ code->module, next }, &callee))
    start.callee = callee.address;
  rs_path_state_init (&start.state);
  search_from (&search, &start);
  return search.rule;
}

static RsUnwindRule
follow_from_entry (Code *code, guint64 entry, guint64 next, gboolean after_call)
{
  Search search = { code, .passes_calls = TRUE, .goal = next, .goal_is_after_call = after_call };
  Path start = { entry };

  rs_path_state_init_at_entry (&start.state);
  search_from (&search, &start);
  return search.rule;
}

/* The code before a function does not run on into it. */
static gboolean
may_be_entry (Code *code, guint64 entry)
{
  guint64 address = entry - RUN_UP_SIZE;
  gboolean runs_on = FALSE;

  while (address < entry)
    {
      RsSlice bytes = get_bytes (code, address);
      gboolean is_gap = RS_SLICE_STARTS_WITH (bytes, "\0"); /* Between two sections. */
      RsEffects effects = is_gap ? (RsEffects){ 0 } : rs_effects_decode (code->decoder, bytes, address);

      if (!is_gap && rs_isa_measure_nops (bytes, 1) == 0)
        runs_on = effects.flow == RS_TRANSFER_NEXT || effects.flow == RS_TRANSFER_BRANCH;
      address += MAX (effects.size, 1);
    }
  return address == entry && !runs_on;
}

static RsUnwindRule
make_rule (Code *code, guint64 next, gboolean after_call)
{
  RsUnwindRule rule = follow_to_return (code, next, after_call);
  guint64 before = next - after_call, entry;
  RsSymbol symbol;

  if (rule.kind != RS_RULE_MISSING)
    return rule;
  /* The cold part of a function has a symbol, but is entered with a frame. */
  if (rs_module_find_symbol (code->module, before, &symbol) && !symbol.is_unsized)
    return strstr (symbol.name, ".cold") == NULL ? follow_from_entry (code, symbol.start, next, after_call)
                                                 : rule;
  for (guint i = 0; i < MAX_TRIED_ENTRIES
                    && rs_code_map_find_entry (rs_module_get_code_map (code->module), before, &entry);
       i++)
    if (may_be_entry (code, entry))
      return follow_from_entry (code, entry, next, after_call);
    else
      before = entry - 1;
  return rule;
}

static void
code_free (gpointer data)
{
  Code *code = data;

  g_hash_table_unref (code->rules);
  g_hash_table_unref (code->callees);
  g_free (code);
}

static Code *
get_code (RsCodeFollower *self, RsModule *module)
{
  Code *code = g_hash_table_lookup (self->modules, module);

  if (code != NULL)
    return code;
  if (self->decoder == NULL)
    self->decoder = rs_effects_decoder_new ();
  code = g_new (Code, 1);
  *code = (Code){ module, self->decoder, g_hash_table_new_full (NULL, NULL, NULL, g_free),
                  g_hash_table_new (NULL, NULL) };
  g_hash_table_insert (self->modules, module, code);
  return code;
}

RsCodeFollower *
rs_code_follower_new (void)
{
  RsCodeFollower *self = g_new0 (RsCodeFollower, 1);

  self->modules = g_hash_table_new_full (NULL, NULL, NULL, code_free);
  return self;
}

void
rs_code_follower_free (RsCodeFollower *self)
{
  g_hash_table_unref (self->modules);
  g_clear_pointer (&self->decoder, rs_effects_decoder_free);
  g_free (self);
}

RsUnwindRule
rs_code_follower_find_rule (RsCodeFollower *self, RsLocation next, gboolean after_call)
{
  Code *code = get_code (self, next.module);
  gpointer key = GSIZE_TO_POINTER (next.address - after_call);
  const RsUnwindRule *known = g_hash_table_lookup (code->rules, key);
  RsUnwindRule rule;

  if (known != NULL)
    return *known;
  if (g_hash_table_size (code->rules) >= MAX_REMEMBERED)
    g_hash_table_remove_all (code->rules);
  rule = make_rule (code, next.address, after_call);
  g_hash_table_insert (code->rules, key, g_memdup2 (&rule, sizeof rule));
  return rule;
}
