/* Makes the flows of one weight agree, so that what enters each function is what leaves it. */
#include "formats/callgraph/rs-call-graph-private.h"

#include <math.h>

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

G_ALWAYS_INLINE static inline void
prefetch_for_balance (const RsCallGraph *self, guint32 place)
{
  const RsCallGraphNode *node = rs_call_graph_peek_member (self, place, 1, 3);

  rs_prefetch_ends (node, &node->stated_total);
  node = rs_call_graph_peek_member (self, place, 1, 2);
  rs_prefetch_ends (&self->flows[node->outgoing.first], &self->flows[node->outgoing.end]);
  if (node->incoming.first < node->incoming.end)
    rs_prefetch_ends (&self->incoming[node->incoming.first], &self->incoming[node->incoming.end]);
  node = rs_call_graph_peek_member (self, place, 1, 1);
  for (guint32 i = node->incoming.first; i < node->incoming.end; i++)
    __builtin_prefetch (&self->flows[self->incoming[i]]);
}

double
rs_call_graph_balance (RsCallGraph *self)
{
  double whole = 0;

  for (guint i = 0; i < self->cycles->len; i++)
    {
      RsCallRun members = g_array_index (self->cycles, RsCallRun, i);

      prefetch_for_balance (self, members.first);
      whole += balance (self, members);
    }
  return whole;
}
