#include "formats/perf/rs-perf-events.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-import.h"
#include "model/profile/rs-weight.h"

#define MAX_EVENTS 5000
/* So that the sum of a thread's times cannot overflow. */
#define MAX_PERIOD_NS (1000 * RS_NS_PER_S)

/* The first event of the highest kind leads: it is the default weight, and the timeline shows its samples. */
typedef enum
{
  KIND_OTHER,
  KIND_CYCLES,
  KIND_CLOCK,
} Kind;

typedef struct
{
  RsStringIndex name;
  Kind kind;
  gboolean has_periods;
} Event;

struct RsPerfEvents
{
  RsBuilder *builder;
  GArray *events; /* An event's place is its row of the named weights. */
  GArray *places; /* By the string of a name: 1 + the event's place, or 0. */
};

RsPerfEvents *
rs_perf_events_new (RsBuilder *builder)
{
  RsPerfEvents *self = g_new (RsPerfEvents, 1);

  *self = (RsPerfEvents){ builder, g_array_new (FALSE, FALSE, sizeof (Event)),
                          g_array_new (FALSE, TRUE, sizeof (guint32)) };
  return self;
}

void
rs_perf_events_free (RsPerfEvents *self)
{
  g_array_unref (self->events);
  g_array_unref (self->places);
  g_free (self);
}

static const char *
get_text (const RsPerfEvents *self, RsStringIndex string)
{
  return rs_profile_get_string (rs_builder_peek (self->builder), string);
}

static Event *
get_event (const RsPerfEvents *self, guint32 place)
{
  return &g_array_index (self->events, Event, place);
}

static Kind
classify (const char *name)
{
  if (g_str_has_prefix (name, "cpu-clock") || g_str_has_prefix (name, "task-clock"))
    return KIND_CLOCK;
  return strstr (name, "cycles") != NULL && strstr (name, "stalled") == NULL ? KIND_CYCLES : KIND_OTHER;
}

/* Until the end, row for row, a thread's amounts tell the events and periods of its samples. */
gboolean
rs_perf_events_add_sample (RsPerfEvents *self, RsThread *thread, gint64 time_ns, RsStackIndex stack,
                           RsStringIndex event, gint64 period, GError **error)
{
  guint32 *place = rs_import_get_cell (self->places, event);

  if (*place == 0 && self->events->len == MAX_EVENTS)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                   _ ("The samples are of more than %d different events"), MAX_EVENTS);
      return FALSE;
    }
  if (*place == 0)
    *place = g_array_append_vals (self->events, &(Event){ event, classify (get_text (self, event)) }, 1)->len;
  get_event (self, *place - 1)->has_periods |= period > 0;
  rs_thread_add_sample (thread, &(RsSample){ time_ns, stack, .weight = 1, .count = 1 });
  rs_thread_add_amount (thread, &(RsAmount){ time_ns, stack, *place - 1, (double) MAX (period, 1), 1 });
  return TRUE;
}

static guint32
find_leader (const RsPerfEvents *self)
{
  guint32 leader = 0;

  for (guint32 place = 1; place < self->events->len; place++)
    if (get_event (self, place)->kind > get_event (self, leader)->kind)
      leader = place;
  return leader;
}

/* Without the modifiers of "cycles:ppp" and the settings of "page-faults/period=10/u". */
static char *
shorten_name (const char *name)
{
  const char *colon = strrchr (name, ':'), *slash = strchr (name, '/');

  if (slash != NULL && strchr (slash, '=') != NULL && strstr (slash, "event=") == NULL
      && strstr (slash, "config=") == NULL && strcspn (slash, "=") < strcspn (slash, ","))
    return g_strndup (name, slash - name);
  if (colon != NULL && colon[1 + strspn (colon + 1, "ukhIGHpPSDWebR")] == '\0')
    return g_strndup (name, colon - name);
  return g_strdup (*name != '\0' ? name : "period");
}

static const char *
get_unit (const RsPerfEvents *self, const Event *event)
{
  const char *name = get_text (self, event->name);

  if (!event->has_periods)
    return "samples";
  return event->kind == KIND_CLOCK || g_str_has_prefix (name, "offcpu-time") ? RS_UNIT_NAME_NANOSECONDS
                                                                             : RS_UNIT_NAME_COUNT;
}

/* Events that differ only in their modifiers keep those in their names. */
static void
add_weights (RsPerfEvents *self, guint32 leader)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) repeated = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint32 place = 0; place < self->events->len; place++)
    {
      g_ptr_array_add (names, shorten_name (get_text (self, get_event (self, place)->name)));
      if (!g_hash_table_add (seen, names->pdata[place]))
        g_hash_table_add (repeated, names->pdata[place]);
    }
  for (guint32 place = 0; place < self->events->len; place++)
    {
      const Event *event = get_event (self, place);
      const char *name = g_hash_table_contains (repeated, names->pdata[place]) ? get_text (self, event->name)
                                                                               : names->pdata[place];
      RsNamedWeight weight = { rs_builder_choose_weight_name (self->builder, name),
                               .flags = place == leader ? RS_NAMED_WEIGHT_DEFAULT : 0 };

      weight.unit = rs_builder_intern_string (self->builder, get_unit (self, event), -1);
      if (place == leader && event->kind == KIND_CLOCK && event->has_periods)
        {
          weight.stands_for =
              rs_builder_intern_string (self->builder, rs_builtin_weight_names[RS_WEIGHT_CPU], -1);
          weight.flags |= RS_NAMED_WEIGHT_IN_TIMES;
        }
      rs_builder_add_named_weight (self->builder, &weight);
    }
}

/* Returns the period of a clock, or 0. A hybrid processor has a cycles event for each kind of core. */
static gint64
set_lengths (RsPerfEvents *self, RsThread *thread, guint32 leader)
{
  const Event *leading = get_event (self, leader);
  RsSampleTable *samples = &thread->samples;
  gint64 period_ns = 0;

  for (guint32 row = 0; row < samples->rows.length; row++)
    {
      guint32 place = thread->amounts.weight[row];

      if (place == leader && leading->kind == KIND_CLOCK && leading->has_periods)
        samples->wall_ns[row] = samples->cpu_ns[row] = period_ns =
            (gint64) MIN (thread->amounts.value[row], MAX_PERIOD_NS);
      else if (place == leader
               || (leading->kind == KIND_CYCLES && get_event (self, place)->kind == KIND_CYCLES))
        samples->wall_ns[row] = RS_UNKNOWN_LENGTH;
    }
  return period_ns;
}

void
rs_perf_events_finish (RsPerfEvents *self)
{
  RsProfile *profile = rs_builder_peek (self->builder);
  guint32 leader = find_leader (self);
  gboolean has_weights, has_cpu_time;
  gint64 period_ns = 0;

  if (self->events->len == 0)
    return;
  has_weights = self->events->len > 1 || get_event (self, 0)->name != RS_EMPTY_STRING
                || get_event (self, 0)->has_periods;
  /* A clock ticks evenly, so the time between its samples tells a period that is not printed. */
  has_cpu_time = get_event (self, leader)->kind == KIND_CLOCK
                 && (get_event (self, leader)->has_periods || !(profile->meta.flags & RS_PROFILE_UNTIMED));
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      RsThread *thread = profile->threads[i];

      period_ns = set_lengths (self, thread, leader) ?: period_ns;
      thread->flags |= RS_THREAD_LACKS_WALL | (has_cpu_time ? 0 : RS_THREAD_LACKS_CPU);
      if (!has_weights)
        rs_table_clear (&thread->amounts.rows, &rs_amount_layout);
    }
  if (has_cpu_time && profile->meta.flags & RS_PROFILE_UNTIMED)
    profile->meta.flags |= RS_PROFILE_SUMMED;
  if (has_weights)
    add_weights (self, leader);
  rs_import_settle_samples (profile, period_ns);
  if (self->events->len > 1)
    {
      g_autofree char *name = g_strdup (get_text (self, profile->named_weights.name[leader]));

      rs_builder_add_warning (self->builder,
                              N_ ("The samples are of %u different events. Each is a weight, and %s is the "
                                  "default. Sample counts add them up."),
                              self->events->len, name);
    }
}
