#include "app/recording/rs-target-picker.h"

#include <glib/gi18n.h>

#include "app/document/rs-view.h"
#include "app/recording/rs-run-config.h"
#include "app/widgets/rs-action-row.h"
#include "collector/host/rs-permission-hint.h"
#include "model/base/rs-units.h"

#define MAX_ROWS 60

typedef struct
{
  char *name;
  char *command;
  GIcon *icon;
  int pid;
  gint64 cpu_ns;
} Target;

struct _RsTargetPicker
{
  AdwWindow parent_instance;

  GtkEditable *search;
  GtkListBox *list;
  GtkLabel *placeholder;
  GArray *targets;
};

G_DEFINE_FINAL_TYPE (RsTargetPicker, rs_target_picker, ADW_TYPE_WINDOW)

static guint picked_signal;

/* It goes by the settings and tries nothing, since a Flatpak's sandbox forbids what its host allows. */
const char *
rs_describe_abilities (void)
{
  int scope = rs_read_ptrace_scope (), paranoid = rs_read_perf_paranoid ();
  g_autofree char *text = NULL;

  if (geteuid () == 0 || scope == 0)
    return _ ("Record a command, an application, or a process that is already running.");
  if (paranoid <= RS_PERF_PARANOID_FOR_USER_CODE)
    text =
        g_strdup_printf (_ ("Record a command or an application. A process that is already running can be "
                            "recorded too, but the stacks of its waits need kernel.yama.ptrace_scope at 0, "
                            "and it is %d."),
                         scope);
  else
    text =
        g_strdup_printf (_ ("Record a command or an application. A process that is already running needs "
                            "kernel.yama.ptrace_scope at 0 (it is %d), or, without the stacks of its waits, "
                            "kernel.perf_event_paranoid at 2 (it is %d)."),
                         scope, paranoid);
  return g_intern_string (text);
}

/* ---- Listing ---- */

static void
clear_target (gpointer data)
{
  Target *target = data;

  g_free (target->name);
  g_free (target->command);
  g_clear_object (&target->icon);
}

static void
add_target (GArray *targets, GVariant *row)
{
  g_auto (GStrv) words = NULL;
  g_autofree char *icon = NULL;
  Target target = { 0 };

  g_variant_get (row, RS_TARGET_FORMAT, &target.name, &words, &icon, &target.pid, &target.cpu_ns);
  target.command = target.pid != 0 ? g_strjoinv (" ", words) : rs_join_command ((const char *const *) words);
  target.icon = *icon != '\0' ? g_icon_new_for_string (icon, NULL) : NULL;
  g_array_append_val (targets, target);
}

static void
list_targets (RsTargetPicker *self, RsTargets kind)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) list = rs_list_targets (kind, &error);

  if (list == NULL)
    {
      g_autofree char *text = g_strdup_printf (_ ("Cannot ask the host: %s"), error->message);

      gtk_label_set_text (self->placeholder, text);
      return;
    }
  for (gsize i = 0; i < g_variant_n_children (list); i++)
    {
      g_autoptr (GVariant) row = g_variant_get_child_value (list, i);

      add_target (self->targets, row);
    }
}

/* The busiest first, then by name. */
static int
compare_targets (gconstpointer a, gconstpointer b)
{
  const Target *first = a, *second = b;

  if (first->cpu_ns != second->cpu_ns)
    return first->cpu_ns < second->cpu_ns ? 1 : -1;
  return g_utf8_collate (first->name, second->name);
}

/* ---- The window ---- */

static GtkWidget *
new_row (const Target *target)
{
  AdwActionRow *row = rs_action_row_new (target->name, target->command);

  if (target->pid != 0)
    {
      g_autofree char *figures = g_strdup_printf (_ ("Process %d\n%s of CPU time"), target->pid,
                                                  rs_format_duration (target->cpu_ns).text);

      adw_action_row_add_suffix (
          row, g_object_new (GTK_TYPE_LABEL, "label", figures, "justify", GTK_JUSTIFY_RIGHT, "css-classes",
                             (const char *[]){ "caption", "dim-label", "numeric", NULL }, NULL));
    }
  else
    adw_action_row_add_prefix (row,
                               g_object_new (GTK_TYPE_IMAGE, "gicon", target->icon, "pixel-size", 32, NULL));
  g_object_set_data (G_OBJECT (row), "target", (gpointer) target);
  return GTK_WIDGET (row);
}

static void
fill (RsTargetPicker *self)
{
  g_autofree char *search = g_utf8_casefold (gtk_editable_get_text (self->search), -1);
  GtkListBoxRow *row;
  guint n_rows = 0;

  while ((row = gtk_list_box_get_row_at_index (self->list, 0)) != NULL)
    gtk_list_box_remove (self->list, GTK_WIDGET (row));
  for (guint i = 0; i < self->targets->len && n_rows < MAX_ROWS; i++)
    {
      const Target *target = &g_array_index (self->targets, Target, i);
      g_autofree char *text = g_strdup_printf ("%s %s %.0d", target->name, target->command, target->pid);
      g_autofree char *folded = g_utf8_casefold (text, -1);

      if (strstr (folded, search) != NULL)
        gtk_list_box_insert (self->list, new_row (target), n_rows++);
    }
}

static void
on_row_activated (RsTargetPicker *self, GtkListBoxRow *row)
{
  const Target *target = g_object_get_data (G_OBJECT (row), "target");

  g_signal_emit (self, picked_signal, 0, target->name, target->command, target->pid);
  gtk_window_destroy (GTK_WINDOW (self));
}

static void
on_search_activated (RsTargetPicker *self)
{
  fill (self);
  if (gtk_list_box_get_row_at_index (self->list, 0) != NULL)
    on_row_activated (self, gtk_list_box_get_row_at_index (self->list, 0));
}

static void
rs_target_picker_finalize (GObject *object)
{
  g_array_unref (RS_TARGET_PICKER (object)->targets);
  G_OBJECT_CLASS (rs_target_picker_parent_class)->finalize (object);
}

static void
rs_target_picker_class_init (RsTargetPickerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = rs_target_picker_finalize;

  picked_signal = g_signal_new ("picked", RS_TYPE_TARGET_PICKER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 3, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_INT);

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-target-picker.ui");
  gtk_widget_class_bind_template_child (widget_class, RsTargetPicker, search);
  gtk_widget_class_bind_template_child (widget_class, RsTargetPicker, list);
  gtk_widget_class_bind_template_child (widget_class, RsTargetPicker, placeholder);
  gtk_widget_class_bind_template_callback (widget_class, fill);
  gtk_widget_class_bind_template_callback (widget_class, on_row_activated);
  gtk_widget_class_bind_template_callback (widget_class, on_search_activated);
  gtk_widget_class_bind_template_callback (widget_class, gtk_window_close);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void
rs_target_picker_init (RsTargetPicker *self)
{
  self->targets = g_array_new (FALSE, FALSE, sizeof (Target));
  g_array_set_clear_func (self->targets, clear_target);
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWindow *
rs_target_picker_new (RsTargets targets)
{
  RsTargetPicker *self = g_object_new (
      RS_TYPE_TARGET_PICKER, "title",
      targets == RS_TARGETS_PROCESSES ? _ ("Record a Running Process") : _ ("Choose an Application"), NULL);

  list_targets (self, targets);
  g_array_sort (self->targets, compare_targets);
  fill (self);
  gtk_window_set_focus (GTK_WINDOW (self), GTK_WIDGET (self->search));
  return GTK_WINDOW (self);
}
