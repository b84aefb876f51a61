/* The document's tree as the call tree and the flame graph show it. What the tree itself lacks, each node's
 * waiting time, traced calls or change between runs, is computed on a worker and comes a moment later. */
#pragma once

#include "app/stacks/rs-stack-row.h"

G_BEGIN_DECLS

typedef struct RsNodeRows RsNodeRows;

/* @completed is called with @view when the later figures have come. */
RsNodeRows *rs_node_rows_new (gpointer view, void (*completed) (gpointer view));
void rs_node_rows_free (RsNodeRows *self);

/* Takes the document's tree, which it must have. */
void rs_node_rows_update (RsNodeRows *self);
/* NULL before the first update. */
RsCallTree *rs_node_rows_get_tree (const RsNodeRows *self);
const RsBasis *rs_node_rows_get_basis (const RsNodeRows *self);
RsStackRow rs_node_rows_get (RsNodeRows *self, RsNodeIndex index);

/* The node that stands for the document's selection, or RS_NONE. */
RsNodeIndex rs_node_rows_find_selection (RsNodeRows *self);

G_END_DECLS
