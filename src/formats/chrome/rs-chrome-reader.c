#include "formats/chrome/rs-chrome-private.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"

/* Processes begin to trace at slightly different times, and so some before the stated start. */
#define MAX_EARLY_NS RS_NS_PER_S
/* Where no start is stated, markers may well come this long before the first slice. */
#define MAX_QUIET_NS (60 * RS_NS_PER_S)

typedef struct
{
  RsChrome chrome;
  GPtrArray *tracks;
  RsRowIndex track_index;
  RsChromeTrack *recent_track;
  RsChromeIds recent_ids;
  GHashTable *processes;     /* The string of a pid, to an RsProcessIndex. */
  GHashTable *process_names; /* The same, to the string of a name. */
  GHashTable *categories;    /* The string of a name, to an RsCategoryIndex. */
  guint32 n_events;          /* Objects that have a phase, and samples. */
  guint n_untimed;
  guint n_unknown;
  gint64 stated_start_ns; /* These two are RS_MAX_TIME until there is one. */
  gint64 first_slice_ns;
  RsStringIndex start_names[2];
} Reader;

/* ---- Threads ---- */

static void
free_track (gpointer data)
{
  RsChromeTrack *track = data;

  g_clear_pointer (&track->edges, g_array_unref);
  g_clear_pointer (&track->slices, g_array_unref);
  g_free (track);
}

static gboolean
is_track (gconstpointer key, guint32 row, gconstpointer table)
{
  const RsChromeTrack *track = g_ptr_array_index ((const GPtrArray *) table, row);
  const RsStringIndex *ids = key;

  return track->pid == ids[0] && track->tid == ids[1];
}

static RsRowSlot *
find_track_slot (Reader *self, const RsStringIndex ids[2])
{
  return rs_row_index_find (&self->track_index, rs_hash_pair (ids[0], ids[1]), is_track, ids, self->tracks);
}

static RsChromeTrack *
find_track (Reader *self, RsStringIndex ids[2])
{
  RsChromeTrack *track = self->recent_track;
  RsRowSlot *slot;

  /* uftrace gives no tid for the main thread. */
  if (ids[1] == RS_EMPTY_STRING)
    ids[1] = ids[0];
  if (track != NULL && track->pid == ids[0] && track->tid == ids[1])
    return track;
  slot = find_track_slot (self, ids);
  if (slot->row == RS_NONE)
    {
      track = g_new (RsChromeTrack, 1);
      *track = (RsChromeTrack){ .pid = ids[0], .tid = ids[1] };
      rs_row_index_fill (&self->track_index, slot, rs_hash_pair (ids[0], ids[1]), self->tracks->len);
      g_ptr_array_add (self->tracks, track);
    }
  return self->recent_track = g_ptr_array_index (self->tracks, slot->row);
}

static void
make_thread (Reader *self, RsChromeTrack *track)
{
  RsBuilder *builder = self->chrome.builder;
  RsProcessIndex process = rs_import_find_process (builder, self->processes, track->pid);

  track->thread =
      rs_builder_get_thread (builder, rs_builder_add_thread (builder, process, track->tid, RS_EMPTY_STRING));
  track->edges = g_array_new (FALSE, FALSE, sizeof (RsChromeEdge));
  track->slices = g_array_new (FALSE, FALSE, sizeof (RsChromeSlice));
}

static void
name_thread (Reader *self, const RsChromeTrack *track)
{
  RsProfile *profile = rs_builder_peek (self->chrome.builder);
  RsThread *thread = track->thread;
  RsProcess *process = profile->processes[thread->process];
  /* uftrace names a thread as if it were a process. */
  guint32 namesake = find_track_slot (self, (RsStringIndex[]){ track->tid, track->tid })->row;
  const char *name;

  process->name = GPOINTER_TO_UINT (g_hash_table_lookup (self->process_names, GUINT_TO_POINTER (track->pid)));
  thread->name = track->name;
  if (thread->name == RS_EMPTY_STRING && namesake != RS_NONE)
    {
      const RsChromeTrack *other = g_ptr_array_index (self->tracks, namesake);

      thread->name = other->thread == NULL ? other->name : RS_EMPTY_STRING;
    }
  if (thread->name == RS_EMPTY_STRING)
    thread->name = track->tid == track->pid && process->name != RS_EMPTY_STRING ? process->name : track->tid;

  name = rs_profile_get_string (profile, thread->name);
  if (track->tid == track->pid || (g_str_has_prefix (name, "Cr") && g_str_has_suffix (name, "Main")))
    thread->flags |= RS_THREAD_MAIN;
}

/* ---- Events ---- */

static RsCategoryIndex
find_category (Reader *self, RsStringIndex name)
{
  gpointer category = NULL;

  if (name != RS_EMPTY_STRING
      && !g_hash_table_lookup_extended (self->categories, GUINT_TO_POINTER (name), NULL, &category))
    {
      category = GUINT_TO_POINTER (rs_import_intern_category (self->chrome.builder, name));
      g_hash_table_insert (self->categories, GUINT_TO_POINTER (name), category);
    }
  return GPOINTER_TO_UINT (category);
}

static void
read_metadata (Reader *self, const RsChromeEvent *event)
{
  RsJson *json = &self->chrome.json;
  const char *kind = rs_profile_get_string (rs_builder_peek (self->chrome.builder), event->name);
  gboolean is_thread = strcmp (kind, "thread_name") == 0;
  const char *after = json->at;
  RsText key;

  if (event->args == NULL || (!is_thread && strcmp (kind, "process_name") != 0))
    return;
  rs_json_seek (json, event->args);
  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (!rs_text_is (key, "name"))
      rs_json_skip (json);
    else if (is_thread)
      event->track->name = rs_json_read_interned (json, self->chrome.builder);
    else
      g_hash_table_insert (self->process_names, GUINT_TO_POINTER (event->track->pid),
                           GUINT_TO_POINTER (rs_json_read_interned (json, self->chrome.builder)));
  rs_json_seek (json, after);
}

static void
add_edge (RsChrome *chrome, const RsChromeEvent *event)
{
  RsChromeEdge edge = { event->time_ns,  event->name,
                        event->category, rs_chrome_read_args (chrome, event),
                        event->order,    event->phase == 'E' };

  g_array_append_val (event->track->edges, edge);
}

/* Without a duration, it was still open when tracing stopped. Older Chromium then writes -1. */
static void
add_complete_slice (RsChrome *chrome, const RsChromeEvent *event)
{
  RsChromeSlice slice = {
    event->time_ns, RS_MAX_TIME, event->name,           event->category, rs_chrome_read_args (chrome, event),
    event->order,   0,           event->duration_ns < 0
  };

  if (!slice.unended)
    {
      slice.end_ns = MIN (event->time_ns + event->duration_ns, RS_MAX_TIME);
      chrome->end_ns = MAX (chrome->end_ns, slice.end_ns);
    }
  g_array_append_val (event->track->slices, slice);
}

static void
dispatch (Reader *self, const RsChromeEvent *event)
{
  RsChrome *chrome = &self->chrome;

  switch (event->phase)
    {
    case 'B':
    case 'E':
      add_edge (chrome, event);
      break;
    case 'X':
      add_complete_slice (chrome, event);
      break;
    case 'b':
    case 'S':
    case 'e':
    case 'F':
      rs_chrome_add_async (chrome, event, event->phase == 'e' || event->phase == 'F');
      break;
    case 's':
    case 't':
    case 'f':
      rs_chrome_add_flow (chrome, event, event->phase == 'f');
      return;
    case 'C':
      rs_chrome_add_counters (chrome, event);
      break;
    case 'P':
    case 'I':
    case 'i':
      if (event->phase == 'P' && event->stack_frame != RS_EMPTY_STRING)
        rs_chrome_add_sample (chrome, event);
      else if (!rs_chrome_add_v8_part (chrome, event))
        rs_chrome_add_instant (chrome, event);
      break;
    default:
      /* Marks, steps of asynchronous operations, the lives of objects, and clock syncs. */
      if (strchr ("RnTpNODc", event->phase) != NULL)
        rs_chrome_add_instant (chrome, event);
      else
        self->n_unknown++;
    }
  if (event->bind_id != RS_EMPTY_STRING && (event->flows_in || event->flows_out))
    rs_chrome_add_flow (chrome, event, !event->flows_out);
}

/* @phase is for the entries of "samples", which give none. */
static void
read_event (Reader *self, char phase)
{
  RsChrome *chrome = &self->chrome;
  RsChromeEvent event;
  RsStringIndex ids[2];

  rs_chrome_parse_event (chrome, &self->recent_ids, &event, ids);
  event.phase = phase != '\0' ? phase : event.phase;
  if (self->n_events == RS_MAX_ROWS)
    rs_json_fail (&chrome->json, RS_FORMAT_ERROR_LIMIT, _ ("The trace has more than %u events"), RS_MAX_ROWS);
  if (rs_json_failed (&chrome->json) || event.phase == '\0')
    return;
  event.order = self->n_events++;
  event.track = find_track (self, ids);
  if (event.phase == 'M')
    read_metadata (self, &event);
  else if (event.time_ns == RS_NO_TIME)
    self->n_untimed++;
  else
    {
      if (event.track->thread == NULL)
        make_thread (self, event.track);
      event.category = find_category (self, event.category_name);
      chrome->start_ns = MIN (chrome->start_ns, event.time_ns);
      chrome->end_ns = MAX (chrome->end_ns, event.time_ns);
      if (event.name == self->start_names[0] || event.name == self->start_names[1])
        self->stated_start_ns = MIN (self->stated_start_ns, event.time_ns);
      if (event.phase == 'X' || event.phase == 'B' || event.phase == 'P')
        self->first_slice_ns = MIN (self->first_slice_ns, event.time_ns);
      dispatch (self, &event);
    }
}

void
rs_chrome_warn_of_invalid_json (RsBuilder *builder)
{
  rs_builder_add_warning (builder, N_ ("The trace is not valid JSON: it has inf or NaN, control characters "
                                       "in strings, or a trailing comma. It was read all the same."));
}

/* The format lets a writer that may be killed put a comma after every event, and never close the list.
 * Returns whether it was closed. */
static gboolean
read_events (Reader *self, char phase)
{
  RsJson *json = &self->chrome.json;

  if (!rs_json_enter_array (json))
    return FALSE;
  for (char last = '[', next;; last = next)
    {
      next = rs_json_peek_char (json);
      if (json->at == json->end)
        return FALSE;
      if (next == ']' && last == ',')
        rs_chrome_warn_of_invalid_json (self->chrome.builder);
      if (next == ']' || next == ',')
        rs_json_seek (json, json->at + 1);
      else
        read_event (self, phase);
      if (next == ']')
        return TRUE;
    }
}

/* ---- The file ---- */

static void
read_facts (RsChrome *chrome)
{
  static const struct
  {
    const char *key, *property;
  } facts[] = {
    { "command_line", "meta.arguments" },
    { "cpu-brand", "meta.CPUName" },
    { "os-name", "meta.platform" },
    { "os-arch", "meta.abi" },
  };
  RsText key;

  rs_json_enter_object (&chrome->json);
  while (rs_json_next_member (&chrome->json, &key))
    {
      const char *property = NULL;

      for (gsize i = 0; i < G_N_ELEMENTS (facts); i++)
        property = rs_text_is (key, facts[i].key) ? facts[i].property : property;
      if (property != NULL && rs_json_peek (&chrome->json) == RS_JSON_STRING)
        rs_import_set_text_property (chrome->builder, property, rs_json_read_string (&chrome->json));
      else
        rs_json_skip (&chrome->json);
    }
}

static void
read_object (Reader *self)
{
  RsChrome *chrome = &self->chrome;
  RsJson *json = &chrome->json;
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "traceEvents"))
      read_events (self, '\0');
    else if (rs_text_is (key, "samples") && rs_json_peek (json) == RS_JSON_ARRAY)
      read_events (self, 'P');
    else if (rs_text_is (key, "stackFrames") && rs_json_peek (json) == RS_JSON_OBJECT)
      rs_chrome_read_stack_frames (chrome);
    else if (rs_text_is (key, "metadata") && rs_json_peek (json) == RS_JSON_OBJECT)
      read_facts (chrome);
    else if (rs_text_is (key, "beginningOfTime") && rs_json_peek (json) == RS_JSON_NUMBER)
      rs_builder_peek (chrome->builder)->meta.start_time_ms = (double) rs_json_read_int (json) / 1000;
    else
      rs_json_skip (json);
}

static gboolean
read_file (Reader *self, GError **error)
{
  RsJson *json = &self->chrome.json;
  g_autoptr (GError) json_error = NULL;

  if (rs_json_peek (json) == RS_JSON_ARRAY)
    read_events (self, '\0');
  else
    read_object (self);

  if (rs_json_finish (json, &json_error))
    {
      if (self->n_events == 0)
        g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN, _ ("The JSON holds no trace events"));
      return self->n_events > 0;
    }
  if (self->n_events == 0 || !g_error_matches (json_error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED))
    {
      g_propagate_error (error, g_steal_pointer (&json_error));
      return FALSE;
    }
  rs_builder_add_warning (self->chrome.builder, N_ ("The trace is cut short. Its whole events are shown."));
  return TRUE;
}

static void
add_warnings (Reader *self)
{
  RsChrome *chrome = &self->chrome;
  guint n_left_out = self->n_untimed + self->n_unknown;

  if (chrome->n_lone_ends > 0)
    rs_builder_add_plural_warning (chrome->builder,
                                   "%u end event has no begin event, and is shown as a marker.",
                                   "%u end events have no begin event, and are shown as markers.",
                                   chrome->n_lone_ends, chrome->n_lone_ends);
  if (chrome->n_overlapping > 0)
    rs_builder_add_plural_warning (
        chrome->builder, "%u slice overlaps another without nesting, and is shown in a further thread.",
        "%u slices overlap others without nesting, and are shown in further threads.", chrome->n_overlapping,
        chrome->n_overlapping);
  if (chrome->n_crowded > 0)
    rs_builder_add_plural_warning (
        chrome->builder,
        "%u slice overlaps too many others. It is shown as a marker, and is not in traced time.",
        "%u slices overlap too many others. They are shown as markers, and are not in traced time.",
        chrome->n_crowded, chrome->n_crowded);
  if (n_left_out > 0)
    rs_builder_add_plural_warning (
        chrome->builder, "%u event has no time or is of a kind that Ringside does not show.",
        "%u events have no time or are of kinds that Ringside does not show.", n_left_out, n_left_out);
}

/* Chromium reports when a page began to load or a task was queued, though that was hours before tracing. */
static void
settle_start (Reader *self)
{
  RsChrome *chrome = &self->chrome;
  gboolean is_stated = self->stated_start_ns != RS_MAX_TIME;
  gint64 start_ns = is_stated ? self->stated_start_ns : self->first_slice_ns;
  gint64 length_ns = chrome->end_ns - start_ns;

  if (length_ns <= 0
      || start_ns - chrome->start_ns
             <= (is_stated ? MIN (MAX_EARLY_NS, length_ns) : MAX (MAX_QUIET_NS, length_ns)))
    return;
  rs_builder_peek (chrome->builder)->meta.start_ns = chrome->start_ns = start_ns;
  rs_builder_add_warning (
      chrome->builder,
      N_ ("Some events date from long before tracing began. The timeline does not reach back to them."));
}

static gboolean
finish (Reader *self, GError **error)
{
  settle_start (self);
  for (guint i = 0; i < self->tracks->len; i++)
    {
      RsChromeTrack *track = g_ptr_array_index (self->tracks, i);

      if (track->thread == NULL)
        continue;
      name_thread (self, track);
      if (g_cancellable_set_error_if_cancelled (self->chrome.input->options.cancellable, error)
          || !rs_chrome_finish_slices (&self->chrome, track, error))
        return FALSE;
    }
  rs_chrome_finish_markers (&self->chrome);
  add_warnings (self);
  return rs_chrome_finish_samples (&self->chrome, error);
}

gboolean
rs_chrome_read (RsInput *input, RsBuilder *builder, GError **error)
{
  Reader self = {
    .chrome = { .builder = builder,
                .input = input,
                .start_ns = RS_MAX_TIME,
                .end_ns = -RS_MAX_TIME,
                .newest_open = g_array_new (FALSE, TRUE, sizeof (guint32)),
                .frames = g_array_new (FALSE, TRUE, sizeof (guint32)),
                .markers = rs_chrome_markers_new (),
                .samples = rs_chrome_samples_new () },
    .stated_start_ns = RS_MAX_TIME,
    .first_slice_ns = RS_MAX_TIME,
    .start_names = { rs_builder_intern_string (builder, "TracingStartedInBrowser", -1),
                     rs_builder_intern_string (builder, "TracingStartedInPage", -1) },
    .tracks = g_ptr_array_new_with_free_func (free_track),
    .processes = g_hash_table_new (NULL, NULL),
    .process_names = g_hash_table_new (NULL, NULL),
    .categories = g_hash_table_new (NULL, NULL),
  };
  gboolean ok;

  rs_import_set_source (builder, "Chrome trace");
  rs_json_init_input (&self.chrome.json, input);
  ok = read_file (&self, error) && finish (&self, error);

  rs_json_clear (&self.chrome.json);
  g_array_unref (self.chrome.newest_open);
  g_array_unref (self.chrome.frames);
  rs_chrome_markers_free (self.chrome.markers);
  rs_chrome_samples_free (self.chrome.samples);
  g_ptr_array_unref (self.tracks);
  rs_row_index_clear (&self.track_index);
  g_hash_table_unref (self.processes);
  g_hash_table_unref (self.process_names);
  g_hash_table_unref (self.categories);
  return ok;
}
