/* --allocations on programs whose every block is known. */
#include <math.h>

#include "heap-queries.h"
#include "interpreters.h"
#include "recording.h"

#define MEGABYTE (1 << 20)
#define assert_weight(profile, weight, names, expected)                                                      \
  g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_##weight, names), ==, expected)
#define assert_says(text, pattern) g_assert_true (g_regex_match_simple (pattern, text, 0, 0))

static const char *
find_program (const char *name)
{
  return g_test_get_filename (G_TEST_BUILT, "memory", name, NULL);
}

static RsProfile *
record_scene (const char *scene)
{
  return rs_test_record_without_perf ("--allocations", "--", find_program ("scenes"), scene);
}

static void
assert_blocks (const RsProfile *profile)
{
  assert_weight (profile, RETAINED, "main leak_a_little", 5000);
  assert_weight (profile, RETAINED, "main leak_by_new", 1000);
  assert_weight (profile, RETAINED, "grow", 30000);
  assert_weight (profile, BYTES, "grow", 30100);
  assert_weight (profile, RETAINED, "align", 700);
  assert_weight (profile, ALLOCATIONS, "align", 2);
  assert_weight (profile, BYTES, "churn", 80e6);
  assert_weight (profile, ALLOCATIONS, "churn", 20000);
  assert_weight (profile, RETAINED, "churn", 0);
  assert_weight (profile, PEAK, "hold_batch", 20e6);
  assert_weight (profile, PEAK, "leak_a_little", 51 * 50);
  assert_weight (profile, PEAK, "leak_by_new", 0);
  /* No arena of the allocator's is among them. */
  g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_PEAK, ""), <, 20.2e6);
  g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_RETAINED, ""), <, 0.2e6);
}

static void
test_allocator (gconstpointer program)
{
  g_autoptr (RsProfile) profile = NULL;

  if (!g_file_test (find_program (program), G_FILE_TEST_EXISTS))
    {
      g_test_skip ("This allocator is not installed");
      return;
    }
  profile = rs_test_record_without_perf ("--allocations", "--", find_program (program), "blocks");
  assert_blocks (profile);
}

static void
test_moved_instructions (void)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--allocations", "--", find_program ("prefixed"));

  g_assert_cmpint (profile->processes[0]->exit_code, ==, 0);
  assert_weight (profile, BYTES, "main use_allocator", 51234);
  assert_weight (profile, RETAINED, "", 1230);
}

static void
test_summary (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_record ("--allocations=exact", "--", find_program ("scenes"), "blocks");
  g_autofree char *text = rs_test_summarize (profile);

  assert_blocks (profile);
  assert_says (text, "20.0 MB  Held at the peak by hold_batch");
  assert_says (text, "5.00 kB  Never freed by leak_a_little  \\(100 blocks\\)");
  assert_says (text, "1.00 kB  Never freed by leak_by_new  \\(1 block\\)");
  assert_says (text, "80.0 MB  Allocated and freed again by churn");
  g_assert_null (strstr (text, "no allocation explains"));
}

/* The two sites share a stratum and keep step with each other. The bounds are four standard errors wide. */
static void
test_sampling (void)
{
  g_autoptr (RsProfile) profile = record_scene ("mixture");
  RsTestAmount rare =
      rs_test_weigh_range (profile, RS_WEIGHT_BYTES, "rare_site", (RsRange){ 0, RS_MAX_TIME });

  g_assert_cmpfloat_with_epsilon (rare.weight, 60000 * 80, 60000 * 80 * 0.05);
  g_assert_cmpfloat_with_epsilon (rs_test_weigh (profile, RS_WEIGHT_ALLOCATIONS, "rare_site"), 60000, 3000);
  g_assert_cmpfloat_with_epsilon (sqrt (rare.variance) / rare.weight, 0.01, 0.005);
  g_assert_cmpfloat_with_epsilon (rs_test_weigh (profile, RS_WEIGHT_ALLOCATIONS, "main"), 6e6, 100);
  assert_weight (profile, RETAINED, "main", 0);
  g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_PEAK, "main"), <=, 96);
  g_assert_cmpuint (profile->threads[0]->allocations.rows.length, <, 100000);
}

static void
test_mappings (void)
{
  g_autoptr (RsProfile) profile = record_scene ("mappings");

  assert_weight (profile, BYTES, "map_and_trim", 10 * MEGABYTE);
  assert_weight (profile, ALLOCATIONS, "map_and_trim", 1);
  assert_weight (profile, RETAINED, "map_and_trim", 7 * MEGABYTE);
  assert_weight (profile, BYTES, "only_reserve", 0);
  assert_weight (profile, BYTES, "commit_some", 3 * MEGABYTE);
  assert_weight (profile, RETAINED, "commit_some", 2 * MEGABYTE);
  assert_weight (profile, RETAINED, "remap", 5 * MEGABYTE);
  assert_weight (profile, RETAINED, "own_arena", 400);
}

static void
test_unseen (void)
{
  g_autoptr (RsProfile) profile = record_scene ("unseen");
  g_autofree char *text = rs_test_summarize (profile);

  assert_says (text, "[89]\\d.\\d MB  Memory of scenes that no allocation explains");
}

/* Blocks are freed by other threads, and their addresses are given out again at once. */
static void
test_threads (void)
{
  g_autoptr (RsProfile) profile = record_scene ("threads");

  assert_weight (profile, ALLOCATIONS, "hand_over", 200000);
  assert_weight (profile, RETAINED, "hand_over", 64 * 128);
  g_assert_cmpfloat (rs_test_weigh (profile, RS_WEIGHT_PEAK, "hand_over"), <=, 68 * 128);
}

static void
test_processes (void)
{
  g_autoptr (RsProfile) profile = record_scene ("processes");

  assert_weight (profile, BYTES, "before_exec", 6e6);
  assert_weight (profile, RETAINED, "before_exec", 0);
  assert_weight (profile, RETAINED, "in_child", 10e6);
  assert_weight (profile, PEAK, "in_child", 5e6);
  assert_weight (profile, PEAK, "before_exec", 0);
}

static void
test_stacks (void)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--allocations", "--", find_program ("scenes"), "stacks",
                                                  find_program ("libfirst.so"), find_program ("libother.so"));
  g_auto (RsTestRun) folded =
      rs_test_ringside ("report", rs_test_output (), "--format=folded", "--weight=bytes");

  assert_weight (profile, BYTES, "in_coroutine leak_a_little", 5000);
  assert_weight (profile, BYTES, "_start main with_alloca leak_by_new", 3000);
  assert_weight (profile, BYTES, "main enter in_first", 777);
  assert_weight (profile, BYTES, "main enter in_other", 777);
  assert_says (folded.out, ";in_scope;phase one;leak_by_new 1000\n");
  assert_says (folded.out, ";in_scope;phase two;leak_by_new 2000\n");
}

static void
check_python (const char *python, const char *option)
{
  const char *script = g_test_get_filename (G_TEST_DIST, "memory", "programs", "heap_scenes.py", NULL);
  g_auto (RsTestRun) run = rs_test_ringside ("record", "--allocations", "-o", rs_test_output (), "--", python,
                                             "-S", option, script);
  g_autoptr (RsProfile) profile = rs_test_load (rs_test_output ());
  char *rest;
  double small = g_ascii_strtod (run.out, &rest), large = g_ascii_strtod (rest, NULL);

  g_assert_cmpint (run.status, ==, 0);
  g_assert_cmpfloat_with_epsilon (rs_test_weigh (profile, RS_WEIGHT_RETAINED, "<module> keep_small"),
                                  20000 * small, 2000);
  g_assert_cmpfloat_with_epsilon (rs_test_weigh (profile, RS_WEIGHT_RETAINED, "<module> keep_large"),
                                  100 * large, 2000);
  for (int i = 0; i < 30; i++)
    {
      g_autofree char *name = g_strdup_printf ("made_%02d", i);

      g_assert_cmpfloat_with_epsilon (rs_test_weigh (profile, RS_WEIGHT_RETAINED, name), 10000, 1000);
    }
}

static void
test_python (gconstpointer python)
{
  check_python (python, "-B");
}

/* That mode replaces the allocators as the interpreter starts. */
static void
test_python_in_development_mode (gconstpointer python)
{
  check_python (python, "-Xdev");
}

int
main (int argc, char **argv)
{
  static const char *const programs[] = { "scenes",          "scenes-jemalloc", "scenes-jemalloc-static",
                                          "scenes-mimalloc", "scenes-tcmalloc", "scenes-tcmalloc-static" };

  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (programs); i++)
    {
      g_autofree char *path = g_strconcat ("/allocator/", programs[i], NULL);

      g_test_add_data_func (path, programs[i], test_allocator);
    }
  g_test_add_func ("/moved-instructions", test_moved_instructions);
  g_test_add_func ("/summary", test_summary);
  g_test_add_func ("/sampling", test_sampling);
  g_test_add_func ("/mappings", test_mappings);
  g_test_add_func ("/unseen", test_unseen);
  g_test_add_func ("/threads", test_threads);
  g_test_add_func ("/processes", test_processes);
  g_test_add_func ("/stacks", test_stacks);
  rs_test_add_for_each_python ("/python", test_python);
  rs_test_add_for_each_python ("/python-dev", test_python_in_development_mode);
  return g_test_run ();
}
