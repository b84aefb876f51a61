/* Processes, threads, tracks and counters, from whichever packets describe them. */
#include "formats/perfetto/rs-perfetto-private.h"

#include "formats/io/rs-gauge.h"

/* A track may name itself as its ancestor. */
#define MAX_ANCESTORS 32

typedef enum
{
  BY_TID,
  BY_PID_AND_TID,
} TaskSpace;

/* Chromium leaves out names that could be private, and gives these numbers. */
static const char *const chrome_process_names[] = {
  NULL, "Browser", "Renderer", "Utility", "Zygote", "Sandbox helper", "GPU Process",
};
static const char *const chrome_thread_names[] = {
  [1] = "CrProcessMain",
  [3] = "ThreadPoolBackgroundWorker",
  [4] = "ThreadPoolForegroundWorker",
  [7] = "ThreadPoolServiceThread",
  [8] = "Compositor",
  [9] = "VizCompositorThread",
  [10] = "CompositorTileWorker",
  [13] = "Chrome_ChildIOThread",
  [14] = "Chrome_IOThread",
  [15] = "CrBrowserMain",
  [16] = "CrRendererMain",
  [17] = "CrUtilityMain",
  [18] = "CrGpuMain",
};

void
rs_perfetto_task_free (gpointer task)
{
  g_clear_pointer (&((RsPerfettoTask *) task)->changes, g_array_unref);
  g_free (task);
}

void
rs_perfetto_track_free (gpointer track)
{
  g_clear_pointer (&((RsPerfettoTrack *) track)->events, g_array_unref);
  g_free (track);
}

RsPerfettoTask *
rs_perfetto_add_task (RsPerfetto *self, gint64 pid, gint64 tid)
{
  RsPerfettoTask *task = g_memdup2 (&(RsPerfettoTask){ self->tasks->len, pid, tid }, sizeof *task);

  g_ptr_array_add (self->tasks, task);
  return task;
}

/* The kernel's events have only a tid. Sandboxed processes have tids of their own, which repeat. */
RsPerfettoTask *
rs_perfetto_find_task (RsPerfetto *self, gint64 pid, gint64 tid)
{
  guint64 key = (guint64) pid << 32 ^ tid;
  guint32 index = pid != 0 ? rs_id_map_get (&self->task_ids, BY_PID_AND_TID, key) : RS_NONE;
  RsPerfettoTask *task;
  guint32 *by_tid;

  if (index != RS_NONE)
    return g_ptr_array_index (self->tasks, index);
  by_tid = rs_id_map_ensure (&self->task_ids, BY_TID, tid);
  task = *by_tid != RS_NONE ? g_ptr_array_index (self->tasks, index = *by_tid) : NULL;
  if (task == NULL || (pid != 0 && (task->pid != 0 || tid == 0)))
    {
      index = self->tasks->len;
      if (task == NULL && (tid != 0 || pid == 0))
        *by_tid = index;
      task = rs_perfetto_add_task (self, pid, tid);
    }
  if (pid != 0)
    {
      task->pid = pid;
      rs_id_map_set (&self->task_ids, BY_PID_AND_TID, key, index);
    }
  return task;
}

RsThread *
rs_perfetto_get_thread (RsPerfetto *self, RsPerfettoTask *task)
{
  if (task->thread == NULL)
    task->thread = rs_builder_get_thread (
        self->builder, rs_builder_add_thread (self->builder, 0, RS_EMPTY_STRING, RS_EMPTY_STRING));
  return task->thread;
}

RsPerfettoTrack *
rs_perfetto_find_track (RsPerfetto *self, RsPerfettoTrackSpace space, guint64 id)
{
  guint32 *index = rs_id_map_ensure (&self->track_ids, space, id);

  if (*index == RS_NONE)
    {
      *index = self->tracks->len;
      g_ptr_array_add (self->tracks,
                       g_memdup2 (&(RsPerfettoTrack){ .multiplier = 1 }, sizeof (RsPerfettoTrack)));
    }
  return g_ptr_array_index (self->tracks, *index);
}

/* ---- Descriptors ---- */

/* Without another name, a process goes by its program's. */
static void
read_command (RsPerfetto *self, gint64 pid, RsProto field, guint32 number)
{
  g_string_truncate (self->text, 0);
  while (rs_proto_next (&field))
    if (field.number == number)
      {
        if (self->text->len > 0)
          g_string_append_c (self->text, ' ');
        g_string_append_len (self->text, rs_proto_text (&field).data, (gssize) field.length);
        if (self->text->len == field.length && rs_id_map_get (&self->process_names, 0, pid) == RS_NONE)
          rs_id_map_set (&self->process_names, 0, pid,
                         rs_perfetto_intern (self, self->text->str[0] == '/'
                                                       ? strrchr (self->text->str, '/') + 1
                                                       : self->text->str));
      }
  if (self->text->len > 0)
    rs_id_map_set (&self->process_commands, 0, pid, rs_perfetto_intern (self, self->text->str));
}

gint64
rs_perfetto_read_process (RsPerfetto *self, RsProto descriptor)
{
  gint64 pid = (gint32) rs_proto_find (descriptor, PROCESS_PID).value;
  RsStringIndex name = rs_perfetto_intern_field (self, rs_proto_find (descriptor, PROCESS_NAME));

  if (name != RS_EMPTY_STRING)
    rs_id_map_set (&self->process_names, 0, pid, name);
  read_command (self, pid, descriptor, PROCESS_ARGUMENT);
  return pid;
}

RsPerfettoTask *
rs_perfetto_read_thread (RsPerfetto *self, RsPerfettoSequence *sequence, RsProto descriptor)
{
  guint64 values[THREAD_REFERENCE_TIME + 1] = { 0 };
  RsPerfettoTask *task;

  rs_proto_read_numbers (descriptor, values, G_N_ELEMENTS (values));
  task = rs_perfetto_find_task (self, (gint32) values[THREAD_PID], (gint64) values[THREAD_TID]);
  task->name = rs_perfetto_intern_field (self, rs_proto_find (descriptor, THREAD_NAME)) ?: task->name;
  sequence->task = task;
  sequence->time_us = values[THREAD_REFERENCE_TIME] ?: sequence->time_us;
  return task;
}

static void
read_counter (RsPerfetto *self, RsPerfettoTrack *track, RsProto descriptor)
{
  static const char *const units[] = { "", "ns", "", "bytes" };
  guint64 values[COUNTER_IS_INCREMENTAL + 1] = { 0 };

  rs_proto_read_numbers (descriptor, values, G_N_ELEMENTS (values));
  track->is_thread_clock = values[COUNTER_BUILTIN] != 0;
  track->is_incremental = values[COUNTER_IS_INCREMENTAL] != 0;
  track->multiplier = (double) (gint64) (values[COUNTER_MULTIPLIER] ?: 1);
  track->unit = rs_perfetto_intern (
                    self, values[COUNTER_UNIT] < G_N_ELEMENTS (units) ? units[values[COUNTER_UNIT]] : "")
                    ?: rs_perfetto_intern_field (self, rs_proto_find (descriptor, COUNTER_UNIT_NAME));
}

static RsStringIndex
read_chrome_name (RsPerfetto *self, RsProto field, const char *const *names, gsize n_names)
{
  guint64 type = rs_proto_find (rs_proto_enter (&field), CHROME_TYPE).value;

  return rs_perfetto_intern (self, type < n_names ? names[type] : NULL);
}

/* Chromium's processes may all be named by one path. */
static void
name_process (RsPerfetto *self, gint64 pid, RsStringIndex name)
{
  const char *old = rs_perfetto_peek (self, rs_perfetto_get_string (&self->process_names, 0, pid));

  if (name != RS_EMPTY_STRING && (*old == '\0' || *old == '/'))
    rs_id_map_set (&self->process_names, 0, pid, name);
}

void
rs_perfetto_read_track (RsPerfetto *self, RsPerfettoSequence *sequence, RsProto descriptor)
{
  RsPerfettoTrack *track =
      rs_perfetto_find_track (self, RS_PERFETTO_DESCRIBED_TRACKS, rs_proto_find (descriptor, TRACK_ID).value);
  RsStringIndex process_name = RS_EMPTY_STRING, thread_name = RS_EMPTY_STRING;

  for (RsProto field = descriptor; rs_proto_next (&field);)
    if (field.number == TRACK_NAME || field.number == TRACK_STATIC_NAME || field.number == TRACK_ATRACE_NAME)
      track->name = rs_perfetto_intern_field (self, field);
    else if (field.number == TRACK_PARENT && field.value != 0)
      track->parent = rs_perfetto_find_track (self, RS_PERFETTO_DESCRIBED_TRACKS, field.value);
    else if (field.number == TRACK_PROCESS)
      track->pid = rs_perfetto_read_process (self, rs_proto_enter (&field));
    else if (field.number == TRACK_THREAD)
      track->task = rs_perfetto_read_thread (self, sequence, rs_proto_enter (&field));
    else if (field.number == TRACK_COUNTER)
      read_counter (self, track, rs_proto_enter (&field));
    else if (field.number == TRACK_CHROME_PROCESS)
      process_name =
          read_chrome_name (self, field, chrome_process_names, G_N_ELEMENTS (chrome_process_names));
    else if (field.number == TRACK_CHROME_THREAD)
      thread_name = read_chrome_name (self, field, chrome_thread_names, G_N_ELEMENTS (chrome_thread_names));

  if (track->task != NULL)
    track->task->name = track->task->name ?: track->name ?: thread_name;
  else if (track->pid != 0)
    name_process (self, track->pid, track->name ?: process_name);
}

void
rs_perfetto_read_process_tree (RsPerfetto *self, RsProto tree)
{
  while (rs_proto_next (&tree))
    {
      RsProto entry = rs_proto_enter (&tree);
      gint64 id = (gint32) rs_proto_find (entry, TREE_ID).value;
      RsPerfettoTask *task;

      if (tree.number == TREE_PROCESS)
        {
          rs_perfetto_find_task (self, id, id);
          read_command (self, id, entry, TREE_PROCESS_ARGUMENT);
        }
      else if (tree.number == TREE_THREAD)
        {
          task = rs_perfetto_find_task (self, (gint32) rs_proto_find (entry, TREE_THREAD_PID).value, id);
          task->name = rs_perfetto_intern_field (self, rs_proto_find (entry, TREE_THREAD_NAME)) ?: task->name;
        }
    }
}

/* ---- Counters ---- */

RsPerfettoTrack *
rs_perfetto_find_counter (RsPerfetto *self, gint64 pid, RsStringIndex name)
{
  RsPerfettoTrack *track =
      rs_perfetto_find_track (self, RS_PERFETTO_NAMED_COUNTERS, (guint64) pid << 32 | name);

  track->pid = pid;
  track->name = name;
  return track;
}

void
rs_perfetto_set_counter (RsPerfetto *self, RsPerfettoTrack *track, gint64 time_ns, double level)
{
  if (track->counter == NULL)
    track->counter = rs_gauge_add (self->builder, 0, RS_EMPTY_STRING, RS_EMPTY_STRING);
  rs_gauge_set (track->counter, time_ns, level);
  rs_perfetto_include_time (self, time_ns);
}

/* ---- The end ---- */

RsPerfettoTask *
rs_perfetto_find_owner (RsPerfetto *self, const RsPerfettoTrack *track)
{
  for (guint i = 0; i < MAX_ANCESTORS && track != NULL; i++, track = track->parent)
    if (track->task != NULL)
      return track->task;
    else if (track->pid != 0)
      return rs_perfetto_find_task (self, track->pid, track->pid);
  return rs_perfetto_find_task (self, 0, 0);
}

static RsStringIndex
intern_id (RsPerfetto *self, gint64 id)
{
  return id != 0 ? rs_builder_intern_printf (self->builder, "%" G_GINT64_FORMAT, id) : RS_EMPTY_STRING;
}

static void
finish_task (RsPerfetto *self, const RsPerfettoTask *task)
{
  RsProfile *profile = rs_builder_peek (self->builder);
  RsThread *thread = task->thread;
  gint64 pid = task->pid ?: task->tid;
  guint32 *index = rs_id_map_ensure (&self->processes, 0, pid);
  RsProcess *process;

  if (*index == RS_NONE)
    *index = rs_builder_add_process (self->builder, intern_id (self, pid),
                                     pid != 0 ? rs_perfetto_get_string (&self->process_names, 0, pid)
                                              : rs_perfetto_intern (self, "Global"));
  process = profile->processes[*index];
  process->command_line = rs_perfetto_get_string (&self->process_commands, 0, pid);
  thread->process = *index;
  thread->tid = intern_id (self, task->tid);
  thread->name = task->name ?: (task->tid == pid ? process->name : RS_EMPTY_STRING) ?: thread->tid;
  if (task->tid == pid && (pid != 0 || task->name == RS_EMPTY_STRING))
    {
      thread->flags |= RS_THREAD_MAIN;
      process->name = process->name ?: thread->name;
    }
}

void
rs_perfetto_finish_tracks (RsPerfetto *self)
{
  for (guint i = 0; i < self->tracks->len; i++)
    if (((RsPerfettoTrack *) g_ptr_array_index (self->tracks, i))->counter != NULL)
      rs_perfetto_get_thread (self, rs_perfetto_find_owner (self, g_ptr_array_index (self->tracks, i)));
  for (guint i = 0; i < self->tasks->len; i++)
    if (((RsPerfettoTask *) g_ptr_array_index (self->tasks, i))->thread != NULL)
      finish_task (self, g_ptr_array_index (self->tasks, i));
  for (guint i = 0; i < self->tracks->len; i++)
    {
      const RsPerfettoTrack *track = g_ptr_array_index (self->tracks, i);

      if (track->counter == NULL)
        continue;
      track->counter->process = rs_perfetto_find_owner (self, track)->thread->process;
      track->counter->name = track->name ?: rs_perfetto_intern (self, "Counter");
      track->counter->unit = track->unit;
    }
  rs_gauges_finish (self->builder);
}
