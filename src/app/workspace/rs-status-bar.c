#include "app/workspace/rs-status-bar.h"

#include <glib/gi18n.h>

#include "app/markers/rs-wait-look.h"
#include "app/stacks/rs-stack-row.h"
#include "app/timeline/rs-legend.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-recorded-names.h"
#include "model/profile/rs-short-names.h"
#include "symbols/rs-symbolicate.h"

/* Quicker work is over before a spinner could be noticed. */
#define SPINNER_DELAY_MS 150
#define MAX_NAME_CHARS 400

struct _RsStatusBar
{
  RsView parent_instance;

  GtkLabel *name;
  GtkLabel *figures;
  GtkWidget *hint;
  GtkWidget *spinner;
  GtkLabel *task;
  GtkWidget *unnamed;
  GtkWidget *warnings;
  AdwButtonContent *warnings_content;
  GtkPopover *legend;

  guint spinner_source;
};

G_DEFINE_FINAL_TYPE (RsStatusBar, rs_status_bar, RS_TYPE_VIEW)

char *
rs_selection_dup_name (RsDocument *document)
{
  RsSelection selection = rs_document_get_selection (document);

  if (selection.kind == RS_SELECTION_MARKER)
    return g_strdup (rs_marker_get_title (rs_document_get_profile (document),
                                          (RsMarkerRef){ selection.thread, selection.row }));
  if (rs_selection_has_wait (&selection))
    return rs_wait_selection_dup_title (rs_document_get_profile (document), &selection);
  if (selection.func != RS_NONE)
    return g_strdup (rs_call_paths_get_func_name (rs_document_get_paths (document), selection.func));
  return NULL;
}

static char *
dup_node_figures (RsCallTree *tree, RsNodeIndex index)
{
  RsCallNode node = rs_call_tree_get_node (tree, index);
  RsUnit unit = rs_call_tree_get_weights (tree)->unit;

  return g_strdup_printf (_ ("Total %s (%s) · Self %s"),
                          rs_format_estimate (node.total, node.estimated.total, unit).text,
                          rs_format_share (node.total, rs_call_tree_get_node (tree, RS_NODE_TOP).total).text,
                          rs_format_estimate (node.self, node.estimated.self, unit).text);
}

char *
rs_selection_dup_figures (RsDocument *document)
{
  RsSelection selection = rs_document_get_selection (document);
  const RsProfile *profile = rs_document_get_profile (document);
  RsScope scope = rs_document_get_scope (document);
  g_autofree char *figures = NULL;
  guint64 n_samples;
  RsRange range;

  if (rs_document_get_selection_range (document, &range))
    return range.end_ns > range.start_ns
               ? g_strdup_printf (_ ("%s from %s"), rs_format_duration (range.end_ns - range.start_ns).text,
                                  rs_format_moment (profile, range.start_ns).text)
               : g_strdup_printf (_ ("At %s"), rs_format_moment (profile, range.start_ns).text);
  if (selection.kind != RS_SELECTION_NODE || rs_scope_get_comparison (&scope, profile) != NULL)
    return NULL;

  figures = dup_node_figures (rs_document_get_tree (document), selection.node);
  if (!rs_weight_is_sampled_time (scope.weight))
    return g_steal_pointer (&figures);
  n_samples = rs_call_tree_get_node (rs_document_get_tree (document), selection.node).total_count;
  return g_strdup_printf (
      ngettext ("%s · estimated from %s sample", "%s · estimated from %s samples", n_samples), figures,
      rs_format_count (n_samples).text);
}

static void
update_selection (RsStatusBar *self)
{
  g_autofree char *name = rs_selection_dup_name (rs_view_get_document (self));
  g_autofree char *figures = rs_selection_dup_figures (rs_view_get_document (self));
  g_autofree char *fitted = rs_fit_name (name ?: "", MAX_NAME_CHARS);

  gtk_label_set_text (self->name, fitted);
  gtk_label_set_text (self->figures, figures ?: "");
  gtk_widget_set_visible (GTK_WIDGET (self->figures), name != NULL || figures != NULL);
  gtk_widget_set_visible (self->hint, name == NULL && figures == NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->name), name != NULL);
}

static void
update_lacks (RsStatusBar *self)
{
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (self));
  guint64 n_lost = profile->meta.lost_records;
  guint n_warnings = profile->warnings.rows.length;
  g_autofree char *text =
      n_lost > 0 ? g_strdup_printf (ngettext ("%s record lost", "%s records lost", n_lost),
                                    rs_format_count (n_lost).text)
                 : g_strdup_printf (ngettext ("%u warning", "%u warnings", n_warnings), n_warnings);

  adw_button_content_set_label (self->warnings_content, text);
  gtk_widget_set_visible (self->warnings, n_lost > 0 || n_warnings > 0);
  gtk_widget_set_visible (self->unnamed, !gtk_widget_get_visible (GTK_WIDGET (self->task))
                                             && rs_profile_needs_symbols (profile));
}

static gboolean
on_spinner_due (gpointer data)
{
  RsStatusBar *self = data;

  self->spinner_source = 0;
  gtk_widget_show (self->spinner);
  return G_SOURCE_REMOVE;
}

static void
update_spinner (RsStatusBar *self)
{
  if (!rs_document_is_busy (rs_view_get_document (self)))
    {
      g_clear_handle_id (&self->spinner_source, g_source_remove);
      gtk_widget_hide (self->spinner);
    }
  else if (self->spinner_source == 0 && !gtk_widget_get_visible (self->spinner))
    self->spinner_source = g_timeout_add (SPINNER_DELAY_MS, on_spinner_due, self);
}

static void
rs_status_bar_changed (RsView *view, RsChange changes)
{
  RsStatusBar *self = RS_STATUS_BAR (view);

  if (changes & (RS_CHANGE_SELECTION | RS_CHANGE_TREE))
    update_selection (self);
  if (changes & RS_CHANGE_PROFILE)
    update_lacks (self);
  update_spinner (self);
}

static void
rs_status_bar_dispose (GObject *object)
{
  g_clear_handle_id (&RS_STATUS_BAR (object)->spinner_source, g_source_remove);
  G_OBJECT_CLASS (rs_status_bar_parent_class)->dispose (object);
}

static void
rs_status_bar_class_init (RsStatusBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = rs_status_bar_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_status_bar_changed;

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-status-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, RsStatusBar, name);
  gtk_widget_class_bind_template_child (widget_class, RsStatusBar, figures);
  gtk_widget_class_bind_template_child (widget_class, RsStatusBar, hint);
  gtk_widget_class_bind_template_child (widget_class, RsStatusBar, spinner);
  gtk_widget_class_bind_template_child (widget_class, RsStatusBar, task);
  gtk_widget_class_bind_template_child (widget_class, RsStatusBar, unnamed);
  gtk_widget_class_bind_template_child (widget_class, RsStatusBar, warnings);
  gtk_widget_class_bind_template_child (widget_class, RsStatusBar, warnings_content);
  gtk_widget_class_bind_template_child (widget_class, RsStatusBar, legend);
}

static void
rs_status_bar_init (RsStatusBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_popover_set_child (self->legend, rs_legend_new ());
}

void
rs_status_bar_set_task (RsStatusBar *self, const char *task)
{
  gtk_label_set_text (self->task, task ?: "");
  gtk_widget_set_visible (GTK_WIDGET (self->task), task != NULL);
  update_lacks (self);
}
