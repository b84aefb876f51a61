#include "app/rs-export-window.h"

#include <glib/gi18n.h>

#include "app/document/rs-view.h"
#include "formats/gecko/rs-gecko.h"
#include "model/base/rs-units.h"

struct _RsExportWindow
{
  AdwWindow parent_instance;

  AdwComboRow *format;
  AdwActionRow *selection_row;
  GtkSwitch *only_selection;
  GtkSwitch *for_sharing;
  GtkLabel *losses;

  RsProfile *profile;
  RsWeight weight;
  gboolean has_filters;
  gboolean is_inverted;
  gboolean has_notes;
};

G_DEFINE_FINAL_TYPE (RsExportWindow, rs_export_window, ADW_TYPE_WINDOW)

static const struct
{
  RsFormat format;
  const char *suffix;
  const char *title;
} formats[] = {
  { RS_FORMAT_PROCESSED, ".json.gz", N_ ("Firefox Profiler") },
  { RS_FORMAT_GECKO, ".gecko.json.gz", N_ ("Raw Gecko Profile") },
  { RS_FORMAT_CAPTURE, ".ringside", N_ ("Ringside Capture") },
  { RS_FORMAT_CHROME, ".trace", N_ ("Chrome Trace Events") },
  { RS_FORMAT_PPROF, ".pprof.gz", N_ ("pprof") },
  { RS_FORMAT_FOLDED, ".folded", N_ ("Folded Stacks") },
  { RS_FORMAT_SVG, ".svg", N_ ("Flame Graph (SVG)") },
};

G_STATIC_ASSERT (G_N_ELEMENTS (formats) == RS_N_FORMATS);

static guint accepted_signal;

const char *
rs_format_get_suffix (RsFormat format)
{
  guint i = 0;

  while (formats[i].format != format)
    i++;
  return formats[i].suffix;
}

RsExportChoices
rs_export_window_get_choices (RsExportWindow *self)
{
  return (RsExportChoices){ formats[adw_combo_row_get_selected (self->format)].format,
                            gtk_switch_get_active (self->only_selection),
                            gtk_switch_get_active (self->for_sharing) };
}

/* Where the file will differ from the screen. */
static void
add_differences (RsExportWindow *self, RsFormat format, GStrvBuilder *sentences)
{
  gboolean keeps_view = format == RS_FORMAT_CAPTURE || rs_format_is_gecko (format);

  if (self->is_inverted && format != RS_FORMAT_SVG && format != RS_FORMAT_CAPTURE)
    g_strv_builder_add (sentences, keeps_view ? _ ("Other tools open it without the inversion.")
                                              : _ ("This format cannot be inverted."));
  if (rs_format_is_gecko (format) && self->weight != rs_profile_get_default_weight (self->profile)
      && !rs_gecko_can_show_weight (self->profile, self->weight))
    g_strv_builder_add (sentences, _ ("Other tools open it with another weight."));
}

static void
update_losses (RsExportWindow *self)
{
  RsExportChoices choices = rs_export_window_get_choices (self);
  g_auto (GStrv) losses = rs_format_list_losses (choices.format, self->profile);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) sentences = NULL;
  g_autofree char *text = NULL;

  if (choices.only_selection)
    add_differences (self, choices.format, builder);
  else if (self->has_filters)
    g_strv_builder_add (builder, _ ("Transforms and filters are applied only to the selection."));
  if (self->has_notes && choices.for_sharing)
    g_strv_builder_add (builder, _ ("Notes are private, so they are left out."));
  else if (self->has_notes && rs_format_holds_sums (choices.format) && self->profile->notes.rows.length == 0)
    g_strv_builder_add (builder, _ ("Notes are left out."));
  g_strv_builder_addv (builder, (const char **) losses);
  sentences = g_strv_builder_end (builder);
  text = g_strjoinv ("\n", sentences);
  gtk_label_set_text (self->losses,
                      *text != '\0' ? text : _ ("This format holds everything in the profile."));
}

static void
on_accept (GtkWidget *widget, const char *action, GVariant *parameter)
{
  g_signal_emit (widget, accepted_signal, 0);
  gtk_window_destroy (GTK_WINDOW (widget));
}

static void
rs_export_window_finalize (GObject *object)
{
  rs_profile_unref (RS_EXPORT_WINDOW (object)->profile);
  G_OBJECT_CLASS (rs_export_window_parent_class)->finalize (object);
}

static void
rs_export_window_class_init (RsExportWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = rs_export_window_finalize;

  accepted_signal = g_signal_new ("accepted", RS_TYPE_EXPORT_WINDOW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-export-window.ui");
  gtk_widget_class_bind_template_child (widget_class, RsExportWindow, format);
  gtk_widget_class_bind_template_child (widget_class, RsExportWindow, selection_row);
  gtk_widget_class_bind_template_child (widget_class, RsExportWindow, only_selection);
  gtk_widget_class_bind_template_child (widget_class, RsExportWindow, for_sharing);
  gtk_widget_class_bind_template_child (widget_class, RsExportWindow, losses);
  gtk_widget_class_install_action (widget_class, "export.accept", NULL, on_accept);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void
rs_export_window_init (RsExportWindow *self)
{
  g_autoptr (GtkStringList) titles = gtk_string_list_new (NULL);

  gtk_widget_init_template (GTK_WIDGET (self));
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    gtk_string_list_append (titles, _ (formats[i].title));
  adw_combo_row_set_model (self->format, G_LIST_MODEL (titles));
}

GtkWindow *
rs_export_window_new (RsDocument *document)
{
  RsExportWindow *self = g_object_new (RS_TYPE_EXPORT_WINDOW, NULL);
  RsScope scope = rs_document_get_scope (document);
  g_autofree char *selection =
      g_strdup_printf (ngettext ("%s of %u thread", "%s of %u threads", scope.n_threads),
                       rs_format_duration (scope.range.end_ns - scope.range.start_ns).text, scope.n_threads);
  guint n_transforms;

  rs_document_get_transforms (document, &n_transforms);
  self->weight = scope.weight;
  self->has_filters =
      n_transforms > 0 || rs_document_get_frames (document) != RS_FRAMES_MIXED
      || (rs_document_get_search_filters (document) && *rs_document_get_search (document) != '\0');
  self->is_inverted = rs_document_get_inverted (document);
  self->has_notes = rs_document_get_notes (document)->n_notes > 0;
  self->profile = rs_profile_ref (rs_profile_get_source (rs_document_get_profile (document)));
  adw_action_row_set_subtitle (self->selection_row, selection);
  g_signal_connect_object (self->format, "notify::selected", G_CALLBACK (update_losses), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->only_selection, "notify::active", G_CALLBACK (update_losses), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->for_sharing, "notify::active", G_CALLBACK (update_losses), self,
                           G_CONNECT_SWAPPED);
  update_losses (self);
  return GTK_WINDOW (self);
}
