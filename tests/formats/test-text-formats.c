/* Folded stacks, `perf script` text and perf.data. */
#include <glib/gstdio.h>

#include "import-helpers.h"
#include "model/profile/rs-compared-runs.h"
#include "rs-test-command.h"
#include "rs-test-profiles.h"

static void
test_folded (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("# made by hand\r\n[unknown];a b;c 2\r\n\r\n[unknown];a b 1.5  \r\n"
                 "[unknown];a b;c;d_[j] 1e2\r\nno count\r\n[unknown];a b;c;d\t3");

  assert_stacks (profile, RS_WEIGHT_SAMPLES,
                 "all;[unknown];a b 1.5|all;[unknown];a b;c 2|all;[unknown];a b;c;d 103");
  g_assert_true (has_warning (profile, "line 6"));
  g_assert_false (rs_profile_has_weight (profile, RS_WEIGHT_CPU));
  assert_refused ("Dear reader,\nthis is page 1\nof a letter.\n", RS_FORMAT_ERROR_FOREIGN, "Not a profile");
}

static void
test_folded_forms (void)
{
  static const struct
  {
    const char *text, *stacks;
  } cases[] = {
    { "a;b 1\ra;c 2\r", "all;a;b 1|all;a;c 2" },
    { "[];b 1\n", "all;[];b 1" },
    { "[] 1\n{};b 2\n", "all;[] 1|all;{};b 2" },
    { "[{closure}];b 1\n", "all;[{closure}];b 1" },
    { "a;step 1 5\na;step 2 6\n", "all;a;step 1 5|all;a;step 2 6" },
    { "a;step 1 5\na;b 6\n", "all;a;b 6|all;a;step 1 5" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsProfile) profile = load_text (cases[i].text);

      assert_stacks (profile, RS_WEIGHT_SAMPLES, cases[i].stacks);
      g_assert_null (rs_profile_get_comparison (profile));
    }
}

static void
test_folded_difference (void)
{
  g_autoptr (RsProfile) profile = load_text ("main;parse 100 40\nmain;draw 0 70\n");

  g_assert_cmpuint (rs_profile_get_comparison (profile)->n_before, ==, 1);
  g_assert_cmpuint (rs_profile_get_comparison (profile)->thread_run[1], ==, 1);
  assert_stacks (profile, RS_WEIGHT_SAMPLES, "all;main;draw 70|all;main;parse 100|all;main;parse 40");
  g_assert_cmpfloat (profile->threads[1]->samples.weight[0], ==, 40);
}

static void
test_other_text (void)
{
  static const char *const texts[] = {
    "step took 5\nthe next took 6\n",
    "nr_free_pages 5\nnr_mlock 0\n",
    "1 2 3\n4 5 6\n",
    "MemTotal: 100\nMemFree: 50\n",
    "worker 7 12.500: started the job\n",
    "                100 apples and pears\n          123456789 bytes in all\n",
    "ffffffff81000000 T _text\nffffffff81000040 t verify_cpu\n",
    "desc: LL cache:         536870912 B, 64 B, 2-way associative\n",
    "12 1700000000.5: read(3) = 832\n",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    assert_refused (texts[i], RS_FORMAT_ERROR_FOREIGN, "Not a profile");
  assert_refused ("Flat profile:\n\n 50.00 0.01 0.01 27 0.37 0.37 f\n", RS_FORMAT_ERROR_FOREIGN, "gprof");
  assert_refused ("v 10400 3\nx 1;2 3\n", RS_FORMAT_ERROR_FOREIGN, "heaptrack_print");
  assert_refused ("{'snapshot':{},'nodes':[1]}", RS_FORMAT_ERROR_FOREIGN, "--heap-prof");
}

/* A line that is shorter than the one before must not leave frames behind for the next. */
static void
test_folded_shared_frames (void)
{
  g_autoptr (RsProfile) profile = load_text ("a;b;c 1\nx;b 2\nx;b;c 4\na 8\na;b;c 16\n");

  assert_stacks (profile, RS_WEIGHT_SAMPLES, "all;a 8|all;a;b;c 17|all;x;b 2|all;x;b;c 4");
}

static void
test_folded_writer (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsProcessIndex process = rs_builder_add_process (builder, RS_EMPTY_STRING, RS_EMPTY_STRING);
  RsStringIndex name = rs_builder_intern_string (builder, "a;b\n\x1b", -1);
  RsThread *thread = rs_builder_get_thread (builder, rs_builder_add_thread (builder, process, 0, name));
  RsStackIndex stack = RS_NONE;
  g_autoptr (RsProfile) profile = NULL;

  for (int i = 0; i < 4; i++)
    {
      stack = rs_builder_intern_stack (builder, stack, rs_builder_intern_label (builder, name, RS_NONE));
      rs_thread_add_sample (thread, &(RsSample){ i * 250, stack, 250, 250, 1 });
    }
  profile = rs_builder_finish (builder, NULL);
  /* Four quarters of a microsecond still make one. */
  assert_stacks (profile, RS_WEIGHT_CPU, "a:b  ;a:b  ;a:b   1");
}

static void
test_limits (void)
{
  g_autoptr (GString) many = g_string_new (NULL);
  g_autoptr (GString) folded = g_string_new (NULL);
  g_autoptr (GString) perf = g_string_new ("a 7 5.1: \n");
  g_autoptr (RsProfile) profile = NULL;

  for (int i = 0; i < 1000000; i++)
    {
      g_string_append (many, "a 1\nb 2\n");
      g_string_append (folded, "a;");
      g_string_append (perf, "\t1\n");
    }
  profile = load_text (many->str);
  assert_stacks (profile, RS_WEIGHT_SAMPLES, "all;a 1000000|all;b 2000000");
  g_assert_cmpuint (profile->threads[0]->samples.rows.length, <, 1100000);
  assert_refused (g_string_append (folded, "a 1\n")->str, RS_FORMAT_ERROR_LIMIT, "Line 1");
  assert_refused (g_string_append (perf, "\t1\n")->str, RS_FORMAT_ERROR_LIMIT, "deep");
}

#define CHAIN "\t            124c leaf(int)+0x5f (/opt/app)\n\t            126f main+0x9 (/opt/app)\n\n"

static void
test_perf_layouts (void)
{
  static const struct
  {
    const char *text, *stacks;
  } cases[] = {
    { "app 1  7 5.000100: 1000 cpu-clock:ppp: \n" CHAIN, "app 1;main;leaf(int) 1" },
    { "io:x 6/7 [001] U     5.000100123: cycles: \r\n" CHAIN, "io:x;main;leaf(int) 1" },
    { "app     7    5000000 cpu-clock: \n" CHAIN, "app;main;leaf(int) 1" },
    { "app \n" CHAIN "app \n" CHAIN, "app;main;leaf(int) 2" },
    { "    6/7     \n" CHAIN, "7;main;leaf(int) 1" },
    { "\n" CHAIN "\n" CHAIN, "thread;main;leaf(int) 2" },
    { "app 7 5.1: 1 cycles:     7ffd00000010\n" CHAIN, "app;main;leaf(int) 1" },
    { "app 7 5.1: \n\t            124c (anonymous namespace)::f::operator()\n\t            126f\n",
      "app;0x126f;(anonymous namespace)::f::operator() 1" },
    { "app 7 5.1: \n\t            124c f+0x1 (/opt/a (deleted))\n ABI:2    AX:0x1\n|8  int f;\n", "app;f 1" },
    { "app\t7 [007] 5.1:\t\t1000 task-clock:u:\n        b3cea6c4\tf() (/a.so)\n        b3cea535\tg (/a.so)\n",
      "app;g;f() 1" },
    { "              dd     7 5.1:  1 cycles:      55d1ca28c24c f+0x5f (/a) ilen: 1 insn: 90\n"
      "              dd     7 5.2:  1 cycles:                0 ffffffff823f21ec g+0x1c ([kernel.kallsyms])\n",
      "dd;f 1|dd;g 1" },
    { "     55d1ca28c24c f\n ffffffff8146022a g\n     55d1ca28c24c f\n", "thread;f 2|thread;g 1" },
    { "sh 7 5.1: PERF_RECORD_COMM exec: app:7/7\nperf 7 5.2: cycles: \n" CHAIN "app 7 5.3: cycles: \n" CHAIN,
      "app;main;leaf(int) 2" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsProfile) profile = load_text (cases[i].text);

      assert_stacks (profile, RS_WEIGHT_SAMPLES, cases[i].stacks);
      g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
    }
}

static void
test_perf_sources (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("app 6/7 5.1: 1 cycles: \n\t            124c leaf+0x5f\n"
                 "  /src/a.c:8 (inlined)\n\t            124c host+0x5f (/opt/app)\n"
                 "  /src/b.c:16\n");
  RsStackIndex stack = profile->threads[0]->samples.stack[0];
  RsFrame leaf = rs_profile_get_frame (profile, profile->stacks.frame[stack]);
  RsFunc host =
      rs_profile_get_func (profile, rs_profile_get_stack_func (profile, profile->stacks.prefix[stack]));

  g_assert_cmpuint (leaf.inline_depth, ==, 1);
  g_assert_cmpuint (leaf.line, ==, 8);
  g_assert_cmpstr (rs_profile_get_string (profile, host.file), ==, "/src/b.c");
  g_assert_cmpstr (rs_profile_get_string (profile, profile->libs.name[host.lib]), ==, "app");
  g_assert_cmpstr (rs_profile_get_string (profile, profile->processes[0]->pid), ==, "6");
}

static void
test_perf_times (void)
{
  g_autoptr (RsProfile) mixed =
      load_text ("a 7 5.000: 20 page-faults: \n" CHAIN "a 7 5.001: 250000 cpu-clock: \n" CHAIN
                 "a 7 5.002: 20 page-faults: \n" CHAIN "a 7 5.003: PERF_RECORD_LOST lost 4\n"
                 "a 7 5.004: sched:sched_wakeup: pid=8\n");
  g_autoptr (RsProfile) cycles = load_text ("a 7 5.000: 9 cycles: \n" CHAIN "a 7 5.002: 9 cycles: \n" CHAIN
                                            "a 7 5.004: 9 cycles: \n" CHAIN "a 7 9.000: 9 cycles: \n" CHAIN);
  g_autoptr (RsProfile) faults = load_text ("a 7 5.000: 20 page-faults: \n" CHAIN);

  assert_stacks (mixed, RS_WEIGHT_SAMPLES, "a;main;leaf(int) 3");
  assert_stacks (mixed, RS_WEIGHT_CPU, "a;main;leaf(int) 250");
  assert_markers (mixed, 0, "sched:sched_wakeup 5.004e+06-5.004e+06 details=pid=8");
  g_assert_true (has_warning (mixed, "cpu-clock"));
  g_assert_cmpuint (mixed->meta.lost_records, ==, 4);
  assert_offered (mixed, "CPU time|Samples|page-faults");
  assert_named (mixed, "page-faults", "a;main;leaf(int) 40");
  assert_named (mixed, "cpu-clock", "a;main;leaf(int) 250");
  g_assert_cmpuint (rs_profile_get_default_weight (mixed), ==, RS_WEIGHT_CPU);
  assert_offered (cycles, "Samples|cycles");
  assert_stacks (cycles, rs_profile_get_default_weight (cycles), "a;main;leaf(int) 36");
  assert_offered (faults, "Samples|page-faults");
  assert_weights_survive (mixed);
  assert_weights_survive (cycles);
}

static void
test_perf_event_names (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("a 7 5.0: 1 cycles:u: \n" CHAIN "a 7 5.1: 2 cycles:k: \n" CHAIN
                 "a 7 5.2: 3 instructions:ppp: \n" CHAIN "a 7 5.3: 4 faults/period=4/u: \n" CHAIN
                 "a 7 5.4: 5 cpu/event=0x3c/: \n" CHAIN "a 7 5.5: sched:sched_switch: x=1\n" CHAIN);

  assert_offered (
      profile, "Samples|cycles:u|cycles:k|instructions|faults|cpu/event=0x3c/|sched:sched_switch (samples)");
}

static void
test_perf_date (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("# captured on    : Sat Jan  2 03:59:23 2027\na 7 500.0: cycles: \n" CHAIN);
  g_autoptr (GDateTime) date = g_date_time_new_local (2027, 1, 2, 3, 59, 23);

  g_assert_cmpfloat (profile->meta.start_time_ms / 1000 + 500, ==, (double) g_date_time_to_unix (date));
}

/* A stand-in for perf, since a real one may not be allowed to record. @body is shell. */
static RsTestRun
report_with_perf (const char *body, const char *path_of_data)
{
  const char *perf = rs_test_scratch_path ("perf");
  g_autofree char *script = g_strconcat ("#!/bin/sh\nPATH=/usr/bin:/bin\n", body, NULL);
  g_autofree char *folder = g_path_get_dirname (perf);
  g_autofree char *path = g_strconcat ("PATH=", folder, NULL);

  g_unlink (perf);
  if (body != NULL)
    g_assert_true (g_file_set_contents_full (perf, script, -1, 0, 0700, NULL));
  return rs_test_run ((const char *[]){ "env", path, "DEBUGINFOD_URLS=set",
                                        g_getenv ("RINGSIDE_TEST_COMMAND"), "report", path_of_data,
                                        "--format=folded", "--weight=samples", NULL });
}

static void
test_perf_data (void)
{
  const char *data = rs_test_scratch_path ("--odd name");
  g_auto (RsTestRun) good = { 0 }, bad = { 0 }, totals = { 0 }, missing = { 0 };

  g_assert_true (g_file_set_contents (data, "PERFILE2", -1, NULL));
  good = report_with_perf ("for word; do case $word in --input=*) input=${word#*=};; esac; done\n"
                           "printf '%s 7 5.1: 1 cycles: \\n\\t124c f (/a)' \"$(cat $input)$DEBUGINFOD_URLS\"",
                           data);
  g_assert_cmpstr (good.out, ==, "PERFILE2;f 1\n");

  bad = report_with_perf ("echo 'incompatible file format' >&2; exit 1", data);
  g_assert_cmpint (bad.status, ==, 1);
  g_assert_nonnull (strstr (bad.err, "incompatible file format"));

  totals = report_with_perf ("echo 'CPU   THREAD   VAL'; echo ' -1    7    9143532'", data);
  g_assert_nonnull (strstr (totals.err, "perf stat"));

  missing = report_with_perf (NULL, data);
  g_assert_cmpint (missing.status, ==, 1);
  g_assert_nonnull (strstr (missing.err, "needs the perf program"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/folded/read", test_folded);
  g_test_add_func ("/folded/forms", test_folded_forms);
  g_test_add_func ("/folded/difference", test_folded_difference);
  g_test_add_func ("/text/other", test_other_text);
  g_test_add_func ("/folded/shared-frames", test_folded_shared_frames);
  g_test_add_func ("/folded/write", test_folded_writer);
  g_test_add_func ("/text/limits", test_limits);
  g_test_add_func ("/perf/layouts", test_perf_layouts);
  g_test_add_func ("/perf/sources", test_perf_sources);
  g_test_add_func ("/perf/times", test_perf_times);
  g_test_add_func ("/perf/event-names", test_perf_event_names);
  g_test_add_func ("/perf/date", test_perf_date);
  g_test_add_func ("/perf/data", test_perf_data);
  return g_test_run ();
}
