/* `ringside report --processes`, `--threads` and `--syscalls`, as text and as JSON. */
#include "cli/rs-report.h"

#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-print.h"
#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-process-labels.h"
#include "model/waits/rs-kernel-share.h"
#include "model/waits/rs-process-list.h"

#define ID_WIDTH 8
#define NARROW_WIDTH 11
#define MAX_COMMAND_BYTES 100
/* A table of processes or threads reads best whole and in the order of their starts, up to this length. */
#define MAX_WHOLE_ROWS 100

static void
append_narrow_cells (GString *out, const char *id, const char *const *cells)
{
  rs_print_cell (out, id, ID_WIDTH);
  for (; *cells != NULL; cells++)
    rs_print_cell (g_string_append_c (out, ' '), *cells, NARROW_WIDTH - 1);
}

static RsFigure
format_if (gboolean is_known, RsFigure figure)
{
  return is_known ? figure : (RsFigure){ "" };
}

static void
append_process (GString *out, const RsProfile *profile, const RsProcessRow *row)
{
  const RsProcess *process = profile->processes[row->process];
  const RsUsage *usage = &process->usage;
  const char *label = rs_profile_get_process_label (profile, row->process);
  g_autoptr (GString) command = g_string_new (NULL);
  gboolean is_known = rs_usage_is_known (usage);

  append_narrow_cells (
      out, rs_profile_get_string (profile, process->pid),
      (const char *[]){
          process->parent != RS_NONE
              ? rs_profile_get_string (profile, profile->processes[process->parent]->pid)
              : "",
          rs_format_duration ((double) rs_range_get_length (row->life)).text,
          rs_format_duration ((double) row->cpu_ns).text,
          format_if (is_known, rs_format_duration ((double) usage->user_ns)).text,
          format_if (is_known, rs_format_duration ((double) usage->system_ns)).text,
          format_if (is_known, rs_format_count ((double) usage->minor_faults + (double) usage->major_faults))
              .text,
          format_if (process->peak_resident_bytes > 0,
                     rs_format_bytes ((double) process->peak_resident_bytes))
              .text,
          rs_process_format_status (process).text, NULL });
  rs_string_append_at_most (command, rs_profile_get_string (profile, process->command_line),
                            MAX_COMMAND_BYTES);
  if (command->len == 0 || g_str_equal (command->str, label))
    rs_print_line (out, "  %s", label);
  else
    rs_print_line (out, "  %s  (%s)", label, command->str);
}

static GArray *
list_processes (const RsReport *report, guint max_whole_rows, guint *out_top)
{
  const RsProfile *profile = report->subject->profile;
  GArray *rows = rs_process_list_new (profile, &report->subject->scope, report->search);

  *out_top = rows->len;
  if (report->top_was_named || rows->len > max_whole_rows)
    {
      rs_process_list_sort (rows, profile, RS_PROCESS_BY_ELAPSED, TRUE);
      *out_top = MIN (rows->len, report->top);
    }
  return rows;
}

void
rs_report_append_processes (const RsReport *self, GString *out)
{
  guint top;
  g_autoptr (GArray) rows = list_processes (self, MAX_WHOLE_ROWS, &top);

  append_narrow_cells (out, _ ("PID"),
                       (const char *[]){ _ ("Parent"), _ ("Elapsed"), _ ("CPU"), _ ("User"), _ ("System"),
                                         _ ("Faults"), _ ("Memory"), _ ("Status"), NULL });
  rs_print_line (out, "  %s", _ ("Process"));
  for (guint i = 0; i < top; i++)
    append_process (out, self->subject->profile, &g_array_index (rows, RsProcessRow, i));
  rs_print_omitted (out, rows->len, top);
}

void
rs_report_write_usage (const RsUsage *usage, RsJsonWriter *out)
{
  if (!rs_usage_is_known (usage))
    return;
  rs_print_json_weight (out, "user_us", (double) usage->user_ns, RS_UNIT_NANOSECONDS);
  rs_print_json_weight (out, "system_us", (double) usage->system_ns, RS_UNIT_NANOSECONDS);
  rs_json_write_uint (rs_json_key (out, "minor_faults"), usage->minor_faults);
  rs_json_write_uint (rs_json_key (out, "major_faults"), usage->major_faults);
}

static void
write_process (RsJsonWriter *out, const RsProfile *profile, const RsProcessRow *row)
{
  const RsProcess *process = profile->processes[row->process];

  rs_json_open (out, '{');
  rs_json_write_id (rs_json_key (out, "pid"), profile, process->pid);
  if (process->parent != RS_NONE)
    rs_json_write_id (rs_json_key (out, "parent"), profile, profile->processes[process->parent]->pid);
  else
    rs_json_write_null (rs_json_key (out, "parent"));
  rs_json_write_string (rs_json_key (out, "label"), rs_profile_get_process_label (profile, row->process));
  rs_json_write_interned (rs_json_key (out, "command"), profile, process->command_line);
  rs_print_json_weight (out, "start_us",
                        (double) (row->life.start_ns - rs_profile_get_range (profile).start_ns),
                        RS_UNIT_NANOSECONDS);
  rs_print_json_weight (out, "elapsed_us", (double) rs_range_get_length (row->life), RS_UNIT_NANOSECONDS);
  rs_print_json_weight (out, "cpu_us", (double) row->cpu_ns, RS_UNIT_NANOSECONDS);
  rs_report_write_usage (&process->usage, out);
  if (process->peak_resident_bytes > 0)
    rs_json_write_uint (rs_json_key (out, "peak_resident_bytes"), process->peak_resident_bytes);
  if (process->exit_code >= 0)
    rs_json_write_int (rs_json_key (out, "exit_code"), process->exit_code);
  else
    rs_json_write_null (rs_json_key (out, "exit_code"));
  if (process->exit_signal != 0)
    rs_json_write_int (rs_json_key (out, "signal"), process->exit_signal);
  rs_json_close (out, '}');
}

void
rs_report_write_processes (const RsReport *self, RsJsonWriter *out)
{
  guint top;
  g_autoptr (GArray) rows = list_processes (self, G_MAXUINT, &top);

  rs_json_open (rs_json_key (out, "processes"), '[');
  for (guint i = 0; i < top; i++)
    write_process (out, self->subject->profile, &g_array_index (rows, RsProcessRow, i));
  rs_json_close (out, ']');
  rs_print_json_omitted (out, "processes_omitted", rows->len, top);
}

static int
compare_busiest_first (gconstpointer a, gconstpointer b, gpointer data)
{
  const RsProfile *profile = data;
  const RsUsage *first = &profile->threads[*(const RsThreadIndex *) a]->usage;
  const RsUsage *second = &profile->threads[*(const RsThreadIndex *) b]->usage;

  return RS_COMPARE ((double) second->user_ns + (double) second->system_ns,
                     (double) first->user_ns + (double) first->system_ns);
}

void
rs_report_append_threads (const RsReport *self, GString *out)
{
  const RsProfile *profile = self->subject->profile;
  const RsScope *scope = &self->subject->scope;
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));
  guint top = scope->n_threads;

  g_array_append_vals (rows, scope->threads, scope->n_threads);
  if (self->top_was_named || rows->len > MAX_WHOLE_ROWS)
    {
      g_array_sort_with_data (rows, compare_busiest_first, (gpointer) profile);
      top = MIN (top, self->top);
    }
  append_narrow_cells (
      out, _ ("TID"),
      (const char *[]){ _ ("PID"), _ ("User"), _ ("System"), _ ("Faults"), _ ("From disk"), NULL });
  rs_print_line (out, "  %s", _ ("Thread"));
  for (guint i = 0; i < top; i++)
    {
      RsThreadIndex index = g_array_index (rows, RsThreadIndex, i);
      const RsThread *thread = profile->threads[index];
      const RsUsage *usage = &thread->usage;
      g_autofree char *title = rs_profile_dup_thread_title (profile, index);
      gboolean is_known = rs_usage_is_known (usage);

      append_narrow_cells (
          out, rs_profile_get_string (profile, thread->tid),
          (const char *[]){ rs_profile_get_string (profile, profile->processes[thread->process]->pid),
                            format_if (is_known, rs_format_duration ((double) usage->user_ns)).text,
                            format_if (is_known, rs_format_duration ((double) usage->system_ns)).text,
                            format_if (is_known, rs_format_count ((double) usage->minor_faults
                                                                  + (double) usage->major_faults))
                                .text,
                            format_if (is_known, rs_format_count ((double) usage->major_faults)).text,
                            NULL });
      rs_print_line (out, "  %s", title);
    }
  rs_print_omitted (out, rows->len, top);
}

void
rs_report_append_syscalls (const RsReport *self, GString *out)
{
  g_autoptr (GArray) calls = rs_syscalls_list (self->subject->profile, &self->subject->scope);

  if (calls->len == 0)
    {
      rs_print_line (out, "%s", _ ("No system calls were counted. Record with --syscalls."));
      return;
    }
  rs_print_cells (out, (const char *[]){ _ ("Total"), _ ("Calls"), _ ("Mean"), NULL });
  rs_print_line (out, "  %s", _ ("System call"));
  for (guint i = 0; i < MIN (calls->len, self->top); i++)
    {
      const RsSyscallTotal *call = &g_array_index (calls, RsSyscallTotal, i);

      rs_print_cells (
          out, (const char *[]){
                   rs_format_duration (call->total_ns).text, rs_format_count ((double) call->count).text,
                   rs_format_duration (call->total_ns / (double) MAX (call->count, 1)).text, NULL });
      rs_print_line (out, "  %s", rs_profile_get_string (self->subject->profile, call->name));
    }
  rs_print_omitted (out, calls->len, self->top);
  rs_print_line (out, "%s", _ ("The dynamic loader’s calls before a program starts are not counted."));
}

void
rs_report_write_syscalls (const RsReport *self, RsJsonWriter *out)
{
  g_autoptr (GArray) calls = rs_syscalls_list (self->subject->profile, &self->subject->scope);

  if (calls->len == 0 && !self->shows_syscalls)
    return;
  rs_json_open (rs_json_key (out, "syscalls"), '[');
  for (guint i = 0; i < calls->len; i++)
    {
      const RsSyscallTotal *call = &g_array_index (calls, RsSyscallTotal, i);

      rs_json_open (out, '{');
      rs_json_write_interned (rs_json_key (out, "name"), self->subject->profile, call->name);
      rs_json_write_uint (rs_json_key (out, "count"), call->count);
      rs_print_json_weight (out, "total", call->total_ns, RS_UNIT_NANOSECONDS);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}
