#include "collector/follow/rs-unseen-cpu.h"

#include "collector/follow/rs-live-process.h"
#include "model/profile/rs-placeholders.h"

/* A total is used only at the check after next. By then the ends of the children in it have been noticed. */
#define CHECK_INTERVAL_NS (50 * RS_NS_PER_MS)
/* The children's total is rounded to 10 ms, and a thread's last moments are never seen. */
#define LEAST_NS (20 * RS_NS_PER_MS)
#define MAX_LANES 1024

/* Negative if the process is gone. */
static gint64
read_total (const RsLiveProcess *process)
{
  gint64 own_ns = rs_proc_read_cpu_clock (process->pid, RS_CPU_CLOCK_EXACT);
  RsProcStat stat;

  return own_ns >= 0 && rs_proc_read_stat (process->pid, process->pid, &stat) ? own_ns + stat.children_cpu_ns
                                                                              : -1;
}

void
rs_unseen_cpu_skip_past (RsLiveProcess *process)
{
  process->unseen.explained_ns = MAX (read_total (process), 0) - process->cpu_ns;
  process->unseen.written_until_ns = rs_now_ns ();
}

static RsThread *
get_lane (RsLiveProcess *process, guint number)
{
  RsUnseenCpu *self = &process->unseen;
  RsBuilder *builder = process->profile->builder;

  if (self->lanes == NULL)
    self->lanes = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));
  if (number == self->lanes->len)
    {
      RsThreadIndex index = rs_row_reuse_add_thread (
          process->profile->rows, RS_NONE, rs_live_process_get_index (process),
          rs_builder_intern_printf (builder, "%d.%u", process->pid, number + 1),
          rs_builder_intern_string (builder, "[short-lived threads and children]", -1));

      rs_builder_get_thread (builder, index)->flags = RS_THREAD_HAS_CPU;
      rs_builder_get_thread (builder, index)->start_ns =
          rs_live_profile_time (process->profile, self->written_until_ns);
      g_array_append_val (self->lanes, index);
    }
  return rs_builder_get_thread (builder, g_array_index (self->lanes, RsThreadIndex, number));
}

/* A row holds no more CPU time than its length, so work that ran in parallel takes several threads. */
static void
write_up_to (RsLiveProcess *process, gint64 total_ns, gint64 time_ns)
{
  RsUnseenCpu *self = &process->unseen;
  gint64 unseen_ns = total_ns - self->explained_ns - process->cpu_ns;
  gboolean is_recorded = rs_live_process_is_recorded (process);

  self->written_until_ns = MAX (self->written_until_ns, process->start_ns);
  if (unseen_ns < LEAST_NS || time_ns <= self->written_until_ns)
    return;
  self->explained_ns += unseen_ns;
  process->roster->cpu_ns += unseen_ns;
  for (guint lane = 0; is_recorded && unseen_ns > 0 && lane < MAX_LANES; lane++)
    {
      gint64 cpu_ns = MIN (unseen_ns, time_ns - self->written_until_ns);
      RsSample row = {
        .time_ns = rs_live_profile_time (process->profile, time_ns - cpu_ns),
        .stack = rs_live_profile_intern_label (process->profile, RS_NONE, RS_UNSAMPLED_LABEL),
        .wall_ns = cpu_ns,
        .cpu_ns = cpu_ns,
        .state = RS_STATE_RUNNING,
      };

      rs_thread_add_sample (get_lane (process, lane), &row);
      unseen_ns -= cpu_ns;
    }
  self->written_until_ns = time_ns;
}

void
rs_unseen_cpu_check (RsLiveProcess *process, gint64 now_ns)
{
  RsUnseenCpu *self = &process->unseen;
  gint64 total_ns;

  if (now_ns - self->checked_ns[1] < CHECK_INTERVAL_NS || (total_ns = read_total (process)) < 0)
    return;
  write_up_to (process, self->totals_ns[0], self->checked_ns[0]);
  self->totals_ns[0] = self->totals_ns[1];
  self->checked_ns[0] = self->checked_ns[1];
  self->totals_ns[1] = total_ns;
  self->checked_ns[1] = now_ns;
}

void
rs_unseen_cpu_finish (RsLiveProcess *process, RsLiveProcess *parent, gboolean exited)
{
  RsUnseenCpu *self = &process->unseen;

  if (self->checked_ns[1] != 0 && !exited)
    write_up_to (process, read_total (process), process->end_ns);
  else if (self->checked_ns[1] != 0)
    write_up_to (process, self->totals_ns[1], MIN (self->checked_ns[1], process->end_ns));
  if (parent != NULL && exited)
    parent->unseen.explained_ns += self->explained_ns + process->cpu_ns;
  for (guint i = 0; self->lanes != NULL && exited && i < self->lanes->len; i++)
    get_lane (process, i)->end_ns =
        rs_live_profile_time (process->profile, MAX (self->written_until_ns, process->end_ns));
  g_clear_pointer (&self->lanes, g_array_unref);
}
