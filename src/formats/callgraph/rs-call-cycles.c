/* Functions that call each other in a cycle, as every Python program's do through its imports.
 *
 * Each member takes one turn, in which it gets onto the stacks of just its total. So the totals are exact
 * whatever the order. A member takes its turn when its callers have had theirs, as far as a cycle allows, and
 * most of its cost then comes down its real calls. The rest comes from the calls that lead back, or from cost
 * that has reached the function which will spend it. Where no real call joins two frames, RECURSION_LABEL
 * stands between them. */
#include "formats/callgraph/rs-call-graph-private.h"

#include "model/base/rs-sparse.h"
#include "model/markers/rs-marker.h"

#define RECURSION_LABEL "[recursion]"

/* ---- Finding them, by Tarjan's algorithm ---- */

typedef struct
{
  guint32 number;  /* From 1, in the order of visits. */
  guint32 lowest;  /* The lowest number that it leads back to; RS_NONE once it has a cycle. */
  RsCallRun sites; /* Those that are yet to be followed. */
  RsFuncIndex caller;
  RsFuncIndex below; /* Among those that have no cycle yet. */
} Visit;

static void
close_cycle (RsCallGraph *self, Visit *visits, RsFuncIndex head, RsFuncIndex *top)
{
  guint32 first =
      self->cycles->len > 0 ? g_array_index (self->cycles, RsCallRun, self->cycles->len - 1).end : 0;
  RsCallRun run = { first, first };

  for (RsFuncIndex member = RS_NONE; member != head; *top = visits[member].below)
    {
      member = self->members[run.end++] = *top;
      visits[member].lowest = RS_NONE;
      rs_call_graph_get_node (self, member)->cycle = self->cycles->len;
    }
  g_array_append_val (self->cycles, run);
}

static void
visit_from (RsCallGraph *self, Visit *visits, RsFuncIndex func, guint32 *n_visited)
{
  RsFuncIndex top = RS_NONE, caller = RS_NONE;

  while (func != RS_NONE)
    {
      Visit *visit = &visits[func];
      RsFuncIndex callee;

      if (visit->number == 0)
        {
          ++*n_visited;
          *visit = (Visit){ *n_visited, *n_visited, visit->sites, caller, top };
          top = func;
          for (guint32 site = visit->sites.first; site < visit->sites.end; site++)
            __builtin_prefetch (
                &visits[self->sites[site].callee != RS_NONE ? self->sites[site].callee : func]);
        }
      if (visit->sites.first == visit->sites.end)
        {
          if (visit->lowest == visit->number)
            close_cycle (self, visits, func, &top);
          func = visit->caller;
          continue;
        }
      callee = rs_call_graph_get_site (self, visit->sites.first)->callee;
      if (callee != RS_NONE && visits[callee].number == 0)
        {
          caller = func;
          func = callee;
          continue;
        }
      if (callee != RS_NONE)
        visit->lowest = MIN (visit->lowest, visits[callee].lowest);
      visit->sites.first++;
    }
}

static void
note_calls_within (RsCallGraph *self, RsFuncIndex func)
{
  RsCallGraphNode *node = rs_call_graph_get_node (self, func);
  RsCallRun members = g_array_index (self->cycles, RsCallRun, node->cycle);

  node->is_in_cycle = members.end - members.first > 1;
  for (guint32 i = node->outgoing.first; i < node->outgoing.end && node->is_in_cycle; i++)
    {
      RsCostSite *site = rs_call_graph_get_site (self, i);

      site->stays_in_cycle =
          site->callee != RS_NONE && rs_call_graph_get_node (self, site->callee)->cycle == node->cycle;
      if (site->stays_in_cycle)
        rs_id_map_set (&self->edges, func, site->callee, i);
    }
}

void
rs_call_graph_find_cycles (RsCallGraph *self)
{
  g_autofree Visit *visits = rs_dense_new (Visit, self->nodes.rows.length);
  guint32 n_visited = 0;

  for (RsFuncIndex func = 0; func < self->nodes.rows.length; func++)
    visits[func] = (Visit){ .sites = rs_call_graph_get_node (self, func)->outgoing };
  self->members = g_new (RsFuncIndex, self->nodes.rows.length);
  for (RsFuncIndex func = 0; func < self->nodes.rows.length; func++)
    if (visits[func].number == 0)
      visit_from (self, visits, func, &n_visited);
  for (guint32 i = 0; i < self->nodes.rows.length; i++)
    rs_call_graph_get_node (self, self->members[i])->place = i;
  for (RsFuncIndex func = 0; func < self->nodes.rows.length; func++)
    note_calls_within (self, func);
}

/* ---- Unfolding one ---- */

typedef struct
{
  RsFuncIndex func;
  double kept;   /* What it spends, or passes out of the cycle. */
  double called; /* The cost of all calls to it. */
  double total;
  double promised; /* What its callers have set aside for it. */
  gboolean has_exact_total;
  gboolean had_turn;
  gboolean is_outer; /* It runs before any call has led back. */
  double readiness;
  GSequenceIter *place_in_line;
} Member;

/* Cost that waits for its owner to spend it, or with no owner for any member to take it. */
typedef struct
{
  double amount;
  RsStackIndex stack;
  const Member *owner;
  gboolean has_left_owner; /* Otherwise the stack ends in the owner's caller. */
} Parcel;

typedef struct
{
  GArray *parcels;
  guint first;
} Queue;

typedef struct
{
  RsCallGraph *graph;
  Member *members;
  guint32 first_place;
  GSequence *line; /* Who is yet to have a turn, the readiest last. */
  Queue returned;  /* Went into a call that leads back. */
  Queue kept[2];   /* By those that may run within a call that led back, and by those that do not. */
  const Member *first;
} Cycle;

static Member *
get_member (const Cycle *self, RsFuncIndex func)
{
  return &self->members[rs_call_graph_get_node (self->graph, func)->place - self->first_place];
}

static RsCallGraphNode *
get_node (const Cycle *self, const Member *member)
{
  return rs_call_graph_get_node (self->graph, member->func);
}

static int
compare_readiness (gconstpointer a, gconstpointer b, gpointer unused)
{
  const Member *left = a, *right = b;

  if (left->readiness != right->readiness)
    return RS_COMPARE (left->readiness, right->readiness);
  return left->total != right->total ? RS_COMPARE (left->total, right->total) : RS_COMPARE (left, right);
}

static void
update_readiness (Cycle *self, Member *member)
{
  member->readiness = MIN (get_node (self, member)->arrived / MAX (member->called, 1), 1);
  if (member->place_in_line == NULL)
    member->place_in_line = g_sequence_insert_sorted (self->line, member, compare_readiness, NULL);
  else
    g_sequence_sort_changed (member->place_in_line, compare_readiness, NULL);
}

/* @stack, made ready to call @func. */
static RsStackIndex
lead_to (RsCallGraph *graph, RsStackIndex stack, RsFuncIndex func)
{
  RsBuilder *builder = graph->builder;

  if (stack == RS_NONE
      || rs_id_map_get (&graph->edges, rs_profile_get_stack_func (rs_builder_peek (builder), stack), func)
             != RS_NONE)
    return stack;
  if (graph->recursion_frame == RS_NONE)
    {
      RsFunc label = { rs_builder_intern_string (builder, RECURSION_LABEL, -1), RS_NONE,
                       .flags = RS_FUNC_LABEL };
      RsFrame frame = RS_FRAME_INIT (rs_builder_add_func (builder, &label));

      frame.category = graph->categories[TRUE];
      graph->recursion_frame = rs_builder_add_frame (builder, &frame);
    }
  return rs_builder_add_stack (builder, stack, graph->recursion_frame);
}

static RsStackIndex
enter (const Cycle *self, RsStackIndex caller, const Member *member)
{
  return rs_call_graph_extend (self->graph, caller, get_node (self, member)->outgoing.first);
}

/* Takes up to @wanted from the first parcel, and lessens @wanted. */
static Parcel
take (Cycle *self, Queue *queue, double *wanted)
{
  Parcel *first = &g_array_index (queue->parcels, Parcel, queue->first), taken = *first;

  taken.amount = MIN (first->amount, *wanted);
  first->amount -= taken.amount;
  *wanted -= taken.amount;
  queue->first += first->amount <= 0;
  self->graph->steps_left--;
  return taken;
}

static void
take_returned (Cycle *self, const Member *member, double wanted)
{
  while (wanted > 0 && self->returned.first < self->returned.parcels->len)
    {
      Parcel parcel = take (self, &self->returned, &wanted);

      rs_call_graph_send (self->graph, member->func, lead_to (self->graph, parcel.stack, member->func),
                          parcel.amount);
    }
}

/* From what waits for the other members, which will make up for it in their own turns. */
static void
take_arrivals (Cycle *self, const Member *member, double wanted)
{
  RsCallGraph *graph = self->graph;

  while (wanted > 0 && !g_sequence_is_empty (self->line))
    {
      Member *other = g_sequence_get (g_sequence_iter_prev (g_sequence_get_end_iter (self->line)));
      RsCallGraphNode *node = get_node (self, other);
      RsCallShare *piece;
      double amount;

      if (node->arrivals.length == 0)
        return;
      piece = &node->arrivals.items[node->arrivals.length - 1];
      amount = MIN (piece->amount, wanted);
      piece->amount -= amount;
      node->arrivals.length -= piece->amount <= 0;
      node->arrived = node->arrivals.length > 0 ? node->arrived - amount : 0;
      wanted -= amount;
      graph->steps_left--;
      rs_call_graph_send (graph, member->func, lead_to (graph, piece->stack, member->func), amount);
      update_readiness (self, other);
    }
}

/* Puts @member onto the stacks of cost that others will spend. Returns how much of it. */
static double
cover_kept (Cycle *self, Queue *queue, const Member *member, double wanted)
{
  double missing = wanted;

  for (guint end = queue->parcels->len; missing > 0 && queue->first < end;)
    {
      Parcel parcel = take (self, queue, &missing);

      if (!parcel.has_left_owner)
        parcel.stack = enter (self, parcel.stack, parcel.owner);
      parcel.stack = enter (self, lead_to (self->graph, parcel.stack, member->func), member);
      parcel.has_left_owner = TRUE;
      g_array_append_val (queue->parcels, parcel);
    }
  return wanted - missing;
}

static void
gather (Cycle *self, Member *member)
{
  const RsCallGraphNode *node = get_node (self, member);
  double missing;

  take_returned (self, member, member->total - node->arrived);
  take_arrivals (self, member, member->kept - node->arrived);
  if (!member->has_exact_total)
    return;
  missing = member->total - cover_kept (self, &self->kept[FALSE], member, member->total - node->arrived);
  take_arrivals (self, member, missing - node->arrived);
  cover_kept (self, &self->kept[TRUE], member, missing - node->arrived);
}

static gboolean
is_outer (const Cycle *self, const Member *member)
{
  const RsCallGraphNode *node = get_node (self, member);

  for (guint32 i = node->incoming.first; i < node->incoming.end; i++)
    {
      guint32 site = self->graph->incoming[i];

      if (rs_call_graph_get_site (self->graph, site)->stays_in_cycle
          && !get_member (self, rs_call_graph_get_site_func (self->graph, site))->is_outer)
        return FALSE;
    }
  return node->arrived >= member->total / 2;
}

static int
compare_heaviest_first (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsCallShare *) b)->amount, ((const RsCallShare *) a)->amount);
}

/* In targets, in place of a site. */
#define TO_KEEP RS_NONE
#define TO_RETURN (RS_NONE - 1)

/* The calls to members that are yet to have their turn get what they cost, while it lasts. */
static void
choose_targets (Cycle *self, const Member *member)
{
  RsCallGraph *graph = self->graph;
  const RsCallGraphNode *node = get_node (self, member);
  double left = node->arrived - member->kept;

  graph->targets.length = 0;
  rs_call_shares_add (&graph->targets, (RsCallShare){ member->kept, TO_KEEP });
  for (guint32 i = node->outgoing.first; i < node->outgoing.end; i++)
    if (rs_call_graph_get_site (graph, i)->stays_in_cycle
        && !get_member (self, rs_call_graph_get_site (graph, i)->callee)->had_turn)
      rs_call_shares_add (&graph->targets, (RsCallShare){ graph->flows[i], i });
  qsort (graph->targets.items + 1, graph->targets.length - 1, sizeof (RsCallShare), compare_heaviest_first);
  for (guint i = 1; i < graph->targets.length; i++)
    {
      RsCallShare *target = &graph->targets.items[i];
      Member *callee = get_member (self, rs_call_graph_get_site (graph, target->site)->callee);

      target->amount = MAX (MIN (MIN (target->amount, left), callee->total - callee->promised), 0);
      callee->promised += target->amount;
      left -= target->amount;
    }
  rs_call_shares_add (&graph->targets, (RsCallShare){ MAX (left, 0), TO_RETURN });
}

static void
take_turn (Cycle *self, Member *member)
{
  RsCallGraph *graph = self->graph;

  member->had_turn = TRUE;
  gather (self, member);
  choose_targets (self, member);
  rs_call_graph_divide (graph, get_node (self, member));
  for (guint i = 0; i < graph->shares.length; i++)
    {
      RsCallShare share = graph->shares.items[i];

      if (share.site == TO_KEEP)
        g_array_append_vals (self->kept[member->is_outer && member != self->first].parcels,
                             &(Parcel){ share.amount, share.stack, member }, 1);
      else if (share.site == TO_RETURN)
        g_array_append_vals (self->returned.parcels,
                             &(Parcel){ share.amount, enter (self, share.stack, member) }, 1);
      else
        rs_call_graph_send (graph, rs_call_graph_get_site (graph, share.site)->callee,
                            rs_call_graph_extend (graph, share.stack, share.site), share.amount);
    }
  for (guint i = 1; i + 1 < graph->targets.length; i++)
    {
      guint32 site = graph->targets.items[i].site;

      update_readiness (self, get_member (self, rs_call_graph_get_site (graph, site)->callee));
    }
}

static Member
describe_member (const RsCallGraph *graph, RsFuncIndex func)
{
  const RsCallGraphNode *node = rs_call_graph_get_node (graph, func);
  gboolean is_stated = graph->weight == 0 && node->stated_total > 0;

  return (Member){
    .func = func,
    .kept = rs_call_graph_sum_exits (graph, node, TRUE),
    .called = rs_call_graph_sum_entries (graph, node, FALSE),
    .total = rs_call_graph_get_total (graph, node),
    .promised = node->arrived,
    /* The calls' counts say nothing of how many calls lie below them. */
    .has_exact_total = is_stated || (node->is_not_recursive && graph->weight < graph->n_weights),
  };
}

static void
hand_to_owners (RsCallGraph *graph, Queue *queue)
{
  for (guint i = queue->first; i < queue->parcels->len; i++)
    {
      Parcel parcel = g_array_index (queue->parcels, Parcel, i);
      RsFuncIndex owner = parcel.owner->func;

      rs_call_graph_send (graph, owner,
                          parcel.has_left_owner ? lead_to (graph, parcel.stack, owner) : parcel.stack,
                          parcel.amount);
    }
}

void
rs_call_graph_unfold_cycle (RsCallGraph *graph, RsCallRun run)
{
  g_autofree Member *members = g_new (Member, run.end - run.first);
  g_autoptr (GSequence) line = g_sequence_new (NULL);
  g_autoptr (GArray) returned = g_array_new (FALSE, FALSE, sizeof (Parcel));
  g_autoptr (GArray) inner = g_array_new (FALSE, FALSE, sizeof (Parcel));
  g_autoptr (GArray) outer = g_array_new (FALSE, FALSE, sizeof (Parcel));
  Cycle self = { graph, members, run.first, line, { returned }, { { inner }, { outer } } };

  for (guint32 i = 0; i < run.end - run.first; i++)
    {
      members[i] = describe_member (graph, graph->members[run.first + i]);
      members[i].total = MAX (members[i].total, members[i].kept);
      update_readiness (&self, &members[i]);
    }
  while (!g_sequence_is_empty (line) && graph->steps_left >= 0)
    {
      Member *member = g_sequence_get (g_sequence_iter_prev (g_sequence_get_end_iter (line)));

      g_sequence_remove (member->place_in_line);
      self.first = self.first ?: member;
      member->is_outer = member == self.first || is_outer (&self, member);
      take_turn (&self, member);
    }
  hand_to_owners (graph, &self.kept[FALSE]);
  hand_to_owners (graph, &self.kept[TRUE]);
}
