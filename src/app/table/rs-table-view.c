#include "app/table/rs-table-private.h"

#include <math.h>

G_DEFINE_FINAL_TYPE_WITH_CODE (RsTableView, rs_table_view, GTK_TYPE_WIDGET,
                               G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, NULL))

enum
{
  PROP_HADJUSTMENT = 1,
  PROP_VADJUSTMENT,
  PROP_HSCROLL_POLICY,
  PROP_VSCROLL_POLICY,
};

/* Indentation is left out in steps of this many levels, so that it seldom moves. */
#define HIDDEN_DEPTH_STEP 8
/* Rows that stay visible beyond one that is scrolled to. */
#define REVEAL_MARGIN 2

RsTableCell
rs_table_view_get_cell (RsTableView *self, guint row, guint column)
{
  RsTableCell cell = { g_string_truncate (self->cell_text, 0), g_string_truncate (self->cell_detail, 0) };

  self->get_cell (row, column, &cell, self->user_data);
  return cell;
}

double
rs_table_view_get_scroll (RsTableView *self, GtkOrientation orientation)
{
  return round (gtk_adjustment_get_value (self->adjustments[orientation]));
}

static guint
get_indent_levels (RsTableView *self)
{
  return rs_table_view_get_column (self, self->tree_column)->width / 2 / RS_TABLE_INDENT;
}

int
rs_table_view_get_indent (RsTableView *self, guint depth)
{
  guint levels = MIN (depth - MIN (depth, self->hidden_depth), get_indent_levels (self) + HIDDEN_DEPTH_STEP);

  return RS_TABLE_PADDING / 2 + levels * RS_TABLE_INDENT;
}

/* ---- Row widgets ---- */

static RsTableRow *
find_widget (RsTableView *self, guint row)
{
  for (guint i = 0; i < self->widgets->len; i++)
    if (((RsTableRow *) self->widgets->pdata[i])->row == row)
      return self->widgets->pdata[i];
  return NULL;
}

static gboolean
is_focus (gpointer widget)
{
  return gtk_widget_get_focus_child (gtk_widget_get_parent (widget)) == widget;
}

static RsTableRow *
add_widget (RsTableView *self)
{
  RsTableRow *widget = rs_table_row_new (self);

  g_ptr_array_add (self->widgets, widget);
  rs_table_row_bind (widget, RS_NONE);
  return widget;
}

/* A child that is added during layout asks for another, which GTK 4.8 may skip for that frame. So the table
 * starts with enough rows for the tallest monitor. */
static void
rs_table_view_realize (GtkWidget *widget)
{
  RsTableView *self = RS_TABLE_VIEW (widget);
  GListModel *monitors = gdk_display_get_monitors (gtk_widget_get_display (widget));

  GTK_WIDGET_CLASS (rs_table_view_parent_class)->realize (widget);
  for (guint i = 0; i < g_list_model_get_n_items (monitors); i++)
    {
      g_autoptr (GdkMonitor) monitor = g_list_model_get_item (monitors, i);
      GdkRectangle area;

      gdk_monitor_get_geometry (monitor, &area);
      while ((int) self->widgets->len < area.height / RS_ROW_HEIGHT)
        add_widget (self);
    }
}

static RsTableRow *
ensure_widget (RsTableView *self, guint row)
{
  RsTableRow *widget = find_widget (self, row);

  if (widget == NULL)
    widget = find_widget (self, RS_NONE);
  if (widget == NULL)
    widget = add_widget (self);
  if (widget->row != row || widget->stale)
    rs_table_row_bind (widget, row);
  return widget;
}

static void
mark_stale (RsTableView *self, guint row)
{
  for (guint i = 0; i < self->widgets->len; i++)
    {
      RsTableRow *widget = self->widgets->pdata[i];

      widget->stale |= row == RS_NONE || widget->row == row;
    }
  rs_table_view_queue_layout (self);
}

void
rs_table_view_focus_selection (RsTableView *self)
{
  if (self->selected != RS_NONE)
    gtk_widget_grab_focus (GTK_WIDGET (ensure_widget (self, self->selected)));
  else
    GTK_WIDGET_CLASS (rs_table_view_parent_class)->grab_focus (GTK_WIDGET (self));
}

static void
update_hidden_depth (RsTableView *self, guint first, guint end)
{
  guint deepest = 0, hidden_depth = 0;

  for (guint row = first; row < end; row++)
    deepest = MAX (deepest, find_widget (self, row)->depth);
  if (first < end && deepest > get_indent_levels (self))
    hidden_depth =
        MIN (find_widget (self, first)->depth, deepest - get_indent_levels (self) + HIDDEN_DEPTH_STEP)
        / HIDDEN_DEPTH_STEP * HIDDEN_DEPTH_STEP;
  if (hidden_depth != self->hidden_depth)
    g_ptr_array_foreach (self->widgets, (GFunc) (GCallback) gtk_widget_queue_draw, NULL);
  self->hidden_depth = hidden_depth;
}

typedef struct
{
  guint first;
  guint end;
} Visible;

static Visible
bind_rows (RsTableView *self, int page_height)
{
  double scroll = rs_table_view_get_scroll (self, GTK_ORIENTATION_VERTICAL);
  Visible visible = { scroll / RS_ROW_HEIGHT,
                      MIN (ceil ((scroll + page_height) / RS_ROW_HEIGHT), self->n_rows) };

  /* The focused row keeps its widget while it is scrolled away. */
  for (guint i = 0; i < self->widgets->len; i++)
    {
      RsTableRow *widget = self->widgets->pdata[i];

      if ((widget->row < visible.first || widget->row >= visible.end) && !is_focus (widget))
        widget->row = RS_NONE;
    }
  for (guint row = visible.first; row < visible.end; row++)
    ensure_widget (self, row);
  return visible;
}

static void
place_rows (RsTableView *self, int content_width, int page_height)
{
  double scroll = rs_table_view_get_scroll (self, GTK_ORIENTATION_VERTICAL);
  int x = -(int) rs_table_view_get_scroll (self, GTK_ORIENTATION_HORIZONTAL);

  for (guint i = 0; i < self->widgets->len; i++)
    {
      RsTableRow *widget = self->widgets->pdata[i];
      double y = CLAMP ((double) widget->row * RS_ROW_HEIGHT - scroll, -RS_ROW_HEIGHT, page_height);

      if (widget->row == RS_NONE)
        rs_table_row_bind (widget, RS_NONE);
      else
        {
          gtk_widget_measure (GTK_WIDGET (widget), GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
          gtk_widget_size_allocate (
              GTK_WIDGET (widget),
              &(GtkAllocation){ x, self->header_height + (int) y, content_width, RS_ROW_HEIGHT }, -1);
        }
    }
}

/* ---- Layout ---- */

static void
scrolled (RsTableView *self)
{
  rs_table_view_queue_layout (self);
}

static void
configure (RsTableView *self, GtkOrientation orientation, double value, double length, double page)
{
  GtkAdjustment *adjustment = self->adjustments[orientation];

  g_signal_handlers_block_by_func (adjustment, scrolled, self);
  gtk_adjustment_configure (adjustment, CLAMP (value, 0, MAX (length - page, 0)), 0, MAX (length, page),
                            RS_ROW_HEIGHT, page * 0.9, page);
  g_signal_handlers_unblock_by_func (adjustment, scrolled, self);
}

static double
take_wanted_scroll (RsTableView *self, int page_height)
{
  double scroll = self->wanted_scroll >= 0
                      ? self->wanted_scroll
                      : gtk_adjustment_get_value (self->adjustments[GTK_ORIENTATION_VERTICAL]);

  if (self->revealed != RS_NONE)
    {
      double top = (double) self->revealed * RS_ROW_HEIGHT;
      double margin = MIN (REVEAL_MARGIN * RS_ROW_HEIGHT, MAX (page_height - RS_ROW_HEIGHT, 0) / 2.0);

      if (self->centers_revealed)
        scroll = top - floor (page_height / 2.0 / RS_ROW_HEIGHT) * RS_ROW_HEIGHT;
      else if (top < scroll)
        scroll = top - margin;
      else if (top + RS_ROW_HEIGHT > scroll + page_height)
        scroll = top + RS_ROW_HEIGHT + margin - page_height;
    }
  self->revealed = RS_NONE;
  self->centers_revealed = FALSE;
  self->wanted_scroll = -1;
  return scroll;
}

/* A pane that opens below must not cover the row that it is about. */
static void
keep_selection_in_view (RsTableView *self, int page_height)
{
  double old_height = gtk_adjustment_get_page_size (self->adjustments[GTK_ORIENTATION_VERTICAL]);
  double y =
      (double) self->selected * RS_ROW_HEIGHT - rs_table_view_get_scroll (self, GTK_ORIENTATION_VERTICAL);

  if (page_height < old_height && self->selected != RS_NONE && y >= 0 && y < old_height)
    self->revealed = self->selected;
}

static void
place_header (RsTableView *self, int content_width)
{
  int x = -(int) rs_table_view_get_scroll (self, GTK_ORIENTATION_HORIZONTAL);

  gtk_widget_measure (self->header, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
  gtk_widget_size_allocate (self->header, &(GtkAllocation){ x, 0, content_width, self->header_height }, -1);
}

static void
rs_table_view_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  RsTableView *self = RS_TABLE_VIEW (widget);
  int page_height = MAX (height - self->header_height, 0);
  int content_width;
  Visible visible;

  keep_selection_in_view (self, page_height);
  configure (self, GTK_ORIENTATION_VERTICAL, take_wanted_scroll (self, page_height),
             (double) self->n_rows * RS_ROW_HEIGHT, page_height);
  visible = bind_rows (self, page_height);
  content_width = rs_table_header_share_width (self, width);
  content_width = MAX (content_width, width);
  configure (self, GTK_ORIENTATION_HORIZONTAL,
             gtk_adjustment_get_value (self->adjustments[GTK_ORIENTATION_HORIZONTAL]), content_width, width);

  if (self->tree_column != RS_NONE)
    update_hidden_depth (self, visible.first, visible.end);
  if (self->header_height > 0)
    place_header (self, content_width);
  place_rows (self, content_width, page_height);
}

static gboolean
rs_table_view_grab_focus (GtkWidget *widget)
{
  rs_table_view_focus_selection (RS_TABLE_VIEW (widget));
  return TRUE;
}

/* Tab goes through the headers, then to the rows as one stop. */
static gboolean
rs_table_view_focus (GtkWidget *widget, GtkDirectionType direction)
{
  RsTableView *self = RS_TABLE_VIEW (widget);
  GtkWidget *child = gtk_widget_get_focus_child (widget);
  gboolean forward = direction != GTK_DIR_TAB_BACKWARD;
  gboolean in_header = child == self->header;
  gboolean in_rows = gtk_widget_is_focus (widget) || (child != NULL && !in_header);

  if (in_header || in_rows != forward)
    if (gtk_widget_child_focus (self->header, direction))
      return TRUE;
  if (in_rows || (in_header && !forward))
    return FALSE;
  rs_table_view_focus_selection (self);
  return TRUE;
}

/* ---- The object ---- */

static void
set_adjustment (RsTableView *self, GtkOrientation orientation, GtkAdjustment *adjustment)
{
  if (self->adjustments[orientation] != NULL)
    g_signal_handlers_disconnect_by_func (self->adjustments[orientation], scrolled, self);
  g_clear_object (&self->adjustments[orientation]);
  self->adjustments[orientation] =
      g_object_ref_sink (adjustment != NULL ? adjustment : gtk_adjustment_new (0, 0, 0, 0, 0, 0));
  g_signal_connect_object (self->adjustments[orientation], "value-changed", G_CALLBACK (scrolled), self,
                           G_CONNECT_SWAPPED);
}

static void
rs_table_view_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  if (id == PROP_HADJUSTMENT || id == PROP_VADJUSTMENT)
    set_adjustment (RS_TABLE_VIEW (object), id - PROP_HADJUSTMENT, g_value_get_object (value));
}

static void
rs_table_view_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_HADJUSTMENT || id == PROP_VADJUSTMENT)
    g_value_set_object (value, RS_TABLE_VIEW (object)->adjustments[id - PROP_HADJUSTMENT]);
  else
    g_value_set_enum (value, GTK_SCROLL_MINIMUM);
}

static void
rs_table_view_dispose (GObject *object)
{
  RsTableView *self = RS_TABLE_VIEW (object);

  self->n_rows = 0;
  g_ptr_array_set_size (self->widgets, 0);
  g_array_set_size (self->columns, 0);
  g_clear_pointer (&self->header, gtk_widget_unparent);
  G_OBJECT_CLASS (rs_table_view_parent_class)->dispose (object);
}

static void
rs_table_view_finalize (GObject *object)
{
  RsTableView *self = RS_TABLE_VIEW (object);

  g_ptr_array_unref (self->widgets);
  g_array_unref (self->columns);
  g_string_free (self->cell_text, TRUE);
  g_string_free (self->cell_detail, TRUE);
  g_clear_object (&self->adjustments[GTK_ORIENTATION_HORIZONTAL]);
  g_clear_object (&self->adjustments[GTK_ORIENTATION_VERTICAL]);
  G_OBJECT_CLASS (rs_table_view_parent_class)->finalize (object);
}

static void
rs_table_view_class_init (RsTableViewClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  GType type = G_TYPE_FROM_CLASS (klass);

  object_class->set_property = rs_table_view_set_property;
  object_class->get_property = rs_table_view_get_property;
  object_class->dispose = rs_table_view_dispose;
  object_class->finalize = rs_table_view_finalize;
  widget_class->size_allocate = rs_table_view_size_allocate;
  widget_class->realize = rs_table_view_realize;
  widget_class->grab_focus = rs_table_view_grab_focus;
  widget_class->focus = rs_table_view_focus;

  g_object_class_override_property (object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property (object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property (object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property (object_class, PROP_VSCROLL_POLICY, "vscroll-policy");

  g_signal_new ("row-selected", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  g_signal_new ("row-activated", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  g_signal_new ("row-toggled", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2, G_TYPE_UINT,
                G_TYPE_BOOLEAN);
  g_signal_new ("sort-changed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_css_name (widget_class, "rstable");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TREE_GRID);
}

static void
rs_table_view_init (RsTableView *self)
{
  self->cell_text = g_string_new (NULL);
  self->cell_detail = g_string_new (NULL);
  self->columns = g_array_new (FALSE, TRUE, sizeof (RsPlacedColumn));
  self->widgets = g_ptr_array_new_with_free_func ((GDestroyNotify) gtk_widget_unparent);
  self->tree_column = self->sort_column = self->selected = self->revealed = RS_NONE;
  self->wanted_scroll = -1;
  set_adjustment (self, GTK_ORIENTATION_HORIZONTAL, NULL);
  set_adjustment (self, GTK_ORIENTATION_VERTICAL, NULL);

  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
  gtk_widget_add_css_class (GTK_WIDGET (self), "view");
  rs_table_header_init (self);
  rs_table_input_init (self);
}

GtkWidget *
rs_table_view_new (const char *name, RsTableCellFunc get_cell, gpointer user_data)
{
  RsTableView *self = g_object_new (RS_TYPE_TABLE_VIEW, NULL);

  self->get_cell = get_cell;
  self->user_data = user_data;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  return GTK_WIDGET (self);
}

/* ---- Rows and the selection ---- */

static void
set_selected (RsTableView *self, guint row)
{
  GtkWidget *focus = gtk_widget_get_focus_child (GTK_WIDGET (self));

  if (self->selected != RS_NONE)
    mark_stale (self, self->selected);
  self->selected = row < self->n_rows ? row : RS_NONE;
  if (self->selected != RS_NONE)
    mark_stale (self, self->selected);
  if (RS_IS_TABLE_ROW (focus) || gtk_widget_is_focus (GTK_WIDGET (self)))
    rs_table_view_focus_selection (self);
}

void
rs_table_view_set_rows (RsTableView *self, guint n_rows, guint selected)
{
  self->n_rows = n_rows;
  mark_stale (self, RS_NONE);
  set_selected (self, selected);
  if (self->revealed != RS_NONE) /* It counts in the old rows. */
    self->revealed = self->selected;
  gtk_accessible_update_relation (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_RELATION_ROW_COUNT,
                                  (int) MIN (n_rows, G_MAXINT), -1);
}

guint
rs_table_view_get_n_rows (RsTableView *self)
{
  return self->n_rows;
}

guint
rs_table_view_get_selected (RsTableView *self)
{
  return self->selected;
}

void
rs_table_view_select (RsTableView *self, guint row)
{
  set_selected (self, row);
  self->revealed = self->selected;
}

void
rs_table_view_select_in_middle (RsTableView *self, guint row)
{
  rs_table_view_select (self, row);
  self->centers_revealed = TRUE;
}

guint
rs_table_view_get_top_row (RsTableView *self)
{
  double scroll = self->wanted_scroll >= 0 ? self->wanted_scroll
                                           : rs_table_view_get_scroll (self, GTK_ORIENTATION_VERTICAL);

  return scroll / RS_ROW_HEIGHT;
}

void
rs_table_view_set_top_row (RsTableView *self, guint row)
{
  /* The part of a row that is scrolled out stays so, or each new result would nudge the table. */
  double part = fmod (rs_table_view_get_scroll (self, GTK_ORIENTATION_VERTICAL), RS_ROW_HEIGHT);

  if (row == rs_table_view_get_top_row (self) && row > 0)
    return;
  self->wanted_scroll = row == 0 ? 0 : (double) row * RS_ROW_HEIGHT + part;
  rs_table_view_queue_layout (self);
}

guint
rs_table_view_get_page_rows (RsTableView *self)
{
  return MAX ((gtk_widget_get_height (GTK_WIDGET (self)) - self->header_height) / RS_ROW_HEIGHT, 1);
}
