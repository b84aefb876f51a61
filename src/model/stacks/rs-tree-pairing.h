/* Finds the nodes of one call tree in another that weighs the same functions differently, such as by waiting
 * time only. Both run in the same direction. It remembers its answers, and is for one thread at a time. */
#pragma once

#include "model/stacks/rs-call-tree.h"

G_BEGIN_DECLS

typedef struct RsTreePairing RsTreePairing;

RsTreePairing *rs_tree_pairing_new (RsCallTree *tree, RsCallTree *other);
void rs_tree_pairing_free (RsTreePairing *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsTreePairing, rs_tree_pairing_free)

/* The other tree's node with the path of @node; all zeros if it has none. */
RsCallNode rs_tree_pairing_get (RsTreePairing *self, RsNodeIndex node);

G_END_DECLS
