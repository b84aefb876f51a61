/* The critical path of the range, as a line that goes from track to track. It is found on a worker, and
 * drawn by a few bisections for each column of pixels. */
#include "app/timeline/rs-track-chart-private.h"

#include <math.h>

#include "model/profile/rs-runs.h"
#include "model/stacks/rs-critical-path.h"

#define LINE_HEIGHT 3
/* Where a column has more stretches than this, so many of them stand for all. */
#define PROBES_PER_COLUMN 8
/* Closer hand-overs would hide the tracks that they cross. */
#define LEAST_HOP_SPACING 6
#define HOP_OPACITY 0.55f
#define NO_ROW G_MININT

typedef struct
{
  RsProfile *profile;
  RsRange range;
  GPtrArray *paths;
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  rs_profile_unref (job->profile);
  g_ptr_array_unref (job->paths);
  g_free (job);
}

static void
job_run (gpointer data)
{
  Job *job = data;

  if (job->profile->n_threads > 1 && rs_profile_has_weight (job->profile, RS_WEIGHT_CRITICAL))
    for (guint run = 0; run < rs_profile_get_runs (job->profile)->n_runs; run++)
      g_ptr_array_add (job->paths, rs_critical_path_find (job->profile, run, job->range));
}

static void
job_finish (gpointer view, gpointer data)
{
  RsTrackChart *self = view;
  Job *job = data;

  if (job->paths->len > 0 || self->critical_paths != NULL)
    rs_chart_invalidate (self);
  g_clear_pointer (&self->critical_paths, g_ptr_array_unref);
  if (job->paths->len > 0)
    self->critical_paths = g_ptr_array_ref (job->paths);
  job_free (job);
}

const RsJobFuncs rs_critical_job_funcs = { job_run, job_finish, job_free };

void
rs_track_chart_update_critical_path (RsTrackChart *self)
{
  RsDocument *document = rs_view_get_document (self);
  Job job = { rs_profile_ref (rs_document_get_profile (document)), rs_document_get_range (document),
              g_ptr_array_new_with_free_func ((GDestroyNotify) rs_critical_path_unref) };

  rs_worker_submit (self->critical_worker, g_memdup2 (&job, sizeof job));
}

/* ---- Drawing ---- */

typedef struct
{
  RsRaster *raster;
  RsAxis axis; /* Of the picture. */
  guint32 n_threads;
  int *tops; /* Per thread: the height of its line in the picture, or NO_ROW. */
} Plotter;

/* A pool stands for those of its threads that have no row of their own, which come after it. */
static int *
place_threads (RsTrackChart *self, guint32 n_all, gboolean pinned, int top)
{
  int *tops = g_new (int, n_all);
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (self->list, &n_rows);

  for (guint32 thread = 0; thread < n_all; thread++)
    tops[thread] = NO_ROW;
  for (const RsTrackRow *row = rows; row < rows + n_rows; row++)
    if (row->track->activity != NULL && row->pinned == pinned)
      {
        guint n_threads;
        const RsThreadIndex *threads = rs_track_get_threads (row->track, &n_threads);
        int y = rs_track_chart_get_row_y (self, row) - top + row->height / 2 - LINE_HEIGHT;

        for (guint i = 0; i < n_threads; i++)
          tops[threads[i]] = y;
      }
  return tops;
}

static int
get_top (const Plotter *self, const RsStretch *stretch)
{
  return stretch->thread < self->n_threads ? self->tops[stretch->thread] : NO_ROW;
}

static void
plot_hop (const Plotter *self, int x, int from, int to)
{
  GdkRGBA color = rs_rgba_with_alpha (&rs_palette_get ()->critical, HOP_OPACITY);

  if (from != NO_ROW && to != NO_ROW && from != to)
    rs_raster_fill (self->raster, &color, x, MIN (from, to), 1, ABS (to - from) + LINE_HEIGHT);
}

static void
plot_path (const Plotter *self, const RsCriticalPath *path)
{
  const GdkRGBA *color = &rs_palette_get ()->critical;
  const RsStretch *stretches = path->stretches;
  int first_x, end_x, previous_top = NO_ROW, stayed = 0;

  if (path->n_stretches == 0)
    return;
  first_x = CLAMP (floor (rs_axis_get_x (&self->axis, stretches[0].start_ns)), 0, self->axis.width);
  end_x = CLAMP (ceil (rs_axis_get_x (&self->axis, stretches[path->n_stretches - 1].end_ns)), 0,
                 self->axis.width);
  for (int x = first_x; x < end_x; x++)
    {
      guint32 first =
          MIN (rs_critical_path_locate (path, rs_axis_get_time (&self->axis, x)), path->n_stretches - 1);
      guint32 last =
          MIN (rs_critical_path_locate (path, rs_axis_get_time (&self->axis, x + 1)), path->n_stretches - 1);
      guint32 n_probes = MIN (last - first + 1, PROBES_PER_COLUMN);
      int top = get_top (self, &stretches[last]);

      for (guint32 probe = 0; probe < n_probes; probe++)
        {
          /* Neighbours in pairs, so that threads which take turns are both met. */
          guint32 pair = probe & ~1u;
          int probed =
              get_top (self, &stretches[first + (guint64) (last - first + 1) * pair / n_probes + probe % 2]);

          if (probed != NO_ROW)
            rs_raster_fill (self->raster, color, x, probed, 1, LINE_HEIGHT);
        }
      if (top != previous_top && stayed >= LEAST_HOP_SPACING)
        plot_hop (self, x, previous_top, top);
      stayed = top == previous_top && n_probes < PROBES_PER_COLUMN ? stayed + 1 : 0;
      previous_top = top;
    }
}

void
rs_track_chart_plot_critical_path (RsTrackChart *self, RsRaster *raster, gboolean pinned, int top)
{
  Plotter plotter = { raster, rs_chart_get_axis (self),
                      rs_document_get_profile (rs_view_get_document (self))->n_threads };

  if (self->critical_paths == NULL)
    return;
  plotter.axis.x = 0;
  plotter.tops = place_threads (self, plotter.n_threads, pinned, top);
  for (guint run = 0; run < self->critical_paths->len; run++)
    plot_path (&plotter, self->critical_paths->pdata[run]);
  g_free (plotter.tops);
}
