/* When each block was given back, and how the heaps rose and fell. Derived data. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* A row's error from this on says only that it is unknown. */
#define RS_UNKNOWN_ALLOCATION_ERROR 1.0

typedef struct
{
  gint64 time_ns;
  double bytes;   /* The change. */
  float variance; /* What sampling adds to the level's with it, where that is known. */
  RsProcessIndex process;
} RsHeapStep;

typedef struct
{
  /* By thread and row: when its address was next freed or given out again, by any thread of the process. It
   * is G_MAXINT64 for never, and G_MININT64 for a free or an unknown address. */
  gint64 **release_ns;
  guint32 n_threads;

  GArray *steps;     /* RsHeapStep, in order. A process that ends gives everything back in one. */
  gint64 *ending_ns; /* By process: the time of that step, or G_MAXINT64. */
} RsHeapHistory;

const RsHeapHistory *rs_profile_get_heap_history (const RsProfile *profile);

G_END_DECLS
