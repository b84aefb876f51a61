/* The timeline's indexes against plain loops, and its choice of tracks. */
#include <math.h>

#include "model/markers/rs-tasks.h"
#include "model/profile/rs-func-map.h"
#include "model/profile/rs-short-names.h"
#include "model/timeline/rs-tracks.h"
#include "rs-test-markers.h"
#include "rs-test-profiles.h"

#define N_ROUNDS 40

static RsRange
pick_range (GRand *random, RsRange whole)
{
  double length_ns = whole.end_ns - whole.start_ns;
  gint64 start_ns = whole.start_ns + (gint64) (length_ns * g_rand_double_range (random, -0.1, 1));

  return (RsRange){ start_ns, start_ns + 1 + (gint64) (length_ns * pow (g_rand_double (random), 4)) };
}

static void
add_plainly (const RsProfile *profile, const RsSampleTable *samples, const guint8 *stacks, double from_ns,
             double to_ns, double *sums)
{
  for (guint32 row = 0; row < samples->rows.length; row++)
    {
      RsStackIndex stack = samples->stack[row];
      double start_ns = samples->time_ns[row], end_ns = start_ns + samples->wall_ns[row], share;
      RsColor color = stack != RS_NONE
                          ? profile->categories.color[rs_profile_get_stack_categories (profile)[stack]]
                          : RS_COLOR_GREY;

      if (row + 1 < samples->rows.length)
        end_ns = MIN (end_ns, samples->time_ns[row + 1]);
      if (stacks != NULL && (stack == RS_NONE || !stacks[stack]))
        continue;
      share = end_ns > start_ns ? MAX (MIN (end_ns, to_ns) - MAX (start_ns, from_ns), 0) / (end_ns - start_ns)
                                : start_ns >= from_ns && start_ns < to_ns;
      sums[color] += samples->cpu_ns[row] * share;
      sums[RS_ACTIVITY_WAITS + samples->state[row]] +=
          MAX (samples->wall_ns[row] - samples->cpu_ns[row], 0) * share;
    }
}

/* Only long threads have running totals. */
static void
test_activity (gconstpointer n_samples)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (RsProfile) profile =
      rs_test_profile_generate (&(RsTestShape){ .seed = 2,
                                                .n_threads = 1,
                                                .n_funcs = 30,
                                                .n_stacks = 200,
                                                .max_depth = 8,
                                                .n_samples = GPOINTER_TO_UINT (n_samples) });
  const RsTrack *track = rs_profile_get_tracks (profile)->tracks->pdata[0];
  g_autofree guint8 *some = g_malloc (profile->stacks.rows.length);

  for (RsStackIndex stack = 0; stack < profile->stacks.rows.length; stack++)
    some[stack] = g_rand_boolean (random);

  for (guint round = 0; round < N_ROUNDS; round++)
    {
      const guint8 *stacks = round % 2 ? some : NULL;
      g_autoptr (RsStackColors) colors = rs_stack_colors_new (profile, stacks);
      g_autoptr (RsActivityIndex) index = rs_activity_index_recolor (track->activity, colors);
      RsRange range =
          round < 2 ? rs_profile_get_range (profile) : pick_range (random, rs_profile_get_range (profile));
      guint n_columns = g_rand_int_range (random, 1, 30);
      double column_ns = (double) (range.end_ns - range.start_ns) / n_columns;
      RsActivityColumn columns[30];

      rs_activity_index_measure (index, range, columns, n_columns);
      for (guint column = 0; column < n_columns; column++)
        {
          double sums[RS_ACTIVITY_CHANNELS] = { 0 }, from_ns = range.start_ns + column * column_ns;

          add_plainly (profile, &profile->threads[0]->samples, stacks, from_ns, from_ns + column_ns, sums);
          for (guint channel = 0; channel < RS_ACTIVITY_CHANNELS; channel++)
            g_assert_cmpfloat_with_epsilon (columns[column].ns[channel], sums[channel],
                                            1 + sums[channel] * 1e-4);
        }
    }
}

/* Columns that are whole bins lose nothing. */
static void
test_binned_sum (void)
{
  g_autoptr (RsProfile) profile = rs_test_profile_generate (&(RsTestShape){
      .seed = 3, .n_threads = 20, .n_funcs = 30, .n_stacks = 200, .max_depth = 8, .n_samples = 120000 });
  RsRange range = rs_profile_get_range (profile);
  double column_ns = (range.end_ns - range.start_ns) / 8.0;
  RsActivityColumn columns[8];

  rs_activity_index_measure (rs_profile_get_tracks (profile)->overview, range, columns, 8);
  for (guint column = 0; column < 8; column++)
    {
      double sums[RS_ACTIVITY_CHANNELS] = { 0 }, from_ns = range.start_ns + column * column_ns;

      for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
        add_plainly (profile, &profile->threads[thread]->samples, NULL, from_ns, from_ns + column_ns, sums);
      for (guint channel = 0; channel < RS_ACTIVITY_CHANNELS; channel++)
        g_assert_cmpfloat_with_epsilon (columns[column].ns[channel], sums[channel], 1 + sums[channel] * 1e-3);
    }
}

static RsThread *
add_thread (RsBuilder *builder, const char *name, gint64 cpu_ns)
{
  RsProfile *profile = rs_builder_peek (builder);
  RsThread *thread;

  if (profile->n_processes == 0)
    rs_builder_add_process (builder, rs_builder_intern_string (builder, "7", -1), RS_EMPTY_STRING);
  thread =
      rs_builder_get_thread (builder, rs_builder_add_thread (builder, 0, RS_EMPTY_STRING,
                                                             rs_builder_intern_string (builder, name, -1)));
  if (cpu_ns > 0)
    rs_thread_add_sample (thread,
                          &(RsSample){ 0, rs_test_intern_stack (builder, "main;work"), cpu_ns, cpu_ns, 1 });
  return thread;
}

static void
test_spans_count_as_activity (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsThread *thread = add_thread (builder, "main", 0);
  RsStackIndex outer = rs_test_intern_stack (builder, "outer"),
               inner = rs_test_intern_stack (builder, "outer;inner");
  g_autoptr (RsProfile) profile = NULL;
  const RsActivityIndex *index;
  RsActivityColumn columns[2];

  rs_span_level_add (rs_thread_ensure_level (thread, 0), 100, 400, outer);
  rs_span_level_add (rs_thread_ensure_level (thread, 1), 200, 300, inner);
  profile = rs_builder_finish (builder, NULL);
  index = ((const RsTrack *) rs_profile_get_tracks (profile)->tracks->pdata[0])->activity;

  g_assert_cmpuint (rs_activity_index_find_stack (index, 250, 0), ==, inner);
  g_assert_cmpuint (rs_activity_index_find_stack (index, 300, 0), ==, outer);
  g_assert_cmpuint (rs_activity_index_find_stack (index, 95, 10), ==, outer);
  g_assert_cmpuint (rs_activity_index_find_stack (index, 450, 10), ==, RS_NONE);
  rs_activity_index_measure (index, (RsRange){ 0, 700 }, columns, 2);
  g_assert_cmpfloat_with_epsilon (columns[0].ns[RS_COLOR_GREY], 250, 0.01);
  g_assert_cmpfloat_with_epsilon (columns[1].ns[RS_COLOR_GREY], 50, 0.01);
}

static void
test_series (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  guint32 length = 3000;
  gint64 *time_ns = g_new (gint64, length);
  double *value = g_new (double, length);
  g_autoptr (RsSeries) series = NULL;

  for (guint32 row = 0; row < length; row++)
    {
      time_ns[row] = (row > 0 ? time_ns[row - 1] : 0) + g_rand_int_range (random, 1, 50);
      value[row] = g_rand_double_range (random, -100, 100);
    }
  series = rs_series_new (time_ns, value, length);

  for (guint round = 0; round < N_ROUNDS; round++)
    {
      gint64 start_ns = g_rand_int_range (random, -500, 70000), column_ns = 1 << round % 14;
      RsExtent columns[16];

      rs_series_measure (series, (RsRange){ start_ns, start_ns + 16 * column_ns }, columns, 16);
      for (guint column = 0; column < 16; column++)
        {
          gint64 from_ns = start_ns + column * column_ns;
          RsExtent expected = { INFINITY, -INFINITY };

          for (guint32 row = 0; row < length; row++)
            if (time_ns[row] < from_ns + column_ns && time_ns[MIN (row + 1, length - 1)] >= from_ns)
              expected = (RsExtent){ MIN (expected.low, value[row]), MAX (expected.high, value[row]) };
          g_assert_cmpfloat (columns[column].low, ==, expected.low);
          g_assert_cmpfloat (columns[column].high, ==, expected.high);
        }
    }
}

static void
test_choice_of_tracks (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (GString) listed = g_string_new (NULL);
  RsThread *stalled;
  GPtrArray *tracks;

  rs_builder_peek (builder)->meta.flags = RS_PROFILE_RECORDED;
  add_thread (builder, "main", 1)->flags = RS_THREAD_MAIN;
  add_thread (builder, "busy", RS_NS_PER_S);
  rs_test_add_marker (builder, add_thread (builder, "idle", RS_NS_PER_MS), "Thread start",
                      rs_builder_intern_task_schema (builder, RS_TASK_MARKER_RUN),
                      (RsRange){ 0, RS_NS_PER_S });
  rs_test_add_marker (builder, add_thread (builder, "marked", RS_NS_PER_MS), "Saved", RS_NONE,
                      (RsRange){ 5, 5 });
  stalled = add_thread (builder, "stalled", RS_NS_PER_MS);
  rs_thread_add_sample (stalled, &(RsSample){ RS_NS_PER_MS, rs_test_intern_stack (builder, "main;read"),
                                              RS_NS_PER_S / 2, .state = RS_STATE_IO });
  rs_thread_add_wait (stalled, &(RsWaitRow){ RS_NS_PER_MS, RS_NS_PER_S / 2, .waker = RS_NONE,
                                             .waker_stack = RS_NONE, .target = RS_WAIT_ON_DISK });
  rs_thread_add_sample (stalled, &(RsSample){ RS_NS_PER_S * 0.6, rs_test_intern_stack (builder, "main"),
                                              RS_NS_PER_MS, RS_NS_PER_MS });
  for (guint i = 1; i <= 5; i++)
    {
      g_autofree char *name = g_strdup_printf ("pool #%u", i);

      add_thread (builder, name, 20 * RS_NS_PER_MS);
      add_thread (builder, "cc1", 20 * RS_NS_PER_MS);
    }
  profile = rs_builder_finish (builder, NULL);

  tracks = rs_profile_get_tracks (profile)->tracks;
  for (guint i = 0; i < tracks->len; i++)
    {
      const RsTrack *track = tracks->pdata[i];

      if (track->pool == NULL)
        g_string_append_printf (listed, track->idle ? "(%s) " : "%s ", track->name);
    }
  g_assert_cmpstr (listed->str, ==, "main busy cc1 (idle) marked pool stalled ");
  g_assert_cmpuint (tracks->len, ==, 17);
}

static void
assert_short_names (const RsProfile *profile, const char *name, const char *expected)
{
  g_auto (GStrv) forms = rs_list_short_names (profile, name);
  g_autofree char *joined = g_strjoinv (" | ", forms + 1);

  g_assert_cmpstr (forms[0], ==, name);
  g_assert_cmpstr (joined, ==, expected);
}

static void
test_short_names (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_profile_from_text ("db3A;db3B;db3C;db3D;db3_e;db3_f;db3_g;db3VdbeExec;own_function");

  assert_short_names (
      NULL, "std::vector<int, A<int> >::push_back(int const&) const",
      "std::vector<int, A<int> >::push_back | std::vector::push_back | vector::push_back | push_back");
  assert_short_names (NULL, "(anonymous namespace)::F::operator()(int)",
                      "(anonymous namespace)::F::operator() | F::operator() | operator()");
  assert_short_names (NULL, "a::operator<<(int)", "a::operator<< | operator<<");
  assert_short_names (NULL, "net/http.(*conn).serve", "(*conn).serve | serve");
  assert_short_names (NULL, "parse.cold", "");
  assert_short_names (NULL, "libc.so.6+0x1f40", "+0x1f40");
  assert_short_names (NULL, "0x7f3b60ad8eaa", "…ad8eaa");
  assert_short_names (NULL, "unclosed(<", "");
  assert_short_names (profile, "db3VdbeExec", "…VdbeExec");
  assert_short_names (profile, "own_function", "");
}

static RsFuncIndex
add_code (RsBuilder *builder, const char *name, guint64 address)
{
  RsFrame frame = RS_FRAME_INIT (
      rs_builder_intern_func (builder, &RS_FUNC_INIT (rs_builder_intern_string (builder, name, -1))));

  frame.address = address;
  rs_builder_intern_frame (builder, &frame);
  return frame.func;
}

static void
test_func_map (void)
{
  g_autoptr (RsBuilder) first = rs_builder_new (), second = rs_builder_new ();
  RsFuncIndex unnamed = add_code (first, "0x10", 0x10), label = add_code (first, "label", RS_NO_ADDRESS);
  RsFuncIndex new_label = add_code (second, "label", RS_NO_ADDRESS), named = add_code (second, "parse", 0x10);
  g_autoptr (RsProfile) before = rs_builder_snapshot (first), renamed = rs_builder_snapshot (second),
                        grown = NULL;
  g_autoptr (RsFuncMap) renaming = rs_func_map_new (before, renamed), growth = NULL;

  g_assert_false (rs_func_map_is_growth (renaming));
  g_assert_cmpuint (rs_func_map_get (renaming, unnamed), ==, named);
  g_assert_cmpuint (rs_func_map_get (renaming, label), ==, new_label);

  add_code (first, "later", 0x20);
  grown = rs_builder_snapshot (first);
  growth = rs_func_map_new (before, grown);
  g_assert_true (rs_func_map_is_growth (growth));
  g_assert_cmpuint (rs_func_map_get (growth, label), ==, label);
  g_assert_cmpuint (rs_func_map_get (growth, before->funcs.rows.length), ==, grown->funcs.rows.length);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/timeline/activity/short", GUINT_TO_POINTER (2000), test_activity);
  g_test_add_data_func ("/timeline/activity/long", GUINT_TO_POINTER (17000), test_activity);
  g_test_add_func ("/timeline/binned-sum", test_binned_sum);
  g_test_add_func ("/timeline/spans-count-as-activity", test_spans_count_as_activity);
  g_test_add_func ("/timeline/series", test_series);
  g_test_add_func ("/timeline/choice-of-tracks", test_choice_of_tracks);
  g_test_add_func ("/timeline/short-names", test_short_names);
  g_test_add_func ("/timeline/func-map", test_func_map);
  return g_test_run ();
}
