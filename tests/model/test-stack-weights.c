/* Compares each weight with a sum that looks at every row. */
#include "model/stacks/rs-stack-weights.h"
#include "rs-test-profiles.h"

static double
overlap (gint64 start_ns, gint64 end_ns, RsRange range)
{
  return MAX (MIN (end_ns, range.end_ns) - MAX (start_ns, range.start_ns), 0);
}

static gboolean
contains (RsRange range, gint64 time_ns)
{
  return range.start_ns <= time_ns && time_ns < range.end_ns;
}

static void
weigh_samples (const RsSampleTable *samples, const RsScope *scope, double *weights)
{
  for (guint32 i = 0; i < samples->rows.length; i++)
    {
      double wall = overlap (samples->time_ns[i], samples->time_ns[i] + samples->wall_ns[i], scope->range);
      double cpu = wall * samples->cpu_ns[i] / samples->wall_ns[i];
      double all[RS_N_BUILTIN_WEIGHTS] = { [RS_WEIGHT_CPU] = cpu,
                                           [RS_WEIGHT_WAIT] = wall - cpu,
                                           [RS_WEIGHT_WALL] = wall,
                                           [RS_WEIGHT_SAMPLES] =
                                               contains (scope->range, samples->time_ns[i]) };

      weights[samples->stack[i]] += all[scope->weight];
    }
}

static void
weigh_spans (const RsProfile *profile, const RsSpanLevel *level, const RsScope *scope, double *weights)
{
  for (guint32 i = 0; i < level->spans.rows.length; i++)
    {
      RsStackIndex stack = level->spans.stack[i];
      double time = overlap (level->spans.start_ns[i], rs_span_level_get_end (level, i), scope->range);

      if (scope->weight == RS_WEIGHT_CALLS)
        weights[stack] += contains (scope->range, level->spans.start_ns[i]);
      if (scope->weight == RS_WEIGHT_TRACED)
        weights[stack] += time;
      if (scope->weight == RS_WEIGHT_TRACED && profile->stacks.prefix[stack] != RS_NONE)
        weights[profile->stacks.prefix[stack]] -= time;
    }
}

static gboolean
is_released (const RsProfile *profile, guint64 address, RsRange during)
{
  for (guint32 t = 0; t < profile->n_threads; t++)
    for (guint32 i = 0; i < profile->threads[t]->allocations.rows.length; i++)
      if (profile->threads[t]->allocations.address[i] == address
          && contains (during, profile->threads[t]->allocations.time_ns[i]))
        return TRUE;
  return address == 0;
}

static void
weigh_allocations (const RsProfile *profile, const RsAllocationTable *table, const RsScope *scope,
                   double *weights)
{
  for (guint32 i = 0; i < table->rows.length; i++)
    if (table->bytes[i] > 0 && contains (scope->range, table->time_ns[i])
        && (scope->weight == RS_WEIGHT_BYTES
            || (scope->weight == RS_WEIGHT_RETAINED
                && !is_released (profile, table->address[i],
                                 (RsRange){ table->time_ns[i] + 1, scope->range.end_ns }))))
      weights[table->stack[i]] += table->bytes[i];
}

static void
check_scope (const RsProfile *profile, const RsScope *scope)
{
  g_autoptr (RsStackWeights) weights = rs_stack_weights_new (profile, scope);
  g_autofree double *expected = g_new0 (double, profile->stacks.rows.length);
  double total = 0;

  /* These have tests of their own. */
  if (scope->weight == RS_WEIGHT_CRITICAL || scope->weight == RS_WEIGHT_PEAK
      || scope->weight == RS_WEIGHT_ALLOCATIONS)
    return;
  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      const RsThread *thread = profile->threads[scope->threads[i]];

      weigh_samples (&thread->samples, scope, expected);
      for (guint32 depth = 0; depth < thread->n_levels; depth++)
        weigh_spans (profile, &thread->levels[depth], scope, expected);
      weigh_allocations (profile, &thread->allocations, scope, expected);
    }
  for (RsStackIndex i = 0; i < profile->stacks.rows.length; i++)
    {
      g_assert_cmpfloat_with_epsilon (weights->weight[i], expected[i], 0.01);
      total += expected[i];
    }
  g_assert_cmpfloat_with_epsilon (weights->total, total, 0.1);
  g_assert_true (total > 0 || scope->range.start_ns >= 0);
}

static void
test_against_naive (void)
{
  static const RsThreadIndex threads[] = { 2, 0, 1 };

  for (guint32 seed = 0; seed < 40; seed++)
    {
      g_autoptr (RsProfile) profile =
          rs_test_profile_generate (&(RsTestShape){ seed, 3, 10, 60, 8, 300, 0, 300, 150 });
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      gint64 start_ns = g_rand_double_range (random, 0, 10e9);
      RsRange ranges[] = { RS_RANGE_ALL,
                           { start_ns, start_ns + 1000 },
                           { start_ns, start_ns + 3 * RS_NS_PER_S } };

      for (RsWeight weight = 0; weight < RS_N_BUILTIN_WEIGHTS; weight++)
        for (guint i = 0; i < G_N_ELEMENTS (ranges); i++)
          check_scope (profile, &(RsScope){ threads, 1 + seed % 3, ranges[i], weight });
    }
}

/* Enough samples to be shared among processors, and enough spans for whole blocks. */
static void
test_large (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_profile_generate (&(RsTestShape){ 1, 2, 10, 60, 8, 600000, 0, 300000 });
  RsRange all = rs_profile_get_range (profile);
  RsRange most = { all.start_ns + (all.end_ns - all.start_ns) / 7, all.end_ns - 12345 };

  for (RsWeight weight = 0; weight < RS_N_BUILTIN_WEIGHTS; weight++)
    check_scope (profile, &(RsScope){ (RsThreadIndex[]){ 1, 0 }, 2, most, weight });
}

static void
test_default_weight (void)
{
  g_autoptr (RsProfile) busy = rs_test_profile_from_text ("a a");
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (busy);
  g_autoptr (RsProfile) waiting = NULL;

  rs_thread_add_sample (rs_builder_get_thread (builder, 0),
                        &(RsSample){ 2 * RS_NS_PER_MS, 0, 9 * RS_NS_PER_MS, .state = RS_STATE_SLEEP });
  waiting = rs_builder_finish (builder, NULL);
  g_assert_cmpint (rs_profile_get_default_weight (busy), ==, RS_WEIGHT_CPU);
  g_assert_cmpint (rs_profile_get_default_weight (waiting), ==, RS_WEIGHT_WALL);
  g_assert_false (rs_profile_has_weight (busy, RS_WEIGHT_TRACED));
}

static void
test_weight_of_sums (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsThread *thread = rs_builder_get_thread (
      builder, rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0));
  g_autoptr (RsProfile) waits = NULL, heap = NULL;

  thread->flags = RS_THREAD_HAS_CPU;
  rs_thread_add_sample (thread,
                        &(RsSample){ 0, rs_test_intern_stack (builder, "lock"), RS_NS_PER_MS, .weight = 1 });
  waits = rs_builder_snapshot (builder);
  thread->weight_unit = RS_UNIT_BYTES;
  heap = rs_builder_snapshot (builder);
  g_assert_cmpint (rs_profile_get_summary_weight (waits), ==, RS_WEIGHT_WALL);
  g_assert_cmpint (rs_profile_get_summary_weight (heap), ==, RS_WEIGHT_BYTES);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/stack-weights/against-naive", test_against_naive);
  g_test_add_func ("/stack-weights/large", test_large);
  g_test_add_func ("/stack-weights/default-weight", test_default_weight);
  g_test_add_func ("/stack-weights/weight-of-sums", test_weight_of_sums);
  return g_test_run ();
}
