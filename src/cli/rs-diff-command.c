/* `ringside diff`: gathers the runs of both sides, from files or by recording them, and judges the change. */
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <string.h>

#include "cli/rs-cli.h"
#include "cli/rs-diff.h"
#include "cli/rs-filter-options.h"
#include "cli/rs-subject.h"
#include "collector/host/rs-paths.h"
#include "formats/rs-save.h"

#define MAX_REPEATS 1000
#define SIDES_APART "vs"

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
  GArray *runs[2]; /* RsSubject, before and after. */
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
  g_clear_pointer (&self->runs[0], g_array_unref);
  g_clear_pointer (&self->runs[1], g_array_unref);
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
      N_ ("Exit with 3 if the total grew by more than this, beyond noise"), N_ ("PERCENT") },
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
  if (self->repeats < 0 || self->repeats > MAX_REPEATS)
    return rs_cli_refuse (error, _ ("--repeat takes a number from 1 to %d"), MAX_REPEATS);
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
load_run (Request *self, guint side, const char *path, GError **error)
{
  RsSubjectOptions options = self->subject;
  GArray *runs = g_array_set_size (self->runs[side], self->runs[side]->len + 1);

  if (side == 1 && self->after_range != NULL)
    options.range = self->after_range;
  return rs_subject_load (&g_array_index (runs, RsSubject, runs->len - 1), path, &options, error);
}

static gboolean
check_command (const char *command, GError **error)
{
  return g_shell_parse_argv (command, NULL, NULL, NULL)
         || rs_cli_refuse (error, _ ("“%s” is not a command: it is empty, or a quote is not closed"),
                           command);
}

/* The command's output is dropped, as it would mix with ours. */
static gboolean
record (const char *command, const char *path, GError **error)
{
  g_autofree char *ringside = rs_find_part (RS_PART_COMMAND, error);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;
  g_auto (GStrv) argv = NULL;
  g_autofree char *complaint = NULL;
  int status;

  if (ringside == NULL || !g_shell_parse_argv (command, NULL, &words, error))
    return FALSE;
  g_strv_builder_add_many (builder, ringside, "record", "-o", path, "--", NULL);
  g_strv_builder_addv (builder, (const char **) words);
  argv = g_strv_builder_end (builder);
  if (!g_spawn_sync (NULL, argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &complaint, &status,
                     error))
    return FALSE;
  if (g_spawn_check_wait_status (status, error))
    return TRUE;
  fputs (complaint, stderr);
  g_prefix_error (error, "%s: ", command);
  return FALSE;
}

/* In turn, so that a machine that slows down over time does so for both sides. */
static gboolean
record_runs (Request *self, GError **error)
{
  g_autofree char *folder = g_dir_make_tmp ("ringside-XXXXXX", error);
  g_autofree char *path = folder != NULL ? g_build_filename (folder, "run.ringside", NULL) : NULL;
  gboolean done = folder != NULL;

  for (int i = 0; done && i < self->repeats * 2; i++)
    done = record (self->words[i % 2], path, error) && load_run (self, i % 2, path, error);
  if (folder != NULL)
    {
      g_unlink (path);
      g_rmdir (folder);
    }
  return done;
}

static gboolean
gather_runs (Request *self, GError **error)
{
  guint n_words = self->words != NULL ? g_strv_length (self->words) : 0;
  guint apart = n_words > 2 ? rs_names_find ((const char *const *) self->words, SIDES_APART, 0) : 0;

  for (guint side = 0; side < 2; side++)
    {
      self->runs[side] = g_array_new (FALSE, TRUE, sizeof (RsSubject));
      g_array_set_clear_func (self->runs[side], (GDestroyNotify) rs_subject_clear);
    }
  if (n_words == 2 && self->repeats > 0)
    return check_command (self->words[0], error) && check_command (self->words[1], error)
           && record_runs (self, error);
  if (n_words == 2)
    return load_run (self, 0, self->words[0], error) && load_run (self, 1, self->words[1], error);
  if (self->repeats > 0)
    return rs_cli_refuse (error, _ ("With --repeat, give two commands, each in quotes"));
  if (apart == 0 || apart == n_words - 1)
    return rs_cli_refuse (error, _ ("Name two profiles, or several on each side of “vs”"));
  for (guint i = 0; i < n_words; i++)
    if (i != apart && !load_run (self, i > apart, self->words[i], error))
      return FALSE;
  return TRUE;
}

/* Whether each run has a weight with the name and the unit that @weight has in @first. */
static gboolean
all_have_weight (const GArray *runs, const RsProfile *first, RsWeight weight)
{
  for (guint i = 0; i < runs->len; i++)
    {
      const RsProfile *profile = g_array_index (runs, RsSubject, i).profile;
      RsWeight own = rs_profile_find_weight (profile, rs_weight_get_name (first, weight));

      if (!rs_profile_has_weight (profile, own)
          || (own >= RS_N_BUILTIN_WEIGHTS
              && !g_str_equal (rs_named_weight_get_unit_name (profile, own),
                               rs_named_weight_get_unit_name (first, weight))))
        return FALSE;
    }
  return TRUE;
}

/* Samples of two profiles may stand for different times, so a time is chosen where both have one. Wall time
 * goes before CPU time if either side mostly waits. Gives the weight's name, or NULL. */
static const char *
choose_weight (const Request *self, GError **error)
{
  const RsSubject *before = &g_array_index (self->runs[0], RsSubject, 0);
  const RsProfile *after = g_array_index (self->runs[1], RsSubject, 0).profile;
  RsWeight first = rs_profile_get_default_weight (before->profile);
  RsWeight second = rs_profile_find_weight (
      before->profile, rs_weight_get_name (after, rs_profile_get_default_weight (after)));
  RsWeight choices[] = { MAX (first, second), MIN (first, second), RS_WEIGHT_SAMPLES };
  RsWeight weight = RS_NONE;

  for (guint i = 0; i < G_N_ELEMENTS (choices); i++)
    {
      weight = self->subject.weight != NULL ? before->scope.weight : choices[i];
      if (weight != RS_NONE && all_have_weight (self->runs[0], before->profile, weight)
          && all_have_weight (self->runs[1], before->profile, weight))
        return rs_weight_get_name (before->profile, weight);
    }
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
               _ ("Not every profile has the weight “%s” to compare"),
               rs_weight_get_name (before->profile, weight));
  return NULL;
}

static RsProfile *
join_runs (const Request *self, GError **error)
{
  guint n_before = self->runs[0]->len, n_after = self->runs[1]->len;
  g_autofree RsExcerpt *excerpts = g_new (RsExcerpt, n_before + n_after);

  for (guint i = 0; i < n_before + n_after; i++)
    {
      const RsSubject *run =
          &g_array_index (self->runs[i >= n_before], RsSubject, i < n_before ? i : i - n_before);

      excerpts[i] = (RsExcerpt){ run->profile, run->scope.threads, run->scope.n_threads, run->scope.range };
    }
  return rs_profile_new_comparison (excerpts, n_before, excerpts + n_before, n_after, error);
}

static gboolean
compare (int argc, char **argv, gboolean *out_is_regression, GError **error)
{
  static const char *const format_names[] = { "text", "json", NULL };
  g_auto (Request) request = { 0 };
  g_auto (RsSubject) whole = { 0 };
  g_autoptr (RsProfile) joined = NULL;
  g_autoptr (RsCallPaths) paths = NULL;
  g_autoptr (GArray) functions = NULL;
  RsDiff diff = { .subject = &whole };
  const char *weight_name;
  double allowed = 0;
  guint is_json = FALSE;

  if (!parse_request (&request, argc, argv, error)
      || !rs_cli_choose ("--format", request.format, format_names, &is_json, error)
      || (request.fail_above != NULL && !parse_percent (request.fail_above, &allowed, error))
      || !gather_runs (&request, error))
    return FALSE;
  weight_name = choose_weight (&request, error);
  joined = weight_name != NULL ? join_runs (&request, error) : NULL;
  if (joined == NULL || !rs_subject_init (&whole, joined, &(RsSubjectOptions){ 0 }, error))
    return FALSE;
  whole.scope.weight = diff.weight = rs_profile_find_weight (joined, weight_name);
  diff.paths = paths = rs_filter_options_apply (&request.filter, joined, &whole.scope, error);
  if (paths == NULL)
    return FALSE;

  diff.unit = rs_scope_get_unit (&whole.scope, joined);
  diff.functions = functions = rs_comparison_list_functions (paths, &whole.scope, &diff.whole);
  diff.top = request.top;
  diff.is_regression =
      diff.whole.verdict == RS_VERDICT_MORE && diff.whole.after > diff.whole.before * (1 + allowed);
  *out_is_regression = diff.is_regression && request.fail_above != NULL;
  rs_subject_say_warnings (&whole);
  /* Saving comes first, as a closed pipe ends the command. */
  return (request.output == NULL
          || rs_profile_save (joined, request.output,
                              &(RsSaveOptions){ rs_format_for_path (request.output), diff.weight }, error))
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
