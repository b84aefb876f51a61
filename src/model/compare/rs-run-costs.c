#include "model/compare/rs-run-costs.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/memory/rs-counter-peak.h"
#include "model/stacks/rs-breakdown.h"

/* A side that lost this share of its elapsed time ran on an overloaded machine. */
#define OVERLOAD_SHARE 0.05
/* What other programs use is counted in ticks, and this much of it can go unseen. */
#define UNSEEN_LOAD_NS (30.0 * RS_NS_PER_MS)
/* Code that shares its CPU and its caches all the time takes up to this much more CPU time. */
#define INTERFERENCE 0.25
/* The kernel counts resident pages in batches, and maps a file's pages in groups that fall differently. */
#define RESIDENT_ERROR_BYTES (128 << 10)

double
rs_run_costs_bound_slowdown (const RsRunCosts *self, double time_ns)
{
  return self->delay_ns > 0 ? INTERFERENCE * time_ns * self->delay_ns / self->elapsed_ns : 0;
}

/* A time above the elapsed time is that of several threads, which were each held up. */
double
rs_run_costs_bound_delay (const RsRunCosts *self, double wait_ns)
{
  return self->delay_ns > 0 ? fmin (wait_ns, self->most_delay_ns * fmax (wait_ns / self->elapsed_ns, 1)) : 0;
}

/* Threads also wait for a CPU behind each other, and after every wake-up. Other programs are to blame for no
 * more than the CPU time that they had. */
static double
find_delay (const RsRunCosts *self, const RsRun *run, double unseen_ns)
{
  double delay_ns = fmin (self->runnable_ns,
                          self->elapsed_ns * self->runnable_ns / fmax (self->runnable_ns + self->cpu_ns, 1));

  return run->other_load >= 0 ? fmin (delay_ns, self->elapsed_ns * run->other_load / 1000 + unseen_ns)
                              : delay_ns;
}

/* On an overloaded machine the recorder is late too, and takes some waits for a CPU for other waits. */
static double
find_most_delay (const RsRunCosts *self, const RsRun *run, const double state_ns[RS_N_STATES])
{
  double stretchable_ns = 0,
         others_ns = run->other_load >= 0 ? self->elapsed_ns * run->other_load / 1000 : INFINITY;

  if (self->proven_delay_ns < OVERLOAD_SHARE * self->elapsed_ns)
    return self->delay_ns;
  for (RsState state = RS_STATE_RUNNABLE; state < RS_N_STATES; state++)
    stretchable_ns += RS_STRETCHABLE_STATES & 1U << state ? state_ns[state] : 0;
  return fmin (fmin (stretchable_ns, self->elapsed_ns), others_ns + UNSEEN_LOAD_NS);
}

/* Per process. The kernel's figure is exact, but is for the whole of a process's life. */
static double *
dup_process_peaks (const RsProfile *profile, const RsScope *scope)
{
  double *peaks = g_new0 (double, profile->n_processes);
  gboolean uses_kernel = rs_comparison_has_whole_runs (profile, scope);
  const RsRuns *runs = rs_profile_get_runs (profile);

  /* Both sides must be measured alike. */
  for (const RsRun *run = runs->runs; run < runs->runs + runs->n_runs; run++)
    uses_kernel &= run->n_threads > 0
                   && profile->processes[profile->threads[run->threads[0]]->process]->peak_resident_bytes > 0;
  for (RsProcessIndex i = 0; uses_kernel && i < profile->n_processes; i++)
    peaks[i] = (double) profile->processes[i]->peak_resident_bytes;
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      const RsCounter *counter = profile->counters[i];

      if (peaks[counter->process] == 0
          && g_str_equal (rs_profile_get_string (profile, counter->name), RS_RESIDENT_COUNTER_NAME))
        peaks[counter->process] = rs_counter_find_peak (counter, scope->range).level;
    }
  return peaks;
}

static RsRunCosts
measure_run (const RsProfile *profile, const RsScope *scope, guint index, const double *process_peaks)
{
  const RsRun *run = &rs_profile_get_runs (profile)->runs[index];
  RsScope own = rs_scope_dup_for_run (scope, profile, index);
  gint64 elapsed_ns =
      MIN (run->range.end_ns, scope->range.end_ns) - MAX (run->range.start_ns, scope->range.start_ns);
  RsRunCosts costs = { (double) MAX (elapsed_ns, 0) };
  double state_ns[RS_N_STATES] = { 0 };

  for (guint32 i = 0; i < own.n_threads; i++)
    {
      const RsThread *thread = profile->threads[own.threads[i]];

      if (thread->flags & RS_THREAD_HAS_CPU)
        rs_samples_split_time (&thread->samples, scope->range, NULL, state_ns);
      costs.peak_bytes = fmax (costs.peak_bytes, process_peaks[thread->process]);
      costs.is_recorded |= thread->samplers != RS_EMPTY_STRING || profile->meta.flags & RS_PROFILE_RECORDED;
    }
  g_free ((gpointer) own.threads);
  costs.cpu_ns = state_ns[RS_STATE_RUNNING];
  costs.runnable_ns = state_ns[RS_STATE_RUNNABLE];
  costs.delay_ns = find_delay (&costs, run, UNSEEN_LOAD_NS);
  costs.proven_delay_ns = find_delay (&costs, run, 0);
  costs.most_delay_ns = find_most_delay (&costs, run, state_ns);
  return costs;
}

/* The delay is an estimate, whose error shows in the spread of the runs. Without a spread, only half of it is
 * relied on, and the most that it can be is allowed for. */
static RsRunFigure
get_elapsed_figure (const RsRunCosts *run, gboolean has_spread)
{
  double own_ns = run->elapsed_ns - run->delay_ns;
  RsRunFigure figure = { run->elapsed_ns, .varying_whole = own_ns, .delay = run->delay_ns,
                         .possible_delay = rs_run_costs_bound_slowdown (run, own_ns) };

  if (!has_spread)
    {
      figure.delay /= 2;
      figure.possible_delay += run->most_delay_ns - figure.delay;
    }
  return figure;
}

static RsRunFigure
get_figure (const RsRunCosts *run, RsCost cost, const RsCriteria *criteria)
{
  if (cost == RS_COST_ELAPSED)
    return get_elapsed_figure (run, criteria->n_runs[0] > 1 && criteria->n_runs[1] > 1);
  if (cost == RS_COST_CPU)
    return (RsRunFigure){ run->cpu_ns, .varying_whole = run->cpu_ns,
                          .possible_delay = rs_run_costs_bound_slowdown (run, run->cpu_ns) };
  return (RsRunFigure){ run->peak_bytes, .sampling_variance = pow (RESIDENT_ERROR_BYTES, 2),
                        .varying_whole = run->peak_bytes };
}

void
rs_cost_comparison_init (RsCostComparison *self, const RsProfile *profile, const RsScope *scope)
{
  const RsComparison *comparison = rs_profile_get_comparison (profile);
  g_autofree double *process_peaks = dup_process_peaks (profile, scope);
  RsFigureSums sums[RS_N_COSTS][2] = { 0 };
  double delay_ns[2] = { 0 }, proven_delay_ns[2] = { 0 };
  guint n_peaks = 0;

  *self = (RsCostComparison){
    g_new (RsRunCosts, comparison->n_runs),
    { { comparison->n_before, comparison->n_runs - comparison->n_before },
      .deviations = rs_find_critical_deviations (1) },
  };
  for (guint run = 0; run < comparison->n_runs; run++)
    {
      self->runs[run] = measure_run (profile, scope, run, process_peaks);
      proven_delay_ns[run >= comparison->n_before] += self->runs[run].proven_delay_ns;
      delay_ns[run >= comparison->n_before] += self->runs[run].delay_ns;
      n_peaks += self->runs[run].peak_bytes > 0;
      for (RsCost cost = 0; cost < RS_N_COSTS; cost++)
        {
          RsRunFigure figure = get_figure (&self->runs[run], cost, &self->criteria);

          rs_figure_sums_add (&sums[cost][run >= comparison->n_before], &figure);
        }
    }
  for (guint side = 0; side < 2; side++)
    {
      double elapsed_ns = fmax (sums[RS_COST_ELAPSED][side].weight, 1);

      self->delay_share[side] = delay_ns[side] / elapsed_ns;
      self->criteria.is_overloaded |= proven_delay_ns[side] >= OVERLOAD_SHARE * elapsed_ns;
    }
  for (RsCost cost = 0; cost < RS_N_COSTS; cost++)
    {
      self->changes[cost] = rs_difference_estimate (sums[cost], &self->criteria);
      self->is_known[cost] = self->changes[cost].before > 0 && self->changes[cost].after > 0;
    }
  self->is_known[RS_COST_MEMORY] = n_peaks == comparison->n_runs;
}

void
rs_cost_comparison_clear (RsCostComparison *self)
{
  g_clear_pointer (&self->runs, g_free);
}

const char *
rs_cost_get_label (RsCost cost)
{
  static const char *const labels[RS_N_COSTS] = { N_ ("Elapsed time"), N_ ("CPU time"), N_ ("Peak memory") };

  return _ (labels[cost]);
}

char *
rs_cost_comparison_describe_overload (const RsCostComparison *self)
{
  if (!self->criteria.is_overloaded)
    return NULL;
  return g_strdup_printf (
      _ ("The machine was overloaded: waiting for a CPU took %s of the elapsed time before, "
         "and %s after. A change that this could explain has no verdict."),
      rs_format_share (self->delay_share[0], 1).text, rs_format_share (self->delay_share[1], 1).text);
}
