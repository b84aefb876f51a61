#include <glib/gi18n.h>
#include <json-glib/json-glib.h>
#include <x86intrin.h>

#include "collector/events/rs-events-private.h"

/* Flushing this often keeps a flood of events within the processor's cache. */
#define WORDS_PER_FLUSH (1 << 18)
#define STACKS_PER_GENERATION (1 << 18)
/* Each holds on to its names, which a flight recording would otherwise forget. */
#define FLIGHT_STACKS_PER_GENERATION (1 << 14)
#define CLOCK_READINGS 3

/* Of a few readings, the one that was least interrupted. */
static void
read_clocks (RsEvents *self)
{
  RsTickClock *clock = &self->clock;
  guint64 narrowest = G_MAXUINT64;

  for (int i = 0; i < CLOCK_READINGS; i++)
    {
      guint64 before = __rdtsc ();
      gint64 now_ns = rs_now_ns ();
      guint64 width = __rdtsc () - before;

      if (width < narrowest)
        {
          narrowest = width;
          clock->ticks = self->uses_tsc ? before + width / 2 : (guint64) now_ns;
          clock->ns = now_ns;
        }
    }
}

RsEvents *
rs_events_new (RsCollector *collector)
{
  RsEvents *self = g_new0 (RsEvents, 1);

  self->collector = collector;
  self->builder = collector->builder;
  self->deferred = g_ptr_array_new ();
  self->counts = g_array_new (FALSE, FALSE, sizeof (RsCount));
  self->started = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  self->counter_ends = g_hash_table_new (NULL, NULL);
  self->stacks[0] = g_hash_table_new (NULL, NULL);
  self->stacks[1] = g_hash_table_new (NULL, NULL);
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
  g_hash_table_unref (self->stacks[0]);
  g_hash_table_unref (self->stacks[1]);
  g_free (self);
}

void
rs_events_start (RsEvents *self, const RsSession *session)
{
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
  clock->scale = (gint64) (MIN (clock->ns_per_tick, 2) * 0x1p32);
  clock->ns = rs_collector_to_profile_time (self->collector, clock->ns);
}

void
rs_events_warm_pool (RsEvents *self)
{
  if (self->collector->session != NULL)
    rs_session_warm_pool (self->collector->session, &self->warmth);
}

void
rs_events_flush_if_full (RsEvents *self)
{
  if (self->n_words - self->n_words_at_flush > WORDS_PER_FLUSH && self->collector->recording)
    {
      self->n_words_at_flush = self->n_words;
      rs_events_warm_pool (self);
      rs_collector_flush (self->collector);
    }
}

void
rs_events_end_pass (RsEvents *self)
{
  rs_events_place_deferred (self);
  rs_events_place_counts (self);
  rs_events_flush_if_full (self);
}

void
rs_events_remember_stack (RsEvents *self, RingsideStack id, RsStackIndex stack)
{
  const RsRecordOptions *options = self->collector->options;
  gboolean is_flight = options->keep_ns > 0 || options->keep_bytes > 0;

  if (g_hash_table_size (self->stacks[0])
      >= (is_flight ? FLIGHT_STACKS_PER_GENERATION : STACKS_PER_GENERATION))
    {
      g_hash_table_unref (self->stacks[1]);
      self->stacks[1] = self->stacks[0];
      self->stacks[0] = g_hash_table_new (NULL, NULL);
    }
  g_hash_table_insert (self->stacks[0], GSIZE_TO_POINTER (id), GUINT_TO_POINTER (stack));
}

static gint64
get_end (const RsEvents *self)
{
  const RsCollector *collector = self->collector;

  return rs_collector_to_profile_time (
      collector, rs_collector_is_paused (collector) ? collector->paused_since_ns : rs_now_ns ());
}

void
rs_events_finish (RsEvents *self)
{
  rs_events_end_pass (self);
  rs_events_write_started (self, self->builder, get_end (self));
  g_hash_table_remove_all (self->started);
  if (self->collector->options->allocations && !self->has_seen_allocations)
    rs_builder_add_warning (self->builder,
                            N_ ("No allocations were seen. Ringside cannot see a sanitizer’s allocator, "
                                "or one that is linked into the program"));
  rs_events_describe_recording (self);
}

void
rs_events_complete_snapshot (RsBuilder *builder, gpointer events)
{
  RsEvents *self = events;
  gint64 end_ns = get_end (self);

  for (GList *link = self->collector->thread_list.head; link != NULL; link = link->next)
    {
      const RsSlotReader *reader = ((RsLiveThread *) link->data)->reader;

      if (reader != NULL)
        {
          rs_event_spans_write_open (reader->events, builder, end_ns);
          rs_event_tasks_write_running (reader->events, builder, end_ns, FALSE);
        }
    }
  rs_events_write_started (self, builder, end_ns);
}

/* ---- The description of the recording ---- */

static void
set_property (RsEvents *self, const char *key, JsonBuilder *json)
{
  g_autoptr (JsonNode) root = json_builder_get_root (json);
  g_autofree char *text = json_to_string (root, FALSE);

  if (g_strcmp0 (text, rs_profile_get_property (rs_builder_peek (self->builder), key)) != 0)
    rs_builder_set_property (self->builder, key, text, -1);
}

static void
describe_settings (RsEvents *self)
{
  static const char *const feature_names[] = { "nostacksampling", "nomarkerstacks",     "noautomaticmarkers",
                                               "cpuallthreads",   "samplingallthreads", "markersallthreads" };
  const RsRecordOptions *options = self->collector->options;
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());

  json_builder_begin_array (json_builder_set_member_name (json, "features"));
  for (guint i = 0; i < G_N_ELEMENTS (feature_names); i++)
    if (options->features & (1U << i))
      json_builder_add_string_value (json, feature_names[i]);
  if (options->allocations)
    json_builder_add_string_value (json, "nativeallocations");
  json_builder_begin_array (json_builder_set_member_name (json_builder_end_array (json), "threads"));
  for (GStrv pattern = options->thread_patterns; pattern != NULL && *pattern != NULL; pattern++)
    {
      g_autofree char *valid = g_utf8_make_valid (*pattern, -1);

      json_builder_add_string_value (json, valid);
    }
  json_builder_end_array (json);

  /* Gecko counts its buffer in entries of 8 bytes. */
  json_builder_add_int_value (json_builder_set_member_name (json, "capacity"), options->keep_bytes / 8);
  json_builder_add_double_value (json_builder_set_member_name (json, "interval"),
                                 (double) rs_builder_peek (self->builder)->meta.interval_ns / RS_NS_PER_MS);
  if (options->keep_ns > 0)
    json_builder_add_double_value (json_builder_set_member_name (json, "duration"),
                                   (double) options->keep_ns / RS_NS_PER_S);
  set_property (self, "meta.configuration", json_builder_end_object (json));
}

static void
add_figure (JsonBuilder *json, const char *label, const char *format, double value)
{
  json_builder_add_string_value (json_builder_set_member_name (json_builder_begin_object (json), "label"),
                                 label);
  json_builder_add_string_value (json_builder_set_member_name (json, "format"), format);
  json_builder_end_object (
      json_builder_add_double_value (json_builder_set_member_name (json, "value"), value));
}

static void
describe_overhead (RsEvents *self)
{
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_begin_array (json_builder_new ()));
  struct timespec cpu;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &cpu);
  json_builder_add_string_value (json_builder_set_member_name (json, "label"), "Recorder overhead");
  json_builder_begin_array (json_builder_set_member_name (json, "entries"));
  add_figure (json, "Collector CPU time", "duration", (double) cpu.tv_sec * 1e3 + (double) cpu.tv_nsec / 1e6);
  add_figure (json, "Samples taken", "integer", (double) self->collector->n_samples);
  add_figure (json, "Events read", "bytes", (double) self->n_words * 8);
  add_figure (json, "Time that threads waited for the collector", "duration",
              (double) self->stalled_ns / RS_NS_PER_MS);
  set_property (self, "meta.extra",
                json_builder_end_array (json_builder_end_object (json_builder_end_array (json))));
}

void
rs_events_describe_recording (RsEvents *self)
{
  describe_settings (self);
  describe_overhead (self);
}
