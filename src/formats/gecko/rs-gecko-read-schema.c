/* A Gecko profile's categories and marker schemas. */
#include "formats/gecko/rs-gecko-reader.h"
#include "model/markers/rs-network.h"

static void
read_subcategories (RsGeckoReader *self, RsGeckoCategory *category)
{
  if (rs_gecko_enter_list (self))
    for (; rs_json_next_element (self->json); category->n_subcategories++)
      {
        guint32 row =
            rs_builder_intern_subcategory (self->builder, category->category, rs_gecko_read_word (self));

        g_array_append_val (self->subcategories, row);
      }
}

static void
read_category (RsGeckoReader *self)
{
  RsGeckoCategory category = { .first_subcategory = self->subcategories->len };
  RsStringIndex name = RS_EMPTY_STRING;
  RsColor color = RS_COLOR_GREY;
  const char *subcategories = NULL, *after;
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "name"))
      name = rs_gecko_read_text (self);
    else if (rs_text_is (key, "color"))
      {
        const char *word = rs_gecko_read_word (self);

        color = rs_names_find (rs_color_names, word,
                               g_str_equal (word, "darkgray") ? RS_COLOR_DARKGREY : RS_COLOR_GREY);
      }
    else if (rs_text_is (key, "subcategories"))
      subcategories = rs_json_skip (self->json).data;
    else
      rs_json_skip (self->json);

  category.category =
      rs_builder_intern_category (self->builder, rs_profile_get_string (self->profile, name), color);
  if (subcategories != NULL)
    {
      after = self->json->at;
      rs_json_seek (self->json, subcategories);
      read_subcategories (self, &category);
      rs_json_seek (self->json, after);
    }
  g_array_append_val (self->categories, category);
}

void
rs_gecko_read_categories (RsGeckoReader *self)
{
  if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      read_category (self);
}

/* Before profiles listed their categories, a frame's was one bit. */
static RsCategoryIndex
get_old_category (RsGeckoReader *self, gint64 bits)
{
  static const struct
  {
    gint64 bits;
    const char *name;
    RsColor color;
  } known[] = {
    { 32, "Layout", RS_COLOR_PURPLE },         { 64, "JavaScript", RS_COLOR_YELLOW },
    { 128 | 256, "GC / CC", RS_COLOR_ORANGE }, { 512, "Network", RS_COLOR_LIGHTBLUE },
    { 1024, "Graphics", RS_COLOR_GREEN },
  };

  for (guint i = 0; i < G_N_ELEMENTS (known); i++)
    if (bits & known[i].bits)
      return rs_builder_intern_category (self->builder, known[i].name, known[i].color);
  return RS_CATEGORY_OTHER;
}

RsCategoryIndex
rs_gecko_get_category (RsGeckoReader *self, const RsCellTable *table, gint64 index)
{
  if (index < 0)
    return RS_NONE;
  if (self->categories->len == 0)
    return get_old_category (self, index);
  if (!rs_gecko_check_index (self, table, "category", index, self->categories->len))
    return RS_NONE;
  return g_array_index (self->categories, RsGeckoCategory, index).category;
}

guint32
rs_gecko_get_subcategory (RsGeckoReader *self, gint64 category, gint64 index)
{
  const RsGeckoCategory *row;

  if ((guint64) category >= self->categories->len)
    return RS_NONE;
  row = &g_array_index (self->categories, RsGeckoCategory, category);
  if ((guint64) index >= row->n_subcategories)
    return RS_NONE;
  return g_array_index (self->subcategories, guint32, row->first_subcategory + index);
}

static void
add_special_field (RsGeckoReader *self, RsStringIndex type, RsStringIndex key, gboolean is_time)
{
  GArray *fields = g_hash_table_lookup (self->special_fields, GUINT_TO_POINTER (type));
  RsGeckoSpecialField field = { key, is_time };

  if (fields == NULL)
    {
      fields = g_array_new (FALSE, FALSE, sizeof field);
      g_hash_table_insert (self->special_fields, GUINT_TO_POINTER (type), fields);
    }
  g_array_append_val (fields, field);
}

void
rs_gecko_add_builtin_fields (RsGeckoReader *self)
{
  static const char *const network_times[] = {
    "fetchStart",    "domainLookupStart",     "domainLookupEnd", "connectStart",
    "tcpConnectEnd", "secureConnectionStart", "connectEnd",      "requestStart",
    "responseStart", "responseEnd",
  };

  for (guint i = 0; i < G_N_ELEMENTS (network_times); i++)
    add_special_field (self, self->words[RS_WORD_NETWORK],
                       rs_builder_intern_string (self->builder, network_times[i], -1), TRUE);
  add_special_field (self, self->words[RS_WORD_SCREENSHOT],
                     rs_builder_intern_string (self->builder, "url", -1), FALSE);
}

typedef struct
{
  RsSchema schema;
  GArray *fields; /* RsSchemaField */
  const char *graphs;
  const char *own;
} Declaration;

static void
read_format (RsGeckoReader *self, RsSchemaField *field)
{
  RsText key;

  if (rs_json_peek (self->json) != RS_JSON_OBJECT)
    {
      field->format =
          rs_names_find (rs_field_format_names, rs_gecko_read_word (self), RS_FIELD_FORMAT_STRING);
      return;
    }
  field->format = RS_FIELD_FORMAT_TABLE;
  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    {
      gboolean is_columns = rs_text_is (key, "columns");
      RsText value = rs_json_skip_compactly (self->json);

      if (is_columns)
        field->text = rs_builder_intern_string (self->builder, value.data, value.length);
      else if (rs_text_is (value, "\"screenshot-data-url\""))
        {
          field->format = RS_FIELD_FORMAT_UNIQUE_STRING;
          field->flags |= RS_SCHEMA_FIELD_HIDDEN;
        }
    }
}

static RsStringIndex
read_key (RsGeckoReader *self)
{
  return self->own ? rs_gecko_intern_key (self, rs_json_read_string (self->json)) : rs_gecko_read_text (self);
}

static void
read_field (RsGeckoReader *self, GArray *fields)
{
  RsSchemaField field = { .format = RS_FIELD_FORMAT_STRING };
  RsStringIndex fixed_text = RS_EMPTY_STRING;
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "key"))
      field.key = read_key (self);
    else if (rs_text_is (key, "label"))
      field.label = rs_gecko_read_text (self);
    else if (rs_text_is (key, "value"))
      fixed_text = rs_gecko_read_text (self);
    else if (rs_text_is (key, "format"))
      read_format (self, &field);
    else if (rs_text_is (key, "searchable"))
      field.flags |= rs_json_read_flag (self->json) ? RS_SCHEMA_FIELD_SEARCHABLE : 0;
    else if (rs_text_is (key, "hidden"))
      field.flags |= rs_json_read_flag (self->json) ? RS_SCHEMA_FIELD_HIDDEN : 0;
    else
      rs_json_skip (self->json);
  if (field.key == RS_EMPTY_STRING)
    {
      field.format = RS_FIELD_FORMAT_FIXED;
      field.text = fixed_text;
    }
  if (fields->len == RS_GECKO_MAX_FIELDS)
    rs_gecko_fail_fields (self);
  g_array_append_val (fields, field);
}

static void
read_graph (RsGeckoReader *self, GArray *fields)
{
  RsSchemaField plotted = { .format = RS_FIELD_FORMAT_DECIMAL, .flags = RS_SCHEMA_FIELD_HIDDEN };
  guint row = 0;
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "key"))
      plotted.key = read_key (self);
    else if (rs_text_is (key, "type"))
      plotted.graph = rs_names_find (rs_graph_names, rs_gecko_read_word (self), RS_GRAPH_LINE);
    else if (rs_text_is (key, "color"))
      plotted.graph_color = rs_gecko_read_text (self);
    else
      rs_json_skip (self->json);

  while (row < fields->len && g_array_index (fields, RsSchemaField, row).key != plotted.key)
    row++;
  if (row >= RS_GECKO_MAX_FIELDS)
    rs_gecko_fail_fields (self);
  if (row == fields->len)
    g_array_append_val (fields, plotted);
  g_array_index (fields, RsSchemaField, row).graph = plotted.graph;
  g_array_index (fields, RsSchemaField, row).graph_color = plotted.graph_color;
}

static guint8
read_display (RsGeckoReader *self)
{
  guint8 display = 0;

  if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      display |= 1 << rs_names_find (rs_display_names, rs_gecko_read_word (self), 8);
  return display;
}

static void
read_fields (RsGeckoReader *self, GArray *fields)
{
  g_array_set_size (fields, 0);
  if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      read_field (self, fields);
}

static void
read_declaration (RsGeckoReader *self, Declaration *declaration)
{
  RsSchema *schema = &declaration->schema;
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "name"))
      schema->name = rs_gecko_read_text (self);
    else if (rs_text_is (key, "description"))
      schema->description = rs_gecko_read_text (self);
    else if (rs_text_is (key, "chartLabel"))
      schema->chart_label = rs_gecko_read_text (self);
    else if (rs_text_is (key, "tableLabel"))
      schema->table_label = rs_gecko_read_text (self);
    else if (rs_text_is (key, "tooltipLabel"))
      schema->tooltip_label = rs_gecko_read_text (self);
    else if (rs_text_is (key, "colorField"))
      schema->color_field = rs_gecko_read_text (self);
    else if (rs_text_is (key, "isStackBased"))
      schema->stack_based = rs_json_read_flag (self->json);
    else if (rs_text_is (key, "declared"))
      schema->declared = rs_json_read_flag (self->json);
    else if (rs_text_is (key, "display"))
      schema->display = read_display (self);
    else if (rs_text_is (key, "data") || rs_text_is (key, "fields"))
      read_fields (self, declaration->fields);
    else if (rs_text_is (key, "graphs"))
      declaration->graphs = rs_json_skip (self->json).data;
    else if (rs_text_is (key, "ringside"))
      declaration->own = rs_json_skip (self->json).data;
    else
      rs_json_skip (self->json);
}

static void
declare (RsGeckoReader *self, const RsSchema *schema, const GArray *fields)
{
  guint32 n_known = self->profile->schemas.rows.length;

  if (rs_builder_intern_schema (self->builder, schema, (RsSchemaField *) fields->data, fields->len) < n_known)
    return;
  for (guint i = 0; i < fields->len; i++)
    {
      const RsSchemaField *field = &g_array_index (fields, RsSchemaField, i);

      if (field->format == RS_FIELD_FORMAT_TIME || rs_gecko_format_is_string_index (field->format))
        add_special_field (self, schema->name, field->key, field->format == RS_FIELD_FORMAT_TIME);
    }
}

static void
read_schema (RsGeckoReader *self)
{
  g_autoptr (GArray) fields = g_array_new (FALSE, FALSE, sizeof (RsSchemaField));
  Declaration declaration = { .schema.declared = TRUE, .fields = fields };
  const char *after;

  read_declaration (self, &declaration);
  after = self->json->at;
  if (self->own && declaration.own != NULL)
    {
      rs_json_seek (self->json, declaration.own);
      read_declaration (self, &declaration);
    }
  if (declaration.graphs != NULL)
    {
      rs_json_seek (self->json, declaration.graphs);
      if (rs_gecko_enter_list (self))
        while (rs_json_next_element (self->json))
          read_graph (self, fields);
    }
  rs_json_seek (self->json, after);
  if (declaration.schema.declared)
    declare (self, &declaration.schema, fields);
}

void
rs_gecko_read_schemas (RsGeckoReader *self)
{
  if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      read_schema (self);
}

void
rs_gecko_resolve_types (RsGeckoReader *self)
{
  /* Schemas plus one, by name. */
  g_autofree guint32 *known = g_new0 (guint32, self->profile->strings.rows.length);

  for (RsThreadIndex i = 0; i < self->profile->n_threads; i++)
    {
      const RsMarkerTable *markers = &self->profile->threads[i]->markers;

      for (guint32 row = 0; row < markers->rows.length; row++)
        {
          RsStringIndex type = markers->schema[row];

          if (known[type] == 0 && type != RS_EMPTY_STRING && type != self->words[RS_WORD_UNTYPED])
            known[type] = rs_builder_intern_schema (self->builder, &(RsSchema){ .name = type }, NULL, 0) + 1;
          markers->schema[row] = known[type] - 1;
        }
    }
}
