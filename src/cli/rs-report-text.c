/* The report as tables for a terminal, over all the chosen threads together. */
#include "cli/rs-report.h"

#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-print.h"
#include "model/analysis/rs-summary.h"
#include "model/base/rs-units.h"
#include "model/compare/rs-comparison-summary.h"
#include "model/markers/rs-marker-stats.h"
#include "model/markers/rs-recorded-names.h"
#include "model/stacks/rs-call-stats.h"
#include "model/stacks/rs-function-list.h"

#define SUMMARY_FUNCTIONS 8
/* Deeper rows state their depth, or a recursion would push its names off the screen. */
#define MAX_INDENT 40

static void
append_calls (GString *out, const RsCallFigures *figures)
{
  RsFigure count = rs_format_count ((double) figures->calls), mean = { "" }, max = { "" };

  if (figures->calls > 0)
    {
      mean = rs_format_duration (figures->total_ns / (double) figures->calls);
      max = rs_format_duration ((double) figures->max_ns);
    }
  rs_print_cells (out, (const char *[]){ count.text, mean.text, max.text, NULL });
}

static void
append_heading (GString *out, const RsReport *report, RsCallTree *tree, const char *first, const char *second,
                gboolean counts_calls)
{
  RsFigure total = rs_format_weight (rs_call_tree_get_node (tree, RS_NODE_TOP).total,
                                     rs_call_tree_get_weights (tree)->unit);
  guint n_threads = report->subject->scope.n_threads;
  g_autofree char *label = rs_weight_dup_label (report->subject->profile, report->subject->scope.weight);
  g_autofree char *heading = g_strdup_printf (
      ngettext ("%s: %s in %u thread", "%s: %s in %u threads", n_threads), label, total.text, n_threads);

  rs_cli_append_text (out, heading);
  g_string_append_c (out, '\n');
  rs_print_cell (out, first, RS_FIGURE_WIDTH + RS_SHARE_WIDTH);
  rs_print_cell (out, second, RS_FIGURE_WIDTH + RS_SHARE_WIDTH);
  if (counts_calls)
    rs_print_cells (out, (const char *[]){ _ ("Calls"), _ ("Mean"), _ ("Maximum"), NULL });
  g_string_append_printf (out, "  %s\n", _ ("Function"));
}

static void
append_functions (GString *out, const RsReport *report, RsCallTree *tree)
{
  const RsStackWeights *weights = rs_call_tree_get_weights (tree);
  g_autoptr (GArray) rows = rs_function_list_new (report->paths, weights);
  g_autoptr (RsCallStats) calls =
      weights->kind == RS_WEIGHT_TRACED ? rs_call_stats_new (report->paths, &report->subject->scope) : NULL;
  double whole = rs_call_tree_get_node (tree, RS_NODE_TOP).total;

  append_heading (out, report, tree, _ ("Self"), _ ("Total"), calls != NULL);
  for (guint i = 0; i < MIN (rows->len, report->top); i++)
    {
      const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

      rs_print_weight (out, row->self, row->estimated.self, whole, weights->unit);
      rs_print_weight (out, row->total, row->estimated.total, whole, weights->unit);
      if (calls != NULL)
        append_calls (out, &calls->funcs[row->func]);
      rs_print_func (out, report->paths, row->func);
    }
  rs_print_omitted (out, rows->len, report->top);
}

static void
append_tree (GString *out, const RsReport *report, RsCallTree *tree)
{
  g_autoptr (GArray) nodes = rs_report_list_nodes (report, tree);
  double whole = rs_call_tree_get_node (tree, RS_NODE_TOP).total;
  RsUnit unit = rs_call_tree_get_weights (tree)->unit;

  append_heading (out, report, tree, _ ("Total"), _ ("Self"), FALSE);
  for (guint i = 0; i < nodes->len; i++)
    {
      RsCallNode node = rs_call_tree_get_node (tree, g_array_index (nodes, RsNodeIndex, i));

      rs_print_weight (out, node.total, node.estimated.total, whole, unit);
      rs_print_weight (out, node.self, node.estimated.self, whole, unit);
      rs_print_cell (out, "", MIN (node.depth - 1, MAX_INDENT));
      if (node.depth - 1 > MAX_INDENT)
        g_string_append_printf (out, "  %u:", node.depth - 1);
      rs_print_func (out, report->paths, node.func);
    }
  if (rs_report_omits_branches (tree, nodes))
    rs_print_line (out, "%s", _ ("Lighter branches are left out; --top 0 lists all."));
}

static void
append_markers (GString *out, const RsReport *report)
{
  const RsScope *scope = &report->subject->scope;
  g_autoptr (GArray) rows = rs_report_list_markers (report, scope->threads, scope->n_threads);

  rs_print_cells (out, (const char *[]){ _ ("Count"), _ ("Total"), _ ("Mean"), _ ("Median"), _ ("p95"),
                                         _ ("Maximum"), NULL });
  g_string_append_printf (out, "  %s\n", _ ("Marker"));
  for (guint i = 0; i < MIN (rows->len, report->top); i++)
    {
      const RsMarkerStats *row = &g_array_index (rows, RsMarkerStats, i);
      const RsDurationStats *stats = &row->durations;
      const double figures[] = { stats->total_ns, stats->mean_ns, stats->median_ns, stats->p95_ns,
                                 stats->max_ns };

      rs_print_cell (out, rs_format_count (row->count).text, RS_FIGURE_WIDTH);
      for (guint j = 0; j < G_N_ELEMENTS (figures); j++)
        rs_print_cell (out, stats->count > 0 ? rs_format_duration (figures[j]).text : "", RS_FIGURE_WIDTH);
      g_string_append (out, "  ");
      rs_cli_append_text (out, rs_profile_translate_name (report->with_scopes, row->name));
      g_string_append_c (out, '\n');
    }
  rs_print_omitted (out, rows->len, report->top);
}

static GString *
next_part (GString *out)
{
  return out->len > 0 ? g_string_append_c (out, '\n') : out;
}

static void
append_stacks (GString *out, const RsReport *report)
{
  g_autoptr (RsStackWeights) weights =
      rs_stack_weights_new (report->subject->profile, &report->subject->scope);
  g_autoptr (RsCallTree) tree = rs_call_tree_new (report->paths, weights, report->inverted);
  double estimated = rs_call_tree_get_node (tree, RS_NODE_TOP).estimated.total;

  if (report->shows_functions || !report->shows_tree)
    append_functions (next_part (out), report, tree);
  if (report->shows_tree)
    append_tree (next_part (out), report, tree);
  if (estimated != 0)
    rs_print_estimate_note (out, rs_format_estimate (estimated, estimated, weights->unit));
}

gboolean
rs_report_print_text (const RsReport *self, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);

  if (self->shows_functions || self->shows_tree || !rs_report_shows_tables (self))
    append_stacks (out, self);
  for (RsQuestionKind kind = 0; kind < RS_N_QUESTIONS; kind++)
    if (self->questions[kind].name != NULL)
      rs_report_append_answer (self, kind, next_part (out));
  if (self->shows_events)
    rs_report_append_events (self, next_part (out));
  if (self->shows_markers)
    append_markers (next_part (out), self);
  if (self->shows_processes)
    rs_report_append_processes (self, next_part (out));
  if (self->shows_threads)
    rs_report_append_threads (self, next_part (out));
  if (self->shows_locks)
    rs_report_append_locks (self, next_part (out));
  if (self->shows_latency)
    rs_report_append_latency (self, next_part (out));
  if (self->shows_syscalls)
    rs_report_append_syscalls (self, next_part (out));
  if (!rs_print_text (out, error))
    return FALSE;
  rs_subject_say_warnings (self->subject);
  return TRUE;
}

void
rs_report_append_summary (const RsReport *self, GString *out,
                          void (*append) (GString *out, const char *untrusted))
{
  RsScope scope = self->subject->scope;
  guint n_functions = self->top_was_named ? self->top : SUMMARY_FUNCTIONS;
  g_autoptr (RsSummary) summary = NULL;

  if (!self->subject->weight_was_named)
    scope.weight = rs_profile_get_summary_weight (self->subject->profile);
  if (rs_scope_get_comparison (&scope, self->subject->profile) != NULL)
    summary = rs_summary_new_for_comparison (self->subject->profile, &scope, n_functions);
  else
    summary = rs_summary_new (self->with_scopes, &scope, n_functions);
  rs_summary_append_text (summary, out, append);
}

gboolean
rs_report_print_summary (const RsReport *self, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);

  rs_report_append_summary (self, out, rs_cli_append_text);
  return rs_print_text (out, error);
}
