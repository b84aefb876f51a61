/* Records Python programs with the command. These tests are about names, not times. */
#include "interpreters.h"
#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-wait-targets.h"
#include "recording.h"

/* Of the 150 that each piece of work takes. On a busy machine much of it can go unsampled. */
#define LEAST_MS 15

#define record_work(python, work, ...)                                                                       \
  rs_test_record (__VA_ARGS__, "--", python, "-I", rs_test_script ("work.py"), work)

/* From 3.11 on a name tells where the function was defined. */
static double
sum_lambda_ms (const RsProfile *profile)
{
  return rs_test_cpu_ms (profile, "mixed <lambda> burn")
         + rs_test_cpu_ms (profile, "mixed mixed.<locals>.<lambda> burn");
}

static gboolean
shows (const RsProfile *profile, RsFrameFilter frames, const char *name)
{
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &(RsStackFilter){ .frames = frames });

  for (RsPathIndex i = 0; i < paths->n_paths; i++)
    if (g_str_equal (rs_call_paths_get_func_name (paths, paths->func[i]), name))
      return TRUE;
  return FALSE;
}

static void
check_mixed (const RsProfile *profile)
{
  g_assert_cmpfloat (sum_lambda_ms (profile), >, LEAST_MS);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "<module> mixed compress deflate"), >, LEAST_MS);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "<module> mixed rest", RS_N_STATES), >, LEAST_MS);
  g_assert_true (shows (profile, RS_FRAMES_MIXED, "deflate"));
  g_assert_false (shows (profile, RS_FRAMES_MIXED, "_PyEval_EvalFrameDefault"));
  g_assert_true (shows (profile, RS_FRAMES_ALL, "_PyEval_EvalFrameDefault"));
  g_assert_false (shows (profile, RS_FRAMES_JS, "deflate"));
}

static void
test_mixed (gconstpointer python)
{
  g_autoptr (RsProfile) profile = record_work (python, "mixed", "-q");

  check_mixed (profile);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "<module> mixed in_child burn"), >, LEAST_MS);
}

static void
test_ptrace (gconstpointer python)
{
  g_autoptr (RsProfile) profile = record_work (python, "mixed", "--sampler", "ptrace");

  check_mixed (profile);
}

static void
test_freed_code (gconstpointer python)
{
  g_autoptr (RsProfile) profile = record_work (python, "generated", "--sampler", "timer");

  g_assert_cmpuint (rs_test_count_made_functions (profile), >, 10);
}

static void
test_deep (gconstpointer python)
{
  g_autoptr (RsProfile) profile = record_work (python, "deep", "-q");
  g_autoptr (GString) names = g_string_new ("<module> deep");

  for (guint i = 0; i <= 900; i++)
    g_string_append (names, " recurse");
  g_assert_cmpfloat (rs_test_cpu_ms (profile, g_string_append (names, " burn")->str), >, LEAST_MS);
  g_assert_cmpuint (profile->meta.lost_records, ==, 0);
}

static gboolean
has_gil (const char *python)
{
  g_auto (RsTestRun) run = rs_test_run ((const char *[]){ python, "-VV", NULL });

  if (strstr (run.out, "free-threading") == NULL)
    return TRUE;
  g_test_skip ("This build has no GIL");
  return FALSE;
}

static void
test_gil (gconstpointer python)
{
  g_autoptr (RsProfile) profile = NULL;
  const char *first = "a long name for burner 0", *second = "a long name for burner 1";

  if (!has_gil (python))
    return;
  profile = record_work (python, "contend", "-q");
  g_assert_cmpuint (profile->n_threads, ==, 3);
  g_assert_cmpuint (rs_test_count_lock_waits (profile, "burn", RS_GIL_LABEL, first, second), >, 0);
  g_assert_cmpuint (rs_test_count_lock_waits (profile, "burn", RS_GIL_LABEL, first, first), ==, 0);
}

static void
test_garbage_collection (gconstpointer python)
{
  g_autoptr (RsProfile) profile = NULL;
  const RsSampleTable *samples;
  gint64 collecting_ns = 0;

  profile = record_work (python, "collect", "-q");
  samples = &profile->threads[0]->samples;
  for (guint32 row = 0; row < samples->rows.length; row++)
    if (rs_test_stack_has (profile, samples->stack[row], "collect"))
      {
        RsCategoryIndex category = rs_profile_get_stack_categories (profile)[samples->stack[row]];

        if (g_str_equal (rs_profile_get_string (profile, profile->categories.name[category]), "GC"))
          collecting_ns += samples->cpu_ns[row];
      }
  g_assert_cmpint (collecting_ns, >, LEAST_MS * RS_NS_PER_MS);
}

/* The script times its collections. They follow each other at once, from one place. */
static void
test_pauses (gconstpointer python)
{
  double timed_ms;
  g_autoptr (RsProfile) profile = rs_test_record_timed (
      (const char *[]){ python, "-I", rs_test_script ("work.py"), "pause", NULL }, &timed_ms);
  g_auto (RsTestRun) run = rs_test_run ((const char *[]){ python, "-V", NULL });
  gboolean is_exact = g_ascii_strtoull (run.out + strlen ("Python 3."), NULL, 10) >= 15;
  RsTestPauses pauses =
      rs_test_sum_pauses (profile, is_exact ? "Garbage collection" : "Garbage collection (estimated)",
                          "<module> pause", NULL, NULL);

  g_assert_cmpuint (pauses.count, ==, 3);
  g_assert_cmpfloat (pauses.total_ms, >, timed_ms / 2);
  g_assert_cmpfloat (pauses.total_ms, <, timed_ms * 1.5);
}

static void
test_perf_buffer (gconstpointer python)
{
  g_autoptr (RsProfile) profile = NULL;

  if (!rs_test_needs_perf_events ())
    return;
  profile = record_work (python, "mixed", "--sampler", "kernel");
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "[estimated] <module> mixed compress deflate"), >, 0);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "<module> mixed compress deflate"), ==,
                     rs_test_cpu_ms (profile, "[estimated] <module> mixed compress deflate"));
}

static void
test_allocations_and_crash (gconstpointer python)
{
  g_auto (RsTestRun) run = rs_test_ringside ("record", "--allocations", "-o", rs_test_output (), "--", python,
                                             "-I", rs_test_script ("work.py"), "crash");
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());

  g_assert_cmpint (run.status, ==, 128 + SIGSEGV);
  g_assert_true (rs_test_has_allocation (profile, "<module> crash allocate"));
  g_assert_true (rs_test_has_marker (profile, "Crash", "<module> crash string_at"));
}

static void
test_attach (gconstpointer python)
{
  RsTestChild server = rs_test_child_start (python, "-I", rs_test_script ("work.py"), "serve");
  g_autofree char *pid = g_strdup_printf ("%d", server.pid);
  g_autoptr (RsProfile) profile = NULL;
  RsTestChild recorder;

  rs_test_child_expect_ok (&server);
  recorder = rs_test_start_recording ("--pid", pid);
  rs_profile_unref (rs_test_await_stack (rs_test_output (), "<module> serve burn"));
  g_assert_cmpint (rs_test_child_finish (&server), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&recorder), ==, 0);
  profile = rs_test_load (rs_test_output ());
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "<module> serve burn"), >, 0);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "<module> serve", RS_STATE_POLL), >, 0);
}

/* No sampler serves it, since its child's end would interrupt it under ptrace. */
static void
test_attach_to_parent (gconstpointer python)
{
  RsTestChild server = rs_test_child_start (python, "-I", rs_test_script ("work.py"), "serve_with_child");
  g_autofree char *pid = g_strdup_printf ("%d", server.pid);
  g_autoptr (RsProfile) profile = NULL;

  rs_test_child_expect_ok (&server);
  profile = rs_test_record_without_perf ("--pid", pid, "--duration", "0.8");
  g_assert_cmpint (rs_test_child_finish (&server), ==, 0);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "[estimated] <module> serve burn"), >, 0);
}

static void
test_unknown_version (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_record (g_test_get_filename (G_TEST_BUILT, "runtimes", "python3.99", NULL));

  g_assert_cmpuint (profile->warnings.rows.length, ==, 1);
  g_assert_true (g_str_has_prefix (rs_profile_get_string (profile, profile->warnings.text[0]),
                                   "Python functions are not shown for “python3.99”"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  rs_test_add_for_each_python ("/python/mixed", test_mixed);
  rs_test_add_for_each_python ("/python/ptrace", test_ptrace);
  rs_test_add_for_each_python ("/python/freed-code", test_freed_code);
  rs_test_add_for_each_python ("/python/deep", test_deep);
  rs_test_add_for_each_python ("/python/gil", test_gil);
  rs_test_add_for_each_python ("/python/garbage-collection", test_garbage_collection);
  rs_test_add_for_each_python ("/python/pauses", test_pauses);
  rs_test_add_for_each_python ("/python/perf-buffer", test_perf_buffer);
  rs_test_add_for_each_python ("/python/allocations-and-crash", test_allocations_and_crash);
  rs_test_add_for_each_python ("/python/attach", test_attach);
  rs_test_add_for_each_python ("/python/attach-to-parent", test_attach_to_parent);
  g_test_add_func ("/python/unknown-version", test_unknown_version);
  return g_test_run ();
}
