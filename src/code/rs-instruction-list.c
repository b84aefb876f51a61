#include "code/rs-instruction-list.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/base/rs-preorder.h"
#include "model/markers/rs-marker.h"
#include "model/profile/rs-short-names.h"

/* A small function may have been inlined into thousands. */
#define MAX_ROUTINES 32

typedef struct
{
  double self, total;
  RsEstimated estimated;
} Cost;

/* A stack whose own frame is the function's, or was inlined into that. */
typedef struct
{
  guint64 address;
  RsFuncIndex host; /* The function that was compiled there. */
  RsSubtree subtree;
  Cost cost;
  guint index; /* Of its instruction, or RS_NONE. */
} Hit;

/* ---- Costs ---- */

/* For each stack that is a hit, its host; else RS_NONE. */
static RsFuncIndex *
find_hosts (const RsProfile *profile, RsFuncIndex func)
{
  const RsStackTable *stacks = &profile->stacks;
  g_autofree RsFuncIndex *compiled = g_new (RsFuncIndex, stacks->rows.length);
  RsFuncIndex *hosts = g_new (RsFuncIndex, stacks->rows.length);

  for (RsStackIndex stack = 0; stack < stacks->rows.length; stack++)
    {
      RsFrameIndex frame = stacks->frame[stack];
      RsStackIndex prefix = stacks->prefix[stack];
      gboolean is_inlined = profile->frames.inline_depth[frame] > 0 && prefix != RS_NONE;
      gboolean is_hit = profile->frames.func[frame] == func || (is_inlined && hosts[prefix] != RS_NONE);

      compiled[stack] = is_inlined ? compiled[prefix] : profile->frames.func[frame];
      hosts[stack] = is_hit && profile->frames.address[frame] != RS_NO_ADDRESS
                             && profile->funcs.lib[compiled[stack]] == profile->funcs.lib[func]
                         ? compiled[stack]
                         : RS_NONE;
    }
  return hosts;
}

static int
compare_by_total (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (fabs (((const Hit *) b)->cost.total), fabs (((const Hit *) a)->cost.total));
}

static void
add_cost (Cost *sum, const Cost *part, gboolean with_self)
{
  sum->total += part->total;
  sum->estimated.total += part->estimated.total;
  sum->self += with_self ? part->self : 0;
  sum->estimated.self += with_self ? part->estimated.self : 0;
}

/* The heaviest first. Those without weight still show where the function is. */
static GArray *
list_hits (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex func)
{
  const RsProfile *profile = paths->profile;
  const RsStackTable *stacks = &profile->stacks;
  g_autofree RsFuncIndex *hosts = find_hosts (profile, func);
  g_autofree RsSubtree *subtrees = rs_preorder_new (stacks->prefix, stacks->rows.length);
  g_autofree Cost *costs = g_new0 (Cost, stacks->rows.length);
  GArray *hits = g_array_new (FALSE, FALSE, sizeof (Hit));

  for (RsStackIndex stack = stacks->rows.length; stack-- > 0;)
    {
      gboolean is_shown = paths->stack_path[stack] != RS_NONE;
      double own = is_shown ? weights->weight[stack] : 0;
      double own_estimated = is_shown ? rs_stack_weights_get_estimated (weights, stack) : 0;

      add_cost (&costs[stack], &(Cost){ own, own, { own_estimated, own_estimated } }, TRUE);
      if (stacks->prefix[stack] != RS_NONE)
        add_cost (&costs[stacks->prefix[stack]], &costs[stack],
                  hosts[stack] == RS_NONE && rs_call_paths_is_folded (paths, stack));
      if (hosts[stack] != RS_NONE)
        g_array_append_vals (hits,
                             &(Hit){ profile->frames.address[stacks->frame[stack]], hosts[stack],
                                     subtrees[stack], costs[stack] },
                             1);
    }
  g_array_sort (hits, compare_by_total);
  return hits;
}

static int
compare_by_instruction (gconstpointer a, gconstpointer b)
{
  const Hit *left = a, *right = b;

  return RS_COMPARE (left->index, right->index) ?: RS_COMPARE (left->subtree.first, right->subtree.first);
}

/* A caller's address lies just before its return address, and so within the call. */
static void
add_costs (RsInstructionList *self, GArray *hits)
{
  guint64 base = ((RsRoutine *) self->routines->pdata[0])->base;
  guint32 counted_end = 0;

  for (guint i = 0; i < hits->len; i++)
    g_array_index (hits, Hit, i).index =
        rs_instruction_list_find (self, g_array_index (hits, Hit, i).address + base);
  g_array_sort (hits, compare_by_instruction);

  /* An instruction's hits are in depth-first order, so one within the last counted one is a recursion. */
  for (guint i = 0; i < hits->len; i++)
    {
      const Hit *hit = &g_array_index (hits, Hit, i);
      gboolean is_new = i == 0 || hit->index != hit[-1].index || hit->subtree.first >= counted_end;
      RsListedInstruction *instruction;

      counted_end = is_new ? hit->subtree.end : counted_end;
      if (hit->index == RS_NONE)
        {
          self->omitted_total += is_new ? hit->cost.total : 0;
          continue;
        }
      instruction = rs_instruction_list_get (self, hit->index);
      instruction->self += hit->cost.self;
      instruction->estimated.self += hit->cost.estimated.self;
      instruction->total += is_new ? hit->cost.total : 0;
      instruction->estimated.total += is_new ? hit->cost.estimated.total : 0;
    }
}

/* ---- Code ---- */

/* Returns the routine if it is new. Code that cannot be found uses up an attempt too. */
static const RsRoutine *
add_routine (RsInstructionList *self, RsCodeFinder *finder, RsFuncIndex host, guint64 address,
             guint *n_attempts, GError **error)
{
  RsRoutine *routine;

  if (*n_attempts == MAX_ROUTINES || rs_routines_find (self->routines, address) != NULL)
    return NULL;
  (*n_attempts)++;
  routine = rs_code_finder_find (finder, self->profile, host, address, *error == NULL ? error : NULL);
  if (routine != NULL)
    g_ptr_array_add (self->routines, routine);
  return routine;
}

static int
compare_routines (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE ((*(RsRoutine *const *) a)->address, (*(RsRoutine *const *) b)->address);
}

static gboolean
find_routines (RsInstructionList *self, RsCodeFinder *finder, const GArray *hits, RsFuncIndex func,
               GError **error)
{
  g_autoptr (GHashTable) tried = g_hash_table_new (NULL, NULL);
  g_autoptr (GError) first_error = NULL;
  guint n_attempts = 0;

  for (guint i = 0; i < hits->len && n_attempts < MAX_ROUTINES; i++)
    {
      const Hit *hit = &g_array_index (hits, Hit, i);
      const RsRoutine *routine;

      if ((hit->cost.total == 0 && self->routines->len > 0)
          || !g_hash_table_add (tried, GSIZE_TO_POINTER (hit->address)))
        continue;
      routine = add_routine (self, finder, hit->host, hit->address, &n_attempts, &first_error);
      for (guint part = 0; routine != NULL && hit->host == func && part < routine->other_parts->len; part++)
        add_routine (self, finder, func, g_array_index (routine->other_parts, guint64, part) - routine->base,
                     &n_attempts, &first_error);
    }
  g_ptr_array_sort (self->routines, compare_routines);
  if (self->routines->len == 0)
    g_propagate_error (error, g_steal_pointer (&first_error));
  return self->routines->len > 0;
}

static int
compare_addresses (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (*(const guint64 *) a, *(const guint64 *) b);
}

/* For each scope, the outermost one around it that is the function's; or RS_NONE. */
static guint32 *
find_own_scopes (const RsRoutine *routine, const char *name, const char *file, gboolean is_compiled_here)
{
  guint32 *own = g_new (guint32, routine->scopes->len);

  own[0] = is_compiled_here ? 0 : RS_NONE;
  for (guint32 i = 1; i < routine->scopes->len; i++)
    {
      const RsInlineScope *scope = rs_routine_get_scope (routine, i);

      own[i] = own[scope->parent];
      if (own[i] == RS_NONE && g_str_equal (scope->name, name) && g_str_equal (scope->file, file))
        own[i] = i;
    }
  return own;
}

/* The innermost line in the function's file that is @wanted, or any if that is 0. */
static guint32
find_line (const RsInstructionList *self, const RsListedInstruction *instruction, guint32 wanted)
{
  guint32 line = instruction->scope_line;

  for (guint32 i = instruction->scope; i != RS_NONE && i >= instruction->own_scope;)
    {
      const RsInlineScope *scope = rs_routine_get_scope (instruction->routine, i);

      if (line != 0 && (wanted == 0 || line == wanted) && g_str_equal (scope->file, self->file))
        return line;
      line = scope->call_line;
      i = scope->parent;
    }
  return 0;
}

/* The addresses at which the function was seen in @routine, in order; and whether it was compiled there. */
static GArray *
list_seen (const RsRoutine *routine, const GArray *hits, RsFuncIndex func, gboolean *out_is_compiled_here)
{
  GArray *seen = g_array_new (FALSE, FALSE, sizeof (guint64));

  *out_is_compiled_here = FALSE;
  for (guint i = 0; i < hits->len; i++)
    {
      const Hit *hit = &g_array_index (hits, Hit, i);
      guint64 address = hit->address + routine->base;

      if (rs_routine_holds (routine, address))
        {
          g_array_append_val (seen, address);
          *out_is_compiled_here |= hit->host == func;
        }
    }
  /* Only the function's other parts are listed without having been seen. */
  *out_is_compiled_here |= seen->len == 0;
  g_array_sort (seen, compare_addresses);
  return seen;
}

static void
add_instructions (RsInstructionList *self, const RsRoutine *routine, const GArray *hits, RsFuncIndex func)
{
  g_autoptr (GArray) operations = rs_routine_split (routine);
  gboolean is_compiled_here;
  g_autoptr (GArray) seen = list_seen (routine, hits, func, &is_compiled_here);
  g_autofree guint32 *own_scopes =
      find_own_scopes (routine, rs_profile_get_func_name (self->profile, func), self->file, is_compiled_here);
  const RsListedInstruction *last =
      self->instructions->len > 0 ? rs_instruction_list_get (self, self->instructions->len - 1) : NULL;
  guint64 listed_end = last != NULL ? last->operation.address + last->operation.size : 0;
  RsCodePlace place = { 0 };
  guint next_place = 0, next_seen = 0;

  for (guint i = 0; i < operations->len; i++)
    {
      RsListedInstruction instruction = { g_array_index (operations, RsOperation, i), routine };
      guint64 start = instruction.operation.address, end = start + instruction.operation.size;
      gboolean was_seen = FALSE;

      while (next_place < routine->places->len
             && g_array_index (routine->places, RsCodePlace, next_place).offset <= start - routine->address)
        place = g_array_index (routine->places, RsCodePlace, next_place++);
      for (; next_seen < seen->len && g_array_index (seen, guint64, next_seen) < end; next_seen++)
        was_seen = TRUE;
      /* Symbols of assembly code may overlap. */
      if (start < listed_end || (own_scopes[place.scope] == RS_NONE && !was_seen))
        continue;
      instruction.own_scope = MIN (own_scopes[place.scope], place.scope);
      instruction.scope = place.scope;
      instruction.scope_line = place.line;
      instruction.line = find_line (self, &instruction, 0);
      g_array_append_val (self->instructions, instruction);
    }
}

/* ---- The list ---- */

static gboolean
refuse (const char *reason, GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, reason);
  return FALSE;
}

static gboolean
check_is_native (const RsCallPaths *paths, RsFuncIndex index, GError **error)
{
  RsFunc func = rs_call_paths_get_func (paths, index);

  if (index >= paths->profile->funcs.rows.length || func.flags & RS_FUNC_LABEL)
    return refuse (_ ("This is a label and not a function, so it has no instructions"), error);
  if (func.flags & RS_FUNC_JS)
    return refuse (
        _ ("This function is interpreted, or compiled while the program runs, so no file holds its "
           "instructions"),
        error);
  if (func.lib == RS_NONE)
    return refuse (
        _ ("The profile names no program or library for this function. Code that a JIT compiler makes "
           "while the program runs has none"),
        error);
  return TRUE;
}

static gboolean
fill (RsInstructionList *self, RsCodeFinder *finder, GArray *hits, RsFuncIndex func, GError **error)
{
  if (hits->len == 0)
    return refuse (_ ("The profile has no addresses in this function. Traced calls, the kernel’s frames and "
                      "perf’s samples have none"),
                   error);
  if (!find_routines (self, finder, hits, func, error))
    return FALSE;
  self->disassembler = rs_disassembler_new (((RsRoutine *) self->routines->pdata[0])->machine, error);
  if (self->disassembler == NULL)
    return FALSE;
  for (guint i = 0; i < self->routines->len; i++)
    add_instructions (self, self->routines->pdata[i], hits, func);
  add_costs (self, hits);
  return TRUE;
}

RsInstructionList *
rs_instruction_list_new (RsCodeFinder *finder, const RsCallPaths *paths, const RsStackWeights *weights,
                         RsFuncIndex func, GError **error)
{
  g_autoptr (RsInstructionList) self = NULL;
  g_autoptr (GArray) hits = NULL;

  if (!check_is_native (paths, func, error))
    return NULL;
  self = g_new0 (RsInstructionList, 1);
  self->instructions = g_array_new (FALSE, FALSE, sizeof (RsListedInstruction));
  self->routines = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_routine_unref);
  self->profile = rs_profile_ref (paths->profile);
  self->file = rs_profile_get_string (self->profile, self->profile->funcs.file[func]);
  hits = list_hits (paths, weights, func);
  return fill (self, finder, hits, func, error) ? g_steal_pointer (&self) : NULL;
}

void
rs_instruction_list_free (RsInstructionList *self)
{
  g_clear_pointer (&self->disassembler, rs_disassembler_free);
  g_array_unref (self->instructions);
  g_ptr_array_unref (self->routines);
  rs_profile_unref (self->profile);
  g_free (self);
}

static int
compare_with_address (gconstpointer element, gconstpointer wanted)
{
  const RsOperation *operation = &((const RsListedInstruction *) element)->operation;
  guint64 address = *(const guint64 *) wanted;

  return address - operation->address < operation->size ? 0 : RS_COMPARE (operation->address, address);
}

guint
rs_instruction_list_find (const RsInstructionList *self, guint64 address)
{
  guint index;

  return g_array_binary_search (self->instructions, &address, compare_with_address, &index) ? index : RS_NONE;
}

guint
rs_instruction_list_follow_jump (const RsInstructionList *self, guint index)
{
  const RsOperation *operation = &rs_instruction_list_get (self, index)->operation;

  return operation->target != 0 && operation->flow != RS_FLOW_CALL
             ? rs_instruction_list_find (self, operation->target)
             : RS_NONE;
}

gboolean
rs_instruction_list_is_on_line (const RsInstructionList *self, guint index, guint32 line)
{
  return line != 0 && find_line (self, rs_instruction_list_get (self, index), line) != 0;
}

guint
rs_instruction_list_find_hottest (const RsInstructionList *self, guint32 line)
{
  guint hottest = RS_NONE;

  for (guint i = 0; i < self->instructions->len; i++)
    if ((line == 0 || rs_instruction_list_is_on_line (self, i, line))
        && (hottest == RS_NONE
            || fabs (rs_instruction_list_get (self, i)->total)
                   > fabs (rs_instruction_list_get (self, hottest)->total)))
      hottest = i;
  return hottest;
}

void
rs_instruction_list_append_text (const RsInstructionList *self, guint index, guint max_name_chars,
                                 GString *out)
{
  const RsListedInstruction *instruction = rs_instruction_list_get (self, index);
  const RsOperation *operation = &instruction->operation;
  const RsRoutine *routine = instruction->routine;
  const guint8 *code = g_bytes_get_data (routine->code, NULL);
  guint64 address = operation->target ?: operation->operand;
  const char *name = address != 0 ? g_hash_table_lookup (routine->names, GSIZE_TO_POINTER (address)) : NULL;
  g_autofree char *brief = name != NULL ? rs_shorten_name (name, max_name_chars) : NULL;

  rs_disassembler_append (self->disassembler, operation, code + (operation->address - routine->address), out);
  if (brief != NULL)
    g_string_append_printf (out, " <%s>", brief);
}

GArray *
rs_instruction_list_get_frames (const RsInstructionList *self, guint index)
{
  const RsListedInstruction *instruction = rs_instruction_list_get (self, index);
  GArray *frames = g_array_new (FALSE, FALSE, sizeof (RsInlinedFrame));
  guint32 line = instruction->scope_line;

  for (guint32 i = instruction->scope; i != RS_NONE && i >= instruction->own_scope;)
    {
      const RsInlineScope *scope = rs_routine_get_scope (instruction->routine, i);

      g_array_prepend_vals (frames, &(RsInlinedFrame){ scope->name, scope->file, line }, 1);
      line = scope->call_line;
      i = scope->parent;
    }
  return frames;
}
