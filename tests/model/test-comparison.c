#include <math.h>

#include "model/analysis/rs-comparison.h"
#include "rs-test-profiles.h"

#define TRIALS 2000

/* A run of about 1 s with 250 samples, which varies by 2% from run to run. */
static RsRunFigure
draw_run (GRand *random, double factor)
{
  double normal = sqrt (-2 * log (1 - g_rand_double (random))) * cos (2 * G_PI * g_rand_double (random));
  double weight = 1e9 * factor * (1 + 0.02 * normal);

  return (RsRunFigure){ weight, weight / 4e6, weight / 4e6 };
}

static guint
count_alarms (guint n_runs, double factor)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (n_runs);
  guint n_alarms = 0;

  for (guint trial = 0; trial < TRIALS; trial++)
    {
      RsRunFigure before[8], after[8];

      for (guint i = 0; i < n_runs; i++)
        {
          before[i] = draw_run (random, 1);
          after[i] = draw_run (random, factor);
        }
      n_alarms += rs_difference_estimate (before, n_runs, after, n_runs).verdict == RS_VERDICT_MORE;
    }
  return n_alarms;
}

static void
test_alarm_rates (void)
{
  static const guint n_runs[] = { 1, 3, 5, 8 };

  for (guint i = 0; i < G_N_ELEMENTS (n_runs); i++)
    {
      g_assert_cmpuint (count_alarms (n_runs[i], 1), <=, TRIALS / 20);
      g_assert_cmpuint (count_alarms (n_runs[i], 1.2), >=, TRIALS * 99 / 100);
    }
}

static void
test_few_samples_prove_nothing (void)
{
  RsRunFigure three = { 12e6, 3, 250 }, six = { 24e6, 6, 250 }, sixty = { 240e6, 60, 250 };

  g_assert_cmpint (rs_difference_estimate (&three, 1, &six, 1).verdict, ==, RS_VERDICT_SAME);
  g_assert_cmpint (rs_difference_estimate (&sixty, 1, &six, 1).verdict, ==, RS_VERDICT_LESS);
}

static void
assert_words (double before, double after, RsVerdict verdict, RsUnit unit, const char *expected)
{
  g_autofree char *words = rs_difference_describe (&(RsDifference){ before, after, 0, verdict }, unit);

  g_assert_cmpstr (words, ==, expected);
}

static void
test_words (void)
{
  assert_words (100, 10, RS_VERDICT_LESS, RS_UNIT_NANOSECONDS, "10.0× faster");
  assert_words (100, 120, RS_VERDICT_MORE, RS_UNIT_NANOSECONDS, "20% slower");
  assert_words (1000, 1004, RS_VERDICT_MORE, RS_UNIT_NANOSECONDS, "0.4% slower");
  assert_words (100, 80, RS_VERDICT_LESS, RS_UNIT_BYTES, "20% less");
  assert_words (0, 80, RS_VERDICT_MORE, RS_UNIT_CALLS, "new");
  assert_words (100, 101, RS_VERDICT_SAME, RS_UNIT_CALLS, "within noise");
}

static void
test_functions_match_across_builds (void)
{
  g_autoptr (RsProfile) before =
      rs_test_profile_from_text ("main;sort.isra.0 main;sort.isra.0 main;sort.cold main;load");
  g_autoptr (RsProfile) after = rs_test_profile_from_text ("main;sort main;load");
  g_autoptr (RsProfile) joined =
      rs_profile_new_comparison (&(RsExcerpt){ before, .range = RS_RANGE_ALL }, 1,
                                 &(RsExcerpt){ after, .range = RS_RANGE_ALL }, 1, NULL);
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (joined, NULL);
  RsScope scope = { (RsThreadIndex[]){ 0, 1 }, 2, RS_RANGE_ALL, RS_WEIGHT_CPU };
  RsDifference whole;
  g_autoptr (GArray) rows = rs_comparison_list_functions (paths, &scope, &whole);
  const RsFunctionDifference *first = &g_array_index (rows, RsFunctionDifference, 0);
  g_autoptr (GArray) callers = rs_comparison_list_callers (paths, &scope, first->func);

  g_assert_null (rs_profile_get_comparison (before));
  g_assert_cmpuint (rows->len, ==, 3);
  g_assert_cmpstr (rs_call_paths_get_func_name (paths, first->func), ==, "sort");
  g_assert_cmpfloat (first->self.before, ==, 3 * RS_NS_PER_MS);
  g_assert_cmpfloat (first->self.after, ==, RS_NS_PER_MS);
  g_assert_cmpfloat (whole.before - whole.after, ==, 2 * RS_NS_PER_MS);
  g_assert_cmpfloat (g_array_index (callers, RsFunctionDifference, 0).total.before, ==, 3 * RS_NS_PER_MS);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/comparison/alarm-rates", test_alarm_rates);
  g_test_add_func ("/comparison/few-samples-prove-nothing", test_few_samples_prove_nothing);
  g_test_add_func ("/comparison/words", test_words);
  g_test_add_func ("/comparison/functions-match-across-builds", test_functions_match_across_builds);
  return g_test_run ();
}
