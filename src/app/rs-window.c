/* The window's frame and its state. */
#include "app/rs-window-private.h"

#include <glib/gi18n.h>

#include "app/document/rs-selection-menu.h"
#include "app/rs-copy-actions.h"
#include "app/rs-info-window.h"
#include "app/rs-start-page.h"
#include "app/widgets/rs-settings.h"
#include "app/widgets/rs-tip-layer.h"
#include "app/workspace/rs-page-tabs.h"

#define MOUSE_BACK 8
#define MOUSE_FORWARD 9

G_DEFINE_FINAL_TYPE (RsWindow, rs_window, ADW_TYPE_APPLICATION_WINDOW)

RsWindow *
rs_window_new (GtkApplication *application)
{
  return g_object_new (RS_TYPE_WINDOW, "application", application, NULL);
}

RsWorkspace *
rs_window_get_workspace (RsWindow *self)
{
  return self->workspace;
}

RsDocument *
rs_window_get_document (RsWindow *self)
{
  return self->workspace != NULL ? rs_view_get_document (self->workspace) : NULL;
}

gboolean
rs_window_is_vacant (RsWindow *self)
{
  return self->workspace == NULL && self->loading == NULL;
}

gboolean
rs_window_is_working (RsWindow *self)
{
  return self->loading != NULL || self->naming != NULL || self->saving != NULL
         || rs_window_is_recording (self);
}

RsWindow *
rs_window_find_room (RsWindow *self)
{
  RsWindow *room =
      rs_window_is_vacant (self) ? self : rs_window_new (gtk_window_get_application (GTK_WINDOW (self)));

  gtk_window_present (GTK_WINDOW (room));
  return room;
}

/* ---- Messages ---- */

static void
forget_message (RsWindow *self, AdwToast *toast)
{
  if (self->message == toast)
    self->message = NULL;
}

void
rs_window_say (RsWindow *self, const char *format, ...)
{
  g_autofree char *markup = NULL;
  va_list arguments;

  va_start (arguments, format);
  markup = g_markup_vprintf_escaped (format, arguments);
  va_end (arguments);
  /* Otherwise the news would wait for it to pass. */
  if (self->message != NULL)
    adw_toast_dismiss (self->message);
  self->message = adw_toast_new (markup);
  g_signal_connect_object (self->message, "dismissed", G_CALLBACK (forget_message), self, G_CONNECT_SWAPPED);
  adw_toast_overlay_add_toast (self->toasts, self->message);
}

void
rs_window_complain (RsWindow *self, const char *heading, const char *message)
{
  g_autofree char *text = g_utf8_make_valid (message, -1);
  GtkWidget *dialog = adw_message_dialog_new (GTK_WINDOW (self), heading, text);

  adw_message_dialog_add_response (ADW_MESSAGE_DIALOG (dialog), "close", _ ("_Close"));
  gtk_window_present (GTK_WINDOW (dialog));
}

void
rs_window_show_error (RsWindow *self, const char *title, const char *message)
{
  g_autofree char *text = g_utf8_make_valid (message, -1);
  g_autofree char *markup = g_markup_escape_text (text, -1);

  rs_window_reset (self, NULL);
  adw_status_page_set_title (self->error_page, title);
  adw_status_page_set_description (self->error_page, markup);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->error_page));
}

/* ---- State ---- */

static void
enable (RsWindow *self, const char *name, gboolean enabled)
{
  g_simple_action_set_enabled (G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), name)),
                               enabled);
}

static void
update_actions (RsWindow *self)
{
  gboolean is_recording = rs_window_is_recording (self), has_profile = self->workspace != NULL;
  gboolean is_settled = has_profile && !is_recording && self->loading == NULL;
  const RsRunConfig *next = is_settled ? rs_window_get_next_plan (self) : NULL;

  enable (self, "save", is_settled && self->saving == NULL);
  enable (self, "save-as", is_settled && self->saving == NULL);
  enable (self, "export", has_profile && self->saving == NULL);
  enable (self, "snapshot", has_profile && !is_settled && self->saving == NULL);
  enable (self, "information", has_profile);
  enable (self, "add-symbol-folder", is_settled);
  enable (self, "download-symbols", is_settled);
  enable (self, "run-again", next != NULL);
  enable (self, "run-several", next != NULL && next->command[0] != NULL && !next->keeps_last);
  enable (self, "trace-selection", self->plan != NULL && !is_recording && self->plan->command[0] != NULL);
  enable (self, "stop", is_recording);
  enable (self, "pause", is_recording && self->plan->repeats <= 1);
  enable (self, "mark", is_recording);
}

void
rs_window_update (RsWindow *self)
{
  gboolean is_recording = rs_window_is_recording (self);
  gboolean needs_saving =
      !is_recording
      && (self->is_unsaved
          || (self->workspace != NULL && rs_document_has_unsaved_notes (rs_window_get_document (self))));
  g_autofree char *title = g_strconcat (needs_saving ? "• " : "", self->title ?: _ ("Ringside"), NULL);

  gtk_window_set_title (GTK_WINDOW (self), title);
  /* The buffer's fill takes the title's place. */
  gtk_widget_set_visible (GTK_WIDGET (self->title_label),
                          self->workspace != NULL && !(is_recording && self->plan->keeps_last));
  gtk_widget_set_visible (self->file_buttons, !is_recording);
  gtk_widget_set_visible (self->recording_buttons, is_recording);
  gtk_widget_set_visible (self->run_again, rs_window_get_next_plan (self) != NULL);
  gtk_widget_set_visible (self->save, needs_saving);
  gtk_widget_set_visible (self->details, self->workspace != NULL);
  if (self->workspace != NULL)
    rs_status_bar_set_task (rs_workspace_get_status_bar (self->workspace),
                            self->saving != NULL    ? _ ("Saving…")
                            : self->naming != NULL  ? _ ("Looking up function names…")
                            : self->loading != NULL ? _ ("Receiving…")
                                                    : NULL);
  update_actions (self);
}

static void
end_work (RsWindow *self)
{
  rs_cancel_and_clear (&self->loading);
  rs_cancel_and_clear (&self->naming);
  g_clear_object (&self->saving);
  g_clear_handle_id (&self->clock_source, g_source_remove);
  g_clear_pointer (&self->recording, rs_recording_free);
  g_clear_pointer (&self->draft, rs_unsaved_recording_free);
  self->draft_is_growing = FALSE;
  g_clear_pointer (&self->previous_run, rs_profile_unref);
  g_clear_pointer (&self->plan, rs_run_config_free);
  g_clear_pointer (&self->noted_plan, rs_run_config_free);
  g_clear_pointer (&self->kept_view, rs_kept_view_free);
  g_clear_pointer (&self->path, g_free);
  g_clear_pointer (&self->file_version, g_free);
  self->action_after_saving = NULL;
  g_clear_pointer (&self->title, g_free);
  if (self->chooser != NULL)
    gtk_native_dialog_destroy (self->chooser);
  g_clear_object (&self->chooser);
}

static void
remove_workspace (RsWindow *self)
{
  if (self->workspace != NULL)
    g_signal_handlers_disconnect_by_data (rs_window_get_document (self), self);
  gtk_window_set_focus (GTK_WINDOW (self), NULL);
  rs_reset_gestures (GTK_WIDGET (self->workspace_bin));
  gtk_widget_insert_action_group (GTK_WIDGET (self), "doc", NULL);
  adw_bin_set_child (self->workspace_bin, NULL);
  self->workspace = NULL;
}

void
rs_window_reset (RsWindow *self, const char *title)
{
  char *new_title = g_strdup (title);

  end_work (self);
  remove_workspace (self);
  adw_header_bar_set_title_widget (self->header_bar, NULL);
  self->title = new_title;
  self->is_unsaved = FALSE;
  rs_window_update (self);
}

static void
on_document_changed (RsWindow *self, RsChange changes)
{
  if (changes & RS_CHANGE_NOTES)
    rs_window_update (self);
}

void
rs_window_set_profile (RsWindow *self, RsProfile *profile)
{
  g_autoptr (RsDocument) document = NULL;

  if (self->workspace != NULL)
    {
      rs_document_replace_profile (rs_window_get_document (self), profile);
      return;
    }

  document = rs_document_new (profile);
  g_signal_connect_object (document, "changed", G_CALLBACK (on_document_changed), self, G_CONNECT_SWAPPED);
  self->workspace = RS_WORKSPACE (rs_view_new (RS_TYPE_WORKSPACE, document));
  gtk_widget_insert_action_group (GTK_WIDGET (self), "doc", rs_workspace_get_actions (self->workspace));
  adw_header_bar_set_title_widget (self->header_bar, rs_view_new (RS_TYPE_PAGE_TABS, document));
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->workspace_bin));
  adw_bin_set_child (self->workspace_bin, GTK_WIDGET (self->workspace));
  rs_window_update (self);
}

void
rs_window_show_profile (RsWindow *self, RsProfile *profile, const char *title)
{
  rs_window_reset (self, title);
  rs_window_set_profile (self, profile);
}

static void
show_start_page (RsWindow *self)
{
  if (gtk_stack_get_child_by_name (self->stack, "start") == NULL)
    gtk_stack_add_named (self->stack, g_object_new (RS_TYPE_START_PAGE, NULL), "start");
  gtk_stack_set_visible_child_name (self->stack, "start");
}

void
rs_window_show_recording_error (RsWindow *self, const char *message)
{
  GtkWidget *page = gtk_stack_get_child_by_name (self->stack, "start");
  g_autofree char *valid = g_utf8_make_valid (message, -1);

  if (page == NULL)
    {
      rs_window_show_error (self, _ ("Cannot Record"), valid);
      return;
    }
  rs_window_reset (self, NULL);
  show_start_page (self);
  rs_start_page_show_problem (RS_START_PAGE (page), valid);
}

/* ---- Actions ---- */

static void
on_cancel (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWindow *self = data;

  if (self->workspace == NULL)
    {
      rs_window_reset (self, NULL);
      show_start_page (self);
      return;
    }
  self->is_unsaved |= self->loading != NULL;
  self->action_after_saving = NULL;
  rs_cancel_and_clear (self->saving != NULL   ? &self->saving
                       : self->naming != NULL ? &self->naming
                                              : &self->loading);
  rs_window_update (self);
}

static void
on_information (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWindow *self = data;
  GtkWindow *window =
      rs_info_window_new (rs_document_get_profile (rs_window_get_document (self)), self->path);

  gtk_window_set_transient_for (window, GTK_WINDOW (self));
  gtk_window_present (window);
}

static void
on_shortcuts (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  g_autoptr (GtkBuilder) builder = gtk_builder_new_from_resource (RS_RESOURCES "rs-shortcuts.ui");
  GtkWindow *window = GTK_WINDOW (gtk_builder_get_object (builder, "shortcuts"));

  gtk_window_set_transient_for (window, self);
  gtk_window_present (window);
}

static gboolean
on_drop (RsWindow *self, const GValue *value)
{
  for (GSList *link = g_value_get_boxed (value); link != NULL; link = link->next)
    if (g_file_peek_path (link->data) != NULL)
      rs_window_open (rs_window_find_room (self), g_file_peek_path (link->data));
  return TRUE;
}

static void
on_side_button (RsWindow *self, int n_press, double x, double y, GtkGestureSingle *gesture)
{
  gtk_widget_activate_action (
      GTK_WIDGET (self), gtk_gesture_single_get_button (gesture) == MOUSE_BACK ? "doc.back" : "doc.forward",
      NULL);
}

static void
add_controllers (RsWindow *self)
{
  GtkDropTarget *target = gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);

  g_signal_connect_swapped (target, "drop", G_CALLBACK (on_drop), self);
  gtk_widget_add_controller (GTK_WIDGET (self->stack), GTK_EVENT_CONTROLLER (target));
  gtk_widget_add_controller (GTK_WIDGET (self), rs_workspace_new_shortcuts ());
  for (guint button = MOUSE_BACK; button <= MOUSE_FORWARD; button++)
    {
      GtkEventController *click = g_object_new (GTK_TYPE_GESTURE_CLICK, "button", button, NULL);

      g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_side_button), self);
      gtk_widget_add_controller (GTK_WIDGET (self), click);
    }
}

/* ---- The object ---- */

/* In GTK 4.8, a popover that is open when its window goes keeps other windows from opening theirs. */
static void
rs_window_unmap (GtkWidget *widget)
{
  rs_close_popovers (widget);
  GTK_WIDGET_CLASS (rs_window_parent_class)->unmap (widget);
}

/* The start page is made only if nothing has taken its place by now. */
static void
rs_window_show (GtkWidget *widget)
{
  RsWindow *self = RS_WINDOW (widget);

  if (rs_window_is_vacant (self)
      && gtk_stack_get_visible_child (self->stack) != GTK_WIDGET (self->error_page))
    show_start_page (self);
  GTK_WIDGET_CLASS (rs_window_parent_class)->show (widget);
  /* Not before: Weston answers that with a size of nothing, and disconnects when GTK takes another. */
  if (g_settings_get_boolean (rs_settings_get (), "maximized"))
    gtk_window_maximize (GTK_WINDOW (self));
}

static gboolean
rs_window_close_request (GtkWindow *window)
{
  int width, height;

  if (rs_window_guard_close (RS_WINDOW (window)))
    return TRUE;
  gtk_window_get_default_size (window, &width, &height);
  rs_settings_set ("window-size", g_variant_new ("(ii)", width, height));
  rs_settings_set ("maximized", g_variant_new_boolean (gtk_window_is_maximized (window)));
  return GTK_WINDOW_CLASS (rs_window_parent_class)->close_request (window);
}

static void
rs_window_dispose (GObject *object)
{
  RsWindow *self = RS_WINDOW (object);

  end_work (self);
  if (self->workspace != NULL)
    remove_workspace (self);

  G_OBJECT_CLASS (rs_window_parent_class)->dispose (object);
}

static void
rs_window_realize (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (rs_window_parent_class)->realize (widget);
  if (G_OBJECT_TYPE (gtk_native_get_renderer (GTK_NATIVE (widget))) == GSK_TYPE_CAIRO_RENDERER)
    gtk_widget_add_css_class (widget, "software-rendered");
}

static void
rs_window_class_init (RsWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = rs_window_dispose;
  widget_class->realize = rs_window_realize;
  widget_class->show = rs_window_show;
  widget_class->unmap = rs_window_unmap;
  GTK_WINDOW_CLASS (klass)->close_request = rs_window_close_request;

  g_type_ensure (RS_TYPE_TIP_LAYER);
  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-window.ui");
  gtk_widget_class_bind_template_child (widget_class, RsWindow, header_bar);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, toasts);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, stack);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, workspace_bin);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, loading_page);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, progress);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, error_page);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, title_label);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, file_buttons);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, recording_buttons);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, run_again);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, save);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, details);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, elapsed);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, buffer_fill);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, open_button);
  gtk_widget_class_bind_template_child (widget_class, RsWindow, menu_button);
}

/* GTK 4.8 leaves the focus in a menu that has closed, where no key reaches the window. */
static void
on_menu_closed (RsWindow *self)
{
  if (self->workspace != NULL)
    rs_workspace_focus_page (self->workspace);
}

/* Menus are dear to build, so each waits until it is opened. */
static void
create_main_menu (GtkMenuButton *button, gpointer self)
{
  g_autoptr (GtkBuilder) builder = NULL;
  g_autoptr (GMenuModel) transforms = NULL;

  if (gtk_menu_button_get_menu_model (button) != NULL)
    return;
  builder = gtk_builder_new_from_resource (RS_RESOURCES "rs-main-menu.ui");
  transforms = rs_transform_menu_new ();
  g_menu_prepend_section (G_MENU (gtk_builder_get_object (builder, "stack_menu")), NULL, transforms);
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (gtk_builder_get_object (builder, "main_menu")));
  g_signal_connect_object (gtk_menu_button_get_popover (button), "closed", G_CALLBACK (on_menu_closed), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}

static void
rs_window_init (RsWindow *self)
{
  static const GActionEntry entries[] = {
    { "cancel", on_cancel },
    { "information", on_information },
    { "shortcuts", on_shortcuts },
  };
  int width, height;

  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_menu_button_set_create_popup_func (self->menu_button, create_main_menu, self, NULL);
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  rs_window_add_open_actions (self);
  rs_window_add_save_actions (self);
  rs_window_add_record_actions (self);
  rs_window_add_again_actions (self);
  rs_window_add_compare_actions (self);
  rs_window_add_copy_actions (self);
  add_controllers (self);

  g_settings_get (rs_settings_get (), "window-size", "(ii)", &width, &height);
  gtk_window_set_default_size (GTK_WINDOW (self), width, height);
  rs_window_update (self);
}
