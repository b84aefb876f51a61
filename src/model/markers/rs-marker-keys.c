#include "model/markers/rs-marker-keys.h"

#include <math.h>
#include <string.h>

#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-tasks.h"

/* A sort key is the bits of a double, which sort as the number does, or else a value above those of infinity.
 * Its lowest bits are nearly always 0, which leaves room to break ties by time when markers are put into
 * buckets. */
#define TIE_BITS 20
#define TIE_MASK ((1 << TIE_BITS) - 1)
#define FIRST_TEXT_KEY (G_GINT64_CONSTANT (0x7ff0000000000000) + TIE_MASK + 1)
#define MISSING_KEY (G_MAXINT64 - TIE_MASK)

/* The text that the column shows, or RS_NONE if it shows something else. */
static inline RsStringIndex
get_string (const RsMarkerKeys *self, const RsThread *thread, guint32 row, guint32 *out_field)
{
  switch (self->order.column)
    {
    case RS_MARKER_COLUMN_NAME:
      return thread->markers.name[row];
    case RS_MARKER_COLUMN_CATEGORY:
      return self->set->profile->categories.name[thread->markers.category[row]];
    default:
      *out_field = rs_thread_find_marker_field (thread, row, self->order.key);
      return *out_field != RS_NONE && rs_value_kind_has_string (thread->fields.kind[*out_field])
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

/* The rank of the text, then as many of the number's leading bits as fit. */
static inline gint64
get_label_key (const RsLabelOrder *labels, const RsThread *thread, RsMarkerRef marker)
{
  const RsRankedLead *ranked = rs_label_order_get_lead (labels, marker);
  guint number_bits = 62 - labels->rank_bits;
  gint64 number = G_MININT64;

  if (ranked->lead.number_key != RS_NONE)
    number = get_field_key (&thread->fields,
                            rs_thread_find_marker_field (thread, marker.row, ranked->lead.number_key));
  else if (ranked->lead.number_is_duration)
    number =
        get_number_key ((double) (thread->markers.end_ns[marker.row] - thread->markers.start_ns[marker.row]));
  return (gint64) ((guint64) ranked->rank << number_bits
                   | ((guint64) number ^ G_MININT64) >> (64 - number_bits));
}

G_ALWAYS_INLINE static inline gint64
get_key (const RsMarkerKeys *self, RsMarkerRef marker)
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
    key = get_label_key (self->labels, thread, marker);
  else if (self->order.column == RS_MARKER_COLUMN_THREAD)
    key = FIRST_TEXT_KEY + ((gint64) self->ranks[marker.thread] << TIE_BITS);
  else if ((string = get_string (self, thread, marker.row, &field)) != RS_NONE)
    key = FIRST_TEXT_KEY + ((gint64) self->ranks[string] << TIE_BITS);
  else
    key = get_field_key (&thread->fields, field);
  return self->order.descending && key != MISSING_KEY ? -key : key;
}

G_ALWAYS_INLINE static inline gint64
get_rough_key (const RsMarkerKeys *self, RsMarkerRef marker)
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
  guint32 index; /* In the ranks. */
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
      ranks[text->index] = rank;
    }
}

static void
add_string (RsMarkerKeys *self, GArray *texts, RsStringIndex string)
{
  if (string != RS_NONE && self->ranks[string] == 0)
    {
      self->ranks[string] = 1;
      g_array_append_val (texts, ((Text){ rs_profile_get_string (self->set->profile, string), string }));
    }
}

static void
rank_strings (RsMarkerKeys *self)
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

static void
rank_threads (RsMarkerKeys *self)
{
  const RsProfile *profile = self->set->profile;
  g_autoptr (GArray) texts = g_array_new (FALSE, FALSE, sizeof (Text));

  self->ranks = g_new0 (guint32, profile->n_threads);
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    g_array_append_val (texts, ((Text){ rs_profile_get_thread_name (profile, thread), thread }));
  rank_texts (texts, self->ranks);
}

gboolean
rs_marker_keys_init (RsMarkerKeys *self, const RsMarkerSet *set, RsMarkerOrder order,
                     GCancellable *cancellable)
{
  const RsProfile *profile = set->profile;
  RsRange range = rs_profile_get_range (profile);

  *self = (RsMarkerKeys){ set,  order,          g_new0 (guint32, profile->n_threads + 1),
                          NULL, range.start_ns, g_bit_storage ((range.end_ns - range.start_ns) >> TIE_BITS) };
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    self->first_id[thread + 1] = self->first_id[thread] + profile->threads[thread]->markers.rows.length;
  if (order.column == RS_MARKER_COLUMN_LABEL)
    self->labels = rs_label_order_new (set, cancellable);
  else if (order.column == RS_MARKER_COLUMN_THREAD)
    rank_threads (self);
  else if (order.column >= RS_MARKER_COLUMN_NAME && order.column <= RS_MARKER_COLUMN_FIELD)
    rank_strings (self);
  return !g_cancellable_is_cancelled (cancellable);
}

void
rs_marker_keys_clear (RsMarkerKeys *self)
{
  g_free (self->first_id);
  g_free (self->ranks);
  g_clear_pointer (&self->labels, rs_label_order_free);
}

gint64
rs_marker_keys_get (const RsMarkerKeys *self, RsMarkerRef marker)
{
  return get_key (self, marker);
}

gint64
rs_marker_keys_get_rough (const RsMarkerKeys *self, RsMarkerRef marker)
{
  return get_rough_key (self, marker);
}

guint
rs_marker_keys_read_rough (const RsMarkerKeys *self, RsThreadIndex thread, RsMarkerIter *iter,
                           gint64 *restrict keys, guint length)
{
  RsMarkerIter own = *iter;
  guint n_keys = 0;
  guint32 row;

  while (n_keys < length && rs_marker_iter_next (&own, &row))
    keys[n_keys++] = get_rough_key (self, (RsMarkerRef){ thread, row });
  *iter = own;
  return n_keys;
}
