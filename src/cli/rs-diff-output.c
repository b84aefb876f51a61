#include "cli/rs-diff.h"

#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-print.h"
#include "model/base/rs-units.h"

#define FIGURE_WIDTH 12
#define VERDICT_WIDTH 16

static RsFigure
format_difference (const RsDifference *change, RsUnit unit)
{
  double difference = change->after - change->before;
  RsFigure figure;

  g_snprintf (figure.text, sizeof figure.text, "%s%s", difference > 0 ? "+" : "",
              rs_format_weight (difference, unit).text);
  return rs_mark_estimate (figure, rs_difference_is_estimate (change));
}

static void
append_change (GString *out, const RsDifference *change, RsUnit unit)
{
  g_autofree char *verdict = rs_difference_describe (change, unit);

  rs_print_cell (out, rs_difference_format_before (change, unit).text, FIGURE_WIDTH);
  rs_print_cell (out, rs_difference_format_after (change, unit).text, FIGURE_WIDTH);
  rs_print_cell (out, format_difference (change, unit).text, FIGURE_WIDTH);
  rs_print_cell (out, rs_format_weight (change->noise, unit).text, FIGURE_WIDTH);
  g_string_append (out, "  ");
  rs_print_cell (out, verdict, -VERDICT_WIDTH);
}

static void
append_functions (GString *out, const RsDiff *diff)
{
  const char *titles[] = { _ ("Self before"), _ ("Self after"), _ ("Change"), _ ("Noise") };

  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    rs_print_cell (out, titles[i], FIGURE_WIDTH);
  rs_print_cell (out, "", VERDICT_WIDTH + 4);
  g_string_append_printf (out, "%s\n", _ ("Function"));
  for (guint i = 0; i < MIN (diff->functions->len, diff->top); i++)
    {
      const RsFunctionDifference *row = &g_array_index (diff->functions, RsFunctionDifference, i);

      if (row->self.before == 0 && row->self.after == 0)
        continue;
      append_change (out, &row->self, diff->unit);
      rs_print_func (out, diff->paths, row->func);
    }
}

gboolean
rs_diff_print_text (const RsDiff *self, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);
  g_autofree char *verdict = rs_difference_describe (&self->whole, self->unit);
  g_autofree char *basis = rs_comparison_describe_noise (rs_profile_get_comparison (self->paths->profile));
  g_autofree char *label = rs_weight_dup_label (self->paths->profile, self->weight);

  rs_cli_append_text (out, label);
  g_string_append_printf (out, ": %s → %s (%s ± %s), %s\n%s\n\n",
                          rs_difference_format_before (&self->whole, self->unit).text,
                          rs_difference_format_after (&self->whole, self->unit).text,
                          format_difference (&self->whole, self->unit).text,
                          rs_format_weight (self->whole.noise, self->unit).text, verdict, basis);
  append_functions (out, self);
  if (self->whole.before_estimated != 0 || self->whole.after_estimated != 0)
    rs_print_estimate_note (out, rs_format_estimated_sides (self->whole.before_estimated,
                                                            self->whole.after_estimated, self->unit));
  return rs_print_text (out, error);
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
  rs_json_close (out, '}');
}

static void
write_diff (RsJsonWriter *out, gconstpointer data)
{
  const RsDiff *self = data;
  const RsComparison *comparison = rs_profile_get_comparison (self->paths->profile);

  rs_print_json_weight_name (out, self->paths->profile, self->weight);
  rs_json_write_uint (rs_json_key (out, "runs_before"), comparison->n_before);
  rs_json_write_uint (rs_json_key (out, "runs_after"), comparison->n_runs - comparison->n_before);
  rs_json_write_string (rs_json_key (out, "noise_from"), comparison->n_runs > 2 ? "runs" : "sampling");
  rs_json_write_bool (rs_json_key (out, "regression"), self->is_regression);
  write_change (out, "total", &self->whole, self->unit);
  rs_json_open (rs_json_key (out, "functions"), '[');
  for (guint i = 0; i < MIN (self->functions->len, self->top); i++)
    {
      const RsFunctionDifference *row = &g_array_index (self->functions, RsFunctionDifference, i);

      rs_json_open (out, '{');
      rs_print_json_func (out, self->paths, row->func);
      write_change (out, "self", &row->self, self->unit);
      write_change (out, "total", &row->total, self->unit);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
  rs_print_json_warnings (out, self->subject);
}

gboolean
rs_diff_print_json (const RsDiff *self, GError **error)
{
  return rs_print_json_object (write_diff, self, error);
}
