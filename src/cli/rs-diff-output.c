#include "cli/rs-diff-output.h"

#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-print.h"
#include "model/compare/rs-comparison-summary.h"

#define FIGURE_WIDTH 12
#define VERDICT_WIDTH 16
#define EXPLAINING_ROWS 5

static void
append_change (GString *out, const RsDifference *change, RsUnit unit)
{
  g_autofree char *verdict = rs_difference_describe (change, unit);

  rs_print_cell (out, rs_difference_format_before (change, unit).text, FIGURE_WIDTH);
  rs_print_cell (out, rs_difference_format_after (change, unit).text, FIGURE_WIDTH);
  rs_print_cell (out, rs_difference_format_change (change, unit).text, FIGURE_WIDTH);
  rs_print_cell (out, rs_difference_format_noise (change, unit).text, FIGURE_WIDTH);
  g_string_append (out, "  ");
  rs_print_cell (out, verdict, -VERDICT_WIDTH);
}

static void
append_functions (GString *out, const RsWeightComparison *change, guint top)
{
  const char *titles[] = { _ ("Self before"), _ ("Self after"), _ ("Change"), _ ("Noise") };
  guint n_rows = MIN (change->functions->len, top);
  g_autofree RsFuncIndex *callers = rs_weight_comparison_find_outer_callers (change);

  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    rs_print_cell (out, titles[i], FIGURE_WIDTH);
  rs_print_cell (out, "", VERDICT_WIDTH + 4);
  g_string_append_printf (out, "%s\n", _ ("Function"));
  for (guint i = 0; i < n_rows; i++)
    {
      const RsFunctionDifference *row = &g_array_index (change->functions, RsFunctionDifference, i);
      g_autofree char *place = NULL;

      if (row->self.before == 0 && row->self.after == 0)
        continue;
      append_change (out, &row->self, change->unit);
      rs_print_func (out, change->paths, row->func);
      if (callers[row->func] == RS_NONE)
        continue;
      place =
          g_strdup_printf (_ ("under %s"), rs_call_paths_get_func_name (change->paths, callers[row->func]));
      rs_cli_append_text (g_string_append (g_string_truncate (out, out->len - 1), "  "), place);
      g_string_append_c (out, '\n');
    }
}

static void
append_total (GString *out, const char *label, const RsDifference *change, RsUnit unit)
{
  g_autofree char *verdict = rs_difference_describe (change, unit);

  rs_cli_append_text (out, label);
  g_string_append_printf (out, ": %s → %s (%s ± %s), %s\n", rs_difference_format_before (change, unit).text,
                          rs_difference_format_after (change, unit).text,
                          rs_difference_format_change (change, unit).text,
                          rs_difference_format_noise (change, unit).text, verdict);
}

static void
append_weight (GString *out, const RsWeightComparison *change, guint top)
{
  g_autofree char *label = rs_weight_dup_label (change->paths->profile, change->weight);

  g_string_append_c (out, '\n');
  if (change->is_cost)
    /* Translators: a measure, such as "CPU time". */
    g_string_append_printf (out, _ ("%s, by function:\n"), label);
  else
    append_total (out, label, &change->whole, change->unit);
  append_functions (out, change, top);
}

static void
append_gate (GString *out, const RsDiff *self)
{
  g_autofree char *label = self->judges_elapsed
                               ? g_strdup (rs_cost_get_label (RS_COST_ELAPSED))
                               : rs_weight_dup_label (self->subject->profile, self->change->weight);
  /* Load can hide a slowdown as well as fake one. */
  gboolean is_open = self->change->criteria.is_overloaded && rs_unit_is_time (self->change->unit)
                     && rs_diff_get_judged (self)->verdict == RS_VERDICT_SAME;
  /* Translators: a measure such as "Elapsed time", then a percentage. */
  g_autofree char *text = g_strdup_printf (
      self->is_regression ? _ ("Failed: “%s” grew by more than %g%%.")
      : is_open ? _ ("Not failed, but the overload leaves open whether “%s” grew by more than %g%%.")
                : _ ("Passed: “%s” did not grow by more than %g%%, beyond noise."),
      label, self->allowed_growth * 100);

  rs_cli_append_text (g_string_append_c (out, '\n'), text);
  g_string_append_c (out, '\n');
}

gboolean
rs_diff_print_text (const RsDiff *self, GError **error)
{
  const RsWeightComparison *change = self->change;
  g_autoptr (GString) out = g_string_new (NULL);
  g_autofree char *basis = rs_comparison_describe_noise (rs_profile_get_comparison (self->subject->profile));
  g_auto (GStrv) doubts = rs_comparison_list_doubts (self->subject->profile, &change->costs);

  for (RsCost cost = 0; cost < RS_N_COSTS; cost++)
    if (change->costs.is_known[cost])
      append_total (out, rs_cost_get_label (cost), &change->costs.changes[cost], rs_cost_get_unit (cost));
  for (GStrv doubt = doubts; *doubt != NULL; doubt++)
    g_string_append_printf (out, "%s\n", *doubt);
  if (self->explanation != NULL)
    append_weight (out, self->explanation, MIN (self->top, EXPLAINING_ROWS));
  append_weight (out, change, self->top);
  g_string_append_printf (out, "\n%s\n", basis);
  if (change->whole.before_estimated != 0 || change->whole.after_estimated != 0)
    rs_print_estimate_note (out, rs_format_estimated_sides (change->whole.before_estimated,
                                                            change->whole.after_estimated, change->unit));
  if (self->is_gate)
    append_gate (out, self);
  /* A profile without times opens with its weight. */
  return rs_print_text (g_string_erase (out, 0, out->str[0] == '\n'), error);
}

static void
write_change (RsJsonWriter *out, const char *key, const RsDifference *change, RsUnit unit)
{
  static const char *const time_verdicts[] = { "same", "faster", "slower" };
  static const char *const other_verdicts[] = { "same", "less", "more" };

  rs_json_open (rs_json_key (out, key), '{');
  rs_print_json_weight (out, "before", change->before, unit);
  rs_print_json_weight (out, "after", change->after, unit);
  rs_print_json_estimated (out, "before_estimated", change->before_estimated, unit);
  rs_print_json_estimated (out, "after_estimated", change->after_estimated, unit);
  rs_print_json_weight (out, "change", change->after - change->before, unit);
  rs_print_json_weight (out, "noise", change->noise, unit);
  rs_json_write_string (rs_json_key (out, "verdict"),
                        (rs_unit_is_time (unit) ? time_verdicts : other_verdicts)[change->verdict]);
  if (change->is_withheld)
    rs_json_write_bool (rs_json_key (out, "withheld"), TRUE);
  rs_json_close (out, '}');
}

static void
write_costs (RsJsonWriter *out, const RsCostComparison *costs)
{
  static const char *const keys[RS_N_COSTS] = { "elapsed", "cpu", "peak_memory" };

  for (RsCost cost = 0; cost < RS_N_COSTS; cost++)
    if (costs->is_known[cost])
      write_change (out, keys[cost], &costs->changes[cost], rs_cost_get_unit (cost));
  rs_json_write_bool (rs_json_key (out, "overloaded"), costs->criteria.is_overloaded);
}

static void
write_warnings (RsJsonWriter *out, const RsDiff *self)
{
  locale_t users = rs_i18n_enter_english ();
  g_auto (GStrv) doubts = rs_comparison_list_doubts (self->subject->profile, &self->change->costs);

  rs_i18n_leave_english (users);
  rs_json_open (rs_json_key (out, "doubts"), '[');
  for (GStrv doubt = doubts; *doubt != NULL; doubt++)
    rs_json_write_string (out, *doubt);
  rs_json_close (out, ']');
  rs_print_json_warnings (out, self->subject);
}

static void
write_diff (RsJsonWriter *out, gconstpointer data)
{
  const RsDiff *self = data;
  const RsWeightComparison *change = self->change;
  const RsProfile *profile = self->subject->profile;
  const RsComparison *comparison = rs_profile_get_comparison (profile);

  write_costs (out, &change->costs);
  rs_json_write_string (rs_json_key (out, "judged"),
                        self->judges_elapsed ? "elapsed" : rs_weight_get_name (profile, change->weight));
  rs_json_write_bool (rs_json_key (out, "regression"), self->is_regression);
  rs_json_write_uint (rs_json_key (out, "runs_before"), comparison->n_before);
  rs_json_write_uint (rs_json_key (out, "runs_after"), comparison->n_runs - comparison->n_before);
  rs_json_write_string (rs_json_key (out, "noise_from"), comparison->n_runs > 2 ? "runs" : "sampling");
  rs_print_json_weight_name (out, profile, change->weight);
  write_change (out, "total", &change->whole, change->unit);
  rs_json_open (rs_json_key (out, "functions"), '[');
  for (guint i = 0; i < MIN (change->functions->len, self->top); i++)
    {
      const RsFunctionDifference *row = &g_array_index (change->functions, RsFunctionDifference, i);

      rs_json_open (out, '{');
      rs_print_json_func (out, change->paths, row->func);
      write_change (out, "self", &row->self, change->unit);
      write_change (out, "total", &row->total, change->unit);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
  rs_print_json_omitted (out, "functions_omitted", change->functions->len, self->top);
  write_warnings (out, self);
}

gboolean
rs_diff_print_json (const RsDiff *self, GError **error)
{
  return rs_print_json_object (write_diff, self, error);
}
