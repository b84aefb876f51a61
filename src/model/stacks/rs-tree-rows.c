#include "model/stacks/rs-tree-rows.h"

#include "model/base/rs-row-index.h"
#include "model/profile/rs-func-map.h"
#include "model/stacks/rs-tree-walk.h"

/* A path of functions that has been opened. Marks 0 and 1 are the tops of normal and inverted trees. */
typedef struct
{
  guint32 parent;
  RsFuncIndex func;
  gboolean open;
} Mark;

#define N_TOPS 2

/* A node that is still to be listed. */
typedef struct
{
  RsNodeIndex node;
  guint32 parent_mark;
} Pending;

struct RsTreeRows
{
  RsCallTree *tree;
  GArray *marks;
  RsRowIndex mark_index;
  RsNodeSortFunc sort;
  gpointer sort_data;
  GArray *rows;
  gboolean stale;
};

static GArray *
new_marks (void)
{
  return g_array_set_size (g_array_new (FALSE, TRUE, sizeof (Mark)), N_TOPS);
}

RsTreeRows *
rs_tree_rows_new (void)
{
  RsTreeRows *self = g_new0 (RsTreeRows, 1);

  self->marks = new_marks ();
  self->rows = g_array_new (FALSE, FALSE, sizeof (RsTreeRow));
  return self;
}

void
rs_tree_rows_free (RsTreeRows *self)
{
  g_clear_pointer (&self->tree, rs_call_tree_unref);
  g_array_unref (self->marks);
  g_array_unref (self->rows);
  rs_row_index_clear (&self->mark_index);
  g_free (self);
}

static Mark *
get_mark (const RsTreeRows *self, guint32 mark)
{
  return &g_array_index (self->marks, Mark, mark);
}

static gboolean
mark_equal (gconstpointer key, guint32 row, gconstpointer self)
{
  const Mark *wanted = key, *mark = get_mark (self, row);

  return mark->parent == wanted->parent && mark->func == wanted->func;
}

/* Unless @create, it may give RS_NONE. */
static guint32
find_mark (RsTreeRows *self, guint32 parent, RsFuncIndex func, gboolean create)
{
  Mark mark = { parent, func, FALSE };
  guint32 hash = rs_hash_pair (parent, func);
  RsRowSlot *slot = rs_row_index_find (&self->mark_index, hash, mark_equal, &mark, self);

  if (slot->row == RS_NONE && create)
    {
      rs_row_index_fill (&self->mark_index, slot, hash, self->marks->len);
      g_array_append_val (self->marks, mark);
    }
  return slot->row;
}

static guint32
get_top_mark (const RsTreeRows *self)
{
  return rs_call_tree_is_inverted (self->tree) ? 1 : 0;
}

static guint32
make_marks (RsTreeRows *self, RsNodeIndex node, gboolean open_ancestors)
{
  g_autoptr (GArray) path = rs_call_tree_get_path (self->tree, node);
  guint32 mark = get_top_mark (self);

  for (guint i = 0; i < path->len; i++)
    {
      self->stale |= open_ancestors && i > 0 && !get_mark (self, mark)->open;
      get_mark (self, mark)->open |= open_ancestors;
      mark = find_mark (self, mark, g_array_index (path, RsFuncIndex, i), TRUE);
    }
  return mark;
}

static void
rename_marks (RsTreeRows *self, const RsFuncMap *map)
{
  g_autoptr (GArray) old = self->marks;
  g_autofree guint32 *renamed = g_new (guint32, old->len);

  self->marks = new_marks ();
  rs_row_index_clear (&self->mark_index);
  self->mark_index = (RsRowIndex){ 0 };
  for (guint32 i = 0; i < old->len; i++)
    {
      Mark mark = g_array_index (old, Mark, i);

      renamed[i] =
          i < N_TOPS ? i : find_mark (self, renamed[mark.parent], rs_func_map_get (map, mark.func), TRUE);
      get_mark (self, renamed[i])->open |= mark.open;
    }
}

void
rs_tree_rows_set_tree (RsTreeRows *self, RsCallTree *tree)
{
  g_autoptr (RsCallTree) old = self->tree;

  self->tree = rs_call_tree_ref (tree);
  self->stale = TRUE;
  if (old != NULL && rs_call_tree_get_paths (old)->profile != rs_call_tree_get_paths (tree)->profile)
    {
      g_autoptr (RsFuncMap) map =
          rs_func_map_new (rs_call_tree_get_paths (old)->profile, rs_call_tree_get_paths (tree)->profile);

      rename_marks (self, map);
    }
}

void
rs_tree_rows_set_order (RsTreeRows *self, RsNodeSortFunc sort, gpointer user_data)
{
  self->stale |= sort != NULL || self->sort != NULL;
  self->sort = sort;
  self->sort_data = user_data;
}

/* Children are pushed in reverse, so that the first is popped first. */
static void
push_children (RsTreeRows *self, GArray *pending, RsNodeIndex node, guint32 mark)
{
  RsNodeIndex first;
  guint32 length = rs_call_tree_get_children (self->tree, node, &first);
  g_autofree RsNodeIndex *children = g_new (RsNodeIndex, length);

  for (guint32 i = 0; i < length; i++)
    children[i] = first + i;
  if (self->sort != NULL && length > 1)
    self->sort (children, length, self->sort_data);
  for (guint32 i = length; i-- > 0;)
    g_array_append_val (pending, ((Pending){ children[i], mark }));
}

static GArray *
get_rows (RsTreeRows *self)
{
  g_autoptr (GArray) pending = NULL;

  if (!self->stale)
    return self->rows;
  self->stale = FALSE;
  pending = g_array_new (FALSE, FALSE, sizeof (Pending));
  g_array_set_size (self->rows, 0);
  push_children (self, pending, RS_NODE_TOP, get_top_mark (self));
  while (pending->len > 0)
    {
      Pending next = g_array_index (pending, Pending, pending->len - 1);
      RsTreeRow row = { next.node };
      RsCallNode node = rs_call_tree_get_node (self->tree, row.node);
      guint32 mark = node.has_children ? find_mark (self, next.parent_mark, node.func, FALSE) : RS_NONE;

      g_array_set_size (pending, pending->len - 1);

      row.open = mark != RS_NONE && get_mark (self, mark)->open;
      g_array_append_val (self->rows, row);
      if (row.open)
        push_children (self, pending, row.node, mark);
    }
  return self->rows;
}

guint
rs_tree_rows_get_length (RsTreeRows *self)
{
  return get_rows (self)->len;
}

RsTreeRow
rs_tree_rows_get (RsTreeRows *self, guint row)
{
  return g_array_index (get_rows (self), RsTreeRow, row);
}

guint
rs_tree_rows_find (RsTreeRows *self, RsNodeIndex node)
{
  GArray *rows = get_rows (self);

  for (guint row = 0; row < rows->len; row++)
    if (g_array_index (rows, RsTreeRow, row).node == node)
      return row;
  return RS_NONE;
}

void
rs_tree_rows_set_open (RsTreeRows *self, RsNodeIndex node, gboolean open)
{
  get_mark (self, make_marks (self, node, FALSE))->open = open;
  self->stale = TRUE;
}

void
rs_tree_rows_open_all (RsTreeRows *self, RsNodeIndex node)
{
  guint32 top_depth = rs_call_tree_get_node (self->tree, node).depth;
  /* The marks from @node down to the one being visited. */
  g_autofree guint32 *marks = g_new (guint32, rs_call_tree_get_max_depth (self->tree) + 1);
  RsNodeIndex next = node;

  for (guint n_visited = 0; next != RS_NONE && n_visited < RS_TREE_ROWS_OPEN_LIMIT; n_visited++)
    {
      RsCallNode visited = rs_call_tree_get_node (self->tree, next);
      guint32 level = visited.depth - top_depth;

      if (visited.has_children)
        {
          marks[level] = level == 0 ? make_marks (self, node, FALSE)
                                    : find_mark (self, marks[level - 1], visited.func, TRUE);
          get_mark (self, marks[level])->open = TRUE;
        }
      next = rs_call_tree_get_next (self->tree, next, node);
    }
  self->stale = TRUE;
}

void
rs_tree_rows_reveal (RsTreeRows *self, RsNodeIndex node)
{
  make_marks (self, node, TRUE);
}
