#include "formats/perf/rs-perf-script.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "formats/perf/rs-perf-chain.h"
#include "formats/perf/rs-perf-line.h"

#define SNIFFED_LINES 20
/* So that the sum of a thread's periods cannot overflow. */
#define MAX_PERIOD_NS RS_NS_PER_S

/* What an event's samples say about time. Of several events, the first of the best kind is believed. */
typedef enum
{
  TIMING_NONE,    /* Page faults, tracepoints. */
  TIMING_REGULAR, /* Cycles: they come evenly while a thread runs. */
  TIMING_CLOCK,   /* The period is in nanoseconds. */
} Timing;

struct RsPerfScript
{
  RsBuilder *builder;
  RsPerfChain *chain;
  GHashTable *threads;   /* The string of a tid, else of a name, to an RsThread. */
  GHashTable *processes; /* The string of a pid, to an RsProcessIndex. */
  GHashTable *events;    /* The strings of those that have samples. */
  RsStringIndex timing_event;
  Timing timing;
  gint64 period_ns;
  guint64 n_samples;
  gboolean timed;
  guint line_number, first_bad_line, n_bad_lines;

  /* The sample being read, if thread is not NULL. */
  RsThread *thread;
  gint64 time_ns, period;
  RsStringIndex event;
  GString *details;
  gboolean has_own_frame; /* The header had a frame, so no call chain need follow. */
};

RsPerfScript *
rs_perf_script_new (RsBuilder *builder)
{
  RsPerfScript *self = g_new0 (RsPerfScript, 1);

  self->builder = builder;
  self->chain = rs_perf_chain_new (builder);
  self->threads = g_hash_table_new (NULL, NULL);
  self->processes = g_hash_table_new (NULL, NULL);
  self->events = g_hash_table_new (NULL, NULL);
  self->details = g_string_new (NULL);
  rs_import_set_source (builder, "perf");
  return self;
}

void
rs_perf_script_free (RsPerfScript *self)
{
  rs_perf_chain_free (self->chain);
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->processes);
  g_hash_table_unref (self->events);
  g_string_free (self->details, TRUE);
  g_free (self);
}

static RsStringIndex
intern (RsPerfScript *self, RsText text)
{
  return text.length > 0 ? rs_builder_intern_string (self->builder, text.data, text.length) : RS_EMPTY_STRING;
}

/* A thread goes by the last name that it had, which is the one after exec. */
static RsThread *
find_thread (RsPerfScript *self, const RsPerfHeader *header)
{
  RsStringIndex name = intern (self, header->comm);
  RsStringIndex tid = intern (self, header->tid);
  gpointer key = GUINT_TO_POINTER (tid != RS_EMPTY_STRING ? tid : name);
  RsThread *thread = g_hash_table_lookup (self->threads, key);

  if (thread == NULL)
    {
      RsStringIndex pid = intern (self, header->pid);
      RsProcessIndex process = rs_import_find_process (self->builder, self->processes, pid);

      if (pid != RS_EMPTY_STRING
          && rs_builder_peek (self->builder)->processes[process]->name == RS_EMPTY_STRING)
        rs_builder_peek (self->builder)->processes[process]->name = name;
      thread =
          rs_builder_get_thread (self->builder, rs_builder_add_thread (self->builder, process, tid, name));
      thread->flags |= pid == tid && pid != RS_EMPTY_STRING ? RS_THREAD_MAIN : 0;
      g_hash_table_insert (self->threads, key, thread);
    }
  thread->name = name;
  if (thread->flags & RS_THREAD_MAIN)
    rs_builder_peek (self->builder)->processes[thread->process]->name = name;
  return thread;
}

static Timing
classify_event (const char *event)
{
  if (g_str_has_prefix (event, "cpu-clock") || g_str_has_prefix (event, "task-clock"))
    return TIMING_CLOCK;
  return *event == '\0' || (strstr (event, "cycles") != NULL && strstr (event, "stalled") == NULL)
             ? TIMING_REGULAR
             : TIMING_NONE;
}

static void
forget_times (RsProfile *profile)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      RsSampleTable *samples = &profile->threads[i]->samples;

      for (guint32 row = 0; row < samples->rows.length; row++)
        samples->wall_ns[row] = samples->cpu_ns[row] = 0;
    }
}

/* Whether the sample being read stands for time. Every sample does if no event measures time. A hybrid
 * processor has a cycles event for each kind of core, and the samples of all of those do. */
static gboolean
is_timing_sample (RsPerfScript *self)
{
  RsProfile *profile = rs_builder_peek (self->builder);
  const char *name;
  Timing timing;

  if (self->timing != TIMING_NONE && self->event == self->timing_event)
    return TRUE;
  name = rs_profile_get_string (profile, self->event);
  timing = classify_event (name);
  g_hash_table_add (self->events, GUINT_TO_POINTER (self->event));
  if (self->timing == TIMING_NONE && timing == TIMING_NONE)
    return TRUE;
  if (timing <= self->timing)
    return timing == TIMING_REGULAR && self->timing == timing && g_str_has_prefix (name, "cpu_");
  forget_times (profile);
  self->timing = timing;
  self->timing_event = self->event;
  return TRUE;
}

/* An event with no stack, such as a tracepoint recorded without call chains. */
static void
add_marker (RsPerfScript *self)
{
  RsSchemaField field = { .key = rs_builder_intern_string (self->builder, "details", -1),
                          .label = rs_builder_intern_string (self->builder, "Details", -1),
                          .flags = RS_SCHEMA_FIELD_SEARCHABLE };
  RsSchema schema = { .name = rs_builder_intern_string (self->builder, "PerfEvent", -1),
                      .table_label = rs_builder_intern_string (self->builder, "{marker.data.details}", -1),
                      .display = RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE,
                      .declared = TRUE };
  RsMarker marker = RS_MARKER_INIT (self->event);
  RsValue details = { .string = intern (self, (RsText){ self->details->str, self->details->len }) };

  marker.start_ns = marker.end_ns = self->time_ns;
  marker.schema = rs_builder_intern_schema (self->builder, &schema, &field, 1);
  marker.first_field = self->thread->fields.rows.length;
  marker.n_fields = 1;
  rs_thread_add_field (self->thread, field.key, RS_VALUE_STRING, details);
  rs_thread_add_marker (self->thread, &marker);
}

static void
end_sample (RsPerfScript *self)
{
  RsSample sample = { .time_ns = self->time_ns, .weight = 1, .count = 1 };

  if (self->thread == NULL)
    return;
  sample.stack = rs_perf_chain_take_stack (self->chain);
  if (sample.stack == RS_NONE && self->details->len > 0 && self->event != RS_EMPTY_STRING)
    add_marker (self);
  else
    {
      if (is_timing_sample (self))
        sample.wall_ns = RS_UNKNOWN_LENGTH;
      if (sample.wall_ns != 0 && self->timing == TIMING_CLOCK && self->period > 0)
        sample.wall_ns = sample.cpu_ns = self->period_ns = MIN (self->period, MAX_PERIOD_NS);
      rs_thread_add_sample (self->thread, &sample);
    }
  self->thread = NULL;
  self->n_samples++;
}

/* Side-band records, which the --show options print. */
static void
read_record (RsPerfScript *self, const RsPerfHeader *header)
{
  RsText details = header->details;
  gint64 n_lost;

  if (rs_text_is (header->event, "PERF_RECORD_LOST")
      && rs_perf_parse_number (rs_text_take_last_word (&details), &n_lost))
    rs_builder_peek (self->builder)->meta.lost_records += n_lost;
}

static void
begin_sample (RsPerfScript *self, const RsPerfHeader *header)
{
  end_sample (self);
  if (rs_text_has_prefix (header->event, "PERF_RECORD_"))
    {
      read_record (self, header);
      return;
    }
  self->thread = find_thread (self, header);
  self->timed |= header->time_ns != RS_NO_TIME;
  self->time_ns = header->time_ns != RS_NO_TIME ? header->time_ns : (gint64) self->n_samples * RS_NS_PER_MS;
  self->period = header->period;
  self->event = intern (self, header->event);
  g_string_truncate (self->details, 0);
  if (header->details.length > 0)
    g_string_append_len (self->details, header->details.data, header->details.length);
  self->has_own_frame = header->frame.length > 0 && rs_perf_chain_add_frame (self->chain, header->frame);
}

static void
read_comment (RsPerfScript *self, RsText line)
{
  static const struct
  {
    const char *prefix, *property;
  } facts[] = {
    { "# os release : ", "meta.oscpu" },
    { "# arch : ", "meta.abi" },
    { "# cpudesc : ", "meta.CPUName" },
    { "# cmdline : ", "meta.arguments" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (facts); i++)
    if (rs_text_has_prefix (line, facts[i].prefix))
      rs_import_set_text_property (
          self->builder, facts[i].property,
          rs_text_between (line.data + strlen (facts[i].prefix), rs_text_end (line)));
}

static void
read_chain_line (RsPerfScript *self, RsText line)
{
  if (self->thread == NULL)
    begin_sample (self, &(RsPerfHeader){ .time_ns = RS_NO_TIME });
  /* What looked like a frame in the header was the address of the data. */
  if (self->has_own_frame)
    rs_perf_chain_clear (self->chain);
  self->has_own_frame = FALSE;
  rs_perf_chain_add_frame (self->chain, line);
}

/* Source code and registers. */
static gboolean
is_annotation (RsText line)
{
  return *line.data == '|' || rs_text_has_prefix (rs_text_trim (line), "ABI:");
}

static gboolean
read_other_line (RsPerfScript *self, RsText line)
{
  RsPerfHeader header;

  if (rs_perf_chain_add_source (self->chain, line) || is_annotation (line))
    return TRUE;
  /* simpleperf indents frames with spaces, and so does text that was pasted. */
  if (*line.data == ' ' && self->thread != NULL && !self->has_own_frame
      && rs_perf_chain_add_frame (self->chain, line))
    return TRUE;
  if (self->timed)
    return rs_text_has_prefix (line, "PERF_RECORD_");
  rs_perf_parse_untimed_header (line, &header);
  begin_sample (self, &header);
  return TRUE;
}

gboolean
rs_perf_script_add_line (RsPerfScript *self, RsText line, GError **error)
{
  RsPerfHeader header;

  if (G_UNLIKELY (self->n_samples == 0 && rs_text_has_prefix (line, "CPU   THREAD ")))
    {
      g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN,
                           _ ("It holds the totals of “perf stat”, and no samples"));
      return FALSE;
    }
  self->line_number++;
  if (line.length == 0)
    end_sample (self);
  else if (*line.data == '\t')
    read_chain_line (self, line);
  else if (rs_text_has_prefix (line, "# ") || rs_text_is (line, "#"))
    read_comment (self, line);
  else if (rs_perf_parse_timed_header (line, &header))
    begin_sample (self, &header);
  else if (!read_other_line (self, line) && self->n_bad_lines++ == 0)
    self->first_bad_line = self->line_number;
  return rs_perf_chain_get_length (self->chain) <= RS_MAX_IMPORTED_DEPTH
         || rs_import_fail_too_deep (self->line_number, error);
}

static void
add_warnings (RsPerfScript *self)
{
  const RsProfile *profile = rs_builder_peek (self->builder);
  guint n_events = g_hash_table_size (self->events);
  g_autofree char *timing_event = g_strdup (rs_profile_get_string (profile, self->timing_event));

  if (n_events > 1 && self->timing != TIMING_NONE)
    rs_builder_add_warning (
        self->builder,
        N_ ("The samples are of %u different events. Sample counts add them up; times come "
            "from %s."),
        n_events, timing_event);
  else if (n_events > 1)
    rs_builder_add_warning (self->builder, N_ ("The samples are of %u different events, which are added up."),
                            n_events);
  if (self->n_bad_lines > 0)
    rs_builder_add_plural_warning (self->builder,
                                   "%u line is not part of a sample, and was left out: line %u.",
                                   "%u lines are not part of a sample, and were left out. The first is "
                                   "line %u.",
                                   self->n_bad_lines, self->n_bad_lines, self->first_bad_line);
}

gboolean
rs_perf_script_finish (RsPerfScript *self, GError **error)
{
  RsProfile *profile = rs_builder_peek (self->builder);

  end_sample (self);
  if (self->n_samples == 0)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT, _ ("perf recorded no samples"));
      return FALSE;
    }

  /* Counts of page faults or of system calls must not pass for time. */
  if (!self->timed || (self->timing == TIMING_NONE && g_hash_table_size (self->events) > 0))
    profile->meta.flags |= RS_PROFILE_UNTIMED;
  rs_import_settle_samples (profile, self->period_ns);
  add_warnings (self);
  return TRUE;
}

gboolean
rs_perf_script_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (RsPerfScript) self = rs_perf_script_new (builder);
  RsText rest = { input->data, input->size };
  RsText line;
  gsize next_poll = 0;

  while (rs_text_take_line (&rest, &line))
    if (!rs_input_poll_at (input, line.data, &next_poll, error)
        || !rs_perf_script_add_line (self, line, error))
      return FALSE;
  return rs_perf_script_finish (self, error);
}

static gboolean
is_telling_line (RsText line)
{
  RsPerfHeader header;
  RsPerfFrame frame;

  if (rs_perf_parse_timed_header (line, &header))
    return header.tid.length > 0 || header.frame.length > 0;
  if (*line.data == '\t')
    return rs_perf_parse_frame (line, &frame) && frame.address.length > 0
           && rs_text_end (frame.address) - line.data == 17;
  rs_perf_parse_untimed_header (line, &header);
  return header.frame.length > 0 && rs_perf_parse_frame (header.frame, &frame)
         && frame.symbol.length + frame.object.length > 0;
}

gboolean
rs_perf_script_sniff (const char *data, gsize size)
{
  RsText rest = { data, size };
  RsText line;

  for (guint n_lines = 0; n_lines < SNIFFED_LINES && rs_text_take_line (&rest, &line);)
    {
      if (rs_text_has_prefix (line, "# captured on") && n_lines == 0)
        return TRUE;
      if (line.length == 0 || *line.data == '#')
        continue;
      if (!rs_text_is_one_line (line))
        return FALSE;
      if (is_telling_line (line))
        return TRUE;
      n_lines++;
    }
  return FALSE;
}
