/* Track events: the begins and ends of slices, instants, flows and the values of counters. */
#include "formats/perfetto/rs-perfetto-private.h"

#include "formats/io/rs-import.h"
#include "model/markers/rs-marker.h"

/* Places in RsPerfetto.numbers. Each of the first two pairs is for integers and then for reals. */
enum
{
  EXTRA_TRACKS = 0,
  EXTRA_VALUES = 2,
  FLOWS = 4,
  ENDING_FLOWS,
};

typedef struct
{
  RsPerfettoEvent event;
  RsStringIndex category;
  guint64 type, track;
  gboolean has_track;
  double value;
  guint64 legacy[LEGACY_TID + 1];
} Parsed;

void
rs_perfetto_add_event (RsPerfetto *self, RsPerfettoTrack *track, const RsPerfettoEvent *event)
{
  if (track->events == NULL)
    track->events = g_array_new (FALSE, FALSE, sizeof (RsPerfettoEvent));
  g_array_append_vals (track->events, event, 1);
  rs_perfetto_include_time (self, event->time_ns);
}

void
rs_perfetto_read_event_defaults (RsPerfettoSequence *sequence, RsProto defaults)
{
  while (rs_proto_next (&defaults))
    if (defaults.number == EVENT_TRACK)
      sequence->default_track = defaults.value;
    else if (defaults.number == EVENT_EXTRA_INTEGER_TRACKS || defaults.number == EVENT_EXTRA_REAL_TRACKS)
      rs_proto_append_numbers (&defaults, RS_WIRE_VARINT,
                               sequence->default_extra_tracks[defaults.number == EVENT_EXTRA_REAL_TRACKS]);
}

/* ---- Parsing ---- */

static void
parse_list (RsPerfetto *self, const RsProto *field)
{
  static const struct
  {
    guint8 number, type, place;
  } lists[] = {
    { EVENT_EXTRA_INTEGERS, RS_WIRE_VARINT, EXTRA_VALUES },
    { EVENT_EXTRA_REALS, RS_WIRE_FIXED64, EXTRA_VALUES + 1 },
    { EVENT_EXTRA_INTEGER_TRACKS, RS_WIRE_VARINT, EXTRA_TRACKS },
    { EVENT_EXTRA_REAL_TRACKS, RS_WIRE_VARINT, EXTRA_TRACKS + 1 },
    { EVENT_FLOWS, RS_WIRE_FIXED64, FLOWS },
    { EVENT_OLD_FLOWS, RS_WIRE_VARINT, FLOWS },
    { EVENT_ENDING_FLOWS, RS_WIRE_FIXED64, ENDING_FLOWS },
    { EVENT_OLD_ENDING_FLOWS, RS_WIRE_VARINT, ENDING_FLOWS },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    if (field->number == lists[i].number)
      {
        rs_proto_append_numbers (field, lists[i].type, self->numbers[lists[i].place]);
        return;
      }
}

static void
add_interned_field (RsPerfetto *self, const RsPerfettoSequence *sequence, const char *key, guint32 table,
                    guint64 id)
{
  rs_perfetto_add_text_field (self, key, rs_perfetto_get_string (&sequence->interned, table, id));
}

static void
parse_field (RsPerfetto *self, RsPerfettoSequence *sequence, const RsProto *field, Parsed *out)
{
  RsProto inner = rs_proto_enter (field);

  switch (field->number)
    {
    case EVENT_TYPE:
      out->type = field->value;
      break;
    case EVENT_TRACK:
      out->track = field->value;
      out->has_track = TRUE;
      break;
    case EVENT_NAME_ID:
      out->event.name = rs_perfetto_get_string (&sequence->interned, INTERNED_NAME, field->value);
      break;
    case EVENT_NAME:
      out->event.name = rs_perfetto_intern_field (self, *field);
      break;
    case EVENT_CATEGORY_ID:
      if (field->length == 0 || !rs_proto_read_varint (&inner, &inner.value))
        inner.value = field->value;
      out->category =
          out->category ?: rs_perfetto_get_string (&sequence->interned, INTERNED_CATEGORY, inner.value);
      break;
    case EVENT_CATEGORY:
      out->category = out->category ?: rs_perfetto_intern_field (self, *field);
      break;
    case EVENT_ARG:
      rs_perfetto_read_arg (self, sequence, inner);
      break;
    case EVENT_INTEGER:
    case EVENT_REAL:
      out->value =
          field->number == EVENT_REAL ? rs_proto_double (field->value) : (double) (gint64) field->value;
      break;
    case EVENT_TIME_DELTA:
    case EVENT_TIME:
      sequence->time_us += field->number == EVENT_TIME_DELTA ? field->value : 0;
      out->event.time_ns = rs_perfetto_convert_time (
          self, sequence, MONOTONIC_CLOCK,
          (field->number == EVENT_TIME_DELTA ? sequence->time_us : field->value) * RS_NS_PER_US);
      break;
    case EVENT_LEGACY:
      rs_proto_read_numbers (inner, out->legacy, G_N_ELEMENTS (out->legacy));
      break;
    case EVENT_TASK:
      add_interned_field (self, sequence, "posted_from", INTERNED_LOCATION,
                          rs_proto_find (inner, TASK_LOCATION_ID).value);
      break;
    case EVENT_LOCATION_ID:
      add_interned_field (self, sequence, "source", INTERNED_LOCATION, field->value);
      break;
    case EVENT_LOCATION:
      rs_perfetto_add_text_field (self, "source", rs_perfetto_read_location (self, inner));
      break;
    case EVENT_LOG:
      add_interned_field (self, sequence, "message", INTERNED_LOG_BODY,
                          rs_proto_find (inner, LOG_BODY_ID).value);
      break;
    case EVENT_STACK_ID:
      out->event.stack = rs_id_map_get (&sequence->interned, INTERNED_STACK, field->value);
      break;
    case EVENT_STACK:
      out->event.stack = rs_perfetto_read_inline_stack (self, inner);
      break;
    default:
      parse_list (self, field);
    }
}

/* ---- Counters and flows ---- */

static void
add_value (RsPerfetto *self, const RsPerfettoSequence *sequence, RsPerfettoTrack *track, gint64 time_ns,
           double value)
{
  if (track->is_thread_clock)
    return;
  if (!track->is_incremental || track->level_epoch != sequence->epoch)
    track->level = 0;
  track->level += value * track->multiplier;
  track->level_epoch = sequence->epoch;
  rs_perfetto_set_counter (self, track, time_ns, track->level);
}

static void
add_extra_values (RsPerfetto *self, const RsPerfettoSequence *sequence, gint64 time_ns, gboolean are_real)
{
  const GArray *values = self->numbers[EXTRA_VALUES + are_real],
               *own = self->numbers[EXTRA_TRACKS + are_real];
  const GArray *tracks = own->len > 0 ? own : sequence->default_extra_tracks[are_real];

  for (guint i = 0; i < MIN (values->len, tracks->len); i++)
    {
      guint64 bits = g_array_index (values, guint64, i);

      add_value (
          self, sequence,
          rs_perfetto_find_track (self, RS_PERFETTO_DESCRIBED_TRACKS, g_array_index (tracks, guint64, i)),
          time_ns, are_real ? rs_proto_double (bits) : (double) (gint64) bits);
    }
}

static void
add_flow (RsPerfetto *self, RsPerfettoTrack *track, RsPerfettoEvent event, guint64 id, gboolean ends)
{
  event.kind = ends ? RS_PERFETTO_FLOW_END : RS_PERFETTO_FLOW;
  event.stack = RS_NONE;
  event.first_field = self->staging.fields.rows.length;
  rs_perfetto_add_text_field (self, RS_PERFETTO_FLOW_KEY,
                              rs_builder_intern_printf (self->builder, "%" G_GINT64_MODIFIER "x", id));
  rs_perfetto_add_text_field (self, "name", event.name);
  event.n_fields = self->staging.fields.rows.length - event.first_field;
  rs_perfetto_add_event (self, track, &event);
}

/* ---- Events as Chrome's JSON has them ---- */

/* FNV-1a, which unlike the profile's hashes is the same in every run. */
static guint64
make_legacy_id (RsPerfetto *self, const Parsed *parsed, const RsPerfettoTask *task)
{
  const guint64 *legacy = parsed->legacy;
  guint64 parts[] = { legacy[LEGACY_ID] | legacy[LEGACY_LOCAL_ID] | legacy[LEGACY_GLOBAL_ID],
                      parsed->category, legacy[LEGACY_LOCAL_ID] != 0 ? task->pid : 0 };
  guint64 id = 0xcbf29ce484222325u;

  for (gsize i = 0; i < sizeof parts; i++)
    id = (id ^ ((const guint8 *) parts)[i]) * 0x100000001b3u;
  return id;
}

/* Each number among the arguments is a counter. */
static void
add_legacy_counters (RsPerfetto *self, const RsPerfettoEvent *event, gint64 pid)
{
  const RsFieldTable *fields = &self->staging.fields;

  for (guint32 row = event->first_field; row < event->first_field + event->n_fields; row++)
    if (fields->kind[row] == RS_VALUE_INTEGER || fields->kind[row] == RS_VALUE_REAL)
      {
        g_string_printf (self->text, "%.200s %.200s", rs_perfetto_peek (self, event->name),
                         rs_perfetto_peek (self, fields->key[row]));
        rs_perfetto_set_counter (
            self, rs_perfetto_find_counter (self, pid, rs_perfetto_intern (self, self->text->str)),
            event->time_ns, rs_field_get_number (fields, row));
      }
}

static void
add_legacy_event (RsPerfetto *self, RsPerfettoTrack *track, Parsed *parsed)
{
  RsPerfettoTask *task = rs_perfetto_find_owner (self, track);
  RsPerfettoEvent *event = &parsed->event;
  char phase = (char) parsed->legacy[LEGACY_PHASE];
  gint64 duration_us = (gint64) parsed->legacy[LEGACY_DURATION];

  if (phase == 'b' || phase == 'e' || phase == 'S' || phase == 'F')
    {
      RsPerfettoTrack *thread_track = track;

      /* Operations that share an id need not nest, so each name has a track of its own. */
      track = rs_perfetto_find_track (self, RS_PERFETTO_ASYNC_TRACKS,
                                      make_legacy_id (self, parsed, task) + event->name);
      track->parent = track->parent ?: thread_track;
    }
  event->kind = strchr ("BXbS", phase) != NULL  ? RS_PERFETTO_BEGIN
                : strchr ("EeF", phase) != NULL ? RS_PERFETTO_END
                                                : RS_PERFETTO_INSTANT;
  if (phase == 's' || phase == 't' || phase == 'f')
    add_flow (self, track, *event, make_legacy_id (self, parsed, task), phase == 'f');
  else if (phase == 'C')
    add_legacy_counters (self, event, task->pid);
  else if (phase == 'P') /* A piece of a V8 profile. */
    self->n_left_out++;
  else if (phase != 'M')
    rs_perfetto_add_event (self, track, event);
  if (phase == 'X' && duration_us >= 0)
    rs_perfetto_add_event (
        self, track,
        &(RsPerfettoEvent){
            MIN (event->time_ns + MIN (duration_us, RS_MAX_TIME / RS_NS_PER_US) * RS_NS_PER_US, RS_MAX_TIME),
            .kind = RS_PERFETTO_END });
}

/* ---- The event ---- */

static RsPerfettoTrack *
choose_track (RsPerfetto *self, const RsPerfettoSequence *sequence, const Parsed *parsed)
{
  guint64 id = parsed->has_track ? parsed->track : sequence->default_track;
  RsPerfettoTask *task = id == 0 && (!parsed->has_track || parsed->type == 0) ? sequence->task : NULL;
  RsPerfettoTrack *track = rs_perfetto_find_track (self, RS_PERFETTO_DESCRIBED_TRACKS, id);

  if (parsed->legacy[LEGACY_TID] != 0 && (gint32) parsed->legacy[LEGACY_TID] != -1)
    task = rs_perfetto_find_task (
        self, (gint32) parsed->legacy[LEGACY_PID] ?: (task ?: rs_perfetto_find_owner (self, track))->pid,
        (gint32) parsed->legacy[LEGACY_TID]);
  if (task == NULL)
    return track;
  track = rs_perfetto_find_track (self, RS_PERFETTO_THREAD_TRACKS, task->index);
  track->task = task;
  return track;
}

static void
add_parsed (RsPerfetto *self, const RsPerfettoSequence *sequence, Parsed *parsed)
{
  RsPerfettoTrack *track = choose_track (self, sequence, parsed);
  guint32 *category = rs_id_map_ensure (&self->categories, 0, parsed->category);
  RsPerfettoEvent *event = &parsed->event;

  if (*category == RS_NONE)
    *category = rs_import_intern_category (self->builder, parsed->category);
  event->category = *category;
  if (parsed->type == TYPE_COUNTER)
    add_value (self, sequence, track, event->time_ns, parsed->value);
  else if (parsed->type >= TYPE_BEGIN && parsed->type <= TYPE_INSTANT)
    {
      event->kind = RS_PERFETTO_BEGIN + (parsed->type - TYPE_BEGIN);
      rs_perfetto_add_event (self, track, event);
    }
  else if (parsed->type == TYPE_STATE)
    {
      /* A state lasts until the next. One without a name is none. */
      if (track->events != NULL
          && g_array_index (track->events, RsPerfettoEvent, track->events->len - 1).name != 0)
        rs_perfetto_add_event (self, track, &(RsPerfettoEvent){ event->time_ns, .kind = RS_PERFETTO_END });
      if (event->name != RS_EMPTY_STRING)
        rs_perfetto_add_event (self, track, event);
    }
  else if ((char) parsed->legacy[LEGACY_PHASE] != 0)
    add_legacy_event (self, track, parsed);
  else
    self->n_left_out++;

  for (gboolean are_real = FALSE; are_real <= TRUE; are_real++)
    add_extra_values (self, sequence, event->time_ns, are_real);
  for (guint list = FLOWS; list <= ENDING_FLOWS; list++)
    for (guint i = 0; i < self->numbers[list]->len; i++)
      add_flow (self, track, *event, g_array_index (self->numbers[list], guint64, i), list == ENDING_FLOWS);
  if (parsed->legacy[LEGACY_FLOW_DIRECTION] != 0)
    add_flow (self, track, *event, parsed->legacy[LEGACY_BIND_ID],
              parsed->legacy[LEGACY_FLOW_DIRECTION] == FLOW_IN);
}

void
rs_perfetto_read_event (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto field)
{
  RsPerfettoSequence *sequence = packet->sequence;
  Parsed parsed = { .event = { packet->time_ns, .stack = RS_NONE,
                               .first_field = self->staging.fields.rows.length } };

  for (gsize i = 0; i < G_N_ELEMENTS (self->numbers); i++)
    self->numbers[i]->len = 0;
  while (rs_proto_next (&field))
    parse_field (self, sequence, &field, &parsed);
  parsed.event.n_fields = self->staging.fields.rows.length - parsed.event.first_field;
  if (parsed.event.name == RS_EMPTY_STRING && parsed.legacy[LEGACY_NAME_ID] != 0)
    parsed.event.name =
        rs_perfetto_get_string (&sequence->interned, INTERNED_NAME, parsed.legacy[LEGACY_NAME_ID]);
  if (parsed.event.time_ns != RS_NO_TIME)
    add_parsed (self, sequence, &parsed);
  else
    self->n_left_out++;
}
