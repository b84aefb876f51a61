#include "model/compare/rs-difference.h"

#include <glib/gi18n.h>
#include <math.h>

/* A comparison has several verdicts, and all of them together should be wrong at most once in 20. */
#define FALSE_ALARM_RATE 0.01
/* The standard deviation of one run that RS_ASSUMED_VARIATION implies. */
#define ASSUMED_DEVIATION (RS_ASSUMED_VARIATION / 1.96 / G_SQRT2)
/* A machine's speed drifts by this share, which no number of runs averages out. */
#define DRIFT 0.01

/* Parts vary independently and add up to the whole, so a small part varies by a greater share of itself. */
void
rs_figure_sums_add (RsFigureSums *self, const RsRunFigure *figure)
{
  double own = figure->weight - figure->delay;

  self->weight += figure->weight;
  self->estimated += figure->estimated;
  self->sampling_variance += figure->sampling_variance;
  if (figure->varying_whole > 0)
    self->assumed_variance +=
        ASSUMED_DEVIATION * ASSUMED_DEVIATION * fabs (own) * fmax (fabs (own), figure->varying_whole);
  self->delay += figure->delay;
  self->possible_delay += figure->possible_delay;
  self->squares += own * own;
}

/* Bonferroni's correction, and the normal quantile by bisection. */
double
rs_find_critical_deviations (guint n_figures)
{
  double low = 0, high = 10;

  while (high - low > 1e-4)
    {
      double middle = (low + high) / 2;

      if (erfc (middle / G_SQRT2) > FALSE_ALARM_RATE / MAX (n_figures, 1))
        low = middle;
      else
        high = middle;
    }
  return high;
}

/* Student's t with the tail that a normal figure has beyond @deviations, by Wallace's approximation. It errs
 * on the large side, by 2% at four degrees of freedom. */
static double
widen_for_few_runs (double deviations, double freedom)
{
  double scaled = deviations * (8 * freedom + 3) / (8 * freedom + 1);

  return sqrt (freedom * expm1 (scaled * scaled / freedom));
}

/* Of the difference. Few samples understate their own error, so it is also worked out from the weight that
 * both sides would share if nothing had changed. */
static double
find_sampling_variance (const RsFigureSums sides[2], const RsCriteria *criteria)
{
  double own = 0, n_samples = 0, samples_per_weight = 0, variance_per_weight = 0;

  for (guint side = 0; side < 2; side++)
    own += sides[side].sampling_variance / criteria->n_runs[side] / criteria->n_runs[side];
  if (!(criteria->sample_weight[0] > 0 && criteria->sample_weight[1] > 0))
    return own;
  for (guint side = 0; side < 2; side++)
    {
      double sample = criteria->sample_weight[side];

      n_samples += sides[side].sampling_variance / (sample * sample);
      samples_per_weight += criteria->n_runs[side] / sample;
      variance_per_weight += sample / criteria->n_runs[side];
    }
  return fmax (own, n_samples / samples_per_weight * variance_per_weight);
}

/* The interval that would hold if runs varied only as is known or assumed. */
static double
find_least_noise (const RsFigureSums sides[2], const RsCriteria *criteria)
{
  double variance = find_sampling_variance (sides, criteria), drift = 0;

  for (guint side = 0; side < 2; side++)
    {
      double assumed = sides[side].assumed_variance / criteria->n_runs[side];

      variance += assumed / criteria->n_runs[side];
      drift = fmax (drift, DRIFT / ASSUMED_DEVIATION * sqrt (assumed));
    }
  return fmax (criteria->deviations * sqrt (variance), drift);
}

/* Welch's interval. A side with one run is taken to vary as the other does. The least noise stands for what
 * is known beforehand, and is worth a degree of freedom on each side: without it, two runs would prove less
 * than one. */
static double
find_noise_between_runs (const RsFigureSums sides[2], const RsCriteria *criteria)
{
  double variance = 0, spread_of_variance = 0, freedom = criteria->n_runs[0] + criteria->n_runs[1];

  for (guint side = 0; side < 2; side++)
    {
      guint like = criteria->n_runs[side] > 1 ? side : !side;
      double n_runs = criteria->n_runs[like], sum = sides[like].weight - sides[like].delay;
      double of_mean =
          fmax (sides[like].squares - sum * sum / n_runs, 0) / (n_runs - 1) / criteria->n_runs[side];

      variance += of_mean;
      spread_of_variance += of_mean * of_mean / n_runs;
    }
  if (!(spread_of_variance > 0))
    return 0;
  /* With as many runs on each side, unequal spreads matter little. */
  if (criteria->n_runs[0] != criteria->n_runs[1])
    freedom = fmin (freedom, variance * variance / spread_of_variance);
  return sqrt (variance) * widen_for_few_runs (criteria->deviations, freedom);
}

RsDifference
rs_difference_estimate (const RsFigureSums sides[2], const RsCriteria *criteria)
{
  const guint *n_runs = criteria->n_runs;
  RsDifference self = { sides[0].weight / n_runs[0], sides[1].weight / n_runs[1],
                        .before_estimated = sides[0].estimated / n_runs[0],
                        .after_estimated = sides[1].estimated / n_runs[1] };
  double change = fabs (self.after - self.before), chance = find_least_noise (sides, criteria);
  guint high = self.after > self.before, low = !high;

  if (n_runs[0] + n_runs[1] > 2)
    chance = fmax (chance, find_noise_between_runs (sides, criteria));
  chance += fmin (fmax (sides[low].most_weight - fabs (sides[low].weight), 0) / n_runs[low], change);
  /* Other programs only ever add. */
  self.noise = chance + fmax (sides[high].delay / n_runs[high] - sides[low].delay / n_runs[low], 0)
               + sides[high].possible_delay / n_runs[high];
  /* Equal figures may have been summed in another order. */
  if (change > self.noise && change > fabs (self.after) * 1e-12)
    self.verdict = high ? RS_VERDICT_MORE : RS_VERDICT_LESS;
  self.is_withheld = criteria->is_overloaded && change > chance && change <= self.noise;
  return self;
}

gboolean
rs_difference_is_decidable (const RsFigureSums sides[2], const RsCriteria *criteria)
{
  return fabs (sides[0].weight) / criteria->n_runs[0] + fabs (sides[1].weight) / criteria->n_runs[1]
         > find_least_noise (sides, criteria);
}

RsFigure
rs_difference_format_noise (const RsDifference *self, RsUnit unit)
{
  return rs_format_weight (unit == RS_UNIT_MILLISECONDS ? self->noise : ceil (self->noise), unit);
}

RsFigure
rs_difference_format_change (const RsDifference *self, RsUnit unit)
{
  double change = self->after - self->before;
  RsFigure figure;

  g_snprintf (figure.text, sizeof figure.text, "%s%s", change > 0 ? "+" : "",
              rs_format_weight (change, unit).text);
  return rs_mark_estimate (figure, rs_difference_is_estimate (self));
}

char *
rs_difference_describe (const RsDifference *change, RsUnit unit)
{
  gboolean is_more = change->verdict == RS_VERDICT_MORE;
  gboolean is_time = rs_unit_is_time (unit);
  double factor = is_more ? change->after / change->before : change->before / change->after;
  double percent = 100 * fabs (change->after / change->before - 1);

  if (change->verdict == RS_VERDICT_SAME)
    return g_strdup (change->is_withheld ? _ ("may be overload") : _ ("within noise"));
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
