#include "model/rs-marker-list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/rs-marker-text.h"
#include "model/rs-tasks.h"

/* A bucket is sorted on the main thread, in about a millisecond at this size. */
#define BUCKET_LENGTH 8192
#define MAX_BUCKETS 1024
#define SAMPLES_PER_BUCKET 16
#define BATCH_LENGTH 8
#define KEYS_AT_ONCE 512

/* A key is the bits of a double, which order as it does, or lies above those of infinity. Its lowest bits are
 * nearly always 0, which leaves room to break ties by time when markers are dealt. */
#define TIE_BITS 20
#define TIE_MASK ((1 << TIE_BITS) - 1)
#define FIRST_TEXT_KEY (G_GINT64_CONSTANT (0x7ff0000000000000) + TIE_MASK + 1)
#define MISSING_KEY (G_MAXINT64 - TIE_MASK)

/* An id is a marker's place among all of the profile's, which halves the list's memory. */
typedef struct
{
  gint64 key;
  gint64 start_ns;
  guint32 id;
} Entry;

struct RsMarkerList
{
  RsMarkerSet *set;
  RsMarkerOrder order;
  guint32 *first_id; /* Per thread. */
  guint32 *ranks;    /* Of each text in its order: per string, or per id for labels. */
  guint32 *ids;
  guint n_buckets; /* A power of two. */
  gint64 origin_ns;
  guint time_shift;           /* Brings the time since the origin down to TIE_BITS. */
  gint64 limits[MAX_BUCKETS]; /* Bucket i has the rough keys from limits[i] up to the next. */
  guint32 starts[MAX_BUCKETS + 1];
  guint8 sorted[MAX_BUCKETS];
};

/* ---- Keys ---- */

/* The text that the column shows, or RS_NONE if it shows something else. */
static inline RsStringIndex
get_string (const RsMarkerList *self, const RsThread *thread, guint32 row, guint32 *out_field)
{
  switch (self->order.column)
    {
    case RS_MARKER_COLUMN_NAME:
      return thread->markers.name[row];
    case RS_MARKER_COLUMN_THREAD:
      return thread->name;
    case RS_MARKER_COLUMN_CATEGORY:
      return self->set->profile->categories.name[thread->markers.category[row]];
    default:
      *out_field = rs_thread_find_marker_field (thread, row, self->order.key);
      return *out_field != RS_NONE && thread->fields.kind[*out_field] >= RS_VALUE_STRING
                 ? (RsStringIndex) thread->fields.value[*out_field].string
                 : RS_NONE;
    }
}

static inline gint64
get_number_key (double number)
{
  gint64 bits;

  if (isnan (number))
    return MISSING_KEY;
  memcpy (&bits, &number, sizeof bits);
  return bits < 0 ? -(bits & G_MAXINT64) : bits;
}

static inline gint64
get_field_key (const RsFieldTable *fields, guint32 field)
{
  if (field == RS_NONE)
    return MISSING_KEY;
  return get_number_key (fields->kind[field] == RS_VALUE_BOOL ? (double) fields->value[field].integer
                                                              : rs_field_get_number (fields, field));
}

static gint64
get_queue_key (const RsProfile *profile, RsMarkerRef marker)
{
  gint64 queued_ns = rs_marker_get_queued (profile, marker);

  return queued_ns >= 0 ? get_number_key ((double) queued_ns) : MISSING_KEY;
}

G_ALWAYS_INLINE static inline gint64
get_key (const RsMarkerList *self, RsMarkerRef marker)
{
  const RsThread *thread = self->set->profile->threads[marker.thread];
  gint64 start_ns = thread->markers.start_ns[marker.row];
  guint32 field = RS_NONE;
  RsStringIndex string;
  gint64 key;

  if (self->order.column == RS_MARKER_COLUMN_START)
    key = start_ns;
  else if (self->order.column == RS_MARKER_COLUMN_DURATION)
    key = get_number_key ((double) (thread->markers.end_ns[marker.row] - start_ns));
  else if (self->order.column == RS_MARKER_COLUMN_QUEUED)
    key = get_queue_key (self->set->profile, marker);
  else if (self->order.column == RS_MARKER_COLUMN_LABEL)
    key = get_number_key (self->ranks[self->first_id[marker.thread] + marker.row]);
  else if ((string = get_string (self, thread, marker.row, &field)) != RS_NONE)
    key = FIRST_TEXT_KEY + ((gint64) self->ranks[string] << TIE_BITS);
  else
    key = get_field_key (&thread->fields, field);
  return self->order.descending && key != MISSING_KEY ? -key : key;
}

/* The key and the start in one number. It never contradicts their order, though it may miss a difference. */
G_ALWAYS_INLINE static inline gint64
get_rough_key (const RsMarkerList *self, RsMarkerRef marker)
{
  gint64 key = get_key (self, marker);
  gint64 moment =
      (rs_marker_get_range (self->set->profile, marker).start_ns - self->origin_ns) >> self->time_shift;

  if (self->order.column == RS_MARKER_COLUMN_START)
    return key;
  return key | (key & TIE_MASK ? TIE_MASK : CLAMP (moment, 0, TIE_MASK));
}

typedef struct
{
  const char *text;
  guint32 slot; /* In the ranks. */
} Text;

static int
compare_texts (const void *a, const void *b)
{
  return g_ascii_strcasecmp (((const Text *) a)->text, ((const Text *) b)->text);
}

static void
rank_texts (GArray *texts, guint32 *ranks)
{
  guint32 rank = 0;

  g_array_sort (texts, compare_texts);
  for (guint i = 0; i < texts->len; i++)
    {
      const Text *text = &g_array_index (texts, Text, i);

      rank += i > 0 && compare_texts (text - 1, text) != 0;
      ranks[text->slot] = rank;
    }
}

static void
add_string (RsMarkerList *self, GArray *texts, RsStringIndex string)
{
  if (string != RS_NONE && self->ranks[string] == 0)
    {
      self->ranks[string] = 1;
      g_array_append_val (texts, ((Text){ rs_profile_get_string (self->set->profile, string), string }));
    }
}

static void
rank_strings (RsMarkerList *self)
{
  const RsProfile *profile = self->set->profile;
  g_autoptr (GArray) texts = g_array_new (FALSE, FALSE, sizeof (Text));

  self->ranks = g_new0 (guint32, profile->strings.rows.length);
  for (guint32 i = 0; i < self->set->n_threads; i++)
    {
      RsMarkerIter iter = rs_marker_set_iterate (self->set, self->set->threads[i]);
      guint32 row, field;

      while (rs_marker_iter_next (&iter, &row))
        add_string (self, texts, get_string (self, profile->threads[self->set->threads[i]], row, &field));
    }
  rank_texts (texts, self->ranks);
}

static gboolean
rank_labels (RsMarkerList *self, GCancellable *cancellable)
{
  const RsProfile *profile = self->set->profile;
  g_autoptr (GHashTable) slots = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) texts = g_array_new (FALSE, FALSE, sizeof (Text));
  g_autofree guint32 *slot_ranks = NULL;

  self->ranks = g_new0 (guint32, self->first_id[profile->n_threads]);
  for (guint32 i = 0; i < self->set->n_threads; i++)
    {
      RsMarkerRef marker = { self->set->threads[i] };
      RsMarkerIter iter = rs_marker_set_iterate (self->set, marker.thread);

      while (rs_marker_iter_next (&iter, &marker.row))
        {
          g_autofree char *label = rs_marker_dup_label (profile, marker, RS_MARKER_LABEL_TABLE);
          gpointer slot;

          if (g_cancellable_is_cancelled (cancellable))
            return FALSE;
          if (!g_hash_table_lookup_extended (slots, label, NULL, &slot))
            {
              slot = GUINT_TO_POINTER (texts->len);
              g_array_append_val (texts, ((Text){ label, texts->len }));
              g_hash_table_insert (slots, g_steal_pointer (&label), slot);
            }
          self->ranks[self->first_id[marker.thread] + marker.row] = GPOINTER_TO_UINT (slot);
        }
    }
  slot_ranks = g_new0 (guint32, texts->len + 1);
  rank_texts (texts, slot_ranks);
  for (guint32 id = 0; id < self->first_id[profile->n_threads]; id++)
    self->ranks[id] = slot_ranks[self->ranks[id]];
  return TRUE;
}

/* ---- Buckets ---- */

static RsMarkerRef
resolve_id (const RsMarkerList *self, guint32 id)
{
  RsThreadIndex low = 0, high = self->set->profile->n_threads;

  while (high - low > 1)
    {
      RsThreadIndex middle = low + (high - low) / 2;

      if (self->first_id[middle] <= id)
        low = middle;
      else
        high = middle;
    }
  return (RsMarkerRef){ low, id - self->first_id[low] };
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

      entries[i] = (Entry){ get_key (self, marker), rs_marker_get_range (self->set->profile, marker).start_ns,
                            ids[i] };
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
  RsRange range = rs_profile_get_range (set->profile);
  gint64 skip = 0;

  self->origin_ns = range.start_ns;
  self->time_shift = g_bit_storage ((range.end_ns - range.start_ns) >> TIE_BITS);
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
            g_array_append_val (sample, ((Entry){ get_rough_key (self, marker) }));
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

/* Notes the bucket of each marker of @thread in @buckets, and returns how many there were. */
static gsize
classify (const RsMarkerList *self, RsThreadIndex thread, guint16 *buckets)
{
  RsMarkerIter iter = rs_marker_set_iterate (self->set, thread);
  gint64 keys[KEYS_AT_ONCE] = { 0 };
  gsize length = 0;
  guint n_keys;

  do
    {
      guint32 row;

      for (n_keys = 0; n_keys < KEYS_AT_ONCE && rs_marker_iter_next (&iter, &row); n_keys++)
        keys[n_keys] = get_rough_key (self, (RsMarkerRef){ thread, row });
      for (guint i = 0; i < n_keys; i += BATCH_LENGTH)
        find_buckets (self, keys + i, buckets + length + i);
      length += n_keys;
    }
  while (n_keys == KEYS_AT_ONCE);
  return length;
}

static gboolean
deal (RsMarkerList *self, GCancellable *cancellable)
{
  const RsMarkerSet *set = self->set;
  g_autofree guint16 *buckets = g_new (guint16, set->count + BATCH_LENGTH);
  guint32 next[MAX_BUCKETS];
  gsize position = 0;

  for (guint32 i = 0; i < set->n_threads; i++)
    position += classify (self, set->threads[i], buckets + position);
  if (g_cancellable_is_cancelled (cancellable))
    return FALSE;
  for (gsize i = 0; i < position; i++)
    self->starts[buckets[i] + 1]++;
  for (guint bucket = 0; bucket < self->n_buckets; bucket++)
    {
      next[bucket] = self->starts[bucket];
      self->starts[bucket + 1] += self->starts[bucket];
    }
  self->ids = g_new (guint32, set->count + 1);
  position = 0;
  for (guint32 i = 0; i < set->n_threads; i++)
    {
      RsMarkerIter iter = rs_marker_set_iterate (set, set->threads[i]);
      guint32 first_id = self->first_id[set->threads[i]], row;

      while (rs_marker_iter_next (&iter, &row))
        self->ids[next[buckets[position++]]++] = first_id + row;
    }
  return TRUE;
}

RsMarkerList *
rs_marker_list_new (const RsMarkerSet *set, RsMarkerOrder order, GCancellable *cancellable)
{
  const RsProfile *profile = set->profile;
  g_autoptr (RsMarkerList) self = g_new0 (RsMarkerList, 1);

  self->set = rs_marker_set_ref (set);
  self->order = order;
  self->first_id = g_new0 (guint32, profile->n_threads + 1);
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    self->first_id[thread + 1] = self->first_id[thread] + profile->threads[thread]->markers.rows.length;
  if (order.column == RS_MARKER_COLUMN_LABEL)
    {
      if (!rank_labels (self, cancellable))
        return NULL;
    }
  else if (order.column >= RS_MARKER_COLUMN_NAME && order.column <= RS_MARKER_COLUMN_FIELD)
    rank_strings (self);
  choose_limits (self);
  if (!deal (self, cancellable))
    return NULL;

  /* Many equal keys make a bucket too long to leave to the reader. */
  for (guint bucket = 0; bucket < self->n_buckets; bucket++)
    if (self->starts[bucket + 1] - self->starts[bucket]
        > 4 * MAX (BUCKET_LENGTH, set->count / self->n_buckets))
      sort_bucket (self, bucket);
  return g_steal_pointer (&self);
}

void
rs_marker_list_free (RsMarkerList *self)
{
  rs_marker_set_unref (self->set);
  g_free (self->first_id);
  g_free (self->ranks);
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
  keys[0] = get_rough_key (self, marker);
  find_buckets (self, keys, buckets);
  sort_bucket (self, buckets[0]);
  position = self->starts[buckets[0]];
  while (self->ids[position] != self->first_id[marker.thread] + marker.row)
    position++;
  return position;
}
