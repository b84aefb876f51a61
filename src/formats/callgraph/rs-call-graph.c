/* Collects a call graph, and indexes it for unfolding. */
#include "formats/callgraph/rs-call-graph-private.h"

#include <glib/gi18n-lib.h>

#include "model/base/rs-sparse.h"
#include "model/stacks/rs-call-tree.h"

/* Real graphs take two or three steps for each cost. One made to branch and then run deep takes thousands. */
#define FREE_STEPS 4000000
#define MAX_STEPS_PER_COST 32
#define MAX_COSTS 100000000

#define DEFINE_LAYOUT(layout, Type)                                                                          \
  static const RsTableLayout layout = {                                                                      \
    #Type, &(const RsColumn){ .offset = sizeof (RsRows), .size = sizeof (Type) }, 1                          \
  }

DEFINE_LAYOUT (node_layout, RsCallGraphNode);
DEFINE_LAYOUT (key_layout, RsCostKey);
DEFINE_LAYOUT (cost_layout, double);
DEFINE_LAYOUT (line_layout, RsCostLine);

RsCallGraph *
rs_call_graph_new (RsBuilder *builder)
{
  RsCallGraph *self = g_new0 (RsCallGraph, 1);

  self->builder = builder;
  self->n_weights = rs_builder_peek (builder)->named_weights.rows.length;
  self->exact_callers = g_array_new (FALSE, TRUE, sizeof (guint32));
  self->rooms = g_ptr_array_new_with_free_func (g_free);
  self->cycles = g_array_new (FALSE, FALSE, sizeof (RsCallRun));
  return self;
}

void
rs_call_graph_free (RsCallGraph *self)
{
  rs_table_clear (&self->nodes.rows, &node_layout);
  rs_table_clear (&self->keys.rows, &key_layout);
  rs_table_clear (&self->key_costs.rows, &cost_layout);
  rs_table_clear (&self->lines.rows, &line_layout);
  g_free (self->sites);
  g_free (self->costs);
  g_ptr_array_unref (self->rooms);
  g_array_unref (self->cycles);
  rs_id_map_clear (&self->edges);
  g_array_unref (self->exact_callers);
  g_free (self->targets.items);
  g_free (self->shares.items);
  g_free (self->incoming);
  g_free (self->members);
  g_free (self->flows);
  g_free (self);
}

void
rs_call_graph_expect_no_repeats (RsCallGraph *self)
{
  self->expects_no_repeats = TRUE;
}

gboolean
rs_call_graph_is_full (const RsCallGraph *self)
{
  return self->key_costs.rows.length > MAX_COSTS;
}

static void
ensure_nodes (RsCallGraph *self, guint32 n_nodes)
{
  while (self->nodes.rows.length < n_nodes)
    {
      RsFuncIndex func = rs_table_append (&self->nodes.rows, &node_layout);

      self->nodes.items[func] = (RsCallGraphNode){ 0 };
    }
}

static RsCallGraphNode *
ensure_node (RsCallGraph *self, RsFuncIndex func)
{
  ensure_nodes (self, func + 1);
  return rs_call_graph_get_node (self, func);
}

static double *
get_key_costs (RsCallGraph *self, guint32 row)
{
  return &self->key_costs.items[(gsize) row * (self->n_weights + 1)];
}

static guint32
add_key (RsCallGraph *self, RsCostKey key)
{
  guint32 row = rs_table_append (&self->keys.rows, &key_layout);

  self->keys.items[row] = key;
  for (guint i = 0; i <= self->n_weights; i++)
    {
      guint32 cell = rs_table_append (&self->key_costs.rows, &cost_layout);

      self->key_costs.items[cell] = 0;
    }
  return row;
}

static inline guint32
find_key (RsCallGraph *self, RsCostKey key)
{
  guint64 hash = rs_hash_add (rs_hash_pair (key.func, key.callee), key.line_number);
  RsRowSlot *recent = &self->recent_keys[(hash >> 32) % RS_CALL_GRAPH_RECENT_KEYS];

  if (recent->hash != (guint32) hash || recent->row >= self->keys.rows.length
      || memcmp (&self->keys.items[recent->row], &key, sizeof key) != 0)
    *recent = (RsRowSlot){ hash, add_key (self, key) };
  return recent->row;
}

static inline double *
find_costs (RsCallGraph *self, RsCostKey key)
{
  return get_key_costs (self, self->expects_no_repeats ? add_key (self, key) : find_key (self, key));
}

double *
rs_call_graph_get_own_costs (RsCallGraph *self, RsFuncIndex func, guint32 line)
{
  return find_costs (self, (RsCostKey){ func, line, RS_NONE });
}

double *
rs_call_graph_add_calls (RsCallGraph *self, RsFuncIndex func, guint32 line, RsFuncIndex callee,
                         double n_calls)
{
  double *costs = find_costs (self, (RsCostKey){ func, line, callee });

  costs[self->n_weights] += n_calls;
  return costs;
}

void
rs_call_graph_add_outside_calls (RsCallGraph *self, RsFuncIndex callee, double n_calls)
{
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

  for (guint32 i = 0; i < self->keys.rows.length; i++)
    sums[self->keys.items[i].func] += get_key_costs (self, i)[0];
  for (RsFuncIndex func = 0; func < funcs->rows.length; func++)
    {
      guint32 *best = rs_id_map_ensure (&costliest, funcs->name[func], funcs->lib[func]);

      *best = *best == RS_NONE || sums[func] > sums[*best] ? func : *best;
    }
  for (guint32 i = 0; i < self->keys.rows.length; i++)
    {
      RsCostKey *key = &self->keys.items[i];
      RsFuncIndex merged = rs_id_map_get (&costliest, funcs->name[key->func], funcs->lib[key->func]);

      key->line_number = merged == key->func ? key->line_number : 0;
      key->func = merged;
    }
}

/* Makes the keys into sites, each function's together. Its calls of itself are dropped, as they move no
 * cost. The sites have line numbers in place of lines as yet. Returns whether any calls were counted. */
static gboolean
group_sites (RsCallGraph *self)
{
  const RsCostKey *keys = self->keys.items;
  g_autofree RsCallRun *runs = g_new0 (RsCallRun, self->nodes.rows.length);
  g_autofree double *n_calls = g_new0 (double, self->nodes.rows.length);
  gsize stride = self->n_weights + 1;
  gboolean has_calls = FALSE;

  for (guint32 i = 0; i < self->keys.rows.length; i++)
    runs[keys[i].func].end += keys[i].callee != keys[i].func;
  for (RsFuncIndex func = 0; func < self->nodes.rows.length; func++)
    {
      RsCallRun run = { self->n_sites, self->n_sites + 1 + runs[func].end };

      rs_call_graph_get_node (self, func)->outgoing = run;
      runs[func] = (RsCallRun){ run.first + 1, run.end };
      self->n_sites = run.end;
    }
  self->sites = rs_dense_new (RsCostSite, self->n_sites);
  self->costs = rs_dense_new (double, self->n_sites *stride);
  for (guint32 i = 0; i < self->keys.rows.length; i++)
    {
      const double *costs = get_key_costs (self, i);
      RsCostKey key = keys[i];
      guint32 site;

      if (key.callee != RS_NONE)
        n_calls[key.callee] += costs[self->n_weights];
      if (key.callee == key.func)
        continue;
      site = key.callee == RS_NONE ? runs[key.func].first++ : --runs[key.func].end;
      self->sites[site] = (RsCostSite){ key.callee, key.line_number };
      for (gsize weight = 0; weight < stride; weight++)
        self->costs[site * stride + weight] = costs[weight];
    }
  rs_table_clear (&self->keys.rows, &key_layout);
  rs_table_clear (&self->key_costs.rows, &cost_layout);
  /* As a weight, a function's calls are its own cost. */
  for (RsFuncIndex func = 0; func < self->nodes.rows.length; func++)
    {
      const RsCallGraphNode *node = rs_call_graph_get_node (self, func);
      double *costs = &self->costs[node->outgoing.first * stride];

      self->sites[node->outgoing.first] = (RsCostSite){ RS_NONE };
      memset (costs, 0, self->n_weights * sizeof (double));
      costs[self->n_weights] = n_calls[func] + node->n_outside_calls;
      has_calls |= costs[self->n_weights] > 0;
    }
  return has_calls;
}

static guint32
add_line (RsCallGraph *self, RsFuncIndex func, guint32 number)
{
  guint32 line = rs_table_append (&self->lines.rows, &line_layout);

  self->lines.items[line] = (RsCostLine){ func, number, .frames = { RS_NONE, RS_NONE }, .newest = RS_NONE };
  return line;
}

static void
make_lines (RsCallGraph *self)
{
  for (RsFuncIndex func = 0; func < self->nodes.rows.length; func++)
    {
      RsCallRun run = rs_call_graph_get_node (self, func)->outgoing;
      guint32 unnumbered = add_line (self, func, 0), last = unnumbered;

      for (RsCostSite *site = &self->sites[run.first]; site < &self->sites[run.end]; site++)
        {
          if (site->line != 0 && site->line != self->lines.items[last].number)
            last = add_line (self, func, site->line);
          site->line = site->line != 0 ? last : unnumbered;
        }
    }
}

static void
index_callers (RsCallGraph *self)
{
  const RsCostSite *sites = self->sites;
  g_autofree guint32 *places = g_new0 (guint32, self->nodes.rows.length);
  guint32 n_calls = 0;

  for (guint32 i = 0; i < self->n_sites; i++)
    if (sites[i].callee != RS_NONE)
      places[sites[i].callee]++;
  for (RsFuncIndex func = 0; func < self->nodes.rows.length; func++)
    {
      rs_call_graph_get_node (self, func)->incoming = (RsCallRun){ n_calls, n_calls + places[func] };
      places[func] = n_calls += places[func];
    }
  self->incoming = rs_dense_new (guint32, n_calls);
  for (guint32 i = 0; i < self->n_sites; i++)
    if (sites[i].callee != RS_NONE)
      self->incoming[--places[sites[i].callee]] = i;
}

static gboolean
has_one_path (const RsCallGraph *self, const RsCallGraphNode *node)
{
  const RsCallGraphNode *caller;
  guint32 first = node->incoming.first, end = node->incoming.end;

  if (first == end)
    return TRUE;
  /* The sites are in falling order, so the first and the last tell whether all are one caller's. */
  caller = rs_call_graph_get_node (self, rs_call_graph_get_site_func (self, self->incoming[first]));
  return caller->has_one_path && self->incoming[end - 1] >= caller->outgoing.first;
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
          for (guint32 site = node->outgoing.first; node->has_one_path && site < node->outgoing.end; site++)
            self->lines.items[self->sites[site].line].has_one_path = TRUE;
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
  ensure_nodes (self, rs_builder_peek (builder)->funcs.rows.length);
  if (group_sites (self))
    {
      const char *calls = rs_builtin_weight_names[RS_WEIGHT_CALLS];
      RsNamedWeight weight = { .name = rs_builder_choose_weight_name (builder, "call-count"),
                               .unit = rs_builder_intern_string (builder, RS_UNIT_NAME_COUNT, -1),
                               .stands_for = rs_builder_intern_string (builder, calls, -1) };

      rs_builder_add_named_weight (builder, &weight);
      n_weights++;
    }
  make_lines (self);
  index_callers (self);
  rs_call_graph_find_cycles (self);
  add_warnings (self);
  rs_call_graph_reserve_arrivals (self);

  self->thread = thread;
  self->categories[FALSE] = rs_builder_intern_category (builder, "Exact", RS_COLOR_BLUE);
  self->categories[TRUE] = rs_builder_intern_category (builder, RS_INFERRED_CATEGORY, RS_COLOR_LIGHTBLUE);
  self->recursion_frame = RS_NONE;
  self->flows = rs_dense_new (double, self->n_sites);
  self->steps_left =
      MIN (FREE_STEPS + (gint64) self->n_sites * (self->n_weights + 1) * MAX_STEPS_PER_COST, RS_MAX_ROWS / 4);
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
