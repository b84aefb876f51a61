#include "model/stacks/rs-tree-walk.h"

#include <math.h>

#include "model/profile/rs-func-origin.h"

/* A path is hot while each step keeps this much of its caller's weight, and this much of where it began. */
#define HOT_STEP_SHARE 0.3
#define HOT_LEAST_SHARE 0.05

#define TRUNK_SHARE 0.95
/* In a tree deeper than DEEP_TREE, the unbranched chain from the root counts as start-up frames whatever
 * their names, except for its last KEPT_FRAMES. */
#define DEEP_TREE 24
#define KEPT_FRAMES 3

static const char *const startup_names[] = {
  "(root)",
  "_start",
  "__libc_start_main",
  "__libc_start_main_impl",
  "__libc_start_call_main",
  "start_thread",
  "clone",
  "clone3",
  "__clone",
  "__clone3",
  "__GI___clone",
  "__GI___clone3",
  NULL,
};

RsNodeIndex
rs_call_tree_get_first_child (RsCallTree *self, RsNodeIndex node)
{
  RsNodeIndex first;

  return rs_call_tree_get_children (self, node, &first) > 0 ? first : RS_NONE;
}

static RsNodeIndex
get_sibling (RsCallTree *self, RsNodeIndex node, int direction)
{
  RsNodeIndex first;
  guint32 length = rs_call_tree_get_children (self, rs_call_tree_get_node (self, node).parent, &first);

  return node + direction - first < length ? node + direction : RS_NONE;
}

RsNodeIndex
rs_call_tree_get_next (RsCallTree *self, RsNodeIndex node, RsNodeIndex root)
{
  RsNodeIndex next = rs_call_tree_get_first_child (self, node);

  for (; next == RS_NONE && node != root; node = rs_call_tree_get_node (self, node).parent)
    next = get_sibling (self, node, 1);
  return next;
}

/* Going back from the top wraps round to the last node. */
static RsNodeIndex
get_previous (RsCallTree *self, RsNodeIndex node)
{
  RsNodeIndex previous = node == RS_NODE_TOP ? RS_NODE_TOP : get_sibling (self, node, -1), first;

  if (previous == RS_NONE)
    return rs_call_tree_get_node (self, node).parent;
  for (guint32 length; (length = rs_call_tree_get_children (self, previous, &first)) > 0;)
    previous = first + length - 1;
  return previous;
}

RsNodeIndex
rs_call_tree_find_hot_node (RsCallTree *self, RsNodeIndex node)
{
  double least = HOT_LEAST_SHARE * fabs (rs_call_tree_get_node (self, node).total);

  for (RsNodeIndex child; (child = rs_call_tree_get_first_child (self, node)) != RS_NONE; node = child)
    {
      RsCallNode caller = rs_call_tree_get_node (self, node);
      double total = rs_call_tree_get_node (self, child).total;
      double own = rs_call_tree_is_inverted (self) ? 0 : caller.self;

      if (node != RS_NODE_TOP && (total < least || total < own || total < HOT_STEP_SHARE * caller.total))
        break;
    }
  return node;
}

gboolean
rs_call_tree_is_own_node (RsCallTree *self, RsNodeIndex node)
{
  const RsProfile *profile = rs_call_tree_get_paths (self)->profile;
  RsFuncIndex func = rs_call_tree_get_node (self, node).func;

  return func < profile->funcs.rows.length && rs_profile_is_own_func (profile, func);
}

/* Where a thread is seen to start, all that comes before the user's first function belongs to the start. */
static guint32
count_startup_frames_from (RsCallTree *self, RsNodeIndex root)
{
  double least = TRUNK_SHARE * rs_call_tree_get_node (self, root).total;
  guint32 n_trunk = 0, n_named = 0;
  gboolean has_own = FALSE;

  for (RsNodeIndex node = root; node != RS_NONE && n_trunk <= RS_MAX_STARTUP_FRAMES
                                && rs_call_tree_get_node (self, node).total >= least;
       node = rs_call_tree_get_first_child (self, node), n_trunk++)
    {
      const char *name = rs_call_paths_get_func_name (rs_call_tree_get_paths (self),
                                                      rs_call_tree_get_node (self, node).func);
      gboolean is_own = rs_call_tree_is_own_node (self, node);

      if (g_strv_contains (startup_names, name))
        n_named = n_trunk + 1;
      else if (g_str_equal (name, "main") || (is_own && !has_own && n_named > 0))
        n_named = n_trunk;
      has_own |= is_own && n_named <= n_trunk;
    }
  if (rs_call_tree_get_max_depth (self) > DEEP_TREE && n_trunk > KEPT_FRAMES
      && n_trunk <= RS_MAX_STARTUP_FRAMES)
    return MAX (n_named, n_trunk - KEPT_FRAMES);
  return MIN (n_named, RS_MAX_STARTUP_FRAMES);
}

guint32
rs_call_tree_count_startup_frames (RsCallTree *self)
{
  double left = TRUNK_SHARE * rs_call_tree_get_node (self, RS_NODE_TOP).total;
  RsNodeIndex first;
  guint32 n_roots = rs_call_tree_get_children (self, RS_NODE_TOP, &first), n_frames = RS_MAX_STARTUP_FRAMES;

  if (rs_call_tree_is_inverted (self) || left <= 0)
    return 0;
  for (RsNodeIndex root = first; root < first + n_roots && left > 0 && n_frames > 0; root++)
    {
      n_frames = MIN (n_frames, count_startup_frames_from (self, root));
      left -= rs_call_tree_get_node (self, root).total;
    }
  return n_frames;
}

static gboolean
matches (RsCallTree *self, const guint8 *funcs, RsNodeIndex node)
{
  return node != RS_NODE_TOP && funcs[rs_call_tree_get_node (self, node).func];
}

static RsNodeIndex
find_on_heaviest_stack (RsCallTree *self, const guint8 *funcs)
{
  const RsStackWeights *weights = rs_call_tree_get_weights (self);
  g_autofree guint8 *stacks = rs_call_paths_match_stacks (rs_call_tree_get_paths (self), funcs);
  RsStackIndex heaviest = RS_NONE;
  RsNodeIndex found = RS_NONE;

  for (guint32 i = 0; i < weights->n_stacks; i++)
    if (stacks[weights->stacks[i]]
        && (heaviest == RS_NONE || weights->weight[weights->stacks[i]] > weights->weight[heaviest]))
      heaviest = weights->stacks[i];
  for (RsNodeIndex node = rs_call_tree_find_stack (self, heaviest); node != RS_NODE_TOP;
       node = rs_call_tree_get_node (self, node).parent)
    if (matches (self, funcs, node))
      found = node;
  return found;
}

static RsNodeIndex
step_roots (RsCallTree *self, const guint8 *funcs, RsNodeIndex from, int direction)
{
  RsNodeIndex first;
  gint64 length = rs_call_tree_get_children (self, RS_NODE_TOP, &first), place;

  while (rs_call_tree_get_node (self, from).depth > 1)
    from = rs_call_tree_get_node (self, from).parent;
  place = from != RS_NODE_TOP ? from - first : direction > 0 ? length - 1 : 0;
  for (gint64 i = 1; i <= length; i++)
    if (matches (self, funcs, first + (place + length + i * direction) % length))
      return first + (place + length + i * direction) % length;
  return find_on_heaviest_stack (self, funcs);
}

RsNodeIndex
rs_call_tree_step_match (RsCallTree *self, const guint8 *funcs, RsNodeIndex from, int direction)
{
  RsNodeIndex node = from;

  if (rs_call_tree_is_inverted (self))
    return step_roots (self, funcs, from, direction);
  do
    {
      node = direction > 0 ? rs_call_tree_get_next (self, node, RS_NODE_TOP) : get_previous (self, node);
      if (node == RS_NONE)
        node = RS_NODE_TOP;
      if (matches (self, funcs, node))
        return node;
    }
  while (node != from);
  return RS_NONE;
}

static RsNodeIndex
find_heaviest_node (RsCallTree *self, RsFuncIndex func)
{
  g_autoptr (GArray) pending = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (RsNodeIndex)), 1);
  RsNodeIndex found = RS_NONE;
  double heaviest = -G_MAXDOUBLE;

  while (pending->len > 0)
    {
      RsNodeIndex index = g_array_index (pending, RsNodeIndex, pending->len - 1), first;
      RsCallNode node = rs_call_tree_get_node (self, index);

      g_array_set_size (pending, pending->len - 1);
      if (node.total <= heaviest)
        continue;
      if (node.func == func)
        {
          found = index;
          heaviest = node.total;
          continue;
        }
      for (guint32 n_left = rs_call_tree_get_children (self, index, &first); n_left-- > 0;)
        g_array_append_vals (pending, &(RsNodeIndex){ first + n_left }, 1);
    }
  return found;
}

RsNodeIndex
rs_call_tree_find_func (RsCallTree *self, RsFuncIndex func)
{
  g_autofree guint8 *funcs = NULL;

  if (!rs_call_tree_is_inverted (self))
    return find_heaviest_node (self, func);
  funcs = g_new0 (guint8, rs_call_tree_get_paths (self)->n_funcs);
  funcs[func] = TRUE;
  return step_roots (self, funcs, RS_NODE_TOP, 1);
}
