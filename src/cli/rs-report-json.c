/* The report as JSON, thread by thread. Weights that are times are in microseconds. */
#include "cli/rs-report.h"

#include "cli/rs-print.h"
#include "model/markers/rs-marker-stats.h"
#include "model/profile/rs-notes.h"
#include "model/profile/rs-runs.h"
#include "model/stacks/rs-function-list.h"

/* Their sum goes under the two keys. */
static void
write_functions (RsJsonWriter *out, const RsReport *report, const RsStackWeights *weights, const char *key,
                 const char *estimated_key)
{
  g_autoptr (GArray) rows = rs_function_list_new (report->paths, weights);
  double total = 0, estimated = 0;

  for (guint i = 0; i < rows->len; i++)
    {
      total += g_array_index (rows, RsFunctionRow, i).self;
      estimated += g_array_index (rows, RsFunctionRow, i).estimated.self;
    }
  rs_print_json_weight (out, key, total, weights->unit);
  rs_print_json_estimated (out, estimated_key, estimated, weights->unit);

  rs_json_open (rs_json_key (out, "functions"), '[');
  for (guint i = 0; i < MIN (rows->len, report->top); i++)
    {
      const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

      rs_json_open (out, '{');
      rs_print_json_func (out, report->paths, row->func);
      rs_print_json_sums (out, row->self, row->total, row->estimated, weights->unit);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
  rs_print_json_omitted (out, "functions_omitted", rows->len, report->top);
}

/* A flat list with depths, since JSON readers give up on nesting long before stacks do. */
static void
write_tree (RsJsonWriter *out, const RsReport *report, RsStackWeights *weights)
{
  g_autoptr (RsCallTree) tree = rs_call_tree_new (report->paths, weights, report->inverted);
  g_autoptr (GArray) nodes = rs_report_list_nodes (report, tree);

  rs_json_open (rs_json_key (out, "tree"), '[');
  for (guint i = 0; i < nodes->len; i++)
    {
      RsCallNode node = rs_call_tree_get_node (tree, g_array_index (nodes, RsNodeIndex, i));

      rs_json_open (out, '{');
      rs_json_write_uint (rs_json_key (out, "depth"), node.depth - 1);
      rs_print_json_func (out, report->paths, node.func);
      rs_print_json_sums (out, node.self, node.total, node.estimated, weights->unit);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
  if (rs_report_omits_branches (tree, nodes))
    rs_json_write_bool (rs_json_key (out, "tree_is_cut"), TRUE);
}

static void
write_marker_stats (RsJsonWriter *out, const RsReport *report, RsThreadIndex thread)
{
  g_autoptr (GArray) rows = rs_report_list_markers (report, &thread, 1);

  rs_json_open (rs_json_key (out, "marker_stats"), '[');
  for (guint i = 0; i < MIN (rows->len, report->top); i++)
    {
      const RsMarkerStats *row = &g_array_index (rows, RsMarkerStats, i);

      rs_json_open (out, '{');
      rs_json_write_interned (rs_json_key (out, "name"), report->with_scopes, row->name);
      rs_json_write_uint (rs_json_key (out, "count"), row->count);
      rs_print_json_weight (out, "total", row->durations.total_ns, RS_UNIT_NANOSECONDS);
      rs_print_json_weight (out, "mean", row->durations.mean_ns, RS_UNIT_NANOSECONDS);
      rs_print_json_weight (out, "median", row->durations.median_ns, RS_UNIT_NANOSECONDS);
      rs_print_json_weight (out, "p95", row->durations.p95_ns, RS_UNIT_NANOSECONDS);
      rs_print_json_weight (out, "max", row->durations.max_ns, RS_UNIT_NANOSECONDS);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
  rs_print_json_omitted (out, "marker_stats_omitted", rows->len, report->top);
}

static void
write_counts (RsJsonWriter *out, const RsReport *report, RsThreadIndex index)
{
  const RsSampleTable *samples = &report->subject->profile->threads[index]->samples;
  RsMarkerFilter filter = { &index, 1, report->subject->scope.range };
  g_autoptr (RsMarkerSet) markers = rs_marker_set_new (report->subject->profile, &filter, NULL);
  guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, filter.range.end_ns);
  guint32 first = rs_times_lower_bound (samples->time_ns, end, filter.range.start_ns);
  /* Another tool's timeline is counted as that tool does; what its rows stand for is in the weight. */
  gboolean counts_rows = !(report->subject->profile->meta.flags & (RS_PROFILE_RECORDED | RS_PROFILE_UNTIMED));
  guint64 n_samples = 0;

  for (guint32 row = first; row < end; row++)
    if (samples->stack[row] != RS_NONE)
      n_samples += counts_rows ? 1 : samples->count[row];
  rs_json_write_uint (rs_json_key (out, "samples"), n_samples);
  rs_json_write_uint (rs_json_key (out, "markers"), markers->count);
  rs_json_key (out, "first_sample_ms");
  if (first < end)
    rs_json_write_scaled (out, samples->time_ns[first], 6);
  else
    rs_json_write_null (out);
}

static void
write_thread (RsJsonWriter *out, const RsReport *report, RsThreadIndex index)
{
  const RsProfile *profile = report->subject->profile;
  const RsThread *thread = profile->threads[index];
  g_autoptr (RsStackWeights) weights = rs_report_weigh_thread (report, index);

  rs_json_open (out, '{');
  rs_json_write_interned (rs_json_key (out, "name"), profile, thread->name);
  rs_json_write_interned (rs_json_key (out, "process"), profile, profile->processes[thread->process]->name);
  rs_json_write_id (rs_json_key (out, "pid"), profile, profile->processes[thread->process]->pid);
  rs_json_write_id (rs_json_key (out, "tid"), profile, thread->tid);
  if (thread->samplers != RS_EMPTY_STRING)
    rs_json_write_interned (rs_json_key (out, "samplers"), profile, thread->samplers);
  write_counts (out, report, index);
  rs_report_write_usage (&thread->usage, out);
  write_functions (out, report, weights, "weight", "weight_estimated");
  if (report->shows_tree)
    write_tree (out, report, weights);
  if (report->shows_markers)
    write_marker_stats (out, report, index);
  rs_json_close (out, '}');
}

static void
write_counters (RsJsonWriter *out, const RsProfile *profile)
{
  rs_json_open (rs_json_key (out, "counters"), '[');
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      const RsCounter *counter = profile->counters[i];

      if (counter->samples.rows.length == 0)
        continue;
      rs_json_open (out, '{');
      rs_json_write_interned (rs_json_key (out, "name"), profile, counter->name);
      rs_json_write_interned (rs_json_key (out, "category"), profile, counter->category);
      rs_json_write_id (rs_json_key (out, "pid"), profile, profile->processes[counter->process]->pid);
      rs_json_write_uint (rs_json_key (out, "samples"), counter->samples.rows.length);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

static void
write_runs (RsJsonWriter *out, const RsRuns *runs)
{
  rs_json_open (rs_json_key (out, "runs"), '[');
  for (guint i = 0; i < runs->n_runs; i++)
    {
      rs_json_open (out, '{');
      rs_print_json_weight (out, "elapsed_us", rs_run_get_elapsed (&runs->runs[i]), RS_UNIT_NANOSECONDS);
      if (runs->runs[i].status >= 0)
        rs_json_write_int (rs_json_key (out, "exit_code"), runs->runs[i].status);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

/* Times count from the start of the profile. */
static void
write_notes (RsJsonWriter *out, const RsProfile *profile, RsRange range)
{
  g_autoptr (RsNotes) notes = rs_notes_new_from_profile (profile);

  rs_json_open (rs_json_key (out, "notes"), '[');
  for (const RsNote *note = notes->notes; note < notes->notes + notes->n_notes; note++)
    {
      if (!rs_note_concerns (note, range))
        continue;
      rs_json_open (out, '{');
      rs_json_write_string (rs_json_key (out, "text"), note->text);
      rs_json_write_string (rs_json_key (out, "pin"), rs_pin_names[note->pin]);
      if (note->pin == RS_PIN_FUNCTION)
        rs_json_write_string (rs_json_key (out, "function"), note->func.name);
      else
        {
          rs_print_json_weight (out, "start_us",
                                note->range.start_ns - rs_profile_get_range (profile).start_ns,
                                RS_UNIT_NANOSECONDS);
          rs_print_json_weight (out, "duration_us", rs_range_get_length (note->range), RS_UNIT_NANOSECONDS);
        }
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

/* What holds for all the chosen threads together. */
static void
write_whole (RsJsonWriter *out, const RsReport *report)
{
  const RsProfile *profile = report->subject->profile;
  g_autoptr (RsStackWeights) weights = rs_stack_weights_new (profile, &report->subject->scope);
  g_autoptr (GString) summary = g_string_new (NULL);

  rs_report_append_summary (report, summary, NULL);
  if (profile->meta.flags & RS_PROFILE_UNTIMED)
    rs_json_write_null (rs_json_key (out, "elapsed_us"));
  else
    rs_print_json_weight (out, "elapsed_us", rs_scope_get_elapsed (&report->subject->scope, profile),
                          RS_UNIT_NANOSECONDS);
  if (rs_profile_get_runs (profile)->n_runs > 1)
    write_runs (out, rs_profile_get_runs (profile));
  rs_json_write_string (rs_json_key (out, "summary"), summary->str);
  write_functions (out, report, weights, "total", "total_estimated");
  write_notes (out, profile, report->subject->scope.range);
}

static void
write_overview (RsJsonWriter *out, const RsReport *self)
{
  const RsProfile *profile = self->subject->profile;
  const RsScope *scope = &self->subject->scope;

  write_whole (out, self);
  rs_json_open (rs_json_key (out, "threads"), '[');
  for (guint32 i = 0; i < scope->n_threads && !rs_json_writer_failed (out); i++)
    write_thread (out, self, scope->threads[i]);
  rs_json_close (out, ']');
  if (self->shows_processes)
    rs_report_write_processes (self, out);
  if (self->shows_locks)
    rs_report_write_locks (self, out);
  if (self->shows_latency)
    rs_report_write_latency (self, out);
  rs_report_write_syscalls (self, out);
  write_counters (out, profile);
}

static void
write_report (RsJsonWriter *out, gconstpointer data)
{
  const RsReport *self = data;
  const RsProfile *profile = self->subject->profile;
  locale_t users = rs_i18n_enter_english ();

  rs_print_json_weight_name (out, profile, self->subject->scope.weight);
  if (rs_report_has_overview (self))
    write_overview (out, self);
  for (RsQuestionKind kind = 0; kind < RS_N_QUESTIONS; kind++)
    if (self->questions[kind].name != NULL)
      rs_report_write_answer (self, kind, out);
  if (self->shows_events)
    rs_report_write_events (self, out);
  rs_json_write_uint (rs_json_key (out, "lost_records"), profile->meta.lost_records);
  rs_print_json_warnings (out, self->subject);
  rs_i18n_leave_english (users);
}

gboolean
rs_report_print_json (const RsReport *self, GError **error)
{
  return rs_print_json_object (write_report, self, error);
}
