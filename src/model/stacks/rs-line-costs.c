#include "model/stacks/rs-line-costs.h"

#include <math.h>

#include "model/base/rs-preorder.h"

/* A stack whose own frame is on a line of the file. */
typedef struct
{
  guint32 line;
  RsSubtree subtree;
  RsStackIndex stack;
} Hit;

static int
compare_hits (gconstpointer a, gconstpointer b)
{
  const Hit *left = a, *right = b;

  if (left->line != right->line)
    return left->line < right->line ? -1 : 1;
  return RS_COMPARE (left->subtree.first, right->subtree.first);
}

static double
get_own_weight (const RsCallPaths *paths, const RsStackWeights *weights, RsStackIndex stack)
{
  return paths->stack_path[stack] == RS_NONE ? 0 : weights->weight[stack];
}

/* Another build of a program has the same files, with other lines. */
static gboolean
shares_file (const RsProfile *profile, RsFuncIndex func, RsFuncIndex other)
{
  RsLibIndex lib = profile->funcs.lib[func], other_lib = profile->funcs.lib[other];

  return profile->funcs.file[func] == profile->funcs.file[other]
         && (lib == other_lib || lib == RS_NONE || other_lib == RS_NONE
             || profile->libs.name[lib] != profile->libs.name[other_lib]);
}

static GArray *
list_costs (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex func,
            gboolean has_whole_file)
{
  const RsProfile *profile = paths->profile;
  const RsStackTable *stacks = &profile->stacks;
  g_autofree RsSubtree *subtrees = rs_preorder_new (stacks->prefix, stacks->rows.length);
  g_autofree double *totals = g_new0 (double, stacks->rows.length);
  g_autofree double *selves = g_new0 (double, stacks->rows.length);
  g_autofree double *estimated = g_new0 (double, weights->total_estimated != 0 ? stacks->rows.length : 0);
  g_autoptr (GArray) hits = g_array_new (FALSE, FALSE, sizeof (Hit));
  GArray *costs = g_array_new (FALSE, FALSE, sizeof (RsLineCost));

  for (RsStackIndex stack = stacks->rows.length; stack-- > 0;)
    {
      Hit hit = { profile->frames.line[stacks->frame[stack]], subtrees[stack], stack };

      selves[stack] += get_own_weight (paths, weights, stack);
      if (rs_call_paths_is_folded (paths, stack))
        selves[stacks->prefix[stack]] += selves[stack];
      totals[stack] += get_own_weight (paths, weights, stack);
      if (stacks->prefix[stack] != RS_NONE)
        totals[stacks->prefix[stack]] += totals[stack];
      if (estimated != NULL && weights->estimated_stacks[stack])
        estimated[stack] = totals[stack];
      if (estimated != NULL && stacks->prefix[stack] != RS_NONE)
        estimated[stacks->prefix[stack]] += estimated[stack];
      if (hit.line != 0 && (totals[stack] != 0 || weights->weight[stack] != 0)
          && shares_file (profile, func, rs_profile_get_stack_func (profile, stack))
          && (has_whole_file || rs_profile_get_stack_func (profile, stack) == func))
        g_array_append_val (hits, hit);
    }
  g_array_sort (hits, compare_hits);

  /* A line's hits are in depth-first order, so one that lies within the last counted one is a recursion. */
  for (guint i = 0; i < hits->len;)
    {
      RsLineCost cost = { g_array_index (hits, Hit, i).line };
      guint32 counted_end = 0, func_counted_end = 0;

      for (; i < hits->len && g_array_index (hits, Hit, i).line == cost.line; i++)
        {
          const Hit *hit = &g_array_index (hits, Hit, i);

          cost.self += selves[hit->stack];
          if (estimated != NULL && weights->estimated_stacks[hit->stack])
            cost.estimated.self += selves[hit->stack];
          if (hit->subtree.first >= counted_end)
            {
              cost.total += totals[hit->stack];
              cost.estimated.total += estimated != NULL ? estimated[hit->stack] : 0;
              counted_end = hit->subtree.end;
            }
          if (hit->subtree.first >= func_counted_end
              && rs_profile_get_stack_func (profile, hit->stack) == func)
            {
              cost.func_total += totals[hit->stack];
              func_counted_end = hit->subtree.end;
            }
        }
      if (cost.total != 0 || cost.self != 0)
        g_array_append_val (costs, cost);
    }
  return costs;
}

GArray *
rs_line_costs_new (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex func)
{
  return list_costs (paths, weights, func, TRUE);
}

GArray *
rs_line_costs_new_for_func (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex func)
{
  return list_costs (paths, weights, func, FALSE);
}

static int
compare_lines (gconstpointer a, gconstpointer b)
{
  const RsLineCost *left = a, *right = b;

  return RS_COMPARE (left->line, right->line);
}

const RsLineCost *
rs_line_costs_find (GArray *costs, guint32 line)
{
  guint index;

  if (!g_array_binary_search (costs, &(RsLineCost){ line }, compare_lines, &index))
    return NULL;
  return &g_array_index (costs, RsLineCost, index);
}

guint32
rs_line_costs_get_hottest (GArray *costs)
{
  RsLineCost hottest = { 0 };

  for (guint i = 0; i < costs->len; i++)
    if (fabs (g_array_index (costs, RsLineCost, i).func_total) > fabs (hottest.func_total))
      hottest = g_array_index (costs, RsLineCost, i);
  return hottest.line;
}
