#include "collector/output/rs-flight-buffer.h"

#include "formats/capture/rs-capture.h"
#include "model/analysis/rs-copy-events.h"
#include "model/analysis/rs-excerpt.h"

/* Counters hold changes, so what is dropped of them has to be remembered as a sum. */
typedef struct
{
  guint32 counter;
  double change;
} Change;

typedef struct
{
  GBytes *events;
  GArray *changes;
  gint64 time_ns;

  /* In the last piece that uses them, once others have taken over; else NULL. */
  GBytes *names;
  RsLateNames *late_names;
} Piece;

struct RsFlightBuffer
{
  gint64 keep_ns;
  gint64 keep_bytes;
  GQueue pieces;
  gint64 n_bytes;
  Piece *last_named; /* The newest with names, or NULL. They do not count yet, or they might evict all. */
  gboolean has_spare_names; /* Events that used the current names have been dropped. */
  gint64 dropped_until_ns;  /* Or RS_NO_TIME. */
  GArray *counter_bases;    /* double */
};

RsFlightBuffer *
rs_flight_buffer_new (gint64 keep_ns, gint64 keep_bytes)
{
  RsFlightBuffer buffer = { keep_ns, keep_bytes, .dropped_until_ns = RS_NO_TIME,
                            .counter_bases = g_array_new (FALSE, TRUE, sizeof (double)) };

  return g_memdup2 (&buffer, sizeof buffer);
}

static void
free_piece (gpointer data)
{
  Piece *piece = data;

  g_bytes_unref (piece->events);
  g_array_unref (piece->changes);
  g_clear_pointer (&piece->names, g_bytes_unref);
  g_clear_pointer (&piece->late_names, rs_late_names_free);
  g_free (piece);
}

void
rs_flight_buffer_free (RsFlightBuffer *self)
{
  g_queue_clear_full (&self->pieces, free_piece);
  g_array_unref (self->counter_bases);
  g_free (self);
}

static GArray *
sum_changes (const RsProfile *profile)
{
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (Change));

  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      const RsCounter *counter = profile->counters[i];
      Change sum = { i, 0 };

      for (guint32 row = 0; row < counter->samples.rows.length; row++)
        sum.change += counter->samples.delta[row];
      if (sum.change != 0 && (counter->flags & RS_COUNTER_ACCUMULATED))
        g_array_append_val (changes, sum);
    }
  return changes;
}

static void
drop_oldest (RsFlightBuffer *self)
{
  Piece *piece = g_queue_pop_head (&self->pieces);

  for (guint i = 0; i < piece->changes->len; i++)
    {
      const Change *sum = &g_array_index (piece->changes, Change, i);

      g_array_index (self->counter_bases, double, sum->counter) += sum->change;
    }
  self->n_bytes -= (gint64) g_bytes_get_size (piece->events);
  self->has_spare_names = self->last_named == NULL;
  if (piece == self->last_named)
    self->last_named = NULL;
  else if (piece->names != NULL)
    self->n_bytes -= (gint64) g_bytes_get_size (piece->names);
  self->dropped_until_ns = piece->time_ns;
  free_piece (piece);
}

void
rs_flight_buffer_set_limits (RsFlightBuffer *self, gint64 keep_ns, gint64 keep_bytes)
{
  self->keep_ns = keep_ns;
  self->keep_bytes = keep_bytes;
}

void
rs_flight_buffer_drop_all (RsFlightBuffer *self)
{
  while (self->pieces.length > 0)
    drop_oldest (self);
}

gint64
rs_flight_buffer_get_size (const RsFlightBuffer *self)
{
  return self->n_bytes;
}

static gboolean
holds_too_much (RsFlightBuffer *self, gint64 now_ns)
{
  const Piece *oldest = g_queue_peek_head (&self->pieces);

  return (self->keep_ns > 0 && oldest->time_ns < now_ns - self->keep_ns)
         || (self->keep_bytes > 0 && self->n_bytes > self->keep_bytes);
}

void
rs_flight_buffer_add_events (RsFlightBuffer *self, GBytes *events, const RsProfile *profile, gint64 time_ns)
{
  /* A copy, since the encoder's buffer has room to spare. */
  Piece piece = { g_bytes_new (g_bytes_get_data (events, NULL), g_bytes_get_size (events)),
                  sum_changes (profile), time_ns };

  g_array_set_size (self->counter_bases, profile->n_counters);
  for (guint32 i = 0; i < profile->n_counters; i++)
    if (!(profile->counters[i]->flags & RS_COUNTER_ACCUMULATED))
      g_array_index (self->counter_bases, double, i) = 0;
  g_queue_push_tail (&self->pieces, g_memdup2 (&piece, sizeof piece));
  self->n_bytes += (gint64) g_bytes_get_size (events);
  while (self->pieces.length > 1 && holds_too_much (self, time_ns))
    drop_oldest (self);
}

gint64
rs_flight_buffer_get_horizon (const RsFlightBuffer *self)
{
  return self->dropped_until_ns;
}

static GBytes *
encode_names (const RsProfile *names)
{
  g_autoptr (RsCaptureEncoder) encoder = rs_capture_encoder_new ();
  g_autoptr (GByteArray) bytes = g_byte_array_new ();

  rs_capture_encode_header (bytes);
  rs_capture_encode_names (encoder, names, bytes);
  return g_bytes_new (bytes->data, bytes->len);
}

gboolean
rs_flight_buffer_wants_names (const RsFlightBuffer *self, gsize n_bytes)
{
  return self->has_spare_names || (self->keep_bytes > 0 && (gint64) n_bytes > self->keep_bytes / 4);
}

void
rs_flight_buffer_add_names (RsFlightBuffer *self, const RsProfile *names, RsLateNames *late_names)
{
  if (self->last_named != NULL)
    self->n_bytes += (gint64) g_bytes_get_size (self->last_named->names);
  self->last_named = g_queue_peek_tail (&self->pieces);
  self->last_named->names = encode_names (names);
  self->last_named->late_names = late_names;
  self->has_spare_names = FALSE;
}

static gboolean
feed (RsCaptureDecoder *decoder, GBytes *bytes, GError **error)
{
  return rs_capture_decoder_feed (decoder, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), error);
}

/* From @first up to, and without, @end. */
static gboolean
feed_events (RsCaptureDecoder *decoder, const GList *first, const GList *end, GError **error)
{
  for (const GList *link = first; link != end; link = link->next)
    if (!feed (decoder, ((Piece *) link->data)->events, error))
      return FALSE;
  return TRUE;
}

/* Adds the pieces from @first to @last, which has their names. Their threads and counters still have the same
 * rows, since a row is used again only once its events are forgotten. */
static gboolean
add_earlier_events (RsBuilder *builder, const GList *first, const GList *last, GError **error)
{
  const Piece *named = last->data;
  const RsCopyTimes times = { RS_RANGE_ALL };
  g_autoptr (RsBuilder) earlier = rs_builder_new ();
  g_autoptr (RsCaptureDecoder) decoder = rs_capture_decoder_new (earlier);
  const RsProfile *to = rs_builder_peek (builder);
  g_autoptr (RsProfile) sorted = NULL;
  RsCopier copier;

  if (!feed (decoder, named->names, error) || !feed_events (decoder, first, last->next, error))
    return FALSE;
  rs_late_names_apply (named->late_names, earlier);
  if ((sorted = rs_builder_finish (earlier, error)) == NULL)
    return FALSE;

  rs_copier_init (&copier, sorted, builder, RS_COPY_JOIN_FUNCS | RS_COPY_JOIN_STACKS);
  for (guint32 i = 0; i < MIN (sorted->n_threads, to->n_threads); i++)
    rs_copy_thread_events (&copier, &times, sorted->threads[i], to->threads[i]);
  for (guint32 i = 0; i < MIN (sorted->n_counters, to->n_counters); i++)
    rs_copy_counter_samples (&times, sorted->counters[i], to->counters[i]);
  rs_copier_clear (&copier);
  return TRUE;
}

/* Leaves out the threads that had ended by then, and the names that only they used. */
static RsProfile *
cut_to_recent (RsFlightBuffer *self, const RsProfile *profile, GError **error)
{
  const Piece *newest = g_queue_peek_tail (&self->pieces);
  g_autofree RsThreadIndex *threads = g_new (RsThreadIndex, profile->n_threads + 1);
  RsRange recent = { self->dropped_until_ns, newest->time_ns };
  guint32 n_threads = 0;
  g_autoptr (RsProfile) excerpt = NULL;
  g_autoptr (RsBuilder) builder = NULL;

  if (self->keep_ns > 0)
    recent.start_ns = MAX (recent.start_ns, newest->time_ns - self->keep_ns);
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    if (profile->threads[i]->end_ns == RS_NO_TIME || profile->threads[i]->end_ns > recent.start_ns)
      threads[n_threads++] = i;
  excerpt = rs_profile_cut (profile, threads, n_threads, recent, error);
  if (excerpt == NULL)
    return NULL;
  builder = rs_builder_new_from_profile (excerpt);
  rs_builder_add_gap (builder, RS_GAP_OVERWRITTEN, RS_NONE, RS_NONE, (RsRange){ 0, recent.start_ns });
  return rs_builder_finish (builder, error);
}

RsProfile *
rs_flight_buffer_to_profile (RsFlightBuffer *self, const RsProfile *names, RsCompleteFunc complete,
                             gpointer user_data, GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsCaptureDecoder) decoder = rs_capture_decoder_new (builder);
  g_autoptr (GBytes) encoded_names = encode_names (names);
  g_autoptr (RsProfile) profile = NULL;
  const GList *first = self->pieces.head;

  if (!feed (decoder, encoded_names, error))
    return NULL;
  for (guint32 i = 0; i < self->counter_bases->len; i++)
    if (g_array_index (self->counter_bases, double, i) != 0)
      rs_counter_add_sample (rs_builder_peek (builder)->counters[i], 0,
                             g_array_index (self->counter_bases, double, i), 0);
  for (const GList *link = first; link != NULL; link = link->next)
    if (((Piece *) link->data)->names != NULL)
      {
        if (!add_earlier_events (builder, first, link, error))
          return NULL;
        first = link->next;
      }
  if (!feed_events (decoder, first, NULL, error))
    return NULL;
  if (complete != NULL)
    complete (builder, user_data);
  profile = rs_builder_finish (builder, error);
  if (profile == NULL || self->dropped_until_ns == RS_NO_TIME)
    return g_steal_pointer (&profile);
  return cut_to_recent (self, profile, error);
}
