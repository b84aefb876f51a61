/* The counters of a recorded process's memory, and the highest level of any counter. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

#define RS_HEAP_COUNTER_NAME "Heap"
#define RS_RESIDENT_COUNTER_NAME "RSS"

typedef struct
{
  double level; /* 0 if it was never positive. */
  gint64 time_ns;
} RsCounterPeak;

/* The level at which @range begins counts too. */
RsCounterPeak rs_counter_find_peak (const RsCounter *counter, RsRange range);

G_END_DECLS
