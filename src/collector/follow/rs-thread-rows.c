#include "collector/follow/rs-thread-rows.h"

#include "collector/follow/rs-thread-waits.h"
#include "model/profile/rs-placeholders.h"

void
rs_thread_rows_write (RsLiveThread *thread, const GArray *rows)
{
  for (guint i = 0; i < rows->len && rs_live_thread_is_recorded (thread); i++)
    {
      const RsLedgerRow *row = &g_array_index (rows, RsLedgerRow, i);
      RsSample sample = {
        .time_ns = rs_live_profile_time (thread->profile, row->time_ns),
        .stack = row->what.stack,
        .wall_ns = row->wall_ns,
        .cpu_ns = row->what.state == RS_STATE_RUNNING ? row->wall_ns : 0,
        .weight = row->n_samples,
        .count = row->n_samples,
        .state = row->what.state,
      };

      if (sample.stack == RS_NONE)
        sample.stack = rs_live_profile_intern_label (thread->profile, RS_NONE, RS_UNSAMPLED_LABEL);
      rs_thread_add_sample (
          rs_builder_get_thread (thread->profile->builder, rs_live_thread_get_index (thread)), &sample);
      rs_thread_waits_follow_row (thread, row);
    }
}

void
rs_thread_rows_relabel (GArray *rows, RsStackIndex stack)
{
  for (guint i = 0; i < rows->len; i++)
    {
      RsThreadWait *what = &g_array_index (rows, RsLedgerRow, i).what;

      if (what->state == RS_STATE_RUNNING || what->state == RS_STATE_RUNNABLE)
        what->stack = stack;
    }
}
