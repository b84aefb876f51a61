/* Times the marker queries on ten million generated markers, those on a million waits (--waits), or those on
 * the stacks of a given file. Prints "milliseconds<TAB>what". */
#include <stdio.h>

#include "formats/rs-load.h"
#include "model/analysis/rs-summary.h"
#include "model/markers/rs-marker-list.h"
#include "model/markers/rs-marker-rows.h"
#include "model/markers/rs-marker-stats.h"
#include "model/profile/rs-builder.h"
#include "model/stacks/rs-call-stats.h"
#include "model/stacks/rs-call-tree.h"
#include "model/stacks/rs-function-list.h"
#include "model/waits/rs-locks.h"
#include "rs-test-story.h"

#define N_MARKERS 10000000
#define N_THREADS 4
#define N_NAMES 40
#define N_URLS 5000

static RsProfile *
generate_profile (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  RsProcessIndex process = rs_builder_add_process (builder, RS_EMPTY_STRING, RS_EMPTY_STRING);
  RsStringIndex url = rs_builder_intern_string (builder, "url", -1),
                size = rs_builder_intern_string (builder, "size", -1);
  RsStringIndex names[N_NAMES], urls[N_URLS];

  for (guint i = 0; i < N_NAMES; i++)
    names[i] = rs_builder_intern_printf (builder, "Step %u", i);
  for (guint i = 0; i < N_URLS; i++)
    urls[i] = rs_builder_intern_printf (builder, "https://example.org/item/%u", i);
  for (guint i = 0; i < N_THREADS; i++)
    {
      RsStringIndex id = rs_builder_intern_printf (builder, "%u", i);
      RsThread *thread = rs_builder_get_thread (builder, rs_builder_add_thread (builder, process, id, id));
      gint64 now_ns = 0;

      for (guint row = 0; row < N_MARKERS / N_THREADS; row++)
        {
          RsMarker marker = RS_MARKER_INIT (names[g_rand_int (random) % N_NAMES]);

          /* As in a recording, markers are in the order of their ends. */
          marker.end_ns = now_ns += g_rand_int_range (random, 0, 20000);
          marker.start_ns =
              now_ns - (g_rand_int_range (random, 1, 1 << 18) >> g_rand_int_range (random, 0, 12));
          marker.phase = RS_MARKER_INTERVAL;
          marker.first_field = thread->fields.rows.length;
          marker.n_fields = 2;
          rs_thread_add_field (thread, url, RS_VALUE_STRING,
                               (RsValue){ .string = urls[g_rand_int (random) % N_URLS] });
          rs_thread_add_field (thread, size, RS_VALUE_INTEGER,
                               (RsValue){ .integer = g_rand_int (random) % 100000 });
          rs_thread_add_marker (thread, &marker);
        }
    }
  return rs_builder_finish (builder, NULL);
}

static gint64 started_us;

/* Prints the time since the last call. */
static void
lap (const char *what)
{
  if (what != NULL)
    printf ("%.1f\t%s\n", (double) (g_get_monotonic_time () - started_us) / 1000, what);
  started_us = g_get_monotonic_time ();
}

static RsMarkerSet *
filter (const RsProfile *profile, RsRange range, const char *search)
{
  return rs_marker_set_new (
      profile, &(RsMarkerFilter){ (RsThreadIndex[]){ 0, 1, 2, 3 }, N_THREADS, range, search }, NULL);
}

static void
time_sort (const RsMarkerSet *set, RsMarkerColumn column, const char *key, const char *what)
{
  RsMarkerOrder order = { column, rs_profile_find_string (set->profile, key), TRUE };
  g_autoptr (RsMarkerList) list = NULL;

  lap (NULL);
  list = rs_marker_list_new (set, order, NULL);
  rs_marker_list_get (list, set->count / 2);
  lap (what);
}

static void
time_marker_queries (void)
{
  g_autoptr (RsProfile) profile = generate_profile ();
  g_autoptr (RsMarkerSet) all = filter (profile, RS_RANGE_ALL, NULL);

  lap (NULL);
  rs_marker_set_unref (filter (profile, (RsRange){ RS_NS_PER_S, 20 * RS_NS_PER_S }, NULL));
  lap ("new range");
  rs_marker_set_unref (filter (profile, RS_RANGE_ALL, "item/42"));
  lap ("search in every field");
  rs_marker_set_unref (filter (profile, RS_RANGE_ALL, "name:step 1, size:>500"));
  lap ("search by name and field");
  g_array_unref (rs_marker_stats_new (all, NULL));
  lap ("statistics");
  time_sort (all, RS_MARKER_COLUMN_START, "", "sort by start");
  time_sort (all, RS_MARKER_COLUMN_DURATION, "", "sort by duration");
  time_sort (all, RS_MARKER_COLUMN_NAME, "", "sort by name");
  time_sort (all, RS_MARKER_COLUMN_FIELD, "size", "sort by a number field");
  time_sort (all, RS_MARKER_COLUMN_FIELD, "url", "sort by a text field");
  time_sort (all, RS_MARKER_COLUMN_LABEL, "", "sort by description");
  lap (NULL);
  rs_marker_rows_free (rs_marker_rows_new (all, NULL, RS_RANGE_ALL, RS_LANES_BY_NAME));
  lap ("first packing into lanes");
}

/* What the window does for a tree. */
static void
make_tree (RsCallPaths *paths, RsStackWeights *weights, const RsScope *scope, gboolean inverted)
{
  rs_call_tree_unref (rs_call_tree_new (paths, weights, inverted));
  if (scope->weight == RS_WEIGHT_TRACED)
    rs_call_stats_free (rs_call_stats_new (paths, scope));
}

static void
time_trees (const RsProfile *profile, RsScope scope)
{
  RsTransform merge = { RS_TRANSFORM_MERGE_FUNCTION, 0 };
  RsRange whole = rs_profile_get_range (profile);
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, NULL);
  g_autoptr (RsCallPaths) merged = NULL;
  g_autoptr (RsStackWeights) weights = NULL;

  scope.range = (RsRange){ whole.start_ns + (whole.end_ns - whole.start_ns) / 10, whole.end_ns };
  lap (NULL);
  weights = rs_stack_weights_new (profile, &scope);
  make_tree (paths, weights, &scope, FALSE);
  lap ("new range");
  make_tree (paths, weights, &scope, TRUE);
  lap ("inversion");
  merged = rs_call_paths_new (profile, &(RsStackFilter){ &merge, 1 });
  make_tree (merged, weights, &scope, FALSE);
  lap ("transform");
  g_array_unref (rs_function_list_new (paths, weights));
  lap ("function list");
}

static void
time_stack_queries (const char *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) profile = rs_profile_load (path, NULL, &error);
  g_autofree RsThreadIndex *threads = NULL;
  RsScope scope;

  g_assert_no_error (error);
  threads = g_new (RsThreadIndex, profile->n_threads);
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    threads[thread] = thread;
  scope = (RsScope){ threads, profile->n_threads, RS_RANGE_ALL, rs_profile_get_summary_weight (profile) };
  lap (NULL);
  rs_summary_free (rs_summary_new (profile, &scope, 10));
  lap ("summary");
  time_trees (profile, scope);
}

static void
time_wait_queries (void)
{
  g_autoptr (RsProfile) profile = rs_story_generate_turns (1000000, RS_WAIT_ON_MUTEX);
  RsScope scope = { (RsThreadIndex[]){ 0, 1 }, 2, RS_RANGE_ALL, RS_WEIGHT_CRITICAL };

  lap (NULL);
  rs_stack_weights_unref (rs_stack_weights_new (profile, &scope));
  lap ("critical path");
  g_array_unref (rs_locks_list (profile, &scope));
  lap ("locks");
  scope.weight = RS_WEIGHT_CPU;
  rs_summary_free (rs_summary_new (profile, &scope, 10));
  lap ("summary");
}

int
main (int argc, char **argv)
{
  if (argc > 1 && g_str_equal (argv[1], "--waits"))
    time_wait_queries ();
  else if (argc > 1)
    time_stack_queries (argv[1]);
  else
    time_marker_queries ();
  return 0;
}
