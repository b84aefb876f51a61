/* The columns of an RsTableView: their headers, widths and sort order. */
#include "app/table/rs-table-private.h"

#include <math.h>

#define HEADER_HEIGHT 24
#define GRIP_WIDTH 4
#define LEAST_DRAGGED_WIDTH 40
/* What the expanding columns should get, beyond their least widths, before an optional one is shown. */
#define COMFORTABLE_SPARE 140

static int
get_wanted_width (const RsPlacedColumn *column)
{
  return column->dragged_width > 0 ? column->dragged_width : MAX (column->least_width, column->fitted_width);
}

static gboolean
expands (const RsPlacedColumn *column)
{
  return column->dragged_width == 0 && (column->flags & RS_TABLE_COLUMN_EXPAND);
}

static void
fit_title (RsPlacedColumn *column)
{
  int natural = 0;

  if (column->flags & RS_TABLE_COLUMN_NUMERIC)
    gtk_widget_measure (column->button, GTK_ORIENTATION_HORIZONTAL, -1, NULL, &natural, NULL, NULL);
  column->fitted_width = MAX (column->fitted_width, natural);
}

int
rs_table_header_share_width (RsTableView *table, int width)
{
  int spare = width, n_expanding = 0, x = 0;
  guint first_omitted = table->columns->len;

  for (guint i = 0; i < table->columns->len; i++)
    {
      fit_title (rs_table_view_get_column (table, i));
      spare -= get_wanted_width (rs_table_view_get_column (table, i));
      n_expanding += expands (rs_table_view_get_column (table, i));
    }
  while (spare < COMFORTABLE_SPARE && first_omitted > 0)
    {
      const RsPlacedColumn *column = rs_table_view_get_column (table, --first_omitted);

      if (column->flags & RS_TABLE_COLUMN_OPTIONAL)
        {
          spare += get_wanted_width (column);
          n_expanding -= expands (column);
        }
    }

  for (guint i = 0; i < table->columns->len; i++)
    {
      RsPlacedColumn *column = rs_table_view_get_column (table, i);
      int column_width = 0;

      if (i < first_omitted || !(column->flags & RS_TABLE_COLUMN_OPTIONAL))
        column_width = get_wanted_width (column) + (spare > 0 && expands (column) ? spare / n_expanding : 0);
      if (column->width != column_width)
        {
          g_ptr_array_foreach (table->widgets, (GFunc) (GCallback) gtk_widget_queue_draw, NULL);
          gtk_widget_queue_allocate (table->header);
        }
      column->x = x;
      column->width = column_width;
      x += column_width;
    }
  return x;
}

static void
measure_header (GtkWidget *header, GtkOrientation orientation, int for_size, int *minimum, int *natural,
                int *minimum_baseline, int *natural_baseline)
{
  *minimum = *natural = 0;
}

static void
allocate_header (GtkWidget *header, int width, int height, int baseline)
{
  RsTableView *table = RS_TABLE_VIEW (gtk_widget_get_parent (header));

  for (guint i = 0; i < table->columns->len; i++)
    {
      const RsPlacedColumn *column = rs_table_view_get_column (table, i);
      int least_width, least_height;

      gtk_widget_set_child_visible (column->button, column->width > 0);
      gtk_widget_measure (column->button, GTK_ORIENTATION_HORIZONTAL, -1, &least_width, NULL, NULL, NULL);
      gtk_widget_measure (column->button, GTK_ORIENTATION_VERTICAL, -1, &least_height, NULL, NULL, NULL);
      gtk_widget_size_allocate (
          column->button,
          &(GtkAllocation){ column->x, 0, MAX (column->width, least_width), MAX (height, least_height) }, -1);
    }
}

static void
update_arrows (RsTableView *self)
{
  GtkAccessibleSort order = self->descending ? GTK_ACCESSIBLE_SORT_DESCENDING : GTK_ACCESSIBLE_SORT_ASCENDING;

  for (guint i = 0; i < self->columns->len; i++)
    {
      const RsPlacedColumn *column = rs_table_view_get_column (self, i);

      gtk_widget_set_visible (column->arrow, i == self->sort_column);
      if (i == self->sort_column)
        gtk_image_set_from_icon_name (GTK_IMAGE (column->arrow),
                                      self->descending ? "pan-down-symbolic" : "pan-up-symbolic");
      gtk_accessible_update_property (GTK_ACCESSIBLE (column->button), GTK_ACCESSIBLE_PROPERTY_SORT,
                                      i == self->sort_column ? order : GTK_ACCESSIBLE_SORT_NONE, -1);
    }
}

guint
rs_table_view_get_sort (RsTableView *self, gboolean *out_descending)
{
  if (out_descending != NULL)
    *out_descending = self->descending;
  return self->sort_column;
}

void
rs_table_view_set_sort (RsTableView *self, guint column, gboolean descending)
{
  if (column == self->sort_column && descending == self->descending)
    return;
  self->sort_column = column;
  self->descending = descending;
  update_arrows (self);
}

static void
header_clicked (RsTableView *self, GtkWidget *button)
{
  for (guint i = 0; i < self->columns->len; i++)
    {
      RsPlacedColumn column = *rs_table_view_get_column (self, i);

      if (column.button == button && (column.flags & RS_TABLE_COLUMN_SORTABLE))
        {
          rs_table_view_set_sort (self, i,
                                  i == self->sort_column ? !self->descending
                                                         : (column.flags & RS_TABLE_COLUMN_NUMERIC) != 0);
          g_signal_emit_by_name (self, "sort-changed");
          return;
        }
    }
}

static void
add_column (RsTableView *self)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  RsPlacedColumn column = {
    .button = g_object_new (GTK_TYPE_BUTTON, "accessible-role", GTK_ACCESSIBLE_ROLE_COLUMN_HEADER,
                            "has-frame", FALSE, "focus-on-click", FALSE, "child", box, NULL),
    .label = g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, "single-line-mode", TRUE, NULL),
    .arrow = g_object_new (GTK_TYPE_IMAGE, "pixel-size", 12, NULL),
  };

  gtk_box_append (GTK_BOX (box), column.label);
  gtk_box_append (GTK_BOX (box), column.arrow);
  gtk_box_append (GTK_BOX (self->header), column.button);
  g_signal_connect_swapped (column.button, "clicked", G_CALLBACK (header_clicked), self);
  g_array_append_val (self->columns, column);
}

static void
update_column (RsPlacedColumn *column, const RsTableColumn *wanted)
{
  if (column->flags != wanted->flags || column->least_width != wanted->width)
    column->dragged_width = column->fitted_width = 0;
  column->flags = wanted->flags;
  column->least_width = wanted->width;

  gtk_label_set_text (GTK_LABEL (column->label), wanted->title);
  gtk_accessible_update_property (GTK_ACCESSIBLE (column->button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  wanted->title, -1);
  gtk_widget_set_tooltip_text (column->button, wanted->tooltip);
  gtk_widget_set_can_focus (column->button, (wanted->flags & RS_TABLE_COLUMN_SORTABLE) != 0);
  gtk_widget_set_halign (gtk_widget_get_parent (column->label),
                         (wanted->flags & RS_TABLE_COLUMN_NUMERIC) ? GTK_ALIGN_END : GTK_ALIGN_START);
}

void
rs_table_view_set_columns (RsTableView *self, const RsTableColumn *columns, guint n_columns)
{
  while (self->columns->len > n_columns)
    {
      gtk_box_remove (GTK_BOX (self->header),
                      rs_table_view_get_column (self, self->columns->len - 1)->button);
      g_array_set_size (self->columns, self->columns->len - 1);
    }
  while (self->columns->len < n_columns)
    add_column (self);

  self->tree_column = RS_NONE;
  for (guint i = 0; i < n_columns; i++)
    {
      update_column (rs_table_view_get_column (self, i), &columns[i]);
      if (columns[i].flags & RS_TABLE_COLUMN_TREE)
        self->tree_column = i;
    }
  update_arrows (self);
  for (guint i = 0; i < self->widgets->len; i++)
    ((RsTableRow *) self->widgets->pdata[i])->stale = TRUE;
  rs_table_view_queue_layout (self);
}

gboolean
rs_table_view_shows_column (RsTableView *self, guint column)
{
  return rs_table_view_get_column (self, column)->width > 0;
}

void
rs_table_view_set_plain (RsTableView *self)
{
  self->header_height = 0;
  gtk_widget_set_visible (self->header, FALSE);
}

/* ---- Dragging the right edge of a column ---- */

static guint
find_grip (RsTableView *self, double x)
{
  for (guint i = 0; i < self->columns->len; i++)
    if (rs_table_view_get_column (self, i)->width > 0
        && fabs (rs_table_view_get_column (self, i)->x + rs_table_view_get_column (self, i)->width - x)
               <= GRIP_WIDTH)
      return i;
  return RS_NONE;
}

static void
pointer_moved (RsTableView *self, double x, double y)
{
  gtk_widget_set_cursor_from_name (self->header, find_grip (self, x) != RS_NONE ? "col-resize" : NULL);
}

static void
drag_began (RsTableView *self, double x, double y, GtkGesture *gesture)
{
  self->resized_column = find_grip (self, x);
  if (self->resized_column != RS_NONE)
    self->resize_origin = rs_table_view_get_column (self, self->resized_column)->width;
  gtk_gesture_set_state (gesture, self->resized_column != RS_NONE ? GTK_EVENT_SEQUENCE_CLAIMED
                                                                  : GTK_EVENT_SEQUENCE_DENIED);
}

static void
drag_updated (RsTableView *self, double dx, double dy)
{
  if (self->resized_column >= self->columns->len)
    return;
  rs_table_view_get_column (self, self->resized_column)->dragged_width =
      MAX (self->resize_origin + (int) dx, LEAST_DRAGGED_WIDTH);
  rs_table_view_queue_layout (self);
}

void
rs_table_header_init (RsTableView *table)
{
  GtkEventController *motion = gtk_event_controller_motion_new ();
  GtkEventController *drag = GTK_EVENT_CONTROLLER (gtk_gesture_drag_new ());

  table->header =
      g_object_new (GTK_TYPE_BOX, "css-name", "header", "accessible-role", GTK_ACCESSIBLE_ROLE_ROW, NULL);
  gtk_widget_set_layout_manager (table->header,
                                 gtk_custom_layout_new (NULL, measure_header, allocate_header));
  table->header_height = HEADER_HEIGHT;
  gtk_widget_set_parent (table->header, GTK_WIDGET (table));

  g_signal_connect_swapped (motion, "motion", G_CALLBACK (pointer_moved), table);
  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (drag_began), table);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (drag_updated), table);
  gtk_event_controller_set_propagation_phase (drag, GTK_PHASE_CAPTURE);
  gtk_widget_add_controller (table->header, motion);
  gtk_widget_add_controller (table->header, drag);
}
