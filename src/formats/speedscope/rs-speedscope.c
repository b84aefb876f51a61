/* A file has a list of frames, and profiles that name them by index. Each profile becomes a thread. It is
 * either a list of stacks with weights, or a list of events that open and close frames. */
#include "formats/speedscope/rs-speedscope.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/io/rs-import.h"
#include "model/profile/rs-weight.h"

#define MAX_PROFILES 1000000
#define NO_TIME_UNIT (-1)

/* One frame of the stack that was read last, or that is open. */
typedef struct
{
  gint64 frame; /* The file's index. */
  RsStackIndex stack;
  gint64 start_ns;
} Step;

typedef struct
{
  RsJson json;
  RsBuilder *builder;
  GArray *frames; /* RsFrameIndex */
  GArray *steps;
  gboolean has_spans;

  /* Of the profile being read. */
  RsThread *thread;
  int decimals; /* From its unit to nanoseconds, or NO_TIME_UNIT. */
  gboolean weighs_bytes;
  guint32 depth;
} Reader;

static guint32
read_position (RsJson *json)
{
  gint64 position = rs_json_read_int (json);

  return position > 0 && position <= G_MAXINT32 ? position : 0;
}

/* A sampler gives the line that was running. A column comes only with the place where a function begins. */
static RsFrameIndex
read_frame (Reader *self)
{
  RsJson *json = &self->json;
  RsFunc func = RS_FUNC_INIT (RS_EMPTY_STRING);
  guint32 line = 0;
  RsFrame frame;
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_json_read_null (json))
      continue;
    else if (rs_text_is (key, "name"))
      func.name = rs_json_read_interned (json, self->builder);
    else if (rs_text_is (key, "file"))
      func.file = rs_json_read_interned (json, self->builder);
    else if (rs_text_is (key, "line"))
      line = read_position (json);
    else if (rs_text_is (key, "col"))
      func.column = read_position (json);
    else
      rs_json_skip (json);
  if (func.name == RS_EMPTY_STRING)
    func.name = rs_builder_intern_string (self->builder, "(anonymous)", -1);
  func.line = func.column != 0 ? line : 0;
  frame = RS_FRAME_INIT (rs_builder_intern_func (self->builder, &func));
  frame.line = func.column != 0 ? 0 : line;
  return rs_builder_intern_frame (self->builder, &frame);
}

static void
read_shared (Reader *self)
{
  RsText key;

  rs_json_enter_object (&self->json);
  while (rs_json_next_member (&self->json, &key))
    if (!rs_text_is (key, "frames"))
      rs_json_skip (&self->json);
    else if (rs_json_enter_array (&self->json))
      while (rs_json_next_element (&self->json))
        g_array_append_vals (self->frames, &(RsFrameIndex){ read_frame (self) }, 1);
}

static inline Step *
get_step (const Reader *self, guint32 depth)
{
  return &g_array_index (self->steps, Step, depth);
}

static RsStackIndex
get_stack (const Reader *self)
{
  return self->depth > 0 ? get_step (self, self->depth - 1)->stack : RS_NONE;
}

/* Steps beyond the depth stay while they fit, since the next stack mostly begins as the last did. */
static inline void
enter_frame (Reader *self, gint64 frame)
{
  if (self->depth < self->steps->len && get_step (self, self->depth)->frame == frame)
    self->depth++;
  else if ((guint64) frame >= self->frames->len)
    rs_json_fail (&self->json, RS_FORMAT_ERROR_CORRUPT, _ ("The file names a frame that it does not have"));
  else if (self->depth == RS_MAX_IMPORTED_DEPTH)
    rs_json_fail (&self->json, RS_FORMAT_ERROR_LIMIT, _ ("Calls are nested more than %d deep"),
                  RS_MAX_IMPORTED_DEPTH);
  else
    {
      Step step = { frame, rs_builder_intern_stack (self->builder, get_stack (self),
                                                    g_array_index (self->frames, RsFrameIndex, frame)) };

      g_array_set_size (self->steps, self->depth + 1);
      *get_step (self, self->depth++) = step;
    }
}

/* The format does not say which clock a time is from, so it never passes for CPU time. */
static guint32
find_weight (Reader *self)
{
  RsNamedWeight weight = { .flags = self->thread == rs_builder_get_thread (self->builder, 0)
                                        ? RS_NAMED_WEIGHT_DEFAULT
                                        : 0 };

  weight.name = rs_builder_intern_string (self->builder, self->weighs_bytes ? "bytes" : "wall", -1);
  weight.stands_for = weight.name;
  weight.unit = rs_builder_intern_string (
      self->builder, self->weighs_bytes ? RS_UNIT_NAME_BYTES : RS_UNIT_NAME_NANOSECONDS, -1);
  weight.flags |= self->weighs_bytes ? 0 : RS_NAMED_WEIGHT_IN_TIMES;
  return rs_builder_intern_named_weight (self->builder, &weight);
}

/* ---- Samples ---- */

static void
add_sample (Reader *self, double weight)
{
  rs_thread_add_sample (self->thread, &(RsSample){ .stack = get_stack (self), .weight = weight, .count = 1 });
}

static double
read_value (Reader *self)
{
  double value = rs_json_read_double (&self->json);

  if (fabs (value) > RS_MAX_IMPORTED_WEIGHT)
    rs_json_fail (&self->json, RS_FORMAT_ERROR_LIMIT, _ ("The number is too large"));
  return value;
}

static void
read_stacks (Reader *self)
{
  RsJson *json = &self->json;

  rs_json_enter_array (json);
  while (rs_json_next_element (json) && rs_json_enter_array (json))
    {
      for (self->depth = 0; rs_json_next_element (json);)
        enter_frame (self, rs_json_read_int (json));
      add_sample (self, 1);
    }
}

static void
read_weights (Reader *self)
{
  RsSampleTable *samples = &self->thread->samples;
  gsize n_weights = 0;

  rs_json_enter_array (&self->json);
  for (; rs_json_next_element (&self->json); n_weights++)
    {
      double weight = read_value (self);

      if (n_weights < samples->rows.length)
        samples->weight[n_weights] = weight;
    }
  if (n_weights != samples->rows.length)
    rs_json_fail (&self->json, RS_FORMAT_ERROR_CORRUPT, _ ("The profile has %u samples, but %zu weights"),
                  samples->rows.length, n_weights);
}

/* Lays the samples end to end. A weight that has a unit is no count of samples, so it becomes an amount. */
static void
finish_samples (Reader *self)
{
  RsThread *thread = self->thread;
  RsSampleTable *samples = &thread->samples;
  gboolean is_time = self->decimals != NO_TIME_UNIT;
  guint32 weight = is_time || self->weighs_bytes ? find_weight (self) : RS_NONE;

  rs_import_lay_out_by_weight (thread, is_time ? (gint64) rs_json_powers[self->decimals] : RS_NS_PER_MS);
  if (is_time)
    {
      thread->flags &= ~RS_THREAD_LACKS_WALL;
      rs_builder_peek (self->builder)->meta.flags |= RS_PROFILE_SUMMED;
    }
  for (guint32 row = 0; row < samples->rows.length; row++)
    if (weight == RS_NONE)
      samples->count[row] = rs_import_count_samples (samples->weight[row]);
    else
      {
        rs_thread_add_amount (
            thread, &(RsAmount){ samples->time_ns[row], samples->stack[row], weight,
                                 is_time ? (double) samples->wall_ns[row] : samples->weight[row], 1 });
        samples->weight[row] = 1;
      }
}

/* ---- Events ---- */

typedef struct
{
  char type;
  gint64 frame;
  gint64 time_ns; /* Where the unit is a time. */
  double value;   /* Where it is not. */
} Event;

static void
read_place (Reader *self, Event *event)
{
  if (self->decimals != NO_TIME_UNIT)
    event->time_ns = rs_json_read_scaled (&self->json, self->decimals);
  else
    event->value = read_value (self);
}

static Event
read_event (Reader *self)
{
  RsJson *json = &self->json;
  Event event = { .frame = -1 };
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "at"))
      read_place (self, &event);
    else if (rs_text_is (key, "frame"))
      event.frame = rs_json_read_int (json);
    else if (rs_text_is (key, "type"))
      event.type = *rs_json_read_string (json).data;
    else
      rs_json_skip (json);
  return event;
}

/* Sums of floats may step back a little, so the place only moves forward. */
static void
move_to (Reader *self, Event *now, const Event *next)
{
  if (next->value > now->value && self->depth > 0)
    add_sample (self, next->value - now->value);
  now->value = MAX (now->value, next->value);
  now->time_ns = MAX (now->time_ns, next->time_ns);
}

static void
close_frame (Reader *self, gint64 time_ns, RsSpanFlags flags)
{
  const Step *step = get_step (self, --self->depth);
  RsSpanLevel *level;

  if (self->decimals == NO_TIME_UNIT)
    return;
  level = rs_thread_ensure_level (self->thread, self->depth);
  rs_span_level_add (level, step->start_ns, time_ns, step->stack);
  if (flags != 0)
    rs_span_level_add_note (level, 0, 0, flags);
  self->has_spans = TRUE;
}

static void
read_events (Reader *self, const Event *end)
{
  RsJson *json = &self->json;
  Event now = { .time_ns = -RS_MAX_TIME, .value = -RS_MAX_IMPORTED_WEIGHT };

  rs_json_enter_array (json);
  while (rs_json_next_element (json))
    {
      Event event = read_event (self);

      move_to (self, &now, &event);
      if (event.type == 'O')
        {
          enter_frame (self, event.frame);
          if (!rs_json_failed (json))
            get_step (self, self->depth - 1)->start_ns = now.time_ns;
        }
      else if (event.type == 'C' && self->depth > 0 && get_step (self, self->depth - 1)->frame == event.frame)
        close_frame (self, now.time_ns, 0);
      else
        rs_json_fail (json, RS_FORMAT_ERROR_CORRUPT,
                      _ ("This event neither opens a frame nor closes the innermost one"));
    }
  move_to (self, &now, end);
  while (self->depth > 0)
    close_frame (self, now.time_ns, RS_SPAN_UNENDED);
}

/* ---- Profiles ---- */

static void
read_unit (Reader *self)
{
  static const char *const times[] = { "nanoseconds", "microseconds", "milliseconds", "seconds" };
  RsText unit = rs_json_read_string (&self->json);

  self->weighs_bytes = rs_text_is (unit, "bytes");
  for (guint i = 0; i < G_N_ELEMENTS (times); i++)
    if (rs_text_is (unit, times[i]))
      self->decimals = (int) i * 3;
}

/* Where the members are that need the unit, or each other. */
typedef struct
{
  const char *samples, *weights, *events, *end;
} Places;

static Places
read_members (Reader *self)
{
  RsJson *json = &self->json;
  Places places = { NULL };
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_json_read_null (json))
      continue;
    else if (rs_text_is (key, "name"))
      self->thread->name = rs_json_read_interned (json, self->builder);
    else if (rs_text_is (key, "unit"))
      read_unit (self);
    else if (rs_text_is (key, "samples"))
      places.samples = rs_json_postpone (json);
    else if (rs_text_is (key, "weights"))
      places.weights = rs_json_postpone (json);
    else if (rs_text_is (key, "events"))
      places.events = rs_json_postpone (json);
    else if (rs_text_is (key, "endValue"))
      places.end = rs_json_postpone (json);
    else
      rs_json_skip (json);
  return places;
}

static gboolean
go_to (Reader *self, const char *place)
{
  if (place != NULL)
    rs_json_seek (&self->json, place);
  return place != NULL && !rs_json_failed (&self->json);
}

static void
read_profile (Reader *self, RsProcessIndex process)
{
  RsThreadIndex index = rs_builder_add_thread (self->builder, process, RS_EMPTY_STRING, RS_EMPTY_STRING);
  Event end = { .time_ns = -RS_MAX_TIME, .value = -RS_MAX_IMPORTED_WEIGHT };
  const char *after;
  Places places;

  self->thread = rs_builder_get_thread (self->builder, index);
  self->thread->flags = index == 0 ? RS_THREAD_MAIN : 0;
  self->decimals = NO_TIME_UNIT;
  self->weighs_bytes = FALSE;
  self->depth = 0;
  places = read_members (self);
  after = self->json.at;
  if (index == MAX_PROFILES)
    rs_json_fail (&self->json, RS_FORMAT_ERROR_LIMIT,
                  _ ("There are more than %d threads, processes or counters"), MAX_PROFILES);
  if (places.events == NULL && places.samples == NULL)
    rs_json_fail (&self->json, RS_FORMAT_ERROR_FOREIGN,
                  _ ("This is not a speedscope profile: it has neither “samples” nor “events”"));

  if (places.events != NULL && go_to (self, places.end))
    read_place (self, &end);
  if (go_to (self, places.events))
    read_events (self, &end);
  else if (go_to (self, places.samples))
    {
      read_stacks (self);
      if (go_to (self, places.weights))
        read_weights (self);
      else
        rs_json_fail (&self->json, RS_FORMAT_ERROR_CORRUPT, _ ("The profile has %u samples, but %zu weights"),
                      self->thread->samples.rows.length, (gsize) 0);
    }
  if (self->thread->samples.rows.length > 0 && !rs_json_failed (&self->json))
    finish_samples (self);
  rs_json_seek (&self->json, after);
}

static void
read_file (Reader *self)
{
  RsJson *json = &self->json;
  RsProcessIndex process = rs_builder_add_process (self->builder, RS_EMPTY_STRING, RS_EMPTY_STRING);
  RsProfile *profile = rs_builder_peek (self->builder);
  const char *profiles = NULL, *after;
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "shared"))
      read_shared (self);
    else if (rs_text_is (key, "profiles"))
      profiles = rs_json_postpone (json);
    else if (rs_text_is (key, "name"))
      profile->processes[process]->name = rs_json_read_interned (json, self->builder);
    else if (rs_text_is (key, "exporter"))
      profile->meta.product = rs_json_read_interned (json, self->builder) ?: profile->meta.product;
    else
      rs_json_skip (json);
  after = json->at;
  if (go_to (self, profiles) && rs_json_enter_array (json))
    while (rs_json_next_element (json))
      read_profile (self, process);
  rs_json_seek (json, after);
  if (profile->n_threads == 0)
    rs_json_fail (json, RS_FORMAT_ERROR_FOREIGN, _ ("The JSON holds no speedscope profile"));
  /* Samples have lengths and an order, but no times: py-spy, for one, leaves out those of idle threads. */
  profile->meta.flags = self->has_spans ? 0 : profile->meta.flags | RS_PROFILE_UNTIMED;
}

gboolean
rs_speedscope_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (RsFrameIndex));
  g_autoptr (GArray) steps = g_array_new (FALSE, FALSE, sizeof (Step));
  Reader self = { .builder = builder, .frames = frames, .steps = steps };
  gboolean ok;

  rs_import_set_source (builder, "speedscope");
  rs_json_init_input (&self.json, input);
  read_file (&self);
  ok = rs_json_finish (&self.json, error);
  rs_json_clear (&self.json);
  return ok;
}
