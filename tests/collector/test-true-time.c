/* Time that the collector did not see is never given to a wait or to the run. */
#include <sys/wait.h>

#include "recorder/protocol/rs-arch.h"
#include "recording.h"

#define HELD_MS 900

static double
get_longest_marker_ms (const RsProfile *profile, const char *stack)
{
  const RsMarkerTable *markers = &profile->threads[0]->markers;
  gint64 longest_ns = 0;

  for (guint32 row = 0; row < markers->rows.length; row++)
    if (rs_test_stack_has (profile, markers->stack[row], stack))
      longest_ns = MAX (longest_ns, markers->end_ns[row] - markers->start_ns[row]);
  return (double) longest_ns / RS_NS_PER_MS;
}

/* The program ends while the collector is stopped. */
static void
test_stopped_collector (gconstpointer hidden)
{
  RsTestChild child = rs_test_start_recording (rs_test_program ("naps"), hidden);
  gint64 start_us = g_get_monotonic_time (), run_us;
  g_autoptr (RsProfile) profile = NULL;

  rs_test_child_expect_ok (&child);
  g_usleep (100 * G_TIME_SPAN_MILLISECOND);
  kill (child.pid, SIGSTOP);
  rs_test_child_expect_ok (&child);
  run_us = g_get_monotonic_time () - start_us;
  g_usleep (HELD_MS * G_TIME_SPAN_MILLISECOND);
  kill (child.pid, SIGCONT);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);

  profile = rs_test_load (rs_test_output ());
  rs_test_assert_tiled (profile);
  g_assert_cmpfloat (get_longest_marker_ms (profile, "nap"), <, 100);
  if (hidden != NULL)
    g_assert_cmpfloat (rs_test_sum_ms (profile, "[unsampled]", RS_STATE_BLOCKED), >, 150);
  else
    g_assert_cmpfloat (rs_test_sum_ms (profile, "nap", RS_STATE_SLEEP), >, 440);
  g_assert_cmpint (profile->meta.end_ns, >, 450 * RS_NS_PER_MS);
  g_assert_cmpint (profile->meta.end_ns, <, run_us * RS_NS_PER_US + 50 * RS_NS_PER_MS);
}

/* As Ctrl+Z and fg do it. */
static void
test_suspended_job (void)
{
  RsTestChild child = rs_test_start_recording (rs_test_program ("naps"));
  g_autoptr (RsProfile) profile = NULL;
  int status;

  rs_test_child_expect_ok (&child);
  kill (-child.pid, SIGTSTP);
  g_assert_cmpint (waitpid (child.pid, &status, WUNTRACED), ==, child.pid);
  g_assert_true (WIFSTOPPED (status));
  g_usleep (HELD_MS * G_TIME_SPAN_MILLISECOND);
  kill (-child.pid, SIGCONT);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);

  profile = rs_test_load (rs_test_output ());
  rs_test_assert_tiled (profile);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "main", RS_STATE_STOPPED), >=, HELD_MS);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "", RS_STATE_SLEEP), <, 600);
}

/* Newer C libraries have private functions below the one that the program calls. */
static void
assert_first_wait_is_in (const RsProfile *profile, const char *function)
{
  RsStackIndex stack = profile->threads[0]->waits.stack[0];
  RsFuncIndex func = rs_profile_get_stack_func (profile, stack);

  /* On ARM64 that one jumps to them, and so is not on the stack. */
  if (!RS_HAS_LINK_REGISTER || !(profile->funcs.flags[func] & RS_FUNC_UNNAMED))
    g_assert_cmpstr (rs_profile_get_func_name (profile, func), ==, function);
}

static void
test_attached_to_short_lived_work (void)
{
  RsTestChild program = rs_test_child_start (rs_test_program ("forking_server"));
  g_autofree char *target = g_strdup_printf ("--pid=%d", program.pid);
  g_autoptr (RsProfile) profile = NULL;
  RsTestChild collector;
  char true_ms[8] = "";

  rs_test_child_expect_ok (&program);
  collector = rs_test_start_recording (target);
  rs_profile_unref (rs_test_await_stack (rs_test_output (), "wait_for_input"));
  rs_test_send (program.input, "\n");
  g_assert_cmpint (read (program.output, true_ms, 7), ==, 7);
  kill (collector.pid, SIGINT);
  g_assert_cmpint (rs_test_child_finish (&collector), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&program), ==, 0);

  profile = rs_test_load (rs_test_output ());
  g_assert_cmpfloat_with_epsilon (rs_test_cpu_ms (profile, ""), g_ascii_strtod (true_ms, NULL), 50);
  assert_first_wait_is_in (profile, "read");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/true-time/stopped-collector", "hidden", test_stopped_collector);
  g_test_add_data_func ("/true-time/stopped-collector-timed", NULL, test_stopped_collector);
  g_test_add_func ("/true-time/suspended-job", test_suspended_job);
  g_test_add_func ("/true-time/attached-to-short-lived-work", test_attached_to_short_lived_work);
  return g_test_run ();
}
