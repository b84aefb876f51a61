#include "model/rs-excerpt.h"

#include <math.h>
#include <string.h>

typedef struct
{
  RsBuilder *builder;
  const RsProfile *source;
  RsRowMap *map;
  RsRange range;
  gint64 shift_ns;
  RsProcessIndex *processes; /* The builder's for each of the source's, or RS_NONE. */
  RsThreadIndex *threads;
  guint8 *is_time_key; /* Per string: a schema says that fields with this key hold a time. */
} Copy;

static RsStringIndex
map_string (Copy *self, RsStringIndex string)
{
  return rs_row_map_get (self->map, RS_COLUMN_STRING, string);
}

static gint64
map_time (const Copy *self, gint64 time_ns)
{
  return time_ns == RS_NO_TIME ? RS_NO_TIME : CLAMP (time_ns + self->shift_ns, -RS_MAX_TIME, RS_MAX_TIME);
}

static gboolean
reaches_into (RsRange range, gint64 start_ns, gint64 end_ns)
{
  return start_ns < range.end_ns && (end_ns > range.start_ns || start_ns >= range.start_ns);
}

/* The rows in the range, and @n_earlier before it. */
static void
copy_timed_rows (Copy *self, RsRows *table, const RsRows *source, const RsTableLayout *layout,
                 const gint64 *times_ns, guint32 n_earlier)
{
  guint32 end = rs_times_lower_bound (times_ns, source->length, self->range.end_ns);
  guint32 first = rs_times_lower_bound (times_ns, end, self->range.start_ns) - n_earlier;

  rs_table_append_rows (table, source, layout, first, end - first);
}

static void
cut_sample (RsSampleTable *samples, guint32 row, RsRange range, gboolean weighs_time)
{
  gint64 start_ns = MAX (samples->time_ns[row], range.start_ns);
  gint64 wall_ns = MIN (samples->time_ns[row] + samples->wall_ns[row], range.end_ns) - start_ns;
  double share;

  if (wall_ns >= samples->wall_ns[row])
    return;
  share = (double) wall_ns / samples->wall_ns[row];
  samples->cpu_ns[row] = llround (samples->cpu_ns[row] * share);
  samples->weight[row] *= weighs_time ? share : start_ns == samples->time_ns[row];
  samples->time_ns[row] = start_ns;
  samples->wall_ns[row] = wall_ns;
}

static void
copy_samples (Copy *self, RsThread *to, const RsThread *from)
{
  const RsSampleTable *samples = &from->samples;
  guint32 first = rs_times_lower_bound (samples->time_ns, samples->rows.length, self->range.start_ns);
  gboolean straddles =
      first > 0 && samples->time_ns[first - 1] + samples->wall_ns[first - 1] > self->range.start_ns;

  copy_timed_rows (self, &to->samples.rows, &samples->rows, &rs_sample_layout, samples->time_ns, straddles);
  if (to->samples.rows.length == 0)
    return;
  cut_sample (&to->samples, 0, self->range, from->weight_unit == RS_UNIT_MILLISECONDS);
  cut_sample (&to->samples, to->samples.rows.length - 1, self->range,
              from->weight_unit == RS_UNIT_MILLISECONDS);
}

/* Returns where the copy begins. */
static guint32
copy_payload (Copy *self, RsThread *to, const RsThread *from, guint32 first, guint32 n_fields)
{
  for (guint32 i = first; i < first + n_fields; i++)
    {
      RsValueKind kind = from->fields.kind[i];
      RsValue value = from->fields.value[i];

      if (kind == RS_VALUE_STRING || kind == RS_VALUE_JSON)
        value.string = map_string (self, value.string);
      else if (self->is_time_key[from->fields.key[i]] && (kind == RS_VALUE_INTEGER || kind == RS_VALUE_REAL))
        {
          value.real =
              (kind == RS_VALUE_REAL ? value.real : value.integer) + (double) self->shift_ns / RS_NS_PER_MS;
          kind = RS_VALUE_REAL;
        }
      rs_thread_add_field (to, from->fields.key[i], kind, value);
    }
  return n_fields == 0 ? 0 : to->fields.rows.length - n_fields;
}

static void
copy_markers (Copy *self, RsThread *to, const RsThread *from)
{
  for (guint32 i = 0; i < from->markers.rows.length; i++)
    if (reaches_into (self->range, from->markers.start_ns[i], from->markers.end_ns[i]))
      {
        RsMarker marker = rs_thread_get_marker (from, i);

        marker.first_field = copy_payload (self, to, from, marker.first_field, marker.n_fields);
        rs_thread_add_marker (to, &marker);
      }
}

static void
copy_spans (Copy *self, RsThread *to, const RsThread *from, guint32 depth)
{
  const RsSpanLevel *source = &from->levels[depth];
  const RsSpanNoteTable *notes = &source->notes;
  guint32 end = rs_times_lower_bound (source->spans.start_ns, source->spans.rows.length, self->range.end_ns);
  guint32 note = 0;

  for (guint32 i = rs_span_level_find (source, self->range.start_ns); i < end; i++)
    {
      RsSpanLevel *level = rs_thread_ensure_level (to, depth);
      gint64 start_ns = source->spans.start_ns[i], end_ns = rs_span_level_get_end (source, i);
      RsSpanFlags flags = (start_ns < self->range.start_ns ? RS_SPAN_UNSTARTED : 0)
                          | (end_ns > self->range.end_ns ? RS_SPAN_UNENDED : 0);

      rs_span_level_add (level, map_time (self, MAX (start_ns, self->range.start_ns)),
                         map_time (self, MIN (end_ns, self->range.end_ns)),
                         rs_row_map_get (self->map, RS_COLUMN_STACK, source->spans.stack[i]));
      while (note < notes->rows.length && notes->span[note] < i)
        note++;
      if (note < notes->rows.length && notes->span[note] == i)
        rs_span_level_add_note (
            level, copy_payload (self, to, from, notes->first_field[note], notes->n_fields[note]),
            notes->n_fields[note], flags | notes->flags[note]);
      else if (flags != 0)
        rs_span_level_add_note (level, 0, 0, flags);
    }
}

static RsProcessIndex
copy_process (Copy *self, RsProcessIndex index)
{
  RsProcess process = *self->source->processes[index];

  if (self->processes[index] != RS_NONE)
    return self->processes[index];
  process.pid = map_string (self, process.pid);
  process.name = map_string (self, process.name);
  process.type = map_string (self, process.type);
  process.command_line = map_string (self, process.command_line);
  process.parent = process.parent == RS_NONE ? RS_NONE : self->processes[process.parent];
  process.start_ns = map_time (self, process.start_ns);
  process.end_ns = map_time (self, process.end_ns);
  self->processes[index] = rs_builder_add_process (self->builder, process.pid, process.name);
  *rs_builder_peek (self->builder)->processes[self->processes[index]] = process;
  return self->processes[index];
}

static void
copy_thread (Copy *self, RsThreadIndex index)
{
  const RsThread *from = self->source->threads[index];
  RsThread *to;

  self->threads[index] = rs_builder_add_thread (self->builder, copy_process (self, from->process),
                                                map_string (self, from->tid), map_string (self, from->name));
  to = rs_builder_get_thread (self->builder, self->threads[index]);
  to->flags = from->flags;
  to->weight_unit = from->weight_unit;
  to->start_ns = map_time (self, from->start_ns);
  to->end_ns = map_time (self, from->end_ns);

  copy_samples (self, to, from);
  copy_markers (self, to, from);
  copy_timed_rows (self, &to->allocations.rows, &from->allocations.rows, &rs_allocation_layout,
                   from->allocations.time_ns, 0);
  for (guint32 depth = 0; depth < from->n_levels; depth++)
    copy_spans (self, to, from, depth);
  for (const RsTableSlot *slot = rs_thread_slots; slot->layout != NULL; slot++)
    rs_row_map_apply (self->map, rs_table_slot_get (slot, to), slot->layout, self->shift_ns);
}

static void
copy_counter (Copy *self, const RsCounter *from)
{
  RsCounter *to =
      rs_builder_add_counter (self->builder, self->processes[from->process], map_string (self, from->name));
  guint32 first =
      rs_times_lower_bound (from->samples.time_ns, from->samples.rows.length, self->range.start_ns);
  double level = 0;

  to->category = map_string (self, from->category);
  to->description = map_string (self, from->description);
  to->unit = map_string (self, from->unit);
  to->color = map_string (self, from->color);
  to->flags = from->flags;

  /* A running sum goes on from where it stood. */
  for (guint32 i = 0; i < first; i++)
    level += from->samples.delta[i];
  if (first > 0 && from->flags & RS_COUNTER_ACCUMULATED)
    rs_counter_add_sample (to, self->range.start_ns, level, 0);
  copy_timed_rows (self, &to->samples.rows, &from->samples.rows, &rs_counter_sample_layout,
                   from->samples.time_ns, 0);
  rs_row_map_apply (self->map, &to->samples.rows, &rs_counter_sample_layout, self->shift_ns);
}

static void
copy_gaps (Copy *self)
{
  const RsGapTable *gaps = &self->source->gaps;

  for (guint32 i = 0; i < gaps->rows.length; i++)
    {
      RsProcessIndex process = gaps->process[i] == RS_NONE ? RS_NONE : self->processes[gaps->process[i]];
      RsThreadIndex thread = gaps->thread[i] == RS_NONE ? RS_NONE : self->threads[gaps->thread[i]];

      if ((process == RS_NONE) == (gaps->process[i] == RS_NONE)
          && (thread == RS_NONE) == (gaps->thread[i] == RS_NONE)
          && reaches_into (self->range, gaps->start_ns[i], gaps->end_ns[i]))
        rs_builder_add_gap (
            self->builder, gaps->kind[i], process, thread,
            (RsRange){ map_time (self, gaps->start_ns[i]), map_time (self, gaps->end_ns[i]) });
    }
}

static guint32 *
none_array_new (guint32 length)
{
  return memset (g_new (guint32, length + 1), 0xff, length * sizeof (guint32));
}

void
rs_builder_add_excerpt (RsBuilder *builder, const RsExcerpt *excerpt, gint64 shift_ns, RsFuncMatcher matcher,
                        gpointer user_data)
{
  const RsProfile *source = excerpt->profile;
  g_autoptr (RsRowMap) map = rs_row_map_new (builder, source, matcher, user_data);
  g_autofree RsProcessIndex *processes = none_array_new (source->n_processes);
  g_autofree RsThreadIndex *threads = none_array_new (source->n_threads);
  g_autofree guint8 *is_time_key = g_new0 (guint8, source->strings.rows.length);
  Copy self = { builder, source, map, excerpt->range, shift_ns, processes, threads, is_time_key };

  for (guint32 i = 0; shift_ns != 0 && i < source->schema_fields.rows.length; i++)
    is_time_key[source->schema_fields.key[i]] |= source->schema_fields.format[i] == RS_FIELD_FORMAT_TIME;

  for (guint32 i = 0; excerpt->threads == NULL && i < source->n_processes; i++)
    copy_process (&self, i);
  for (guint32 i = 0; i < (excerpt->threads == NULL ? source->n_threads : excerpt->n_threads); i++)
    copy_thread (&self, excerpt->threads == NULL ? i : excerpt->threads[i]);
  for (guint32 i = 0; i < source->n_counters; i++)
    if (processes[source->counters[i]->process] != RS_NONE)
      copy_counter (&self, source->counters[i]);
  copy_gaps (&self);
  for (guint32 i = 0; i < source->warnings.rows.length; i++)
    rs_builder_add_warning (builder, "%s", rs_profile_get_string (source, source->warnings.text[i]));
  rs_builder_peek (builder)->meta.lost_records += source->meta.lost_records;
}

RsRange
rs_excerpt_get_range (const RsExcerpt *excerpt)
{
  RsRange range = rs_profile_get_range (excerpt->profile);

  range.start_ns = CLAMP (excerpt->range.start_ns, range.start_ns, range.end_ns);
  range.end_ns = CLAMP (excerpt->range.end_ns, range.start_ns, range.end_ns);
  return range;
}

static gint64
find_shift (const RsExcerpt *excerpt, const RsExcerpt *first)
{
  double own_ms = excerpt->profile->meta.start_time_ms, first_ms = first->profile->meta.start_time_ms;

  if (own_ms != 0 && first_ms != 0 && fabs (own_ms - first_ms) * RS_NS_PER_MS < (double) RS_MAX_TIME)
    return llround ((own_ms - first_ms) * RS_NS_PER_MS);
  return rs_excerpt_get_range (first).start_ns - rs_excerpt_get_range (excerpt).start_ns;
}

static void
copy_metadata (RsBuilder *builder, const RsProfile *source)
{
  RsProfileMeta *meta = &rs_builder_peek (builder)->meta;

  *meta = source->meta;
  meta->product =
      rs_builder_intern_string (builder, rs_profile_get_string (source, source->meta.product), -1);
  meta->imported_from =
      rs_builder_intern_string (builder, rs_profile_get_string (source, source->meta.imported_from), -1);
  meta->lost_records = 0;
  for (guint32 i = 0; i < source->properties.rows.length; i++)
    rs_builder_set_property (builder, rs_profile_get_string (source, source->properties.key[i]),
                             rs_profile_get_string (source, source->properties.json[i]), -1);
}

RsProfile *
rs_profile_new_from_excerpts (const RsExcerpt *excerpts, guint n_excerpts, GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsProfileMeta *meta = &rs_builder_peek (builder)->meta;

  copy_metadata (builder, excerpts[0].profile);
  meta->start_ns = RS_MAX_TIME;
  meta->end_ns = -RS_MAX_TIME;
  for (const RsExcerpt *excerpt = excerpts; excerpt < excerpts + n_excerpts; excerpt++)
    {
      gint64 shift_ns = find_shift (excerpt, excerpts);
      RsRange range = rs_excerpt_get_range (excerpt);

      rs_builder_add_excerpt (builder, excerpt, shift_ns, NULL, NULL);
      meta->start_ns = MAX (MIN (meta->start_ns, range.start_ns + shift_ns), -RS_MAX_TIME);
      meta->end_ns = MIN (MAX (meta->end_ns, range.end_ns + shift_ns), RS_MAX_TIME);
      meta->flags &= excerpt->profile->meta.flags;
    }
  return rs_builder_finish (builder, error);
}
