#include "app/stacks/rs-tree-page.h"

#include <glib/gi18n.h>

#include "app/document/rs-stack-navigation.h"
#include "app/stacks/rs-node-rows.h"
#include "app/stacks/rs-stack-row-columns.h"
#include "model/stacks/rs-tree-rows.h"
#include "model/stacks/rs-tree-walk.h"

/* Rows that stay visible below the end of the hot path. */
#define HOT_MARGIN 6
/* The first tree may come before the table has a size. */
#define LEAST_PAGE_ROWS 18

struct _RsTreePage
{
  RsView parent_instance;

  RsTableView *table;
  RsStackRowColumns columns;
  RsNodeRows *entries;
  RsTreeRows *rows;
  RsNodeIndex selected;         /* Or RS_NONE. */
  RsStackRowColumn sort_column; /* RS_STACK_ROW_TOTAL, descending, is the tree's own order. */
  gboolean descending;
  RsNodeIndex startup[RS_MAX_STARTUP_FRAMES]; /* From the root on. */
  guint32 n_startup;
  gboolean
      is_new_question;  /* The next tree has other threads, filters or weights, and opens at its answer. */
  gboolean is_explored; /* The user has scrolled, selected, toggled or sorted. Until then each new tree opens
                           at its hot path. */
};

G_DEFINE_FINAL_TYPE (RsTreePage, rs_tree_page, RS_TYPE_VIEW)

static RsCallTree *
get_tree (RsTreePage *self)
{
  return rs_node_rows_get_tree (self->entries);
}

static void
get_cell (guint index, guint place, RsTableCell *cell, gpointer data)
{
  RsTreePage *self = data;
  const RsBasis *basis = rs_node_rows_get_basis (self->entries);
  RsTreeRow row = rs_tree_rows_get (self->rows, index);
  RsCallNode node = rs_call_tree_get_node (get_tree (self), row.node);
  RsStackRow entry = rs_node_rows_get (self->entries, row.node);

  rs_stack_row_columns_fill (&self->columns, place, &entry, basis, cell);
  cell->dimmed |= node.depth <= self->n_startup && self->startup[node.depth - 1] == row.node;
  if (self->columns.shown[place] == RS_STACK_ROW_NAME)
    {
      cell->depth = node.depth - 1;
      cell->expander = row.open            ? RS_EXPANDER_OPEN
                       : node.has_children ? RS_EXPANDER_CLOSED
                                           : RS_EXPANDER_NONE;
      cell->matched = rs_basis_matches (basis, rs_view_get_document (self), node.func);
    }
}

static void
show_rows (gpointer data)
{
  RsTreePage *self = data;

  rs_table_view_set_rows (self->table, rs_tree_rows_get_length (self->rows),
                          self->selected != RS_NONE ? rs_tree_rows_find (self->rows, self->selected)
                                                    : RS_NONE);
}

static void
sort_nodes (RsNodeIndex *nodes, guint32 length, gpointer data)
{
  RsTreePage *self = data;
  g_autofree RsSortKey *keys = g_new (RsSortKey, length);

  for (guint32 i = 0; i < length; i++)
    {
      RsStackRow entry = rs_node_rows_get (self->entries, nodes[i]);

      keys[i] = rs_stack_row_get_sort_key (&entry, rs_node_rows_get_basis (self->entries), self->sort_column,
                                           nodes[i]);
    }
  rs_sort_keys (keys, length, self->descending);
  for (guint32 i = 0; i < length; i++)
    nodes[i] = keys[i].item;
}

/* The order goes back to the tree's own while its column is not offered. */
static void
update_order (RsTreePage *self)
{
  guint place = rs_stack_row_columns_find (&self->columns, self->sort_column);
  gboolean is_own = place == RS_NONE || (self->sort_column == RS_STACK_ROW_TOTAL && self->descending);

  rs_tree_rows_set_order (self->rows, is_own ? NULL : sort_nodes, self);
  rs_table_view_set_sort (self->table,
                          is_own ? rs_stack_row_columns_find (&self->columns, RS_STACK_ROW_TOTAL) : place,
                          is_own || self->descending);
}

static void
figures_completed (gpointer data)
{
  update_order (data);
  show_rows (data);
}

/* Goes on down the heaviest path below @node while much of the page would stay empty. */
static void
fill_page (RsTreePage *self, RsNodeIndex node, guint page_rows)
{
  while ((node = rs_call_tree_get_first_child (get_tree (self), node)) != RS_NONE
         && rs_tree_rows_get_length (self->rows) < page_rows * 2 / 3)
    rs_tree_rows_set_open (self->rows, node, TRUE);
}

/* A little above the user's last function on the way to @node, which must not be lost among a library's. */
static guint
find_own_row (RsTreePage *self, RsNodeIndex node)
{
  guint row;

  while (node != RS_NODE_TOP && !rs_call_tree_is_own_node (get_tree (self), node))
    node = rs_call_tree_get_node (get_tree (self), node).parent;
  if (node == RS_NODE_TOP)
    return G_MAXUINT;
  row = rs_tree_rows_find (self->rows, node);
  return row - MIN (row, HOT_MARGIN);
}

static void
open_hot_path (RsTreePage *self)
{
  RsCallTree *tree = get_tree (self);
  RsNodeIndex hot = rs_call_tree_find_hot_node (tree, RS_NODE_TOP);
  guint page_rows = MAX (rs_table_view_get_page_rows (self->table), LEAST_PAGE_ROWS);
  guint top = 0, hot_end;

  /* The roots of an inverted tree are the answer. */
  if (!rs_call_tree_is_inverted (tree) && hot != RS_NODE_TOP)
    {
      rs_tree_rows_reveal (self->rows, hot);
      rs_tree_rows_set_open (self->rows, hot, TRUE);
      fill_page (self, hot, page_rows);
      hot_end = rs_tree_rows_find (self->rows, hot) + 1 + HOT_MARGIN;
      top = MAX (self->n_startup, MIN (hot_end - MIN (hot_end, page_rows), find_own_row (self, hot)));
    }
  show_rows (self);
  rs_table_view_set_top_row (self->table, top);
}

/* A row to hold in its place on screen while the tree is replaced. */
typedef struct
{
  GArray *path;
  guint offset;
} Anchor;

static Anchor
drop_anchor (RsTreePage *self)
{
  guint top = rs_table_view_get_top_row (self->table), row = rs_table_view_get_selected (self->table);

  if (top == 0 || top >= rs_table_view_get_n_rows (self->table))
    return (Anchor){ NULL };
  if (row < top || row - top > rs_table_view_get_page_rows (self->table))
    row = top;
  return (Anchor){ rs_call_tree_get_path (get_tree (self), rs_tree_rows_get (self->rows, row).node),
                   row - top };
}

static void
return_to_anchor (RsTreePage *self, Anchor anchor)
{
  RsNodeIndex node =
      rs_call_tree_find_path (get_tree (self), (RsFuncIndex *) anchor.path->data, anchor.path->len);
  guint row = rs_tree_rows_find (self->rows, node);

  if (row != RS_NONE && rs_call_tree_get_node (get_tree (self), node).depth == anchor.path->len)
    rs_table_view_set_top_row (self->table, row - MIN (row, anchor.offset));
}

static void
take_tree (RsTreePage *self)
{
  Anchor anchor = drop_anchor (self);
  g_autoptr (GArray) path = anchor.path;
  const RsBasis *basis = rs_node_rows_get_basis (self->entries);

  rs_node_rows_update (self->entries);
  rs_tree_rows_set_tree (self->rows, get_tree (self));
  rs_stack_row_columns_update (&self->columns, basis, self->table);
  self->selected = rs_node_rows_find_selection (self->entries);
  update_order (self);
  self->n_startup = MIN (rs_call_tree_count_startup_frames (get_tree (self)), RS_MAX_STARTUP_FRAMES);
  for (guint32 i = 0; i < self->n_startup; i++)
    self->startup[i] =
        rs_call_tree_get_first_child (get_tree (self), i > 0 ? self->startup[i - 1] : RS_NODE_TOP);

  if (self->is_new_question || !self->is_explored)
    open_hot_path (self);
  else
    {
      show_rows (self);
      if (path != NULL)
        return_to_anchor (self, anchor);
    }
  rs_view_set_empty (self,
                     rs_tree_rows_get_length (self->rows) == 0 ? rs_basis_get_empty_title (basis) : NULL);
}

static void
reveal_selection (RsTreePage *self)
{
  self->selected = rs_node_rows_find_selection (self->entries);
  if (self->selected != RS_NONE)
    {
      rs_tree_rows_reveal (self->rows, self->selected);
      self->is_explored = TRUE;
    }
  show_rows (self);
  rs_table_view_select (self->table, rs_table_view_get_selected (self->table));
}

static void
rs_tree_page_changed (RsView *view, RsChange changes)
{
  RsTreePage *self = RS_TREE_PAGE (view);
  RsCallTree *tree = rs_document_get_tree (rs_view_get_document (view));

  self->is_new_question |= (changes & (RS_CHANGE_THREADS | RS_CHANGE_FILTER | RS_CHANGE_WEIGHT)) != 0;
  if (tree == NULL)
    return;
  if (tree != get_tree (self))
    {
      take_tree (self);
      if (self->is_new_question)
        changes |= RS_CHANGE_SELECTION;
    }
  self->is_new_question &= rs_document_is_busy (rs_view_get_document (view));
  if (changes & RS_CHANGE_SELECTION)
    reveal_selection (self);
  else if (changes & RS_CHANGE_MATCHES)
    show_rows (self);
}

static void
row_selected (RsTreePage *self, guint row)
{
  rs_document_select_node (rs_view_get_document (self), rs_tree_rows_get (self->rows, row).node);
}

static void
row_activated (RsTreePage *self, guint row)
{
  RsCallNode node = rs_call_tree_get_node (get_tree (self), rs_tree_rows_get (self->rows, row).node);

  rs_document_set_source (rs_view_get_document (self), node.func);
}

static void
row_toggled (RsTreePage *self, guint index, gboolean all)
{
  RsTreeRow row = rs_tree_rows_get (self->rows, index);

  self->is_explored = TRUE;
  if (all)
    rs_tree_rows_open_all (self->rows, row.node);
  else
    rs_tree_rows_set_open (self->rows, row.node, !row.open);
  show_rows (self);
}

static void
sort_changed (RsTreePage *self)
{
  self->is_explored = TRUE;
  self->sort_column = self->columns.shown[rs_table_view_get_sort (self->table, &self->descending)];
  update_order (self);
  rs_table_view_set_top_row (self->table, 0);
  reveal_selection (self);
}

static gboolean
scrolled (RsTreePage *self)
{
  self->is_explored = TRUE;
  return GDK_EVENT_PROPAGATE;
}

static char *
rs_tree_page_copy_text (RsView *view)
{
  RsTableView *table = RS_TREE_PAGE (view)->table;

  return rs_table_view_get_row_text (table, rs_table_view_get_selected (table));
}

static gboolean
rs_tree_page_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (RS_TREE_PAGE (widget)->table));
}

static void
rs_tree_page_constructed (GObject *object)
{
  RsTreePage *self = RS_TREE_PAGE (object);
  GtkEventController *wheel = gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_VERTICAL);
  GtkGesture *press = gtk_gesture_click_new ();
  GtkScrolledWindow *scroller;

  G_OBJECT_CLASS (rs_tree_page_parent_class)->constructed (object);
  self->entries = rs_node_rows_new (self, figures_completed);
  self->table = RS_TABLE_VIEW (rs_table_view_new (_ ("Call tree"), get_cell, self));
  g_signal_connect_swapped (self->table, "row-selected", G_CALLBACK (row_selected), self);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (row_activated), self);
  g_signal_connect_swapped (self->table, "row-toggled", G_CALLBACK (row_toggled), self);
  g_signal_connect_swapped (self->table, "sort-changed", G_CALLBACK (sort_changed), self);
  g_signal_connect_swapped (wheel, "scroll", G_CALLBACK (scrolled), self);
  gtk_widget_add_controller (GTK_WIDGET (self->table), wheel);
  scroller = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->table, NULL);
  g_signal_connect_swapped (press, "pressed", G_CALLBACK (scrolled), self);
  gtk_event_controller_set_propagation_phase (GTK_EVENT_CONTROLLER (press), GTK_PHASE_CAPTURE);
  gtk_widget_add_controller (gtk_scrolled_window_get_vscrollbar (scroller), GTK_EVENT_CONTROLLER (press));
  gtk_widget_set_parent (GTK_WIDGET (scroller), GTK_WIDGET (self));
}

static void
rs_tree_page_dispose (GObject *object)
{
  g_clear_pointer (&RS_TREE_PAGE (object)->entries, rs_node_rows_free);
  g_clear_pointer (&RS_TREE_PAGE (object)->rows, rs_tree_rows_free);
  G_OBJECT_CLASS (rs_tree_page_parent_class)->dispose (object);
}

static void
rs_tree_page_class_init (RsTreePageClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = rs_tree_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_tree_page_dispose;
  GTK_WIDGET_CLASS (klass)->grab_focus = rs_tree_page_grab_focus;
  RS_VIEW_CLASS (klass)->changed = rs_tree_page_changed;
  RS_VIEW_CLASS (klass)->step_match = rs_step_matching_node;
  RS_VIEW_CLASS (klass)->copy_text = rs_tree_page_copy_text;
}

static void
rs_tree_page_init (RsTreePage *self)
{
  self->columns.table = RS_TABLE_OF_NODES;
  self->rows = rs_tree_rows_new ();
  self->selected = RS_NONE;
  self->sort_column = RS_STACK_ROW_TOTAL;
  self->descending = TRUE;
}
