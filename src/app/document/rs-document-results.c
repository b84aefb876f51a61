/* Computes the document's paths, weights, tree and matches on a worker. One job runs at a time, and whatever
 * changes meanwhile makes one more, so a drag shows results as fast as they can be had. */
#include "app/document/rs-document-private.h"

typedef struct
{
  RsProfile *profile;
  RsViewState *state;
  char *search;
  gboolean search_filters;
  RsNotes *notes;
  RsStale stale;

  /* The previous results, replaced where they are stale. */
  RsCallPaths *paths;
  RsStackWeights *weights;
  guint8 *matching_funcs;
  GHashTable *func_notes;

  RsFuncMap *map; /* If the profile is a new one. */
  RsCallTree *tree;
  RsMatches *matches;
} Job;

void
rs_matches_free (RsMatches *self)
{
  g_free (self->funcs);
  g_free (self->stacks);
  g_free (self);
}

static void
job_free (Job *job)
{
  rs_profile_unref (job->profile);
  rs_view_state_free (job->state);
  g_free (job->search);
  rs_notes_unref (job->notes);
  g_free (job->matching_funcs);
  g_clear_pointer (&job->func_notes, g_hash_table_unref);
  g_clear_pointer (&job->paths, rs_call_paths_unref);
  g_clear_pointer (&job->weights, rs_stack_weights_unref);
  g_clear_pointer (&job->map, rs_func_map_free);
  g_clear_pointer (&job->tree, rs_call_tree_unref);
  g_clear_pointer (&job->matches, rs_matches_free);
  g_free (job);
}

static void
compute_paths (Job *job)
{
  RsStackFilter filter = {
    .transforms = (const RsTransform *) job->state->transforms->data,
    .n_transforms = job->state->transforms->len,
    .frames = job->state->frames,
    .search = job->search_filters ? job->search : NULL,
  };

  if (job->paths != NULL && job->paths->profile != job->profile)
    {
      job->map = rs_func_map_new (job->paths->profile, job->profile);
      rs_view_state_map_funcs (job->state, job->map);
    }
  g_clear_pointer (&job->paths, rs_call_paths_unref);
  job->paths = rs_call_paths_new (job->profile, &filter);
}

static void
compute_weights (Job *job)
{
  const RsViewState *state = job->state;
  RsScope scope = { (const RsThreadIndex *) state->threads->data, state->threads->len, state->preview,
                    state->weight };

  if (rs_range_is_empty (scope.range))
    scope.range = state->ranges->len > 0 ? g_array_index (state->ranges, RsRange, state->ranges->len - 1)
                                         : RS_RANGE_ALL;
  g_clear_pointer (&job->weights, rs_stack_weights_unref);
  job->weights = rs_stack_weights_new_without_idle (job->profile, &scope);
}

static guint32
count_matching_funcs (const RsCallPaths *paths, const guint8 *funcs, guint8 *used_paths)
{
  g_autofree guint8 *counted = g_new0 (guint8, paths->n_funcs);
  guint32 n_funcs = 0;

  for (RsPathIndex path = paths->n_paths; path-- > 0;)
    {
      RsFuncIndex func = paths->func[path];

      if (!used_paths[path])
        continue;
      if (paths->prefix[path] != RS_NONE)
        used_paths[paths->prefix[path]] = TRUE;
      n_funcs += funcs[func] && !counted[func];
      counted[func] = TRUE;
    }
  return n_funcs;
}

static void
compute_matches (Job *job)
{
  const RsCallPaths *paths = job->paths;
  g_autofree guint8 *used_paths = g_new0 (guint8, paths->n_paths);
  RsMatches *matches = job->matches = g_new0 (RsMatches, 1);

  matches->funcs = job->matching_funcs != NULL ? g_steal_pointer (&job->matching_funcs)
                                               : rs_call_paths_search_funcs (paths, job->search);
  matches->stacks = rs_call_paths_match_stacks (paths, matches->funcs);
  for (RsStackIndex stack = 0; stack < job->profile->stacks.rows.length; stack++)
    if (matches->stacks[stack] && job->weights->weight[stack] != 0)
      {
        matches->weight += job->weights->weight[stack];
        matches->estimated += rs_stack_weights_get_estimated (job->weights, stack);
        used_paths[paths->stack_path[stack]] = TRUE;
      }
  matches->n_funcs = count_matching_funcs (paths, matches->funcs, used_paths);
}

static void
compute_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Job *job = data;

  if (job->paths == NULL || job->paths->profile != job->profile)
    job->stale |= RS_STALE_NOTES;
  if (job->stale & RS_STALE_NOTES)
    job->func_notes = rs_func_notes_new (job->notes, job->profile);
  if (job->stale & RS_STALE_PATHS)
    compute_paths (job);
  if (job->stale & RS_STALE_WEIGHTS)
    compute_weights (job);
  if (job->stale & ~RS_STALE_MATCHES)
    job->tree = rs_call_tree_new (job->paths, job->weights, job->state->inverted);
  if (*job->search != '\0')
    compute_matches (job);
  g_task_return_boolean (task, TRUE);
}

static void
map_states (GPtrArray *states, const RsFuncMap *map)
{
  for (guint i = 0; i < states->len; i++)
    rs_view_state_map_funcs (states->pdata[i], map);
}

static void
on_computed (GObject *source, GAsyncResult *result, gpointer user_data)
{
  RsDocument *self = RS_DOCUMENT (source);
  Job *job = user_data;
  RsChange changes = RS_CHANGE_STATUS;

  if (job->map != NULL)
    {
      rs_view_state_map_funcs (self->state, job->map);
      map_states (self->past, job->map);
      map_states (self->future, job->map);
      changes |=
          rs_document_rename_notes (self, rs_document_get_paths (self)->profile, job->profile, job->map);
    }
  if (job->stale & RS_STALE_NOTES)
    {
      g_clear_pointer (&self->func_notes, g_hash_table_unref);
      self->func_notes = g_steal_pointer (&job->func_notes);
    }
  if (job->matches != NULL || self->matches != NULL)
    {
      g_clear_pointer (&self->matches, rs_matches_free);
      self->matches = g_steal_pointer (&job->matches);
      changes |= RS_CHANGE_MATCHES;
    }
  if (job->tree != NULL)
    {
      g_autoptr (RsCallTree) old_tree = self->tree;

      self->tree = g_steal_pointer (&job->tree);
      changes |= RS_CHANGE_TREE | rs_document_follow_selection (self, old_tree, job->map);
    }
  self->is_reshaping = (rs_view_state_compare (job->state, self->state) & RS_CHANGE_FILTER) != 0;
  job_free (job);

  self->computing = FALSE;
  rs_document_recompute (self, 0);
  rs_document_emit (self, changes);
  rs_document_catch_up (self);
}

void
rs_document_recompute (RsDocument *self, RsStale stale)
{
  g_autoptr (GTask) task = NULL;
  Job *job;

  self->stale |= stale;
  if (self->computing || self->stale == 0)
    return;

  job = g_new0 (Job, 1);
  job->profile = rs_profile_ref (self->profile);
  job->state = rs_view_state_copy (self->state);
  job->search = g_strdup (self->search);
  job->search_filters = self->search_filters;
  job->notes = rs_notes_ref (self->notes);
  job->stale = self->stale;
  if (self->tree != NULL)
    {
      job->paths = rs_call_paths_ref (rs_document_get_paths (self));
      job->weights = rs_stack_weights_ref (rs_document_get_weights (self));
    }
  if (self->matches != NULL && !(job->stale & (RS_STALE_PATHS | RS_STALE_MATCHES)))
    job->matching_funcs = g_memdup2 (self->matches->funcs, job->paths->n_funcs);
  self->stale = 0;
  self->computing = TRUE;

  task = g_task_new (self, NULL, on_computed, job);
  g_task_set_task_data (task, job, NULL);
  g_task_run_in_thread (task, compute_in_thread);
}

RsCallPaths *
rs_document_get_paths (RsDocument *self)
{
  return self->tree != NULL ? rs_call_tree_get_paths (self->tree) : NULL;
}

RsStackWeights *
rs_document_get_weights (RsDocument *self)
{
  return self->tree != NULL ? rs_call_tree_get_weights (self->tree) : NULL;
}

RsCallTree *
rs_document_get_tree (RsDocument *self)
{
  return self->tree;
}

const RsMatches *
rs_document_get_matches (RsDocument *self)
{
  return self->matches;
}

gboolean
rs_document_is_busy (RsDocument *self)
{
  return self->computing || self->n_works > 0;
}

gboolean
rs_document_is_computing (RsDocument *self)
{
  return self->computing;
}

void
rs_document_begin_work (RsDocument *self)
{
  self->n_works++;
}

void
rs_document_end_work (RsDocument *self)
{
  g_return_if_fail (self->n_works > 0);

  if (--self->n_works == 0)
    rs_document_emit (self, RS_CHANGE_STATUS);
}
