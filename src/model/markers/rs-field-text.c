/* The values of fields, in Gecko's formats. */
#include "model/markers/rs-marker-text.h"

#include <math.h>
#include <string.h>

#include "model/base/rs-json-tree.h"

/* A field can be a whole image. */
#define MAX_DETAIL_BYTES 8000

static gboolean
is_whole (double number)
{
  return number == floor (number) && fabs (number) < 0x1p63;
}

/* Returns whether @format says anything about numbers. */
static gboolean
append_quantity (GString *text, const RsProfile *profile, double number, RsFieldFormat format)
{
  switch (format)
    {
    case RS_FIELD_FORMAT_TIME:
      if (rs_time_from_ms (number) == RS_NO_TIME)
        return FALSE;
      g_string_append (text, rs_format_moment (profile, rs_time_from_ms (number)).text);
      return TRUE;
    case RS_FIELD_FORMAT_DURATION:
    case RS_FIELD_FORMAT_SECONDS: /* Gecko stores milliseconds for these too. */
    case RS_FIELD_FORMAT_MILLISECONDS:
      g_string_append (text, rs_format_duration (number * RS_NS_PER_MS).text);
      return TRUE;
    case RS_FIELD_FORMAT_MICROSECONDS:
      g_string_append (text, rs_format_duration (number * RS_NS_PER_US).text);
      return TRUE;
    case RS_FIELD_FORMAT_NANOSECONDS:
      g_string_append (text, rs_format_duration (number).text);
      return TRUE;
    case RS_FIELD_FORMAT_BYTES:
      g_string_append (text, rs_format_bytes (number).text);
      return TRUE;
    case RS_FIELD_FORMAT_PERCENTAGE:
      g_string_append (text, rs_format_share (number, 1).text);
      return TRUE;
    default:
      return FALSE;
    }
}

static void
append_integer (GString *text, const RsProfile *profile, gint64 integer, RsFieldFormat format)
{
  if (append_quantity (text, profile, (double) integer, format))
    return;
  if (format == RS_FIELD_FORMAT_HEXADECIMAL)
    g_string_append_printf (text, "0x%" G_GINT64_MODIFIER "x", (guint64) integer);
  else if (format == RS_FIELD_FORMAT_INTEGER || format == RS_FIELD_FORMAT_DECIMAL)
    g_string_append_printf (text, "%'" G_GINT64_FORMAT, integer);
  else
    g_string_append_printf (text, "%" G_GINT64_FORMAT, integer);
}

static void
append_real (GString *text, const RsProfile *profile, double real, RsFieldFormat format)
{
  if (format == RS_FIELD_FORMAT_INTEGER)
    real = round (real);
  if (is_whole (real))
    append_integer (text, profile, (gint64) real, format);
  else if (!isfinite (real) || !append_quantity (text, profile, real, format))
    g_string_append_printf (text, format == RS_FIELD_FORMAT_DECIMAL && fabs (real) < 1000 ? "%.4g" : "%.12g",
                            real);
}

static void
append_json (GString *text, const RsProfile *profile, JsonNode *node, RsFieldFormat format)
{
  GType type = JSON_NODE_HOLDS_VALUE (node) ? json_node_get_value_type (node) : G_TYPE_INVALID;

  if (type == G_TYPE_STRING)
    g_string_append (text, json_node_get_string (node));
  else if (type == G_TYPE_INT64)
    append_integer (text, profile, json_node_get_int (node), format);
  else if (type == G_TYPE_DOUBLE)
    append_real (text, profile, json_node_get_double (node), format);
  else if (!JSON_NODE_HOLDS_NULL (node))
    {
      g_autofree char *json = json_to_string (node, FALSE);

      g_string_append (text, json);
    }
}

/* NULL unless @json is an array of a size worth laying out. */
static JsonArray *
parse_array (const RsProfile *profile, RsStringIndex json)
{
  g_autoptr (JsonNode) node = NULL;

  if (rs_profile_get_string_length (profile, json) <= MAX_DETAIL_BYTES)
    node = rs_json_to_tree (rs_profile_get_string (profile, json));
  return node != NULL && JSON_NODE_HOLDS_ARRAY (node) ? json_node_dup_array (node) : NULL;
}

static const char *
get_column_member (JsonArray *columns, guint column, const char *member)
{
  JsonNode *node;

  if (columns == NULL || column >= json_array_get_length (columns))
    return "";
  node = json_array_get_element (columns, column);
  node = JSON_NODE_HOLDS_OBJECT (node) ? json_object_get_member (json_node_get_object (node), member) : NULL;
  return node != NULL && json_node_get_value_type (node) == G_TYPE_STRING ? json_node_get_string (node) : "";
}

static void
append_table_row (GString *text, const RsProfile *profile, JsonArray *cells, JsonArray *columns)
{
  for (guint i = 0; i < json_array_get_length (cells); i++)
    {
      const char *label = get_column_member (columns, i, "label");

      if (i > 0)
        g_string_append (text, ", ");
      if (*label != '\0')
        g_string_append_printf (text, "%s: ", label);
      append_json (text, profile, json_array_get_element (cells, i),
                   rs_names_find (rs_field_format_names, get_column_member (columns, i, "type"),
                                  RS_FIELD_FORMAT_STRING));
    }
}

/* A list or a table, a line for each item. */
static gboolean
append_items (GString *text, const RsProfile *profile, RsStringIndex json, guint32 schema_field)
{
  gboolean is_table = profile->schema_fields.format[schema_field] == RS_FIELD_FORMAT_TABLE;
  g_autoptr (JsonArray) items = parse_array (profile, json);
  g_autoptr (JsonArray) columns =
      is_table ? parse_array (profile, profile->schema_fields.text[schema_field]) : NULL;

  for (guint i = 0; items != NULL && i < json_array_get_length (items); i++)
    {
      JsonNode *item = json_array_get_element (items, i);

      if (i > 0)
        g_string_append_c (text, '\n');
      if (is_table && JSON_NODE_HOLDS_ARRAY (item))
        append_table_row (text, profile, json_node_get_array (item), columns);
      else
        append_json (text, profile, item, RS_FIELD_FORMAT_STRING);
    }
  return items != NULL;
}

void
rs_string_append_at_most (GString *text, const char *string, gsize max_bytes)
{
  if (strnlen (string, max_bytes + 1) <= max_bytes)
    g_string_append (text, string);
  else
    {
      g_string_append_len (text, string, g_utf8_prev_char (string + max_bytes + 1) - string);
      g_string_append (text, "…");
    }
}

void
rs_field_append_text (GString *text, const RsProfile *profile, const RsFieldTable *fields, guint32 field,
                      RsSchemaIndex schema)
{
  guint32 described = rs_profile_find_schema_field (profile, schema, fields->key[field]);
  RsFieldFormat format =
      described == RS_NONE ? RS_FIELD_FORMAT_STRING : profile->schema_fields.format[described];
  RsValue value = fields->value[field];
  RsValueKind kind = fields->kind[field];

  if (kind == RS_VALUE_JSON && (format == RS_FIELD_FORMAT_LIST || format == RS_FIELD_FORMAT_TABLE)
      && append_items (text, profile, value.string, described))
    return;
  if (kind == RS_VALUE_BOOL)
    g_string_append (text, value.integer ? "true" : "false");
  else if (kind == RS_VALUE_INTEGER)
    append_integer (text, profile, value.integer, format);
  else if (kind == RS_VALUE_REAL)
    append_real (text, profile, value.real, format);
  else if (kind == RS_VALUE_ADDRESS)
    g_string_append_printf (text, RS_ADDRESS_FORMAT, value.integer);
  else if (kind != RS_VALUE_NULL)
    rs_string_append_at_most (text, rs_profile_get_string (profile, value.string), MAX_DETAIL_BYTES);
}
