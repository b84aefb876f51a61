/* The moment at which heaps held most. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* The counter that follows a recorded process's heap. */
#define RS_HEAP_COUNTER_NAME "Heap"

typedef struct
{
  gint64 time_ns;
  double bytes; /* 0 if nothing was held. */
} RsHeapPeak;

/* Of the processes that have these threads, taken together, within @range. */
RsHeapPeak rs_heap_find_peak (const RsProfile *profile, const RsThreadIndex *threads, guint32 n_threads,
                              RsRange range);

G_END_DECLS
