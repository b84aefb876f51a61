/* How `ringside record` starts, is steered, ends and fails. */
#include <glib/gstdio.h>

#include "recording.h"

static RsTestRun
run_script (const char *script)
{
  return rs_test_run ((const char *[]){ "sh", "-c", script, g_getenv ("RINGSIDE_TEST_COMMAND"),
                                        rs_test_output (), rs_test_program ("many_threads"), NULL });
}

static void
assert_fails (const char *script, int status, const char *cause)
{
  g_auto (RsTestRun) run = run_script (script);

  g_assert_cmpint (run.status, ==, status);
  if (strstr (run.err, cause) == NULL)
    g_error ("no “%s” in: %s", cause, run.err);
}

static gboolean
has_gap (const RsProfile *profile, RsGapKind kind)
{
  return memchr (profile->gaps.kind ?: (const guint8 *) "", kind, profile->gaps.rows.length) != NULL;
}

static void
test_refusals (void)
{
  g_autofree char *content = NULL;

  assert_fails ("\"$0\" record -o \"$1\" no-such-program", 127, "no-such-program");
  g_assert_false (g_file_test (rs_test_output (), G_FILE_TEST_EXISTS));
  assert_fails ("echo old >\"$1\"; \"$0\" record -o \"$1\" /dev/null", 126, "Permission denied");
  g_assert_true (g_file_get_contents (rs_test_output (), &content, NULL, NULL));
  g_assert_cmpstr (content, ==, "old\n");

  assert_fails ("\"$0\" record -o /no/such/folder/a.json true", 125, "/no/such/folder");
  assert_fails ("\"$0\" record -o \"$1\" --pid 2147483647", 125, "no such process");
  assert_fails ("\"$0\" record", 2, "--pid");
  assert_fails ("\"$0\" record --rate 10001 true", 2, "--rate");
  assert_fails ("\"$0\" record --keep-last soon true", 2, "--keep-last");
  assert_fails ("\"$0\" record --sampler luck true", 2, "ptrace");
}

static void
test_program_inherits_nothing_of_ours (void)
{
  g_auto (RsTestRun) run = run_script ("look='ls /proc/self/fd; ulimit -n; env | grep -v ^_= | sort; grep -E "
                                       "\"^Sig(Blk|Ign)\" /proc/self/status'\n"
                                       "ulimit -S -n 200; trap '' USR1\n"
                                       "sh -c \"$look\" >\"$1.alone\"\n"
                                       "\"$0\" record -q -o /dev/fd/7 --stream-fd 8 --control-fd 9 sh -c "
                                       "\"$look\" 7>\"$1\" 8>\"$1.live\" 9</dev/null"
                                       " | diff \"$1.alone\" - && cmp \"$1\" \"$1.live\"");

  g_assert_cmpstr (run.out, ==, "");
  g_assert_cmpint (run.status, ==, 0);
}

static void
test_standard_output (void)
{
  g_auto (RsTestRun) run = run_script ("\"$0\" record -o - \"$2\" 0 0 50 | cat >\"$1\"");
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());

  g_assert_cmpstr (run.err, ==, "ok\n");
  g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "burn_in_main"), >, 25);
}

static void
test_default_name_spares_old_files (void)
{
  g_auto (RsTestRun) run =
      run_script ("cd \"${1%/*}\" && \"$0\" record true && \"$0\" record true && stat -c '%a %n' true*");

  g_assert_cmpstr (run.out, ==, "600 true-2.ringside\n600 true.ringside\n");
}

static void
test_stop (gconstpointer signal)
{
  RsTestChild child = rs_test_start_recording (rs_test_program ("phases"));
  g_autoptr (RsProfile) profile = NULL;
  char byte;

  rs_test_child_expect_ok (&child);
  kill (child.pid, GPOINTER_TO_INT (signal));
  g_assert_cmpint (read (child.output, &byte, 1), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 128 + GPOINTER_TO_INT (signal));
  profile = rs_test_load (rs_test_output ());
  g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "first_phase"), >, 60);
}

static void
test_killed_collector (void)
{
  RsTestChild child = rs_test_start_recording (rs_test_program ("phases"));
  g_autoptr (RsProfile) profile = NULL;

  rs_test_child_expect_ok (&child);
  rs_profile_unref (rs_test_await_stack (rs_test_output (), "wait_for_input"));
  kill (child.pid, SIGKILL);
  rs_test_send (child.input, "\n");
  rs_test_child_expect_ok (&child);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 128 + SIGKILL);

  profile = rs_test_load (rs_test_output ());
  g_assert_cmpuint (profile->warnings.rows.length, ==, 1);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "first_phase"), >, 60);
}

static void
test_full_disk (void)
{
  g_auto (RsTestRun) run = run_script ("\"$0\" record -o /dev/full \"$2\" 0 0 100");

  g_assert_cmpint (run.status, ==, 125);
  g_assert_cmpstr (run.out, ==, "ok\n");
  g_assert_nonnull (strstr (run.err, "No space left"));

  assert_fails ("ulimit -f 16; \"$0\" record -o \"$1\" sh -c 'sleep 0.3; \"$0\" 500 0 50' \"$2\"", 125,
                "too large");
  rs_profile_unref (rs_test_load (rs_test_output ()));
}

static void
test_lost_viewer (void)
{
  G_GNUC_UNUSED g_auto (RsTestRun) run =
      run_script ("\"$0\" record -o \"$1\" --stream-fd 3 \"$2\" 0 0 200 3>&1 >&2 | true");
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());

  g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "burn_in_main"), >, 150);
}

static void
test_yama_is_named (void)
{
  g_autofree char *scope = NULL;

  if (geteuid () == 0 || !g_file_get_contents ("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL)
      || *scope == '0')
    {
      g_test_skip ("Yama does not restrict this user");
      return;
    }
  assert_fails (
      "yes >/dev/null & trap 'kill $!' EXIT; \"$0\" record -o \"$1\" --sampler ptrace --duration 1s --pid $!",
      125, "kernel.yama.ptrace_scope at 0");
}

static void
test_attach (gconstpointer forbidden)
{
  RsTestChild program = rs_test_child_start (rs_test_program ("phases"));
  g_autofree char *pid = g_strdup_printf ("--pid=%d", program.pid);
  const char *argv[] = { rs_test_program ("forbid"),
                         "perf",
                         g_getenv ("RINGSIDE_TEST_COMMAND"),
                         "record",
                         "-o",
                         rs_test_output (),
                         pid,
                         NULL };
  g_autoptr (RsProfile) profile = NULL;
  RsTestChild collector;

  rs_test_child_expect_ok (&program);
  collector = rs_test_child_startv (argv + (forbidden != NULL ? 0 : 2));
  rs_profile_unref (rs_test_await_stack (rs_test_output (), "main wait_for_input"));
  rs_test_send (program.input, "\n");
  rs_test_child_expect_ok (&program);
  kill (collector.pid, SIGINT);
  g_assert_cmpint (rs_test_child_finish (&collector), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&program), ==, 0);

  profile = rs_test_load (rs_test_output ());
  g_assert_cmpfloat_with_epsilon (rs_test_cpu_ms (profile, ""), 100, 10 + rs_test_get_slack_ms ());
  g_assert_cmpint (profile->processes[0]->end_ns, ==, RS_NO_TIME);
  if (!rs_test_skip_if_emulated ())
    g_assert_cmpfloat (rs_test_cpu_ms (profile, "main second_phase"), >, 40);
}

/* Returns once the commands before it have been obeyed. */
static RsProfile *
take_snapshot (RsTestChild *child, const char *name, const char *awaited)
{
  const char *path = rs_test_scratch_path (name);
  g_autofree char *command = g_strconcat ("snapshot ", path, "\n", NULL);

  rs_test_send (child->control, command);
  return rs_test_await_stack (path, awaited);
}

static void
test_control (void)
{
  RsTestChild child = rs_test_start_recording ("--control-fd=3", rs_test_program ("phases"));
  g_autoptr (RsProfile) profile = NULL;

  rs_test_child_expect_ok (&child);
  rs_test_send (child.control, "mark half way\r\npause\n");
  rs_profile_unref (take_snapshot (&child, "a snapshot.ringside", "first_phase"));
  rs_test_send (child.input, "\n");
  rs_test_child_expect_ok (&child);
  rs_test_send (child.control, "resume\n");
  rs_profile_unref (take_snapshot (&child, "another.ringside", "first_phase"));
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);

  profile = rs_test_load (rs_test_output ());
  g_assert_cmpfloat_with_epsilon (rs_test_cpu_ms (profile, ""), 100, 20 + rs_test_get_slack_ms ());
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "second_phase"), ==, 0);
  g_assert_true (has_gap (profile, RS_GAP_PAUSED));
  g_assert_cmpuint (rs_profile_find_string (profile, "half way"), !=, RS_NONE);
}

static void
test_flight_recorder (void)
{
  RsTestChild child = rs_test_start_recording ("--keep-last=300ms", rs_test_program ("phases"));
  g_autoptr (RsProfile) snapshot = NULL;
  g_autoptr (RsProfile) profile = NULL;
  RsRange range;

  rs_test_child_expect_ok (&child);
  g_usleep (600 * G_TIME_SPAN_MILLISECOND);
  kill (child.pid, SIGUSR1);
  snapshot = rs_test_await_stack (rs_test_scratch_path ("out-2.ringside"), "wait_for_input");
  g_assert_cmpfloat (rs_test_cpu_ms (snapshot, "first_phase"), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);

  profile = rs_test_load (rs_test_output ());
  range = rs_profile_get_range (profile);
  g_assert_cmpint (range.end_ns - range.start_ns, <=, 300 * RS_NS_PER_MS);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "_start main second_phase"), >, 0);
  g_assert_true (has_gap (profile, RS_GAP_OVERWRITTEN));
  for (guint32 i = 0; i < snapshot->n_counters; i++)
    if (snapshot->counters[i]->flags & RS_COUNTER_ACCUMULATED)
      g_assert_cmpfloat (snapshot->counters[i]->samples.delta[0], >, 500e3);
}

static void
test_delay_and_duration (void)
{
  RsTestChild child =
      rs_test_start_recording ("--delay=200ms", "--duration=300ms", rs_test_program ("phases"));
  g_autoptr (RsProfile) profile = NULL;

  rs_test_child_expect_ok (&child);
  while (profile == NULL || profile->meta.end_ns == RS_NO_TIME)
    {
      g_usleep (50 * G_TIME_SPAN_MILLISECOND);
      g_clear_pointer (&profile, rs_profile_unref);
      profile = rs_test_await_stack (rs_test_output (), "main");
    }
  g_assert_cmpint (profile->threads[0]->samples.time_ns[0], >=, 200 * RS_NS_PER_MS);
  g_assert_cmpint (profile->meta.end_ns, >=, 500 * RS_NS_PER_MS);
  rs_test_send (child.input, "\n");
  rs_test_child_expect_ok (&child);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);
}

static void
test_filters (void)
{
  g_autoptr (RsProfile) threads = rs_test_record_holders ("--thread=*HOLDER");
  g_autoptr (RsProfile) processes = rs_test_record (
      "--process=many*", "sh", "-c", "sleep 0.05; \"$0\" 0 0 50; exit", rs_test_program ("many_threads"));

  g_assert_cmpuint (threads->n_threads, ==, 3);
  g_assert_cmpfloat (rs_test_sum_ms (threads, "hold_mutex", RS_STATE_SLEEP), >, 75);
  g_assert_cmpuint (processes->n_processes, ==, 1);
  g_assert_cmpfloat (rs_test_cpu_ms (processes, "burn_in_main"), >, 25);
}

static void
test_few_descriptors (void)
{
  g_auto (RsTestRun) run = run_script ("ulimit -n 64; \"$0\" record -r 2000 -o \"$1\" \"$2\" 0 100 100");
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());

  g_assert_cmpint (run.status, ==, 0);
  g_assert_cmpuint (profile->n_threads, ==, 101);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "burn_in_main"), >, 60);
  g_assert_null (strstr (run.err, "could not be sampled"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/record/refusals", test_refusals);
  g_test_add_func ("/record/program-inherits-nothing-of-ours", test_program_inherits_nothing_of_ours);
  g_test_add_func ("/record/standard-output", test_standard_output);
  g_test_add_func ("/record/default-name-spares-old-files", test_default_name_spares_old_files);
  g_test_add_data_func ("/record/interrupt", GINT_TO_POINTER (SIGINT), test_stop);
  g_test_add_data_func ("/record/terminate", GINT_TO_POINTER (SIGTERM), test_stop);
  g_test_add_func ("/record/killed-collector", test_killed_collector);
  g_test_add_func ("/record/full-disk", test_full_disk);
  g_test_add_func ("/record/lost-viewer", test_lost_viewer);
  g_test_add_func ("/record/yama-is-named", test_yama_is_named);
  g_test_add_data_func ("/record/attach", NULL, test_attach);
  g_test_add_data_func ("/record/attach-without-perf", "perf", test_attach);
  g_test_add_func ("/record/control", test_control);
  g_test_add_func ("/record/flight-recorder", test_flight_recorder);
  g_test_add_func ("/record/delay-and-duration", test_delay_and_duration);
  g_test_add_func ("/record/filters", test_filters);
  g_test_add_func ("/record/few-descriptors", test_few_descriptors);
  return g_test_run ();
}
