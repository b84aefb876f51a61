#include "model/compare/rs-weight-comparison.h"

#include <glib/gi18n.h>
#include <math.h>

/* Where a recording has counted samples of a wait, they were this far apart at first. */
#define LONGEST_POLL_NS (10 * RS_NS_PER_MS)
/* Totals that differ by less than this share are one, summed in two ways. */
#define SAME_TOTAL 1e-3

typedef enum
{
  ERROR_NONE,     /* The weight is counted or measured, or its variances are a layer. */
  ERROR_BINOMIAL, /* Samples share out a total that is known to within one of them. */
  ERROR_POISSON,  /* The total is sampled too. */
} ErrorKind;

typedef struct RsRunSampling
{
  ErrorKind error;
  double n_samples;
  double typical_weight; /* Of a sample. */
  double most_weight;    /* That a sample leaves in doubt. The rest of its weight is measured. */
  double varying_whole;
} RsRunSampling;

typedef struct
{
  RsFuncIndex func;
  RsFigureSums self[2];
  RsFigureSums total[2];
} FunctionSums;

static guint
count_runs (const RsWeightComparison *self)
{
  return self->criteria.n_runs[0] + self->criteria.n_runs[1];
}

static gboolean
has_waits (const RsWeightComparison *self)
{
  return self->weight == RS_WEIGHT_WALL || self->weight == RS_WEIGHT_WAIT
         || self->weight == RS_WEIGHT_CRITICAL;
}

static gboolean
weighs_heap (const RsWeightComparison *self)
{
  return self->weight == RS_WEIGHT_BYTES || self->weight == RS_WEIGHT_RETAINED
         || self->weight == RS_WEIGHT_PEAK || self->weight == RS_WEIGHT_ALLOCATIONS;
}

static gboolean
has_allocations (const RsProfile *profile, const RsScope *scope)
{
  for (guint32 i = 0; i < scope->n_threads; i++)
    if (profile->threads[scope->threads[i]]->allocations.rows.length > 0)
      return TRUE;
  return FALSE;
}

static RsRunSampling
describe_sampling (const RsWeightComparison *self, const RsScope *scope, const RsStackWeights *weights,
                   const RsRunCosts *costs)
{
  const RsProfile *profile = self->paths->profile;
  RsRunSampling run = { ERROR_BINOMIAL, (double) weights->n_events, .most_weight = INFINITY };
  gboolean is_heap = weighs_heap (self);

  if (self->weight == RS_WEIGHT_TRACED || self->weight == RS_WEIGHT_CALLS
      || (is_heap && has_allocations (profile, scope)))
    run.error = ERROR_NONE;
  else if (is_heap || self->unit == RS_UNIT_BYTES)
    run.error = ERROR_POISSON;
  if (costs->is_recorded && self->unit == RS_UNIT_NANOSECONDS)
    run.most_weight = (double) MAX (profile->meta.interval_ns, has_waits (self) ? LONGEST_POLL_NS : 0);
  if (costs->is_recorded && self->weight == RS_WEIGHT_CPU)
    run.most_weight = fmax (run.most_weight, weights->total / fmax (run.n_samples, 1));
  if (run.error != ERROR_NONE && (run.n_samples > 0 || isfinite (run.most_weight)))
    run.typical_weight = fmin (fabs (weights->total) / fmax (run.n_samples, 1), run.most_weight);

  /* Bytes and counts repeat from run to run, unless they are sampled events, which go with time. */
  if (rs_unit_is_time (self->unit) || (run.error == ERROR_BINOMIAL && run.n_samples > 0))
    run.varying_whole = fabs (weights->total);
  /* Idle threads add nothing that varies. */
  if (self->unit == RS_UNIT_NANOSECONDS && costs->elapsed_ns > 0)
    run.varying_whole = fmin (run.varying_whole, fmax (costs->elapsed_ns, costs->cpu_ns));
  return run;
}

/* The part @inferred of @weight has no samples of its own, and yet depends on where they fell. One more
 * sample allows for rounding to whole ones. */
static double
find_sampling_variance (const RsRunSampling *run, double weight, double count, double inferred)
{
  double sample = count > 0 ? fmin (fabs (weight) / count, run->most_weight) : 0;

  if (run->error == ERROR_NONE)
    return 0;
  if (run->error == ERROR_POISSON)
    return sample * sample * count;
  if (isfinite (run->most_weight))
    sample = count > 0 ? fmax (sample, run->typical_weight) : 0;
  return sample * sample * (count * fmax (1 - count / fmax (run->n_samples, 1), 0) + 1)
         + run->typical_weight * inferred;
}

static void
add_figure (const RsWeightComparison *self, guint run, RsFigureSums sides[2], RsRunFigure figure,
            guint64 count, gboolean is_unsampled)
{
  figure.sampling_variance = find_sampling_variance (&self->samplings[run], figure.weight, (double) count,
                                                     is_unsampled ? figure.weight : figure.estimated);
  figure.varying_whole = self->samplings[run].varying_whole;
  if (self->unit == RS_UNIT_NANOSECONDS)
    figure.possible_delay = rs_run_costs_bound_slowdown (&self->costs.runs[run], figure.weight);
  /* Spans do not say how much of their time was waiting. */
  if (self->weight == RS_WEIGHT_TRACED)
    figure.possible_delay += rs_run_costs_bound_delay (&self->costs.runs[run], figure.weight);
  rs_figure_sums_add (&sides[run >= self->criteria.n_runs[0]], &figure);
}

/* What a row of a later series says about the noise. */
static void
add_doubt (const RsWeightComparison *self, guint layer, RsFigureSums sides[2], double weight)
{
  guint run = layer % count_runs (self);
  RsFigureSums *sums = &sides[run >= self->criteria.n_runs[0]];
  const RsRunCosts *costs = &self->costs.runs[run];
  RsLayerKind series = self->series[layer / count_runs (self)];

  if (series == RS_LAYER_VARIANCES)
    sums->sampling_variance += weight;
  else if (series == RS_LAYER_WALL)
    sums->most_weight += weight;
  else
    sums->possible_delay += rs_run_costs_bound_delay (
        costs, self->weight == RS_WEIGHT_CRITICAL ? fmin (weight, costs->elapsed_ns) : weight);
}

static void
add_row (const RsWeightComparison *self, guint layer, FunctionSums *sums, const RsFunctionRow *row)
{
  guint run = layer % count_runs (self);
  gboolean is_unsampled;

  if (layer != run)
    {
      add_doubt (self, layer, sums->self, row->self);
      add_doubt (self, layer, sums->total, row->total);
      return;
    }
  /* Such as "[unsampled]": how much is left to a placeholder depends on where the samples fell. */
  is_unsampled = row->total_count == 0 && sums->func < self->paths->n_funcs
                 && rs_call_paths_get_func_name (self->paths, sums->func)[0] == '[';
  add_figure (self, run, sums->self, (RsRunFigure){ row->self, row->estimated.self }, row->self_count,
              is_unsampled);
  add_figure (self, run, sums->total, (RsRunFigure){ row->total, row->estimated.total }, row->total_count,
              is_unsampled);
}

static RsFunctionDifference
judge (const RsWeightComparison *self, const FunctionSums *sums)
{
  return (RsFunctionDifference){ sums->func, rs_difference_estimate (sums->self, &self->criteria),
                                 rs_difference_estimate (sums->total, &self->criteria) };
}

RsFunctionDifference
rs_weight_comparison_judge (const RsWeightComparison *self, RsFuncIndex func, const RsFunctionRow *sums)
{
  FunctionSums added = { func };

  for (guint layer = 0; layer < self->layers->len; layer++)
    add_row (self, layer, &added, &sums[layer]);
  return judge (self, &added);
}

typedef GArray *(*ListFunc) (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex func);

/* FunctionSums for each function that occurs. The self weights are also added to @whole. */
static GArray *
sum_functions (const RsWeightComparison *self, ListFunc list, RsFuncIndex chosen, FunctionSums *whole)
{
  g_autofree guint32 *places = g_new0 (guint32, self->paths->n_funcs);
  GArray *sums =
      g_array_sized_new (FALSE, FALSE, sizeof (FunctionSums), chosen == RS_NONE ? self->paths->n_funcs : 0);

  for (guint layer = 0; layer < self->layers->len; layer++)
    {
      g_autoptr (GArray) rows = list (self->paths, self->layers->pdata[layer], chosen);
      RsFunctionRow all = { RS_NONE };

      for (guint i = 0; i < rows->len; i++)
        {
          const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

          if (places[row->func] == 0 && layer >= count_runs (self))
            continue;
          if (places[row->func] == 0)
            places[row->func] = g_array_append_vals (sums, &(FunctionSums){ row->func }, 1)->len;
          add_row (self, layer, &g_array_index (sums, FunctionSums, places[row->func] - 1), row);
          all.self += row->self;
          all.self_count += row->self_count;
          all.estimated.self += row->estimated.self;
        }
      add_row (self, layer, whole, &all);
    }
  return sums;
}

static int
compare_changes (gconstpointer a, gconstpointer b)
{
  const RsFunctionDifference *left = a, *right = b;
  double order = fabs (right->self.after - right->self.before) - fabs (left->self.after - left->self.before);

  if (order == 0)
    order = fabs (right->total.after - right->total.before) - fabs (left->total.after - left->total.before);
  return RS_COMPARE (order, 0);
}

static GArray *
judge_functions (const RsWeightComparison *self, const GArray *sums)
{
  GArray *changes = g_array_sized_new (FALSE, FALSE, sizeof (RsFunctionDifference), sums->len);

  g_array_set_size (changes, sums->len);
  for (guint i = 0; i < sums->len; i++)
    g_array_index (changes, RsFunctionDifference, i) = judge (self, &g_array_index (sums, FunctionSums, i));
  g_array_sort (changes, compare_changes);
  return changes;
}

/* A figure with too few samples for any verdict cannot raise a false alarm, and so need not make the others
 * stricter (Tarone's refinement). */
static guint
count_decidable (const RsWeightComparison *self, const GArray *sums)
{
  guint n_figures = 0;

  for (guint i = 0; i < sums->len; i++)
    n_figures += rs_difference_is_decidable (g_array_index (sums, FunctionSums, i).self, &self->criteria)
                 + rs_difference_is_decidable (g_array_index (sums, FunctionSums, i).total, &self->criteria);
  return n_figures;
}

/* Returns how many there are. */
static guint
choose_series (RsWeightComparison *self)
{
  guint n_series = 0;

  self->series[n_series++] = RS_LAYER_WEIGHTS;
  if (weighs_heap (self))
    self->series[n_series++] = RS_LAYER_VARIANCES;
  if (has_waits (self) && self->costs.delay_share[0] + self->costs.delay_share[1] > 0)
    self->series[n_series++] = RS_LAYER_STRETCHABLE;
  /* Of two branches that take about as long, chance decides which is on the path. That is no change, unless
   * it is part of one in the elapsed time. */
  if (self->weight == RS_WEIGHT_CRITICAL && self->paths->profile->n_threads > count_runs (self)
      && self->costs.changes[RS_COST_ELAPSED].verdict == RS_VERDICT_SAME)
    self->series[n_series++] = RS_LAYER_WALL;
  return n_series;
}

static RsStackWeights *
weigh (const RsProfile *profile, RsScope scope, RsLayerKind series)
{
  if (series == RS_LAYER_VARIANCES)
    return rs_stack_weights_new_heap_variances (profile, &scope);
  if (series == RS_LAYER_STRETCHABLE)
    return rs_stack_weights_new_for_states (profile, &scope, RS_STRETCHABLE_STATES);
  if (series == RS_LAYER_WALL)
    scope.weight = RS_WEIGHT_WALL;
  return rs_stack_weights_new (profile, &scope);
}

static void
weigh_runs (RsWeightComparison *self, const RsScope *scope)
{
  const RsProfile *profile = self->paths->profile;
  guint n_runs = count_runs (self), n_series = choose_series (self);

  g_ptr_array_set_size (self->layers, (int) (n_runs * n_series));
  for (guint run = 0; run < n_runs; run++)
    {
      RsScope own = rs_scope_dup_for_run (scope, profile, run);
      guint side = run >= self->criteria.n_runs[0];

      for (guint i = 0; i < n_series; i++)
        self->layers->pdata[i * n_runs + run] = weigh (profile, own, self->series[i]);
      self->samplings[run] = describe_sampling (self, &own, self->layers->pdata[run], &self->costs.runs[run]);
      if (self->samplings[run].error == ERROR_BINOMIAL)
        self->criteria.sample_weight[side] +=
            self->samplings[run].typical_weight / self->criteria.n_runs[side];
      g_free ((gpointer) own.threads);
    }
}

static GArray *
list_all (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex unused)
{
  return rs_function_list_new (paths, weights);
}

/* Unless stacks were left out, the total is a cost of the runs, about which more is known. */
static void
adopt_cost (RsWeightComparison *self)
{
  const RsDifference *cost =
      &self->costs.changes[self->weight == RS_WEIGHT_CPU ? RS_COST_CPU : RS_COST_ELAPSED];

  self->is_cost = (self->weight == RS_WEIGHT_CPU || self->weight == RS_WEIGHT_CRITICAL) && cost->before > 0
                  && fabs (cost->before - self->whole.before) <= cost->before * SAME_TOTAL
                  && fabs (cost->after - self->whole.after) <= cost->after * SAME_TOTAL;
  if (!self->is_cost)
    return;
  self->whole.noise = cost->noise;
  self->whole.verdict = cost->verdict;
  self->whole.is_withheld = cost->is_withheld;
}

RsWeightComparison *
rs_weight_comparison_new (RsCallPaths *paths, const RsScope *scope)
{
  RsWeightComparison *self = g_new0 (RsWeightComparison, 1);
  FunctionSums whole = { RS_NONE };
  g_autoptr (GArray) sums = NULL;

  self->paths = rs_call_paths_ref (paths);
  self->weight = scope->weight;
  self->unit = rs_scope_get_unit (scope, paths->profile);
  rs_cost_comparison_init (&self->costs, paths->profile, scope);
  self->criteria = self->costs.criteria;
  self->layers = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_stack_weights_unref);
  self->samplings = g_new (RsRunSampling, count_runs (self));
  weigh_runs (self, scope);

  sums = sum_functions (self, list_all, RS_NONE, &whole);
  self->whole = rs_difference_estimate (whole.self, &self->criteria);
  adopt_cost (self);
  self->criteria.deviations = rs_find_critical_deviations (count_decidable (self, sums));
  self->functions = judge_functions (self, sums);
  return self;
}

void
rs_weight_comparison_free (RsWeightComparison *self)
{
  rs_call_paths_unref (self->paths);
  rs_cost_comparison_clear (&self->costs);
  g_array_unref (self->functions);
  g_ptr_array_unref (self->layers);
  g_free (self->samplings);
  g_free (self);
}

GArray *
rs_weight_comparison_list_callers (const RsWeightComparison *self, RsFuncIndex func)
{
  g_autoptr (GArray) sums =
      sum_functions (self, rs_function_list_new_callers, func, &(FunctionSums){ RS_NONE });

  return judge_functions (self, sums);
}

GArray *
rs_weight_comparison_list_callees (const RsWeightComparison *self, RsFuncIndex func)
{
  g_autoptr (GArray) sums =
      sum_functions (self, rs_function_list_new_callees, func, &(FunctionSums){ RS_NONE });

  return judge_functions (self, sums);
}

char *
rs_comparison_describe_noise (const RsComparison *self)
{
  if (self->n_runs > 2)
    return g_strdup_printf (_ ("Noise is the 99%% range from the spread of the runs: %u before, %u after."),
                            self->n_before, self->n_runs - self->n_before);
  return g_strdup_printf (
      _ ("With one run a side, noise is the sampling error and, for times, an assumed %.0f%% between runs. "
         "Compare several runs to measure it."),
      RS_ASSUMED_VARIATION * 100);
}
