#include "collector/rs-history.h"

#include "formats/rs-capture.h"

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
} Piece;

struct RsHistory
{
  gint64 keep_ns;
  gint64 keep_bytes;
  GByteArray *names;
  GQueue pieces;
  gint64 n_bytes;
  gint64 dropped_until_ns; /* Or RS_NO_TIME. */
  GArray *counter_bases;   /* double */
};

RsHistory *
rs_history_new (gint64 keep_ns, gint64 keep_bytes)
{
  RsHistory history = { keep_ns, keep_bytes, g_byte_array_new (), .dropped_until_ns = RS_NO_TIME,
                        .counter_bases = g_array_new (FALSE, TRUE, sizeof (double)) };

  return g_memdup2 (&history, sizeof history);
}

static void
free_piece (gpointer data)
{
  Piece *piece = data;

  g_bytes_unref (piece->events);
  g_array_unref (piece->changes);
  g_free (piece);
}

void
rs_history_free (RsHistory *self)
{
  g_byte_array_unref (self->names);
  g_queue_clear_full (&self->pieces, free_piece);
  g_array_unref (self->counter_bases);
  g_free (self);
}

void
rs_history_add_names (RsHistory *self, GBytes *names)
{
  g_byte_array_append (self->names, g_bytes_get_data (names, NULL), g_bytes_get_size (names));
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
drop_oldest (RsHistory *self)
{
  Piece *piece = g_queue_pop_head (&self->pieces);

  for (guint i = 0; i < piece->changes->len; i++)
    {
      const Change *sum = &g_array_index (piece->changes, Change, i);

      g_array_index (self->counter_bases, double, sum->counter) += sum->change;
    }
  self->n_bytes -= (gint64) g_bytes_get_size (piece->events);
  self->dropped_until_ns = piece->time_ns;
  free_piece (piece);
}

static gboolean
holds_too_much (RsHistory *self, gint64 now_ns)
{
  const Piece *oldest = g_queue_peek_head (&self->pieces);

  return (self->keep_ns > 0 && oldest->time_ns < now_ns - self->keep_ns)
         || (self->keep_bytes > 0 && self->n_bytes > self->keep_bytes);
}

void
rs_history_add_events (RsHistory *self, GBytes *events, const RsProfile *profile, gint64 time_ns)
{
  /* A copy, since the encoder's buffer has room to spare. */
  Piece piece = { g_bytes_new (g_bytes_get_data (events, NULL), g_bytes_get_size (events)),
                  sum_changes (profile), time_ns };

  g_array_set_size (self->counter_bases, profile->n_counters);
  g_queue_push_tail (&self->pieces, g_memdup2 (&piece, sizeof piece));
  self->n_bytes += (gint64) g_bytes_get_size (events);
  while (self->pieces.length > 1 && holds_too_much (self, time_ns))
    drop_oldest (self);
}

static void
restore_counter (RsCounter *counter, double base, gint64 start_ns)
{
  if (counter->samples.rows.length > 0)
    start_ns = MIN (start_ns, counter->samples.time_ns[0] - 1);
  rs_counter_add_sample (counter, start_ns, base, 0);
  rs_table_sort (&counter->samples.rows, &rs_counter_sample_layout, counter->samples.time_ns);
}

static void
account_for_dropped (RsHistory *self, RsBuilder *builder)
{
  RsProfile *profile = rs_builder_peek (builder);

  for (guint32 i = 0; i < MIN (profile->n_counters, self->counter_bases->len); i++)
    {
      gint64 end_ns = profile->processes[profile->counters[i]->process]->end_ns;
      double base = g_array_index (self->counter_bases, double, i);

      if (base != 0 && (end_ns == RS_NO_TIME || end_ns > self->dropped_until_ns))
        restore_counter (profile->counters[i], base, self->dropped_until_ns);
    }
  rs_builder_add_gap (builder, RS_GAP_OVERWRITTEN, RS_NONE, RS_NONE, (RsRange){ 0, self->dropped_until_ns });
  profile->meta.start_ns = self->dropped_until_ns;
}

RsProfile *
rs_history_to_profile (RsHistory *self, GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsCaptureDecoder) decoder = rs_capture_decoder_new (builder);

  if (!rs_capture_decoder_feed (decoder, self->names->data, self->names->len, error))
    return NULL;
  for (GList *link = self->pieces.head; link != NULL; link = link->next)
    {
      GBytes *events = ((Piece *) link->data)->events;

      if (!rs_capture_decoder_feed (decoder, g_bytes_get_data (events, NULL), g_bytes_get_size (events),
                                    error))
        return NULL;
    }
  if (self->dropped_until_ns != RS_NO_TIME)
    account_for_dropped (self, builder);
  return rs_builder_finish (builder, error);
}
