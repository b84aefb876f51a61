#include "formats/perf/rs-perf-script.h"

#include <glib/gi18n-lib.h>
#include <locale.h>
#include <time.h>

#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "formats/perf/rs-perf-chain.h"
#include "formats/perf/rs-perf-events.h"
#include "formats/perf/rs-perf-line.h"

#define SNIFFED_LINES 20

struct RsPerfScript
{
  RsBuilder *builder;
  RsPerfChain *chain;
  GHashTable *threads;   /* The string of a tid, else of a name, to an RsThread. */
  GHashTable *processes; /* The string of a pid, to an RsProcessIndex. */
  RsPerfEvents *events;
  GError *error;
  gint64 captured_s; /* Since 1970, or 0. */
  gint64 latest_ns;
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
  self->events = rs_perf_events_new (builder);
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
  rs_perf_events_free (self->events);
  g_clear_error (&self->error);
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
  RsStackIndex stack;

  if (self->thread == NULL)
    return;
  stack = rs_perf_chain_take_stack (self->chain);
  if (stack == RS_NONE && self->details->len > 0 && self->event != RS_EMPTY_STRING)
    add_marker (self);
  else if (self->error == NULL)
    rs_perf_events_add_sample (self->events, self->thread, self->time_ns, stack, self->event, self->period,
                               &self->error);
  self->latest_ns = MAX (self->latest_ns, self->time_ns);
  self->thread = NULL;
  self->n_samples++;
}

static gboolean
check_events (RsPerfScript *self, GError **error)
{
  if (G_LIKELY (self->error == NULL))
    return TRUE;
  g_propagate_error (error, g_error_copy (self->error));
  return FALSE;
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

/* "# captured on : Sat Jan  2 03:59:23 2027" is when the file was last written, in local time. */
static void
read_date (RsPerfScript *self, RsText line)
{
  g_autofree char *text = g_strndup (line.data, line.length);
  const char *colon = strchr (text, ':');
  locale_t english = newlocale (LC_ALL_MASK, "C", NULL);
  struct tm date = { .tm_isdst = -1 };

  if (colon != NULL && strptime_l (colon, ": %a %b %d %T %Y", &date, english) != NULL)
    self->captured_s = mktime (&date);
  freelocale (english);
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

  if (rs_text_has_prefix (line, "# captured on"))
    read_date (self, line);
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
  if (rs_perf_chain_get_length (self->chain) > RS_MAX_IMPORTED_DEPTH)
    return rs_import_fail_too_deep (self->line_number, error);
  return check_events (self, error);
}

static void
add_warnings (RsPerfScript *self)
{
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

  if (!self->timed)
    profile->meta.flags |= RS_PROFILE_UNTIMED;
  if (self->captured_s > 0)
    profile->meta.start_time_ms = (double) self->captured_s * 1000 - (double) self->latest_ns / RS_NS_PER_MS;
  rs_perf_events_finish (self->events);
  add_warnings (self);
  return check_events (self, error);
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

/* Logs and tables have times and wide columns of numbers too. So a line tells only if it has two of perf's
 * own forms: an id and a time with an event, or an address with a symbol. */
static gboolean
is_telling_line (RsText line)
{
  RsPerfHeader header;
  RsPerfFrame frame;
  gint64 number;

  if (rs_perf_parse_timed_header (line, &header))
    return header.frame.length > 0
           || (header.tid.length > 0 && (header.event.length > 0 || header.details.length == 0));
  if (*line.data == '\t')
    return rs_perf_parse_frame (line, &frame) && frame.address.length > 0
           && rs_text_end (frame.address) - line.data == 17;
  rs_perf_parse_untimed_header (line, &header);
  if (header.frame.length == 0 || !rs_perf_parse_frame (header.frame, &frame)
      || frame.symbol.length + frame.object.length == 0)
    return FALSE;
  if (frame.object.length > 0 && strchr ("/[", *frame.object.data) != NULL)
    return TRUE;
  /* A column of decimal figures is no column of addresses, and only a signature has spaces. */
  return frame.address.length >= 6 && *frame.address.data != '0'
         && (header.tid.length > 0 || !rs_perf_parse_number (frame.address, &number))
         && (memchr (frame.symbol.data, ' ', frame.symbol.length) == NULL
             || memchr (frame.symbol.data, '(', frame.symbol.length) != NULL);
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
