#include "app/stacks/rs-stack-row-columns.h"

#include <glib/gi18n.h>
#include <math.h>

#define END RS_N_STACK_ROW_COLUMNS

static const RsStackRowColumn layouts[][RS_N_STACK_ROW_COLUMNS + 1] = {
  [RS_TABLE_OF_NODES] = { RS_STACK_ROW_TOTAL, RS_STACK_ROW_TOTAL_SHARE, RS_STACK_ROW_SELF,
                          RS_STACK_ROW_TOTAL_COUNT, RS_STACK_ROW_CALLS, RS_STACK_ROW_MEAN, RS_STACK_ROW_MAX,
                          RS_STACK_ROW_NAME, END },
  [RS_TABLE_OF_FUNCTIONS] = { RS_STACK_ROW_SELF, RS_STACK_ROW_SELF_SHARE, RS_STACK_ROW_SELF_COUNT,
                              RS_STACK_ROW_TOTAL, RS_STACK_ROW_TOTAL_SHARE, RS_STACK_ROW_CALLS,
                              RS_STACK_ROW_MEAN, RS_STACK_ROW_MAX, RS_STACK_ROW_HOME, RS_STACK_ROW_NAME,
                              END },
  [RS_TABLE_OF_CALLERS] = { RS_STACK_ROW_TOTAL, RS_STACK_ROW_NAME, END },
  [RS_TABLE_OF_CALLEES] = { RS_STACK_ROW_TOTAL, RS_STACK_ROW_NAME, END },
};

static const RsStackRowColumn comparison_layouts[][RS_N_STACK_ROW_COLUMNS + 1] = {
  [RS_TABLE_OF_NODES] = { RS_STACK_ROW_BEFORE, RS_STACK_ROW_AFTER, RS_STACK_ROW_CHANGE, RS_STACK_ROW_VERDICT,
                          RS_STACK_ROW_SELF_CHANGE, RS_STACK_ROW_NAME, END },
  [RS_TABLE_OF_FUNCTIONS] = { RS_STACK_ROW_SELF_CHANGE, RS_STACK_ROW_BEFORE, RS_STACK_ROW_AFTER,
                              RS_STACK_ROW_CHANGE, RS_STACK_ROW_VERDICT, RS_STACK_ROW_NAME, END },
  [RS_TABLE_OF_CALLERS] = { RS_STACK_ROW_CHANGE, RS_STACK_ROW_NAME, END },
  [RS_TABLE_OF_CALLEES] = { RS_STACK_ROW_CHANGE, RS_STACK_ROW_NAME, END },
};

static const RsStackRowColumn *
get_layout (RsStackRowTable table, const RsBasis *basis)
{
  return basis->comparison != NULL ? comparison_layouts[table] : layouts[table];
}

static gboolean
applies (RsStackRowColumn column, const RsBasis *basis)
{
  switch (column)
    {
    case RS_STACK_ROW_TOTAL_COUNT:
    case RS_STACK_ROW_SELF_COUNT:
      return rs_basis_is_sampled (basis) || basis->weights->unit == RS_UNIT_BYTES;
    case RS_STACK_ROW_CALLS:
    case RS_STACK_ROW_MEAN:
    case RS_STACK_ROW_MAX:
      return rs_basis_is_traced (basis);
    case RS_STACK_ROW_HOME:
      return !rs_basis_is_traced (basis);
    default:
      return TRUE;
    }
}

static gboolean
is_optional (RsStackRowColumn column)
{
  return column == RS_STACK_ROW_HOME || column == RS_STACK_ROW_SELF_COUNT
         || column == RS_STACK_ROW_TOTAL_COUNT || column == RS_STACK_ROW_SELF_SHARE
         || column == RS_STACK_ROW_TOTAL_SHARE || column == RS_STACK_ROW_BEFORE
         || column == RS_STACK_ROW_AFTER;
}

static RsTableColumn
describe_name_column (RsStackRowTable table)
{
  const char *title = table == RS_TABLE_OF_CALLERS   ? _ ("Called From")
                      : table == RS_TABLE_OF_CALLEES ? _ ("Calls")
                                                     : _ ("Function");

  return (RsTableColumn){ title, NULL, 160,
                          RS_TABLE_COLUMN_EXPAND | RS_TABLE_COLUMN_FUNCTION
                              | (table == RS_TABLE_OF_NODES ? RS_TABLE_COLUMN_TREE : 0) };
}

static RsTableColumn
describe_column (RsStackRowColumn column, RsStackRowTable table, const RsBasis *basis,
                 const char *share_title)
{
  const RsTableColumnFlags number = RS_TABLE_COLUMN_NUMERIC;
  gboolean is_sampled = rs_basis_is_sampled (basis);
  int width = basis->weights->unit == RS_UNIT_NANOSECONDS ? 80 : 108;

  switch (column)
    {
    case RS_STACK_ROW_TOTAL:
      return (RsTableColumn){ is_sampled ? _ ("≈ Total") : _ ("Total"),
                              is_sampled ? _ ("In the function and in what it calls, estimated from samples")
                                         : _ ("In the function and in what it calls"),
                              width, number };
    case RS_STACK_ROW_SELF:
      return (RsTableColumn){ is_sampled ? _ ("≈ Self") : _ ("Self"),
                              is_sampled ? _ ("In the function’s own code, estimated from samples")
                                         : _ ("In the function’s own code"),
                              width, number };
    case RS_STACK_ROW_TOTAL_SHARE:
    case RS_STACK_ROW_SELF_SHARE:
      return (RsTableColumn){ share_title,
                              _ ("The share of all that is shown, in the selected threads and range"),
                              width + 6, number };
    case RS_STACK_ROW_TOTAL_COUNT:
    case RS_STACK_ROW_SELF_COUNT:
      return (RsTableColumn){ is_sampled ? _ ("Samples") : _ ("Count"),
                              column == RS_STACK_ROW_SELF_COUNT ? _ ("How many events make up Self")
                                                                : _ ("How many events make up the total"),
                              76, number };
    case RS_STACK_ROW_CALLS:
      return (RsTableColumn){ _ ("Calls"), _ ("Calls that start in the range"), 96, number };
    case RS_STACK_ROW_MEAN:
      return (RsTableColumn){ _ ("Mean"), _ ("The mean duration of a call"), 72, number };
    case RS_STACK_ROW_MAX:
      return (RsTableColumn){ _ ("Slowest"), _ ("The duration of the slowest call"), 76, number };
    case RS_STACK_ROW_BEFORE:
      return (RsTableColumn){ _ ("Before"), _ ("The total before, as a mean of the runs"), width, number };
    case RS_STACK_ROW_AFTER:
      return (RsTableColumn){ _ ("After"), _ ("The total after, as a mean of the runs"), width, number };
    case RS_STACK_ROW_CHANGE:
      return (RsTableColumn){ _ ("Change"), _ ("Of the total. It is dimmed if it is within the noise."),
                              width + 8, number };
    case RS_STACK_ROW_VERDICT:
      return (RsTableColumn){ _ ("Verdict"), _ ("The change of the total, if it is more than noise"), 116,
                              RS_TABLE_COLUMN_FITTED };
    case RS_STACK_ROW_SELF_CHANGE:
      return (RsTableColumn){ _ ("Self Change"), _ ("In the function’s own code"), width + 24, number };
    case RS_STACK_ROW_HOME:
      return (RsTableColumn){ _ ("Library"), NULL, 130, 0 };
    default:
      return describe_name_column (table);
    }
}

void
rs_stack_row_columns_update (RsStackRowColumns *self, const RsBasis *basis, RsTableView *view)
{
  /* Translators: the heading of a column of percentages, as in "of 1.30 s". */
  g_autofree char *share_title =
      g_strdup_printf (_ ("of %s"), rs_format_weight (basis->total, basis->weights->unit).text);
  RsTableColumn columns[RS_N_STACK_ROW_COLUMNS];

  self->view = view;
  self->length = 0;
  for (const RsStackRowColumn *column = get_layout (self->table, basis); *column != END; column++)
    if (applies (*column, basis))
      {
        columns[self->length] = describe_column (*column, self->table, basis, share_title);
        if (*column != RS_STACK_ROW_TOTAL_SHARE && *column != RS_STACK_ROW_SELF_SHARE
            && *column != RS_STACK_ROW_VERDICT)
          columns[self->length].flags |= RS_TABLE_COLUMN_SORTABLE;
        if (is_optional (*column))
          columns[self->length].flags |= RS_TABLE_COLUMN_OPTIONAL;
        self->shown[self->length++] = *column;
      }
  rs_table_view_set_columns (view, columns, self->length);
}

RsStackRowColumn
rs_stack_row_columns_choose_sort (RsStackRowTable table, const RsBasis *basis, RsStackRowColumn wanted)
{
  for (const RsStackRowColumn *column = get_layout (table, basis); *column != END; column++)
    if (*column == wanted && applies (wanted, basis))
      return wanted;
  return *get_layout (table, basis);
}

guint
rs_stack_row_columns_find (const RsStackRowColumns *self, RsStackRowColumn column)
{
  for (guint place = 0; place < self->length; place++)
    if (self->shown[place] == column)
      return place;
  return RS_NONE;
}

static double
get_value (const RsStackRow *self, RsStackRowColumn column)
{
  gboolean has_calls = self->calls != NULL && self->calls->calls > 0;

  switch (column)
    {
    case RS_STACK_ROW_TOTAL:
    case RS_STACK_ROW_TOTAL_SHARE:
      return self->sums.total;
    case RS_STACK_ROW_SELF:
    case RS_STACK_ROW_SELF_SHARE:
      return self->sums.self;
    case RS_STACK_ROW_TOTAL_COUNT:
      return self->sums.total_count;
    case RS_STACK_ROW_SELF_COUNT:
      return self->sums.self_count;
    case RS_STACK_ROW_CALLS:
      return has_calls ? self->calls->calls : 0;
    case RS_STACK_ROW_MEAN:
      return has_calls ? self->calls->total_ns / self->calls->calls : 0;
    case RS_STACK_ROW_MAX:
      return has_calls ? self->calls->max_ns : 0;
    case RS_STACK_ROW_BEFORE:
      return self->total_difference.before;
    case RS_STACK_ROW_AFTER:
      return self->total_difference.after;
    case RS_STACK_ROW_CHANGE:
      return fabs (self->total_difference.after - self->total_difference.before);
    case RS_STACK_ROW_SELF_CHANGE:
      return fabs (self->self_difference.after - self->self_difference.before);
    default:
      return 0;
    }
}

static void
fill_name (const RsStackRowColumns *self, const RsStackRow *entry, const RsBasis *basis, RsTableCell *cell)
{
  g_autofree char *note = rs_stack_row_dup_note (entry, basis);
  guint home_place = rs_stack_row_columns_find (self, RS_STACK_ROW_HOME);

  g_string_append (cell->text, rs_stack_row_get_name (entry, basis));
  cell->swatch = rs_stack_row_get_fill (entry, basis);
  cell->hatched = rs_stack_row_is_waiting (entry);
  if (home_place == RS_NONE)
    g_string_append (cell->detail, rs_func_get_home (basis->paths, entry->sums.func));
  else if (!rs_table_view_shows_column (self->view, home_place))
    cell->stand_in = rs_func_get_home (basis->paths, entry->sums.func);
  if (entry->inlined)
    g_string_append_printf (cell->detail, "%s%s", cell->detail->len > 0 ? " · " : "", _ ("inlined"));
  if (note != NULL)
    g_string_prepend (g_string_prepend (cell->detail, cell->detail->len > 0 ? " · " : ""), note);
}

static RsFigure
format_value (const RsStackRow *entry, RsStackRowColumn column, double value, const RsBasis *basis)
{
  switch (column)
    {
    case RS_STACK_ROW_TOTAL:
      return rs_format_estimate (value, entry->sums.estimated.total, basis->weights->unit);
    case RS_STACK_ROW_SELF:
      return rs_format_estimate (value, entry->sums.estimated.self, basis->weights->unit);
    case RS_STACK_ROW_BEFORE:
      return rs_difference_format_before (&entry->total_difference, basis->weights->unit);
    case RS_STACK_ROW_AFTER:
      return rs_difference_format_after (&entry->total_difference, basis->weights->unit);
    case RS_STACK_ROW_TOTAL_SHARE:
    case RS_STACK_ROW_SELF_SHARE:
      return rs_format_share (value, basis->total);
    case RS_STACK_ROW_MEAN:
    case RS_STACK_ROW_MAX:
      return rs_format_duration (value);
    default:
      return rs_format_count (value);
    }
}

static void
fill_difference (RsStackRowColumn column, const RsStackRow *entry, const RsBasis *basis, RsTableCell *cell)
{
  const RsDifference *difference =
      column == RS_STACK_ROW_SELF_CHANGE ? &entry->self_difference : &entry->total_difference;
  g_autofree char *verdict = rs_difference_describe (difference, basis->weights->unit);

  if (difference->before == 0 && difference->after == 0)
    return;
  g_string_append (cell->text, column == RS_STACK_ROW_VERDICT
                                   ? verdict
                                   : rs_basis_format_difference (basis, difference).text);
  cell->dimmed = difference->verdict == RS_VERDICT_SAME;
  if (cell->dimmed || column == RS_STACK_ROW_VERDICT)
    return;
  /* The sum of all runs, over their number, is the size of one. */
  cell->bar = fabs (get_value (entry, column) * basis->comparison->n_runs / basis->total);
  cell->bar_color = rs_difference_get_fill (difference);
}

void
rs_stack_row_columns_fill (const RsStackRowColumns *self, guint place, const RsStackRow *entry,
                           const RsBasis *basis, RsTableCell *cell)
{
  RsStackRowColumn column = self->shown[place];
  double value = get_value (entry, column);
  gboolean is_sum = column == RS_STACK_ROW_TOTAL || column == RS_STACK_ROW_SELF;

  if (column == RS_STACK_ROW_NAME)
    fill_name (self, entry, basis, cell);
  else if (column == RS_STACK_ROW_CHANGE || column == RS_STACK_ROW_VERDICT
           || column == RS_STACK_ROW_SELF_CHANGE)
    fill_difference (column, entry, basis, cell);
  else if (column == RS_STACK_ROW_HOME)
    g_string_append (cell->text, rs_func_get_home (basis->paths, entry->sums.func));
  else if (value != 0)
    g_string_append (cell->text, format_value (entry, column, value, basis).text);

  if (is_sum && basis->total != 0)
    cell->bar = fabs (value / basis->total);
  cell->dimmed |=
      column == RS_STACK_ROW_HOME || column == RS_STACK_ROW_TOTAL_COUNT || column == RS_STACK_ROW_SELF_COUNT;
}

RsSortKey
rs_stack_row_get_sort_key (const RsStackRow *self, const RsBasis *basis, RsStackRowColumn column,
                           guint32 item)
{
  return (RsSortKey){ item, get_value (self, column),
                      column == RS_STACK_ROW_NAME   ? rs_stack_row_get_name (self, basis)
                      : column == RS_STACK_ROW_HOME ? rs_func_get_home (basis->paths, self->sums.func)
                                                    : NULL };
}

static int
compare_keys (gconstpointer a, gconstpointer b, gpointer descending)
{
  const RsSortKey *left = descending ? b : a, *right = descending ? a : b;

  if (left->text != NULL)
    return g_ascii_strcasecmp (left->text, right->text);
  return RS_COMPARE (left->value, right->value);
}

void
rs_sort_keys (RsSortKey *keys, guint32 length, gboolean descending)
{
  g_qsort_with_data (keys, length, sizeof *keys, compare_keys, GINT_TO_POINTER (descending));
}
