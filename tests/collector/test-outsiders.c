/* Programs that libringside cannot enter, and systems that refuse the other samplers. */
#include <stdio.h>

#include "model/profile/rs-placeholders.h"
#include "recording.h"

static double
sum_incomplete_ms (const RsProfile *profile)
{
  const RsPlaceholderUse *use = rs_profile_get_placeholder (profile, RS_PLACEHOLDER_INCOMPLETE);
  gint64 total_ns = 0;

  for (RsThreadIndex i = 0; use != NULL && i < profile->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;

      for (guint32 row = 0; row < samples->rows.length; row++)
        if (samples->stack[row] != RS_NONE && use->stacks[samples->stack[row]])
          total_ns += samples->wall_ns[row];
    }
  return (double) total_ns / RS_NS_PER_MS;
}

static void
check_musl (RsProfile *profile)
{
  double sampled_ms = rs_test_cpu_ms (profile, "work");

  g_assert_cmpfloat (sampled_ms, >, 150);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "work sort_words compare")
                         + rs_test_cpu_ms (profile, "work sort_words snprintf"),
                     >, 0);
  g_assert_cmpfloat (sum_incomplete_ms (profile), <, sampled_ms / 20);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "_start main work usleep", RS_STATE_SLEEP), >, 0);
  rs_profile_unref (profile);
}

static void
test_musl (gconstpointer name)
{
  const char *program = rs_test_program (name);

  if (!g_file_test (program, G_FILE_TEST_EXISTS))
    {
      g_test_skip ("musl-gcc is not installed");
      return;
    }
  check_musl (rs_test_record (program));
  check_musl (rs_test_record_without_perf (program));
}

static void
test_32_bits (void)
{
  const char *program = rs_test_program ("thirty_two_bits");
  g_auto (RsTestRun) alone = rs_test_run ((const char *[]){ "sh", "-c", "\"$0\"", program, NULL });
  g_auto (RsTestRun) report = { 0 };
  g_autoptr (RsProfile) profile = NULL;

  if (alone.status != 0)
    {
      g_test_skip ("32-bit x86 programs do not run here");
      return;
    }
  profile = rs_test_record ("sh", "-c", "\"$0\"; sleep 0", program);
  report = rs_test_ringside ("report", rs_test_output ());
  g_assert_true (rs_test_has_warning (profile, "no stacks, because it is a 32-bit program"));
  g_assert_null (strstr (report.out, "unwind tables"));
  g_assert_null (strstr (report.out, "perf map"));
}

/* The shell waits for its input, so the recording cannot have ended. */
static void
test_refusal_is_said_at_once (void)
{
  RsTestChild child = rs_test_child_start (
      "sh", "-c", "ASAN_OPTIONS=detect_leaks=0 exec \"$@\" 2>&1", "sh", rs_test_program ("forbid"), "both",
      g_getenv ("RINGSIDE_TEST_COMMAND"), "record", "-o", rs_test_output (), "sh", "-c",
      "\"$0\" 0 0 200 >/dev/null; read -r line", rs_test_program ("many_threads_static"));
  FILE *output = fdopen (dup (child.output), "r");
  char first[1024], line[1024];

  g_assert_nonnull (fgets (first, sizeof first, output));
  g_assert_nonnull (strstr (first, "could not be sampled: perf events"));
  rs_test_send (child.input, "\n");
  while (fgets (line, sizeof line, output) != NULL)
    g_assert_cmpstr (line, !=, first);
  fclose (output);
  rs_test_child_finish (&child);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/outsiders/musl", "musl_workers", test_musl);
  g_test_add_data_func ("/outsiders/static-musl", "musl_workers_static", test_musl);
  g_test_add_func ("/outsiders/32-bits", test_32_bits);
  g_test_add_func ("/outsiders/refusal-is-said-at-once", test_refusal_is_said_at_once);
  return g_test_run ();
}
