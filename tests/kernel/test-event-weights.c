/* record --event, on a program whose page faults are known. */
#include <math.h>

#include "../collector/recording.h"
#include "collector/options/rs-event-kinds.h"
#include "collector/sampling/rs-perf-event.h"
#include "model/profile/rs-placeholders.h"
#include "model/profile/rs-weight.h"

/* What the loader, libc and libringside add to a process. */
#define SLACK_FAULTS 1000

static const char *
get_program (void)
{
  return g_test_get_filename (G_TEST_BUILT, "kernel", "faults", NULL);
}

/* Over the stacks that have @names; over all for NULL. It takes the profile to have one event. */
static double
sum_events (const RsProfile *profile, const char *names)
{
  double sum = 0;

  for (guint i = 0; i < profile->n_threads; i++)
    {
      const RsAmountTable *amounts = &profile->threads[i]->amounts;

      for (guint32 row = 0; row < amounts->rows.length; row++)
        if (names == NULL || rs_test_stack_has (profile, amounts->stack[row], names))
          sum += amounts->value[row];
    }
  return sum;
}

static void
assert_total (const RsProfile *profile, double n_faults, guint n_processes)
{
  g_assert_cmpstr (rs_weight_get_name (profile, RS_N_BUILTIN_WEIGHTS), ==, "page-faults");
  g_assert_cmpfloat (sum_events (profile, NULL), >=, n_faults);
  g_assert_cmpfloat (sum_events (profile, NULL), <, n_faults + n_processes * SLACK_FAULTS);
}

static void
test_sampled (void)
{
  g_autoptr (RsProfile) profile = NULL;

  if (!rs_perf_events_are_allowed ())
    {
      g_test_skip ("perf events are refused");
      return;
    }
  profile = rs_test_record ("--event=page-faults", get_program (), "family", "20000");
  assert_total (profile, 80000, 2);
  g_assert_cmpfloat_with_epsilon (sum_events (profile, "main touch_much"), 60000, 12000);
  g_assert_cmpfloat_with_epsilon (sum_events (profile, "touch_little"), 20000, 6000);
}

static void
test_estimated (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_record_without_perf ("--event=page-faults", get_program (), "phases", "40000");

  assert_total (profile, 160000, 1);
#ifdef __x86_64__
  if (rs_test_is_emulated ())
    {
      g_test_skip ("QEMU does not set the flag that tells that a signal came in a fault");
      return;
    }
#endif
  g_assert_cmpfloat (sum_events (profile, RS_ESTIMATED_LABEL " touch_much"), >, 80000);
  g_assert_cmpfloat (sum_events (profile, "touch_much"), ==,
                     sum_events (profile, RS_ESTIMATED_LABEL " touch_much"));
  /* It takes most of the time, and touches no page. */
  g_assert_cmpfloat (sum_events (profile, "compute"), <, 16000);
}

static void
test_counters (void)
{
  g_auto (RsTestRun) run =
      rs_test_ringside ("record", "-o", rs_test_output (), "--event=cycles", "echo", "ran");
  g_autoptr (RsProfile) profile = NULL;

  if (rs_machine_has_counters () && run.status == 0)
    {
      profile = rs_test_load (rs_test_output ());
      g_assert_cmpfloat (sum_events (profile, NULL), >, 10000);
      return;
    }
  g_assert_cmpint (run.status, !=, 0);
  g_assert_cmpstr (run.out, ==, "");
  g_assert_nonnull (strstr (run.err, rs_machine_has_counters () ? "Cannot sample cycles" : "no counter"));
  g_assert_false (g_file_test (rs_test_output (), G_FILE_TEST_EXISTS));
}

static void
test_unknown (void)
{
  g_auto (RsTestRun) run = rs_test_ringside ("record", "-o", rs_test_output (), "--event=faults", "true");

  g_assert_cmpint (run.status, !=, 0);
  g_assert_nonnull (strstr (run.err, "one of page-faults"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/event-weights/sampled", test_sampled);
  g_test_add_func ("/event-weights/estimated", test_estimated);
  g_test_add_func ("/event-weights/counters", test_counters);
  g_test_add_func ("/event-weights/unknown", test_unknown);
  return g_test_run ();
}
