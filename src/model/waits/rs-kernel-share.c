#include "model/waits/rs-kernel-share.h"

#include "model/markers/rs-marker.h"

static void
add_usage (RsUsage *sum, const RsUsage *usage)
{
  sum->user_ns = MIN (sum->user_ns + usage->user_ns, RS_MAX_TIME);
  sum->system_ns = MIN (sum->system_ns + usage->system_ns, RS_MAX_TIME);
  sum->minor_faults += usage->minor_faults;
  sum->major_faults += usage->major_faults;
}

RsUsage
rs_scope_sum_usage (const RsScope *scope, const RsProfile *profile)
{
  g_autofree guint32 *n_left_out = g_new0 (guint32, profile->n_processes);
  g_autofree RsUsage *of_threads = g_new0 (RsUsage, profile->n_processes);
  RsUsage sum = { 0 };

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    n_left_out[profile->threads[i]->process]++;
  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      const RsThread *thread = profile->threads[scope->threads[i]];

      if (rs_range_holds_life (scope->range, profile, thread->start_ns, thread->end_ns))
        {
          add_usage (&of_threads[thread->process], &thread->usage);
          n_left_out[thread->process]--;
        }
    }
  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    add_usage (&sum, n_left_out[i] == 0 && rs_usage_is_known (&profile->processes[i]->usage)
                         ? &profile->processes[i]->usage
                         : &of_threads[i]);
  return sum;
}

static int
compare_totals (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsSyscallTotal *) b)->total_ns, ((const RsSyscallTotal *) a)->total_ns);
}

GArray *
rs_syscalls_list (const RsProfile *profile, const RsScope *scope)
{
  g_autoptr (GHashTable) by_name = g_hash_table_new (NULL, NULL);
  GArray *totals = g_array_new (FALSE, TRUE, sizeof (RsSyscallTotal));

  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      const RsSyscallTable *table = &profile->threads[scope->threads[i]]->syscalls;
      guint32 end = rs_times_lower_bound (table->time_ns, table->rows.length, scope->range.end_ns);

      for (guint32 row = rs_times_lower_bound (table->time_ns, end, scope->range.start_ns); row < end; row++)
        {
          guint number =
              GPOINTER_TO_UINT (g_hash_table_lookup (by_name, GUINT_TO_POINTER (table->name[row])));
          RsSyscallTotal *total;

          if (number == 0)
            {
              number = g_array_set_size (totals, totals->len + 1)->len;
              g_hash_table_insert (by_name, GUINT_TO_POINTER (table->name[row]), GUINT_TO_POINTER (number));
            }
          total = &g_array_index (totals, RsSyscallTotal, number - 1);
          *total = (RsSyscallTotal){ table->name[row], total->count + table->count[row],
                                     total->total_ns + (double) table->total_ns[row] };
        }
    }
  g_array_sort (totals, compare_totals);
  return totals;
}
