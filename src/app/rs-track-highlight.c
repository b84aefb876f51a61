/* Indexes the samples in which the selection occurs, on a worker. */
#include "app/rs-track-chart-private.h"

struct RsHighlight
{
  RsCallPaths *paths; /* NULL if nothing is highlighted. */
  GArray *threads;
  guint8 *stacks;
  RsFuncIndex func; /* To find the stacks by, if they are not given. */

  GPtrArray *activities;
  GHashTable *by_key;
};

static void
highlight_free (gpointer data)
{
  RsHighlight *self = data;

  g_ptr_array_unref (self->activities);
  g_hash_table_unref (self->by_key);
  g_clear_pointer (&self->paths, rs_call_paths_unref);
  g_array_unref (self->threads);
  g_free (self->stacks);
  g_free (self);
}

static void
index_track (RsHighlight *self, const RsTrack *track, RsActivityIndex **by_thread)
{
  g_autoptr (GPtrArray) parts = g_ptr_array_new ();
  guint n_threads;
  const RsThreadIndex *threads = rs_track_get_threads (track, &n_threads);
  RsActivityIndex *activity;

  for (guint i = 0; i < n_threads; i++)
    if (by_thread[threads[i]] != NULL)
      g_ptr_array_add (parts, by_thread[threads[i]]);
  if (parts->len == 0)
    return;

  activity = parts->pdata[0];
  if (track->kind == RS_TRACK_POOL)
    {
      activity = rs_activity_index_new_sum (self->paths->profile, (RsActivityIndex **) parts->pdata,
                                            parts->len, RS_POOL_BINS);
      g_ptr_array_add (self->activities, activity);
    }
  g_hash_table_insert (self->by_key, GSIZE_TO_POINTER (track->key), activity);
}

typedef struct
{
  const RsProfile *profile;
  const guint8 *colors;
  RsActivityIndex **by_thread;
} Indexing;

static void
index_thread (gpointer thread, gpointer data)
{
  const Indexing *indexing = data;
  RsThreadIndex index = *(const RsThreadIndex *) thread;

  if (index < indexing->profile->n_threads)
    indexing->by_thread[index] = rs_activity_index_new (indexing->profile, index, indexing->colors);
}

/* It reads every sample, so all processors share it. */
static void
index_threads (RsHighlight *self, Indexing indexing)
{
  GThreadPool *pool = g_thread_pool_new (index_thread, &indexing, g_get_num_processors (), FALSE, NULL);

  for (guint i = 0; i < self->threads->len; i++)
    g_thread_pool_push (pool, &g_array_index (self->threads, RsThreadIndex, i), NULL);
  g_thread_pool_free (pool, FALSE, TRUE);
  for (RsThreadIndex thread = 0; thread < indexing.profile->n_threads; thread++)
    if (indexing.by_thread[thread] != NULL)
      g_ptr_array_add (self->activities, indexing.by_thread[thread]);
}

static void
highlight_run (gpointer data)
{
  RsHighlight *self = data;
  g_autofree RsActivityIndex **by_thread = NULL;
  g_autofree guint8 *colors = NULL;
  const RsProfile *profile;
  GPtrArray *tracks;

  if (self->paths == NULL)
    return;
  if (self->stacks == NULL)
    {
      g_autofree guint8 *funcs = g_new0 (guint8, self->paths->n_funcs);

      funcs[self->func] = TRUE;
      self->stacks = rs_call_paths_match_stacks (self->paths, funcs);
    }

  profile = self->paths->profile;
  colors = rs_activity_color_stacks (profile, self->stacks);
  by_thread = g_new0 (RsActivityIndex *, profile->n_threads);
  index_threads (self, (Indexing){ profile, colors, by_thread });

  tracks = rs_profile_get_tracks (profile)->tracks;
  for (guint i = 0; i < tracks->len; i++)
    if (((const RsTrack *) tracks->pdata[i])->activity != NULL)
      index_track (self, tracks->pdata[i], by_thread);
}

static void
highlight_finish (gpointer view, gpointer job)
{
  RsTrackChart *self = view;

  g_clear_pointer (&self->highlight, highlight_free);
  self->highlight = job;
  rs_chart_invalidate (self);
}

const RsJobFuncs rs_highlight_job_funcs = { highlight_run, highlight_finish, highlight_free };

void
rs_track_chart_update_highlight (RsTrackChart *self, RsChange changes)
{
  RsDocument *document = rs_view_get_document (self);
  RsCallPaths *paths = rs_document_get_paths (document);
  const RsMatches *matches = rs_document_get_matches (document);
  RsSelection selection = rs_document_get_selection (document);
  RsScope scope = rs_document_get_scope (document);
  RsHighlight *job;

  /* A dragged range makes new trees and new counts of matches, of the same stacks. */
  if (changes & RS_CHANGE_SEARCH)
    self->search_changed = TRUE;
  if (!(changes & (RS_CHANGE_SELECTION | RS_CHANGE_THREADS)) && paths == self->highlighted_paths
      && !(self->search_changed && (changes & RS_CHANGE_MATCHES)))
    return;
  if (!rs_document_is_computing (document))
    self->search_changed = FALSE;
  g_clear_pointer (&self->highlighted_paths, rs_call_paths_unref);
  self->highlighted_paths = paths != NULL ? rs_call_paths_ref (paths) : NULL;

  job = g_new0 (RsHighlight, 1);
  job->activities = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_activity_index_free);
  job->by_key = g_hash_table_new (NULL, NULL);
  job->threads = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (RsThreadIndex)), scope.threads,
                                      scope.n_threads);
  job->func = selection.func;
  if (matches != NULL)
    job->stacks = g_memdup2 (matches->stacks, paths->profile->stacks.rows.length);
  else if (selection.kind == RS_SELECTION_NODE)
    job->stacks = rs_call_tree_match_stacks (rs_document_get_tree (document), selection.node);
  if (job->stacks != NULL || job->func != RS_NONE)
    job->paths = rs_call_paths_ref (paths);
  rs_worker_submit (self->worker, job);
}

const RsActivityIndex *
rs_highlight_get (const RsHighlight *self, const RsTrack *track)
{
  return self != NULL ? g_hash_table_lookup (self->by_key, GSIZE_TO_POINTER (track->key)) : NULL;
}
