#include "collector/follow/rs-live-process.h"

#include <fcntl.h>
#include <glib/gi18n.h>

#include "collector/follow/rs-live-thread.h"
#include "model/memory/rs-counter-peak.h"
#include "recorder/protocol/rs-injection.h"

/* Clocks lag by a tick, which would make a finer graph jitter. */
#define CPU_GAUGE_INTERVAL_NS (100 * RS_NS_PER_MS)
#define TITLE_AGE_NS RS_NS_PER_S
#define MAX_COMMAND_LINE_BYTES (32 << 10)

static void
set_description (RsLiveProcess *self, const char *name, const char *command_line)
{
  RsBuilder *builder = self->profile->builder;

  g_free (self->name);
  g_free (self->command_line);
  self->name = g_strdup (name);
  self->command_line = g_strdup (command_line);
  self->wanted = rs_filter_accepts (self->roster->options->process_patterns, name, self->pid);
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
  g_autofree char *path = g_strdup_printf ("/proc/%d/exe", self->pid);
  gsize length = 0;
  g_autofree char *arguments = rs_proc_read_file (self->pid, "cmdline", &length);
  RsInjection injection = { .possible = FALSE };

  if (arguments == NULL || length == 0)
    return;
  describe_by_arguments (self, arguments, length);
  g_free (self->image->executable);
  self->image->executable = rs_proc_read_link (self->pid, "exe");
  if (self->image->set->session != NULL)
    rs_injection_plan (&injection, self->image->set->session, AT_FDCWD, path);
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

/* The children of a server write their roles over their arguments, as in "postgres: checkpointer". */
void
rs_live_process_read_title (RsLiveProcess *self, gint64 now_ns)
{
  g_autofree char *name = NULL, *title = NULL;
  const char *arguments;
  gsize size;

  if (self->title_was_read || now_ns - self->start_ns < TITLE_AGE_NS || !self->image->forked
      || self->image->arguments == NULL || self->exec_ns != 0)
    return;
  self->title_was_read = TRUE;
  arguments = g_bytes_get_data (self->image->arguments, &size);
  title = rs_proc_read_file (self->pid, "cmdline", NULL);
  if (title == NULL || size == 0 || strncmp (title, arguments, size) == 0 || g_strchomp (title)[0] == '\0')
    return;
  name = g_strdup (self->name);
  set_description (self, name, title);
}

RsLiveProcess *
rs_live_process_new (RsRoster *roster, pid_t parent_pid, RsImage *image, gint64 start_ns)
{
  RsLiveProcess *parent = rs_roster_find_process (roster, parent_pid);
  RsLiveProcess *self = g_new (RsLiveProcess, 1);

  *self = (RsLiveProcess){
    .roster = roster,
    .profile = roster->profile,
    .pid = image->pid,
    .parent_pid = parent_pid,
    .index = RS_NONE,
    .start_ns = start_ns,
    .end_ns = start_ns,
    .image = image,
    .has_run = TRUE,
    .statm = RS_PROC_FILE_INIT (image->pid, 0, "statm"),
    .usage = RS_PROCESS_USAGE_INIT,
    .cpu.time_ns = start_ns,
  };
  g_hash_table_insert (roster->processes, GINT_TO_POINTER (self->pid), self);
  set_description (self, parent != NULL ? parent->name : "", parent != NULL ? parent->command_line : "");
  return self;
}

void
rs_live_process_describe_launch (RsLiveProcess *self, const char *const *arguments)
{
  g_autoptr (GString) words = g_string_new (NULL);

  for (; *arguments != NULL; arguments++)
    g_string_append_len (words, *arguments, (gssize) strlen (*arguments) + 1);
  describe_by_arguments (self, words->str, words->len);
  self->described = FALSE;
}

/* A parent may be gone before its child is heard of. */
static RsProcessIndex
find_ended_row (const RsRoster *roster, pid_t pid)
{
  for (guint i = 0; i < G_N_ELEMENTS (roster->recently_ended) && i < roster->n_ended; i++)
    if (roster->recently_ended[i] == pid && rs_now_ns () - roster->recent_rows[i].ended_ns < RS_NS_PER_S)
      return roster->recent_rows[i].index;
  return RS_NONE;
}

RsProcessIndex
rs_live_process_get_index (RsLiveProcess *self)
{
  RsLiveProcess *parent = rs_roster_find_process (self->roster, self->parent_pid);
  RsProcessIndex parent_row;
  RsProcess *process;

  if (self->index != RS_NONE)
    return self->index;

  parent_row =
      parent != NULL && parent != self ? parent->index : find_ended_row (self->roster, self->parent_pid);
  self->index = rs_row_reuse_add_process (self->profile->rows, parent_row,
                                          rs_live_profile_intern_id (self->profile, self->pid),
                                          rs_builder_intern_string (self->profile->builder, self->name, -1));
  process = rs_builder_peek (self->profile->builder)->processes[self->index];
  process->command_line = rs_builder_intern_string (self->profile->builder, self->command_line, -1);
  process->parent = parent_row;
  process->start_ns = rs_live_profile_time (self->profile, self->start_ns);
  if (self->pid == self->roster->root_pid)
    self->roster->root_process = self->index;
  return self->index;
}

static void
free_image (RsLiveProcess *self, gboolean left)
{
  if (self->image->slot != NULL)
    rs_builder_peek (self->profile->builder)->meta.lost_records += self->image->slot->ring.lost;
  rs_image_free (self->image, left);
}

void
rs_live_process_set_image (RsLiveProcess *self, RsImage *image)
{
  rs_usage_leave_image (self);
  free_image (self, TRUE);
  self->image = image;
  self->described = self->closed_to_library = FALSE;
  self->exec_ns = self->exit_ns = 0;
  rs_live_process_describe (self);
}

/* libringside joins only from our own namespace. */
gboolean
rs_live_process_shares_our_ids (RsLiveProcess *self)
{
  RsLiveThread *thread = g_queue_peek_head (&self->threads);

  return self->image->slot != NULL || rs_live_thread_get_inner_id (thread) == thread->tid;
}

static void
set_gauge (RsLiveProcess *self, RsGauge *gauge, gint64 value, gint64 time_ns)
{
  time_ns = MAX (time_ns, gauge->time_ns);
  rs_counter_add_sample (gauge->counter, rs_live_profile_time (self->profile, time_ns),
                         (double) (value - gauge->value), 0);
  gauge->value = value;
  gauge->time_ns = time_ns;
}

static RsCounter *
add_counter (RsLiveProcess *self, const char *name, const char *category, const char *unit,
             const char *description)
{
  RsBuilder *builder = self->profile->builder;
  RsCounter *counter = rs_row_reuse_add_counter (self->profile->rows, rs_live_process_get_index (self),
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
  /* Between an exec and the news of it, the memory is another image's. */
  if (self->exec_ns == 0)
    rs_usage_note_resident (self, bytes);
  if (self->resident.counter == NULL)
    {
      self->resident.counter =
          add_counter (self, RS_RESIDENT_COUNTER_NAME, "Memory", "bytes", N_ ("Resident memory"));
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
      set_gauge (self, &self->cpu, self->cpu.value, self->cpu.time_ns);
    }
  set_gauge (self, &self->cpu, self->cpu_ns, now_ns);
}

void
rs_live_process_feed_counters (RsLiveProcess *self, gint64 now_ns)
{
  if (!rs_live_process_is_recorded (self))
    {
      self->cpu.value = self->cpu_ns;
      return;
    }
  if (self->exit_ns == 0 && (self->has_run || self->resident.counter == NULL))
    feed_memory_gauge (self, now_ns);
  if (now_ns - self->cpu.time_ns >= CPU_GAUGE_INTERVAL_NS)
    feed_cpu_gauge (self, now_ns);
}

void
rs_live_process_free (RsLiveProcess *self, gboolean exited)
{
  RsRoster *roster = self->roster;
  RsLiveProcess *parent = rs_roster_find_process (roster, self->parent_pid);

  rs_unseen_cpu_finish (self, parent, exited);
  if (self->cpu.counter != NULL && !rs_live_profile_is_paused (self->profile))
    feed_cpu_gauge (self, self->end_ns);
  if (self->index != RS_NONE && exited)
    rs_builder_peek (self->profile->builder)->processes[self->index]->end_ns =
        rs_live_profile_time (self->profile, self->end_ns);
  rs_usage_finish_process (self, exited);
  if (parent != NULL && exited)
    parent->ended_children[parent->n_ended_children++ % G_N_ELEMENTS (parent->ended_children)] =
        (RsEndedChild){ self->pid, self->end_ns };

  roster->recent_rows[roster->n_ended % G_N_ELEMENTS (roster->recent_rows)] =
      (RsEndedRow){ self->index, rs_now_ns () };
  roster->recently_ended[roster->n_ended++ % G_N_ELEMENTS (roster->recently_ended)] = self->pid;
  g_hash_table_remove (roster->processes, GINT_TO_POINTER (self->pid));
  free_image (self, exited);
  rs_proc_file_close (&self->statm);
  g_free (self->name);
  g_free (self->command_line);
  g_free (self);
}
