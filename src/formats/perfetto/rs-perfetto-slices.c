/* Pairs the begins and ends of each track. A thread's own slices become its spans. Those of other tracks run
 * alongside and would count its time twice, so they become markers; but in a trace without slices on threads,
 * the tracks themselves are shown as threads. */
#include "formats/perfetto/rs-perfetto-private.h"

#include <glib/gi18n-lib.h>

#define MAX_DEPTH 100000
/* Beyond so many, tracks stand for requests and the like. */
#define MAX_TRACKS_AS_THREADS 1000

typedef struct
{
  const RsPerfettoEvent *begin;
  RsStackIndex stack;
} Open;

typedef struct
{
  RsPerfetto *reader;
  GArray *open;
  RsIdMap frames;
  RsSchemaIndex flow_schemas[2];
  RsStringIndex flow_name, track_key;

  const RsPerfettoTrack *track;
  RsPerfettoTask *task;
  RsThread *thread;
  gboolean makes_spans;
} Pairing;

static RsStringIndex
get_name (Pairing *self, const RsPerfettoEvent *event)
{
  return event->name ?: self->track->name ?: rs_perfetto_intern (self->reader, "(unnamed)");
}

static void
copy_fields (Pairing *self, const RsPerfettoEvent *event)
{
  const RsFieldTable *staged = &self->reader->staging.fields;

  for (guint32 row = event->first_field; row < event->first_field + event->n_fields; row++)
    rs_thread_add_field (self->thread, staged->key[row], staged->kind[row], staged->value[row]);
}

static RsSchemaIndex
get_flow_schema (Pairing *self, gboolean ends)
{
  RsPerfetto *reader = self->reader;

  if (self->flow_schemas[ends] == RS_NONE)
    {
      RsStringIndex label = rs_perfetto_intern (reader, "{marker.data.name}");
      RsSchema schema = { rs_perfetto_intern (reader, ends ? "PerfettoFlowEnd" : "PerfettoFlow"),
                          .chart_label = label, .table_label = label,
                          .display = RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE, .declared = TRUE };
      RsSchemaField fields[] = {
        { rs_perfetto_intern (reader, RS_PERFETTO_FLOW_KEY), self->flow_name,
          .format = ends ? RS_FIELD_FORMAT_TERMINATING_FLOW_ID : RS_FIELD_FORMAT_FLOW_ID,
          .flags = RS_SCHEMA_FIELD_SEARCHABLE },
        { rs_perfetto_intern (reader, "name"), rs_perfetto_intern (reader, "Event"),
          .flags = RS_SCHEMA_FIELD_SEARCHABLE },
      };

      self->flow_schemas[ends] =
          rs_builder_intern_schema (reader->builder, &schema, fields, G_N_ELEMENTS (fields));
    }
  return self->flow_schemas[ends];
}

static void
add_marker (Pairing *self, const RsPerfettoEvent *begin, const RsPerfettoEvent *end, RsMarkerPhase phase)
{
  gboolean is_flow = begin->kind >= RS_PERFETTO_FLOW;
  RsMarker marker = { .start_ns = begin->time_ns,
                      .end_ns = end->time_ns,
                      .name = is_flow ? self->flow_name : get_name (self, begin),
                      .category = begin->category,
                      .schema =
                          is_flow ? get_flow_schema (self, begin->kind == RS_PERFETTO_FLOW_END) : RS_NONE,
                      .stack = begin->stack,
                      .first_field = self->thread->fields.rows.length,
                      .phase = phase };

  copy_fields (self, begin);
  if (end != begin)
    copy_fields (self, end);
  if (!is_flow && !self->makes_spans && self->track->task == NULL && self->track->name != RS_EMPTY_STRING)
    rs_thread_add_field (self->thread, self->track_key, RS_VALUE_STRING,
                         (RsValue){ .string = self->track->name });
  marker.n_fields = self->thread->fields.rows.length - marker.first_field;
  rs_thread_add_marker (self->thread, &marker);
}

static RsStackIndex
get_open_stack (const Pairing *self)
{
  return self->open->len > 0 ? g_array_index (self->open, Open, self->open->len - 1).stack : RS_NONE;
}

static void
note_open_stack (Pairing *self, gint64 time_ns)
{
  if (self->makes_spans && self->task->has_states)
    rs_perfetto_add_change (self->reader, self->task,
                            (RsPerfettoChange){ time_ns, get_open_stack (self), RS_PERFETTO_IN_SLICE });
}

static void
begin_slice (Pairing *self, const RsPerfettoEvent *event)
{
  RsBuilder *builder = self->reader->builder;
  Open slice = { event, RS_NONE };

  if (self->makes_spans)
    {
      RsStringIndex name = get_name (self, event);
      guint32 *frame = rs_id_map_ensure (&self->frames, event->category, name);

      if (*frame == RS_NONE)
        *frame = rs_builder_intern_label (builder, name, event->category);
      slice.stack = rs_builder_intern_stack (builder, get_open_stack (self), *frame);
    }
  g_array_append_val (self->open, slice);
  note_open_stack (self, event->time_ns);
}

static void
end_slice (Pairing *self, const RsPerfettoEvent *end, gboolean is_unended)
{
  Open slice = g_array_index (self->open, Open, self->open->len - 1);
  guint32 first_field = self->thread->fields.rows.length, n_fields = slice.begin->n_fields + end->n_fields;
  RsSpanLevel *level;

  g_array_set_size (self->open, self->open->len - 1);
  note_open_stack (self, end->time_ns);
  if (!self->makes_spans)
    {
      add_marker (self, slice.begin, end, is_unended ? RS_MARKER_UNENDED : RS_MARKER_INTERVAL);
      return;
    }
  level = rs_thread_ensure_level (self->thread, self->open->len);
  rs_span_level_add (level, slice.begin->time_ns, end->time_ns, slice.stack);
  copy_fields (self, slice.begin);
  copy_fields (self, end);
  if (n_fields > 0 || is_unended)
    rs_span_level_add_note (level, first_field, n_fields, is_unended ? RS_SPAN_UNENDED : 0);
}

static gboolean
pair (Pairing *self)
{
  const RsPerfettoEvent *events = (const RsPerfettoEvent *) self->track->events->data;

  for (const RsPerfettoEvent *event = events; event < events + self->track->events->len; event++)
    if (event->kind == RS_PERFETTO_BEGIN && self->open->len == MAX_DEPTH)
      return FALSE;
    else if (event->kind == RS_PERFETTO_BEGIN)
      begin_slice (self, event);
    else if (event->kind != RS_PERFETTO_END)
      add_marker (self, event, event, RS_MARKER_INSTANT);
    else if (self->open->len > 0)
      end_slice (self, event, FALSE);
    else
      self->reader->n_lone_ends++;
  while (self->open->len > 0)
    end_slice (self, &(RsPerfettoEvent){ self->reader->end_ns }, TRUE);
  return TRUE;
}

static guint
count_begins (const RsPerfettoTrack *track)
{
  guint n_begins = 0;

  for (guint i = 0; track->events != NULL && i < track->events->len; i++)
    n_begins += g_array_index (track->events, RsPerfettoEvent, i).kind == RS_PERFETTO_BEGIN;
  return n_begins;
}

/* Of the tracks of one thread, that with the most slices gives it its spans. Returns whether the other tracks
 * are to be threads. */
static gboolean
choose_span_tracks (RsPerfetto *self)
{
  gboolean threads_have_slices = FALSE;
  guint n_others = 0;

  for (guint i = 0; i < self->tracks->len; i++)
    {
      RsPerfettoTrack *track = g_ptr_array_index (self->tracks, i);
      guint n_begins = count_begins (track);

      n_others += track->task == NULL && track->events != NULL;
      if (track->task != NULL && n_begins > track->task->n_spans)
        {
          track->task->n_spans = n_begins;
          track->task->span_track = track;
          threads_have_slices = TRUE;
        }
    }
  return !threads_have_slices && n_others <= MAX_TRACKS_AS_THREADS;
}

gboolean
rs_perfetto_finish_slices (RsPerfetto *reader, GError **error)
{
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (Open));
  Pairing self = { reader, open, .flow_schemas = { RS_NONE, RS_NONE },
                   .flow_name = rs_perfetto_intern (reader, "Flow"),
                   .track_key = rs_perfetto_intern (reader, "track") };
  gboolean tracks_are_threads = choose_span_tracks (reader), ok = TRUE;

  for (guint i = 0; i < reader->tracks->len && ok; i++)
    {
      RsPerfettoTrack *track = g_ptr_array_index (reader->tracks, i);

      if (track->events == NULL)
        continue;
      self.track = track;
      self.task = rs_perfetto_find_owner (reader, track);
      if (tracks_are_threads && track->task == NULL)
        {
          self.task = rs_perfetto_add_task (reader, self.task->pid, 0);
          self.task->name = track->name ?: rs_perfetto_intern (reader, "Track");
          self.task->span_track = track;
        }
      self.thread = rs_perfetto_get_thread (reader, self.task);
      self.makes_spans = self.task->span_track == track;
      rs_perfetto_sort_by_time (track->events);
      ok = pair (&self);
      g_clear_pointer (&track->events, g_array_unref);
    }
  rs_id_map_clear (&self.frames);
  if (!ok)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT, _ ("Slices are nested more than %d deep"),
                 MAX_DEPTH);
  return ok;
}
