#include "gecko.h"

typedef struct
{
  JsonObject *root, *thread;
  const char *name;
} Place;

static const char *
keep (char *text)
{
  g_test_queue_free (text);
  return text;
}

const char *
recorder_program (const char *name)
{
  return keep (g_build_filename (g_getenv ("G_TEST_BUILDDIR"), "recorder", name, NULL));
}

static JsonArray *
get_rows (JsonObject *table)
{
  return json_object_get_array_member (table, "data");
}

/* NULL for a cell that is absent or null. */
static JsonNode *
get_cell (JsonObject *table, guint row, const char *column)
{
  JsonArray *cells = json_array_get_array_element (get_rows (table), row);
  guint place = json_object_get_int_member (json_object_get_object_member (table, "schema"), column);

  if (place >= json_array_get_length (cells) || json_array_get_null_element (cells, place))
    return NULL;
  return json_array_get_element (cells, place);
}

static double
get_number (JsonObject *table, guint row, const char *column)
{
  return get_cell (table, row, column) != NULL ? json_node_get_double (get_cell (table, row, column)) : 0;
}

static const char *
get_string (const Place *place, JsonNode *index)
{
  return json_array_get_string_element (json_object_get_array_member (place->thread, "stringTable"),
                                        json_node_get_int (index));
}

static void
append_stack (GString *text, const Place *place, JsonNode *stack)
{
  JsonObject *stacks = json_object_get_object_member (place->thread, "stackTable");
  JsonObject *frames = json_object_get_object_member (place->thread, "frameTable");
  const char *location, *library;

  if (stack == NULL)
    return;
  append_stack (text, place, get_cell (stacks, json_node_get_int (stack), "prefix"));
  location = get_string (
      place, get_cell (frames, get_number (stacks, json_node_get_int (stack), "frame"), "location"));
  library = strstr (location, " (in ");
  g_string_append_len (g_string_append_c (text, ';'), location, library != NULL ? library - location : -1);
}

static gboolean
is_string_index (const Place *place, const char *type, const char *key)
{
  JsonArray *schemas =
      json_object_get_array_member (json_object_get_object_member (place->root, "meta"), "markerSchema");

  for (guint i = 0; i < json_array_get_length (schemas); i++)
    {
      JsonObject *schema = json_array_get_object_element (schemas, i);
      JsonArray *fields = get_rows (schema);

      for (guint j = 0; j < json_array_get_length (fields); j++)
        {
          JsonObject *field = json_array_get_object_element (fields, j);
          JsonNode *format = json_object_get_member (field, "format");

          if (g_str_equal (json_object_get_string_member (schema, "name"), type)
              && g_str_equal (json_object_get_string_member_with_default (field, "key", ""), key))
            return JSON_NODE_HOLDS_VALUE (format)
                   && (g_str_equal (json_node_get_string (format), "unique-string")
                       || g_str_has_suffix (json_node_get_string (format), "flow-id"));
        }
    }
  return FALSE;
}

static char *
describe_field (const Place *place, JsonObject *data, const char *key)
{
  JsonNode *value = json_object_get_member (data, key);

  if (g_str_equal (key, "stack") && JSON_NODE_HOLDS_OBJECT (value))
    {
      GString *text = g_string_new (NULL);

      append_stack (
          text, place,
          get_cell (json_object_get_object_member (json_node_get_object (value), "samples"), 0, "stack"));
      return g_string_free (text, FALSE);
    }
  if (JSON_NODE_HOLDS_VALUE (value) && json_node_get_value_type (value) == G_TYPE_STRING)
    return json_node_dup_string (value);
  if (JSON_NODE_HOLDS_VALUE (value)
      && is_string_index (place, json_object_get_string_member_with_default (data, "type", ""), key))
    return g_strdup (get_string (place, value));
  return json_to_string (value, FALSE);
}

static GeckoMarker *
read_marker (const Place *place, JsonObject *table, guint row)
{
  static const char *const phases[] = { "instant", "interval", "start", "end" };
  JsonArray *categories =
      json_object_get_array_member (json_object_get_object_member (place->root, "meta"), "categories");
  JsonNode *data = get_cell (table, row, "data");
  g_autoptr (GList) keys = data != NULL ? json_object_get_members (json_node_get_object (data)) : NULL;
  GeckoMarker *marker = g_new (GeckoMarker, 1);
  GString *line = g_string_new (NULL);

  g_string_printf (
      line, "%s|%s|%s|%s|", place->name, get_string (place, get_cell (table, row, "name")),
      json_object_get_string_member (
          json_array_get_object_element (categories, get_number (table, row, "category")), "name"),
      phases[(int) get_number (table, row, "phase")]);
  marker->start_ms = get_number (table, row, "startTime");
  marker->end_ms = get_number (table, row, "endTime");
  marker->fields = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  for (GList *key = keys; key != NULL; key = key->next)
    {
      char *text = describe_field (place, json_node_get_object (data), key->data);

      g_string_append_printf (line, "%s%s=%s", key == keys ? "" : " ", (char *) key->data, text);
      g_hash_table_insert (marker->fields, key->data, text);
    }
  marker->line = g_string_free (line, FALSE);
  return marker;
}

static void
free_marker (gpointer data)
{
  GeckoMarker *marker = data;

  g_free (marker->line);
  g_hash_table_unref (marker->fields);
  g_free (marker);
}

static void
read_process (Gecko *self, JsonObject *process)
{
  JsonArray *threads = json_object_get_array_member (process, "threads");
  JsonArray *children = json_object_get_array_member (process, "processes");

  for (guint i = 0; i < json_array_get_length (threads); i++)
    {
      JsonObject *thread = json_array_get_object_element (threads, i);
      JsonObject *markers = json_object_get_object_member (thread, "markers");
      JsonObject *samples = json_object_get_object_member (thread, "samples");
      Place place = { json_node_get_object (self->root), thread,
                      json_object_get_string_member (thread, "name") };

      for (guint row = 0; row < json_array_get_length (get_rows (markers)); row++)
        g_ptr_array_add (self->markers, read_marker (&place, markers, row));
      for (guint row = 0; row < json_array_get_length (get_rows (samples)); row++)
        {
          GString *text = g_string_new (place.name);

          append_stack (text, &place, get_cell (samples, row, "stack"));
          g_ptr_array_add (self->samples, g_string_free (text, FALSE));
        }
    }
  for (guint i = 0; i < json_array_get_length (children); i++)
    read_process (self, json_array_get_object_element (children, i));
}

Gecko *
gecko_load (const char *json_path)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) error = NULL;
  Gecko *self = g_new0 (Gecko, 1);

  json_parser_load_from_file (parser, json_path, &error);
  g_assert_no_error (error);
  self->root = json_node_copy (json_parser_get_root (parser));
  self->markers = g_ptr_array_new_with_free_func (free_marker);
  self->samples = g_ptr_array_new_with_free_func (g_free);
  read_process (self, json_node_get_object (self->root));
  return self;
}

Gecko *
gecko_convert (const char *path)
{
  const char *json_path = rs_test_scratch_path ("gecko.json");
  g_auto (RsTestRun) run = rs_test_ringside ("convert", path, json_path, "--format", "gecko");

  if (run.status != 0)
    g_error ("%s", run.err);
  return gecko_load (json_path);
}

Gecko *
gecko_recordv (const char *const *arguments)
{
  const char *capture = rs_test_scratch_path ("api.ringside");
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (RsTestRun) run = { 0 };
  g_auto (GStrv) argv = NULL;
  Gecko *self;

  g_strv_builder_add_many (builder, g_getenv ("RINGSIDE_TEST_COMMAND"), "record", "-q", "-o", capture, NULL);
  g_strv_builder_addv (builder, (const char **) arguments);
  argv = g_strv_builder_end (builder);
  run = rs_test_run ((const char *const *) argv);
  if (run.status != 0)
    g_error ("Status %d: %s", run.status, run.err);
  self = gecko_convert (capture);
  self->out = g_steal_pointer (&run.out);
  return self;
}

void
gecko_free (Gecko *self)
{
  g_ptr_array_unref (self->markers);
  g_ptr_array_unref (self->samples);
  json_node_unref (self->root);
  g_free (self->out);
  g_free (self);
}

guint
gecko_count_markers (const Gecko *self, const char *pattern)
{
  guint n = 0;

  for (guint i = 0; i < self->markers->len; i++)
    n += g_pattern_match_simple (pattern, ((GeckoMarker *) self->markers->pdata[i])->line);
  return n;
}

guint
gecko_count_samples (const Gecko *self, const char *pattern)
{
  guint n = 0;

  for (guint i = 0; i < self->samples->len; i++)
    n += g_pattern_match_simple (pattern, self->samples->pdata[i]);
  return n;
}

const GeckoMarker *
gecko_get_marker (const Gecko *self, const char *pattern)
{
  guint n = gecko_count_markers (self, pattern);

  for (guint i = 0; i < self->markers->len; i++)
    {
      const GeckoMarker *marker = self->markers->pdata[i];

      if (n != 1 && i < 100)
        g_printerr ("%.400s\n", marker->line);
      else if (n == 1 && g_pattern_match_simple (pattern, marker->line))
        return marker;
    }
  g_error ("%u markers match %s", n, pattern);
}

const char *
gecko_query (const Gecko *self, const char *path)
{
  g_autoptr (JsonNode) matches = json_path_query (path, self->root, NULL);

  return keep (json_to_string (matches, FALSE));
}

double
gecko_sum_counter (const Gecko *self, const char *name, const char *column)
{
  JsonArray *counters = json_object_get_array_member (json_node_get_object (self->root), "counters");
  double sum = 0;

  for (guint i = 0; i < json_array_get_length (counters); i++)
    {
      JsonObject *counter = json_array_get_object_element (counters, i);
      JsonObject *samples = json_object_get_object_member (counter, "samples");

      for (guint row = 0; row < json_array_get_length (get_rows (samples)); row++)
        if (g_str_equal (json_object_get_string_member (counter, "name"), name))
          sum += get_number (samples, row, column);
    }
  return sum;
}
