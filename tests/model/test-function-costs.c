/* Costs per line, breakdowns and the figures of traced calls, against sums over every event. */
#include <glib/gstdio.h>

#include "model/stacks/rs-breakdown.h"
#include "model/stacks/rs-call-search.h"
#include "model/stacks/rs-line-costs.h"
#include "model/stacks/rs-source-file.h"
#include "rs-test-command.h"
#include "rs-test-profiles.h"

#define N_SEEDS 12

static const RsThreadIndex threads[] = { 0, 1 };

typedef struct
{
  RsProfile *profile;
  RsCallPaths *paths;
  RsStackWeights *weights;
  RsScope scope;
} Query;

static void
query_clear (Query *query)
{
  rs_stack_weights_unref (query->weights);
  rs_call_paths_unref (query->paths);
  rs_profile_unref (query->profile);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Query, query_clear)

/* Every other one drops a function. */
static Query
generate_query (guint32 seed, gboolean has_interpreter)
{
  RsProfile *profile =
      rs_test_profile_generate (&(RsTestShape){ seed, .n_threads = 2, .n_funcs = 12, .n_stacks = 300,
                                                .max_depth = 12, .n_samples = 1000, .n_spans = 1500 });
  RsRange all = rs_profile_get_range (profile);
  gint64 margin_ns = (all.end_ns - all.start_ns) / 7;
  RsScope scope = { threads, 2, { all.start_ns + margin_ns, all.end_ns - margin_ns }, RS_WEIGHT_WALL };
  RsTransform drop = { RS_TRANSFORM_DROP_FUNCTION, 5 };

  if (has_interpreter)
    profile->funcs.flags[11] = RS_FUNC_INTERPRETER;
  return (Query){ profile, rs_call_paths_new (profile, &(RsStackFilter){ &drop, seed % 2 }),
                  rs_stack_weights_new (profile, &scope), scope };
}

static double
get_weight (const Query *query, RsStackIndex stack)
{
  return query->paths->stack_path[stack] != RS_NONE ? query->weights->weight[stack] : 0;
}

static RsLineCost
sum_line (const Query *query, RsFuncIndex func, guint32 line)
{
  const RsProfile *profile = query->profile;
  RsLineCost cost = { line };

  for (RsStackIndex leaf = 0; leaf < profile->stacks.rows.length; leaf++)
    {
      gboolean in_file = FALSE, in_func = FALSE, is_self = TRUE;

      for (RsStackIndex stack = leaf; stack != RS_NONE; stack = profile->stacks.prefix[stack])
        {
          RsFuncIndex own = rs_profile_get_stack_func (profile, stack);
          gboolean is_hit = profile->frames.line[profile->stacks.frame[stack]] == line
                            && profile->funcs.file[own] == profile->funcs.file[func];

          cost.self += is_hit && is_self ? get_weight (query, leaf) : 0;
          is_self &= profile->funcs.flags[own] == RS_FUNC_INTERPRETER;
          in_file |= is_hit;
          in_func |= is_hit && own == func;
        }
      cost.total += in_file ? get_weight (query, leaf) : 0;
      cost.func_total += in_func ? get_weight (query, leaf) : 0;
    }
  return cost;
}

static void
test_line_costs (void)
{
  guint n_lines = 0;

  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_auto (Query) query = generate_query (seed, TRUE);
      g_autoptr (GArray) costs = rs_line_costs_new (query.paths, query.weights, seed);

      for (RsFrameIndex frame = 0; frame < query.profile->frames.rows.length; frame++)
        {
          RsLineCost expected = sum_line (&query, seed, MAX (query.profile->frames.line[frame], 1));
          const RsLineCost *found = rs_line_costs_find (costs, expected.line);
          RsLineCost cost = found != NULL ? *found : (RsLineCost){ 0 };

          g_assert_cmpfloat_with_epsilon (cost.self, expected.self, 0.01);
          g_assert_cmpfloat_with_epsilon (cost.total, expected.total, 0.01);
          g_assert_cmpfloat_with_epsilon (cost.func_total, expected.func_total, 0.01);
        }
      n_lines += costs->len;
    }
  g_assert_cmpuint (n_lines, >, N_SEEDS);
}

static void
test_categories_and_libraries (void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_auto (Query) query = generate_query (seed, FALSE);
      const RsCategoryIndex *categories = rs_profile_get_stack_categories (query.profile);
      g_autofree guint8 *stacks = g_new (guint8, query.profile->stacks.rows.length);

      for (RsStackIndex stack = 0; stack < query.profile->stacks.rows.length; stack++)
        stacks[stack] = stack % 3 != 0;
      for (int by_library = 0; by_library < 2; by_library++)
        {
          g_autoptr (GArray) shares = (by_library ? rs_breakdown_by_library : rs_breakdown_by_category) (
              query.paths, query.weights, stacks);

          g_assert_cmpuint (shares->len, >, 0);
          for (guint i = 0; i < shares->len; i++)
            {
              RsShare share = g_array_index (shares, RsShare, i);
              double sum = 0;

              for (RsStackIndex stack = 0; stack < query.profile->stacks.rows.length; stack++)
                if (stacks[stack]
                    && share.key
                           == (by_library ? query.profile->funcs
                                                .lib[rs_profile_get_stack_func (query.profile, stack)]
                                          : categories[stack]))
                  sum += get_weight (&query, stack);
              if (share.subcategory == RS_NONE)
                g_assert_cmpfloat_with_epsilon (share.weight, sum, 0.01);
              else
                g_assert_cmpfloat (share.weight, <=, sum + 0.01);
            }
        }
    }
}

static double
sum_weight (const Query *query, RsWeight weight)
{
  g_autoptr (RsStackWeights) weights =
      rs_stack_weights_new (query->profile, &(RsScope){ threads, 2, query->scope.range, weight });
  double sum = 0;

  for (RsStackIndex stack = 0; stack < query->profile->stacks.rows.length; stack++)
    sum += query->paths->stack_path[stack] != RS_NONE ? weights->weight[stack] : 0;
  return sum;
}

static void
test_states (void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_auto (Query) query = generate_query (seed, FALSE);
      g_autoptr (GArray) shares = rs_breakdown_by_state (query.paths, &query.scope, NULL);
      double sums[2] = { 0 };

      for (guint i = 0; i < shares->len; i++)
        sums[g_array_index (shares, RsShare, i).key != RS_STATE_RUNNING] +=
            g_array_index (shares, RsShare, i).weight;
      g_assert_cmpuint (shares->len, >, 1);
      g_assert_cmpfloat_with_epsilon (sums[0], sum_weight (&query, RS_WEIGHT_CPU), 0.01);
      g_assert_cmpfloat_with_epsilon (sums[1], sum_weight (&query, RS_WEIGHT_WAIT), 0.01);
    }
}

static gint64
get_duration (const RsProfile *profile, RsSpanRef call)
{
  const RsSpanLevel *level = &profile->threads[call.thread]->levels[call.level];

  return rs_span_level_get_end (level, call.span) - level->spans.start_ns[call.span];
}

static RsDurationStats
sum_calls (const Query *query, RsFuncIndex func)
{
  g_autoptr (GArray) durations = g_array_new (FALSE, FALSE, sizeof (gint64));
  RsDurationStats stats;

  for (RsSpanRef call = { 0 }; call.thread < 2; call.thread++)
    for (call.level = 0; call.level < query->profile->threads[call.thread]->n_levels; call.level++)
      {
        const RsSpanTable *spans = &query->profile->threads[call.thread]->levels[call.level].spans;

        for (call.span = 0; call.span < spans->rows.length; call.span++)
          if (spans->start_ns[call.span] >= query->scope.range.start_ns
              && spans->start_ns[call.span] < query->scope.range.end_ns
              && query->paths->stack_path[spans->stack[call.span]] != RS_NONE
              && rs_profile_get_stack_func (query->profile, spans->stack[call.span]) == func)
            g_array_append_vals (durations, &(gint64){ get_duration (query->profile, call) }, 1);
      }
  rs_duration_stats_compute (&stats, (gint64 *) durations->data, durations->len);
  return stats;
}

static void
test_call_figures (void)
{
  guint n_estimated = 0;

  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_auto (Query) query = generate_query (seed, FALSE);
      g_autoptr (RsCallStats) stats = rs_call_stats_new (query.paths, &query.scope);

      for (RsFuncIndex func = 0; func < query.paths->n_funcs; func++)
        {
          RsDurationStats expected = sum_calls (&query, func);
          RsCallDistribution all = rs_call_distribution_compute (query.paths, &query.scope, func, 10000);
          RsCallDistribution few = rs_call_distribution_compute (query.paths, &query.scope, func, 8);

          g_assert_cmpuint (stats->funcs[func].calls, ==, expected.count);
          g_assert_cmpfloat (stats->funcs[func].total_ns, ==, expected.total_ns);
          if (expected.count == 0)
            continue;
          g_assert_cmpint (get_duration (query.profile, stats->funcs[func].slowest), ==, expected.max_ns);
          g_assert_cmpint (get_duration (query.profile, few.slowest), ==, expected.max_ns);
          g_assert_cmpmem (&all.durations, sizeof (expected), &expected, sizeof (expected));
          g_assert_cmpint (few.estimated, ==, expected.count > 8);
          g_assert_cmpuint (few.durations.count, ==, expected.count);
          g_assert_cmpint (few.durations.min_ns, ==, expected.min_ns);
          g_assert_cmpfloat (few.durations.mean_ns, ==, expected.mean_ns);
          n_estimated += few.estimated;
        }
    }
  g_assert_cmpuint (n_estimated, >, 0);
}

/* Call i lasts i + 1 ns, and has the values n = i and sql = "SELECT a=" and the i-th letter. */
static RsProfile *
make_numbered_calls (guint n_calls)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsThread *thread = rs_builder_get_thread (
      builder, rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0));
  RsSpanLevel *level = rs_thread_ensure_level (thread, 0);

  for (guint i = 0; i < n_calls; i++)
    {
      rs_thread_add_field (thread, rs_builder_intern_string (builder, "n", -1), RS_VALUE_INTEGER,
                           (RsValue){ .integer = i });
      rs_thread_add_field (
          thread, rs_builder_intern_string (builder, "sql", -1), RS_VALUE_STRING,
          (RsValue){ .string = rs_builder_intern_printf (builder, "SELECT a=%c", 'a' + i % 26) });
      rs_span_level_add (level, (gint64) i * n_calls, (gint64) i * n_calls + i + 1,
                         rs_test_intern_stack (builder, "step"));
      rs_span_level_add_note (level, 2 * i, 2, 0);
    }
  return rs_builder_finish (builder, NULL);
}

static void
test_estimate_is_unbiased (void)
{
  g_autoptr (RsProfile) profile = make_numbered_calls (20000);
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, NULL);
  RsCallDistribution calls =
      rs_call_distribution_compute (paths, &(RsScope){ threads, 1, RS_RANGE_ALL }, 0, 2000);

  g_assert_true (calls.estimated);
  g_assert_cmpfloat_with_epsilon (calls.durations.median_ns, 10000, 800);
  g_assert_cmpfloat_with_epsilon (calls.durations.p95_ns, 19000, 400);
}

static void
test_figures_of_many_calls (void)
{
  g_autoptr (RsProfile) profile = make_numbered_calls (70000);
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, NULL);
  /* From call 100 up to the end of the fourth block of sums. */
  RsRange range = { 100 * G_GINT64_CONSTANT (70000), 65536 * G_GINT64_CONSTANT (70000) };
  g_autoptr (RsCallStats) stats = rs_call_stats_new (paths, &(RsScope){ threads, 1, range });

  g_assert_cmpuint (stats->funcs[0].calls, ==, 65436);
  g_assert_cmpfloat (stats->funcs[0].total_ns, ==, (101 + 65536.0) * 65436 / 2);
  g_assert_cmpuint (stats->funcs[0].slowest.span, ==, 65535);
}

static void
test_search_by_value (void)
{
  static const struct
  {
    const char *text;
    guint count;
  } cases[] = { { "select", 20 }, { "7", 1 },       { "0x10", 1 },           { "n=7", 1 },
                { "N >= 15", 5 }, { "n<2, 9", 0 },  { "n<10, 9, 1, 12", 2 }, { "n:7", 1 },
                { "n:>=15", 5 },  { "-n=7", 19 },   { "duration>15ns", 5 },  { "name:step, -7", 19 },
                { "a=c", 1 },     { "m=7", 0 },     { "sql=a=d", 1 },        { "n=select", 0 },
                { " , ", 0 },     { "n>1.5e1", 4 }, { "duration<1min", 20 } };
  g_autoptr (RsProfile) profile = make_numbered_calls (20);
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, NULL);
  RsScope scope = { threads, 1, RS_RANGE_ALL };
  g_autoptr (RsCallSearch) search = rs_call_search_new (paths, &scope, "3, 11");
  RsSpanRef match;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsCallSearch) found = rs_call_search_new (paths, &scope, cases[i].text);

      g_test_message ("%s", cases[i].text);
      g_assert_cmpuint (rs_call_search_get_count (found), ==, cases[i].count);
    }
  g_assert_true (rs_call_search_step (search, NULL, 1, &match) && match.span == 3);
  g_assert_true (rs_call_search_step (search, &(RsSpanRef){ 0, 0, 3 }, 1, &match) && match.span == 11);
  g_assert_true (rs_call_search_step (search, &(RsSpanRef){ 0, 0, 11 }, 1, &match) && match.span == 3);
  g_assert_true (rs_call_search_step (search, &(RsSpanRef){ 0, 0, 3 }, -1, &match) && match.span == 11);
  g_assert_true (rs_call_search_has_match (search, 0, 0, (RsRange){ 60, 61 }));
  g_assert_false (rs_call_search_has_match (search, 0, 0, (RsRange){ 61, 220 }));
}

static void
test_source_files (void)
{
  static const char *const names[] = { "/build/tree/dom/a.c", "hg:hg.example.org/central:dom/a.c:1f2e",
                                       "https://example.org/dom/a.c?v=2", "dom/a.c" };
  g_autofree char *folder = g_strdup (rs_test_scratch_path ("data"));
  g_autofree char *inner = g_build_filename (folder, "dom", NULL),
                  *path = g_build_filename (inner, "a.c", NULL);
  g_autofree char *namesake = g_build_filename (folder, "a.c", NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (RsSourceFile) script = NULL;

  rs_builder_set_property (builder, "source.https://example.org/a.c", "\"f();\\r\\n\\u00e4\"", -1);
  profile = rs_builder_finish (builder, NULL);
  g_mkdir_with_parents (inner, 0700);
  g_file_set_contents (namesake, "wrong", -1, NULL);
  g_file_set_contents (path, "\xef\xbb\xbfone\r\ntw\xffo\rx\n", -1, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autoptr (RsSourceFile) file =
          rs_source_file_load (profile, names[i], (const char *[]){ folder, NULL }, &error);
      g_autofree char *first = rs_source_file_dup_lines (file, 1, 1),
                      *rest = rs_source_file_dup_lines (file, 2, 9);

      g_assert_cmpuint (file->n_lines, ==, 2);
      g_assert_cmpstr (first, ==, "one");
      g_assert_cmpstr (rest, ==, "tw\uFFFDo x");
    }
  script = rs_source_file_load (profile, "https://example.org/a.c", (const char *[]){ folder, NULL }, &error);
  g_assert_cmpstr (script->text, ==, "f();\nä");
  g_assert_null (rs_source_file_load (profile, inner, (const char *[]){ NULL }, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
}

static void
test_lines_of_collapsed_own_code (void)
{
  g_autoptr (RsProfile) recursion = rs_test_profile_from_text ("walk;walk;walk;walk"), profile = NULL;
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (recursion);
  RsTransform collapse = { RS_TRANSFORM_COLLAPSE_RECURSION, 0, .frames = RS_FRAMES_OWN };
  g_autoptr (RsCallPaths) paths = NULL;
  g_autoptr (RsStackWeights) weights = NULL;
  g_autoptr (GArray) costs = NULL;

  rs_builder_peek (builder)->frames.line[0] = 7;
  profile = rs_builder_finish (builder, NULL);
  paths = rs_call_paths_new (profile, &(RsStackFilter){ &collapse, 1, RS_FRAMES_OWN });
  weights = rs_stack_weights_new (profile, &(RsScope){ threads, 1, RS_RANGE_ALL, RS_WEIGHT_CPU });
  costs = rs_line_costs_new (paths, weights, 0);
  g_assert_cmpfloat (rs_line_costs_find (costs, 7)->self, ==, RS_NS_PER_MS);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/costs/lines", test_line_costs);
  g_test_add_func ("/costs/categories-and-libraries", test_categories_and_libraries);
  g_test_add_func ("/costs/states", test_states);
  g_test_add_func ("/calls/figures", test_call_figures);
  g_test_add_func ("/calls/estimate-is-unbiased", test_estimate_is_unbiased);
  g_test_add_func ("/calls/figures-of-many", test_figures_of_many_calls);
  g_test_add_func ("/calls/search-by-value", test_search_by_value);
  g_test_add_func ("/source/files", test_source_files);
  g_test_add_func ("/function-costs/lines-of-collapsed-own-code", test_lines_of_collapsed_own_code);
  return g_test_run ();
}
