#include "app/workspace/rs-symbol-download.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#include "collector/host/rs-paths.h"
#include "symbols/rs-download.h"

#define MAX_LISTED_FILES 12

/* Chosen once, so that those which are asked are those which were shown. NULL if there are none. */
static const char *
get_servers (void)
{
  static gsize is_chosen;
  static char *servers;

  if (g_once_init_enter (&is_chosen))
    {
      g_autofree char *os_id = g_get_os_info (G_OS_INFO_KEY_ID);

      servers = rs_choose_debuginfod_servers ("/etc/debuginfod", os_id);
      g_once_init_leave (&is_chosen, TRUE);
    }
  return servers;
}

static char *
dup_question (const RsProfile *profile, const GArray *libs)
{
  g_autofree char *servers = g_strdelimit (g_strdup (get_servers ()), " ", '\n');
  g_autoptr (GString) files = g_string_new (NULL);

  for (guint i = 0; i < MIN (libs->len, MAX_LISTED_FILES); i++)
    g_string_append_printf (
        files, "%s%s", i > 0 ? ", " : "",
        rs_profile_get_string (profile, profile->libs.name[g_array_index (libs, RsLibIndex, i)]));
  if (libs->len > MAX_LISTED_FILES)
    g_string_append_printf (
        files, ngettext (" and %u more file", " and %u more files", libs->len - MAX_LISTED_FILES),
        libs->len - MAX_LISTED_FILES);
  /* Translators: the addresses of servers, and the names of files. */
  return g_strdup_printf (
      _ ("%s\n\nwill be sent the build ids of %s, along with your processor’s architecture "
         "and the versions of your distribution and elfutils. Nothing else of the profile "
         "is sent."),
      servers, files->str);
}

static void
tell (GtkWindow *parent, const char *heading, const char *body)
{
  GtkWidget *dialog = adw_message_dialog_new (parent, heading, body);

  adw_message_dialog_add_response (ADW_MESSAGE_DIALOG (dialog), "close", _ ("_Close"));
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
ask (GtkWindow *parent, const char *question, void (*confirmed) (gpointer parent))
{
  AdwMessageDialog *dialog =
      ADW_MESSAGE_DIALOG (adw_message_dialog_new (parent, _ ("Download Function Names?"), question));

  adw_message_dialog_add_responses (dialog, "close", _ ("_Cancel"), "download", _ ("_Download"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "download", ADW_RESPONSE_SUGGESTED);
  g_signal_connect_object (dialog, "response::download", G_CALLBACK (confirmed), parent, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

void
rs_ask_to_download_symbols (GtkWindow *parent, const RsProfile *profile, void (*confirmed) (gpointer parent))
{
  g_autoptr (GArray) libs = rs_profile_list_nameless_libs (profile);
  g_autofree char *question = NULL;

  if (libs->len == 0)
    tell (parent, _ ("Nothing to Download"), _ ("No file with a build id has functions without names."));
  else if (get_servers () == NULL)
    tell (parent, _ ("No Server to Ask"),
          _ ("To download symbols, set DEBUGINFOD_URLS to your distribution’s debuginfod server"));
  else
    ask (parent, question = dup_question (profile, libs), confirmed);
}

gboolean
rs_download_symbols (const RsProfile *profile, GCancellable *cancellable, GError **error)
{
  g_autofree char *ringside = rs_find_part (RS_PART_COMMAND, error);

  return ringside != NULL && rs_download_debug_files (profile, get_servers (), ringside, cancellable, error);
}
