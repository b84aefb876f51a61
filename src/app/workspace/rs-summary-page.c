#include "app/workspace/rs-summary-page.h"

#include <glib/gi18n.h>

#include "app/document/rs-selection-menu.h"
#include "app/document/rs-summary-link.h"
#include "app/document/rs-worker.h"
#include "app/widgets/rs-picture.h"
#include "app/widgets/rs-summary-row.h"
#include "model/compare/rs-comparison-summary.h"

#define N_FUNCTIONS 6
#define COLUMN_WIDTH 800
#define LEAST_BRIEF_WIDTH 640
#define LEAST_TWO_COLUMN_WIDTH 1000

typedef struct
{
  RsProfile *profile;
  RsRange range;
  RsNotes *notes;
  RsSummary *summary;
} Job;

struct _RsSummaryPage
{
  RsView parent_instance;

  GtkScrolledWindow *scroller;
  AdwClamp *clamp;
  GtkLabel *headline;
  GtkBox *first_column;
  GtkBox *second_column;

  RsWorker *worker;
  Job *shown;
  int width; /* Rounded down to the nearest at which the layout changes. */
  guint adapt_source;
};

G_DEFINE_FINAL_TYPE (RsSummaryPage, rs_summary_page, RS_TYPE_VIEW)

static void
run_job (gpointer data)
{
  Job *job = data;
  g_autofree RsThreadIndex *threads = rs_profile_list_threads (job->profile);
  RsScope scope = { threads, job->profile->n_threads, job->range,
                    rs_profile_get_summary_weight (job->profile) };

  if (rs_profile_get_comparison (job->profile) != NULL)
    job->summary = rs_summary_new_for_comparison (job->profile, &scope, N_FUNCTIONS);
  else
    job->summary = rs_summary_new (job->profile, &scope, N_FUNCTIONS);
  rs_summary_set_notes (job->summary, job->notes, job->range);
}

static void
free_job (gpointer data)
{
  Job *job = data;

  g_clear_pointer (&job->summary, rs_summary_free);
  rs_notes_unref (job->notes);
  rs_profile_unref (job->profile);
  g_free (job);
}

static gboolean
has_figures (GArray *lines)
{
  for (guint i = 0; i < lines->len; i++)
    if (*g_array_index (lines, RsSummaryLine, i).figure.text != '\0')
      return TRUE;
  return FALSE;
}

static RsSummaryRowFlags
choose_row_flags (RsSummaryPage *self, RsSummarySection section)
{
  const RsSummary *summary = self->shown->summary;
  gboolean is_narrow = self->width < LEAST_BRIEF_WIDTH;
  /* A cause is a whole clause, which would leave its detail no room. */
  gboolean is_brief = rs_summary_section_is_brief (section) && section != RS_SUMMARY_CAUSES && !is_narrow;

  return (is_brief ? RS_SUMMARY_ROW_BRIEF : 0) | (is_narrow ? RS_SUMMARY_ROW_NARROW : 0)
         | (has_figures (summary->lines[section]) ? RS_SUMMARY_ROW_FIGURE : 0)
         | (section == RS_SUMMARY_TIME && summary->profile->meta.flags & RS_PROFILE_RECORDED
                ? RS_SUMMARY_ROW_LEGEND
                : 0);
}

/* The summary may still be that of an earlier snapshot, which numbers these otherwise. */
static void
row_activated (RsSummaryPage *self, GtkListBoxRow *row)
{
  const RsCallPaths *paths = rs_document_get_paths (rs_view_get_document (self));
  RsProof proof = rs_summary_row_get_line (row)->proof;

  if (paths == NULL || paths->profile != self->shown->profile)
    proof.func = proof.stack = proof.wait = RS_NONE;
  rs_view_show_proof (self, &proof);
}

static void
add_section (RsSummaryPage *self, GtkBox *column, RsSummarySection section)
{
  const RsSummary *summary = self->shown->summary;
  GtkWidget *list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
  GtkWidget *heading = g_object_new (GTK_TYPE_LABEL, "label", summary->titles[section], "xalign", 0.0f,
                                     "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);
  RsSummaryRowFlags flags = choose_row_flags (self, section);

  for (guint i = 0; i < summary->lines[section]->len; i++)
    gtk_list_box_append (
        GTK_LIST_BOX (list),
        rs_summary_row_new (&g_array_index (summary->lines[section], RsSummaryLine, i), flags));
  gtk_widget_add_css_class (list, "boxed-list");
  gtk_accessible_update_property (GTK_ACCESSIBLE (list), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  summary->titles[section], -1);
  g_signal_connect_swapped (list, "row-activated", G_CALLBACK (row_activated), self);
  gtk_widget_add_css_class (heading, "section");
  gtk_box_append (column, heading);
  gtk_box_append (column, list);
}

/* A section keeps its side, so that it is found at the same place in every run: on the left what the run
 * waited for, on the right what its code costs. */
static gboolean
is_about_code (RsSummarySection section)
{
  return section >= RS_SUMMARY_FUNCTIONS && section != RS_SUMMARY_TASKS && section != RS_SUMMARY_CAVEATS;
}

static void
lay_out (RsSummaryPage *self)
{
  GtkBox *columns[] = { self->first_column, self->second_column };
  const RsSummary *summary = self->shown->summary;
  guint n_lines[] = { 0, 0 };
  gboolean has_two;

  for (RsSummarySection section = 0; section < RS_N_SUMMARY_SECTIONS; section++)
    n_lines[is_about_code (section)] += summary->lines[section]->len;
  has_two = self->width >= LEAST_TWO_COLUMN_WIDTH && n_lines[0] > 0 && n_lines[1] > 0;

  rs_box_remove_all (self->first_column);
  rs_box_remove_all (self->second_column);
  gtk_widget_set_visible (GTK_WIDGET (self->second_column), has_two);
  adw_clamp_set_maximum_size (self->clamp, has_two ? 2 * COLUMN_WIDTH : LEAST_TWO_COLUMN_WIDTH);
  for (RsSummarySection section = 0; section < RS_N_SUMMARY_SECTIONS; section++)
    if (summary->lines[section]->len > 0)
      add_section (self, columns[has_two && is_about_code (section)], section);
  rs_view_set_empty (self, n_lines[0] + n_lines[1] == 0 ? _ ("Nothing to Summarize") : NULL);
}

/* The colours of a legend are in its text. */
static void
style_changed (RsSummaryPage *self)
{
  if (self->shown != NULL)
    lay_out (self);
}

static void
finish_job (gpointer view, gpointer data)
{
  RsSummaryPage *self = view;
  Job *previous = self->shown;

  self->shown = data;
  gtk_label_set_text (self->headline, self->shown->summary->headline);
  lay_out (self);
  g_clear_pointer (&previous, free_job);
}

static gboolean
adapt_to_width (gpointer data)
{
  RsSummaryPage *self = data;
  int width = gtk_widget_get_width (data), previous = self->width;

  self->adapt_source = 0;
  self->width = width >= LEAST_TWO_COLUMN_WIDTH ? LEAST_TWO_COLUMN_WIDTH
                : width >= LEAST_BRIEF_WIDTH    ? LEAST_BRIEF_WIDTH
                                                : 0;
  if (self->width != previous && self->shown != NULL)
    lay_out (self);
  return G_SOURCE_REMOVE;
}

/* This comes during layout, when widgets must not change. */
static void
width_changed (RsSummaryPage *self)
{
  if (self->adapt_source == 0)
    self->adapt_source = g_idle_add (adapt_to_width, self);
}

static void
rs_summary_page_changed (RsView *view, RsChange changes)
{
  RsSummaryPage *self = RS_SUMMARY_PAGE (view);
  RsDocument *document = rs_view_get_document (view);
  const RsNotes *notes = rs_document_get_notes (document);
  gboolean has_new_notes =
      changes & RS_CHANGE_NOTES
      && (self->shown == NULL || self->shown->notes != notes || rs_document_is_busy (document));
  Job *job;

  if (!(changes & (RS_CHANGE_PROFILE | RS_CHANGE_BOUNDS)) && !has_new_notes)
    return;
  job = g_new (Job, 1);
  *job = (Job){ rs_profile_ref (rs_document_get_profile (document)),
                rs_document_open_range (document, rs_document_get_bounds (document)), rs_notes_ref (notes) };
  rs_worker_submit (self->worker, job);
}

static void
popup_menu (RsSummaryPage *self, int n_press, double x, double y)
{
  g_autoptr (GMenu) menu = g_menu_new ();

  gtk_widget_grab_focus (GTK_WIDGET (self));
  rs_menu_add (menu, _ ("Copy"), "doc.copy", "<Control>c");
  rs_menu_add_copy_section (menu, FALSE);
  rs_popup_menu_at (GTK_WIDGET (self), G_MENU_MODEL (menu), x, y);
}

static char *
rs_summary_page_copy_text (RsView *view)
{
  RsSummaryPage *self = RS_SUMMARY_PAGE (view);
  GString *text;

  if (self->shown == NULL)
    return NULL;
  text = g_string_new (NULL);
  rs_summary_append_text (self->shown->summary, text, NULL);
  return g_string_free (text, FALSE);
}

static void
rs_summary_page_constructed (GObject *object)
{
  static const RsJobFuncs funcs = { run_job, finish_job, free_job };

  G_OBJECT_CLASS (rs_summary_page_parent_class)->constructed (object);
  RS_SUMMARY_PAGE (object)->worker = rs_worker_new (object, &funcs);
}

static void
rs_summary_page_dispose (GObject *object)
{
  g_clear_pointer (&RS_SUMMARY_PAGE (object)->worker, rs_worker_free);
  G_OBJECT_CLASS (rs_summary_page_parent_class)->dispose (object);
  g_clear_handle_id (&RS_SUMMARY_PAGE (object)->adapt_source, g_source_remove);
  g_clear_pointer (&RS_SUMMARY_PAGE (object)->shown, free_job);
}

static void
rs_summary_page_class_init (RsSummaryPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_summary_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_summary_page_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_summary_page_changed;
  RS_VIEW_CLASS (klass)->copy_text = rs_summary_page_copy_text;

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-summary-page.ui");
  gtk_widget_class_bind_template_child (widget_class, RsSummaryPage, scroller);
  gtk_widget_class_bind_template_child (widget_class, RsSummaryPage, clamp);
  gtk_widget_class_bind_template_child (widget_class, RsSummaryPage, headline);
  gtk_widget_class_bind_template_child (widget_class, RsSummaryPage, first_column);
  gtk_widget_class_bind_template_child (widget_class, RsSummaryPage, second_column);
}

static void
rs_summary_page_init (RsSummaryPage *self)
{
  GtkEventController *click = g_object_new (GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY, NULL);

  self->width = LEAST_TWO_COLUMN_WIDTH;
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_object (gtk_scrolled_window_get_hadjustment (self->scroller), "notify::page-size",
                           G_CALLBACK (width_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark", G_CALLBACK (style_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (popup_menu), self);
  gtk_widget_add_controller (GTK_WIDGET (self), click);
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
}
