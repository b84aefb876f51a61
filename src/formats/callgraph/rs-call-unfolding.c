/* Turns one weight of a call graph into stacks. Costs are whole numbers and stay so, which keeps sums exact.
 */
#include "formats/callgraph/rs-call-graph-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/io/rs-import.h"
#include "model/base/rs-sparse.h"
#include "model/markers/rs-marker.h"

/* A graph has exponentially many paths. Those under this part of the whole are too thin to see, and their
 * cost goes to as few of them as will hold it. */
#define LEAST_SHARE 5e-5
#define NOTABLE_SHARE 0.005

/* ---- Pieces ---- */

/* Each call brings a piece, and some bring more. */
static guint32
guess_arrivals (const RsCallGraphNode *node)
{
  return (node->incoming.end - node->incoming.first) * 3 / 2 + 1;
}

void
rs_call_graph_reserve_arrivals (RsCallGraph *self)
{
  gsize n_pieces = 0;
  RsCallShare *room;

  for (RsFuncIndex func = 0; func < self->nodes.rows.length; func++)
    n_pieces += guess_arrivals (rs_call_graph_get_node (self, func));
  room = rs_dense_new (RsCallShare, n_pieces);
  g_ptr_array_add (self->rooms, room);
  for (RsFuncIndex func = 0; func < self->nodes.rows.length; func++)
    {
      RsCallGraphNode *node = rs_call_graph_get_node (self, func);

      node->arrivals = (RsCallShares){ room, .capacity = guess_arrivals (node) };
      room += node->arrivals.capacity;
    }
}

static void
grow_arrivals (RsCallGraph *self, RsCallShares *arrivals)
{
  RsCallShare *room = g_new (RsCallShare, arrivals->capacity *= 2);

  arrivals->items = memcpy (room, arrivals->items, arrivals->length * sizeof *room);
  g_ptr_array_add (self->rooms, room);
}

void
rs_call_graph_send (RsCallGraph *self, RsFuncIndex callee, RsStackIndex caller, double amount)
{
  RsCallGraphNode *node = rs_call_graph_get_node (self, callee);

  if (G_UNLIKELY (node->arrivals.length == node->arrivals.capacity))
    grow_arrivals (self, &node->arrivals);
  node->arrivals.items[node->arrivals.length++] = (RsCallShare){ amount, .stack = caller };
  node->arrived += amount;
}

static inline gboolean
is_exact_caller (const RsCallGraph *self, RsStackIndex stack)
{
  return stack / 32 < self->exact_callers->len
         && g_array_index (self->exact_callers, guint32, stack / 32) & 1U << stack % 32;
}

static RsFrameIndex
add_frame (RsCallGraph *self, const RsCostLine *line, gboolean inferred)
{
  RsFrame frame = RS_FRAME_INIT (line->func);

  frame.line = line->number;
  frame.category = self->categories[inferred];
  return rs_builder_add_frame (self->builder, &frame);
}

RsStackIndex
rs_call_graph_extend (RsCallGraph *self, RsStackIndex caller, guint32 site)
{
  RsCostLine *line = &self->lines.items[rs_call_graph_get_site (self, site)->line];
  gboolean inferred;

  self->steps_left--;
  /* A stack that is there twice does no harm, and costs less than looking for it would. */
  if (line->newest != RS_NONE && line->newest_caller == caller)
    return line->newest;
  inferred = caller != RS_NONE && !is_exact_caller (self, caller);
  if (line->frames[inferred] == RS_NONE)
    line->frames[inferred] = add_frame (self, line, inferred);
  line->newest = rs_builder_add_stack (self->builder, caller, line->frames[inferred]);
  line->newest_caller = caller;
  if (line->has_one_path)
    *rs_import_get_cell (self->exact_callers, line->newest / 32) |= 1U << line->newest % 32;
  return line->newest;
}

static int
compare_amounts (const void *a, const void *b)
{
  return RS_COMPARE (((const RsCallShare *) a)->amount, ((const RsCallShare *) b)->amount);
}

static inline void
move (RsCallGraph *self, RsCallShare *source, RsCallShare *target, double amount)
{
  source->amount -= amount;
  target->amount -= amount;
  if (amount > 0)
    rs_call_shares_add (&self->shares, (RsCallShare){ amount, target->site, source->stack });
}

/* Returns how many are below @limit. */
static guint
put_thin_first (RsCallShare *sources, guint n_sources, double limit)
{
  guint n_thin = 0;

  for (guint i = 0; i < n_sources; i++)
    {
      RsCallShare source = sources[i];
      guint is_thin = source.amount < limit, place = i - (i - n_thin) * is_thin;

      n_thin += is_thin;
      sources[i] = sources[place];
      sources[place] = source;
    }
  return n_thin;
}

/* Nearly as good as sorting, for much less. */
static void
sort_roughly (RsCallShare *sources, guint n_sources)
{
  double sum = 0;

  for (guint i = 0; i < n_sources; i++)
    sum += sources[i].amount;
  if (n_sources > 1)
    put_thin_first (sources, n_sources, sum / n_sources);
}

/* @sources are in rising order, and part of @whole. */
static void
divide_in_proportion (RsCallGraph *self, RsCallShare *sources, guint n_sources, double whole)
{
  g_autofree RsCallShare *before = g_memdup2 (sources, n_sources * sizeof *sources);

  for (guint j = 0; j < self->targets.length; j++)
    {
      RsCallShare *target = &self->targets.items[j];
      double part = target->amount / whole;

      for (guint i = n_sources; i-- > 0 && before[i].amount * part >= self->least_share;)
        move (self, &sources[i], target,
              MIN (floor (before[i].amount * part), MIN (sources[i].amount, target->amount)));
    }
}

/* Fills each target in turn from each source in turn. Which of the two runs out first is as good as random,
 * so nothing branches on it. */
static void
divide_in_order (RsCallGraph *self, RsCallShare *source, guint n_sources)
{
  RsCallShare *target = self->targets.items, *share;
  const RsCallShare *sources_end = source + n_sources, *targets_end = target + self->targets.length;

  rs_call_shares_reserve (&self->shares, n_sources + self->targets.length);
  for (share = self->shares.items + self->shares.length; source < sources_end && target < targets_end;)
    {
      double has = source->amount, wants = target->amount, amount = MIN (has, wants);

      *share = (RsCallShare){ amount, target->site, source->stack };
      share += amount > 0;
      source->amount = has - amount;
      target->amount = wants - amount;
      source += !(has > wants);
      target += !(wants > has);
    }
  self->shares.length = share - self->shares.items;
}

void
rs_call_graph_divide (RsCallGraph *self, RsCallGraphNode *node)
{
  RsCallShare *sources = node->arrivals.items;
  guint n_sources = node->arrivals.length, n_thin = n_sources;

  self->shares.length = node->arrivals.length = 0;
  if (n_sources > 1 && self->targets.length > 1 && node->arrived >= self->least_share)
    n_thin = put_thin_first (sources, n_sources, self->least_share);
  if (n_thin < n_sources)
    {
      qsort (sources + n_thin, n_sources - n_thin, sizeof *sources, compare_amounts);
      divide_in_proportion (self, sources + n_thin, n_sources - n_thin, node->arrived);
    }
  node->arrived = 0;
  /* The thinnest pieces meet the function's own lines first, and so end here. */
  sort_roughly (sources, n_thin);
  if (n_sources > 0 && self->targets.length > 0)
    divide_in_order (self, sources, n_sources);
}

static void
spend (RsCallGraph *self, RsStackIndex stack, double amount)
{
  rs_thread_add_amount (self->thread, &(RsAmount){ .stack = stack, .weight = self->weight, .value = amount });
}

static void
pass_on (RsCallGraph *self, RsFuncIndex func)
{
  RsCallGraphNode *node = rs_call_graph_get_node (self, func);

  if (node->arrivals.length == 0)
    return;
  self->targets.length = 0;
  for (guint32 site = node->outgoing.first; site < node->outgoing.end; site++)
    if (self->flows[site] > 0 && !rs_call_graph_get_site (self, site)->stays_in_cycle)
      {
        RsFuncIndex callee = rs_call_graph_get_site (self, site)->callee;
        const RsCallShares *next =
            &rs_call_graph_get_node (self, callee != RS_NONE ? callee : func)->arrivals;

        rs_call_shares_add (&self->targets, (RsCallShare){ self->flows[site], site });
        __builtin_prefetch (next->items + next->length);
      }
  rs_call_graph_divide (self, node);
  for (guint i = 0; i < self->shares.length; i++)
    {
      RsCallShare share = self->shares.items[i];
      RsStackIndex stack = rs_call_graph_extend (self, share.stack, share.site);
      RsFuncIndex callee = rs_call_graph_get_site (self, share.site)->callee;

      if (callee != RS_NONE)
        rs_call_graph_send (self, callee, stack, share.amount);
      else
        spend (self, stack, share.amount);
    }
}

/* ---- The whole graph ---- */

G_ALWAYS_INLINE static inline void
prefetch_for_passing_on (const RsCallGraph *self, guint32 place)
{
  const RsCallGraphNode *node = rs_call_graph_peek_member (self, place, -1, 3);

  rs_prefetch_ends (node, &node->is_in_cycle);
  node = rs_call_graph_peek_member (self, place, -1, 2);
  rs_prefetch_ends (&self->flows[node->outgoing.first], &self->flows[node->outgoing.end]);
  rs_prefetch_ends (&self->sites[node->outgoing.first], &self->sites[node->outgoing.end]);
  node = rs_call_graph_peek_member (self, place, -1, 1);
  for (guint32 i = 0; i < node->arrivals.length; i += 4)
    __builtin_prefetch (&node->arrivals.items[i]);
  for (const RsCostSite *site = &self->sites[node->outgoing.first]; site < &self->sites[node->outgoing.end];
       site++)
    {
      __builtin_prefetch (&self->lines.items[site->line]);
      __builtin_prefetch (site->callee != RS_NONE ? rs_call_graph_get_node (self, site->callee) : node);
    }
}

void
rs_call_graph_unfold (RsCallGraph *self)
{
  const RsCallRun *cycles = (const RsCallRun *) self->cycles->data;
  double whole;

  for (guint32 site = 0; site < self->n_sites; site++)
    {
      double cost = rs_call_graph_get_cost (self, site);

      self->flows[site] = MAX (cost, 0);
      /* Memory that was given back cannot flow down from a caller. */
      if (cost < 0 && rs_call_graph_get_site (self, site)->callee == RS_NONE)
        spend (self, rs_call_graph_extend (self, RS_NONE, site), cost);
    }
  whole = rs_call_graph_balance (self);
  self->least_share = MAX (whole * LEAST_SHARE, 1);
  /* cProfile, for one, keeps only one of the functions that have the same file, line and name. */
  if (self->weight == 0 && self->unexplained > whole * NOTABLE_SHARE)
    rs_builder_add_warning (self->builder,
                            N_ ("The file’s calls cost more than the functions that they call. The "
                                "totals shown add up the functions, and are lower than the file’s."));

  for (guint i = self->cycles->len; i-- > 0;)
    {
      prefetch_for_passing_on (self, cycles[i].first);
      if (cycles[i].end - cycles[i].first > 1)
        rs_call_graph_unfold_cycle (self, cycles[i]);
      for (guint32 member = cycles[i].first; member < cycles[i].end && self->steps_left >= 0; member++)
        pass_on (self, self->members[member]);
    }
}
