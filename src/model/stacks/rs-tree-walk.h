/* Places in a call tree that a view leads the user to. */
#pragma once

#include "model/stacks/rs-call-tree.h"

G_BEGIN_DECLS

/* A longer trunk is the program's own recursion. */
#define RS_MAX_STARTUP_FRAMES 48

/* The heaviest child of @node, or RS_NONE. */
RsNodeIndex rs_call_tree_get_first_child (RsCallTree *self, RsNodeIndex node);
/* The node after @node, depth first and heaviest first, among those below @root; or RS_NONE. */
RsNodeIndex rs_call_tree_get_next (RsCallTree *self, RsNodeIndex node, RsNodeIndex root);

/* Where the heaviest path below @node ends, or its weight spreads out. */
RsNodeIndex rs_call_tree_find_hot_node (RsCallTree *self, RsNodeIndex node);
gboolean rs_call_tree_is_own_node (RsCallTree *self, RsNodeIndex node);
/* How many frames, from the roots on, nearly every stack passes through on its way to the work. */
guint32 rs_call_tree_count_startup_frames (RsCallTree *self);

/* The node after (@direction 1) or before (-1) @from whose function is flagged in @funcs, going round at the
 * ends; or RS_NONE. An inverted tree repeats every caller many times, so only its roots are stepped through;
 * if none matches, it gives the first match on the heaviest stack that has one. */
RsNodeIndex rs_call_tree_step_match (RsCallTree *self, const guint8 *funcs, RsNodeIndex from, int direction);
/* The heaviest node of @func, or RS_NONE. In an inverted tree that is its root, if it has one. */
RsNodeIndex rs_call_tree_find_func (RsCallTree *self, RsFuncIndex func);

G_END_DECLS
