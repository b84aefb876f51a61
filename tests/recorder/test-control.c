/* A program's control of its recording, with a collector of its own and under `ringside record`. */
#include "gecko.h"
#include "recorder/include/ringside.h"

/* Runs a scenario by itself, and loads what it saved. */
static Gecko *
run_alone (const char *scenario, const char *argument)
{
  const char *path = rs_test_scratch_path ("own.json");
  g_auto (RsTestRun) run =
      rs_test_run ((const char *[]){ recorder_program ("control"), scenario, path, argument, NULL });
  Gecko *gecko;

  g_assert_cmpstr (run.err, ==, "");
  g_assert_cmpint (run.status, ==, 0);
  gecko = gecko_load (path);
  gecko->out = g_steal_pointer (&run.out);
  return gecko;
}

static void
test_checks_itself (gconstpointer scenario)
{
  g_auto (RsTestRun) run = rs_test_run (
      (const char *[]){ recorder_program ("control"), scenario, rs_test_scratch_path ("x.json.gz"), NULL });

  g_assert_cmpstr (run.err, ==, "");
  g_assert_cmpint (run.status, ==, 0);
}

static void
test_by_itself (void)
{
  const char *later_path = rs_test_scratch_path ("later.json.gz");
  g_autoptr (Gecko) gecko = run_alone ("by_itself", later_path);
  g_autoptr (Gecko) later = gecko_convert (later_path);

  gecko_get_marker (gecko, "GeckoMain|first|*");
  gecko_get_marker (gecko, "GeckoMain|under way|Other|start|");
  gecko_get_marker (gecko, "GeckoMain|before|*");
  gecko_get_marker (gecko, "early thread|opened early|*");
  g_assert_cmpuint (gecko_count_samples (gecko, "GeckoMain;*;by_itself;before;burn*"), >, 0);
  g_assert_cmpuint (gecko_count_samples (gecko, "early thread;*;wait_in_scope;opened early;*"), >, 0);
  g_assert_cmpstr (
      gecko_query (gecko, "$.meta.configuration"), ==,
      "[{\"features\":[],\"threads\":[],\"capacity\":131072,\"interval\":10.0,\"duration\":30.0}]");
  g_assert_nonnull (strstr (gecko_query (gecko, "$.meta.extra"), "Collector CPU time"));

  gecko_get_marker (later, "*|first|*");
  gecko_get_marker (later, "*|second|*");
  g_assert_cmpuint (gecko_count_markers (gecko, "*|second|*") + gecko_count_markers (later, "*|stopped|*"),
                    ==, 0);
}

static void
test_pauses (void)
{
  g_autoptr (Gecko) gecko = gecko_record ("--", recorder_program ("control"), "pauses");
  const GeckoMarker *across = gecko_get_marker (gecko, "*|across|*");

  g_assert_cmpstr (gecko->out, ==, "RPRS\n");
  gecko_get_marker (gecko, "*|before start|*");
  gecko_get_marker (gecko, "*|restarted|*");
  g_assert_cmpuint (gecko_count_markers (gecko, "*unseen*") + gecko_count_samples (gecko, "*unseen*"), ==, 0);
  g_assert_cmpuint (gecko_count_samples (gecko, "*;pauses;across;begun in the pause;burn*"), >, 0);
  g_assert_cmpfloat (across->end_ms - across->start_ms, >=, 100);
  g_assert_cmpstr (gecko_query (gecko, "$.pausedRanges[*].reason"), ==,
                   "[\"profiler-paused\",\"profiler-paused\"]");
}

static void
test_restarts (void)
{
  g_autoptr (Gecko) gecko = run_alone ("restarts", NULL);

  g_assert_cmpuint (gecko_count_markers (gecko, "*|old|*"), ==, 0);
  gecko_get_marker (gecko, "*|new|Other|instant|");
  g_assert_cmpuint (gecko->samples->len, >, 0);
  g_assert_cmpuint (gecko_count_samples (gecko, "*;burn*"), ==, 0);
  g_assert_cmpstr (gecko_query (gecko, "$.meta.configuration.features[*]"), ==,
                   "[\"nostacksampling\",\"nomarkerstacks\"]");
}

static void
test_recent_past (void)
{
  g_autoptr (Gecko) gecko = run_alone ("recent_past", NULL);

  g_assert_cmpuint (gecko_count_markers (gecko, "*|old|*"), ==, 0);
  gecko_get_marker (gecko, "*|all along|*");
}

static void
test_filters (gconstpointer data)
{
  guint features = GPOINTER_TO_UINT (data);
  g_autofree char *number = g_strdup_printf ("%u", features);
  g_autoptr (Gecko) gecko = run_alone ("filters", number);

  g_assert_cmpstr (gecko->out, ==, features != 0 ? "11" : "10");
  gecko_get_marker (gecko, "*|wanted|Other|instant|");
  g_assert_cmpuint (gecko_count_samples (gecko, "*;wanted;burn*"), >, 0);
  g_assert_cmpuint (gecko_count_markers (gecko, "other|other|Other|instant|"), ==,
                    features == RINGSIDE_MARKERS_OF_ALL_THREADS);
  g_assert_cmpint (gecko_count_samples (gecko, "other;*;burn*") > 0, ==,
                   features == RINGSIDE_SAMPLES_OF_ALL_THREADS);
  /* The export makes samples of the scopes of a thread that has none. */
  g_assert_cmpint (gecko_count_samples (gecko, "other*") > gecko_count_samples (gecko, "other;other"), ==,
                   (features & (RINGSIDE_SAMPLES_OF_ALL_THREADS | RINGSIDE_CPU_OF_ALL_THREADS)) != 0);
}

static void
test_outlives_collector (void)
{
  g_auto (RsTestRun) run = rs_test_ringside ("record", "-o", rs_test_scratch_path ("cut.ringside"), "--",
                                             recorder_program ("control"), "outlive_collector");

  g_assert_cmpstr (run.err, ==, "");
  g_assert_cmpstr (run.out, ==, "ok\n");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/idle", "idle", test_checks_itself);
  g_test_add_data_func ("/failed-saves", "failed_saves", test_checks_itself);
  g_test_add_func ("/by-itself", test_by_itself);
  g_test_add_func ("/pauses", test_pauses);
  g_test_add_func ("/restarts", test_restarts);
  g_test_add_func ("/recent-past", test_recent_past);
  g_test_add_data_func ("/filters/alone", NULL, test_filters);
  g_test_add_data_func ("/filters/cpu", GUINT_TO_POINTER (RINGSIDE_CPU_OF_ALL_THREADS), test_filters);
  g_test_add_data_func ("/filters/samples", GUINT_TO_POINTER (RINGSIDE_SAMPLES_OF_ALL_THREADS), test_filters);
  g_test_add_data_func ("/filters/markers", GUINT_TO_POINTER (RINGSIDE_MARKERS_OF_ALL_THREADS), test_filters);
  g_test_add_func ("/outlives-collector", test_outlives_collector);
  return g_test_run ();
}
