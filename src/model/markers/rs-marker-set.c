#include "model/markers/rs-marker-set.h"

#include "model/markers/rs-marker-lanes.h"
#include "model/markers/rs-marker-search.h"

#define WORDS_PER_CANCEL_CHECK 1024
#define LEAST_SHARE 100000

static guint64
match_range (const RsMarkerTable *markers, guint32 first_row, guint n_rows, RsRange range)
{
  const gint64 *start_ns = markers->start_ns + first_row, *end_ns = markers->end_ns + first_row;
  guint64 word = 0;

  for (guint i = 0; i < n_rows; i++)
    word |= (guint64) ((start_ns[i] < range.end_ns)
                       & ((end_ns[i] > range.start_ns) | (start_ns[i] >= range.start_ns)))
            << i;
  return word;
}

static guint64
match_schema (const RsMarkerTable *markers, guint32 first_row, guint n_rows, RsSchemaIndex schema)
{
  guint64 word = 0;

  for (guint i = 0; schema != RS_NONE && i < n_rows; i++)
    word |= (guint64) (markers->schema[first_row + i] == schema) << i;
  return word;
}

typedef struct
{
  RsMarkerSet *set;
  const RsMarkerFilter *filter;
  RsSchemaIndex schema;
  GCancellable *cancellable;
  guint n_parts;
  guint64 counts[RS_MAX_WORKERS];
  guint64 n_searched[RS_MAX_WORKERS];
} Job;

/* Fills one slice of a thread's bits. */
static void
filter_slice (Job *job, RsSearch *search, RsThreadIndex thread, guint part)
{
  const RsMarkerTable *markers = &job->set->profile->threads[thread]->markers;
  RsMarkerIter slice = rs_marker_set_iterate_part (job->set, thread, part, job->n_parts);
  guint64 count = 0, n_searched = 0;

  for (guint32 i = slice.next_word; i < slice.n_words; i++)
    {
      guint32 row = i * 64, n_rows = MIN (64, markers->rows.length - row);
      guint64 word =
          job->filter->type != NULL ? match_schema (markers, row, n_rows, job->schema) : G_MAXUINT64;

      if ((i - slice.next_word) % WORDS_PER_CANCEL_CHECK == 0
          && g_cancellable_is_cancelled (job->cancellable))
        return;
      if (word != 0)
        word &= match_range (markers, row, n_rows, job->filter->range);
      n_searched += __builtin_popcountll (word);
      if (word != 0 && search != NULL)
        word = rs_marker_search_match (search, thread, row, word);
      count += __builtin_popcountll (word);
      job->set->bits[thread][i] = word;
    }
  job->counts[part] += count;
  job->n_searched[part] += n_searched;
}

static void
filter_part (guint part, gpointer data)
{
  Job *job = data;
  g_autoptr (RsSearch) search =
      rs_marker_search_new (job->set->profile, job->filter->search, job->filter->searches_stacks);

  for (guint32 i = 0; i < job->set->n_threads; i++)
    filter_slice (job, search, job->set->threads[i], part);
}

RsMarkerSet *
rs_marker_set_new (const RsProfile *profile, const RsMarkerFilter *filter, GCancellable *cancellable)
{
  g_autoptr (RsMarkerSet) self = g_atomic_rc_box_new0 (RsMarkerSet);
  Job job = { self, filter, filter->type != NULL ? rs_profile_find_schema (profile, filter->type) : RS_NONE,
              cancellable };
  guint64 n_markers = 0;

  self->profile = rs_profile_ref (profile);
  self->threads = g_new (RsThreadIndex, filter->n_threads);
  self->bits = g_new0 (guint64 *, profile->n_threads);
  for (guint32 i = 0; i < filter->n_threads; i++)
    if (self->bits[filter->threads[i]] == NULL)
      {
        RsThreadIndex thread = self->threads[self->n_threads++] = filter->threads[i];

        self->bits[thread] = g_new (guint64, profile->threads[thread]->markers.rows.length / 64 + 1);
        n_markers += profile->threads[thread]->markers.rows.length;
      }
  job.n_parts = rs_count_workers (n_markers, LEAST_SHARE);
  rs_parallel_for (job.n_parts, filter_part, &job);
  for (guint part = 0; part < job.n_parts; part++)
    {
      self->count += job.counts[part];
      self->n_searched += job.n_searched[part];
    }
  return g_cancellable_is_cancelled (cancellable) ? NULL : g_steal_pointer (&self);
}

RsMarkerSet *
rs_marker_set_ref (const RsMarkerSet *self)
{
  return g_atomic_rc_box_acquire ((RsMarkerSet *) self);
}

static void
clear_set (gpointer data)
{
  RsMarkerSet *self = data;

  for (guint32 i = 0; i < self->n_threads; i++)
    g_free (self->bits[self->threads[i]]);
  g_free (self->bits);
  g_free (self->threads);
  rs_profile_unref (self->profile);
}

void
rs_marker_set_unref (RsMarkerSet *self)
{
  g_atomic_rc_box_release_full (self, clear_set);
}

static gboolean
precedes (const RsProfile *profile, RsMarkerRef a, RsMarkerRef b)
{
  gint64 a_ns = rs_marker_get_range (profile, a).start_ns, b_ns = rs_marker_get_range (profile, b).start_ns;

  if (a.thread == b.thread)
    return rs_markers_precede (&profile->threads[a.thread]->markers, a.row, b.row);
  return a_ns != b_ns ? a_ns < b_ns : a.thread < b.thread;
}

static RsMarkerRef
step_in_thread (const RsMarkerSet *self, RsThreadIndex thread, RsMarkerRef from, gboolean forward)
{
  const guint32 *order = rs_profile_get_marker_order (self->profile, thread);
  guint32 length = self->profile->threads[thread]->markers.rows.length;
  guint32 low = 0, high = length;

  if (!rs_marker_exists (self->profile, from))
    low = high = forward ? 0 : length;
  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;
      RsMarkerRef marker = { thread, order[middle] };

      if (forward ? !precedes (self->profile, from, marker) : precedes (self->profile, marker, from))
        low = middle + 1;
      else
        high = middle;
    }
  for (guint32 i = forward ? low : low - 1; i < length; i += forward ? 1 : -1)
    if (self->bits[thread][order[i] / 64] >> (order[i] % 64) & 1)
      return (RsMarkerRef){ thread, order[i] };
  return RS_NO_MARKER;
}

RsMarkerRef
rs_marker_set_step (const RsMarkerSet *self, RsMarkerRef from, gboolean forward)
{
  RsMarkerRef best = RS_NO_MARKER;

  for (guint32 i = 0; i < self->n_threads; i++)
    {
      RsMarkerRef next = step_in_thread (self, self->threads[i], from, forward);

      if (next.thread != RS_NONE
          && (best.thread == RS_NONE || precedes (self->profile, next, best) == !!forward))
        best = next;
    }
  return best;
}
