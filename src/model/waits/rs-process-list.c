#include "model/waits/rs-process-list.h"

#include <string.h>

#include "model/markers/rs-marker.h"
#include "model/profile/rs-process-labels.h"

static gpointer
derive_rows (const RsProfile *profile, guint32 unused)
{
  RsProcessRow *rows = g_new (RsProcessRow, profile->n_processes);
  RsRange whole = rs_profile_get_range (profile);

  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    {
      const RsProcess *process = profile->processes[i];
      gint64 start_ns = CLAMP (process->start_ns, whole.start_ns, whole.end_ns);
      gint64 end_ns =
          process->end_ns != RS_NO_TIME ? CLAMP (process->end_ns, start_ns, whole.end_ns) : whole.end_ns;

      rows[i] = (RsProcessRow){ i, RS_NONE, { start_ns, end_ns } };
    }
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsThread *thread = profile->threads[i];
      RsProcessRow *row = &rows[thread->process];

      if (row->thread == RS_NONE || (thread->flags & ~profile->threads[row->thread]->flags & RS_THREAD_MAIN))
        row->thread = i;
      for (guint32 sample = 0;
           !rs_thread_lacks_time (thread, RS_WEIGHT_CPU) && sample < thread->samples.rows.length; sample++)
        row->cpu_ns = MIN (row->cpu_ns + thread->samples.cpu_ns[sample], RS_MAX_TIME);
    }
  return rows;
}

static gboolean
holds_text (const char *text, const char *folded_search)
{
  g_autofree char *folded = g_utf8_casefold (text, -1);

  return strstr (folded, folded_search) != NULL;
}

GArray *
rs_process_list_new (const RsProfile *profile, const RsScope *scope, const char *search)
{
  const RsProcessRow *all = rs_profile_derive (profile, derive_rows, 0, g_free);
  g_autofree guint8 *in_scope = g_new0 (guint8, profile->n_processes);
  g_autofree char *valid = g_utf8_make_valid (search ?: "", -1);
  g_autofree char *folded = g_utf8_casefold (valid, -1);
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (RsProcessRow));

  for (guint32 i = 0; i < scope->n_threads; i++)
    in_scope[profile->threads[scope->threads[i]]->process] = TRUE;
  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    if (in_scope[i] && all[i].life.start_ns < scope->range.end_ns
        && all[i].life.end_ns >= scope->range.start_ns
        && (*folded == '\0' || holds_text (rs_profile_get_process_label (profile, i), folded)
            || holds_text (rs_profile_get_string (profile, profile->processes[i]->command_line), folded)))
      g_array_append_val (rows, all[i]);
  rs_process_list_sort (rows, profile, RS_PROCESS_BY_START, FALSE);
  return rows;
}

typedef struct
{
  const RsProfile *profile;
  RsProcessOrder order;
  int direction;
} Sorting;

static double
read_pid (const RsProfile *profile, RsProcessIndex process)
{
  return process != RS_NONE
             ? g_ascii_strtod (rs_profile_get_string (profile, profile->processes[process]->pid), NULL)
             : 0;
}

static double
get_number (const Sorting *sorting, const RsProcessRow *row)
{
  const RsProcess *process = sorting->profile->processes[row->process];

  switch (sorting->order)
    {
    case RS_PROCESS_BY_PID:
      return read_pid (sorting->profile, row->process);
    case RS_PROCESS_BY_PARENT:
      return read_pid (sorting->profile, process->parent);
    case RS_PROCESS_BY_ELAPSED:
      return (double) rs_range_get_length (row->life);
    case RS_PROCESS_BY_CPU:
      return (double) row->cpu_ns;
    case RS_PROCESS_BY_USER:
      return (double) process->usage.user_ns;
    case RS_PROCESS_BY_SYSTEM:
      return (double) process->usage.system_ns;
    case RS_PROCESS_BY_FAULTS:
      return (double) process->usage.minor_faults + (double) process->usage.major_faults;
    case RS_PROCESS_BY_MEMORY:
      return (double) process->peak_resident_bytes;
    case RS_PROCESS_BY_STATUS:
      return process->exit_signal != 0 ? 256.0 + process->exit_signal : process->exit_code;
    default:
      return (double) (row->life.start_ns - rs_profile_get_range (sorting->profile).start_ns);
    }
}

static const char *
get_text (const Sorting *sorting, const RsProcessRow *row)
{
  if (sorting->order == RS_PROCESS_BY_LABEL)
    return rs_profile_get_process_label (sorting->profile, row->process);
  return rs_profile_get_string (sorting->profile, sorting->profile->processes[row->process]->command_line);
}

static int
compare_rows (gconstpointer a, gconstpointer b, gpointer data)
{
  const Sorting *sorting = data;
  double order = sorting->order >= RS_PROCESS_BY_LABEL
                     ? g_ascii_strcasecmp (get_text (sorting, a), get_text (sorting, b))
                     : get_number (sorting, a) - get_number (sorting, b);

  return sorting->direction * RS_COMPARE (order, 0);
}

void
rs_process_list_sort (GArray *rows, const RsProfile *profile, RsProcessOrder order, gboolean descending)
{
  g_array_sort_with_data (rows, compare_rows, &(Sorting){ profile, order, descending ? -1 : 1 });
}

RsFigure
rs_process_format_status (const RsProcess *process)
{
  const char *signal_name = process->exit_signal != 0 ? sigabbrev_np (process->exit_signal) : NULL;
  RsFigure status = { "" };

  if (signal_name != NULL)
    g_snprintf (status.text, sizeof status.text, "SIG%s", signal_name);
  else if (process->exit_signal != 0)
    g_snprintf (status.text, sizeof status.text, "SIG%d", process->exit_signal);
  else if (process->exit_code >= 0)
    g_snprintf (status.text, sizeof status.text, "%d", process->exit_code);
  return status;
}
