#include "collector/follow/rs-marker-types.h"

#include <glib/gi18n.h>

#include "formats/io/rs-json.h"

G_STATIC_ASSERT ((int) RINGSIDE_FORMAT_FIXED == RS_FIELD_FORMAT_FIXED);
G_STATIC_ASSERT ((int) RINGSIDE_DISPLAY_NETWORK == RS_DISPLAY_TIMELINE_NETWORK);
G_STATIC_ASSERT ((int) RINGSIDE_FIELD_HIDDEN == RS_SCHEMA_FIELD_HIDDEN);
G_STATIC_ASSERT ((int) RINGSIDE_DARKGREY == RS_COLOR_DARKGREY);

#define USUAL_DISPLAY (RINGSIDE_DISPLAY_CHART | RINGSIDE_DISPLAY_TABLE)
#define SEARCHABLE RINGSIDE_FIELD_SEARCHABLE
#define FIELDS(...)                                                                                          \
  (const RingsideField[]){ __VA_ARGS__ }, sizeof ((RingsideField[]){ __VA_ARGS__ }) / sizeof (RingsideField)

/* These have Gecko's names and keys. */
/* clang-format off */
const RingsideTypeInfo rs_builtin_marker_types[] = {
  [RINGSIDE_TYPE_TEXT] = {
    "Text",
    FIELDS ({ "name", N_ ("Details"), RINGSIDE_FORMAT_STRING, SEARCHABLE }),
    .chart_label = "{marker.data.name}", .table_label = "{marker.data.name}",
  },
  [RINGSIDE_TYPE_LOG] = {
    "Log",
    FIELDS ({ "module", N_ ("Module"), RINGSIDE_FORMAT_STRING, SEARCHABLE },
            { "message", N_ ("Message"), RINGSIDE_FORMAT_STRING, SEARCHABLE },
            { "level", N_ ("Level"), RINGSIDE_FORMAT_STRING, SEARCHABLE }),
    .chart_label = "{marker.data.message}", .table_label = "({marker.data.module}) {marker.data.message}",
  },
  [RINGSIDE_TYPE_FILE_IO] = {
    "FileIO",
    FIELDS ({ "operation", N_ ("Operation"), RINGSIDE_FORMAT_STRING, SEARCHABLE },
            { "filename", N_ ("File"), RINGSIDE_FORMAT_FILE_PATH, SEARCHABLE },
            { "bytes", N_ ("Size"), RINGSIDE_FORMAT_BYTES }),
    .chart_label = "{marker.data.operation} {marker.data.filename}",
    .table_label = "{marker.data.operation} {marker.data.filename}",
    .display = USUAL_DISPLAY | RINGSIDE_DISPLAY_FILE_IO,
  },
  [RINGSIDE_TYPE_NETWORK] = {
    "Network",
    FIELDS ({ "URI", "URL", RINGSIDE_FORMAT_URL, SEARCHABLE },
            { "requestMethod", N_ ("Method"), RINGSIDE_FORMAT_STRING, SEARCHABLE },
            { "responseStatus", N_ ("Response status"), RINGSIDE_FORMAT_INTEGER },
            { "contentType", N_ ("Content type"), RINGSIDE_FORMAT_STRING, SEARCHABLE },
            { "count", N_ ("Size"), RINGSIDE_FORMAT_BYTES },
            { "domainLookupStart", N_ ("Name lookup"), RINGSIDE_FORMAT_TIME, RINGSIDE_FIELD_HIDDEN },
            { "connectStart", N_ ("Connecting"), RINGSIDE_FORMAT_TIME, RINGSIDE_FIELD_HIDDEN },
            { "requestStart", N_ ("Request"), RINGSIDE_FORMAT_TIME, RINGSIDE_FIELD_HIDDEN },
            { "responseStart", N_ ("Response"), RINGSIDE_FORMAT_TIME, RINGSIDE_FIELD_HIDDEN }),
    .chart_label = "{marker.data.URI}", .table_label = "{marker.data.URI}",
    .display = USUAL_DISPLAY | RINGSIDE_DISPLAY_NETWORK,
  },
};
/* clang-format on */

static gboolean
is_json_array (RsBuilder *builder, const char *text)
{
  g_auto (RsJson) json = { 0 };
  gboolean is_array;

  rs_json_init (&json, text, strlen (text));
  is_array = rs_json_peek_char (&json) == '[';
  rs_json_read_value (&json, builder, &(RsValue){ 0 });
  return is_array && rs_json_finish (&json, NULL);
}

static RsSchemaField
intern_field (RsBuilder *builder, const RingsideField *field)
{
  guint format = (guint) field->format < RS_N_FIELD_FORMATS ? field->format : RINGSIDE_FORMAT_STRING;
  const char *text = format == RS_FIELD_FORMAT_FIXED ? field->text : NULL;

  if (format == RS_FIELD_FORMAT_TABLE)
    text = is_json_array (builder, field->text) ? field->text : "[]";
  return (RsSchemaField){
    .key = rs_builder_intern_string (builder, format == RS_FIELD_FORMAT_FIXED ? NULL : field->key, -1),
    .label = rs_builder_intern_string (builder, field->label, -1),
    .text = rs_builder_intern_string (builder, text, -1),
    .format = format,
    .flags = field->flags & (RS_SCHEMA_FIELD_SEARCHABLE | RS_SCHEMA_FIELD_HIDDEN),
  };
}

RsMarkerType *
rs_marker_type_new (RsBuilder *builder, const RingsideTypeInfo *info)
{
  RsMarkerType *self = g_new0 (RsMarkerType, 1);
  RsSchemaField fields[RINGSIDE_MAX_FIELDS];
  RsSchema schema = {
    .name = rs_builder_intern_string (builder, info->name, -1),
    .chart_label = rs_builder_intern_string (builder, info->chart_label, -1),
    .table_label = rs_builder_intern_string (builder, info->table_label, -1),
    .tooltip_label = rs_builder_intern_string (builder, info->tooltip_label, -1),
    .display = (info->display ?: USUAL_DISPLAY) & (2 * RINGSIDE_DISPLAY_NETWORK - 1),
    .declared = TRUE,
  };

  for (gsize i = 0; i < info->n_fields; i++)
    {
      fields[i] = intern_field (builder, &info->fields[i]);
      if (fields[i].format == RS_FIELD_FORMAT_FIXED)
        continue;
      self->keys[self->n_keys] = fields[i].key;
      self->formats[self->n_keys++] = fields[i].format;
    }
  self->schema = rs_builder_intern_schema (builder, &schema, fields, info->n_fields);
  return self;
}
