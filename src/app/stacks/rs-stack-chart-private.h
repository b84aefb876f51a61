/* What the parts of RsStackChart share: rs-stack-chart.c follows the document and the user, and
 * rs-stack-chart-paint.c paints and words the calls. */
#pragma once

#include "app/document/rs-worker.h"
#include "app/stacks/rs-box-painter.h"
#include "app/stacks/rs-stack-chart.h"
#include "model/stacks/rs-call-search.h"
#include "model/timeline/rs-stack-lanes.h"

G_BEGIN_DECLS

typedef struct
{
  RsBasis basis;
  RsStackLanes *lanes;
  double *tops; /* Of each lane in the content, and of the end. */
} RsChartContent;

typedef struct
{
  guint32 lane;
  RsStackBox box;
} RsChartCall;

struct _RsStackChart
{
  RsChart parent_instance;

  RsWorker *lanes_worker;
  RsCallPaths *asked_paths;
  RsChartContent *content; /* NULL until the first has come. */

  RsWorker *search_worker;
  RsCallSearch *found; /* By value, or NULL. */

  gboolean has_cursor;
  RsChartCall cursor; /* The selected call. The document knows only its node, unless it is a span. */
  gboolean is_selecting;
};

/* The lane at @y of the widget, or the number of lanes. */
guint32 rs_stack_chart_find_lane (RsStackChart *self, double y);
/* In the widget's coordinates, cut to the time axis. It is empty if the call is out of view. */
graphene_rect_t rs_stack_chart_place (RsStackChart *self, const RsChartCall *call);
void rs_stack_chart_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height);
void rs_stack_chart_fill_tip (RsStackChart *self, const RsChartCall *call, RsTip *tip);
char *rs_stack_chart_dup_summary (RsStackChart *self, const RsChartCall *call);

G_END_DECLS
