/* Indexes the samples in which the selection occurs, on a worker. */
#include "app/timeline/rs-track-chart-private.h"

#include "model/base/rs-parallel.h"

struct RsHighlight
{
  RsCallPaths *paths; /* NULL if nothing is highlighted. */
  GArray *threads;
  guint8 *stacks;
  RsFuncIndex func; /* To find the stacks by, if they are not given. */

  GHashTable *by_key; /* Of a track, to its RsActivityIndex. */
};

static void
highlight_free (gpointer data)
{
  RsHighlight *self = data;

  g_hash_table_unref (self->by_key);
  g_clear_pointer (&self->paths, rs_call_paths_unref);
  g_array_unref (self->threads);
  g_free (self->stacks);
  g_free (self);
}

typedef struct
{
  RsHighlight *highlight;
  RsStackColors *colors;
  const RsActivityIndex **wholes; /* Per thread of the profile. */
  RsActivityIndex **parts;        /* The same; NULL unless it is selected. */
} Indexing;

static void
index_thread (guint position, gpointer data)
{
  Indexing *indexing = data;
  RsThreadIndex thread = g_array_index (indexing->highlight->threads, RsThreadIndex, position);

  if (thread < indexing->highlight->paths->profile->n_threads)
    indexing->parts[thread] = rs_activity_index_recolor (indexing->wholes[thread], indexing->colors);
}

static void
add_track (RsHighlight *self, const RsTrack *track, RsActivityIndex **by_thread)
{
  g_autoptr (GPtrArray) parts = g_ptr_array_new ();
  guint n_threads;
  const RsThreadIndex *threads = rs_track_get_threads (track, &n_threads);

  for (guint i = 0; track->activity != NULL && i < n_threads; i++)
    if (by_thread[threads[i]] != NULL)
      g_ptr_array_add (parts, by_thread[threads[i]]);
  if (parts->len > 0)
    g_hash_table_insert (
        self->by_key, GSIZE_TO_POINTER (track->key),
        track->kind == RS_TRACK_POOL ? rs_activity_index_new_sum (
            self->paths->profile, (RsActivityIndex **) parts->pdata, parts->len, RS_POOL_BINS)
                                     : parts->pdata[0]);
}

static void
index_tracks (RsHighlight *self, const RsProfile *profile)
{
  GPtrArray *tracks = rs_profile_get_tracks (profile)->tracks;
  g_autoptr (RsStackColors) colors = rs_stack_colors_new (profile, self->stacks);
  g_autofree const RsActivityIndex **wholes = g_new (const RsActivityIndex *, profile->n_threads);
  g_autofree RsActivityIndex **parts = g_new0 (RsActivityIndex *, profile->n_threads);

  for (guint i = 0; i < tracks->len; i++)
    {
      const RsTrack *track = tracks->pdata[i];

      if (track->kind == RS_TRACK_THREAD)
        wholes[track->thread] = track->activity;
    }
  rs_parallel_for (self->threads->len, index_thread, &(Indexing){ self, colors, wholes, parts });
  for (guint i = 0; i < tracks->len; i++)
    add_track (self, tracks->pdata[i], parts);
}

static void
highlight_run (gpointer data)
{
  RsHighlight *self = data;

  if (self->paths == NULL)
    return;
  if (self->stacks == NULL)
    {
      g_autofree guint8 *funcs = g_new0 (guint8, self->paths->n_funcs);

      funcs[self->func] = TRUE;
      self->stacks = rs_call_paths_match_stacks (self->paths, funcs);
    }

  index_tracks (self, self->paths->profile);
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
  job->by_key = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) rs_activity_index_free);
  job->threads = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (RsThreadIndex)), scope.threads,
                                      scope.n_threads);
  job->func = rs_selection_has_wait (&selection) ? RS_NONE : selection.func;
  /* A search for markers finds no function, and should not fade every track. */
  if (matches != NULL && memchr (matches->stacks, TRUE, paths->profile->stacks.rows.length) != NULL)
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
