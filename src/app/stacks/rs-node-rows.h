/* The document's tree as the call tree and the flame graph show it. What the tree itself lacks, each node's
 * waiting time, traced calls or change between runs, is computed on a worker and comes a moment later. */
#pragma once

#include "app/stacks/rs-stack-row.h"

G_BEGIN_DECLS

typedef struct RsNodeEntries RsNodeEntries;

/* @completed is called with @view when the later figures have come. */
RsNodeEntries *rs_node_entries_new (gpointer view, void (*completed) (gpointer view));
void rs_node_entries_free (RsNodeEntries *self);

/* Takes the document's tree, which it must have. */
void rs_node_entries_update (RsNodeEntries *self);
/* NULL before the first update. */
RsCallTree *rs_node_entries_get_tree (const RsNodeEntries *self);
const RsBasis *rs_node_entries_get_basis (const RsNodeEntries *self);
RsEntry rs_node_entries_get (RsNodeEntries *self, RsNodeIndex index);

/* The node that stands for the document's selection, or RS_NONE. */
RsNodeIndex rs_node_entries_find_selection (RsNodeEntries *self);

G_END_DECLS
