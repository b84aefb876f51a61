/* Joining runs into a comparison, and finding them in it again. */
#include "model/analysis/rs-excerpt.h"
#include "model/compare/rs-comparison-summary.h"
#include "model/profile/rs-func-key.h"
#include "rs-test-profiles.h"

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
  g_autoptr (RsWeightComparison) change = rs_weight_comparison_new (paths, &scope);
  const GArray *rows = change->functions;
  const RsFunctionDifference *first = &g_array_index (rows, RsFunctionDifference, 0);
  g_autoptr (GArray) callers = rs_weight_comparison_list_callers (change, first->func);

  g_assert_null (rs_profile_get_comparison (before));
  g_assert_cmpuint (rows->len, ==, 3);
  g_assert_cmpstr (rs_call_paths_get_func_name (paths, first->func), ==, "sort");
  g_assert_cmpfloat (first->self.before, ==, 3 * RS_NS_PER_MS);
  g_assert_cmpfloat (first->self.after, ==, RS_NS_PER_MS);
  g_assert_cmpfloat (change->whole.before - change->whole.after, ==, 2 * RS_NS_PER_MS);
  g_assert_cmpfloat (g_array_index (callers, RsFunctionDifference, 0).total.before, ==, 3 * RS_NS_PER_MS);
}

/* Runs of @stacks, end to end. */
static RsProfile *
repeat (const char *stacks, guint n_runs)
{
  g_autoptr (RsProfile) sampled = rs_test_profile_from_text (stacks);
  g_autoptr (RsBuilder) once = rs_builder_new_from_profile (sampled), all = rs_builder_new ();
  gint64 length_ns = rs_profile_get_range (sampled).end_ns;
  g_autofree RsRun *runs = g_new (RsRun, n_runs);
  g_autoptr (RsProfile) run = NULL;

  rs_builder_get_thread (once, 0)->start_ns = 0;
  rs_builder_get_thread (once, 0)->end_ns = length_ns;
  run = rs_builder_finish (once, NULL);
  for (guint i = 0; i < n_runs; i++)
    {
      rs_builder_append_profile (all, run, i * length_ns, i);
      runs[i] = (RsRun){ { i * length_ns, (i + 1) * length_ns } };
    }
  rs_builder_set_runs (all, runs, n_runs);
  return rs_builder_finish (all, NULL);
}

static void
test_runs_survive_cutting (void)
{
  g_autoptr (RsProfile) profile = repeat ("a a", 4);
  g_autoptr (RsProfile) cut =
      rs_profile_cut (profile, NULL, 0, (RsRange){ 2 * RS_NS_PER_MS, 7 * RS_NS_PER_MS }, NULL);
  g_autoptr (RsProfile) shared = rs_profile_strip (profile, NULL);
  const RsRuns *runs = rs_profile_get_runs (cut);

  g_assert_cmpuint (runs->n_runs, ==, 3);
  g_assert_cmpint (runs->runs[0].status, ==, 0);
  g_assert_cmpint (runs->runs[2].status, ==, -1);
  g_assert_cmpfloat (rs_run_get_elapsed (&runs->runs[2]), ==, RS_NS_PER_MS);
  g_assert_cmpuint (runs->thread_run[2], ==, 1);
  g_assert_cmpuint (rs_profile_get_runs (shared)->n_runs, ==, 4);
}

static void
test_false_runs_are_ignored (void)
{
  static const char *const notes[] = { "[]", "{}", "[0,9]", "[0,1500000,0,0,1000000,2000000,0,0]",
                                       "[-9e99,99999999999999999999,-7,\"x\"]" };
  g_autoptr (RsProfile) plain = rs_test_profile_from_text ("a a");

  for (guint i = 0; i < G_N_ELEMENTS (notes); i++)
    {
      g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (plain);
      g_autoptr (RsProfile) profile = NULL;

      rs_builder_set_property (builder, RS_RUNS_PROPERTY, notes[i], -1);
      profile = rs_builder_finish (builder, NULL);
      g_assert_cmpuint (rs_profile_get_runs (profile)->n_runs, ==, 1);
      g_assert_cmpint (rs_profile_get_runs (profile)->runs[0].status, ==, -1);
    }
}

static void
test_repeated_runs (void)
{
  g_autoptr (RsProfile) before = repeat ("main;a main;b", 30);
  g_autoptr (RsProfile) after = repeat ("main;a main;b main;b main;b main;b main;b", 20);
  g_autoptr (RsProfile) joined =
      rs_profile_new_comparison (&(RsExcerpt){ before, .range = RS_RANGE_ALL }, 1,
                                 &(RsExcerpt){ after, .range = RS_RANGE_ALL }, 1, NULL);
  RsThreadIndex threads[50];
  RsScope scope = { threads, G_N_ELEMENTS (threads), RS_RANGE_ALL, RS_WEIGHT_CPU };
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (RsSummary) summary = NULL;

  for (RsThreadIndex i = 0; i < scope.n_threads; i++)
    threads[i] = i;
  g_assert_cmpuint (rs_profile_get_comparison (joined)->n_before, ==, 30);
  g_assert_cmpint (rs_profile_get_range (joined).end_ns, ==, 6 * RS_NS_PER_MS);
  g_assert_true (rs_comparison_has_whole_runs (joined, &scope));

  summary = rs_summary_new_for_comparison (joined, &scope, 5);
  rs_summary_append_text (summary, text, NULL);
  g_assert_cmpstr (summary->headline, ==, "Elapsed time: 2.00 ms → 6.00 ms, 3.0× slower");
  g_assert_nonnull (strstr (text->str, "critical path: what changed\n  +4.00 ms  b  (5.0× slower)\n\n"));

  scope.range.end_ns = 5 * RS_NS_PER_MS;
  g_assert_false (rs_comparison_has_whole_runs (joined, &scope));
}

static void
test_stable_names (void)
{
  static const char *const names[][2] = {
    { "sort.part.0.isra.1", "sort" },
    { "sort() [clone .cold]", "sort()" },
    { "a::b::h0123456789abcdef.llvm.7", "a::b" },
    { "main.coldStart", "main.coldStart" },
    { "org.eclipse.ui.part.View.open", "org.eclipse.ui.part.View.open" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    g_assert_cmpmem (names[i][0], rs_name_get_stable_length (names[i][0]), names[i][1], strlen (names[i][1]));
}

static void
test_lost_records_count_once (void)
{
  g_autoptr (RsProfile) whole = repeat ("main;a", 10), before = NULL, joined = NULL;
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (whole);

  rs_builder_peek (builder)->meta.lost_records = 7;
  before = rs_builder_finish (builder, NULL);
  joined = rs_profile_new_comparison (&(RsExcerpt){ before, .range = RS_RANGE_ALL }, 1,
                                      &(RsExcerpt){ whole, .range = RS_RANGE_ALL }, 1, NULL);
  g_assert_cmpuint (joined->meta.lost_records, ==, 7);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/comparison/words", test_words);
  g_test_add_func ("/comparison/functions-match-across-builds", test_functions_match_across_builds);
  g_test_add_func ("/comparison/runs-survive-cutting", test_runs_survive_cutting);
  g_test_add_func ("/comparison/false-runs-are-ignored", test_false_runs_are_ignored);
  g_test_add_func ("/comparison/repeated-runs", test_repeated_runs);
  g_test_add_func ("/comparison/stable-names", test_stable_names);
  g_test_add_func ("/comparison/lost-records-count-once", test_lost_records_count_once);
  return g_test_run ();
}
