#include "app/markers/rs-marker-pane.h"

#include "app/markers/rs-marker-look.h"

struct _RsMarkerChartPane
{
  RsMarkerPane parent_instance;

  RsMarkerChart *chart;
};

G_DEFINE_FINAL_TYPE (RsMarkerChartPane, rs_marker_chart_pane, RS_TYPE_MARKER_PANE)

RsMarkerChart *
rs_marker_chart_pane_get_chart (RsMarkerChartPane *self)
{
  return self->chart;
}

static void
arrange (RsMarkerJob *job)
{
  job->arranged = rs_marker_rows_new (job->shown, job->matches, job->filter.range, job->variant);
  job->free_arranged = (GDestroyNotify) rs_marker_rows_free;
}

static void
rs_marker_chart_pane_prepare (RsMarkerPane *pane, RsMarkerJob *job)
{
  job->arrange = arrange;
}

static void
rs_marker_chart_pane_show (RsMarkerPane *pane, const RsMarkerJob *previous)
{
  const RsMarkerJob *job = rs_marker_pane_get_job (pane);

  rs_marker_chart_set_rows (RS_MARKER_CHART_PANE (pane)->chart, job->arranged, job->matches != NULL);
}

static void
rs_marker_chart_pane_show_selection (RsMarkerPane *pane)
{
  rs_marker_chart_show_selection (RS_MARKER_CHART_PANE (pane)->chart);
}

static void
rs_marker_chart_pane_step_match (RsView *view, int direction)
{
  const RsMarkerJob *job = rs_marker_pane_get_job (view);
  RsDocument *document = rs_view_get_document (view);
  const RsMarkerSet *set;
  RsMarkerRef next;

  if (job == NULL)
    return;
  set = job->matches != NULL ? job->matches : job->shown;
  next = rs_marker_set_step (set, rs_document_get_marker (document), direction > 0);
  if (next.thread == RS_NONE)
    next = rs_marker_set_step (set, RS_NO_MARKER, direction > 0);
  rs_document_go_to_marker (document, next);
}

static void
rs_marker_chart_pane_constructed (GObject *object)
{
  RsMarkerChartPane *self = RS_MARKER_CHART_PANE (object);

  G_OBJECT_CLASS (rs_marker_chart_pane_parent_class)->constructed (object);
  self->chart = RS_MARKER_CHART (rs_view_new (RS_TYPE_MARKER_CHART, rs_view_get_document (self)));
  rs_marker_pane_set_content (self, self->chart);
}

static void
rs_marker_chart_pane_class_init (RsMarkerChartPaneClass *klass)
{
  RsMarkerPaneClass *pane_class = RS_MARKER_PANE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_marker_chart_pane_constructed;
  RS_VIEW_CLASS (klass)->step_match = rs_marker_chart_pane_step_match;
  pane_class->has_time_axis = TRUE;
  pane_class->prepare = rs_marker_chart_pane_prepare;
  pane_class->show = rs_marker_chart_pane_show;
  pane_class->show_selection = rs_marker_chart_pane_show_selection;
}

static void
rs_marker_chart_pane_init (RsMarkerChartPane *self)
{
}
