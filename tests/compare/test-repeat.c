/* `record --repeat` and the gate of `diff`, run as a user runs them. */
#include <string.h>

#include "formats/rs-load.h"
#include "model/profile/rs-runs.h"
#include "model/stacks/rs-stack-weights.h"
#include "rs-test-command.h"

/* Runs @script with the command as $0, a path for a capture as $1, and one for a scratch file as $2. */
static RsTestRun
run_script (const char *script)
{
  return rs_test_run ((const char *[]){ "sh", "-c", script, g_getenv ("RINGSIDE_TEST_COMMAND"),
                                        rs_test_scratch_path ("p.ringside"), rs_test_scratch_path ("scratch"),
                                        NULL });
}

static RsProfile *
load (void)
{
  g_autoptr (GError) error = NULL;
  RsProfile *profile = rs_profile_load (rs_test_scratch_path ("p.ringside"), NULL, &error);

  g_assert_no_error (error);
  return profile;
}

static void
assert_script (const char *script, int status, const char *words)
{
  g_auto (RsTestRun) run = run_script (script);

  if (run.status != status || (strstr (run.out, words) == NULL && strstr (run.err, words) == NULL))
    g_error ("Expected status %d and “%s”, got %d:\n%s%s", status, words, run.status, run.out, run.err);
}

static void
assert_runs (const char *script, int status, const char *words, guint n_runs)
{
  g_autoptr (RsProfile) profile = NULL;

  assert_script (script, status, words);
  profile = load ();
  g_assert_cmpuint (rs_profile_get_runs (profile)->n_runs, ==, n_runs);
}

static void
test_runs_lie_end_to_end (void)
{
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (RsStackWeights) path = NULL;
  const RsRuns *runs;
  double elapsed_ns = 0;

  assert_script ("$0 record --repeat 3 -o - -- sleep 0.02 >$1", 0, "3 runs of");
  profile = load ();
  runs = rs_profile_get_runs (profile);
  g_assert_cmpuint (runs->n_runs, ==, 3);
  for (const RsRun *run = runs->runs; run < runs->runs + runs->n_runs; run++)
    {
      g_assert_cmpuint (run->n_threads, ==, 1);
      g_assert_cmpint (run->status, ==, 0);
      g_assert_cmpfloat (rs_run_get_elapsed (run), >=, 20 * RS_NS_PER_MS);
      elapsed_ns += rs_run_get_elapsed (run);
    }
  g_assert_cmpfloat (rs_profile_get_range (profile).end_ns, ==, elapsed_ns);
  path = rs_stack_weights_new (
      profile, &(RsScope){ (RsThreadIndex[]){ 0, 1, 2 }, 3, RS_RANGE_ALL, RS_WEIGHT_CRITICAL });
  g_assert_cmpfloat_with_epsilon (path->total, elapsed_ns, elapsed_ns / 100);
  assert_script ("$0 convert $1 $2.json && $0 diff $1 $2.json --fail-above 0", 0, "3 before, 3 after");
}

static void
test_input (void)
{
  assert_runs ("seq 100000 | $0 record --repeat 3 -o $1 -- wc -l", 0, "100000\n100000\n100000\n", 3);
  assert_runs ("seq 3 >$2; { read first; $0 record --repeat 2 -o $1 -- cat; } <$2", 0, "2\n3\n2\n3\n", 2);
  assert_runs ("yes | $0 record --repeat 2 -o $1 -- head -n 1", 0, "y\ny\n", 2);
}

static void
test_failing_runs (void)
{
  assert_runs ("$0 record --repeat 3 -o $1 -- sh -c 'exit 7'", 7, "3 runs", 3);
  assert_runs ("$0 record --repeat 5 -o $1 -- mkdir $2", 1, "Run 2 of 5 ended with status 1", 2);
  assert_runs ("$0 record --repeat 5 -o $1 -- sh -c 'kill -KILL $$'", 137, "Run 1 of 5", 1);
  /* The earlier file stays. */
  assert_runs ("$0 record --repeat 5 -o $1 -- ./no-such-program", 127, "Cannot run", 1);
  assert_script ("$0 record --repeat 5 -o $2/none/p -- echo ran | wc -c", 0, "0\n");
  assert_script ("$0 record --repeat 5 --allocations=exakt -o $1 -- true", 2, "neither");
}

static void
test_stopping (void)
{
  assert_runs (
      "$0 record --repeat 9 -o $1 -- sh -c 'echo >>$0; test $(wc -l <$0) -lt 3 || exec sleep 99' $2 & "
      "until test $(cat $2 | wc -l) = 3; do sleep 0.01; done; kill $!; wait $!",
      143, "stopped in run 3 of 9", 2);
  /* What the program sends to its own group is not for us. */
  assert_runs ("setsid -w $0 record --repeat 3 -o $1 -- sh -c 'trap \"\" TERM; kill 0'", 0, "3 runs", 3);
}

static void
test_gate (void)
{
  assert_script ("$0 record -q --repeat 3 -o $1 -- sleep 0.01 && $0 record -q -o $2 -- sleep 1", 0, "");
  assert_script ("$0 diff $1 $2 --fail-above 5%", 3, "Failed: “Elapsed time”");
  assert_script ("$0 diff $2 $1 --fail-above 5%", 0, "Passed: “Elapsed time”");
  assert_script ("$0 diff $1 $2 --format json", 0, "\"judged\":\"elapsed\"");
  assert_script ("$0 diff $1 $2 --format json --search sleep", 0, "\"judged\":\"critical\"");
  assert_script ("$0 diff $1 $2 --format json --range ..9ms", 0, "\"judged\":\"cpu\"");
  assert_script ("$0 diff $1 $2 --format json --weight wall", 0, "\"judged\":\"wall\"");
  assert_script ("$0 diff $1 $2 --search no_such_function", 2, "matches nothing");
  assert_script ("$0 diff $1 $2 -o $2.both >/dev/null; $0 diff $2.both --fail-above 5%", 3,
                 "3 before, 1 after");
  assert_script ("$0 diff $1 $2.both", 1, "one side of another");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/repeat/runs-lie-end-to-end", test_runs_lie_end_to_end);
  g_test_add_func ("/repeat/input", test_input);
  g_test_add_func ("/repeat/failing-runs", test_failing_runs);
  g_test_add_func ("/repeat/stopping", test_stopping);
  g_test_add_func ("/repeat/gate", test_gate);
  return g_test_run ();
}
