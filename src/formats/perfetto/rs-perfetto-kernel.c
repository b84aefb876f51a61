/* What the kernel tells: which thread runs, the memory of processes, and the lines that Android's atrace
 * writes into the kernel's trace. */
#include "formats/perfetto/rs-perfetto-private.h"

#include "formats/io/rs-lines.h"

/* The bits of sched_switch's prev_state. A thread that was preempted has only higher ones. */
#define IS_STOPPED 0x0c
#define IS_DEAD 0x30
#define IS_ASLEEP 0xff

typedef struct
{
  guint32 cpu;
  guint32 clock;
} Bundle;

static void
set_state (RsPerfetto *self, gint64 tid, gint64 time_ns, guint32 kind, RsStringIndex name)
{
  RsPerfettoTask *task;

  if (tid == 0) /* A CPU's idle task. */
    return;
  task = rs_perfetto_find_task (self, 0, tid);
  task->name = name ?: task->name;
  task->has_states = TRUE;
  rs_perfetto_add_change (self, task, (RsPerfettoChange){ time_ns, RS_NONE, kind });
}

static void
switch_cpu (RsPerfetto *self, guint32 cpu, gint64 time_ns, guint32 old_tid, guint64 old_state,
            guint32 new_tid, RsStringIndex new_name)
{
  guint32 kind = old_state & IS_DEAD      ? RS_PERFETTO_GONE
                 : old_state & IS_STOPPED ? RS_STATE_STOPPED
                 : old_state & IS_ASLEEP  ? RS_STATE_BLOCKED
                                          : RS_STATE_RUNNABLE;

  if (old_tid != RS_NONE)
    set_state (self, old_tid, time_ns, kind, RS_EMPTY_STRING);
  set_state (self, new_tid, time_ns, RS_STATE_RUNNING, new_name);
  rs_id_map_set (&self->running, 0, cpu, new_tid);
}

/* Columns of numbers, whose times are differences. The thread that leaves a CPU is the last that came. */
static void
read_compact (RsPerfetto *self, Bundle bundle, RsProto field)
{
  static const guint8 numbers[] = { COMPACT_SWITCH_TIMES, COMPACT_SWITCH_STATES, COMPACT_SWITCH_TIDS,
                                    COMPACT_SWITCH_NAMES, COMPACT_WAKE_TIMES,    COMPACT_WAKE_TIDS };
  g_autoptr (GArray) names = g_array_new (FALSE, FALSE, sizeof (RsStringIndex));
  GArray **columns = self->numbers;
  guint64 time = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    g_array_set_size (columns[i], 0);
  while (rs_proto_next (&field))
    {
      const guint8 *place =
          field.number <= G_MAXUINT8 ? memchr (numbers, (int) field.number, sizeof numbers) : NULL;

      if (place != NULL)
        rs_proto_append_numbers (&field, RS_WIRE_VARINT, columns[place - numbers]);
      else if (field.number == COMPACT_NAMES)
        g_array_append_vals (names, &(RsStringIndex){ rs_perfetto_intern_field (self, field) }, 1);
    }
  for (guint i = 0; i < MIN (columns[0]->len, MIN (columns[1]->len, columns[2]->len)); i++)
    {
      guint64 name = i < columns[3]->len ? g_array_index (columns[3], guint64, i) : G_MAXUINT64;

      time += g_array_index (columns[0], guint64, i);
      switch_cpu (self, bundle.cpu, rs_perfetto_convert_time (self, NULL, bundle.clock, time),
                  rs_id_map_get (&self->running, 0, bundle.cpu), g_array_index (columns[1], guint64, i),
                  g_array_index (columns[2], guint64, i),
                  name < names->len ? g_array_index (names, RsStringIndex, name) : RS_EMPTY_STRING);
    }
  time = 0;
  for (guint i = 0; i < MIN (columns[4]->len, columns[5]->len); i++)
    {
      time += g_array_index (columns[4], guint64, i);
      set_state (self, (guint32) g_array_index (columns[5], guint64, i),
                 rs_perfetto_convert_time (self, NULL, bundle.clock, time), RS_PERFETTO_WOKEN,
                 RS_EMPTY_STRING);
    }
}

/* ---- atrace ---- */

static RsText
take_part (RsText *text)
{
  const char *bar = memchr (text->data, '|', text->length), *end = rs_text_end (*text);
  RsText part = rs_text_between (text->data, bar ?: end);

  *text = rs_text_between (bar != NULL ? bar + 1 : end, end);
  return part;
}

static double
parse_number (RsText text)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE] = "";

  memcpy (digits, text.data, MIN (text.length, sizeof digits - 1));
  return g_ascii_strtod (digits, NULL);
}

static RsStringIndex
intern (RsPerfetto *self, RsText text)
{
  return rs_builder_intern_string (self->builder, text.data, (gssize) text.length);
}

/* "S|pid|name|cookie" to "F|pid|name|cookie", or "G|pid|track|name|cookie" to "H|pid|track|cookie". */
static void
add_async (RsPerfetto *self, char kind, gint64 pid, RsText rest, RsPerfettoEvent event)
{
  RsStringIndex first = intern (self, take_part (&rest));
  RsText second = take_part (&rest);
  RsText cookie = rest.length > 0 && (kind == 'G' || kind == 'H') ? take_part (&rest) : second;
  RsPerfettoTrack *track = rs_perfetto_find_track (
      self, RS_PERFETTO_ASYNC_TRACKS,
      rs_hash_add (rs_hash_pair (pid, first), rs_hash_bytes (cookie.data, cookie.length)));

  track->pid = pid;
  track->name = kind == 'G' ? first : track->name;
  event.name = kind == 'G' ? intern (self, second) : first;
  event.kind = kind == 'S' || kind == 'G' ? RS_PERFETTO_BEGIN : RS_PERFETTO_END;
  rs_perfetto_add_event (self, track, &event);
}

/* "B|pid|name", "E", "I|pid|name" and "C|pid|name|value". Any other line is an instant. */
static void
read_print (RsPerfetto *self, gint64 tid, gint64 time_ns, RsText text)
{
  RsText line = { "", 0 }, rest, kind;
  RsPerfettoEvent event = { time_ns, .stack = RS_NONE, .kind = RS_PERFETTO_INSTANT };
  RsPerfettoTrack *track = rs_perfetto_find_track (self, RS_PERFETTO_ATRACE_TRACKS, tid);
  char letter;
  double number;
  gint64 pid;

  rs_text_take_line (&text, &line);
  rest = line;
  kind = take_part (&rest);
  letter = kind.length == 1 ? kind.data[0] : '?';
  number = parse_number (take_part (&rest));
  pid = number > 0 && number <= G_MAXINT32 ? (gint64) number : 0;
  track->task = track->task ?: rs_perfetto_find_task (self, 0, tid);
  if (letter == 'B' && track->task->pid == 0)
    rs_perfetto_find_task (self, pid, tid);

  if (letter == 'C')
    {
      track = rs_perfetto_find_counter (self, pid, intern (self, take_part (&rest)));
      rs_perfetto_set_counter (self, track, time_ns, parse_number (take_part (&rest)));
    }
  else if (letter == 'S' || letter == 'F' || letter == 'G' || letter == 'H')
    add_async (self, letter, pid, rest, event);
  else
    {
      event.kind = letter == 'B' ? RS_PERFETTO_BEGIN : letter == 'E' ? RS_PERFETTO_END : RS_PERFETTO_INSTANT;
      event.name = letter == 'E' ? RS_EMPTY_STRING : intern (self, pid != 0 ? rest : line);
      rs_perfetto_add_event (self, track, &event);
    }
}

/* ---- Packets ---- */

static void
read_ftrace_event (RsPerfetto *self, Bundle bundle, RsProto field)
{
  guint64 time = 0, values[SWITCH_NEW_TID + 1] = { 0 };
  RsProto kind = { field.end, field.end, field.damaged }, body;
  RsPerfettoTrack *track;
  guint32 tid = 0;
  gint64 time_ns;

  while (rs_proto_next (&field))
    if (field.number == FTRACE_TIME)
      time = field.value;
    else if (field.number == FTRACE_TID)
      tid = field.value;
    else if (field.number != FTRACE_FLAGS)
      kind = field;
  time_ns = rs_perfetto_convert_time (self, NULL, bundle.clock, time);
  body = rs_proto_enter (&kind);
  rs_proto_read_numbers (body, values, G_N_ELEMENTS (values));
  switch (kind.number)
    {
    case FTRACE_SWITCH:
      switch_cpu (self, bundle.cpu, time_ns, values[SWITCH_OLD_TID], values[SWITCH_OLD_STATE],
                  values[SWITCH_NEW_TID],
                  rs_perfetto_intern_field (self, rs_proto_find (body, SWITCH_NEW_NAME)));
      break;
    case FTRACE_WAKING:
    case FTRACE_WAKEUP:
    case FTRACE_WAKEUP_NEW:
      set_state (self, (guint32) values[WAKE_TID], time_ns, RS_PERFETTO_WOKEN, RS_EMPTY_STRING);
      break;
    case FTRACE_BLOCKED_REASON:
      if (values[BLOCKED_FOR_IO] != 0)
        set_state (self, (guint32) values[BLOCKED_TID], time_ns, RS_PERFETTO_WAS_IO, RS_EMPTY_STRING);
      break;
    case FTRACE_PRINT:
      body = rs_proto_find (body, PRINT_TEXT);
      read_print (self, tid, time_ns, rs_proto_text (&body));
      break;
    case FTRACE_FREQUENCY:
      track = rs_perfetto_find_counter (
          self, 0,
          rs_builder_intern_printf (self->builder, "CPU %u frequency", (guint32) values[FREQUENCY_CPU]));
      track->unit = rs_perfetto_intern (self, "kHz");
      rs_perfetto_set_counter (self, track, time_ns, (double) values[FREQUENCY_KHZ]);
      break;
    default:
      self->n_left_out++;
    }
}

void
rs_perfetto_read_ftrace (RsPerfetto *self, RsProto field)
{
  guint64 values[BUNDLE_CLOCK + 1] = { 0 };
  Bundle bundle;

  rs_proto_read_numbers (field, values, G_N_ELEMENTS (values));
  bundle = (Bundle){ values[BUNDLE_CPU], values[BUNDLE_CLOCK] == BUNDLE_RAW_CLOCK ? RAW_CLOCK : BOOT_CLOCK };
  if (values[BUNDLE_LOST_EVENTS] != 0)
    {
      rs_id_map_set (&self->running, 0, bundle.cpu, RS_NONE);
      self->has_losses = TRUE;
    }
  while (rs_proto_next (&field))
    if (field.number == BUNDLE_EVENT)
      read_ftrace_event (self, bundle, rs_proto_enter (&field));
    else if (field.number == BUNDLE_COMPACT)
      read_compact (self, bundle, rs_proto_enter (&field));
}

void
rs_perfetto_read_task_state (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto event)
{
  static const guint8 kinds[] = { RS_PERFETTO_GONE, RS_PERFETTO_GONE, RS_STATE_RUNNABLE, RS_STATE_RUNNING,
                                  RS_STATE_BLOCKED, RS_STATE_BLOCKED, RS_STATE_STOPPED };
  guint64 state = rs_proto_find (event, TASK_STATE_STATE).value;

  set_state (self, (gint64) rs_proto_find (event, TASK_STATE_TID).value, packet->time_ns,
             state < G_N_ELEMENTS (kinds) ? kinds[state] : RS_PERFETTO_GONE,
             rs_perfetto_intern_field (self, rs_proto_find (event, TASK_STATE_NAME)));
}

void
rs_perfetto_read_process_stats (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto stats)
{
  while (rs_proto_next (&stats))
    {
      guint64 values[STATS_RESIDENT_KB + 1] = { 0 };
      RsPerfettoTrack *track;

      rs_proto_read_numbers (rs_proto_enter (&stats), values, G_N_ELEMENTS (values));
      if (stats.number != STATS_PROCESS || values[STATS_RESIDENT_KB] == 0)
        continue;
      track = rs_perfetto_find_counter (self, (gint32) values[STATS_PID],
                                        rs_perfetto_intern (self, "Resident memory"));
      track->unit = rs_perfetto_intern (self, "bytes");
      rs_perfetto_set_counter (self, track, packet->time_ns, (double) values[STATS_RESIDENT_KB] * 1024);
    }
}
