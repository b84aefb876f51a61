#include "app/stacks/rs-function-facts.h"

#include <glib/gi18n.h>

#include "model/markers/rs-recorded-names.h"
#include "model/stacks/rs-breakdown.h"

/* Rows in a section about a selection, so that the later sections are within reach. */
#define MOST_ROWS 6
#define MOST_DURATIONS (1 << 20)

RsFunctionFacts *
rs_function_facts_new (RsDocument *document)
{
  RsFunctionFacts *self = g_new0 (RsFunctionFacts, 1);
  RsSelection selection = rs_document_get_selection (document);
  RsCallTree *tree = rs_document_get_tree (document);

  rs_basis_init (&self->basis, document);
  self->func = selection.func;
  self->inverted = rs_call_tree_is_inverted (tree);
  if (selection.node != RS_NODE_TOP)
    self->path = rs_call_tree_get_path (tree, selection.node);
  self->facts = g_array_new (FALSE, FALSE, sizeof (RsFact));
  return self;
}

void
rs_function_facts_free (RsFunctionFacts *self)
{
  rs_basis_clear (&self->basis);
  g_clear_pointer (&self->path, g_array_unref);
  g_array_unref (self->facts);
  g_free (self);
}

static void
add_fact (RsFunctionFacts *self, RsFact fact)
{
  g_array_append_val (self->facts, fact);
}

static const char *
name_share (const RsProfile *profile, RsFactKind kind, const RsShare *share)
{
  if (kind == RS_FACT_STATE)
    return rs_shown_state_get_label (share->key);
  if (kind == RS_FACT_LIBRARY)
    return share->key == RS_NONE ? _ ("No library")
                                 : rs_profile_get_string (profile, profile->libs.name[share->key]);
  return rs_profile_translate_name (profile, share->subcategory != RS_NONE
                                                 ? profile->subcategories.name[share->subcategory]
                                                 : profile->categories.name[share->key]);
}

/* Takes @shares. A section that only says @usual, such as the function's own library, is left out. */
static void
add_shares (RsFunctionFacts *self, const char *heading, RsFactKind kind, GArray *shares, guint32 usual)
{
  gboolean is_brief = self->func != RS_NONE;
  guint n_rows = 0;
  double whole = 0;

  for (guint i = 0; i < shares->len; i++)
    if (g_array_index (shares, RsShare, i).subcategory == RS_NONE)
      whole += g_array_index (shares, RsShare, i).weight;
  if (shares->len == 1 && g_array_index (shares, RsShare, 0).key == usual)
    g_array_set_size (shares, 0);

  for (guint i = 0; i < shares->len && (!is_brief || n_rows < MOST_ROWS); i++)
    {
      const RsShare *share = &g_array_index (shares, RsShare, i);

      if (is_brief && share->subcategory != RS_NONE)
        continue;
      if (n_rows++ == 0)
        add_fact (self, (RsFact){ RS_FACT_HEADING, heading });
      add_fact (self, (RsFact){ share->subcategory != RS_NONE ? RS_FACT_SUBCATEGORY : kind,
                                name_share (self->basis.paths->profile, kind, share), share->key,
                                .weight = share->weight, .estimated = share->estimated, .whole = whole });
    }
  g_array_unref (shares);
}

static void
add_breakdowns (RsFunctionFacts *self, const guint8 *stacks)
{
  const RsBasis *basis = &self->basis;
  RsLibIndex own = self->func != RS_NONE ? rs_call_paths_get_func (basis->paths, self->func).lib : RS_NONE;

  if (rs_weight_is_sampled_time (basis->scope.weight)
      && rs_profile_has_weight (basis->paths->profile, RS_WEIGHT_WAIT))
    add_shares (self, _ ("Wall Time by State"), RS_FACT_STATE,
                rs_breakdown_by_state (basis->paths, &basis->scope, stacks), RS_STATE_RUNNING);
  add_shares (self, _ ("Categories"), RS_FACT_CATEGORY,
              rs_breakdown_by_category (basis->paths, basis->weights, stacks), self->entry.category);
  add_shares (self, _ ("Libraries"), RS_FACT_LIBRARY,
              rs_breakdown_by_library (basis->paths, basis->weights, stacks), own);
}

/* The sums of the entry, whose @stacks are flagged. Those that end in @own_path count as its self weight;
 * with RS_NONE, all that end in its function. */
static RsFunctionRow
sum_stacks (const RsFunctionFacts *self, const RsStackWeights *weights, const guint8 *stacks,
            RsPathIndex own_path)
{
  const RsCallPaths *paths = self->basis.paths;
  gboolean has_self = self->path == NULL || !self->inverted || self->path->len == 1;
  RsFunctionRow sums = { self->func };

  for (guint32 i = 0; i < weights->n_stacks; i++)
    {
      RsStackIndex stack = weights->stacks[i];
      RsPathIndex path = paths->stack_path[stack];

      if (path == RS_NONE || (stacks != NULL && !stacks[stack]))
        continue;
      sums.total += weights->weight[stack];
      sums.estimated.total += rs_stack_weights_get_estimated (weights, stack);
      sums.total_count += rs_stack_weights_get_count (weights, stack);
      if (own_path != RS_NONE ? path == own_path : has_self && paths->func[path] == self->func)
        {
          sums.self += weights->weight[stack];
          sums.estimated.self += rs_stack_weights_get_estimated (weights, stack);
          sums.self_count += rs_stack_weights_get_count (weights, stack);
        }
    }
  return sums;
}

static void
weigh (RsFunctionFacts *self, const guint8 *stacks, RsPathIndex own_path)
{
  g_autoptr (RsWeightComparison) change = NULL;
  g_autofree RsFunctionRow *sums = NULL;

  self->entry.sums = sum_stacks (self, self->basis.weights, stacks, own_path);
  if (self->basis.comparison == NULL)
    {
      add_breakdowns (self, stacks);
      return;
    }
  change = rs_weight_comparison_new (self->basis.paths, &self->basis.scope);
  sums = g_new (RsFunctionRow, change->layers->len);
  for (guint layer = 0; layer < change->layers->len; layer++)
    sums[layer] = sum_stacks (self, change->layers->pdata[layer], stacks, own_path);
  rs_stack_row_compare (&self->entry, change, sums);
}

static void
gather_node (RsFunctionFacts *self)
{
  g_autoptr (RsCallTree) tree = rs_call_tree_new (self->basis.paths, self->basis.weights, self->inverted);
  RsNodeIndex index = rs_call_tree_find_path (tree, (RsFuncIndex *) self->path->data, self->path->len);
  g_autofree guint8 *stacks = rs_call_tree_match_stacks (tree, index);
  RsCallNode node = rs_call_tree_get_node (tree, index);

  self->entry = rs_stack_row_from_node (node);
  weigh (self, stacks, node.path);
  add_fact (self, (RsFact){ RS_FACT_HEADING, self->inverted ? _ ("Stack, Outermost First") : _ ("Stack") });
  for (; node.depth > 0; node = rs_call_tree_get_node (tree, node.parent))
    add_fact (self, (RsFact){ RS_FACT_FRAME, rs_call_paths_get_func_name (self->basis.paths, node.func),
                              node.func, node.category, node.depth });
}

/* Takes @rows. */
static void
add_relatives (RsFunctionFacts *self, const char *heading, GArray *rows, const RsCategoryIndex *categories)
{
  if (rows->len > 0)
    add_fact (self, (RsFact){ RS_FACT_HEADING, heading });
  for (guint i = 0; i < MIN (rows->len, MOST_ROWS); i++)
    {
      const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

      add_fact (self, (RsFact){ RS_FACT_FUNCTION, rs_call_paths_get_func_name (self->basis.paths, row->func),
                                row->func, categories[row->func], .weight = row->total,
                                .estimated = row->estimated.total, .whole = self->entry.sums.total });
    }
  g_array_unref (rows);
}

static void
gather_function (RsFunctionFacts *self)
{
  const RsCallPaths *paths = self->basis.paths;
  const RsStackWeights *weights = self->basis.weights;
  g_autofree RsCategoryIndex *categories = rs_call_paths_dup_func_categories (paths);
  g_autofree guint8 *funcs = g_new0 (guint8, paths->n_funcs);
  g_autofree guint8 *stacks = NULL;

  funcs[self->func] = TRUE;
  stacks = rs_call_paths_match_stacks (paths, funcs);
  self->entry.category = categories[self->func];
  weigh (self, stacks, RS_NONE);
  if (self->basis.comparison != NULL)
    return;
  add_relatives (self, _ ("Callers"), rs_function_list_new_callers (paths, weights, self->func), categories);
  add_relatives (self, _ ("Callees"), rs_function_list_new_callees (paths, weights, self->func), categories);
}

void
rs_function_facts_gather (RsFunctionFacts *self)
{
  if (self->path != NULL)
    gather_node (self);
  else if (self->func != RS_NONE)
    gather_function (self);
  else
    weigh (self, NULL, RS_NONE);

  if (self->func != RS_NONE && rs_basis_has_calls (&self->basis))
    self->calls =
        rs_call_distribution_compute (self->basis.paths, &self->basis.scope, self->func, MOST_DURATIONS);
}
