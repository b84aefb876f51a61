/* Records each program of tests/programs/cases.json: it must run as it does alone, and its stacks must hold
 * the times that it is known to take. */
#include <json-glib/json-glib.h>

#include "recording.h"

#define TOLERANCE 0.25
/* Where starting a thread takes as long as its work. */
#define EMULATED_TOLERANCE 0.9
/* Sampling is statistical, so times that are off are judged once more, on the mean of this many runs with the
 * first among them. A disturbed program or a false frame fails at once. */
#define POOLED_RUNS 4

static RsTestRun
run_in_scratch (const char *script, const char *const *words)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) argv = NULL;
  g_autofree char *sources = g_strconcat ("SRC=", g_test_get_filename (G_TEST_DIST, "programs", NULL), NULL);

  g_strv_builder_add_many (builder, "env", "-C", rs_test_scratch_path ("."), sources, "sh", "-c", script,
                           "sh", NULL);
  g_strv_builder_addv (builder, (const char **) words);
  argv = g_strv_builder_end (builder);
  return rs_test_run ((const char *const *) argv);
}

static GStrv
get_strings (JsonObject *object, const char *member)
{
  JsonArray *array =
      json_object_has_member (object, member) ? json_object_get_array_member (object, member) : NULL;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  for (guint i = 0; array != NULL && i < json_array_get_length (array); i++)
    g_strv_builder_add (builder, json_array_get_string_element (array, i));
  return g_strv_builder_end (builder);
}

static double
measure_ms (const RsProfile *profile, JsonObject *expected, GStrv false_frames)
{
  g_auto (GStrv) stack = get_strings (expected, "stack");
  g_autofree char *names = g_strjoinv (" ", stack);
  gboolean is_cpu = g_str_equal (json_object_get_string_member (expected, "kind"), "cpu");
  double ms = rs_test_sum_ms (profile, names, is_cpu ? RS_STATE_RUNNING : RS_N_STATES);

  for (GStrv frame = false_frames; *frame != NULL; frame++)
    {
      g_autofree char *above = g_strjoin (" ", *frame, stack[g_strv_length (stack) - 1], NULL);

      g_assert_cmpfloat (rs_test_sum_ms (profile, above, RS_N_STATES), ==, 0);
    }
  g_test_message ("%s: %.0f ms for %.0f", names, ms, json_object_get_double_member (expected, "ms"));
  return ms;
}

/* Adds to the total of each expectation. */
static void
record_once (JsonObject *test, double *totals_ms)
{
  g_auto (GStrv) words = get_strings (test, "run");
  g_auto (GStrv) false_frames = get_strings (test, "never");
  g_autofree char *forbid = g_shell_quote (rs_test_program ("forbid"));
  g_autofree char *script =
      g_strconcat (forbid, " perf \"$RINGSIDE_TEST_COMMAND\" record -o out.ringside -- \"$@\"", NULL);
  g_auto (RsTestRun) run = run_in_scratch (script, (const char *const *) words);
  JsonArray *expectations = json_object_get_array_member (test, "expect");
  g_autoptr (RsProfile) profile = NULL;

  if (run.status != json_object_get_int_member (test, "exit"))
    g_error ("It ended with status %d: %s", run.status, run.err);
  g_assert_cmpstr (run.out, ==, json_object_get_string_member (test, "stdout"));
  profile = rs_test_load (rs_test_output ());
  rs_test_assert_tiled (profile);
  g_assert_cmpuint (profile->meta.lost_records, ==, 0);
  for (guint i = 0; i < json_array_get_length (expectations); i++)
    totals_ms[i] += measure_ms (profile, json_array_get_object_element (expectations, i), false_frames);
}

static gboolean
are_as_expected (JsonArray *expectations, const double *totals_ms, guint n_runs)
{
  for (guint i = 0; i < json_array_get_length (expectations); i++)
    {
      double true_ms = json_object_get_double_member (json_array_get_object_element (expectations, i), "ms");

      if (ABS (totals_ms[i] / n_runs - true_ms)
          > (rs_test_is_emulated () ? EMULATED_TOLERANCE : TOLERANCE) * true_ms)
        return FALSE;
    }
  return TRUE;
}

static void
test_program (gconstpointer data)
{
  JsonObject *test = (JsonObject *) data;
  g_auto (GStrv) commands = get_strings (test, "build");
  g_autofree char *script = g_strjoinv (" && ", commands);
  g_auto (RsTestRun) build = run_in_scratch (script, (const char *[]){ NULL });
  JsonArray *expectations = json_object_get_array_member (test, "expect");
  g_autofree double *totals_ms = g_new0 (double, json_array_get_length (expectations));

  if (build.status != 0)
    g_error ("%s", build.err);
  record_once (test, totals_ms);
  if (are_as_expected (expectations, totals_ms, 1))
    return;
  for (guint run = 1; run < POOLED_RUNS; run++)
    record_once (test, totals_ms);
  g_assert_true (are_as_expected (expectations, totals_ms, POOLED_RUNS));
}

int
main (int argc, char **argv)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autofree char *path = NULL;
  JsonArray *tests;

  g_test_init (&argc, &argv, NULL);
  path = g_test_build_filename (G_TEST_DIST, "programs", "cases.json", NULL);
  g_assert_true (json_parser_load_from_file (parser, path, NULL));
  tests = json_node_get_array (json_parser_get_root (parser));
  for (guint i = 0; i < json_array_get_length (tests); i++)
    {
      JsonObject *test = json_array_get_object_element (tests, i);
      g_autofree char *name = g_strconcat ("/known/", json_object_get_string_member (test, "name"), NULL);

      g_test_add_data_func (name, test, test_program);
    }
  return g_test_run ();
}
