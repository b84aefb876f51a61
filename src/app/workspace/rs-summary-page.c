#include "app/workspace/rs-summary-page.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/document/rs-summary-link.h"
#include "app/document/rs-worker.h"
#include "model/compare/rs-comparison-summary.h"

#define N_FUNCTIONS 6
#define BAR_WIDTH 72
#define SPLIT_WIDTH 110
#define BAR_HEIGHT 8
#define FIGURE_CHARS 8
#define LEAST_BRIEF_WIDTH 640
#define LEAST_TWO_COLUMN_WIDTH 1000

typedef struct
{
  RsProfile *profile;
  RsRange range;
  RsSummary *summary;
} Job;

struct _RsSummaryPage
{
  RsView parent_instance;

  GtkScrolledWindow *scroller;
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
  g_autofree RsThreadIndex *threads = g_new (RsThreadIndex, job->profile->n_threads);
  RsScope scope = { threads, job->profile->n_threads, job->range,
                    rs_profile_get_summary_weight (job->profile) };

  for (RsThreadIndex thread = 0; thread < scope.n_threads; thread++)
    threads[thread] = thread;
  if (rs_profile_get_comparison (job->profile) != NULL)
    job->summary = rs_summary_new_for_comparison (job->profile, &scope, N_FUNCTIONS);
  else
    job->summary = rs_summary_new (job->profile, &scope, N_FUNCTIONS);
}

static void
free_job (gpointer data)
{
  Job *job = data;

  g_clear_pointer (&job->summary, rs_summary_free);
  rs_profile_unref (job->profile);
  g_free (job);
}

static void
draw_bar (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data)
{
  const RsSummaryLine *line = data;
  const RsPalette *palette = rs_palette_get ();
  GdkRGBA track = rs_rgba_with_alpha (&palette->text, 0.09f);
  double done = 0;

  gdk_cairo_set_source_rgba (cr, &track);
  cairo_paint (cr);
  gdk_cairo_set_source_rgba (cr, line->proof.weight == RS_WEIGHT_CRITICAL ? &palette->critical
                                                                          : &palette->accent);
  cairo_rectangle (cr, 0, 0, ceil (line->share * width), height);
  cairo_fill (cr);
  for (RsState state = 0; state < RS_N_STATES; done += line->states[state++])
    {
      gdk_cairo_set_source_rgba (cr, &palette->state[state]);
      cairo_rectangle (cr, round (done * width), 0, ceil (line->states[state] * width), height);
      cairo_fill (cr);
    }
}

static GtkWidget *
new_bar (const RsSummaryLine *line, int width)
{
  GtkWidget *bar = g_object_new (GTK_TYPE_DRAWING_AREA, "content-width", width, "content-height", BAR_HEIGHT,
                                 "valign", GTK_ALIGN_CENTER, "overflow", GTK_OVERFLOW_HIDDEN,
                                 "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);

  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (bar), draw_bar, (gpointer) line, NULL);
  return bar;
}

static GtkWidget *
new_label (const char *text, const char *style, gboolean wraps)
{
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 0.0f, "wrap", wraps, "wrap-mode",
                    PANGO_WRAP_WORD_CHAR, "lines", wraps ? 5 : 1, "ellipsize", PANGO_ELLIPSIZE_END, NULL);

  gtk_widget_add_css_class (label, style);
  return label;
}

static gboolean
has_states (const RsSummaryLine *line)
{
  for (RsState state = 0; state < RS_N_STATES; state++)
    if (line->states[state] > 0)
      return TRUE;
  return FALSE;
}

static gboolean
has_figures (GArray *lines)
{
  for (guint i = 0; i < lines->len; i++)
    if (*g_array_index (lines, RsSummaryLine, i).figure.text != '\0')
      return TRUE;
  return FALSE;
}

/* A cause is a whole clause, which would leave its detail no room. */
static gboolean
has_one_line_rows (RsSummaryPage *self, RsSummarySection section)
{
  return rs_summary_section_is_brief (section) && section != RS_SUMMARY_CAUSES
         && self->width >= LEAST_BRIEF_WIDTH;
}

static GtkWidget *
new_row (RsSummaryPage *self, const RsSummaryLine *line, RsSummarySection section)
{
  gboolean is_brief = has_one_line_rows (self, section), is_split = has_states (line);
  gboolean is_cramped = self->width < LEAST_BRIEF_WIDTH;
  GtkBox *box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 10));
  GtkBox *words = g_object_new (GTK_TYPE_BOX, "orientation",
                                is_brief ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL, "spacing",
                                is_brief ? 8 : 0, "hexpand", TRUE, "valign", GTK_ALIGN_CENTER, NULL);
  GtkWidget *figure = g_object_new (GTK_TYPE_LABEL, "label", line->figure.text, "xalign", 1.0f, "width-chars",
                                    FIGURE_CHARS, NULL);
  g_autofree char *spoken = g_strjoin (" ", line->figure.text, line->title, line->detail, NULL);
  GtkWidget *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable",
                                 line->proof.view != RS_PROOF_NONE, NULL);

  gtk_widget_add_css_class (figure, "figure");
  gtk_widget_set_visible (figure, has_figures (self->shown->summary->lines[section]));
  gtk_widget_set_margin_start (GTK_WIDGET (box), gtk_widget_get_visible (figure) ? 0 : 10);
  gtk_box_append (box, figure);
  gtk_box_append (words, new_label (line->title, "statement", !is_brief && section != RS_SUMMARY_TIME));
  if (line->detail != NULL)
    {
      GtkWidget *detail = new_label (line->detail, "detail", !is_brief);

      /* It gets only the room that the title leaves. */
      g_object_set (detail, "max-width-chars", 1, "hexpand", TRUE, NULL);
      gtk_box_append (words, detail);
    }
  gtk_box_append (box, GTK_WIDGET (words));
  if (line->share > 0 || is_split)
    gtk_box_append (box, new_bar (line, is_cramped ? BAR_WIDTH / 2 : is_split ? SPLIT_WIDTH : BAR_WIDTH));
  if (line->proof.view != RS_PROOF_NONE)
    gtk_box_append (box, gtk_image_new_from_icon_name ("go-next-symbolic"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (row), GTK_ACCESSIBLE_PROPERTY_LABEL, spoken, -1);
  g_object_set_data (G_OBJECT (row), "proof", (gpointer) &line->proof);
  return row;
}

static void
row_activated (RsSummaryPage *self, GtkListBoxRow *row)
{
  rs_view_show_proof (self, g_object_get_data (G_OBJECT (row), "proof"));
}

static void
add_section (RsSummaryPage *self, GtkBox *column, RsSummarySection section)
{
  const RsSummary *summary = self->shown->summary;
  GtkWidget *list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);

  for (guint i = 0; i < summary->lines[section]->len; i++)
    gtk_list_box_append (GTK_LIST_BOX (list),
                         new_row (self, &g_array_index (summary->lines[section], RsSummaryLine, i), section));
  gtk_widget_add_css_class (list, "boxed-list");
  gtk_accessible_update_property (GTK_ACCESSIBLE (list), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  summary->titles[section], -1);
  g_signal_connect_swapped (list, "row-activated", G_CALLBACK (row_activated), self);
  gtk_box_append (column, new_label (summary->titles[section], "section", TRUE));
  gtk_box_append (column, list);
}

/* Each section goes to the shorter column, so that the first ones are in sight without scrolling. */
static void
lay_out (RsSummaryPage *self)
{
  GtkBox *columns[] = { self->first_column, self->second_column };
  const RsSummary *summary = self->shown->summary;
  gboolean has_two = self->width >= LEAST_TWO_COLUMN_WIDTH;
  double heights[] = { 0, 0 };

  rs_box_remove_all (self->first_column);
  rs_box_remove_all (self->second_column);
  gtk_widget_set_visible (GTK_WIDGET (self->second_column), has_two);
  for (RsSummarySection section = 0; section < RS_N_SUMMARY_SECTIONS; section++)
    {
      guint shorter = has_two && heights[1] < heights[0];

      if (summary->lines[section]->len == 0)
        continue;
      add_section (self, columns[shorter], section);
      heights[shorter] += 1 + summary->lines[section]->len * (has_one_line_rows (self, section) ? 1 : 1.6);
    }
  rs_view_set_empty (self, heights[0] == 0 ? _ ("Nothing to Summarize") : NULL);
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
  RsDocument *document = rs_view_get_document (view);
  Job *job;

  if (!(changes & (RS_CHANGE_PROFILE | RS_CHANGE_BOUNDS)))
    return;
  job = g_new (Job, 1);
  *job = (Job){ rs_profile_ref (rs_document_get_profile (document)),
                rs_document_open_range (document, rs_document_get_bounds (document)) };
  rs_worker_submit (RS_SUMMARY_PAGE (view)->worker, job);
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
  gtk_widget_class_bind_template_child (widget_class, RsSummaryPage, headline);
  gtk_widget_class_bind_template_child (widget_class, RsSummaryPage, first_column);
  gtk_widget_class_bind_template_child (widget_class, RsSummaryPage, second_column);
}

static void
rs_summary_page_init (RsSummaryPage *self)
{
  self->width = LEAST_TWO_COLUMN_WIDTH;
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_object (gtk_scrolled_window_get_hadjustment (self->scroller), "notify::page-size",
                           G_CALLBACK (width_changed), self, G_CONNECT_SWAPPED);
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
}
