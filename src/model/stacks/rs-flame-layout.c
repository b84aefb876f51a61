#include "model/stacks/rs-flame-layout.h"

#include <math.h>

/* A node among its siblings. It ends where the next slot starts, so each family has one slot to spare. */
typedef struct
{
  RsNodeIndex node;
  double start; /* As a part of the parent's width. */
} Slot;

typedef struct
{
  const Slot *slots;
  guint32 length;
} Family;

/* What is known of a node so far; 0 is not yet. */
typedef struct
{
  guint32 first_slot; /* Of its children. */
  guint32 own_slot;
} NodeInfo;

struct RsFlameLayout
{
  RsCallTree *tree;
  RsNodeWeighFunc weigh;
  gpointer weigh_data;
  GArray *slots; /* Slot */
  GArray *nodes; /* NodeInfo, per node. */
};

/* A node and its place in pixels, uncut. */
typedef struct
{
  RsNodeIndex node;
  double x;
  double width;
} Placed;

typedef struct
{
  const char *name;
  RsFuncIndex func;
  RsNodeIndex node;
  double weight;
} Child;

RsFlameLayout *
rs_flame_layout_new (RsCallTree *tree, RsNodeWeighFunc weigh, gpointer user_data)
{
  RsFlameLayout *self = g_new0 (RsFlameLayout, 1);

  self->tree = rs_call_tree_ref (tree);
  self->weigh = weigh;
  self->weigh_data = user_data;
  self->slots = g_array_new (FALSE, TRUE, sizeof (Slot));
  self->nodes = g_array_new (FALSE, TRUE, sizeof (NodeInfo));
  g_array_set_size (self->slots, 1);
  return self;
}

void
rs_flame_layout_free (RsFlameLayout *self)
{
  rs_call_tree_unref (self->tree);
  g_array_unref (self->slots);
  g_array_unref (self->nodes);
  g_free (self);
}

static NodeInfo *
get_info (RsFlameLayout *self, RsNodeIndex node)
{
  if (node >= self->nodes->len)
    g_array_set_size (self->nodes, node + 1);
  return &g_array_index (self->nodes, NodeInfo, node);
}

static int
compare_children (gconstpointer a, gconstpointer b)
{
  const Child *left = a, *right = b;
  int order = strcmp (left->name, right->name);

  return order != 0 ? order : RS_COMPARE (left->func, right->func);
}

static double
get_weight (RsFlameLayout *self, RsNodeIndex node)
{
  return fabs (self->weigh != NULL ? self->weigh (node, self->weigh_data)
                                   : rs_call_tree_get_node (self->tree, node).total);
}

static void
order_children (RsFlameLayout *self, RsNodeIndex parent, RsNodeIndex first, guint32 length)
{
  const RsCallPaths *paths = rs_call_tree_get_paths (self->tree);
  g_autofree Child *children = g_new (Child, length);
  double sum = 0, start = 0, whole;

  for (guint32 i = 0; i < length; i++)
    {
      RsCallNode node = rs_call_tree_get_node (self->tree, first + i);

      children[i] = (Child){ rs_call_paths_get_func_name (paths, node.func), node.func, first + i,
                             get_weight (self, first + i) };
      sum += children[i].weight;
    }
  qsort (children, length, sizeof (Child), compare_children);

  /* With weights of both signs, as for freed memory, children can outweigh their parent. */
  whole = MAX (MAX (sum, get_weight (self, parent)), G_MINDOUBLE);
  get_info (self, parent)->first_slot = self->slots->len;
  for (guint32 i = 0; i <= length; i++)
    {
      Slot slot = { i < length ? children[i].node : RS_NONE, start / whole };

      if (i < length)
        {
          get_info (self, slot.node)->own_slot = self->slots->len;
          start += children[i].weight;
        }
      g_array_append_val (self->slots, slot);
    }
}

/* Valid until the next call. */
static Family
get_family (RsFlameLayout *self, RsNodeIndex parent)
{
  RsNodeIndex first;
  guint32 length = rs_call_tree_get_children (self->tree, parent, &first);

  if (length == 0)
    return (Family){ NULL, 0 };
  if (get_info (self, parent)->first_slot == 0)
    order_children (self, parent, first, length);
  return (Family){ &g_array_index (self->slots, Slot, get_info (self, parent)->first_slot), length };
}

static const Slot *
get_slot (RsFlameLayout *self, RsNodeIndex node)
{
  get_family (self, rs_call_tree_get_node (self->tree, node).parent);
  return &g_array_index (self->slots, Slot, get_info (self, node)->own_slot);
}

/* The first child from @from on that ends after @position, or the family's length. */
static guint32
find_child (Family family, guint32 from, double position)
{
  guint32 high = family.length;

  while (from < high)
    {
      guint32 middle = from + (high - from) / 2;

      if (family.slots[middle + 1].start > position)
        high = middle;
      else
        from = middle + 1;
    }
  return from;
}

static void
add_box (GArray *boxes, const RsFlameViewport *viewport, guint32 row, Placed placed, guint32 n_nodes)
{
  double x = MAX (placed.x, 0);
  RsFlameBox box = { placed.node, n_nodes, row, x, MIN (placed.x + placed.width, viewport->width) - x };

  if (row >= viewport->first_row && box.width > 0)
    g_array_append_val (boxes, box);
}

/* Adds the boxes of @parent's children, and to @wide those whose own children are to follow. */
static void
place_children (RsFlameLayout *self, const RsFlameViewport *viewport, guint32 row, Placed parent,
                GArray *boxes, GArray *wide)
{
  Family family = get_family (self, parent.node);
  double least = viewport->min_width / parent.width;
  double limit = (viewport->width - parent.x) / parent.width;
  guint32 next;

  for (guint32 i = find_child (family, 0, -parent.x / parent.width);
       i < family.length && family.slots[i].start < limit; i = next)
    {
      double start = family.slots[i].start;
      gboolean is_wide = family.slots[i + 1].start - start >= least;
      Placed child = { family.slots[i].node, parent.x + start * parent.width };

      next = i + 1;
      /* A child that ends within a least width from here is narrow, so bisection skips no wide one. */
      while (!is_wide && next < family.length && family.slots[next].start < limit
             && family.slots[next + 1].start - family.slots[next].start < least)
        next = MAX (next + 1, find_child (family, next, family.slots[next].start + least * 0.99));

      child.width = (family.slots[next].start - start) * parent.width;
      add_box (boxes, viewport, row, child, next - i);
      if (is_wide && child.width > 0)
        g_array_append_val (wide, child);
    }
}

GArray *
rs_flame_layout_get_boxes (RsFlameLayout *self, const RsFlameViewport *viewport)
{
  GArray *boxes = g_array_new (FALSE, FALSE, sizeof (RsFlameBox));
  g_autoptr (GArray) parents = g_array_new (FALSE, FALSE, sizeof (Placed));
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (Placed));
  double scale = viewport->width / (viewport->extent.end - viewport->extent.start);
  Placed top = { RS_NODE_TOP, -viewport->extent.start * scale, scale };
  guint64 end_row = (guint64) viewport->first_row + viewport->n_rows;

  if (viewport->n_rows == 0 || !isfinite (scale) || scale <= 0)
    return boxes;

  add_box (boxes, viewport, 0, top, 1);
  g_array_append_val (parents, top);
  for (guint32 row = 1; row < end_row && parents->len > 0; row++)
    {
      GArray *done = parents;

      for (guint i = 0; i < parents->len; i++)
        place_children (self, viewport, row, g_array_index (parents, Placed, i), boxes, children);
      parents = children;
      children = g_array_set_size (done, 0);
    }
  return boxes;
}

RsFlameExtent
rs_flame_layout_get_extent (RsFlameLayout *self, RsNodeIndex node)
{
  RsFlameExtent extent = RS_FLAME_EXTENT_ALL;

  for (; node != RS_NODE_TOP; node = rs_call_tree_get_node (self->tree, node).parent)
    {
      const Slot *slot = get_slot (self, node);
      double width = slot[1].start - slot[0].start;

      extent = (RsFlameExtent){ slot->start + extent.start * width, slot->start + extent.end * width };
    }
  return extent;
}

RsNodeIndex
rs_flame_layout_get_neighbour (RsFlameLayout *self, RsNodeIndex node, int direction)
{
  guint32 row = rs_call_tree_get_node (self->tree, node).depth;

  /* A depth-first walk from @node that goes no deeper than its row. */
  while (node != RS_NODE_TOP)
    {
      /* Families are separated by their spare slots, and the very first slot holds the top. */
      RsNodeIndex sibling = get_slot (self, node)[direction].node;

      if (sibling == RS_NONE || sibling == RS_NODE_TOP)
        {
          node = rs_call_tree_get_node (self->tree, node).parent;
          continue;
        }
      for (node = sibling; rs_call_tree_get_node (self->tree, node).depth < row;)
        {
          Family family = get_family (self, node);

          if (family.length == 0)
            break;
          node = family.slots[direction > 0 ? 0 : family.length - 1].node;
        }
      if (rs_call_tree_get_node (self->tree, node).depth == row)
        return node;
    }
  return RS_NONE;
}
