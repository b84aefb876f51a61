#include "model/compare/rs-comparison-summary.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/analysis/rs-summary-private.h"
#include "model/markers/rs-marker-text.h"

/* How many of the greatest changes are shown where the whole has a verdict, and no function has. */
#define N_SUSPECTS 3

/* Per path, the change of the mean of its own weight. */
static double *
dup_path_changes (const RsWeightComparison *self)
{
  const guint *n_runs = self->criteria.n_runs;
  double *changes = g_new0 (double, self->paths->n_paths);

  for (guint run = 0; run < n_runs[0] + n_runs[1]; run++)
    {
      const RsStackWeights *weights = self->layers->pdata[run];
      double factor = run < n_runs[0] ? -1.0 / n_runs[0] : 1.0 / n_runs[1];

      for (guint32 i = 0; i < weights->n_stacks; i++)
        if (self->paths->stack_path[weights->stacks[i]] != RS_NONE)
          changes[self->paths->stack_path[weights->stacks[i]]] +=
              factor * weights->weight[weights->stacks[i]];
    }
  return changes;
}

/* Shared libraries are known by their names, since a rebuilt program is one library on each side. */
static gboolean
is_in_library (const RsCallPaths *paths, RsFuncIndex index)
{
  RsFunc func = rs_call_paths_get_func (paths, index);
  const char *name =
      func.lib != RS_NONE ? rs_profile_get_string (paths->profile, paths->profile->libs.name[func.lib]) : "";

  return func.flags & RS_FUNC_INTERPRETER || strstr (name, ".so") != NULL || name[0] == '[';
}

RsFuncIndex *
rs_weight_comparison_find_outer_callers (const RsWeightComparison *self)
{
  const RsCallPaths *paths = self->paths;
  RsFuncIndex *callers = g_new (RsFuncIndex, paths->n_funcs);
  g_autofree double *greatest = g_new0 (double, paths->n_funcs);
  g_autofree gint8 *signs = g_new0 (gint8, paths->n_funcs);
  g_autofree double *changes = NULL;
  gboolean is_wanted = FALSE;

  memset (callers, 0xff, paths->n_funcs * sizeof *callers);
  for (guint i = 0; i < self->functions->len; i++)
    {
      const RsFunctionDifference *row = &g_array_index (self->functions, RsFunctionDifference, i);

      if (row->self.verdict != RS_VERDICT_SAME && is_in_library (paths, row->func))
        {
          signs[row->func] = row->self.verdict == RS_VERDICT_MORE ? 1 : -1;
          is_wanted = TRUE;
        }
    }
  if (!is_wanted)
    return callers;
  changes = dup_path_changes (self);
  for (RsPathIndex path = 0; path < paths->n_paths; path++)
    if (changes[path] * signs[paths->func[path]] > greatest[paths->func[path]])
      {
        greatest[paths->func[path]] = fabs (changes[path]);
        callers[paths->func[path]] = path;
      }
  for (RsFuncIndex func = 0; func < paths->n_funcs; func++)
    {
      RsPathIndex path = callers[func];

      while (path != RS_NONE && is_in_library (paths, paths->func[path]))
        path = paths->prefix[path];
      callers[func] = path != RS_NONE ? paths->func[path] : RS_NONE;
    }
  return callers;
}

/* Whether some of the runs ended in another way than the first, as far as that is known. */
static gboolean
have_different_ends (const RsProfile *profile)
{
  const RsRuns *runs = rs_profile_get_runs (profile);
  int first = -1;

  for (const RsRun *run = runs->runs; run < runs->runs + runs->n_runs; run++)
    {
      int signal = run->n_threads > 0
                       ? profile->processes[profile->threads[run->threads[0]]->process]->exit_signal
                       : 0;
      int status = run->status < 0 && signal != 0 ? 128 + signal : run->status;

      if (first >= 0 && status >= 0 && status != first)
        return TRUE;
      first = MAX (first, status);
    }
  return FALSE;
}

GStrv
rs_comparison_list_doubts (const RsProfile *profile, const RsCostComparison *costs)
{
  g_autoptr (GStrvBuilder) doubts = g_strv_builder_new ();
  g_autofree char *overload = rs_cost_comparison_describe_overload (costs);

  if (overload != NULL)
    g_strv_builder_add (doubts, overload);
  if (have_different_ends (profile))
    g_strv_builder_add (
        doubts, _ ("The runs ended with different statuses, so they may not have done the same work."));
  return g_strv_builder_end (doubts);
}

static char *
describe_sides (const RsDifference *change, RsUnit unit)
{
  /* Translators: before, after, and the noise of their difference. */
  return g_strdup_printf (_ ("%s → %s, noise %s"), rs_difference_format_before (change, unit).text,
                          rs_difference_format_after (change, unit).text,
                          rs_difference_format_noise (change, unit).text);
}

static void
add_total (RsSummary *self, const char *label, const RsDifference *change, RsUnit unit, RsWeight weight)
{
  g_autofree char *verdict = rs_difference_describe (change, unit);

  if (self->headline == NULL)
    self->headline =
        g_strdup_printf ("%s: %s → %s, %s", label, rs_difference_format_before (change, unit).text,
                         rs_difference_format_after (change, unit).text, verdict);
  rs_summary_add_line (self, RS_SUMMARY_TIME, rs_difference_format_change (change, unit),
                       g_strdup_printf ("%s: %s", label, verdict), describe_sides (change, unit),
                       weight != RS_NONE ? RS_PROOF_FLAME : RS_PROOF_NONE)
      ->proof.weight = weight;
}

static void
add_function (RsSummary *self, RsSummarySection section, const RsWeightComparison *change,
              const RsFunctionDifference *row, RsFuncIndex caller)
{
  g_autofree char *verdict = rs_difference_describe (&row->self, change->unit);
  GString *detail = g_string_new (verdict);
  RsSummaryLine *line;

  if (caller != RS_NONE)
    g_string_append_printf (g_string_append (detail, ", "), _ ("under %s"),
                            rs_call_paths_get_func_name (change->paths, caller));
  line = rs_summary_add_line (self, section, rs_difference_format_change (&row->self, change->unit),
                              rs_profile_dup_func_title (self->profile, row->func),
                              g_string_free (detail, FALSE), RS_PROOF_FUNCTIONS);
  line->share =
      fmin (fabs (row->self.after - row->self.before) / fmax (change->whole.before, change->whole.after), 1);
  line->proof.weight = change->weight;
  line->proof.func = row->func;
}

static void
add_functions (RsSummary *self, RsSummarySection section, const RsWeightComparison *change, guint n_functions)
{
  g_autofree char *label = rs_weight_dup_label (self->profile, change->weight);
  g_autofree RsFuncIndex *callers = rs_weight_comparison_find_outer_callers (change);
  const RsFunctionDifference *rows = (const RsFunctionDifference *) change->functions->data;
  guint n_suspects = change->whole.verdict != RS_VERDICT_SAME || change->whole.is_withheld ? N_SUSPECTS : 0;

  /* Translators: a measure, such as "CPU time". */
  self->titles[section] = g_strdup_printf (_ ("%s: what changed"), label);
  for (guint i = 0; i < change->functions->len && self->lines[section]->len < n_functions; i++)
    if (rows[i].self.verdict != RS_VERDICT_SAME
        || (i < n_suspects && rows[i].self.after != rows[i].self.before))
      add_function (self, section, change, &rows[i], callers[rows[i].func]);
  if (self->lines[section]->len == 0)
    rs_summary_add_line (self, section, (RsFigure){ "" }, g_strdup (_ ("No function changed beyond noise")),
                         NULL, RS_PROOF_FUNCTIONS)
        ->proof.weight = change->weight;
}

static void
add_remark (RsSummary *self, char *text)
{
  rs_summary_add_line (self, RS_SUMMARY_CAVEATS, (RsFigure){ "" }, text, NULL, RS_PROOF_NONE);
}

static void
add_remarks (RsSummary *self, const RsScope *scope, const RsCostComparison *costs)
{
  const RsProfile *profile = self->profile;
  g_autofree GStrv doubts = rs_comparison_list_doubts (profile, costs);

  self->titles[RS_SUMMARY_CAVEATS] = g_strdup (_ ("How sure this is"));
  for (GStrv doubt = doubts; *doubt != NULL; doubt++)
    add_remark (self, *doubt);
  add_remark (self, rs_comparison_describe_noise (rs_profile_get_comparison (profile)));
  rs_summary_add_losses (self, scope);
  for (guint32 row = 0; row < profile->warnings.rows.length; row++)
    add_remark (self, g_strdup (rs_profile_translate (profile, profile->warnings.text[row])));
}

static RsWeightComparison *
compare_by (const RsProfile *profile, RsScope scope, RsWeight weight)
{
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, NULL);

  scope.weight = weight;
  return rs_weight_comparison_new (paths, &scope);
}

RsSummary *
rs_summary_new_for_comparison (const RsProfile *profile, const RsScope *scope, guint n_functions)
{
  RsSummary *self = rs_summary_new_empty (profile);
  gboolean has_path = rs_profile_has_weight (profile, RS_WEIGHT_CRITICAL);
  g_autoptr (RsWeightComparison) own =
      compare_by (profile, *scope, scope->weight == RS_WEIGHT_CRITICAL ? RS_WEIGHT_CPU : scope->weight);
  g_autoptr (RsWeightComparison) critical =
      has_path ? compare_by (profile, *scope, RS_WEIGHT_CRITICAL) : NULL;
  const RsWeight proofs[RS_N_COSTS] = { has_path ? RS_WEIGHT_CRITICAL : RS_NONE, RS_WEIGHT_CPU, RS_NONE };
  const RsCostComparison *costs = &own->costs;
  g_autofree char *label = rs_weight_dup_label (profile, own->weight);
  g_autoptr (RsNotes) notes = rs_notes_new_from_profile (profile);

  rs_summary_set_notes (self, notes, scope->range);
  self->titles[RS_SUMMARY_TIME] = g_strdup (_ ("Before and after"));
  for (RsCost cost = 0; cost < RS_N_COSTS; cost++)
    if (costs->is_known[cost])
      add_total (self, rs_cost_get_label (cost), &costs->changes[cost], rs_cost_get_unit (cost),
                 proofs[cost]);
  if (own->weight != RS_WEIGHT_CPU || !costs->is_known[RS_COST_CPU])
    add_total (self, label, &own->whole, own->unit, own->weight);
  if (critical != NULL)
    add_functions (self, RS_SUMMARY_FUNCTIONS, critical, n_functions);
  add_functions (self, critical != NULL ? RS_SUMMARY_PATH : RS_SUMMARY_FUNCTIONS, own, n_functions);
  add_remarks (self, scope, costs);
  return self;
}
