/* A sequence's interned names and stacks, and the three kinds of packet that sample stacks. */
#include "formats/perfetto/rs-perfetto-private.h"

#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "model/profile/rs-weight.h"
#include "symbols/rs-demangle.h"

/* A path is made of interned parts, which could each be long and often repeated. */
#define MAX_PATH_LENGTH 4096
#define MAX_BUILD_ID_SIZE 64

/* ---- Weights ---- */

static guint32
find_weight (RsPerfetto *self, RsStringIndex name, const char *unit_name)
{
  RsNamedWeight weight = { .unit = rs_perfetto_intern (self, unit_name) };
  guint32 *row = rs_id_map_ensure (&self->weights, name, weight.unit);
  g_autofree char *text = NULL;

  if (*row != RS_NONE || self->weights.n_ids > RS_PERFETTO_MAX_WEIGHTS)
    return *row;
  text = g_strdup (rs_perfetto_peek (self, name));
  weight.name = rs_builder_choose_weight_name (self->builder, text);
  return *row = rs_builder_add_named_weight (self->builder, &weight);
}

/* The counts in perf's samples are those of a whole CPU, whatever ran on it. So a sample has a weight only if
 * the period is fixed, as a clock's always is. */
RsPerfettoMeasure
rs_perfetto_read_timebase (RsPerfetto *self, RsProto timebase)
{
  static const char *const counters[] = {
    "cpu-clock",
    "cpu-clock",
    "page-faults",
    "task-clock",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
  };
  guint64 values[TIMEBASE_COUNTER + 1] = { 0 };
  RsProto tracepoint = rs_proto_find (timebase, TIMEBASE_TRACEPOINT);
  gboolean is_counter = tracepoint.number == 0 && rs_proto_find (timebase, TIMEBASE_RAW).number == 0;
  const char *counter;
  RsStringIndex name;
  gboolean is_clock;
  double period;

  rs_proto_read_numbers (timebase, values, G_N_ELEMENTS (values));
  counter = is_counter && values[TIMEBASE_COUNTER] < G_N_ELEMENTS (counters)
                ? counters[values[TIMEBASE_COUNTER]]
                : "event";
  is_clock = g_str_has_suffix (counter, "-clock");
  period = is_clock && values[TIMEBASE_FREQUENCY] != 0
               ? (double) RS_NS_PER_S / (double) values[TIMEBASE_FREQUENCY]
               : (double) values[TIMEBASE_PERIOD];
  name = rs_perfetto_intern_field (self, rs_proto_find (timebase, TIMEBASE_NAME))
             ?: rs_perfetto_intern_field (self, rs_proto_find (rs_proto_enter (&tracepoint), TRACEPOINT_NAME))
                    ?: rs_perfetto_intern (self, counter);
  if (period == 0)
    return (RsPerfettoMeasure){ find_weight (self, name, "samples"), 1 };
  return (RsPerfettoMeasure){
    find_weight (self, name, is_clock ? RS_UNIT_NAME_NANOSECONDS : RS_UNIT_NAME_COUNT), period
  };
}

RsPerfettoMeasure
rs_perfetto_read_measure (RsPerfetto *self, RsProto descriptor)
{
  RsStringIndex name = rs_perfetto_intern_field (self, rs_proto_find (descriptor, MEASURE_NAME));
  RsProto own_unit = rs_proto_find (descriptor, MEASURE_UNIT_NAME);
  g_autofree char *unit_name = g_strndup (rs_proto_text (&own_unit).data, own_unit.length);
  guint64 unit = rs_proto_find (descriptor, MEASURE_UNIT).value;

  if (name == RS_EMPTY_STRING)
    return (RsPerfettoMeasure){ RS_NONE };
  return (RsPerfettoMeasure){ find_weight (self, name,
                                           unit == UNIT_NANOSECONDS ? RS_UNIT_NAME_NANOSECONDS
                                           : unit == UNIT_BYTES     ? RS_UNIT_NAME_BYTES
                                           : own_unit.length > 0    ? unit_name
                                                                    : RS_UNIT_NAME_COUNT),
                              (double) (rs_proto_find (descriptor, MEASURE_MULTIPLIER).value ?: 1) };
}

/* ---- Interned data ---- */

/* Android gives its bytes, and Chromium their digits. */
static RsStringIndex
read_build_id (RsPerfetto *self, RsProto field)
{
  RsText id = rs_proto_text (&field);
  gboolean is_text = TRUE;

  g_string_truncate (self->text, 0);
  for (gsize i = 0; i < MIN (id.length, MAX_BUILD_ID_SIZE); i++)
    {
      is_text &= g_ascii_isxdigit (id.data[i]);
      g_string_append_printf (self->text, "%02x", (guchar) id.data[i]);
    }
  return is_text ? rs_perfetto_intern_field (self, field) : rs_perfetto_intern (self, self->text->str);
}

static RsStringIndex
read_function (RsPerfetto *self, RsProto field)
{
  g_autofree char *name = g_strndup (rs_proto_text (&field).data, field.length);
  g_autofree char *demangled = name != NULL ? rs_demangle (name) : NULL;

  return rs_perfetto_intern (self, demangled ?: name);
}

static const GArray *
read_ids (RsPerfetto *self, RsProto field, guint32 number, guint place)
{
  g_array_set_size (self->numbers[place], 0);
  while (rs_proto_next (&field))
    if (field.number == number)
      rs_proto_append_numbers (&field, RS_WIRE_VARINT, self->numbers[place]);
  return self->numbers[place];
}

static RsLibIndex
read_mapping (RsPerfetto *self, const RsIdMap *interned, RsProto mapping)
{
  const GArray *parts = read_ids (self, mapping, MAPPING_PATH, 0);

  g_string_truncate (self->text, 0);
  for (guint i = 0; i < parts->len && self->text->len < MAX_PATH_LENGTH; i++)
    {
      const char *part = rs_perfetto_peek (
          self, rs_perfetto_get_string (interned, INTERNED_MAPPING_PATH, g_array_index (parts, guint64, i)));

      g_string_append (self->text, parts->len > 1 && *part != '/' ? "/" : "");
      g_string_append_len (self->text, part, (gssize) strnlen (part, MAX_PATH_LENGTH));
    }
  if (self->text->len == 0)
    return RS_NONE;
  return rs_import_intern_lib (
      self->builder, (RsText){ self->text->str, self->text->len },
      rs_perfetto_get_string (interned, INTERNED_BUILD_ID, rs_proto_find (mapping, MAPPING_BUILD_ID).value));
}

static RsFrameIndex
make_frame (RsPerfetto *self, RsFunc func, guint64 address, guint64 line)
{
  const RsProfile *profile = rs_builder_peek (self->builder);
  gboolean is_kernel =
      func.lib != RS_NONE && g_str_equal (rs_perfetto_peek (self, profile->libs.name[func.lib]), "kernel");
  RsFrame frame;

  if (func.name == RS_EMPTY_STRING)
    {
      func.name = rs_builder_intern_printf (self->builder, "0x%" G_GINT64_MODIFIER "x", address);
      func.flags = RS_FUNC_UNNAMED;
    }
  frame = RS_FRAME_INIT (rs_builder_intern_func (self->builder, &func));
  frame.address = func.lib != RS_NONE && address != 0 ? address : RS_NO_ADDRESS;
  frame.line = line <= G_MAXINT32 ? line : 0;
  frame.category = is_kernel ? rs_builder_intern_category (self->builder, "Kernel", RS_COLOR_ORANGE)
                             : rs_builder_intern_category (self->builder, "User", RS_COLOR_YELLOW);
  return rs_builder_intern_frame (self->builder, &frame);
}

static RsFrameIndex
read_frame (RsPerfetto *self, const RsIdMap *interned, RsProto frame)
{
  guint64 values[FRAME_LINE + 1] = { [FRAME_FUNCTION] = G_MAXUINT64, [FRAME_FILE] = G_MAXUINT64 };

  rs_proto_read_numbers (frame, values, G_N_ELEMENTS (values));
  return make_frame (self,
                     (RsFunc){ rs_perfetto_get_string (interned, INTERNED_FUNCTION, values[FRAME_FUNCTION]),
                               rs_id_map_get (interned, INTERNED_MAPPING, values[FRAME_MAPPING]),
                               rs_perfetto_get_string (interned, INTERNED_SOURCE_PATH, values[FRAME_FILE]) },
                     values[FRAME_ADDRESS], values[FRAME_LINE]);
}

static RsStackIndex
append_unknown (RsPerfetto *self, RsStackIndex stack)
{
  return rs_builder_intern_stack (
      self->builder, stack,
      rs_builder_intern_label (self->builder, rs_perfetto_intern (self, "[unknown]"), RS_NONE));
}

static RsStackIndex
read_stack (RsPerfetto *self, const RsIdMap *interned, RsProto entry)
{
  const GArray *ids = read_ids (self, entry, STACK_FRAME, 0);
  RsStackIndex stack = RS_NONE;

  for (guint i = 0; i < ids->len; i++)
    {
      RsFrameIndex frame = rs_id_map_get (interned, INTERNED_FRAME, g_array_index (ids, guint64, i));

      stack = frame != RS_NONE ? rs_builder_intern_stack (self->builder, stack, frame)
                               : append_unknown (self, stack);
    }
  return stack;
}

RsStackIndex
rs_perfetto_read_inline_stack (RsPerfetto *self, RsProto field)
{
  RsStackIndex stack = RS_NONE;

  while (rs_proto_next (&field))
    {
      RsProto frame = rs_proto_enter (&field);
      RsFunc func = { rs_perfetto_intern_field (self, rs_proto_find (frame, INLINE_FUNCTION)), RS_NONE,
                      rs_perfetto_intern_field (self, rs_proto_find (frame, INLINE_FILE)) };

      stack = rs_builder_intern_stack (self->builder, stack,
                                       make_frame (self, func, 0, rs_proto_find (frame, INLINE_LINE).value));
    }
  return stack;
}

/* The row that an entry stands for, or RS_NONE. */
static guint32
read_entry (RsPerfetto *self, const RsIdMap *interned, guint32 table, RsProto entry)
{
  RsPerfettoMeasure measure;

  switch (table)
    {
    case INTERNED_CATEGORY:
    case INTERNED_NAME:
    case INTERNED_ARG_NAME:
    case INTERNED_ARG_TEXT:
    case INTERNED_LOG_BODY:
    case INTERNED_MAPPING_PATH:
    case INTERNED_SOURCE_PATH:
      return rs_perfetto_intern_field (self, rs_proto_find (entry, ENTRY_TEXT));
    case INTERNED_FUNCTION:
      return read_function (self, rs_proto_find (entry, ENTRY_TEXT));
    case INTERNED_BUILD_ID:
      return read_build_id (self, rs_proto_find (entry, ENTRY_TEXT));
    case INTERNED_LOCATION:
      return rs_perfetto_read_location (self, entry);
    case INTERNED_MAPPING:
      return read_mapping (self, interned, entry);
    case INTERNED_FRAME:
      return read_frame (self, interned, entry);
    case INTERNED_STACK:
      return read_stack (self, interned, entry);
    case INTERNED_TASK:
      return rs_perfetto_find_task (self, (guint32) rs_proto_find (entry, CONTEXT_PID).value,
                                    (guint32) rs_proto_find (entry, CONTEXT_TID).value)
          ->index;
    case INTERNED_MEASURE:
      measure = rs_perfetto_read_measure (self, entry);
      return g_array_append_val (self->measures, measure)->len - 1;
    default:
      return RS_NONE;
    }
}

/* Stacks are made of frames, those of mappings, and those of texts, in whatever order they are written. */
void
rs_perfetto_read_interned (RsPerfetto *self, RsPerfettoSequence *sequence, RsProto data)
{
  for (guint round = 0, last_round = 0; round <= last_round; round++)
    for (RsProto field = data; rs_proto_next (&field);)
      {
        guint own_round = field.number == INTERNED_STACK   ? 3
                          : field.number == INTERNED_FRAME ? 2
                                                           : field.number == INTERNED_MAPPING;
        RsProto entry = rs_proto_enter (&field);
        guint32 row =
            own_round == round ? read_entry (self, &sequence->interned, field.number, entry) : RS_NONE;

        last_round = MAX (last_round, own_round);
        if (row != RS_NONE)
          rs_id_map_set (&sequence->interned, field.number, rs_proto_find (entry, ENTRY_ID).value, row);
      }
}

/* ---- Samples ---- */

static void
add_sample (RsPerfetto *self, RsPerfettoTask *task, gint64 time_ns, RsStackIndex stack,
            RsPerfettoMeasure measure)
{
  stack = stack != RS_NONE ? stack : append_unknown (self, RS_NONE);
  rs_perfetto_add_change (self, task, (RsPerfettoChange){ time_ns, stack, RS_PERFETTO_SAMPLED });
  if (measure.weight == RS_NONE)
    return;
  if (rs_profile_find_flagged_weight (rs_builder_peek (self->builder), RS_NAMED_WEIGHT_DEFAULT) == RS_NONE)
    rs_builder_peek (self->builder)->named_weights.flags[measure.weight] |= RS_NAMED_WEIGHT_DEFAULT;
  rs_thread_add_amount (
      rs_perfetto_get_thread (self, task),
      &(RsAmount){ time_ns, stack, measure.weight, MIN (measure.scale, RS_MAX_IMPORTED_WEIGHT), 1 });
}

void
rs_perfetto_read_perf_sample (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto sample)
{
  guint64 values[PERF_SKIP_REASON + 1] = { 0 };

  rs_proto_read_numbers (sample, values, G_N_ELEMENTS (values));
  rs_builder_peek (self->builder)->meta.lost_records += values[PERF_N_LOST];
  if (values[PERF_TID] != 0)
    add_sample (self, rs_perfetto_find_task (self, (guint32) values[PERF_PID], (guint32) values[PERF_TID]),
                packet->time_ns,
                rs_id_map_get (&packet->sequence->interned, INTERNED_STACK, values[PERF_STACK_ID]),
                packet->sequence->perf_measure);
}

void
rs_perfetto_read_stack_sample (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto field)
{
  const RsIdMap *interned = &packet->sequence->interned;
  RsPerfettoMeasure measure = packet->sequence->sample_measure;
  guint32 task = rs_perfetto_find_task (self, 0, 0)->index, row;
  RsStackIndex stack = RS_NONE;
  guint64 weight = 0;

  while (rs_proto_next (&field))
    if (field.number == SAMPLE_TASK)
      task = read_entry (self, interned, INTERNED_TASK, rs_proto_enter (&field));
    else if (field.number == SAMPLE_TASK_ID
             && (row = rs_id_map_get (interned, INTERNED_TASK, field.value)) != RS_NONE)
      task = row;
    else if (field.number == SAMPLE_STACK)
      stack = rs_perfetto_read_inline_stack (self, rs_proto_enter (&field));
    else if (field.number == SAMPLE_STACK_ID)
      stack = rs_id_map_get (interned, INTERNED_STACK, field.value);
    else if (field.number == SAMPLE_MEASURE)
      measure = rs_perfetto_read_measure (self, rs_proto_enter (&field));
    else if (field.number == SAMPLE_MEASURE_ID
             && (row = rs_id_map_get (interned, INTERNED_MEASURE, field.value)) != RS_NONE)
      measure = g_array_index (self->measures, RsPerfettoMeasure, row);
    else if (field.number == SAMPLE_WEIGHT)
      weight = field.value;
  add_sample (self, g_ptr_array_index (self->tasks, task), packet->time_ns, stack,
              (RsPerfettoMeasure){ weight != 0 ? measure.weight : RS_NONE, measure.scale * (double) weight });
}

/* Chromium's own sampler, whose sequence belongs to the sampled thread. */
void
rs_perfetto_read_streamed_samples (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto samples)
{
  RsPerfettoSequence *sequence = packet->sequence;
  const GArray *stacks = read_ids (self, samples, STREAMED_STACK_IDS, 0);
  const GArray *deltas = read_ids (self, samples, STREAMED_TIME_DELTAS, 1);
  RsPerfettoTask *task = sequence->task ?: rs_perfetto_find_task (self, 0, 0);

  for (guint i = 0; i < MIN (stacks->len, deltas->len); i++)
    {
      sequence->time_us += g_array_index (deltas, guint64, i);
      add_sample (
          self, task,
          rs_perfetto_convert_time (self, sequence, MONOTONIC_CLOCK, sequence->time_us * RS_NS_PER_US),
          rs_id_map_get (&sequence->interned, INTERNED_STACK, g_array_index (stacks, guint64, i)),
          (RsPerfettoMeasure){ RS_NONE });
    }
}
