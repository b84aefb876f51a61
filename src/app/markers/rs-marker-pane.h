/* The base of the marker page's views. It finds the markers for the document's threads, range and search on a
 * worker, has the subclass arrange them there, and shows the empty state. */
#pragma once

#include "app/document/rs-view.h"
#include "app/markers/rs-marker-chart.h"
#include "model/markers/rs-marker-list.h"

G_BEGIN_DECLS

typedef struct RsMarkerJob RsMarkerJob;

struct RsMarkerJob
{
  RsProfile *profile;
  RsMarkerFilter filter; /* Owns its threads and search. */
  gboolean hides_rest;   /* Of those that the search does not find. */
  RsMarkerOrder order;
  guint variant;
  void (*arrange) (RsMarkerJob *job);
  GCancellable *cancellable;

  RsMarkerSet *shown;
  RsMarkerSet *matches; /* NULL without a search; `shown` itself if the rest is hidden. */
  gpointer arranged;
  GDestroyNotify free_arranged;
};

#define RS_TYPE_MARKER_PANE (rs_marker_pane_get_type ())
G_DECLARE_DERIVABLE_TYPE (RsMarkerPane, rs_marker_pane, RS, MARKER_PANE, RsView)

/* Subclasses also set RsViewClass.step_match, which steps through all markers when there is no search. */
struct _RsMarkerPaneClass
{
  RsViewClass parent_class;

  /* It shows the bounds, so a dragged range changes nothing. */
  gboolean has_time_axis;

  /* Sets job->arrange, which fills job->arranged on the worker, and whatever else that needs. */
  void (*prepare) (RsMarkerPane *self, RsMarkerJob *job);
  /* The pane has a new job. @previous, which may be NULL, is freed afterwards. */
  void (*show) (RsMarkerPane *self, const RsMarkerJob *previous);
  void (*show_selection) (RsMarkerPane *self);
};

/* @variant is for the subclass to interpret. With a @type, it has only markers of that schema. */
GtkWidget *rs_marker_pane_new (GType pane_type, RsDocument *document, guint variant, const char *type);
/* The last that finished, or NULL. */
const RsMarkerJob *rs_marker_pane_get_job (gpointer pane);
/* Starts a new job, and abandons one that is running. */
void rs_marker_pane_refresh (gpointer pane);
/* Leaves the pane for the chart, zoomed to the selected marker. */
void rs_marker_pane_show_in_chart (gpointer pane);
/* Puts @content in a scrolled window that fills the pane, and gives it the pane's focus. */
void rs_marker_pane_set_content (gpointer pane, gpointer content);

/* ---- The subclasses ---- */

/* Its variant is an RsLaneMode. */
#define RS_TYPE_MARKER_CHART_PANE (rs_marker_chart_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsMarkerChartPane, rs_marker_chart_pane, RS, MARKER_CHART_PANE, RsMarkerPane)

RsMarkerChart *rs_marker_chart_pane_get_chart (RsMarkerChartPane *self);

typedef enum
{
  RS_LIST_MARKERS, /* With their fields as columns. */
  RS_LIST_TASKS,   /* With time in the queue against time running. */
} RsListVariant;

#define RS_TYPE_MARKER_LIST_PANE (rs_marker_list_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsMarkerListPane, rs_marker_list_pane, RS, MARKER_LIST_PANE, RsMarkerPane)

/* Figures and a histogram for each name. During a search they cover what it finds. */
#define RS_TYPE_MARKER_STATS_PANE (rs_marker_stats_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsMarkerStatsPane, rs_marker_stats_pane, RS, MARKER_STATS_PANE, RsMarkerPane)

G_END_DECLS
