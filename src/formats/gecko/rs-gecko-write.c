/* The top of a Gecko profile, its processes and its threads. */
#include "formats/gecko/rs-gecko-writer.h"

/* What belongs to one process, in the order of the file. */
typedef struct
{
  GArray *threads, *counters, *gaps; /* Indexes. */
  RsThreadIndex main;                /* Or its first. */
} Group;

void
rs_gecko_open_rows (RsJsonWriter *out, const char *key, const char *const *columns)
{
  rs_json_open (rs_json_key (out, key), '{');
  rs_json_open (rs_json_key (out, "schema"), '{');
  for (guint i = 0; columns[i] != NULL; i++)
    rs_json_write_uint (rs_json_key (out, columns[i]), i);
  rs_json_close (out, '}');
  rs_json_open (rs_json_key (out, "data"), '[');
}

void
rs_gecko_close_rows (RsJsonWriter *out)
{
  rs_json_close (out, ']');
  rs_json_close (out, '}');
}

void
rs_gecko_close_columns (RsJsonWriter *out, guint32 length)
{
  rs_json_write_uint (rs_json_key (out, "length"), length);
  rs_json_close (out, '}');
}

void
rs_gecko_write_pid (RsGeckoWriter *self, RsProcessIndex process)
{
  RsStringIndex pid = self->profile->processes[process]->pid;

  if (pid == RS_EMPTY_STRING)
    pid = rs_builder_intern_printf (self->builder, "Unknown Process %u", process + 1);
  (self->processed ? rs_json_write_interned : rs_json_write_id) (rs_json_key (self->out, "pid"),
                                                                 self->profile, pid);
}

static guint32
get_index (const GArray *indexes, guint i)
{
  return g_array_index (indexes, guint32, i);
}

static void
group_threads (const RsProfile *profile, Group *groups)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      Group *group = &groups[profile->threads[i]->process];

      g_array_append_val (group->threads, i);
      if (group->main == RS_NONE
          || profile->threads[i]->flags & ~profile->threads[group->main]->flags & RS_THREAD_MAIN)
        group->main = i;
    }
}

static Group *
make_groups (const RsProfile *profile)
{
  Group *groups = g_new (Group, profile->n_processes);
  RsProcessIndex first = profile->threads[0]->process;

  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    groups[i] = (Group){ g_array_new (FALSE, FALSE, 4), g_array_new (FALSE, FALSE, 4),
                         g_array_new (FALSE, FALSE, 4), RS_NONE };
  group_threads (profile, groups);
  /* The Firefox Profiler shows no counter of a process without threads. */
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      RsProcessIndex process = profile->counters[i]->process;

      if (profile->counters[i]->samples.rows.length > 0)
        g_array_append_val (
            groups[process != RS_NONE && groups[process].main != RS_NONE ? process : first].counters, i);
    }
  for (guint32 i = 0; i < profile->gaps.rows.length; i++)
    if (profile->gaps.kind[i] <= RS_GAP_COLLECTING && profile->gaps.thread[i] == RS_NONE)
      g_array_append_val (groups[profile->gaps.process[i] != RS_NONE ? profile->gaps.process[i] : first].gaps,
                          i);
  return groups;
}

static void
free_groups (Group *groups, guint32 n_groups)
{
  for (guint32 i = 0; i < n_groups; i++)
    {
      g_array_unref (groups[i].threads);
      g_array_unref (groups[i].counters);
      g_array_unref (groups[i].gaps);
    }
  g_free (groups);
}

/* A raw profile keeps the threads of a process together. */
static void
order_threads (RsGeckoWriter *self, const Group *groups)
{
  const RsProfile *profile = self->profile;

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const GArray *siblings = groups[profile->threads[i]->process].threads;

      if (self->processed)
        g_array_append_val (self->thread_order, i);
      else if (get_index (siblings, 0) == i)
        g_array_append_vals (self->thread_order, siblings->data, siblings->len);
    }
  self->thread_place = g_new (guint32, profile->n_threads);
  for (guint32 place = 0; place < profile->n_threads; place++)
    self->thread_place[get_index (self->thread_order, place)] = place;
}

static void
write_pauses (RsGeckoWriter *self, const GArray *rows)
{
  const RsGapTable *gaps = &self->profile->gaps;
  RsJsonWriter *out = self->out;

  rs_json_open (rs_json_key (out, "pausedRanges"), '[');
  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      guint32 row = get_index (rows, i);

      rs_json_open (out, '{');
      rs_gecko_write_time (rs_json_key (out, "startTime"), gaps->start_ns[row]);
      rs_gecko_write_time (rs_json_key (out, "endTime"), gaps->end_ns[row]);
      rs_json_write_string (rs_json_key (out, "reason"),
                            gaps->kind[row] == RS_GAP_PAUSED ? "profiler-paused" : "collecting");
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

static void
write_identity (RsGeckoWriter *self, RsThreadIndex index, const Group *group)
{
  const RsThread *thread = self->profile->threads[index];
  const RsProcess *process = self->profile->processes[thread->process];
  RsJsonWriter *out = self->out;

  /* Only by this name does a raw profile's thread count as the main one, and get the counters. */
  if (index == group->main && !self->processed)
    rs_json_write_string (rs_json_key (out, "name"), RS_GECKO_MAIN_THREAD);
  else
    rs_gecko_write_text (self, "name", thread->name);
  rs_gecko_write_optional_text (self, "processName",
                                process->name ?: self->profile->threads[group->main]->name);
  rs_json_write_string (
      rs_json_key (out, "processType"),
      process->type != RS_EMPTY_STRING ? rs_profile_get_string (self->profile, process->type) : "default");
  rs_gecko_write_pid (self, thread->process);
  rs_json_write_id (rs_json_key (out, "tid"), self->profile,
                    thread->tid ?: rs_builder_intern_printf (self->builder, "Unknown Thread %u", index + 1));
  rs_gecko_write_time (rs_json_key (out, "registerTime"),
                       thread->start_ns != RS_NO_TIME ? thread->start_ns : 0);
  rs_gecko_write_time (rs_json_key (out, "unregisterTime"), thread->end_ns);
  if (!self->processed)
    return;
  rs_json_write_bool (rs_json_key (out, "isMainThread"), (thread->flags & RS_THREAD_MAIN) != 0);
  rs_gecko_write_time (rs_json_key (out, "processStartupTime"),
                       process->start_ns != RS_NO_TIME ? process->start_ns : 0);
  rs_gecko_write_time (rs_json_key (out, "processShutdownTime"), process->end_ns);
  write_pauses (self, index == group->main ? group->gaps : NULL);
}

static void
write_own_members (RsGeckoWriter *self, const RsThread *thread, gboolean has_traced_samples)
{
  RsJsonWriter *out = self->out;

  rs_json_open (rs_json_key (out, "ringside"), '{');
  rs_json_write_uint (rs_json_key (out, "process"), thread->process);
  rs_json_write_uint (rs_json_key (out, "flags"), thread->flags);
  if (!self->processed)
    rs_gecko_write_text (self, "name", thread->name);
  if (thread->tid == RS_EMPTY_STRING)
    rs_json_write_null (rs_json_key (out, "tid"));
  if (thread->start_ns == RS_NO_TIME)
    rs_json_write_null (rs_json_key (out, "startTime"));
  rs_gecko_write_optional_text (self, "samplers", thread->samplers);
  if (has_traced_samples)
    rs_json_write_bool (rs_json_key (out, "tracedSamples"), TRUE);
  rs_gecko_write_own_samples (self, thread);
  rs_json_key (out, "members");
  rs_gecko_write_own_record (self, RS_RECORD_THREAD, thread);
  rs_gecko_write_own_tables (self, thread);
  rs_gecko_write_own_spans (self, thread);
  if (!self->processed)
    rs_gecko_write_own_funcs (self);
  rs_json_close (out, '}');
}

/* @traced is the thread whose spans are to be the samples, or NULL. */
static void
write_thread_with (RsGeckoWriter *self, RsThreadIndex index, const Group *groups, const RsThread *traced)
{
  const RsThread *thread = self->profile->threads[index];
  const RsThread *original = index < self->original->n_threads ? self->original->threads[index] : thread;

  if (rs_json_writer_failed (self->out))
    return;
  rs_json_open (self->out, '{');
  write_identity (self, index, &groups[thread->process]);
  if (traced != NULL)
    rs_gecko_write_traced_samples (self, traced);
  else
    rs_gecko_write_samples (self, thread);
  rs_gecko_write_markers (self, thread);
  rs_gecko_number_own_stacks (self, thread);
  if (!self->processed)
    rs_gecko_write_raw_stacks (self);
  write_own_members (self, original,
                     traced != NULL || thread->samples.rows.length > original->samples.rows.length);
  if (!self->processed)
    rs_gecko_write_raw_strings (self);
  rs_json_close (self->out, '}');
}

static gboolean
needs_twin (const RsThread *thread)
{
  return thread->n_levels > 0 && thread->samples.rows.length > 0;
}

static void
write_thread (RsGeckoWriter *self, RsThreadIndex index, const Group *groups)
{
  const RsThread *thread = self->profile->threads[index];

  write_thread_with (self, index, groups, thread->n_levels > 0 && !needs_twin (thread) ? thread : NULL);
}

/* A Gecko thread has one table of samples. If it has real samples, its spans get a thread of their own. */
static void
write_twins (RsGeckoWriter *self, const Group *groups)
{
  for (RsThreadIndex i = 0; i < self->original->n_threads; i++)
    {
      const RsThread *thread = self->original->threads[i];
      RsStringIndex tid, name;
      RsThreadIndex twin;

      if (!needs_twin (thread))
        continue;
      tid = thread->tid != RS_EMPTY_STRING ? rs_builder_intern_printf (
                self->builder, "%s.traced", rs_profile_get_string (self->original, thread->tid))
                                           : RS_EMPTY_STRING;
      name = rs_builder_intern_printf (self->builder, "%s (traced)",
                                       rs_profile_get_string (self->original, thread->name));
      twin = rs_builder_add_thread (self->builder, thread->process, tid, name);
      self->profile->threads[twin]->start_ns = thread->start_ns;
      self->profile->threads[twin]->end_ns = thread->end_ns;
      write_thread_with (self, twin, groups, thread);
    }
}

static gboolean
has_twins (const RsProfile *profile)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    if (needs_twin (profile->threads[i]))
      return TRUE;
  return FALSE;
}

static void
write_counters (RsGeckoWriter *self, const Group *groups, guint32 n_groups)
{
  rs_json_open (rs_json_key (self->out, "counters"), '[');
  for (const Group *group = groups; group < groups + n_groups; group++)
    for (guint i = 0; i < group->counters->len; i++)
      rs_gecko_write_counter (self, self->profile->counters[get_index (group->counters, i)], group->main);
  rs_json_close (self->out, ']');
}

static void
write_raw_process (RsGeckoWriter *self, const Group *groups, RsProcessIndex process)
{
  const Group *group = &groups[process];

  RS_GECKO_WRITE_COLUMN (self->out, "threads", group->threads->len,
                         write_thread (self, get_index (group->threads, row), groups));
  write_counters (self, group, 1);
  write_pauses (self, group->gaps);
  rs_gecko_write_overhead (self, group->main);
}

static void
open_raw_child (RsGeckoWriter *self)
{
  rs_json_open (self->out, '{');
  rs_gecko_write_child_meta (self);
  rs_json_write_raw (rs_json_key (self->out, "libs"), "[]");
  rs_json_write_raw (rs_json_key (self->out, "processes"), "[]");
}

static void
write_raw_processes (RsGeckoWriter *self, const Group *groups)
{
  RsJsonWriter *out = self->out;

  write_raw_process (self, groups, self->profile->threads[0]->process);
  rs_json_open (rs_json_key (out, "processes"), '[');
  for (RsThreadIndex i = 1; i < self->profile->n_threads; i++)
    {
      RsProcessIndex process = self->profile->threads[i]->process;

      if (get_index (groups[process].threads, 0) != i)
        continue;
      open_raw_child (self);
      write_raw_process (self, groups, process);
      rs_json_close (out, '}');
    }
  if (has_twins (self->original))
    {
      open_raw_child (self);
      write_pauses (self, NULL);
      rs_json_open (rs_json_key (out, "threads"), '[');
      write_twins (self, groups);
      rs_json_close (out, ']');
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

static void
write_processed_members (RsGeckoWriter *self, const Group *groups)
{
  RsJsonWriter *out = self->out;

  rs_json_open (rs_json_key (out, "threads"), '[');
  for (RsThreadIndex i = 0; i < self->profile->n_threads; i++)
    write_thread (self, i, groups);
  write_twins (self, groups);
  rs_json_close (out, ']');
  write_counters (self, groups, self->profile->n_processes);
  rs_json_open (rs_json_key (out, "profilerOverhead"), '[');
  for (RsProcessIndex i = 0; i < self->profile->n_processes; i++)
    if (groups[i].main != RS_NONE)
      rs_gecko_write_overhead (self, groups[i].main);
  rs_json_close (out, ']');
  rs_gecko_write_shared (self);
}

static void
write_profile (RsGeckoWriter *self, const Group *groups)
{
  const char *pages = rs_profile_get_property (self->original, "pages");
  RsJsonWriter *out = self->out;

  rs_json_open (out, '{');
  rs_gecko_write_meta (self);
  rs_gecko_write_libs (self);
  rs_json_write_raw (rs_json_key (out, "pages"), pages != NULL && *pages == '[' ? pages : "[]");
  if (self->processed)
    write_processed_members (self, groups);
  else
    write_raw_processes (self, groups);
  rs_json_close (out, '}');
  rs_json_writer_append (out, "\n", 1);
}

static gboolean
write_form (const RsProfile *profile, gboolean processed, GOutputStream *stream, const RsSaveOptions *options,
            GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (profile);
  g_autoptr (GArray) thread_order = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));
  g_autoptr (GHashTable) category_of_tier = g_hash_table_new (NULL, NULL);
  g_auto (RsJsonWriter) out;
  RsGeckoWriter self = {
    .out = &out,
    .processed = processed,
    .original = profile,
    .builder = builder,
    .profile = rs_builder_peek (builder),
    .stack_categories = rs_profile_get_stack_categories (profile),
    .range = rs_profile_get_range (profile),
    .shown_weight = options->follows_screen && rs_gecko_can_show_weight (profile, options->weight)
                        ? options->weight
                        : RS_WEIGHT_WALL,
    .thread_order = thread_order,
    .category_of_tier = category_of_tier,
  };
  Group *groups;

  rs_json_writer_init (&out, stream, options->cancellable);
  /* The Firefox Profiler refuses a profile without threads. */
  if (profile->n_threads == 0)
    rs_builder_add_thread (builder, profile->n_processes > 0 ? 0 : rs_builder_add_process (builder, 0, 0), 0,
                           0);
  groups = make_groups (self.profile);
  order_threads (&self, groups);
  rs_gecko_numberings_init (&self);
  rs_gecko_sample_amounts (&self);
  rs_gecko_prepare_samples (&self);
  rs_gecko_prepare_categories (&self);
  rs_gecko_prepare_types (&self);

  write_profile (&self, groups);

  rs_gecko_free_types (&self);
  rs_gecko_numberings_clear (&self);
  free_groups (groups, self.profile->n_processes);
  g_free (self.thread_place);
  g_free (self.subcategory_place);
  return rs_json_writer_finish (&out, error);
}

gboolean
rs_gecko_write_processed (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                          GError **error)
{
  return write_form (profile, TRUE, stream, options, error);
}

gboolean
rs_gecko_write_raw (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                    GError **error)
{
  return write_form (profile, FALSE, stream, options, error);
}
