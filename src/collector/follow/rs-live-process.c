#include "collector/follow/rs-live-process.h"

#include <fcntl.h>
#include <glib/gi18n.h>

#include "collector/rs-collector-private.h"
#include "recorder/protocol/rs-injection.h"

/* Clocks lag by a tick, which would make a finer graph jitter. */
#define CPU_GAUGE_INTERVAL_NS (100 * RS_NS_PER_MS)
#define MAX_COMMAND_LINE_BYTES (32 << 10)
#define MAPS_HISTORY_NS (10 * RS_NS_PER_S)

static void
set_description (RsLiveProcess *self, const char *name, const char *command_line)
{
  RsBuilder *builder = self->collector->builder;

  g_free (self->name);
  g_free (self->command_line);
  self->name = g_strdup (name);
  self->command_line = g_strdup (command_line);
  self->wanted = rs_filter_accepts (self->collector->options->process_patterns, name, self->pid);
  if (self->index != RS_NONE && self->wanted)
    {
      RsProcess *process = rs_builder_peek (builder)->processes[self->index];

      process->name = rs_builder_intern_string (builder, name, -1);
      process->command_line = rs_builder_intern_string (builder, command_line, -1);
    }
}

static void
append_quoted (GString *line, const char *word)
{
  static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_%";
  g_autofree char *quoted = *word == '\0' || word[strspn (word, plain)] != '\0' ? g_shell_quote (word) : NULL;

  if (line->len > 0)
    g_string_append_c (line, ' ');
  g_string_append (line, quoted != NULL ? quoted : word);
}

static void
describe_by_arguments (RsLiveProcess *self, const char *arguments, gsize length)
{
  g_autoptr (GString) words = g_string_new_len (arguments, MIN (length, MAX_COMMAND_LINE_BYTES));
  g_autoptr (GString) line = g_string_new (NULL);
  g_autofree char *name = g_path_get_basename (words->str);

  for (const char *word = words->str; word < words->str + words->len; word += strlen (word) + 1)
    append_quoted (line, word);
  if (length > MAX_COMMAND_LINE_BYTES)
    g_string_append (line, "…");
  set_description (self, name, line->str);
  self->described = TRUE;
}

static void
describe_from_proc (RsLiveProcess *self)
{
  RsCollector *collector = self->collector;
  g_autofree char *path = g_strdup_printf ("/proc/%d/exe", self->pid);
  gsize length = 0;
  g_autofree char *arguments = rs_proc_read_file (self->pid, "cmdline", &length);
  RsInjection injection = { .possible = FALSE };

  if (arguments == NULL || length == 0)
    return;
  describe_by_arguments (self, arguments, length);
  g_free (self->image->executable);
  self->image->executable = rs_proc_read_link (self->pid, "exe");
  if (collector->session != NULL)
    rs_injection_plan (&injection, collector->session, AT_FDCWD, path);
  self->closed_to_library = !injection.possible;
  if (self->closed_to_library)
    rs_image_refresh (self->image);
}

void
rs_live_process_describe (RsLiveProcess *self)
{
  if (self->described)
    return;
  rs_image_drain (self->image);
  if (self->image->arguments != NULL && g_bytes_get_size (self->image->arguments) > 0)
    describe_by_arguments (self, g_bytes_get_data (self->image->arguments, NULL),
                           g_bytes_get_size (self->image->arguments));
  else if (self->image->slot == NULL)
    describe_from_proc (self);
}

static RsLiveProcess *
new_process (RsCollector *collector, pid_t pid, pid_t parent_pid, RsProcessSlot *slot, gint64 start_ns)
{
  RsLiveProcess *parent = rs_collector_find_process (collector, parent_pid);
  RsLiveProcess *self = g_new (RsLiveProcess, 1);

  *self = (RsLiveProcess){
    .collector = collector,
    .pid = pid,
    .parent_pid = parent_pid,
    .index = RS_NONE,
    .start_ns = start_ns,
    .end_ns = start_ns,
    .image = rs_image_new (collector, pid, slot, start_ns),
    .has_run = TRUE,
    .statm = RS_PROC_FILE_INIT (pid, 0, "statm"),
    .cpu.time_ns = start_ns,
  };
  g_hash_table_insert (collector->processes, GINT_TO_POINTER (pid), self);
  set_description (self, parent != NULL ? parent->name : "", parent != NULL ? parent->command_line : "");
  return self;
}

RsLiveProcess *
rs_live_process_new (RsCollector *collector, pid_t pid, pid_t parent_pid, RsProcessSlot *slot,
                     gint64 start_ns)
{
  RsLiveProcess *self = new_process (collector, pid, parent_pid, slot, start_ns);

  rs_live_process_describe (self);
  return self;
}

RsLiveProcess *
rs_live_process_new_launched (RsCollector *collector, const char *const *arguments)
{
  RsLiveProcess *self = new_process (collector, collector->root_pid, 0, NULL, collector->origin_ns);
  g_autoptr (GString) words = g_string_new (NULL);

  /* It may be gone before /proc or libringside can describe it. */
  for (; *arguments != NULL; arguments++)
    g_string_append_len (words, *arguments, (gssize) strlen (*arguments) + 1);
  describe_by_arguments (self, words->str, words->len);
  self->described = FALSE;
  return self;
}

RsProcessIndex
rs_live_process_get_index (RsLiveProcess *self)
{
  RsCollector *collector = self->collector;
  RsLiveProcess *parent = rs_collector_find_process (collector, self->parent_pid);
  RsProcess *process;

  if (self->index != RS_NONE)
    return self->index;

  self->index = rs_row_reuse_add_process (collector->recycler, rs_collector_intern_id (collector, self->pid),
                                          rs_builder_intern_string (collector->builder, self->name, -1));
  process = rs_builder_peek (collector->builder)->processes[self->index];
  process->command_line = rs_builder_intern_string (collector->builder, self->command_line, -1);
  process->parent = parent != NULL && parent != self ? parent->index : RS_NONE;
  process->start_ns = rs_collector_to_profile_time (collector, self->start_ns);
  if (self->pid == collector->root_pid)
    collector->root_process = self->index;
  return self->index;
}

void
rs_live_process_replace_image (RsLiveProcess *self, RsProcessSlot *slot, gint64 start_ns)
{
  RsLiveThread *leader = rs_collector_find_thread (self->collector, self->pid);

  rs_session_reader_close_process (self->collector->pool, self, TRUE);
  if (leader != NULL)
    rs_samplers_reset (self->collector->sources, leader);
  rs_image_free (self->image, TRUE);
  self->image = rs_image_new (self->collector, self->pid, slot, start_ns);
  self->described = self->closed_to_library = FALSE;
  self->exec_ns = 0;
  rs_live_process_describe (self);
}

static void
discover_threads (RsLiveProcess *self)
{
  g_autoptr (GArray) tids = g_array_new (FALSE, FALSE, sizeof (pid_t));

  rs_proc_list_threads (self->pid, tids);
  for (guint i = 0; i < tids->len; i++)
    if (rs_collector_find_thread (self->collector, g_array_index (tids, pid_t, i)) == NULL)
      rs_live_thread_discover (self, g_array_index (tids, pid_t, i));
}

RsLiveProcess *
rs_live_process_discover (RsCollector *collector, pid_t pid, pid_t parent_pid)
{
  RsLiveProcess *self;
  RsProcStat stat;

  if (!rs_proc_read_stat (pid, 0, &stat) || (stat.exiting && rs_proc_count_threads (pid) <= 1))
    return NULL;
  self = rs_live_process_new (collector, pid, parent_pid, NULL, rs_now_ns ());
  discover_threads (self);
  return self;
}

void
rs_discover_children (RsCollector *collector, pid_t pid, pid_t tid)
{
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (pid_t));

  rs_proc_list_children (pid, tid, children);
  for (guint i = 0; i < children->len; i++)
    {
      pid_t child = g_array_index (children, pid_t, i);

      if (child != getpid () && rs_collector_find_process (collector, child) == NULL)
        rs_live_process_discover (collector, child, pid);
    }
}

static void
set_gauge (RsLiveProcess *self, RsGauge *gauge, gint64 value, gint64 time_ns)
{
  time_ns = MAX (time_ns, gauge->time_ns);
  rs_counter_add_sample (gauge->counter, rs_collector_to_profile_time (self->collector, time_ns),
                         (double) (value - gauge->value), 0);
  gauge->value = value;
  gauge->time_ns = time_ns;
}

static RsCounter *
add_counter (RsLiveProcess *self, const char *name, const char *category, const char *unit,
             const char *description)
{
  RsBuilder *builder = self->collector->builder;
  RsCounter *counter = rs_row_reuse_add_counter (self->collector->recycler, rs_live_process_get_index (self),
                                                 rs_builder_intern_string (builder, name, -1));

  counter->category = rs_builder_intern_string (builder, category, -1);
  counter->unit = rs_builder_intern_string (builder, unit, -1);
  counter->description = rs_builder_intern_string (builder, description, -1);
  return counter;
}

static void
feed_memory_gauge (RsLiveProcess *self, gint64 now_ns)
{
  gint64 bytes = rs_proc_read_resident_bytes (&self->statm);

  if (bytes <= 0 || bytes == self->resident.value)
    return;
  if (self->resident.counter == NULL)
    {
      self->resident.counter = add_counter (self, "RSS", "Memory", "bytes", N_ ("Resident memory"));
      self->resident.counter->flags = RS_COUNTER_ACCUMULATED;
    }
  set_gauge (self, &self->resident, bytes, now_ns);
}

static void
feed_cpu_gauge (RsLiveProcess *self, gint64 now_ns)
{
  if (self->cpu.counter == NULL)
    {
      self->cpu.counter = add_counter (self, "CPU", "CPU", "ns", N_ ("CPU time of all threads"));
      set_gauge (self, &self->cpu, 0, self->cpu.time_ns);
    }
  set_gauge (self, &self->cpu, self->cpu_ns, now_ns);
}

/* Whether the process has become another program without libringside saying so. */
static gboolean
has_new_executable (RsLiveProcess *self)
{
  const char *known = self->image->executable;
  g_autofree char *executable = NULL;

  if (self->image->slot != NULL && self->exec_ns == 0)
    return FALSE;
  executable = rs_proc_read_link (self->pid, "exe");
  /* The link of a deleted file grows a suffix. */
  return executable != NULL && (known == NULL || !g_str_has_prefix (executable, known));
}

static gboolean
has_unknown_threads (const RsLiveProcess *self)
{
  return self->has_run && rs_proc_count_threads (self->pid) > self->n_threads + self->leader_ended;
}

void
rs_live_process_glance (RsLiveProcess *self, gint64 now_ns)
{
  if (self->exec_ns != 0 && has_new_executable (self)
      && !rs_session_reader_has_news (self->collector->pool, self->pid))
    rs_live_process_replace_image (self, NULL, now_ns);
  rs_live_process_describe (self);
  if (self->closed_to_library && has_unknown_threads (self))
    discover_threads (self);
}

void
rs_live_process_survey (RsLiveProcess *self, gint64 now_ns)
{
  if (self->has_run && has_new_executable (self)
      && !rs_session_reader_has_news (self->collector->pool, self->pid))
    rs_live_process_replace_image (self, NULL, now_ns);
  if (self->n_threads == 0 || has_unknown_threads (self))
    discover_threads (self);
  if (self->n_threads == 0)
    {
      if (!rs_session_reader_has_news (self->collector->pool, self->pid))
        rs_live_process_end (self, TRUE);
      return;
    }

  if (self->has_run && self->closed_to_library)
    rs_image_refresh (self->image);
  if (self->has_run)
    rs_address_space_forget (self->image->space, now_ns - MAPS_HISTORY_NS);

  if (rs_collector_is_paused (self->collector) || !self->wanted)
    self->cpu_ns = self->cpu.value;
  else
    {
      if (self->has_run || self->resident.counter == NULL)
        feed_memory_gauge (self, now_ns);
      if (now_ns - self->cpu.time_ns >= CPU_GAUGE_INTERVAL_NS)
        feed_cpu_gauge (self, now_ns);
    }
  self->has_run = FALSE;
}

void
rs_live_process_end (RsLiveProcess *self, gboolean exited)
{
  RsCollector *collector = self->collector;
  RsLiveProcess *parent = rs_collector_find_process (collector, self->parent_pid);

  rs_live_process_describe (self);
  for (GList *link = collector->thread_list.tail, *previous; self->n_threads > 0; link = previous)
    {
      RsLiveThread *thread = link->data;

      previous = link->prev;
      if (thread->process == self)
        rs_live_thread_end (thread, exited);
    }

  if (self->cpu.counter != NULL && !rs_collector_is_paused (collector))
    feed_cpu_gauge (self, self->end_ns);
  if (self->index != RS_NONE && exited)
    {
      RsProcess *process = rs_builder_peek (collector->builder)->processes[self->index];

      process->end_ns = rs_collector_to_profile_time (collector, self->end_ns);
      process->exit_signal = self->crash_signal;
    }
  if (parent != NULL && exited)
    parent->ended_children[parent->n_ended_children++ % G_N_ELEMENTS (parent->ended_children)] =
        (RsEndedChild){ self->pid, self->end_ns };
  if (self->pid == collector->root_pid && collector->attached)
    collector->root_ended = TRUE;

  collector->orphans_possible = TRUE;
  g_hash_table_remove (collector->processes, GINT_TO_POINTER (self->pid));
  rs_image_free (self->image, exited);
  rs_proc_file_close (&self->statm);
  g_free (self->name);
  g_free (self->command_line);
  g_free (self);
}
