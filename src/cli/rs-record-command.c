/* `ringside record`: records a program without a window. */
#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "cli/rs-cli.h"
#include "cli/rs-repeat.h"
#include "collector/host/rs-launch.h"
#include "collector/host/rs-remote-command.h"
#include "collector/output/rs-output.h"
#include "collector/rs-collector.h"
#include "collector/rs-relay.h"
#include "model/base/rs-units.h"
#include "model/profile/rs-runs.h"

/* Some warnings are said as they arise, and need not be repeated at the end. */
static GHashTable *said;

static void
say (const char *message, gboolean is_error)
{
  if (said == NULL)
    said = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_add (said, g_strdup (message));
  rs_cli_say ("%s", message);
}

static void
say_errors (const char *message, gboolean is_error)
{
  if (is_error)
    say (message, is_error);
}

static char *
choose_output (const char *program, int pid)
{
  g_autofree char *name =
      program != NULL ? g_path_get_basename (program) : g_strdup_printf ("process-%d", pid);
  g_autofree char *path = g_strconcat (name, ".ringside", NULL);

  return rs_find_unused_path (path, 1);
}

/* Leaves the program's words in @arguments. */
static gboolean
parse (RsRecordOptions *options, GStrv *arguments, char ***out_command, GError **error)
{
  static const GOptionEntry none[] = { G_OPTION_ENTRY_NULL };
  g_autoptr (GOptionContext) context =
      rs_cli_context_new ("record", _ ("-- PROGRAM [ARGUMENT…]"),
                          _ ("Record where a program’s time goes, and why it waits."), none);
  char **command;

  if (!rs_record_options_parse (options, context, arguments, error))
    return FALSE;

  command = *arguments + 1;
  command += g_strcmp0 (command[0], "--") == 0;
  if ((command[0] != NULL) == (options->pid != 0))
    return rs_cli_refuse (error, _ ("Give either a program to run, or --pid"));
  if (options->output == NULL)
    options->output = choose_output (command[0], options->pid);
  *out_command = command;
  return TRUE;
}

static void
tell_outcome (const RsProfile *profile, const char *path, gboolean saved)
{
  GStatBuf file;

  for (guint32 i = 0; i < profile->warnings.rows.length; i++)
    {
      const char *warning = rs_profile_translate (profile, profile->warnings.text[i]);

      if (said == NULL || !g_hash_table_contains (said, warning))
        rs_cli_say ("%s", warning);
    }
  if (profile->meta.lost_records > 0)
    rs_cli_say (ngettext ("%s record was lost", "%s records were lost", profile->meta.lost_records),
                rs_format_count ((double) profile->meta.lost_records).text);
  if (saved && !g_str_equal (path, "-") && g_stat (path, &file) == 0 && S_ISREG (file.st_mode))
    rs_cli_say (_ ("Saved %s (%s)"), path, rs_format_bytes ((double) file.st_size).text);
}

static int
fail (const GError *error)
{
  rs_cli_say ("%s", error->message);
  return error->domain == RS_LAUNCH_ERROR ? error->code : RS_EXIT_RECORDING_FAILED;
}

static int
record_elsewhere (const RsRecordOptions *options, char **command)
{
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (GError) error = NULL;
  int status;

  if (!rs_relay_record (options, (const char *const *) command, options->quiet ? say_errors : say, &profile,
                        &status, &error))
    rs_cli_say ("%s", error->message);
  else if (!options->quiet)
    tell_outcome (profile, options->output, TRUE);
  return status;
}

static int
record_repeatedly (const RsRecordOptions *options, char **command)
{
  g_autoptr (RsProfile) profile = NULL;
  g_autofree char *runs = NULL;
  int status = rs_record_repeatedly (options, (const char *const *) command,
                                     options->quiet ? say_errors : say, &profile);

  if (profile == NULL || options->quiet)
    return status;
  if (rs_profile_get_runs (profile)->n_runs > 1)
    rs_cli_say ("%s", runs = rs_runs_describe (rs_profile_get_runs (profile)));
  tell_outcome (profile, options->output, TRUE);
  return status;
}

static int
serve (const RsRecordOptions *options)
{
  g_autoptr (RsCollector) collector = NULL;
  g_autoptr (GError) error = NULL;

  closefrom (STDERR_FILENO + 1);
  collector = rs_collector_new (options, say_errors, &error);
  if (collector == NULL || !rs_collector_serve (collector, options->pid, &error)
      || !rs_collector_record (collector, &error))
    return fail (error);
  return EXIT_SUCCESS;
}

int
rs_record_command (int argc, char **argv)
{
  g_auto (RsRecordOptions) options = { 0 };
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_autoptr (RsCollector) collector = NULL;
  g_autoptr (GError) error = NULL;
  char **command = NULL;
  gboolean saved;
  int status;

  /* Standard output is the program's. */
  g_log_writer_default_set_use_stderr (TRUE);
  if (!parse (&options, &arguments, &command, &error))
    return rs_cli_fail (error);
  if (options.serves)
    return serve (&options);
  if (options.repeats > 1)
    return record_repeatedly (&options, command);
  if (rs_records_elsewhere (&options))
    return record_elsewhere (&options, command);
  collector = rs_collector_new (&options, options.quiet ? say_errors : say, &error);
  if (collector == NULL
      || !(options.pid != 0 ? rs_collector_attach (collector, options.pid, &error)
                            : rs_collector_launch (collector, (const char *const *) command, &error)))
    return fail (error);
  if (options.pid != 0 && options.duration == NULL && !options.quiet)
    rs_cli_say (_ ("Recording process %d; Ctrl+C stops"), options.pid);

  saved = rs_collector_record (collector, &error);
  if (!options.quiet || !saved)
    tell_outcome (rs_collector_get_profile (collector), options.output, saved);
  if (!saved)
    fail (error);
  status = rs_collector_wait (collector);
  return saved ? status : RS_EXIT_RECORDING_FAILED;
}
