#include "app/listings/rs-listing-table.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/document/rs-summary-link.h"
#include "app/document/rs-worker.h"

typedef struct
{
  const RsListingKind *kind;
  RsProfile *profile;
  GArray *threads;
  RsRange range;
  guint column;
  gboolean descending;
  char *search;
  gboolean filters;
  RsListing *listing;
} Job;

struct _RsListingTable
{
  RsView parent_instance;

  const RsListingKind *kind;
  RsTableView *table;
  RsWorker *worker;
  RsListing *listing;
  GArray *shown;       /* guint32: the listing's row at each place. */
  GHashTable *toggled; /* The keys of the rows that the user opened or closed, to whether they are open. */
  char *selected_key;
  gboolean is_selecting;
};

G_DEFINE_FINAL_TYPE (RsListingTable, rs_listing_table, RS_TYPE_VIEW)

static guint32
get_index (RsListingTable *self, guint place)
{
  return g_array_index (self->shown, guint32, place);
}

/* The same in the listings of other ranges and snapshots. */
static char *
dup_key (const RsListing *listing, guint32 index)
{
  const RsListingRow *row = rs_listing_get_row (listing, index);
  const RsProof *proof = &row->proof;

  return g_strdup_printf ("%s %s %u %u", rs_listing_get_cell (listing, index, 0)->text, row->detail ?: "",
                          proof->wait == RS_NONE ? proof->thread : 0, proof->marker);
}

static gboolean
is_open (RsListingTable *self, guint32 index)
{
  g_autofree char *key = dup_key (self->listing, index);
  gpointer open;

  if (g_hash_table_lookup_extended (self->toggled, key, NULL, &open))
    return GPOINTER_TO_INT (open);
  return index == g_array_index (self->listing->order, guint32, 0);
}

static guint
find_selected (RsListingTable *self)
{
  for (guint place = 0; self->selected_key != NULL && place < self->shown->len; place++)
    if (g_str_has_prefix (self->selected_key,
                          rs_listing_get_cell (self->listing, get_index (self, place), 0)->text))
      {
        g_autofree char *key = dup_key (self->listing, get_index (self, place));

        if (g_str_equal (key, self->selected_key))
          return place;
      }
  return RS_NONE;
}

static void
show_rows (RsListingTable *self)
{
  const RsListing *listing = self->listing;

  g_array_set_size (self->shown, 0);
  for (guint i = 0; i < listing->order->len; i++)
    {
      guint32 first = g_array_index (listing->order, guint32, i);
      guint32 n_parts = rs_listing_get_row (listing, first)->n_parts;
      guint32 last = first + (n_parts > 0 && is_open (self, first) ? n_parts : 0);

      for (guint32 index = first; index <= last; index++)
        g_array_append_val (self->shown, index);
    }
  rs_table_view_set_rows (self->table, self->shown->len, find_selected (self));
  rs_view_set_empty (self, self->shown->len == 0 ? _ (self->kind->empty_title) : NULL);
}

static RsFigure
format_value (RsCellFormat format, double value)
{
  if (isnan (value))
    return (RsFigure){ "" };
  return format == RS_CELL_DURATION ? rs_format_duration (value)
         : format == RS_CELL_BYTES  ? rs_format_bytes (value)
                                    : rs_format_count (value);
}

static void
get_cell (guint place, guint column, RsTableCell *cell, gpointer data)
{
  RsListingTable *self = data;
  guint32 index = get_index (self, place);
  const RsListingRow *row = rs_listing_get_row (self->listing, index);
  const RsListingCell *content = rs_listing_get_cell (self->listing, index, column);

  g_string_append (cell->text,
                   content->text ?: format_value (self->kind->columns[column].format, content->value).text);
  if (self->kind->columns[column].has_bars && content->value > 0)
    cell->bar = content->value / self->listing->greatest[column];
  if (column > 0)
    return;
  g_string_append (cell->detail, row->detail ?: "");
  cell->matched = row->is_match;
  cell->depth = row->is_part;
  if (row->is_critical)
    cell->swatch = rs_palette_get ()->critical;
  else if (self->kind->lists_all_threads)
    cell->depth = 1; /* In line with the names that have a swatch. */
  if (row->n_parts > 0)
    cell->expander = place + 1 < self->shown->len && get_index (self, place + 1) == index + 1
                         ? RS_EXPANDER_OPEN
                         : RS_EXPANDER_CLOSED;
}

/* ---- The query ---- */

static void
job_run (gpointer data)
{
  Job *job = data;
  RsScope scope = { (const RsThreadIndex *) job->threads->data, job->threads->len, job->range,
                    RS_WEIGHT_WALL };

  job->listing = rs_listing_new (job->kind, job->profile, &scope);
  rs_listing_arrange (job->listing, job->column, job->descending, job->search, job->filters);
}

static void
job_free (gpointer data)
{
  Job *job = data;

  rs_profile_unref (job->profile);
  g_array_unref (job->threads);
  g_free (job->search);
  g_clear_pointer (&job->listing, rs_listing_free);
  g_free (job);
}

static void
job_finish (gpointer view, gpointer data)
{
  RsListingTable *self = view;
  Job *job = data;
  RsListing *previous = self->listing;
  guint32 n_matches = job->listing->n_matches;
  g_autofree char *summary =
      g_strdup_printf (ngettext ("%s row", "%s rows", n_matches), rs_format_count (n_matches).text);

  self->listing = g_steal_pointer (&job->listing);
  show_rows (self);
  rs_view_set_match_summary (self, summary);
  g_clear_pointer (&previous, rs_listing_free);
  job_free (job);
}

static void
ask (RsListingTable *self)
{
  RsDocument *document = rs_view_get_document (self);
  RsProfile *profile = rs_document_get_profile (document);
  RsScope scope = rs_document_get_scope (document);
  g_autofree RsThreadIndex *all = self->kind->lists_all_threads ? rs_profile_list_threads (profile) : NULL;
  Job job = { self->kind,
              rs_profile_ref (profile),
              g_array_new (FALSE, FALSE, sizeof (RsThreadIndex)),
              rs_document_open_range (document, scope.range),
              .search = g_strdup (rs_document_get_search (document)),
              .filters = rs_document_get_search_filters (document) };

  g_array_append_vals (job.threads, all ?: scope.threads, all != NULL ? profile->n_threads : scope.n_threads);
  job.column = rs_table_view_get_sort (self->table, &job.descending);
  rs_worker_submit (self->worker, g_memdup2 (&job, sizeof job));
}

/* ---- The selection ---- */

static void
select_place (RsListingTable *self, guint place)
{
  g_free (self->selected_key);
  self->selected_key = dup_key (self->listing, get_index (self, place));
}

static void
select_process (RsDocument *document, RsProcessIndex process)
{
  const RsProfile *profile = rs_document_get_profile (document);
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));

  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    if (profile->threads[thread]->process == process)
      g_array_append_val (threads, thread);
  rs_document_set_threads (document, (const RsThreadIndex *) threads->data, threads->len);
}

/* The listing may still be that of an earlier snapshot, whose stacks and waits are others. */
static RsProof
get_proof (RsListingTable *self, guint place)
{
  RsProof proof = rs_listing_get_row (self->listing, get_index (self, place))->proof;

  if (self->listing->profile != rs_document_get_profile (rs_view_get_document (self)))
    proof.wait = proof.stack = RS_NONE;
  return proof;
}

static void
on_row_selected (RsListingTable *self, guint place)
{
  RsDocument *document = rs_view_get_document (self);
  RsProcessIndex process = rs_listing_get_row (self->listing, get_index (self, place))->process;
  RsProof proof = get_proof (self, place);

  select_place (self, place);
  self->is_selecting = TRUE;
  if (process != RS_NONE)
    select_process (document, process);
  else if (self->kind->lists_all_threads)
    rs_document_set_threads (document, &proof.thread, 1);
  else if (proof.wait != RS_NONE)
    rs_document_select_wait (document, (RsWaitRef){ proof.thread, proof.wait });
  else if (proof.marker != RS_NONE)
    rs_document_select_marker (document, proof.thread, proof.marker);
  else
    rs_document_select_stack (document, proof.stack);
  self->is_selecting = FALSE;
}

static void
on_row_activated (RsListingTable *self, guint place)
{
  RsProof proof = get_proof (self, place);

  rs_view_show_proof (self, &proof);
}

static void
on_row_toggled (RsListingTable *self, guint place)
{
  guint32 index = get_index (self, place);

  g_hash_table_insert (self->toggled, dup_key (self->listing, index),
                       GINT_TO_POINTER (!is_open (self, index)));
  show_rows (self);
}

static void
follow_thread (RsListingTable *self)
{
  RsScope scope = rs_document_get_scope (rs_view_get_document (self));

  for (guint place = 0; scope.n_threads == 1 && place < self->shown->len; place++)
    if (rs_listing_get_row (self->listing, get_index (self, place))->proof.thread == scope.threads[0])
      {
        select_place (self, place);
        rs_table_view_select (self->table, place);
        return;
      }
}

static void
rs_listing_table_changed (RsView *view, RsChange changes)
{
  RsListingTable *self = RS_LISTING_TABLE (view);

  if (changes & (RS_CHANGE_PROFILE | RS_CHANGE_RANGE | RS_CHANGE_SEARCH)
      || (changes & RS_CHANGE_THREADS && !self->kind->lists_all_threads))
    ask (self);
  if (changes & RS_CHANGE_THREADS && self->kind->lists_all_threads && !self->is_selecting)
    follow_thread (self);
}

static void
rs_listing_table_step_match (RsView *view, int direction)
{
  RsListingTable *self = RS_LISTING_TABLE (view);
  guint n_places = self->shown->len, place = rs_table_view_get_selected (self->table);

  if (place == RS_NONE)
    place = direction > 0 ? n_places - 1 : 0;
  for (guint i = 0; i < n_places; i++)
    {
      place = (place + (direction > 0 ? 1 : n_places - 1)) % n_places;
      if (rs_listing_get_row (self->listing, get_index (self, place))->is_match)
        {
          rs_table_view_select (self->table, place);
          on_row_selected (self, place);
          return;
        }
    }
}

static char *
rs_listing_table_copy_text (RsView *view)
{
  RsTableView *table = RS_LISTING_TABLE (view)->table;

  return rs_table_view_get_row_text (table, rs_table_view_get_selected (table));
}

/* ---- The object ---- */

static gboolean
rs_listing_table_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (RS_LISTING_TABLE (widget)->table));
}

static void
rs_listing_table_dispose (GObject *object)
{
  RsListingTable *self = RS_LISTING_TABLE (object);

  g_clear_pointer (&self->worker, rs_worker_free);
  G_OBJECT_CLASS (rs_listing_table_parent_class)->dispose (object);
  g_clear_pointer (&self->listing, rs_listing_free);
  g_clear_pointer (&self->shown, g_array_unref);
  g_clear_pointer (&self->toggled, g_hash_table_unref);
  g_clear_pointer (&self->selected_key, g_free);
}

static void
rs_listing_table_class_init (RsListingTableClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = rs_listing_table_dispose;
  GTK_WIDGET_CLASS (klass)->grab_focus = rs_listing_table_grab_focus;
  RS_VIEW_CLASS (klass)->changed = rs_listing_table_changed;
  RS_VIEW_CLASS (klass)->step_match = rs_listing_table_step_match;
  RS_VIEW_CLASS (klass)->copy_text = rs_listing_table_copy_text;
}

static void
rs_listing_table_init (RsListingTable *self)
{
  self->shown = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->toggled = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

static void
set_columns (RsListingTable *self)
{
  g_autofree RsTableColumn *columns = g_new (RsTableColumn, self->kind->n_columns);

  for (guint i = 0; i < self->kind->n_columns; i++)
    {
      const RsListingColumn *column = &self->kind->columns[i];

      columns[i] = (RsTableColumn){ _ (column->title), column->tooltip != NULL ? _ (column->tooltip) : NULL,
                                    column->width,
                                    column->flags | RS_TABLE_COLUMN_SORTABLE
                                        | (column->format != RS_CELL_TEXT ? RS_TABLE_COLUMN_NUMERIC : 0) };
    }
  rs_table_view_set_columns (self->table, columns, self->kind->n_columns);
  rs_table_view_set_sort (self->table, self->kind->first_order, TRUE);
}

GtkWidget *
rs_listing_table_new (RsDocument *document, const RsListingKind *kind)
{
  static const RsJobFuncs funcs = { job_run, job_finish, job_free };
  RsListingTable *self = RS_LISTING_TABLE (rs_view_new (RS_TYPE_LISTING_TABLE, document));

  self->kind = kind;
  self->worker = rs_worker_new (self, &funcs);
  self->table = RS_TABLE_VIEW (rs_table_view_new (_ (kind->title), get_cell, self));
  set_columns (self);
  g_signal_connect_swapped (self->table, "row-selected", G_CALLBACK (on_row_selected), self);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (on_row_activated), self);
  g_signal_connect_swapped (self->table, "row-toggled", G_CALLBACK (on_row_toggled), self);
  g_signal_connect_swapped (self->table, "sort-changed", G_CALLBACK (ask), self);
  gtk_widget_set_parent (g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->table, NULL),
                         GTK_WIDGET (self));
  return GTK_WIDGET (self);
}
