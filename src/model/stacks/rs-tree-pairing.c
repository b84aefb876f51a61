#include "model/stacks/rs-tree-pairing.h"

#include "model/base/rs-sparse.h"

/* Only the top node pairs with the top, so its index can mean "not looked up yet". */
#define UNKNOWN RS_NODE_TOP

struct RsTreePairing
{
  RsCallTree *tree;
  RsCallTree *other;
  GArray *partners;       /* Per node: RsNodeIndex, RS_NONE or UNKNOWN. */
  GArray *pending;        /* Scratch. */
  RsNodeIndex *func_node; /* Scratch, all 0 between uses. */
};

RsTreePairing *
rs_tree_pairing_new (RsCallTree *tree, RsCallTree *other)
{
  RsTreePairing *self = g_new0 (RsTreePairing, 1);

  self->tree = rs_call_tree_ref (tree);
  self->other = rs_call_tree_ref (other);
  self->partners = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (RsNodeIndex)), 1);
  self->pending = g_array_new (FALSE, FALSE, sizeof (RsNodeIndex));
  self->func_node = rs_sparse_new (
      RsNodeIndex, MAX (rs_call_tree_get_paths (tree)->n_funcs, rs_call_tree_get_paths (other)->n_funcs));
  return self;
}

void
rs_tree_pairing_free (RsTreePairing *self)
{
  rs_call_tree_unref (self->tree);
  rs_call_tree_unref (self->other);
  g_array_unref (self->partners);
  g_array_unref (self->pending);
  rs_sparse_free (self->func_node);
  g_free (self);
}

static RsNodeIndex
get_partner (const RsTreePairing *self, RsNodeIndex node)
{
  return node < self->partners->len ? g_array_index (self->partners, RsNodeIndex, node) : UNKNOWN;
}

static void
pair_children (RsTreePairing *self, RsNodeIndex parent)
{
  RsNodeIndex partner = get_partner (self, parent), first, other_first = 0;
  guint32 length = rs_call_tree_get_children (self->tree, parent, &first);
  guint32 other_length =
      partner == RS_NONE ? 0 : rs_call_tree_get_children (self->other, partner, &other_first);

  g_array_set_size (self->partners, MAX (self->partners->len, first + length));
  for (RsNodeIndex i = other_first; i < other_first + other_length; i++)
    self->func_node[rs_call_tree_get_node (self->other, i).func] = i;
  for (RsNodeIndex i = first; i < first + length; i++)
    {
      RsNodeIndex found = self->func_node[rs_call_tree_get_node (self->tree, i).func];

      g_array_index (self->partners, RsNodeIndex, i) = found != 0 ? found : RS_NONE;
    }
  for (RsNodeIndex i = other_first; i < other_first + other_length; i++)
    self->func_node[rs_call_tree_get_node (self->other, i).func] = 0;
}

RsCallNode
rs_tree_pairing_get (RsTreePairing *self, RsNodeIndex node)
{
  g_array_set_size (self->pending, 0);
  for (RsNodeIndex i = node; i != RS_NODE_TOP && get_partner (self, i) == UNKNOWN;)
    {
      i = rs_call_tree_get_node (self->tree, i).parent;
      g_array_append_val (self->pending, i);
    }
  for (guint i = self->pending->len; i-- > 0;)
    pair_children (self, g_array_index (self->pending, RsNodeIndex, i));

  if (get_partner (self, node) == RS_NONE)
    return (RsCallNode){ 0 };
  return rs_call_tree_get_node (self->other, get_partner (self, node));
}
