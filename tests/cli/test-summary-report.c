/* The summary of a real recording names a stall and who caused it. */
#include "rs-test-command.h"

#include <string.h>

static void
check_summary (const char *path)
{
  g_auto (RsTestRun) report = rs_test_ringside ("report", path);
  g_autoptr (GRegex) pattern =
      g_regex_new ("Longest stalls\n *([0-9.]+) (m?s)  frame-loop waited for a lock in main › draw_frame\n"
                   " *Held by thread loader \\([0-9]+\\), asleep in run_loader › load_level",
                   0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *number = NULL, *unit = NULL;

  g_test_message ("%s", report.out);
  g_assert_cmpint (report.status, ==, 0);
  g_assert_true (g_regex_match (pattern, report.out, 0, &match));
  number = g_match_info_fetch (match, 1);
  unit = g_match_info_fetch (match, 2);
  /* On a busy machine the frame loop may reach the lock late, or leave it late. */
  g_assert_cmpfloat (g_ascii_strtod (number, NULL) * (*unit == 's' ? 1000 : 1), >, 250);
  g_assert_null (strstr (report.out, "idler waited"));
  g_assert_null (strstr (report.out, "loader slept"));
}

static void
test_mutex (void)
{
  const char *capture = rs_test_scratch_path ("frames.ringside"),
             *json = rs_test_scratch_path ("frames.json");
  g_auto (RsTestRun) record = rs_test_ringside (
      "record", "-o", capture, "--", g_test_get_filename (G_TEST_BUILT, "cli", "frame-loop", NULL));
  g_auto (RsTestRun) convert = rs_test_ringside ("convert", capture, json);

  g_assert_cmpint (record.status, ==, 0);
  g_assert_cmpint (convert.status, ==, 0);
  check_summary (capture);
  check_summary (json);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/summary/mutex", test_mutex);
  return g_test_run ();
}
