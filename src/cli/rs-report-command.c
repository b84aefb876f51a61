/* `ringside report`: its options, and the choice of what to print. */
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-filter-options.h"
#include "cli/rs-report-summary.h"
#include "cli/rs-report.h"
#include "formats/rs-folded-writer.h"

#define DEFAULT_TOP 15

static gboolean
print_folded (const RsReport *report, GError **error)
{
  const RsScope *scope = &report->subject->scope;
  g_autoptr (GOutputStream) stream = g_unix_output_stream_new (STDOUT_FILENO, FALSE);
  g_auto (RsJsonWriter) out = { 0 };

  if (report->shows_tree || report->shows_markers)
    return rs_cli_refuse (error, _ ("Folded stacks cannot be inverted, or show a tree or markers"));
  rs_json_writer_init (&out, stream, NULL);
  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      g_autoptr (RsStackWeights) weights = rs_report_weigh_thread (report, scope->threads[i]);

      rs_folded_write_thread (&out, report->paths, weights, scope->threads[i]);
    }
  if (!rs_json_writer_finish (&out, error))
    return FALSE;
  rs_subject_say_warnings (report->subject);
  return TRUE;
}

static gboolean
report_file (int argc, char **argv, GError **error)
{
  static const char *const format_names[] = { "text", "json", "folded", NULL };
  static gboolean (*const printers[]) (const RsReport *, GError **) = { rs_report_print_text,
                                                                        rs_report_print_json, print_folded };
  g_auto (RsSubjectOptions) subject_options = { 0 };
  g_auto (RsFilterOptions) filter = { 0 };
  g_auto (RsSubject) subject = { 0 };
  g_autoptr (RsCallPaths) paths = NULL;
  g_autofree char *format_name = NULL;
  g_auto (GStrv) files = NULL;
  RsReport report = { &subject };
  int top = DEFAULT_TOP;
  guint format = 0;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name, N_ ("text, json or folded"), N_ ("FORMAT") },
    { "top", 0, 0, G_OPTION_ARG_INT, &top, N_ ("How many functions, branches or markers to list; 0 is all"),
      "N" },
    { "functions", 0, 0, G_OPTION_ARG_NONE, &report.shows_functions, N_ ("List functions") },
    { "tree", 0, 0, G_OPTION_ARG_NONE, &report.shows_tree, N_ ("Show the call tree") },
    { "markers", 0, 0, G_OPTION_ARG_NONE, &report.shows_markers, N_ ("Show statistics of markers, by name") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = rs_cli_context_new (
      "report", _ ("FILE"), _ ("Print where the time went. A FILE of - is standard input."), entries);

  rs_subject_options_add (&subject_options, context);
  rs_filter_options_add (&filter, context);
  if (!g_option_context_parse (context, &argc, &argv, error)
      || !rs_cli_choose ("--format", format_name, format_names, &format, error))
    return FALSE;
  if (files == NULL || g_strv_length (files) != 1)
    return rs_cli_refuse (error, _ ("Name one profile to report on"));
  if (top < 0)
    return rs_cli_refuse (error, _ ("--top cannot be negative"));

  if (!rs_subject_load (&subject, files[0], &subject_options, error))
    return FALSE;
  if (format == 0 && !(report.shows_functions || report.shows_tree || report.shows_markers || filter.inverted)
      && filter.search == NULL && filter.transforms == NULL && filter.frames == NULL)
    return rs_report_print_summary (&subject, subject_options.weight != NULL,
                                    top == 0 ? G_MAXUINT : (guint) top, error);
  report.paths = paths = rs_filter_options_apply (&filter, subject.profile, &subject.scope, error);
  report.search = filter.search;
  report.top = top == 0 ? G_MAXUINT : (guint) top;
  report.inverted = filter.inverted;
  report.shows_tree |= filter.inverted;
  return paths != NULL && printers[format](&report, error);
}

int
rs_report_command (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  return report_file (argc, argv, &error) ? 0 : rs_cli_fail (error);
}
