#include "cli/rs-cli.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <stdio.h>

#include "cli/rs-out-of-memory.h"
#include "collector/host/rs-paths.h"
#include "model/profile/rs-profile-tables.h"

void
rs_cli_init (void)
{
  g_autofree char *locales = rs_find_part (RS_PART_LOCALES, NULL);

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, locales);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
  rs_exit_when_out_of_memory ();
}

/* An embedding, override or isolate would reorder the rest of the line. */
static gboolean
changes_direction (gunichar character)
{
  return (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

void
rs_cli_append_text (GString *out, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar character = g_utf8_get_char (at);

      if (g_unichar_iscntrl (character))
        g_string_append_printf (out, "\\x%02x", character);
      else if (changes_direction (character))
        g_string_append_printf (out, "\\u%04x", character);
      else
        g_string_append_unichar (out, character);
    }
}

int
rs_cli_measure_text (const char *text)
{
  int width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    {
      gunichar character = g_utf8_get_char (text);

      width += character < 0x80                    ? 1
               : g_unichar_iszerowidth (character) ? 0
                                                   : 1 + g_unichar_iswide (character);
    }
  return width;
}

void
rs_cli_say (const char *format, ...)
{
  g_autoptr (GString) line = g_string_new ("ringside: ");
  g_autofree char *message = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  rs_cli_append_text (line, message);
  fprintf (stderr, "%s\n", line->str);
}

int
rs_cli_fail (const GError *error)
{
  rs_cli_say ("%s", error->message);
  if (error->domain != G_OPTION_ERROR)
    return RS_EXIT_BAD_FILE;
  rs_cli_say (_ ("“%s --help” lists the options."), g_get_prgname ());
  return RS_EXIT_BAD_USAGE;
}

gboolean
rs_cli_refuse (GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, format, arguments));
  va_end (arguments);
  return FALSE;
}

GOptionContext *
rs_cli_context_new (const char *command, const char *parameters, const char *summary,
                    const GOptionEntry *entries)
{
  g_autofree char *name = g_strconcat ("ringside ", command, NULL);
  GOptionContext *context = g_option_context_new (parameters);

  g_set_prgname (name);
  g_option_context_set_summary (context, summary);
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  return context;
}

gboolean
rs_cli_choose (const char *option, const char *word, const char *const *names, guint *out_choice,
               GError **error)
{
  g_autofree char *choices = NULL;

  if (word == NULL)
    return TRUE;
  *out_choice = rs_names_find (names, word, RS_NONE);
  if (*out_choice != RS_NONE)
    return TRUE;
  choices = g_strjoinv (", ", (char **) names);
  return rs_cli_refuse (error, _ ("%s cannot be “%s”; it is one of: %s"), option, word, choices);
}

gboolean
rs_cli_take_top (int top, guint *out_limit, GError **error)
{
  *out_limit = top == 0 ? G_MAXUINT : (guint) top;
  return top >= 0 || rs_cli_refuse (error, _ ("--top cannot be negative"));
}
