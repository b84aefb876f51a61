#include "model/analysis/rs-difference.h"

#include <glib/gi18n.h>
#include <math.h>

#define NORMAL_95 1.96

typedef struct
{
  double mean;
  double estimated;
  double run_variance;      /* Between runs. */
  double sampling_variance; /* Of the mean. */
} Side;

/* Each sample either counts towards the figure or not, so the count is binomial. One more is added for
 * rounding to whole samples. */
static double
sampling_variance (const RsRunFigure *run)
{
  double per_sample = run->count > 0 ? run->weight / run->count : 0;

  if (run->run_count == 0)
    return 0;
  return per_sample * per_sample * (run->count * MAX (1 - (double) run->count / run->run_count, 0) + 1);
}

static Side
measure (const RsRunFigure *runs, guint n_runs)
{
  Side side = { 0 };

  for (guint i = 0; i < n_runs; i++)
    {
      side.mean += runs[i].weight / n_runs;
      side.estimated += runs[i].estimated / n_runs;
      side.sampling_variance += sampling_variance (&runs[i]) / n_runs / n_runs;
    }
  for (guint i = 0; n_runs > 1 && i < n_runs; i++)
    side.run_variance += pow (runs[i].weight - side.mean, 2) / (n_runs - 1);
  return side;
}

/* Student's t for a two-sided 95%. The formula is within 1% from 4 degrees of freedom on. */
static double
student_95 (double freedom)
{
  static const double few[] = { 12.71, 4.30, 3.18 };

  return freedom < 4 ? few[(guint) MAX (freedom, 1) - 1]
                     : NORMAL_95 + 2.37 / freedom + 3.5 / (freedom * freedom);
}

/* Welch's interval. A side with one run is taken to vary as the other does. */
static double
noise_between_runs (Side before, guint n_before, Side after, guint n_after)
{
  double first = (n_before > 1 ? before : after).run_variance / n_before;
  double second = (n_after > 1 ? after : before).run_variance / n_after;
  double freedom = n_before + n_after - 2;

  if (n_before > 1 && n_after > 1 && first + second > 0)
    freedom = pow (first + second, 2) / (first * first / (n_before - 1) + second * second / (n_after - 1));
  return student_95 (freedom) * sqrt (first + second);
}

RsDifference
rs_difference_estimate (const RsRunFigure *before, guint n_before, const RsRunFigure *after, guint n_after)
{
  Side old = measure (before, n_before), new = measure (after, n_after);
  RsDifference change = { old.mean, new.mean, NORMAL_95 *sqrt (old.sampling_variance + new.sampling_variance),
                          .before_estimated = old.estimated, .after_estimated = new.estimated };

  if (n_before + n_after > 2)
    change.noise = fmax (change.noise, noise_between_runs (old, n_before, new, n_after));
  else
    change.noise = hypot (change.noise, RS_ASSUMED_VARIATION * fmax (fabs (old.mean), fabs (new.mean)));
  if (fabs (new.mean - old.mean) > change.noise)
    change.verdict = new.mean > old.mean ? RS_VERDICT_MORE : RS_VERDICT_LESS;
  return change;
}

char *
rs_difference_describe (const RsDifference *change, RsUnit unit)
{
  gboolean is_more = change->verdict == RS_VERDICT_MORE;
  gboolean is_time = rs_unit_is_time (unit);
  double factor = is_more ? change->after / change->before : change->before / change->after;
  double percent = 100 * fabs (change->after / change->before - 1);

  if (change->verdict == RS_VERDICT_SAME)
    return g_strdup (_ ("within noise"));
  if (change->before <= 0 || change->after <= 0)
    return g_strdup (is_more ? _ ("new") : _ ("gone"));
  if (factor >= 2 && is_time)
    return g_strdup_printf (is_more ? _ ("%.1f× slower") : _ ("%.1f× faster"), factor);
  if (factor >= 2)
    return g_strdup_printf (is_more ? _ ("%.1f× more") : _ ("%.1f× less"), factor);
  if (is_time)
    return g_strdup_printf (is_more ? _ ("%.*f%% slower") : _ ("%.*f%% faster"), percent < 1, percent);
  return g_strdup_printf (is_more ? _ ("%.*f%% more") : _ ("%.*f%% less"), percent < 1, percent);
}
