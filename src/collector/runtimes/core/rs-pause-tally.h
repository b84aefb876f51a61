/* For a runtime that counts and sums its pauses of one kind, but keeps the times of only the latest. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"

G_BEGIN_DECLS

/* As of the end of one pause. It starts as all 0. */
typedef struct
{
  guint64 count;
  gint64 total_ns;
  gint64 known_ns; /* No other pause had begun by then. */
} RsPauseTally;

/* Appends @latest, which brought the runtime to @count and @total_ns, unless it is known already. Any that
 * were missed come before it, as one. */
void rs_pause_tally_add (RsPauseTally *self, const RsPause *latest, guint64 count, gint64 total_ns,
                         GArray *pauses);

G_END_DECLS
