/* Cost flows from the roots of a call graph along its calls, until a function spends it. Each weight in turn
 * is followed down the graph, callers first, in pieces that remember the stack by which they came. */
#pragma once

#include "formats/callgraph/rs-call-graph.h"
#include "formats/io/rs-id-map.h"

G_BEGIN_DECLS

/* Where cost leaves a function: a line that spends it, or a line's calls of one callee. */
typedef struct
{
  RsFuncIndex func;
  guint32 line;
  RsFuncIndex callee; /* Or RS_NONE. */

  RsFrameIndex frames[2]; /* Exact and inferred, or RS_NONE until needed. */
  RsStackIndex newest;    /* The last stack that ended in one of them, or RS_NONE; and its caller. */
  RsStackIndex newest_caller;
  gboolean stays_in_cycle; /* It calls another function of its own cycle. */
} RsCostSite;

/* A piece of cost with the stack of its caller, a site that cost goes to, or both: the share of a piece that
 * went there. */
typedef struct
{
  double amount;
  guint32 site;
  RsStackIndex stack;
} RsCallShare;

typedef struct
{
  RsCallShare *items;
  guint32 length;
  guint32 capacity;
} RsCallShares;

static inline void
rs_call_shares_add (RsCallShares *self, RsCallShare share)
{
  if (G_UNLIKELY (self->length == self->capacity))
    {
      self->capacity = MAX (self->capacity * 2, 4);
      self->items = g_renew (RsCallShare, self->items, self->capacity);
    }
  self->items[self->length++] = share;
}

/* Part of RsCallGraph.sites, incoming or members. */
typedef struct
{
  guint32 first;
  guint32 end;
} RsCallRun;

typedef struct
{
  double n_calls;
  double n_outside_calls;
  double stated_total; /* Or 0. */
  gboolean is_not_recursive;

  RsCallRun outgoing; /* Its own lines first, beginning with one without a number. */
  RsCallRun incoming;
  gboolean is_in_cycle;
  guint32 place;         /* Among the members. */
  guint32 cycle;         /* A function that is in no cycle is one by itself. */
  gboolean has_one_path; /* From the roots, so that what it calls there is exact. */

  RsCallShares arrivals; /* The pieces of the current weight that wait to enter it. */
  double arrived;
} RsCallGraphNode;

#define RS_CALL_GRAPH_RECENT_SITES (1 << 15)

struct RsCallGraph
{
  RsBuilder *builder;
  guint n_weights;
  GArray *sites;
  GArray *costs; /* double: for each site its weights, and then its calls. */
  /* By hash. A site may be there twice, so it is enough to know the recent ones, which stay in the CPU's
   * cache. */
  RsRowSlot recent_sites[RS_CALL_GRAPH_RECENT_SITES];
  GArray *nodes; /* Per function. */

  guint32 *incoming; /* Sites. */
  RsFuncIndex *members;
  GArray *cycles; /* RsCallRun of members, callees first. */
  RsIdMap edges;  /* The pairs of caller and callee within cycles. */

  RsThread *thread;
  RsCategoryIndex categories[2];
  RsFrameIndex recursion_frame;
  RsIdMap exact_callers; /* The stacks that end in a function with one path. */
  gint64 steps_left;
  double unexplained; /* Of the default weight: what calls cost beyond their callees. */

  guint weight;
  double *flows;      /* Per site: its cost, made to agree with the callee's. */
  double least_share; /* Below this, a piece is not worth dividing in proportion. */
  RsCallShares targets, shares;
};

static inline RsCostSite *
rs_call_graph_get_site (const RsCallGraph *self, guint32 site)
{
  return &g_array_index (self->sites, RsCostSite, site);
}

static inline RsCallGraphNode *
rs_call_graph_get_node (const RsCallGraph *self, RsFuncIndex func)
{
  return &g_array_index (self->nodes, RsCallGraphNode, func);
}

/* In the current weight, as the file gives it. */
static inline double
rs_call_graph_get_cost (const RsCallGraph *self, guint32 site)
{
  return g_array_index (self->costs, double, (gsize) site *(self->n_weights + 1) + self->weight);
}

/* ---- rs-call-unfolding.c ---- */

/* The flows into a function and out of it, perhaps only those that cross the bounds of its cycle. */
double rs_call_graph_sum_entries (const RsCallGraph *self, const RsCallGraphNode *node,
                                  gboolean from_outside_only);
double rs_call_graph_sum_exits (const RsCallGraph *self, const RsCallGraphNode *node,
                                gboolean to_outside_only);
/* As the file states it, or else its own cost and that of its calls. */
double rs_call_graph_get_total (const RsCallGraph *self, const RsCallGraphNode *node);
/* Follows the current weight. It stops early if steps_left runs out. */
void rs_call_graph_unfold (RsCallGraph *self);
/* The site's function, called by @caller. */
RsStackIndex rs_call_graph_extend (RsCallGraph *self, RsStackIndex caller, guint32 site_index);
void rs_call_graph_send (RsCallGraph *self, RsFuncIndex callee, RsStackIndex caller, double amount);
/* Divides the function's arrivals among the targets, which have the same sum, into shares. */
void rs_call_graph_divide (RsCallGraph *self, RsCallGraphNode *node);

/* ---- rs-call-cycles.c ---- */

/* Fills members and cycles, and each node's cycle. */
void rs_call_graph_find_cycles (RsCallGraph *self);
/* Leads what has arrived in a cycle through it, until each member has what it spends or passes out. */
void rs_call_graph_unfold_cycle (RsCallGraph *graph, RsCallRun run);

G_END_DECLS
