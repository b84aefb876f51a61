#include "app/document/rs-empty-page.h"

#include <glib/gi18n.h>

#include "model/base/rs-units.h"

struct _RsEmptyPage
{
  RsView parent_instance;

  GtkLabel *title;
  GtkLabel *causes;
  GtkWidget *clear_search;
  GtkWidget *clear_filters;
  GtkWidget *clear_range;
  GtkWidget *all_threads;
};

G_DEFINE_FINAL_TYPE (RsEmptyPage, rs_empty_page, RS_TYPE_VIEW)

static gboolean
awaits_recording (RsEmptyPage *self)
{
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (self));

  return profile->n_threads == 0 && (profile->meta.flags & RS_PROFILE_RECORDED);
}

/* Takes @sentence. */
static void
offer (GtkWidget *button, gboolean applies, GString *causes, char *sentence)
{
  gtk_widget_set_visible (button, applies);
  if (applies)
    g_string_append_printf (causes, "%s%s", causes->len > 0 ? " " : "", sentence);
  g_free (sentence);
}

static void
rs_empty_page_changed (RsView *view, RsChange changes)
{
  RsEmptyPage *self = RS_EMPTY_PAGE (view);
  RsDocument *document = rs_view_get_document (self);
  const RsProfile *profile = rs_document_get_profile (document);
  const char *search = rs_document_get_search (document);
  RsScope scope = rs_document_get_scope (document);
  g_autoptr (GString) causes = g_string_new (NULL);
  guint n_transforms, n_ranges;

  rs_document_get_transforms (document, &n_transforms);
  rs_document_get_committed_ranges (document, &n_ranges);

  offer (self->clear_search, *search != '\0' && rs_document_get_search_filters (document), causes,
         g_strdup_printf (_ ("Only what matches “%s” is shown."), search));
  offer (self->clear_filters, n_transforms > 0 || rs_document_get_frames (document) != RS_FRAMES_MIXED,
         causes, g_strdup (_ ("Transforms or the frame filter leave stacks out.")));
  offer (self->clear_range, n_ranges > 0 || rs_document_get_preview (document, NULL), causes,
         g_strdup_printf (_ ("The range is %s long."),
                          rs_format_duration (scope.range.end_ns - scope.range.start_ns).text));
  offer (self->all_threads, scope.n_threads < profile->n_threads, causes,
         g_strdup_printf (
             ngettext ("%u of %u threads is selected.", "%u of %u threads are selected.", scope.n_threads),
             scope.n_threads, profile->n_threads));
  if (awaits_recording (self))
    g_string_assign (causes, _ ("With --keep-last, the profile appears when the recording stops."));
  gtk_label_set_text (self->causes, causes->len > 0 ? causes->str : _ ("No filter is hiding anything."));
}

static void
rs_empty_page_class_init (RsEmptyPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  RS_VIEW_CLASS (klass)->changed = rs_empty_page_changed;

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-empty-page.ui");
  gtk_widget_class_bind_template_child (widget_class, RsEmptyPage, title);
  gtk_widget_class_bind_template_child (widget_class, RsEmptyPage, causes);
  gtk_widget_class_bind_template_child (widget_class, RsEmptyPage, clear_search);
  gtk_widget_class_bind_template_child (widget_class, RsEmptyPage, clear_filters);
  gtk_widget_class_bind_template_child (widget_class, RsEmptyPage, clear_range);
  gtk_widget_class_bind_template_child (widget_class, RsEmptyPage, all_threads);
}

static void
rs_empty_page_init (RsEmptyPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
rs_empty_page_set_title (RsEmptyPage *self, const char *title)
{
  gtk_label_set_text (self->title, awaits_recording (self) ? _ ("No Data Yet") : title);
}
