/* Arrows between tracks for the selection: from a wait's waker, or along a marker's flow, message or tasks.
 */
#include "app/timeline/rs-track-chart-private.h"

#include "app/document/rs-wakers.h"
#include "app/markers/rs-marker-look.h"
#include "model/markers/rs-chain.h"

#define OFF_SCREEN 4000

typedef struct
{
  RsThreadIndex from_thread, to_thread;
  gint64 from_ns, to_ns;
} Arrow;

typedef struct
{
  RsProfile *profile;
  RsMarkerRef marker;
  RsWaitRef wait;
  GArray *arrows;
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  rs_profile_unref (job->profile);
  g_array_unref (job->arrows);
  g_free (job);
}

static void
job_run (gpointer data)
{
  Job *job = data;
  g_autoptr (RsChain) chain = NULL;

  if (job->wait.thread != RS_NONE)
    {
      const RsWaitTable *waits = rs_wait_get_table (job->profile, job->wait);
      Arrow arrow = { waits->waker[job->wait.row], job->wait.thread,
                      rs_waits_get_wake_time (waits, job->wait.row), waits->end_ns[job->wait.row] };

      if (arrow.from_thread != RS_NONE)
        g_array_append_val (job->arrows, arrow);
    }
  if (!rs_marker_exists (job->profile, job->marker))
    return;

  chain = rs_chain_new (job->profile, job->marker);
  for (guint i = 0; chain != NULL && i < chain->arrows->len; i++)
    {
      RsArrow link = g_array_index (chain->arrows, RsArrow, i);
      Arrow arrow = { link.from.thread, link.to.thread,
                      rs_marker_get_range (job->profile, link.from).start_ns,
                      rs_marker_get_range (job->profile, link.to).start_ns };

      if (arrow.from_thread != arrow.to_thread)
        g_array_append_val (job->arrows, arrow);
    }
}

static void
job_finish (gpointer view, gpointer data)
{
  RsTrackChart *self = view;
  Job *job = data;

  g_clear_pointer (&self->arrows, g_array_unref);
  self->arrows = g_array_ref (job->arrows);
  for (guint i = 0; i < self->arrows->len; i++)
    {
      rs_track_list_reveal_thread (self->list, g_array_index (self->arrows, Arrow, i).from_thread);
      rs_track_list_reveal_thread (self->list, g_array_index (self->arrows, Arrow, i).to_thread);
    }
  gtk_widget_queue_draw (view);
  job_free (job);
}

const RsJobFuncs rs_arrow_job_funcs = { job_run, job_finish, job_free };

void
rs_track_chart_update_arrows (RsTrackChart *self)
{
  RsDocument *document = rs_view_get_document (self);
  Job job = { rs_profile_ref (rs_document_get_profile (document)), rs_document_get_marker (document),
              rs_document_get_wait (document), g_array_new (FALSE, FALSE, sizeof (Arrow)) };

  rs_worker_submit (self->arrow_worker, g_memdup2 (&job, sizeof job));
}

static gboolean
place_end (RsTrackChart *self, RsThreadIndex thread, gint64 time_ns, graphene_point_t *out_point)
{
  RsAxis axis = rs_chart_get_axis (self);
  guint n_rows;
  const RsTrackRow *rows = rs_track_list_get_rows (self->list, &n_rows);

  for (const RsTrackRow *row = rows; row < rows + n_rows; row++)
    if (row->track->kind == RS_TRACK_THREAD && row->track->thread == thread)
      {
        out_point->x = CLAMP (rs_axis_get_x (&axis, time_ns), -OFF_SCREEN, axis.width + OFF_SCREEN);
        out_point->y =
            CLAMP (rs_track_chart_get_row_y (self, row) + row->height / 2, -OFF_SCREEN, OFF_SCREEN);
        return TRUE;
      }
  return FALSE;
}

void
rs_track_chart_paint_arrows (RsTrackChart *self, GtkSnapshot *snapshot, int height)
{
  RsAxis axis = rs_chart_get_axis (self);
  cairo_t *cr;

  if (self->arrows == NULL || self->arrows->len == 0)
    return;
  cr = gtk_snapshot_append_cairo (snapshot, &GRAPHENE_RECT_INIT (axis.x, 0, axis.width, height));
  gdk_cairo_set_source_rgba (cr, &rs_palette_get ()->text);
  for (guint i = 0; i < self->arrows->len; i++)
    {
      const Arrow *arrow = &g_array_index (self->arrows, Arrow, i);
      graphene_point_t from, to;

      if (place_end (self, arrow->from_thread, arrow->from_ns, &from)
          && place_end (self, arrow->to_thread, arrow->to_ns, &to))
        rs_cairo_arrow (cr, from, to);
    }
  cairo_destroy (cr);
}
