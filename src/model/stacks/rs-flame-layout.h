/* Places a call tree's nodes in a flame graph. Siblings stand in the order of their names, so a box keeps
 * its neighbours when the range or the filter changes. Like its tree, a layout is for one thread at a time.
 */
#pragma once

#include "model/stacks/rs-call-tree.h"

G_BEGIN_DECLS

/* A stretch of the graph's width, where the whole graph runs from 0 to 1. */
typedef struct
{
  double start;
  double end;
} RsFlameExtent;

#define RS_FLAME_EXTENT_ALL ((RsFlameExtent){ 0, 1 })

typedef struct
{
  RsFlameExtent extent; /* What is shown, */
  double width;         /* in this many pixels. */
  double min_width;     /* Neighbours that are narrower are merged, and what they call is left out. */
  guint32 first_row;    /* A node's row is its depth: row 0 holds RS_NODE_TOP. */
  guint32 n_rows;
} RsFlameViewport;

typedef struct
{
  RsNodeIndex node; /* For a merged run, its first node. */
  guint32 n_nodes;  /* Siblings that the box stands for. */
  guint32 row;
  double x; /* In pixels, cut to the viewport. */
  double width;
} RsFlameBox;

typedef struct RsFlameLayout RsFlameLayout;

typedef double (*RsNodeWeighFunc) (RsNodeIndex node, gpointer user_data);

/* A box is as wide as @weigh says, which must not change; with NULL, as its node's total. */
RsFlameLayout *rs_flame_layout_new (RsCallTree *tree, RsNodeWeighFunc weigh, gpointer user_data);
void rs_flame_layout_free (RsFlameLayout *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsFlameLayout, rs_flame_layout_free)

/* The visible RsFlameBox, by row and then from left to right. The cost goes by pixels, not by nodes. */
GArray *rs_flame_layout_get_boxes (RsFlameLayout *self, const RsFlameViewport *viewport);
RsFlameExtent rs_flame_layout_get_extent (RsFlameLayout *self, RsNodeIndex node);
/* The nearest node of the same row to the right (@direction 1) or left (-1), or RS_NONE. */
RsNodeIndex rs_flame_layout_get_neighbour (RsFlameLayout *self, RsNodeIndex node, int direction);

G_END_DECLS
