#include "app/stacks/rs-editor.h"

#include <gio/gdesktopappinfo.h>
#include <glib/gi18n.h>

/* Desktop entries have no field for a line, and editors differ. */
typedef struct
{
  const char *programs; /* Each between spaces. */
  const char *option;
  gboolean has_line_after_path; /* As in "main.c:12". Otherwise it follows the option. */
} LineSyntax;

static const LineSyntax syntaxes[] = {
  { " gnome-text-editor gedit pluma xed geany emacs emacsclient vim gvim nvim nano micro hx ", "+" },
  { " kate kwrite mousepad ", "--line " },
  { " code code-oss code-insiders codium ", "--goto", TRUE },
  { " subl sublime_text zed zeditor kdevelop qtcreator ", "", TRUE },
};

static gboolean
is_editor (GAppInfo *app)
{
  const char *categories =
      G_IS_DESKTOP_APP_INFO (app) ? g_desktop_app_info_get_categories (G_DESKTOP_APP_INFO (app)) : NULL;

  return categories != NULL
         && (strstr (categories, "TextEditor") != NULL || strstr (categories, "IDE") != NULL);
}

/* The default for a script's own type may run it, and a profile can name any file. */
static GAppInfo *
find_editor (const char *path)
{
  g_autofree char *type = g_content_type_guess (path, NULL, 0, NULL);
  g_autoptr (GAppInfo) app = g_app_info_get_default_for_type (type, FALSE);

  return is_editor (app) ? g_steal_pointer (&app) : g_app_info_get_default_for_type ("text/plain", FALSE);
}

static const LineSyntax *
find_syntax (GAppInfo *editor)
{
  g_autofree char *word = g_strdup_printf (" %s ", basename (g_app_info_get_executable (editor) ?: ""));

  for (gsize i = 0; i < G_N_ELEMENTS (syntaxes); i++)
    if (strstr (syntaxes[i].programs, word) != NULL)
      return &syntaxes[i];
  return NULL;
}

/* The same program with the option for the line. The file is added when it is launched. */
static GAppInfo *
add_option (GAppInfo *editor, const LineSyntax *syntax, guint32 line, GError **error)
{
  g_autofree char *program = g_shell_quote (g_app_info_get_executable (editor));
  g_autofree char *command = syntax->has_line_after_path
                                 ? g_strdup_printf ("%s %s", program, syntax->option)
                                 : g_strdup_printf ("%s %s%u", program, syntax->option, line);
  gboolean needs_terminal = G_IS_DESKTOP_APP_INFO (editor)
                            && g_desktop_app_info_get_boolean (G_DESKTOP_APP_INFO (editor), "Terminal");

  return g_app_info_create_from_commandline (
      command, g_app_info_get_name (editor),
      needs_terminal ? G_APP_INFO_CREATE_NEEDS_TERMINAL : G_APP_INFO_CREATE_NONE, error);
}

static gboolean
launch (GtkWidget *widget, GAppInfo *app, const char *path, GError **error)
{
  g_autoptr (GdkAppLaunchContext) context =
      gdk_display_get_app_launch_context (gtk_widget_get_display (widget));
  g_autoptr (GFile) file = g_file_new_for_path (path);

  return g_app_info_launch (app, &(GList){ file }, G_APP_LAUNCH_CONTEXT (context), error);
}

gboolean
rs_editor_open (GtkWidget *widget, const char *path, guint32 line, GError **error)
{
  g_autoptr (GAppInfo) editor = find_editor (path);
  const LineSyntax *syntax = editor != NULL ? find_syntax (editor) : NULL;
  g_autoptr (GAppInfo) at_line = NULL;
  g_autofree char *target = NULL;

  /* A sandbox sees no applications; its portal asks the user for one. */
  if (g_file_test ("/.flatpak-info", G_FILE_TEST_EXISTS))
    {
      g_autoptr (GFile) file = g_file_new_for_path (path);

      target = g_file_get_uri (file);
      gtk_show_uri (GTK_WINDOW (gtk_widget_get_root (widget)), target, GDK_CURRENT_TIME);
      return TRUE;
    }
  if (editor == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("No text editor is installed"));
      return FALSE;
    }
  if (syntax == NULL)
    return launch (widget, editor, path, error);
  at_line = add_option (editor, syntax, line, error);
  target = syntax->has_line_after_path ? g_strdup_printf ("%s:%u", path, line) : g_strdup (path);
  return at_line != NULL && launch (widget, at_line, target, error);
}
