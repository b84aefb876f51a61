/* Uses a profile as the window and the commands do. A reader that lets a bad index through fails here. */
#include <math.h>

#include "formats/rs-load.h"
#include "formats/rs-save.h"
#include "fuzz.h"
#include "model/analysis/rs-excerpt.h"
#include "model/analysis/rs-summary.h"
#include "model/markers/rs-flows.h"
#include "model/markers/rs-marker-lanes.h"
#include "model/markers/rs-marker-list.h"
#include "model/markers/rs-marker-stats.h"
#include "model/markers/rs-marker-text.h"
#include "model/stacks/rs-flame-layout.h"
#include "model/stacks/rs-function-list.h"

#define MAX_OUTPUT (128 << 10)
#define MAX_REPEATED_ROWS 1000
#define MAX_MARKERS_SHOWN 30
#define MAX_THREADS_DRAWN 8

static void
query_stacks (const RsProfile *profile, RsScope scope)
{
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, NULL);

  for (scope.weight = 0; scope.weight < rs_profile_count_weights (profile); scope.weight++)
    if (rs_profile_has_weight (profile, scope.weight))
      {
        g_autoptr (RsStackWeights) weights = rs_stack_weights_new (profile, &scope);
        g_autoptr (RsCallTree) tree = rs_call_tree_new (paths, weights, scope.weight % 2);
        g_autoptr (RsFlameLayout) layout = rs_flame_layout_new (tree, NULL, NULL);

        g_array_unref (
            rs_flame_layout_get_boxes (layout, &(RsFlameViewport){ RS_FLAME_EXTENT_ALL, 100, 1, 0, 20 }));
        g_array_unref (rs_function_list_new (paths, weights));
      }
}

static void
draw_markers (const RsProfile *profile, RsThreadIndex thread, RsRange range)
{
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (RsMarkerBox));

  for (RsLaneMode mode = 0; mode < RS_N_LANE_MODES; mode++)
    {
      const RsLanes *lanes = rs_profile_get_lanes (profile, thread, mode);

      for (guint32 i = 0; i < lanes->n_lanes; i++)
        rs_lane_layout (&lanes->lanes[i], &profile->threads[thread]->markers, range, 100, boxes);
    }
}

static void
query_markers (const RsProfile *profile, const RsScope *scope)
{
  RsMarkerFilter filter = { scope->threads, scope->n_threads, RS_RANGE_ALL };
  g_autoptr (RsMarkerSet) set = rs_marker_set_new (profile, &filter, NULL);
  g_autoptr (RsMarkerList) list =
      rs_marker_list_new (set, (RsMarkerOrder){ RS_MARKER_COLUMN_DURATION }, NULL);

  filter.search = "a,-b";
  rs_marker_set_unref (rs_marker_set_new (profile, &filter, NULL));
  g_array_unref (rs_marker_stats_new (set, NULL));
  for (guint32 i = 0; i < MIN (set->count, MAX_MARKERS_SHOWN); i++)
    {
      RsMarkerRef marker = rs_marker_list_get (list, i);

      g_free (rs_marker_dup_label (profile, marker, RS_MARKER_LABEL_TABLE));
      g_free (rs_marker_dup_description (profile, marker));
      rs_flows_step (rs_profile_get_flows (profile), marker, TRUE);
    }
  for (RsThreadIndex i = 0; i < MIN (profile->n_threads, MAX_THREADS_DRAWN); i++)
    draw_markers (profile, i, scope->range);
}

static void
query (const RsProfile *profile)
{
  g_autofree RsThreadIndex *threads = g_new (RsThreadIndex, profile->n_threads);
  RsScope scope = { threads, profile->n_threads, rs_profile_get_range (profile),
                    rs_profile_get_summary_weight (profile) };
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (RsSummary) summary = NULL;

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    threads[i] = i;
  query_stacks (profile, scope);
  query_markers (profile, &scope);
  summary = rs_summary_new (profile, &scope, 5);
  rs_summary_append_text (summary, text, NULL);
}

static gpointer
grow_within_limit (gpointer data, gsize size)
{
  return size <= MAX_OUTPUT ? g_realloc (data, size) : NULL;
}

GBytes *
rs_fuzz_write (const RsProfile *profile, RsFormat format)
{
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new (NULL, 0, grow_within_limit, g_free);
  RsSaveOptions options = { format, rs_profile_get_default_weight (profile) };

  if (!rs_profile_write (profile, stream, &options, NULL) || !g_output_stream_close (stream, NULL, NULL))
    return NULL;
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (stream));
}

/* Folded stacks have no signature, so a thread with a name like "[]" makes them pass for JSON. */
static gboolean
is_ambiguous (GBytes *bytes, RsFormat format)
{
  const char *text = g_bytes_get_data (bytes, NULL);

  return format == RS_FORMAT_FOLDED && g_bytes_get_size (bytes) > 0 && (*text == '[' || *text == '{');
}

/* What Ringside writes, it must read. It may refuse a figure that is past a limit, and a file with nothing in
 * it. */
static void
save_and_open (const RsProfile *profile, RsFormat format)
{
  g_autoptr (GBytes) bytes = rs_fuzz_write (profile, format);
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) opened = NULL;

  g_strfreev (rs_format_list_losses (format, profile));
  if (bytes == NULL || format == RS_FORMAT_SVG || is_ambiguous (bytes, format))
    return;
  opened = rs_profile_load_bytes (bytes, NULL, &error);
  if (opened == NULL && !g_error_matches (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT)
      && !(error->code == RS_FORMAT_ERROR_FOREIGN
           && (format == RS_FORMAT_FOLDED || profile->n_processes == 0)))
    g_error ("Saved as %s, the profile does not open: %s", rs_format_names[format], error->message);
}

static void
rework (const RsProfile *profile)
{
  RsRange range = rs_profile_get_range (profile);
  gint64 third_ns = (range.end_ns - range.start_ns) / 3;
  g_autoptr (RsProfile) cut = rs_profile_cut (
      profile, NULL, 0, (RsRange){ range.start_ns + third_ns, range.end_ns - third_ns }, NULL);
  g_autoptr (RsProfile) stripped = rs_profile_strip (profile, NULL);
  g_autoptr (RsProfile) merged =
      rs_profile_merge ((const RsProfile *[]){ cut, stripped }, NULL, 2, RS_ALIGN_START, NULL);

  /* The capture's reader checks every rule of the model. */
  save_and_open (merged, RS_FORMAT_CAPTURE);
}

/* The raw Gecko form repeats samples by weight and by time. A million rows would take a second an input. */
static gboolean
repeats_much (const RsProfile *profile)
{
  double n_rows = 0;

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;

      for (guint32 row = 0; row < samples->rows.length; row++)
        n_rows +=
            fabs (samples->weight[row]) + (double) samples->wall_ns[row] / MAX (profile->meta.interval_ns, 1);
    }
  return n_rows > MAX_REPEATED_ROWS;
}

void
rs_fuzz_exercise (const RsProfile *profile, gsize step)
{
  step %= RS_FUZZ_N_STEPS;
  if (step == RS_FORMAT_GECKO && repeats_much (profile))
    return;
  if (step < RS_N_FORMATS)
    save_and_open (profile, step);
  else if (step == RS_N_FORMATS)
    query (profile);
  else
    rework (profile);
}
