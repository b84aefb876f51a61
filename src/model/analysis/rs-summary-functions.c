/* The summary's hottest functions and path. */
#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>

#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-func-origin.h"
#include "model/stacks/rs-function-list.h"
#include "model/stacks/rs-weighed-paths.h"

#define MAX_PATH_LINES 6
/* The path goes on while a callee has this share of the whole. */
#define MIN_PATH_SHARE 0.1
/* A caller that keeps less than this share of the whole only passes time on. */
#define MIN_KEPT_SHARE 0.01

static RsSummaryLine *
add_weighed_line (RsSummary *self, RsSummarySection section, const RsStackWeights *weights, double weight,
                  double estimated, char *title, char *detail)
{
  RsSummaryLine *line =
      rs_summary_add_line (self, section, rs_format_estimate (weight, estimated, weights->unit), title,
                           detail, section == RS_SUMMARY_PATH ? RS_PROOF_FLAME : RS_PROOF_FUNCTIONS);

  line->proof.weight = weights->kind;
  line->share = CLAMP (weight / weights->total, 0, 1);
  return line;
}

static void
add_hottest (RsSummary *self, const RsStackWeights *weights, const GArray *rows, guint n_functions)
{
  const RsProfile *profile = self->profile;

  for (guint i = 0; i < MIN (rows->len, n_functions) && g_array_index (rows, RsFunctionRow, i).self > 0; i++)
    {
      const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);
      GString *detail = g_string_new (rs_format_share (row->self, weights->total).text);

      if (row->total > row->self * 1.01)
        g_string_append_printf (detail, _ (", %s with callees"),
                                rs_format_estimate (row->total, row->estimated.total, weights->unit).text);
      if (profile->funcs.lib[row->func] != RS_NONE)
        g_string_append_printf (
            detail, ", %s",
            rs_profile_get_string (profile, profile->libs.name[profile->funcs.lib[row->func]]));
      else if ((profile->funcs.flags[row->func] & RS_FUNC_JS)
               && profile->funcs.file[row->func] != RS_EMPTY_STRING)
        g_string_append_printf (detail, ", %s",
                                basename (rs_profile_get_string (profile, profile->funcs.file[row->func])));
      add_weighed_line (self, RS_SUMMARY_FUNCTIONS, weights, row->self, row->estimated.self,
                        rs_profile_dup_func_title (profile, row->func), g_string_free (detail, FALSE))
          ->proof.func = row->func;
    }
}

/* The items from a root down to where the time spreads out, each function once. */
static GArray *
find_hot_path (const RsWeighedPaths *weighed)
{
  g_autoptr (GHashTable) funcs = g_hash_table_new (NULL, NULL);
  const RsWeighedPath *items = weighed->items;
  GArray *path = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint32 item = 0;;)
    {
      guint32 best = items[item].first_child;

      for (guint32 child = best; child != 0; child = items[child].next_sibling)
        if (items[child].total > items[best].total)
          best = child;
      if (best == 0 || items[best].total < items[0].total * MIN_PATH_SHARE
          || items[best].total < items[item].self)
        return path;
      item = best;
      if (g_hash_table_add (funcs, GUINT_TO_POINTER (items[item].func)))
        g_array_append_val (path, item);
    }
}

/* Leaves out the callers that only pass time on, until few are left. The end of the path always stays. */
static void
shorten_path (GArray *path, const RsWeighedPath *items)
{
  while (path->len > MAX_PATH_LINES)
    {
      guint dullest = 0;
      double least = G_MAXDOUBLE;

      for (guint i = 0; i + 1 < path->len && least > 0; i++)
        {
          double kept = items[g_array_index (path, guint32, i)].total
                        - items[g_array_index (path, guint32, i + 1)].total;

          kept = kept > items[0].total * MIN_KEPT_SHARE ? kept : 0;
          if (kept < least)
            {
              least = kept;
              dullest = i;
            }
        }
      g_array_remove_index (path, dullest);
    }
}

static RsStackIndex
find_stack (const RsCallPaths *paths, RsPathIndex path)
{
  for (RsStackIndex stack = 0; stack < paths->profile->stacks.rows.length; stack++)
    if (paths->stack_path[stack] == path)
      return stack;
  return RS_NONE;
}

static void
add_path (RsSummary *self, const RsCallPaths *paths, const RsStackWeights *weights,
          const RsWeighedPaths *weighed)
{
  g_autoptr (GArray) path = find_hot_path (weighed);
  guint32 parent = 0;

  while (path->len > 1
         && rs_profile_is_runtime_func (self->profile, weighed->items[g_array_index (path, guint32, 0)].func))
    {
      parent = g_array_index (path, guint32, 0);
      g_array_remove_index (path, 0);
    }
  shorten_path (path, weighed->items);
  for (guint i = 0; path->len > 1 && i < path->len; i++)
    {
      const RsWeighedPath *item = &weighed->items[g_array_index (path, guint32, i)];
      g_autofree char *name = rs_profile_dup_func_title (self->profile, item->func);
      char *title = g_strconcat (item->parent != parent ? "… " : "", name, NULL);

      add_weighed_line (self, RS_SUMMARY_PATH, weights, item->total,
                        rs_weighed_paths_get_estimated (weighed, g_array_index (path, guint32, i)).total,
                        title, NULL)
          ->proof.stack = find_stack (paths, item->path);
      parent = g_array_index (path, guint32, i);
    }
}

/* Firefox measures CPU time between samples, so what a thread used just before it went to sleep lands on an
 * idle stack. */
static void
drop_idle_stacks (RsStackWeights *weights)
{
  const RsCategoryIndex *categories = rs_profile_get_stack_categories (weights->profile);

  for (guint32 i = 0; i < weights->n_stacks; i++)
    if (weights->profile->categories.color[categories[weights->stacks[i]]] == RS_COLOR_TRANSPARENT)
      {
        weights->total -= weights->weight[weights->stacks[i]];
        weights->weight[weights->stacks[i]] = 0;
      }
}

RsStackWeights *
rs_summary_weigh (const RsProfile *profile, const RsScope *scope)
{
  RsStackWeights *weights = rs_stack_weights_new (profile, scope);

  if (scope->weight == RS_WEIGHT_CPU && !(profile->meta.flags & RS_PROFILE_RECORDED))
    drop_idle_stacks (weights);
  return weights;
}

void
rs_summary_add_functions (RsSummary *self, const RsScope *scope, guint n_functions)
{
  g_autoptr (RsStackWeights) weights = rs_summary_weigh (self->profile, scope);
  g_autofree char *label = rs_weight_dup_label (self->profile, scope->weight);
  const RsCallPaths *paths;
  g_auto (RsWeighedPaths) weighed = { 0 };
  g_autoptr (GArray) rows = NULL;

  self->titles[RS_SUMMARY_FUNCTIONS] = g_strdup_printf (_ ("Hottest functions (%s, without callees)"), label);
  self->titles[RS_SUMMARY_PATH] = g_strdup (_ ("Hottest path, callers first"));
  if (!(weights->total > 0))
    return;
  paths = rs_profile_get_plain_paths (self->profile);
  weighed = rs_weighed_paths_make (paths, weights);
  rows = rs_function_list_new_from_weighed (paths, &weighed);
  add_hottest (self, weights, rows, n_functions);
  add_path (self, paths, weights, &weighed);
  rs_summary_add_stack_caveats (self, weights);
}
