/* Weights that a profile names itself, and counts of samples: from a file, through copies, to a file. */
#include "import-helpers.h"
#include "model/analysis/rs-excerpt.h"
#include "model/compare/rs-weight-comparison.h"
#include "model/stacks/rs-call-tree.h"
#include "rs-test-pprof.h"
#include "rs-test-profiles.h"

#define HEAP_TYPES "alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes"

static RsProfile *
load_pprof (const char *types, const char *samples)
{
  g_autoptr (GBytes) bytes = rs_test_pprof_new (types, samples);
  g_autoptr (GError) error = NULL;
  RsProfile *profile = rs_profile_load_bytes (bytes, NULL, &error);

  g_assert_no_error (error);
  return profile;
}

static void
assert_heap (const RsProfile *profile)
{
  assert_offered (profile, "Allocated bytes|Retained bytes|Allocations|inuse_objects");
  assert_named (profile, "alloc_objects", "all;churn 50|all;leak 2");
  assert_named (profile, "alloc_space", "all;churn 9000|all;leak 700");
  assert_named (profile, "bytes", "all;churn 9000|all;leak 700");
  assert_named (profile, "inuse_objects", "all;leak 1");
  assert_named (profile, "inuse_space", "all;leak 300");
  assert_named (profile, "retained", "all;leak 300");
  g_assert_cmpuint (rs_profile_get_default_weight (profile), ==, RS_WEIGHT_RETAINED);
}

static void
test_heap (void)
{
  static const RsFormat formats[] = { RS_FORMAT_CAPTURE, RS_FORMAT_PROCESSED, RS_FORMAT_GECKO,
                                      RS_FORMAT_PPROF };
  g_autoptr (RsProfile) heap = load_pprof (HEAP_TYPES, "leak 2 700 1 300|churn 50 9000 0 0");
  g_autoptr (RsProfile) cut = rs_profile_cut (heap, NULL, 0, rs_profile_get_range (heap), NULL);
  g_autoptr (RsProfile) stripped = rs_profile_strip (heap, NULL);

  g_assert_cmpuint (heap->warnings.rows.length, ==, 0);
  assert_heap (heap);
  assert_heap (cut);
  assert_heap (stripped);
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autoptr (RsProfile) saved = save_and_load (heap, formats[i], RS_WEIGHT_SAMPLES);

      assert_heap (saved);
    }
}

static void
test_units_and_clashes (void)
{
  g_autoptr (RsProfile) profile =
      load_pprof ("cpu/nanoseconds gpu/milliseconds energy/joules energy/joules wait/count none/count",
                  "f 3000 2 5 6 7 0");

  assert_offered (profile, "CPU time|gpu|energy (joules)|energy-2 (joules)|wait-2|none");
  assert_named (profile, "cpu", "all;f 3");
  assert_named (profile, "gpu", "all;f 2000");
  assert_named (profile, "energy", "all;f 5");
  assert_named (profile, "energy-2", "all;f 6");
  assert_named (profile, "wait-2", "all;f 7");
  assert_named (profile, "none", "");
  g_assert_cmpuint (rs_profile_find_weight (profile, "other"), ==, RS_NONE);
}

static void
test_no_time_is_made_up (void)
{
  static const struct
  {
    const char *types, *samples, *offered;
  } cases[] = {
    { "samples/count wall/nanoseconds", "f 2 9000", "Wall time|Samples" },
    { "samples/count cpu/nanoseconds", "f 2 9000", "CPU time|Samples" },
    { "cpu/nanoseconds", "f 9000", "CPU time" },
    { "contentions/count delay/nanoseconds", "f 2 9000", "Wait time|contentions" },
    { "samples/count cpu/nanoseconds delay/nanoseconds", "f 2 10 9000", "CPU time|Wait time|Samples" },
    { "cpu-time/nanoseconds wall-time/nanoseconds", "f 2000 9000", "CPU time|Wait time|Wall time" },
    { "gpu/nanoseconds", "f 9000", "gpu" },
    { "size/bytes", "f 9000", "size" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsProfile) profile = load_pprof (cases[i].types, cases[i].samples);

      assert_offered (profile, cases[i].offered);
      assert_weights_survive (profile);
      for (RsWeight weight = RS_WEIGHT_CPU; weight <= RS_WEIGHT_WALL; weight++)
        if (!rs_profile_has_weight (profile, weight))
          assert_stacks (profile, weight, "");
    }
}

/* Weights are matched by name and unit, not by their places. */
static void
test_merge_and_compare (void)
{
  g_autoptr (RsProfile) first = load_pprof ("misses/count size/bytes", "f 100 10");
  g_autoptr (RsProfile) second = load_pprof ("size/count faults/count misses/count", "g 20 30 400");
  g_autoptr (RsProfile) merged =
      rs_profile_merge ((const RsProfile *[]){ first, second }, NULL, 2, RS_ALIGN_START, NULL);
  g_autoptr (RsProfile) compared =
      rs_profile_new_comparison (&(RsExcerpt){ first, .range = RS_RANGE_ALL }, 1,
                                 &(RsExcerpt){ second, .range = RS_RANGE_ALL }, 1, NULL);
  RsScope scope = { (RsThreadIndex[]){ 0, 1 }, 2, RS_RANGE_ALL, rs_profile_find_weight (compared, "misses") };
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (compared, NULL);
  g_autoptr (RsWeightComparison) change = rs_weight_comparison_new (paths, &scope);

  assert_named (merged, "misses", "all;f 100|all;g 400");
  assert_named (merged, "faults", "all;g 30");
  assert_named (merged, "size", "all;f 10");
  assert_named (merged, "size-2", "all;g 20");
  g_assert_cmpfloat (change->whole.before, ==, 100);
  g_assert_cmpfloat (change->whole.after, ==, 400);
}

static guint64
count_samples (const RsProfile *profile, RsWeight weight)
{
  g_autoptr (RsStackWeights) weights =
      rs_stack_weights_new (profile, &(RsScope){ &(RsThreadIndex){ 0 }, 1, RS_RANGE_ALL, weight });

  return weights->n_events;
}

static void
test_rows_of_many (void)
{
  g_autoptr (RsProfile) folded = load_text ("a;b 1000\na 0.2\n");
  g_autoptr (RsProfile) pprof = load_pprof ("samples/count cpu/nanoseconds", "f 30 300|g 4 40");

  g_assert_cmpuint (count_samples (folded, RS_WEIGHT_SAMPLES), ==, 1001);
  g_assert_cmpuint (count_samples (pprof, RS_WEIGHT_CPU), ==, 34);
}

/* One sample lies in two rows, and a stop has no sample at all. */
static void
test_recorded_counts (void)
{
  g_autoptr (RsProfile) base = rs_test_profile_from_text ("main;f");
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (base);
  RsThread *thread = rs_builder_get_thread (builder, 0);
  g_autoptr (RsProfile) recorded = NULL;

  thread->samplers = rs_builder_intern_string (builder, "timer, perf", -1);
  rs_thread_add_sample (thread,
                        &(RsSample){ RS_NS_PER_MS, thread->samples.stack[0], RS_NS_PER_MS, RS_NS_PER_MS });
  rs_thread_add_sample (thread, &(RsSample){ 2 * RS_NS_PER_MS, rs_test_intern_stack (builder, "main;g"),
                                             5 * RS_NS_PER_MS, .state = RS_STATE_STOPPED });
  recorded = rs_builder_finish (builder, NULL);
  for (RsFormat format = RS_FORMAT_CAPTURE; format <= RS_FORMAT_GECKO; format++)
    {
      g_autoptr (RsProfile) cut = rs_profile_cut (recorded, NULL, 0, RS_RANGE_ALL, NULL);
      g_autoptr (RsProfile) saved = save_and_load (cut, format, RS_WEIGHT_WALL);
      g_autoptr (RsCallPaths) paths = rs_call_paths_new (saved, NULL);
      g_autoptr (RsStackWeights) weights =
          rs_stack_weights_new (saved, &(RsScope){ &(RsThreadIndex){ 0 }, 1, RS_RANGE_ALL, RS_WEIGHT_WALL });
      g_autoptr (RsCallTree) inverted = rs_call_tree_new (paths, weights, TRUE);
      RsNodeIndex first;

      g_assert_cmpuint (weights->n_events, ==, 1);
      g_assert_cmpuint (rs_call_tree_get_children (inverted, RS_NODE_TOP, &first), ==, 2);
      g_assert_cmpfloat (rs_call_tree_get_node (inverted, first).total, ==, 5 * RS_NS_PER_MS);
      g_assert_cmpuint (rs_call_tree_get_node (inverted, first).total_count, ==, 0);
      g_assert_cmpuint (saved->threads[0]->samples.state[2], ==, RS_STATE_STOPPED);
      g_assert_cmpstr (rs_profile_get_string (saved, saved->threads[0]->samplers), ==, "timer, perf");
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/named-weights/heap", test_heap);
  g_test_add_func ("/named-weights/units-and-clashes", test_units_and_clashes);
  g_test_add_func ("/named-weights/no-time-is-made-up", test_no_time_is_made_up);
  g_test_add_func ("/named-weights/merge-and-compare", test_merge_and_compare);
  g_test_add_func ("/counts/rows-of-many", test_rows_of_many);
  g_test_add_func ("/counts/recorded", test_recorded_counts);
  return g_test_run ();
}
