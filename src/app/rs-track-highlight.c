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

/* Indexing reads every sample, so all processors share it. */
typedef struct
{
  RsHighlight *highlight;
  const guint8 *colors;
  RsActivityIndex **by_thread;
  GMutex lock; /* For the highlight's lists. */
} Indexing;

static void
index_thread (gpointer item, gpointer data)
{
  Indexing *indexing = data;
  const RsProfile *profile = indexing->highlight->paths->profile;
  RsThreadIndex thread = *(const RsThreadIndex *) item;

  if (thread >= profile->n_threads)
    return;
  indexing->by_thread[thread] = rs_activity_index_new (profile, thread, indexing->colors);
  g_mutex_lock (&indexing->lock);
  g_ptr_array_add (indexing->highlight->activities, indexing->by_thread[thread]);
  g_mutex_unlock (&indexing->lock);
}

static void
index_track (gpointer item, gpointer data)
{
  const RsTrack *track = *(const RsTrack **) item;
  Indexing *indexing = data;
  RsHighlight *self = indexing->highlight;
  g_autoptr (GPtrArray) parts = g_ptr_array_new ();
  guint n_threads = 0;
  const RsThreadIndex *threads = track->activity != NULL ? rs_track_get_threads (track, &n_threads) : NULL;
  RsActivityIndex *activity;

  for (guint i = 0; i < n_threads; i++)
    if (indexing->by_thread[threads[i]] != NULL)
      g_ptr_array_add (parts, indexing->by_thread[threads[i]]);
  if (parts->len == 0)
    return;

  activity = parts->pdata[0];
  if (track->kind == RS_TRACK_POOL)
    activity = rs_activity_index_new_sum (self->paths->profile, (RsActivityIndex **) parts->pdata, parts->len,
                                          RS_POOL_BINS);
  g_mutex_lock (&indexing->lock);
  if (track->kind == RS_TRACK_POOL)
    g_ptr_array_add (self->activities, activity);
  g_hash_table_insert (self->by_key, GSIZE_TO_POINTER (track->key), activity);
  g_mutex_unlock (&indexing->lock);
}

static void
index_each (Indexing *indexing, GFunc index, gpointer items, guint n_items, gsize item_size)
{
  GThreadPool *pool = g_thread_pool_new (index, indexing, g_get_num_processors (), FALSE, NULL);

  for (guint i = 0; i < n_items; i++)
    g_thread_pool_push (pool, (char *) items + i * item_size, NULL);
  g_thread_pool_free (pool, FALSE, TRUE);
}

static void
highlight_run (gpointer data)
{
  RsHighlight *self = data;
  g_autofree RsActivityIndex **by_thread = NULL;
  g_autofree guint8 *colors = NULL;
  Indexing indexing;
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
  tracks = rs_profile_get_tracks (profile)->tracks;
  indexing = (Indexing){ self, colors, by_thread };
  g_mutex_init (&indexing.lock);
  index_each (&indexing, index_thread, self->threads->data, self->threads->len, sizeof (RsThreadIndex));
  index_each (&indexing, index_track, tracks->pdata, tracks->len, sizeof (RsTrack *));
  g_mutex_clear (&indexing.lock);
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
