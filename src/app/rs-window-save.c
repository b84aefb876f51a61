/* Saving and exporting, and not losing a recording or its notes when the window closes. */
#include "app/rs-window-private.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "app/recording/rs-run-history.h"
#include "app/rs-export-window.h"
#include "app/widgets/rs-settings.h"
#include "formats/rs-export.h"

#define ACTION_KEY "rs-action"
#define CHOICES_KEY "rs-export-choices"

typedef struct
{
  RsProfile *profile;
  char *path;
  RsExportChoices choices;
  RsScope scope;      /* It owns its threads. */
  RsCallPaths *paths; /* If the file is to show what the screen does. */
  gboolean inverted;
  char *search;
  RsNotes *notes;
  char *view;
  GWeakRef window;
  gboolean is_whole; /* The file will do in place of the recording. */
} Saving;

static void
saving_free (gpointer data)
{
  Saving *saving = data;

  rs_profile_unref (saving->profile);
  g_clear_pointer (&saving->paths, rs_call_paths_unref);
  g_free (saving->path);
  g_free (saving->search);
  rs_notes_unref (saving->notes);
  g_free (saving->view);
  g_free ((gpointer) saving->scope.threads);
  g_weak_ref_clear (&saving->window);
  g_free (saving);
}

static void
save_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Saving *saving = data;
  RsSaveOptions options = { .format = saving->choices.format,
                            .weight = saving->scope.weight,
                            .cancellable = cancellable,
                            .part = saving->choices.only_selection ? &saving->scope : NULL,
                            .paths = saving->paths,
                            .inverted = saving->inverted,
                            .search = saving->search,
                            .follows_screen = saving->choices.only_selection };
  RsExport export = { saving->choices.for_sharing, saving->notes, saving->view };
  GError *error = NULL;
  g_autoptr (RsProfile) profile = rs_export_prepare (&export, saving->profile, &options, &error);

  if (profile != NULL && rs_profile_save (profile, saving->path, &options, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
adopt_file (RsWindow *self, const Saving *saving)
{
  const char *path = saving->path;

  /* One that was left running has more to come. */
  if (self->draft != NULL && self->draft_is_growing)
    g_clear_pointer (&self->draft, rs_unsaved_recording_free);
  if (self->draft != NULL && !g_str_equal (path, rs_unsaved_recording_get_path (self->draft)))
    g_clear_pointer (&self->draft, rs_unsaved_recording_discard);
  self->is_unsaved = FALSE;
  g_free (self->path);
  self->path = g_strdup (path);
  g_free (self->file_version);
  self->file_version = saving->choices.format == RS_FORMAT_CAPTURE ? rs_file_dup_version (path) : NULL;
  g_free (self->title);
  self->title = g_filename_display_basename (path);
  rs_document_set_saved_notes (rs_window_get_document (self), saving->notes);
}

static void
on_saved (GObject *source, GAsyncResult *result, gpointer application)
{
  Saving *saving = g_task_get_task_data (G_TASK (result));
  g_autoptr (RsWindow) self = g_weak_ref_get (&saving->window);
  g_autofree char *name = g_filename_display_basename (saving->path);
  g_autoptr (GError) error = NULL;
  gboolean saved = g_task_propagate_boolean (G_TASK (result), &error);
  const char *action;

  g_application_release (application);
  if (self == NULL || self->saving != g_task_get_cancellable (G_TASK (result)))
    return;

  g_clear_object (&self->saving);
  action = g_steal_pointer (&self->action_after_saving);
  if (saved && saving->is_whole)
    adopt_file (self, saving);
  if (saved && saving->choices.format != RS_FORMAT_SVG)
    rs_settings_remember ("recent-files", saving->path);
  if (saved && saving->is_whole)
    rs_run_history_note (saving->path, saving->profile);
  rs_window_update (self);

  if (!saved)
    rs_window_complain (self, _ ("Cannot Save the Profile"), error->message);
  else if (action != NULL)
    gtk_widget_activate_action (GTK_WIDGET (self), action, NULL);
  else
    rs_window_say (self, _ ("Saved “%s”"), name);
}

/* Gecko's processed form holds every figure and note too, but an export to it replaces no capture. */
static gboolean
can_adopt (RsWindow *self, RsExportChoices choices)
{
  gboolean lacks_file =
      self->is_unsaved
      || (self->file_version == NULL && rs_document_has_unsaved_notes (rs_window_get_document (self)));

  return !choices.only_selection && !choices.for_sharing && !rs_window_is_recording (self)
         && self->loading == NULL
         && (choices.format == RS_FORMAT_CAPTURE || (choices.format == RS_FORMAT_PROCESSED && lacks_file));
}

static void
save (RsWindow *self, const char *path, RsExportChoices choices)
{
  GApplication *application = G_APPLICATION (gtk_window_get_application (GTK_WINDOW (self)));
  RsDocument *document = rs_window_get_document (self);
  RsCallPaths *paths = rs_document_get_paths (document);
  Saving *saving = g_new0 (Saving, 1);
  g_autoptr (GTask) task = NULL;

  if (choices.only_selection && paths != NULL)
    {
      saving->paths = rs_call_paths_ref (paths);
      saving->inverted = rs_document_get_inverted (document);
      saving->search = g_strdup (rs_document_get_search (document));
    }
  saving->profile =
      rs_profile_ref (saving->paths != NULL ? paths->profile : rs_document_get_profile (document));
  saving->notes = rs_notes_ref (rs_document_get_notes (document));
  saving->view =
      rs_workspace_dup_view (self->workspace, choices.only_selection ? RS_KEEP_FOR_EXCERPT : RS_KEEP_ALL);
  saving->path = g_strdup (path);
  saving->choices = choices;
  saving->scope = rs_document_get_scope (document);
  saving->scope.range = rs_document_open_range (document, saving->scope.range);
  /* The paths of a recording lag behind it by a snapshot, which may lack its newest threads. */
  while (saving->scope.n_threads > 0
         && saving->scope.threads[saving->scope.n_threads - 1] >= saving->profile->n_threads)
    saving->scope.n_threads--;
  saving->scope.threads = g_memdup2 (saving->scope.threads, saving->scope.n_threads * sizeof (RsThreadIndex));
  saving->is_whole = can_adopt (self, choices);
  g_weak_ref_init (&saving->window, self);

  /* A file that is being written is finished, even if its window closes. */
  g_application_hold (application);
  g_clear_object (&self->saving);
  self->saving = g_cancellable_new ();
  task = g_task_new (NULL, self->saving, on_saved, application);
  g_task_set_task_data (task, saving, saving_free);
  g_task_run_in_thread (task, save_in_thread);
  rs_window_update (self);
}

static void
on_path_chosen (RsWindow *self, const char *path, GObject *chooser)
{
  const RsExportChoices *choices = g_object_get_data (chooser, CHOICES_KEY);

  save (self, path, choices != NULL ? *choices : (RsExportChoices){ rs_format_for_path (path) });
}

static GObject *
choose_path (RsWindow *self, const char *title, RsFormat format)
{
  g_autofree char *stem = g_strdelimit (g_strdup (self->title), "/", '-');
  g_autofree char *name = NULL;

  if (self->path != NULL && strchr (stem + 1, '.') != NULL)
    *strchr (stem + 1, '.') = '\0';
  name = g_strconcat (stem, rs_format_get_suffix (format), NULL);
  return rs_window_choose_file (self, title, GTK_FILE_CHOOSER_ACTION_SAVE, name, on_path_chosen);
}

static void
on_save_as (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  choose_path (self, _ ("Save the Profile"), RS_FORMAT_CAPTURE);
}

/* It asks for a name unless the file is a capture that was read in full, and has not changed since. */
static void
on_save (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWindow *self = data;
  g_autofree char *version = self->file_version != NULL ? rs_file_dup_version (self->path) : NULL;

  if (self->draft == NULL && version != NULL && g_str_equal (version, self->file_version)
      && access (self->path, W_OK) == 0)
    save (self, self->path, (RsExportChoices){ RS_FORMAT_CAPTURE });
  else
    on_save_as (NULL, NULL, self);
}

/* The collector's own snapshot also serves a recording that is not shown while it runs. */
static void
on_snapshot_path_chosen (RsWindow *self, const char *path, GObject *chooser)
{
  if (rs_window_is_recording (self) && self->plan->keeps_last)
    rs_recording_send (self->recording, "snapshot", path);
  else
    on_path_chosen (self, path, chooser);
}

static void
on_snapshot (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWindow *self = data;

  choose_path (self, _ ("Save What Has Been Recorded So Far"), RS_FORMAT_CAPTURE);
  self->chosen = on_snapshot_path_chosen;
}

static void
on_export_accepted (RsWindow *self, RsExportWindow *dialog)
{
  RsExportChoices choices = rs_export_window_get_choices (dialog);

  g_object_set_data_full (choose_path (self, _ ("Export the Profile"), choices.format), CHOICES_KEY,
                          g_memdup2 (&choices, sizeof choices), g_free);
}

static void
on_export (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  GtkWindow *dialog = rs_export_window_new (rs_window_get_document (self));

  g_signal_connect_object (dialog, "accepted", G_CALLBACK (on_export_accepted), self, G_CONNECT_SWAPPED);
  gtk_window_set_transient_for (dialog, self);
  gtk_window_present (dialog);
}

void
rs_window_add_save_actions (RsWindow *self)
{
  static const GActionEntry entries[] = {
    { "save", on_save },
    { "save-as", on_save_as },
    { "snapshot", on_snapshot },
    { "export", on_export },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
}

/* ---- Closing ---- */

static void
on_close_response (RsWindow *self, const char *response, GtkWindow *dialog)
{
  /* The dialog may outlive the window, and GTK 4.8 would leave it pointing there. */
  gtk_window_set_transient_for (dialog, NULL);
  if (g_str_equal (response, "save"))
    {
      self->action_after_saving = "window.close";
      on_save (NULL, NULL, self);
    }
  else if (g_str_equal (response, "stop"))
    g_action_group_activate_action (G_ACTION_GROUP (self), "stop", NULL);
  else if (!g_str_equal (response, "cancel"))
    {
      if (g_str_equal (response, "discard"))
        {
          g_clear_pointer (&self->draft, rs_unsaved_recording_discard);
          rs_document_discard_unsaved_notes (rs_window_get_document (self));
        }
      /* Saving the notes would otherwise delete a draft that the collector still writes. */
      g_clear_pointer (&self->draft, rs_unsaved_recording_free);
      g_clear_pointer (&self->path, g_free);
      g_clear_handle_id (&self->clock_source, g_source_remove);
      g_clear_pointer (&self->recording, rs_recording_free);
      rs_cancel_and_clear (&self->loading);
      self->is_unsaved = FALSE;
      rs_window_update (self);
      gtk_window_close (GTK_WINDOW (self));
    }
}

static GtkWidget *
new_unsaved_dialog (RsWindow *self, const char *heading, const char *body)
{
  GtkWidget *widget = adw_message_dialog_new (GTK_WINDOW (self), heading, body);
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (widget);

  adw_message_dialog_add_responses (
      dialog, "cancel", _ ("_Cancel"), "discard", _ ("_Discard"), "save",
      self->file_version != NULL && self->draft == NULL ? _ ("_Save") : _ ("_Save…"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_response_appearance (dialog, "save", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, "save");
  return widget;
}

static GtkWidget *
new_unsaved_recording_dialog (RsWindow *self)
{
  g_autofree char *body =
      g_strdup_printf (_ ("The recording of “%s” has not been saved."), self->title ?: "");

  return new_unsaved_dialog (self, _ ("Save the Recording?"), body);
}

static GtkWidget *
new_recording_dialog (RsWindow *self)
{
  GtkWidget *widget = adw_message_dialog_new (GTK_WINDOW (self), _ ("Still Recording"), NULL);
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (widget);

  adw_message_dialog_format_body (
      dialog,
      _ ("If you leave “%s” running, it is recorded until it ends, and the start page offers the recording."),
      self->title);
  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), "leave", _ ("_Leave Running"), "stop",
                                    _ ("_Stop"), NULL);
  adw_message_dialog_set_default_response (dialog, "stop");
  return widget;
}

static void
ask (RsWindow *self, GtkWidget *dialog, GCallback on_response)
{
  adw_message_dialog_set_close_response (ADW_MESSAGE_DIALOG (dialog), "cancel");
  g_signal_connect_object (dialog, "response", on_response, self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
on_unsaved_response (RsWindow *self, const char *response, GtkWindow *dialog)
{
  const char *action = g_object_get_data (G_OBJECT (dialog), ACTION_KEY);

  gtk_window_set_transient_for (dialog, NULL);
  if (g_str_equal (response, "save"))
    {
      self->action_after_saving = action;
      on_save (NULL, NULL, self);
    }
  else if (g_str_equal (response, "discard"))
    {
      rs_document_discard_unsaved_notes (rs_window_get_document (self));
      self->is_unsaved &= self->draft != NULL;
      gtk_widget_activate_action (GTK_WIDGET (self), action, NULL);
    }
}

gboolean
rs_window_guard_unsaved (RsWindow *self, const char *action)
{
  g_autofree char *body = NULL;
  GtkWidget *dialog;

  if (self->is_unsaved && self->draft == NULL)
    dialog = new_unsaved_recording_dialog (self);
  else if (self->workspace != NULL && rs_document_has_unsaved_notes (rs_window_get_document (self)))
    {
      body = g_strdup_printf (_ ("The notes on “%s” have changes that have not been saved."), self->title);
      dialog = new_unsaved_dialog (self, _ ("Save the Notes?"), body);
    }
  else
    return FALSE;
  g_object_set_data (G_OBJECT (dialog), ACTION_KEY, (gpointer) action);
  ask (self, dialog, G_CALLBACK (on_unsaved_response));
  return TRUE;
}

gboolean
rs_window_guard_close (RsWindow *self)
{
  if (rs_window_is_recording (self))
    ask (self, new_recording_dialog (self), G_CALLBACK (on_close_response));
  else if (self->is_unsaved || (self->loading != NULL && self->workspace != NULL))
    ask (self, new_unsaved_recording_dialog (self), G_CALLBACK (on_close_response));
  else
    return rs_window_guard_unsaved (self, "window.close");
  return TRUE;
}
