#include "cli/rs-subject.h"

#include <glib/gi18n.h>
#include <string.h>

#include "cli/rs-cli.h"
#include "formats/rs-load.h"
#include "model/base/rs-units.h"
#include "model/profile/rs-process-labels.h"
#include "symbols/rs-symbolicate.h"

void
rs_subject_options_add (RsSubjectOptions *self, GOptionContext *context)
{
  const GOptionEntry entries[] = {
    { "weight", 0, 0, G_OPTION_ARG_STRING, &self->weight,
      N_ ("What to count: cpu, wait, wall, critical, traced, calls, bytes, retained, peak, allocations, "
          "samples, or a weight that the profile names"),
      N_ ("WEIGHT") },
    { "thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->threads,
      N_ ("Only threads with this name or id, or of processes with this label; may have * and ?, and be "
          "repeated"),
      N_ ("NAME") },
    { "process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->processes,
      N_ ("Only processes with this name, label or id; may have * and ?, and be repeated"), N_ ("NAME") },
    { "range", 0, 0, G_OPTION_ARG_FILENAME, &self->range,
      N_ ("Only this stretch from the profile’s start, such as 1.5s..2s, 200ms.. or ..3s"), N_ ("FROM..TO") },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  rs_subject_options_add_symbols (self, context);
}

void
rs_subject_options_add_symbols (RsSubjectOptions *self, GOptionContext *context)
{
  const GOptionEntry entries[] = {
    { "no-symbolicate", 0, 0, G_OPTION_ARG_NONE, &self->keeps_names, N_ ("Keep names as the file has them") },
    { "symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->symbol_folders,
      N_ ("Also look for symbols in this folder; may be repeated"), N_ ("FOLDER") },
    { "debuginfod", 0, 0, G_OPTION_ARG_NONE, &self->downloads,
      N_ ("Download missing symbols from the servers in DEBUGINFOD_URLS") },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
}

void
rs_subject_options_clear (RsSubjectOptions *self)
{
  g_strfreev (self->symbol_folders);
  g_strfreev (self->threads);
  g_strfreev (self->processes);
  g_free (self->range);
  g_free (self->weight);
}

RsProfile *
rs_subject_options_load (const RsSubjectOptions *self, const char *path, GError **error)
{
  RsLoadOptions options = { .owns_heap = TRUE,
                            .keeps_traced_samples =
                                g_strcmp0 (self->weight, rs_builtin_weight_names[RS_WEIGHT_SAMPLES]) == 0 };
  g_autoptr (RsProfile) profile = rs_profile_load (path, &options, error);
  RsSymbolOptions symbols = { .folders = (const char *const *) self->symbol_folders,
                              .download = self->downloads };

  if (profile == NULL || self->keeps_names)
    return g_steal_pointer (&profile);
  return rs_profile_symbolicate (profile, &symbols, NULL, error);
}

/* A label chooses all threads of its process, unless the pattern only names the program, as it does a main
 * thread. */
static gboolean
thread_matches (const RsProfile *profile, const RsThread *thread, const char *pattern)
{
  const RsProcess *process = profile->processes[thread->process];
  g_autofree char *valid = g_utf8_make_valid (pattern, -1);

  return g_pattern_match_simple (valid, rs_profile_get_string (profile, thread->name))
         || g_str_equal (pattern, rs_profile_get_string (profile, thread->tid))
         || (process->command_line != RS_EMPTY_STRING
             && !g_pattern_match_simple (valid, rs_profile_get_string (profile, process->name))
             && g_pattern_match_simple (valid, rs_profile_get_process_label (profile, thread->process)));
}

static gboolean
choose_threads (RsSubject *self, char **patterns, GError **error)
{
  const RsProfile *profile = self->profile;
  g_autofree gboolean *chosen = g_new0 (gboolean, profile->n_threads);
  RsThreadIndex *threads = g_new (RsThreadIndex, profile->n_threads);

  self->scope.threads = threads;
  for (char **pattern = patterns; pattern != NULL && *pattern != NULL; pattern++)
    {
      gboolean found = FALSE;

      for (RsThreadIndex i = 0; i < profile->n_threads; i++)
        if (thread_matches (profile, profile->threads[i], *pattern))
          chosen[i] = found = TRUE;
      if (!found)
        return rs_cli_refuse (error, _ ("No thread has the name or id “%s”"), *pattern);
    }
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    if (patterns == NULL || chosen[i])
      threads[self->scope.n_threads++] = i;
  return TRUE;
}

static gboolean
process_matches (const RsProfile *profile, RsProcessIndex index, const char *pattern)
{
  const RsProcess *process = profile->processes[index];
  g_autofree char *valid = g_utf8_make_valid (pattern, -1);

  return g_str_equal (pattern, rs_profile_get_string (profile, process->pid))
         || g_pattern_match_simple (valid, rs_profile_get_string (profile, process->name))
         || g_pattern_match_simple (valid, rs_profile_get_process_label (profile, index));
}

/* Narrows the threads that are chosen. */
static gboolean
keep_processes (RsSubject *self, char **patterns, GError **error)
{
  const RsProfile *profile = self->profile;
  g_autofree gboolean *chosen = g_new0 (gboolean, profile->n_processes);
  RsThreadIndex *threads = (RsThreadIndex *) self->scope.threads;
  guint32 n_kept = 0;

  for (char **pattern = patterns; *pattern != NULL; pattern++)
    {
      gboolean found = FALSE;

      for (RsProcessIndex i = 0; i < profile->n_processes; i++)
        if (process_matches (profile, i, *pattern))
          chosen[i] = found = TRUE;
      if (!found)
        return rs_cli_refuse (error, _ ("No process has the name, label or id “%s”"), *pattern);
    }
  for (guint32 i = 0; i < self->scope.n_threads; i++)
    if (chosen[profile->threads[threads[i]]->process])
      threads[n_kept++] = threads[i];
  self->scope.n_threads = n_kept;
  return n_kept > 0 || rs_cli_refuse (error, _ ("None of the chosen threads is in those processes"));
}

/* An end that is left out stays as it is. */
static gboolean
parse_range (const char *text, RsRange *range, GError **error)
{
  g_auto (GStrv) bounds = g_strsplit (text, "..", 2);

  if (g_strv_length (bounds) != 2 || (*bounds[0] != '\0' && !rs_parse_duration (bounds[0], &range->start_ns))
      || (*bounds[1] != '\0' && !rs_parse_duration (bounds[1], &range->end_ns))
      || range->end_ns <= MAX (range->start_ns, 0))
    return rs_cli_refuse (error, _ ("“%s” is not a range such as 1.5s..2s"), text);
  return TRUE;
}

gboolean
rs_subject_options_check (const RsSubjectOptions *self, GError **error)
{
  for (char **folder = self->symbol_folders; folder != NULL && *folder != NULL; folder++)
    if (!g_file_test (*folder, G_FILE_TEST_IS_DIR))
      return rs_cli_refuse (error, _ ("There is no folder “%s”"), *folder);
  return self->range == NULL || parse_range (self->range, &RS_RANGE_ALL, error);
}

static gboolean
choose_range (RsSubject *self, const char *text, GError **error)
{
  RsRange whole = rs_profile_get_range (self->profile), *range = &self->scope.range;

  if (!parse_range (text, range, error))
    return FALSE;
  if (range->start_ns >= whole.end_ns - whole.start_ns)
    return rs_cli_refuse (error, _ ("The range “%s” begins after the profile’s end, at %s"), text,
                          rs_format_duration ((double) (whole.end_ns - whole.start_ns)).text);
  if (range->start_ns != RS_RANGE_ALL.start_ns)
    range->start_ns += whole.start_ns;
  if (range->end_ns != RS_RANGE_ALL.end_ns)
    range->end_ns += whole.start_ns;
  return TRUE;
}

/* Of a file from elsewhere, a script expects the figures that the file itself gives. */
static RsWeight
default_weight (const RsProfile *profile)
{
  RsWeight asked_for = rs_profile_find_flagged_weight (profile, RS_NAMED_WEIGHT_DEFAULT);

  if (asked_for != rs_profile_find_flagged_weight (profile, RS_NAMED_WEIGHT_IN_SAMPLES)
      && asked_for != RS_NONE)
    return asked_for;
  if (!(profile->meta.flags & RS_PROFILE_RECORDED) && rs_profile_has_weight (profile, RS_WEIGHT_SAMPLES))
    return RS_WEIGHT_SAMPLES;
  return rs_profile_get_default_weight (profile);
}

static char *
describe_lacking_weight (const RsProfile *profile, const char *name)
{
  g_autoptr (GString) others = g_string_new (NULL);

  for (RsWeight weight = 0; weight < rs_profile_count_weights (profile); weight++)
    {
      const char *other = rs_weight_get_name (profile, weight);

      if (rs_profile_has_weight (profile, weight) && rs_profile_find_weight (profile, other) == weight)
        g_string_append_printf (others, "%s%s", others->len > 0 ? ", " : "", other);
    }
  if (others->len == 0)
    return g_strdup_printf (_ ("The profile does not have the weight “%s”, or any other"), name);
  return g_strdup_printf (_ ("The profile does not have the weight “%s”. It has: %s"), name, others->str);
}

gboolean
rs_subject_init (RsSubject *self, const RsProfile *profile, const RsSubjectOptions *options, GError **error)
{
  RsWeight weight =
      options->weight == NULL ? default_weight (profile) : rs_profile_find_weight (profile, options->weight);

  self->profile = rs_profile_ref (profile);
  self->weight_was_named = options->weight != NULL;
  self->is_whole = options->threads == NULL && options->processes == NULL && options->range == NULL;
  if (weight == RS_NONE)
    {
      g_autofree char *message = describe_lacking_weight (profile, options->weight);

      return rs_cli_refuse (error, "%s", message);
    }
  self->scope = (RsScope){ .range = RS_RANGE_ALL, .weight = weight };
  return choose_threads (self, options->threads, error)
         && (options->processes == NULL || keep_processes (self, options->processes, error))
         && (options->range == NULL || choose_range (self, options->range, error));
}

gboolean
rs_subject_load (RsSubject *self, const char *path, const RsSubjectOptions *options, GError **error)
{
  g_autoptr (RsProfile) profile = rs_subject_options_load (options, path, error);

  return profile != NULL && rs_subject_init (self, profile, options, error);
}

void
rs_subject_clear (RsSubject *self)
{
  g_free ((gpointer) self->scope.threads);
  g_clear_pointer (&self->profile, rs_profile_unref);
}

void
rs_subject_say_warnings (const RsSubject *self)
{
  for (guint32 i = 0; i < self->profile->warnings.rows.length; i++)
    rs_cli_say ("%s", rs_profile_translate (self->profile, self->profile->warnings.text[i]));
}

char *
rs_subject_describe_lacking_weight (const RsSubject *self)
{
  if (!self->weight_was_named || rs_profile_has_weight (self->profile, self->scope.weight))
    return NULL;
  return describe_lacking_weight (self->profile, rs_weight_get_name (self->profile, self->scope.weight));
}

void
rs_subject_say_if_weightless (const RsSubject *self)
{
  g_autofree char *message = rs_subject_describe_lacking_weight (self);

  if (message != NULL)
    rs_cli_say ("%s", message);
}
