/* The stack chart's layout, against a list of every call. */
#include "model/stacks/rs-call-stats.h"
#include "model/timeline/rs-stack-lanes.h"
#include "rs-test-profiles.h"

#define N_SEEDS 24
#define INTERVAL_NS 1000

static const RsThreadIndex thread = 0;

/* Runs of very different lengths, with waits, pauses and samples that have no stack. */
static RsProfile *
generate_samples (GRand *random)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  static const char *const stacks[] = { "a",     "a;b", "a;b;c;d;e;f;g;h", "a;b;c;x",
                                        "a;x;c", "b;c", "a;b;c;d;a;b" };
  RsSample sample = { .time_ns = -50000, .wall_ns = INTERVAL_NS, .weight = 1 };

  rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0);
  rs_builder_peek (builder)->meta.interval_ns = INTERVAL_NS;
  for (guint run = 0; run < 150; run++)
    {
      const char *stack = stacks[g_rand_int_range (random, 0, G_N_ELEMENTS (stacks))];

      sample.stack = g_rand_int_range (random, 0, 30) == 0 ? RS_NONE : rs_test_intern_stack (builder, stack);
      sample.state = g_rand_int_range (random, 0, 5) == 0 ? RS_STATE_LOCK : RS_STATE_RUNNING;
      sample.time_ns += g_rand_int_range (random, 0, 30) == 0 ? 20 * INTERVAL_NS : 0;
      for (int n_left = 1 << g_rand_int_range (random, 0, run % 10 == 0 ? 10 : 4); n_left > 0; n_left--)
        {
          sample.time_ns += g_rand_int_range (random, INTERVAL_NS / 2, INTERVAL_NS * 3 / 2);
          rs_thread_add_sample (rs_builder_get_thread (builder, thread), &sample);
        }
    }
  return rs_builder_finish (builder, NULL);
}

static gboolean
get_sample_box (const RsCallPaths *paths, guint32 sample, guint32 row, RsStackBox *out_box)
{
  const RsSampleTable *samples = &paths->profile->threads[thread]->samples;
  RsPathIndex path = samples->stack[sample] == RS_NONE ? RS_NONE : paths->stack_path[samples->stack[sample]];
  gint64 start_ns = samples->time_ns[sample], end_ns = start_ns + samples->wall_ns[sample];
  gboolean is_wait;

  if (path == RS_NONE)
    return FALSE;
  is_wait = samples->state[sample] != RS_STATE_RUNNING && row == paths->depth[path] + 1;
  while (paths->depth[path] > row)
    path = paths->prefix[path];
  if (sample + 1 < samples->rows.length && samples->time_ns[sample + 1] - end_ns <= INTERVAL_NS)
    end_ns = samples->time_ns[sample + 1];
  *out_box = (RsStackBox){ { start_ns, end_ns }, path, row, .state = is_wait ? samples->state[sample] : 0 };
  return is_wait || paths->depth[path] == row;
}

static GArray *
list_sampled_calls (const RsCallPaths *paths, guint32 row)
{
  GArray *calls = g_array_new (FALSE, FALSE, sizeof (RsStackBox));
  RsStackBox box;

  for (guint32 sample = 0; sample < paths->profile->threads[thread]->samples.rows.length; sample++)
    if (get_sample_box (paths, sample, row, &box))
      {
        RsStackBox *last = calls->len > 0 ? &g_array_index (calls, RsStackBox, calls->len - 1) : NULL;

        if (last != NULL && last->path == box.path && last->state == box.state
            && last->range.end_ns == box.range.start_ns)
          last->range.end_ns = box.range.end_ns;
        else
          g_array_append_val (calls, box);
      }
  return calls;
}

static GArray *
list_traced_calls (const RsCallPaths *paths, guint32 row, RsFuncIndex merged)
{
  const RsThread *data = paths->profile->threads[thread];
  GArray *calls = g_array_new (FALSE, FALSE, sizeof (RsStackBox));

  for (const RsSpanLevel *level = data->levels; level < data->levels + data->n_levels; level++)
    for (guint32 span = 0; span < level->spans.rows.length; span++)
      {
        RsStackBox box = { { level->spans.start_ns[span], rs_span_level_get_end (level, span) },
                           paths->stack_path[level->spans.stack[span]],
                           row };

        if (rs_profile_get_stack_func (paths->profile, level->spans.stack[span]) != merged
            && paths->depth[box.path] == row)
          g_array_append_val (calls, box);
      }
  return calls;
}

static gboolean
is_same_call (const RsStackBox *a, const RsStackBox *b)
{
  return a->row == b->row && a->path == b->path && a->state == b->state
         && a->range.start_ns == b->range.start_ns && a->range.end_ns == b->range.end_ns;
}

static gboolean
touches (RsRange a, RsRange b)
{
  return a.start_ns <= b.end_ns && b.start_ns <= a.end_ns;
}

/* A merged box stands for some call that is there. */
static gboolean
has_box (GArray *boxes, const RsStackBox *wanted)
{
  for (guint i = 0; i < boxes->len; i++)
    {
      const RsStackBox *box = &g_array_index (boxes, RsStackBox, i);

      if (wanted->merged ? box->path == wanted->path && touches (box->range, wanted->range)
                         : !box->merged && is_same_call (box, wanted))
        return TRUE;
    }
  return FALSE;
}

/* Returns how many calls had to be exact. */
static guint
check_row (const RsStackLanes *lanes, const RsStackViewport *viewport, guint32 row, GArray *calls)
{
  g_autoptr (GArray) boxes = rs_stack_lanes_get_boxes (lanes, 0, viewport);
  RsRange inner = { viewport->range.start_ns + viewport->step_ns,
                    viewport->range.end_ns - viewport->step_ns };
  guint n_exact = 0;

  for (guint i = 0; i < boxes->len; i++)
    {
      const RsStackBox *box = &g_array_index (boxes, RsStackBox, i);

      g_assert_cmpuint (box->row - viewport->first_row, <, viewport->n_rows);
      g_assert_true (box->row != row || has_box (calls, box));
    }
  for (guint i = 0; i < calls->len; i++)
    {
      const RsStackBox *call = &g_array_index (calls, RsStackBox, i);
      gint64 duration_ns = call->range.end_ns - call->range.start_ns;
      RsStackBox picked;

      if (duration_ns >= 2 * viewport->step_ns && touches (call->range, inner))
        {
          g_assert_true (has_box (boxes, call));
          n_exact++;
        }
      if (duration_ns > 1)
        {
          g_assert_true (
              rs_stack_lanes_pick (lanes, 0, row, call->range.start_ns + duration_ns / 2, 0, &picked));
          g_assert_true (is_same_call (&picked, call));
        }
    }
  return n_exact;
}

static RsStackViewport
choose_viewport (GRand *random, const RsProfile *profile)
{
  RsRange range = rs_profile_get_range (profile);
  gint64 length_ns = (range.end_ns - range.start_ns) >> g_rand_int_range (random, 0, 7);

  range.start_ns += g_rand_double (random) * (range.end_ns - range.start_ns - length_ns);
  return (RsStackViewport){ { range.start_ns, range.start_ns + length_ns },
                            length_ns / 200 + 1,
                            g_rand_int_range (random, 0, 3),
                            g_rand_int_range (random, 1, 8) };
}

static void
check_steps (const RsStackLanes *lanes, guint32 row, GArray *calls)
{
  for (guint i = 0; i + 1 < MIN (calls->len, 4); i++)
    {
      const RsStackBox *call = &g_array_index (calls, RsStackBox, i), *next = call + 1;
      gint64 gap_ns = next->range.start_ns - call->range.end_ns;
      RsStackBox found;

      if (gap_ns > 100 * INTERVAL_NS)
        continue;
      g_assert_true (rs_stack_lanes_step (lanes, 0, row, call->range, 1, RS_RANGE_ALL, &found));
      g_assert_true (is_same_call (&found, next));
      g_assert_true (rs_stack_lanes_step (lanes, 0, row, next->range, -1, RS_RANGE_ALL, &found));
      g_assert_true (is_same_call (&found, call));
    }
}

static void
test_samples (void)
{
  guint n_exact = 0;

  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      g_autoptr (RsProfile) profile = generate_samples (random);
      RsTransform transform = { seed % 2 ? RS_TRANSFORM_MERGE_FUNCTION : RS_TRANSFORM_DROP_FUNCTION, 3 };
      g_autoptr (RsCallPaths) paths =
          rs_call_paths_new (profile, &(RsStackFilter){ &transform, seed % 3 == 0 });
      g_autoptr (RsStackLanes) lanes = rs_stack_lanes_new (paths, &thread, 1, FALSE);
      RsStackViewport viewport = choose_viewport (random, profile);

      for (guint32 row = viewport.first_row; row < viewport.first_row + viewport.n_rows; row++)
        {
          g_autoptr (GArray) calls = list_sampled_calls (paths, row);

          g_assert_true (calls->len == 0 || row < rs_stack_lanes_get_lane (lanes, 0).n_rows);
          n_exact += check_row (lanes, &viewport, row, calls);
          check_steps (lanes, row, calls);
        }
    }
  g_assert_cmpuint (n_exact, >, 100);
}

static void
test_spans (void)
{
  guint n_exact = 0;

  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      g_autoptr (RsProfile) profile = rs_test_profile_generate (&(RsTestShape){
          seed, .n_threads = 1, .n_funcs = 6, .n_stacks = 50, .max_depth = 8, .n_spans = 800 });
      RsFuncIndex merged =
          seed % 2 ? rs_profile_get_stack_func (profile, profile->threads[0]->levels[0].spans.stack[0])
                   : RS_NONE;
      RsTransform transform = { RS_TRANSFORM_MERGE_FUNCTION, merged };
      g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &(RsStackFilter){ &transform, seed % 2 });
      g_autoptr (RsStackLanes) lanes = rs_stack_lanes_new (paths, &thread, 1, TRUE);
      RsStackViewport viewport = choose_viewport (random, profile);

      for (guint32 row = viewport.first_row; row < viewport.first_row + viewport.n_rows; row++)
        {
          g_autoptr (GArray) calls = list_traced_calls (paths, row, merged);

          n_exact += check_row (lanes, &viewport, row, calls);
        }
    }
  g_assert_cmpuint (n_exact, >, 100);
}

static void
test_lone_span_stays_visible (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (RsCallPaths) paths = NULL;
  g_autoptr (RsStackLanes) lanes = NULL;
  g_autoptr (GArray) boxes = NULL;
  RsStackBox picked;

  rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0);
  rs_span_level_add (rs_thread_ensure_level (rs_builder_get_thread (builder, thread), 0), 123456789,
                     123456790, rs_test_intern_stack (builder, "blink"));
  profile = rs_builder_finish (builder, NULL);
  paths = rs_call_paths_new (profile, NULL);
  lanes = rs_stack_lanes_new (paths, &thread, 1, FALSE);
  boxes = rs_stack_lanes_get_boxes (lanes, 0, &(RsStackViewport){ { 0, RS_NS_PER_S }, RS_NS_PER_MS, 0, 5 });

  g_assert_cmpuint (boxes->len, ==, 1);
  g_assert_true (rs_stack_lanes_pick (lanes, 0, 0, 126000000, 4 * RS_NS_PER_MS, &picked));
  g_assert_cmpint (picked.range.start_ns, ==, 123456789);
  g_assert_false (rs_stack_lanes_pick (lanes, 0, 0, 129000000, 4 * RS_NS_PER_MS, &picked));
}

static void
test_unseen_moment_keeps_callers (void)
{
  static const struct
  {
    const char *stack;
    gint64 intervals;
  } rows[] = { { "main;parse", 10 }, { "[unsampled]", 2 },
               { "main;draw", 5 },   { "[estimated];main;draw", 1 },
               { "main;draw", 4 },   { "[unsampled]", 50 },
               { "main", 10 } };
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (RsCallPaths) paths = NULL;
  g_autoptr (RsStackLanes) lanes = NULL;
  RsSample sample = { .weight = 1 };
  RsStackBox box;

  rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0);
  rs_builder_peek (builder)->meta.interval_ns = INTERVAL_NS;
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++, sample.time_ns += sample.wall_ns)
    {
      sample.stack = rs_test_intern_stack (builder, rows[i].stack);
      sample.wall_ns = sample.cpu_ns = rows[i].intervals * INTERVAL_NS;
      rs_thread_add_sample (rs_builder_get_thread (builder, thread), &sample);
    }
  profile = rs_builder_finish (builder, NULL);
  paths = rs_call_paths_new (profile, NULL);
  lanes = rs_stack_lanes_new (paths, &thread, 1, FALSE);

  g_assert_true (rs_stack_lanes_pick (lanes, 0, 0, 0, 0, &box));
  g_assert_cmpint (box.range.end_ns / INTERVAL_NS, ==, 22);
  g_assert_true (rs_stack_lanes_pick (lanes, 0, 1, 0, 0, &box));
  g_assert_cmpint (box.range.end_ns / INTERVAL_NS, ==, 10);
  g_assert_true (rs_stack_lanes_pick (lanes, 0, 0, (gint64) 40 * INTERVAL_NS, 0, &box));
  g_assert_cmpstr (rs_call_paths_get_func_name (paths, paths->func[box.path]), ==, "[unsampled]");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/lanes/samples", test_samples);
  g_test_add_func ("/lanes/spans", test_spans);
  g_test_add_func ("/lanes/lone-span-stays-visible", test_lone_span_stays_visible);
  g_test_add_func ("/lanes/unseen-moment-keeps-callers", test_unseen_moment_keeps_callers);
  return g_test_run ();
}
