/* The critical path, on recordings whose story is known and on any table of waits. */
#include "model/analysis/rs-excerpt.h"
#include "model/analysis/rs-summary.h"
#include "model/stacks/rs-critical-path.h"
#include "model/stacks/rs-stack-weights.h"
#include "rs-test-profiles.h"
#include "rs-test-story.h"

#define MS RS_NS_PER_MS

enum
{
  MAIN,
  FIRST,
  SECOND,
  THIRD,
};

static int
compare_texts (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* @expected has the innermost functions in order, each with its milliseconds. @only is a thread, or RS_NONE.
 */
static void
assert_weights (const RsProfile *profile, RsThreadIndex only, RsRange range, const char *expected)
{
  static const RsThreadIndex all[] = { 0, 1, 2, 3, 4, 5, 6, 7 };
  RsScope scope = { only != RS_NONE ? &only : all, only != RS_NONE ? 1 : profile->n_threads, range,
                    RS_WEIGHT_CRITICAL };
  g_autoptr (RsStackWeights) weights = rs_stack_weights_new (profile, &scope);
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *actual = NULL;

  for (guint32 i = 0; i < weights->n_stacks; i++)
    g_ptr_array_add (parts,
                     g_strdup_printf ("%s %g",
                                      rs_profile_get_func_name (
                                          profile, rs_profile_get_stack_func (profile, weights->stacks[i])),
                                      weights->weight[weights->stacks[i]] / MS));
  g_ptr_array_sort (parts, compare_texts);
  g_ptr_array_add (parts, NULL);
  actual = g_strjoinv (", ", (char **) parts->pdata);
  g_assert_cmpstr (actual, ==, expected);
}

static void
assert_path (RsBuilder *story, const char *expected)
{
  g_autoptr (RsProfile) profile = rs_builder_finish (story, NULL);

  assert_weights (profile, RS_NONE, RS_RANGE_ALL, expected);
}

static RsBuilder *
new_story (guint n_helpers, double start_ms)
{
  RsBuilder *story = rs_story_new ();

  rs_story_start_process (story, "app", RS_NONE, 0);
  for (guint i = 0; i < n_helpers; i++)
    rs_story_start_thread (story, "helper", MAIN, start_ms);
  return story;
}

static RsProfile *
new_chain (void)
{
  g_autoptr (RsBuilder) story = new_story (2, 10);

  rs_story_start_process (story, "child", MAIN, 5);
  rs_story_work (story, MAIN, 10, "start");
  rs_story_wait (story, MAIN, 502, "await", RS_WAIT_ON_CONDITION, FIRST);
  rs_builder_get_thread (story, MAIN)->waits.delay_ns[0] = 2 * MS;
  rs_story_work (story, MAIN, 150, "finish");
  rs_story_work (story, FIRST, 200, "prepare");
  rs_story_wait (story, FIRST, 300, "read", RS_WAIT_ON_PIPE, THIRD);
  rs_story_work (story, SECOND, 600, "noise");
  rs_story_wait (story, THIRD, 205, "read", RS_WAIT_ON_PIPE, FIRST);
  rs_story_work (story, THIRD, 300, "step");
  return rs_builder_finish (story, NULL);
}

static void
test_chain (void)
{
  g_autoptr (RsProfile) profile = new_chain ();

  assert_weights (profile, RS_NONE, RS_RANGE_ALL, "await 2, finish 150, prepare 200, start 10, step 300");
  assert_weights (profile, THIRD, RS_RANGE_ALL, "step 300");
  assert_weights (profile, SECOND, RS_RANGE_ALL, "");
}

static void
test_range_and_excerpt (void)
{
  g_autoptr (RsProfile) profile = new_chain ();
  RsRange range = { 100 * MS, 400 * MS };
  g_autoptr (RsProfile) cut = rs_profile_cut (profile, NULL, 0, range, NULL);
  g_autoptr (RsProfile) alone = rs_profile_cut (profile, &(RsThreadIndex){ FIRST }, 1, RS_RANGE_ALL, NULL);

  assert_weights (profile, RS_NONE, range, "prepare 110, step 190");
  assert_weights (profile, RS_NONE, (RsRange){ 0, 20 * MS }, "prepare 10, start 10");
  assert_weights (cut, RS_NONE, RS_RANGE_ALL, "prepare 110, step 190");
  assert_weights (alone, RS_NONE, RS_RANGE_ALL, "prepare 200, read 300");
  g_assert_cmpint (alone->threads[0]->waits.wake[0], ==, RS_WAKE_OUTSIDE);
}

static void
test_jobs (void)
{
  g_autoptr (RsBuilder) story = new_story (0, 0);

  rs_story_work (story, rs_story_start_process (story, "first", MAIN, 0), 250, "first");
  rs_story_work (story, rs_story_start_process (story, "side", MAIN, 0), 590, "side");
  rs_story_work (story, rs_story_start_process (story, "second", MAIN, 251), 350, "second");
  rs_story_wait (story, MAIN, 250, "wait", RS_WAIT_ON_CHILD, FIRST);
  rs_story_work (story, MAIN, 1, "spawn");
  rs_story_wait (story, MAIN, 339, "wait", RS_WAIT_ON_CHILD, SECOND);
  rs_story_wait (story, MAIN, 12, "wait", RS_WAIT_ON_CHILD, THIRD);
  assert_path (story, "first 250, second 350, spawn 1, wait 1");
}

static void
test_holder_before_the_wait (void)
{
  g_autoptr (RsBuilder) story = new_story (1, 0);

  rs_story_work (story, MAIN, 200, "meanwhile");
  rs_story_wait (story, MAIN, 100, "lock", RS_WAIT_ON_MUTEX, FIRST);
  rs_story_wait (story, FIRST, 300, "flush", RS_WAIT_ON_TIMER, RS_NONE);
  assert_path (story, "flush 300");
}

static void
test_pause_between_jobs (void)
{
  g_autoptr (RsBuilder) story = new_story (1, 0);

  rs_story_work (story, MAIN, 650, "draw");
  rs_story_wait (story, MAIN, 150, "lock", RS_WAIT_ON_MUTEX, FIRST);
  rs_story_wait (story, FIRST, 500, "pause", RS_WAIT_ON_TIMER, RS_NONE);
  for (int i = 0; i < 3; i++)
    rs_story_wait (story, FIRST, 100, "retry", RS_WAIT_ON_TIMER, RS_NONE);
  assert_path (story, "draw 500, retry 300");
}

static void
test_brush_with_a_busy_thread (void)
{
  g_autoptr (RsBuilder) story = new_story (1, 0);

  rs_story_work (story, MAIN, 900, "compute");
  rs_story_wait (story, MAIN, 1, "std::sys::Mutex::lock_contended;syscall", RS_WAIT_ON_FUTEX, FIRST);
  rs_story_work (story, MAIN, 5, "compute");
  rs_story_work (story, FIRST, 906, "noise");
  assert_path (story, "compute 905, noise 1");
}

static void
test_tick (void)
{
  g_autoptr (RsBuilder) story = new_story (1, 0);

  rs_story_work (story, MAIN, 995, "compute");
  rs_story_wait (story, MAIN, 5, "await", RS_WAIT_ON_CONDITION, FIRST);
  rs_story_wait (story, FIRST, 1000, "tick", RS_WAIT_ON_TIMER, RS_NONE);
  assert_path (story, "compute 995, tick 5");
}

static void
test_worker_exits (void)
{
  g_autoptr (RsBuilder) story = new_story (1, 0);

  rs_story_wait (story, MAIN, 500, "pause", RS_WAIT_ON_SIGNAL, RS_NONE);
  rs_builder_get_thread (story, MAIN)->waits.flags[0] = RS_WAIT_UNENDED;
  rs_story_work (story, FIRST, 500, "serve");
  assert_path (story, "serve 500");
}

static void
test_unexplained_wait_ends_with_the_join (void)
{
  g_autoptr (RsBuilder) story = new_story (1, 0);

  rs_story_work (story, MAIN, 490, "compute");
  rs_story_wait (story, MAIN, 10, "join", RS_WAIT_ON_JOIN, FIRST);
  rs_story_wait (story, FIRST, 495, "idle", RS_WAIT_ON_FUTEX, RS_NONE);
  rs_builder_get_thread (story, FIRST)->waits.wake[0] = RS_WAKE_UNKNOWN;
  rs_story_work (story, FIRST, 5, "clean");
  assert_path (story, "clean 5, compute 490, idle 5");
}

static void
test_wait_in_pieces (void)
{
  g_autoptr (RsBuilder) story = new_story (1, 0);
  RsWaitTable *waits = &rs_builder_get_thread (story, MAIN)->waits;

  rs_story_wait (story, MAIN, 299, "await", RS_WAIT_ON_OTHER, RS_NONE);
  waits->wake[0] = RS_WAKE_UNKNOWN;
  waits->flags[0] = RS_WAIT_ROUGH;
  rs_story_wait (story, MAIN, 1, "await", RS_WAIT_ON_MUTEX, FIRST);
  rs_story_work (story, FIRST, 300, "hold");
  assert_path (story, "hold 300");
}

static void
test_cycle (void)
{
  g_autoptr (RsBuilder) story = new_story (2, 0);

  rs_story_wait (story, MAIN, 100, "long", RS_WAIT_ON_CONDITION, FIRST);
  rs_story_work (story, FIRST, 99, "work");
  rs_story_wait (story, FIRST, 1, "short", RS_WAIT_ON_CONDITION, SECOND);
  rs_story_wait (story, SECOND, 100, "long", RS_WAIT_ON_CONDITION, MAIN);
  assert_path (story, "short 1, work 99");
}

/* The thread that last had the GIL had slept, and then queued for it for a moment. */
static void
test_sleep_is_not_under_the_gil (void)
{
  g_autoptr (RsBuilder) story = new_story (2, 0);

  rs_story_work (story, MAIN, 45, "compute");
  rs_story_wait (story, MAIN, 7, "gil", RS_WAIT_ON_RUNTIME_LOCK, FIRST);
  rs_story_wait (story, FIRST, 50, "nap", RS_WAIT_ON_TIMER, RS_NONE);
  rs_story_wait (story, FIRST, 1, "gil", RS_WAIT_ON_RUNTIME_LOCK, SECOND);
  rs_story_work (story, FIRST, 1, "beat");
  rs_story_work (story, SECOND, 51, "other");
  assert_path (story, "beat 1, compute 45, nap 5, other 1");
}

static void
test_turns (void)
{
  g_autoptr (RsProfile) profile = rs_story_generate_turns (2000, RS_WAIT_ON_SEMAPHORE);

  assert_weights (profile, RS_NONE, RS_RANGE_ALL, "await 4, request 18, serve 58");
}

/* Each thread's rows sum up 50 turns: first all the work, then all the waiting. */
static void
test_turns_within_rows (void)
{
  g_autoptr (RsBuilder) story = new_story (1, 0);
  const gint64 turn_ns = 800000, request_ns = 200000;

  for (guint i = 0; i < 40; i++)
    {
      rs_story_work (story, MAIN, 10, "request");
      rs_story_spend (story, MAIN, 30, RS_STATE_LOCK, "await");
      rs_story_spend (story, FIRST, 10, RS_STATE_LOCK, "await");
      rs_story_work (story, FIRST, 30, "serve");
    }
  for (gint64 time_ns = 0; time_ns < 2000 * turn_ns; time_ns += turn_ns)
    {
      rs_thread_add_wait (rs_builder_get_thread (story, FIRST),
                          &(RsWaitRow){ time_ns, time_ns + request_ns, .stack = RS_NONE, .waker = MAIN,
                                        .waker_stack = RS_NONE });
      rs_thread_add_wait (rs_builder_get_thread (story, MAIN),
                          &(RsWaitRow){ time_ns + request_ns, time_ns + turn_ns, .stack = RS_NONE,
                                        .waker = FIRST, .waker_stack = RS_NONE });
    }
  assert_path (story, "request 400, serve 1200");
}

static void
test_frames_tell_targets (void)
{
  static const struct
  {
    const char *stack;
    RsWaitTarget recorded, meant;
  } cases[] = {
    { "main;std::sync::mutex::Mutex<T>::lock;syscall", RS_WAIT_ON_FUTEX, RS_WAIT_ON_MUTEX },
    { "main;std::sync::mpmc::list::Channel<T>::recv;std::thread::park", RS_WAIT_ON_FUTEX,
      RS_WAIT_ON_CHANNEL },
    { "main;g_async_queue_pop;g_cond_wait;syscall", RS_WAIT_ON_FUTEX, RS_WAIT_ON_CHANNEL },
    { "main;Queue.get;[waiting for the GIL]", RS_WAIT_ON_CONDITION, RS_WAIT_ON_RUNTIME_LOCK },
    { "main;ProcSleep;WaitLatch;epoll_wait", RS_WAIT_ON_DESCRIPTORS, RS_WAIT_ON_MUTEX },
    { "main;my_lock;syscall", RS_WAIT_ON_FUTEX, RS_WAIT_ON_FUTEX },
    { "main;g_cond_wait;read", RS_WAIT_ON_PIPE, RS_WAIT_ON_PIPE },
  };
  g_autoptr (RsBuilder) story = new_story (0, 0);
  g_autoptr (RsProfile) profile = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    rs_story_wait (story, MAIN, 1, cases[i].stack, cases[i].recorded, RS_NONE);
  profile = rs_builder_finish (story, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    g_assert_cmpint (rs_wait_get_target (profile, (RsWaitRef){ MAIN, i }), ==, cases[i].meant);
}

/* Wakers that wait for each other or for themselves, and, in a live snapshot, waits in no order. */
static RsProfile *
new_nonsense (GRand *random, gboolean is_finished)
{
  g_autoptr (RsBuilder) story = new_story (0, 0);

  for (guint i = 1; i < 6; i++)
    rs_story_start_thread (story, "helper", g_rand_int_range (random, 0, i),
                           g_rand_int_range (random, 0, 50));
  for (RsThreadIndex index = 0; index < 6; index++)
    {
      RsThread *thread = rs_builder_get_thread (story, index);

      thread->creator = g_rand_int_range (random, -1, 6);
      rs_story_work (story, index, index == MAIN ? 100 : g_rand_int_range (random, 0, 50), "work");
      for (guint i = g_rand_int_range (random, 0, 20); i > 0; i--)
        {
          RsWaitRow wait = RS_WAIT_ROW_INIT;

          wait.start_ns = g_rand_int_range (random, 0, 80) * MS;
          wait.end_ns = wait.start_ns + g_rand_int_range (random, 0, 20) * MS;
          wait.delay_ns = g_rand_int_range (random, 0, 3) * MS;
          wait.waker = g_rand_int_range (random, -1, 6);
          wait.target = g_rand_int_range (random, 0, RS_N_WAIT_TARGETS);
          wait.wake = g_rand_int_range (random, 0, RS_N_WAKES);
          wait.flags = g_rand_int_range (random, 0, 8);
          rs_thread_add_wait (thread, &wait);
        }
    }
  return is_finished ? rs_builder_finish (story, NULL) : rs_builder_snapshot (story);
}

static void
test_any_waits_tile_the_range (void)
{
  for (guint seed = 0; seed < 3000; seed++)
    {
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      g_autoptr (RsProfile) profile = new_nonsense (random, seed % 2);
      RsRange range = { g_rand_int_range (random, 0, 40) * MS, g_rand_int_range (random, 41, 101) * MS };
      g_autoptr (RsCriticalPath) path = rs_critical_path_find (profile, 0, range);
      gint64 time_ns = range.start_ns;

      for (guint32 i = 0; i < path->n_stretches; i++)
        {
          g_assert_cmpint (path->stretches[i].end_ns, >, path->stretches[i].start_ns);
          g_assert_true (path->stretches[i].start_ns == time_ns || (i == 0 && seed % 2 == 0));
          g_assert_cmpuint (rs_critical_path_locate (path, time_ns), ==, i);
          time_ns = path->stretches[i].end_ns;
        }
      g_assert_true (time_ns == range.end_ns || seed % 2 == 0);
      if (seed % 10 < 2)
        rs_summary_free (
            rs_summary_new (profile, &(RsScope){ (RsThreadIndex[]){ 0, 1, 2, 3, 4, 5 }, 6, range }, 5));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/critical-path/chain", test_chain);
  g_test_add_func ("/critical-path/range-and-excerpt", test_range_and_excerpt);
  g_test_add_func ("/critical-path/jobs", test_jobs);
  g_test_add_func ("/critical-path/holder-before-the-wait", test_holder_before_the_wait);
  g_test_add_func ("/critical-path/pause-between-jobs", test_pause_between_jobs);
  g_test_add_func ("/critical-path/brush-with-a-busy-thread", test_brush_with_a_busy_thread);
  g_test_add_func ("/critical-path/tick", test_tick);
  g_test_add_func ("/critical-path/worker-exits", test_worker_exits);
  g_test_add_func ("/critical-path/unexplained-wait-ends-with-the-join",
                   test_unexplained_wait_ends_with_the_join);
  g_test_add_func ("/critical-path/wait-in-pieces", test_wait_in_pieces);
  g_test_add_func ("/critical-path/cycle", test_cycle);
  g_test_add_func ("/critical-path/sleep-is-not-under-the-gil", test_sleep_is_not_under_the_gil);
  g_test_add_func ("/critical-path/turns", test_turns);
  g_test_add_func ("/critical-path/turns-within-rows", test_turns_within_rows);
  g_test_add_func ("/critical-path/frames-tell-targets", test_frames_tell_targets);
  g_test_add_func ("/critical-path/any-waits-tile-the-range", test_any_waits_tile_the_range);
  return g_test_run ();
}
