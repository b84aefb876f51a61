/* A build on the time axis: how many jobs ran, the jobs in lanes, and the chain that decided the end. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

#define RS_TYPE_JOB_CHART (rs_job_chart_get_type ())
G_DECLARE_FINAL_TYPE (RsJobChart, rs_job_chart, RS, JOB_CHART, RsChart)

/* A chart in a scrolled window. That asks for no room unless the profile has several jobs. */
GtkWidget *rs_job_chart_new_scrolled (RsDocument *document);

G_END_DECLS
