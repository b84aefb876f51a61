/* Stretches in which a track or a lane has no data. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

/* Whose gaps. Either may be RS_NONE, as for a counter. */
typedef struct
{
  const RsProfile *profile;
  RsProcessIndex process;
  RsThreadIndex thread;
} RsGapOwner;

void rs_gaps_paint (RsGapOwner owner, GtkSnapshot *snapshot, const RsAxis *axis, float top, float height);
/* Returns whether there is a gap within @tolerance_ns of @time_ns. */
gboolean rs_gaps_fill_tip (RsGapOwner owner, gint64 time_ns, gint64 tolerance_ns, RsTip *tip);

G_END_DECLS
