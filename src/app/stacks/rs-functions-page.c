#include "app/stacks/rs-functions-page.h"

#include <glib/gi18n.h>

#include "app/stacks/rs-function-table.h"

#define LEAST_SIDE_BY_SIDE_WIDTH 900
#define FUNCTIONS_SHARE 0.64

struct _RsFunctionsPage
{
  RsView parent_instance;

  GtkPaned *paned;
  GtkBox *relatives;
  GtkLabel *subject_label;
  RsFunctionTable *functions;
  RsFunctionTable *callers;
  RsFunctionTable *callees;

  RsFuncIndex first_listed;
  gboolean has_chosen_subject;
  int width; /* 0 until it has been laid out. */
  guint adapt_source;
};

G_DEFINE_FINAL_TYPE (RsFunctionsPage, rs_functions_page, RS_TYPE_VIEW)

static gboolean
is_narrow (RsFunctionsPage *self)
{
  return self->width > 0 && self->width < LEAST_SIDE_BY_SIDE_WIDTH;
}

/* In a narrow page the callers and callees lie below the list, and only once a function is chosen. */
static void
update_relatives (RsFunctionsPage *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self->relatives), !is_narrow (self) || self->has_chosen_subject);
}

static gboolean
adapt_to_width (gpointer data)
{
  RsFunctionsPage *self = data;
  gboolean is_first = self->width == 0, was_narrow = is_narrow (self);

  self->adapt_source = 0;
  self->width = gtk_widget_get_width (data);
  if (!is_first && is_narrow (self) == was_narrow)
    return G_SOURCE_REMOVE;
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self->paned),
                                  is_narrow (self) ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL);
  gtk_paned_set_position (self->paned, is_narrow (self) ? gtk_widget_get_height (data) * 0.5
                                                        : self->width * FUNCTIONS_SHARE);
  update_relatives (self);
  return G_SOURCE_REMOVE;
}

static void
rs_functions_page_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                           int *natural, int *minimum_baseline, int *natural_baseline)
{
  gtk_widget_measure (GTK_WIDGET (RS_FUNCTIONS_PAGE (widget)->paned), orientation, -1, minimum, natural, NULL,
                      NULL);
}

/* Widgets must not change during layout. */
static void
rs_functions_page_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  RsFunctionsPage *self = RS_FUNCTIONS_PAGE (widget);

  gtk_widget_allocate (GTK_WIDGET (self->paned), width, height, -1, NULL);
  if (width != self->width && self->adapt_source == 0)
    self->adapt_source = g_idle_add (adapt_to_width, self);
}

/* Until the user chooses one, it is the first of the list. */
static void
set_subject (RsFunctionsPage *self, RsFuncIndex func)
{
  const RsCallPaths *paths = rs_document_get_paths (rs_view_get_document (self));

  self->has_chosen_subject = func != RS_NONE;
  if (func == RS_NONE && paths != NULL && self->first_listed < paths->n_funcs)
    func = self->first_listed;
  gtk_label_set_text (self->subject_label, func != RS_NONE ? rs_call_paths_get_func_name (paths, func) : "");
  rs_function_table_set_subject (self->callers, func);
  rs_function_table_set_subject (self->callees, func);
  update_relatives (self);
}

static void
on_listed (RsFunctionsPage *self, RsFuncIndex first)
{
  self->first_listed = first;
  if (!self->has_chosen_subject && rs_document_get_selection (rs_view_get_document (self)).func == RS_NONE)
    set_subject (self, RS_NONE);
}

static void
rs_functions_page_changed (RsView *view, RsChange changes)
{
  RsFunctionsPage *self = RS_FUNCTIONS_PAGE (view);
  RsFuncIndex func = rs_document_get_selection (rs_view_get_document (view)).func;

  /* The lists stay while the user moves within one of them, and Enter goes on to the function. */
  if ((changes & RS_CHANGE_SELECTION)
      && (func == RS_NONE
          || (func != rs_function_table_get_selected (self->callers)
              && func != rs_function_table_get_selected (self->callees))))
    set_subject (self, func);
}

static void
rs_functions_page_step_match (RsView *view, int direction)
{
  RsView *functions = RS_VIEW (RS_FUNCTIONS_PAGE (view)->functions);

  RS_VIEW_GET_CLASS (functions)->step_match (functions, direction);
}

static gboolean
rs_functions_page_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (RS_FUNCTIONS_PAGE (widget)->functions));
}

static RsFunctionTable *
new_relatives (RsFunctionsPage *self, RsStackRowTable kind)
{
  RsFunctionTable *table = rs_function_table_new (rs_view_get_document (self), kind);

  gtk_widget_set_vexpand (GTK_WIDGET (table), TRUE);
  g_signal_connect_swapped (table, "activated", G_CALLBACK (set_subject), self);
  return table;
}

static void
rs_functions_page_constructed (GObject *object)
{
  RsFunctionsPage *self = RS_FUNCTIONS_PAGE (object);
  RsDocument *document = rs_view_get_document (self);

  G_OBJECT_CLASS (rs_functions_page_parent_class)->constructed (object);
  gtk_widget_set_layout_manager (GTK_WIDGET (self), NULL);
  self->functions = rs_function_table_new (document, RS_TABLE_OF_FUNCTIONS);
  g_signal_connect_swapped (self->functions, "activated", G_CALLBACK (rs_document_set_source), document);
  g_signal_connect_swapped (self->functions, "listed", G_CALLBACK (on_listed), self);
  gtk_paned_set_start_child (self->paned, GTK_WIDGET (self->functions));

  self->callers = new_relatives (self, RS_TABLE_OF_CALLERS);
  self->callees = new_relatives (self, RS_TABLE_OF_CALLEES);
  gtk_box_prepend (self->relatives, GTK_WIDGET (self->callers));
  gtk_box_append (self->relatives, GTK_WIDGET (self->callees));
}

static void
rs_functions_page_dispose (GObject *object)
{
  g_clear_handle_id (&RS_FUNCTIONS_PAGE (object)->adapt_source, g_source_remove);
  G_OBJECT_CLASS (rs_functions_page_parent_class)->dispose (object);
}

static void
rs_functions_page_class_init (RsFunctionsPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_functions_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_functions_page_dispose;
  widget_class->measure = rs_functions_page_measure;
  widget_class->size_allocate = rs_functions_page_size_allocate;
  widget_class->grab_focus = rs_functions_page_grab_focus;
  RS_VIEW_CLASS (klass)->changed = rs_functions_page_changed;
  RS_VIEW_CLASS (klass)->step_match = rs_functions_page_step_match;

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-functions-page.ui");
  gtk_widget_class_bind_template_child (widget_class, RsFunctionsPage, paned);
  gtk_widget_class_bind_template_child (widget_class, RsFunctionsPage, relatives);
  gtk_widget_class_bind_template_child (widget_class, RsFunctionsPage, subject_label);
}

static void
rs_functions_page_init (RsFunctionsPage *self)
{
  self->first_listed = RS_NONE;
  gtk_widget_init_template (GTK_WIDGET (self));
  rs_paned_lay_out_fully (self->paned);
}
