#include "app/rs-node-entries.h"

#include "app/rs-worker.h"
#include "model/rs-tree-pairing.h"
#include "model/rs-tree-walk.h"

typedef struct
{
  RsBasis basis;
  gboolean inverted;
  RsNodeEntries *owner; /* Not for the worker. */

  RsCallTree *waits;
  RsCallStats *calls;
} Job;

struct RsNodeEntries
{
  gpointer view;
  void (*completed) (gpointer view);
  RsWorker *worker;

  RsCallTree *tree;
  RsBasis basis;
  Job *extras;
  RsTreePairing *waits;
};

static void
job_free (gpointer data)
{
  Job *job = data;

  rs_basis_clear (&job->basis);
  g_clear_pointer (&job->waits, rs_call_tree_unref);
  g_clear_pointer (&job->calls, rs_call_stats_free);
  g_free (job);
}

static void
job_run (gpointer data)
{
  Job *job = data;

  if (rs_basis_is_traced (&job->basis))
    job->calls = rs_call_stats_new (job->basis.paths, &job->basis.scope);
  else
    {
      g_autoptr (RsStackWeights) waits = rs_basis_weigh_waits (&job->basis);

      job->waits = rs_call_tree_new (job->basis.paths, waits, job->inverted);
    }
}

/* The waits of the tree before serve until the new ones come, so that hatching does not flicker. */
static void
pair_trees (RsNodeEntries *self)
{
  g_clear_pointer (&self->waits, rs_tree_pairing_free);
  if (self->extras != NULL && self->extras->waits != NULL && rs_basis_mixes_waits (&self->basis)
      && self->extras->inverted == rs_call_tree_is_inverted (self->tree))
    self->waits = rs_tree_pairing_new (self->tree, self->extras->waits);
}

static void
job_finish (gpointer view, gpointer data)
{
  RsNodeEntries *self = ((Job *) data)->owner;

  g_clear_pointer (&self->extras, job_free);
  self->extras = data;
  pair_trees (self);
  self->completed (view);
}

static const RsJobFuncs job_funcs = { job_run, job_finish, job_free };

RsNodeEntries *
rs_node_entries_new (gpointer view, void (*completed) (gpointer view))
{
  RsNodeEntries *self = g_new0 (RsNodeEntries, 1);

  self->view = view;
  self->completed = completed;
  self->worker = rs_worker_new (view, &job_funcs);
  return self;
}

void
rs_node_entries_free (RsNodeEntries *self)
{
  rs_worker_free (self->worker);
  rs_basis_clear (&self->basis);
  g_clear_pointer (&self->tree, rs_call_tree_unref);
  g_clear_pointer (&self->extras, job_free);
  g_clear_pointer (&self->waits, rs_tree_pairing_free);
  g_free (self);
}

void
rs_node_entries_update (RsNodeEntries *self)
{
  RsDocument *document = rs_view_get_document (self->view);

  g_clear_pointer (&self->tree, rs_call_tree_unref);
  self->tree = rs_call_tree_ref (rs_document_get_tree (document));
  rs_basis_clear (&self->basis);
  rs_basis_init (&self->basis, document);
  pair_trees (self);

  if (rs_basis_is_traced (&self->basis) || rs_basis_mixes_waits (&self->basis))
    {
      Job *job = g_new0 (Job, 1);

      rs_basis_init (&job->basis, document);
      job->inverted = rs_call_tree_is_inverted (self->tree);
      job->owner = self;
      rs_worker_submit (self->worker, job);
    }
}

RsCallTree *
rs_node_entries_get_tree (const RsNodeEntries *self)
{
  return self->tree;
}

const RsBasis *
rs_node_entries_get_basis (const RsNodeEntries *self)
{
  return &self->basis;
}

static const RsCallFigures *
get_calls (const RsNodeEntries *self, const RsCallNode *node)
{
  const Job *extras = self->extras;

  if (extras == NULL || extras->calls == NULL || extras->basis.paths != self->basis.paths
      || !rs_basis_is_traced (&self->basis) || node->depth == 0)
    return NULL;
  if (rs_call_tree_is_inverted (self->tree))
    return node->depth == 1 ? &extras->calls->funcs[node->func] : NULL;
  return &extras->calls->paths[node->path];
}

RsEntry
rs_node_entries_get (RsNodeEntries *self, RsNodeIndex index)
{
  RsCallNode node = rs_call_tree_get_node (self->tree, index);

  return (RsEntry){
    .sums = { node.func, node.self, node.total, node.self_count, node.total_count },
    .category = node.category,
    .inlined = node.inlined,
    .wait = self->waits != NULL ? MIN (rs_tree_pairing_get (self->waits, index).total, node.total) : 0,
    .calls = get_calls (self, &node),
  };
}

RsNodeIndex
rs_node_entries_find_selection (RsNodeEntries *self)
{
  RsSelection selection = rs_document_get_selection (rs_view_get_document (self->view));

  if (selection.node != RS_NODE_TOP)
    return selection.node;
  return selection.func != RS_NONE ? rs_call_tree_find_func (self->tree, selection.func) : RS_NONE;
}
