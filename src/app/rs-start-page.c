#include "app/rs-start-page.h"

#include <glib/gi18n.h>

#include "app/document/rs-selection-menu.h"
#include "app/recording/rs-target-picker.h"
#include "app/rs-past-runs.h"
#include "app/rs-window.h"
#include "app/widgets/rs-settings.h"

struct _RsStartPage
{
  AdwBin parent_instance;

  GtkEditable *command;
  GtkMenuButton *history;
  GtkSpinButton *repeats;
  GtkLabel *problem;
  GtkLabel *abilities;
  GtkEditable *folder;
  GtkEditable *environment;
  GtkEditable *rate;
  GtkEditable *delay;
  GtkEditable *duration;
  GtkEditable *host;
  GtkEditable *options;
  GtkSwitch *trace_calls;
  GtkSwitch *allocations;
  GtkSwitch *syscalls;

  int history_position; /* -1 for what is being typed. */
};

G_DEFINE_FINAL_TYPE (RsStartPage, rs_start_page, ADW_TYPE_BIN)

static RsWindow *
get_window (RsStartPage *self)
{
  return RS_WINDOW (gtk_widget_get_root (GTK_WIDGET (self)));
}

/* ---- Recording ---- */

static GStrv
split_words (GtkEditable *field, GError **error)
{
  const char *text = gtk_editable_get_text (field);
  GStrv words = NULL;

  if (text[strspn (text, " \t")] == '\0')
    return g_new0 (char *, 1);
  g_shell_parse_argv (text, NULL, &words, error);
  return words;
}

static gboolean
add_surroundings (RsStartPage *self, RsRunConfig *plan, GError **error)
{
  const char *folder = gtk_editable_get_text (self->folder);
  g_autoptr (GFile) file = g_file_parse_name (folder);

  if (*folder != '\0')
    plan->folder = g_file_get_path (file);
  if (*folder != '\0' && (plan->folder == NULL || !g_file_test (plan->folder, G_FILE_TEST_IS_DIR)))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_DIRECTORY, _ ("The working folder “%s” does not exist"),
                   folder);
      return FALSE;
    }

  plan->environment = split_words (self->environment, error);
  for (GStrv setting = plan->environment; setting != NULL && *setting != NULL; setting++)
    if (**setting == '=' || strchr (*setting, '=') == NULL)
      {
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                     _ ("“%s” in the environment is not NAME=VALUE"), *setting);
        return FALSE;
      }
  return plan->environment != NULL;
}

static void
add_option (GStrvBuilder *builder, const char *option, GtkEditable *field)
{
  if (*gtk_editable_get_text (field) != '\0')
    g_strv_builder_add_many (builder, option, gtk_editable_get_text (field), NULL);
}

/* @target is a command after its options and "--", or an option that names a process. */
static RsRunConfig *
make_plan (RsStartPage *self, const char *const *target, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) options = split_words (self->options, error), words = NULL;
  g_autoptr (RsRunConfig) plan = NULL;

  if (options == NULL)
    return NULL;
  g_strv_builder_add (builder, "run");
  g_strv_builder_addv (builder, (const char **) options);
  add_option (builder, "--rate", self->rate);
  add_option (builder, "--delay", self->delay);
  add_option (builder, "--duration", self->duration);
  add_option (builder, "--ssh", self->host);
  if (gtk_switch_get_active (self->syscalls))
    g_strv_builder_add (builder, "--syscalls");
  if (gtk_switch_get_active (self->trace_calls))
    g_strv_builder_add (builder, "--trace-calls");
  if (gtk_switch_get_active (self->allocations))
    g_strv_builder_add (builder, "--allocations");
  g_strv_builder_addv (builder, (const char **) target);
  words = g_strv_builder_end (builder);

  plan = rs_run_config_new ((const char *const *) words, FALSE, error);
  return plan != NULL && add_surroundings (self, plan, error) ? g_steal_pointer (&plan) : NULL;
}

void
rs_start_page_show_problem (RsStartPage *self, const char *problem)
{
  gtk_label_set_text (self->problem, problem ?: "");
  gtk_widget_set_visible (GTK_WIDGET (self->problem), problem != NULL);
}

static void
record (RsStartPage *self, const char *const *target, const char *title)
{
  g_autoptr (GError) error = NULL;
  RsRunConfig *plan = make_plan (self, target, &error);

  rs_start_page_show_problem (self, plan == NULL ? error->message : NULL);
  if (plan == NULL)
    return;
  if (title != NULL)
    {
      g_free (plan->title);
      plan->title = g_strdup (title);
    }
  rs_window_record (get_window (self), plan);
}

static void
on_record (RsStartPage *self)
{
  g_autofree char *line = g_strstrip (g_strdup (gtk_editable_get_text (self->command)));
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) command = rs_split_command (line, &error), target = NULL;
  g_autofree char *repeats = NULL;

  if (command == NULL)
    {
      rs_start_page_show_problem (self, *line == '\0'
                                            ? _ ("Type a command, or choose an application or a process.")
                                            : error->message);
      gtk_widget_grab_focus (GTK_WIDGET (self->command));
      return;
    }
  gtk_spin_button_update (self->repeats);
  repeats = g_strdup_printf ("--repeat=%d", gtk_spin_button_get_value_as_int (self->repeats));
  if (gtk_spin_button_get_value_as_int (self->repeats) > 1)
    g_strv_builder_add (builder, repeats);
  g_strv_builder_add (builder, "--");
  g_strv_builder_addv (builder, (const char **) command);
  target = g_strv_builder_end (builder);
  record (self, (const char *const *) target, NULL);
}

static void
set_command (RsStartPage *self, const char *line)
{
  gtk_editable_set_text (self->command, line);
  gtk_widget_grab_focus (GTK_WIDGET (self->command));
  gtk_editable_set_position (self->command, -1);
}

static void
on_target_picked (RsStartPage *self, const char *name, const char *command, int pid)
{
  g_autofree char *option = g_strdup_printf ("--pid=%d", pid);

  if (pid != 0)
    record (self, (const char *[]){ option, NULL }, name);
  else
    set_command (self, command);
}

static void
on_pick (GtkWidget *widget, const char *action, GVariant *parameter)
{
  GtkWindow *picker = rs_target_picker_new (
      g_str_equal (action, "start.pick-process") ? RS_TARGETS_PROCESSES : RS_TARGETS_APPLICATIONS);

  g_signal_connect_object (picker, "picked", G_CALLBACK (on_target_picked), widget, G_CONNECT_SWAPPED);
  gtk_window_set_transient_for (picker, GTK_WINDOW (gtk_widget_get_root (widget)));
  gtk_window_present (picker);
}

static void
on_folder_chosen (RsWindow *window, const char *path, GObject *chooser)
{
  g_autofree char *name = g_filename_display_name (path);

  gtk_editable_set_text (g_object_get_data (chooser, "field"), name);
}

static void
on_choose_folder (RsStartPage *self)
{
  g_object_set_data (rs_window_choose_file (get_window (self), _ ("Choose the Working Folder"),
                                            GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, NULL, on_folder_chosen),
                     "field", self->folder);
}

/* ---- Earlier commands ---- */

static void
on_use_command (GtkWidget *widget, const char *action, GVariant *parameter)
{
  set_command (RS_START_PAGE (widget), g_variant_get_string (parameter, NULL));
}

static gboolean
on_command_key (RsStartPage *self, guint keyval)
{
  g_auto (GStrv) commands = g_settings_get_strv (rs_settings_get (), "recent-commands");
  int position = self->history_position + (keyval == GDK_KEY_Up ? 1 : -1);

  if ((keyval != GDK_KEY_Up && keyval != GDK_KEY_Down) || position < -1)
    return FALSE;
  if (position < (int) g_strv_length (commands))
    {
      self->history_position = position;
      set_command (self, position >= 0 ? commands[position] : "");
    }
  return TRUE;
}

static void
list_commands (RsStartPage *self)
{
  g_auto (GStrv) commands = g_settings_get_strv (rs_settings_get (), "recent-commands");
  g_autoptr (GMenu) menu = g_menu_new ();

  for (GStrv command = commands; *command != NULL; command++)
    rs_menu_add_text (menu, *command, "start.use-command", g_variant_new_string (*command));
  gtk_menu_button_set_menu_model (self->history, G_MENU_MODEL (menu));
  gtk_widget_set_visible (GTK_WIDGET (self->history), commands[0] != NULL);
  self->history_position = -1;
}

/* ---- The object ---- */

static void
rs_start_page_map (GtkWidget *widget)
{
  RsStartPage *self = RS_START_PAGE (widget);

  list_commands (self);
  GTK_WIDGET_CLASS (rs_start_page_parent_class)->map (widget);
  gtk_widget_grab_focus (GTK_WIDGET (self->command));
}

static void
rs_start_page_class_init (RsStartPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->map = rs_start_page_map;

  g_type_ensure (RS_TYPE_PAST_RUNS);
  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-start-page.ui");
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, command);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, history);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, problem);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, abilities);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, folder);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, environment);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, host);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, rate);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, delay);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, duration);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, syscalls);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, options);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, trace_calls);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, allocations);
  gtk_widget_class_bind_template_child (widget_class, RsStartPage, repeats);
  gtk_widget_class_bind_template_callback (widget_class, on_record);
  gtk_widget_class_bind_template_callback (widget_class, on_choose_folder);
  gtk_widget_class_bind_template_callback (widget_class, on_command_key);
  gtk_widget_class_install_action (widget_class, "start.pick-application", NULL, on_pick);
  gtk_widget_class_install_action (widget_class, "start.pick-process", NULL, on_pick);
  gtk_widget_class_install_action (widget_class, "start.use-command", "s", on_use_command);
}

static void
rs_start_page_init (RsStartPage *self)
{
  g_autofree char *folder = g_get_current_dir ();
  g_autofree char *name = g_filename_to_utf8 (folder, -1, NULL, NULL, NULL);

  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_editable_set_text (self->folder, name ?: "");
  gtk_label_set_text (self->abilities, rs_describe_abilities ());
}
