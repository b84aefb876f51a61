/* `ringside diff`: its options, and what it judges. */
#include <glib/gi18n.h>
#include <string.h>

#include "cli/rs-cli.h"
#include "cli/rs-diff-output.h"
#include "cli/rs-diff-sides.h"
#include "cli/rs-filter-options.h"
#include "cli/rs-subject.h"
#include "collector/options/rs-record-options.h"
#include "formats/rs-save.h"

typedef struct
{
  RsSubjectOptions subject;
  RsFilterOptions filter;
  char *format;
  char *after_range;
  char *fail_above;
  char *output;
  guint top;
  int repeats;
  GStrv words;
} Request;

static void
request_clear (Request *self)
{
  rs_subject_options_clear (&self->subject);
  rs_filter_options_clear (&self->filter);
  g_free (self->format);
  g_free (self->after_range);
  g_free (self->fail_above);
  g_free (self->output);
  g_strfreev (self->words);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, request_clear)

static gboolean
parse_request (Request *self, int argc, char **argv, GError **error)
{
  int top = RS_DEFAULT_TOP;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &self->format, N_ ("text or json"), N_ ("FORMAT") },
    { "top", 0, 0, G_OPTION_ARG_INT, &top, N_ ("How many functions to list; 0 is all"), "N" },
    { "fail-above", 0, 0, G_OPTION_ARG_STRING, &self->fail_above,
      N_ ("Exit with 3 if elapsed time, or the chosen weight, grew by more than this, beyond noise"),
      N_ ("PERCENT") },
    { "repeat", 0, 0, G_OPTION_ARG_INT, &self->repeats,
      N_ ("BEFORE and AFTER are commands: record each N times, in turn"), "N" },
    { "after-range", 0, 0, G_OPTION_ARG_FILENAME, &self->after_range,
      N_ ("The range of AFTER, if not that of BEFORE"), N_ ("FROM..TO") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
      N_ ("Also save the comparison, to open in the window"), N_ ("FILE") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->words },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = rs_cli_context_new (
      "diff", _ ("BEFORE AFTER"),
      _ ("Say what became faster or slower. For several runs a side, write: BEFORE… vs AFTER…"), entries);

  rs_subject_options_add (&self->subject, context);
  rs_filter_options_add (&self->filter, context);
  if (!g_option_context_parse (context, &argc, &argv, error) || !rs_cli_take_top (top, &self->top, error)
      || !rs_subject_options_check (&self->subject, error)
      || !rs_subject_options_check (&(RsSubjectOptions){ .range = self->after_range }, error)
      || !rs_filter_options_check (&self->filter, error))
    return FALSE;
  if (g_strcmp0 (self->output, "-") == 0)
    return rs_cli_refuse (error,
                          _ ("--output takes a file, since standard output has the comparison’s text"));
  if (self->repeats < 0 || self->repeats > RS_MAX_REPEATS)
    return rs_cli_refuse (error, _ ("--repeat takes a number from 1 to %d"), RS_MAX_REPEATS);
  return TRUE;
}

static gboolean
parse_percent (const char *text, double *out_share, GError **error)
{
  char *end;

  *out_share = g_ascii_strtod (text, &end) / 100;
  if (end == text || !(*out_share >= 0) || (*end != '\0' && !g_str_equal (end, "%")))
    return rs_cli_refuse (error, _ ("“%s” is not a percentage such as 5%%"), text);
  return TRUE;
}

static gboolean
has_filter (const RsFilterOptions *filter)
{
  return filter->search != NULL || filter->transforms != NULL || filter->frames != NULL
         || filter->keeps_own_code;
}

/* The choice rests on the options and on the kind of the profiles, and never on their figures. Elapsed time
 * cannot be filtered, but its critical path can. */
static void
choose_measure (RsDiff *diff, const Request *request, RsScope *scope)
{
  gboolean has_whole_runs = rs_comparison_has_whole_runs (diff->subject->profile, scope);

  if (request->subject.weight != NULL)
    return;
  diff->judges_elapsed = has_whole_runs && !has_filter (&request->filter);
  if (has_whole_runs && rs_profile_has_weight (diff->subject->profile, RS_WEIGHT_CRITICAL))
    scope->weight = RS_WEIGHT_CRITICAL;
}

/* A gate that saw nothing must not pass. */
static gboolean
check_matches (const RsDiff *diff, const Request *request, GError **error)
{
  const RsWeightComparison *change = diff->change;

  if (change->functions->len > 0 || diff->judges_elapsed)
    return TRUE;
  if (has_filter (&request->filter))
    return rs_cli_refuse (error, _ ("The filter matches nothing on either side, by the weight “%s”"),
                          rs_weight_get_name (change->paths->profile, change->weight));
  if (request->fail_above != NULL || request->subject.threads != NULL || request->subject.processes != NULL
      || request->subject.range != NULL)
    return rs_cli_refuse (error, _ ("Neither side has anything to compare, by the weight “%s”"),
                          rs_weight_get_name (change->paths->profile, change->weight));
  return TRUE;
}

/* By the critical path, if elapsed time changed and the table is of something else. */
static RsWeightComparison *
explain_elapsed (const RsDiff *diff)
{
  const RsCostComparison *costs = &diff->change->costs;
  RsScope scope = diff->subject->scope;

  if (scope.weight == RS_WEIGHT_CRITICAL || costs->changes[RS_COST_ELAPSED].verdict == RS_VERDICT_SAME
      || !rs_profile_has_weight (diff->subject->profile, RS_WEIGHT_CRITICAL))
    return NULL;
  scope.weight = RS_WEIGHT_CRITICAL;
  return rs_weight_comparison_new (diff->change->paths, &scope);
}

static gboolean
compare (int argc, char **argv, gboolean *out_is_regression, GError **error)
{
  static const char *const format_names[] = { "text", "json", NULL };
  g_auto (Request) request = { 0 };
  g_auto (RsSubject) whole = { 0 };
  g_autoptr (RsCallPaths) paths = NULL;
  g_autoptr (RsWeightComparison) change = NULL, explanation = NULL;
  RsDiff diff = { .subject = &whole };
  const RsDifference *judged;
  guint is_json = FALSE;

  if (!parse_request (&request, argc, argv, error)
      || !rs_cli_choose ("--format", request.format, format_names, &is_json, error)
      || (request.fail_above != NULL && !parse_percent (request.fail_above, &diff.allowed_growth, error))
      || !rs_gather_sides (&whole, request.words, request.repeats, &request.subject, request.after_range,
                           error))
    return FALSE;
  choose_measure (&diff, &request, &whole.scope);
  paths = rs_filter_options_apply (&request.filter, whole.profile, &whole.scope, error);
  if (paths == NULL)
    return FALSE;
  diff.change = change = rs_weight_comparison_new (paths, &whole.scope);
  if (!check_matches (&diff, &request, error))
    return FALSE;

  diff.explanation = explanation = is_json ? NULL : explain_elapsed (&diff);
  diff.top = request.top;
  diff.is_gate = request.fail_above != NULL;
  judged = rs_diff_get_judged (&diff);
  diff.is_regression =
      judged->verdict == RS_VERDICT_MORE && judged->after > judged->before * (1 + diff.allowed_growth);
  *out_is_regression = diff.is_regression && diff.is_gate;
  rs_subject_say_warnings (&whole);
  /* Saving comes first, as a closed pipe ends the command. */
  return (request.output == NULL
          || rs_profile_save (whole.profile, request.output,
                              &(RsSaveOptions){ rs_format_for_path (request.output), change->weight }, error))
         && (is_json ? rs_diff_print_json : rs_diff_print_text) (&diff, error);
}

int
rs_diff_command (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  gboolean is_regression = FALSE;

  if (!compare (argc, argv, &is_regression, &error))
    return rs_cli_fail (error);
  return is_regression ? RS_EXIT_REGRESSION : 0;
}
