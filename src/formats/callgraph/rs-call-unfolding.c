/* Turns one weight of a call graph into stacks. Costs are whole numbers and stay so, which keeps sums exact.
 */
#include "formats/callgraph/rs-call-graph-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "model/markers/rs-marker.h"

/* A graph has exponentially many paths. Those under this part of the whole are too thin to see, and their
 * cost goes to as few of them as will hold it. */
#define LEAST_SHARE 5e-5
#define NOTABLE_SHARE 0.005

/* ---- Making the costs agree ---- */

static inline gboolean
comes_from_outside (const RsCallGraph *self, const RsCallGraphNode *node, guint32 call)
{
  return !node->is_in_cycle || !rs_call_graph_get_site (self, self->incoming[call])->stays_in_cycle;
}

double
rs_call_graph_sum_entries (const RsCallGraph *self, const RsCallGraphNode *node, gboolean from_outside_only)
{
  double sum = 0;

  for (guint32 i = node->incoming.first; i < node->incoming.end; i++)
    if (!from_outside_only || comes_from_outside (self, node, i))
      sum += self->flows[self->incoming[i]];
  return sum;
}

/* Returns the new sum. Rounding the running sum loses nothing at the end. */
static double
scale_entries (RsCallGraph *self, RsCallRun members, double wanted, double whole)
{
  double sum = 0, given = 0;

  for (guint32 member = members.first; member < members.end; member++)
    {
      const RsCallGraphNode *node = rs_call_graph_get_node (self, self->members[member]);

      for (guint32 i = node->incoming.first; i < node->incoming.end; i++)
        if (comes_from_outside (self, node, i))
          {
            double *flow = &self->flows[self->incoming[i]];

            sum += *flow;
            *flow = round (wanted * (sum / whole)) - given;
            given += *flow;
          }
    }
  return given;
}

double
rs_call_graph_sum_exits (const RsCallGraph *self, const RsCallGraphNode *node, gboolean to_outside_only)
{
  double sum = 0;

  for (guint32 i = node->outgoing.first; i < node->outgoing.end; i++)
    if (!to_outside_only || !node->is_in_cycle || !rs_call_graph_get_site (self, i)->stays_in_cycle)
      sum += self->flows[i];
  return sum;
}

double
rs_call_graph_get_total (const RsCallGraph *self, const RsCallGraphNode *node)
{
  return self->weight == 0 && node->stated_total > 0 ? node->stated_total
                                                     : rs_call_graph_sum_exits (self, node, FALSE);
}

/* Returns what is left of @amount. */
static double
start_stacks (RsCallGraph *self, RsFuncIndex func, double amount, gboolean may_displace_cycle)
{
  const RsCallGraphNode *node = rs_call_graph_get_node (self, func);
  double room = rs_call_graph_get_total (self, node) - node->arrived
                - rs_call_graph_sum_entries (self, node, may_displace_cycle);

  if (room <= 0 || amount <= 0)
    return amount;
  rs_call_graph_send (self, func, RS_NONE, MIN (room, amount));
  return amount - MIN (room, amount);
}

/* Stacks start in the members of a cycle whose totals their callers do not explain. Calls within the cycle
 * may count the same cost twice, so where that is not enough, only the callers outside count. */
static void
start_in_cycle (RsCallGraph *self, RsCallRun members, double amount)
{
  RsFuncIndex root = self->members[members.first];
  double most = -INFINITY;

  for (guint32 i = members.first; i < members.end; i++)
    {
      const RsCallGraphNode *node = rs_call_graph_get_node (self, self->members[i]);
      double unexplained =
          rs_call_graph_get_total (self, node) - rs_call_graph_sum_entries (self, node, FALSE);

      root = unexplained > most ? self->members[i] : root;
      most = MAX (most, unexplained);
    }
  amount = start_stacks (self, root, amount, FALSE);
  for (guint32 i = members.first; i < members.end; i++)
    amount = start_stacks (self, self->members[i], amount, FALSE);
  amount = start_stacks (self, root, amount, TRUE);
  for (guint32 i = members.first; i < members.end; i++)
    amount = start_stacks (self, self->members[i], amount, TRUE);
  if (amount > 0)
    rs_call_graph_send (self, root, RS_NONE, amount);
}

/* Files are not always consistent, and own costs come first: calls that cost more than their callee did are
 * cut down, and what no call explains starts a stack. A call has only a count of calls, not of all that lie
 * below it, so for that weight it gets its part of them. Returns what starts here. */
static double
balance (RsCallGraph *self, RsCallRun members)
{
  gboolean is_calls = self->weight == self->n_weights;
  double needed = 0, entering = 0, n_outside_calls = 0;

  for (guint32 i = members.first; i < members.end; i++)
    {
      const RsCallGraphNode *node = rs_call_graph_get_node (self, self->members[i]);

      needed += rs_call_graph_sum_exits (self, node, TRUE);
      entering += rs_call_graph_sum_entries (self, node, TRUE);
      n_outside_calls += node->n_outside_calls;
    }
  if (entering > needed && self->weight == 0)
    self->unexplained += entering - needed;
  if (entering > needed || (is_calls && entering > 0))
    entering = scale_entries (self, members, needed, entering + (is_calls ? n_outside_calls : 0));
  if (needed > entering && members.end - members.first > 1)
    start_in_cycle (self, members, needed - entering);
  else if (needed > entering)
    rs_call_graph_send (self, self->members[members.first], RS_NONE, needed - entering);
  return needed - entering;
}

/* ---- Pieces ---- */

void
rs_call_graph_send (RsCallGraph *self, RsFuncIndex callee, RsStackIndex caller, double amount)
{
  RsCallGraphNode *node = rs_call_graph_get_node (self, callee);

  rs_call_shares_add (&node->arrivals, (RsCallShare){ amount, .stack = caller });
  node->arrived += amount;
}

RsStackIndex
rs_call_graph_extend (RsCallGraph *self, RsStackIndex caller, guint32 site_index)
{
  RsCostSite *site = rs_call_graph_get_site (self, site_index);
  const RsCallGraphNode *node = rs_call_graph_get_node (self, site->func);
  RsFrameIndex *index;
  gboolean inferred;

  self->steps_left--;
  /* A stack that is there twice does no harm, and costs less than looking for it would. */
  if (site->newest != RS_NONE && site->newest_caller == caller)
    return site->newest;
  inferred = caller != RS_NONE && rs_id_map_get (&self->exact_callers, 0, caller) == RS_NONE;
  /* The sites without a line share the frames of the first. */
  index = &(site->line != 0 ? site : rs_call_graph_get_site (self, node->outgoing.first))->frames[inferred];
  if (*index == RS_NONE)
    {
      RsFrame frame = RS_FRAME_INIT (site->func);

      frame.line = site->line;
      frame.category = self->categories[inferred];
      *index = rs_builder_add_frame (self->builder, &frame);
    }
  site->newest = rs_builder_add_stack (self->builder, caller, *index);
  site->newest_caller = caller;
  if (site->callee != RS_NONE && node->has_one_path)
    rs_id_map_set (&self->exact_callers, 0, site->newest, 0);
  return site->newest;
}

static int
compare_amounts (const void *a, const void *b)
{
  return RS_COMPARE (((const RsCallShare *) a)->amount, ((const RsCallShare *) b)->amount);
}

static void
move (RsCallGraph *self, RsCallShare *source, RsCallShare *target, double amount)
{
  source->amount -= amount;
  target->amount -= amount;
  if (amount > 0)
    rs_call_shares_add (&self->shares, (RsCallShare){ amount, target->site, source->stack });
}

/* Nearly as good as sorting, for much less. */
static void
put_thin_first (RsCallShare *sources, guint n_sources, double mean)
{
  for (guint i = 0, n_thin = 0; i < n_sources; i++)
    if (sources[i].amount < mean)
      {
        RsCallShare thin = sources[i];

        sources[i] = sources[n_thin];
        sources[n_thin++] = thin;
      }
}

/* @sources are in rising order. */
static void
divide_in_proportion (RsCallGraph *self, RsCallShare *sources, guint n_sources)
{
  g_autofree RsCallShare *before = g_memdup2 (sources, n_sources * sizeof *sources);
  double whole = 0;

  for (guint i = 0; i < n_sources; i++)
    whole += sources[i].amount;
  for (guint j = 0; j < self->targets.length; j++)
    {
      RsCallShare *target = &self->targets.items[j];
      double part = target->amount / whole;

      for (guint i = n_sources; i-- > 0 && before[i].amount * part >= self->least_share;)
        move (self, &sources[i], target,
              MIN (floor (before[i].amount * part), MIN (sources[i].amount, target->amount)));
    }
}

void
rs_call_graph_divide (RsCallGraph *self, RsCallGraphNode *node)
{
  RsCallShare *sources = node->arrivals.items, *targets = self->targets.items;
  guint n_sources = node->arrivals.length;

  self->shares.length = node->arrivals.length = 0;
  if (n_sources > 1 && self->targets.length > 1 && node->arrived >= self->least_share)
    {
      qsort (sources, n_sources, sizeof *sources, compare_amounts);
      divide_in_proportion (self, sources, n_sources);
    }
  else
    put_thin_first (sources, n_sources, node->arrived / MAX (n_sources, 1));
  node->arrived = 0;
  /* The thinnest pieces meet the function's own lines first, and so end here. */
  for (guint i = 0, j = 0; i < n_sources && j < self->targets.length;)
    {
      move (self, &sources[i], &targets[j], MIN (sources[i].amount, targets[j].amount));
      i += sources[i].amount <= 0;
      j += targets[j].amount <= 0;
    }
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

        rs_call_shares_add (&self->targets, (RsCallShare){ self->flows[site], site });
        __builtin_prefetch (&rs_call_graph_get_node (self, callee != RS_NONE ? callee : func)->arrivals);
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

void
rs_call_graph_unfold (RsCallGraph *self)
{
  const RsCallRun *cycles = (const RsCallRun *) self->cycles->data;
  double whole = 0;

  for (guint32 site = 0; site < self->sites->len; site++)
    {
      double cost = rs_call_graph_get_cost (self, site);

      self->flows[site] = MAX (cost, 0);
      /* Memory that was given back cannot flow down from a caller. */
      if (cost < 0 && rs_call_graph_get_site (self, site)->callee == RS_NONE)
        spend (self, rs_call_graph_extend (self, RS_NONE, site), cost);
    }
  for (guint i = 0; i < self->cycles->len; i++)
    whole += balance (self, cycles[i]);
  self->least_share = MAX (whole * LEAST_SHARE, 1);
  /* cProfile, for one, keeps only one of the functions that have the same file, line and name. */
  if (self->weight == 0 && self->unexplained > whole * NOTABLE_SHARE)
    rs_builder_add_warning (self->builder,
                            N_ ("The file’s calls cost more than the functions that they call. The "
                                "totals shown add up the functions, and are lower than the file’s."));

  for (guint i = self->cycles->len; i-- > 0;)
    {
      if (cycles[i].end - cycles[i].first > 1)
        rs_call_graph_unfold_cycle (self, cycles[i]);
      for (guint32 member = cycles[i].first; member < cycles[i].end && self->steps_left >= 0; member++)
        pass_on (self, self->members[member]);
    }
}
