#include "model/analysis/rs-copy-events.h"

#include "model/analysis/rs-sharing.h"
#include "model/markers/rs-marker.h"
#include "model/markers/rs-tasks.h"

typedef struct
{
  RsCopier *copier;
  const RsCopyTimes *times;
  const RsThread *source;
  RsThread *thread;
} Copy;

static inline gint64
shift (const RsCopyTimes *times, gint64 time_ns)
{
  return CLAMP (time_ns + times->shift_ns, -RS_MAX_TIME, RS_MAX_TIME);
}

gint64
rs_copy_time (const RsCopyTimes *times, gint64 time_ns)
{
  return time_ns == RS_NO_TIME ? time_ns
                               : shift (times, CLAMP (time_ns, times->range.start_ns, times->range.end_ns));
}

static inline gboolean
is_in_range (RsRange range, gint64 start_ns, gint64 end_ns)
{
  return start_ns < range.end_ns && (end_ns > range.start_ns || start_ns >= range.start_ns);
}

/* A sample that began before the range brings its time, but not its weight. */
static void
copy_samples (const Copy *copy)
{
  const RsSampleTable *samples = &copy->source->samples;
  RsRange range = copy->times->range;
  guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, range.end_ns);
  guint32 first = rs_times_lower_bound (samples->time_ns, end, range.start_ns);

  if (first > 0 && samples->time_ns[first - 1] + samples->wall_ns[first - 1] > range.start_ns)
    first--;
  if (first < end)
    rs_table_reserve (&copy->thread->samples.rows, &rs_sample_layout, end - first);
  for (guint32 i = first; i < end; i++)
    {
      gint64 start_ns = MAX (samples->time_ns[i], range.start_ns);
      RsSample sample = { shift (copy->times, start_ns),
                          rs_copy_stack (copy->copier, samples->stack[i]),
                          MIN (samples->time_ns[i] + samples->wall_ns[i], range.end_ns) - start_ns,
                          samples->cpu_ns[i],
                          start_ns == samples->time_ns[i] ? samples->weight[i] : 0,
                          samples->event_delay_ms[i],
                          samples->state[i],
                          samples->count[i] };

      if (sample.wall_ns < samples->wall_ns[i])
        sample.cpu_ns = (gint64) ((double) sample.cpu_ns * sample.wall_ns / samples->wall_ns[i] + 0.5);
      rs_thread_add_sample (copy->thread, &sample);
    }
}

static void
copy_allocations (const Copy *copy)
{
  const RsAllocationTable *table = &copy->source->allocations;
  guint32 end = rs_times_lower_bound (table->time_ns, table->rows.length, copy->times->range.end_ns);

  for (guint32 i = rs_times_lower_bound (table->time_ns, end, copy->times->range.start_ns); i < end; i++)
    {
      RsAllocation allocation = { .time_ns = shift (copy->times, table->time_ns[i]),
                                  .bytes = table->bytes[i],
                                  .address = table->address[i],
                                  .is_js = table->is_js[i],
                                  .count = table->count[i],
                                  .error = table->error[i],
                                  .is_remainder = table->count[i] == 0 };

      allocation.stack = rs_copy_stack (copy->copier, table->stack[i]);
      allocation.class_name = rs_copy_string (copy->copier, table->class_name[i]);
      rs_thread_add_allocation (copy->thread, &allocation);
    }
}

static void
copy_amounts (const Copy *copy)
{
  const RsAmountTable *table = &copy->source->amounts;
  guint32 end = rs_times_lower_bound (table->time_ns, table->rows.length, copy->times->range.end_ns);

  for (guint32 i = rs_times_lower_bound (table->time_ns, end, copy->times->range.start_ns); i < end; i++)
    {
      RsAmount amount = { shift (copy->times, table->time_ns[i]), .value = table->value[i],
                          .count = table->count[i] };

      amount.stack = rs_copy_stack (copy->copier, table->stack[i]);
      amount.weight = rs_copy_named_weight (copy->copier, table->weight[i]);
      rs_thread_add_amount (copy->thread, &amount);
    }
}

/* A wait that the range cuts keeps its waker, which held it up until then. */
void
rs_copy_thread_waits (RsCopier *copier, const RsCopyTimes *times, const RsThreadIndex *thread_copies,
                      const RsThread *source, RsThread *thread)
{
  const RsWaitTable *table = &source->waits;
  guint32 end = rs_times_lower_bound (table->start_ns, table->rows.length, times->range.end_ns);

  for (guint32 i = rs_times_lower_bound (table->end_ns, end, times->range.start_ns + 1); i < end; i++)
    {
      RsWaitRow wait = rs_thread_get_wait (source, i);
      gint64 woken_ns = rs_copy_time (times, wait.end_ns - wait.delay_ns);

      wait.flags |= wait.end_ns > times->range.end_ns ? RS_WAIT_UNENDED : 0;
      wait.start_ns = rs_copy_time (times, wait.start_ns);
      wait.end_ns = rs_copy_time (times, wait.end_ns);
      wait.delay_ns = wait.end_ns - woken_ns;
      wait.stack = rs_copy_stack (copier, wait.stack);
      wait.object = rs_copy_string (copier, wait.object);
      wait.waker = wait.waker != RS_NONE ? thread_copies[wait.waker] : RS_NONE;
      wait.waker_stack = wait.waker != RS_NONE ? rs_copy_stack (copier, wait.waker_stack) : RS_NONE;
      if (wait.waker == RS_NONE && wait.wake == RS_WAKE_THREAD)
        wait.wake = RS_WAKE_OUTSIDE;
      rs_thread_add_wait (thread, &wait);
    }
}

static void
copy_syscalls (const Copy *copy)
{
  const RsSyscallTable *table = &copy->source->syscalls;
  guint32 end = rs_times_lower_bound (table->time_ns, table->rows.length, copy->times->range.end_ns);

  for (guint32 i = rs_times_lower_bound (table->time_ns, end, copy->times->range.start_ns); i < end; i++)
    rs_thread_add_syscalls (copy->thread, shift (copy->times, table->time_ns[i]),
                            rs_copy_string (copy->copier, table->name[i]), table->count[i],
                            table->total_ns[i]);
}

/* ---- Payloads ---- */

typedef struct
{
  const char *type;
  const char *key;
  RsFieldFormat format;
} FieldMeaning;

static FieldMeaning
explain_field (const RsProfile *profile, RsSchemaIndex schema, RsStringIndex key)
{
  guint32 row = rs_profile_find_schema_field (profile, schema, key);

  return (FieldMeaning){ schema != RS_NONE ? rs_profile_get_string (profile, profile->schemas.name[schema])
                                           : "",
                         rs_profile_get_string (profile, key),
                         row != RS_NONE ? profile->schema_fields.format[row] : RS_N_FIELD_FORMATS };
}

/* Requests and messages have times that no schema describes. */
static gboolean
is_time (FieldMeaning field)
{
  if (g_str_equal (field.type, RS_NETWORK_TYPE) || g_str_equal (field.type, RS_IPC_TYPE))
    return g_str_has_suffix (field.key, "Start") || g_str_has_suffix (field.key, "End")
           || g_str_has_suffix (field.key, "Time");
  return field.format == RS_FIELD_FORMAT_TIME;
}

static void
copy_field (const Copy *copy, RsSchemaIndex schema, guint32 row)
{
  const RsFieldTable *fields = &copy->source->fields;
  RsCopier *copier = copy->copier;
  RsValueKind kind = fields->kind[row];
  RsValue value = fields->value[row];
  RsFieldFate fate = RS_FIELD_KEEP;
  gboolean gets_suffix = FALSE;

  if (copier->flags & RS_COPY_STRIP || copy->times->shift_ns != 0 || copier->task_suffix != 0)
    {
      FieldMeaning field = explain_field (copier->source, schema, fields->key[row]);

      gets_suffix = copier->task_suffix != 0 && kind == RS_VALUE_STRING && value.string != RS_EMPTY_STRING
                    && rs_is_task_id_field (field.type, field.key);
      if (copier->flags & RS_COPY_STRIP)
        fate = rs_sharing_judge_field (field.type, field.key, field.format, kind);
      if (copy->times->shift_ns != 0 && (kind == RS_VALUE_INTEGER || kind == RS_VALUE_REAL)
          && is_time (field))
        {
          value.real = rs_field_get_number (fields, row) + (double) copy->times->shift_ns / RS_NS_PER_MS;
          kind = RS_VALUE_REAL;
        }
    }

  if (fate == RS_FIELD_DROP)
    return;
  if (fate == RS_FIELD_EMPTY)
    value.string = RS_EMPTY_STRING;
  else if (fate == RS_FIELD_RENUMBER)
    value.string = rs_builder_intern_printf (copier->builder, "%x", (guint) value.string);
  else if (gets_suffix)
    value.string = rs_builder_intern_printf (
        copier->builder, "%s.%u", rs_profile_get_string (copier->source, value.string), copier->task_suffix);
  else if (rs_value_kind_has_string (kind))
    value.string = rs_copy_string (copier, value.string);
  /* Scrubbing may have taken a quote from JSON, which is then only text. */
  if (kind == RS_VALUE_JSON && copier->flags & RS_COPY_STRIP
      && !g_str_equal (rs_profile_get_string (rs_builder_peek (copier->builder), value.string),
                       rs_profile_get_string (copier->source, fields->value[row].string)))
    kind = RS_VALUE_STRING;
  rs_thread_add_field (copy->thread, rs_copy_string (copier, fields->key[row]), kind, value);
}

/* Changes the run of fields that *@first and *@length describe from the source's to the copy's. */
static void
copy_fields (const Copy *copy, RsSchemaIndex schema, guint32 *first, guint32 *length)
{
  guint32 copy_first = copy->thread->fields.rows.length;

  for (guint32 i = 0; i < *length; i++)
    copy_field (copy, schema, *first + i);
  *length = copy->thread->fields.rows.length - copy_first;
  *first = *length > 0 ? copy_first : 0;
}

static void
copy_markers (const Copy *copy)
{
  RsCopier *copier = copy->copier;
  const RsMarkerTable *markers = &copy->source->markers;
  RsSchemaIndex left_out =
      copier->flags & RS_COPY_STRIP ? rs_profile_find_schema (copier->source, RS_SCREENSHOT_TYPE) : RS_NONE;

  for (guint32 i = 0; i < markers->rows.length; i++)
    {
      RsMarker marker;

      if (!is_in_range (copy->times->range, markers->start_ns[i], markers->end_ns[i])
          || (left_out != RS_NONE && markers->schema[i] == left_out))
        continue;
      marker = rs_thread_get_marker (copy->source, i);
      copy_fields (copy, marker.schema, &marker.first_field, &marker.n_fields);
      marker.start_ns = marker.phase == RS_MARKER_UNSTARTED ? rs_copy_time (copy->times, marker.start_ns)
                                                            : shift (copy->times, marker.start_ns);
      marker.end_ns = marker.phase == RS_MARKER_UNENDED ? rs_copy_time (copy->times, marker.end_ns)
                                                        : shift (copy->times, marker.end_ns);
      marker.name = rs_copy_string (copier, marker.name);
      marker.category = rs_copy_category (copier, marker.category);
      marker.schema = rs_copy_schema (copier, marker.schema);
      marker.stack = rs_copy_stack (copier, marker.stack);
      rs_thread_add_marker (copy->thread, &marker);
    }
}

static void
copy_level (const Copy *copy, guint32 depth)
{
  const RsSpanLevel *source = &copy->source->levels[depth];
  const RsSpanNoteTable *notes = &source->notes;
  RsRange range = copy->times->range;
  guint32 end = rs_times_lower_bound (source->spans.start_ns, source->spans.rows.length, range.end_ns);
  guint32 note = 0;

  for (guint32 i = rs_span_level_find (source, range.start_ns); i < end; i++)
    {
      RsSpanLevel *level = rs_thread_ensure_level (copy->thread, depth);
      gint64 start_ns = source->spans.start_ns[i], end_ns = rs_span_level_get_end (source, i);
      guint flags =
          (start_ns < range.start_ns ? RS_SPAN_UNSTARTED : 0) | (end_ns > range.end_ns ? RS_SPAN_UNENDED : 0);
      guint32 first_field = 0, n_fields = 0;

      while (note < notes->rows.length && notes->span[note] < i)
        note++;
      if (note < notes->rows.length && notes->span[note] == i)
        {
          flags |= notes->flags[note];
          first_field = notes->first_field[note];
          n_fields = notes->n_fields[note];
          copy_fields (copy, RS_NONE, &first_field, &n_fields);
        }
      rs_span_level_add (level, rs_copy_time (copy->times, start_ns), rs_copy_time (copy->times, end_ns),
                         rs_copy_stack (copy->copier, source->spans.stack[i]));
      if (flags != 0 || n_fields > 0)
        rs_span_level_add_note (level, first_field, n_fields, flags);
    }
}

void
rs_copy_thread_events (RsCopier *copier, const RsCopyTimes *times, const RsThread *source, RsThread *thread)
{
  Copy copy = { copier, times, source, thread };

  copy_samples (&copy);
  copy_allocations (&copy);
  copy_amounts (&copy);
  copy_syscalls (&copy);
  copy_markers (&copy);
  for (guint32 depth = 0; depth < source->n_levels; depth++)
    copy_level (&copy, depth);
}

void
rs_copy_counter_samples (const RsCopyTimes *times, const RsCounter *source, RsCounter *counter)
{
  const RsCounterSampleTable *samples = &source->samples;
  guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, times->range.end_ns);
  guint32 first = rs_times_lower_bound (samples->time_ns, end, times->range.start_ns);

  /* A running sum starts from the level that it had reached. */
  if (first > 0 && source->flags & RS_COUNTER_ACCUMULATED)
    {
      double level = 0;

      for (guint32 i = 0; i < first; i++)
        level += samples->delta[i];
      rs_counter_add_sample (counter, shift (times, times->range.start_ns), level, 0);
    }
  for (guint32 i = first; i < end; i++)
    rs_counter_add_sample (counter, shift (times, samples->time_ns[i]), samples->delta[i],
                           samples->operations[i]);
}
