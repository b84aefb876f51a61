#include "app/rs-past-runs.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "app/recording/rs-run-history.h"
#include "app/recording/rs-unsaved-recording.h"
#include "app/rs-window.h"
#include "app/widgets/rs-action-row.h"
#include "app/widgets/rs-settings.h"
#include "model/profile/rs-compared-runs.h"

#define MAX_LISTED_FILES 10
#define MAX_LISTED_DRAFTS 20

/* A listed file, and the side that it is on, if any. */
typedef struct
{
  char *path;
  GtkToggleButton *sides[2];
} Entry;

struct _RsPastRuns
{
  AdwBin parent_instance;

  GtkWidget *draft_group;
  GtkListBox *drafts;
  GtkWidget *recent_group;
  GtkListBox *recent;

  GArray *entries;
};

G_DEFINE_FINAL_TYPE (RsPastRuns, rs_past_runs, ADW_TYPE_BIN)

static GStrv
list_side (RsPastRuns *self, guint side)
{
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();

  for (guint i = 0; i < self->entries->len; i++)
    if (gtk_toggle_button_get_active (g_array_index (self->entries, Entry, i).sides[side]))
      g_strv_builder_add (paths, g_array_index (self->entries, Entry, i).path);
  return g_strv_builder_end (paths);
}

static void
update_compare (RsPastRuns *self)
{
  g_auto (GStrv) before = list_side (self, 0), after = list_side (self, 1);

  gtk_widget_action_set_enabled (GTK_WIDGET (self), "past.compare", before[0] != NULL && after[0] != NULL);
}

static void
on_side_toggled (RsPastRuns *self, GtkToggleButton *button)
{
  GtkWidget *other =
      gtk_widget_get_next_sibling (GTK_WIDGET (button)) ?: gtk_widget_get_prev_sibling (GTK_WIDGET (button));

  if (gtk_toggle_button_get_active (button))
    gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (other), FALSE);
  update_compare (self);
}

static void
on_compare (GtkWidget *widget, const char *action, GVariant *parameter)
{
  g_auto (GStrv) before = list_side (RS_PAST_RUNS (widget), 0), after = list_side (RS_PAST_RUNS (widget), 1);

  rs_window_compare_files (RS_WINDOW (gtk_widget_get_root (widget)), before, after);
}

static GtkWidget *
new_side_chooser (RsPastRuns *self, const char *path)
{
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "valign", GTK_ALIGN_CENTER, "css-classes",
                              (const char *[]){ "linked", "sides", NULL }, NULL);
  Entry entry = { g_strdup (path) };

  for (guint side = 0; side < G_N_ELEMENTS (entry.sides); side++)
    {
      entry.sides[side] = GTK_TOGGLE_BUTTON (gtk_toggle_button_new_with_label (_ (rs_side_names[side])));
      gtk_widget_set_tooltip_text (GTK_WIDGET (entry.sides[side]), _ ("Put It on This Side of a Comparison"));
      g_signal_connect_swapped (entry.sides[side], "toggled", G_CALLBACK (on_side_toggled), self);
      gtk_box_append (box, GTK_WIDGET (entry.sides[side]));
    }
  g_array_append_val (self->entries, entry);
  return GTK_WIDGET (box);
}

static GtkWidget *
new_remove_button (const char *path, gboolean is_draft)
{
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", is_draft ? "user-trash-symbolic" : "window-close-symbolic",
                    "tooltip-text", is_draft ? _ ("Discard") : _ ("Remove From the List"), "has-frame", FALSE,
                    "valign", GTK_ALIGN_CENTER, "action-target", g_variant_new_bytestring (path),
                    "action-name", is_draft ? "past.discard" : "past.forget", NULL);

  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  gtk_widget_get_tooltip_text (button), -1);
  return button;
}

static char *
describe_file (const char *path, const GStatBuf *file, const RsPastRun *run, gboolean is_draft)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (run->command ? run->start_s : file->st_mtime);
  g_autofree char *when = time != NULL ? g_date_time_format (time, "%x %X") : NULL;
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *place = g_filename_display_name (run->command != NULL ? path : folder);
  GString *text = g_string_new (when);

  g_string_append (text, " · ");
  if (run->n_runs > 1)
    g_string_append_printf (text, ngettext ("%u run of %s", "%u runs of %s", run->n_runs), run->n_runs,
                            rs_format_duration (run->elapsed_ns).text);
  else if (run->n_runs == 1)
    g_string_append (text, rs_format_duration (run->elapsed_ns).text);
  else
    g_string_append (text, rs_format_bytes ((double) file->st_size).text);
  if (!is_draft)
    g_string_append_printf (text, " · %s", place);
  return g_string_free (text, FALSE);
}

/* NULL if the file has gone. */
static GtkWidget *
new_row (RsPastRuns *self, GKeyFile *history, const char *path, gboolean is_draft)
{
  g_autofree char *name = g_filename_display_basename (path), *subtitle = NULL;
  g_auto (RsPastRun) run = { 0 };
  AdwActionRow *row;
  GStatBuf file;

  if (g_stat (path, &file) != 0)
    return NULL;
  rs_run_history_find (history, path, &run);
  subtitle = describe_file (path, &file, &run, is_draft);
  row = rs_action_row_new (run.command ?: name, subtitle);
  g_object_set (row, "action-target", g_variant_new_bytestring (path), "action-name", "win.open-path", NULL);
  adw_action_row_add_suffix (row, new_side_chooser (self, path));
  adw_action_row_add_suffix (row, new_remove_button (path, is_draft));
  return GTK_WIDGET (row);
}

static void
fill_list (RsPastRuns *self, GKeyFile *history, GStrv paths, gboolean are_drafts)
{
  GtkListBox *list = are_drafts ? self->drafts : self->recent;
  guint n_rows = 0;
  GtkWidget *row;

  while ((row = GTK_WIDGET (gtk_list_box_get_row_at_index (list, 0))) != NULL)
    gtk_list_box_remove (list, row);
  for (GStrv path = paths; *path != NULL && n_rows < (are_drafts ? MAX_LISTED_DRAFTS : MAX_LISTED_FILES);
       path++)
    if ((row = new_row (self, history, *path, are_drafts)) != NULL)
      {
        gtk_list_box_append (list, row);
        n_rows++;
      }
  gtk_widget_set_visible (are_drafts ? self->draft_group : self->recent_group, n_rows > 0);
}

static void
list_files (RsPastRuns *self)
{
  g_auto (GStrv) drafts = rs_list_unsaved_recordings ();
  g_auto (GStrv) recent = g_settings_get_strv (rs_settings_get (), "recent-files");
  g_autoptr (GKeyFile) history = rs_run_history_load ();

  g_array_set_size (self->entries, 0);
  fill_list (self, history, drafts, TRUE);
  fill_list (self, history, recent, FALSE);
  update_compare (self);
}

static void
on_remove_file (GtkWidget *widget, const char *action, GVariant *parameter)
{
  const char *path = g_variant_get_bytestring (parameter);
  RsUnsavedRecording *draft = g_str_equal (action, "past.discard") ? rs_unsaved_recording_claim (path) : NULL;

  g_clear_pointer (&draft, rs_unsaved_recording_discard);
  rs_settings_forget ("recent-files", path);
  rs_run_history_forget (path);
  list_files (RS_PAST_RUNS (widget));
}

static void
rs_past_runs_map (GtkWidget *widget)
{
  list_files (RS_PAST_RUNS (widget));
  GTK_WIDGET_CLASS (rs_past_runs_parent_class)->map (widget);
}

static void
rs_past_runs_finalize (GObject *object)
{
  g_array_unref (RS_PAST_RUNS (object)->entries);
  G_OBJECT_CLASS (rs_past_runs_parent_class)->finalize (object);
}

static void
rs_past_runs_class_init (RsPastRunsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = rs_past_runs_finalize;
  widget_class->map = rs_past_runs_map;

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-past-runs.ui");
  gtk_widget_class_bind_template_child (widget_class, RsPastRuns, draft_group);
  gtk_widget_class_bind_template_child (widget_class, RsPastRuns, drafts);
  gtk_widget_class_bind_template_child (widget_class, RsPastRuns, recent_group);
  gtk_widget_class_bind_template_child (widget_class, RsPastRuns, recent);
  gtk_widget_class_install_action (widget_class, "past.compare", NULL, on_compare);
  gtk_widget_class_install_action (widget_class, "past.discard", "ay", on_remove_file);
  gtk_widget_class_install_action (widget_class, "past.forget", "ay", on_remove_file);
}

static void
clear_entry (gpointer entry)
{
  g_free (((Entry *) entry)->path);
}

static void
rs_past_runs_init (RsPastRuns *self)
{
  self->entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_array_set_clear_func (self->entries, clear_entry);
  gtk_widget_init_template (GTK_WIDGET (self));
}
