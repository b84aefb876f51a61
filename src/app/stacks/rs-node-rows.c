#include "app/stacks/rs-node-rows.h"

#include "app/document/rs-worker.h"
#include "model/stacks/rs-tree-pairing.h"
#include "model/stacks/rs-tree-walk.h"

typedef struct
{
  RsBasis basis;
  gboolean inverted;
  RsNodeRows *owner; /* Not for the worker. */

  RsWeightComparison *change; /* Or NULL. */
  GPtrArray *weights;         /* Its layers, or the waits alone; or NULL. */
  GPtrArray *trees;
  RsCallStats *calls;
} Job;

struct RsNodeRows
{
  gpointer view;
  void (*completed) (gpointer view);
  RsWorker *worker;

  RsCallTree *tree;
  RsBasis basis;
  Job *extras;
  GPtrArray *pairings; /* With each of the extras' trees. */
};

static void
job_free (gpointer data)
{
  Job *job = data;

  rs_basis_clear (&job->basis);
  g_clear_pointer (&job->change, rs_weight_comparison_free);
  g_clear_pointer (&job->weights, g_ptr_array_unref);
  g_clear_pointer (&job->trees, g_ptr_array_unref);
  g_clear_pointer (&job->calls, rs_call_stats_free);
  g_free (job);
}

static void
job_run (gpointer data)
{
  Job *job = data;

  if (rs_basis_has_calls (&job->basis))
    {
      job->calls = rs_call_stats_new (job->basis.paths, &job->basis.scope);
      return;
    }
  if (job->basis.comparison != NULL)
    {
      job->change = rs_weight_comparison_new (job->basis.paths, &job->basis.scope);
      job->weights = g_ptr_array_ref (job->change->layers);
    }
  else
    {
      job->weights = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_stack_weights_unref);
      g_ptr_array_add (job->weights, rs_basis_weigh_waits (&job->basis));
    }
  job->trees = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_call_tree_unref);
  for (guint i = 0; i < job->weights->len; i++)
    g_ptr_array_add (job->trees, rs_call_tree_new (job->basis.paths, job->weights->pdata[i], job->inverted));
}

/* The extras of the tree before serve until the new ones come, so that colours and hatching do not flicker.
 */
static void
pair_trees (RsNodeRows *self)
{
  const Job *extras = self->extras;

  g_ptr_array_set_size (self->pairings, 0);
  if (extras == NULL || extras->trees == NULL || extras->basis.scope.weight != self->basis.scope.weight
      || extras->basis.comparison != self->basis.comparison
      || extras->inverted != rs_call_tree_is_inverted (self->tree))
    return;
  for (guint i = 0; i < extras->trees->len; i++)
    g_ptr_array_add (self->pairings, rs_tree_pairing_new (self->tree, extras->trees->pdata[i]));
}

static void
job_finish (gpointer view, gpointer data)
{
  RsNodeRows *self = ((Job *) data)->owner;

  g_clear_pointer (&self->extras, job_free);
  self->extras = data;
  pair_trees (self);
  self->completed (view);
}

static const RsJobFuncs job_funcs = { job_run, job_finish, job_free };

RsNodeRows *
rs_node_rows_new (gpointer view, void (*completed) (gpointer view))
{
  RsNodeRows *self = g_new0 (RsNodeRows, 1);

  self->view = view;
  self->completed = completed;
  self->pairings = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_tree_pairing_free);
  self->worker = rs_worker_new (view, &job_funcs);
  return self;
}

void
rs_node_rows_free (RsNodeRows *self)
{
  rs_worker_free (self->worker);
  rs_basis_clear (&self->basis);
  g_clear_pointer (&self->tree, rs_call_tree_unref);
  g_clear_pointer (&self->extras, job_free);
  g_ptr_array_unref (self->pairings);
  g_free (self);
}

void
rs_node_rows_update (RsNodeRows *self)
{
  RsDocument *document = rs_view_get_document (self->view);

  g_clear_pointer (&self->tree, rs_call_tree_unref);
  self->tree = rs_call_tree_ref (rs_document_get_tree (document));
  rs_basis_clear (&self->basis);
  rs_basis_init (&self->basis, document);
  pair_trees (self);

  if (self->basis.comparison != NULL || rs_basis_has_calls (&self->basis)
      || rs_basis_mixes_waits (&self->basis))
    {
      Job *job = g_new0 (Job, 1);

      rs_basis_init (&job->basis, document);
      job->inverted = rs_call_tree_is_inverted (self->tree);
      job->owner = self;
      rs_worker_submit (self->worker, job);
    }
}

RsCallTree *
rs_node_rows_get_tree (const RsNodeRows *self)
{
  return self->tree;
}

const RsBasis *
rs_node_rows_get_basis (const RsNodeRows *self)
{
  return &self->basis;
}

static const RsCallFigures *
get_calls (const RsNodeRows *self, const RsCallNode *node)
{
  const Job *extras = self->extras;

  if (extras == NULL || extras->calls == NULL || extras->basis.paths != self->basis.paths
      || !rs_basis_has_calls (&self->basis) || node->depth == 0)
    return NULL;
  if (rs_call_tree_is_inverted (self->tree))
    return node->depth == 1 ? &extras->calls->funcs[node->func] : NULL;
  return &extras->calls->paths[node->path];
}

static void
compare_runs (RsNodeRows *self, RsNodeIndex node, RsStackRow *entry)
{
  g_autofree RsFunctionRow *sums = g_new (RsFunctionRow, self->pairings->len);

  for (guint layer = 0; layer < self->pairings->len; layer++)
    sums[layer] = rs_stack_row_from_node (rs_tree_pairing_get (self->pairings->pdata[layer], node)).sums;
  rs_stack_row_compare (entry, self->extras->change, sums);
}

RsStackRow
rs_node_rows_get (RsNodeRows *self, RsNodeIndex index)
{
  RsCallNode node = rs_call_tree_get_node (self->tree, index);
  RsStackRow entry = rs_stack_row_from_node (node);

  entry.calls = get_calls (self, &node);
  entry.compared = self->basis.comparison != NULL;
  if (self->pairings->len > 0 && entry.compared)
    compare_runs (self, index, &entry);
  else if (self->pairings->len > 0)
    entry.wait = MIN (rs_tree_pairing_get (self->pairings->pdata[0], index).total, node.total);
  return entry;
}

RsNodeIndex
rs_node_rows_find_selection (RsNodeRows *self)
{
  RsSelection selection = rs_document_get_selection (rs_view_get_document (self->view));

  if (selection.node != RS_NODE_TOP)
    return selection.node;
  return selection.func != RS_NONE ? rs_call_tree_find_func (self->tree, selection.func) : RS_NONE;
}
