/* Which processes, signals and files belong to a recording. */
#include "recording.h"

static void
test_signals_to_own_group (void)
{
  const char *script = "trap : HUP TERM USR1 USR2 ALRM\n"
                       "for s in HUP TERM USR1 USR2 ALRM; do kill -$s 0; done; sleep 0.6\n"
                       "kill -HUP 0; kill -TERM 0; \"$0\" 0 0 100";
  RsTestChild child = rs_test_start_recording ("sh", "-c", script, rs_test_program ("many_threads"));
  g_autoptr (RsProfile) profile = NULL;

  rs_test_child_expect_ok (&child);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);
  profile = rs_test_load (rs_test_output ());
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "burn_in_main"), >, 50);
  g_assert_false (g_file_test (rs_test_scratch_path ("out-2.ringside"), G_FILE_TEST_EXISTS));
}

static void
test_raw_exec (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_record (rs_test_program ("raw_exec"), rs_test_program ("many_threads"), "0", "0", "300");

  g_assert_cmpstr (rs_profile_get_string (profile, profile->processes[0]->name), ==, "many_threads");
  g_assert_cmpfloat_with_epsilon (rs_test_cpu_ms (profile, ""), 300, 30 + rs_test_get_slack_ms ());
}

static void
test_daemon_is_followed (void)
{
  g_auto (RsTestRun) run = rs_test_ringside ("record", "-o", rs_test_output (), "sh", "-c",
                                             "setsid \"$0\" 0 0 200 &", rs_test_program ("many_threads"));
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());

  g_assert_cmpint (run.status, ==, 0);
  g_assert_nonnull (strstr (run.err, "into the background"));
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "main burn_in_main"), >, 150);
}

static void
test_child_that_ends_at_once_is_no_daemon (void)
{
  g_auto (RsTestRun) run = rs_test_ringside ("record", "-o", rs_test_output (), "sh", "-c", "sleep 0.005 &");

  g_assert_cmpint (run.status, ==, 0);
  g_assert_null (strstr (run.err, "background"));
}

static void
test_stop_leaves_daemon_running (void)
{
  RsTestChild child =
      rs_test_start_recording ("sh", "-c", "exec 4<&0; \"$0\" <&4 &", rs_test_program ("phases"));

  rs_test_child_expect_ok (&child);
  kill (child.pid, SIGTERM);
  for (gint64 end_ns = RS_NO_TIME; end_ns == RS_NO_TIME;)
    {
      g_autoptr (RsProfile) profile = rs_test_await_stack (rs_test_output (), "first_phase");

      end_ns = profile->meta.end_ns;
    }
  rs_test_send (child.input, "\n");
  rs_test_child_expect_ok (&child);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);
}

static void
test_survivor_is_named (void)
{
  RsTestChild child = rs_test_start_recording ("sh", "-c", "exec 4<&0; cat <&4 & \"$0\" 0 0 150",
                                               rs_test_program ("many_threads"));
  g_autoptr (RsProfile) profile = NULL;
  int input = dup (child.input);

  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);
  close (input);
  profile = rs_test_load (rs_test_output ());
  g_assert_true (rs_test_has_warning (profile, "“cat” (process"));
}

static void
test_second_recording_is_refused (void)
{
  RsTestChild first = rs_test_start_recording (rs_test_program ("phases"));
  g_autoptr (RsProfile) profile = NULL;
  g_auto (RsTestRun) second = { 0 }, conversion = { 0 };

  rs_test_child_expect_ok (&first);
  second = rs_test_ringside ("record", "-o", rs_test_output (), "echo", "ran");
  g_assert_cmpint (second.status, ==, 125);
  g_assert_cmpstr (second.out, ==, "");
  g_assert_nonnull (strstr (second.err, "Another recording"));
  conversion = rs_test_ringside (
      "convert", g_test_get_filename (G_TEST_DIST, "formats", "version-1.ringside", NULL), rs_test_output ());
  g_assert_cmpint (conversion.status, ==, 1);
  g_assert_nonnull (strstr (conversion.err, "A recording is writing"));
  g_assert_cmpint (rs_test_child_finish (&first), ==, 0);
  profile = rs_test_load (rs_test_output ());
  g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "first_phase"), >, 60);
}

/* Within it, the holder's id is one that belongs to some other thread outside. */
static void
test_ids_of_another_namespace (void)
{
  g_auto (RsTestRun) probe = rs_test_run ((const char *[]){ "unshare", "-Upf", "true", NULL });
  g_autoptr (RsProfile) profile = NULL;
  RsTestChild child;
  guint n_holders = 0;

  if (probe.status != 0)
    {
      g_test_skip ("This system refuses namespaces");
      return;
    }
  child = rs_test_start_recording ("unshare", "-Ucpf", rs_test_program ("holders"));
  rs_profile_unref (rs_test_await_stack (rs_test_output (), "hold_start"));
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);

  profile = rs_test_load (rs_test_output ());
  g_assert_true (rs_test_has_warning (profile, "another pid namespace"));
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    for (guint32 row = 0; row < profile->threads[i]->markers.rows.length; row++)
      {
        guint32 field = rs_thread_find_marker_field (profile->threads[i], row,
                                                     rs_profile_find_string (profile, "holderTid"));
        g_autofree char *tid =
            field != RS_NONE ? g_strdup_printf ("%d", (int) profile->threads[i]->fields.value[field].integer)
                             : NULL;

        g_assert_true (tid == NULL || rs_profile_find_string (profile, tid) != RS_NONE);
        n_holders += tid != NULL;
      }
  g_assert_cmpuint (n_holders, >=, 3);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/ownership/signals-to-own-group", test_signals_to_own_group);
  g_test_add_func ("/ownership/raw-exec", test_raw_exec);
  g_test_add_func ("/ownership/daemon-is-followed", test_daemon_is_followed);
  g_test_add_func ("/ownership/child-that-ends-at-once-is-no-daemon",
                   test_child_that_ends_at_once_is_no_daemon);
  g_test_add_func ("/ownership/stop-leaves-daemon-running", test_stop_leaves_daemon_running);
  g_test_add_func ("/ownership/survivor-is-named", test_survivor_is_named);
  g_test_add_func ("/ownership/second-recording-is-refused", test_second_recording_is_refused);
  g_test_add_func ("/ownership/ids-of-another-namespace", test_ids_of_another_namespace);
  return g_test_run ();
}
