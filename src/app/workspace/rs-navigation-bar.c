#include "app/workspace/rs-navigation-bar.h"

#include <glib/gi18n.h>

#include "app/timeline/rs-minimap.h"
#include "model/base/rs-units.h"

/* The whole run and the innermost ranges; those between are reached with Back. */
#define N_CRUMBS 4

#define SEARCH_CHARS 22
#define NARROW_SEARCH_CHARS 10

struct _RsNavigationBar
{
  RsView parent_instance;

  AdwBin *minimap;
  GtkBox *crumbs;
  GtkWidget *zoom;
  AdwButtonContent *zoom_content;
  GtkEditable *search;
  GtkLabel *matches;
  GtkWidget *search_tools;

  GtkWidget *crumb[N_CRUMBS];
  RsView *page;
};

G_DEFINE_FINAL_TYPE (RsNavigationBar, rs_navigation_bar, RS_TYPE_VIEW)

static RsFigure
format_length (RsRange range)
{
  return rs_format_duration (range.end_ns - range.start_ns);
}

static void
update_crumbs (RsNavigationBar *self)
{
  RsDocument *document = rs_view_get_document (self);
  const RsProfile *profile = rs_document_get_profile (document);
  guint n_ranges;
  const RsRange *ranges = rs_document_get_committed_ranges (document, &n_ranges);
  guint n_skipped = n_ranges - MIN (n_ranges, N_CRUMBS - 1);

  for (guint i = 0; i < N_CRUMBS; i++)
    {
      guint depth = i > 0 ? n_skipped + i : 0;
      g_autofree char *label = NULL;

      gtk_widget_set_visible (self->crumb[i], depth <= n_ranges);
      if (depth > n_ranges)
        continue;
      if (i > 0)
        label = g_strdup_printf ("%s  %s", i == 1 && n_skipped > 0 ? "…" : "›",
                                 format_length (ranges[depth - 1]).text);
      else if (profile->meta.flags & RS_PROFILE_UNTIMED)
        label = g_strdup (_ ("Whole file"));
      else if (profile->n_threads == 0)
        label = g_strdup (_ ("Whole run"));
      else
        label = g_strdup_printf (_ ("Whole run, %s"), format_length (rs_profile_get_range (profile)).text);
      gtk_button_set_label (GTK_BUTTON (self->crumb[i]), label);
      gtk_actionable_set_action_target (GTK_ACTIONABLE (self->crumb[i]), "i", depth);
      (depth == n_ranges ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (self->crumb[i],
                                                                                    "current");
    }
}

static void
update_zoom (RsNavigationBar *self)
{
  RsRange preview;
  gboolean has_preview = rs_document_get_preview (rs_view_get_document (self), &preview);

  gtk_widget_set_visible (self->zoom, has_preview);
  if (has_preview)
    adw_button_content_set_label (self->zoom_content, format_length (preview).text);
}

static void
update_matches (RsNavigationBar *self)
{
  RsDocument *document = rs_view_get_document (self);
  const RsMatches *matches = rs_document_get_matches (document);
  const char *summary = self->page != NULL ? rs_view_get_match_summary (self->page) : NULL;
  gboolean searching = *rs_document_get_search (document) != '\0';
  g_autofree char *text = NULL;

  if (summary == NULL && matches != NULL && matches->n_funcs == 0)
    summary = _ ("No matches");
  else if (summary == NULL && matches != NULL)
    summary = text = g_strdup_printf (
        ngettext ("%s function, %s", "%s functions, %s", matches->n_funcs),
        rs_format_count (matches->n_funcs).text,
        rs_document_get_search_filters (document)
            ? rs_format_estimate (matches->weight, matches->estimated,
                                  rs_document_get_weights (document)->unit)
                  .text
            : rs_format_share (matches->weight, rs_document_get_weights (document)->total).text);
  gtk_label_set_text (self->matches, summary ?: "");
  gtk_widget_set_visible (self->search_tools, searching);
}

static void
rs_navigation_bar_changed (RsView *view, RsChange changes)
{
  RsNavigationBar *self = RS_NAVIGATION_BAR (view);
  const char *search = rs_document_get_search (rs_view_get_document (self));

  if (changes & RS_CHANGE_BOUNDS)
    update_crumbs (self);
  if (changes & RS_CHANGE_RANGE)
    update_zoom (self);
  if ((changes & RS_CHANGE_SEARCH) && !g_str_equal (search, gtk_editable_get_text (self->search)))
    {
      g_autofree char *text = g_strdup (search);

      gtk_editable_set_text (self->search, text);
    }
  if (changes & (RS_CHANGE_SEARCH | RS_CHANGE_MATCHES))
    update_matches (self);
}

static void
on_search_changed (RsNavigationBar *self)
{
  rs_document_set_search (rs_view_get_document (self), gtk_editable_get_text (self->search));
}

static void
on_next_match (RsNavigationBar *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "doc.step-match", "i", 1);
}

static void
on_stop_search (RsNavigationBar *self)
{
  gtk_editable_set_text (self->search, "");
  if (self->page != NULL)
    gtk_widget_grab_focus (GTK_WIDGET (self->page));
}

static void
rs_navigation_bar_constructed (GObject *object)
{
  G_OBJECT_CLASS (rs_navigation_bar_parent_class)->constructed (object);
  adw_bin_set_child (RS_NAVIGATION_BAR (object)->minimap,
                     rs_view_new (RS_TYPE_MINIMAP, rs_view_get_document (object)));
}

static void
rs_navigation_bar_dispose (GObject *object)
{
  g_clear_weak_pointer (&RS_NAVIGATION_BAR (object)->page);
  G_OBJECT_CLASS (rs_navigation_bar_parent_class)->dispose (object);
}

static void
rs_navigation_bar_class_init (RsNavigationBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_navigation_bar_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_navigation_bar_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_navigation_bar_changed;

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-navigation-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, RsNavigationBar, minimap);
  gtk_widget_class_bind_template_child (widget_class, RsNavigationBar, crumbs);
  gtk_widget_class_bind_template_child (widget_class, RsNavigationBar, zoom);
  gtk_widget_class_bind_template_child (widget_class, RsNavigationBar, zoom_content);
  gtk_widget_class_bind_template_child (widget_class, RsNavigationBar, search);
  gtk_widget_class_bind_template_child (widget_class, RsNavigationBar, matches);
  gtk_widget_class_bind_template_child (widget_class, RsNavigationBar, search_tools);
  gtk_widget_class_bind_template_callback (widget_class, on_search_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_next_match);
  gtk_widget_class_bind_template_callback (widget_class, on_stop_search);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Return, GDK_SHIFT_MASK, "doc.step-match", "i",
                                       -1);
}

static void
rs_navigation_bar_init (RsNavigationBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (guint i = 0; i < N_CRUMBS; i++)
    {
      self->crumb[i] =
          g_object_new (GTK_TYPE_BUTTON, "has-frame", FALSE, "focus-on-click", FALSE, "action-target",
                        g_variant_new_int32 (0), "action-name", "doc.pop-ranges", "visible", FALSE, NULL);
      gtk_box_append (self->crumbs, self->crumb[i]);
    }
}

void
rs_navigation_bar_set_page (RsNavigationBar *self, RsView *page)
{
  if (self->page != NULL)
    g_signal_handlers_disconnect_by_data (self->page, self);
  g_set_weak_pointer (&self->page, page);
  g_signal_connect_object (page, "notify::match-summary", G_CALLBACK (update_matches), self,
                           G_CONNECT_SWAPPED);
  update_matches (self);
}

void
rs_navigation_bar_focus_search (RsNavigationBar *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
  gtk_editable_select_region (self->search, 0, -1);
}

void
rs_navigation_bar_set_narrow (RsNavigationBar *self, gboolean narrow)
{
  gtk_widget_set_visible (GTK_WIDGET (self->minimap), !narrow);
  gtk_editable_set_max_width_chars (GTK_EDITABLE (self->search), narrow ? NARROW_SEARCH_CHARS : SEARCH_CHARS);
}
