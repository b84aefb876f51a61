/* The rows of a call tree that is partly open. What is open is remembered by function path, for each
 * direction, so it outlives a tree: a node that a range leaves out comes back as it was. */
#pragma once

#include "model/stacks/rs-call-tree.h"

G_BEGIN_DECLS

/* The most nodes that rs_tree_rows_open_all () visits, as an inverted tree can have billions. */
#define RS_TREE_ROWS_OPEN_LIMIT 100000

typedef struct
{
  RsNodeIndex node;
  gboolean open;
} RsTreeRow;

typedef struct RsTreeRows RsTreeRows;

RsTreeRows *rs_tree_rows_new (void);
void rs_tree_rows_free (RsTreeRows *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsTreeRows, rs_tree_rows_free)

/* @tree may be of a later snapshot of the profile. Call this first. */
void rs_tree_rows_set_tree (RsTreeRows *self, RsCallTree *tree);

/* Puts siblings in order. They come heaviest first. */
typedef void (*RsNodeSortFunc) (RsNodeIndex *nodes, guint32 length, gpointer user_data);

/* NULL leaves the heaviest first. Call it again when @sort would give another order. */
void rs_tree_rows_set_order (RsTreeRows *self, RsNodeSortFunc sort, gpointer user_data);

guint rs_tree_rows_get_length (RsTreeRows *self);
RsTreeRow rs_tree_rows_get (RsTreeRows *self, guint row);
/* RS_NONE if @node is not shown. */
guint rs_tree_rows_find (RsTreeRows *self, RsNodeIndex node);

void rs_tree_rows_set_open (RsTreeRows *self, RsNodeIndex node, gboolean open);
/* Opens @node and what is below it, heaviest first. */
void rs_tree_rows_open_all (RsTreeRows *self, RsNodeIndex node);
/* Opens the ancestors of @node. */
void rs_tree_rows_reveal (RsTreeRows *self, RsNodeIndex node);

G_END_DECLS
