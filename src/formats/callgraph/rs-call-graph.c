/* Collects a call graph, and indexes it for unfolding. */
#include "formats/callgraph/rs-call-graph-private.h"

#include <glib/gi18n-lib.h>

#include "model/stacks/rs-call-tree.h"

/* Real graphs take two or three steps for each cost. One made to branch and then run deep takes thousands. */
#define FREE_STEPS 4000000
#define MAX_STEPS_PER_COST 32
#define MAX_COSTS 100000000

RsCallGraph *
rs_call_graph_new (RsBuilder *builder)
{
  RsCallGraph *self = g_new0 (RsCallGraph, 1);

  self->builder = builder;
  self->n_weights = rs_builder_peek (builder)->named_weights.rows.length;
  self->sites = g_array_new (FALSE, FALSE, sizeof (RsCostSite));
  self->costs = g_array_new (FALSE, TRUE, sizeof (double));
  self->nodes = g_array_new (FALSE, TRUE, sizeof (RsCallGraphNode));
  self->cycles = g_array_new (FALSE, FALSE, sizeof (RsCallRun));
  return self;
}

void
rs_call_graph_free (RsCallGraph *self)
{
  for (RsFuncIndex func = 0; func < self->nodes->len; func++)
    g_free (rs_call_graph_get_node (self, func)->arrivals.items);
  g_array_unref (self->sites);
  g_array_unref (self->costs);
  g_array_unref (self->nodes);
  g_array_unref (self->cycles);
  rs_id_map_clear (&self->edges);
  rs_id_map_clear (&self->exact_callers);
  g_free (self->targets.items);
  g_free (self->shares.items);
  g_free (self->incoming);
  g_free (self->members);
  g_free (self->flows);
  g_free (self);
}

gboolean
rs_call_graph_is_full (const RsCallGraph *self)
{
  return self->costs->len > MAX_COSTS;
}

static RsCallGraphNode *
ensure_node (RsCallGraph *self, RsFuncIndex func)
{
  if (func >= self->nodes->len)
    g_array_set_size (self->nodes, func + 1);
  return rs_call_graph_get_node (self, func);
}

static guint32
find_site (RsCallGraph *self, RsFuncIndex func, guint32 line, RsFuncIndex callee)
{
  guint64 hash = rs_hash_add (rs_hash_pair (func, callee), line);
  RsRowSlot *recent = &self->recent_sites[(hash >> 32) % RS_CALL_GRAPH_RECENT_SITES];

  if (recent->hash == (guint32) hash && recent->row < self->sites->len)
    {
      const RsCostSite *site = rs_call_graph_get_site (self, recent->row);

      if (site->func == func && site->line == line && site->callee == callee)
        return recent->row;
    }
  *recent = (RsRowSlot){ hash, self->sites->len };
  g_array_append_vals (self->sites, &(RsCostSite){ func, line, callee, { RS_NONE, RS_NONE }, RS_NONE }, 1);
  g_array_set_size (self->costs, self->costs->len + self->n_weights + 1);
  return recent->row;
}

static double *
get_costs (RsCallGraph *self, guint32 site)
{
  return &g_array_index (self->costs, double, (gsize) site *(self->n_weights + 1));
}

double *
rs_call_graph_get_own_costs (RsCallGraph *self, RsFuncIndex func, guint32 line)
{
  return get_costs (self, find_site (self, func, line, RS_NONE));
}

double *
rs_call_graph_add_calls (RsCallGraph *self, RsFuncIndex func, guint32 line, RsFuncIndex callee,
                         double n_calls)
{
  double *costs = get_costs (self, find_site (self, func, line, callee));

  costs[self->n_weights] += n_calls;
  ensure_node (self, callee)->n_calls += n_calls;
  return costs;
}

void
rs_call_graph_add_outside_calls (RsCallGraph *self, RsFuncIndex callee, double n_calls)
{
  ensure_node (self, callee)->n_calls += n_calls;
  ensure_node (self, callee)->n_outside_calls += n_calls;
}

void
rs_call_graph_set_total (RsCallGraph *self, RsFuncIndex func, double total)
{
  ensure_node (self, func)->stated_total = total;
}

void
rs_call_graph_set_not_recursive (RsCallGraph *self, RsFuncIndex func)
{
  ensure_node (self, func)->is_not_recursive = TRUE;
}

void
rs_call_graph_merge_namesakes (RsCallGraph *self)
{
  const RsFuncTable *funcs = &rs_builder_peek (self->builder)->funcs;
  g_autofree double *sums = g_new0 (double, funcs->rows.length);
  g_auto (RsIdMap) costliest = { 0 };

  for (guint32 site = 0; site < self->sites->len; site++)
    sums[rs_call_graph_get_site (self, site)->func] += get_costs (self, site)[0];
  for (RsFuncIndex func = 0; func < funcs->rows.length; func++)
    {
      guint32 *best = rs_id_map_ensure (&costliest, funcs->name[func], funcs->lib[func]);

      *best = *best == RS_NONE || sums[func] > sums[*best] ? func : *best;
    }
  for (guint32 i = 0; i < self->sites->len; i++)
    {
      RsCostSite *site = rs_call_graph_get_site (self, i);
      RsFuncIndex merged = rs_id_map_get (&costliest, funcs->name[site->func], funcs->lib[site->func]);

      site->line = merged == site->func ? site->line : 0;
      site->func = merged;
    }
}

static gboolean
has_calls (const RsCallGraph *self)
{
  for (RsFuncIndex func = 0; func < self->nodes->len; func++)
    if (rs_call_graph_get_node (self, func)->n_calls > 0)
      return TRUE;
  return FALSE;
}

static void
copy_site (RsCallGraph *self, guint32 to, const GArray *sites, const GArray *costs, guint32 from)
{
  gsize stride = self->n_weights + 1;

  *rs_call_graph_get_site (self, to) = g_array_index (sites, RsCostSite, from);
  memcpy (get_costs (self, to), &g_array_index (costs, double, from *stride), stride * sizeof (double));
}

/* Puts each function's sites together. Its calls of itself are dropped, as they move no cost. */
static void
group_sites (RsCallGraph *self)
{
  g_autoptr (GArray) sites = self->sites, costs = self->costs;
  const RsCostSite *old = (const RsCostSite *) sites->data;
  g_autofree RsCallRun *runs = g_new0 (RsCallRun, self->nodes->len);
  guint32 n_sites = 0;

  for (guint32 i = 0; i < sites->len; i++)
    runs[old[i].func].end += old[i].callee != old[i].func;
  for (RsFuncIndex func = 0; func < self->nodes->len; func++)
    {
      RsCallRun run = { n_sites, n_sites + 1 + runs[func].end };

      rs_call_graph_get_node (self, func)->outgoing = run;
      runs[func] = (RsCallRun){ run.first + 1, run.end };
      n_sites = run.end;
    }
  self->sites = g_array_set_size (g_array_new (FALSE, FALSE, sizeof (RsCostSite)), n_sites);
  self->costs =
      g_array_set_size (g_array_new (FALSE, TRUE, sizeof (double)), n_sites * (self->n_weights + 1));
  for (guint32 i = 0; i < sites->len; i++)
    if (old[i].callee != old[i].func)
      copy_site (self, old[i].callee == RS_NONE ? runs[old[i].func].first++ : --runs[old[i].func].end, sites,
                 costs, i);
  /* As a weight, a function's calls are its own cost. */
  for (RsFuncIndex func = 0; func < self->nodes->len; func++)
    {
      const RsCallGraphNode *node = rs_call_graph_get_node (self, func);

      *rs_call_graph_get_site (self, node->outgoing.first) =
          (RsCostSite){ func, 0, RS_NONE, { RS_NONE, RS_NONE }, RS_NONE };
      get_costs (self, node->outgoing.first)[self->n_weights] = node->n_calls;
    }
}

static void
index_callers (RsCallGraph *self)
{
  const RsCostSite *sites = (const RsCostSite *) self->sites->data;
  g_autofree guint32 *places = g_new0 (guint32, self->nodes->len);
  guint32 n_calls = 0;

  for (guint32 i = 0; i < self->sites->len; i++)
    if (sites[i].callee != RS_NONE)
      places[sites[i].callee]++;
  for (RsFuncIndex func = 0; func < self->nodes->len; func++)
    {
      rs_call_graph_get_node (self, func)->incoming = (RsCallRun){ n_calls, n_calls + places[func] };
      places[func] = n_calls += places[func];
    }
  self->incoming = g_new (guint32, n_calls);
  for (guint32 i = 0; i < self->sites->len; i++)
    if (sites[i].callee != RS_NONE)
      self->incoming[--places[sites[i].callee]] = i;
}

static gboolean
has_one_path (const RsCallGraph *self, const RsCallGraphNode *node)
{
  RsFuncIndex caller = RS_NONE;

  for (guint32 i = node->incoming.first; i < node->incoming.end; i++)
    {
      RsFuncIndex func = rs_call_graph_get_site (self, self->incoming[i])->func;

      if ((caller != RS_NONE && func != caller) || !rs_call_graph_get_node (self, func)->has_one_path)
        return FALSE;
      caller = func;
    }
  return TRUE;
}

static void
add_warnings (RsCallGraph *self)
{
  gboolean infers = FALSE;
  guint n_without_total = 0;

  for (guint cycle = self->cycles->len; cycle-- > 0;)
    {
      RsCallRun run = g_array_index (self->cycles, RsCallRun, cycle);

      for (guint32 i = run.first; i < run.end; i++)
        {
          RsCallGraphNode *node = rs_call_graph_get_node (self, self->members[i]);

          node->has_one_path = has_one_path (self, node);
          infers |= !node->has_one_path;
          n_without_total += node->is_in_cycle && !node->is_not_recursive && node->stated_total == 0;
        }
    }
  if (infers)
    rs_builder_add_warning (self->builder,
                            N_ ("The file has callers and callees, but no stacks. The figures of functions "
                                "are exact; below a function with several callers, the tree is inferred."));
  if (n_without_total > 0)
    rs_builder_add_plural_warning (
        self->builder,
        "%u function calls itself through others. The file lacks its total, which is inferred.",
        "%u functions call themselves through others. The file lacks their totals, which are inferred.",
        n_without_total, n_without_total);
}

gboolean
rs_call_graph_finish (RsCallGraph *self, RsThread *thread, GCancellable *cancellable, GError **error)
{
  RsBuilder *builder = self->builder;
  guint n_weights = self->n_weights;

  if (rs_call_graph_is_full (self))
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT, _ ("The call graph has more than %d costs"),
                   MAX_COSTS);
      return FALSE;
    }
  g_array_set_size (self->nodes, rs_builder_peek (builder)->funcs.rows.length);
  if (has_calls (self))
    {
      const char *calls = rs_builtin_weight_names[RS_WEIGHT_CALLS];
      RsNamedWeight weight = { .name = rs_builder_choose_weight_name (builder, "call-count"),
                               .unit = rs_builder_intern_string (builder, RS_UNIT_NAME_COUNT, -1),
                               .stands_for = rs_builder_intern_string (builder, calls, -1) };

      rs_builder_add_named_weight (builder, &weight);
      n_weights++;
    }
  group_sites (self);
  index_callers (self);
  rs_call_graph_find_cycles (self);
  add_warnings (self);

  self->thread = thread;
  self->categories[FALSE] = rs_builder_intern_category (builder, "Exact", RS_COLOR_BLUE);
  self->categories[TRUE] = rs_builder_intern_category (builder, RS_INFERRED_CATEGORY, RS_COLOR_LIGHTBLUE);
  self->recursion_frame = RS_NONE;
  self->flows = g_new (double, self->sites->len);
  self->steps_left = MIN (FREE_STEPS + (gint64) self->costs->len * MAX_STEPS_PER_COST, RS_MAX_ROWS / 4);
  for (self->weight = 0; self->weight < n_weights && self->steps_left >= 0; self->weight++)
    {
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      rs_call_graph_unfold (self);
    }
  if (self->steps_left < 0)
    {
      g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                           _ ("The call graph has far more paths than its size can explain"));
      return FALSE;
    }
  rs_builder_peek (builder)->meta.flags |= RS_PROFILE_UNTIMED;
  rs_builder_peek (builder)->named_weights.flags[0] |= RS_NAMED_WEIGHT_DEFAULT;
  return TRUE;
}
