#include "model/stacks/rs-function-list.h"

#include <string.h>

#include "model/base/rs-sparse.h"

typedef enum
{
  LIST_ALL,
  LIST_CALLERS,
  LIST_CALLEES,
} ListKind;

typedef struct
{
  guint32 row;   /* 1 + its place in the list. */
  guint32 depth; /* How often it is on the path being visited. */
} Tally;

/* The function whose row an item counts towards, or RS_NONE. */
static inline RsFuncIndex
credited_func (const RsWeighedPath *items, guint32 item, ListKind kind, RsFuncIndex func)
{
  RsFuncIndex callee = items[item].func;

  if (kind == LIST_ALL)
    return callee;
  if (kind == LIST_CALLERS)
    return callee == func ? items[items[item].parent].func : RS_NONE;
  return items[items[item].parent].func == func ? callee : RS_NONE;
}

static void
enter (GArray *list, Tally *tally, RsFuncIndex func, const RsWeighedPath *item, RsEstimated estimated)
{
  RsFunctionRow *row;

  if (tally->row == 0)
    {
      RsFunctionRow added = { func };

      tally->row = g_array_append_val (list, added)->len;
    }
  row = &g_array_index (list, RsFunctionRow, tally->row - 1);
  row->self += item->self;
  row->self_count += item->self_count;
  row->estimated.self += estimated.self;
  if (tally->depth++ == 0)
    {
      row->total += item->total;
      row->total_count += item->total_count;
      row->estimated.total += estimated.total;
    }
}

static GArray *
collect_weighed (const RsCallPaths *paths, const RsWeighedPaths *weighed, ListKind kind, RsFuncIndex func)
{
  const RsWeighedPath *items = weighed->items;
  GArray *list = g_array_new (FALSE, FALSE, sizeof (RsFunctionRow));
  Tally *tallies = rs_sparse_new (Tally, paths->n_funcs);
  guint32 item = items[0].first_child;

  while (item != 0)
    {
      RsFuncIndex credited = credited_func (items, item, kind, func);
      guint32 next = items[item].first_child;

      __builtin_prefetch (&items[next]);
      __builtin_prefetch (&items[items[item].next_sibling]);
      if (credited != RS_NONE)
        enter (list, &tallies[credited], credited, &items[item],
               rs_weighed_paths_get_estimated (weighed, item));
      for (; next == 0 && item != 0; item = items[item].parent)
        {
          credited = credited_func (items, item, kind, func);
          if (credited != RS_NONE)
            tallies[credited].depth--;
          next = items[item].next_sibling;
        }
      item = next;
    }
  for (guint i = 0; i < list->len; i++)
    tallies[g_array_index (list, RsFunctionRow, i).func].row = 0;
  rs_sparse_recycle (tallies);
  return list;
}

static GArray *
collect (const RsCallPaths *paths, const RsStackWeights *weights, ListKind kind, RsFuncIndex func)
{
  g_auto (RsWeighedPaths) weighed = rs_weighed_paths_make (paths, weights);

  return collect_weighed (paths, &weighed, kind, func);
}

static int
compare_by_total (gconstpointer a, gconstpointer b, gpointer paths)
{
  const RsFunctionRow *left = a, *right = b;

  if (left->total != right->total)
    return left->total > right->total ? -1 : 1;
  return strcmp (rs_call_paths_get_func_name (paths, left->func),
                 rs_call_paths_get_func_name (paths, right->func));
}

static int
compare_by_self (gconstpointer a, gconstpointer b, gpointer paths)
{
  const RsFunctionRow *left = a, *right = b;

  if (left->self != right->self)
    return left->self > right->self ? -1 : 1;
  return compare_by_total (a, b, paths);
}

static GArray *
sorted (GArray *list, GCompareDataFunc compare, const RsCallPaths *paths)
{
  g_array_sort_with_data (list, compare, (gpointer) paths);
  return list;
}

GArray *
rs_function_list_new (const RsCallPaths *paths, const RsStackWeights *weights)
{
  return sorted (collect (paths, weights, LIST_ALL, RS_NONE), compare_by_self, paths);
}

GArray *
rs_function_list_new_from_weighed (const RsCallPaths *paths, const RsWeighedPaths *weighed)
{
  return sorted (collect_weighed (paths, weighed, LIST_ALL, RS_NONE), compare_by_self, paths);
}

GArray *
rs_function_list_new_callers (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex func)
{
  return sorted (collect (paths, weights, LIST_CALLERS, func), compare_by_total, paths);
}

GArray *
rs_function_list_new_callees (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex func)
{
  return sorted (collect (paths, weights, LIST_CALLEES, func), compare_by_total, paths);
}
