/* What the pointer and the keys do in an RsTableView. */
#include "app/table/rs-table-private.h"

#include "app/document/rs-selection-menu.h"
#include "app/widgets/rs-picture.h"

#define SIDEWAYS_STEP 60

static void
choose (RsTableView *self, gint64 row)
{
  guint before = self->selected;

  if (self->n_rows == 0)
    return;
  rs_table_view_select (self, CLAMP (row, 0, (gint64) self->n_rows - 1));
  rs_table_view_focus_selection (self);
  if (self->selected != before)
    g_signal_emit_by_name (self, "row-selected", self->selected);
}

static RsTableCell
get_tree_cell (RsTableView *self, guint row)
{
  if (self->tree_column == RS_NONE || row >= self->n_rows)
    return (RsTableCell){ 0 };
  return rs_table_view_get_cell (self, row, self->tree_column);
}

static void
popup_menu (RsTableView *self, double x, double y)
{
  GtkWidget *view = gtk_widget_get_ancestor (GTK_WIDGET (self), RS_TYPE_VIEW);
  g_autoptr (GMenuModel) menu = rs_selection_menu_new (rs_view_get_document (view));
  graphene_point_t point;

  rs_menu_add_copy_section (G_MENU (menu), TRUE);
  if (gtk_widget_compute_point (GTK_WIDGET (self), view, &GRAPHENE_POINT_INIT (x, y), &point))
    rs_popup_menu_at (view, menu, point.x, point.y);
}

static gboolean
is_on_expander (RsTableView *self, guint row, double x)
{
  RsTableCell cell = get_tree_cell (self, row);

  if (cell.expander == RS_EXPANDER_NONE)
    return FALSE;
  x += rs_table_view_get_scroll (self, GTK_ORIENTATION_HORIZONTAL)
       - rs_table_view_get_column (self, self->tree_column)->x - rs_table_view_get_indent (self, cell.depth);
  return x >= -RS_TABLE_PADDING && x < RS_TABLE_EXPANDER_WIDTH + RS_TABLE_PADDING;
}

static void
pressed (RsTableView *self, int n_press, double x, double y, GtkGesture *gesture)
{
  GdkEvent *event = gtk_event_controller_get_current_event (GTK_EVENT_CONTROLLER (gesture));
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));
  double place =
      (y - self->header_height + rs_table_view_get_scroll (self, GTK_ORIENTATION_VERTICAL)) / RS_ROW_HEIGHT;
  guint row;

  if (y < self->header_height || place >= self->n_rows
      || (button != GDK_BUTTON_PRIMARY && button != GDK_BUTTON_SECONDARY))
    return;
  row = place;
  choose (self, row);
  /* The row stays under the pointer, for a second click. */
  self->revealed = RS_NONE;

  if (button == GDK_BUTTON_SECONDARY)
    popup_menu (self, x, y);
  else if (is_on_expander (self, row, x))
    g_signal_emit_by_name (self, "row-toggled", row,
                           event != NULL && (gdk_event_get_modifier_state (event) & GDK_SHIFT_MASK) != 0);
  else if (n_press == 2 && row < self->n_rows)
    g_signal_emit_by_name (self, "row-activated", row);
}

static void
go_left (RsTableView *self)
{
  RsTableCell cell = get_tree_cell (self, self->selected);
  guint row = self->selected;

  if (cell.expander == RS_EXPANDER_OPEN)
    g_signal_emit_by_name (self, "row-toggled", row, FALSE);
  else if (cell.depth > 0)
    {
      while (row > 0 && get_tree_cell (self, row).depth >= cell.depth)
        row--;
      choose (self, row);
    }
}

static void
go_sideways (RsTableView *self, int direction)
{
  GtkAdjustment *adjustment = self->adjustments[GTK_ORIENTATION_HORIZONTAL];
  RsExpander expander = get_tree_cell (self, self->selected).expander;

  if (self->tree_column == RS_NONE)
    gtk_adjustment_set_value (adjustment, gtk_adjustment_get_value (adjustment) + direction * SIDEWAYS_STEP);
  else if (direction < 0)
    go_left (self);
  else if (expander == RS_EXPANDER_CLOSED)
    g_signal_emit_by_name (self, "row-toggled", self->selected, FALSE);
  else if (expander == RS_EXPANDER_OPEN)
    choose (self, (gint64) self->selected + 1);
}

static void
move (RsTableView *self, gint64 n_rows)
{
  choose (self, self->selected == RS_NONE ? rs_table_view_get_top_row (self) : self->selected + n_rows);
}

static gboolean
handle_move (RsTableView *self, guint keyval)
{
  if (keyval == GDK_KEY_Up || keyval == GDK_KEY_KP_Up)
    move (self, -1);
  else if (keyval == GDK_KEY_Down || keyval == GDK_KEY_KP_Down)
    move (self, 1);
  else if (keyval == GDK_KEY_Page_Up || keyval == GDK_KEY_KP_Page_Up)
    move (self, -(gint64) rs_table_view_get_page_rows (self));
  else if (keyval == GDK_KEY_Page_Down || keyval == GDK_KEY_KP_Page_Down)
    move (self, rs_table_view_get_page_rows (self));
  else if (keyval == GDK_KEY_Home || keyval == GDK_KEY_KP_Home)
    choose (self, 0);
  else if (keyval == GDK_KEY_End || keyval == GDK_KEY_KP_End)
    choose (self, self->n_rows);
  else if (keyval == GDK_KEY_Left || keyval == GDK_KEY_KP_Left)
    go_sideways (self, -1);
  else if (keyval == GDK_KEY_Right || keyval == GDK_KEY_KP_Right)
    go_sideways (self, 1);
  else
    return FALSE;
  return TRUE;
}

static void
copy_selection (RsTableView *self)
{
  g_autofree char *text = rs_table_view_get_row_text (self, self->selected);

  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), text);
}

static void
popup_menu_at_selection (RsTableView *self)
{
  double y =
      (self->selected + 1.0) * RS_ROW_HEIGHT - rs_table_view_get_scroll (self, GTK_ORIENTATION_VERTICAL);

  popup_menu (self, gtk_widget_get_width (GTK_WIDGET (self)) / 2.0,
              CLAMP (y + self->header_height, 0, gtk_widget_get_height (GTK_WIDGET (self))));
}

static gboolean
key_pressed (RsTableView *self, guint keyval, guint keycode, GdkModifierType modifiers)
{
  GdkModifierType held = modifiers & (GDK_CONTROL_MASK | GDK_ALT_MASK | GDK_SUPER_MASK);

  if (gtk_widget_get_focus_child (GTK_WIDGET (self)) == self->header)
    return FALSE;
  if (held == 0 && handle_move (self, keyval))
    return TRUE;
  if (self->selected == RS_NONE)
    return FALSE;

  if (held == GDK_CONTROL_MASK && gdk_keyval_to_lower (keyval) == GDK_KEY_c)
    copy_selection (self);
  else if (held == 0 && (keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter))
    g_signal_emit_by_name (self, "row-activated", self->selected);
  else if (held == 0 && self->tree_column != RS_NONE
           && (keyval == GDK_KEY_asterisk || keyval == GDK_KEY_KP_Multiply))
    g_signal_emit_by_name (self, "row-toggled", self->selected, TRUE);
  else if (keyval == GDK_KEY_Menu || (keyval == GDK_KEY_F10 && (modifiers & GDK_SHIFT_MASK)))
    popup_menu_at_selection (self);
  else
    return FALSE;
  return TRUE;
}

void
rs_table_input_init (RsTableView *table)
{
  GtkGesture *click = gtk_gesture_click_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), 0);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (pressed), table);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (key_pressed), table);
  gtk_widget_add_controller (GTK_WIDGET (table), GTK_EVENT_CONTROLLER (click));
  gtk_widget_add_controller (GTK_WIDGET (table), keys);
}
