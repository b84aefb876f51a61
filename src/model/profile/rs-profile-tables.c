/* The tables' layouts. The capture format stores columns in this order, so a change here is a new
 * version of it. */
#include "model/profile/rs-profile-tables.h"

#define COLUMN(Table, member, kind, nullable, limit)                                                         \
  {                                                                                                          \
#member, offsetof(Table, member), sizeof(*((Table *) NULL)->member), kind, nullable, limit               \
  }
#define PLAIN(Table, member) COLUMN (Table, member, RS_COLUMN_PLAIN, FALSE, 0)
#define ENUM(Table, member, limit) COLUMN (Table, member, RS_COLUMN_PLAIN, FALSE, limit)
#define TYPED(Table, member, kind) COLUMN (Table, member, RS_COLUMN_##kind, FALSE, 0)
#define NULLABLE(Table, member, kind) COLUMN (Table, member, RS_COLUMN_##kind, TRUE, 0)

static const RsColumn string_columns[] = {
  PLAIN (RsStringTable, offset),
};

static const RsColumn text_columns[] = {
  PLAIN (RsTextTable, byte),
};

static const RsColumn category_columns[] = {
  TYPED (RsCategoryTable, name, STRING),
  ENUM (RsCategoryTable, color, RS_N_COLORS),
};

static const RsColumn subcategory_columns[] = {
  TYPED (RsSubcategoryTable, category, CATEGORY),
  TYPED (RsSubcategoryTable, name, STRING),
};

static const RsColumn lib_columns[] = {
  TYPED (RsLibTable, name, STRING),        TYPED (RsLibTable, path, STRING),
  TYPED (RsLibTable, debug_name, STRING),  TYPED (RsLibTable, debug_path, STRING),
  TYPED (RsLibTable, breakpad_id, STRING), TYPED (RsLibTable, code_id, STRING),
  TYPED (RsLibTable, arch, STRING),
};

static const RsColumn func_columns[] = {
  TYPED (RsFuncTable, name, STRING), NULLABLE (RsFuncTable, lib, LIB), TYPED (RsFuncTable, file, STRING),
  PLAIN (RsFuncTable, line),         PLAIN (RsFuncTable, column),      PLAIN (RsFuncTable, flags),
};

static const RsColumn frame_columns[] = {
  TYPED (RsFrameTable, func, FUNC),
  PLAIN (RsFrameTable, address),
  PLAIN (RsFrameTable, line),
  PLAIN (RsFrameTable, column),
  NULLABLE (RsFrameTable, category, CATEGORY),
  NULLABLE (RsFrameTable, subcategory, SUBCATEGORY),
  TYPED (RsFrameTable, tier, STRING),
  PLAIN (RsFrameTable, context_id),
  PLAIN (RsFrameTable, inline_depth),
};

static const RsColumn stack_columns[] = {
  NULLABLE (RsStackTable, prefix, STACK),
  TYPED (RsStackTable, frame, FRAME),
};

static const RsColumn schema_columns[] = {
  TYPED (RsSchemaTable, name, STRING),
  TYPED (RsSchemaTable, description, STRING),
  TYPED (RsSchemaTable, chart_label, STRING),
  TYPED (RsSchemaTable, table_label, STRING),
  TYPED (RsSchemaTable, tooltip_label, STRING),
  TYPED (RsSchemaTable, color_field, STRING),
  PLAIN (RsSchemaTable, display),
  PLAIN (RsSchemaTable, stack_based),
  PLAIN (RsSchemaTable, declared),
};

static const RsColumn schema_field_columns[] = {
  TYPED (RsSchemaFieldTable, schema, SCHEMA),
  TYPED (RsSchemaFieldTable, key, STRING),
  TYPED (RsSchemaFieldTable, label, STRING),
  TYPED (RsSchemaFieldTable, text, STRING),
  ENUM (RsSchemaFieldTable, format, RS_N_FIELD_FORMATS),
  PLAIN (RsSchemaFieldTable, flags),
  ENUM (RsSchemaFieldTable, graph, RS_N_GRAPHS),
  TYPED (RsSchemaFieldTable, graph_color, STRING),
};

static const RsColumn property_columns[] = {
  TYPED (RsPropertyTable, key, STRING),
  TYPED (RsPropertyTable, json, STRING),
};

static const RsColumn warning_columns[] = {
  TYPED (RsWarningTable, text, STRING),
};

static const RsColumn gap_columns[] = {
  TYPED (RsGapTable, start_ns, TIME),      TYPED (RsGapTable, end_ns, TIME),
  NULLABLE (RsGapTable, process, PROCESS), NULLABLE (RsGapTable, thread, THREAD),
  ENUM (RsGapTable, kind, RS_N_GAPS),
};

static const RsColumn sample_columns[] = {
  TYPED (RsSampleTable, time_ns, TIME),     NULLABLE (RsSampleTable, stack, STACK),
  TYPED (RsSampleTable, wall_ns, DURATION), TYPED (RsSampleTable, cpu_ns, DURATION),
  TYPED (RsSampleTable, weight, REAL),      TYPED (RsSampleTable, event_delay_ms, REAL),
  ENUM (RsSampleTable, state, RS_N_STATES),
};

static const RsColumn marker_columns[] = {
  TYPED (RsMarkerTable, start_ns, TIME),
  TYPED (RsMarkerTable, end_ns, TIME),
  TYPED (RsMarkerTable, name, STRING),
  TYPED (RsMarkerTable, category, CATEGORY),
  NULLABLE (RsMarkerTable, schema, SCHEMA),
  NULLABLE (RsMarkerTable, stack, STACK),
  TYPED (RsMarkerTable, first_field, FIELD),
  PLAIN (RsMarkerTable, n_fields),
  ENUM (RsMarkerTable, phase, RS_N_MARKER_PHASES),
};

static const RsColumn field_columns[] = {
  TYPED (RsFieldTable, key, STRING),
  PLAIN (RsFieldTable, value),
  ENUM (RsFieldTable, kind, RS_N_VALUE_KINDS),
};

static const RsColumn span_columns[] = {
  TYPED (RsSpanTable, start_ns, TIME),
  PLAIN (RsSpanTable, duration),
  TYPED (RsSpanTable, stack, STACK),
};

static const RsColumn long_span_columns[] = {
  TYPED (RsLongSpanTable, end_ns, TIME),
};

static const RsColumn span_note_columns[] = {
  PLAIN (RsSpanNoteTable, span),
  TYPED (RsSpanNoteTable, first_field, FIELD),
  PLAIN (RsSpanNoteTable, n_fields),
  PLAIN (RsSpanNoteTable, flags),
};

static const RsColumn allocation_columns[] = {
  TYPED (RsAllocationTable, time_ns, TIME),
  NULLABLE (RsAllocationTable, stack, STACK),
  PLAIN (RsAllocationTable, bytes),
  PLAIN (RsAllocationTable, address),
  TYPED (RsAllocationTable, class_name, STRING),
  PLAIN (RsAllocationTable, is_js),
};

static const RsColumn counter_sample_columns[] = {
  TYPED (RsCounterSampleTable, time_ns, TIME),
  TYPED (RsCounterSampleTable, delta, REAL),
  TYPED (RsCounterSampleTable, operations, REAL),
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

guint
rs_names_find (const char *const *names, const char *name, guint fallback)
{
  for (guint i = 0; names[i] != NULL; i++)
    if (g_strcmp0 (names[i], name) == 0)
      return i;
  return fallback;
}
