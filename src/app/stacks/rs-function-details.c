#include "app/stacks/rs-function-details.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/document/rs-stack-navigation.h"
#include "app/document/rs-worker.h"
#include "app/stacks/rs-function-facts.h"
#include "app/widgets/rs-histogram.h"

enum
{
  COLUMN_NAME,
  COLUMN_WEIGHT,
  COLUMN_SHARE,
};

struct _RsFunctionDetails
{
  RsView parent_instance;

  GtkLabel *title;
  GtkWidget *source_button;
  GtkGrid *figures;
  GtkLabel *noise_label;
  GtkBox *calls_box;
  GtkWidget *histogram;
  GtkButton *slowest_button;
  GtkScrolledWindow *scroller;
  RsTableView *table;

  RsWorker *worker;
  RsFunctionFacts *shown;
  int n_figures;
};

G_DEFINE_FINAL_TYPE (RsFunctionDetails, rs_function_details, RS_TYPE_VIEW)

static const RsFact *
get_fact (RsFunctionDetails *self, guint row)
{
  return &g_array_index (self->shown->facts, RsFact, row);
}

static GdkRGBA
choose_swatch (const RsBasis *basis, const RsFact *fact)
{
  const RsPalette *palette = rs_palette_get ();

  switch (fact->kind)
    {
    case RS_FACT_STATE:
      return palette->state[fact->key];
    case RS_FACT_CATEGORY:
      return palette->strong[basis->paths->profile->categories.color[fact->key]];
    case RS_FACT_LIBRARY:
      return fact->key == RS_NONE ? palette->muted : rs_palette_get_name_fill (palette, fact->text);
    case RS_FACT_FUNCTION:
    case RS_FACT_FRAME:
      return rs_stack_row_get_fill (&(RsStackRow){ .sums.func = fact->key, .category = fact->category },
                                    basis);
    default:
      return (GdkRGBA){ 0 };
    }
}

static void
get_cell (guint row, guint column, RsTableCell *cell, gpointer data)
{
  RsFunctionDetails *self = data;
  const RsBasis *basis = &self->shown->basis;
  const RsFact *fact = get_fact (self, row);
  RsUnit unit = fact->kind == RS_FACT_STATE ? RS_UNIT_NANOSECONDS : basis->weights->unit;

  cell->heading = fact->kind == RS_FACT_HEADING;
  cell->dimmed = fact->kind == RS_FACT_SUBCATEGORY;
  cell->takes_rest = fact->kind == RS_FACT_HEADING || fact->kind == RS_FACT_FRAME;
  if (column == COLUMN_NAME)
    {
      g_string_append (cell->text, *fact->text != '\0' ? fact->text : _ ("Unnamed"));
      cell->depth = fact->kind == RS_FACT_SUBCATEGORY;
      cell->swatch = choose_swatch (basis, fact);
      cell->hatched = fact->kind == RS_FACT_STATE && fact->key != RS_STATE_RUNNING;
      if (fact->kind == RS_FACT_FRAME)
        g_string_append (cell->detail, rs_func_get_home (basis->paths, fact->key));
    }
  else if (fact->whole != 0 && column == COLUMN_WEIGHT)
    g_string_append (cell->text, rs_format_estimate (fact->weight, fact->estimated, unit).text);
  else if (fact->whole != 0)
    {
      g_string_append (cell->text, rs_format_share (fact->weight, fact->whole).text);
      cell->bar = fabs (fact->weight / fact->whole);
    }
}

/* The labels are kept from one result to the next, as these follow a dragged range. */
static void
add_figure (gpointer data, const char *label, const char *value)
{
  RsFunctionDetails *self = data;
  int row = self->n_figures++;

  if (gtk_grid_get_child_at (self->figures, 0, row) == NULL)
    {
      GtkWidget *name = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0f, NULL);

      gtk_widget_add_css_class (name, "dim-label");
      gtk_grid_attach (self->figures, name, 0, row, 1, 1);
      gtk_grid_attach (self->figures,
                       g_object_new (GTK_TYPE_LABEL, "xalign", 0.0f, "hexpand", TRUE, "ellipsize",
                                     PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 1, "single-line-mode", TRUE,
                                     NULL),
                       1, row, 1, 1);
    }
  gtk_label_set_text (GTK_LABEL (gtk_grid_get_child_at (self->figures, 0, row)), label);
  gtk_label_set_text (GTK_LABEL (gtk_grid_get_child_at (self->figures, 1, row)), value);
  gtk_widget_set_tooltip_text (gtk_grid_get_child_at (self->figures, 1, row), value);
}

static void
list_figures (const RsFunctionFacts *facts, RsFactFunc add, gpointer target)
{
  const RsDurationStats *durations = &facts->calls.durations;
  const char *about = facts->calls.estimated ? "≈ " : "";

  rs_stack_row_list_figures (&facts->entry, &facts->basis, add, target);
  if (durations->count > 0)
    {
      g_autofree char *calls =
          g_strdup_printf (_ ("%s from all callers"), rs_format_count (durations->count).text);
      g_autofree char *spread =
          g_strdup_printf (_ ("%s%s · p95 %s%s"), about, rs_format_duration (durations->median_ns).text,
                           about, rs_format_duration (durations->p95_ns).text);

      add (target, _ ("Calls"), calls);
      add (target, _ ("Mean"), rs_format_duration (durations->mean_ns).text);
      add (target, _ ("Median"), spread);
    }
  rs_stack_row_list_origin (&facts->entry, &facts->basis, add, target);
}

static void
show_calls (RsFunctionDetails *self, const RsDurationStats *durations)
{
  g_autofree char *label =
      g_strdup_printf (_ ("Show Slowest Call (%s)"), rs_format_duration (durations->max_ns).text);

  gtk_widget_set_visible (GTK_WIDGET (self->calls_box), durations->count > 0);
  gtk_widget_set_visible (self->histogram, durations->count > 1);
  gtk_button_set_label (self->slowest_button, label);
  if (durations->count > 1)
    rs_histogram_set_stats (RS_HISTOGRAM (self->histogram), durations);
}

static gboolean
has_code (RsFunc func)
{
  return func.file != RS_EMPTY_STRING || func.lib != RS_NONE;
}

static void
show_facts (gpointer view, gpointer data)
{
  RsFunctionDetails *self = view;
  RsFunctionFacts *before = self->shown, *facts = self->shown = data;

  gtk_label_set_text (self->title, rs_stack_row_get_name (&facts->entry, &facts->basis));
  gtk_widget_set_visible (self->source_button,
                          facts->func != RS_NONE
                              && has_code (rs_call_paths_get_func (facts->basis.paths, facts->func)));
  self->n_figures = 0;
  list_figures (facts, add_figure, self);
  while (gtk_grid_get_child_at (self->figures, 0, self->n_figures) != NULL)
    gtk_grid_remove_row (self->figures, self->n_figures);
  show_calls (self, &facts->calls.durations);
  if (facts->basis.comparison != NULL)
    {
      g_autofree char *noise = rs_comparison_describe_noise (facts->basis.comparison);

      gtk_label_set_text (self->noise_label, noise);
    }
  gtk_widget_set_visible (GTK_WIDGET (self->noise_label), facts->basis.comparison != NULL);

  rs_table_view_set_rows (self->table, facts->facts->len, RS_NONE);
  if (before != NULL && before->func != facts->func)
    rs_table_view_set_top_row (self->table, 0);
  g_clear_pointer (&before, rs_function_facts_free);
}

static void
rs_function_details_changed (RsView *view, RsChange changes)
{
  RsDocument *document = rs_view_get_document (view);

  if ((changes & (RS_CHANGE_TREE | RS_CHANGE_SELECTION)) && rs_document_get_tree (document) != NULL)
    rs_worker_submit (RS_FUNCTION_DETAILS (view)->worker, rs_function_facts_new (document));
}

static void
row_activated (RsFunctionDetails *self, guint row)
{
  RsDocument *document = rs_view_get_document (self);
  const RsFact *fact = get_fact (self, row);

  if (self->shown->basis.paths != rs_document_get_paths (document))
    return;
  if (fact->kind == RS_FACT_FUNCTION)
    rs_document_select_function (document, fact->key);
  else if (fact->kind == RS_FACT_FRAME)
    rs_document_select_node (document,
                             rs_call_tree_find_path (rs_document_get_tree (document),
                                                     (RsFuncIndex *) self->shown->path->data, fact->depth));
  else if (fact->kind == RS_FACT_CATEGORY)
    rs_document_add_transform (document, &(RsTransform){ .kind = RS_TRANSFORM_FOCUS_CATEGORY,
                                                         .func = RS_NONE,
                                                         .category = fact->key,
                                                         .frames = rs_document_get_frames (document) });
}

static void
show_slowest (RsFunctionDetails *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "doc.page", "s", "stacks");
  rs_show_call (rs_view_get_document (self), self->shown->calls.slowest);
}

static void
append_figure (gpointer text, const char *label, const char *value)
{
  g_string_append_printf (text, "%s\t%s\n", label, value);
}

static char *
rs_function_details_copy_text (RsView *view)
{
  RsFunctionDetails *self = RS_FUNCTION_DETAILS (view);
  GString *text;

  if (self->shown == NULL)
    return NULL;
  text = g_string_append_c (g_string_new (gtk_label_get_text (self->title)), '\n');
  list_figures (self->shown, append_figure, text);
  for (guint row = 0; row < self->shown->facts->len; row++)
    {
      g_autofree char *line = rs_table_view_get_row_text (self->table, row);

      g_string_append_printf (text, get_fact (self, row)->kind == RS_FACT_HEADING ? "\n%s\n" : "%s\n",
                              g_strchomp (line));
    }
  return g_string_free (text, FALSE);
}

static void
rs_function_details_constructed (GObject *object)
{
  static const RsJobFuncs job_funcs = { (GDestroyNotify) rs_function_facts_gather, show_facts,
                                        (GDestroyNotify) rs_function_facts_free };

  G_OBJECT_CLASS (rs_function_details_parent_class)->constructed (object);
  RS_FUNCTION_DETAILS (object)->worker = rs_worker_new (object, &job_funcs);
}

static void
rs_function_details_dispose (GObject *object)
{
  G_OBJECT_CLASS (rs_function_details_parent_class)->dispose (object);
  g_clear_pointer (&RS_FUNCTION_DETAILS (object)->worker, rs_worker_free);
  g_clear_pointer (&RS_FUNCTION_DETAILS (object)->shown, rs_function_facts_free);
}

static void
rs_function_details_class_init (RsFunctionDetailsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_function_details_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_function_details_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_function_details_changed;
  RS_VIEW_CLASS (klass)->copy_text = rs_function_details_copy_text;

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-function-details.ui");
  gtk_widget_class_bind_template_child (widget_class, RsFunctionDetails, title);
  gtk_widget_class_bind_template_child (widget_class, RsFunctionDetails, source_button);
  gtk_widget_class_bind_template_child (widget_class, RsFunctionDetails, figures);
  gtk_widget_class_bind_template_child (widget_class, RsFunctionDetails, noise_label);
  gtk_widget_class_bind_template_child (widget_class, RsFunctionDetails, calls_box);
  gtk_widget_class_bind_template_child (widget_class, RsFunctionDetails, slowest_button);
  gtk_widget_class_bind_template_child (widget_class, RsFunctionDetails, scroller);

  gtk_widget_class_bind_template_callback (widget_class, show_slowest);
}

static void
rs_function_details_init (RsFunctionDetails *self)
{
  const RsTableColumn columns[] = {
    [COLUMN_NAME] = { _ ("Name"), NULL, 100, RS_TABLE_COLUMN_EXPAND | RS_TABLE_COLUMN_FUNCTION },
    [COLUMN_WEIGHT] = { _ ("Amount"), NULL, 76, RS_TABLE_COLUMN_NUMERIC },
    [COLUMN_SHARE] = { _ ("Share"), NULL, 64, RS_TABLE_COLUMN_NUMERIC },
  };

  gtk_widget_init_template (GTK_WIDGET (self));
  self->histogram = rs_histogram_new ();
  gtk_box_prepend (self->calls_box, self->histogram);

  self->table = RS_TABLE_VIEW (rs_table_view_new (_ ("Details"), get_cell, self));
  rs_table_view_set_columns (self->table, columns, G_N_ELEMENTS (columns));
  rs_table_view_set_plain (self->table);
  g_object_set (self->table, "margin-start", 6, "margin-end", 6, NULL);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (row_activated), self);
  gtk_scrolled_window_set_child (self->scroller, GTK_WIDGET (self->table));
}
