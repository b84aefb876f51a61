/* Marker types: the built-in ones, and those that programs declare. */
#include <glib/gi18n.h>

#include "collector/events/rs-events-private.h"
#include "formats/io/rs-json.h"
#include "model/markers/rs-tasks.h"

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
static const RingsideTypeInfo builtin_types[RS_TYPE_TASK] = {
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

static RsMarkerType *
intern_type (RsBuilder *builder, const RingsideTypeInfo *info)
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

static RsMarkerType *
intern_task_type (RsBuilder *builder, RsTaskMarkerKind kind)
{
  const RsProfile *profile = rs_builder_peek (builder);
  RsMarkerType *self = g_new0 (RsMarkerType, 1);
  guint32 first;

  self->schema = rs_builder_intern_task_schema (builder, kind);
  self->n_keys = rs_profile_get_schema_fields (profile, self->schema, &first);
  for (guint i = 0; i < self->n_keys; i++)
    {
      self->keys[i] = profile->schema_fields.key[first + i];
      self->formats[i] = profile->schema_fields.format[first + i];
    }
  return self;
}

const RsMarkerType *
rs_events_get_builtin_type (RsEvents *self, RingsideType number)
{
  if (self->builtin_types[number] == NULL)
    self->builtin_types[number] = number < RS_TYPE_TASK
                                      ? intern_type (self->builder, &builtin_types[number])
                                      : intern_task_type (self->builder, number - RS_TYPE_TASK);
  return self->builtin_types[number];
}

RsSchemaIndex
rs_events_get_builtin_schema (RsEvents *self, RingsideType type)
{
  return rs_events_get_builtin_type (self, type)->schema;
}

RsMarkerType *
rs_marker_type_parse (RsBuilder *builder, const RsEventName *name)
{
  RingsideField fields[RINGSIDE_MAX_FIELDS];
  RingsideTypeInfo info = { .name = name->texts, .fields = fields, .display = name->argument };
  const char *text;

  info.chart_label = rs_event_name_next_text (name, info.name);
  info.tooltip_label = rs_event_name_next_text (name, info.chart_label);
  info.table_label = text = rs_event_name_next_text (name, info.tooltip_label);
  for (; info.n_fields < RINGSIDE_MAX_FIELDS; info.n_fields++)
    {
      RingsideField *field = &fields[info.n_fields];

      field->key = rs_event_name_next_text (name, text);
      field->label = rs_event_name_next_text (name, field->key);
      field->text = rs_event_name_next_text (name, field->label);
      text = rs_event_name_next_text (name, field->text);
      if (strlen (text) != 2)
        break;
      field->format = text[0] - 'A';
      field->flags = text[1] - 'A';
    }
  return intern_type (builder, &info);
}
