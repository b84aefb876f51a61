#include "model/waits/rs-frame-times.h"

#include "model/markers/rs-marker.h"

#define DEFAULT_BUDGET_NS (RS_NS_PER_S / 60)

static const char *const spellings[] = { "Frame", "frame" };

static gpointer
derive_name (const RsProfile *profile, guint32 spelling)
{
  return GUINT_TO_POINTER (rs_profile_find_string (profile, spellings[spelling]));
}

static RsStringIndex
find_name (const RsProfile *profile, guint32 spelling)
{
  return GPOINTER_TO_UINT (rs_profile_derive (profile, derive_name, spelling, NULL));
}

static int
compare_frames (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsDrawnFrame *) a)->range.start_ns, ((const RsDrawnFrame *) b)->range.start_ns);
}

static GArray *
list_markers (const RsProfile *profile, const RsMarkerTable *markers, RsMarkerPhase phase)
{
  RsStringIndex upper = find_name (profile, 0), lower = find_name (profile, 1);
  GArray *frames = g_array_new (FALSE, FALSE, sizeof (RsDrawnFrame));

  for (guint32 row = 0; row < markers->rows.length; row++)
    if ((markers->name[row] == upper || markers->name[row] == lower) && markers->phase[row] == phase)
      g_array_append_val (frames, ((RsDrawnFrame){ { markers->start_ns[row], markers->end_ns[row] }, row }));
  g_array_sort (frames, compare_frames);
  return frames;
}

static RsRange
find_startup (const RsProfile *profile, const RsThread *thread, gint64 drawn_ns)
{
  gint64 start_ns = profile->processes[thread->process]->start_ns;

  return start_ns != RS_NO_TIME && start_ns < drawn_ns ? (RsRange){ start_ns, drawn_ns } : (RsRange){ 0, 0 };
}

static gpointer
derive_frame_times (const RsProfile *profile, guint32 index)
{
  const RsThread *thread = profile->threads[index];
  g_autoptr (GArray) intervals = list_markers (profile, &thread->markers, RS_MARKER_INTERVAL);
  g_autoptr (GArray) instants = list_markers (profile, &thread->markers, RS_MARKER_INSTANT);
  GArray *found = intervals->len > 0 ? intervals : instants;
  RsFrameTimes *self;
  gint64 budget_ns;

  if (intervals->len == 0 && instants->len < 2)
    return NULL;
  self = g_new (RsFrameTimes, 1);
  self->n_frames = found->len - (found == instants);
  self->frames = g_array_steal (found, NULL);
  self->startup = find_startup (profile, thread, self->frames[0].range.end_ns);
  for (guint32 i = 0; found == instants && i < self->n_frames; i++)
    self->frames[i].range.end_ns = self->frames[i + 1].range.start_ns;
  budget_ns = rs_time_from_ms (
      rs_marker_get_number (profile, (RsMarkerRef){ index, self->frames[0].marker }, "budget"));
  self->budget_ns = budget_ns > 0 ? budget_ns : DEFAULT_BUDGET_NS;
  self->limit_ns = found == instants ? self->budget_ns + self->budget_ns / 2 : self->budget_ns;
  return self;
}

static void
frame_times_free (gpointer data)
{
  g_free (((RsFrameTimes *) data)->frames);
  g_free (data);
}

const RsFrameTimes *
rs_profile_get_frame_times (const RsProfile *profile, RsThreadIndex thread)
{
  /* In other tools' files the name may mean anything. */
  if (!(profile->meta.flags & RS_PROFILE_RECORDED)
      || (find_name (profile, 0) == RS_NONE && find_name (profile, 1) == RS_NONE))
    return NULL;
  return rs_profile_derive (profile, derive_frame_times, thread, frame_times_free);
}

void
rs_frame_stats_compute (RsFrameStats *stats, const RsFrameTimes *times, RsRange range)
{
  g_autofree gint64 *durations_ns = g_new (gint64, times->n_frames);
  guint32 count = 0;

  *stats = (RsFrameStats){ .longest = RS_NONE };
  for (guint32 i = 0; i < times->n_frames; i++)
    if (rs_ranges_overlap (times->frames[i].range, range))
      {
        gint64 length_ns = durations_ns[count++] = rs_range_get_length (times->frames[i].range);

        stats->n_missed += length_ns > times->limit_ns;
        if (stats->longest == RS_NONE
            || length_ns > rs_range_get_length (times->frames[stats->longest].range))
          stats->longest = i;
      }
  rs_duration_stats_compute (&stats->durations, durations_ns, count);
}
