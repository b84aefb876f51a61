#include "model/memory/rs-heap-peak.h"

#include <math.h>

#include "model/memory/rs-heap-history.h"

/* The highest of many estimates is the luckiest, so each is lowered by so many standard errors first. */
#define CAUTION 2

typedef struct
{
  double bytes, variance;
  gint64 peak_ns;
  double surely_held; /* At the peak. */
} Search;

static inline void
consider (Search *self, gint64 time_ns)
{
  double surely_held;

  if (self->bytes <= MAX (self->surely_held, 0))
    return;
  surely_held = self->bytes - CAUTION * sqrt (MAX (self->variance, 0));
  if (surely_held <= self->surely_held)
    return;
  self->peak_ns = time_ns;
  self->surely_held = surely_held;
}

gint64
rs_heap_find_peak (const RsProfile *profile, const RsThreadIndex *threads, guint32 n_threads, RsRange range)
{
  const GArray *steps = rs_profile_get_heap_history (profile)->steps;
  g_autofree guint8 *is_included = g_malloc0 (profile->n_processes);
  Search search = { .peak_ns = range.start_ns, .surely_held = -INFINITY };
  gint64 since_ns = range.start_ns; /* When the current level began. */

  for (guint32 i = 0; i < n_threads; i++)
    is_included[profile->threads[threads[i]]->process] = TRUE;
  for (guint i = 0; i < steps->len && g_array_index (steps, RsHeapStep, i).time_ns < range.end_ns; i++)
    {
      const RsHeapStep *step = &g_array_index (steps, RsHeapStep, i);

      if (!is_included[step->process])
        continue;
      if (step->time_ns > since_ns)
        consider (&search, since_ns);
      since_ns = MAX (since_ns, step->time_ns);
      search.bytes += step->bytes;
      search.variance += step->variance;
    }
  consider (&search, since_ns);
  return search.peak_ns;
}
