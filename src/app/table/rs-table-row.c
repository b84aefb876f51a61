/* One visible row of an RsTableView. It paints all its cells, so a screenful is a few dozen widgets. */
#include "app/table/rs-table-private.h"

#define SWATCH_SIZE 10
#define GAP 6
#define LONGEST_FIGURE 48

G_DEFINE_FINAL_TYPE (RsTableRow, rs_table_row, GTK_TYPE_WIDGET)

typedef struct
{
  RsTableView *table;
  GtkSnapshot *snapshot;
  RsLabels *labels;
  const RsPalette *palette;
  guint row;
} Painter;

typedef struct
{
  char *text; /* NULL for a cell that paints itself. */
  guint depth;
  gboolean has_swatch;
} CellTooltip;

static RsTableView *
get_table (RsTableRow *self)
{
  return RS_TABLE_VIEW (gtk_widget_get_parent (GTK_WIDGET (self)));
}

static void
take_left (graphene_rect_t *box, float width)
{
  box->origin.x += width;
  box->size.width -= width;
}

/* A triangle of four lines, which needs neither a path nor an icon. */
static void
paint_expander (const Painter *painter, RsExpander expander, float x)
{
  const GdkRGBA *color = &painter->palette->dim_text;
  const float middle = RS_ROW_HEIGHT / 2.0f;

  for (int i = 0; i < 4 && expander != RS_EXPANDER_NONE; i++)
    if (expander == RS_EXPANDER_OPEN)
      rs_snapshot_fill (painter->snapshot, color, x + 2 + i, middle - 2 + i, 8 - 2 * i, 1);
    else
      rs_snapshot_fill (painter->snapshot, color, x + 4 + i, middle - 4 + i, 1, 8 - 2 * i);
}

static void
paint_bar (const Painter *painter, const RsTableCell *cell, const graphene_rect_t *box)
{
  GdkRGBA color = cell->bar_color.alpha > 0 ? cell->bar_color : painter->palette->accent;
  float width = (int) (MIN (cell->bar, 1) * (box->size.width + 4) + 0.5);

  if (cell->bar_color.alpha == 0)
    color.alpha = 0.25f;
  rs_snapshot_fill (painter->snapshot, &color, box->origin.x - 2, 3, width, RS_ROW_HEIGHT - 6);
}

static void
paint_swatch (const Painter *painter, const RsTableCell *cell, float x)
{
  graphene_rect_t swatch =
      GRAPHENE_RECT_INIT (x, (RS_ROW_HEIGHT - SWATCH_SIZE) / 2.0f, SWATCH_SIZE, SWATCH_SIZE);

  gtk_snapshot_append_color (painter->snapshot, &cell->swatch, &swatch);
  if (cell->hatched)
    {
      GdkRGBA lines = rs_rgba_mix (&cell->swatch, &painter->palette->text, 0.5f);

      rs_snapshot_hatch (painter->snapshot, &lines, &swatch);
    }
}

static void
paint_text (const Painter *painter, const RsTableCell *cell, RsTableColumnFlags column, graphene_rect_t box)
{
  const RsPalette *palette = painter->palette;
  RsLabelFlags flags = ((column & RS_TABLE_COLUMN_NUMERIC) ? RS_LABEL_END : 0)
                       | ((column & RS_TABLE_COLUMN_FUNCTION) ? RS_LABEL_FUNCTION : 0)
                       | ((column & RS_TABLE_COLUMN_PATH) ? RS_LABEL_MIDDLE : 0);
  float width;

  if (cell->heading)
    {
      flags = RS_LABEL_BOLD | RS_LABEL_SMALL;
      box.origin.y += 2;
    }
  if (cell->matched)
    {
      width = MIN (rs_labels_measure (painter->labels, cell->text->str, flags), box.size.width);
      rs_snapshot_fill (painter->snapshot, &palette->match,
                        box.origin.x - 2 + ((flags & RS_LABEL_END) ? box.size.width - width : 0), 1,
                        width + 4, RS_ROW_HEIGHT - 2);
    }
  width = rs_labels_draw (painter->labels, painter->snapshot, cell->text->str, flags,
                          cell->dimmed && !cell->matched ? &palette->dim_text : &palette->text, &box);

  take_left (&box, width + 2 * GAP);
  if (cell->stand_in != NULL && *cell->stand_in != '\0')
    g_string_append_printf (cell->detail, "%s%s", cell->detail->len > 0 ? " · " : "", cell->stand_in);
  if (cell->detail->len > 0 && !(flags & RS_LABEL_END) && box.size.width >= 2 * RS_LABEL_MIN_WIDTH)
    rs_labels_draw (painter->labels, painter->snapshot, cell->detail->str, RS_LABEL_SMALL, &palette->dim_text,
                    &box);
}

static void
paint_cell (const Painter *painter, guint index)
{
  const RsPlacedColumn *column = rs_table_view_get_column (painter->table, index);
  RsTableCell cell = rs_table_view_get_cell (painter->table, painter->row, index);
  graphene_rect_t box = GRAPHENE_RECT_INIT (column->x + RS_TABLE_PADDING, 0,
                                            column->width - 2 * RS_TABLE_PADDING, RS_ROW_HEIGHT);

  if (cell.takes_rest)
    box.size.width = gtk_widget_get_width (GTK_WIDGET (painter->table)) - RS_TABLE_PADDING - box.origin.x;
  if (cell.paint != NULL)
    {
      cell.paint (painter->snapshot, painter->row, index, &box, painter->table->user_data);
      return;
    }
  if (cell.bar > 0)
    paint_bar (painter, &cell, &box);
  if (column->flags & RS_TABLE_COLUMN_TREE)
    {
      take_left (&box, rs_table_view_get_indent (painter->table, cell.depth) - RS_TABLE_PADDING);
      paint_expander (painter, cell.expander, box.origin.x);
      take_left (&box, RS_TABLE_EXPANDER_WIDTH);
    }
  else
    take_left (&box, cell.depth * (SWATCH_SIZE + GAP));
  if (cell.swatch.alpha > 0)
    {
      paint_swatch (painter, &cell, box.origin.x);
      take_left (&box, SWATCH_SIZE + GAP);
    }
  if (cell.text->len > 0)
    paint_text (painter, &cell, column->flags, box);
}

static void
rs_table_row_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  RsTableRow *self = RS_TABLE_ROW (widget);
  Painter painter = { get_table (self), snapshot,
                      rs_view_get_labels (gtk_widget_get_ancestor (widget, RS_TYPE_VIEW)), rs_palette_get (),
                      self->row };
  int width = gtk_widget_get_width (widget);

  if (self->row >= painter.table->n_rows)
    return;
  rs_snapshot_align (snapshot, widget);
  if (self->row == painter.table->selected)
    rs_snapshot_fill (snapshot, &painter.palette->selected, 0, 0, width, RS_ROW_HEIGHT);
  else if (gtk_widget_get_state_flags (widget) & GTK_STATE_FLAG_PRELIGHT)
    rs_snapshot_fill (snapshot, &painter.palette->hover, 0, 0, width, RS_ROW_HEIGHT);
  else if (self->row % 2 == 1 && painter.table->header_height > 0)
    rs_snapshot_fill (snapshot, &painter.palette->stripe, 0, 0, width, RS_ROW_HEIGHT);

  for (guint column = 0; column < painter.table->columns->len; column++)
    if (rs_table_view_get_column (painter.table, column)->width > 0)
      paint_cell (&painter, column);
}

static void
rs_table_row_state_flags_changed (GtkWidget *widget, GtkStateFlags previous)
{
  gtk_widget_queue_draw (widget);
}

/* Shows the whole of a text that its cell cuts short. GTK may ask from within any widget's setter, while the
 * table's owner is halfway through replacing its rows, so this must not ask the owner for a cell. */
static gboolean
rs_table_row_query_tooltip (GtkWidget *widget, int x, int y, gboolean from_keyboard, GtkTooltip *tooltip)
{
  RsTableRow *self = RS_TABLE_ROW (widget);
  RsTableView *table = get_table (self);
  RsLabels *labels = rs_view_get_labels (gtk_widget_get_ancestor (widget, RS_TYPE_VIEW));

  for (guint i = 0; i < MIN (table->columns->len, self->tooltips->len); i++)
    {
      const RsPlacedColumn *column = rs_table_view_get_column (table, i);
      const CellTooltip *cell = &g_array_index (self->tooltips, CellTooltip, i);
      int room = column->width - 2 * RS_TABLE_PADDING;

      if (x < column->x || x >= column->x + column->width || cell->text == NULL)
        continue;
      if (i == table->tree_column)
        room -= rs_table_view_get_indent (table, cell->depth) + RS_TABLE_EXPANDER_WIDTH;
      if (cell->has_swatch)
        room -= SWATCH_SIZE + GAP;
      gtk_tooltip_set_text (tooltip, cell->text);
      return rs_labels_measure (labels, cell->text, RS_LABEL_PLAIN) > room;
    }
  return FALSE;
}

static void
clear_tooltip (gpointer tooltip)
{
  g_free (((CellTooltip *) tooltip)->text);
}

static void
rs_table_row_finalize (GObject *object)
{
  g_array_unref (RS_TABLE_ROW (object)->tooltips);
  G_OBJECT_CLASS (rs_table_row_parent_class)->finalize (object);
}

static void
rs_table_row_class_init (RsTableRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = rs_table_row_finalize;
  widget_class->snapshot = rs_table_row_snapshot;
  widget_class->state_flags_changed = rs_table_row_state_flags_changed;
  widget_class->query_tooltip = rs_table_row_query_tooltip;
  gtk_widget_class_set_css_name (widget_class, "rsrow");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_ROW);
}

static void
rs_table_row_init (RsTableRow *self)
{
  self->row = RS_NONE;
  self->tooltips = g_array_new (FALSE, FALSE, sizeof (CellTooltip));
  g_array_set_clear_func (self->tooltips, clear_tooltip);
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}

RsTableRow *
rs_table_row_new (RsTableView *table)
{
  RsTableRow *self = g_object_new (RS_TYPE_TABLE_ROW, NULL);

  gtk_widget_insert_before (GTK_WIDGET (self), GTK_WIDGET (table), table->header);
  g_signal_connect_object (adw_style_manager_get_default (), "notify", G_CALLBACK (gtk_widget_queue_draw),
                           self, G_CONNECT_SWAPPED);
  return self;
}

/* Copies the tooltips, widens the numeric columns, and returns "Total: 3 ms, Function: main". */
static char *
read_cells (RsTableRow *self)
{
  RsTableView *table = get_table (self);
  GtkWidget *view = gtk_widget_get_ancestor (GTK_WIDGET (table), RS_TYPE_VIEW);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < table->columns->len; i++)
    {
      RsPlacedColumn *column = rs_table_view_get_column (table, i);
      RsTableCell cell = rs_table_view_get_cell (table, self->row, i);
      CellTooltip tooltip = { cell.paint == NULL ? g_strdup (cell.text->str) : NULL, cell.depth,
                              cell.swatch.alpha > 0 };

      g_array_append_val (self->tooltips, tooltip);
      if ((column->flags & (RS_TABLE_COLUMN_NUMERIC | RS_TABLE_COLUMN_FITTED)) && cell.paint == NULL
          && cell.text->len <= LONGEST_FIGURE)
        {
          int width = rs_labels_measure (rs_view_get_labels (view), cell.text->str, RS_LABEL_END) + 1;

          column->fitted_width = MAX (column->fitted_width, width + 2 * RS_TABLE_PADDING);
        }
      if (cell.text->len > 0)
        g_string_append_printf (text, "%s%s: %s", text->len > 0 ? ", " : "",
                                gtk_label_get_text (GTK_LABEL (column->label)), cell.text->str);
    }
  return g_string_free (text, FALSE);
}

void
rs_table_row_bind (RsTableRow *self, guint row)
{
  RsTableView *table = get_table (self);
  GtkAccessible *accessible = GTK_ACCESSIBLE (self);
  g_autofree char *label = NULL;
  RsTableCell cell = { 0 };

  self->row = row;
  self->stale = FALSE;
  g_array_set_size (self->tooltips, 0);
  if (gtk_widget_get_child_visible (GTK_WIDGET (self)) != (row != RS_NONE))
    {
      gtk_widget_set_child_visible (GTK_WIDGET (self), row != RS_NONE);
      gtk_accessible_update_state (accessible, GTK_ACCESSIBLE_STATE_HIDDEN, row == RS_NONE, -1);
    }
  if (row == RS_NONE)
    return;

  label = read_cells (self);
  if (table->tree_column != RS_NONE)
    cell = rs_table_view_get_cell (table, row, table->tree_column);
  self->depth = cell.depth;
  gtk_accessible_update_property (accessible, GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                  GTK_ACCESSIBLE_PROPERTY_LEVEL, (int) cell.depth + 1, -1);
  gtk_accessible_update_relation (accessible, GTK_ACCESSIBLE_RELATION_ROW_INDEX, (int) row + 1, -1);
  gtk_accessible_update_state (
      accessible, GTK_ACCESSIBLE_STATE_SELECTED, row == table->selected, GTK_ACCESSIBLE_STATE_EXPANDED,
      cell.expander == RS_EXPANDER_NONE ? GTK_ACCESSIBLE_VALUE_UNDEFINED : cell.expander == RS_EXPANDER_OPEN,
      -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}
