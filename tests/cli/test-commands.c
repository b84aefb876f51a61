/* `report`, `convert` and `diff`, run as a user runs them. */
#include <json-glib/json-glib.h>
#include <string.h>

#include "formats/rs-save.h"
#include "rs-test-command.h"
#include "rs-test-pprof.h"
#include "rs-test-profiles.h"
#include "rs-test-story.h"

#define STACKS "main;parse;lex main;parse;lex main;parse main;draw;lex main;draw"

static const char *
save (const char *name, const char *stacks)
{
  g_autoptr (RsProfile) profile = rs_test_profile_from_text (stacks);
  const char *path = rs_test_scratch_path (name);

  g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ RS_FORMAT_CAPTURE }, NULL));
  return path;
}

static const char *
save_repeated (const char *name, const char *stack, guint count)
{
  g_autoptr (GString) stacks = g_string_new (stack);

  while (--count > 0)
    g_string_append_printf (stacks, " %s", stack);
  return save (name, stacks->str);
}

static int
compare_lines (const void *a, const void *b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* @expected has the lines in sorted order, with | between them. */
static void
assert_lines (RsTestRun run, const char *expected)
{
  g_auto (GStrv) lines = g_strsplit (g_strchomp (run.out), "\n", -1);
  g_autofree char *joined = NULL;

  g_assert_cmpstr (run.err, ==, "");
  qsort (lines, g_strv_length (lines), sizeof *lines, compare_lines);
  joined = g_strjoinv ("|", lines);
  g_assert_cmpstr (joined, ==, expected);
  rs_test_run_clear (&run);
}

static void
assert_says (RsTestRun run, int status, const char *words)
{
  if (run.status != status || strstr (status == 0 || status == 3 ? run.out : run.err, words) == NULL)
    g_error ("Expected status %d and “%s”, got %d:\n%s%s", status, words, run.status, run.out, run.err);
  rs_test_run_clear (&run);
}

static void
assert_json (RsTestRun run, const char *query, const char *expected)
{
  g_autoptr (JsonNode) root = json_from_string (run.out, NULL);
  g_autoptr (JsonNode) found = json_path_query (query, root, NULL);
  g_autofree char *text = json_to_string (found, FALSE);

  g_assert_cmpstr (text, ==, expected);
  rs_test_run_clear (&run);
}

#define FOLDED(...) rs_test_ringside ("report", "--format", "folded", __VA_ARGS__)
#define JSON(...) rs_test_ringside ("report", "--format", "json", __VA_ARGS__)

static void
test_report_json (void)
{
  const char *path = save ("a.ringside", STACKS);

  assert_json (JSON (path), "$.threads[0].weight", "[5000]");
  assert_json (JSON (path), "$.threads[0].pid", "[7]");
  assert_json (
      JSON (path, "--top", "2"), "$.threads[0].functions[*]",
      "[{\"name\":\"lex\",\"self\":3000,\"total\":3000},{\"name\":\"parse\",\"self\":1000,\"total\":3000}]");
  assert_json (JSON (path, "--weight", "samples", "--range", "1ms..3ms"), "$.threads[0].samples", "[2]");
  assert_json (JSON (path, "--invert", "--top", "1"), "$.threads[0].tree[*].name",
               "[\"lex\",\"parse\",\"main\"]");
}

static void
test_report_filters (void)
{
  const char *path = save ("a.ringside", STACKS);

  assert_lines (FOLDED (path, "--range", "2.5ms..4ms"), "main;main;draw;lex 1000|main;main;parse 500");
  assert_lines (FOLDED (path, "--search", "DRAW", "--thread", "ma*"),
                "main;main;draw 1000|main;main;draw;lex 1000");
  assert_lines (FOLDED (path, "--transform", "merge-node:main;parse", "--transform", "drop-function:draw"),
                "main;main 1000|main;main;lex 2000");
  assert_lines (FOLDED (path, "--transform", "focus-function:lex"), "main;lex 3000");
}

static void
test_names_stay_text (void)
{
  const char *path = save ("a.ringside", "\033[2J\"<b>");

  assert_says (rs_test_ringside ("report", path, "--tree"), 0, "\\x1b[2J\"<b>");
  assert_says (rs_test_ringside ("report", path), 0, "\\x1b[2J\"<b>");
  assert_says (JSON (path), 0, "\\u001b[2J\\\"<b>");
}

static void
test_statuses (void)
{
  const char *path = save ("a.ringside", STACKS), *foreign = rs_test_scratch_path ("photo.png");

  g_assert_true (g_file_set_contents (foreign, "\x89PNG\r\n", -1, NULL));
  assert_says (rs_test_ringside ("report", foreign), 1, "photo.png");
  assert_says (rs_test_ringside ("report", rs_test_scratch_path ("absent")), 1, "No such file");
  assert_says (rs_test_ringside ("report"), 2, "Name one profile");
  assert_says (rs_test_ringside ("report", path, "--weight", "heavy"), 2, "cpu, wait, wall");
  assert_says (rs_test_ringside ("report", path, "--range", "2..1"), 2, "not a range");
  assert_says (rs_test_ringside ("report", path, "--thread", "nobody"), 2, "nobody");
  assert_says (rs_test_ringside ("report", path, "--transform", "merge-function:absent"), 2, "absent");
  assert_says (rs_test_ringside ("convert", path, "/nonexistent/out.json"), 1, "/nonexistent/out.json");
  assert_says (rs_test_ringside ("convert", path, path, foreign), 2, "--merge");
  assert_says (rs_test_ringside ("reprot", path), 1, "neither a file nor a command");
}

/* None of these may cost a recording first, or pass as a comparison of nothing. */
static void
test_hopeless_requests (void)
{
  const char *path = save ("a.ringside", STACKS), *absent = rs_test_scratch_path ("absent");
  g_auto (RsTestRun) weightless = FOLDED (path, "--weight", "traced");

  assert_says (rs_test_ringside ("report", absent, "--frames", "ruby"), 2, "all, js, native");
  assert_says (rs_test_ringside ("report", path, "--symbols", absent), 2, "no folder");
  assert_says (rs_test_ringside ("diff", "--repeat", "9", "--transform", "fold:x", "false", "false"), 2,
               "fold");
  assert_says (rs_test_ringside ("diff", "--repeat", "9", "--after-range", "3", "false", "false"), 2,
               "not a range");
  assert_says (rs_test_ringside ("diff", "--repeat", "9", "false", "'open"), 2, "not a command");
  assert_says (rs_test_ringside ("diff", path, path, "--range", "5ms..", "--fail-above", "1"), 2, "5.00 ms");
  assert_says (rs_test_ringside ("diff", path, path, "-o", "-"), 2, "--output");
  g_assert_cmpint (weightless.status, ==, 0);
  g_assert_nonnull (strstr (weightless.err, "It has: cpu, wait, wall, critical, samples"));
}

static void
test_slices (void)
{
  const char *path = rs_test_scratch_path ("trace.json");

  g_assert_true (g_file_set_contents (path,
                                      "[{\"ph\":\"X\",\"name\":\"Parse\",\"pid\":1,\"ts\":0,\"dur\":1000},"
                                      "{\"ph\":\"X\",\"name\":\"Parse\",\"pid\":1,\"ts\":2000,\"dur\":3000}]",
                                      -1, NULL));
  assert_json (JSON (path, "--markers"), "$.threads[0].marker_stats[*].mean", "[2000]");
  assert_says (rs_test_ringside ("report", path), 0, "Slowest markers\n   3.00 ms  Parse");
  assert_says (rs_test_ringside ("report", path, "--functions"), 0, " 2      2.00 ms      3.00 ms  Parse");
}

static void
test_convert (void)
{
  const char *path = save ("a.ringside", STACKS), *part = rs_test_scratch_path ("part.json.gz");
  const char *merged = rs_test_scratch_path ("merged.ringside");

  assert_says (rs_test_ringside ("convert", path, part, "--range", "3ms.."), 0, "");
  assert_lines (FOLDED (part), "main;main;draw 1000|main;main;draw;lex 1000");
  assert_says (rs_test_ringside ("convert", "--merge", "start", path, part, merged), 0, "");
  assert_json (JSON (merged), "$.threads[*].weight", "[5000,2000]");
}

static void
test_diff (void)
{
  const char *slow = save_repeated ("slow", "main;work", 1200),
             *base = save_repeated ("base", "main;work", 1000);
  const char *like = save_repeated ("like", "main;work", 1010),
             *fast = save_repeated ("fast", "main;work", 100);

  assert_says (rs_test_ringside ("diff", base, fast), 0, "10.0× faster");
  assert_says (rs_test_ringside ("diff", base, fast), 0, "sampling error");
  assert_says (rs_test_ringside ("diff", base, slow), 0, "20% slower");
  assert_says (rs_test_ringside ("diff", base, slow, "--fail-above", "5%"), 3, "20% slower");
  assert_says (rs_test_ringside ("diff", base, slow, "--fail-above", "25%"), 0, "20% slower");
  assert_says (rs_test_ringside ("diff", base, like, "--fail-above", "0%"), 0, "within noise");
  assert_says (rs_test_ringside ("diff", base, like, base, "vs", slow, slow, "--fail-above", "5"), 3,
               "3 before, 2 after");
  assert_says (rs_test_ringside ("diff", base, base, "--range", "..100ms", "--after-range", "100ms..400ms"),
               0, "3.0× slower");
  assert_json (rs_test_ringside ("diff", base, fast, "--format", "json"), "$.functions[0].self.change",
               "[-900000]");
  assert_says (rs_test_ringside ("diff", base, slow, fast), 2, "vs");
}

static const char *
save_pprof (const char *name, const char *types, const char *samples)
{
  g_autoptr (GBytes) bytes = rs_test_pprof_new (types, samples);
  const char *path = rs_test_scratch_path (name);

  g_assert_true (g_file_set_contents (path, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), NULL));
  return path;
}

static void
test_named_weights (void)
{
  const char *before = save_pprof ("before.pb", "gpu/milliseconds misses/count", "f 2 1000|g 1 500");
  const char *after = save_pprof ("after.pb", "misses/count gpu/count", "f 4000 1");
  const char *hostile = save_pprof ("hostile.pb", "\033[2J/count", "f 1");

  assert_json (JSON (before, "--weight", "gpu"), "$.threads[0].functions[*].self", "[2000,1000]");
  assert_json (JSON (before, "--weight", "gpu"), "$.unit", "[\"microseconds\"]");
  assert_json (JSON (before), "$.threads[0].weight", "[1500]");
  assert_says (rs_test_ringside ("report", before, "--weight", "gpu", "--functions"), 0, "gpu: 3.00 ms in");
  assert_says (rs_test_ringside ("report", before, "--weight", "other"), 2, "It has: samples, gpu, misses");
  assert_says (rs_test_ringside ("diff", before, after, "--weight", "misses"), 0, "2.7× more");
  assert_says (rs_test_ringside ("diff", before, after, "--weight", "gpu"), 1, "Not every profile");
  assert_says (rs_test_ringside ("report", hostile), 0, "(\\x1b[2J,");
  assert_says (rs_test_ringside ("diff", hostile, hostile), 0, "\\x1b[2J: ");
}

static void
test_estimates_are_marked (void)
{
  const char *path = save ("a.ringside", "main;work main;draw [estimated];main;work main;[estimated];work");
  const char *measured = save ("b.ringside", "main;work main;draw");
  const char *svg = rs_test_scratch_path ("a.svg");
  g_autofree char *picture = NULL;

  assert_says (rs_test_ringside ("report", path), 0, "~3.00 ms  work");
  assert_says (rs_test_ringside ("report", path), 0, "   1.00 ms  draw");
  assert_says (rs_test_ringside ("report", path), 0, "~2.00 ms  Time whose stacks are estimated");
  assert_says (rs_test_ringside ("report", path, "--functions"), 0, "~3.00 ms   75.0%  work");
  assert_says (rs_test_ringside ("report", path, "--tree", "--invert"), 0, "~3.00 ms   75.0%  work");
  assert_says (rs_test_ringside ("report", path, "--tree"), 0, "estimated stacks: ~2.00 ms");
  assert_json (JSON (path), "$.threads[0].weight_estimated", "[2000]");
  assert_json (JSON (path), "$.threads[0].functions[0].self_estimated", "[2000]");
  assert_json (JSON (path, "--transform", "focus-function:work", "--tree"),
               "$.threads[0].tree[*].total_estimated", "[2000]");
  assert_says (JSON (path), 0, "\"warnings\":[\"Time whose stacks are estimated: ~2.00 ms.");
  assert_json (JSON (measured), "$.warnings", "[[]]");
  assert_says (rs_test_ringside ("diff", measured, path), 0, "1.00 ms    ~3.00 ms   ~+2.00 ms");
  assert_json (rs_test_ringside ("diff", measured, path, "--format", "json"), "$.total.after_estimated",
               "[2000]");
  assert_says (rs_test_ringside ("diff", measured, path, "--format", "json"), 0,
               "\"warnings\":[\"Time whose");
  assert_says (rs_test_ringside ("convert", path, svg), 0, "");
  g_assert_true (g_file_get_contents (svg, &picture, NULL, NULL));
  g_assert_nonnull (strstr (picture, "of which ~2.00 ms"));
}

static void
test_json_has_caveats (void)
{
  const char *path = save_repeated ("a.ringside", "[unsampled] main;f", 20);

  assert_says (rs_test_ringside ("report", path), 0, "20.0 ms  Time that no sample explains");
  assert_says (JSON (path), 0, "\"Time that no sample explains: 20.0 ms. ");
  assert_says (JSON (path, "--weight", "bytes"), 0, "\"The profile does not have the weight");
}

/* Each command is given more and more address space, from too little to start in until it has enough. */
static void
test_out_of_memory (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_profile_generate (&(RsTestShape){ 1, 2, 500, 20000, 20, 50000, 20000, 20000, 5000 });
  const char *capture = rs_test_scratch_path ("a.ringside"), *pprof = rs_test_scratch_path ("a.pb");
  const char *gecko = rs_test_scratch_path ("a.json"), *out = rs_test_scratch_path ("out.ringside");
  const char *commands[][3] = { { "report", capture, "--tree" },
                                { "report", pprof, "--format=json" },
                                { "convert", gecko, out },
                                { "diff", capture, capture } };

#ifdef __SANITIZE_ADDRESS__
  g_test_skip ("The address sanitizer cannot start under such a limit");
  return;
#endif
  g_assert_true (rs_profile_save (profile, capture, &(RsSaveOptions){ RS_FORMAT_CAPTURE }, NULL));
  g_assert_true (rs_profile_save (profile, pprof, &(RsSaveOptions){ RS_FORMAT_PPROF }, NULL));
  g_assert_true (rs_profile_save (profile, gecko, &(RsSaveOptions){ RS_FORMAT_PROCESSED }, NULL));
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      guint n_refused = 0;

      for (guint kilobytes = 8000;; kilobytes += kilobytes / 16)
        {
          g_autofree char *script = g_strdup_printf (
              "ulimit -v %u; \"$0\" --version >/dev/null 2>&1 || exit 99; exec \"$0\" \"$@\"", kilobytes);
          g_auto (RsTestRun) run = rs_test_run (
              (const char *[]){ "env", "LC_ALL=C", "sh", "-c", script, g_getenv ("RINGSIDE_TEST_COMMAND"),
                                commands[i][0], commands[i][1], commands[i][2], NULL });

          if (run.status == 0)
            break;
          g_assert_cmpuint (kilobytes, <, 4000000);
          if (run.status != 99 && (run.status != 1 || strstr (run.err, "memory") == NULL))
            g_error ("%s in %u kB ended with %d: %s", commands[i][0], kilobytes, run.status, run.err);
          n_refused += run.status == 1;
        }
      g_assert_cmpuint (n_refused, >, 0);
    }
}

static void
test_diff_records (void)
{
  assert_json (rs_test_ringside ("diff", "--repeat", "2", "--weight", "wall", "--format", "json", "true",
                                 "sleep 0.01"),
               "$.runs_after", "[2]");
  assert_says (rs_test_ringside ("diff", "--repeat", "2", "true", "false"), 1, "false: ");
}

/* A build of two jobs. In the one that ends last, a thread waits for a lock whose holder sleeps. */
static const char *
save_build (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThreadIndex make = rs_story_start_process (story, "make", RS_NONE, 0);
  RsThreadIndex quick = rs_story_start_process (story, "cc1 a.c", make, 0),
                slow = rs_story_start_process (story, "cc1 b.c", make, 0);
  RsThreadIndex holder = rs_story_start_thread (story, "\033[2J\xe2\x80\xae\xe2\x80\xacholder", slow, 0);
  const char *path = rs_test_scratch_path ("build.ringside");
  g_autoptr (RsProfile) profile = NULL;

  rs_story_work (story, quick, 20, "main;parse");
  rs_story_wait (story, holder, 30, "flush", RS_WAIT_ON_TIMER, RS_NONE);
  rs_story_wait (story, slow, 30, "main;lock", RS_WAIT_ON_MUTEX, holder);
  rs_story_work (story, slow, 10, "main;parse");
  rs_story_wait (story, make, 40, "wait", RS_WAIT_ON_CHILD, slow);
  rs_builder_get_thread (story, slow)->usage = (RsUsage){ 7 * RS_NS_PER_MS, 3 * RS_NS_PER_MS, 5 };
  rs_thread_add_syscalls (rs_builder_get_thread (story, slow), 1,
                          rs_builder_intern_string (story, "read", -1), 9, 2000);
  profile = rs_builder_finish (story, NULL);
  g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ RS_FORMAT_CAPTURE }, NULL));
  return path;
}

static void
test_report_crowd (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  const char *path = rs_test_scratch_path ("crowd.ringside");
  g_autoptr (RsProfile) profile = NULL;

  for (int i = 1; i <= 101; i++)
    {
      g_autofree char *command = g_strdup_printf ("cc1 %d.c", i);
      RsThreadIndex thread = rs_story_start_process (story, command, RS_NONE, 0);

      rs_story_work (story, thread, i, "main");
      rs_builder_get_thread (story, thread)->usage.user_ns = i * RS_NS_PER_MS;
    }
  profile = rs_builder_finish (story, NULL);
  g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ RS_FORMAT_CAPTURE }, NULL));

  assert_says (rs_test_ringside ("report", path, "--processes"), 0, "cc1 87.c\n86 more are left out");
  assert_says (rs_test_ringside ("report", path, "--threads"), 0, "cc1 87.c\n86 more are left out");
  assert_says (rs_test_ringside ("report", path, "--threads", "--top", "0"), 0, "cc1 1.c\n");
  assert_json (JSON (path, "--processes"), "$.processes[100].label", "[\"cc1 101.c\"]");
  assert_json (JSON (path, "--processes", "--top", "1"), "$.processes_omitted", "[100]");
}

static void
test_report_waits (void)
{
  const char *path = save_build ();
  g_auto (RsTestRun) locks = rs_test_ringside ("report", path, "--locks");

  assert_json (JSON (path, "--weight", "critical"), "$.functions[*].self", "[30000,10000,0]");
  assert_json (JSON (path, "--weight", "critical", "--thread", "cc1 b.c"), "$.total", "[40000]");
  assert_json (JSON (path, "--weight", "critical", "--thread", "cc1"), "$.total", "[10000]");
  assert_json (JSON (path, "--range", "10ms.."), "$.elapsed_us", "[30000]");
  assert_json (JSON (path, "--processes"), "$.processes[*].label", "[\"make\",\"cc1 a.c\",\"cc1 b.c\"]");
  assert_json (JSON (path, "--processes"), "$.processes[*].parent", "[null,10,10]");
  assert_json (JSON (path, "--processes", "--search", "a.c"), "$.processes[*].cpu_us", "[20000]");
  assert_json (JSON (path, "--locks"), "$.locks[0].holders[0].tid", "[13]");
  assert_json (JSON (path, "--locks"), "$.locks[0].waiters[0].stack[*]", "[\"main\",\"lock\"]");
  assert_json (JSON (path), "$.syscalls[0].count", "[9]");
  assert_json (JSON (path), "$.threads[2].system_us", "[3000]");
  assert_says (JSON (path), 0, "asleep in flush, holding the lock that cc1 b.c needs");
  assert_says (rs_test_ringside ("report", path, "--processes"), 0, "0  cc1 b.c\n");
  assert_says (rs_test_ringside ("report", path, "--threads"), 0, "7.00 ms    3.00 ms");
  assert_says (rs_test_ringside ("report", path, "--syscalls"), 0, "read\n");
  assert_says (rs_test_ringside ("report", path, "--latency"), 0, "No event loop");
  assert_says (FOLDED (path, "--locks"), 2, "a table");
  g_assert_nonnull (strstr (locks.out, "holder in cc1 b.c (13) held it"));
  g_assert_null (strchr (locks.out, '\033'));
  g_assert_nonnull (strstr (locks.out, "\\u202e"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/commands/report-json", test_report_json);
  g_test_add_func ("/commands/report-filters", test_report_filters);
  g_test_add_func ("/commands/names-stay-text", test_names_stay_text);
  g_test_add_func ("/commands/statuses", test_statuses);
  g_test_add_func ("/commands/hopeless-requests", test_hopeless_requests);
  g_test_add_func ("/commands/slices", test_slices);
  g_test_add_func ("/commands/convert", test_convert);
  g_test_add_func ("/commands/diff", test_diff);
  g_test_add_func ("/commands/named-weights", test_named_weights);
  g_test_add_func ("/commands/estimates-are-marked", test_estimates_are_marked);
  g_test_add_func ("/commands/json-has-caveats", test_json_has_caveats);
  g_test_add_func ("/commands/out-of-memory", test_out_of_memory);
  g_test_add_func ("/commands/diff-records", test_diff_records);
  g_test_add_func ("/commands/report-waits", test_report_waits);
  g_test_add_func ("/commands/report-crowd", test_report_crowd);
  return g_test_run ();
}
