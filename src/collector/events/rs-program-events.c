#include <glib/gi18n.h>

#include "collector/events/rs-events-private.h"
#include "recorder/protocol/rs-arch.h"

/* Flushing this often keeps a flood of events within the processor's cache. */
#define WORDS_PER_FLUSH (1 << 18)
#define STACKS_PER_GENERATION (1 << 18)
/* Each holds on to its names, which a flight recording would otherwise forget. */
#define FLIGHT_STACKS_PER_GENERATION (1 << 14)
#define CLOCK_READINGS 3
/* An ARM64 processor's counter may run as slowly as 1 MHz. */
#define MAX_NS_PER_TICK 1000

/* Of a few readings, the one that was least interrupted. */
static void
read_clocks (RsEvents *self)
{
  RsTickClock *clock = &self->clock;
  guint64 narrowest = G_MAXUINT64;

  for (int i = 0; i < CLOCK_READINGS; i++)
    {
      guint64 before = rs_read_cpu_ticks ();
      gint64 now_ns = rs_now_ns ();
      guint64 width = rs_read_cpu_ticks () - before;

      if (width < narrowest)
        {
          narrowest = width;
          clock->ticks = self->uses_tsc ? before + width / 2 : (guint64) now_ns;
          clock->ns = now_ns;
        }
    }
}

RsEvents *
rs_events_new (RsRoster *roster)
{
  RsEvents *self = g_new0 (RsEvents, 1);

  self->roster = roster;
  self->profile = roster->profile;
  self->options = roster->options;
  self->builder = roster->profile->builder;
  self->deferred = g_ptr_array_new ();
  self->counts = g_array_new (FALSE, FALSE, sizeof (RsCount));
  self->started = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  self->counter_ends = g_hash_table_new (NULL, NULL);
  self->stacks = rs_recent_map_new (STACKS_PER_GENERATION);
  return self;
}

void
rs_events_free (RsEvents *self)
{
  for (guint i = 0; i < RS_N_BUILTIN_TYPES; i++)
    g_free (self->builtin_types[i]);
  g_ptr_array_set_free_func (self->deferred, g_free);
  g_ptr_array_unref (self->deferred);
  g_array_unref (self->counts);
  g_hash_table_unref (self->started);
  g_hash_table_unref (self->counter_ends);
  rs_recent_map_clear (&self->stacks);
  g_free (self);
}

void
rs_events_start (RsEvents *self, RsSession *session, RsCallTracer *calls)
{
  self->session = session;
  self->calls = calls;
  self->uses_tsc = session->uses_tsc;
  read_clocks (self);
  self->clock.first_ticks = self->clock.ticks;
  self->clock.first_ns = self->clock.ns;
  self->clock.ns_per_tick = 1;
}

void
rs_events_begin_pass (RsEvents *self)
{
  RsTickClock *clock = &self->clock;

  read_clocks (self);
  if (clock->ticks > clock->first_ticks && clock->ns > clock->first_ns)
    clock->ns_per_tick =
        (double) (clock->ns - clock->first_ns) / (double) (clock->ticks - clock->first_ticks);
  /* The past fades, since the clock is slewed and the counter may jump while the machine is suspended. */
  if (clock->ticks <= clock->first_ticks || clock->ns - clock->first_ns > 2 * RS_NS_PER_S)
    {
      clock->first_ticks = clock->ticks - (guint64) ((double) RS_NS_PER_S / clock->ns_per_tick);
      clock->first_ns = clock->ns - RS_NS_PER_S;
    }
  clock->scale = (gint64) (MIN (clock->ns_per_tick, MAX_NS_PER_TICK) * 0x1p32);
  clock->ns = rs_live_profile_time (self->profile, clock->ns);
}

void
rs_events_note_arrivals (RsEvents *self, gint64 time_ns)
{
  self->adopted_ns = rs_live_profile_time (self->profile, time_ns);
}

void
rs_events_flush_if_full (RsEvents *self)
{
  if (self->n_words - self->n_words_at_flush > WORDS_PER_FLUSH && self->profile->is_recording)
    {
      self->n_words_at_flush = self->n_words;
      rs_session_warm_pool (self->session, &self->warmth);
      rs_live_profile_try_flush (self->profile);
    }
}

void
rs_events_end_pass (RsEvents *self)
{
  rs_events_place_deferred (self);
  rs_events_settle_heaps (self);
  rs_events_place_counts (self);
  rs_events_flush_if_full (self);
}

void
rs_events_remember_stack (RsEvents *self, RingsideStack id, RsStackIndex stack)
{
  const RsRecordOptions *options = self->options;
  gboolean is_flight = options->keep_ns > 0 || options->keep_bytes > 0;

  self->stacks.capacity = is_flight ? FLIGHT_STACKS_PER_GENERATION : STACKS_PER_GENERATION;
  rs_recent_map_insert (&self->stacks, id, stack);
}

/* What is open ends at a pause, if that came first. */
static gint64
get_end (const RsEvents *self, gint64 end_ns)
{
  return rs_live_profile_time (
      self->profile, rs_live_profile_is_paused (self->profile) ? self->profile->paused_since_ns : end_ns);
}

void
rs_events_finish (RsEvents *self, gint64 end_ns)
{
  rs_events_end_pass (self);
  rs_events_write_started (self, self->builder, get_end (self, end_ns));
  g_hash_table_remove_all (self->started);
  if (self->options->allocations && !self->has_seen_allocations)
    rs_builder_add_warning (self->builder,
                            N_ ("No allocations were seen. Ringside cannot see a sanitizer’s allocator, "
                                "or that of a static program"));
  rs_events_describe_recording (self);
}

void
rs_events_complete_snapshot (RsBuilder *builder, gpointer events)
{
  RsEvents *self = events;
  gint64 end_ns = get_end (self, rs_now_ns ());

  for (GList *link = self->roster->thread_list.head; link != NULL; link = link->next)
    {
      const RsEventReader *reader = ((RsLiveThread *) link->data)->event_reader;

      if (reader != NULL)
        {
          rs_event_spans_write_open (reader, builder, end_ns);
          rs_event_tasks_write_running (reader, builder, end_ns, FALSE);
        }
    }
  rs_events_write_started (self, builder, end_ns);
}
