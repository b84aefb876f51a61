/* A capture is a header and then frames, each with its size, process, time and type. Names and mappings may
 * come after the samples that need them, so the frames are read twice. */
#include "formats/sysprof/rs-sysprof.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-gauge.h"
#include "formats/io/rs-id-map.h"
#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "formats/sysprof/rs-sysprof-symbols.h"
#include "model/markers/rs-marker.h"

#define HEADER_SIZE 256
#define FRAME_HEADER_SIZE 24
/* What belongs to no process has this pid. */
#define SYSTEM_PID G_MAXUINT32
#define COUNTERS_PER_GROUP 8

typedef enum
{
  FRAME_SAMPLE = 2,
  FRAME_MAP,
  FRAME_PROCESS,
  FRAME_FORK,
  FRAME_JIT_MAP = 7,
  FRAME_DEFINE_COUNTERS,
  FRAME_SET_COUNTERS,
  FRAME_MARK,
  FRAME_LOG = 12,
  FRAME_FILE_CHUNK,
  FRAME_ALLOCATION,
  FRAME_TRACE = 16, /* This and those after it are not shown. */
} FrameType;

typedef struct
{
  FrameType type;
  guint32 pid;
  gint64 time_ns;
  RsCursor body;
} Frame;

typedef enum
{
  COMMANDS,
  PARENTS,
  PROCESSES,
  THREADS,
  COUNTERS,
  REAL_COUNTERS,
} IdSpace;

typedef struct
{
  RsBuilder *builder;
  RsSysprofSymbols *symbols;
  RsIdMap ids;
  GArray *allocations; /* Frame */
  guint64 zero_ns;
  RsSchemaIndex schema;
  RsStringIndex message_key;
  guint n_left_out;
} Reader;

static RsStringIndex
intern (Reader *self, RsText text)
{
  return rs_builder_intern_string (self->builder, text.data, (gssize) text.length);
}

static RsProcessIndex
add_process (Reader *self, guint32 pid)
{
  RsBuilder *builder = self->builder;
  RsStringIndex command = rs_id_map_get (&self->ids, COMMANDS, pid);
  RsText rest, program;
  g_autofree char *path = NULL, *name = NULL;
  RsProcessIndex process;

  if (pid == SYSTEM_PID)
    return rs_builder_add_process (builder, RS_EMPTY_STRING,
                                   rs_builder_intern_string (builder, "System", -1));
  if (command == RS_NONE)
    command = rs_id_map_get (&self->ids, COMMANDS, rs_id_map_get (&self->ids, PARENTS, pid));
  command = command != RS_NONE ? command : RS_EMPTY_STRING;
  rest.data = rs_profile_get_string (rs_builder_peek (builder), command);
  rest.length = strnlen (rest.data, PATH_MAX);
  program = rs_text_take_word (&rest);
  path = g_strndup (program.data, program.length);
  name = strchr ("/.", *path) != NULL && *path != '\0' ? g_path_get_basename (path) : g_strdup (path);
  process = rs_builder_add_process (builder, rs_builder_intern_printf (builder, "%u", pid),
                                    rs_builder_intern_string (builder, name, -1));
  rs_builder_peek (builder)->processes[process]->command_line = command;
  return process;
}

static RsThread *
find_thread (Reader *self, guint32 pid, guint32 tid)
{
  RsBuilder *builder = self->builder;
  gboolean is_main = tid == pid || (gint32) tid <= 0;
  guint64 key = (guint64) pid << 32 | (is_main ? pid : tid);
  RsThreadIndex thread = rs_id_map_get (&self->ids, THREADS, key);
  RsProcessIndex process;
  RsStringIndex id;

  if (thread != RS_NONE)
    return rs_builder_get_thread (builder, thread);
  if ((process = rs_id_map_get (&self->ids, PROCESSES, pid)) == RS_NONE)
    rs_id_map_set (&self->ids, PROCESSES, pid, process = add_process (self, pid));
  id = pid != SYSTEM_PID ? rs_builder_intern_printf (builder, "%u", (guint32) key) : RS_EMPTY_STRING;
  thread =
      rs_builder_add_thread (builder, process, id, rs_builder_peek (builder)->processes[process]->name ?: id);
  rs_id_map_set (&self->ids, THREADS, key, thread);
  /* Sysprof samples cycles where it can and else a clock, and does not write down which. */
  rs_builder_get_thread (builder, thread)->flags =
      RS_THREAD_LACKS_CPU | RS_THREAD_LACKS_WALL | (is_main ? RS_THREAD_MAIN : 0);
  return rs_builder_get_thread (builder, thread);
}

/* ---- Descriptions ---- */

static void
define_counters (Reader *self, Frame *frame)
{
  RsCursor *body = &frame->body;

  for (guint n = rs_cursor_read (body, 8) & 0xffff; n > 0 && !body->failed; n--)
    {
      RsText category = rs_sysprof_take_text (body, 32), name = rs_sysprof_take_text (body, 32);
      RsText description = rs_sysprof_take_text (body, 52);
      guint32 id = rs_cursor_read (body, 3), is_real = rs_cursor_read (body, 1);
      RsCounter *counter;

      rs_cursor_read (body, 8); /* A first value, which is no reading. */
      rs_id_map_set (&self->ids, COUNTERS, id, rs_builder_peek (self->builder)->n_counters);
      rs_id_map_set (&self->ids, REAL_COUNTERS, id, is_real);
      counter = rs_gauge_add (self->builder, find_thread (self, frame->pid, frame->pid)->process,
                              rs_builder_intern_printf (self->builder, "%.*s: %.*s", (int) category.length,
                                                        category.data, (int) name.length, name.data),
                              RS_EMPTY_STRING);
      counter->description = intern (self, description);
    }
}

static void
read_description (Reader *self, Frame *frame)
{
  switch (frame->type)
    {
    case FRAME_PROCESS:
      rs_id_map_set (&self->ids, COMMANDS, frame->pid,
                     intern (self, rs_sysprof_take_text (&frame->body, G_MAXSIZE)));
      break;
    case FRAME_FORK:
      {
        guint32 child = rs_cursor_read (&frame->body, 4);

        if (child != frame->pid)
          rs_id_map_set (&self->ids, PARENTS, child, frame->pid);
        rs_sysprof_symbols_add_fork (self->symbols, frame->pid, child);
      }
      break;
    case FRAME_MAP:
      rs_sysprof_symbols_add_map (self->symbols, frame->pid, &frame->body);
      break;
    case FRAME_JIT_MAP:
      rs_sysprof_symbols_add_jit_map (self->symbols, &frame->body);
      break;
    case FRAME_FILE_CHUNK:
      rs_sysprof_symbols_add_file_chunk (self->symbols, &frame->body);
      break;
    default:
      break;
    }
}

/* ---- Events ---- */

static void
set_counters (Reader *self, Frame *frame)
{
  RsCursor *body = &frame->body;

  for (guint n = rs_cursor_read (body, 8) & 0xffff; n > 0 && !body->failed; n--)
    {
      RsCursor ids = rs_cursor_at (rs_cursor_take (body, COUNTERS_PER_GROUP * sizeof (guint32)), 0);

      for (guint i = 0; i < COUNTERS_PER_GROUP; i++)
        {
          guint32 id = rs_cursor_read (&ids, 4);
          guint32 counter = id != 0 ? rs_id_map_get (&self->ids, COUNTERS, id) : RS_NONE;
          RsCellBits value = { rs_cursor_read (body, 8) };

          if (counter != RS_NONE)
            rs_gauge_set (rs_builder_peek (self->builder)->counters[counter], frame->time_ns,
                          rs_id_map_get (&self->ids, REAL_COUNTERS, id) ? value.real
                                                                        : (double) (gint64) value.bits);
        }
    }
}

static RsStackIndex
read_stack (Reader *self, Frame *frame, guint n_addresses)
{
  return rs_sysprof_symbols_make_stack (self->symbols, frame->pid,
                                        rs_cursor_take (&frame->body, n_addresses * sizeof (guint64)));
}

static void
read_sample (Reader *self, Frame *frame)
{
  guint n_addresses = rs_cursor_read (&frame->body, 4) & 0xffff;
  RsThread *thread = find_thread (self, frame->pid, rs_cursor_read (&frame->body, 4));

  rs_thread_add_sample (thread, &(RsSample){ frame->time_ns, read_stack (self, frame, n_addresses),
                                             RS_UNKNOWN_LENGTH, .weight = 1, .count = 1 });
}

/* The rest of the frame is its message. */
static void
add_marker (Reader *self, Frame *frame, RsText name, RsText group, gint64 duration_ns)
{
  RsBuilder *builder = self->builder;
  RsThread *thread = find_thread (self, frame->pid, frame->pid);
  RsValue message = { .string = intern (self, rs_sysprof_take_text (&frame->body, G_MAXSIZE)) };
  RsMarker marker = RS_MARKER_INIT (intern (self, name));

  marker.start_ns = frame->time_ns;
  marker.end_ns = frame->time_ns + CLAMP (duration_ns, 0, RS_MAX_TIME / 2);
  marker.phase = duration_ns > 0 ? RS_MARKER_INTERVAL : RS_MARKER_INSTANT;
  marker.category = rs_import_intern_category (builder, intern (self, group));
  marker.schema = self->schema;
  marker.first_field = thread->fields.rows.length;
  marker.n_fields = message.string != RS_EMPTY_STRING;
  if (marker.n_fields > 0)
    rs_thread_add_field (thread, self->message_key, RS_VALUE_STRING, message);
  rs_thread_add_marker (thread, &marker);
}

static void
read_event (Reader *self, Frame *frame)
{
  gint64 duration_ns;
  RsText group;

  switch (frame->type)
    {
    case FRAME_SAMPLE:
      read_sample (self, frame);
      break;
    case FRAME_DEFINE_COUNTERS:
      define_counters (self, frame);
      break;
    case FRAME_SET_COUNTERS:
      set_counters (self, frame);
      break;
    case FRAME_MARK:
      duration_ns = (gint64) rs_cursor_read (&frame->body, 8);
      group = rs_sysprof_take_text (&frame->body, 24);
      add_marker (self, frame, rs_sysprof_take_text (&frame->body, 40), group, duration_ns);
      break;
    case FRAME_LOG:
      rs_cursor_read (&frame->body, 8); /* Its severity. */
      add_marker (self, frame, (RsText){ "Log", 3 }, rs_sysprof_take_text (&frame->body, 32), 0);
      break;
    case FRAME_ALLOCATION:
      g_array_append_val (self->allocations, *frame);
      break;
    default:
      self->n_left_out += frame->type >= FRAME_TRACE;
    }
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const Frame *) a)->time_ns, ((const Frame *) b)->time_ns);
}

/* A free has no size of its own, and each thread's frames come in bursts, so these go by time. */
static void
read_allocations (Reader *self)
{
  g_autofree gint64 *sizes = g_new (gint64, self->allocations->len);
  g_auto (RsIdMap) live = { 0 };

  g_array_sort (self->allocations, compare_times);
  for (guint32 i = 0; i < self->allocations->len; i++)
    {
      Frame *frame = &g_array_index (self->allocations, Frame, i);
      guint64 address = rs_cursor_read (&frame->body, 8);
      gint64 size = (gint64) rs_cursor_read (&frame->body, 8);
      RsThread *thread = find_thread (self, frame->pid, rs_cursor_read (&frame->body, 4));
      RsStackIndex stack = read_stack (self, frame, rs_cursor_read (&frame->body, 4) & 0xffff);
      guint32 *block = rs_id_map_ensure (&live, thread->process, address);

      sizes[i] = MIN (size, G_MAXINT64 >> 16);
      if (size > 0 || *block != RS_NONE)
        rs_thread_add_allocation (thread, &(RsAllocation){ frame->time_ns, stack,
                                                           size > 0 ? sizes[i] : -sizes[*block], address,
                                                           .error = RS_NO_ALLOCATION_ERROR });
      *block = size > 0 ? i : RS_NONE;
    }
}

/* ---- The file ---- */

static gint64
to_time (const Reader *self, guint64 monotonic_ns)
{
  return CLAMP ((gint64) (monotonic_ns - self->zero_ns), -RS_MAX_TIME / 2, RS_MAX_TIME / 2);
}

static gboolean
read_frames (Reader *self, RsInput *input, void (*read) (Reader *, Frame *), GError **error)
{
  RsSlice file = { (const guint8 *) input->data, input->size };
  gsize next_poll = 0, offset = HEADER_SIZE;

  while (file.size - offset >= FRAME_HEADER_SIZE)
    {
      RsCursor header = rs_cursor_at (file, offset);
      gsize size = rs_cursor_read (&header, 4) & 0xffff; /* Its CPU follows. */
      Frame frame = { .pid = rs_cursor_read (&header, 4) };

      /* A writer that was killed leaves zeros. */
      if (size == 0 || size > file.size - offset)
        break;
      frame.time_ns = to_time (self, rs_cursor_read (&header, 8));
      frame.type = rs_cursor_read (&header, 1);
      frame.body = rs_cursor_at (rs_slice_cut (file, offset, size), FRAME_HEADER_SIZE);
      /* The first pass mostly hops from frame to frame. */
      if (read == read_event && !rs_input_poll_at (input, input->data + offset, &next_poll, error))
        return FALSE;
      read (self, &frame);
      if (frame.body.failed)
        {
          g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                       _ ("The file is damaged near byte %zu"), offset);
          return FALSE;
        }
      offset += size;
    }
  if (offset < file.size)
    rs_builder_add_warning (self->builder, N_ ("The file is cut short. Its whole records are shown."));
  return TRUE;
}

static gboolean
read_header (Reader *self, const RsInput *input, GError **error)
{
  RsProfileMeta *meta = &rs_builder_peek (self->builder)->meta;
  RsCursor cursor =
      rs_cursor_at ((RsSlice){ (const guint8 *) input->data, input->size }, strlen (RS_SYSPROF_MAGIC));
  guint version = rs_cursor_read (&cursor, 1), is_little_endian = rs_cursor_read (&cursor, 3) & 1;
  RsText date_field = rs_sysprof_take_text (&cursor, 64);
  g_autofree char *date_text = g_strndup (date_field.data, date_field.length);
  g_autoptr (GDateTime) date = g_date_time_new_from_iso8601 (date_text, NULL);
  gint64 end_ns;

  self->zero_ns = rs_cursor_read (&cursor, 8);
  end_ns = to_time (self, rs_cursor_read (&cursor, 8));
  meta->start_time_ms = date != NULL ? (double) g_date_time_to_unix (date) * 1000 : 0;
  meta->start_ns = end_ns > 0 ? 0 : RS_NO_TIME;
  meta->end_ns = end_ns > 0 ? end_ns : RS_NO_TIME;
  if (input->size < HEADER_SIZE)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED, _ ("The file is cut short"));
  else if (version > 1)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_VERSION,
                         _ ("The format is newer than version 1, which Ringside reads"));
  else if (!is_little_endian)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_VERSION,
                         _ ("Ringside does not read Sysprof’s captures from big-endian machines"));
  else
    return TRUE;
  return FALSE;
}

static void
declare_schema (Reader *self)
{
  RsBuilder *builder = self->builder;
  RsStringIndex label = rs_builder_intern_string (builder, "{marker.data.message}", -1);
  RsSchema schema = { rs_builder_intern_string (builder, "SysprofMark", -1), .chart_label = label,
                      .table_label = label, .display = RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE,
                      .declared = TRUE };
  RsSchemaField field = { rs_builder_intern_string (builder, "message", -1),
                          rs_builder_intern_string (builder, "Message", -1),
                          .flags = RS_SCHEMA_FIELD_SEARCHABLE };

  self->message_key = field.key;
  self->schema = rs_builder_intern_schema (builder, &schema, &field, 1);
}

gboolean
rs_sysprof_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (GArray) allocations = g_array_new (FALSE, FALSE, sizeof (Frame));
  Reader self = { builder, rs_sysprof_symbols_new (builder), .allocations = allocations };
  gboolean ok;

  rs_import_set_source (builder, "Sysprof");
  declare_schema (&self);
  if ((ok = read_header (&self, input, error) && read_frames (&self, input, read_description, error)))
    rs_sysprof_symbols_index (self.symbols);
  if ((ok = ok && read_frames (&self, input, read_event, error)))
    read_allocations (&self);
  if (self.n_left_out > 0)
    rs_builder_add_plural_warning (builder,
                                   "%u event has no time or is of a kind that Ringside does not show.",
                                   "%u events have no time or are of kinds that Ringside does not show.",
                                   self.n_left_out, self.n_left_out);
  rs_import_settle_samples (rs_builder_peek (builder), 0);
  rs_gauges_finish (builder);
  rs_sysprof_symbols_free (self.symbols);
  rs_id_map_clear (&self.ids);
  return ok;
}
