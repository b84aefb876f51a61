#include "collector/follow/rs-thread-rows.h"

#include <unistd.h>

#include "collector/follow/rs-builtin-markers.h"
#include "model/profile/rs-placeholders.h"

/* How far apart a child's end and the end of the wait for it may be seen. */
#define CHILD_END_TOLERANCE_NS (50 * RS_NS_PER_MS)

/* A child that has been reaped, and whose end we have yet to notice; or 0. */
static pid_t
find_vanished_child (const RsLiveProcess *parent)
{
  GHashTableIter iter;
  const RsLiveProcess *process;

  g_hash_table_iter_init (&iter, parent->roster->processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (process->parent_pid == parent->pid && getpgid (process->pid) < 0)
      return process->pid;
  return 0;
}

/* A wait for any child turns out to have been for the one that ended it. */
static void
find_awaited_child (RsLiveThread *thread, RsLedgerRow *wait)
{
  const RsLiveProcess *process = thread->process;
  gint64 end_ns = wait->time_ns + wait->wall_ns, nearest_ns = CHILD_END_TOLERANCE_NS;

  for (guint i = 0; i < G_N_ELEMENTS (process->ended_children); i++)
    {
      const RsEndedChild *child = &process->ended_children[i];

      if (child->pid != 0 && child->end_ns > wait->time_ns && ABS (child->end_ns - end_ns) < nearest_ns)
        {
          nearest_ns = ABS (child->end_ns - end_ns);
          wait->what.holder_pid = wait->what.holder_tid = child->pid;
        }
    }
  if (wait->what.holder_pid == 0 && rs_now_ns () - end_ns < CHILD_END_TOLERANCE_NS)
    wait->what.holder_pid = wait->what.holder_tid = find_vanished_child (process);
}

void
rs_thread_rows_end_wait (RsLiveThread *thread)
{
  RsLedgerRow *wait = &thread->open_wait;

  if (wait->what.serial == 0)
    return;
  if (wait->what.awaited == RS_AWAITED_CHILD && wait->what.holder_pid == 0)
    find_awaited_child (thread, wait);
  rs_builtin_markers_add_wait (thread, wait);
  wait->what.serial = 0;
}

static void
follow_wait (RsLiveThread *thread, const RsLedgerRow *row)
{
  if (row->what.serial != 0 && row->what.serial == thread->open_wait.what.serial)
    {
      thread->open_wait.wall_ns = row->time_ns + row->wall_ns - thread->open_wait.time_ns;
      return;
    }
  rs_thread_rows_end_wait (thread);
  if (row->what.serial != 0)
    thread->open_wait = *row;
}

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
      follow_wait (thread, row);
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
