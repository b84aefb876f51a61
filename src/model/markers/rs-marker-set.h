/* The markers that pass a filter: the first step of the table, the statistics and the chart. Immutable;
 * any thread may make or read one. */
#pragma once

#include "model/base/rs-parallel.h"
#include "model/markers/rs-marker.h"

G_BEGIN_DECLS

typedef struct
{
  const RsThreadIndex *threads;
  guint32 n_threads;
  RsRange range;      /* Keeps the intervals that overlap it and the instants in it. */
  const char *search; /* As rs-marker-search.h describes; may be NULL. */
  const char *type;   /* If not NULL, only markers of this schema. */
  gboolean searches_stacks;
} RsMarkerFilter;

typedef struct
{
  RsProfile *profile;
  RsThreadIndex *threads;
  guint32 n_threads;
  guint64 **bits; /* For each thread of the profile, a bit per marker; NULL outside the filter. */
  guint64 count;
  guint64 n_searched; /* How many there would be without the search. */
} RsMarkerSet;

/* NULL if cancelled. */
RsMarkerSet *rs_marker_set_new (const RsProfile *profile, const RsMarkerFilter *filter,
                                GCancellable *cancellable);
RsMarkerSet *rs_marker_set_ref (const RsMarkerSet *self);
void rs_marker_set_unref (RsMarkerSet *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsMarkerSet, rs_marker_set_unref)

static inline gboolean
rs_marker_set_contains (const RsMarkerSet *self, RsMarkerRef marker)
{
  return rs_marker_exists (self->profile, marker) && self->bits[marker.thread] != NULL
         && (self->bits[marker.thread][marker.row / 64] >> (marker.row % 64) & 1);
}

/* Goes through one thread's markers in the order of their rows. */
typedef struct
{
  const guint64 *bits;
  guint64 word;
  guint32 next_word;
  guint32 n_words;
} RsMarkerIter;

static inline RsMarkerIter
rs_marker_set_iterate (const RsMarkerSet *self, RsThreadIndex thread)
{
  return (RsMarkerIter){ .bits = self->bits[thread],
                         .n_words = (self->profile->threads[thread]->markers.rows.length + 63) / 64 };
}

/* The same for one of @n_parts slices of the thread's rows. */
static inline RsMarkerIter
rs_marker_set_iterate_part (const RsMarkerSet *self, RsThreadIndex thread, guint part, guint n_parts)
{
  RsMarkerIter iter = rs_marker_set_iterate (self, thread);

  iter.next_word = rs_part_start (iter.n_words, part, n_parts);
  iter.n_words = rs_part_start (iter.n_words, part + 1, n_parts);
  return iter;
}

static inline gboolean
rs_marker_iter_next (RsMarkerIter *iter, guint32 *out_row)
{
  while (iter->word == 0)
    {
      if (iter->next_word == iter->n_words)
        return FALSE;
      iter->word = iter->bits[iter->next_word++];
    }
  *out_row = (iter->next_word - 1) * 64 + __builtin_ctzll (iter->word);
  iter->word &= iter->word - 1;
  return TRUE;
}

/* The marker that starts next after @from, or last before it; ties go by thread, then as
 * rs_profile_get_marker_order () has them. From RS_NO_MARKER, the first or the last. RS_NO_MARKER at the
 * end. */
RsMarkerRef rs_marker_set_step (const RsMarkerSet *self, RsMarkerRef from, gboolean forward);

G_END_DECLS
