/* The summary's hottest functions and path, and the time that has no good name. */
#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>

#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-waits.h"
#include "model/stacks/rs-function-list.h"
#include "model/stacks/rs-weighed-paths.h"

#define MAX_PATH_LINES 6
/* The path goes on while a callee has this share of the whole. */
#define MIN_PATH_SHARE 0.1
#define MIN_CAVEAT_SHARE 0.01
#define MIN_CAVEAT_NS 1e7
#define MAX_UNNAMED_LIBS 3

static RsSummaryLine *
add_weighed_line (RsSummary *self, RsSummarySection section, const RsStackWeights *weights, double weight,
                  char *title, char *detail)
{
  RsSummaryLine *line =
      rs_summary_add_line (self, section, rs_format_weight (weight, weights->unit), title, detail,
                           section == RS_SUMMARY_PATH ? RS_PROOF_FLAME : RS_PROOF_FUNCTIONS);

  line->proof.weight = weights->kind;
  line->share = section == RS_SUMMARY_CAVEATS ? 0 : CLAMP (weight / weights->total, 0, 1);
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
                                rs_format_weight (row->total, weights->unit).text);
      if (profile->funcs.lib[row->func] != RS_NONE)
        g_string_append_printf (
            detail, ", %s",
            rs_profile_get_string (profile, profile->libs.name[profile->funcs.lib[row->func]]));
      else if ((profile->funcs.flags[row->func] & RS_FUNC_JS)
               && profile->funcs.file[row->func] != RS_EMPTY_STRING)
        g_string_append_printf (detail, ", %s",
                                basename (rs_profile_get_string (profile, profile->funcs.file[row->func])));
      add_weighed_line (self, RS_SUMMARY_FUNCTIONS, weights, row->self,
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

          kept = kept > items[0].total * MIN_CAVEAT_SHARE ? kept : 0;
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
add_path (RsSummary *self, const RsCallPaths *paths, const RsStackWeights *weights)
{
  g_auto (RsWeighedPaths) weighed = rs_weighed_paths_make (paths, weights);
  g_autoptr (GArray) path = find_hot_path (&weighed);
  guint32 parent = 0;

  while (path->len > 1
         && rs_profile_is_runtime_func (self->profile, weighed.items[g_array_index (path, guint32, 0)].func))
    {
      parent = g_array_index (path, guint32, 0);
      g_array_remove_index (path, 0);
    }
  shorten_path (path, weighed.items);
  for (guint i = 0; path->len > 1 && i < path->len; i++)
    {
      const RsWeighedPath *item = &weighed.items[g_array_index (path, guint32, i)];
      g_autofree char *name = rs_profile_dup_func_title (self->profile, item->func);
      char *title = g_strconcat (item->parent != parent ? "… " : "", name, NULL);

      add_weighed_line (self, RS_SUMMARY_PATH, weights, item->total, title, NULL)->proof.stack =
          find_stack (paths, item->path);
      parent = g_array_index (path, guint32, i);
    }
}

static void
add_unnamed (RsSummary *self, const RsStackWeights *weights, const GArray *rows)
{
  const RsProfile *profile = self->profile;
  guint32 n_libs = profile->libs.rows.length;
  g_autofree RsFunctionRow *libs = g_new0 (RsFunctionRow, n_libs + 1);

  for (guint i = rows->len; i-- > 0;)
    {
      const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

      if (profile->funcs.flags[row->func] & RS_FUNC_UNNAMED)
        {
          libs[MIN (profile->funcs.lib[row->func], n_libs)].self += row->self;
          libs[MIN (profile->funcs.lib[row->func], n_libs)].func = row->func;
        }
    }
  for (guint n = 0; n < MAX_UNNAMED_LIBS; n++)
    {
      guint32 worst = 0;
      char *title, *remedy;

      for (guint32 lib = 0; lib <= n_libs; lib++)
        if (libs[lib].self > libs[worst].self)
          worst = lib;
      if (libs[worst].self < weights->total * MIN_CAVEAT_SHARE)
        return;
      if (worst < n_libs)
        {
          title = g_strdup_printf (_ ("Functions without names in %s"),
                                   rs_profile_get_string (profile, profile->libs.name[worst]));
          remedy = g_strdup (
              _ ("Install its debug symbols (a -dbgsym or -debuginfo package), or build it unstripped."));
        }
      else
        {
          title = g_strdup (_ ("Code without names, in no library"));
          remedy =
              g_strdup (_ ("Have the runtime write a perf map: node --perf-basic-prof, python -X perf."));
        }
      add_weighed_line (self, RS_SUMMARY_CAVEATS, weights, libs[worst].self, title, remedy)->proof.func =
          libs[worst].func;
      libs[worst].self = 0;
    }
}

static void
add_placeholders (RsSummary *self, const RsStackWeights *weights, const GArray *rows)
{
  static const struct
  {
    const char *name, *title, *remedy;
  } placeholders[] = {
    { "[incomplete stack]", N_ ("Stacks that do not reach their root"),
      N_ ("Some code has no unwind tables. Build it with -fasynchronous-unwind-tables.") },
    { "[unsampled]", N_ ("Time that no sample explains"),
      N_ ("It passed in stretches shorter than the sampling interval. Raise --rate.") },
  };
  double least =
      MAX (weights->total * MIN_CAVEAT_SHARE, weights->unit == RS_UNIT_NANOSECONDS ? MIN_CAVEAT_NS : 0);

  for (guint i = 0; i < rows->len; i++)
    {
      const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

      for (guint j = 0; row->total >= least && j < G_N_ELEMENTS (placeholders); j++)
        if (g_str_equal (rs_profile_get_func_name (self->profile, row->func), placeholders[j].name))
          add_weighed_line (self, RS_SUMMARY_CAVEATS, weights, row->total,
                            g_strdup (_ (placeholders[j].title)), g_strdup (_ (placeholders[j].remedy)))
              ->proof.func = row->func;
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

double
rs_summary_add_functions (RsSummary *self, const RsScope *scope, guint n_functions)
{
  g_autoptr (RsStackWeights) weights = rs_stack_weights_new (self->profile, scope);
  g_autofree char *label = rs_weight_dup_label (self->profile, scope->weight);
  const RsCallPaths *paths;
  g_autoptr (GArray) rows = NULL;

  self->titles[RS_SUMMARY_FUNCTIONS] = g_strdup_printf (_ ("Hottest functions (%s, without callees)"), label);
  self->titles[RS_SUMMARY_PATH] = g_strdup (_ ("Hottest path, callers first"));
  if (scope->weight == RS_WEIGHT_CPU && !(self->profile->meta.flags & RS_PROFILE_RECORDED))
    drop_idle_stacks (weights);
  if (!(weights->total > 0))
    return 0;
  paths = rs_profile_get_plain_paths (self->profile);
  rows = rs_function_list_new (paths, weights);
  add_hottest (self, weights, rows, n_functions);
  add_path (self, paths, weights);
  add_unnamed (self, weights, rows);
  add_placeholders (self, weights, rows);
  return weights->unit == RS_UNIT_NANOSECONDS && rows->len > 0 ? g_array_index (rows, RsFunctionRow, 0).self
                                                               : 0;
}
