#include "app/markers/rs-marker-pane.h"

#include <glib/gi18n.h>

#include "app/markers/rs-marker-look.h"
#include "app/table/rs-table-view.h"
#include "app/widgets/rs-histogram.h"
#include "model/markers/rs-marker-stats.h"
#include "model/markers/rs-recorded-names.h"

enum
{
  COLUMN_NAME,
  COLUMN_COUNT,
  COLUMN_TOTAL,
  COLUMN_MEAN,
  COLUMN_MEDIAN,
  COLUMN_P95,
  COLUMN_MAX,
  COLUMN_HISTOGRAM,
};

struct _RsMarkerStatsPane
{
  RsMarkerPane parent_instance;

  RsTableView *table;
  double greatest_total_ns;
};

G_DEFINE_FINAL_TYPE (RsMarkerStatsPane, rs_marker_stats_pane, RS_TYPE_MARKER_PANE)

static GArray *
get_rows (RsMarkerStatsPane *self)
{
  return rs_marker_pane_get_job (self)->arranged;
}

static const RsMarkerStats *
get_row (RsMarkerStatsPane *self, guint row)
{
  return &g_array_index (get_rows (self), RsMarkerStats, row);
}

static double
get_figure (const RsMarkerStats *row, guint column)
{
  const RsDurationStats *stats = &row->durations;
  const double figures[] = {
    [COLUMN_COUNT] = (double) row->count,  [COLUMN_TOTAL] = stats->total_ns,
    [COLUMN_MEAN] = stats->mean_ns,        [COLUMN_MEDIAN] = (double) stats->median_ns,
    [COLUMN_P95] = (double) stats->p95_ns, [COLUMN_MAX] = (double) stats->max_ns
  };

  return figures[column];
}

static int
compare_rows (gconstpointer a_data, gconstpointer b_data, gpointer data)
{
  const RsMarkerStats *a = a_data, *b = b_data;
  const RsMarkerJob *job = data;
  int result = job->order.key == COLUMN_NAME
                   ? g_ascii_strcasecmp (rs_profile_get_string (job->profile, a->name),
                                         rs_profile_get_string (job->profile, b->name))
                   : RS_COMPARE (get_figure (a, job->order.key), get_figure (b, job->order.key));

  return job->order.descending ? -result : result;
}

static void
arrange (RsMarkerJob *job)
{
  job->arranged = rs_marker_stats_new (job->shown, job->cancellable);
  job->free_arranged = (GDestroyNotify) g_array_unref;
  if (job->arranged != NULL)
    g_array_sort_with_data (job->arranged, compare_rows, job);
}

static void
rs_marker_stats_pane_prepare (RsMarkerPane *pane, RsMarkerJob *job)
{
  job->arrange = arrange;
  job->hides_rest = TRUE;
  job->order.key = rs_table_view_get_sort (RS_MARKER_STATS_PANE (pane)->table, &job->order.descending);
}

static void
paint_histogram (GtkSnapshot *snapshot, guint row, guint column, const graphene_rect_t *box, gpointer data)
{
  graphene_rect_t bars;

  graphene_rect_inset_r (box, 8, 3, &bars);
  rs_histogram_paint (snapshot, &get_row (data, row)->durations, RS_NONE, &bars);
}

static void
get_cell (guint index, guint column, RsTableCell *cell, gpointer data)
{
  RsMarkerStatsPane *self = data;
  const RsProfile *profile = rs_marker_pane_get_job (self)->profile;
  const RsMarkerStats *row = get_row (self, index);

  if (column == COLUMN_NAME)
    {
      g_string_append (cell->text, rs_profile_translate_name (profile, row->name));
      cell->swatch = rs_marker_get_fill (profile, row->longest);
      if (row->durations.count > 0 && row->durations.count < row->count)
        g_string_printf (cell->detail, _ ("%s with a duration"),
                         rs_format_count ((double) row->durations.count).text);
    }
  else if (column == COLUMN_COUNT)
    g_string_append (cell->text, rs_format_count ((double) row->count).text);
  else if (column != COLUMN_HISTOGRAM && row->durations.count > 0)
    g_string_append (cell->text, rs_format_duration (get_figure (row, column)).text);
  else if (row->durations.count > 1)
    {
      g_string_printf (cell->text, _ ("%s to %s"), rs_format_duration ((double) row->durations.min_ns).text,
                       rs_format_duration ((double) row->durations.max_ns).text);
      cell->paint = paint_histogram;
    }
  if (column == COLUMN_TOTAL && self->greatest_total_ns > 0)
    cell->bar = row->durations.total_ns / self->greatest_total_ns;
}

static guint
find_selection (RsMarkerStatsPane *self)
{
  const RsProfile *profile = rs_marker_pane_get_job (self)->profile;
  RsMarkerRef marker = rs_document_get_marker (rs_view_get_document (self));
  RsStringIndex name;

  if (!rs_marker_exists (profile, marker))
    return RS_NONE;
  name = rs_markers_get_group (profile, &profile->threads[marker.thread]->markers, marker.row,
                               rs_profile_find_schema (profile, RS_NETWORK_TYPE));
  for (guint row = 0; row < get_rows (self)->len; row++)
    if (get_row (self, row)->name == name)
      return row;
  return RS_NONE;
}

static void
rs_marker_stats_pane_show (RsMarkerPane *pane, const RsMarkerJob *previous)
{
  RsMarkerStatsPane *self = RS_MARKER_STATS_PANE (pane);

  self->greatest_total_ns = 0;
  for (guint row = 0; row < get_rows (self)->len; row++)
    self->greatest_total_ns = MAX (self->greatest_total_ns, get_row (self, row)->durations.total_ns);
  rs_table_view_set_rows (self->table, get_rows (self)->len, find_selection (self));
}

static void
rs_marker_stats_pane_show_selection (RsMarkerPane *pane)
{
  rs_table_view_select (RS_MARKER_STATS_PANE (pane)->table, find_selection (RS_MARKER_STATS_PANE (pane)));
}

/* A name is represented by its longest marker. */
static void
row_selected (RsMarkerStatsPane *self, guint row)
{
  rs_document_select_marker (rs_view_get_document (self), get_row (self, row)->longest.thread,
                             get_row (self, row)->longest.row);
}

static void
row_activated (RsMarkerStatsPane *self, guint row)
{
  row_selected (self, row);
  rs_marker_pane_show_in_chart (self);
}

static void
rs_marker_stats_pane_step_match (RsView *view, int direction)
{
  RsMarkerStatsPane *self = RS_MARKER_STATS_PANE (view);
  guint length = rs_table_view_get_n_rows (self->table), row = rs_table_view_get_selected (self->table);

  if (row == RS_NONE)
    row = direction > 0 ? length - 1 : 0;
  if (length > 0)
    row_selected (self, (row + length + direction) % length);
}

static char *
rs_marker_stats_pane_copy_text (RsView *view)
{
  RsTableView *table = RS_MARKER_STATS_PANE (view)->table;

  return rs_table_view_get_row_text (table, rs_table_view_get_selected (table));
}

static void
rs_marker_stats_pane_constructed (GObject *object)
{
  RsMarkerStatsPane *self = RS_MARKER_STATS_PANE (object);
  const RsTableColumnFlags figure = RS_TABLE_COLUMN_NUMERIC | RS_TABLE_COLUMN_SORTABLE;
  const RsTableColumn columns[] = {
    { _ ("Name"), NULL, 200, RS_TABLE_COLUMN_SORTABLE | RS_TABLE_COLUMN_EXPAND | RS_TABLE_COLUMN_FUNCTION },
    { _ ("Count"), NULL, 90, figure },
    { _ ("Total"), _ ("Of whole markers, also where they overlap or reach beyond the range"), 110, figure },
    { _ ("Mean"), NULL, 84, figure },
    { _ ("Median"), NULL, 84, figure },
    { _ ("p95"), _ ("Nineteen in twenty are no longer than this"), 84, figure },
    { _ ("Maximum"), NULL, 90, figure },
    { _ ("Histogram"), _ ("From the shortest to the longest, on a logarithmic scale"), 176, 0 },
  };

  G_OBJECT_CLASS (rs_marker_stats_pane_parent_class)->constructed (object);
  self->table = RS_TABLE_VIEW (rs_table_view_new (_ ("Marker statistics"), get_cell, self));
  rs_table_view_set_columns (self->table, columns, G_N_ELEMENTS (columns));
  rs_table_view_set_sort (self->table, COLUMN_TOTAL, TRUE);
  g_signal_connect_swapped (self->table, "row-selected", G_CALLBACK (row_selected), self);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (row_activated), self);
  g_signal_connect_swapped (self->table, "sort-changed", G_CALLBACK (rs_marker_pane_refresh), self);
  rs_marker_pane_set_content (self, self->table);
}

static void
rs_marker_stats_pane_class_init (RsMarkerStatsPaneClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = rs_marker_stats_pane_constructed;
  RS_VIEW_CLASS (klass)->step_match = rs_marker_stats_pane_step_match;
  RS_VIEW_CLASS (klass)->copy_text = rs_marker_stats_pane_copy_text;
  RS_MARKER_PANE_CLASS (klass)->prepare = rs_marker_stats_pane_prepare;
  RS_MARKER_PANE_CLASS (klass)->show = rs_marker_stats_pane_show;
  RS_MARKER_PANE_CLASS (klass)->show_selection = rs_marker_stats_pane_show_selection;
}

static void
rs_marker_stats_pane_init (RsMarkerStatsPane *self)
{
}
