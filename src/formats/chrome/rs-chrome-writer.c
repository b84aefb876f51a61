/* Spans become complete events, intervals asynchronous events, and samples a V8 profile for each thread: that
 * is the one form of samples that all of the format's viewers read. */
#include "formats/chrome/rs-chrome-writer.h"

#include "formats/chrome/rs-chrome-reader.h"
#include "formats/chrome/rs-v8-profile.h"
#include "formats/io/rs-json-writer.h"
#include "model/base/rs-sparse.h"
#include "model/markers/rs-flows.h"

/* Viewers want numbers for ids. Those made up here are above any that Linux gives out. */
#define FIRST_MADE_UP_ID 10000000
#define SAMPLES_PER_CHUNK 100000
#define JPEG_URL "data:image/jpeg;base64,"

enum
{
  ROOT_NODE = 1,
  IDLE_NODE,
  FIRST_STACK_NODE,
};

typedef struct
{
  const RsProfile *profile;
  RsJsonWriter out;
  gint64 *pids; /* Per process. */
  const RsFlows *flows;
  RsSchemaIndex flow_schemas[2], screenshot_schema;
  guint64 n_intervals;

  /* Of the thread being written. */
  RsThreadIndex thread;
  char ids[64];
  int ids_length;
  guint32 *nodes; /* Per stack: its node in the V8 profile, or 0. */
  GArray *node_stacks;
} Writer;

#define APPEND(self, literal) rs_json_writer_append (&(self)->out, literal, sizeof (literal) - 1)

/* ---- The parts of an event. Each begins with its comma. ---- */

static void
write_time (Writer *self, gint64 time_ns)
{
  self->out.needs_comma = FALSE;
  rs_json_write_scaled (&self->out, time_ns, 3);
}

static void
write_string (Writer *self, RsStringIndex string)
{
  self->out.needs_comma = FALSE;
  rs_json_write_interned (&self->out, self->profile, string);
}

/* One event a line, so that the usual text tools work on a trace. */
static void
begin_event (Writer *self, char phase, gint64 time_ns)
{
  char start[] = ",\n{\"ph\":\"?\"";

  start[sizeof start - 3] = phase;
  rs_json_writer_append (&self->out, start + !self->out.needs_comma,
                         sizeof start - 1 - !self->out.needs_comma);
  rs_json_writer_append (&self->out, self->ids, self->ids_length);
  write_time (self, time_ns);
}

static void
end_event (Writer *self)
{
  rs_json_close (&self->out, '}');
}

static void
write_name (Writer *self, RsStringIndex name, RsCategoryIndex category)
{
  APPEND (self, ",\"name\":");
  write_string (self, name);
  APPEND (self, ",\"cat\":");
  write_string (self, self->profile->categories.name[category]);
}

static void
write_args (Writer *self, guint32 first, guint32 n_fields)
{
  const RsFieldTable *fields = &self->profile->threads[self->thread]->fields;

  if (n_fields == 0)
    return;
  rs_json_open (rs_json_key (&self->out, "args"), '{');
  for (guint32 i = first; i < first + n_fields; i++)
    rs_json_write_value (rs_json_key (&self->out, rs_profile_get_string (self->profile, fields->key[i])),
                         self->profile, fields->kind[i], fields->value[i]);
  rs_json_close (&self->out, '}');
}

static void
set_ids (Writer *self, RsProcessIndex process, gint64 tid)
{
  self->ids_length = g_snprintf (
      self->ids, sizeof self->ids,
      ",\"pid\":%" G_GINT64_FORMAT ",\"tid\":%" G_GINT64_FORMAT ",\"ts\":", self->pids[process], tid);
}

static void
write_metadata (Writer *self, const char *kind, RsStringIndex name)
{
  begin_event (self, 'M', 0);
  rs_json_writer_printf (&self->out, ",\"cat\":\"__metadata\",\"name\":\"%s\",\"args\":{\"name\":", kind);
  write_string (self, name);
  APPEND (self, "}");
  end_event (self);
}

/* ---- Spans, markers and counters ---- */

static void
write_level (Writer *self, const RsSpanLevel *level)
{
  const RsProfile *profile = self->profile;
  const RsCategoryIndex *categories = rs_profile_get_stack_categories (profile);
  const RsSpanNoteTable *notes = &level->notes;
  guint32 note = 0;

  for (guint32 i = 0; i < level->spans.rows.length && !rs_json_writer_failed (&self->out); i++)
    {
      RsStackIndex stack = level->spans.stack[i];

      begin_event (self, 'X', level->spans.start_ns[i]);
      APPEND (self, ",\"dur\":");
      write_time (self, rs_span_level_get_end (level, i) - level->spans.start_ns[i]);
      write_name (self, profile->funcs.name[rs_profile_get_stack_func (profile, stack)], categories[stack]);
      if (note < notes->rows.length && notes->span[note] == i)
        {
          write_args (self, notes->first_field[note], notes->n_fields[note]);
          note++;
        }
      end_event (self);
    }
}

/* Returns whether the marker is a step of any flow. A flow is named by its first and last steps. */
static gboolean
write_flow_steps (Writer *self, guint32 row)
{
  const RsMarkerTable *markers = &self->profile->threads[self->thread]->markers;
  g_autoptr (GArray) flows = rs_flows_find (self->flows, (RsMarkerRef){ self->thread, row });

  for (guint i = 0; i < flows->len; i++)
    {
      const RsFlow *flow = &g_array_index (flows, RsFlow, i);
      RsMarkerRef first = flow->steps[0], last = flow->steps[flow->n_steps - 1];
      const RsMarkerTable *first_markers = &self->profile->threads[first.thread]->markers;

      begin_event (self,
                   flow->position == 0                  ? 's'
                   : flow->position + 1 < flow->n_steps ? 't'
                                                        : 'f',
                   markers->start_ns[row]);
      write_name (self, first_markers->name[first.row], first_markers->category[first.row]);
      rs_json_writer_printf (&self->out, ",\"bp\":\"e\",\"id\":\"%u.%u-%u.%u\"", first.thread, first.row,
                             last.thread, last.row);
      end_event (self);
    }
  return flows->len > 0;
}

static gboolean
write_screenshot (Writer *self, guint32 row, gint64 time_ns)
{
  const char *url = rs_marker_get_string (self->profile, (RsMarkerRef){ self->thread, row }, "url");

  if (url == NULL || !g_str_has_prefix (url, JPEG_URL))
    return FALSE;
  begin_event (self, 'O', time_ns);
  APPEND (self,
          ",\"name\":\"Screenshot\",\"cat\":\"disabled-by-default-devtools.screenshot\",\"id\":\"0x1\"");
  rs_json_open (rs_json_key (&self->out, "args"), '{');
  rs_json_write_string (rs_json_key (&self->out, "snapshot"), url + strlen (JPEG_URL));
  rs_json_close (&self->out, '}');
  end_event (self);
  return TRUE;
}

static void
write_marker_event (Writer *self, const RsMarker *marker, char phase, gboolean with_args)
{
  begin_event (self, phase, phase == 'e' ? marker->end_ns : marker->start_ns);
  write_name (self, marker->name, marker->category);
  if (phase == 'i')
    APPEND (self, ",\"s\":\"t\"");
  else
    rs_json_write_uint (rs_json_key (&self->out, "id"), self->n_intervals);
  if (with_args)
    write_args (self, marker->first_field, marker->n_fields);
  end_event (self);
}

static void
write_marker (Writer *self, guint32 row, const guint8 *schema_has_flows)
{
  RsMarker marker = rs_thread_get_marker (self->profile->threads[self->thread], row);

  if (marker.schema != RS_NONE)
    {
      gboolean is_only_a_step =
          marker.schema == self->flow_schemas[0] || marker.schema == self->flow_schemas[1];

      if (schema_has_flows[marker.schema] && write_flow_steps (self, row) && is_only_a_step)
        return;
      if (marker.schema == self->screenshot_schema && write_screenshot (self, row, marker.start_ns))
        return;
    }
  if (marker.phase == RS_MARKER_INSTANT)
    {
      write_marker_event (self, &marker, 'i', TRUE);
      return;
    }
  self->n_intervals++;
  if (marker.phase != RS_MARKER_UNSTARTED)
    write_marker_event (self, &marker, 'b', TRUE);
  if (marker.phase != RS_MARKER_UNENDED)
    write_marker_event (self, &marker, 'e', marker.phase == RS_MARKER_UNSTARTED);
}

static void
write_counter (Writer *self, const RsCounter *counter, gint64 tid)
{
  const RsCounterSampleTable *samples = &counter->samples;
  double value = 0;

  set_ids (self, counter->process, tid);
  for (guint32 i = 0; i < samples->rows.length && !rs_json_writer_failed (&self->out); i++)
    {
      value = (counter->flags & RS_COUNTER_ACCUMULATED ? value : 0) + samples->delta[i];
      begin_event (self, 'C', samples->time_ns[i]);
      APPEND (self, ",\"name\":");
      write_string (self, counter->name);
      APPEND (self, ",\"args\":{\"value\":");
      self->out.needs_comma = FALSE;
      rs_json_write_double (&self->out, value);
      APPEND (self, "}");
      end_event (self);
    }
}

/* ---- Samples ---- */

static void
write_node (Writer *self, RsStackIndex stack)
{
  const RsProfile *profile = self->profile;
  RsFuncIndex func = rs_profile_get_stack_func (profile, stack);
  RsStackIndex prefix = profile->stacks.prefix[stack];
  RsJsonWriter *out = &self->out;

  rs_json_open (out, '{');
  rs_json_write_uint (rs_json_key (out, "id"), self->nodes[stack]);
  rs_json_write_uint (rs_json_key (out, "parent"), prefix != RS_NONE ? self->nodes[prefix] : ROOT_NODE);
  rs_json_open (rs_json_key (out, "callFrame"), '{');
  rs_json_write_interned (rs_json_key (out, "functionName"), profile, profile->funcs.name[func]);
  rs_json_write_uint (rs_json_key (out, "scriptId"), profile->funcs.file[func]);
  rs_json_write_interned (rs_json_key (out, "url"), profile, profile->funcs.file[func]);
  rs_json_write_int (rs_json_key (out, "lineNumber"), (gint64) profile->funcs.line[func] - 1);
  rs_json_write_int (rs_json_key (out, "columnNumber"), (gint64) profile->funcs.column[func] - 1);
  rs_json_close (out, '}');
  rs_json_close (out, '}');
}

/* Writes the nodes that @stack needs and that the thread's profile does not have yet, callers first. */
static void
write_new_nodes (Writer *self, RsStackIndex stack)
{
  GArray *stacks = self->node_stacks;
  guint first = stacks->len;

  for (; stack != RS_NONE && self->nodes[stack] == 0; stack = self->profile->stacks.prefix[stack])
    g_array_append_val (stacks, stack);
  for (guint i = stacks->len; i-- > first;)
    {
      stack = g_array_index (stacks, RsStackIndex, i);
      self->nodes[stack] = FIRST_STACK_NODE + first + (stacks->len - 1 - i);
      write_node (self, stack);
    }
}

/* A V8 sample lasts until the next. So an idle sample is inserted where a gap in the thread's samples begins.
 */
static gboolean
is_before_gap (const Writer *self, const RsSampleTable *samples, guint32 row)
{
  return row + 1 < samples->rows.length
         && samples->time_ns[row + 1] - samples->time_ns[row] - samples->wall_ns[row]
                > MIN (self->profile->meta.interval_ns, samples->wall_ns[row]) / 2;
}

static void
begin_profile_event (Writer *self, const char *name, gint64 time_ns)
{
  begin_event (self, 'P', time_ns);
  rs_json_writer_printf (&self->out,
                         ",\"name\":\"%s\",\"cat\":\"disabled-by-default-v8.cpu_profiler\",\"id\":\"0x%x\","
                         "\"args\":{\"data\":{",
                         name, self->thread + 1);
  self->out.needs_comma = FALSE;
}

static void
write_sample_nodes (Writer *self, const RsSampleTable *samples, guint32 first, guint32 end)
{
  RsJsonWriter *out = &self->out;

  rs_json_open (rs_json_key (out, "cpuProfile"), '{');
  rs_json_open (rs_json_key (out, "nodes"), '[');
  if (first == 0)
    rs_json_write_raw (out,
                       "{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\",\"scriptId\":0}},"
                       "{\"id\":2,\"parent\":1,\"callFrame\":{\"functionName\":\"(idle)\",\"scriptId\":0}}");
  for (guint32 i = first; i < end; i++)
    write_new_nodes (self, samples->stack[i]);
  rs_json_close (out, ']');

  rs_json_open (rs_json_key (out, "samples"), '[');
  for (guint32 i = first; i < end; i++)
    {
      rs_json_write_uint (out, samples->stack[i] != RS_NONE ? self->nodes[samples->stack[i]] : IDLE_NODE);
      if (is_before_gap (self, samples, i))
        rs_json_write_uint (out, IDLE_NODE);
    }
  rs_json_close (out, ']');
  rs_json_close (out, '}');
}

static gboolean
needs_counts (const Writer *self, const RsSampleTable *samples)
{
  for (guint32 i = 0; i < samples->rows.length; i++)
    if (samples->count[i] != 1 || is_before_gap (self, samples, i))
      return TRUE;
  return FALSE;
}

static void
write_counts (Writer *self, const RsSampleTable *samples, guint32 first, guint32 end)
{
  rs_json_open (rs_json_key (&self->out, RS_V8_COUNTS_KEY), '[');
  for (guint32 i = first; i < end; i++)
    {
      rs_json_write_uint (&self->out, samples->count[i]);
      if (is_before_gap (self, samples, i))
        rs_json_write_uint (&self->out, 0);
    }
  rs_json_close (&self->out, ']');
}

/* A sample's length is all that the format keeps, so it is no CPU time in a thread that waited. */
static guint32
find_lacking_times (const RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  gboolean waited =
      thread->flags & RS_THREAD_HAS_CPU
      && memcmp (samples->cpu_ns, samples->wall_ns, samples->rows.length * sizeof (gint64)) != 0;

  return (thread->flags & (RS_THREAD_LACKS_CPU | RS_THREAD_LACKS_WALL)) | (waited ? RS_THREAD_LACKS_CPU : 0);
}

static void
write_chunk (Writer *self, const RsSampleTable *samples, guint32 first, guint32 end, gint64 *previous_ns,
             gboolean with_counts)
{
  RsJsonWriter *out = &self->out;

  begin_profile_event (self, "ProfileChunk", samples->time_ns[end - 1]);
  write_sample_nodes (self, samples, first, end);
  if (with_counts)
    write_counts (self, samples, first, end);
  rs_json_open (rs_json_key (out, "timeDeltas"), '[');
  for (guint32 i = first; i < end; i++)
    {
      rs_json_write_scaled (out, samples->time_ns[i] - *previous_ns, 3);
      *previous_ns = samples->time_ns[i];
      if (is_before_gap (self, samples, i))
        {
          rs_json_write_scaled (out, samples->wall_ns[i], 3);
          *previous_ns += samples->wall_ns[i];
        }
    }
  rs_json_close (out, ']');
  if (end == samples->rows.length)
    rs_json_write_scaled (rs_json_key (out, "endTime"), *previous_ns + samples->wall_ns[end - 1], 3);
  APPEND (self, "}}");
  end_event (self);
}

static void
write_samples (Writer *self, const RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  gboolean with_counts = needs_counts (self, samples);
  gint64 previous_ns = samples->time_ns[0];

  begin_profile_event (self, "Profile", previous_ns);
  rs_json_write_scaled (rs_json_key (&self->out, "startTime"), previous_ns, 3);
  rs_json_write_uint (rs_json_key (&self->out, RS_V8_LACKS_KEY), find_lacking_times (thread));
  APPEND (self, "}}");
  end_event (self);
  for (guint32 i = 0; i < samples->rows.length && !rs_json_writer_failed (&self->out); i += SAMPLES_PER_CHUNK)
    write_chunk (self, samples, i, MIN (samples->rows.length, i + SAMPLES_PER_CHUNK), &previous_ns,
                 with_counts);

  for (guint i = 0; i < self->node_stacks->len; i++)
    self->nodes[g_array_index (self->node_stacks, RsStackIndex, i)] = 0;
  g_array_set_size (self->node_stacks, 0);
}

/* ---- The file ---- */

/* @id if it is a number that @taken does not have yet, else one made from @index. */
static gint64
choose_id (const RsProfile *profile, RsStringIndex id, guint32 index, gint64 scope, GHashTable *taken)
{
  gint64 number;

  if (g_ascii_string_to_signed (rs_profile_get_string (profile, id), 10, 0, G_MAXINT32, &number, NULL)
      && g_hash_table_add (taken, g_strdup_printf ("%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, scope, number)))
    return number;
  return FIRST_MADE_UP_ID + (gint64) index;
}

static guint8 *
find_schemas_with_flows (const RsProfile *profile)
{
  const RsSchemaFieldTable *fields = &profile->schema_fields;
  guint8 *has_flows = g_new0 (guint8, profile->schemas.rows.length);
  RsSchemaIndex ipc = rs_profile_find_schema (profile, RS_IPC_TYPE);

  for (guint32 i = 0; i < fields->rows.length; i++)
    if (fields->format[i] == RS_FIELD_FORMAT_FLOW_ID
        || fields->format[i] == RS_FIELD_FORMAT_TERMINATING_FLOW_ID)
      has_flows[fields->schema[i]] = TRUE;
  if (ipc != RS_NONE)
    has_flows[ipc] = TRUE;
  return has_flows;
}

static void
write_thread (Writer *self, const guint8 *schema_has_flows)
{
  const RsThread *thread = self->profile->threads[self->thread];

  write_metadata (self, "thread_name", thread->name);
  for (guint32 depth = 0; depth < thread->n_levels; depth++)
    write_level (self, &thread->levels[depth]);
  for (guint32 row = 0; row < thread->markers.rows.length && !rs_json_writer_failed (&self->out); row++)
    write_marker (self, row, schema_has_flows);
  if (thread->samples.rows.length > 0)
    write_samples (self, thread);
}

static void
write_events (Writer *self)
{
  const RsProfile *profile = self->profile;
  g_autoptr (GHashTable) taken_ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree guint8 *schema_has_flows = find_schemas_with_flows (profile);
  /* A counter's events name a thread too: one that the process has anyway. */
  g_autofree gint64 *counter_tids = g_new (gint64, profile->n_processes);

  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    {
      counter_tids[i] = self->pids[i] = choose_id (profile, profile->processes[i]->pid, i, -1, taken_ids);
      set_ids (self, i, 0);
      write_metadata (self, "process_name", profile->processes[i]->name);
    }
  for (self->thread = 0; self->thread < profile->n_threads; self->thread++)
    {
      const RsThread *thread = profile->threads[self->thread];

      counter_tids[thread->process] =
          choose_id (profile, thread->tid, self->thread, thread->process, taken_ids);
      set_ids (self, thread->process, counter_tids[thread->process]);
      write_thread (self, schema_has_flows);
    }
  for (guint32 i = 0; i < profile->n_counters; i++)
    write_counter (self, profile->counters[i], counter_tids[profile->counters[i]->process]);
}

gboolean
rs_chrome_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                 GError **error)
{
  g_autofree gint64 *pids = g_new (gint64, profile->n_processes);
  g_autoptr (GArray) node_stacks = g_array_new (FALSE, FALSE, sizeof (RsStackIndex));
  Writer self = {
    .profile = profile,
    .pids = pids,
    .flows = rs_profile_get_flows (profile),
    .flow_schemas = { rs_profile_find_schema (profile, RS_CHROME_FLOW_TYPE),
                      rs_profile_find_schema (profile, RS_CHROME_FLOW_END_TYPE) },
    .screenshot_schema = rs_profile_find_schema (profile, RS_SCREENSHOT_TYPE),
    .nodes = rs_sparse_new (guint32, profile->stacks.rows.length),
    .node_stacks = node_stacks,
  };
  gboolean ok;

  rs_json_writer_init (&self.out, stream, options->cancellable);
  APPEND (&self, "{\"traceEvents\":[");
  write_events (&self);
  APPEND (&self, "\n]}\n");
  ok = rs_json_writer_finish (&self.out, error);
  rs_json_writer_clear (&self.out);
  rs_sparse_free (self.nodes);
  return ok;
}
