/* `ringside report --lines`, `--callers` and `--callees`, as text and as JSON; and what `--asm` shares with
 * them. */
#include "cli/rs-report.h"

#include <glib/gi18n.h>
#include <math.h>

#include "cli/rs-cli.h"
#include "cli/rs-print.h"
#include "code/rs-recorded-source.h"
#include "model/compare/rs-comparison.h"
#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-short-names.h"
#include "model/stacks/rs-line-costs.h"

#define LINE_WIDTH 8
#define MAX_SOURCE_BYTES 100
#define MAX_SUGGESTIONS 3

static const char *const question_names[RS_N_QUESTIONS] = { "lines", "instructions", "callers", "callees" };

/* ---- Finding the function ---- */

/* A short form may lack something in the middle, but never the last word. */
static gboolean
has_last_word (const char *name, const char *wanted)
{
  const char *word = wanted + strlen (wanted);

  while (word > wanted && (g_ascii_isalnum (word[-1]) || word[-1] == '_'))
    word--;
  return strstr (name, word) != NULL;
}

static gboolean
has_short_name (const char *name, const char *wanted)
{
  g_auto (GStrv) forms = has_last_word (name, wanted) ? rs_list_short_names (NULL, name) : NULL;

  return forms != NULL && g_strv_contains ((const char *const *) forms, wanted);
}

static gboolean
has_written_name (const char *name, const char *wanted)
{
  g_autofree char *written = has_last_word (name, wanted) ? rs_dup_written_name (name) : NULL;

  return written != NULL && has_short_name (written, wanted);
}

static gboolean
is_name (const char *name, const char *wanted)
{
  return g_str_equal (name, wanted);
}

/* Returns how many pass @test. */
static guint
find_heaviest (const RsCallPaths *paths, const GArray *rows, gboolean (*test) (const char *, const char *),
               RsQuestion *question)
{
  guint n_found = 0;

  for (guint i = 0; i < rows->len; i++)
    {
      const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

      if (test (rs_call_paths_get_func_name (paths, row->func), question->name)
          && (n_found++ == 0 || row->total > question->row.total))
        question->row = *row;
    }
  return n_found;
}

static gboolean
refuse_name (const RsCallPaths *paths, const GArray *rows, const char *wanted, GError **error)
{
  g_autoptr (GString) similar = g_string_new (NULL);

  for (guint i = 0, n_found = 0; i < rows->len && n_found < MAX_SUGGESTIONS; i++)
    {
      const char *name = rs_call_paths_get_func_name (paths, g_array_index (rows, RsFunctionRow, i).func);

      if (strcasestr (name, wanted) != NULL)
        g_string_append_printf (similar, "%s%s", n_found++ > 0 ? "; " : "", name);
    }
  if (similar->len > 0)
    return rs_cli_refuse (error, _ ("No function has the name “%s”. Similar names: %s"), wanted,
                          similar->str);
  return rs_cli_refuse (error, _ ("No function has the name “%s”"), wanted);
}

gboolean
rs_report_find_functions (RsReport *self, GError **error)
{
  g_autoptr (GArray) rows = NULL;

  if (!rs_report_asks_about_functions (self))
    return TRUE;
  self->weights = rs_scope_weigh_shown_code (&self->subject->scope, self->subject->profile);
  rows = rs_function_list_new (self->paths, self->weights);
  for (RsQuestion *question = self->questions; question < self->questions + RS_N_QUESTIONS; question++)
    if (question->name != NULL)
      {
        guint n_found = find_heaviest (self->paths, rows, is_name, question)
                            ?: find_heaviest (self->paths, rows, has_short_name, question)
                               ?: find_heaviest (self->paths, rows, has_written_name, question);

        if (n_found == 0)
          return refuse_name (self->paths, rows, question->name, error);
        question->n_namesakes = n_found - 1;
      }
  return TRUE;
}

/* ---- The answers ---- */

static int
compare_by_cost (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (fabs (((const RsLineCost *) b)->func_total),
                     fabs (((const RsLineCost *) a)->func_total));
}

static int
compare_by_line (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsLineCost *) a)->line, ((const RsLineCost *) b)->line);
}

/* RsLineCost: the heaviest, in the file's order. */
static GArray *
list_lines (const RsReport *report, RsFuncIndex func, guint *out_count)
{
  GArray *costs = func < report->subject->profile->funcs.rows.length
                      ? rs_line_costs_new_for_func (report->paths, report->weights, func)
                      : g_array_new (FALSE, FALSE, sizeof (RsLineCost));

  *out_count = costs->len;
  g_array_sort (costs, compare_by_cost);
  g_array_set_size (costs, MIN (costs->len, report->top));
  g_array_sort (costs, compare_by_line);
  return costs;
}

static GArray *
list_neighbours (const RsReport *report, RsQuestionKind kind)
{
  return (kind == RS_QUESTION_CALLERS ? rs_function_list_new_callers : rs_function_list_new_callees) (
      report->paths, report->weights, report->questions[kind].row.func);
}

/* NULL unless it is the text that was recorded. */
static RsSourceFile *
load_source (const RsProfile *profile, RsFuncIndex func, guint32 line)
{
  RsSourceState state;
  g_autoptr (RsSourceFile) source =
      rs_recorded_source_load (profile, func, line, (const char *[]){ NULL }, &state, NULL);

  return state == RS_SOURCE_WHOLE || state == RS_SOURCE_KEPT ? g_steal_pointer (&source) : NULL;
}

void
rs_report_append_costs (const RsReport *self, const RsFunctionRow *whole, const RsFunctionRow *row,
                        GString *out)
{
  rs_print_weight (out, row->self, row->estimated.self, whole->total, self->weights->unit);
  rs_print_weight (out, row->total, row->estimated.total, whole->total, self->weights->unit);
}

void
rs_report_append_cost_heading (GString *out, const char *last)
{
  rs_print_cell (out, _ ("Self"), RS_FIGURE_WIDTH + RS_SHARE_WIDTH);
  rs_print_cell (out, _ ("Total"), RS_FIGURE_WIDTH + RS_SHARE_WIDTH);
  rs_print_line (out, "  %s", last);
}

static void
append_lines (GString *out, const RsReport *report, const RsFunctionRow *whole)
{
  const RsProfile *profile = report->subject->profile;
  const char *file =
      rs_profile_get_string (profile, rs_call_paths_get_func (report->paths, whole->func).file);
  guint count;
  g_autoptr (GArray) costs = list_lines (report, whole->func, &count);
  g_autoptr (RsSourceFile) source =
      count > 0 ? load_source (profile, whole->func, rs_line_costs_get_hottest (costs)) : NULL;

  if (count == 0)
    {
      rs_print_line (
          out, "%s",
          _ ("The profile has no line numbers for this function. Native code needs debug information (-g)."));
      return;
    }
  rs_report_append_cost_heading (out, *file != '\0' ? file : _ ("Line"));
  for (guint i = 0; i < costs->len; i++)
    {
      const RsLineCost *cost = &g_array_index (costs, RsLineCost, i);
      g_autofree char *code =
          source != NULL ? rs_source_file_dup_lines (source, cost->line, 1) : g_strdup ("");
      g_autoptr (GString) text = g_string_new (NULL);

      g_string_printf (text, "%*u  ", LINE_WIDTH, cost->line);
      rs_string_append_at_most (text, g_strstrip (g_strdelimit (code, "\t", ' ')), MAX_SOURCE_BYTES);
      rs_report_append_costs (
          report, whole,
          &(RsFunctionRow){ .self = cost->self, .total = cost->total, .estimated = cost->estimated }, out);
      rs_print_line (out, "%s", g_strchomp (text->str));
    }
  rs_print_omitted (out, count, report->top);
}

static void
append_neighbours (GString *out, const RsReport *report, RsQuestionKind kind)
{
  g_autoptr (GArray) rows = list_neighbours (report, kind);

  rs_report_append_cost_heading (out, kind == RS_QUESTION_CALLERS ? _ ("Callers") : _ ("Callees"));
  for (guint i = 0; i < MIN (rows->len, report->top); i++)
    {
      rs_report_append_costs (report, &report->questions[kind].row, &g_array_index (rows, RsFunctionRow, i),
                              out);
      rs_print_func (out, report->paths, g_array_index (rows, RsFunctionRow, i).func);
    }
  rs_print_omitted (out, rows->len, report->top);
}

void
rs_report_append_answer (const RsReport *self, RsQuestionKind kind, GString *out)
{
  const RsQuestion *question = &self->questions[kind];
  const RsFunctionRow *row = &question->row;
  RsUnit unit = self->weights->unit;
  g_autofree char *label = rs_weight_dup_label (self->subject->profile, self->subject->scope.weight);

  rs_print_line (out, _ ("%s of %s: %s in all, %s itself"), label,
                 rs_call_paths_get_func_name (self->paths, row->func),
                 rs_format_estimate (row->total, row->estimated.total, unit).text,
                 rs_format_estimate (row->self, row->estimated.self, unit).text);
  if (rs_profile_get_comparison (self->subject->profile) != NULL)
    rs_print_line (out, "%s", _ ("The figures are those of one run after the change."));
  if (kind == RS_QUESTION_LINES)
    append_lines (out, self, row);
  else if (kind == RS_QUESTION_INSTRUCTIONS)
    rs_report_append_instructions (self, out);
  else
    append_neighbours (out, self, kind);
  if (question->n_namesakes > 0)
    rs_print_line (out,
                   ngettext ("%u lighter function of this name is left out.",
                             "%u lighter functions of this name are left out.", question->n_namesakes),
                   question->n_namesakes);
  if (row->estimated.total != 0)
    rs_print_estimate_note (out, rs_format_estimate (row->estimated.total, row->estimated.total, unit));
}

static void
write_function (RsJsonWriter *out, const RsReport *report, const RsFunctionRow *row)
{
  rs_print_json_func (out, report->paths, row->func);
  rs_print_json_sums (out, row->self, row->total, row->estimated, report->weights->unit);
}

/* These two return how many there are in all. */
static guint
write_lines (RsJsonWriter *out, const RsReport *report, RsFuncIndex func)
{
  guint count;
  g_autoptr (GArray) costs = list_lines (report, func, &count);

  for (guint i = 0; i < costs->len; i++)
    {
      const RsLineCost *cost = &g_array_index (costs, RsLineCost, i);

      rs_json_open (out, '{');
      rs_json_write_interned (rs_json_key (out, "file"), report->subject->profile,
                              report->subject->profile->funcs.file[func]);
      rs_json_write_uint (rs_json_key (out, "line"), cost->line);
      rs_print_json_sums (out, cost->self, cost->total, cost->estimated, report->weights->unit);
      rs_json_close (out, '}');
    }
  return count;
}

static guint
write_neighbours (RsJsonWriter *out, const RsReport *report, RsQuestionKind kind)
{
  g_autoptr (GArray) rows = list_neighbours (report, kind);

  for (guint i = 0; i < MIN (rows->len, report->top); i++)
    {
      rs_json_open (out, '{');
      write_function (out, report, &g_array_index (rows, RsFunctionRow, i));
      rs_json_close (out, '}');
    }
  return rows->len;
}

void
rs_report_write_answer (const RsReport *self, RsQuestionKind kind, RsJsonWriter *out)
{
  const RsQuestion *question = &self->questions[kind];
  g_autofree char *subject_key = g_strconcat (question_names[kind], "_of", NULL);
  g_autofree char *omitted_key = g_strconcat (question_names[kind], "_omitted", NULL);
  guint count;

  rs_json_open (rs_json_key (out, subject_key), '{');
  write_function (out, self, &question->row);
  rs_print_json_omitted (out, "namesakes_omitted", question->n_namesakes, 0);
  rs_json_close (out, '}');
  if (kind == RS_QUESTION_INSTRUCTIONS)
    {
      rs_report_write_instructions (self, out);
      return;
    }
  rs_json_open (rs_json_key (out, question_names[kind]), '[');
  count = kind == RS_QUESTION_LINES ? write_lines (out, self, question->row.func)
                                    : write_neighbours (out, self, kind);
  rs_json_close (out, ']');
  rs_print_json_omitted (out, omitted_key, count, self->top);
}
