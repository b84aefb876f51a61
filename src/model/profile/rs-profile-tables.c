/* The tables' layouts. A new column takes the next id of its table and needs no new version of the capture
 * format; docs/capture.md lists the ids. It is PUBLIC only if it can hold nothing of the user or their data,
 * or if rs-sharing.h judges each of its cells. */
#include "model/profile/rs-profile-tables.h"

#include <glib/gi18n.h>

#define COLUMN(id_, Table, member, kind_, sharing_, ...)                                                     \
  {                                                                                                          \
    .name = #member, .id = (id_), .offset = offsetof (Table, member),                                        \
    .size = sizeof (*((Table *) NULL)->member), .kind = RS_COLUMN_##kind_, .sharing = RS_SHARING_##sharing_, \
    __VA_ARGS__                                                                                              \
  }
#define NULLABLE .nullable = TRUE, .fallback.bits = RS_NONE

static const RsColumn string_columns[] = {
  COLUMN (1, RsStringTable, offset, PLAIN, PUBLIC),
};

static const RsColumn text_columns[] = {
  COLUMN (1, RsTextTable, byte, PLAIN, PUBLIC),
};

static const RsColumn category_columns[] = {
  COLUMN (1, RsCategoryTable, name, STRING, PUBLIC),
  COLUMN (2, RsCategoryTable, color, PLAIN, PUBLIC, .limit = RS_N_COLORS),
};

static const RsColumn subcategory_columns[] = {
  COLUMN (1, RsSubcategoryTable, category, CATEGORY, PUBLIC),
  COLUMN (2, RsSubcategoryTable, name, STRING, PUBLIC),
};

static const RsColumn lib_columns[] = {
  COLUMN (1, RsLibTable, name, STRING, PUBLIC),        COLUMN (2, RsLibTable, path, STRING, PRIVATE),
  COLUMN (3, RsLibTable, debug_name, STRING, PUBLIC),  COLUMN (4, RsLibTable, debug_path, STRING, PRIVATE),
  COLUMN (5, RsLibTable, breakpad_id, STRING, PUBLIC), COLUMN (6, RsLibTable, code_id, STRING, PUBLIC),
  COLUMN (7, RsLibTable, arch, STRING, PUBLIC),
};

static const RsColumn func_columns[] = {
  COLUMN (1, RsFuncTable, name, STRING, PUBLIC),       COLUMN (2, RsFuncTable, lib, LIB, PUBLIC, NULLABLE),
  COLUMN (3, RsFuncTable, file, STRING, PRIVATE),      COLUMN (4, RsFuncTable, line, PLAIN, PUBLIC),
  COLUMN (5, RsFuncTable, column, PLAIN, PUBLIC),      COLUMN (6, RsFuncTable, flags, PLAIN, PUBLIC),
  COLUMN (7, RsFuncTable, scope_name, STRING, PUBLIC),
};

static const RsColumn frame_columns[] = {
  COLUMN (1, RsFrameTable, func, FUNC, PUBLIC),
  COLUMN (2, RsFrameTable, address, PLAIN, PUBLIC, .fallback.bits = RS_NO_ADDRESS),
  COLUMN (3, RsFrameTable, line, PLAIN, PUBLIC),
  COLUMN (4, RsFrameTable, column, PLAIN, PUBLIC),
  COLUMN (5, RsFrameTable, category, CATEGORY, PUBLIC, NULLABLE),
  COLUMN (6, RsFrameTable, subcategory, SUBCATEGORY, PUBLIC, NULLABLE),
  COLUMN (7, RsFrameTable, tier, STRING, PUBLIC),
  COLUMN (8, RsFrameTable, context_id, PLAIN, PRIVATE),
  COLUMN (9, RsFrameTable, inline_depth, PLAIN, PUBLIC),
};

static const RsColumn stack_columns[] = {
  COLUMN (1, RsStackTable, prefix, STACK, PUBLIC, NULLABLE),
  COLUMN (2, RsStackTable, frame, FRAME, PUBLIC),
};

static const RsColumn schema_columns[] = {
  COLUMN (1, RsSchemaTable, name, STRING, PUBLIC),
  COLUMN (2, RsSchemaTable, description, STRING, PUBLIC),
  COLUMN (3, RsSchemaTable, chart_label, STRING, PUBLIC),
  COLUMN (4, RsSchemaTable, table_label, STRING, PUBLIC),
  COLUMN (5, RsSchemaTable, tooltip_label, STRING, PUBLIC),
  COLUMN (6, RsSchemaTable, color_field, STRING, PUBLIC),
  COLUMN (7, RsSchemaTable, display, PLAIN, PUBLIC),
  COLUMN (8, RsSchemaTable, stack_based, PLAIN, PUBLIC),
  COLUMN (9, RsSchemaTable, declared, PLAIN, PUBLIC),
};

static const RsColumn schema_field_columns[] = {
  COLUMN (1, RsSchemaFieldTable, schema, SCHEMA, PUBLIC),
  COLUMN (2, RsSchemaFieldTable, key, STRING, PUBLIC),
  COLUMN (3, RsSchemaFieldTable, label, STRING, PUBLIC),
  COLUMN (4, RsSchemaFieldTable, text, STRING, PUBLIC),
  COLUMN (5, RsSchemaFieldTable, format, PLAIN, PUBLIC, .limit = RS_N_FIELD_FORMATS),
  COLUMN (6, RsSchemaFieldTable, flags, PLAIN, PUBLIC),
  COLUMN (7, RsSchemaFieldTable, graph, PLAIN, PUBLIC, .limit = RS_N_GRAPHS),
  COLUMN (8, RsSchemaFieldTable, graph_color, STRING, PUBLIC),
};

static const RsColumn property_columns[] = {
  COLUMN (1, RsPropertyTable, key, STRING, PUBLIC),
  COLUMN (2, RsPropertyTable, json, STRING, PUBLIC),
};

static const RsColumn warning_columns[] = {
  COLUMN (1, RsWarningTable, text, STRING, PRIVATE),
};

static const RsColumn gap_columns[] = {
  COLUMN (1, RsGapTable, start_ns, TIME, PUBLIC),
  COLUMN (2, RsGapTable, end_ns, TIME, PUBLIC),
  COLUMN (3, RsGapTable, process, PROCESS, PUBLIC, NULLABLE),
  COLUMN (4, RsGapTable, thread, THREAD, PUBLIC, NULLABLE),
  COLUMN (5, RsGapTable, kind, PLAIN, PUBLIC, .limit = RS_N_GAPS, .fallback.bits = RS_GAP_COLLECTING),
};

static const RsColumn named_weight_columns[] = {
  COLUMN (1, RsNamedWeightTable, name, STRING, PUBLIC),
  COLUMN (2, RsNamedWeightTable, unit, STRING, PUBLIC),
  COLUMN (3, RsNamedWeightTable, stands_for, STRING, PUBLIC),
  COLUMN (4, RsNamedWeightTable, flags, PLAIN, PUBLIC),
};

static const RsColumn note_columns[] = {
  COLUMN (1, RsNoteTable, text, STRING, PRIVATE),
  COLUMN (2, RsNoteTable, pin, PLAIN, PRIVATE, .limit = RS_N_PINS),
  COLUMN (3, RsNoteTable, start_ns, TIME, PRIVATE),
  COLUMN (4, RsNoteTable, end_ns, TIME, PRIVATE),
  COLUMN (5, RsNoteTable, func_name, STRING, PRIVATE),
  COLUMN (6, RsNoteTable, library, STRING, PRIVATE),
  COLUMN (7, RsNoteTable, file, STRING, PRIVATE),
  COLUMN (8, RsNoteTable, line, PLAIN, PRIVATE),
  COLUMN (9, RsNoteTable, column, PLAIN, PRIVATE),
};

static const RsColumn sample_columns[] = {
  COLUMN (1, RsSampleTable, time_ns, TIME, PUBLIC),
  COLUMN (2, RsSampleTable, stack, STACK, PUBLIC, NULLABLE),
  COLUMN (3, RsSampleTable, wall_ns, DURATION, PUBLIC),
  COLUMN (4, RsSampleTable, cpu_ns, DURATION, PUBLIC),
  COLUMN (5, RsSampleTable, weight, REAL, PUBLIC, .fallback.real = 1),
  COLUMN (6, RsSampleTable, event_delay_ms, REAL, PUBLIC),
  COLUMN (7, RsSampleTable, state, PLAIN, PUBLIC, .limit = RS_N_STATES, .fallback.bits = RS_STATE_BLOCKED),
  COLUMN (8, RsSampleTable, count, PLAIN, PUBLIC, .fallback.bits = 1),
};

static const RsColumn marker_columns[] = {
  COLUMN (1, RsMarkerTable, start_ns, TIME, PUBLIC),
  COLUMN (2, RsMarkerTable, end_ns, TIME, PUBLIC),
  COLUMN (3, RsMarkerTable, name, STRING, PUBLIC),
  COLUMN (4, RsMarkerTable, category, CATEGORY, PUBLIC),
  COLUMN (5, RsMarkerTable, schema, SCHEMA, PUBLIC, NULLABLE),
  COLUMN (6, RsMarkerTable, stack, STACK, PUBLIC, NULLABLE),
  COLUMN (7, RsMarkerTable, first_field, FIELD, PUBLIC),
  COLUMN (8, RsMarkerTable, n_fields, PLAIN, PUBLIC),
  COLUMN (9, RsMarkerTable, phase, PLAIN, PUBLIC, .limit = RS_N_MARKER_PHASES,
          .fallback.bits = RS_MARKER_INTERVAL),
};

static const RsColumn field_columns[] = {
  COLUMN (1, RsFieldTable, key, STRING, PUBLIC),
  COLUMN (2, RsFieldTable, value, PLAIN, PUBLIC),
  COLUMN (3, RsFieldTable, kind, PLAIN, PUBLIC, .limit = RS_N_VALUE_KINDS),
};

static const RsColumn span_columns[] = {
  COLUMN (1, RsSpanTable, start_ns, TIME, PUBLIC),
  COLUMN (2, RsSpanTable, duration, PLAIN, PUBLIC),
  COLUMN (3, RsSpanTable, stack, STACK, PUBLIC),
};

static const RsColumn long_span_columns[] = {
  COLUMN (1, RsLongSpanTable, end_ns, TIME, PUBLIC),
};

static const RsColumn span_note_columns[] = {
  COLUMN (1, RsSpanNoteTable, span, PLAIN, PUBLIC),
  COLUMN (2, RsSpanNoteTable, first_field, FIELD, PRIVATE),
  COLUMN (3, RsSpanNoteTable, n_fields, PLAIN, PRIVATE),
  COLUMN (4, RsSpanNoteTable, flags, PLAIN, PUBLIC),
};

static const RsColumn allocation_columns[] = {
  COLUMN (1, RsAllocationTable, time_ns, TIME, PUBLIC),
  COLUMN (2, RsAllocationTable, stack, STACK, PUBLIC, NULLABLE),
  COLUMN (3, RsAllocationTable, bytes, PLAIN, PUBLIC),
  COLUMN (4, RsAllocationTable, address, PLAIN, PUBLIC),
  COLUMN (5, RsAllocationTable, class_name, STRING, PUBLIC),
  COLUMN (6, RsAllocationTable, is_js, PLAIN, PUBLIC),
  COLUMN (7, RsAllocationTable, count, PLAIN, PUBLIC, .fallback.bits = 1),
  COLUMN (8, RsAllocationTable, error, REAL, PUBLIC, .fallback.bits = 0x3f800000 /* 1.0 */),
};

static const RsColumn amount_columns[] = {
  COLUMN (1, RsAmountTable, time_ns, TIME, PUBLIC),
  COLUMN (2, RsAmountTable, stack, STACK, PUBLIC, NULLABLE),
  COLUMN (3, RsAmountTable, weight, WEIGHT, PUBLIC),
  COLUMN (4, RsAmountTable, value, REAL, PUBLIC),
  COLUMN (5, RsAmountTable, count, PLAIN, PUBLIC, .fallback.bits = 1),
};

static const RsColumn wait_columns[] = {
  COLUMN (1, RsWaitTable, start_ns, TIME, PUBLIC),
  COLUMN (2, RsWaitTable, end_ns, TIME, PUBLIC),
  COLUMN (3, RsWaitTable, delay_ns, DURATION, PUBLIC),
  COLUMN (4, RsWaitTable, stack, STACK, PUBLIC, NULLABLE),
  COLUMN (5, RsWaitTable, object, STRING, PUBLIC),
  COLUMN (6, RsWaitTable, waker, THREAD, PUBLIC, NULLABLE),
  COLUMN (7, RsWaitTable, waker_stack, STACK, PUBLIC, NULLABLE),
  COLUMN (8, RsWaitTable, target, PLAIN, PUBLIC, .limit = RS_N_WAIT_TARGETS),
  COLUMN (9, RsWaitTable, wake, PLAIN, PUBLIC, .limit = RS_N_WAKES),
  COLUMN (10, RsWaitTable, flags, PLAIN, PUBLIC),
};

static const RsColumn syscall_columns[] = {
  COLUMN (1, RsSyscallTable, time_ns, TIME, PUBLIC),
  COLUMN (2, RsSyscallTable, name, STRING, PUBLIC),
  COLUMN (3, RsSyscallTable, count, PLAIN, PUBLIC),
  COLUMN (4, RsSyscallTable, total_ns, DURATION, PUBLIC),
};

static const RsColumn counter_sample_columns[] = {
  COLUMN (1, RsCounterSampleTable, time_ns, TIME, PUBLIC),
  COLUMN (2, RsCounterSampleTable, delta, REAL, PUBLIC),
  COLUMN (3, RsCounterSampleTable, operations, REAL, PUBLIC),
};

#define LAYOUT(name)                                                                                         \
  {                                                                                                          \
#name, name##_columns, G_N_ELEMENTS(name##_columns)                                                      \
  }

const RsTableLayout rs_string_layout = LAYOUT (string);
const RsTableLayout rs_text_layout = LAYOUT (text);
const RsTableLayout rs_category_layout = LAYOUT (category);
const RsTableLayout rs_subcategory_layout = LAYOUT (subcategory);
const RsTableLayout rs_lib_layout = LAYOUT (lib);
const RsTableLayout rs_func_layout = LAYOUT (func);
const RsTableLayout rs_frame_layout = LAYOUT (frame);
const RsTableLayout rs_stack_layout = LAYOUT (stack);
const RsTableLayout rs_schema_layout = LAYOUT (schema);
const RsTableLayout rs_schema_field_layout = LAYOUT (schema_field);
const RsTableLayout rs_property_layout = LAYOUT (property);
const RsTableLayout rs_warning_layout = LAYOUT (warning);
const RsTableLayout rs_gap_layout = LAYOUT (gap);
const RsTableLayout rs_named_weight_layout = LAYOUT (named_weight);
const RsTableLayout rs_note_layout = LAYOUT (note);
const RsTableLayout rs_amount_layout = LAYOUT (amount);
const RsTableLayout rs_wait_layout = LAYOUT (wait);
const RsTableLayout rs_syscall_layout = LAYOUT (syscall);
const RsTableLayout rs_sample_layout = LAYOUT (sample);
const RsTableLayout rs_marker_layout = LAYOUT (marker);
const RsTableLayout rs_field_layout = LAYOUT (field);
const RsTableLayout rs_span_layout = LAYOUT (span);
const RsTableLayout rs_long_span_layout = LAYOUT (long_span);
const RsTableLayout rs_span_note_layout = LAYOUT (span_note);
const RsTableLayout rs_allocation_layout = LAYOUT (allocation);
const RsTableLayout rs_counter_sample_layout = LAYOUT (counter_sample);

const char *const rs_color_names[] = { "grey",   "transparent", "purple",   "green", "orange",
                                       "yellow", "lightblue",   "blue",     "brown", "magenta",
                                       "red",    "lightred",    "darkgrey", NULL };

const char *const rs_display_names[] = { "marker-chart",      "marker-table",
                                         "timeline-overview", "timeline-memory",
                                         "timeline-ipc",      "timeline-fileio",
                                         "timeline-network",  NULL };

const char *const rs_field_format_names[] = { "string",
                                              "url",
                                              "file-path",
                                              "sanitized-string",
                                              "unique-string",
                                              "flow-id",
                                              "terminating-flow-id",
                                              "duration",
                                              "time",
                                              "seconds",
                                              "milliseconds",
                                              "microseconds",
                                              "nanoseconds",
                                              "bytes",
                                              "integer",
                                              "decimal",
                                              "hexadecimal",
                                              "pid",
                                              "tid",
                                              "percentage",
                                              "list",
                                              "table",
                                              "fixed",
                                              NULL };

const char *const rs_graph_names[] = { "none", "bar", "line", "line-filled", NULL };

G_STATIC_ASSERT (G_N_ELEMENTS (rs_color_names) == RS_N_COLORS + 1);
G_STATIC_ASSERT (G_N_ELEMENTS (rs_field_format_names) == RS_N_FIELD_FORMATS + 1);
G_STATIC_ASSERT (G_N_ELEMENTS (rs_graph_names) == RS_N_GRAPHS + 1);

const char *
rs_state_get_label (RsState state)
{
  static const char *const labels[RS_N_STATES] = {
    [RS_STATE_RUNNING] = N_ ("Running"), [RS_STATE_RUNNABLE] = N_ ("Waiting for a CPU"),
    [RS_STATE_BLOCKED] = N_ ("Blocked"), [RS_STATE_LOCK] = N_ ("Lock"),
    [RS_STATE_SLEEP] = N_ ("Sleep"),     [RS_STATE_IO] = N_ ("I/O"),
    [RS_STATE_POLL] = N_ ("Poll"),       [RS_STATE_CHILD] = N_ ("Child process"),
    [RS_STATE_STOPPED] = N_ ("Stopped"),
  };

  return _ (labels[state]);
}

guint
rs_names_find (const char *const *names, const char *name, guint fallback)
{
  for (guint i = 0; names[i] != NULL; i++)
    if (g_strcmp0 (names[i], name) == 0)
      return i;
  return fallback;
}
