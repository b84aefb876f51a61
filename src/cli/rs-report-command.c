/* `ringside report`: its options, and the choice of what to print. */
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-filter-options.h"
#include "cli/rs-report.h"
#include "formats/text/rs-folded-writer.h"
#include "model/markers/rs-scope-markers.h"

static gboolean
print_folded (const RsReport *report, GError **error)
{
  const RsScope *scope = &report->subject->scope;
  g_autoptr (GOutputStream) stream = g_unix_output_stream_new (STDOUT_FILENO, FALSE);
  g_auto (RsJsonWriter) out = { 0 };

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

typedef enum
{
  FORMAT_TEXT,
  FORMAT_JSON,
  FORMAT_FOLDED,
} Format;

typedef struct
{
  RsSubjectOptions subject;
  RsFilterOptions filter;
  GStrv files;
  guint format;
  RsReport report;
} Request;

static void
request_clear (Request *self)
{
  rs_subject_options_clear (&self->subject);
  rs_filter_options_clear (&self->filter);
  g_strfreev (self->files);
  for (RsQuestionKind kind = 0; kind < RS_N_QUESTIONS; kind++)
    g_free (self->report.questions[kind].name);
  g_clear_pointer (&self->report.weights, rs_stack_weights_unref);
  g_clear_pointer (&self->report.unsearched_paths, rs_call_paths_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, request_clear)

static gboolean
parse_request (Request *self, int argc, char **argv, GError **error)
{
  static const char *const format_names[] = { "text", "json", "folded", NULL };
  RsReport *report = &self->report;
  g_autofree char *format_name = NULL;
  int top = G_MININT;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name, N_ ("text, json or folded"), N_ ("FORMAT") },
    { "top", 0, 0, G_OPTION_ARG_INT, &top, N_ ("How many rows or branches to list; 0 is all"), "N" },
    { "functions", 0, 0, G_OPTION_ARG_NONE, &report->shows_functions, N_ ("List functions") },
    { "tree", 0, 0, G_OPTION_ARG_NONE, &report->shows_tree, N_ ("Show the call tree") },
    { "lines", 0, 0, G_OPTION_ARG_FILENAME, &report->questions[RS_QUESTION_LINES].name,
      N_ ("List the source lines of a function"), N_ ("FUNCTION") },
    { "asm", 0, 0, G_OPTION_ARG_FILENAME, &report->questions[RS_QUESTION_INSTRUCTIONS].name,
      N_ ("List the machine instructions of a function"), N_ ("FUNCTION") },
    { "callers", 0, 0, G_OPTION_ARG_FILENAME, &report->questions[RS_QUESTION_CALLERS].name,
      N_ ("List what calls a function"), N_ ("FUNCTION") },
    { "callees", 0, 0, G_OPTION_ARG_FILENAME, &report->questions[RS_QUESTION_CALLEES].name,
      N_ ("List what a function calls"), N_ ("FUNCTION") },
    { "events", 0, 0, G_OPTION_ARG_NONE, &report->shows_events,
      N_ ("List the longest markers, calls and waits, with their fields and stacks") },
    { "markers", 0, 0, G_OPTION_ARG_NONE, &report->shows_markers,
      N_ ("Show statistics of markers, by name") },
    { "processes", 0, 0, G_OPTION_ARG_NONE, &report->shows_processes,
      N_ ("List processes, with their times, memory and status") },
    { "threads", 0, 0, G_OPTION_ARG_NONE, &report->shows_threads,
      N_ ("List threads, with their user and system time and page faults") },
    { "locks", 0, 0, G_OPTION_ARG_NONE, &report->shows_locks,
      N_ ("List locks, with their waiters and holders") },
    { "latency", 0, 0, G_OPTION_ARG_NONE, &report->shows_latency,
      N_ ("List the longest busy stretches of event loops, and frame times") },
    { "syscalls", 0, 0, G_OPTION_ARG_NONE, &report->shows_syscalls,
      N_ ("List the system calls that were counted") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->files },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = rs_cli_context_new (
      "report", _ ("FILE"), _ ("Print where the time went. A FILE of - is standard input."), entries);

  rs_subject_options_add (&self->subject, context);
  rs_filter_options_add (&self->filter, context);
  if (!g_option_context_parse (context, &argc, &argv, error)
      || !rs_cli_choose ("--format", format_name, format_names, &self->format, error)
      || !rs_cli_take_top (top != G_MININT ? top : RS_DEFAULT_TOP, &report->top, error)
      || !rs_subject_options_check (&self->subject, error) || !rs_filter_options_check (&self->filter, error))
    return FALSE;
  if (self->files == NULL || g_strv_length (self->files) != 1)
    return rs_cli_refuse (error, _ ("Name one profile to report on"));
  report->top_was_named = top != G_MININT;
  report->symbol_folders = (const char *const *) self->subject.symbol_folders;
  report->search = self->filter.search;
  report->inverted = self->filter.inverted;
  report->shows_tree |= self->filter.inverted;
  if (self->format == FORMAT_FOLDED && (report->shows_tree || rs_report_shows_tables (report)))
    return rs_cli_refuse (error, _ ("Folded stacks cannot be inverted, or show a tree or a table"));
  return TRUE;
}

static gboolean
asks_for_summary (const Request *self)
{
  const RsReport *report = &self->report;

  return self->format == FORMAT_TEXT && !report->shows_functions && !report->shows_tree
         && !rs_report_shows_tables (report) && self->filter.search == NULL && self->filter.transforms == NULL
         && self->filter.frames == NULL && !self->filter.keeps_own_code;
}

static gboolean
report_file (int argc, char **argv, GError **error)
{
  static gboolean (*const printers[]) (const RsReport *, GError **) = {
    [FORMAT_TEXT] = rs_report_print_text,
    [FORMAT_JSON] = rs_report_print_json,
    [FORMAT_FOLDED] = print_folded,
  };
  g_auto (RsSubject) subject = { 0 };
  g_auto (Request) request = { .report.subject = &subject };
  g_autoptr (RsCallPaths) paths = NULL;
  g_autoptr (RsProfile) with_scopes = NULL;

  if (!parse_request (&request, argc, argv, error)
      || !rs_subject_load (&subject, request.files[0], &request.subject, error))
    return FALSE;
  rs_subject_say_if_weightless (&subject);
  if (request.report.shows_markers || request.report.shows_latency
      || (request.format == FORMAT_JSON && rs_report_has_overview (&request.report))
      || asks_for_summary (&request))
    request.report.with_scopes = with_scopes = rs_profile_with_scope_markers (
        subject.profile, request.report.shows_markers ? G_MAXUINT64 : RS_MAX_SCOPE_MARKERS);
  if (asks_for_summary (&request))
    return rs_report_print_summary (&request.report, error);
  request.report.paths = paths =
      rs_filter_options_apply (&request.filter, subject.profile, &subject.scope, error);
  if (paths == NULL || !rs_report_find_functions (&request.report, error))
    return FALSE;
  if (request.report.shows_events)
    {
      RsFilterOptions unsearched = request.filter;

      unsearched.search = NULL;
      request.report.unsearched_paths =
          rs_filter_options_apply (&unsearched, subject.profile, &subject.scope, NULL);
    }
  return printers[request.format](&request.report, error);
}

int
rs_report_command (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  return report_file (argc, argv, &error) ? 0 : rs_cli_fail (error);
}
