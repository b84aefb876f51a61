/* The moment at which heaps held most. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Of the processes that have these threads, taken together, within @range. */
gint64 rs_heap_find_peak (const RsProfile *profile, const RsThreadIndex *threads, guint32 n_threads,
                          RsRange range);

G_END_DECLS
