/* A Gecko profile's categories and marker schemas. */
#include "formats/gecko/rs-gecko-writer.h"
#include "model/markers/rs-network.h"

/* Of a schema that is made from the markers. More would make a tooltip useless. */
#define MAX_SEEN_KEYS 64

static gboolean
has_waits (const RsProfile *profile)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    for (guint32 row = 0; row < profile->threads[i]->samples.rows.length; row++)
      if (profile->threads[i]->samples.state[row] != RS_STATE_RUNNING)
        return TRUE;
  return FALSE;
}

static void
add_wait_category (RsGeckoWriter *self)
{
  static const char *const names[RS_N_STATES] = {
    [RS_STATE_RUNNABLE] = "CPU",    [RS_STATE_LOCK] = "Lock", [RS_STATE_SLEEP] = "Sleep",
    [RS_STATE_IO] = "I/O",          [RS_STATE_POLL] = "Poll", [RS_STATE_CHILD] = "Child process",
    [RS_STATE_STOPPED] = "Stopped",
  };

  self->wait_category = rs_builder_intern_category (self->builder, "Not running", RS_COLOR_TRANSPARENT);
  for (RsState state = 0; state < RS_N_STATES; state++)
    self->wait_subcategories[state] =
        rs_builder_intern_subcategory (self->builder, self->wait_category, names[state]);
}

static void
add_tier_categories (RsGeckoWriter *self)
{
  static const RsColor colors[] = { RS_COLOR_YELLOW, RS_COLOR_ORANGE, RS_COLOR_BLUE, RS_COLOR_PURPLE,
                                    RS_COLOR_GREEN };
  const RsFrameTable *frames = &self->profile->frames;

  for (RsFrameIndex frame = 0; frame < frames->rows.length; frame++)
    {
      gpointer tier = GUINT_TO_POINTER (frames->tier[frame]);
      RsColor color = colors[g_hash_table_size (self->category_of_tier) % G_N_ELEMENTS (colors)];

      if (tier != NULL && !g_hash_table_contains (self->category_of_tier, tier))
        g_hash_table_insert (
            self->category_of_tier, tier,
            GUINT_TO_POINTER (rs_builder_intern_category (
                self->builder, rs_profile_get_string (self->profile, frames->tier[frame]), color)));
    }
}

void
rs_gecko_prepare_categories (RsGeckoWriter *self)
{
  const RsSubcategoryTable *subcategories = &self->profile->subcategories;
  g_autofree guint32 *counts = NULL;

  if (has_waits (self->original))
    add_wait_category (self);
  if (rs_profile_has_weight (self->original, RS_WEIGHT_TRACED))
    add_tier_categories (self);

  counts = g_new0 (guint32, self->profile->categories.rows.length);
  self->subcategory_place = g_new (guint32, subcategories->rows.length);
  for (guint32 row = 0; row < subcategories->rows.length; row++)
    self->subcategory_place[row] = ++counts[subcategories->category[row]];
}

void
rs_gecko_write_categories (RsGeckoWriter *self)
{
  const RsProfile *profile = self->profile;
  const RsSubcategoryTable *subcategories = &profile->subcategories;
  g_autofree guint32 *first = g_new0 (guint32, profile->categories.rows.length);
  g_autofree guint32 *next = g_new (guint32, subcategories->rows.length);
  RsJsonWriter *out = self->out;

  /* Lists of rows plus 1. */
  for (guint32 row = subcategories->rows.length; row-- > 0;)
    {
      next[row] = first[subcategories->category[row]];
      first[subcategories->category[row]] = row + 1;
    }
  rs_json_open (rs_json_key (out, "categories"), '[');
  for (RsCategoryIndex category = 0; category < profile->categories.rows.length; category++)
    {
      rs_json_open (out, '{');
      rs_gecko_write_text (self, "name", profile->categories.name[category]);
      rs_json_write_string (rs_json_key (out, "color"), rs_color_names[profile->categories.color[category]]);
      rs_json_open (rs_json_key (out, "subcategories"), '[');
      rs_json_write_string (out, "Other");
      for (guint32 link = first[category]; link != 0; link = next[link - 1])
        rs_json_write_interned (out, profile, subcategories->name[link - 1]);
      rs_json_close (out, ']');
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

static gboolean
needs_escape (const char *key)
{
  return g_str_equal (key, "type") || g_str_equal (key, "cause") || g_str_equal (key, "stack")
         || g_str_has_prefix (key, RS_GECKO_KEY_ESCAPE);
}

static void
note_keys (RsGeckoWriter *self, RsGeckoType *type, const RsFieldTable *fields, guint32 first,
           guint32 n_fields)
{
  type->used |= n_fields > 0;
  for (guint32 field = first; field < first + n_fields; field++)
    {
      RsStringIndex key = fields->key[field];

      if (self->key_kinds[key] == RS_GECKO_KEY_UNSEEN)
        self->key_kinds[key] = needs_escape (rs_profile_get_string (self->profile, key))
                                   ? RS_GECKO_KEY_ESCAPED
                                   : RS_GECKO_KEY_PLAIN;
      if (type->seen_keys != NULL && type->seen_keys->len < MAX_SEEN_KEYS
          && fields->kind[field] != RS_VALUE_JSON && !rs_gecko_has_key (type->seen_keys, key))
        g_array_append_val (type->seen_keys, key);
    }
}

static void
note_thread (RsGeckoWriter *self, const RsThread *thread)
{
  const RsMarkerTable *markers = &thread->markers;

  for (guint32 row = 0; row < markers->rows.length; row++)
    note_keys (self, rs_gecko_get_type (self, markers->schema[row]), &thread->fields,
               markers->first_field[row], markers->n_fields[row]);
  for (const RsSpanLevel *level = thread->levels; level != NULL && level < thread->levels + thread->n_levels;
       level++)
    {
      rs_gecko_get_span_type (self)->used = TRUE;
      for (guint32 row = 0; row < level->notes.rows.length; row++)
        note_keys (self, rs_gecko_get_span_type (self), &thread->fields, level->notes.first_field[row],
                   level->notes.n_fields[row]);
    }
}

static void
init_type (RsGeckoWriter *self, RsGeckoType *type, RsStringIndex name, gboolean declared)
{
  /* The Firefox Profiler knows these without a schema. */
  static const char *const built_in[] = { RS_NETWORK_TYPE, RS_IPC_TYPE, RS_SCREENSHOT_TYPE, NULL };
  const char *text = rs_profile_get_string (self->profile, name);

  *type = (RsGeckoType){
    .name = name,
    .index_keys = g_array_new (FALSE, FALSE, sizeof (RsStringIndex)),
    .seen_keys = declared || g_strv_contains (built_in, text)
                     ? NULL
                     : g_array_new (FALSE, FALSE, sizeof (RsStringIndex)),
    .is_network = g_str_equal (text, RS_NETWORK_TYPE),
    .gc_phases = rs_gecko_find_gc_phases (text),
  };
  if (g_str_equal (text, RS_SCREENSHOT_TYPE))
    g_array_append_vals (type->index_keys,
                         &(RsStringIndex){ rs_builder_intern_string (self->builder, "url", -1) }, 1);
}

void
rs_gecko_prepare_types (RsGeckoWriter *self)
{
  const RsProfile *profile = self->original;
  const RsSchemaFieldTable *fields = &profile->schema_fields;

  self->types = g_new (RsGeckoType, profile->schemas.rows.length + 2);
  self->key_kinds = g_new0 (guint8, profile->strings.rows.length);
  for (RsSchemaIndex i = 0; i < profile->schemas.rows.length; i++)
    init_type (self, &self->types[i], profile->schemas.name[i], profile->schemas.declared[i]);
  init_type (self, rs_gecko_get_type (self, RS_NONE),
             rs_builder_intern_string (self->builder, RS_GECKO_UNTYPED_TYPE, -1), FALSE);
  init_type (self, rs_gecko_get_span_type (self),
             rs_builder_intern_string (self->builder, RS_GECKO_SPAN_TYPE, -1), FALSE);
  for (guint32 row = 0; row < fields->rows.length; row++)
    if (rs_gecko_format_is_string_index (fields->format[row])
        && profile->schemas.declared[fields->schema[row]])
      g_array_append_val (self->types[fields->schema[row]].index_keys, fields->key[row]);
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    note_thread (self, profile->threads[i]);
}

void
rs_gecko_free_types (RsGeckoWriter *self)
{
  for (RsGeckoType *type = self->types; type <= rs_gecko_get_span_type (self); type++)
    {
      g_array_unref (type->index_keys);
      g_clear_pointer (&type->seen_keys, g_array_unref);
    }
  g_free (self->types);
  g_free (self->key_kinds);
}

static void
write_field (RsGeckoWriter *self, guint32 row)
{
  const RsSchemaFieldTable *fields = &self->profile->schema_fields;
  RsJsonWriter *out = self->out;

  rs_json_open (out, '{');
  rs_gecko_write_optional_text (self, "label", fields->label[row]);
  if (fields->format[row] == RS_FIELD_FORMAT_FIXED)
    rs_gecko_write_text (self, "value", fields->text[row]);
  else
    rs_gecko_write_text (self, "key", rs_gecko_escape_key (self, fields->key[row]));
  if (fields->format[row] == RS_FIELD_FORMAT_TABLE)
    {
      rs_json_open (rs_json_key (out, "format"), '{');
      rs_json_write_string (rs_json_key (out, "type"), "table");
      rs_json_write_raw (rs_json_key (out, "columns"),
                         fields->text[row] != RS_EMPTY_STRING
                             ? rs_profile_get_string (self->profile, fields->text[row])
                             : "[]");
      rs_json_close (out, '}');
    }
  else if (fields->format[row] != RS_FIELD_FORMAT_FIXED)
    rs_json_write_string (rs_json_key (out, "format"), rs_field_format_names[fields->format[row]]);
  if (fields->flags[row] & RS_SCHEMA_FIELD_SEARCHABLE)
    rs_json_write_bool (rs_json_key (out, "searchable"), TRUE);
  if (fields->flags[row] & RS_SCHEMA_FIELD_HIDDEN)
    rs_json_write_bool (rs_json_key (out, "hidden"), TRUE);
  rs_json_close (out, '}');
}

static void
write_graphs (RsGeckoWriter *self, guint32 first, guint32 n_fields)
{
  const RsSchemaFieldTable *fields = &self->profile->schema_fields;
  gboolean has_graphs = FALSE;

  for (guint32 row = first; row < first + n_fields; row++)
    if (fields->graph[row] != RS_GRAPH_NONE)
      {
        if (!has_graphs)
          rs_json_open (rs_json_key (self->out, "graphs"), '[');
        has_graphs = TRUE;
        rs_json_open (self->out, '{');
        rs_gecko_write_text (self, "key", rs_gecko_escape_key (self, fields->key[row]));
        rs_json_write_string (rs_json_key (self->out, "type"), rs_graph_names[fields->graph[row]]);
        rs_gecko_write_optional_text (self, "color", fields->graph_color[row]);
        rs_json_close (self->out, '}');
      }
  if (has_graphs)
    rs_json_close (self->out, ']');
}

/* The processed form has no fixed texts, so they join the description. */
static void
write_processed_fields (RsGeckoWriter *self, RsStringIndex description, guint32 first, guint32 n_fields)
{
  const RsSchemaFieldTable *fields = &self->profile->schema_fields;
  g_autoptr (GString) joined = g_string_new (rs_profile_get_string (self->profile, description));
  RsJsonWriter *out = self->out;
  gboolean has_fixed = FALSE;

  rs_json_open (rs_json_key (out, "fields"), '[');
  for (guint32 row = first; row < first + n_fields; row++)
    if (fields->format[row] == RS_FIELD_FORMAT_FIXED)
      {
        g_string_append_printf (joined, "%s%s: %s", joined->len > 0 ? "\n" : "",
                                rs_profile_get_string (self->profile, fields->label[row]),
                                rs_profile_get_string (self->profile, fields->text[row]));
        has_fixed = TRUE;
      }
    else
      write_field (self, row);
  rs_json_close (out, ']');
  if (joined->len > 0)
    rs_json_write_string (rs_json_key (out, "description"), joined->str);
  if (!has_fixed)
    return;
  rs_json_open (rs_json_key (out, "ringside"), '{');
  rs_gecko_write_text (self, "description", description);
  RS_GECKO_WRITE_COLUMN (out, "data", n_fields, write_field (self, first + row));
  rs_json_close (out, '}');
}

static void
write_display (RsJsonWriter *out, guint8 display)
{
  rs_json_open (rs_json_key (out, "display"), '[');
  for (guint bit = 0; rs_display_names[bit] != NULL; bit++)
    if (display & 1 << bit)
      rs_json_write_string (out, rs_display_names[bit]);
  rs_json_close (out, ']');
}

static void
write_declared (RsGeckoWriter *self, RsSchemaIndex schema)
{
  const RsSchemaTable *schemas = &self->profile->schemas;
  guint32 first, n_fields = rs_profile_get_schema_fields (self->profile, schema, &first);
  RsJsonWriter *out = self->out;

  rs_json_open (out, '{');
  rs_gecko_write_text (self, "name", schemas->name[schema]);
  write_display (out, schemas->display[schema]);
  rs_gecko_write_optional_text (self, "chartLabel", schemas->chart_label[schema]);
  rs_gecko_write_optional_text (self, "tableLabel", schemas->table_label[schema]);
  rs_gecko_write_optional_text (self, "tooltipLabel", schemas->tooltip_label[schema]);
  rs_gecko_write_optional_text (self, "colorField", schemas->color_field[schema]);
  if (schemas->stack_based[schema])
    rs_json_write_bool (rs_json_key (out, "isStackBased"), TRUE);
  write_graphs (self, first, n_fields);
  if (self->processed)
    write_processed_fields (self, schemas->description[schema], first, n_fields);
  else
    {
      rs_gecko_write_optional_text (self, "description", schemas->description[schema]);
      RS_GECKO_WRITE_COLUMN (out, "data", n_fields, write_field (self, first + row));
    }
  rs_json_close (out, '}');
}

static void
write_seen_field (RsGeckoWriter *self, RsStringIndex key)
{
  rs_json_open (self->out, '{');
  rs_gecko_write_text (self, "key", rs_gecko_escape_key (self, key));
  rs_gecko_write_text (self, "label", key);
  rs_json_write_string (rs_json_key (self->out, "format"), "string");
  rs_json_close (self->out, '}');
}

/* The Firefox Profiler shows no field that a schema does not list. */
static void
write_undeclared (RsGeckoWriter *self, const RsGeckoType *type)
{
  RsJsonWriter *out = self->out;

  rs_json_open (out, '{');
  rs_gecko_write_text (self, "name", type->name);
  write_display (out, RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE);
  if (type == rs_gecko_get_span_type (self))
    {
      rs_json_write_bool (rs_json_key (out, "isStackBased"), TRUE);
      rs_json_write_string (rs_json_key (out, "chartLabel"), "{marker.name}");
    }
  RS_GECKO_WRITE_COLUMN (out, self->processed ? "fields" : "data", type->seen_keys->len,
                         write_seen_field (self, g_array_index (type->seen_keys, RsStringIndex, row)));
  rs_json_write_raw (rs_json_key (out, "ringside"), "{\"declared\":false}");
  rs_json_close (out, '}');
}

void
rs_gecko_write_schemas (RsGeckoWriter *self)
{
  const RsSchemaTable *schemas = &self->profile->schemas;

  rs_json_open (rs_json_key (self->out, "markerSchema"), '[');
  for (guint32 i = 0; i < schemas->rows.length + 2; i++)
    if (i < schemas->rows.length && schemas->declared[i])
      write_declared (self, i);
    else if (self->types[i].used && self->types[i].seen_keys != NULL)
      write_undeclared (self, &self->types[i]);
  rs_json_close (self->out, ']');
}
