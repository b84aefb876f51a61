/* A snapshot reads several clocks at once, and so ties them to each other and in the end to the trace's. */
#include "formats/perfetto/rs-perfetto-private.h"

/* A sequence may define these for itself. */
#define FIRST_OWN_CLOCK 64
#define LAST_OWN_CLOCK 127

typedef struct
{
  guint64 time_ns;
  guint64 to_trace_ns; /* To be added, with wrapping. */
} Reading;

void
rs_perfetto_clock_free (gpointer clock)
{
  g_array_unref (((RsPerfettoClock *) clock)->readings);
  g_free (clock);
}

static guint64
make_key (const RsPerfettoSequence *sequence, guint32 id)
{
  gboolean is_own = sequence != NULL && id >= FIRST_OWN_CLOCK && id <= LAST_OWN_CLOCK;

  return is_own ? ((guint64) sequence->number + 1) << 32 | id : id;
}

static RsPerfettoClock *
find_clock (RsPerfetto *self, const RsPerfettoSequence *sequence, guint32 id)
{
  guint32 index = rs_id_map_get (&self->clock_ids, 0, make_key (sequence, id));

  return index != RS_NONE ? g_ptr_array_index (self->clocks, index) : NULL;
}

/* By the last reading before @time_ns, since clocks drift apart and one may stop while the machine sleeps. */
static guint64
to_trace_clock (const RsPerfetto *self, const RsPerfettoClock *clock, guint64 time_ns)
{
  const Reading *readings = (const Reading *) clock->readings->data;
  guint low = 1, high = clock->readings->len;

  if (high == 0 || clock->id == self->trace_clock)
    return time_ns;
  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (readings[middle].time_ns <= time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return time_ns + readings[low - 1].to_trace_ns;
}

gint64
rs_perfetto_convert_time (RsPerfetto *self, const RsPerfettoSequence *sequence, guint32 id, guint64 time)
{
  RsPerfettoClock *clock = find_clock (self, sequence, id);

  if (clock != NULL && clock->is_incremental)
    time = clock->newest += time;
  if (clock != NULL)
    time = to_trace_clock (self, clock, time * clock->unit_ns);
  return CLAMP ((gint64) time, -RS_MAX_TIME, RS_MAX_TIME);
}

static RsPerfettoClock *
read_clock (RsPerfetto *self, const RsPerfettoSequence *sequence, const RsProto *field)
{
  guint64 values[CLOCK_UNIT + 1] = { 0 };
  RsPerfettoClock *clock;

  rs_proto_read_numbers (rs_proto_enter (field), values, G_N_ELEMENTS (values));
  if ((clock = find_clock (self, sequence, values[CLOCK_ID])) == NULL)
    {
      clock = g_new (RsPerfettoClock, 1);
      clock->id = values[CLOCK_ID];
      clock->readings = g_array_new (FALSE, FALSE, sizeof (Reading));
      rs_id_map_set (&self->clock_ids, 0, make_key (sequence, clock->id), self->clocks->len);
      g_ptr_array_add (self->clocks, clock);
    }
  clock->is_incremental = values[CLOCK_IS_INCREMENTAL] != 0;
  clock->unit_ns = values[CLOCK_UNIT] ?: 1;
  clock->newest = values[CLOCK_TIME];
  return clock;
}

/* The trace's clock is best. A built-in one that nothing has tied to it is taken to be the same. */
static int
rate_as_anchor (const RsPerfetto *self, const RsPerfettoClock *clock)
{
  if (clock->id == self->trace_clock)
    return 4;
  if (clock->id >= FIRST_OWN_CLOCK)
    return 0;
  return clock->readings->len > 0 ? 3 : clock->id != REALTIME_CLOCK ? 2 : 1;
}

void
rs_perfetto_read_snapshot (RsPerfetto *self, const RsPerfettoSequence *sequence, RsProto snapshot)
{
  RsProfileMeta *meta = &rs_builder_peek (self->builder)->meta;
  g_autoptr (GPtrArray) clocks = g_ptr_array_new ();
  const RsPerfettoClock *anchor = NULL;
  guint64 trace_ns;

  if (self->clocks->len == 0)
    self->trace_clock = rs_proto_find (snapshot, SNAPSHOT_TRACE_CLOCK).value ?: BOOT_CLOCK;
  while (rs_proto_next (&snapshot))
    if (snapshot.number == SNAPSHOT_CLOCK)
      {
        RsPerfettoClock *clock = read_clock (self, sequence, &snapshot);

        anchor =
            anchor == NULL || rate_as_anchor (self, clock) > rate_as_anchor (self, anchor) ? clock : anchor;
        g_ptr_array_add (clocks, clock);
      }
  trace_ns = anchor != NULL ? to_trace_clock (self, anchor, anchor->newest * anchor->unit_ns) : 0;
  for (guint i = 0; i < clocks->len; i++)
    {
      RsPerfettoClock *clock = g_ptr_array_index (clocks, i);
      GArray *readings = clock->readings;
      Reading reading = { clock->newest * clock->unit_ns, trace_ns - clock->newest * clock->unit_ns };

      if (clock->id >= FIRST_OWN_CLOCK && clock->id <= LAST_OWN_CLOCK)
        g_array_set_size (readings, 0);
      if (readings->len == 0
          || g_array_index (readings, Reading, readings->len - 1).time_ns < reading.time_ns)
        g_array_append_val (readings, reading);
      if (clock->id == REALTIME_CLOCK && meta->start_time_ms == 0)
        meta->start_time_ms = -(double) (gint64) reading.to_trace_ns / RS_NS_PER_MS;
    }
}
