/* The summary's hottest functions and path, in the user's terms: what libraries do belongs to the function of
 * the program's own that called them, as under RS_FRAMES_OWN. */
#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>

#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-func-origin.h"
#include "model/profile/rs-short-names.h"
#include "model/stacks/rs-own-costs.h"

#define MAX_PATH_LINES 6
/* The path goes on while a callee has this share of the whole. */
#define MIN_PATH_SHARE 0.1
/* A caller that keeps less than this share of the whole only passes time on. */
#define MIN_KEPT_SHARE 0.01
/* Of a function's weight, a library call is named from the first share, and is all of it from the second. */
#define NOTABLE_CALL_SHARE 0.2
#define WHOLE_CALL_SHARE 0.9
/* Below this, a label or a library's function would only fill the list of a small program. */
#define MIN_FOREIGN_SHARE 0.005
#define MAX_CALL_CHARS 40
#define MAX_LIBRARY_LINES 3
#define MAX_EVENT_LINES 3
#define MIN_EVENT_SHARE 0.03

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

/* ---- Functions ---- */

/* Its library, or a script's file; else NULL. */
static const char *
get_home (const RsProfile *profile, RsFuncIndex func)
{
  if (profile->funcs.lib[func] != RS_NONE)
    return rs_profile_get_string (profile, profile->libs.name[profile->funcs.lib[func]]);
  if ((profile->funcs.flags[func] & RS_FUNC_JS) && profile->funcs.file[func] != RS_EMPTY_STRING)
    return basename (rs_profile_get_string (profile, profile->funcs.file[func]));
  return NULL;
}

static char *
dup_call_name (const RsProfile *profile, RsFuncIndex func)
{
  g_autofree char *name = rs_dup_written_name (rs_profile_get_func_name (profile, func));

  if (profile->funcs.flags[func] & RS_FUNC_UNNAMED)
    return g_strdup (get_home (profile, func) ?: name);
  return rs_shorten_name (name, MAX_CALL_CHARS);
}

static char *
dup_title (const RsProfile *profile, const RsOwnCost *cost)
{
  g_autofree char *name = rs_profile_dup_func_title (profile, cost->func), *call = NULL;

  if (cost->call == RS_NONE || cost->in_call < cost->self * NOTABLE_CALL_SHARE)
    return g_steal_pointer (&name);
  call = dup_call_name (profile, cost->call);
  if (!rs_profile_is_own_func (profile, cost->func))
    /* Translators: code without a name, and the function that its library was entered by. */
    return g_strdup_printf (_ ("%s, under %s"), name, call);
  if (cost->in_call >= cost->self * WHOLE_CALL_SHARE)
    /* Translators: "parse_line, in memcpy". */
    return g_strdup_printf (_ ("%s, in %s"), name, call);
  /* Translators: "parse_line, 60% in memcpy". */
  return g_strdup_printf (_ ("%s, %.0f%% in %s"), name, 100 * cost->in_call / cost->self, call);
}

static RsSummaryLine *
add_cost (RsSummary *self, RsSummarySection section, const RsStackWeights *weights, const RsOwnCost *cost,
          char *title)
{
  GString *detail = g_string_new (rs_format_share (cost->self, weights->total).text);
  const char *home = get_home (self->profile, cost->func);
  RsSummaryLine *line;

  if (cost->total > cost->self * 1.01)
    g_string_append_printf (detail, _ (", %s with callees"),
                            rs_format_estimate (cost->total, cost->estimated.total, weights->unit).text);
  if (home != NULL)
    g_string_append_printf (detail, ", %s", home);
  line = add_weighed_line (self, section, weights, cost->self, cost->estimated.self, title,
                           g_string_free (detail, FALSE));
  line->proof.func = cost->func;
  line->proof.frames = cost->is_folded ? RS_FRAMES_OWN : RS_FRAMES_MIXED;
  return line;
}

/* A program that only starts a library, as a browser does, has nothing to tell of its own. */
static void
add_library_functions (RsSummary *self, const RsStackWeights *weights, const RsWeighedPaths *weighed,
                       const RsOwnCost *top)
{
  g_autoptr (GArray) costs = NULL;

  if (top->in_call < weights->total / 2 || !rs_profile_is_own_func (self->profile, top->func))
    return;
  costs = rs_own_costs_list_foreign (self->profile, weighed, MAX_LIBRARY_LINES);
  for (guint i = 0; i < costs->len && g_array_index (costs, RsOwnCost, 0).func != top->call; i++)
    {
      const RsOwnCost *cost = &g_array_index (costs, RsOwnCost, i);

      add_cost (self, RS_SUMMARY_LIBRARIES, weights, cost,
                rs_profile_dup_func_title (self->profile, cost->func));
    }
}

static void
add_hottest (RsSummary *self, const RsStackWeights *weights, const RsWeighedPaths *weighed, guint n_functions)
{
  g_autoptr (GArray) costs = rs_own_costs_list (self->profile, weighed, n_functions);

  for (guint i = 0; i < costs->len; i++)
    {
      const RsOwnCost *cost = &g_array_index (costs, RsOwnCost, i);

      if (i == 0 || rs_profile_is_own_func (self->profile, cost->func)
          || cost->self >= weights->total * MIN_FOREIGN_SHARE)
        add_cost (self, RS_SUMMARY_FUNCTIONS, weights, cost, dup_title (self->profile, cost));
    }
  if (costs->len > 0)
    add_library_functions (self, weights, weighed, &g_array_index (costs, RsOwnCost, 0));
}

static void
add_event (RsSummary *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;
  g_autoptr (RsStackWeights) weights = rs_stack_weights_new (profile, scope);
  g_auto (RsWeighedPaths) weighed = rs_weighed_paths_make (rs_profile_get_plain_paths (profile), weights);
  g_autoptr (GArray) costs = rs_own_costs_list (profile, &weighed, MAX_EVENT_LINES);

  for (guint i = 0;
       i < costs->len && g_array_index (costs, RsOwnCost, i).self >= weights->total * MIN_EVENT_SHARE; i++)
    {
      g_autofree char *place = dup_title (profile, &g_array_index (costs, RsOwnCost, i));

      add_cost (self, RS_SUMMARY_EVENTS, weights, &g_array_index (costs, RsOwnCost, i),
                g_strdup_printf (_ ("%s in %s"), rs_weight_get_name (profile, scope->weight), place));
    }
  if (weights->total_estimated > 0)
    rs_summary_add_estimate_caveat (self, weights);
}

/* Those that were recorded beside time. */
static void
add_events (RsSummary *self, const RsScope *scope)
{
  RsScope event = *scope;

  self->titles[RS_SUMMARY_EVENTS] = g_strdup (_ ("Events"));
  for (event.weight = RS_N_BUILTIN_WEIGHTS; event.weight < rs_profile_count_weights (self->profile);
       event.weight++)
    if (event.weight != scope->weight && (self->profile->meta.flags & RS_PROFILE_RECORDED))
      add_event (self, &event);
}

/* ---- The path ---- */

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

/* Of what lies between the user's functions and below them, only the library call and the end are told. */
static void
drop_library_steps (GArray *path, const RsWeighedPath *items, const guint8 *origins)
{
  guint n_kept = 0, end_of_own = 0;

  for (guint i = 0; i < path->len; i++)
    if (origins[items[g_array_index (path, guint32, i)].func] == RS_ORIGIN_OWN)
      end_of_own = i + 1;
  for (guint i = 0; i < path->len; i++)
    if (origins[items[g_array_index (path, guint32, i)].func] == RS_ORIGIN_OWN || end_of_own == 0
        || i == end_of_own || i + 1 == path->len)
      g_array_index (path, guint32, n_kept++) = g_array_index (path, guint32, i);
  g_array_set_size (path, n_kept);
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
  drop_library_steps (path, weighed->items, rs_profile_get_func_origins (self->profile));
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

void
rs_summary_add_functions (RsSummary *self, const RsScope *scope, guint n_functions)
{
  g_autoptr (RsStackWeights) weights = rs_stack_weights_new_without_idle (self->profile, scope);
  g_autofree char *label = rs_weight_dup_label (self->profile, scope->weight);
  g_auto (RsWeighedPaths) weighed = { 0 };

  self->titles[RS_SUMMARY_FUNCTIONS] =
      g_strdup_printf (_ ("Hottest functions (%s, with their library calls)"), label);
  self->titles[RS_SUMMARY_LIBRARIES] = g_strdup (_ ("Hottest functions within libraries"));
  self->titles[RS_SUMMARY_PATH] = g_strdup (_ ("Hottest path, callers first"));
  if (weights->total > 0)
    {
      weighed = rs_weighed_paths_make (rs_profile_get_plain_paths (self->profile), weights);
      add_hottest (self, weights, &weighed, n_functions);
      add_path (self, rs_profile_get_plain_paths (self->profile), weights, &weighed);
      rs_summary_add_stack_caveats (self, weights);
    }
  add_events (self, scope);
}
