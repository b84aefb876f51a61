#include "collector/follow/rs-builtin-markers.h"

#include <glib/gi18n.h>

#include "collector/follow/rs-marker-types.h"
#include "collector/follow/rs-thread-waits.h"
#include "model/markers/rs-waits.h"

#define MAX_FIELDS 3
#define NOTABLE_WAIT_NS RS_NS_PER_MS
#define LONG_WAIT_NS (50 * RS_NS_PER_MS)

typedef struct
{
  const char *name;
  const char *category;
  const char *label;
  RsColor color;
  RsDisplay display;
  struct
  {
    const char *key;
    const char *label;
    RsFieldFormat format;
  } fields[MAX_FIELDS];
  const char *marker_name; /* NULL if it is the type's. */
} Type;

static const Type wait_type = {
  "Wait",
  "Wait",
  "{marker.data.reason}",
  RS_COLOR_ORANGE,
  0,
  { { "reason", N_ ("Waited for"), RS_FIELD_FORMAT_STRING },
    { "holderPid", N_ ("Holder’s process"), RS_FIELD_FORMAT_PID },
    { "holderTid", N_ ("Holder’s thread"), RS_FIELD_FORMAT_TID } },
};

static const Type long_wait_type = {
  "LongWait",      "Wait", "{marker.data.reason}",
  RS_COLOR_ORANGE, 0,      { { "reason", N_ ("Reason"), RS_FIELD_FORMAT_STRING } },
};

static const Type turn_type = { RS_LOOP_TURN_TYPE, "Event loop", "", RS_COLOR_LIGHTBLUE,
                                .marker_name = "Event loop turn" };

/* Its schema is libringside's. */
static const Type file_type = { "FileIO", "Other", .fields = { { "operation" }, { "filename" } } };

static const Type crash_type = {
  "Crash",
  "Crash",
  "{marker.data.signal}",
  RS_COLOR_RED,
  RS_DISPLAY_TIMELINE_OVERVIEW,
  { { "signal", N_ ("Signal"), RS_FIELD_FORMAT_STRING },
    { "description", N_ ("Description"), RS_FIELD_FORMAT_STRING },
    { "address", N_ ("Address"), RS_FIELD_FORMAT_STRING } },
};

static const Type mark_type = {
  "Mark",
  "Mark",
  "{marker.data.text}",
  RS_COLOR_BLUE,
  RS_DISPLAY_TIMELINE_OVERVIEW,
  { { "text", N_ ("Text"), RS_FIELD_FORMAT_STRING } },
};

static const Type output_type = {
  "Output",
  "Output",
  "{marker.data.text}",
  RS_COLOR_GREY,
  RS_DISPLAY_TIMELINE_OVERVIEW,
  { { "text", N_ ("Text"), RS_FIELD_FORMAT_STRING } },
};

static const Type pause_type = {
  "Pause",
  "GC",
  "{marker.data.kind}",
  RS_COLOR_ORANGE,
  RS_DISPLAY_TIMELINE_OVERVIEW,
  { { "kind", N_ ("Kind"), RS_FIELD_FORMAT_STRING },
    { "trigger", N_ ("Cause"), RS_FIELD_FORMAT_STRING },
    { "count", N_ ("Pauses"), RS_FIELD_FORMAT_INTEGER } },
};

/* A field's value: a text, else a number, else absent. */
typedef struct
{
  const char *text;
  gint64 number;
} Value;

static RsSchemaIndex
intern_type (RsBuilder *builder, const Type *type)
{
  RsStringIndex label = rs_builder_intern_string (builder, type->label, -1);
  RsSchema schema = {
    .name = rs_builder_intern_string (builder, type->name, -1),
    .chart_label = label,
    .table_label = label,
    .display = RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE | type->display,
    .declared = TRUE,
  };
  RsSchemaField fields[MAX_FIELDS];
  guint n = 0;

  for (; n < MAX_FIELDS && type->fields[n].key != NULL; n++)
    fields[n] = (RsSchemaField){ .key = rs_builder_intern_string (builder, type->fields[n].key, -1),
                                 .label = rs_builder_intern_string (builder, type->fields[n].label, -1),
                                 .format = type->fields[n].format,
                                 .flags = RS_SCHEMA_FIELD_SEARCHABLE };
  return rs_builder_intern_schema (builder, &schema, fields, n);
}

static RsSchemaIndex
intern_file_type (RsBuilder *builder)
{
  g_autofree RsMarkerType *type =
      rs_marker_type_new (builder, &rs_builtin_marker_types[RINGSIDE_TYPE_FILE_IO]);

  return type->schema;
}

static void
add_marker_to (RsLiveProfile *profile, RsThreadIndex index, const Type *type, RsRange range,
               RsStackIndex stack, const Value values[MAX_FIELDS])
{
  RsBuilder *builder = profile->builder;
  RsThread *thread = rs_builder_get_thread (builder, index);
  RsMarker marker = RS_MARKER_INIT (rs_builder_intern_string (builder, type->marker_name ?: type->name, -1));

  marker.start_ns = rs_live_profile_time (profile, range.start_ns);
  marker.end_ns = rs_live_profile_time (profile, range.end_ns);
  marker.phase = range.start_ns == range.end_ns ? RS_MARKER_INSTANT : RS_MARKER_INTERVAL;
  marker.category = rs_builder_intern_category (builder, type->category, type->color);
  marker.schema = type == &file_type ? intern_file_type (builder) : intern_type (builder, type);
  marker.stack = stack;
  marker.first_field = thread->fields.rows.length;
  for (guint i = 0; i < MAX_FIELDS; i++)
    {
      RsStringIndex key = rs_builder_intern_string (builder, type->fields[i].key, -1);

      if (values[i].text != NULL)
        rs_thread_add_field (thread, key, RS_VALUE_STRING,
                             (RsValue){ .string = rs_builder_intern_string (builder, values[i].text, -1) });
      else if (values[i].number != 0)
        rs_thread_add_field (thread, key, RS_VALUE_INTEGER, (RsValue){ .integer = values[i].number });
    }
  marker.n_fields = thread->fields.rows.length - marker.first_field;
  rs_thread_add_marker (thread, &marker);
}

static void
add_marker (RsLiveThread *thread, const Type *type, RsRange range, RsStackIndex stack,
            const Value values[MAX_FIELDS])
{
  add_marker_to (thread->profile, rs_live_thread_get_index (thread), type, range, stack, values);
}

static gboolean
wants_automatic_markers (const RsRoster *roster)
{
  return !(roster->options->features & RINGSIDE_NO_AUTOMATIC_MARKERS);
}

static gint64
parse_id (const RsProfile *profile, RsStringIndex id)
{
  return g_ascii_strtoll (rs_profile_get_string (profile, id), NULL, 10);
}

static const char *
name_reason (const RsProfile *profile, const RsWaitRow *wait)
{
  static const char *const names[RS_N_WAIT_TARGETS] = {
    [RS_WAIT_ON_MUTEX] = "mutex", [RS_WAIT_ON_RWLOCK] = "rwlock", [RS_WAIT_ON_RUNTIME_LOCK] = "runtime lock",
    [RS_WAIT_ON_JOIN] = "join",   [RS_WAIT_ON_CHILD] = "child",
  };

  if (wait->target == RS_WAIT_ON_RUNTIME_LOCK && wait->stack != RS_NONE
      && g_str_equal (rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, wait->stack)),
                      RS_GIL_LABEL))
    return "GIL";
  return names[wait->target == RS_WAIT_ON_FUTEX ? rs_recognize_futex (profile, wait->stack) : wait->target];
}

void
rs_builtin_markers_add_wait (RsRoster *roster, const RsEndedWait *wait, RsThreadIndex waker)
{
  static const char *const state_names[RS_N_STATES] = {
    [RS_STATE_BLOCKED] = "other",  [RS_STATE_LOCK] = "lock", [RS_STATE_SLEEP] = "sleep",
    [RS_STATE_IO] = "I/O",         [RS_STATE_POLL] = "poll", [RS_STATE_CHILD] = "child",
    [RS_STATE_STOPPED] = "stopped"
  };
  const RsProfile *profile = rs_builder_peek (roster->profile->builder);
  const RsThread *holder = waker != RS_NONE ? profile->threads[waker] : NULL;
  RsRange range = { wait->row.start_ns, wait->row.end_ns };
  const char *reason;

  if (range.end_ns - range.start_ns < NOTABLE_WAIT_NS || wait->row.target == RS_WAIT_ON_DISK)
    return;
  reason = name_reason (profile, &wait->row);
  if (reason != NULL)
    add_marker_to (
        roster->profile, wait->thread, &wait_type, range, wait->row.stack,
        (Value[MAX_FIELDS]){
            { reason },
            { .number = holder != NULL ? parse_id (profile, profile->processes[holder->process]->pid) : 0 },
            { .number = holder != NULL ? parse_id (profile, holder->tid) : wait->waker_id } });
  else if (range.end_ns - range.start_ns >= LONG_WAIT_NS && wants_automatic_markers (roster))
    add_marker_to (roster->profile, wait->thread, &long_wait_type, range, wait->row.stack,
                   (Value[MAX_FIELDS]){ { state_names[wait->state] } });
}

void
rs_builtin_markers_add_file_wait (RsLiveThread *thread, const RsLedgerRow *wait)
{
  /* The builder's text moves as it grows. */
  g_autofree char *path =
      g_strdup (rs_profile_get_string (rs_builder_peek (thread->profile->builder), wait->what.object));

  if (wants_automatic_markers (thread->roster))
    add_marker (thread, &file_type, (RsRange){ wait->time_ns, wait->time_ns + wait->wall_ns },
                wait->what.stack, (Value[MAX_FIELDS]){ { wait->what.file_operation }, { path } });
}

void
rs_builtin_markers_add_turn (RsLiveThread *thread, RsRange range)
{
  add_marker (thread, &turn_type, range, RS_NONE, (Value[MAX_FIELDS]){ { NULL } });
}

void
rs_builtin_markers_add_pause (RsLiveThread *thread, gboolean compiles, const RsPause *pause,
                              RsStackIndex stack)
{
  static const char *const names[2][2] = { { "Garbage collection", "Garbage collection (estimated)" },
                                           { "JIT compilation", "JIT compilation (estimated)" } };
  Type type = pause_type;

  type.marker_name = names[compiles][pause->is_estimated];
  if (compiles)
    {
      type.category = "JIT compilation";
      type.color = RS_COLOR_YELLOW;
    }
  add_marker (thread, &type, pause->range, stack,
              (Value[MAX_FIELDS]){
                  { pause->kind }, { pause->cause }, { .number = pause->count > 1 ? pause->count : 0 } });
}

void
rs_builtin_markers_add_crash (RsLiveThread *thread, const RsSampleRecord *crash, RsStackIndex stack)
{
  g_autofree char *name = g_strconcat ("SIG", sigabbrev_np (crash->signal), NULL);
  /* A signal that a process sent has no address. */
  g_autofree char *address =
      crash->signal_code > 0 ? g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", crash->fault_address) : NULL;

  add_marker (thread, &crash_type, (RsRange){ crash->time_ns, crash->time_ns }, stack,
              (Value[MAX_FIELDS]){ { name }, { g_strsignal (crash->signal) }, { address } });
}

void
rs_builtin_markers_add_text (RsLiveThread *thread, gboolean is_output, const char *text)
{
  gint64 time_ns = rs_now_ns ();

  add_marker (thread, is_output ? &output_type : &mark_type, (RsRange){ time_ns, time_ns }, RS_NONE,
              (Value[MAX_FIELDS]){ { text } });
}
