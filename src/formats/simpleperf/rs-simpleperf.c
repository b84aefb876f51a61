/* After a header come records, each a size and a message, and then a size of 0. The files and threads that
 * samples refer to come last, so the records are read twice. */
#include "formats/simpleperf/rs-simpleperf.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-id-map.h"
#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "formats/io/rs-protobuf.h"
#include "model/profile/rs-weight.h"
#include "symbols/rs-cursor.h"

#define MAGIC "SIMPLEPERF"

/* The numbers of the messages' fields. */
/* clang-format off */
enum { RECORD_SAMPLE = 1, RECORD_LOST, RECORD_FILE, RECORD_THREAD, RECORD_META, RECORD_SWITCH };
enum { SAMPLE_TIME = 1, SAMPLE_THREAD, SAMPLE_CALL, SAMPLE_COUNT, SAMPLE_EVENT };
enum { CALL_ADDRESS = 1, CALL_FILE, CALL_SYMBOL, CALL_EXECUTION };
enum { LOST_COUNT = 2 };
enum { FILE_ID = 1, FILE_PATH, FILE_SYMBOL };
enum { THREAD_TID = 1, THREAD_PID, THREAD_NAME };
enum { META_EVENT = 1, META_PACKAGE, META_TRACES_OFF_CPU = 6 };
enum { SWITCH_IS_ON = 1, SWITCH_TIME, SWITCH_THREAD };
/* clang-format on */

enum
{
  EXECUTION_INTERPRETED = 1,
  EXECUTION_JIT,
};

typedef enum
{
  FILES,
  SYMBOLS, /* By file and number. */
  THREAD_NAMES,
  THREAD_PIDS,
  THREADS,
  PROCESSES,
  OPEN_WAITS, /* By thread: the sample with which it left its CPU. */
} IdSpace;

typedef struct
{
  RsBuilder *builder;
  gboolean is_damaged;
  RsIdMap ids;
  RsIdMap frames;
  GArray *calls;

  guint n_events;
  guint32 clock_event;  /* Or RS_NONE. */
  guint32 switch_event; /* Or RS_NONE, if the time off the CPU was not recorded. */
  gboolean has_too_many_events;
} Reader;

/* Text may begin with the word too, but the high byte of the version is a NUL. */
gboolean
rs_simpleperf_sniff (const char *data, gsize size)
{
  return size > sizeof MAGIC && rs_text_has_prefix ((RsText){ data, size }, MAGIC)
         && data[sizeof MAGIC] == '\0';
}

static RsStringIndex
intern_field (Reader *self, const RsProto *field)
{
  return rs_builder_intern_string (self->builder, rs_proto_text (field).data, (gssize) field->length);
}

/* ---- Descriptions ---- */

static void
add_event (Reader *self, RsText text, gboolean traces_off_cpu)
{
  g_autofree char *name = g_utf8_make_valid (text.data, (gssize) text.length);
  gboolean is_clock = g_str_has_prefix (name, "cpu-clock") || g_str_has_prefix (name, "task-clock");
  RsNamedWeight weight = {
    .name = rs_builder_choose_weight_name (self->builder, name),
    .unit = rs_builder_intern_string (self->builder, is_clock ? RS_UNIT_NAME_NANOSECONDS : RS_UNIT_NAME_COUNT,
                                      -1),
    .flags = self->n_events == 0 ? RS_NAMED_WEIGHT_DEFAULT : 0,
  };

  if (is_clock && self->clock_event == RS_NONE)
    {
      self->clock_event = self->n_events;
      weight.stands_for =
          rs_builder_intern_string (self->builder, rs_builtin_weight_names[RS_WEIGHT_CPU], -1);
      weight.flags |= RS_NAMED_WEIGHT_IN_TIMES;
    }
  if (traces_off_cpu && g_str_equal (name, "sched:sched_switch"))
    self->switch_event = self->n_events;
  rs_builder_add_named_weight (self->builder, &weight);
  self->n_events++;
}

static void
read_meta (Reader *self, RsProto field)
{
  gboolean traces_off_cpu = rs_proto_find (field, META_TRACES_OFF_CPU).value != 0;

  while (rs_proto_next (&field))
    if (field.number == META_EVENT && self->n_events == RS_SIMPLEPERF_MAX_EVENTS)
      self->has_too_many_events = TRUE;
    else if (field.number == META_EVENT)
      add_event (self, rs_proto_text (&field), traces_off_cpu);
    else if (field.number == META_PACKAGE && field.length > 0)
      rs_builder_peek (self->builder)->meta.product = intern_field (self, &field);
}

static void
read_file (Reader *self, RsProto field)
{
  guint32 id = rs_proto_find (field, FILE_ID).value, n_symbols = 0;

  while (rs_proto_next (&field))
    if (field.number == FILE_PATH)
      rs_id_map_set (&self->ids, FILES, id,
                     rs_import_intern_lib (self->builder, rs_proto_text (&field), RS_EMPTY_STRING));
    else if (field.number == FILE_SYMBOL)
      rs_id_map_set (&self->ids, SYMBOLS, (guint64) id << 32 | n_symbols++, intern_field (self, &field));
}

static void
read_description (Reader *self, const RsProto *record)
{
  RsProto body = rs_proto_enter (record);

  if (record->number == RECORD_META)
    read_meta (self, body);
  else if (record->number == RECORD_FILE)
    read_file (self, body);
  else if (record->number == RECORD_LOST)
    rs_builder_peek (self->builder)->meta.lost_records = rs_proto_find (body, LOST_COUNT).value;
  else if (record->number == RECORD_THREAD)
    {
      guint32 tid = rs_proto_find (body, THREAD_TID).value;
      RsProto name = rs_proto_find (body, THREAD_NAME);

      rs_id_map_set (&self->ids, THREAD_NAMES, tid, intern_field (self, &name));
      rs_id_map_set (&self->ids, THREAD_PIDS, tid, rs_proto_find (body, THREAD_PID).value);
    }
}

/* ---- Samples ---- */

static RsStringIndex
name_thread (Reader *self, guint32 tid)
{
  RsStringIndex name = rs_id_map_get (&self->ids, THREAD_NAMES, tid);

  return name != RS_NONE ? name : RS_EMPTY_STRING;
}

static RsThread *
find_thread (Reader *self, guint32 tid)
{
  RsBuilder *builder = self->builder;
  RsThreadIndex index = rs_id_map_get (&self->ids, THREADS, tid);
  guint32 pid, *process;
  RsStringIndex id;

  if (index != RS_NONE)
    return rs_builder_get_thread (builder, index);
  pid = rs_id_map_get (&self->ids, THREAD_PIDS, tid);
  pid = pid != RS_NONE ? pid : tid;
  process = rs_id_map_ensure (&self->ids, PROCESSES, pid);
  if (*process == RS_NONE)
    *process = rs_builder_add_process (builder, rs_builder_intern_printf (builder, "%u", pid),
                                       name_thread (self, pid));
  id = rs_builder_intern_printf (builder, "%u", tid);
  index = rs_builder_add_thread (builder, *process, id, name_thread (self, tid) ?: id);
  rs_id_map_set (&self->ids, THREADS, tid, index);
  rs_builder_get_thread (builder, index)->flags =
      (tid == pid ? RS_THREAD_MAIN : 0)
      | (self->clock_event == RS_NONE    ? RS_THREAD_LACKS_CPU | RS_THREAD_LACKS_WALL
         : self->switch_event == RS_NONE ? RS_THREAD_LACKS_WALL
                                         : RS_THREAD_HAS_CPU);
  return rs_builder_get_thread (builder, index);
}

static RsFrameIndex
make_frame (Reader *self, const guint64 *call)
{
  RsBuilder *builder = self->builder;
  const RsProfile *profile = rs_builder_peek (builder);
  gboolean is_java = call[CALL_EXECUTION] == EXECUTION_INTERPRETED || call[CALL_EXECUTION] == EXECUTION_JIT;
  RsFunc func = { rs_id_map_get (&self->ids, SYMBOLS, call[CALL_FILE] << 32 | (guint32) call[CALL_SYMBOL]),
                  rs_id_map_get (&self->ids, FILES, call[CALL_FILE]) };
  RsFrame frame;

  if (func.name == RS_NONE)
    {
      func.name = rs_builder_intern_printf (builder, "0x%" G_GINT64_MODIFIER "x", call[CALL_ADDRESS]);
      func.flags = RS_FUNC_UNNAMED;
    }
  frame = RS_FRAME_INIT (rs_builder_intern_func (builder, &func));
  frame.address = call[CALL_ADDRESS];
  if (is_java)
    frame.category = call[CALL_EXECUTION] == EXECUTION_JIT
                         ? rs_builder_intern_category (builder, "JIT", RS_COLOR_GREEN)
                         : rs_builder_intern_category (builder, "Interpreted", RS_COLOR_LIGHTBLUE);
  else if (func.lib != RS_NONE
           && g_str_has_prefix (rs_profile_get_string (profile, profile->libs.path[func.lib]), "[kernel."))
    frame.category = rs_builder_intern_category (builder, "Kernel", RS_COLOR_ORANGE);
  else
    frame.category = rs_builder_intern_category (builder, "User", RS_COLOR_YELLOW);
  return rs_builder_intern_frame (builder, &frame);
}

static RsFrameIndex
find_frame (Reader *self, const RsProto *field)
{
  guint64 call[CALL_EXECUTION + 1] = { [CALL_SYMBOL] = G_MAXUINT32 };
  guint32 *frame;

  rs_proto_read_numbers (rs_proto_enter (field), call, G_N_ELEMENTS (call));
  /* The symbol belongs in the key, as compiled Java methods follow each other at one address. */
  frame = rs_id_map_ensure (&self->frames, (guint32) call[CALL_FILE] & G_MAXINT32,
                            call[CALL_ADDRESS] ^ (call[CALL_SYMBOL] << 40) ^ (call[CALL_EXECUTION] << 38));
  if (*frame == RS_NONE)
    *frame = make_frame (self, call);
  return *frame;
}

static gint64
to_time (guint64 value)
{
  return (gint64) MIN (value, RS_MAX_TIME / 2);
}

static void
end_wait (Reader *self, guint32 tid, gint64 time_ns)
{
  guint32 row = rs_id_map_get (&self->ids, OPEN_WAITS, tid);
  RsSampleTable *samples;

  if (row == RS_NONE)
    return;
  samples = &find_thread (self, tid)->samples;
  samples->wall_ns[row] = MAX (time_ns - samples->time_ns[row], 0);
  rs_id_map_set (&self->ids, OPEN_WAITS, tid, RS_NONE);
}

static void
read_sample (Reader *self, RsProto field)
{
  guint64 values[SAMPLE_EVENT + 1] = { 0 }, event;
  RsSample sample = { .stack = RS_NONE, .weight = 1, .count = 1 };
  RsThread *thread;

  g_array_set_size (self->calls, 0);
  while (rs_proto_next (&field))
    if (field.number == SAMPLE_CALL)
      g_array_append_vals (self->calls, &(RsFrameIndex){ find_frame (self, &field) }, 1);
    else if (field.number <= SAMPLE_EVENT)
      values[field.number] = field.value;
  for (guint i = self->calls->len; i-- > 0;)
    sample.stack =
        rs_builder_intern_stack (self->builder, sample.stack, g_array_index (self->calls, RsFrameIndex, i));
  thread = find_thread (self, values[SAMPLE_THREAD]);
  event = values[SAMPLE_EVENT];
  sample.time_ns = to_time (values[SAMPLE_TIME]);
  end_wait (self, values[SAMPLE_THREAD], sample.time_ns);

  if (self->clock_event == RS_NONE)
    sample.wall_ns = RS_UNKNOWN_LENGTH;
  else if (event == self->clock_event)
    sample.wall_ns = sample.cpu_ns = to_time (values[SAMPLE_COUNT]);
  else if (event == self->switch_event)
    {
      sample.state = RS_STATE_BLOCKED;
      rs_id_map_set (&self->ids, OPEN_WAITS, (guint32) values[SAMPLE_THREAD], thread->samples.rows.length);
    }
  rs_thread_add_sample (thread, &sample);
  if (event < self->n_events)
    rs_thread_add_amount (thread, &(RsAmount){ sample.time_ns, sample.stack, event,
                                               (double) to_time (values[SAMPLE_COUNT]), 1 });
}

static void
read_event (Reader *self, const RsProto *record)
{
  guint64 values[SWITCH_THREAD + 1] = { 0 };

  if (record->number == RECORD_SAMPLE)
    read_sample (self, rs_proto_enter (record));
  else if (record->number == RECORD_SWITCH)
    rs_proto_read_numbers (rs_proto_enter (record), values, G_N_ELEMENTS (values));
  if (values[SWITCH_IS_ON] != 0)
    end_wait (self, values[SWITCH_THREAD], to_time (values[SWITCH_TIME]));
}

/* ---- The file ---- */

static gboolean
read_records (Reader *self, RsInput *input, void (*read) (Reader *, const RsProto *), GError **error)
{
  RsCursor cursor = rs_cursor_at ((RsSlice){ (const guint8 *) input->data, input->size }, strlen (MAGIC));
  guint version = rs_cursor_read (&cursor, 2);
  gsize next_poll = 0;
  RsSlice bytes;

  while (version == 1 && !self->is_damaged
         && (bytes = rs_cursor_take (&cursor, rs_cursor_read (&cursor, 4))).size > 0 && !cursor.failed)
    {
      RsProto record = rs_proto_open ((RsText){ (const char *) bytes.data, bytes.size }, &self->is_damaged);

      /* The first pass skips the samples, so only the second reports progress. */
      if (read == read_event && !rs_input_poll_at (input, (const char *) bytes.data, &next_poll, error))
        return FALSE;
      while (rs_proto_next (&record))
        read (self, &record);
    }
  if (cursor.failed)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED, _ ("The file is cut short"));
  else if (version != 1)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_VERSION,
                         _ ("The format is newer than version 1, which Ringside reads"));
  else if (self->is_damaged)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT, _ ("The file is damaged near byte %zu"),
                 cursor.offset);
  else if (self->has_too_many_events)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                 _ ("The file has more than %d kinds of event"), RS_SIMPLEPERF_MAX_EVENTS);
  else
    return TRUE;
  return FALSE;
}

gboolean
rs_simpleperf_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (GArray) calls = g_array_new (FALSE, FALSE, sizeof (RsFrameIndex));
  Reader self = { builder, .calls = calls, .clock_event = RS_NONE, .switch_event = RS_NONE };
  gboolean ok;

  rs_import_set_source (builder, "simpleperf");
  ok = read_records (&self, input, read_description, error) && read_records (&self, input, read_event, error);
  rs_import_settle_samples (rs_builder_peek (builder), 0);
  rs_id_map_clear (&self.ids);
  rs_id_map_clear (&self.frames);
  return ok;
}
