/* Opening files, and finding names for their addresses. */
#include "app/rs-window-private.h"

#include <glib/gi18n.h>

#include "app/document/rs-selection-menu.h"
#include "app/recording/rs-noted-launch.h"
#include "app/recording/rs-run-history.h"
#include "app/widgets/rs-settings.h"
#include "app/workspace/rs-symbol-download.h"
#include "formats/rs-save.h"
#include "model/analysis/rs-excerpt.h"
#include "symbols/rs-symbolicate.h"

/* ---- Choosing ---- */

static void
on_chooser_response (RsWindow *self, int response)
{
  g_autoptr (GtkNativeDialog) chooser = g_steal_pointer (&self->chooser);
  g_autoptr (GListModel) files =
      response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_files (GTK_FILE_CHOOSER (chooser)) : NULL;
  g_autoptr (GFile) file = files != NULL ? g_list_model_get_item (files, 0) : NULL;

  if (file != NULL && g_file_peek_path (file) != NULL)
    {
      self->chosen (self, g_file_peek_path (file), G_OBJECT (chooser));
      return;
    }
  self->action_after_saving = NULL;
  if (file != NULL)
    rs_window_complain (self, _ ("Cannot Use That Place"), _ ("Choose a file on this computer."));
}

static GObject *
show_chooser (RsWindow *self, GtkFileChooserNative *chooser, RsChosenFunc chosen)
{
  if (self->chooser != NULL)
    gtk_native_dialog_destroy (self->chooser);
  g_clear_object (&self->chooser);
  self->chooser = GTK_NATIVE_DIALOG (chooser);
  self->chosen = chosen;
  g_signal_connect_object (chooser, "response", G_CALLBACK (on_chooser_response), self, G_CONNECT_SWAPPED);
  gtk_native_dialog_set_modal (self->chooser, TRUE);
  gtk_native_dialog_show (self->chooser);
  return G_OBJECT (chooser);
}

GObject *
rs_window_choose_file (RsWindow *self, const char *title, GtkFileChooserAction action, const char *name,
                       RsChosenFunc chosen)
{
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new (title, GTK_WINDOW (self), action, NULL, NULL);
  g_autoptr (GFile) shown =
      self->path != NULL && self->draft == NULL ? g_file_new_for_path (self->path) : NULL;
  g_autoptr (GFile) folder = shown != NULL ? g_file_get_parent (shown) : NULL;

  if (name != NULL && folder != NULL)
    gtk_file_chooser_set_current_folder (GTK_FILE_CHOOSER (chooser), folder, NULL);
  if (name != NULL)
    gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (chooser), name);
  return show_chooser (self, chooser, chosen);
}

void
rs_window_choose_files (RsWindow *self, const char *title, RsChosenFunc chosen)
{
  GtkFileChooserNative *chooser =
      gtk_file_chooser_native_new (title, GTK_WINDOW (self), GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);

  gtk_file_chooser_set_select_multiple (GTK_FILE_CHOOSER (chooser), TRUE);
  show_chooser (self, chooser, chosen);
}

/* ---- Names ---- */

typedef struct
{
  RsProfile *profile;
  GStrv folders;
  gboolean download;
  gboolean was_asked;
  GError *download_error;
} Naming;

static void
naming_free (gpointer data)
{
  Naming *naming = data;

  rs_profile_unref (naming->profile);
  g_strfreev (naming->folders);
  g_clear_error (&naming->download_error);
  g_free (naming);
}

static void
name_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Naming *naming = data;
  RsSymbolOptions options = { (const char *const *) naming->folders };
  GError *error = NULL;
  RsProfile *named;

  if (naming->download)
    rs_download_symbols (naming->profile, cancellable, &naming->download_error);
  named = rs_profile_symbolicate (rs_profile_get_source (naming->profile), &options, cancellable, &error);
  rs_task_return_profile (task, named, error);
}

static void
on_named (GObject *source, GAsyncResult *result, gpointer data)
{
  RsWindow *self = data;
  const Naming *naming = g_task_get_task_data (G_TASK (result));
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) named = g_task_propagate_pointer (G_TASK (result), &error);

  if (g_cancellable_is_cancelled (g_task_get_cancellable (G_TASK (result))))
    return;
  g_clear_object (&self->naming);
  if (named == NULL)
    rs_window_complain (self, _ ("Cannot Look Up Names"), error->message);
  else if (rs_profile_get_source (named) != rs_profile_get_source (naming->profile))
    rs_window_set_profile (self, named);
  else if (naming->was_asked && naming->download_error == NULL)
    rs_window_say (self, _ ("No file with a matching build id was found"));
  if (naming->download_error != NULL)
    rs_window_complain (self, _ ("Cannot Download All Names"), naming->download_error->message);
  rs_window_update (self);
}

static void
find_names (RsWindow *self, gboolean download, gboolean was_asked)
{
  RsProfile *profile = rs_document_get_profile (rs_window_get_document (self));
  Naming naming = { rs_profile_ref (profile), g_settings_get_strv (rs_settings_get (), "symbol-folders"),
                    download, was_asked };
  g_autoptr (GTask) task = NULL;

  rs_cancel_and_clear (&self->naming);
  self->naming = g_cancellable_new ();
  task = g_task_new (NULL, self->naming, on_named, self);
  g_task_set_task_data (task, g_memdup2 (&naming, sizeof naming), naming_free);
  g_task_run_in_thread (task, name_in_thread);
  rs_window_update (self);
}

static void
on_symbol_folder_chosen (RsWindow *self, const char *path, GObject *chooser)
{
  rs_settings_remember ("symbol-folders", path);
  find_names (self, FALSE, TRUE);
}

static void
on_add_symbol_folder (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_window_choose_file (self, _ ("Choose a Folder With Symbols"), GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
                         NULL, on_symbol_folder_chosen);
}

static void
on_download_confirmed (gpointer data)
{
  RsWindow *self = data;

  if (self->workspace != NULL)
    find_names (self, TRUE, TRUE);
}

static void
on_download_symbols (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_ask_to_download_symbols (self, rs_document_get_profile (rs_window_get_document (self)),
                              on_download_confirmed);
}

/* ---- Loading ---- */

static void
on_progress (gpointer data, double fraction)
{
  gtk_progress_bar_set_fraction (RS_WINDOW (data)->progress, fraction);
}

static void
on_grown (gpointer data, RsProfile *snapshot)
{
  rs_window_set_profile (data, snapshot);
}

static void
on_replaceable (gpointer data, const char *version)
{
  RS_WINDOW (data)->file_version = g_strdup (version);
}

/* What the user has chosen while a stream came in counts for more. */
static void
restore_view (RsWindow *self, const RsProfile *profile)
{
  RsKeptView *view = rs_document_can_go_back (rs_window_get_document (self))
                         ? NULL
                         : rs_kept_view_new (rs_profile_get_property (profile, RS_VIEW_PROPERTY));

  if (view == NULL)
    return;
  rs_workspace_suggest_page (self->workspace, rs_kept_view_get_page (view));
  rs_kept_view_restore (view, rs_window_get_document (self));
}

static void
on_loaded (gpointer data, RsProfile *profile, const GError *error)
{
  RsWindow *self = data;

  g_clear_object (&self->loading);
  if (profile == NULL && self->workspace == NULL)
    {
      rs_window_show_error (self, _ ("Cannot Open the Profile"), error->message);
      return;
    }

  self->is_unsaved = self->path == NULL || self->draft != NULL;
  if (!self->is_unsaved)
    rs_settings_remember ("recent-files", self->path);
  if (profile == NULL)
    rs_window_complain (self, _ ("Cannot Read the Rest"), error->message);
  else
    {
      rs_window_set_profile (self, profile);
      rs_document_restore_defaults (rs_window_get_document (self));
      restore_view (self, profile);
      self->noted_plan = rs_run_config_new_from_profile (profile);
      if (self->path != NULL)
        rs_run_history_note (self->path, profile);
      if (!(profile->meta.flags & RS_PROFILE_RECORDED) && rs_profile_needs_symbols (profile))
        find_names (self, FALSE, FALSE);
    }
  rs_window_update (self);
}

void
rs_window_show_loading (RsWindow *self)
{
  g_autofree char *markup = g_markup_escape_text (self->title, -1);

  adw_status_page_set_description (self->loading_page, markup);
  gtk_progress_bar_set_fraction (self->progress, 0);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->loading_page));
  rs_window_update (self);
}

void
rs_window_follow (RsWindow *self, const char *path, RsLoader *loader)
{
  static const RsLoaderFuncs funcs = { on_progress, on_grown, on_loaded, on_replaceable };
  gboolean is_input = g_str_equal (path, "-");
  g_autofree char *title = is_input ? g_strdup (_ ("Standard Input")) : g_filename_display_basename (path);
  g_autofree char *full_path = is_input ? NULL : g_canonicalize_filename (path, NULL);

  rs_window_reset (self, title);
  self->loading = rs_loader_follow (loader, &funcs, self);
  self->path = g_steal_pointer (&full_path);
  if (!is_input)
    self->draft = rs_unsaved_recording_claim (self->path);
  self->draft_is_growing = self->draft != NULL && rs_file_is_being_recorded (self->path);
  rs_window_show_loading (self);
}

void
rs_window_open (RsWindow *self, const char *path)
{
  rs_window_follow (self, path, rs_load_file (path));
}

static void
on_profile_chosen (RsWindow *self, const char *path, GObject *chooser)
{
  rs_window_open (rs_window_find_room (self), path);
}

static void
on_open (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  rs_window_choose_file (self, _ ("Open a Profile"), GTK_FILE_CHOOSER_ACTION_OPEN, NULL, on_profile_chosen);
}

static void
on_open_path (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  on_profile_chosen (self, g_variant_get_bytestring (parameter), NULL);
}

static void
create_open_menu (GtkMenuButton *button, gpointer unused)
{
  g_auto (GStrv) paths = g_settings_get_strv (rs_settings_get (), "recent-files");
  g_autoptr (GMenu) menu = g_menu_new (), recent = g_menu_new ();

  for (GStrv path = paths; *path != NULL; path++)
    {
      g_autofree char *name = g_filename_display_basename (*path);

      rs_menu_add_text (recent, name, "win.open-path", g_variant_new_bytestring (*path));
    }
  rs_menu_add (menu, _ ("_Open…"), "win.open", NULL);
  rs_menu_add (menu, _ ("_New Recording"), "app.new-window", NULL);
  g_menu_append_section (menu, NULL, G_MENU_MODEL (recent));
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

void
rs_window_add_open_actions (RsWindow *self)
{
  static const GActionEntry entries[] = {
    { "open", on_open },
    { "open-path", on_open_path, "ay" },
    { "add-symbol-folder", on_add_symbol_folder },
    { "download-symbols", on_download_symbols },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  gtk_menu_button_set_create_popup_func (self->open_button, create_open_menu, NULL, NULL);
}
