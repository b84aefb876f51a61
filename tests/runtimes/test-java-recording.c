/* Records Java programs with the command, on the JDK in the PATH. The bounds only ask that most of a known
 * time is found. */
#include <glib/gstdio.h>

#include "interpreters.h"
#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-builder.h"
#include "model/stacks/rs-wait-targets.h"
#include "recording.h"

#define SPIN_LINE 14
#define BURN_LINE 15

static char *classes;

static gboolean
compile_work (void)
{
  g_autofree char *java = g_find_program_in_path ("java"), *javac = g_find_program_in_path ("javac");

  if (classes == NULL && java != NULL && javac != NULL)
    {
      g_autofree char *folder = g_dir_make_tmp ("ringside-java-XXXXXX", NULL);
      g_auto (RsTestRun) run =
          rs_test_run ((const char *[]){ javac, "-J-XX:TieredStopAtLevel=1", "--release", "17", "-d", folder,
                                         rs_test_script ("Work.java"), NULL });

      /* An older JDK does not know that release. */
      if (strstr (run.err, "--release") == NULL && strstr (run.err, "release version") == NULL)
        {
          g_assert_cmpint (run.status, ==, 0);
          classes = g_steal_pointer (&folder);
        }
      else
        g_rmdir (folder);
    }
  if (classes == NULL)
    g_test_skip ("This needs OpenJDK 17 or later");
  return classes != NULL;
}

static void
remove_classes (void)
{
  g_autoptr (GDir) folder = g_dir_open (classes, 0, NULL);
  const char *name;

  while ((name = g_dir_read_name (folder)) != NULL)
    {
      g_autofree char *path = g_build_filename (classes, name, NULL);

      g_remove (path);
    }
  g_rmdir (classes);
}

/* The milliseconds of CPU time with a frame of Work.java that has all of these. */
static double
sum_frame_ms (const RsProfile *profile, const char *name, guint line, const char *tier)
{
  gint64 sum_ns = 0;

  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    {
      const RsSampleTable *samples = &profile->threads[thread]->samples;

      for (guint32 row = 0; row < samples->rows.length; row++)
        for (RsStackIndex stack = samples->stack[row]; stack != RS_NONE;
             stack = profile->stacks.prefix[stack])
          {
            RsFrame frame = rs_profile_get_frame (profile, profile->stacks.frame[stack]);
            RsFunc func = rs_profile_get_func (profile, frame.func);

            if (g_str_equal (rs_profile_get_string (profile, func.name), name) && frame.line == line
                && g_str_equal (rs_profile_get_string (profile, func.file), "Work.java")
                && g_str_equal (rs_profile_get_string (profile, frame.tier), tier))
              sum_ns += samples->cpu_ns[row];
          }
    }
  return (double) sum_ns / RS_NS_PER_MS;
}

static double
sum_category_ms (const RsProfile *profile, const char *name)
{
  const RsCategoryIndex *categories = rs_profile_get_stack_categories (profile);
  gint64 sum_ns = 0;

  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    {
      const RsSampleTable *samples = &profile->threads[thread]->samples;

      for (guint32 row = 0; row < samples->rows.length; row++)
        if (samples->stack[row] != RS_NONE
            && g_str_equal (
                rs_profile_get_string (profile, profile->categories.name[categories[samples->stack[row]]]),
                name))
          sum_ns += samples->cpu_ns[row];
    }
  return (double) sum_ns / RS_NS_PER_MS;
}

static gboolean
has_thread (const RsProfile *profile, const char *name)
{
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    if (g_str_equal (rs_profile_get_thread_name (profile, thread), name))
      return TRUE;
  return FALSE;
}

static void
test_mixed (void)
{
  g_autoptr (RsProfile) profile = NULL;

  if (!compile_work ())
    return;
  profile = rs_test_record ("--", "java", "-Xbatch", "-XX:CompileThresholdScaling=0.1", "-cp", classes,
                            "Work", "mixed");
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "java.lang.Thread.run Work.burn"), >, 100);
  g_assert_cmpfloat (rs_test_cpu_ms (profile,
                                     "Work.main Work.mixed Work.compress java.util.zip.Deflater.deflate "
                                     "Java_java_util_zip_Deflater_deflateBytesBytes"),
                     >, 70);
  g_assert_cmpfloat (
      rs_test_sum_ms (profile, "Work.main Work.mixed Work.rest java.lang.Thread.sleep", RS_N_STATES), >, 50);
  g_assert_cmpfloat (sum_category_ms (profile, "GC"), >, 0);
  g_assert_cmpfloat (sum_category_ms (profile, "JIT compilation"), >, 0);
  g_assert_true (has_thread (profile, "a long name for a worker λ"));
}

/* -Xbatch makes a method wait for its compiler, however busy the machine is. */
static void
test_tiers (void)
{
  static const struct
  {
    const char *option, *tier;
  } cases[] = {
    { "-Xint", "interpreter" },
    { "-XX:TieredStopAtLevel=1", "baseline" },
    { "-XX:-TieredCompilation", "optimised" },
  };

  if (!compile_work ())
    return;
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsProfile) profile =
          rs_test_record ("--", "java", "-Xbatch", cases[i].option, "-cp", classes, "Work", "burn");

      g_assert_cmpfloat (rs_test_cpu_ms (profile, "JavaMain Work.main Work.burn Work.spin"), >, 100);
      g_assert_cmpfloat (sum_frame_ms (profile, "Work.spin", SPIN_LINE, cases[i].tier), >, 100);
      g_assert_cmpfloat (sum_frame_ms (profile, "Work.burn", BURN_LINE, "interpreter")
                             + sum_frame_ms (profile, "Work.burn", BURN_LINE, cases[i].tier),
                         >, 100);
    }
}

/* Work.burn is compiled at once, with Work.spin within it, of which there is no other compiled code. */
static gboolean
is_ever_inlined (const RsProfile *profile, const char *name)
{
  for (RsFrameIndex i = 0; i < profile->frames.rows.length; i++)
    if (profile->frames.inline_depth[i] > 0
        && g_str_equal (rs_profile_get_func_name (profile, profile->frames.func[i]), name))
      return TRUE;
  return FALSE;
}

static void
test_inlined (void)
{
  g_autoptr (RsProfile) profile = NULL;

  if (!compile_work ())
    return;
  profile = rs_test_record ("--", "java", "-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
                            "-XX:CompileCommand=compileonly,Work::burn",
                            "-XX:CompileCommand=inline,Work::spin", "-cp", classes, "Work", "burn");
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "Work.main Work.burn Work.spin"), >, 100);
  g_assert_cmpfloat (sum_frame_ms (profile, "Work.spin", SPIN_LINE, "baseline"), >, 100);
  g_assert_true (is_ever_inlined (profile, "Work.spin"));
  g_assert_false (is_ever_inlined (profile, "Work.burn"));
}

/* The classes run one after another, from two callers in turn, so a name of the wrong time would not fit. */
static void
test_unloaded_classes (gconstpointer option)
{
  g_autoptr (RsProfile) profile = NULL;
  guint n_names = 0;

  if (!compile_work ())
    return;
  profile = rs_test_record ("--", "java", option, "-cp", classes, "Work", "generated");
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    {
      const RsSampleTable *samples = &profile->threads[thread]->samples;
      const char *last = "";

      for (guint32 row = 0; row < samples->rows.length; row++)
        for (RsStackIndex stack = samples->stack[row]; stack != RS_NONE;
             stack = profile->stacks.prefix[stack])
          {
            const char *name = rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack));

            if (!g_str_has_prefix (name, "Work$Made_") || !g_str_has_suffix (name, ".run")
                || samples->count[row] == 0)
              continue;
            g_assert_cmpstr (name, >=, last);
            g_assert_true (
                rs_test_stack_has (profile, stack,
                                   strchr (name, '.')[-1] % 2 == 0 ? "Work.runEven" : "Work.runOdd")
                || !rs_test_stack_has (profile, stack, "Work.generated"));
            n_names += name != last;
            last = name;
          }
    }
  g_assert_cmpuint (n_names, >, 0);
}

/* The program times its collections. */
static void
test_pauses (void)
{
  g_autoptr (RsProfile) profile = NULL;
  RsTestPauses pauses;
  double timed_ms;

  if (!compile_work ())
    return;
  profile = rs_test_record_timed (
      (const char *[]){ "java", "-XX:+UseSerialGC", "-Xmn100m", "-cp", classes, "Work", "pause", NULL },
      &timed_ms);
  pauses = rs_test_sum_pauses (profile, "Garbage collection", "", NULL, NULL);
  g_assert_cmpuint (pauses.count, ==, 3);
  g_assert_cmpfloat (pauses.total_ms, >, timed_ms / 4);
  g_assert_cmpfloat (pauses.total_ms, <, timed_ms);
  g_assert_cmpuint (rs_test_sum_pauses (profile, "Garbage collection", "", "trigger", "System.gc()").count, >,
                    0);
}

static void
check_monitor (const RsProfile *profile)
{
  g_assert_cmpuint (
      rs_test_count_lock_waits (profile, "Work.contend Work.enter", RS_MONITOR_LABEL, "main", "holder"), >,
      0);
  g_assert_cmpuint (rs_test_count_lock_waits (profile, "Work.contend java.lang.Object.wait", RS_MONITOR_LABEL,
                                              "main", "holder"),
                    ==, 0);
}

static void
test_monitor (void)
{
  g_autoptr (RsProfile) profile = NULL;

  if (!compile_work ())
    return;
  profile = rs_test_record ("--", "java", "-cp", classes, "Work", "contend");
  check_monitor (profile);
}

/* Without libringside, the holder is read from the JVM. */
static void
test_polled_monitor (void)
{
  g_autoptr (RsProfile) profile = NULL;
  g_autofree char *pid = NULL;
  RsTestChild server, recorder;

  if (!compile_work ())
    return;
  server = rs_test_child_start ("java", "-cp", classes, "Work", "contendLater");
  pid = g_strdup_printf ("%d", server.pid);
  rs_test_child_expect_ok (&server);
  recorder = rs_test_start_recording ("--pid", pid);
  rs_profile_unref (rs_test_await_stack (rs_test_output (), "Work.main"));
  g_assert_cmpint (rs_test_child_finish (&server), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&recorder), ==, 0);
  profile = rs_test_load (rs_test_output ());
  check_monitor (profile);
}

static void
test_allocations_and_crash (void)
{
  g_autofree char *report = g_strconcat ("-XX:ErrorFile=", rs_test_scratch_path ("crash.log"), NULL);
  g_autoptr (RsProfile) profile = NULL;
  g_auto (RsTestRun) run = { 0 };

  if (!compile_work ())
    return;
  run = rs_test_ringside ("record", "--allocations", "-o", rs_test_output (), "--", "java", report, "-cp",
                          classes, "Work", "crash");
  profile = rs_test_load (rs_test_output ());
  g_assert_cmpint (run.status, ==, 128 + SIGABRT);
  g_assert_true (rs_test_has_allocation (profile, "Work.crash java.nio.ByteBuffer.allocateDirect"));
  g_assert_true (rs_test_has_marker (profile, "Crash", "Work.main Work.crash"));
}

static void
test_attach (void)
{
  g_autoptr (RsProfile) profile = NULL;
  g_autofree char *pid = NULL;
  RsTestChild server;

  if (!compile_work ())
    return;
  server = rs_test_child_start ("java", "-cp", classes, "Work", "serve");
  pid = g_strdup_printf ("%d", server.pid);
  rs_test_child_expect_ok (&server);
  profile = rs_test_record ("--pid", pid, "--duration", "0.7");
  g_assert_cmpint (rs_test_child_finish (&server), ==, 0);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "java.lang.Thread.run Work.burn"), >, 0);
  g_assert_cmpfloat (
      rs_test_sum_ms (profile, "Work.main Work.serve java.io.FileInputStream.read", RS_N_STATES), >, 0);
}

static void
test_unknown_version (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_record (g_test_get_filename (G_TEST_BUILT, "runtimes", "future-jvm", NULL));

  g_assert_true (rs_test_has_warning (profile, "Java methods are not shown for"));
  g_assert_cmpfloat (rs_test_cpu_ms (profile, ""), >, 100);
}

int
main (int argc, char **argv)
{
  int status;

  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/java/mixed", test_mixed);
  g_test_add_func ("/java/tiers", test_tiers);
  g_test_add_func ("/java/inlined", test_inlined);
  g_test_add_data_func ("/java/unloaded-classes/counted", "-XX:+UsePerfData", test_unloaded_classes);
  g_test_add_data_func ("/java/unloaded-classes/uncounted", "-XX:-UsePerfData", test_unloaded_classes);
  g_test_add_func ("/java/pauses", test_pauses);
  g_test_add_func ("/java/monitor/launched", test_monitor);
  g_test_add_func ("/java/monitor/polled", test_polled_monitor);
  g_test_add_func ("/java/allocations-and-crash", test_allocations_and_crash);
  g_test_add_func ("/java/attach", test_attach);
  g_test_add_func ("/java/unknown-version", test_unknown_version);
  status = g_test_run ();
  if (classes != NULL)
    remove_classes ();
  return status;
}
