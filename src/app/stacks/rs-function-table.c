#include "app/stacks/rs-function-table.h"

#include <glib/gi18n.h>

#include "app/document/rs-worker.h"

/* The functions for one result of the document. The first job that has it fills it in. */
typedef struct
{
  RsBasis basis;
  RsStackRowTable kind;
  RsFuncIndex subject;

  GArray *entries; /* RsStackRow */
  RsCallStats *calls;
} Listing;

typedef struct
{
  Listing *listing;
  RsStackRowColumn sort_column;
  gboolean descending;

  RsSortKey *rows;
} Job;

struct _RsFunctionTable
{
  RsView parent_instance;

  RsTableView *table;
  RsStackRowColumns columns;
  RsWorker *worker;
  RsFuncIndex subject;
  RsStackRowColumn sort_column;
  gboolean descending;

  Listing *latest;
  Job *shown;
  gboolean must_reveal;
};

G_DEFINE_FINAL_TYPE (RsFunctionTable, rs_function_table, RS_TYPE_VIEW)

/* ---- The worker ---- */

static void
listing_clear (gpointer data)
{
  Listing *listing = data;

  rs_basis_clear (&listing->basis);
  g_clear_pointer (&listing->entries, g_array_unref);
  g_clear_pointer (&listing->calls, rs_call_stats_free);
}

static void
listing_unref (Listing *listing)
{
  g_rc_box_release_full (listing, listing_clear);
}

static GArray *
list_functions (const Listing *listing)
{
  const RsStackWeights *weights = listing->basis.weights;
  const RsCallPaths *paths = listing->basis.paths;

  if (listing->kind == RS_TABLE_OF_FUNCTIONS)
    return rs_function_list_new (paths, weights);
  if (listing->kind == RS_TABLE_OF_CALLERS)
    return rs_function_list_new_callers (paths, weights, listing->subject);
  return rs_function_list_new_callees (paths, weights, listing->subject);
}

/* Per function, the waits in its own code. That is enough to mark the functions that do nothing else. */
static double *
sum_own_waits (const RsBasis *basis)
{
  g_autoptr (RsStackWeights) weights = rs_basis_weigh_waits (basis);
  double *waits = g_new0 (double, basis->paths->n_funcs);

  for (RsStackIndex stack = 0; stack < weights->profile->stacks.rows.length; stack++)
    if (rs_stack_weights_has_stack (weights, stack) && basis->paths->stack_path[stack] != RS_NONE)
      waits[basis->paths->func[basis->paths->stack_path[stack]]] += weights->weight[stack];
  return waits;
}

static GArray *
list_differences (const Listing *listing)
{
  g_autoptr (RsWeightComparison) change =
      rs_weight_comparison_new (listing->basis.paths, &listing->basis.scope);

  if (listing->kind == RS_TABLE_OF_FUNCTIONS)
    return g_array_ref (change->functions);
  if (listing->kind == RS_TABLE_OF_CALLERS)
    return rs_weight_comparison_list_callers (change, listing->subject);
  return rs_weight_comparison_list_callees (change, listing->subject);
}

static void
add_differences (Listing *listing)
{
  g_autoptr (GArray) rows = list_differences (listing);

  for (guint i = 0; i < rows->len; i++)
    {
      const RsFunctionDifference *row = &g_array_index (rows, RsFunctionDifference, i);
      RsStackRow entry = { .sums.func = row->func, .compared = TRUE, row->total, row->self };

      g_array_append_val (listing->entries, entry);
    }
}

static void
add_sums (Listing *listing)
{
  const RsCallPaths *paths = listing->basis.paths;
  g_autoptr (GArray) rows = list_functions (listing);
  g_autofree RsCategoryIndex *categories = rs_call_paths_dup_func_categories (paths);
  g_autofree double *waits = NULL;

  if (listing->kind == RS_TABLE_OF_FUNCTIONS && rs_basis_mixes_waits (&listing->basis))
    waits = sum_own_waits (&listing->basis);
  if (listing->kind == RS_TABLE_OF_FUNCTIONS && rs_basis_has_calls (&listing->basis))
    listing->calls = rs_call_stats_new (paths, &listing->basis.scope);

  for (guint i = 0; i < rows->len; i++)
    {
      RsStackRow entry = { g_array_index (rows, RsFunctionRow, i) };

      entry.category = categories[entry.sums.func];
      entry.wait = waits != NULL ? waits[entry.sums.func] : 0;
      entry.calls = listing->calls != NULL ? &listing->calls->funcs[entry.sums.func] : NULL;
      g_array_append_val (listing->entries, entry);
    }
}

static void
listing_fill (Listing *listing)
{
  listing->entries = g_array_new (FALSE, FALSE, sizeof (RsStackRow));
  if (listing->kind != RS_TABLE_OF_FUNCTIONS && listing->subject >= listing->basis.paths->n_funcs)
    return;
  if (listing->basis.comparison != NULL)
    add_differences (listing);
  else
    add_sums (listing);
}

static void
job_run (gpointer data)
{
  Job *job = data;
  Listing *listing = job->listing;

  if (listing->entries == NULL)
    listing_fill (listing);
  job->rows = g_new (RsSortKey, listing->entries->len);
  for (guint i = 0; i < listing->entries->len; i++)
    job->rows[i] = rs_stack_row_get_sort_key (&g_array_index (listing->entries, RsStackRow, i),
                                              &listing->basis, job->sort_column, i);
  rs_sort_keys (job->rows, listing->entries->len, job->descending);
}

static void
job_free (gpointer data)
{
  Job *job = data;

  listing_unref (job->listing);
  g_free (job->rows);
  g_free (job);
}

/* ---- Rows ---- */

static guint
count_rows (RsFunctionTable *self)
{
  return self->shown != NULL ? self->shown->listing->entries->len : 0;
}

static const RsStackRow *
get_entry (RsFunctionTable *self, guint row)
{
  return &g_array_index (self->shown->listing->entries, RsStackRow, self->shown->rows[row].item);
}

static RsFuncIndex
get_func (RsFunctionTable *self, guint row)
{
  return row < count_rows (self) ? get_entry (self, row)->sums.func : RS_NONE;
}

static guint
find_row (RsFunctionTable *self, RsFuncIndex func)
{
  for (guint row = 0; func != RS_NONE && row < count_rows (self); row++)
    if (get_func (self, row) == func)
      return row;
  return RS_NONE;
}

RsFuncIndex
rs_function_table_get_selected (RsFunctionTable *self)
{
  return get_func (self, rs_table_view_get_selected (self->table));
}

static void
get_cell (guint row, guint place, RsTableCell *cell, gpointer data)
{
  RsFunctionTable *self = data;
  const RsBasis *basis = &self->shown->listing->basis;

  rs_stack_row_columns_fill (&self->columns, place, get_entry (self, row), basis, cell);
  cell->matched = self->columns.shown[place] == RS_STACK_ROW_NAME
                  && rs_basis_matches (basis, rs_view_get_document (self), get_func (self, row));
}

/* A list of callers or callees shows only a selection that was made in it, as @own. */
static guint
find_selection (RsFunctionTable *self, RsFuncIndex own)
{
  RsFuncIndex func = rs_document_get_selection (rs_view_get_document (self)).func;

  return self->columns.table == RS_TABLE_OF_FUNCTIONS || func == own ? find_row (self, func) : RS_NONE;
}

static void
job_finish (gpointer view, gpointer data)
{
  RsFunctionTable *self = view;
  Job *before = self->shown, *job = data;
  guint top = rs_table_view_get_top_row (self->table), row = rs_table_view_get_selected (self->table);
  guint offset = row >= top && row - top <= rs_table_view_get_page_rows (self->table) ? row - top : 0;
  RsFuncIndex anchor = get_func (self, top + offset), own = get_func (self, row);
  gboolean is_same_list = before != NULL && before->listing->subject == job->listing->subject
                          && before->sort_column == job->sort_column && before->descending == job->descending;

  self->shown = job;
  rs_stack_row_columns_update (&self->columns, &job->listing->basis, self->table);
  rs_table_view_set_sort (self->table, rs_stack_row_columns_find (&self->columns, job->sort_column),
                          job->descending);
  rs_table_view_set_rows (self->table, count_rows (self), find_selection (self, own));

  row = find_row (self, anchor);
  if (!is_same_list)
    rs_table_view_set_top_row (self->table, 0);
  else if (top > 0 && row != RS_NONE)
    rs_table_view_set_top_row (self->table, row - MIN (row, offset));
  if (self->must_reveal)
    rs_table_view_select (self->table, rs_table_view_get_selected (self->table));
  self->must_reveal = FALSE;

  if (self->columns.table == RS_TABLE_OF_FUNCTIONS)
    rs_view_set_empty (self, count_rows (self) == 0 ? rs_basis_get_empty_title (&job->listing->basis) : NULL);
  g_clear_pointer (&before, job_free);
  g_signal_emit_by_name (self, "listed", get_func (self, 0));
}

static void
sort (RsFunctionTable *self)
{
  Job *job = g_new (Job, 1);

  *job = (Job){ g_rc_box_acquire (self->latest), self->sort_column, self->descending };
  rs_worker_submit (self->worker, job);
}

static void
refresh (RsFunctionTable *self)
{
  if (rs_document_get_tree (rs_view_get_document (self)) == NULL)
    return;
  g_clear_pointer (&self->latest, listing_unref);
  self->latest = g_rc_box_new0 (Listing);
  rs_basis_init (&self->latest->basis, rs_view_get_document (self));
  self->latest->kind = self->columns.table;
  self->latest->subject = self->subject;
  self->sort_column =
      rs_stack_row_columns_choose_sort (self->columns.table, &self->latest->basis, self->sort_column);
  sort (self);
}

void
rs_function_table_set_subject (RsFunctionTable *self, RsFuncIndex func)
{
  if (func == self->subject)
    return;
  self->subject = func;
  rs_table_view_select (self->table, RS_NONE);
  refresh (self);
}

static void
rs_function_table_changed (RsView *view, RsChange changes)
{
  RsFunctionTable *self = RS_FUNCTION_TABLE (view);
  RsDocument *document = rs_view_get_document (view);

  if (self->latest == NULL || self->latest->basis.paths != rs_document_get_paths (document)
      || self->latest->basis.weights != rs_document_get_weights (document))
    {
      self->must_reveal |= (changes & RS_CHANGE_SELECTION) != 0;
      refresh (self);
    }
  else if (changes & RS_CHANGE_SELECTION)
    rs_table_view_select (self->table, find_selection (self, rs_function_table_get_selected (self)));
  if (changes & RS_CHANGE_MATCHES)
    rs_table_view_set_rows (self->table, count_rows (self), rs_table_view_get_selected (self->table));
}

/* ---- The user ---- */

static void
row_selected (RsFunctionTable *self, guint row)
{
  if (get_func (self, row) < rs_document_get_paths (rs_view_get_document (self))->n_funcs)
    rs_document_select_function (rs_view_get_document (self), get_func (self, row));
}

static void
row_activated (RsFunctionTable *self, guint row)
{
  g_signal_emit_by_name (self, "activated", rs_document_get_selection (rs_view_get_document (self)).func);
}

static void
sort_changed (RsFunctionTable *self)
{
  self->sort_column = self->columns.shown[rs_table_view_get_sort (self->table, &self->descending)];
  sort (self);
}

static void
rs_function_table_step_match (RsView *view, int direction)
{
  RsFunctionTable *self = RS_FUNCTION_TABLE (view);
  gint64 n_rows = count_rows (self), row = rs_table_view_get_selected (self->table);

  if (row == RS_NONE)
    row = direction > 0 ? -1 : 0;
  for (gint64 i = 0; i < n_rows; i++)
    {
      row = (row + direction + n_rows) % n_rows;
      if (rs_basis_matches (&self->shown->listing->basis, rs_view_get_document (view), get_func (self, row)))
        {
          row_selected (self, row);
          return;
        }
    }
}

static char *
rs_function_table_copy_text (RsView *view)
{
  return rs_table_view_get_row_text (RS_FUNCTION_TABLE (view)->table,
                                     rs_table_view_get_selected (RS_FUNCTION_TABLE (view)->table));
}

static gboolean
rs_function_table_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (RS_FUNCTION_TABLE (widget)->table));
}

static void
rs_function_table_dispose (GObject *object)
{
  RsFunctionTable *self = RS_FUNCTION_TABLE (object);

  G_OBJECT_CLASS (rs_function_table_parent_class)->dispose (object);
  g_clear_pointer (&self->worker, rs_worker_free);
  g_clear_pointer (&self->latest, listing_unref);
  g_clear_pointer (&self->shown, job_free);
}

static void
rs_function_table_class_init (RsFunctionTableClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = rs_function_table_dispose;
  GTK_WIDGET_CLASS (klass)->grab_focus = rs_function_table_grab_focus;
  RS_VIEW_CLASS (klass)->changed = rs_function_table_changed;
  RS_VIEW_CLASS (klass)->step_match = rs_function_table_step_match;
  RS_VIEW_CLASS (klass)->copy_text = rs_function_table_copy_text;

  g_signal_new ("activated", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                1, G_TYPE_UINT);
  g_signal_new ("listed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_UINT);
}

static void
rs_function_table_init (RsFunctionTable *self)
{
  self->subject = RS_NONE;
  self->descending = TRUE;
}

RsFunctionTable *
rs_function_table_new (RsDocument *document, RsStackRowTable kind)
{
  static const RsJobFuncs job_funcs = { job_run, job_finish, job_free };
  RsFunctionTable *self = g_object_new (RS_TYPE_FUNCTION_TABLE, "document", document, NULL);
  const char *name = kind == RS_TABLE_OF_CALLERS   ? _ ("Callers")
                     : kind == RS_TABLE_OF_CALLEES ? _ ("Callees")
                                                   : _ ("Functions");

  self->columns.table = kind;
  self->sort_column = RS_N_STACK_ROW_COLUMNS;
  self->worker = rs_worker_new (self, &job_funcs);
  self->table = RS_TABLE_VIEW (rs_table_view_new (name, get_cell, self));
  g_signal_connect_swapped (self->table, "row-selected", G_CALLBACK (row_selected), self);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (row_activated), self);
  g_signal_connect_swapped (self->table, "sort-changed", G_CALLBACK (sort_changed), self);
  gtk_widget_set_parent (g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->table, NULL),
                         GTK_WIDGET (self));
  return self;
}
