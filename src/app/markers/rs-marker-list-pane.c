#include "app/markers/rs-marker-pane.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/markers/rs-marker-look.h"
#include "app/table/rs-table-view.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-recorded-names.h"
#include "model/markers/rs-tasks.h"

#define MAX_FIELD_COLUMNS 6

/* Those that do not sort follow on from RsMarkerColumn. */
enum
{
  COLUMN_BALANCE = RS_MARKER_COLUMN_QUEUED + 1,
  COLUMN_SENDER,
};

typedef struct
{
  guint kind;
  RsStringIndex key;
} Column;

typedef struct
{
  RsMarkerList *shown;
  RsMarkerList *matches; /* In the same order, to step through; NULL if they are the same. */
  GArray *fields;        /* RsFieldColumn */
} Lists;

struct _RsMarkerListPane
{
  RsMarkerPane parent_instance;

  RsTableView *table;
  GArray *columns;
  RsMarkerOrder order;
};

G_DEFINE_FINAL_TYPE (RsMarkerListPane, rs_marker_list_pane, RS_TYPE_MARKER_PANE)

static Lists *
get_lists (RsMarkerListPane *self)
{
  return rs_marker_pane_get_job (self)->arranged;
}

static void
free_lists (gpointer data)
{
  Lists *lists = data;

  g_clear_pointer (&lists->shown, rs_marker_list_free);
  g_clear_pointer (&lists->matches, rs_marker_list_free);
  g_array_unref (lists->fields);
  g_free (lists);
}

static void
arrange (RsMarkerJob *job)
{
  Lists *lists = job->arranged = g_new0 (Lists, 1);
  gboolean has_matches = job->matches != NULL && job->matches->count > 0;

  job->free_arranged = free_lists;
  lists->shown = rs_marker_list_new (job->shown, job->order, job->cancellable);
  if (job->matches != NULL && job->matches != job->shown)
    lists->matches = rs_marker_list_new (job->matches, job->order, job->cancellable);
  lists->fields = rs_marker_set_list_columns (has_matches ? job->matches : job->shown, MAX_FIELD_COLUMNS);
  if (job->variant == RS_LIST_TASKS) /* Derived here, so that no cell has to wait for them. */
    rs_profile_get_tasks (job->profile);
}

static void
rs_marker_list_pane_prepare (RsMarkerPane *pane, RsMarkerJob *job)
{
  job->arrange = arrange;
  job->order = RS_MARKER_LIST_PANE (pane)->order;
}

/* ---- Cells ---- */

static void
paint_balance (GtkSnapshot *snapshot, guint row, guint column, const graphene_rect_t *box, gpointer data)
{
  const RsProfile *profile = rs_marker_pane_get_job (data)->profile;
  const RsPalette *palette = rs_palette_get ();
  RsMarkerRef marker = rs_marker_list_get (get_lists (data)->shown, row);
  RsRange run = rs_marker_get_range (profile, marker);
  double queued_ns = (double) MAX (rs_marker_get_queued (profile, marker), 0);
  graphene_rect_t bar, queue;

  graphene_rect_inset_r (box, 6, 5, &bar);
  queue = bar;
  queue.size.width =
      (float) round (bar.size.width * queued_ns / MAX (queued_ns + (double) (run.end_ns - run.start_ns), 1));
  gtk_snapshot_append_color (snapshot, &palette->state[RS_STATE_RUNNING], &bar);
  gtk_snapshot_append_color (snapshot, &palette->fill[RS_COLOR_GREY], &queue);
  rs_snapshot_hatch (snapshot, &palette->strong[RS_COLOR_GREY], &queue);
}

static void
fill_task_cell (const RsProfile *profile, RsMarkerRef marker, guint kind, RsTableCell *cell)
{
  const RsTask *task = rs_profile_find_task (profile, marker);
  gint64 queued_ns = rs_marker_get_queued (profile, marker);
  RsRange run = rs_marker_get_range (profile, marker);
  const char *source;

  if (queued_ns < 0)
    return;
  if (kind == RS_MARKER_COLUMN_QUEUED)
    g_string_append (cell->text, rs_format_duration ((double) queued_ns).text);
  else if (kind == COLUMN_BALANCE)
    {
      g_string_append (
          cell->text,
          rs_format_share ((double) queued_ns, (double) (queued_ns + run.end_ns - run.start_ns)).text);
      cell->paint = paint_balance;
    }
  else
    {
      g_string_append (cell->text, rs_profile_get_thread_name (profile, task->dispatch.thread));
      if ((source = rs_marker_get_string (profile, task->dispatch, "sourceKind")) != NULL)
        g_string_append (cell->detail, source);
    }
}

static void
fill_field_cell (const RsProfile *profile, RsMarkerRef marker, RsStringIndex key, RsTableCell *cell)
{
  const RsThread *thread = profile->threads[marker.thread];
  guint32 field = rs_thread_find_marker_field (thread, marker.row, key);

  if (field != RS_NONE)
    rs_field_append_text (cell->text, profile, &thread->fields, field, thread->markers.schema[marker.row]);
  g_strdelimit (cell->text->str, "\n\r\t", ' ');
}

static void
get_cell (guint row, guint place, RsTableCell *cell, gpointer data)
{
  RsMarkerListPane *self = data;
  const RsMarkerJob *job = rs_marker_pane_get_job (self);
  const RsProfile *profile = job->profile;
  RsMarkerRef marker = rs_marker_list_get (get_lists (self)->shown, row);
  const RsMarkerTable *markers = &profile->threads[marker.thread]->markers;
  Column column = g_array_index (self->columns, Column, place);
  g_autofree char *label = NULL;

  switch (column.kind)
    {
    case RS_MARKER_COLUMN_START:
      g_string_append (cell->text, rs_format_moment (profile, markers->start_ns[marker.row]).text);
      break;
    case RS_MARKER_COLUMN_DURATION:
      g_string_append (cell->text, rs_marker_format_duration (profile, marker).text);
      break;
    case RS_MARKER_COLUMN_NAME:
      g_string_append (cell->text, rs_marker_get_title (profile, marker));
      cell->swatch = rs_marker_get_fill (profile, marker);
      cell->matched = get_lists (self)->matches != NULL && rs_marker_set_contains (job->matches, marker);
      break;
    case RS_MARKER_COLUMN_THREAD:
      g_string_append (cell->text, rs_profile_get_thread_name (profile, marker.thread));
      break;
    case RS_MARKER_COLUMN_CATEGORY:
      g_string_append (cell->text, rs_profile_get_category_title (profile, markers->category[marker.row]));
      cell->dimmed = TRUE;
      break;
    case RS_MARKER_COLUMN_LABEL:
      label = rs_marker_dup_label (profile, marker, RS_MARKER_LABEL_TABLE);
      g_string_append (cell->text, label);
      break;
    case RS_MARKER_COLUMN_FIELD:
      fill_field_cell (profile, marker, column.key, cell);
      break;
    default:
      fill_task_cell (profile, marker, column.kind, cell);
    }
}

/* ---- Columns ---- */

static void
add_column (RsMarkerListPane *self, GArray *specs, Column column, const char *title, int width,
            RsTableColumnFlags flags)
{
  RsTableColumn spec = { title, NULL, width,
                         flags | (column.kind < COLUMN_BALANCE ? RS_TABLE_COLUMN_SORTABLE : 0) };

  g_array_append_val (self->columns, column);
  g_array_append_val (specs, spec);
}

static void
add_marker_columns (RsMarkerListPane *self, GArray *specs, const RsMarkerJob *job)
{
  const GArray *fields = get_lists (self)->fields;

  add_column (self, specs, (Column){ RS_MARKER_COLUMN_DURATION }, _ ("Duration"), 84,
              RS_TABLE_COLUMN_NUMERIC);
  add_column (self, specs, (Column){ RS_MARKER_COLUMN_NAME }, _ ("Name"), 210, RS_TABLE_COLUMN_FUNCTION);
  if (job->filter.n_threads > 1)
    add_column (self, specs, (Column){ RS_MARKER_COLUMN_THREAD }, _ ("Thread"), 110, 0);
  add_column (self, specs, (Column){ RS_MARKER_COLUMN_CATEGORY }, _ ("Category"), 84, 0);
  add_column (self, specs, (Column){ RS_MARKER_COLUMN_LABEL }, _ ("Description"), 260,
              RS_TABLE_COLUMN_EXPAND);
  for (guint i = 0; i < fields->len; i++)
    {
      const RsFieldColumn *field = &g_array_index (fields, RsFieldColumn, i);

      add_column (self, specs, (Column){ RS_MARKER_COLUMN_FIELD, field->key },
                  rs_profile_translate (job->profile, field->label), field->numeric ? 90 : 130,
                  field->numeric ? RS_TABLE_COLUMN_NUMERIC : 0);
    }
}

static void
add_task_columns (RsMarkerListPane *self, GArray *specs)
{
  add_column (self, specs, (Column){ RS_MARKER_COLUMN_QUEUED }, _ ("Queued"), 84, RS_TABLE_COLUMN_NUMERIC);
  add_column (self, specs, (Column){ RS_MARKER_COLUMN_DURATION }, _ ("Ran"), 84, RS_TABLE_COLUMN_NUMERIC);
  add_column (self, specs, (Column){ COLUMN_BALANCE }, _ ("Queued Against Ran"), 170, 0);
  add_column (self, specs, (Column){ RS_MARKER_COLUMN_NAME }, _ ("Task"), 200,
              RS_TABLE_COLUMN_FUNCTION | RS_TABLE_COLUMN_EXPAND);
  add_column (self, specs, (Column){ COLUMN_SENDER }, _ ("Dispatched By"), 190, 0);
  add_column (self, specs, (Column){ RS_MARKER_COLUMN_THREAD }, _ ("Ran On"), 130, 0);
}

static void
update_columns (RsMarkerListPane *self, const RsMarkerJob *job)
{
  g_autoptr (GArray) specs = g_array_new (FALSE, FALSE, sizeof (RsTableColumn));
  guint sorted = RS_NONE;

  g_array_set_size (self->columns, 0);
  add_column (self, specs, (Column){ RS_MARKER_COLUMN_START }, _ ("Start"), 104, RS_TABLE_COLUMN_NUMERIC);
  if (job->variant == RS_LIST_TASKS)
    add_task_columns (self, specs);
  else
    add_marker_columns (self, specs, job);
  for (guint i = 0; i < self->columns->len; i++)
    if (g_array_index (self->columns, Column, i).kind == self->order.column
        && g_array_index (self->columns, Column, i).key == self->order.key)
      sorted = i;
  rs_table_view_set_columns (self->table, (const RsTableColumn *) specs->data, specs->len);
  rs_table_view_set_sort (self->table, sorted, self->order.descending);
}

/* ---- Behaviour ---- */

static guint32
find_selection (RsMarkerListPane *self, RsMarkerList *list)
{
  return rs_marker_list_find (list, rs_document_get_marker (rs_view_get_document (self)));
}

static void
rs_marker_list_pane_show (RsMarkerPane *pane, const RsMarkerJob *previous)
{
  RsMarkerListPane *self = RS_MARKER_LIST_PANE (pane);
  const RsMarkerJob *job = rs_marker_pane_get_job (pane);
  guint top = rs_table_view_get_top_row (self->table);
  gboolean keeps_order = previous != NULL && job->order.column == previous->order.column
                         && job->order.key == previous->order.key
                         && job->order.descending == previous->order.descending;

  /* The top row stays in its place while others come and go. */
  if (keeps_order && top > 0 && top < previous->shown->count)
    top = rs_marker_list_find (get_lists (self)->shown,
                               rs_marker_list_get (((Lists *) previous->arranged)->shown, top));
  rs_table_view_set_rows (self->table, 0, RS_NONE);
  update_columns (self, job);
  rs_table_view_set_rows (self->table, job->shown->count, find_selection (self, get_lists (self)->shown));
  rs_table_view_set_top_row (self->table, keeps_order && top != RS_NONE ? top : 0);
}

static void
rs_marker_list_pane_show_selection (RsMarkerPane *pane)
{
  RsMarkerListPane *self = RS_MARKER_LIST_PANE (pane);

  rs_table_view_select (self->table, find_selection (self, get_lists (self)->shown));
}

static void
rs_marker_list_pane_step_match (RsView *view, int direction)
{
  RsMarkerListPane *self = RS_MARKER_LIST_PANE (view);
  const RsMarkerJob *job = rs_marker_pane_get_job (self);
  RsMarkerList *list;
  guint64 length, position;

  if (job == NULL || (length = job->matches != NULL ? job->matches->count : job->shown->count) == 0)
    return;
  list = get_lists (self)->matches != NULL ? get_lists (self)->matches : get_lists (self)->shown;
  position = find_selection (self, list);
  if (position == RS_NONE)
    position = direction > 0 ? length - 1 : 0;
  rs_document_go_to_marker (rs_view_get_document (self),
                            rs_marker_list_get (list, (position + length + direction) % length));
}

static void
row_selected (RsMarkerListPane *self, guint row)
{
  RsMarkerRef marker = rs_marker_list_get (get_lists (self)->shown, row);

  rs_document_select_marker (rs_view_get_document (self), marker.thread, marker.row);
}

static void
sort_changed (RsMarkerListPane *self)
{
  guint place = rs_table_view_get_sort (self->table, &self->order.descending);

  self->order.column = g_array_index (self->columns, Column, place).kind;
  self->order.key = g_array_index (self->columns, Column, place).key;
  rs_marker_pane_refresh (self);
}

static void
rs_marker_list_pane_constructed (GObject *object)
{
  RsMarkerListPane *self = RS_MARKER_LIST_PANE (object);

  G_OBJECT_CLASS (rs_marker_list_pane_parent_class)->constructed (object);
  self->table = RS_TABLE_VIEW (rs_table_view_new (_ ("Markers"), get_cell, self));
  g_signal_connect_swapped (self->table, "row-selected", G_CALLBACK (row_selected), self);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (rs_marker_pane_show_in_chart), self);
  g_signal_connect_swapped (self->table, "sort-changed", G_CALLBACK (sort_changed), self);
  rs_marker_pane_set_content (self, self->table);
}

static void
rs_marker_list_pane_finalize (GObject *object)
{
  g_array_unref (RS_MARKER_LIST_PANE (object)->columns);
  G_OBJECT_CLASS (rs_marker_list_pane_parent_class)->finalize (object);
}

static void
rs_marker_list_pane_class_init (RsMarkerListPaneClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = rs_marker_list_pane_constructed;
  G_OBJECT_CLASS (klass)->finalize = rs_marker_list_pane_finalize;
  RS_VIEW_CLASS (klass)->step_match = rs_marker_list_pane_step_match;
  RS_MARKER_PANE_CLASS (klass)->prepare = rs_marker_list_pane_prepare;
  RS_MARKER_PANE_CLASS (klass)->show = rs_marker_list_pane_show;
  RS_MARKER_PANE_CLASS (klass)->show_selection = rs_marker_list_pane_show_selection;
}

static void
rs_marker_list_pane_init (RsMarkerListPane *self)
{
  self->columns = g_array_new (FALSE, FALSE, sizeof (Column));
}
