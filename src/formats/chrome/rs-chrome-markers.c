/* Instant, asynchronous, flow and object events, as markers. */
#include "formats/chrome/rs-chrome-private.h"

#include "model/markers/rs-marker.h"

/* A schema lists the keys that a viewer shows. Some traces make keys of data, and would list millions. */
#define MAX_SCHEMA_FIELDS 500
/* Of a screenshot in base 64: enough to hold a JPEG's tables and its size. */
#define JPEG_HEADER_CHARS 2048

typedef struct
{
  RsChromeEdge edge;
  RsThread *thread;
  /* What the begin and the end event of a pair have in common. */
  RsStringIndex pid, category_name, id, id_scope;
  gboolean id_is_local;
} AsyncEdge;

struct RsChromeMarkers
{
  GArray *async_edges;
  GArray *fields; /* RsSchemaField: each key that a plain marker has. */
  GHashTable *has_field;
  RsSchemaIndex flow_schemas[2];
};

RsChromeMarkers *
rs_chrome_markers_new (void)
{
  RsChromeMarkers *markers = g_new0 (RsChromeMarkers, 1);

  markers->async_edges = g_array_new (FALSE, FALSE, sizeof (AsyncEdge));
  markers->fields = g_array_new (FALSE, FALSE, sizeof (RsSchemaField));
  markers->has_field = g_hash_table_new (NULL, NULL);
  markers->flow_schemas[0] = markers->flow_schemas[1] = RS_NONE;
  return markers;
}

void
rs_chrome_markers_free (RsChromeMarkers *markers)
{
  g_array_unref (markers->async_edges);
  g_array_unref (markers->fields);
  g_hash_table_unref (markers->has_field);
  g_free (markers);
}

static RsStringIndex
intern (RsChrome *self, const char *text)
{
  return rs_builder_intern_string (self->builder, text, -1);
}

static RsSchemaIndex
declare_schema (RsChrome *self, const char *name, const RsSchemaField *fields, guint n_fields)
{
  RsSchema schema = { .name = intern (self, name),
                      .display = RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE,
                      .declared = TRUE };

  return rs_builder_intern_schema (self->builder, &schema, fields, n_fields);
}

static void
add_typed_marker (RsChrome *self, RsThread *thread, const RsChromeSlice *slice, RsMarkerPhase phase,
                  RsSchemaIndex schema)
{
  RsMarker marker =
      RS_MARKER_INIT (slice->name != RS_EMPTY_STRING ? slice->name : intern (self, "(unnamed)"));

  marker.start_ns = slice->start_ns;
  marker.end_ns = slice->end_ns;
  marker.category = slice->category;
  marker.schema = schema;
  marker.first_field = slice->args.first;
  marker.n_fields = slice->args.length;
  marker.phase = phase;
  rs_thread_add_marker (thread, &marker);
}

/* The marker gets its schema at the end of the file, when all keys are known. */
void
rs_chrome_add_marker (RsChrome *self, RsThread *thread, const RsChromeSlice *slice, RsMarkerPhase phase)
{
  RsChromeMarkers *markers = self->markers;

  for (guint32 i = 0; i < slice->args.length && markers->fields->len < MAX_SCHEMA_FIELDS; i++)
    {
      RsStringIndex key = thread->fields.key[slice->args.first + i];
      RsSchemaField field = { .key = key, .label = key, .flags = RS_SCHEMA_FIELD_SEARCHABLE };

      if (g_hash_table_add (markers->has_field, GUINT_TO_POINTER (key)))
        g_array_append_val (markers->fields, field);
    }
  add_typed_marker (self, thread, slice, phase, RS_NONE);
}

static RsChromeSlice
make_instant (const RsChromeEvent *event, RsChromeArgs args)
{
  return (RsChromeSlice){ event->time_ns, event->time_ns, event->name, event->category, args };
}

/* ---- Screenshots ---- */

static gboolean
read_jpeg_size (RsText base64, gint64 *out_width, gint64 *out_height)
{
  guchar jpeg[JPEG_HEADER_CHARS];
  int state = 0;
  guint saved = 0;
  gsize size =
      g_base64_decode_step (base64.data, MIN (base64.length, JPEG_HEADER_CHARS), jpeg, &state, &saved);

  /* After the two bytes that begin the file, each segment is FF, a kind and a length. */
  for (gsize at = 2; at + 9 <= size && jpeg[at] == 0xff; at += 2 + (jpeg[at + 2] << 8 | jpeg[at + 3]))
    if (jpeg[at + 1] >= 0xc0 && jpeg[at + 1] <= 0xc2)
      {
        *out_height = jpeg[at + 5] << 8 | jpeg[at + 6];
        *out_width = jpeg[at + 7] << 8 | jpeg[at + 8];
        return TRUE;
      }
  return FALSE;
}

static gboolean
add_screenshot (RsChrome *self, const RsChromeEvent *event, RsText base64)
{
  RsThread *thread = event->track->thread;
  RsChromeSlice slice = make_instant (event, (RsChromeArgs){ thread->fields.rows.length, 4 });
  RsValue width, height, url, window = { .string = event->track->pid };
  RsSchema schema = { 0 };

  if (!read_jpeg_size (base64, &width.integer, &height.integer) || base64.length > G_MAXINT)
    return FALSE;
  url.string = rs_builder_intern_printf (self->builder, "data:image/jpeg;base64,%.*s", (int) base64.length,
                                         base64.data);
  rs_thread_add_field (thread, intern (self, "url"), RS_VALUE_STRING, url);
  rs_thread_add_field (thread, intern (self, "windowID"), RS_VALUE_STRING, window);
  rs_thread_add_field (thread, intern (self, "windowWidth"), RS_VALUE_INTEGER, width);
  rs_thread_add_field (thread, intern (self, "windowHeight"), RS_VALUE_INTEGER, height);
  slice.name = schema.name = intern (self, RS_SCREENSHOT_TYPE);
  add_typed_marker (self, thread, &slice, RS_MARKER_INSTANT,
                    rs_builder_intern_schema (self->builder, &schema, NULL, 0));
  return TRUE;
}

static gboolean
read_screenshot (RsChrome *self, const RsChromeEvent *event)
{
  RsJson *json = &self->json;
  const char *after = json->at;
  gboolean added = FALSE;
  RsText key;

  rs_json_seek (json, event->args);
  rs_json_enter_object (json);
  while (!added && rs_json_next_member (json, &key))
    if (rs_text_is (key, "snapshot") && rs_json_peek (json) == RS_JSON_STRING)
      added = add_screenshot (self, event, rs_json_read_string (json));
    else
      rs_json_skip (json);
  rs_json_seek (json, after);
  return added;
}

void
rs_chrome_add_instant (RsChrome *self, const RsChromeEvent *event)
{
  const char *name = rs_profile_get_string (rs_builder_peek (self->builder), event->name);
  RsChromeSlice slice;

  if (event->args != NULL && strcmp (name, "Screenshot") == 0 && read_screenshot (self, event))
    return;
  slice = make_instant (event, rs_chrome_read_args (self, event));
  rs_chrome_add_marker (self, event->track->thread, &slice, RS_MARKER_INSTANT);
}

/* ---- Flows ---- */

static RsSchemaIndex
get_flow_schema (RsChrome *self, gboolean terminates)
{
  RsSchemaIndex *schema = &self->markers->flow_schemas[terminates];

  if (*schema == RS_NONE)
    {
      RsSchemaField field = {
        .key = intern (self, RS_CHROME_FLOW_KEY),
        .label = intern (self, "Flow"),
        .format = terminates ? RS_FIELD_FORMAT_TERMINATING_FLOW_ID : RS_FIELD_FORMAT_FLOW_ID,
        .flags = RS_SCHEMA_FIELD_SEARCHABLE,
      };

      *schema = declare_schema (self, terminates ? RS_CHROME_FLOW_END_TYPE : RS_CHROME_FLOW_TYPE, &field, 1);
    }
  return *schema;
}

/* A bind_id is unique in the file. A flow event's id is unique only within its category. */
static RsStringIndex
name_flow (RsChrome *self, const RsChromeEvent *event)
{
  const RsProfile *profile = rs_builder_peek (self->builder);
  g_autofree char *name = NULL;

  if (event->bind_id != RS_EMPTY_STRING)
    return event->bind_id;
  name = g_strconcat (rs_profile_get_string (profile, event->category_name), ":",
                      rs_profile_get_string (profile, event->id), event->id_is_local ? "@" : NULL,
                      rs_profile_get_string (profile, event->track->pid), NULL);
  return intern (self, name);
}

void
rs_chrome_add_flow (RsChrome *self, const RsChromeEvent *event, gboolean terminates)
{
  RsThread *thread = event->track->thread;
  RsSchemaIndex schema = get_flow_schema (self, terminates);
  RsValue id = { .string = name_flow (self, event) };
  RsChromeSlice slice = make_instant (event, (RsChromeArgs){ thread->fields.rows.length, 1 });

  rs_thread_add_field (thread, intern (self, RS_CHROME_FLOW_KEY), RS_VALUE_STRING, id);
  if (event->bind_id == RS_EMPTY_STRING)
    slice.args.length += rs_chrome_read_args (self, event).length;
  add_typed_marker (self, thread, &slice, RS_MARKER_INSTANT, schema);
}

/* ---- Asynchronous operations ---- */

void
rs_chrome_add_async (RsChrome *self, const RsChromeEvent *event, gboolean is_end)
{
  AsyncEdge async = {
    .edge = { event->time_ns, event->name, event->category, rs_chrome_read_args (self, event), event->order,
              is_end },
    .thread = event->track->thread,
    .pid = event->id_is_global ? RS_EMPTY_STRING : event->track->pid,
    .category_name = event->category_name,
    .id = event->id,
    .id_scope = event->id_scope,
    .id_is_local = event->id_is_local,
  };

  g_array_append_val (self->markers->async_edges, async);
}

static int
compare_operations (const AsyncEdge *a, const AsyncEdge *b)
{
  if (a->id != b->id)
    return RS_COMPARE (a->id, b->id);
  if (a->pid != b->pid)
    return RS_COMPARE (a->pid, b->pid);
  if (a->category_name != b->category_name)
    return RS_COMPARE (a->category_name, b->category_name);
  return RS_COMPARE (a->id_scope, b->id_scope);
}

static int
compare_async_edges (gconstpointer a, gconstpointer b)
{
  const AsyncEdge *left = a, *right = b;
  int order = compare_operations (left, right);

  return order != 0 ? order : RS_COMPARE (left->edge.time_ns, right->edge.time_ns);
}

static void
add_operation (RsChrome *self, const AsyncEdge *begin, const AsyncEdge *end)
{
  RsChromeSlice slice = { begin->edge.time_ns, end->edge.time_ns, begin->edge.name, begin->edge.category,
                          rs_chrome_join_args (begin->thread, begin->edge.args, end->thread,
                                               end->edge.args) };

  rs_chrome_add_marker (self, begin->thread, &slice, RS_MARKER_INTERVAL);
}

/* Adds a marker for each pair, and leaves the other edges in the array. */
static void
pair_async_edges (RsChrome *self, GArray *array)
{
  AsyncEdge *edges = (AsyncEdge *) array->data;
  g_autofree guint32 *partner = g_new (guint32, array->len);
  guint n_left = 0;

  g_array_sort (array, compare_async_edges);
  for (guint first = 0, end; first < array->len; first = end)
    {
      for (end = first + 1; end < array->len && compare_operations (&edges[first], &edges[end]) == 0;)
        end++;
      rs_chrome_pair_edges (self, &edges[first].edge, sizeof *edges, end - first, partner + first);
      for (guint i = first; i < end; i++)
        if (partner[i] != RS_NONE && !edges[i].edge.is_end)
          add_operation (self, &edges[i], &edges[first + partner[i]]);
    }
  for (guint i = 0; i < array->len; i++)
    if (partner[i] == RS_NONE)
      edges[n_left++] = edges[i];
  g_array_set_size (array, n_left);
}

/* Writers disagree on whether a plain id holds beyond its process. So edges are paired within processes
 * first, and what is left across them. */
static void
finish_async (RsChrome *self)
{
  GArray *edges = self->markers->async_edges;

  pair_async_edges (self, edges);
  for (guint i = 0; i < edges->len; i++)
    if (!g_array_index (edges, AsyncEdge, i).id_is_local)
      g_array_index (edges, AsyncEdge, i).pid = RS_EMPTY_STRING;
  pair_async_edges (self, edges);

  for (guint i = 0; i < edges->len; i++)
    {
      const AsyncEdge *async = &g_array_index (edges, AsyncEdge, i);
      const RsChromeEdge *edge = &async->edge;
      RsChromeSlice slice = { edge->is_end ? MIN (self->start_ns, edge->time_ns) : edge->time_ns,
                              edge->is_end ? edge->time_ns : self->end_ns, edge->name, edge->category,
                              edge->args };

      rs_chrome_add_marker (self, async->thread, &slice,
                            edge->is_end ? RS_MARKER_UNSTARTED : RS_MARKER_UNENDED);
    }
}

void
rs_chrome_finish_markers (RsChrome *self)
{
  RsProfile *profile = rs_builder_peek (self->builder);
  GArray *fields = self->markers->fields;
  RsSchemaIndex schema;

  finish_async (self);
  if (fields->len == 0)
    return;
  schema = declare_schema (self, "TraceEvent", (const RsSchemaField *) fields->data, fields->len);
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      RsMarkerTable *markers = &profile->threads[i]->markers;

      for (guint32 row = 0; row < markers->rows.length; row++)
        if (markers->schema[row] == RS_NONE && markers->n_fields[row] > 0)
          markers->schema[row] = schema;
    }
}
