/* Records JavaScript with the system's Node.js, and those that RINGSIDE_TEST_NODES lists with colons between.
 * The bounds only ask that a good part of a known time is found. */
#include "interpreters.h"
#include "model/stacks/rs-call-paths.h"
#include "recording.h"

#define SCRIPT rs_test_script ("work.js")

static gboolean
shows (const RsProfile *profile, RsFrameFilter frames, const char *prefix)
{
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &(RsStackFilter){ .frames = frames });

  for (RsPathIndex i = 0; i < paths->n_paths; i++)
    if (g_str_has_prefix (rs_call_paths_get_func_name (paths, paths->func[i]), prefix))
      return TRUE;
  return FALSE;
}

static void
check_mixed (const RsProfile *profile)
{
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "mixed größe burn"), >, 50);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "mixed compress zlibBufferSync"), >, 50);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "mixed rest", RS_N_STATES), >, 100);
  /* V8 interprets the first match, and an emulated machine has time for no other. */
  if (!rs_test_is_emulated ())
    g_assert_true (shows (profile, RS_FRAMES_JS, "[regular expression]"));
  g_assert_true (shows (profile, RS_FRAMES_ALL, "v8::"));
  g_assert_false (shows (profile, RS_FRAMES_MIXED, "v8::"));
  g_assert_true (shows (profile, RS_FRAMES_MIXED, "deflate"));
}

static void
test_mixed (gconstpointer node)
{
  g_autoptr (RsProfile) profile = rs_test_record_without_perf ("--", node, SCRIPT, "mixed");

  check_mixed (profile);
}

/* Generated code has no native frame of its own beside the script's. */
static void
test_scope (gconstpointer node)
{
  g_autofree char *preload = g_strconcat (
      "LD_PRELOAD=", g_test_get_filename (G_TEST_BUILT, "runtimes", "libopen-scope.so", NULL), NULL);
  g_autoptr (RsProfile) profile = rs_test_record ("--", "env", preload, node, SCRIPT, "deep");
  g_autoptr (GString) names = g_string_new ("open deep");

  for (guint i = 0; i <= 900; i++)
    g_string_append (names, " descend");
  g_assert_cmpfloat (rs_test_cpu_ms (profile, names->str), >, 50);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "burn _start"), ==, 0);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, g_string_append (names, " descend")->str), ==, 0);
}

static void
test_children_and_workers (gconstpointer node)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--", node, SCRIPT, "others");

  g_assert_cmpfloat (rs_test_cpu_ms (profile, "inChild burn"), >, 50);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "inWorker burn"), >, 50);
}

/* Whether some frame of that function and tier is at @line. Any other must be within the function. */
static gboolean
has_frame (const RsProfile *profile, const char *name, const char *tier, guint32 line, gboolean is_inlined)
{
  gboolean found = FALSE;

  for (RsFrameIndex i = 0; i < profile->frames.rows.length; i++)
    {
      RsFrame frame = rs_profile_get_frame (profile, i);
      RsFunc func = rs_profile_get_func (profile, frame.func);

      if (!(func.flags & RS_FUNC_JS) || !g_str_equal (rs_profile_get_string (profile, func.name), name))
        continue;
      g_assert_true (g_str_has_suffix (rs_profile_get_string (profile, func.file), "/work.js"));
      g_assert_cmpuint (func.line, ==, line - 1);
      g_assert_true (frame.line == 0 || (frame.line >= line - 1 && frame.line <= line + 1));
      found |= frame.line == line && (frame.inline_depth > 0) == is_inlined
               && g_str_equal (rs_profile_get_string (profile, frame.tier), tier);
    }
  return found;
}

static void
test_tiers (gconstpointer node)
{
  g_autoptr (RsProfile) interpreted = rs_test_record ("--", node, "--max-opt=0", SCRIPT, "hot");
  g_autoptr (RsProfile) baseline =
      rs_test_record ("--", node, "--always-sparkplug", "--max-opt=1", SCRIPT, "hot");
  g_autoptr (RsProfile) optimized =
      rs_test_record ("--", node, "--no-concurrent-recompilation", "--no-maglev", SCRIPT, "hot");

  g_assert_true (has_frame (interpreted, "burn", "interpreter", 24, FALSE));
  g_assert_true (has_frame (interpreted, "spin", "interpreter", 20, FALSE));
  g_assert_true (has_frame (baseline, "burn", "baseline", 24, FALSE));
  g_assert_true (has_frame (baseline, "spin", "baseline", 20, FALSE));
  g_assert_true (has_frame (optimized, "step", "turbofan", 16, TRUE));
  g_assert_cmpfloat (rs_test_cpu_ms (optimized, "hot burn spin step"), >,
                     MAX (30 - rs_test_get_slack_ms (), 0));
}

static void
test_maglev (gconstpointer node)
{
  g_auto (RsTestRun) run =
      rs_test_run ((const char *[]){ node, "-p", "process.config.variables.v8_enable_maglev", NULL });
  g_autoptr (RsProfile) profile = NULL;

  if (!g_str_has_prefix (run.out, "1"))
    {
      g_test_skip ("This build has no Maglev");
      return;
    }
  profile =
      rs_test_record ("--", node, "--maglev", "--max-opt=2", "--no-concurrent-recompilation", SCRIPT, "hot");
  g_assert_true (has_frame (profile, "step", "maglev", 16, TRUE));
  g_assert_true (has_frame (profile, "spin", "maglev", 20, FALSE)
                 || has_frame (profile, "spin", "maglev", 20, TRUE));
}

/* One function is optimized again and again, each time with another inlined, which is gone by the next. */
static void
test_recompiled (gconstpointer node)
{
  g_autoptr (RsProfile) profile =
      rs_test_record ("--sampler", "timer", "--", node, "--expose-gc", "--allow-natives-syntax",
                      "--no-compilation-cache", SCRIPT, "recompiled");
  const RsSampleTable *samples = &profile->threads[0]->samples;

  g_assert_cmpuint (rs_test_count_made_functions (profile), >, 0);
  for (guint32 row = 0; row < samples->rows.length; row++)
    for (RsStackIndex stack = samples->stack[row]; stack != RS_NONE; stack = profile->stacks.prefix[stack])
      {
        const char *name = rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack));

        if (g_str_has_prefix (name, "made_"))
          g_assert_false (
              rs_test_stack_has (profile, stack, name[strlen (name) - 1] % 2 == 0 ? "runOdd" : "runEven"));
      }
}

/* The script times its collections. */
static void
test_pauses (gconstpointer node)
{
  double timed_ms;
  g_autoptr (RsProfile) profile =
      rs_test_record_timed ((const char *[]){ node, "--expose-gc", SCRIPT, "pause", NULL }, &timed_ms);
  RsTestPauses pauses =
      rs_test_sum_pauses (profile, "Garbage collection", "pause collect", "kind", "Mark-Compact");

  g_assert_cmpuint (pauses.count, ==, 3);
  g_assert_cmpfloat (pauses.total_ms, >, timed_ms / 4);
  g_assert_cmpfloat (pauses.total_ms, <, timed_ms);
  g_assert_cmpuint (
      rs_test_sum_pauses (profile, "JIT compilation (estimated)", "pause compile", NULL, NULL).count, >, 0);
}

static void
test_perf_buffer (gconstpointer node)
{
  g_autoptr (RsProfile) profile = NULL;

  if (!rs_test_needs_perf_events ())
    return;
  profile = rs_test_record ("--sampler", "kernel", "--", node, SCRIPT, "hot");
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "hot burn spin"), >, 50);
}

static void
test_allocations_and_crash (gconstpointer node)
{
  g_auto (RsTestRun) run =
      rs_test_ringside ("record", "--allocations", "-o", rs_test_output (), "--", node, SCRIPT, "crash");
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());

  g_assert_cmpint (run.status, ==, 128 + SIGABRT);
  g_assert_true (rs_test_has_allocation (profile, "crash allocate"));
  g_assert_true (rs_test_has_marker (profile, "Crash", "crash die"));
}

static void
test_freed_code (gconstpointer node)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--sampler", "timer", "--", node, "--expose-gc",
                                                  "--no-compilation-cache", SCRIPT, "generated");

  g_assert_cmpuint (rs_test_count_made_functions (profile), >, 5);
  g_assert_true (shows (profile, RS_FRAMES_MIXED, "[garbage collection]"));
}

static void
test_deep (gconstpointer node)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--", node, SCRIPT, "deep");
  g_autoptr (GString) names = g_string_new ("deep");

  for (guint i = 0; i <= 900; i++)
    g_string_append (names, " descend");
  g_assert_cmpfloat (rs_test_cpu_ms (profile, names->str), >, 50);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, g_string_append (names, " descend")->str), ==, 0);
}

static void
test_attach (gconstpointer node)
{
  RsTestChild server = rs_test_child_start (node, SCRIPT, "serve");
  g_autofree char *pid = g_strdup_printf ("%d", server.pid);
  g_autoptr (RsProfile) profile = NULL;
  RsTestChild recorder;

  rs_test_child_expect_ok (&server);
  recorder = rs_test_start_recording ("--pid", pid);
  rs_profile_unref (rs_test_await_stack (rs_test_output (), "tick burn"));
  rs_profile_unref (rs_test_await_stack (rs_test_output (), "tick rest"));
  g_assert_cmpint (rs_test_child_finish (&server), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&recorder), ==, 0);
  profile = rs_test_load (rs_test_output ());
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "tick burn"), >, 0);
  g_assert_cmpfloat (rs_test_sum_ms (profile, "tick rest", RS_N_STATES), >, 0);
}

static void
test_unknown_version (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_record (g_test_get_filename (G_TEST_BUILT, "runtimes", "future-node", NULL));

  g_assert_true (rs_test_has_warning (profile, "JavaScript functions are not shown for “future-node”"));
}

static void
test_without_node (void)
{
  g_test_skip ("There is no Node.js 20, 22 or 24");
}

static gboolean
is_supported (const char *node)
{
  const char *argv[] = { node, "-p", "process.version", NULL };
  g_autofree char *output = NULL;

  return g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, NULL, NULL)
         && g_regex_match_simple ("^v2[024]\\.", output, 0, 0);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    GTestDataFunc func;
  } tests[] = {
    { "mixed", test_mixed },
    { "children-and-workers", test_children_and_workers },
    { "tiers", test_tiers },
    { "freed-code", test_freed_code },
    { "deep", test_deep },
    { "attach", test_attach },
    { "scope", test_scope },
    { "maglev", test_maglev },
    { "recompiled", test_recompiled },
    { "pauses", test_pauses },
    { "perf-buffer", test_perf_buffer },
    { "allocations-and-crash", test_allocations_and_crash },
  };
  g_autofree char *list = g_strjoin (":", "node", g_getenv ("RINGSIDE_TEST_NODES"), NULL);
  g_auto (GStrv) nodes = g_strsplit (list, ":", -1);
  gboolean has_node = FALSE;

  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; nodes[i] != NULL; i++)
    if (is_supported (nodes[i]))
      for (guint j = 0; j < G_N_ELEMENTS (tests); j++)
        {
          g_autofree char *path = g_strdup_printf ("/node/%u/%s", i, tests[j].name);

          g_test_add_data_func (path, nodes[i], tests[j].func);
          has_node = TRUE;
        }
  if (!has_node)
    g_test_add_func ("/node/any", test_without_node);
  g_test_add_func ("/node/unknown-version", test_unknown_version);
  return g_test_run ();
}
