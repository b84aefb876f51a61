/* Causes, stalls, locks, jobs and latency, on recordings whose story is known. */
#include <string.h>

#include "model/analysis/rs-excerpt.h"
#include "model/analysis/rs-summary.h"
#include "model/markers/rs-waits.h"
#include "model/profile/rs-process-labels.h"
#include "model/timeline/rs-jobs.h"
#include "model/timeline/rs-tracks.h"
#include "model/waits/rs-frame-times.h"
#include "model/waits/rs-locks.h"
#include "model/waits/rs-loop-turns.h"
#include "model/waits/rs-process-list.h"
#include "rs-test-markers.h"
#include "rs-test-story.h"

#define MS RS_NS_PER_MS
#define MAIN 0

static const RsThreadIndex all_threads[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 };

static RsScope
get_whole_scope (const RsProfile *profile)
{
  g_assert_cmpuint (profile->n_threads, <=, G_N_ELEMENTS (all_threads));
  return (RsScope){ all_threads, profile->n_threads, RS_RANGE_ALL, RS_WEIGHT_CPU };
}

/* @expected has the section's figures and titles, and with @with_details those too. */
static void
assert_section (const RsProfile *profile, RsSummarySection section, gboolean with_details,
                const char *expected)
{
  RsScope scope = get_whole_scope (profile);
  g_autoptr (RsSummary) summary = rs_summary_new (profile, &scope, 5);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < summary->lines[section]->len; i++)
    {
      const RsSummaryLine *line = &g_array_index (summary->lines[section], RsSummaryLine, i);

      g_string_append_printf (text, "%s%s %s", i > 0 ? " | " : "", line->figure.text, line->title);
      if (with_details)
        g_string_append_printf (text, ": %s", line->detail);
    }
  g_assert_cmpstr (text->str, ==, expected);
}

static RsBuilder *
new_story (const char *command)
{
  RsBuilder *story = rs_story_new ();

  rs_story_start_process (story, command, RS_NONE, 0);
  return story;
}

static void
wait_for_lock (RsBuilder *story, RsThreadIndex index, double ms, RsThreadIndex holder, const char *object)
{
  RsWaitTable *waits = &rs_builder_get_thread (story, index)->waits;

  rs_story_wait (story, index, ms, "work;insert;pthread_mutex_lock", RS_WAIT_ON_MUTEX, holder);
  waits->object[waits->rows.length - 1] = rs_builder_intern_string (story, object, -1);
}

/* Three workers queue for a lock whose holder sleeps. A pool idles beside them. */
static RsProfile *
new_pipeline (void)
{
  g_autoptr (RsBuilder) story = new_story ("app");
  RsThreadIndex previous = rs_story_start_thread (story, "indexer", MAIN, 0);

  rs_story_wait (story, previous, 720, "index;flush_index;__nanosleep", RS_WAIT_ON_TIMER, RS_NONE);
  for (guint i = 0; i < 3; i++)
    {
      RsThreadIndex worker = rs_story_start_thread (story, "worker", MAIN, 0);

      wait_for_lock (story, worker, 720 + i, previous, "0x10");
      rs_story_work (story, worker, 1, "work;insert");
      previous = worker;
    }
  rs_story_work (story, previous, 480, "work;checksum;__memcpy");
  rs_story_wait (story, MAIN, 1203, "main;pthread_join", RS_WAIT_ON_JOIN, previous);
  rs_story_wait (story, rs_story_start_thread (story, "pool", MAIN, 0), 1203, "idle;pthread_cond_wait",
                 RS_WAIT_ON_CONDITION, MAIN);
  return rs_builder_finish (story, NULL);
}

static void
test_pipeline (void)
{
  g_autoptr (RsProfile) profile = new_pipeline ();

  assert_section (
      profile, RS_SUMMARY_CAUSES, FALSE,
      "720 ms asleep in flush_index, holding the lock that 3 threads need | 480 ms computing in checksum");
  assert_section (
      profile, RS_SUMMARY_STALLS, TRUE,
      "2.16 s worker and 2 other threads waited for a lock in work › insert: Held by thread indexer (11), "
      "asleep in index › flush_index. 3 waits; the longest took 722 ms, from 0 s");
}

static void
test_thin_time_adds_up_in_callers (void)
{
  g_autoptr (RsBuilder) story = new_story ("app");
  g_autoptr (RsProfile) profile = NULL;

  for (guint i = 0; i < 100; i++)
    {
      g_autofree char *thin = g_strdup_printf ("main;parse;rule_%u", i);
      g_autofree char *shared = g_strdup_printf ("main;step_%u;hash", i);

      rs_story_work (story, MAIN, 5, thin);
      rs_story_work (story, MAIN, 3, shared);
    }
  rs_story_work (story, MAIN, 200, "main;parse;lex");
  profile = rs_builder_finish (story, NULL);
  assert_section (
      profile, RS_SUMMARY_CAUSES, TRUE,
      "500 ms computing elsewhere in parse: 50.0%, called from main | 300 ms computing in hash: 30.0% | "
      "200 ms computing in lex: 20.0%, called from main › parse");
}

static void
test_helper_goes_by_its_callers (void)
{
  g_autoptr (RsBuilder) story = new_story ("app");
  g_autoptr (RsProfile) profile = NULL;

  rs_story_work (story, MAIN, 600, "main;checksum;spin");
  rs_story_work (story, MAIN, 400, "main;parse;spin");
  profile = rs_builder_finish (story, NULL);
  assert_section (profile, RS_SUMMARY_CAUSES, TRUE,
                  "600 ms computing in spin: 60.0%, called from main › checksum | 400 ms computing in spin: "
                  "40.0%, called from main › parse");
}

static void
test_wait_for_the_outside (void)
{
  g_autoptr (RsBuilder) story = new_story ("app");
  g_autoptr (RsProfile) profile = NULL;

  rs_story_wait (story, MAIN, 100, "fetch", RS_WAIT_ON_SOCKET, RS_NONE);
  profile = rs_builder_finish (story, NULL);
  assert_section (profile, RS_SUMMARY_CAUSES, TRUE,
                  "100 ms waiting for a socket in fetch: 100.0%, ended from outside the recording");
}

/* The same poll is idle for a server that nobody waits for, and a stall for one whose client does. */
static void
test_poll_with_a_client_behind_it (void)
{
  g_autoptr (RsBuilder) story = new_story ("sh");
  RsThreadIndex client = rs_story_start_process (story, "client", MAIN, 0);
  RsThreadIndex blocked = rs_story_start_process (story, "server b", MAIN, 0);
  RsThreadIndex holder = rs_story_start_process (story, "server a", MAIN, 0);
  g_autoptr (RsProfile) profile = NULL;

  rs_story_wait (story, rs_story_start_process (story, "server idle", MAIN, 0), 200, "listen",
                 RS_WAIT_ON_DESCRIPTORS, holder);
  rs_story_work (story, holder, 200, "update");
  rs_story_wait (story, blocked, 200, "await_row", RS_WAIT_ON_DESCRIPTORS, holder);
  rs_story_wait (story, client, 200, "query", RS_WAIT_ON_DESCRIPTORS, blocked);
  rs_story_wait (story, MAIN, 200, "wait", RS_WAIT_ON_CHILD, client);
  profile = rs_builder_finish (story, NULL);
  assert_section (
      profile, RS_SUMMARY_STALLS, TRUE,
      "200 ms server b waited for events in await_row: Woken by thread server a (13), computing in update. "
      "From 0 s. Others waited 200 ms behind it");
}

static RsProfile *
new_short_waits (void)
{
  g_autoptr (RsBuilder) story = new_story ("app");
  RsThreadIndex other = rs_story_start_thread (story, "other", MAIN, 0);

  for (guint i = 0; i < 1000; i++)
    {
      wait_for_lock (story, MAIN, 0.1, other, i % 4 == 0 ? "rare" : "often");
      rs_story_work (story, MAIN, 0.1, "work");
    }
  rs_story_work (story, other, 200, "rehash");
  return rs_builder_finish (story, NULL);
}

static void
test_short_waits_add_up (void)
{
  g_autoptr (RsProfile) profile = new_short_waits ();

  assert_section (profile, RS_SUMMARY_STALLS, FALSE, "100 ms app waited for a lock in work › insert");
}

static void
test_locks (void)
{
  g_autoptr (RsProfile) profile = new_short_waits ();
  g_autoptr (RsProfile) shared = rs_profile_strip (profile, NULL);
  RsScope scope = get_whole_scope (profile);
  g_autoptr (GArray) locks = rs_locks_list (profile, &scope);
  g_autoptr (GArray) nameless = rs_locks_list (shared, &scope);
  const RsContendedLock *first = &g_array_index (locks, RsContendedLock, 0);

  g_assert_cmpuint (locks->len, ==, 2);
  g_assert_cmpstr (rs_profile_get_string (profile, first->object), ==, "often");
  g_assert_cmpuint (first->count, ==, 750);
  g_assert_cmpfloat (first->total_ns, ==, 75 * MS);
  g_assert_cmpuint (g_array_index (first->waiters, RsLockParty, 0).thread, ==, MAIN);
  g_assert_cmpuint (g_array_index (first->holders, RsLockParty, 0).thread, ==, 1);
  g_assert_cmpuint (nameless->len, ==, 2);
  g_assert_cmpuint (rs_profile_find_string (shared, "often"), ==, RS_NONE);
}

static void
test_labels (void)
{
  static const char *const cases[][2] = {
    { "make -j2", "make" },
    { "/usr/lib/gcc/cc1 -quiet -imultiarch x86_64 -MF a.d src/lvm.c -o /tmp/ccA.s", "cc1 lvm.c" },
    { "/usr/lib/gcc/cc1 -quiet -imultiarch x86_64 -MF b.d src/lgc.c -o /tmp/ccB.s", "cc1 lgc.c" },
    { "as --64 -o lvm.o /tmp/ccA.s", "as lvm.o" },
    { "as --64 -o lgc.o /tmp/ccB.s", "as lgc.o" },
    { "python3 -m pytest 'my tests/test_3.py'", "python3 test_3.py" },
    { "python3 serve.py --shard 1", "python3 serve.py 1" },
    { "python3 serve.py --shard 2", "python3 serve.py 2" },
    { "/bin/sh -c 'gcc -c lvm.c'", "sh -c gcc -c lvm.c" },
    { "bash -o pipefail -ec 'cd build && gcc -O2 -Wall -Wextra -c ../src/lapi.c'", "bash -c cd … lapi.c" },
    { "bash deploy.sh", "bash deploy.sh" },
    { "dd if=/dev/zero", "dd if=/dev/zero" },
    { "git status", "git status" },
    { "echo 'cut…", "echo 'cut…" },
  };
  g_autoptr (RsBuilder) story = rs_story_new ();
  g_autoptr (RsProfile) profile = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    rs_story_start_process (story, cases[i][0], RS_NONE, 0);
  profile = rs_builder_finish (story, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    g_assert_cmpstr (rs_profile_get_process_label (profile, i), ==, cases[i][1]);
}

/* Returns the driver's thread. */
static RsThreadIndex
compile (RsBuilder *story, const char *file, double start_ms, double ms)
{
  g_autofree char *drive = g_strconcat ("gcc -c ", file, NULL), *translate = g_strconcat ("cc1 ", file, NULL);
  RsThreadIndex driver = rs_story_start_process (story, drive, MAIN, start_ms);
  RsThreadIndex compiler = rs_story_start_process (story, translate, driver, start_ms);

  rs_story_work (story, compiler, ms, "main;optimise");
  rs_story_wait (story, driver, ms, "main;wait", RS_WAIT_ON_CHILD, compiler);
  return driver;
}

static RsProfile *
new_build (void)
{
  g_autoptr (RsBuilder) story = new_story ("make -j2");

  rs_story_wait (story, MAIN, 250, "wait", RS_WAIT_ON_CHILD, compile (story, "a.c", 0, 250));
  rs_story_wait (story, MAIN, 250, "wait", RS_WAIT_ON_CHILD, compile (story, "side.c", 0, 500));
  rs_story_wait (story, MAIN, 100, "wait", RS_WAIT_ON_CHILD, compile (story, "b.c", 250, 350));
  return rs_builder_finish (story, NULL);
}

static void
test_jobs (void)
{
  g_autoptr (RsProfile) profile = new_build ();
  const RsJobs *jobs = rs_profile_get_jobs (profile);

  g_assert_cmpuint (jobs->n_jobs, ==, 3);
  g_assert_cmpuint (jobs->n_lanes, ==, 2);
  g_assert_cmpuint (jobs->jobs[2].lane, ==, jobs->jobs[0].lane);
  g_assert_cmpfloat (jobs->running->value[rs_series_find (jobs->running, 300 * MS)], ==, 2);
  g_assert_cmpfloat (jobs->running->value[rs_series_find (jobs->running, 550 * MS)], ==, 1);
  assert_section (profile, RS_SUMMARY_JOBS, FALSE, "250 ms cc1 a.c | 350 ms cc1 b.c");
  assert_section (profile, RS_SUMMARY_STALLS, FALSE, "");
}

static void
test_process_list (void)
{
  g_autoptr (RsProfile) profile = new_build ();
  RsScope scope = get_whole_scope (profile);
  g_autoptr (GArray) rows = rs_process_list_new (profile, &scope, NULL);
  g_autoptr (GArray) found = rs_process_list_new (profile, &scope, "SIDE");

  g_assert_cmpuint (rows->len, ==, 7);
  g_assert_cmpuint (found->len, ==, 2);
  rs_process_list_sort (rows, profile, RS_PROCESS_BY_CPU, TRUE);
  g_assert_cmpstr (rs_profile_get_process_label (profile, g_array_index (rows, RsProcessRow, 0).process), ==,
                   "cc1 side.c");
  g_assert_cmpint (g_array_index (rows, RsProcessRow, 0).cpu_ns, ==, 500 * MS);
}

static void
work_marked (RsBuilder *story, const char *type, double ms, const char *stack)
{
  RsThread *thread = rs_builder_get_thread (story, MAIN);
  gint64 start_ns = thread->end_ns;

  rs_story_work (story, MAIN, ms, stack);
  rs_test_add_marker (story, thread, type, rs_test_add_type (story, type),
                      (RsRange){ start_ns, thread->end_ns });
  rs_story_wait (story, MAIN, 10, "loop;poll", RS_WAIT_ON_DESCRIPTORS, RS_NONE);
}

static void
test_turns (void)
{
  g_autoptr (RsBuilder) story = new_story ("server");
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (GArray) turns = NULL, stacks = NULL;
  RsScope scope;

  for (guint i = 1; i <= 200; i++)
    work_marked (story, RS_LOOP_TURN_TYPE, i % 90 == 0 ? i : 1, i % 90 == 0 ? "loop;keys" : "loop;get");
  profile = rs_builder_finish (story, NULL);
  scope = get_whole_scope (profile);
  turns = rs_loop_turns_find (profile, &scope, 3);
  stacks = rs_loop_turn_list_stacks (profile, &g_array_index (turns, RsLoopTurn, 1));

  g_assert_cmpuint (turns->len, ==, 3);
  g_assert_cmpfloat (g_array_index (stacks, RsTurnStack, 0).wall_ns, ==, 90 * MS);
  assert_section (profile, RS_SUMMARY_LATENCY, TRUE,
                  "180 ms server did not answer events: It was computing in loop › keys. From 2.06 s; 1 more "
                  "of the longest turns did the same");
}

static void
test_frames (void)
{
  g_autoptr (RsBuilder) story = new_story ("app");
  g_autoptr (RsProfile) profile = NULL;
  const RsTrack *track;

  rs_story_work (story, MAIN, 800, "main;load_catalogue");
  for (guint i = 0; i < 10; i++)
    work_marked (story, "Frame", i == 5 ? 40 : 10, i == 5 ? "main;relayout" : "main;draw");
  profile = rs_builder_finish (story, NULL);
  track = rs_profile_get_tracks (profile)->tracks->pdata[1];
  g_assert_cmpint (track->kind, ==, RS_TRACK_FRAMES);
  g_assert_cmpfloat (track->series->value[rs_series_find (track->series, 920 * MS)], ==, 40);
  g_assert_cmpfloat (track->series->value[rs_series_find (track->series, 945 * MS)], ==, 0);
  assert_section (profile, RS_SUMMARY_LATENCY, TRUE,
                  "810 ms until app had drawn its first frame: 800 ms computing in load_catalogue | "
                  "1 of 10 frames of app missed the budget of 16.7 ms: The longest took 40.0 ms, from 900 "
                  "ms, computing in main › relayout");
}

static void
test_frames_between_instants (void)
{
  static const gint64 times_ms[] = { 100, 133, 167, 240 };
  g_autoptr (RsBuilder) story = new_story ("game");
  g_autoptr (RsProfile) profile = NULL;
  RsFrameStats stats;

  rs_builder_intern_string (story, "Frame", -1); /* Such as the name of a class. */
  for (guint i = 0; i < G_N_ELEMENTS (times_ms); i++)
    {
      rs_test_add_real (story, rs_builder_get_thread (story, MAIN), "budget", 33);
      rs_test_add_marker (story, rs_builder_get_thread (story, MAIN), "frame", RS_NONE,
                          (RsRange){ times_ms[i] * MS, times_ms[i] * MS });
    }
  profile = rs_builder_finish (story, NULL);
  rs_frame_stats_compute (&stats, rs_profile_get_frame_times (profile, MAIN), RS_RANGE_ALL);
  g_assert_cmpuint (stats.durations.count, ==, 3);
  g_assert_cmpuint (stats.n_missed, ==, 1);
  g_assert_cmpuint (stats.longest, ==, 2);
}

static void
test_pauses (void)
{
  g_autoptr (RsBuilder) story = new_story ("node");
  RsThread *thread = rs_builder_get_thread (story, MAIN);
  g_autoptr (RsProfile) profile = NULL;

  work_marked (story, RS_PAUSE_TYPE, 30, "main");
  rs_test_add_real (story, thread, "count", 4);
  work_marked (story, RS_PAUSE_TYPE, 40, "main");
  thread->markers.category[0] = thread->markers.category[1] =
      rs_builder_intern_category (story, "GC", RS_COLOR_ORANGE);
  profile = rs_builder_finish (story, NULL);
  assert_section (profile, RS_SUMMARY_LATENCY, TRUE,
                  "70.0 ms Garbage collection paused it 5 times: The longest took 30.0 ms, from 0 s");
}

static void
test_kernel (void)
{
  g_autoptr (RsBuilder) story = new_story ("app");
  RsThread *thread = rs_builder_get_thread (story, MAIN);
  g_autoptr (RsProfile) profile = NULL, part = NULL;

  rs_story_work (story, MAIN, 100, "main");
  thread->usage = (RsUsage){ 40 * MS, 60 * MS, 10 };
  for (guint i = 0; i < 2; i++)
    rs_thread_add_syscalls (thread, (1 + i * 60) * MS, rs_builder_intern_string (story, "write", -1), 300,
                            25 * MS);
  profile = rs_builder_finish (story, NULL);
  part = rs_profile_cut (profile, NULL, 0, (RsRange){ 0, 50 * MS }, NULL);
  assert_section (profile, RS_SUMMARY_KERNEL, TRUE,
                  "60.0 ms System time: 60.0% of the CPU time; page faults: 10 | 50.0 ms write: 600 calls");
  assert_section (part, RS_SUMMARY_KERNEL, TRUE, "25.0 ms write: 300 calls");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/why/pipeline", test_pipeline);
  g_test_add_func ("/why/thin-time-adds-up-in-callers", test_thin_time_adds_up_in_callers);
  g_test_add_func ("/why/helper-goes-by-its-callers", test_helper_goes_by_its_callers);
  g_test_add_func ("/why/wait-for-the-outside", test_wait_for_the_outside);
  g_test_add_func ("/why/poll-with-a-client-behind-it", test_poll_with_a_client_behind_it);
  g_test_add_func ("/why/short-waits-add-up", test_short_waits_add_up);
  g_test_add_func ("/why/locks", test_locks);
  g_test_add_func ("/why/labels", test_labels);
  g_test_add_func ("/why/jobs", test_jobs);
  g_test_add_func ("/why/process-list", test_process_list);
  g_test_add_func ("/why/turns", test_turns);
  g_test_add_func ("/why/frames", test_frames);
  g_test_add_func ("/why/frames-between-instants", test_frames_between_instants);
  g_test_add_func ("/why/pauses", test_pauses);
  g_test_add_func ("/why/kernel", test_kernel);
  return g_test_run ();
}
