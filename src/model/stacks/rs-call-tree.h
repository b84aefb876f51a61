/* A call tree, normal or inverted. Nodes are made when their parent's children are first asked for, so
 * the tree is not immutable: make it on any thread, then use it from one. */
#pragma once

#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

/* Of frames whose place in the tree is inferred from a call graph. Their nodes count as estimated, though the
 * figures of their functions are exact. It goes by name, so it means the same after any conversion. */
#define RS_INFERRED_CATEGORY "Inferred"

typedef guint32 RsNodeIndex;

/* Stands above the roots. It has no func, and its total is that of the whole tree. */
#define RS_NODE_TOP ((RsNodeIndex) 0)

typedef struct
{
  RsNodeIndex parent;
  RsFuncIndex func;
  RsPathIndex path; /* RS_NONE in an inverted tree. */
  RsCategoryIndex category;
  guint32 depth; /* 0 for the top, 1 for a root. */
  double self;   /* In an inverted tree only roots have any. */
  double total;
  guint64 self_count; /* Samples, spans or allocations. */
  guint64 total_count;
  RsEstimated estimated;
  guint8 has_children;
  guint8 inlined;
} RsCallNode;

typedef struct RsCallTree RsCallTree;

RsCallTree *rs_call_tree_new (RsCallPaths *paths, RsStackWeights *weights, gboolean inverted);
RsCallTree *rs_call_tree_ref (RsCallTree *self);
void rs_call_tree_unref (RsCallTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCallTree, rs_call_tree_unref)

RsCallPaths *rs_call_tree_get_paths (const RsCallTree *self);
RsStackWeights *rs_call_tree_get_weights (const RsCallTree *self);
gboolean rs_call_tree_is_inverted (const RsCallTree *self);
/* The depth of the deepest node, made yet or not. */
guint32 rs_call_tree_get_max_depth (const RsCallTree *self);

RsCallNode rs_call_tree_get_node (const RsCallTree *self, RsNodeIndex node);
/* Returns how many children @node has. They are numbered from *out_first on, heaviest first. */
guint32 rs_call_tree_get_children (RsCallTree *self, RsNodeIndex node, RsNodeIndex *out_first);

/* The RsFuncIndex of each node from a root down to @node. It finds the node again in another tree. */
GArray *rs_call_tree_get_path (const RsCallTree *self, RsNodeIndex node);
/* The deepest node along @path that the tree has; RS_NODE_TOP if it has not even the first. */
RsNodeIndex rs_call_tree_find_path (RsCallTree *self, const RsFuncIndex *path, guint32 length);
/* The node that shows the whole of @stack, as far as the tree has it. */
RsNodeIndex rs_call_tree_find_stack (RsCallTree *self, RsStackIndex stack);
/* A flag per stack: whether it counts towards the total of @node. */
guint8 *rs_call_tree_match_stacks (const RsCallTree *self, RsNodeIndex node);

G_END_DECLS
