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

double
rs_call_graph_sum_entries (const RsCallGraph *self, const RsCallGraphNode *node, gboolean from_outside_only)
{
  double sum = 0;

  for (guint32 i = node->incoming.first; i < node->incoming.end; i++)
    if (!from_outside_only || !rs_call_graph_stays_in_cycle (self, self->incoming[i]))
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
        if (!rs_call_graph_stays_in_cycle (self, self->incoming[i]))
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
    if (!to_outside_only || !rs_call_graph_stays_in_cycle (self, self->outgoing[i]))
      sum += self->flows[self->outgoing[i]];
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

  g_array_append_vals (self->pieces, &(RsCallPiece){ amount, caller, node->arrivals }, 1);
  node->arrivals = self->pieces->len - 1;
  node->arrived += amount;
}

void
rs_call_graph_collect (RsCallGraph *self, RsFuncIndex func)
{
  RsCallGraphNode *node = rs_call_graph_get_node (self, func);

  g_array_set_size (self->sources, 0);
  while (node->arrivals != RS_NONE)
    {
      const RsCallPiece *piece = &g_array_index (self->pieces, RsCallPiece, node->arrivals);

      g_array_append_vals (self->sources, &(RsCallShare){ piece->amount, .stack = piece->stack }, 1);
      node->arrivals = piece->next;
    }
  node->arrived = 0;
}

RsStackIndex
rs_call_graph_extend (RsCallGraph *self, RsStackIndex caller, guint32 site_index)
{
  const RsProfile *profile = rs_builder_peek (self->builder);
  RsCostSite *site = rs_call_graph_get_site (self, site_index);
  RsFuncIndex caller_func;
  gboolean inferred;
  guint32 *stack;

  self->steps_left--;
  if (site->newest != RS_NONE && profile->stacks.prefix[site->newest] == caller)
    return site->newest;
  caller_func = caller != RS_NONE ? rs_profile_get_stack_func (profile, caller) : RS_NONE;
  inferred =
      caller != RS_NONE
      && (caller_func >= self->nodes->len || !rs_call_graph_get_node (self, caller_func)->has_one_path);
  if (site->frames[inferred] == RS_NONE)
    {
      RsFrame frame = RS_FRAME_INIT (site->func);

      frame.line = site->line;
      frame.category = self->categories[inferred];
      site->frames[inferred] = rs_builder_add_frame (self->builder, &frame);
    }
  /* Most stacks end in a line, and nothing grows from those, so a repeat is cheaper than looking for it. */
  if (site->callee == RS_NONE)
    return site->newest = rs_builder_add_stack (self->builder, caller, site->frames[inferred]);
  stack = rs_id_map_ensure (&self->stack_ids, site_index, caller);
  if (*stack == RS_NONE)
    *stack = rs_builder_add_stack (self->builder, caller, site->frames[inferred]);
  return site->newest = *stack;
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
    g_array_append_vals (self->shares, &(RsCallShare){ amount, target->site, source->stack }, 1);
}

/* @sources are in rising order. */
static void
divide_in_proportion (RsCallGraph *self, RsCallShare *sources, guint n_sources)
{
  g_autofree RsCallShare *before = g_memdup2 (sources, n_sources * sizeof *sources);
  double whole = 0;

  for (guint i = 0; i < n_sources; i++)
    whole += sources[i].amount;
  for (guint j = 0; j < self->targets->len; j++)
    {
      RsCallShare *target = &g_array_index (self->targets, RsCallShare, j);
      double part = target->amount / whole;

      for (guint i = n_sources; i-- > 0 && before[i].amount * part >= self->least_share;)
        move (self, &sources[i], target,
              MIN (floor (before[i].amount * part), MIN (sources[i].amount, target->amount)));
    }
}

void
rs_call_graph_divide (RsCallGraph *self)
{
  RsCallShare *sources = (RsCallShare *) self->sources->data, *targets = (RsCallShare *) self->targets->data;
  guint n_sources = self->sources->len;

  g_array_set_size (self->shares, 0);
  if (n_sources > 1 && self->targets->len > 1)
    {
      qsort (sources, n_sources, sizeof *sources, compare_amounts);
      if (sources[n_sources - 1].amount >= self->least_share)
        divide_in_proportion (self, sources, n_sources);
    }
  /* The thinnest pieces meet the function's own lines first, and so end here. */
  for (guint i = 0, j = 0; i < n_sources && j < self->targets->len;)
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
  const RsCallGraphNode *node = rs_call_graph_get_node (self, func);

  if (node->arrivals == RS_NONE)
    return;
  rs_call_graph_collect (self, func);
  g_array_set_size (self->targets, 0);
  for (const guint32 *site = self->outgoing + node->outgoing.first;
       site < self->outgoing + node->outgoing.end; site++)
    if (self->flows[*site] > 0 && !rs_call_graph_stays_in_cycle (self, *site))
      g_array_append_vals (self->targets, &(RsCallShare){ self->flows[*site], *site }, 1);
  rs_call_graph_divide (self);
  for (guint i = 0; i < self->shares->len; i++)
    {
      RsCallShare share = g_array_index (self->shares, RsCallShare, i);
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

  g_array_set_size (self->pieces, 0);
  for (RsFuncIndex func = 0; func < self->nodes->len; func++)
    {
      rs_call_graph_get_node (self, func)->arrivals = RS_NONE;
      rs_call_graph_get_node (self, func)->arrived = 0;
    }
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
