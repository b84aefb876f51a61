#include "collector/follow/rs-thread-rows.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "collector/follow/rs-builtin-markers.h"
#include "collector/rs-collector-private.h"

/* How far apart a child's end and the end of the wait for it may be seen. */
#define CHILD_END_TOLERANCE_NS (50 * RS_NS_PER_MS)
/* On a busy machine short threads start just after ticks, so their samples lie further apart than is due. */
#define GAP_SAMPLES 6
#define MAX_KIN_SAMPLES 32

/* A child that has been reaped, and whose end we have yet to notice; or 0. */
static pid_t
find_vanished_child (const RsLiveProcess *parent)
{
  GHashTableIter iter;
  const RsLiveProcess *process;

  g_hash_table_iter_init (&iter, parent->collector->processes);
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
  RsCollector *collector = thread->process->collector;

  for (guint i = 0; i < rows->len && rs_live_thread_is_recorded (thread); i++)
    {
      const RsLedgerRow *row = &g_array_index (rows, RsLedgerRow, i);
      RsSample sample = {
        .time_ns = rs_collector_to_profile_time (collector, row->time_ns),
        .stack = row->what.stack,
        .wall_ns = row->wall_ns,
        .cpu_ns = row->what.state == RS_STATE_RUNNING ? row->wall_ns : 0,
        .weight = 1,
        .count = 1,
        .state = row->what.state,
      };

      if (sample.stack == RS_NONE)
        sample.stack = rs_collector_intern_label (collector, RS_NONE, "[unsampled]");
      rs_thread_add_sample (rs_builder_get_thread (collector->builder, rs_live_thread_get_index (thread)),
                            &sample);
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

typedef struct RsKin
{
  RsStackIndex stack;     /* Of the last sample that had weight to spare, or RS_NONE; */
  RsStackIndex estimated; /* and the same under its label, once that is needed. */
  gint64 spare_ns;
} Kin;

static Kin *
find_kin (RsLiveThread *thread)
{
  RsImage *image = thread->process->image;
  GHashTable *table = thread->process->collector->kin;
  RsLocation routine = { 0 };
  g_autofree char *key = NULL;
  Kin *kin;

  if (thread->start_routine != 0)
    rs_address_space_locate (image->space, thread->start_routine, thread->start_ns, &routine);
  key = g_strdup_printf ("%p %" G_GINT64_MODIFIER "x %d %s", (gpointer) routine.module, routine.address,
                         image->forked, image->executable ?: "");
  kin = g_hash_table_lookup (table, key);
  if (kin == NULL)
    g_hash_table_insert (table, g_steal_pointer (&key),
                         kin = g_memdup2 (&(Kin){ RS_NONE, RS_NONE }, sizeof *kin));
  return kin;
}

static RsStackIndex
hang_under (RsBuilder *builder, RsStackIndex root, RsStackIndex stack)
{
  const RsStackTable *stacks = &rs_builder_peek (builder)->stacks;
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (RsFrameIndex));

  for (; stack != RS_NONE; stack = stacks->prefix[stack])
    g_array_append_val (frames, stacks->frame[stack]);
  for (guint i = frames->len; i-- > 0;)
    root = rs_builder_intern_stack (builder, root, g_array_index (frames, RsFrameIndex, i));
  return root;
}

void
rs_thread_rows_share_with_kin (RsLiveThread *thread, GArray *rows)
{
  RsCollector *collector = thread->process->collector;
  gint64 period_ns = rs_samplers_get_timer_period (collector->sources);
  RsStackIndex stack;
  gint64 surplus_ns = rs_ledger_take_surplus (thread->ledger, &stack);
  Kin *kin;

  if (!thread->source.has_timer || thread->source.deaf || rows->len == 0)
    return;
  if (thread->kin == NULL)
    thread->kin = find_kin (thread);
  kin = thread->kin;

  kin->spare_ns = CLAMP (kin->spare_ns + surplus_ns, 0, MAX_KIN_SAMPLES * period_ns);
  if (surplus_ns > period_ns / 4 && thread->n_new_samples <= 2)
    *kin = (Kin){ stack, RS_NONE, MAX (kin->spare_ns, GAP_SAMPLES * period_ns) };
  thread->n_new_samples = 0;

  for (guint i = 0; i < rows->len && kin->stack != RS_NONE && kin->spare_ns > 0; i++)
    {
      RsLedgerRow *row = &g_array_index (rows, RsLedgerRow, i);

      if (row->what.state != RS_STATE_RUNNING || row->what.stack != RS_NONE || row->wall_ns > 2 * period_ns)
        continue;
      if (kin->estimated == RS_NONE)
        kin->estimated = hang_under (
            collector->builder, rs_collector_intern_label (collector, RS_NONE, "[estimated]"), kin->stack);
      row->what.stack = kin->estimated;
      kin->spare_ns -= row->wall_ns;
    }
}
