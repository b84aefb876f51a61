#include "model/stacks/rs-weighed-paths.h"

#include "model/base/rs-sparse.h"

/* Adds @path and those of its callers that have no item yet, outermost first. */
static guint32
ensure_item (RsWeighedPaths *self, const RsCallPaths *paths, guint32 *path_item, RsPathIndex path)
{
  guint32 first = self->n_items, item;
  RsPathIndex known = path;

  for (; known != RS_NONE && path_item[known] == 0; known = paths->prefix[known])
    self->n_items++;

  item = self->n_items;
  for (RsPathIndex added = path; added != known; added = paths->prefix[added])
    {
      path_item[added] = --item;
      self->items[item] = (RsWeighedPath){ .path = added, .func = paths->func[added], .parent = item - 1 };
    }
  if (path != known)
    self->items[first].parent = known == RS_NONE ? 0 : path_item[known];
  return path_item[path];
}

static RsEstimated *
sum_estimated (const RsWeighedPaths *self, const RsCallPaths *paths, const RsStackWeights *weights,
               const guint32 *path_item)
{
  RsEstimated *sums = g_new0 (RsEstimated, self->n_items);

  for (guint32 i = 0; i < weights->n_stacks; i++)
    if (weights->estimated_stacks[weights->stacks[i]] && paths->stack_path[weights->stacks[i]] != RS_NONE)
      {
        RsEstimated *sum = &sums[path_item[paths->stack_path[weights->stacks[i]]]];

        sum->total = sum->self += weights->weight[weights->stacks[i]];
      }
  for (guint32 i = self->n_items; i-- > 1;)
    sums[self->items[i].parent].total += sums[i].total;
  return sums;
}

RsWeighedPaths
rs_weighed_paths_make (const RsCallPaths *paths, const RsStackWeights *weights)
{
  RsWeighedPaths self = { g_new (RsWeighedPath, (gsize) paths->n_paths + 1), 1 };
  guint32 *path_item = rs_sparse_new (guint32, paths->n_paths);

  if (rs_stack_weights_are_dense (weights))
    {
      rs_expect_dense (self.items, paths->n_paths * sizeof *self.items);
      rs_expect_dense (path_item, paths->n_paths * sizeof *path_item);
    }
  self.items[0] = (RsWeighedPath){ .path = RS_NONE, .func = RS_NONE, .parent = RS_NONE };
  for (guint32 i = 0; i < weights->n_stacks; i++)
    {
      RsStackIndex stack = weights->stacks[i];
      RsWeighedPath *item;

      if (paths->stack_path[stack] == RS_NONE)
        continue;
      item = &self.items[ensure_item (&self, paths, path_item, paths->stack_path[stack])];
      item->ends_stack = TRUE;
      item->total = item->self += weights->weight[stack];
      item->total_count = item->self_count += rs_stack_weights_get_count (weights, stack);
    }
  if (weights->total_estimated != 0)
    self.estimated = sum_estimated (&self, paths, weights, path_item);

  for (guint32 i = self.n_items; i-- > 1;)
    {
      RsWeighedPath *item = &self.items[i], *parent = &self.items[item->parent];

      path_item[item->path] = 0;
      parent->total += item->total;
      parent->total_count += item->total_count;
      item->next_sibling = parent->first_child;
      parent->first_child = i;
    }
  rs_sparse_recycle (path_item);
  return self;
}

void
rs_weighed_paths_clear (RsWeighedPaths *self)
{
  g_clear_pointer (&self->items, g_free);
  g_clear_pointer (&self->estimated, g_free);
}
