/* What lies at a point of the tracks, and its tooltip. */
#include "app/timeline/rs-track-chart-private.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/chart/rs-gaps.h"
#include "app/markers/rs-marker-look.h"
#include "app/markers/rs-wait-look.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-recorded-names.h"
#include "model/profile/rs-process-labels.h"
#include "model/waits/rs-kernel-share.h"

#define MAX_JOINED_SAMPLES 100000

typedef struct
{
  RsTrackChart *chart;
  const RsProfile *profile;
  const RsTrack *track;
  gint64 time_ns;
  gint64 pixel_ns;
  RsTip *tip;
} Spot;

static gint64
get_tolerance (const RsAxis *axis)
{
  return RS_PICK_PIXELS * rs_axis_get_ns_per_pixel (axis);
}

guint32
rs_track_chart_pick_wait (RsTrackChart *self, const RsTrackRow *row, double x)
{
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (self));
  RsAxis axis = rs_chart_get_axis (self);

  if (row->track->kind != RS_TRACK_THREAD)
    return RS_NONE;
  return rs_waits_find (&profile->threads[row->track->thread]->waits, rs_axis_get_time (&axis, x));
}

guint32
rs_track_chart_pick_marker (RsTrackChart *self, const RsTrackRow *row, double x, double y)
{
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (self));
  const RsTrack *track = row->track;
  RsAxis axis = rs_chart_get_axis (self);
  gint64 time_ns = rs_axis_get_time (&axis, x);
  double least_distance = track->kind == RS_TRACK_NETWORK ? row->height : RS_PICK_PIXELS;
  guint32 picked = RS_NONE;

  if (track->kind == RS_TRACK_GRAPH || track->kind == RS_TRACK_SCREENSHOTS)
    return rs_track_find_marker_before (track, profile, time_ns);
  if (track->kind == RS_TRACK_FRAMES)
    return rs_frames_pick (track, time_ns, get_tolerance (&axis));

  y -= rs_track_chart_get_row_y (self, row);
  for (guint lane = 0; track->lanes != NULL && lane < MIN (track->lanes->n_lanes, RS_NETWORK_LANES); lane++)
    {
      guint32 marker = rs_lane_pick (&track->lanes->lanes[lane], &profile->threads[track->thread]->markers,
                                     time_ns, get_tolerance (&axis));
      int top, height;

      rs_track_row_place_lane (row, lane, &top, &height);
      if (marker != RS_NONE && fabs (y - top - height / 2.0) <= least_distance)
        {
          least_distance = fabs (y - top - height / 2.0);
          picked = marker;
        }
    }
  return picked;
}

RsStackIndex
rs_track_chart_pick_stack (RsTrackChart *self, const RsTrackRow *row, double x)
{
  RsAxis axis = rs_chart_get_axis (self);

  if (row->track->kind != RS_TRACK_THREAD)
    return RS_NONE;
  return rs_activity_index_find_stack (row->track->activity, rs_axis_get_time (&axis, x),
                                       get_tolerance (&axis));
}

gint64
rs_track_chart_snap (RsChart *chart, gint64 time_ns, double y)
{
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (chart));
  const RsTrackRow *row = rs_track_chart_find_row (RS_TRACK_CHART (chart), y);
  RsAxis axis = rs_chart_get_axis (chart);
  gint64 edge_ns = RS_NO_TIME;

  if (row != NULL && row->track->lanes != NULL)
    edge_ns = rs_lanes_find_edge (row->track->lanes, &profile->threads[row->track->thread]->markers, time_ns,
                                  get_tolerance (&axis));
  return edge_ns != RS_NO_TIME ? edge_ns : time_ns;
}

/* ---- Tooltips ---- */

static void
describe_process (const Spot *spot, RsProcessIndex index)
{
  const RsProfile *profile = spot->profile;
  const RsProcess *process = profile->processes[index];
  const char *title = rs_profile_get_process_label (profile, index);

  rs_tip_add_printf (spot->tip, _ ("Process"), "%s %s", title, rs_profile_get_string (profile, process->pid));
  rs_tip_add_row (spot->tip, _ ("Command"), rs_profile_get_string (profile, process->command_line));
  if (process->exit_signal != 0)
    rs_tip_add_row (spot->tip, _ ("Ended by"), g_strsignal (process->exit_signal));
  else if (process->exit_code >= 0)
    rs_tip_add_printf (spot->tip, _ ("Exit status"), "%d", process->exit_code);
}

static void
describe_usage (const Spot *spot, const RsUsage *usage)
{
  if (!rs_usage_is_known (usage))
    return;
  rs_tip_add_row (spot->tip, _ ("User time"), rs_format_duration ((double) usage->user_ns).text);
  rs_tip_add_row (spot->tip, _ ("System time"), rs_format_duration ((double) usage->system_ns).text);
  rs_tip_add_row (spot->tip, _ ("Page faults"),
                  rs_format_count ((double) usage->minor_faults + (double) usage->major_faults).text);
}

static void
describe_name (const Spot *spot)
{
  const RsProfile *profile = spot->profile;
  const RsTrack *track = spot->track;

  rs_tip_set_title (spot->tip, track->name, NULL);
  if (track->kind == RS_TRACK_THREAD)
    {
      const RsThread *thread = profile->threads[track->thread];

      rs_tip_add_row (spot->tip, _ ("Thread"), rs_profile_get_string (profile, thread->tid));
      rs_tip_add_row (spot->tip, _ ("Samples"), rs_format_count (rs_thread_count_samples (thread)).text);
      if (thread->samplers != RS_EMPTY_STRING)
        rs_tip_add_row (spot->tip, _ ("Sampled by"), rs_profile_get_string (profile, thread->samplers));
      rs_tip_add_row (spot->tip, _ ("Markers"), rs_format_count (thread->markers.rows.length).text);
      describe_usage (spot, &thread->usage);
    }
  else if (track->kind == RS_TRACK_FRAMES)
    rs_frames_fill_tip (track, profile, spot->tip);
  else if (track->kind == RS_TRACK_POOL)
    rs_tip_add_row (spot->tip, _ ("Threads"), rs_format_count (track->rows->len).text);
  else if (track->kind == RS_TRACK_COUNTER)
    rs_tip_add_row (spot->tip, NULL,
                    rs_profile_translate (profile, profile->counters[track->index]->description));
  if (track->process != RS_NONE)
    describe_process (spot, track->process);
}

/* For time off the CPU that has no row among the waits: how long the samples stay in that state. */
static void
describe_state (const Spot *spot, RsState state)
{
  const RsSampleTable *samples = &spot->profile->threads[spot->track->thread]->samples;
  guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, spot->time_ns + 1), first = end;

  while (first > 0 && samples->state[first - 1] == state && end - first < MAX_JOINED_SAMPLES)
    first--;
  if (first == end)
    return;
  while (end < samples->rows.length && samples->state[end] == state && end - first < MAX_JOINED_SAMPLES)
    end++;
  rs_tip_add_printf (spot->tip, _ ("Duration"), "%s %s", end - first < MAX_JOINED_SAMPLES ? "≈" : "≥",
                     rs_format_duration ((double) (samples->time_ns[end - 1] + samples->wall_ns[end - 1]
                                                   - samples->time_ns[first]))
                         .text);
}

static gboolean
describe_activity (const Spot *spot, RsStackIndex stack)
{
  const RsProfile *profile = spot->profile;
  const RsPalette *palette = rs_palette_get ();
  RsActivityColumn column;
  RsState longest = RS_STATE_RUNNABLE;
  const float *waits = &column.ns[RS_ACTIVITY_WAITS];
  double cpu_ns = 0;

  rs_activity_index_measure (spot->track->activity,
                             (RsRange){ spot->time_ns, spot->time_ns + spot->pixel_ns }, &column, 1);
  for (RsColor color = 0; color < RS_N_COLORS; color++)
    cpu_ns += column.ns[color];
  for (RsState state = longest; state < RS_N_STATES; state++)
    longest = waits[state] > waits[longest] ? state : longest;
  if (stack == RS_NONE && cpu_ns == 0 && waits[longest] == 0)
    return FALSE;

  if (spot->track->kind == RS_TRACK_POOL)
    rs_tip_set_title (spot->tip, spot->track->name, NULL);
  else if (waits[longest] > cpu_ns)
    {
      RsShownState shown = rs_profile_get_shown_state (profile, spot->track->thread, longest, spot->time_ns);

      rs_tip_set_title (spot->tip, rs_shown_state_get_label (shown), &palette->state[shown]);
    }
  else if (stack != RS_NONE && rs_profile_has_telling_categories (profile))
    {
      RsCategoryIndex category = rs_profile_get_stack_categories (profile)[stack];

      rs_tip_set_title (spot->tip, rs_profile_get_category_title (profile, category),
                        &palette->strong[profile->categories.color[category]]);
    }
  else
    rs_tip_set_title (spot->tip, rs_state_get_label (RS_STATE_RUNNING), &palette->state[RS_STATE_RUNNING]);

  if (spot->track->kind == RS_TRACK_THREAD && waits[longest] > cpu_ns)
    describe_state (spot, longest);
  rs_tip_add_row (spot->tip, _ ("Time"), rs_format_moment (profile, spot->time_ns).text);
  if (profile->threads[spot->track->thread]->flags & RS_THREAD_HAS_CPU)
    rs_tip_add_row (spot->tip, _ ("CPU"), rs_format_share (cpu_ns, spot->pixel_ns).text);
  rs_tip_add_stack (spot->tip, profile, stack);
  return TRUE;
}

char *
rs_counter_dup_value (const RsProfile *profile, const RsCounter *counter, double value)
{
  const char *unit = rs_profile_get_string (profile, counter->unit);
  gboolean is_rate = !(counter->flags & RS_COUNTER_ACCUMULATED);
  g_autofree char *amount = NULL;

  if (g_str_equal (unit, "ns"))
    return g_strdup (is_rate ? rs_format_share (value, RS_NS_PER_S).text : rs_format_duration (value).text);
  if (is_rate && g_str_equal (unit, "pWh"))
    return g_strdup_printf (_ ("%.3g W"), value * 3600e-12);
  amount = g_str_equal (unit, "bytes")
               ? g_strdup (rs_format_bytes (value).text)
               : g_strchomp (g_strjoin (" ", rs_format_count (value).text, unit, NULL));
  return is_rate ? g_strdup_printf (_ ("%s per second"), amount) : g_steal_pointer (&amount);
}

static gboolean
describe_counter (const Spot *spot)
{
  const RsCounter *counter = spot->profile->counters[spot->track->index];
  const RsSeries *series = spot->track->series;
  guint32 row = rs_series_find (series, spot->time_ns);
  GdkRGBA color = rs_track_get_color (spot->track, spot->profile);
  g_autofree char *value = NULL, *peak = NULL;

  if (row == RS_NONE)
    return FALSE;
  value = rs_counter_dup_value (spot->profile, counter, series->value[row]);
  peak = rs_counter_dup_value (spot->profile, counter, series->extent.high);
  rs_tip_set_title (spot->tip, spot->track->name, &color);
  rs_tip_add_row (spot->tip, _ ("Value"), value);
  rs_tip_add_row (spot->tip, _ ("Peak"), peak);
  if ((counter->flags & RS_COUNTER_HAS_OPERATIONS) && row < counter->samples.rows.length)
    rs_tip_add_row (spot->tip, _ ("Operations"), rs_format_count (counter->samples.operations[row]).text);
  rs_tip_add_row (spot->tip, _ ("Time"), rs_format_moment (spot->profile, series->time_ns[row]).text);
  return TRUE;
}

static void
describe_marker (const Spot *spot, RsMarkerRef marker)
{
  if (spot->track->kind != RS_TRACK_SCREENSHOTS)
    {
      rs_marker_fill_tip (spot->profile, marker, spot->tip);
      if (spot->track->kind == RS_TRACK_FRAMES)
        rs_frames_fill_tip (spot->track, spot->profile, spot->tip);
      return;
    }
  rs_tip_set_title (
      spot->tip, rs_format_moment (spot->profile, rs_marker_get_range (spot->profile, marker).start_ns).text,
      NULL);
  rs_tip_set_picture (spot->tip, rs_track_chart_get_screenshot (spot->chart, marker));
}

static void
fit_box (graphene_rect_t *box, const RsAxis *axis, RsRange range)
{
  box->origin.x = floor (rs_axis_get_x (axis, MAX (range.start_ns, axis->range.start_ns)));
  box->size.width = MAX (rs_axis_get_x (axis, MIN (range.end_ns, axis->range.end_ns)) - box->origin.x, 2);
}

gboolean
rs_track_chart_describe (RsChart *chart, double x, double y, RsTip *tip, graphene_rect_t *out_box)
{
  RsTrackChart *self = RS_TRACK_CHART (chart);
  const RsTrackRow *row = rs_track_chart_find_row (self, y);
  RsAxis axis = rs_chart_get_axis (chart);
  Spot spot = { self,
                rs_document_get_profile (rs_view_get_document (self)),
                NULL,
                rs_axis_get_time (&axis, x),
                MAX (rs_axis_get_ns_per_pixel (&axis), 1),
                tip };
  RsMarkerRef marker;
  RsWaitRef wait;

  if (row == NULL || self->drop_row >= 0)
    return FALSE;
  spot.track = row->track;
  *out_box = GRAPHENE_RECT_INIT (floor (x) - 1, rs_track_chart_get_row_y (self, row), 3, row->height - 1);
  if (x < axis.x)
    {
      *out_box = GRAPHENE_RECT_INIT (0, out_box->origin.y, axis.x - 1, row->height - 1);
      describe_name (&spot);
      return TRUE;
    }

  marker = (RsMarkerRef){ row->track->thread, rs_track_chart_pick_marker (self, row, x, y) };
  wait = (RsWaitRef){ row->track->thread, rs_track_chart_pick_wait (self, row, x) };
  if (marker.row == RS_NONE && wait.row != RS_NONE)
    {
      fit_box (out_box, &axis, rs_wait_get_range (spot.profile, wait));
      rs_wait_fill_tip (spot.profile, wait, tip);
      return TRUE;
    }
  if (marker.row == RS_NONE)
    return (row->track->activity != NULL
            && describe_activity (&spot, rs_track_chart_pick_stack (self, row, x)))
           || rs_gaps_fill_tip ((RsGapOwner){ spot.profile, row->track->process, row->track->thread },
                                spot.time_ns, spot.pixel_ns, tip)
           || (row->track->kind == RS_TRACK_COUNTER && describe_counter (&spot));

  if (row->track->lanes != NULL || row->track->frames != NULL)
    fit_box (out_box, &axis, rs_marker_get_range (spot.profile, marker));
  describe_marker (&spot, marker);
  return TRUE;
}
