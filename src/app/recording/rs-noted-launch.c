#include "app/recording/rs-noted-launch.h"

#include "collector/lifecycle/rs-run-facts.h"
#include "formats/io/rs-json.h"
#include "model/profile/rs-compared-runs.h"
#include "model/profile/rs-runs.h"

typedef struct
{
  GStrv command;
  GStrv options;
  char *folder;
} Launch;

static void
launch_clear (Launch *self)
{
  g_strfreev (self->command);
  g_strfreev (self->options);
  g_free (self->folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Launch, launch_clear)

static char *
read_word (RsJson *json)
{
  RsText text = rs_json_read_string (json);

  return g_utf8_make_valid (text.data, (gssize) text.length);
}

static GStrv
read_words (RsJson *json)
{
  GPtrArray *words = g_ptr_array_new ();

  if (rs_json_enter_array (json))
    while (rs_json_next_element (json))
      g_ptr_array_add (words, read_word (json));
  g_ptr_array_add (words, NULL);
  return (GStrv) g_ptr_array_free (words, FALSE);
}

static gboolean
read_launch (Launch *self, const char *text)
{
  g_auto (RsJson) json = { 0 };
  RsText key;

  rs_json_init (&json, text, strlen (text));
  if (!rs_json_enter_object (&json))
    return FALSE;
  while (rs_json_next_member (&json, &key))
    if (rs_text_is (key, "command") && self->command == NULL)
      self->command = read_words (&json);
    else if (rs_text_is (key, "options") && self->options == NULL)
      self->options = read_words (&json);
    else if (rs_text_is (key, "folder") && self->folder == NULL)
      self->folder = read_word (&json);
    else
      rs_json_skip (&json);
  return rs_json_finish (&json, NULL) && self->command != NULL;
}

/* A capture without the note still has the command line of its first process, unless that was cut short. */
static gboolean
infer_launch (Launch *self, const RsProfile *profile)
{
  const char *line =
      profile->n_processes > 0 ? rs_profile_get_string (profile, profile->processes[0]->command_line) : "";

  return rs_profile_get_runs (profile)->runs[0].status >= 0 && !g_str_has_suffix (line, "…")
         && g_shell_parse_argv (line, NULL, &self->command, NULL);
}

RsRunConfig *
rs_run_config_new_from_profile (const RsProfile *profile)
{
  const char *note = rs_profile_get_property (profile, RS_LAUNCH_PROPERTY);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (RsRunConfig) self = NULL;
  g_auto (Launch) launch = { 0 };
  g_auto (GStrv) words = NULL;

  if (rs_profile_get_comparison (profile) != NULL
      || !(note != NULL ? read_launch (&launch, note) : infer_launch (&launch, profile)))
    return NULL;
  g_strv_builder_add (builder, "run");
  if (launch.options != NULL)
    g_strv_builder_addv (builder, (const char **) launch.options);
  g_strv_builder_add (builder, "--");
  g_strv_builder_addv (builder, (const char **) launch.command);
  words = g_strv_builder_end (builder);

  self = rs_run_config_new ((const char *const *) words, FALSE, NULL);
  if (self == NULL || self->command[0] == NULL)
    return NULL;
  g_clear_pointer (&self->output, g_free);
  if (launch.folder != NULL && g_path_is_absolute (launch.folder)
      && g_file_test (launch.folder, G_FILE_TEST_IS_DIR))
    self->folder = g_steal_pointer (&launch.folder);
  return g_steal_pointer (&self);
}

char *
rs_reveal_hidden_characters (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *shown = g_string_new (NULL);

  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar character = g_utf8_get_char (at);

      if (character == '\n')
        g_string_append (shown, "\\n");
      else if (character == ' ' || (g_unichar_isgraph (character) && !g_unichar_isspace (character)))
        g_string_append_unichar (shown, character);
      else
        g_string_append_printf (shown, "\\u{%x}", character);
    }
  return g_string_free (shown, FALSE);
}
