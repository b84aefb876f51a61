/* Reading markers and their stacks. */
#include <math.h>

#include "collector/events/rs-events-private.h"
#include "formats/io/rs-json.h"

/* From a copy, since the program could change the text while the builder checks it. */
G_GNUC_NO_INLINE static RsStringIndex
intern_copy (RsBuilder *builder, const guint8 *data, gsize size)
{
  char copy[RINGSIDE_MAX_MARKER_BYTES];

  rs_event_copy (copy, size, data, size);
  return rs_builder_intern_string (builder, copy, (gssize) strnlen (copy, size));
}

inline RsStringIndex
rs_events_intern_text (RsEvents *self, const guint8 *data, gsize size)
{
  const RsProfile *profile = rs_builder_peek (self->builder);
  RsStringIndex *recent;

  size = MIN (size, RINGSIDE_MAX_MARKER_BYTES);
  if (size == 0)
    return RS_EMPTY_STRING;
  recent =
      &self->recent_texts[(size + data[0] * 7 + data[size - 1] * 31) % G_N_ELEMENTS (self->recent_texts)];
  if (rs_profile_get_string_length (profile, *recent) != size
      || memcmp (rs_profile_get_string (profile, *recent), data, size) != 0)
    *recent = intern_copy (self->builder, data, size);
  return *recent;
}

gboolean
rs_event_reader_walk (RsEventReader *self, const guint8 *data, gsize size, RsWalk *out_walk)
{
  const guint8 *areas[RS_MAX_STACK_AREAS];
  RsSampleRecord sample;

  if (!rs_sample_record_parse (data, size, &sample, areas))
    return FALSE;
  sample.time_ns = self->time_ns + self->events->profile->origin_ns;
  *out_walk = rs_image_add_script_frames (self->names->image,
                                          rs_image_walk_record (self->names->image, &sample, areas, FALSE));
  return TRUE;
}

void
rs_event_read_stack (RsEventReader *self, const guint8 *data, gsize size)
{
  RingsideStack id;
  RsWalk walk;

  self->last_stack = RS_NONE;
  if (!rs_event_copy (&id, sizeof id, data, size)
      || !rs_event_reader_walk (self, data + sizeof id, size - sizeof id, &walk))
    return;
  self->last_stack = rs_event_reader_symbolize (self, &walk, self->time_ns);
  if (id != RINGSIDE_STACK_HERE)
    rs_events_remember_stack (self->events, id, self->last_stack);
}

static gint64
check_time (const RsEventReader *self, gint64 time_ns)
{
  return rs_live_profile_time (self->events->profile, CLAMP (time_ns, 0, RS_MAX_TIME / 2));
}

/* Broken JSON stays the text that it is. */
static RsValueKind
read_json (RsBuilder *builder, RsValue *value)
{
  g_autofree char *text = g_strdup (rs_profile_get_string (rs_builder_peek (builder), value->string));
  g_auto (RsJson) json = { 0 };
  RsValueKind kind;
  RsValue parsed;

  rs_json_init (&json, text, strlen (text));
  kind = rs_json_read_value (&json, builder, &parsed);
  if (!rs_json_finish (&json, NULL))
    return RS_VALUE_STRING;
  *value = parsed;
  return kind;
}

/* @value comes in as the event's word. */
static inline RsValueKind
read_value (RsEventReader *self, RingsideValueKind kind, RsValue *value, const guint8 *text)
{
  RsBuilder *builder = self->events->builder;

  switch (kind)
    {
    case RINGSIDE_VALUE_BOOL:
      value->integer = value->integer != 0;
      return RS_VALUE_BOOL;
    case RINGSIDE_VALUE_INTEGER:
      return RS_VALUE_INTEGER;
    case RINGSIDE_VALUE_DOUBLE:
      return isfinite (value->real) ? RS_VALUE_REAL : RS_VALUE_NULL;
    case RINGSIDE_VALUE_TIME:
      value->real = (double) check_time (self, value->integer) / RS_NS_PER_MS;
      return RS_VALUE_REAL;
    case RINGSIDE_VALUE_TEXT:
    case RINGSIDE_VALUE_JSON:
      value->string = rs_events_intern_text (self->events, text, value->string);
      return kind == RINGSIDE_VALUE_JSON ? read_json (builder, value) : RS_VALUE_STRING;
    case RINGSIDE_VALUE_NAME:
      value->string = rs_event_names_get_text (self->names, value->string)->string;
      return RS_VALUE_STRING;
    case RINGSIDE_VALUE_FLOW:
      value->string = rs_builder_intern_printf (builder, "%" G_GINT64_MODIFIER "x", value->string);
      return RS_VALUE_STRING;
    default:
      return RS_VALUE_NULL;
    }
}

/* What is left of a marker's event. */
typedef struct
{
  const guint8 *at, *end;
} Rest;

/* Returns the tag. At the end, and past it, the tag and the number are 0. */
static inline guint
take_number (Rest *rest, guint64 *out_number)
{
  guint byte = rest->at < rest->end ? *(const volatile guint8 *) rest->at++ : 0;
  guint size = MIN (byte >> RS_MARKER_TAG_BITS, sizeof *out_number);

  *out_number = 0;
  if (G_UNLIKELY (size > rest->end - rest->at))
    {
      rest->at = rest->end;
      return 0;
    }
  rest->at += size;
  /* The event's first word lies before the first number, so reading back from the end is safe. */
  if (size > 0)
    *out_number = *(const volatile RsUnalignedWord *) (rest->at - sizeof *out_number) >> (64 - 8 * size);
  return rs_low_bits (byte, RS_MARKER_TAG_BITS);
}

static inline gboolean
read_values (RsEventReader *self, RsPendingMarker *pending, const RsMarkerType *type, Rest rest)
{
  guint64 number;

  for (guint i = 0, tag; i < type->n_keys && (tag = take_number (&rest, &number)) != 0; i++)
    {
      RingsideValueKind kind = tag - 1;
      gboolean has_text = kind == RINGSIDE_VALUE_TEXT || kind == RINGSIDE_VALUE_JSON;
      RsValue value = { .string = number };
      RsValueKind stored_kind;

      if (has_text && number > (gsize) (rest.end - rest.at))
        return FALSE;
      /* A file holds these formats as string indexes, so a number would be read back as some other text. */
      if (type->formats[i] >= RS_FIELD_FORMAT_UNIQUE_STRING
          && type->formats[i] <= RS_FIELD_FORMAT_TERMINATING_FLOW_ID && kind >= RINGSIDE_VALUE_BOOL
          && kind <= RINGSIDE_VALUE_TIME)
        kind = RINGSIDE_VALUE_FLOW;
      stored_kind = read_value (self, kind, &value, rest.at);
      rs_pending_marker_add (pending, type->keys[i], stored_kind,
                             stored_kind == RS_VALUE_NULL ? (RsValue){ 0 } : value);
      rest.at += has_text ? number : 0;
    }
  return TRUE;
}

static void
add_field (RsEventReader *self, RsPendingMarker *pending, const char *key, RsValueKind kind, RsValue value)
{
  rs_pending_marker_add (pending, rs_builder_intern_string (self->events->builder, key, -1), kind, value);
}

static void
apply_extras (RsEventReader *self, RsPendingMarker *pending, const guint64 extras[RS_N_EXTRAS])
{
  RsMarker *marker = &pending->marker;

  if (extras[RS_EXTRA_START_NS] != 0)
    marker->start_ns = check_time (self, (gint64) extras[RS_EXTRA_START_NS]);
  if (extras[RS_EXTRA_END_NS] != 0)
    marker->end_ns = check_time (self, (gint64) extras[RS_EXTRA_END_NS]);
  if (extras[RS_EXTRA_STACK] == RINGSIDE_STACK_HERE)
    marker->stack = self->last_stack;
  else
    pending->stack = extras[RS_EXTRA_STACK];
  pending->target = (pid_t) extras[RS_EXTRA_THREAD];
  if (extras[RS_EXTRA_CONTEXT] != 0)
    add_field (self, pending, "innerWindowID", RS_VALUE_INTEGER,
               (RsValue){ .integer = (gint64) extras[RS_EXTRA_CONTEXT] });
}

/* What Gecko's readers expect of every request. */
static void
complete_request (RsEventReader *self, RsPendingMarker *pending)
{
  RsValue stopped = { .string = rs_builder_intern_string (self->events->builder, "STATUS_STOP", -1) };

  if (pending->timing != RINGSIDE_END)
    {
      add_field (self, pending, "id", RS_VALUE_INTEGER,
                 (RsValue){ .integer = (gint64) ++self->events->n_requests });
      add_field (self, pending, "pri", RS_VALUE_INTEGER, (RsValue){ 0 });
      add_field (self, pending, "startTime", RS_VALUE_REAL,
                 (RsValue){ .real = (double) pending->marker.start_ns / RS_NS_PER_MS });
    }
  if (pending->timing != RINGSIDE_START)
    {
      add_field (self, pending, "status", RS_VALUE_STRING, stopped);
      add_field (self, pending, "endTime", RS_VALUE_REAL,
                 (RsValue){ .real = (double) pending->marker.end_ns / RS_NS_PER_MS });
    }
}

static void
apply_timing (RsPendingMarker *pending, RingsideTiming timing)
{
  RsMarker *marker = &pending->marker;

  pending->timing = timing;
  marker->phase = timing == RINGSIDE_INSTANT ? RS_MARKER_INSTANT : RS_MARKER_INTERVAL;
  if (timing == RINGSIDE_END)
    marker->start_ns = marker->end_ns;
  else if (timing != RINGSIDE_INTERVAL || marker->end_ns < marker->start_ns)
    marker->end_ns = marker->start_ns;
}

/* NULL if there is no such type. */
static inline const RsMarkerType *
find_type (RsEventReader *self, RingsideType number)
{
  const RsEventName *name;

  if (number <= RINGSIDE_TYPE_NETWORK)
    return number != 0 ? rs_events_get_builtin_type (self->events, number) : NULL;
  name = rs_event_names_get (self->names, number, RS_NAME_TYPE);
  return name != NULL ? name->type : NULL;
}

void
rs_event_read_marker (RsEventReader *self, const guint8 *data, gsize size)
{
  Rest rest = { data, data + size };
  guint64 name_number, type_number, extras[RS_N_EXTRAS] = { 0 };
  RingsideTiming timing = take_number (&rest, &name_number);
  gboolean has_extras = take_number (&rest, &type_number) != 0;
  const RsMarkerType *type;
  const RsEventName *name;
  RsPendingMarker pending;

  for (guint i = 0; has_extras && i < RS_N_EXTRAS; i++)
    take_number (&rest, &extras[i]);
  if (timing > RINGSIDE_END || (self->thread == NULL && (pid_t) extras[RS_EXTRA_THREAD] == 0))
    return;
  name = rs_event_names_get_text (self->names, name_number);
  type = find_type (self, type_number);

  rs_pending_marker_init (&pending, name, type, self->time_ns);
  if (type != NULL && !read_values (self, &pending, type, rest))
    return;
  if (has_extras)
    apply_extras (self, &pending, extras);
  apply_timing (&pending, timing);
  if (name->subcategory != RS_NONE)
    add_field (
        self, &pending, "subcategory", RS_VALUE_STRING,
        (RsValue){ .string =
                       rs_builder_peek (self->events->builder)->subcategories.name[name->subcategory] });
  if (type_number == RINGSIDE_TYPE_NETWORK)
    complete_request (self, &pending);

  pending.thread = self->thread != NULL ? self->live->index : RS_NONE;
  if (pending.target != 0 || pending.stack != 0 || pending.timing >= RINGSIDE_START)
    g_ptr_array_add (self->events->deferred, rs_pending_marker_copy (&pending));
  else
    rs_pending_marker_write_to (&pending, self->thread);
}
