#include "model/memory/rs-allocation-weights.h"

#include "model/memory/rs-allocator-frames.h"
#include "model/memory/rs-heap-history.h"
#include "model/memory/rs-heap-peak.h"

typedef struct
{
  const RsProfile *profile;
  RsWeight weight;
  RsRange made;                 /* When a row counts. */
  const RsHeapHistory *history; /* If only those count that outlive that range; else NULL. */
  const RsStackIndex *callers;  /* Or NULL. */
  RsHeapShareFunc func;
  gpointer user_data;
} Weighing;

/* Where nothing tells how a row was sampled, it is as uncertain as any single sample. */
static inline double
get_error (const RsProfile *profile, float stated)
{
  gboolean is_known = stated > 0 || (stated == 0 && profile->meta.flags & RS_PROFILE_RECORDED);

  if (stated == RS_NO_ALLOCATION_ERROR)
    return 0;
  return is_known ? MIN (stated, RS_UNKNOWN_ALLOCATION_ERROR) : RS_UNKNOWN_ALLOCATION_ERROR;
}

static void
weigh_thread (const Weighing *self, RsThreadIndex thread)
{
  const RsAllocationTable *table = &self->profile->threads[thread]->allocations;
  guint32 end = rs_times_lower_bound (table->time_ns, table->rows.length, self->made.end_ns);
  const gint64 *release_ns = self->history != NULL ? self->history->release_ns[thread] : NULL;

  for (guint32 row = rs_times_lower_bound (table->time_ns, end, self->made.start_ns); row < end; row++)
    {
      RsHeapShare share = { table->stack[row], table->count[row], (double) table->bytes[row] };

      if (share.stack == RS_NONE || share.weight < 0
          || (release_ns != NULL ? release_ns[row] < self->made.end_ns : share.n_blocks == 0))
        continue;
      if (self->weight == RS_WEIGHT_ALLOCATIONS)
        share.weight = share.n_blocks;
      if (self->callers != NULL)
        share.stack = self->callers[share.stack];
      share.variance = share.weight * get_error (self->profile, table->error[row]);
      share.variance *= share.variance;
      if (share.weight > 0)
        self->func (&share, self->user_data);
    }
}

gboolean
rs_heap_query_has_rows (const RsHeapQuery *query, const RsProfile *profile)
{
  for (guint32 i = 0; i < query->n_threads; i++)
    if (profile->threads[query->threads[i]]->allocations.rows.length > 0)
      return TRUE;
  return FALSE;
}

void
rs_allocations_weigh (const RsProfile *profile, const RsHeapQuery *query, RsHeapShareFunc func,
                      gpointer user_data)
{
  gboolean is_peak = query->weight == RS_WEIGHT_PEAK,
           is_held = is_peak || query->weight == RS_WEIGHT_RETAINED;
  Weighing self = { profile, query->weight, query->range, .func = func, .user_data = user_data };

  if ((!is_held && query->weight != RS_WEIGHT_BYTES && query->weight != RS_WEIGHT_ALLOCATIONS)
      || !rs_heap_query_has_rows (query, profile))
    return;
  self.callers = rs_profile_get_allocating_callers (profile);
  if (is_held)
    self.history = rs_profile_get_heap_history (profile);
  if (is_peak)
    self.made = (RsRange){ G_MININT64,
                           rs_heap_find_peak (profile, query->threads, query->n_threads, query->range) + 1 };
  for (guint32 i = 0; i < query->n_threads; i++)
    if (!is_peak || self.history->ending_ns[profile->threads[query->threads[i]]->process] >= self.made.end_ns)
      weigh_thread (&self, query->threads[i]);
}
