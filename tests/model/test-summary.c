/* The summary, stalls, holders and tasks, on profiles whose story is known. */
#include <string.h>

#include "model/analysis/rs-excerpt.h"
#include "model/analysis/rs-summary.h"
#include "model/markers/rs-chain.h"
#include "model/markers/rs-tasks.h"
#include "model/markers/rs-waits.h"
#include "model/profile/rs-runs.h"
#include "rs-test-markers.h"
#include "rs-test-profiles.h"

#define MS RS_NS_PER_MS

enum
{
  MAIN,
  WORKER,
  POOL,
};

static RsBuilder *
new_recording (void)
{
  static const char *const names[RS_TEST_THREADS] = { "game", "loader", "pool" };
  RsBuilder *builder = rs_builder_new ();
  RsProcessIndex process =
      rs_builder_add_process (builder, rs_builder_intern_string (builder, "10", -1), RS_EMPTY_STRING);

  rs_builder_peek (builder)->meta.flags = RS_PROFILE_RECORDED;
  for (guint i = 0; i < RS_TEST_THREADS; i++)
    {
      rs_builder_add_thread (builder, process, rs_builder_intern_printf (builder, "%u", 10 + i),
                             rs_builder_intern_string (builder, names[i], -1));
      rs_builder_get_thread (builder, i)->flags = RS_THREAD_HAS_CPU | (i == MAIN ? RS_THREAD_MAIN : 0);
    }
  return builder;
}

/* Adds to the end of a thread's story. A wait for a mutex gets only a Wait marker, as in older captures. */
static void
spend (RsBuilder *builder, RsThreadIndex index, gint64 length_ms, RsState state, const char *stack,
       int holder)
{
  RsThread *thread = rs_builder_get_thread (builder, index);
  guint32 n = thread->samples.rows.length;
  gint64 now_ns = n > 0 ? thread->samples.time_ns[n - 1] + thread->samples.wall_ns[n - 1] : 0;

  rs_thread_add_sample (thread, &(RsSample){ now_ns, rs_test_intern_stack (builder, stack), length_ms * MS,
                                             state == RS_STATE_RUNNING ? length_ms * MS : 0, 1, 0, state });
  if (strstr (stack, "mutex") == NULL)
    return;
  if (holder != 0)
    rs_test_add_real (builder, thread, "holderTid", holder);
  rs_test_add_marker (builder, thread, "Wait", rs_test_add_type (builder, RS_WAIT_TYPE),
                      (RsRange){ now_ns, now_ns + length_ms * MS });
  thread->markers.stack[thread->markers.rows.length - 1] = thread->samples.stack[n];
}

static RsSummary *
summarise (RsBuilder *builder, RsRange range)
{
  g_autoptr (RsProfile) profile = rs_builder_finish (builder, NULL);

  return rs_summary_new (
      profile, &(RsScope){ rs_test_threads, RS_TEST_THREADS, range, rs_profile_get_summary_weight (profile) },
      5);
}

static const RsSummaryLine *
check_line (const RsSummary *summary, RsSummarySection section, guint index, const char *figure,
            const char *title)
{
  const RsSummaryLine *line;

  g_assert_cmpuint (index, <, summary->lines[section]->len);
  line = &g_array_index (summary->lines[section], RsSummaryLine, index);
  g_assert_cmpstr (line->figure.text, ==, figure);
  g_assert_cmpstr (line->title, ==, title);
  return line;
}

static RsBuilder *
new_game (int holder)
{
  RsBuilder *builder = new_recording ();

  for (guint frame = 0; frame < 10; frame++)
    {
      spend (builder, MAIN, 2, RS_STATE_RUNNING, "main;frame;draw", 0);
      spend (builder, MAIN, 14, RS_STATE_SLEEP, "main;__nanosleep", 0);
    }
  spend (builder, MAIN, 400, RS_STATE_LOCK, "main;frame;pthread_mutex_lock;__lll_lock_wait", holder);
  spend (builder, MAIN, 40, RS_STATE_RUNNABLE, "main;frame", 0);
  spend (builder, WORKER, 150, RS_STATE_POLL, "work;__poll", 0);
  spend (builder, WORKER, 10, RS_STATE_RUNNING, "work;parse", 0);
  spend (builder, WORKER, 400, RS_STATE_SLEEP, "work;load_level;__nanosleep", 0);
  spend (builder, POOL, 600, RS_STATE_LOCK, "serve;pthread_cond_wait;__futex_wait", 0);
  return builder;
}

static void
test_holder (void)
{
  g_autoptr (RsBuilder) builder = new_game (10 + WORKER);
  g_autoptr (RsSummary) summary = summarise (builder, RS_RANGE_ALL);
  const RsSummaryLine *line =
      check_line (summary, RS_SUMMARY_STALLS, 0, "400 ms", "game waited for a lock in main › frame");

  g_assert_cmpstr (line->detail, ==, "Held by thread loader (11), asleep in work › load_level. From 160 ms");
  g_assert_cmpuint (line->proof.thread, ==, MAIN);
  g_assert_cmpuint (line->proof.other_thread, ==, WORKER);
  g_assert_cmpint (line->proof.range.start_ns, ==, 160 * MS);
  /* Pacing, polling, a worker's sleep and an idle pool are no stalls. */
  g_assert_cmpuint (summary->lines[RS_SUMMARY_STALLS]->len, ==, 1);
  check_line (summary, RS_SUMMARY_CAUSES, 0, "400 ms",
              "asleep in load_level, holding the lock that game needs");

  line = check_line (summary, RS_SUMMARY_TIME, 0, "600 ms", "game");
  g_assert_true (
      g_str_has_prefix (line->detail, "20.0 ms running, 40.0 ms waiting for a CPU, 540 ms blocked"));
  g_assert_cmpfloat_with_epsilon (line->states[RS_STATE_RUNNABLE], 40.0 / 600, 1e-9);
  g_assert_cmpuint (summary->lines[RS_SUMMARY_TIME]->len, ==, 2);
  check_line (summary, RS_SUMMARY_FUNCTIONS, 0, "20.0 ms", "draw");
  check_line (summary, RS_SUMMARY_PATH, 2, "20.0 ms", "draw");
  g_assert_cmpuint (summary->lines[RS_SUMMARY_MARKERS]->len, ==, 0);
  g_assert_cmpuint (summary->lines[RS_SUMMARY_CAVEATS]->len, ==, 0);
}

static void
test_unknown_holder (void)
{
  g_autoptr (RsBuilder) builder = new_game (0);
  g_autoptr (RsSummary) summary = summarise (builder, RS_RANGE_ALL);

  g_assert_nonnull (strstr (
      check_line (summary, RS_SUMMARY_STALLS, 0, "400 ms", "game waited for a lock in main › frame")->detail,
      "not known"));
}

static void
test_stop_is_not_among_sleeps (void)
{
  g_autoptr (RsBuilder) builder = new_game (0);
  g_autoptr (RsSummary) summary = NULL;

  spend (builder, MAIN, 300, RS_STATE_STOPPED, "main;__nanosleep", 0);
  summary = summarise (builder, RS_RANGE_ALL);
  check_line (summary, RS_SUMMARY_CAUSES, 1, "300 ms", "stopped in main");
  check_line (summary, RS_SUMMARY_CAUSES, 2, "140 ms", "asleep in main");
}

static void
test_range (void)
{
  g_autoptr (RsBuilder) builder = new_game (10 + WORKER);
  g_autoptr (RsSummary) summary = summarise (builder, (RsRange){ 1 * MS, 33 * MS });

  g_assert_true (g_str_has_prefix (check_line (summary, RS_SUMMARY_TIME, 0, "32.0 ms", "game")->detail,
                                   "4.00 ms running"));
  check_line (summary, RS_SUMMARY_FUNCTIONS, 0, "4.00 ms", "draw");
  g_assert_cmpuint (summary->lines[RS_SUMMARY_STALLS]->len, ==, 0);
}

static void
test_memory_and_caveats (void)
{
  g_autoptr (RsBuilder) builder = new_recording ();
  RsCounter *counter = rs_builder_add_counter (builder, 0, rs_builder_intern_string (builder, "RSS", -1));
  g_autoptr (RsSummary) summary = NULL;

  counter->flags = RS_COUNTER_ACCUMULATED;
  counter->unit = rs_builder_intern_string (builder, "bytes", -1);
  rs_counter_add_sample (counter, 0, 1e6, 0);
  rs_counter_add_sample (counter, 30 * MS, 4e6, 0);
  rs_counter_add_sample (counter, 60 * MS, -3e6, 0);
  rs_builder_peek (builder)->meta.lost_records = 7;
  spend (builder, MAIN, 90, RS_STATE_RUNNING, "main", 0);
  spend (builder, MAIN, 10, RS_STATE_RUNNING, "[incomplete stack];jit", 0);
  rs_test_add_marker (builder, rs_builder_get_thread (builder, POOL), "Load", RS_NONE,
                      (RsRange){ 0, 25 * MS });
  rs_test_add_marker (builder, rs_builder_get_thread (builder, WORKER), "Asleep", RS_NONE,
                      (RsRange){ 0, 90 * MS });
  rs_builder_get_thread (builder, WORKER)->markers.category[0] =
      rs_builder_intern_category (builder, "Idle", RS_COLOR_TRANSPARENT);
  summary = summarise (builder, RS_RANGE_ALL);

  check_line (summary, RS_SUMMARY_MEMORY, 0, "5.00 MB", "RSS of 10, at 30.0 ms");
  check_line (summary, RS_SUMMARY_CAVEATS, 0, "7", "Records lost");
  check_line (summary, RS_SUMMARY_CAVEATS, 1, "10.0 ms", "Stacks that do not reach their root");
  g_assert_cmpuint (check_line (summary, RS_SUMMARY_MARKERS, 0, "25.0 ms", "Load")->proof.thread, ==, POOL);
}

static guint
count_time_lines (int other_load)
{
  g_autoptr (RsBuilder) builder = new_recording ();
  g_autoptr (RsSummary) summary = NULL;

  spend (builder, MAIN, 100, RS_STATE_RUNNING, "main", 0);
  spend (builder, MAIN, 100, RS_STATE_RUNNABLE, "main", 0);
  rs_builder_set_runs (builder, &(RsRun){ { 0, 200 * MS }, 0, other_load }, 1);
  summary = summarise (builder, RS_RANGE_ALL);
  if (summary->lines[RS_SUMMARY_TIME]->len > 1)
    check_line (summary, RS_SUMMARY_TIME, 1, "100 ms", "The machine was overloaded");
  return summary->lines[RS_SUMMARY_TIME]->len;
}

static void
test_overload (void)
{
  g_assert_cmpuint (count_time_lines (1500), ==, 2);
  g_assert_cmpuint (count_time_lines (50), ==, 1);
  g_assert_cmpuint (count_time_lines (-1), ==, 1);
}

static void
test_ended_process_has_no_memory (void)
{
  g_autoptr (RsBuilder) builder = new_game (0);
  RsCounter *counter = rs_builder_add_counter (builder, 0, RS_EMPTY_STRING);
  g_autoptr (RsSummary) during = NULL, after = NULL;

  counter->flags = RS_COUNTER_ACCUMULATED;
  counter->unit = rs_builder_intern_string (builder, "bytes", -1);
  rs_counter_add_sample (counter, 0, 1e6, 0);
  rs_builder_peek (builder)->processes[0]->end_ns = 100 * MS;
  during = summarise (builder, (RsRange){ 50 * MS, 200 * MS });
  after = summarise (builder, (RsRange){ 150 * MS, 200 * MS });

  g_assert_cmpuint (during->lines[RS_SUMMARY_MEMORY]->len, ==, 1);
  g_assert_cmpuint (after->lines[RS_SUMMARY_MEMORY]->len, ==, 0);
}

static void
test_jank (void)
{
  static const float delays_ms[] = { 0, 0, 60, 20, 170, 0, 10, 0 };
  g_autoptr (RsBuilder) builder = new_recording ();
  RsThread *thread = rs_builder_get_thread (builder, MAIN);
  g_autoptr (RsSummary) summary = NULL;

  thread->flags |= RS_THREAD_HAS_EVENT_DELAY;
  for (guint i = 0; i < G_N_ELEMENTS (delays_ms); i++)
    {
      spend (builder, MAIN, 50, RS_STATE_RUNNING, "main", 0);
      thread->samples.event_delay_ms[i] = delays_ms[i];
    }
  summary = summarise (builder, RS_RANGE_ALL);

  check_line (summary, RS_SUMMARY_STALLS, 0, "170 ms", "game did not answer events");
  g_assert_cmpuint (summary->lines[RS_SUMMARY_STALLS]->len, ==, 1);
}

/* Returns the marker of its run. */
static RsMarkerRef
add_task (RsBuilder *builder, const char *id, const char *relation, const char *relative, RsThreadIndex from,
          gint64 dispatch_ms, RsThreadIndex to, RsRange run_ms)
{
  RsThread *sender = rs_builder_get_thread (builder, from), *runner = rs_builder_get_thread (builder, to);

  rs_test_add_text (builder, sender, "task", id);
  rs_test_add_text (builder, sender, relation, relative);
  rs_test_add_real (builder, sender, "delay", 1);
  rs_test_add_marker (builder, sender, "Dispatch", rs_test_add_type (builder, RS_TASK_DISPATCH_TYPE),
                      (RsRange){ dispatch_ms * MS, dispatch_ms * MS });
  rs_test_add_text (builder, runner, "task", id);
  return (RsMarkerRef){ to, rs_test_add_marker (builder, runner, id, rs_test_add_type (builder, RS_TASK_TYPE),
                                                (RsRange){ run_ms.start_ns * MS, run_ms.end_ns * MS }) };
}

static void
test_tasks (void)
{
  g_autoptr (RsBuilder) builder = new_recording ();
  RsMarkerRef decode = add_task (builder, "decode", "source", "click", MAIN, 0, WORKER, (RsRange){ 31, 41 });
  RsMarkerRef show = add_task (builder, "show", "parent", "decode", WORKER, 40, MAIN, (RsRange){ 45, 47 });
  RsMarkerRef beep = add_task (builder, "beep", "source", "click", MAIN, 2, POOL, (RsRange){ 3, 4 });
  RsMarkerRef loop = add_task (builder, "loop", "parent", "loop", POOL, 10, POOL, (RsRange){ 12, 13 });
  g_autoptr (RsSummary) summary = summarise (builder, RS_RANGE_ALL);
  g_autoptr (RsChain) chain = rs_chain_new (summary->profile, beep);
  g_autoptr (RsChain) lone = rs_chain_new (summary->profile, loop);

  g_assert_cmpstr (check_line (summary, RS_SUMMARY_TASKS, 0, "40.0 ms", "decode")->detail, ==,
                   "30.0 ms in the queue, 10.0 ms running on loader");
  g_assert_cmpint (rs_profile_find_task (summary->profile, show)->queued_ns, ==, 4 * MS);
  g_assert_cmpuint (chain->steps->len, ==, 6);
  g_assert_cmpuint (chain->arrows->len, ==, 3);
  g_assert_true (rs_marker_equal (chain->next, decode));
  g_assert_cmpint (chain->range.end_ns, ==, 47 * MS);
  g_assert_cmpuint (lone->steps->len, ==, 2);
}

/* Whatever a profile holds, each line's proof is somewhere in it. */
static void
test_any_profile (void)
{
  for (guint seed = 0; seed < 10; seed++)
    {
      g_autoptr (RsProfile) profile = rs_test_profile_generate (
          &(RsTestShape){ seed, RS_TEST_THREADS, 20, 100, 30, seed * 100, seed * 30, 0, seed });
      g_autoptr (RsSummary) summary =
          rs_summary_new (profile,
                          &(RsScope){ rs_test_threads, RS_TEST_THREADS, RS_RANGE_ALL,
                                      rs_profile_get_summary_weight (profile) },
                          5);

      g_assert_true (seed == 0 || summary->lines[RS_SUMMARY_FUNCTIONS]->len > 0);
      for (RsSummarySection section = 0; section < RS_N_SUMMARY_SECTIONS; section++)
        for (guint i = 0; i < summary->lines[section]->len; i++)
          {
            const RsProof *proof = &g_array_index (summary->lines[section], RsSummaryLine, i).proof;

            g_assert_true (proof->marker == RS_NONE
                           || rs_marker_exists (profile, (RsMarkerRef){ proof->thread, proof->marker }));
            g_assert_true (section != RS_SUMMARY_PATH || proof->stack < profile->stacks.rows.length);
            g_assert_cmpint (proof->range.start_ns, <=, proof->range.end_ns);
          }
    }
}

/* Every recording gives its tasks the same ids. */
static void
test_tasks_of_several_runs (void)
{
  g_autoptr (RsBuilder) once = new_recording (), twice = rs_builder_new ();
  RsMarkerRef run = add_task (once, "decode", "source", "click", MAIN, 0, WORKER, (RsRange){ 31, 41 });
  g_autoptr (RsProfile) single = rs_builder_finish (once, NULL), both = NULL;

  rs_builder_append_profile (twice, single, 0, 0);
  rs_builder_append_profile (twice, single, 100 * MS, 1);
  both = rs_builder_finish (twice, NULL);
  run.thread += single->n_threads;
  g_assert_true (rs_marker_equal (rs_profile_find_task (both, run)->run, run));
  g_assert_cmpint (rs_profile_find_task (both, run)->queued_ns, ==, 30 * MS);
}

static void
test_first_run_of_a_task (void)
{
  g_autoptr (RsBuilder) builder = new_recording ();
  RsMarkerRef first = add_task (builder, "tick", "source", "timer", MAIN, 0, WORKER, (RsRange){ 3, 4 });
  g_autoptr (RsProfile) profile = NULL;

  add_task (builder, "tick", "source", "timer", MAIN, 0, MAIN, (RsRange){ 50, 51 });
  profile = rs_builder_finish (builder, NULL);
  g_assert_cmpint (rs_profile_find_task (profile, first)->queued_ns, ==, 2 * MS);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/summary/holder", test_holder);
  g_test_add_func ("/summary/unknown-holder", test_unknown_holder);
  g_test_add_func ("/summary/stop-is-not-among-sleeps", test_stop_is_not_among_sleeps);
  g_test_add_func ("/summary/range", test_range);
  g_test_add_func ("/summary/memory-and-caveats", test_memory_and_caveats);
  g_test_add_func ("/summary/ended-process-has-no-memory", test_ended_process_has_no_memory);
  g_test_add_func ("/summary/overload", test_overload);
  g_test_add_func ("/summary/jank", test_jank);
  g_test_add_func ("/summary/tasks", test_tasks);
  g_test_add_func ("/summary/any-profile", test_any_profile);
  g_test_add_func ("/summary/tasks-of-several-runs", test_tasks_of_several_runs);
  g_test_add_func ("/summary/first-run-of-a-task", test_first_run_of_a_task);
  return g_test_run ();
}
