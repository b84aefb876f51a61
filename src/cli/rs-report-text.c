/* The report as tables for a terminal, over all the chosen threads together. */
#include "cli/rs-report.h"

#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-print.h"
#include "model/analysis/rs-summary.h"
#include "model/base/rs-units.h"
#include "model/markers/rs-marker-stats.h"
#include "model/markers/rs-recorded-names.h"
#include "model/markers/rs-scope-markers.h"
#include "model/stacks/rs-call-stats.h"
#include "model/stacks/rs-function-list.h"

#define FIGURE_WIDTH 13
#define SHARE_WIDTH 8
/* Deeper rows state their depth, or a recursion would push its names off the screen. */
#define MAX_INDENT 40

static void
append_weight (GString *out, double weight, double estimated, double whole, RsUnit unit)
{
  rs_print_cell (out, rs_format_estimate (weight, estimated, unit).text, FIGURE_WIDTH);
  rs_print_cell (out, rs_format_share (weight, whole).text, SHARE_WIDTH);
}

static void
append_cells (GString *out, const char *const *cells)
{
  for (; *cells != NULL; cells++)
    rs_print_cell (out, *cells, FIGURE_WIDTH);
}

static void
append_calls (GString *out, const RsCallFigures *figures)
{
  RsFigure count = rs_format_count ((double) figures->calls), mean = { "" }, max = { "" };

  if (figures->calls > 0)
    {
      mean = rs_format_duration (figures->total_ns / (double) figures->calls);
      max = rs_format_duration ((double) figures->max_ns);
    }
  append_cells (out, (const char *[]){ count.text, mean.text, max.text, NULL });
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
  rs_print_cell (out, first, FIGURE_WIDTH + SHARE_WIDTH);
  rs_print_cell (out, second, FIGURE_WIDTH + SHARE_WIDTH);
  if (counts_calls)
    append_cells (out, (const char *[]){ _ ("Calls"), _ ("Mean"), _ ("Maximum"), NULL });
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

      append_weight (out, row->self, row->estimated.self, whole, weights->unit);
      append_weight (out, row->total, row->estimated.total, whole, weights->unit);
      if (calls != NULL)
        append_calls (out, &calls->funcs[row->func]);
      rs_print_func (out, report->paths, row->func);
    }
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

      append_weight (out, node.total, node.estimated.total, whole, unit);
      append_weight (out, node.self, node.estimated.self, whole, unit);
      rs_print_cell (out, "", MIN (node.depth - 1, MAX_INDENT));
      if (node.depth - 1 > MAX_INDENT)
        g_string_append_printf (out, "  %u:", node.depth - 1);
      rs_print_func (out, report->paths, node.func);
    }
}

static void
append_markers (GString *out, const RsReport *report)
{
  const RsScope *scope = &report->subject->scope;
  g_autoptr (GArray) rows = rs_report_list_markers (report, scope->threads, scope->n_threads);

  append_cells (out, (const char *[]){ _ ("Count"), _ ("Total"), _ ("Mean"), _ ("Median"), _ ("p95"),
                                       _ ("Maximum"), NULL });
  g_string_append_printf (out, "  %s\n", _ ("Marker"));
  for (guint i = 0; i < MIN (rows->len, report->top); i++)
    {
      const RsMarkerStats *row = &g_array_index (rows, RsMarkerStats, i);
      const RsDurationStats *stats = &row->durations;
      const double figures[] = { stats->total_ns, stats->mean_ns, stats->median_ns, stats->p95_ns,
                                 stats->max_ns };

      rs_print_cell (out, rs_format_count (row->count).text, FIGURE_WIDTH);
      for (guint j = 0; j < G_N_ELEMENTS (figures); j++)
        rs_print_cell (out, stats->count > 0 ? rs_format_duration (figures[j]).text : "", FIGURE_WIDTH);
      g_string_append (out, "  ");
      rs_cli_append_text (out, rs_profile_translate_name (report->with_scopes, row->name));
      g_string_append_c (out, '\n');
    }
}

static GString *
next_part (GString *out)
{
  return out->len > 0 ? g_string_append_c (out, '\n') : out;
}

gboolean
rs_report_print_text (const RsReport *self, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);
  g_autoptr (RsStackWeights) weights = rs_stack_weights_new (self->subject->profile, &self->subject->scope);
  g_autoptr (RsCallTree) tree = rs_call_tree_new (self->paths, weights, self->inverted);
  double estimated = rs_call_tree_get_node (tree, RS_NODE_TOP).estimated.total;

  if (self->shows_functions || !(self->shows_tree || self->shows_markers))
    append_functions (next_part (out), self, tree);
  if (self->shows_tree)
    append_tree (next_part (out), self, tree);
  if (out->len > 0 && estimated != 0)
    rs_print_estimate_note (out, rs_format_estimate (estimated, estimated, weights->unit));
  if (self->shows_markers)
    append_markers (next_part (out), self);
  if (!rs_print_text (out, error))
    return FALSE;
  rs_subject_say_warnings (self->subject);
  return TRUE;
}

gboolean
rs_report_print_summary (const RsReport *self, GError **error)
{
  g_autoptr (RsProfile) shown = rs_profile_with_scope_markers (self->subject->profile, RS_MAX_SCOPE_MARKERS);
  g_autoptr (RsSummary) summary = rs_summary_new (shown, &self->subject->scope, self->top);
  g_autoptr (GString) out = g_string_new (NULL);

  rs_summary_append_text (summary, out, rs_cli_append_text);
  return rs_print_text (out, error);
}
