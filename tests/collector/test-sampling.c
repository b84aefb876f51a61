/* What a recording holds: waits and their holders, each sampler, crashes, counters, processes. */
#include <sched.h>
#include <stdlib.h>

#include "collector/sampling/rs-perf-event.h"
#include "model/profile/rs-builder.h"
#include "recorder/protocol/rs-arch.h"
#include "recording.h"

typedef struct
{
  const RsThread *thread;
  guint32 row;
} Marker;

static Marker
find_marker (const RsProfile *profile, const char *name, const char *stack)
{
  Marker longest = { NULL };
  gint64 longest_ns = -1;

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    for (guint32 row = 0; row < profile->threads[i]->markers.rows.length; row++)
      {
        RsMarker marker = rs_thread_get_marker (profile->threads[i], row);

        if (g_str_equal (rs_profile_get_string (profile, marker.name), name)
            && rs_test_stack_has (profile, marker.stack, stack)
            && marker.end_ns - marker.start_ns > longest_ns)
          {
            longest = (Marker){ profile->threads[i], row };
            longest_ns = marker.end_ns - marker.start_ns;
          }
      }
  g_assert_nonnull (longest.thread);
  return longest;
}

static RsValue
get_field (const RsProfile *profile, Marker marker, const char *key)
{
  guint32 field =
      rs_thread_find_marker_field (marker.thread, marker.row, rs_profile_find_string (profile, key));

  g_assert_cmpuint (field, !=, RS_NONE);
  return marker.thread->fields.value[field];
}

static void
assert_held_by (const RsProfile *profile, const char *waiter, const char *reason, const char *holder)
{
  Marker wait = find_marker (profile, "Wait", waiter);
  gint64 tid = get_field (profile, wait, "holderTid").integer;
  const char *name = NULL;

  g_assert_cmpstr (rs_profile_get_string (profile, get_field (profile, wait, "reason").string), ==, reason);
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    if (strtol (rs_profile_get_string (profile, profile->threads[i]->tid), NULL, 10) == tid)
      name = rs_profile_get_string (profile, profile->threads[i]->name);
  g_assert_cmpstr (name, ==, holder);
}

static void
test_waits (void)
{
  g_autoptr (RsProfile) profile = rs_test_record_holders ("--sampler=auto");

  rs_test_assert_tiled (profile);
  assert_held_by (profile, "need_mutex", "mutex", "mutex holder");
  assert_held_by (profile, "need_rwlock", "rwlock", "rwlock holder");
  assert_held_by (profile, "need_thread", "join", "lingerer");
  assert_held_by (profile, "need_any_child", "child", "quick child");
  g_assert_cmpstr (
      rs_profile_get_string (
          profile, get_field (profile, find_marker (profile, "Wait", "need_rust_mutex"), "reason").string),
      ==, "mutex");
  g_assert_cmpstr (
      rs_profile_get_string (
          profile, get_field (profile, find_marker (profile, "LongWait", "need_event"), "reason").string),
      ==, "poll");
  g_assert_cmpfloat (rs_test_sum_ms (profile, "main need_mutex", RS_STATE_LOCK), >, 75);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "hold_mutex", RS_STATE_SLEEP), >, 75);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "main need_any_child", RS_STATE_CHILD), >, 75);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "main need_input", RS_STATE_IO), >, 40);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "main need_event", RS_STATE_POLL), >, 75);
}

static void
test_waiting_for_a_cpu (void)
{
  g_autofree char *cpu = g_strdup_printf ("%d", sched_getcpu ());
  g_autoptr (RsProfile) profile =
      rs_test_record ("taskset", "-c", cpu, "sh", "-c", "\"$0\" 0 0 150 & \"$0\" 0 0 150; wait",
                      rs_test_program ("many_threads"));

  g_assert_cmpfloat_with_epsilon (rs_test_cpu_ms (profile, "burn_in_main"), 300,
                                  60 + rs_test_get_slack_ms ());
  g_assert_cmpfloat (rs_test_sum_ms (profile, "burn_in_main", RS_STATE_RUNNABLE), >, 150);
}

static void
test_kernel_sampler (void)
{
  g_auto (RsTestRun) run = rs_test_ringside ("record", "--sampler=kernel", "-o", rs_test_output (),
                                             rs_test_program ("many_threads"), "0", "0", "200");
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());

  if (run.status == 125 && strstr (run.err, "perf events") != NULL)
    {
      g_test_skip ("This system refuses perf events");
      return;
    }
  g_assert_cmpint (run.status, ==, 0);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "main burn_in_main"), >, 120);
}

static void
test_rate (void)
{
  g_autoptr (RsProfile) fast =
      rs_test_record ("--rate=10000", rs_test_program ("many_threads"), "0", "0", "300");
  g_autoptr (RsProfile) slow =
      rs_test_record ("--rate=25", rs_test_program ("many_threads"), "0", "0", "300");

  g_assert_cmpint (fast->meta.interval_ns, ==, 100 * RS_NS_PER_US);
  if (rs_perf_events_are_allowed ())
    g_assert_cmpuint (rs_thread_count_samples (fast->threads[0]), >, 400);
  else
    g_assert_true (rs_test_has_warning (fast, "tick"));
  g_assert_cmpfloat_with_epsilon (rs_test_cpu_ms (slow, "main burn_in_main"), 300,
                                  60 + rs_test_get_slack_ms ());
  g_assert_cmpuint (rs_thread_count_samples (slow->threads[0]), <, 12);
}

static RsTestRun
record_with_both_forbidden (const char *program, const char *a, const char *b, const char *c, const char *d)
{
  /* LeakSanitizer needs ptrace too. */
  return rs_test_run ((const char *[]){ "env", "ASAN_OPTIONS=detect_leaks=0", rs_test_program ("forbid"),
                                        "both", g_getenv ("RINGSIDE_TEST_COMMAND"), "record", "-o",
                                        rs_test_output (), program, a, b, c, d, NULL });
}

static void
test_nothing_allowed (void)
{
  const char *program = rs_test_program ("many_threads_static");
  g_auto (RsTestRun) alone = record_with_both_forbidden (program, "0", "0", "300", NULL);
  g_auto (RsTestRun) among_others = record_with_both_forbidden (
      "sh", "-c", "\"$0\" 0 0 50 & \"$1\" 0 0 300; wait", rs_test_program ("many_threads"), program);
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());

  g_assert_cmpint (alone.status, ==, 125);
  g_assert_cmpstr (alone.out, ==, "ok\n");
  g_assert_nonnull (strstr (alone.err, "perf events"));
  g_assert_nonnull (strstr (alone.err, "ptrace"));
  g_assert_cmpint (among_others.status, ==, 0);
  g_assert_nonnull (strstr (among_others.err, "many_threads_static"));
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "[unsampled]"), >, 200);
}

static void
check_crash (const char *program, int signal, const char *signal_name)
{
  g_auto (RsTestRun) run = rs_test_ringside ("record", "-o", rs_test_output (), rs_test_program (program));
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());
  Marker crash = find_marker (profile, "Crash", "_start main");

  g_assert_cmpint (run.status, ==, 128 + signal);
  g_assert_cmpint (profile->processes[0]->exit_signal, ==, signal);
  g_assert_cmpstr (rs_profile_get_string (profile, get_field (profile, crash, "signal").string), ==,
                   signal_name);
}

static void
test_crash (void)
{
  check_crash ("end_segv", SIGSEGV, "SIGSEGV");
  check_crash ("blocked_abort", SIGABRT, "SIGABRT");
  check_crash ("reset_handler", SIGSEGV, "SIGSEGV");
}

static double
sum_counter (const RsProfile *profile, RsProcessIndex process, const char *name)
{
  double total = 0;

  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      const RsCounter *counter = profile->counters[i];

      if (counter->process == process && g_str_equal (rs_profile_get_string (profile, counter->name), name))
        for (guint32 row = 0; row < counter->samples.rows.length; row++)
          total += counter->samples.delta[row];
    }
  return total;
}

static void
test_context (void)
{
  const char *program = rs_test_program ("many_threads");
  g_autoptr (RsProfile) profile = rs_test_record ("sh", "-c", "\"$0\" 300 '' 250; exit 0", program);
  const RsProcess *shell = profile->processes[0], *child = profile->processes[1];

  g_assert_cmpuint (profile->n_processes, ==, 2);
  g_assert_cmpuint (profile->n_threads, ==, 302);
  g_assert_cmpint (shell->exit_code, ==, 0);
  g_assert_cmpuint (child->parent, ==, 0);
  g_assert_cmpint (child->start_ns, >, shell->start_ns);
  g_assert_cmpint (child->end_ns - child->start_ns, >, 250 * RS_NS_PER_MS);
  g_assert_cmpstr (rs_profile_get_string (profile, child->name), ==, "many_threads");
  g_assert_true (g_str_has_suffix (rs_profile_get_string (profile, child->command_line), " 300 '' 250"));
  g_assert_cmpfloat (sum_counter (profile, 1, "RSS"), >, 1e6);
  g_assert_cmpfloat (sum_counter (profile, 1, "CPU"), >, 250e6);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "idle_thread", RS_STATE_LOCK), >, 300 * 200);
  rs_test_assert_tiled (profile);
}

static void
test_static_child_with_threads (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_record ("sh", "-c", "\"$0\" 2 0 300; exit 0", rs_test_program ("many_threads_static"));

  g_assert_cmpuint (profile->n_threads, ==, 4);
  g_assert_cmpstr (rs_profile_get_string (profile, profile->processes[1]->name), ==, "many_threads_static");
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "main burn_in_main"), >, 150);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "idle_thread", RS_STATE_LOCK), >, 300);
}

static void
test_many_short_processes (void)
{
  g_autoptr (RsProfile) profile = rs_test_record ("sh", "-c", "for i in $(seq 300); do env true; done");

  g_assert_cmpuint (profile->n_processes, ==, 302);
  g_assert_cmpuint (profile->n_threads, ==, 302);
  g_assert_cmpuint (profile->meta.lost_records, ==, 0);
  rs_test_assert_tiled (profile);
}

static void
test_deep_static_stack (void)
{
  g_autoptr (RsProfile) profile = rs_test_record (rs_test_program ("deep_recursion_static"));

  g_assert_cmpfloat (rs_test_cpu_ms (profile, "main start_descent burn_at_bottom"), >, 100);
}

static void
test_threads_out_of_the_timers_reach (void)
{
  g_autoptr (RsProfile) profile = rs_test_record (rs_test_program ("hidden_threads"));

  g_assert_cmpfloat (rs_test_cpu_ms (profile, "main burn_with_raw_mask"), >, 100);
  if (rs_perf_events_are_allowed () || !rs_test_skip_if_emulated ())
    g_assert_cmpfloat (rs_test_cpu_ms (profile, "burn_in_library_thread"), >, 100);
}

static void
test_spinning_in_step_with_the_tick (void)
{
  g_autoptr (RsProfile) profile = rs_test_record (rs_test_program ("spinner"));

  if (!rs_perf_events_are_allowed ())
    {
      g_test_skip ("This system refuses perf events");
      return;
    }
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "main first_half"), >, 150);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "main second_half"), >, 150);
}

/* On a busy machine the collector may get no CPU for the whole of one short wait, so this takes a mean. */
static void
test_early_waits (void)
{
  const guint n_runs = 8;
  double total_ms = 0;

  for (guint run = 0; run < n_runs; run++)
    {
      g_autoptr (RsProfile) profile = rs_test_record (rs_test_program ("early_waits"));

      total_ms += rs_test_sum_ms (profile, "main second_nap", RS_N_STATES);
    }
  g_assert_cmpfloat_with_epsilon (total_ms / n_runs, 14, 5);
}

static void
test_spinning_without_perf (void)
{
  g_autoptr (RsProfile) profile = rs_test_record_without_perf (rs_test_program ("spinner"));

  if (RS_HAS_LINK_REGISTER)
    {
      g_assert_cmpstr (rs_profile_get_string (profile, profile->threads[0]->samplers), ==, "timer");
      return;
    }
  if (rs_test_skip_if_emulated ())
    return;
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "[estimated] main first_half"), >, 150);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "[estimated] main second_half"), >, 150);
  g_assert_cmpstr (rs_profile_get_string (profile, profile->threads[0]->samplers), ==, "timer, stack probe");
}

static void
test_samples_are_counted_and_explained (void)
{
  g_auto (RsTestRun) run = rs_test_run ((const char *[]){
      "env", "G_MESSAGES_DEBUG=ringside-sampler", g_getenv ("RINGSIDE_TEST_COMMAND"), "record", "--rate=50",
      "-o", rs_test_output (), rs_test_program ("many_threads"), "0", "0", "400", NULL });
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());

  g_assert_cmpstr (run.out, ==, "ok\n");
  g_assert_nonnull (strstr (run.err, "timer, because libringside serves it"));
  g_assert_cmpstr (rs_profile_get_string (profile, profile->threads[0]->samplers), ==, "timer");
  g_assert_cmpfloat_with_epsilon (rs_thread_count_samples (profile->threads[0]), 20, 3);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sampling/waits", test_waits);
  g_test_add_func ("/sampling/early-waits", test_early_waits);
  g_test_add_func ("/sampling/waiting-for-a-cpu", test_waiting_for_a_cpu);
  g_test_add_func ("/sampling/samples-are-counted-and-explained", test_samples_are_counted_and_explained);
  g_test_add_func ("/sampling/kernel-sampler", test_kernel_sampler);
  g_test_add_func ("/sampling/rate", test_rate);
  g_test_add_func ("/sampling/nothing-allowed", test_nothing_allowed);
  g_test_add_func ("/sampling/crash", test_crash);
  g_test_add_func ("/sampling/context", test_context);
  g_test_add_func ("/sampling/static-child-with-threads", test_static_child_with_threads);
  g_test_add_func ("/sampling/many-short-processes", test_many_short_processes);
  g_test_add_func ("/sampling/deep-static-stack", test_deep_static_stack);
  g_test_add_func ("/sampling/threads-out-of-the-timers-reach", test_threads_out_of_the_timers_reach);
  g_test_add_func ("/sampling/spinning-in-step-with-the-tick", test_spinning_in_step_with_the_tick);
  g_test_add_func ("/sampling/spinning-without-perf", test_spinning_without_perf);
  return g_test_run ();
}
