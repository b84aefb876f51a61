#include "app/listings/rs-job-chart.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/chart/rs-raster.h"
#include "app/document/rs-stack-navigation.h"
#include "app/document/rs-worker.h"
#include "app/stacks/rs-box-painter.h"
#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-process-labels.h"
#include "model/profile/rs-runs.h"
#include "model/timeline/rs-jobs.h"

#define GRAPH_HEIGHT 34
#define MAX_LANES_SHOWN 8
#define MARGIN 10
#define GAP 4
#define CHAIN_LINE 3
#define PICK_PIXELS 3

typedef struct
{
  RsProfile *profile;
  RsRange range;
  const RsJobs *jobs;  /* NULL unless there are several. */
  gint64 *critical_ns; /* Per job. */
} Content;

struct _RsJobChart
{
  RsChart parent_instance;

  RsWorker *worker;
  Content *content;
};

G_DEFINE_FINAL_TYPE (RsJobChart, rs_job_chart, RS_TYPE_CHART)

static void
content_free (gpointer data)
{
  Content *content = data;

  rs_profile_unref (content->profile);
  g_free (content->critical_ns);
  g_free (content);
}

static void
content_compute (gpointer data)
{
  Content *content = data;
  const RsProfile *profile = content->profile;

  if (!(profile->meta.flags & RS_PROFILE_RECORDED) || profile->n_processes < 3
      || rs_profile_get_jobs (profile)->n_jobs < 2)
    return;
  content->jobs = rs_profile_get_jobs (profile);
  content->critical_ns = g_new0 (gint64, content->jobs->n_jobs);
  for (guint run = 0; run < rs_profile_get_runs (profile)->n_runs; run++)
    {
      g_autoptr (GArray) chain = rs_jobs_find_chain (profile, run, content->range);

      for (guint i = 0; i < chain->len; i++)
        content->critical_ns[g_array_index (chain, RsChainedJob, i).job] =
            g_array_index (chain, RsChainedJob, i).critical_ns;
    }
}

static int
get_lane_top (guint32 lane)
{
  return GRAPH_HEIGHT + GAP + (int) lane * RS_BOX_HEIGHT;
}

static void
content_finish (gpointer view, gpointer data)
{
  RsJobChart *self = view;
  const RsJobs *jobs = ((Content *) data)->jobs;

  g_clear_pointer (&self->content, content_free);
  self->content = data;
  gtk_widget_set_size_request (gtk_widget_get_parent (view), -1,
                               jobs != NULL ? get_lane_top (CLAMP (jobs->n_lanes, 2, MAX_LANES_SHOWN)) + GAP
                                            : 0);
  gtk_widget_set_focusable (view, jobs != NULL);
  rs_chart_set_content_height (self, jobs != NULL ? get_lane_top (jobs->n_lanes) + GAP : 0);
  rs_chart_invalidate (self);
}

static void
rs_job_chart_changed (RsView *view, RsChange changes)
{
  RsDocument *document = rs_view_get_document (view);

  if (changes & (RS_CHANGE_PROFILE | RS_CHANGE_RANGE))
    {
      Content content = { rs_profile_ref (rs_document_get_profile (document)),
                          rs_document_get_range (document) };

      rs_worker_submit (RS_JOB_CHART (view)->worker, g_memdup2 (&content, sizeof content));
    }
  if (changes & RS_CHANGE_THREADS)
    gtk_widget_queue_draw (GTK_WIDGET (view));
}

/* ---- Painting ---- */

static const RsJobs *
get_jobs (RsJobChart *self)
{
  return self->content != NULL ? self->content->jobs : NULL;
}

static graphene_rect_t
place_job (const RsAxis *axis, double scroll, const RsJob *job)
{
  RsRange range = rs_ranges_intersect (job->range, axis->range);

  return rs_box_snap (rs_axis_get_x (axis, range.start_ns), rs_axis_get_x (axis, range.end_ns),
                      get_lane_top (job->lane) - scroll, RS_BOX_HEIGHT);
}

/* Jobs of one program have one colour. */
static GdkRGBA
get_fill (const RsProfile *profile, const RsJob *job)
{
  return rs_palette_get_name_fill (rs_palette_get (),
                                   rs_profile_get_string (profile, profile->processes[job->busiest]->name));
}

static void
paint_graph (RsJobChart *self, GtkSnapshot *snapshot, const RsAxis *axis, float top)
{
  const RsPalette *palette = rs_palette_get ();
  RsLabels *labels = rs_view_get_labels (self);
  RsRaster raster = rs_raster_new (axis->width, GRAPH_HEIGHT, rs_snapshot_get_scale (snapshot));
  RsPlot plot = { palette, self->content->profile, axis->range, GAP, GRAPH_HEIGHT - GAP };
  g_autofree char *scale =
      g_strdup_printf (_ ("up to %s"), rs_format_count (get_jobs (self)->running->extent.high).text);
  graphene_rect_t room = GRAPHENE_RECT_INIT (MARGIN, top + 2, axis->x - MARGIN - GAP, GRAPH_HEIGHT / 2.f);

  rs_raster_plot_series (&raster, &plot, get_jobs (self)->running, &palette->state[RS_STATE_RUNNING]);
  rs_raster_finish (&raster, snapshot, axis->x, top);
  rs_labels_draw (labels, snapshot, _ ("Jobs running"), RS_LABEL_SMALL, &palette->text, &room);
  room.origin.y += room.size.height - 2;
  rs_labels_draw (labels, snapshot, scale, RS_LABEL_SMALL, &palette->dim_text, &room);
  room.origin.y = top + get_lane_top (0);
  rs_labels_draw (labels, snapshot, _ ("Jobs"), RS_LABEL_SMALL, &palette->text, &room);
  room.origin.y += room.size.height - 2;
  room.size.width =
      rs_labels_draw (labels, snapshot, _ ("Decided the end"), RS_LABEL_SMALL, &palette->dim_text, &room);
  rs_snapshot_fill (snapshot, &palette->critical, MARGIN, room.origin.y + room.size.height, room.size.width,
                    2);
}

static void
rs_job_chart_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsJobChart *self = RS_JOB_CHART (chart);
  const RsJobs *jobs = get_jobs (self);
  const RsPalette *palette = rs_palette_get ();
  RsAxis axis = rs_chart_get_axis (self);
  double scroll = rs_chart_get_scroll (self);
  g_autofree float *painted_to = NULL;
  RsBoxPainter *painter;

  if (jobs == NULL)
    return;
  paint_graph (self, snapshot, &axis, -scroll);
  painted_to = g_new0 (float, jobs->n_lanes);
  painter = rs_box_painter_new (self, snapshot, NULL);
  for (guint32 i = 0; i < jobs->n_jobs && jobs->jobs[i].range.start_ns < axis.range.end_ns; i++)
    {
      const RsJob *job = &jobs->jobs[i];
      graphene_rect_t box = place_job (&axis, scroll, job);
      gboolean is_critical = self->content->critical_ns[i] > 0;
      GdkRGBA fill;

      if (job->range.end_ns < axis.range.start_ns || box.origin.y > height || box.origin.y < -RS_BOX_HEIGHT
          || box.origin.x + box.size.width <= painted_to[job->lane])
        continue;
      painted_to[job->lane] = box.origin.x + box.size.width;
      fill = get_fill (self->content->profile, job);
      if (is_critical && box.size.width < RS_LABEL_MIN_WIDTH)
        fill = palette->critical;
      if (rs_box_painter_fill (painter, &box, &fill, FALSE))
        rs_box_painter_label (painter, &box,
                              rs_profile_get_process_label (self->content->profile, job->busiest), NULL,
                              rs_format_duration ((double) rs_range_get_length (job->range)).text);
      if (is_critical && box.size.width >= RS_LABEL_MIN_WIDTH)
        rs_snapshot_fill (snapshot, &palette->critical, box.origin.x,
                          box.origin.y + RS_BOX_HEIGHT - CHAIN_LINE, box.size.width, CHAIN_LINE);
    }
  rs_box_painter_finish (painter);
  rs_snapshot_fill (snapshot, &palette->grid, 0, height - 1, width, 1);
}

/* Outlines the job that all the selected threads are in. */
static void
rs_job_chart_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsJobChart *self = RS_JOB_CHART (chart);
  const RsJobs *jobs = get_jobs (self);
  RsScope scope = rs_document_get_scope (rs_view_get_document (self));
  RsAxis axis = rs_chart_get_axis (self);
  guint32 selected = RS_NONE;

  for (guint32 i = 0; jobs != NULL && i < scope.n_threads; i++)
    {
      const RsProfile *profile = self->content->profile;
      guint32 job = scope.threads[i] < profile->n_threads
                        ? jobs->process_job[profile->threads[scope.threads[i]]->process]
                        : RS_NONE;

      if (job == RS_NONE || (i > 0 && job != selected))
        return;
      selected = job;
    }
  if (selected != RS_NONE && rs_ranges_overlap (jobs->jobs[selected].range, axis.range))
    {
      graphene_rect_t box = place_job (&axis, rs_chart_get_scroll (self), &jobs->jobs[selected]);

      rs_box_outline (snapshot, &box);
    }
}

/* ---- The pointer ---- */

/* Or NULL. One that holds the point wins over one that is near. */
static const RsJob *
pick (RsJobChart *self, double x, double y)
{
  const RsJobs *jobs = get_jobs (self);
  RsAxis axis = rs_chart_get_axis (self);
  gint64 time_ns = rs_axis_get_time (&axis, x), tolerance_ns = PICK_PIXELS * rs_axis_get_ns_per_pixel (&axis);
  double lane = floor ((y + rs_chart_get_scroll (self) - get_lane_top (0)) / RS_BOX_HEIGHT);
  const RsJob *near = NULL;

  if (jobs == NULL || x < axis.x)
    return NULL;
  for (const RsJob *job = jobs->jobs;
       job < jobs->jobs + jobs->n_jobs && job->range.start_ns <= time_ns + tolerance_ns; job++)
    if (job->lane == lane && job->range.end_ns >= time_ns - tolerance_ns
        && (near == NULL || near->range.end_ns < time_ns))
      near = job;
  return near;
}

static gboolean
rs_job_chart_describe (RsChart *chart, double x, double y, RsTip *tip, graphene_rect_t *out_box)
{
  RsJobChart *self = RS_JOB_CHART (chart);
  const RsJob *job = pick (self, x, y);
  RsAxis axis = rs_chart_get_axis (self);
  const RsProfile *profile;
  gint64 critical_ns;
  GdkRGBA fill;

  if (job == NULL)
    return FALSE;
  profile = self->content->profile;
  fill = get_fill (profile, job);
  critical_ns = self->content->critical_ns[job - get_jobs (self)->jobs];
  rs_tip_set_title (tip, rs_profile_get_process_label (profile, job->busiest), &fill);
  rs_tip_add_row (tip, _ ("Duration"), rs_format_duration ((double) rs_range_get_length (job->range)).text);
  rs_tip_add_row (tip, _ ("Start"), rs_format_moment (profile, job->range.start_ns).text);
  rs_tip_add_row (tip, _ ("CPU"), rs_format_duration ((double) job->cpu_ns).text);
  if (critical_ns > 0)
    rs_tip_add_row (tip, _ ("Critical"), rs_format_duration ((double) critical_ns).text);
  rs_tip_add_row (tip, _ ("Command"),
                  rs_profile_get_string (profile, profile->processes[job->process]->command_line));
  *out_box = place_job (&axis, rs_chart_get_scroll (self), job);
  return TRUE;
}

static void
rs_job_chart_click (RsChart *chart, double x, double y, int n_press, GdkModifierType modifiers)
{
  const RsJob *job = pick (RS_JOB_CHART (chart), x, y);

  if (job != NULL && n_press > 1)
    rs_zoom_to_range (rs_view_get_document (chart), job->range);
  else if (job != NULL && job->thread != RS_NONE)
    rs_document_set_threads (rs_view_get_document (chart), &job->thread, 1);
}

/* ---- The object ---- */

static void
rs_job_chart_constructed (GObject *object)
{
  static const RsJobFuncs funcs = { content_compute, content_finish, content_free };

  G_OBJECT_CLASS (rs_job_chart_parent_class)->constructed (object);
  RS_JOB_CHART (object)->worker = rs_worker_new (object, &funcs);
}

static void
rs_job_chart_dispose (GObject *object)
{
  g_clear_pointer (&RS_JOB_CHART (object)->worker, rs_worker_free);
  g_clear_pointer (&RS_JOB_CHART (object)->content, content_free);
  G_OBJECT_CLASS (rs_job_chart_parent_class)->dispose (object);
}

static void
rs_job_chart_class_init (RsJobChartClass *klass)
{
  RsChartClass *chart_class = RS_CHART_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_job_chart_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_job_chart_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_job_chart_changed;
  chart_class->has_time_axis = TRUE;
  chart_class->paint = rs_job_chart_paint;
  chart_class->paint_overlay = rs_job_chart_paint_overlay;
  chart_class->describe = rs_job_chart_describe;
  chart_class->click = rs_job_chart_click;
}

static void
rs_job_chart_init (RsJobChart *self)
{
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Jobs"), -1);
}

GtkWidget *
rs_job_chart_new_scrolled (RsDocument *document)
{
  /* A scroll bar has a least height. */
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "vscrollbar-policy",
                       GTK_POLICY_EXTERNAL, "child", rs_view_new (RS_TYPE_JOB_CHART, document), NULL);
}
