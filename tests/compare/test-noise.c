/* How often a comparison is wrong, on made-up runs whose truth is known. */
#include <math.h>

#include "model/compare/rs-weight-comparison.h"
#include "rs-test-profiles.h"

#define TRIALS 2000
#define PROFILE_TRIALS 100
#define MAX_RUNS 8
#define TICK_NS (4 * RS_NS_PER_MS)
#define N_FUNCS 60

static double
draw_normal (GRand *random)
{
  return sqrt (-2 * log (1 - g_rand_double (random))) * cos (2 * G_PI * g_rand_double (random));
}

/* Of times that vary by @deviation from run to run, and are @factor times as long afterwards. */
static guint
count_verdicts (guint n_runs, double deviation, double factor)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (n_runs);
  RsCriteria criteria = { { n_runs, n_runs }, .deviations = rs_find_critical_deviations (1) };
  guint n_verdicts = 0;

  for (guint trial = 0; trial < TRIALS; trial++)
    {
      RsFigureSums sides[2] = { 0 };

      for (guint i = 0; i < 2 * n_runs; i++)
        {
          double time = 1e9 * (i % 2 ? factor : 1) * (1 + deviation * draw_normal (random));

          rs_figure_sums_add (&sides[i % 2], &(RsRunFigure){ time, .varying_whole = time });
        }
      n_verdicts += rs_difference_estimate (sides, &criteria).verdict != RS_VERDICT_SAME;
    }
  return n_verdicts;
}

static void
test_alarm_rates (void)
{
  for (guint n_runs = 1; n_runs <= MAX_RUNS; n_runs++)
    {
      g_assert_cmpuint (count_verdicts (n_runs, 0.02, 1), <=, TRIALS / 40);
      g_assert_cmpuint (count_verdicts (n_runs, 0.02, 1.5), >=, TRIALS * 99 / 100);
      if (n_runs > 1)
        g_assert_cmpuint (count_verdicts (n_runs, 0.2, 1), <=, TRIALS / 20);
    }
  g_assert_cmpuint (count_verdicts (5, 0.025, 1.1), >=, TRIALS * 95 / 100);
}

typedef struct
{
  guint n_samples;
  guint n_extra_samples; /* In the function "planted". */
  gint64 sleep_ns;
  double queueing; /* The time that it waits for a CPU, for each unit that it runs. */
  int other_load;
} Program;

static void
add_row (RsBuilder *builder, const char *stack, gint64 length_ns, RsState state)
{
  gint64 *end_ns = &rs_builder_peek (builder)->meta.end_ns;
  gboolean runs = state == RS_STATE_RUNNING;

  if (length_ns > 0)
    rs_thread_add_sample (rs_builder_get_thread (builder, 0),
                          &(RsSample){ *end_ns, rs_test_intern_stack (builder, stack), length_ns,
                                       runs ? length_ns : 0, runs, .state = state, .count = runs });
  *end_ns += length_ns;
}

static RsProfile *
record (const Program *program, GRand *random)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsProfileMeta *meta = &rs_builder_peek (builder)->meta;
  gint64 tick_ns = (gint64) (TICK_NS * (1 + 0.015 * draw_normal (random)));

  rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0);
  rs_builder_get_thread (builder, 0)->flags = RS_THREAD_MAIN | RS_THREAD_HAS_CPU;
  meta->flags = RS_PROFILE_RECORDED;
  meta->interval_ns = TICK_NS;
  meta->start_ns = meta->end_ns = 0;
  for (guint i = 0; i < program->n_samples + program->n_extra_samples; i++)
    {
      char stack[32] = "main;planted";

      if (i < program->n_samples)
        g_snprintf (stack, sizeof stack, "main;f%d", (int) (N_FUNCS * pow (g_rand_double (random), 2)));
      add_row (builder, stack, tick_ns, RS_STATE_RUNNING);
      add_row (builder, stack, (gint64) (program->queueing * (double) tick_ns), RS_STATE_RUNNABLE);
    }
  add_row (builder, "main;nap", program->sleep_ns, RS_STATE_SLEEP);
  rs_builder_set_runs (builder, &(RsRun){ { 0, meta->end_ns }, 0, program->other_load }, 1);
  return rs_builder_finish (builder, NULL);
}

static RsWeightComparison *
compare (Program before, guint n_before, Program after, guint n_after, RsWeight weight, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GPtrArray) profiles = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_profile_unref);
  g_autoptr (RsProfile) joined = NULL;
  g_autoptr (RsCallPaths) paths = NULL;
  RsExcerpt runs[2 * MAX_RUNS];
  RsThreadIndex threads[2 * MAX_RUNS];

  for (guint i = 0; i < n_before + n_after; i++)
    {
      g_ptr_array_add (profiles, record (i < n_before ? &before : &after, random));
      runs[i] = (RsExcerpt){ profiles->pdata[i], .range = RS_RANGE_ALL };
      threads[i] = i;
    }
  joined = rs_profile_new_comparison (runs, n_before, runs + n_before, n_after, NULL);
  paths = rs_call_paths_new (joined, NULL);
  return rs_weight_comparison_new (paths, &(RsScope){ threads, n_before + n_after, RS_RANGE_ALL, weight });
}

static RsDifference
find (const RsWeightComparison *change, const char *name)
{
  for (guint i = 0; i < change->functions->len; i++)
    {
      const RsFunctionDifference *row = &g_array_index (change->functions, RsFunctionDifference, i);

      if (g_str_equal (rs_call_paths_get_func_name (change->paths, row->func), name))
        return row->self;
    }
  g_assert_not_reached ();
}

static gboolean
has_changed_function (const RsWeightComparison *change)
{
  for (guint i = 0; i < change->functions->len; i++)
    if (g_array_index (change->functions, RsFunctionDifference, i).self.verdict != RS_VERDICT_SAME
        || g_array_index (change->functions, RsFunctionDifference, i).total.verdict != RS_VERDICT_SAME)
      return TRUE;
  return FALSE;
}

static void
test_unchanged_functions (void)
{
  static const guint n_runs[][2] = { { 1, 1 }, { 3, 3 }, { 1, 5 } };
  const Program program = { 400 };

  for (guint i = 0; i < G_N_ELEMENTS (n_runs); i++)
    {
      guint n_alarms = 0;

      for (guint trial = 0; trial < PROFILE_TRIALS; trial++)
        {
          g_autoptr (RsWeightComparison) change =
              compare (program, n_runs[i][0], program, n_runs[i][1], RS_WEIGHT_CPU, trial);

          n_alarms += has_changed_function (change);
        }
      g_assert_cmpuint (n_alarms, <=, PROFILE_TRIALS / 20);
    }
}

static void
test_few_samples_prove_nothing (void)
{
  g_autoptr (RsWeightComparison) few =
      compare ((Program){ 250, 3 }, 1, (Program){ 250, 6 }, 1, RS_WEIGHT_CPU, 1);
  g_autoptr (RsWeightComparison) many =
      compare ((Program){ 250, 60 }, 1, (Program){ 250, 6 }, 1, RS_WEIGHT_CPU, 1);

  g_assert_cmpint (find (few, "planted").verdict, ==, RS_VERDICT_SAME);
  g_assert_cmpint (find (many, "planted").verdict, ==, RS_VERDICT_LESS);
}

/* The same change in samples would be far within their error. */
static void
test_waits_are_measured (void)
{
  g_autoptr (RsWeightComparison) change = compare (
      (Program){ 10, 0, 20 * RS_NS_PER_MS }, 1, (Program){ 10, 0, 26 * RS_NS_PER_MS }, 1, RS_WEIGHT_WALL, 1);

  g_assert_cmpint (find (change, "nap").verdict, ==, RS_VERDICT_MORE);
}

static void
test_overload (void)
{
  const Program calm = { 100 }, crowded = { 100, .queueing = 1, .other_load = 2000 };
  const Program sleepy = { 100, 0, 300 * RS_NS_PER_MS, 1, 2000 }, behind_itself = { 100, .queueing = 1 };
  g_autoptr (RsWeightComparison) loaded = compare (calm, 3, crowded, 3, RS_WEIGHT_CRITICAL, 1);
  g_autoptr (RsWeightComparison) slowed = compare (calm, 3, sleepy, 3, RS_WEIGHT_CRITICAL, 1);
  g_autoptr (RsWeightComparison) own_fault = compare (calm, 3, behind_itself, 3, RS_WEIGHT_CRITICAL, 1);

  g_assert_true (loaded->costs.criteria.is_overloaded);
  g_assert_true (loaded->costs.changes[RS_COST_ELAPSED].is_withheld);
  g_assert_cmpint (loaded->costs.changes[RS_COST_ELAPSED].verdict, ==, RS_VERDICT_SAME);
  g_assert_false (has_changed_function (loaded));

  g_assert_cmpint (slowed->costs.changes[RS_COST_ELAPSED].verdict, ==, RS_VERDICT_MORE);
  g_assert_cmpint (find (slowed, "nap").verdict, ==, RS_VERDICT_MORE);

  g_assert_false (own_fault->costs.criteria.is_overloaded);
  g_assert_cmpint (own_fault->costs.changes[RS_COST_ELAPSED].verdict, ==, RS_VERDICT_MORE);
}

/* Nothing then shows how well the delay is known. */
static void
test_overload_of_single_runs (void)
{
  const Program crowded = { 100, .queueing = 2, .other_load = 2000 };
  const Program dozing = { 100, 0, 200 * RS_NS_PER_MS, 2, 2000 }, asleep = { 100, 0, RS_NS_PER_S, 2, 2000 };
  g_autoptr (RsWeightComparison) slight = compare (crowded, 1, dozing, 1, RS_WEIGHT_CRITICAL, 1);
  g_autoptr (RsWeightComparison) great = compare (crowded, 1, asleep, 1, RS_WEIGHT_CRITICAL, 1);

  g_assert_true (slight->costs.changes[RS_COST_ELAPSED].is_withheld);
  g_assert_cmpint (great->costs.changes[RS_COST_ELAPSED].verdict, ==, RS_VERDICT_MORE);
}

/* Two threads work side by side, and @winner ends last. */
static RsProfile *
race (RsThreadIndex winner)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsProcessIndex process = rs_builder_add_process (builder, 0, 0);

  rs_builder_peek (builder)->meta.flags = RS_PROFILE_RECORDED;
  for (RsThreadIndex i = 0; i < 2; i++)
    {
      RsThread *thread = rs_builder_get_thread (builder, rs_builder_add_thread (builder, process, 0, 0));
      gint64 length_ns = RS_NS_PER_S + (i == winner) * RS_NS_PER_MS;

      thread->flags = RS_THREAD_HAS_CPU;
      thread->start_ns = 0;
      thread->end_ns = length_ns;
      rs_thread_add_sample (thread,
                            &(RsSample){ 0, rs_test_intern_stack (builder, i == 0 ? "hare" : "tortoise"),
                                         length_ns, length_ns, 1, .count = 250 });
    }
  return rs_builder_finish (builder, NULL);
}

static void
test_close_race (void)
{
  g_autoptr (RsProfile) before = race (0), after = race (1);
  g_autoptr (RsProfile) joined =
      rs_profile_new_comparison (&(RsExcerpt){ before, .range = RS_RANGE_ALL }, 1,
                                 &(RsExcerpt){ after, .range = RS_RANGE_ALL }, 1, NULL);
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (joined, NULL);
  g_autoptr (RsWeightComparison) change = rs_weight_comparison_new (
      paths, &(RsScope){ (RsThreadIndex[]){ 0, 1, 2, 3 }, 4, RS_RANGE_ALL, RS_WEIGHT_CRITICAL });

  g_assert_cmpfloat (find (change, "tortoise").before, ==, 0);
  g_assert_cmpfloat (find (change, "tortoise").after, >, RS_NS_PER_S);
  g_assert_false (has_changed_function (change));
}

static void
test_counts_are_exact (void)
{
  RsFigureSums sides[2] = { 0 };

  rs_figure_sums_add (&sides[0], &(RsRunFigure){ 1000 });
  rs_figure_sums_add (&sides[1], &(RsRunFigure){ 1001 });
  g_assert_cmpint (rs_difference_estimate (sides, &(RsCriteria){ { 1, 1 }, .deviations = 5 }).verdict, ==,
                   RS_VERDICT_MORE);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/noise/alarm-rates", test_alarm_rates);
  g_test_add_func ("/noise/unchanged-functions", test_unchanged_functions);
  g_test_add_func ("/noise/few-samples-prove-nothing", test_few_samples_prove_nothing);
  g_test_add_func ("/noise/waits-are-measured", test_waits_are_measured);
  g_test_add_func ("/noise/overload", test_overload);
  g_test_add_func ("/noise/overload-of-single-runs", test_overload_of_single_runs);
  g_test_add_func ("/noise/close-race", test_close_race);
  g_test_add_func ("/noise/counts-are-exact", test_counts_are_exact);
  return g_test_run ();
}
