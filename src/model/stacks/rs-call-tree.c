/* A normal node is one weighed path. An inverted node is a run of members: the paths with self weight
 * that end in its functions. Opening it moves each member one caller outwards and regroups the run:
 *
 *   members  [ A>C  B>C  A>D ]
 *   roots    C = [ A>C  B>C ]   D = [ A>D ]
 *   below C  A = [ A>C ]        B = [ B>C ]
 */
#include "model/stacks/rs-call-tree.h"

#include "model/base/rs-sparse.h"
#include "model/stacks/rs-weighed-paths.h"

typedef struct
{
  RsCallNode shown;
  guint32 item;            /* Normal: its weighed path. Inverted: its first member. */
  guint32 n_members;       /* Inverted only. */
  RsNodeIndex first_child; /* 0 until the children are made. */
  guint32 n_children;
} Node;

typedef struct
{
  guint32 leaf; /* Weighed paths both. */
  guint32 next; /* The caller to group by next; 0 past the root. */
} Member;

struct RsCallTree
{
  RsCallPaths *paths;
  RsStackWeights *weights;
  gboolean inverted;
  guint32 max_depth;
  RsCategoryIndex inferred_category; /* Or RS_NONE. */
  RsWeighedPaths weighed;
  GArray *nodes;
  Member *members;
  RsNodeIndex *func_child; /* Scratch, all 0 between uses. */
};

static Node *
get_node (const RsCallTree *self, RsNodeIndex node)
{
  return &g_array_index (self->nodes, Node, node);
}

static RsEstimated
get_estimated (const RsCallTree *self, guint32 index)
{
  const RsWeighedPath *item = &self->weighed.items[index];

  if (self->paths->category[item->path] == self->inferred_category)
    return (RsEstimated){ item->self, item->total };
  return rs_weighed_paths_get_estimated (&self->weighed, index);
}

static RsCategoryIndex
find_inferred_category (const RsProfile *profile)
{
  for (RsCategoryIndex category = 0; category < profile->categories.rows.length; category++)
    if (g_str_equal (rs_profile_get_string (profile, profile->categories.name[category]),
                     RS_INFERRED_CATEGORY))
      return category;
  return RS_NONE;
}

static Node *
add_child (RsCallTree *self, RsNodeIndex parent, const RsWeighedPath *item)
{
  Node child = { .shown = { .parent = parent,
                            .func = item->func,
                            .path = self->inverted ? RS_NONE : item->path,
                            .category = self->paths->category[item->path],
                            .depth = get_node (self, parent)->shown.depth + 1,
                            .inlined = self->paths->inlined[item->path] } };

  g_array_append_val (self->nodes, child);
  return get_node (self, self->nodes->len - 1);
}

static void
add_callees (RsCallTree *self, RsNodeIndex parent)
{
  const RsWeighedPath *items = self->weighed.items;

  for (guint32 i = items[get_node (self, parent)->item].first_child; i != 0; i = items[i].next_sibling)
    {
      Node *child = add_child (self, parent, &items[i]);

      child->item = i;
      child->shown.self = items[i].self;
      child->shown.total = items[i].total;
      child->shown.self_count = items[i].self_count;
      child->shown.total_count = items[i].total_count;
      child->shown.estimated = get_estimated (self, i);
      child->shown.has_children = items[i].first_child != 0;
    }
}

static void
count_member (RsCallTree *self, RsNodeIndex parent, Member member)
{
  const RsWeighedPath *leaf = &self->weighed.items[member.leaf], *caller = &self->weighed.items[member.next];
  RsNodeIndex *index = &self->func_child[caller->func];
  Node *child;

  if (*index == 0)
    {
      *index = self->nodes->len;
      add_child (self, parent, caller);
    }
  child = get_node (self, *index);
  child->n_members++;
  child->shown.total += leaf->self;
  child->shown.total_count += leaf->self_count;
  child->shown.estimated.total += parent == RS_NODE_TOP
                                      ? rs_weighed_paths_get_estimated (&self->weighed, member.leaf).self
                                      : get_estimated (self, member.leaf).self;
  child->shown.has_children |= caller->parent != 0;
  child->shown.inlined &= self->paths->inlined[caller->path];
  if (child->shown.category != self->paths->category[caller->path])
    child->shown.category = RS_CATEGORY_OTHER;
}

static void
add_callers (RsCallTree *self, RsNodeIndex parent)
{
  const RsWeighedPath *items = self->weighed.items;
  guint32 place = get_node (self, parent)->item, n_members = get_node (self, parent)->n_members;
  g_autofree Member *members = g_memdup2 (self->members + place, n_members * sizeof (Member));
  RsNodeIndex first = self->nodes->len;

  for (guint32 i = 0; i < n_members; i++)
    if (members[i].next != 0)
      count_member (self, parent, members[i]);

  /* Each child's run is filled from its end, which leaves its item at its first member. */
  for (RsNodeIndex i = first; i < self->nodes->len; i++)
    get_node (self, i)->item = place += get_node (self, i)->n_members;
  for (guint32 i = 0; i < n_members; i++)
    if (members[i].next != 0)
      {
        const RsWeighedPath *caller = &items[members[i].next];
        Node *child = get_node (self, self->func_child[caller->func]);

        self->members[--child->item] = (Member){ members[i].leaf, caller->parent };
      }

  for (RsNodeIndex i = first; i < self->nodes->len; i++)
    {
      RsCallNode *child = &get_node (self, i)->shown;

      self->func_child[child->func] = 0;
      if (parent == RS_NODE_TOP)
        {
          child->self = child->total;
          child->self_count = child->total_count;
          child->estimated.self = child->estimated.total;
        }
    }
}

static int
compare_nodes (gconstpointer a, gconstpointer b, gpointer unused)
{
  const RsCallNode *left = a, *right = b;

  if (left->total != right->total)
    return left->total > right->total ? -1 : 1;
  return RS_COMPARE (left->func, right->func);
}

guint32
rs_call_tree_get_children (RsCallTree *self, RsNodeIndex node, RsNodeIndex *out_first)
{
  if (get_node (self, node)->first_child == 0)
    {
      RsNodeIndex first = self->nodes->len;
      guint32 n_children;

      if (self->inverted)
        add_callers (self, node);
      else
        add_callees (self, node);
      n_children = self->nodes->len - first;
      if (n_children > 1)
        g_qsort_with_data (get_node (self, first), n_children, sizeof (Node), compare_nodes, NULL);
      get_node (self, node)->first_child = first;
      get_node (self, node)->n_children = n_children;
    }
  *out_first = get_node (self, node)->first_child;
  return get_node (self, node)->n_children;
}

RsCallTree *
rs_call_tree_new (RsCallPaths *paths, RsStackWeights *weights, gboolean inverted)
{
  RsCallTree *self = g_atomic_rc_box_new0 (RsCallTree);
  Node top = { .shown = { .parent = RS_NONE, .func = RS_NONE, .path = RS_NONE } };
  RsNodeIndex first;

  self->paths = rs_call_paths_ref (paths);
  self->weights = rs_stack_weights_ref (weights);
  self->inverted = inverted;
  self->inferred_category = find_inferred_category (weights->profile);
  self->weighed = rs_weighed_paths_make (paths, weights);
  self->nodes = g_array_new (FALSE, FALSE, sizeof (Node));
  self->members = g_new (Member, inverted ? self->weighed.n_items : 0);
  self->func_child = rs_sparse_new (RsNodeIndex, inverted ? paths->n_funcs : 0);

  for (guint32 i = 1; i < self->weighed.n_items; i++)
    if (self->weighed.items[i].ends_stack)
      {
        self->max_depth = MAX (self->max_depth, paths->depth[self->weighed.items[i].path] + 1);
        if (inverted)
          self->members[top.n_members++] = (Member){ i, i };
      }
  top.shown.total = self->weighed.items[0].total;
  top.shown.total_count = self->weighed.items[0].total_count;
  top.shown.estimated = rs_weighed_paths_get_estimated (&self->weighed, 0);
  top.shown.has_children = self->weighed.n_items > 1;
  g_array_append_val (self->nodes, top);

  /* The roots of an inverted tree are its slowest part, and this may be a worker thread. */
  rs_call_tree_get_children (self, RS_NODE_TOP, &first);
  return self;
}

RsCallTree *
rs_call_tree_ref (RsCallTree *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  RsCallTree *self = data;

  rs_sparse_free (self->func_child);
  g_free (self->members);
  g_array_unref (self->nodes);
  rs_weighed_paths_clear (&self->weighed);
  rs_stack_weights_unref (self->weights);
  rs_call_paths_unref (self->paths);
}

void
rs_call_tree_unref (RsCallTree *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

RsCallPaths *
rs_call_tree_get_paths (const RsCallTree *self)
{
  return self->paths;
}

RsStackWeights *
rs_call_tree_get_weights (const RsCallTree *self)
{
  return self->weights;
}

gboolean
rs_call_tree_is_inverted (const RsCallTree *self)
{
  return self->inverted;
}

guint32
rs_call_tree_get_max_depth (const RsCallTree *self)
{
  return self->max_depth;
}

RsCallNode
rs_call_tree_get_node (const RsCallTree *self, RsNodeIndex node)
{
  return get_node (self, node)->shown;
}

GArray *
rs_call_tree_get_path (const RsCallTree *self, RsNodeIndex node)
{
  guint32 depth = get_node (self, node)->shown.depth;
  GArray *path = g_array_set_size (g_array_new (FALSE, FALSE, sizeof (RsFuncIndex)), depth);

  for (; depth > 0; node = get_node (self, node)->shown.parent)
    g_array_index (path, RsFuncIndex, --depth) = get_node (self, node)->shown.func;
  return path;
}

RsNodeIndex
rs_call_tree_find_path (RsCallTree *self, const RsFuncIndex *path, guint32 length)
{
  RsNodeIndex node = RS_NODE_TOP;

  for (guint32 i = 0; i < length; i++)
    {
      RsNodeIndex child;
      guint32 n_left = rs_call_tree_get_children (self, node, &child);

      for (; n_left > 0 && get_node (self, child)->shown.func != path[i]; n_left--)
        child++;
      if (n_left == 0)
        break;
      node = child;
    }
  return node;
}

RsNodeIndex
rs_call_tree_find_stack (RsCallTree *self, RsStackIndex stack)
{
  RsPathIndex path = stack == RS_NONE ? RS_NONE : self->paths->stack_path[stack];
  guint32 length = path == RS_NONE ? 0 : self->paths->depth[path] + 1;
  g_autofree RsFuncIndex *funcs = g_new (RsFuncIndex, length);

  for (guint32 i = 0; i < length; i++, path = self->paths->prefix[path])
    funcs[self->inverted ? i : length - 1 - i] = self->paths->func[path];
  return rs_call_tree_find_path (self, funcs, length);
}

static gboolean
ends_with (const RsCallPaths *paths, RsPathIndex path, const GArray *inverted_path)
{
  for (guint i = 0; i < inverted_path->len; i++, path = paths->prefix[path])
    if (path == RS_NONE || paths->func[path] != g_array_index (inverted_path, RsFuncIndex, i))
      return FALSE;
  return TRUE;
}

guint8 *
rs_call_tree_match_stacks (const RsCallTree *self, RsNodeIndex node)
{
  const RsCallPaths *paths = self->paths;
  g_autoptr (GArray) funcs = rs_call_tree_get_path (self, node);
  g_autofree guint8 *flags = g_new (guint8, paths->n_paths);
  RsPathIndex own = get_node (self, node)->shown.path;

  for (RsPathIndex i = 0; i < paths->n_paths; i++)
    if (self->inverted || node == RS_NODE_TOP)
      flags[i] = ends_with (paths, i, funcs);
    else
      flags[i] = i == own || (paths->prefix[i] != RS_NONE && flags[paths->prefix[i]]);
  return rs_call_paths_flag_stacks (paths, flags);
}
