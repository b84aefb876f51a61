#include "model/memory/rs-allocation-weights.h"

#include "model/profile/rs-free-times.h"

void
rs_allocations_weigh (const RsProfile *profile, const RsHeapQuery *query, RsHeapShareFunc func,
                      gpointer user_data)
{
  if (query->weight != RS_WEIGHT_BYTES && query->weight != RS_WEIGHT_RETAINED)
    return;
  for (guint32 i = 0; i < query->n_threads; i++)
    {
      const RsAllocationTable *table = &profile->threads[query->threads[i]]->allocations;
      guint32 end = rs_times_lower_bound (table->time_ns, table->rows.length, query->range.end_ns);
      const gint64 *release_ns = query->weight == RS_WEIGHT_RETAINED
                                     ? rs_profile_get_release_times (profile, query->threads[i])
                                     : NULL;

      for (guint32 row = rs_times_lower_bound (table->time_ns, end, query->range.start_ns); row < end; row++)
        if (table->bytes[row] > 0 && table->stack[row] != RS_NONE
            && (release_ns == NULL || release_ns[row] >= query->range.end_ns))
          func (&(RsHeapShare){ table->stack[row], 1, (double) table->bytes[row] }, user_data);
    }
}
