/* `ringside convert`. */
#include <glib/gi18n.h>
#include <unistd.h>

#include "cli/rs-cli.h"
#include "cli/rs-subject.h"
#include "formats/rs-export.h"
#include "model/analysis/rs-excerpt.h"

static gboolean
save (const RsProfile *profile, const char *path, const RsSaveOptions *options, GError **error)
{
  g_auto (GStrv) losses = NULL;

  if (!rs_profile_save (profile, path, options, error))
    return FALSE;
  losses = rs_format_list_losses (options->format, profile);
  for (char **loss = losses; *loss != NULL; loss++)
    rs_cli_say ("%s", *loss);
  return TRUE;
}

static RsProfile *
load_merged (char **paths, guint n_paths, const RsSubjectOptions *options, RsAlignment alignment,
             GError **error)
{
  g_autoptr (GPtrArray) profiles = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_profile_unref);
  g_autoptr (GPtrArray) labels = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < n_paths; i++)
    {
      RsProfile *profile = rs_subject_options_load (options, paths[i], error);

      if (profile == NULL || n_paths == 1)
        return profile;
      g_ptr_array_add (profiles, profile);
      g_ptr_array_add (labels, g_filename_display_basename (paths[i]));
    }
  return rs_profile_merge ((const RsProfile *const *) profiles->pdata, (const char *const *) labels->pdata,
                           n_paths, alignment, error);
}

static gboolean
convert (int argc, char **argv, GError **error)
{
  g_auto (RsSubjectOptions) options = { 0 };
  g_auto (RsSubject) subject = { 0 };
  g_autoptr (RsProfile) whole = NULL;
  g_autoptr (RsProfile) part = NULL;
  g_autofree char *format_name = NULL;
  g_autofree char *alignment_name = NULL;
  g_autofree char *formats = g_strjoinv ("|", (char **) rs_format_names);
  g_auto (GStrv) files = NULL;
  gboolean is_for_sharing = FALSE;
  RsSaveOptions saving;
  guint format, n_inputs, alignment = RS_ALIGN_AUTO;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name,
      N_ ("The format to write, if not that of OUT’s name"), formats },
    { "share", 0, 0, G_OPTION_ARG_NONE, &is_for_sharing,
      N_ ("Remove paths, URLs, command lines, titles, thread names, texts and argument values") },
    { "merge", 0, 0, G_OPTION_ARG_STRING, &alignment_name,
      N_ ("Put several profiles on one timeline, by their clocks or with their starts together"),
      "auto|clock|start" },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context =
      rs_cli_context_new ("convert", _ ("IN OUT"),
                          _ ("Save a profile in another format. - is standard input or output."), entries);

  rs_subject_options_add (&options, context);
  if (!g_option_context_parse (context, &argc, &argv, error) || !rs_subject_options_check (&options, error))
    return FALSE;
  if (files == NULL || g_strv_length (files) < 2)
    return rs_cli_refuse (error, _ ("Name the profile to read and the file to write"));
  n_inputs = g_strv_length (files) - 1;
  /* Otherwise `convert *.json` would overwrite the last of them. */
  if (n_inputs > 1 && alignment_name == NULL)
    return rs_cli_refuse (error, _ ("To join several profiles in the last file named, add “--merge auto”"));
  format = rs_format_for_path (files[n_inputs]);
  if (!rs_cli_choose ("--format", format_name, rs_format_names, &format, error)
      || !rs_cli_choose ("--merge", alignment_name, rs_alignment_names, &alignment, error))
    return FALSE;
  if (g_str_equal (files[n_inputs], "-") && (format == RS_FORMAT_CAPTURE || format == RS_FORMAT_PPROF)
      && isatty (STDOUT_FILENO))
    return rs_cli_refuse (error, _ ("This format is no text, so it is not written to a terminal"));

  whole = load_merged (files, n_inputs, &options, alignment, error);
  if (whole == NULL || !rs_subject_init (&subject, whole, &options, error))
    return FALSE;
  rs_subject_say_warnings (&subject);
  rs_subject_say_if_weightless (&subject);
  if (is_for_sharing && whole->notes.rows.length > 0)
    rs_cli_say ("%s", _ ("Notes are private, so they are left out."));
  saving = (RsSaveOptions){ format, subject.scope.weight, .part = subject.is_whole ? NULL : &subject.scope };
  part = rs_export_prepare (&(RsExport){ is_for_sharing }, subject.profile, &saving, error);
  return part != NULL && save (part, files[n_inputs], &saving, error);
}

int
rs_convert_command (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  return convert (argc, argv, &error) ? 0 : rs_cli_fail (error);
}
