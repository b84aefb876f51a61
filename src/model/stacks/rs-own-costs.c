#include "model/stacks/rs-own-costs.h"

#include <string.h>

#include "model/base/rs-sparse.h"
#include "model/profile/rs-func-origin.h"
#include "model/stacks/rs-function-list.h"

#define MASK_BITS 32

/* Whom an item's own weight goes to. */
typedef struct
{
  RsFuncIndex owner; /* RS_NONE until the stack reaches the program's own code. */
  RsFuncIndex call;
} Charge;

static int
compare_costs (gconstpointer a, gconstpointer b, gpointer profile)
{
  const RsOwnCost *left = a, *right = b;

  if (left->self != right->self)
    return left->self > right->self ? -1 : 1;
  return strcmp (rs_profile_get_func_name (profile, left->func),
                 rs_profile_get_func_name (profile, right->func));
}

/* Sorts now and then, so that a few of very many cost no more than a look at each. */
static GArray *
take_heaviest (const RsProfile *profile, const double *selves, guint limit)
{
  GArray *costs = g_array_new (FALSE, FALSE, sizeof (RsOwnCost));
  double least = G_MINDOUBLE;

  for (RsFuncIndex func = 0; func < profile->funcs.rows.length && limit > 0; func++)
    {
      if (selves[func] >= least)
        g_array_append_val (costs, ((RsOwnCost){ func, selves[func], .call = RS_NONE }));
      if (costs->len / 2 > limit)
        {
          g_array_sort_with_data (costs, compare_costs, (gpointer) profile);
          least = g_array_index (g_array_set_size (costs, limit), RsOwnCost, limit - 1).self;
        }
    }
  g_array_sort_with_data (costs, compare_costs, (gpointer) profile);
  return g_array_set_size (costs, MIN (costs->len, limit));
}

static Charge
charge_callee (const RsProfile *profile, const guint8 *origins, Charge caller, RsFuncIndex func)
{
  if (origins[func] == RS_ORIGIN_OWN || (origins[func] == RS_ORIGIN_PLACEHOLDER && caller.owner != RS_NONE))
    return (Charge){ func, RS_NONE };
  if (caller.call == RS_NONE)
    return (Charge){ caller.owner, func };
  if (caller.owner == RS_NONE)
    return (Charge){ RS_NONE,
                     profile->funcs.lib[func] == profile->funcs.lib[caller.call] ? caller.call : func };
  return caller;
}

static RsFuncIndex
get_payer (Charge charge, const RsWeighedPath *item)
{
  return charge.owner != RS_NONE ? charge.owner : item->func;
}

static RsFuncIndex
get_telling_call (const RsProfile *profile, Charge charge, const RsWeighedPath *item)
{
  const guint8 *flags = profile->funcs.flags;

  if (charge.owner != RS_NONE)
    return charge.call;
  return (flags[item->func] & RS_FUNC_UNNAMED) && !(flags[charge.call] & RS_FUNC_UNNAMED) ? charge.call
                                                                                          : RS_NONE;
}

/* @calls has a sum for each pair of a row and a call. */
static void
add_to_call (GHashTable *calls, RsOwnCost *cost, RsFuncIndex call, double weight)
{
  gint64 key = (gint64) ((guint64) cost->func << 32 | (call ^ cost->func * 0x9e3779b1U));
  double *sum = g_hash_table_lookup (calls, &key);

  if (sum == NULL)
    g_hash_table_insert (calls, g_memdup2 (&key, sizeof key), sum = g_new0 (double, 1));
  *sum += weight;
  if (*sum > cost->in_call)
    {
      cost->call = call;
      cost->in_call = *sum;
    }
}

/* @rows has 1 + each function's place in @costs. */
static void
find_calls (const RsProfile *profile, const RsWeighedPaths *weighed, const Charge *charges,
            const guint32 *rows, RsOwnCost *costs)
{
  g_autoptr (GHashTable) calls = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, g_free);

  for (guint32 i = 1; i < weighed->n_items; i++)
    {
      const RsWeighedPath *item = &weighed->items[i];
      guint32 row = rows[get_payer (charges[i], item)];
      RsFuncIndex call;

      /* Its own weight has gone to another. */
      if (rows[item->func] != 0 && rows[item->func] != row && item->self != 0)
        costs[rows[item->func] - 1].is_folded = TRUE;
      if (row == 0 || item->self == 0)
        continue;
      costs[row - 1].estimated.self += rs_weighed_paths_get_estimated (weighed, i).self;
      costs[row - 1].is_folded |= costs[row - 1].func != item->func;
      if ((call = get_telling_call (profile, charges[i], item)) != RS_NONE)
        add_to_call (calls, &costs[row - 1], call, item->self);
    }
}

/* A mask tells which of a few functions are among an item's callers. That is
 * quicker than a walk of the tree, which jumps about in memory. */
static void
add_totals (const RsWeighedPaths *weighed, const guint32 *rows, RsOwnCost *costs)
{
  g_autofree guint32 *masks = rs_dense_new (guint32, weighed->n_items);

  masks[0] = 0;
  for (guint32 i = 1; i < weighed->n_items; i++)
    {
      const RsWeighedPath *item = &weighed->items[i];
      guint32 place = rows[item->func] - 1, bit = place < MASK_BITS ? 1U << place : 0;

      masks[i] = masks[item->parent] | bit;
      if (masks[i] == masks[item->parent])
        continue;
      costs[place].total += item->total;
      costs[place].estimated.total += rs_weighed_paths_get_estimated (weighed, i).total;
    }
}

static void
find_totals (const RsProfile *profile, const RsWeighedPaths *weighed, const guint32 *rows, GArray *costs)
{
  g_autoptr (GArray) all = NULL;

  if (costs->len <= MASK_BITS)
    {
      add_totals (weighed, rows, (RsOwnCost *) costs->data);
      return;
    }
  all = rs_function_list_new_from_weighed (rs_profile_get_plain_paths (profile), weighed);
  for (const RsFunctionRow *row = (RsFunctionRow *) all->data; row < (RsFunctionRow *) all->data + all->len;
       row++)
    if (rows[row->func] != 0)
      {
        g_array_index (costs, RsOwnCost, rows[row->func] - 1).total = row->total;
        g_array_index (costs, RsOwnCost, rows[row->func] - 1).estimated.total = row->estimated.total;
      }
}

GArray *
rs_own_costs_list (const RsProfile *profile, const RsWeighedPaths *weighed, guint limit)
{
  const guint8 *origins = rs_profile_get_func_origins (profile);
  g_autofree Charge *charges = rs_dense_new (Charge, weighed->n_items);
  g_autofree double *selves = g_new0 (double, profile->funcs.rows.length + 1);
  g_autofree guint32 *rows = g_new0 (guint32, profile->funcs.rows.length + 1);
  GArray *costs;

  charges[0] = (Charge){ RS_NONE, RS_NONE };
  for (guint32 i = 1; i < weighed->n_items; i++)
    {
      const RsWeighedPath *item = &weighed->items[i];

      charges[i] = charge_callee (profile, origins, charges[item->parent], item->func);
      selves[get_payer (charges[i], item)] += item->self;
    }
  costs = take_heaviest (profile, selves, limit);
  for (guint i = 0; i < costs->len; i++)
    rows[g_array_index (costs, RsOwnCost, i).func] = i + 1;
  find_calls (profile, weighed, charges, rows, (RsOwnCost *) costs->data);
  find_totals (profile, weighed, rows, costs);
  /* The plain paths' total of such a function also has what was folded away. */
  for (RsOwnCost *cost = (RsOwnCost *) costs->data; cost < (RsOwnCost *) costs->data + costs->len; cost++)
    if (cost->is_folded && origins[cost->func] != RS_ORIGIN_OWN)
      cost->total = 0;
  return costs;
}

GArray *
rs_own_costs_list_foreign (const RsProfile *profile, const RsWeighedPaths *weighed, guint limit)
{
  const guint8 *origins = rs_profile_get_func_origins (profile);
  g_autofree double *selves = g_new0 (double, profile->funcs.rows.length + 1);
  GArray *costs;

  for (guint32 i = 1; i < weighed->n_items; i++)
    if (origins[weighed->items[i].func] == RS_ORIGIN_LIBRARY
        || origins[weighed->items[i].func] == RS_ORIGIN_RUNTIME)
      selves[weighed->items[i].func] += weighed->items[i].self;
  costs = take_heaviest (profile, selves, limit);
  for (guint32 i = 1; i < weighed->n_items && weighed->estimated != NULL; i++)
    for (RsOwnCost *cost = (RsOwnCost *) costs->data; cost < (RsOwnCost *) costs->data + costs->len; cost++)
      cost->estimated.self += cost->func == weighed->items[i].func ? weighed->estimated[i].self : 0;
  return costs;
}
