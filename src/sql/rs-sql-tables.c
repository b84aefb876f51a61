/* The tables and their columns, as docs/sql.md describes them. The first column of each is the id of the
 * model's row. */
#include "model/memory/rs-heap-history.h"
#include "model/profile/rs-func-origin.h"
#include "model/profile/rs-process-labels.h"
#include "model/stacks/rs-wait-targets.h"
#include "model/waits/rs-kernel-share.h"
#include "sql/rs-sql-values.h"

/* A column of the model, or a plain member, in a holder of that type. */
#define ARRAY(Holder, member) G_STRUCT_OFFSET (Holder, member), sizeof *((Holder *) NULL)->member
#define MEMBER(Holder, member) G_STRUCT_OFFSET (Holder, member)

#define ID(name)                                                                                             \
  {                                                                                                          \
    name, "INTEGER", rs_sql_get_id, .order = RS_SQL_ORDERED                                                  \
  }
#define OWNER(name)                                                                                          \
  {                                                                                                          \
    name, "INTEGER", rs_sql_get_owner, .order = RS_SQL_ORDERED                                               \
  }
#define ORDERED_TIME(name, Holder, member)                                                                   \
  {                                                                                                          \
    name, "INTEGER", rs_sql_get_time, ARRAY (Holder, member), RS_SQL_ORDERED_IN_PART                         \
  }
#define REPETITIVE(name, type, get, Holder, member)                                                          \
  {                                                                                                          \
    name, type, get, ARRAY (Holder, member), RS_SQL_REPETITIVE                                               \
  }
#define STACK(Holder, member)                                                                                \
  REPETITIVE ("stack", "INTEGER", rs_sql_get_index, Holder, member),                                         \
      REPETITIVE ("function", "TEXT", rs_sql_get_function, Holder, member)
#define USAGE(Holder)                                                                                        \
  { "user_ns", "INTEGER", get_user_time, MEMBER (Holder, usage) },                                           \
      { "system_ns", "INTEGER", get_system_time, MEMBER (Holder, usage) },                                   \
      { "minor_faults", "INTEGER", get_minor_faults, MEMBER (Holder, usage) },                               \
  {                                                                                                          \
    "major_faults", "INTEGER", get_major_faults, MEMBER (Holder, usage)                                      \
  }

/* ---- Samples ---- */

static RsSqlValue
get_wall (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer_if (row->source->has_wall
                                && !rs_thread_lacks_time (row->part->holder, RS_WEIGHT_WALL),
                            *(const gint64 *) cell);
}

static RsSqlValue
get_cpu (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer_if (row->source->has_cpu && !rs_thread_lacks_time (row->part->holder, RS_WEIGHT_CPU),
                            *(const gint64 *) cell);
}

static RsSqlValue
get_state (const RsSqlRow *row, gconstpointer cell)
{
  static const char *const names[] = { "running", "runnable", "blocked", "lock",   "sleep",
                                       "io",      "poll",     "child",   "stopped" };

  G_STATIC_ASSERT (G_N_ELEMENTS (names) == RS_N_STATES);
  return rs_sql_text (names[*(const guint8 *) cell]);
}

static const RsSqlColumn sample_columns[] = {
  ID ("id"),
  OWNER ("thread"),
  ORDERED_TIME ("time_ns", RsThread, samples.time_ns),
  { "wall_ns", "INTEGER", get_wall, ARRAY (RsThread, samples.wall_ns) },
  { "cpu_ns", "INTEGER", get_cpu, ARRAY (RsThread, samples.cpu_ns) },
  REPETITIVE ("state", "TEXT", get_state, RsThread, samples.state),
  { "count", "INTEGER", rs_sql_get_count, ARRAY (RsThread, samples.count) },
  { "weight", "REAL", rs_sql_get_real, ARRAY (RsThread, samples.weight) },
  STACK (RsThread, samples.stack),
  { "estimated", "INTEGER", rs_sql_get_estimated, ARRAY (RsThread, samples.stack) },
  { NULL },
};

static RsSqlValue
get_weight_name (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_get_string (row, &row->source->profile->named_weights.name[*(const guint32 *) cell]);
}

static RsSqlValue
get_weight_unit (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_get_string (row, &row->source->profile->named_weights.unit[*(const guint32 *) cell]);
}

static const RsSqlColumn weight_columns[] = {
  ID ("id"),
  OWNER ("thread"),
  ORDERED_TIME ("time_ns", RsThread, amounts.time_ns),
  { "name", "TEXT", get_weight_name, ARRAY (RsThread, amounts.weight) },
  { "unit", "TEXT", get_weight_unit, ARRAY (RsThread, amounts.weight) },
  { "value", "REAL", rs_sql_get_real, ARRAY (RsThread, amounts.value) },
  STACK (RsThread, amounts.stack),
  { NULL },
};

/* ---- Markers and spans ---- */

static RsSqlValue
get_marker_duration (const RsSqlRow *row, gconstpointer cell)
{
  const RsMarkerTable *markers = &((const RsThread *) row->part->holder)->markers;

  return rs_sql_integer (markers->end_ns[row->index] - markers->start_ns[row->index]);
}

static RsSqlValue
get_category (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_get_string (row, &row->source->profile->categories.name[*(const RsCategoryIndex *) cell]);
}

static RsSqlValue
get_type (const RsSqlRow *row, gconstpointer cell)
{
  RsSchemaIndex schema = *(const RsSchemaIndex *) cell;

  return schema != RS_NONE ? rs_sql_get_string (row, &row->source->profile->schemas.name[schema])
                           : RS_SQL_NULL;
}

static RsSqlValue
get_phase (const RsSqlRow *row, gconstpointer cell)
{
  static const char *const names[] = { "instant", "interval", "unended", "unstarted" };

  G_STATIC_ASSERT (G_N_ELEMENTS (names) == RS_N_MARKER_PHASES);
  return rs_sql_text (names[*(const guint8 *) cell]);
}

static const RsSqlColumn marker_columns[] = {
  ID ("id"),
  OWNER ("thread"),
  { "start_ns", "INTEGER", rs_sql_get_time, ARRAY (RsThread, markers.start_ns) },
  { "end_ns", "INTEGER", rs_sql_get_time, ARRAY (RsThread, markers.end_ns) },
  { "duration_ns", "INTEGER", get_marker_duration },
  REPETITIVE ("name", "TEXT", rs_sql_get_string, RsThread, markers.name),
  { "category", "TEXT", get_category, ARRAY (RsThread, markers.category) },
  { "type", "TEXT", get_type, ARRAY (RsThread, markers.schema) },
  { "phase", "TEXT", get_phase, ARRAY (RsThread, markers.phase) },
  STACK (RsThread, markers.stack),
  { NULL },
};

static guint32
find_marker_field (const RsSqlRow *row)
{
  const RsMarkerTable *markers = &((const RsThread *) row->part->holder)->markers;

  return row->position < markers->n_fields[row->index] ? markers->first_field[row->index] + row->position
                                                       : RS_NONE;
}

static const RsSqlColumn marker_field_columns[] = {
  ID ("marker"),
  { "key", "TEXT", rs_sql_get_field_key },
  { "value", "", rs_sql_get_field_value },
  { NULL },
};

static RsSqlValue
get_span_end (const RsSqlRow *row, gconstpointer cell)
{
  gint64 end_ns = rs_span_level_get_end (row->part->holder, row->index);

  return rs_sql_get_time (row, &end_ns);
}

static RsSqlValue
get_span_duration (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (rs_span_level_get_duration (row->part->holder, row->index));
}

static RsSqlValue
get_span_depth (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (row->part->depth);
}

static const RsSqlColumn span_columns[] = {
  ID ("id"),
  OWNER ("thread"),
  ORDERED_TIME ("start_ns", RsSpanLevel, spans.start_ns),
  { "end_ns", "INTEGER", get_span_end },
  { "duration_ns", "INTEGER", get_span_duration },
  { "depth", "INTEGER", get_span_depth },
  REPETITIVE ("name", "TEXT", rs_sql_get_function, RsSpanLevel, spans.stack),
  REPETITIVE ("stack", "INTEGER", rs_sql_get_index, RsSpanLevel, spans.stack),
  { NULL },
};

static guint32
find_span_field (const RsSqlRow *row)
{
  const RsSpanLevel *level = row->part->holder;
  guint32 note = rs_span_level_find_note (level, row->index);

  return note != RS_NONE && row->position < level->notes.n_fields[note]
             ? level->notes.first_field[note] + row->position
             : RS_NONE;
}

static const RsSqlColumn span_field_columns[] = {
  ID ("span"),
  { "key", "TEXT", rs_sql_get_field_key },
  { "value", "", rs_sql_get_field_value },
  { NULL },
};

/* ---- Waits, system calls and memory ---- */

static RsSqlValue
get_wait_duration (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (rs_range_get_length (
      rs_wait_get_range (row->source->profile, (RsWaitRef){ row->part->owner, row->index })));
}

static RsSqlValue
get_wait_kind (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_text (rs_wait_target_get_name (
      rs_wait_get_target (row->source->profile, (RsWaitRef){ row->part->owner, row->index })));
}

static RsSqlValue
get_wake (const RsSqlRow *row, gconstpointer cell)
{
  static const char *const names[] = { "unknown", "thread", "timeout", "outside" };

  G_STATIC_ASSERT (G_N_ELEMENTS (names) == RS_N_WAKES);
  return rs_sql_text (names[*(const guint8 *) cell]);
}

static RsSqlValue
get_wait_estimated (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer ((*(const guint8 *) cell & RS_WAIT_ROUGH) != 0);
}

static const RsSqlColumn wait_columns[] = {
  ID ("id"),
  OWNER ("thread"),
  ORDERED_TIME ("start_ns", RsThread, waits.start_ns),
  ORDERED_TIME ("end_ns", RsThread, waits.end_ns),
  { "duration_ns", "INTEGER", get_wait_duration },
  { "kind", "TEXT", get_wait_kind },
  { "object", "TEXT", rs_sql_get_string, ARRAY (RsThread, waits.object) },
  { "ended_by", "TEXT", get_wake, ARRAY (RsThread, waits.wake) },
  { "waker", "INTEGER", rs_sql_get_index, ARRAY (RsThread, waits.waker) },
  { "waker_stack", "INTEGER", rs_sql_get_index, ARRAY (RsThread, waits.waker_stack) },
  STACK (RsThread, waits.stack),
  { "estimated", "INTEGER", get_wait_estimated, ARRAY (RsThread, waits.flags) },
  { NULL },
};

static const RsSqlColumn syscall_columns[] = {
  ID ("id"),
  OWNER ("thread"),
  ORDERED_TIME ("time_ns", RsThread, syscalls.time_ns),
  REPETITIVE ("name", "TEXT", rs_sql_get_string, RsThread, syscalls.name),
  { "count", "INTEGER", rs_sql_get_count, ARRAY (RsThread, syscalls.count) },
  { "total_ns", "INTEGER", rs_sql_get_int64, ARRAY (RsThread, syscalls.total_ns) },
  { NULL },
};

static RsSqlValue
get_block_address (const RsSqlRow *row, gconstpointer cell)
{
  guint64 address = *(const guint64 *) cell;

  return rs_sql_integer_if (address != 0, (gint64) address);
}

static RsSqlValue
get_release (const RsSqlRow *row, gconstpointer cell)
{
  gint64 time_ns =
      rs_profile_get_heap_history (row->source->profile)->release_ns[row->part->owner][row->index];

  return time_ns != G_MAXINT64 ? rs_sql_get_time (row, &time_ns) : RS_SQL_NULL;
}

static RsSqlValue
get_block_estimated (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (*(const float *) cell > 0);
}

static const RsSqlColumn allocation_columns[] = {
  ID ("id"),
  OWNER ("thread"),
  ORDERED_TIME ("time_ns", RsThread, allocations.time_ns),
  { "bytes", "INTEGER", rs_sql_get_int64, ARRAY (RsThread, allocations.bytes) },
  { "count", "INTEGER", rs_sql_get_count, ARRAY (RsThread, allocations.count) },
  { "address", "INTEGER", get_block_address, ARRAY (RsThread, allocations.address) },
  { "freed_ns", "INTEGER", get_release },
  { "class", "TEXT", rs_sql_get_string, ARRAY (RsThread, allocations.class_name) },
  STACK (RsThread, allocations.stack),
  { "estimated", "INTEGER", get_block_estimated, ARRAY (RsThread, allocations.error) },
  { NULL },
};

/* ---- Counters, threads and processes ---- */

static const RsSqlColumn counter_columns[] = {
  ID ("id"),
  { "process", "INTEGER", rs_sql_get_index, MEMBER (RsCounter, process) },
  { "name", "TEXT", rs_sql_get_string, MEMBER (RsCounter, name) },
  { "category", "TEXT", rs_sql_get_string, MEMBER (RsCounter, category) },
  { "unit", "TEXT", rs_sql_get_string, MEMBER (RsCounter, unit) },
  { "description", "TEXT", rs_sql_get_string, MEMBER (RsCounter, description) },
  { NULL },
};

static const RsSqlColumn counter_sample_columns[] = {
  ID ("id"),
  OWNER ("counter"),
  ORDERED_TIME ("time_ns", RsCounter, samples.time_ns),
  { "delta", "REAL", rs_sql_get_real, ARRAY (RsCounter, samples.delta) },
  { NULL },
};

static RsSqlValue
get_user_time (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer_if (rs_usage_is_known (cell), ((const RsUsage *) cell)->user_ns);
}

static RsSqlValue
get_system_time (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer_if (rs_usage_is_known (cell), ((const RsUsage *) cell)->system_ns);
}

static RsSqlValue
get_minor_faults (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer_if (rs_usage_is_known (cell), (gint64) ((const RsUsage *) cell)->minor_faults);
}

static RsSqlValue
get_major_faults (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer_if (rs_usage_is_known (cell), (gint64) ((const RsUsage *) cell)->major_faults);
}

static const RsSqlColumn thread_columns[] = {
  ID ("id"),
  { "process", "INTEGER", rs_sql_get_index, MEMBER (RsThread, process) },
  { "tid", "INTEGER", rs_sql_get_system_id, MEMBER (RsThread, tid) },
  { "name", "TEXT", rs_sql_get_string, MEMBER (RsThread, name) },
  { "creator", "INTEGER", rs_sql_get_index, MEMBER (RsThread, creator) },
  { "start_ns", "INTEGER", rs_sql_get_time, MEMBER (RsThread, start_ns) },
  { "end_ns", "INTEGER", rs_sql_get_time, MEMBER (RsThread, end_ns) },
  USAGE (RsThread),
  { NULL },
};

static RsSqlValue
get_process_label (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_text (rs_profile_get_process_label (row->source->profile, row->part->owner));
}

static RsSqlValue
get_exit_code (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer_if (*(const gint32 *) cell >= 0, *(const gint32 *) cell);
}

static RsSqlValue
get_signal (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer_if (*(const gint32 *) cell > 0, *(const gint32 *) cell);
}

static RsSqlValue
get_peak (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer_if (*(const gint64 *) cell > 0, *(const gint64 *) cell);
}

static const RsSqlColumn process_columns[] = {
  ID ("id"),
  { "parent", "INTEGER", rs_sql_get_index, MEMBER (RsProcess, parent) },
  { "pid", "INTEGER", rs_sql_get_system_id, MEMBER (RsProcess, pid) },
  { "name", "TEXT", rs_sql_get_string, MEMBER (RsProcess, name) },
  { "label", "TEXT", get_process_label },
  { "command", "TEXT", rs_sql_get_string, MEMBER (RsProcess, command_line) },
  { "start_ns", "INTEGER", rs_sql_get_time, MEMBER (RsProcess, start_ns) },
  { "end_ns", "INTEGER", rs_sql_get_time, MEMBER (RsProcess, end_ns) },
  { "exit_code", "INTEGER", get_exit_code, MEMBER (RsProcess, exit_code) },
  { "signal", "INTEGER", get_signal, MEMBER (RsProcess, exit_signal) },
  { "peak_resident_bytes", "INTEGER", get_peak, MEMBER (RsProcess, peak_resident_bytes) },
  USAGE (RsProcess),
  { NULL },
};

/* ---- Functions and stacks ---- */

static RsSqlValue
get_own (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (rs_profile_is_own_func (row->source->profile, row->index));
}

static const RsSqlColumn function_columns[] = {
  ID ("id"),
  { "name", "TEXT", rs_sql_get_string, ARRAY (RsProfile, funcs.name) },
  { "library", "TEXT", rs_sql_get_library, ARRAY (RsProfile, funcs.lib) },
  { "file", "TEXT", rs_sql_get_string, ARRAY (RsProfile, funcs.file) },
  { "line", "INTEGER", rs_sql_get_line, ARRAY (RsProfile, funcs.line) },
  { "own", "INTEGER", get_own },
  { NULL },
};

/* An item is the stack that ends in the frame. As in a report, an interpreter's own frames are left out. */
static guint32
find_frame (const RsSqlRow *row)
{
  const RsProfile *profile = row->source->profile;
  RsStackIndex stack = row->position == 0 ? row->index : profile->stacks.prefix[row->item];

  while (stack != RS_NONE
         && profile->funcs.flags[rs_profile_get_stack_func (profile, stack)] & RS_FUNC_INTERPRETER)
    stack = profile->stacks.prefix[stack];
  return stack;
}

static RsSqlValue
get_frame_depth (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (row->position);
}

static RsSqlValue
get_frame_function (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_get_function (row, &row->item);
}

static RsSqlValue
get_frame_function_id (const RsSqlRow *row, gconstpointer cell)
{
  return rs_sql_integer (rs_profile_get_stack_func (row->source->profile, row->item));
}

static RsSqlValue
get_frame_file (const RsSqlRow *row, gconstpointer cell)
{
  const RsProfile *profile = row->source->profile;

  return rs_sql_get_string (row, &profile->funcs.file[rs_profile_get_stack_func (profile, row->item)]);
}

static RsSqlValue
get_frame_line (const RsSqlRow *row, gconstpointer cell)
{
  const RsProfile *profile = row->source->profile;

  return rs_sql_get_line (row, &profile->frames.line[profile->stacks.frame[row->item]]);
}

static RsSqlValue
get_frame_address (const RsSqlRow *row, gconstpointer cell)
{
  const RsProfile *profile = row->source->profile;
  guint64 address = profile->frames.address[profile->stacks.frame[row->item]];

  return rs_sql_integer_if (address != RS_NO_ADDRESS, (gint64) address);
}

static RsSqlValue
get_frame_inlined (const RsSqlRow *row, gconstpointer cell)
{
  const RsProfile *profile = row->source->profile;

  return rs_sql_integer (profile->frames.inline_depth[profile->stacks.frame[row->item]] > 0);
}

static const RsSqlColumn frame_columns[] = {
  ID ("stack"),
  { "depth", "INTEGER", get_frame_depth },
  { "function", "TEXT", get_frame_function },
  { "function_id", "INTEGER", get_frame_function_id },
  { "file", "TEXT", get_frame_file },
  { "line", "INTEGER", get_frame_line },
  { "address", "INTEGER", get_frame_address },
  { "inlined", "INTEGER", get_frame_inlined },
  { NULL },
};

const RsSqlTable rs_sql_tables[] = {
  { "samples", sample_columns, RS_SQL_IN_THREADS, MEMBER (RsThread, samples) },
  { "weights", weight_columns, RS_SQL_IN_THREADS, MEMBER (RsThread, amounts) },
  { "markers", marker_columns, RS_SQL_IN_THREADS, MEMBER (RsThread, markers) },
  { "marker_fields", marker_field_columns, RS_SQL_IN_THREADS, MEMBER (RsThread, markers), find_marker_field },
  { "spans", span_columns, RS_SQL_IN_SPAN_LEVELS, MEMBER (RsSpanLevel, spans) },
  { "span_fields", span_field_columns, RS_SQL_IN_SPAN_LEVELS, MEMBER (RsSpanLevel, spans), find_span_field },
  { "waits", wait_columns, RS_SQL_IN_THREADS, MEMBER (RsThread, waits) },
  { "syscalls", syscall_columns, RS_SQL_IN_THREADS, MEMBER (RsThread, syscalls) },
  { "allocations", allocation_columns, RS_SQL_IN_THREADS, MEMBER (RsThread, allocations) },
  { "counters", counter_columns, RS_SQL_IN_COUNTERS, RS_SQL_ONE_ROW },
  { "counter_samples", counter_sample_columns, RS_SQL_IN_COUNTERS, MEMBER (RsCounter, samples) },
  { "threads", thread_columns, RS_SQL_IN_THREADS, RS_SQL_ONE_ROW },
  { "processes", process_columns, RS_SQL_IN_PROCESSES, RS_SQL_ONE_ROW },
  { "functions", function_columns, RS_SQL_IN_PROFILE, MEMBER (RsProfile, funcs) },
  { "frames", frame_columns, RS_SQL_IN_PROFILE, MEMBER (RsProfile, stacks), find_frame },
  { NULL },
};
