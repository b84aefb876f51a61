#include "app/recording/rs-run-config.h"

#include <glib/gi18n.h>

#include "collector/host/rs-remote-command.h"

#define SHELL "/bin/sh"
#define PLAIN_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+,-./:=@_%"

static gboolean
parse (RsRecordOptions *options, GStrv *words, gboolean from_terminal, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (_ ("-- PROGRAM [ARGUMENT…]"));

  g_option_context_set_help_enabled (context, from_terminal);
  g_option_context_set_summary (context, _ ("Record a program, and watch where its time goes."));
  if (!rs_record_options_parse (options, context, words, error))
    return FALSE;
  if (options->stream_fd == 0 && options->control_fd == 0 && g_strcmp0 (options->output, "-") != 0)
    return TRUE;
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               _ ("--stream-fd, --control-fd and “-o -” are for “ringside record”"));
  return FALSE;
}

/* An option, its number, or NAME=VALUE. */
static gboolean
is_setting (const char *word)
{
  return *word == '-' || g_ascii_isdigit (*word) || strchr (word, '=') != NULL;
}

/* The name of the program that does the work, behind a shell or a launcher. */
static char *
dup_program_name (char **command)
{
  static const char *const launchers[] = { "chrt",   "env",    "exec",    "ionice", "nice",    "nohup",
                                           "setsid", "stdbuf", "taskset", "time",   "timeout", NULL };
  static const char *const shells[] = { "bash", "dash", "sh", "zsh", NULL };
  g_auto (GStrv) script = NULL;
  char *name = g_filename_display_basename (command[0]);

  if (g_strv_contains (shells, name) && g_strv_length (command) == 3 && g_str_equal (command[1], "-c"))
    g_shell_parse_argv (command[2], NULL, &script, NULL);
  for (char **word = script ?: command + 1;
       *word != NULL && (word == script || g_strv_contains (launchers, name)); word++)
    {
      while (word[1] != NULL && is_setting (*word))
        word++;
      if (!is_setting (*word))
        {
          g_free (name);
          name = g_filename_display_basename (*word);
        }
    }
  return name;
}

RsRunConfig *
rs_run_config_new (const char *const *words, gboolean from_terminal, GError **error)
{
  g_auto (RsRecordOptions) options = { 0 };
  g_auto (GStrv) rest = g_strdupv ((GStrv) words);
  g_autoptr (GStrvBuilder) arguments = g_strv_builder_new ();
  g_autofree char *output = NULL;
  GStrv command;
  RsRunConfig *self;

  if (!parse (&options, &rest, from_terminal, error))
    return NULL;
  command = rest + 1 + (g_strcmp0 (rest[1], "--") == 0);
  if ((command[0] != NULL) == (options.pid != 0))
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                   _ ("Give either a program to run, or --pid"));
      return NULL;
    }

  output = g_steal_pointer (&options.output);
  self = g_new0 (RsRunConfig, 1);
  self->repeats = options.repeats;
  options.repeats = 0;
  rs_record_options_add_arguments (&options, arguments);
  self->command = g_strdupv (command);
  self->options = g_strv_builder_end (arguments);
  self->title =
      command[0] != NULL ? dup_program_name (command) : g_strdup_printf (_ ("Process %d"), options.pid);
  self->output = output != NULL ? g_canonicalize_filename (output, NULL) : NULL;
  self->keeps_last = options.keep_last != NULL;
  self->keep_ns = options.keep_ns;
  self->keep_bytes = options.keep_bytes;
  self->is_elsewhere = rs_records_elsewhere (&options);
  self->uses_terminal = from_terminal;
  return self;
}

RsRunConfig *
rs_run_config_copy (const RsRunConfig *self)
{
  RsRunConfig *copy = g_memdup2 (self, sizeof *self);

  copy->command = g_strdupv (self->command);
  copy->options = g_strdupv (self->options);
  copy->environment = g_strdupv (self->environment);
  copy->folder = g_strdup (self->folder);
  copy->title = g_strdup (self->title);
  copy->output = g_strdup (self->output);
  return copy;
}

void
rs_run_config_free (RsRunConfig *self)
{
  g_strfreev (self->command);
  g_strfreev (self->options);
  g_strfreev (self->environment);
  g_free (self->folder);
  g_free (self->title);
  g_free (self->output);
  g_free (self);
}

static gboolean
needs_shell (const char *line)
{
  gboolean in_first_word = TRUE;
  char quote = '\0';

  for (const char *p = line + strspn (line, " \t"); *p != '\0'; p++)
    if (*p == '\\' && quote != '\'' && p[1] != '\0')
      p++;
    else if (quote == '\0' ? *p == '\'' || *p == '"' : *p == quote)
      quote ^= *p;
    else if (quote == '"'
                 ? *p == '$' || *p == '`'
                 : quote == '\0' && (strchr ("|&;<>()$`*?[~\n", *p) != NULL || (*p == '=' && in_first_word)))
      return TRUE;
    else if (quote == '\0' && *p == ' ')
      in_first_word = FALSE;
  return FALSE;
}

GStrv
rs_split_command (const char *line, GError **error)
{
  GStrv words = NULL;

  if (needs_shell (line))
    return g_strdupv ((char *[]){ SHELL, "-c", (char *) line, NULL });
  g_shell_parse_argv (line, NULL, &words, error);
  return words;
}

char *
rs_join_command (const char *const *command)
{
  GString *line;

  if (g_strv_length ((GStrv) command) == 3 && g_str_equal (command[0], SHELL)
      && g_str_equal (command[1], "-c") && needs_shell (command[2]))
    return g_strdup (command[2]);

  line = g_string_new (NULL);
  for (guint i = 0; command[i] != NULL; i++)
    {
      const char *word = command[i];
      gboolean is_plain =
          *word != '\0' && word[strspn (word, PLAIN_CHARACTERS)] == '\0' && (i > 0 || !strchr (word, '='));
      g_autofree char *quoted = is_plain ? NULL : g_shell_quote (word);

      g_string_append_printf (line, "%s%s", i > 0 ? " " : "", quoted ?: word);
    }
  return g_string_free (line, FALSE);
}
