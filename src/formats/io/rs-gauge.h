/* Counters whose file gives levels, in any order, where the profile holds changes. */
#pragma once

#include <math.h>

#include "formats/io/rs-import.h"
#include "model/profile/rs-weight.h"

G_BEGIN_DECLS

static inline RsCounter *
rs_gauge_add (RsBuilder *builder, RsProcessIndex process, RsStringIndex name, RsStringIndex unit)
{
  RsCounter *counter = rs_builder_add_counter (builder, process, name);

  counter->unit = unit;
  counter->flags = RS_COUNTER_ACCUMULATED;
  return counter;
}

static inline void
rs_gauge_set (RsCounter *gauge, gint64 time_ns, double level)
{
  if (fabs (level) <= RS_MAX_IMPORTED_WEIGHT)
    rs_counter_add_sample (gauge, time_ns, level, 0);
}

/* Every counter of @builder must be a gauge. */
static inline void
rs_gauges_finish (RsBuilder *builder)
{
  RsProfile *profile = rs_builder_peek (builder);

  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      RsCounterSampleTable *samples = &profile->counters[i]->samples;

      rs_table_sort (&samples->rows, &rs_counter_sample_layout, samples->time_ns);
      for (guint32 row = samples->rows.length; row-- > 1;)
        samples->delta[row] -= samples->delta[row - 1];
    }
}

G_END_DECLS
