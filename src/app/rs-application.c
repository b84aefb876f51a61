#include "config.h"

#include "app/rs-application.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>

#include "app/rs-window.h"
#include "app/widgets/rs-settings.h"
#include "src/app/rs-resources.h"

#define EXIT_BAD_USAGE 2

struct _RsApplication
{
  AdwApplication parent_instance;

  guint interrupt_source;
};

G_DEFINE_FINAL_TYPE (RsApplication, rs_application, ADW_TYPE_APPLICATION)

static const struct
{
  const char *action;
  const char *keys[3];
} accelerators[] = {
  { "app.new-window", { "<Control>n" } },
  { "app.quit", { "<Control>q" } },
  { "window.close", { "<Control>w" } },
  { "win.open", { "<Control>o" } },
  { "win.save", { "<Control>s" } },
  { "win.save-as", { "<Control><Shift>s" } },
  { "win.export", { "<Control><Shift>e" } },
  { "win.copy-table", { "<Control><Shift>t" } },
  { "win.copy-picture::view", { "<Control><Shift>p" } },
  { "win.information", { "<Control>i" } },
  { "win.shortcuts", { "<Control>question", "F1" } },
  { "win.run-again", { "<Control>r", "F5" } },
  { "win.run-several", { "<Control><Shift>r" } },
  { "win.stop", { "<Control>period" } },
  { "win.pause", { "<Control>p" } },
  { "win.mark", { "<Control>m" } },
  { "win.snapshot", { "<Control><Shift>s" } },
};

RsApplication *
rs_application_new (void)
{
  return g_object_new (RS_TYPE_APPLICATION, "application-id", RS_APP_ID, "flags", G_APPLICATION_NON_UNIQUE,
                       NULL);
}

/* ---- Actions ---- */

static void
on_new_window (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  gtk_window_present (GTK_WINDOW (rs_window_new (self)));
}

/* Each window asks about its own recording. */
static void
on_quit (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  g_autolist (GtkWindow) windows =
      g_list_copy_deep (gtk_application_get_windows (self), (GCopyFunc) (GCallback) g_object_ref, NULL);

  for (GList *link = windows; link != NULL; link = link->next)
    gtk_window_close (link->data);
}

static void
on_about (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  adw_show_about_window (gtk_application_get_active_window (self), "application-name", _ ("Ringside"),
                         "application-icon", RS_APP_ID, "version", RS_VERSION, "license-type",
                         GTK_LICENSE_MIT_X11, "comments",
                         _ ("See where a program’s time goes, and why it waits."), NULL);
}

static void
apply_style (void)
{
  g_autofree char *style = g_settings_get_string (rs_settings_get (), "style");

  adw_style_manager_set_color_scheme (adw_style_manager_get_default (),
                                      g_str_equal (style, "dark")    ? ADW_COLOR_SCHEME_FORCE_DARK
                                      : g_str_equal (style, "light") ? ADW_COLOR_SCHEME_FORCE_LIGHT
                                                                     : ADW_COLOR_SCHEME_DEFAULT);
}

static gboolean
is_in_foreground (void)
{
  int terminal = open ("/dev/tty", O_RDONLY | O_CLOEXEC);
  gboolean is_ours = terminal >= 0 && tcgetpgrp (terminal) == getpgrp ();

  if (terminal >= 0)
    close (terminal);
  return is_ours;
}

/* Ctrl+C ends a program that is being recorded, and leaves its profile on the screen. A terminal has told
 * the program itself. Without a recording it quits; what is unsaved stays on the start page. */
static gboolean
on_interrupt (gpointer self)
{
  gboolean was_recording = FALSE;

  for (GList *link = gtk_application_get_windows (self); link != NULL; link = link->next)
    if (RS_IS_WINDOW (link->data) && rs_window_is_recording (link->data))
      {
        was_recording = TRUE;
        if (!is_in_foreground ())
          g_action_group_activate_action (link->data, "stop", NULL);
      }
  if (!was_recording)
    g_application_quit (self);
  return G_SOURCE_CONTINUE;
}

static void
rs_application_startup (GApplication *application)
{
  static const GActionEntry entries[] = {
    { "new-window", on_new_window },
    { "quit", on_quit },
    { "about", on_about },
  };
  RsApplication *self = RS_APPLICATION (application);
  g_autoptr (GAction) style = g_settings_create_action (rs_settings_get (), "style");

  G_APPLICATION_CLASS (rs_application_parent_class)->startup (application);

  gtk_window_set_default_icon_name (RS_APP_ID);
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  g_action_map_add_action (G_ACTION_MAP (self), style);
  g_signal_connect_object (rs_settings_get (), "changed::style", G_CALLBACK (apply_style), self, 0);
  apply_style ();
  for (guint i = 0; i < G_N_ELEMENTS (accelerators); i++)
    gtk_application_set_accels_for_action (GTK_APPLICATION (self), accelerators[i].action,
                                           accelerators[i].keys);
  self->interrupt_source = g_unix_signal_add (SIGINT, on_interrupt, self);
}

static void
rs_application_shutdown (GApplication *application)
{
  g_clear_handle_id (&RS_APPLICATION (application)->interrupt_source, g_source_remove);
  G_APPLICATION_CLASS (rs_application_parent_class)->shutdown (application);
}

/* ---- The command line ---- */

static gboolean
start_up (GApplication *application, GError **error)
{
  if (rs_settings_get () == NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("A part of Ringside is not installed: %s"),
                 "gschemas.compiled");
  else if (!gtk_init_check ())
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                 _ ("There is no display for a window. Use “ringside record” and “ringside report”."));
  else
    return g_application_register (application, NULL, error);
  return FALSE;
}

static gboolean
run_program (GApplication *application, char **words, GError **error)
{
  g_autoptr (RsRunConfig) plan = rs_run_config_new ((const char *const *) words, TRUE, error);
  RsWindow *window;

  if (plan == NULL || !start_up (application, error))
    return FALSE;
  window = rs_window_new (GTK_APPLICATION (application));
  rs_window_record (window, g_steal_pointer (&plan));
  gtk_window_present (GTK_WINDOW (window));
  return TRUE;
}

static gboolean
open_files (GApplication *application, char **words, GError **error)
{
  g_auto (GStrv) rest = g_strdupv (words), files = NULL;
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GPtrArray) loaders = g_ptr_array_new ();
  const GOptionEntry entries[] = {
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files, NULL, N_ ("[FILE…]") },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  if (!g_option_context_parse_strv (context, &rest, error))
    return FALSE;

  /* The files are read while the toolkit starts. */
  for (GStrv name = files; name != NULL && *name != NULL; name++)
    {
      char *from_uri = g_filename_from_uri (*name, NULL, NULL);

      if (from_uri != NULL)
        {
          g_free (*name);
          *name = from_uri;
        }
      g_ptr_array_add (loaders, rs_load_file (*name));
    }
  if (!start_up (application, error))
    {
      g_ptr_array_foreach (loaders, (GFunc) (GCallback) rs_loader_abandon, NULL);
      return FALSE;
    }

  if (files == NULL)
    on_new_window (NULL, NULL, application);
  for (guint i = 0; i < loaders->len; i++)
    {
      RsWindow *window = rs_window_new (GTK_APPLICATION (application));

      rs_window_follow (window, files[i], loaders->pdata[i]);
      gtk_window_present (GTK_WINDOW (window));
    }
  return TRUE;
}

static gboolean
rs_application_local_command_line (GApplication *application, char ***arguments, int *out_status)
{
  char **words = *arguments;
  g_autoptr (GError) error = NULL;

  *out_status = 0;
  if (g_strcmp0 (words[1], "--run") == 0 ? run_program (application, words + 1, &error)
                                         : open_files (application, words, &error))
    return TRUE;
  g_printerr ("ringside: %s\n", error->message);
  *out_status = error->domain == G_OPTION_ERROR ? EXIT_BAD_USAGE : EXIT_FAILURE;
  return TRUE;
}

static void
rs_application_activate (GApplication *application)
{
  on_new_window (NULL, NULL, application);
}

static void
rs_application_class_init (RsApplicationClass *klass)
{
  GApplicationClass *application_class = G_APPLICATION_CLASS (klass);

  application_class->startup = rs_application_startup;
  application_class->shutdown = rs_application_shutdown;
  application_class->activate = rs_application_activate;
  application_class->local_command_line = rs_application_local_command_line;

  /* Naming the resources makes the linker keep them. */
  rs_get_resource ();
}

static void
rs_application_init (RsApplication *self)
{
}
