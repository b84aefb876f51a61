#include "app/stacks/rs-filter-bar.h"

#include <glib/gi18n.h>

#include "app/document/rs-selection-menu.h"
#include "app/stacks/rs-stack-row.h"
#include "app/stacks/rs-weight-chooser.h"
#include "model/base/rs-units.h"
#include "model/markers/rs-marker-text.h"

struct _RsFilterBar
{
  RsView parent_instance;

  GtkWidget *weights;
  GtkWidget *invert;
  GtkWidget *frames;
  GtkButton *mixed_frames;
  GtkWidget *all_frames;
  GtkWidget *script_frames;
  GtkWidget *native_frames;
  GtkWidget *chip_row;
  GtkBox *chips;
  GtkAdjustment *chip_scroll;
  GtkLabel *total;

  RsPageFlags flags;
  gboolean chips_are_stale;
  guint scroll_source;
};

G_DEFINE_FINAL_TYPE (RsFilterBar, rs_filter_bar, RS_TYPE_VIEW)

static void
update_visibility (RsFilterBar *self)
{
  gtk_widget_set_visible (self->weights, self->flags & RS_PAGE_WEIGHT);
  gtk_widget_set_visible (GTK_WIDGET (self->total), self->flags & RS_PAGE_WEIGHT);
  gtk_widget_set_visible (self->invert, self->flags & RS_PAGE_INVERT);
  gtk_widget_set_visible (self->frames, self->flags & RS_PAGE_FRAMES);
}

static void
update_choices (RsFilterBar *self, const RsProfile *profile)
{
  gboolean has_interpreter = rs_profile_has_funcs (profile, RS_FUNC_INTERPRETER);
  gboolean has_scripts = has_interpreter || rs_profile_has_funcs (profile, RS_FUNC_JS);

  gtk_widget_set_visible (self->script_frames, has_scripts);
  gtk_widget_set_visible (self->native_frames, has_scripts);
  gtk_button_set_label (self->mixed_frames, has_interpreter ? _ ("Mixed") : _ ("All Frames"));
  gtk_widget_set_visible (self->all_frames, has_interpreter);
  update_visibility (self);
}

static GtkWidget *
new_chip (const char *text, guint position)
{
  GtkWidget *content = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 4);
  GtkWidget *chip = g_object_new (GTK_TYPE_BUTTON, "child", content, "focus-on-click", FALSE, NULL);
  g_autofree char *purpose = g_strdup_printf (_ ("Remove “%s”"), text);

  gtk_box_append (GTK_BOX (content), g_object_new (GTK_TYPE_LABEL, "label", text, "ellipsize",
                                                   PANGO_ELLIPSIZE_END, "max-width-chars", 40, NULL));
  gtk_box_append (GTK_BOX (content), gtk_image_new_from_icon_name ("window-close-symbolic"));
  gtk_widget_add_css_class (chip, "chip");
  gtk_widget_set_tooltip_text (chip, purpose);
  gtk_accessible_update_property (GTK_ACCESSIBLE (chip), GTK_ACCESSIBLE_PROPERTY_LABEL, purpose, -1);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (chip), "i", position);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (chip), "doc.remove-transform");
  return chip;
}

static void
update_chips (RsFilterBar *self, RsDocument *document)
{
  guint n_transforms;
  const RsTransform *transforms = rs_document_get_transforms (document, &n_transforms);

  rs_box_remove_all (self->chips);
  gtk_widget_set_visible (self->chip_row, n_transforms > 0);
  for (guint i = 0; i < n_transforms; i++)
    {
      g_autofree char *text = rs_transform_dup_label (&transforms[i], rs_document_get_paths (document));

      gtk_box_append (self->chips, new_chip (text, i));
    }
}

static gboolean
show_newest_chip (gpointer data)
{
  RsFilterBar *self = data;

  self->scroll_source = 0;
  gtk_adjustment_set_value (self->chip_scroll, gtk_adjustment_get_upper (self->chip_scroll));
  return G_SOURCE_REMOVE;
}

/* This comes during layout, which would not place the chips again. */
static void
on_chips_resized (RsFilterBar *self)
{
  if (self->scroll_source == 0)
    self->scroll_source = g_idle_add (show_newest_chip, self);
}

/* What the percentages of the page are shares of. */
static void
update_total (RsFilterBar *self, RsDocument *document)
{
  RsCallTree *tree = rs_document_get_tree (document);
  RsScope scope = rs_document_get_scope (document);
  g_autofree char *threads = NULL, *text = NULL;

  if (tree == NULL || scope.n_threads == 0
      || rs_scope_get_comparison (&scope, rs_document_get_profile (document)) != NULL)
    {
      gtk_label_set_text (self->total, "");
      return;
    }
  threads = scope.n_threads == 1
                ? g_strdup (rs_profile_get_thread_name (rs_document_get_profile (document), scope.threads[0]))
                : g_strdup_printf (ngettext ("%u thread", "%u threads", scope.n_threads), scope.n_threads);
  /* Translators: as in “100% = 1.30 s in 4 threads”. */
  text =
      g_strdup_printf (rs_call_tree_get_weights (tree)->idle > 0 ? _ ("100%% = %s in %s, without idle stacks")
                                                                 : _ ("100%% = %s in %s"),
                       rs_format_weight (rs_call_tree_get_node (tree, RS_NODE_TOP).total,
                                         rs_call_tree_get_weights (tree)->unit)
                           .text,
                       threads);
  gtk_label_set_text (self->total, text);
}

static void
rs_filter_bar_changed (RsView *view, RsChange changes)
{
  RsFilterBar *self = RS_FILTER_BAR (view);
  RsDocument *document = rs_view_get_document (self);

  if (changes & (RS_CHANGE_PROFILE | RS_CHANGE_WEIGHT))
    rs_weight_chooser_update (RS_WEIGHT_CHOOSER (self->weights), rs_document_get_profile (document),
                              rs_document_get_weight (document));
  if (changes & RS_CHANGE_PROFILE)
    update_choices (self, rs_document_get_profile (document));
  if ((changes & RS_CHANGE_FILTER) || (self->chips_are_stale && (changes & RS_CHANGE_TREE)))
    update_chips (self, document);
  if (changes & RS_CHANGE_TREE)
    update_total (self, document);

  /* The chips' names come from paths that are still to be made. */
  if (changes & (RS_CHANGE_FILTER | RS_CHANGE_PROFILE))
    self->chips_are_stale = TRUE;
  if (!rs_document_is_computing (document))
    self->chips_are_stale = FALSE;
}

static void
rs_filter_bar_dispose (GObject *object)
{
  G_OBJECT_CLASS (rs_filter_bar_parent_class)->dispose (object);
  g_clear_handle_id (&RS_FILTER_BAR (object)->scroll_source, g_source_remove);
}

static void
rs_filter_bar_class_init (RsFilterBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = rs_filter_bar_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_filter_bar_changed;

  g_type_ensure (RS_TYPE_WEIGHT_CHOOSER);
  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-filter-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, weights);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, invert);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, frames);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, mixed_frames);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, all_frames);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, script_frames);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, native_frames);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, chip_row);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, chips);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, total);
  gtk_widget_class_bind_template_child (widget_class, RsFilterBar, chip_scroll);
  gtk_widget_class_bind_template_callback (widget_class, on_chips_resized);
}

static void
rs_filter_bar_init (RsFilterBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
rs_filter_bar_set_narrow (RsFilterBar *self, gboolean narrow)
{
  RsDocument *document = rs_view_get_document (self);

  if (rs_weight_chooser_set_narrow (RS_WEIGHT_CHOOSER (self->weights), narrow))
    rs_weight_chooser_update (RS_WEIGHT_CHOOSER (self->weights), rs_document_get_profile (document),
                              rs_document_get_weight (document));
}

void
rs_filter_bar_set_flags (RsFilterBar *self, RsPageFlags flags)
{
  self->flags = flags;
  gtk_widget_set_visible (GTK_WIDGET (self), flags != 0);
  update_visibility (self);
}
