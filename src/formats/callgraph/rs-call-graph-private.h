/* Cost flows from the roots of a call graph along its calls, until a function spends it. Each weight in turn
 * is followed down the graph, callers first, in pieces that remember the stack by which they came. */
#pragma once

#include "formats/callgraph/rs-call-graph.h"
#include "formats/io/rs-id-map.h"

G_BEGIN_DECLS

/* Where cost leaves a function: a line that spends it, or a line's calls of one callee. */
typedef struct
{
  RsFuncIndex callee;         /* Or RS_NONE. */
  guint32 line : 31;          /* In RsCallGraph.lines. */
  guint32 stays_in_cycle : 1; /* It calls another function of its own cycle. */
} RsCostSite;

/* A site as the file gives it. */
typedef struct
{
  RsFuncIndex func;
  guint32 line_number;
  RsFuncIndex callee;
} RsCostKey;

/* Sites that have the same line share their frames and stacks. */
typedef struct
{
  RsFuncIndex func;
  guint32 number : 31;
  guint32 has_one_path : 1; /* As its function. */
  RsFrameIndex frames[2];   /* Exact and inferred, or RS_NONE until needed. */
  RsStackIndex newest;      /* The last stack that ended in one of them, or RS_NONE; and its caller. */
  RsStackIndex newest_caller;
} RsCostLine;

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
rs_call_shares_reserve (RsCallShares *self, guint32 n_more)
{
  if (G_UNLIKELY (self->capacity - self->length < n_more))
    {
      self->capacity = MAX (self->capacity * 2, self->length + n_more);
      self->items = g_renew (RsCallShare, self->items, self->capacity);
    }
}

static inline void
rs_call_shares_add (RsCallShares *self, RsCallShare share)
{
  rs_call_shares_reserve (self, 1);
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
  RsCallShares arrivals; /* The pieces of the current weight that wait to enter it. See RsCallGraph.rooms. */
  double arrived;

  RsCallRun outgoing; /* Its own lines first, beginning with one without a number. */
  RsCallRun incoming;
  guint32 place; /* Among the members. */
  guint32 cycle; /* A function that is in no cycle is one by itself. */
  guint8 is_in_cycle;
  guint8 is_not_recursive;
  guint8 has_one_path; /* From the roots, so that what it calls there is exact. */

  double n_outside_calls;
  double stated_total; /* Or 0. */
} RsCallGraphNode;

/* Tables of one column, which get huge pages and grow without a copy. */
#define RS_CALL_TABLE(Type)                                                                                  \
  struct                                                                                                     \
  {                                                                                                          \
    RsRows rows;                                                                                             \
    __typeof__ (Type) *items;                                                                                \
  }

#define RS_CALL_GRAPH_RECENT_KEYS (1 << 15)

struct RsCallGraph
{
  RsBuilder *builder;
  guint n_weights;
  RS_CALL_TABLE (RsCallGraphNode) nodes; /* Per function. */

  /* While the file is read. */
  RS_CALL_TABLE (RsCostKey) keys;
  RS_CALL_TABLE (double) key_costs; /* For each key its weights, and then its calls. */
  /* By hash. A key may be there twice, so it is enough to know the recent ones, which stay in the CPU's
   * cache. */
  RsRowSlot recent_keys[RS_CALL_GRAPH_RECENT_KEYS];
  gboolean expects_no_repeats;

  RsCostSite *sites;
  guint32 n_sites;
  double *costs; /* As key_costs, for each site. */
  RS_CALL_TABLE (RsCostLine) lines;
  guint32 *incoming; /* Sites. */
  RsFuncIndex *members;
  GArray *cycles; /* RsCallRun of members, callees first. */
  RsIdMap edges;  /* The pairs of caller and callee within cycles. */

  RsThread *thread;
  RsCategoryIndex categories[2];
  RsFrameIndex recursion_frame;
  GArray *exact_callers; /* guint32: a bit for each stack, set if it ends in a function with one path. */
  GPtrArray *rooms;      /* Owns the memory of all arrivals. */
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
  return &self->sites[site];
}

static inline RsCallGraphNode *
rs_call_graph_get_node (const RsCallGraph *self, RsFuncIndex func)
{
  return &self->nodes.items[func];
}

static inline RsFuncIndex
rs_call_graph_get_site_func (const RsCallGraph *self, guint32 site)
{
  return self->lines.items[self->sites[site].line].func;
}

/* In the current weight, as the file gives it. */
static inline double
rs_call_graph_get_cost (const RsCallGraph *self, guint32 site)
{
  return self->costs[(gsize) site * (self->n_weights + 1) + self->weight];
}

/* The order of calls is not that of memory, so on a large graph nearly every step would miss the cache. What
 * a function needs is fetched in three stages, each of which reads what the one before it fetched. */
#define RS_CALL_GRAPH_STAGE_DISTANCE 4

/* The member that many stages after @place, or the one at @place if there is none. @direction is 1 or -1. */
static inline const RsCallGraphNode *
rs_call_graph_peek_member (const RsCallGraph *self, guint32 place, int direction, int n_stages)
{
  guint32 ahead = place + direction * n_stages * RS_CALL_GRAPH_STAGE_DISTANCE;

  return rs_call_graph_get_node (self, self->members[ahead < self->nodes.rows.length ? ahead : place]);
}

/* A long run needs no more than this: the processor notices that it is read in order. */
G_ALWAYS_INLINE static inline void
rs_prefetch_ends (const void *start, const void *end)
{
  __builtin_prefetch (start);
  __builtin_prefetch (end);
}

/* ---- rs-call-balance.c ---- */

/* The flows into a function and out of it, perhaps only those that cross the bounds of its cycle. */
double rs_call_graph_sum_entries (const RsCallGraph *self, const RsCallGraphNode *node,
                                  gboolean from_outside_only);
double rs_call_graph_sum_exits (const RsCallGraph *self, const RsCallGraphNode *node,
                                gboolean to_outside_only);
/* As the file states it, or else its own cost and that of its calls. */
double rs_call_graph_get_total (const RsCallGraph *self, const RsCallGraphNode *node);
/* Sends off the cost that no call explains, and returns its sum: the whole of the current weight. */
double rs_call_graph_balance (RsCallGraph *self);

/* ---- rs-call-unfolding.c ---- */

/* Gives each function room for the arrivals that it can expect. */
void rs_call_graph_reserve_arrivals (RsCallGraph *self);
/* Follows the current weight. It stops early if steps_left runs out. */
void rs_call_graph_unfold (RsCallGraph *self);
/* The site's function, called by @caller. */
RsStackIndex rs_call_graph_extend (RsCallGraph *self, RsStackIndex caller, guint32 site);
void rs_call_graph_send (RsCallGraph *self, RsFuncIndex callee, RsStackIndex caller, double amount);
/* Divides the function's arrivals among the targets, which have the same sum, into shares. */
void rs_call_graph_divide (RsCallGraph *self, RsCallGraphNode *node);

/* ---- rs-call-cycles.c ---- */

/* Fills members and cycles, and each node's cycle. */
void rs_call_graph_find_cycles (RsCallGraph *self);
/* Leads what has arrived in a cycle through it, until each member has what it spends or passes out. */
void rs_call_graph_unfold_cycle (RsCallGraph *graph, RsCallRun run);

G_END_DECLS
