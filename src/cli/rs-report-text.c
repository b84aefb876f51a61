/* The report as tables for a terminal, over all the chosen threads together. */
#include "cli/rs-report.h"

#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "model/rs-function-list.h"
#include "model/rs-marker-stats.h"
#include "model/rs-units.h"

#define FIGURE_WIDTH 13
#define SHARE_WIDTH 8
/* Deeper rows state their depth, or a recursion would push its names off the screen. */
#define MAX_INDENT 40

static void
append_weight (GString *out, double weight, double whole, RsUnit unit)
{
  rs_cli_append_padded (out, rs_format_weight (weight, unit).text, FIGURE_WIDTH);
  rs_cli_append_padded (out, rs_format_share (weight, whole).text, SHARE_WIDTH);
}

void
rs_report_append_func (GString *out, const RsCallPaths *paths, RsFuncIndex index)
{
  RsFunc func = rs_call_paths_get_func (paths, index);

  g_string_append (out, "  ");
  rs_cli_append_text (out, rs_profile_get_string (paths->profile, func.name));
  if (func.lib != RS_NONE)
    {
      g_string_append (out, "  [");
      rs_cli_append_text (out, rs_profile_get_string (paths->profile, paths->profile->libs.name[func.lib]));
      g_string_append_c (out, ']');
    }
  g_string_append_c (out, '\n');
}

static void
append_heading (GString *out, const RsReport *report, RsCallTree *tree, const char *first, const char *second)
{
  RsFigure total = rs_format_weight (rs_call_tree_get_node (tree, RS_NODE_TOP).total,
                                     rs_call_tree_get_weights (tree)->unit);
  guint n_threads = report->subject->scope.n_threads;

  g_string_append_printf (out, ngettext ("%s: %s in %u thread", "%s: %s in %u threads", n_threads),
                          rs_weight_get_label (report->subject->scope.weight), total.text, n_threads);
  g_string_append_c (out, '\n');
  rs_cli_append_padded (out, first, FIGURE_WIDTH + SHARE_WIDTH);
  rs_cli_append_padded (out, second, FIGURE_WIDTH + SHARE_WIDTH);
  g_string_append_printf (out, "  %s\n", _ ("Function"));
}

static void
append_functions (GString *out, const RsReport *report, RsCallTree *tree)
{
  const RsStackWeights *weights = rs_call_tree_get_weights (tree);
  g_autoptr (GArray) rows = rs_function_list_new (report->paths, weights);
  double whole = rs_call_tree_get_node (tree, RS_NODE_TOP).total;

  append_heading (out, report, tree, _ ("Self"), _ ("Total"));
  for (guint i = 0; i < MIN (rows->len, report->top); i++)
    {
      const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

      append_weight (out, row->self, whole, weights->unit);
      append_weight (out, row->total, whole, weights->unit);
      rs_report_append_func (out, report->paths, row->func);
    }
}

static void
append_tree (GString *out, const RsReport *report, RsCallTree *tree)
{
  g_autoptr (GArray) nodes = rs_report_list_nodes (report, tree);
  double whole = rs_call_tree_get_node (tree, RS_NODE_TOP).total;
  RsUnit unit = rs_call_tree_get_weights (tree)->unit;

  append_heading (out, report, tree, _ ("Total"), _ ("Self"));
  for (guint i = 0; i < nodes->len; i++)
    {
      RsCallNode node = rs_call_tree_get_node (tree, g_array_index (nodes, RsNodeIndex, i));

      append_weight (out, node.total, whole, unit);
      append_weight (out, node.self, whole, unit);
      rs_cli_append_padded (out, "", MIN (node.depth - 1, MAX_INDENT));
      if (node.depth - 1 > MAX_INDENT)
        g_string_append_printf (out, "  %u:", node.depth - 1);
      rs_report_append_func (out, report->paths, node.func);
    }
}

static void
append_markers (GString *out, const RsReport *report)
{
  const RsScope *scope = &report->subject->scope;
  g_autoptr (GArray) rows = rs_report_list_markers (report, scope->threads, scope->n_threads);
  const char *titles[] = { _ ("Count"), _ ("Total"), _ ("Mean"), _ ("Median"), _ ("p95"), _ ("Maximum") };

  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    rs_cli_append_padded (out, titles[i], FIGURE_WIDTH);
  g_string_append_printf (out, "  %s\n", _ ("Marker"));
  for (guint i = 0; i < MIN (rows->len, report->top); i++)
    {
      const RsMarkerStats *row = &g_array_index (rows, RsMarkerStats, i);
      const RsDurationStats *stats = &row->durations;
      const double figures[] = { stats->total_ns, stats->mean_ns, stats->median_ns, stats->p95_ns,
                                 stats->max_ns };

      rs_cli_append_padded (out, rs_format_count (row->count).text, FIGURE_WIDTH);
      for (guint j = 0; j < G_N_ELEMENTS (figures); j++)
        rs_cli_append_padded (out, stats->count > 0 ? rs_format_duration (figures[j]).text : "",
                              FIGURE_WIDTH);
      g_string_append (out, "  ");
      rs_cli_append_text (out, rs_profile_get_string (report->subject->profile, row->name));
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

  if (self->shows_functions || !(self->shows_tree || self->shows_markers))
    append_functions (next_part (out), self, tree);
  if (self->shows_tree)
    append_tree (next_part (out), self, tree);
  if (self->shows_markers)
    append_markers (next_part (out), self);
  if (!rs_cli_print (out, error))
    return FALSE;
  rs_subject_say_warnings (self->subject);
  return TRUE;
}
