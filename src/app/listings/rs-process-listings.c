/* The tables of processes, threads and system calls. */
#include "app/listings/rs-listing.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-process-labels.h"
#include "model/profile/rs-runs.h"
#include "model/stacks/rs-breakdown.h"
#include "model/stacks/rs-critical-path.h"
#include "model/waits/rs-kernel-share.h"
#include "model/waits/rs-process-list.h"

#define OPTIONAL RS_TABLE_COLUMN_OPTIONAL
#define CRITICAL_TOOLTIP N_ ("Its time on the critical path, which decided when the range ended")
/* A row with less of the critical path than this share of the range is not marked. */
#define MIN_CRITICAL_SHARE 0.01

/* Per thread; all 0 where the profile has no such path. */
static double *
sum_critical_times (const RsProfile *profile, RsRange range)
{
  double *critical_ns = g_new0 (double, profile->n_threads);
  guint n_runs =
      rs_profile_has_weight (profile, RS_WEIGHT_CRITICAL) ? rs_profile_get_runs (profile)->n_runs : 0;

  for (guint run = 0; run < n_runs; run++)
    {
      g_autoptr (RsCriticalPath) path = rs_critical_path_find (profile, run, range);

      for (const RsStretch *stretch = path->stretches; stretch < path->stretches + path->n_stretches;
           stretch++)
        critical_ns[stretch->thread] += (double) (stretch->end_ns - stretch->start_ns);
    }
  return critical_ns;
}

static RsListingCell
cell_if (gboolean is_known, double value)
{
  return is_known ? RS_NUMBER_CELL (value) : RS_EMPTY_CELL;
}

static RsListingCell
id_cell (const RsProfile *profile, RsStringIndex id)
{
  const char *text = rs_profile_get_string (profile, id);

  return (RsListingCell){ *text != '\0' ? g_ascii_strtod (text, NULL) : NAN, text };
}

static double
count_faults (const RsUsage *usage)
{
  return (double) usage->minor_faults + (double) usage->major_faults;
}

/* ---- Processes ---- */

static const RsListingColumn process_columns[] = {
  { N_ ("Process"), NULL, 150, RS_CELL_TEXT, RS_TABLE_COLUMN_EXPAND },
  { N_ ("PID"), NULL, 60, RS_CELL_ID, OPTIONAL },
  { N_ ("Parent"), NULL, 64, RS_CELL_ID, OPTIONAL },
  { N_ ("Start"), NULL, 68, RS_CELL_DURATION, OPTIONAL },
  { N_ ("Elapsed"), NULL, 80, RS_CELL_DURATION, 0, TRUE },
  { N_ ("Critical"), CRITICAL_TOOLTIP, 76, RS_CELL_DURATION },
  { N_ ("CPU"), N_ ("Without its children"), 76, RS_CELL_DURATION, 0, TRUE },
  { N_ ("User"), NULL, 68, RS_CELL_DURATION, OPTIONAL },
  { N_ ("System"), NULL, 70, RS_CELL_DURATION, OPTIONAL },
  { N_ ("Faults"), N_ ("Page faults"), 68, RS_CELL_COUNT, OPTIONAL },
  { N_ ("Memory"), N_ ("Peak resident memory"), 78, RS_CELL_BYTES, OPTIONAL },
  { N_ ("Exit"), N_ ("Exit status"), 50, RS_CELL_ID, OPTIONAL },
  { N_ ("Command"), NULL, 150, RS_CELL_TEXT, RS_TABLE_COLUMN_EXPAND | RS_TABLE_COLUMN_PATH | OPTIONAL },
};

static gboolean
has_processes (const RsProfile *profile)
{
  return profile->n_processes > 0 && !(profile->meta.flags & RS_PROFILE_UNTIMED)
         && (profile->n_processes > 1 || profile->meta.flags & RS_PROFILE_RECORDED);
}

static RsListingCell
status_cell (RsListing *listing, const RsProcess *process)
{
  if (process->exit_signal == 0 && process->exit_code < 0)
    return RS_EMPTY_CELL;
  /* Signals sort after every exit code. */
  return (RsListingCell){ process->exit_signal != 0 ? 256.0 + process->exit_signal : process->exit_code,
                          rs_listing_keep (listing, g_strdup (rs_process_format_status (process).text)) };
}

static RsListingRow *
add_process (RsListing *listing, const RsProcessRow *item, double critical_ns)
{
  const RsProfile *profile = listing->profile;
  const RsProcess *process = profile->processes[item->process];
  gboolean has_usage = rs_usage_is_known (&process->usage);
  const RsListingCell cells[G_N_ELEMENTS (process_columns)] = {
    RS_TEXT_CELL (rs_profile_get_process_label (profile, item->process)),
    id_cell (profile, process->pid),
    id_cell (profile,
             process->parent != RS_NONE ? profile->processes[process->parent]->pid : RS_EMPTY_STRING),
    RS_NUMBER_CELL (item->life.start_ns - rs_profile_get_range (profile).start_ns),
    RS_NUMBER_CELL (rs_range_get_length (item->life)),
    cell_if (critical_ns > 0, critical_ns),
    RS_NUMBER_CELL (item->cpu_ns),
    cell_if (has_usage, (double) process->usage.user_ns),
    cell_if (has_usage, (double) process->usage.system_ns),
    cell_if (has_usage, count_faults (&process->usage)),
    cell_if (process->peak_resident_bytes > 0, (double) process->peak_resident_bytes),
    status_cell (listing, process),
    RS_TEXT_CELL (rs_profile_get_string (profile, process->command_line)),
  };

  return rs_listing_add_row (listing, cells, RS_PROOF_FLAME);
}

static void
fill_processes (RsListing *listing, const RsScope *scope)
{
  const RsProfile *profile = listing->profile;
  g_autoptr (GArray) items = rs_process_list_new (profile, scope, NULL);
  g_autofree double *of_threads = sum_critical_times (profile, scope->range);
  g_autofree double *critical_ns = g_new0 (double, profile->n_processes);
  double least_ns = rs_scope_get_elapsed (scope, profile) * MIN_CRITICAL_SHARE;

  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    critical_ns[profile->threads[thread]->process] += of_threads[thread];
  for (guint i = 0; i < items->len; i++)
    {
      const RsProcessRow *item = &g_array_index (items, RsProcessRow, i);
      RsListingRow *row = add_process (listing, item, critical_ns[item->process]);

      row->process = item->process;
      row->proof.thread = item->thread;
      row->proof.range = item->life;
      row->is_critical = critical_ns[item->process] > least_ns;
    }
}

const RsListingKind rs_process_listing = {
  "processes",
  N_ ("Processes"),
  N_ ("No Processes"),
  process_columns,
  G_N_ELEMENTS (process_columns),
  .first_order = 4,
  .lists_all_threads = TRUE,
  has_processes,
  fill_processes,
};

/* ---- Threads ---- */

static const RsListingColumn thread_columns[] = {
  { N_ ("Thread"), NULL, 150, RS_CELL_TEXT, RS_TABLE_COLUMN_EXPAND },
  { N_ ("TID"), NULL, 60, RS_CELL_ID, OPTIONAL },
  { N_ ("Critical"), CRITICAL_TOOLTIP, 76, RS_CELL_DURATION },
  { N_ ("CPU"), NULL, 90, RS_CELL_DURATION, 0, TRUE },
  { N_ ("No CPU"), N_ ("Waiting for a CPU"), 76, RS_CELL_DURATION, OPTIONAL },
  { N_ ("User"), N_ ("Of its whole life, whatever the range"), 70, RS_CELL_DURATION },
  { N_ ("System"), N_ ("Of its whole life, whatever the range"), 70, RS_CELL_DURATION },
  { N_ ("Faults"), N_ ("Page faults"), 70, RS_CELL_COUNT, OPTIONAL },
  { N_ ("Major"), N_ ("Page faults that read from the disk"), 64, RS_CELL_COUNT, OPTIONAL },
  { N_ ("Process"), NULL, 150, RS_CELL_TEXT, RS_TABLE_COLUMN_EXPAND | OPTIONAL },
};

static gboolean
has_usage (const RsProfile *profile)
{
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    if (rs_usage_is_known (&profile->threads[thread]->usage))
      return TRUE;
  return FALSE;
}

static RsListingRow *
add_thread (RsListing *listing, RsThreadIndex index, const double *state_ns, double critical_ns)
{
  const RsProfile *profile = listing->profile;
  const RsThread *thread = profile->threads[index];
  gboolean is_known = rs_usage_is_known (&thread->usage);
  const RsListingCell cells[G_N_ELEMENTS (thread_columns)] = {
    RS_TEXT_CELL (rs_profile_get_thread_name (profile, index)),
    id_cell (profile, thread->tid),
    cell_if (critical_ns > 0, critical_ns),
    RS_NUMBER_CELL (state_ns[RS_STATE_RUNNING]),
    RS_NUMBER_CELL (state_ns[RS_STATE_RUNNABLE]),
    cell_if (is_known, (double) thread->usage.user_ns),
    cell_if (is_known, (double) thread->usage.system_ns),
    cell_if (is_known, count_faults (&thread->usage)),
    cell_if (is_known, (double) thread->usage.major_faults),
    RS_TEXT_CELL (rs_profile_get_process_label (profile, thread->process)),
  };

  return rs_listing_add_row (listing, cells, RS_PROOF_FLAME);
}

static void
fill_threads (RsListing *listing, const RsScope *scope)
{
  const RsProfile *profile = listing->profile;
  g_autofree double *critical_ns = sum_critical_times (profile, scope->range);
  double least_ns = rs_scope_get_elapsed (scope, profile) * MIN_CRITICAL_SHARE;

  for (const RsThreadIndex *index = scope->threads; index < scope->threads + scope->n_threads; index++)
    {
      const RsThread *thread = profile->threads[*index];
      double state_ns[RS_N_STATES] = { 0 };
      RsListingRow *row;

      if (thread->start_ns >= scope->range.end_ns
          || (thread->end_ns != RS_NO_TIME && thread->end_ns < scope->range.start_ns))
        continue;
      rs_samples_split_time (&thread->samples, scope->range, NULL, state_ns);
      row = add_thread (listing, *index, state_ns, critical_ns[*index]);
      row->proof.thread = *index;
      row->is_critical = critical_ns[*index] > least_ns;
    }
}

const RsListingKind rs_thread_listing = {
  "threads",
  N_ ("Threads"),
  N_ ("No Threads"),
  thread_columns,
  G_N_ELEMENTS (thread_columns),
  .first_order = 3,
  .lists_all_threads = TRUE,
  has_usage,
  fill_threads,
};

/* ---- System calls ---- */

static const RsListingColumn syscall_columns[] = {
  { N_ ("System Call"), NULL, 180, RS_CELL_TEXT },
  { N_ ("Count"), NULL, 100, RS_CELL_COUNT, 0, TRUE },
  { N_ ("Total"), N_ ("With the time that the calls blocked"), 100, RS_CELL_DURATION, 0, TRUE },
  { N_ ("Mean"), NULL, 80, RS_CELL_DURATION },
};

static gboolean
has_syscalls (const RsProfile *profile)
{
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    if (profile->threads[thread]->syscalls.rows.length > 0)
      return TRUE;
  return FALSE;
}

static void
fill_syscalls (RsListing *listing, const RsScope *scope)
{
  g_autoptr (GArray) calls = rs_syscalls_list (listing->profile, scope);

  for (guint i = 0; i < calls->len; i++)
    {
      const RsSyscallTotal *call = &g_array_index (calls, RsSyscallTotal, i);
      const RsListingCell cells[G_N_ELEMENTS (syscall_columns)] = {
        RS_TEXT_CELL (rs_profile_get_string (listing->profile, call->name)),
        RS_NUMBER_CELL (call->count),
        RS_NUMBER_CELL (call->total_ns),
        cell_if (call->count > 0, call->total_ns / (double) MAX (call->count, 1)),
      };

      rs_listing_add_row (listing, cells, RS_PROOF_NONE);
    }
}

const RsListingKind rs_syscall_listing = {
  "syscalls",
  N_ ("System Calls"),
  N_ ("No System Calls"),
  syscall_columns,
  G_N_ELEMENTS (syscall_columns),
  .first_order = 2,
  .applies = has_syscalls,
  fill_syscalls,
};
