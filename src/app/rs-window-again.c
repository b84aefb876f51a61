/* Running the program of a window again, once or several times. */
#include "app/rs-window-private.h"

#include <glib/gi18n.h>

#include "app/recording/rs-noted-launch.h"
#include "collector/arch/rs-call-sites.h"
#include "collector/options/rs-record-options.h"

#define SUGGESTED_REPEATS 5
#define COMMAND_HEIGHT 240
#define REPEATS_KEY "rs-repeats"

const RsRunConfig *
rs_window_get_next_plan (RsWindow *self)
{
  return self->workspace != NULL ? self->plan ?: self->noted_plan : NULL;
}

/* The run that is shown stays on the start page if it is unsaved, and keeps its file if it has one. Takes
 * @plan. */
static void
run_again (RsWindow *self, RsRunConfig *plan, gboolean keeps_view)
{
  g_autofree char *view = keeps_view ? rs_workspace_dup_view (self->workspace, RS_KEEP_FOR_NEXT_RUN) : NULL;
  g_autoptr (RsProfile) previous = rs_profile_ref (rs_document_get_profile (rs_window_get_document (self)));

  g_clear_pointer (&plan->output, g_free);
  rs_window_record (self, plan);
  if (self->workspace == NULL)
    return;
  self->previous_run = g_steal_pointer (&previous);
  self->kept_view = rs_kept_view_new (view);
  if (self->kept_view != NULL)
    rs_workspace_suggest_page (self->workspace, rs_kept_view_get_page (self->kept_view));
}

static void
add_fact (GtkBox *box, const char *label, const char *untrusted)
{
  g_autofree char *text = rs_reveal_hidden_characters (untrusted);

  gtk_box_append (box, g_object_new (GTK_TYPE_LABEL, "label", label, "xalign", 0.0f, "css-classes",
                                     (const char *[]){ "dim-label", "caption", NULL }, NULL));
  gtk_box_append (box, g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 0.0f, "wrap", TRUE, "wrap-mode",
                                     PANGO_WRAP_WORD_CHAR, "margin-bottom", 6, "css-classes",
                                     (const char *[]){ "monospace", NULL }, NULL));
}

/* Nothing is cut short, and a scroll bar shows that there is more. */
static GtkWidget *
new_plan_view (const RsRunConfig *plan)
{
  GtkBox *box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 2));
  g_autofree char *command = rs_join_command ((const char *const *) plan->command);
  g_autofree char *options = g_strjoinv (" ", plan->options), *here = g_get_current_dir ();

  add_fact (box, _ ("Command"), command);
  add_fact (box, _ ("Working Folder"), plan->folder ?: here);
  if (*options != '\0')
    add_fact (box, _ ("Options"), options);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", box, "hscrollbar-policy", GTK_POLICY_NEVER,
                       "overlay-scrolling", FALSE, "propagate-natural-height", TRUE, "max-content-height",
                       COMMAND_HEIGHT, NULL);
}

static void
on_response (RsWindow *self, const char *response, GtkWindow *dialog)
{
  GtkSpinButton *repeats = g_object_get_data (G_OBJECT (dialog), REPEATS_KEY);
  RsRunConfig *plan;

  /* The dialog may outlive the window, and GTK 4.8 would leave it pointing there. */
  gtk_window_set_transient_for (dialog, NULL);
  if (!g_str_equal (response, "run") || rs_window_get_next_plan (self) == NULL
      || rs_window_is_recording (self))
    return;
  gtk_spin_button_update (repeats);
  plan = rs_run_config_copy (rs_window_get_next_plan (self));
  plan->repeats = gtk_spin_button_get_value_as_int (repeats);
  run_again (self, plan, TRUE);
}

static void
ask (RsWindow *self, int repeats)
{
  const RsRunConfig *plan = rs_window_get_next_plan (self);
  gboolean is_trusted = plan == self->plan;
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      GTK_WINDOW (self), is_trusted ? _ ("Run Several Times") : _ ("Run This Command?"),
      is_trusted ? _ ("The runs make one profile, and show how much the time varies.")
                 : _ ("It comes from the file. Run it only if you trust it.")));
  GtkBox *content = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 6));
  GtkBox *row = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12));
  GtkWidget *spin = gtk_spin_button_new_with_range (1, plan->keeps_last ? 1 : RS_MAX_REPEATS, 1);

  gtk_spin_button_set_value (GTK_SPIN_BUTTON (spin), repeats);
  gtk_box_append (row, g_object_new (GTK_TYPE_LABEL, "label", _ ("R_uns"), "use-underline", TRUE,
                                     "mnemonic-widget", spin, "hexpand", TRUE, "xalign", 0.0f, NULL));
  gtk_box_append (row, spin);
  gtk_box_append (content, new_plan_view (plan));
  gtk_box_append (content, GTK_WIDGET (row));
  adw_message_dialog_set_extra_child (dialog, GTK_WIDGET (content));
  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), "run", _ ("_Run"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "run", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, is_trusted ? "run" : "cancel");
  adw_message_dialog_set_close_response (dialog, "cancel");
  g_object_set_data (G_OBJECT (dialog), REPEATS_KEY, spin);
  g_signal_connect_object (dialog, "response", G_CALLBACK (on_response), self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
on_run_again (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWindow *self = data;

  if (rs_window_guard_unsaved (self, "win.run-again"))
    return;
  if (self->plan != NULL)
    run_again (self, rs_run_config_copy (self->plan), TRUE);
  else
    ask (self, self->noted_plan->repeats);
}

static void
on_run_several (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  int repeats = rs_window_get_next_plan (self)->repeats;

  if (!rs_window_guard_unsaved (self, "win.run-several"))
    ask (self, repeats > 1 ? repeats : SUGGESTED_REPEATS);
}

/* A program's own function needs a build for tracing. One of a library is traced where it is imported. */
static gboolean
needs_rebuild (const RsCallPaths *paths, RsFuncIndex index)
{
  RsFunc func = rs_call_paths_get_func (paths, index);
  const char *path = rs_profile_get_string (
      paths->profile, func.lib != RS_NONE ? paths->profile->libs.path[func.lib] : RS_EMPTY_STRING);
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  RsModule *module = *path == '/' && strstr (strrchr (path, '/'), ".so") == NULL
                             && !(func.flags & (RS_FUNC_JS | RS_FUNC_LABEL))
                         ? rs_module_cache_open (modules, path)
                         : NULL;

  return module != NULL && rs_find_instrumentation (module) == 0;
}

static void
on_trace_selection (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWindow *self = data;
  RsDocument *document = rs_window_get_document (self);
  g_autoptr (GStrvBuilder) options = g_strv_builder_new ();
  RsFuncIndex func = rs_document_get_selection (document).func;
  g_autofree char *name =
      func != RS_NONE ? g_strdup (rs_call_paths_get_func_name (rs_document_get_paths (document), func))
                      : NULL;
  RsRunConfig *plan;

  if (name == NULL)
    {
      rs_window_say (self, _ ("Select the function to trace first"));
      return;
    }
  if (!self->plan->is_elsewhere && needs_rebuild (rs_document_get_paths (document), func))
    {
      rs_window_complain (self, _ ("The Program Needs a Rebuild"),
                          _ ("Its own functions can be traced once it is built with one of these:\n\n"
                             "-fpatchable-function-entry=5\n-pg\n-finstrument-functions"));
      return;
    }
  if (rs_window_guard_unsaved (self, "win.trace-selection"))
    return;
  plan = rs_run_config_copy (self->plan);
  g_strv_builder_addv (options, (const char **) plan->options);
  g_strv_builder_add_many (options, "--trace-filter", name, "--args", name, NULL);
  g_strfreev (plan->options);
  plan->options = g_strv_builder_end (options);
  run_again (self, plan, FALSE);
}

void
rs_window_add_again_actions (RsWindow *self)
{
  static const GActionEntry entries[] = {
    { "run-again", on_run_again },
    { "run-several", on_run_several },
    { "trace-selection", on_trace_selection },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
}
