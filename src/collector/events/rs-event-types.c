/* Marker types: the built-in ones, and those that programs declare. */
#include "collector/events/rs-events-private.h"
#include "model/markers/rs-tasks.h"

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
                                      ? rs_marker_type_new (self->builder, &rs_builtin_marker_types[number])
                                      : intern_task_type (self->builder, number - RS_TYPE_TASK);
  return self->builtin_types[number];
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
  return rs_marker_type_new (builder, &info);
}
