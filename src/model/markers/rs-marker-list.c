#include "model/markers/rs-marker-list.h"

#include <stdlib.h>

#include "model/base/rs-parallel.h"
#include "model/base/rs-sparse.h"
#include "model/markers/rs-marker-keys.h"

/* A bucket is sorted on the main thread, in about a millisecond at this size. */
#define BUCKET_LENGTH 8192
#define MAX_BUCKETS 1024
#define SAMPLES_PER_BUCKET 16
#define BATCH_LENGTH 8
#define KEYS_AT_ONCE 512
/* Putting markers into buckets ("dealing") is shared among processors, each taking at least this many. */
#define LEAST_SHARE 10000

typedef struct
{
  gint64 key;
  gint64 start_ns;
  guint32 id;
} Entry;

struct RsMarkerList
{
  RsMarkerSet *set;
  RsMarkerKeys keys;
  guint32 *ids;
  guint n_buckets;            /* A power of two. */
  gint64 limits[MAX_BUCKETS]; /* Bucket i has the rough keys from limits[i] up to the next. */
  guint32 starts[MAX_BUCKETS + 1];
  guint8 sorted[MAX_BUCKETS];
};

/* Deals one slice of each thread's markers. */
typedef struct
{
  RsMarkerList *list;
  guint index, n_dealers;
  guint16 *buckets;          /* Of its markers. */
  guint32 next[MAX_BUCKETS]; /* First how many it has for each bucket, then where in the ids they go. */
} Dealer;

static RsMarkerRef
resolve_id (const RsMarkerList *self, guint32 id)
{
  RsThreadIndex low = 0, high = self->set->profile->n_threads;

  while (high - low > 1)
    {
      RsThreadIndex middle = low + (high - low) / 2;

      if (self->keys.first_id[middle] <= id)
        low = middle;
      else
        high = middle;
    }
  return (RsMarkerRef){ low, id - self->keys.first_id[low] };
}

static int
compare_entries (const void *a_data, const void *b_data)
{
  const Entry *a = a_data, *b = b_data;

  if (a->key != b->key)
    return RS_COMPARE (a->key, b->key);
  return a->start_ns != b->start_ns ? RS_COMPARE (a->start_ns, b->start_ns) : RS_COMPARE (a->id, b->id);
}

static void
sort_bucket (RsMarkerList *self, guint bucket)
{
  guint32 *ids = self->ids + self->starts[bucket];
  guint32 length = self->starts[bucket + 1] - self->starts[bucket];
  g_autofree Entry *entries = NULL;

  if (self->sorted[bucket] || length == 0)
    return;
  entries = g_new (Entry, length);
  for (guint32 i = 0; i < length; i++)
    {
      RsMarkerRef marker = resolve_id (self, ids[i]);

      entries[i] = (Entry){ rs_marker_keys_get (&self->keys, marker),
                            rs_marker_get_range (self->set->profile, marker).start_ns, ids[i] };
    }
  qsort (entries, length, sizeof *entries, compare_entries);
  for (guint32 i = 0; i < length; i++)
    ids[i] = entries[i].id;
  self->sorted[bucket] = TRUE;
}

/* Limits from a sample of the keys, taken at uneven steps because markers often come in a fixed cycle. */
static void
choose_limits (RsMarkerList *self)
{
  const RsMarkerSet *set = self->set;
  g_autoptr (GArray) sample = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gint32 step;
  gint64 skip = 0;

  self->n_buckets = 1;
  while (self->n_buckets < MAX_BUCKETS && set->count / self->n_buckets > BUCKET_LENGTH)
    self->n_buckets *= 2;
  step = (gint32) (set->count / self->n_buckets / SAMPLES_PER_BUCKET) + 1;
  for (guint32 i = 0; self->n_buckets > 1 && i < set->n_threads; i++)
    {
      RsMarkerRef marker = { set->threads[i] };
      RsMarkerIter iter = rs_marker_set_iterate (set, marker.thread);

      while (rs_marker_iter_next (&iter, &marker.row))
        if (skip-- == 0)
          {
            g_array_append_val (sample, ((Entry){ rs_marker_keys_get_rough (&self->keys, marker) }));
            skip = g_rand_int_range (random, 0, step * 2);
          }
    }
  g_array_sort (sample, compare_entries);
  for (guint bucket = 1; bucket < self->n_buckets; bucket++)
    self->limits[bucket] = g_array_index (sample, Entry, (gsize) bucket * sample->len / self->n_buckets).key;
}

/* Several bisections at once and without branches, so that they overlap in the processor. */
static inline void
find_buckets (const RsMarkerList *self, const gint64 keys[BATCH_LENGTH], guint16 buckets[BATCH_LENGTH])
{
  gsize found[BATCH_LENGTH] = { 0 };

  for (gsize step = self->n_buckets / 2; step > 0; step /= 2)
    {
      const gint64 *limits = self->limits + step;

#pragma GCC unroll 8
      for (guint i = 0; i < BATCH_LENGTH; i++)
        found[i] = keys[i] >= limits[found[i]] ? found[i] + step : found[i];
    }
#pragma GCC unroll 8
  for (guint i = 0; i < BATCH_LENGTH; i++)
    buckets[i] = found[i];
}

static RsMarkerIter
iterate_slice (const Dealer *dealer, RsThreadIndex thread)
{
  return rs_marker_set_iterate_part (dealer->list->set, thread, dealer->index, dealer->n_dealers);
}

static void
classify (guint part, gpointer dealers)
{
  Dealer *dealer = (Dealer *) dealers + part;
  const RsMarkerList *list = dealer->list;
  gint64 keys[KEYS_AT_ONCE] = { 0 };
  gsize length = 0;

  dealer->buckets = rs_dense_new (guint16, list->set->count + BATCH_LENGTH);
  for (guint32 i = 0; i < list->set->n_threads; i++)
    {
      RsMarkerIter iter = iterate_slice (dealer, list->set->threads[i]);
      guint n_keys;

      for (; (n_keys =
                  rs_marker_keys_read_rough (&list->keys, list->set->threads[i], &iter, keys, KEYS_AT_ONCE))
             > 0;
           length += n_keys)
        for (guint first = 0; first < n_keys; first += BATCH_LENGTH)
          find_buckets (list, keys + first, dealer->buckets + length + first);
    }
  for (gsize i = 0; i < length; i++)
    dealer->next[dealer->buckets[i]]++;
}

static void
scatter (guint part, gpointer dealers)
{
  Dealer *dealer = (Dealer *) dealers + part;
  RsMarkerList *list = dealer->list;
  g_autofree guint16 *buckets = dealer->buckets;
  gsize position = 0;

  for (guint32 i = 0; i < list->set->n_threads; i++)
    {
      RsMarkerIter iter = iterate_slice (dealer, list->set->threads[i]);
      guint32 first_id = list->keys.first_id[list->set->threads[i]], row;

      while (rs_marker_iter_next (&iter, &row))
        list->ids[dealer->next[buckets[position++]]++] = first_id + row;
    }
}

static void
deal (RsMarkerList *self)
{
  guint n_dealers = rs_count_workers (self->set->count, LEAST_SHARE);
  g_autofree Dealer *dealers = g_new (Dealer, n_dealers);
  guint32 position = 0;

  for (guint i = 0; i < n_dealers; i++)
    dealers[i] = (Dealer){ self, i, n_dealers };
  rs_parallel_for (n_dealers, classify, dealers);
  for (guint bucket = 0; bucket < self->n_buckets; self->starts[++bucket] = position)
    for (guint i = 0; i < n_dealers; i++)
      {
        guint32 count = dealers[i].next[bucket];

        dealers[i].next[bucket] = position;
        position += count;
      }
  self->ids = rs_dense_new (guint32, self->set->count + 1);
  rs_parallel_for (n_dealers, scatter, dealers);
}

RsMarkerList *
rs_marker_list_new (const RsMarkerSet *set, RsMarkerOrder order, GCancellable *cancellable)
{
  g_autoptr (RsMarkerList) self = g_new0 (RsMarkerList, 1);

  self->set = rs_marker_set_ref (set);
  if (!rs_marker_keys_init (&self->keys, set, order, cancellable))
    return NULL;
  choose_limits (self);
  deal (self);

  /* Many equal keys make a bucket too long to sort later on the main thread, so it is sorted here. */
  for (guint bucket = 0; bucket < self->n_buckets; bucket++)
    if (self->starts[bucket + 1] - self->starts[bucket]
        > 4 * MAX (BUCKET_LENGTH, set->count / self->n_buckets))
      sort_bucket (self, bucket);
  return g_steal_pointer (&self);
}

void
rs_marker_list_free (RsMarkerList *self)
{
  rs_marker_keys_clear (&self->keys);
  rs_marker_set_unref (self->set);
  g_free (self->ids);
  g_free (self);
}

RsMarkerRef
rs_marker_list_get (RsMarkerList *self, guint32 position)
{
  guint bucket = 0;

  g_return_val_if_fail (position < self->set->count, RS_NO_MARKER);

  for (guint step = self->n_buckets / 2; step > 0; step /= 2)
    if (self->starts[bucket + step] <= position)
      bucket += step;
  sort_bucket (self, bucket);
  return resolve_id (self, self->ids[position]);
}

guint32
rs_marker_list_find (RsMarkerList *self, RsMarkerRef marker)
{
  gint64 keys[BATCH_LENGTH] = { 0 };
  guint16 buckets[BATCH_LENGTH];
  guint32 position;

  if (!rs_marker_set_contains (self->set, marker))
    return RS_NONE;
  keys[0] = rs_marker_keys_get_rough (&self->keys, marker);
  find_buckets (self, keys, buckets);
  sort_bucket (self, buckets[0]);
  position = self->starts[buckets[0]];
  while (self->ids[position] != self->keys.first_id[marker.thread] + marker.row)
    position++;
  return position;
}
