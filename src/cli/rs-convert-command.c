/* `ringside convert`. */
#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-subject.h"
#include "formats/rs-save.h"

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

static gboolean
convert (int argc, char **argv, GError **error)
{
  g_auto (RsSubjectOptions) options = { 0 };
  g_auto (RsSubject) subject = { 0 };
  g_autofree char *format_name = NULL;
  g_autofree char *formats = g_strjoinv ("|", (char **) rs_format_names);
  g_auto (GStrv) files = NULL;
  guint format;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name,
      N_("The format to write, if not that of OUT’s name"), formats },
      { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files }, G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = rs_cli_context_new (
      "convert", _("IN OUT"), _("Save a profile in another format. - is standard input or output."),
                                  entries);

  rs_subject_options_add (&options, context);
  if (!g_option_context_parse (context, &argc, &argv, error))
    return FALSE;
  if (files == NULL || g_strv_length (files) != 2)
    return rs_cli_refuse (error, _("Name the profile to read and the file to write"));
  format = rs_format_for_path (files[1]);
  if (!rs_cli_choose ("--format", format_name, rs_format_names, &format, error)
      || !rs_subject_load (&subject, files[0], &options, error))
    return FALSE;
  rs_subject_say_warnings (&subject);
  return save (subject.profile, files[1],
               &(RsSaveOptions){ .format = format, .weight = subject.scope.weight }, error);
}

int
rs_convert_command (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  return convert (argc, argv, &error) ? 0 : rs_cli_fail (error);
}
