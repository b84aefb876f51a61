#include "model/markers/rs-marker.h"

#include <math.h>
#include <string.h>

const char *
rs_marker_get_type_name (const RsProfile *profile, RsMarkerRef marker)
{
  RsSchemaIndex schema = profile->threads[marker.thread]->markers.schema[marker.row];

  return schema == RS_NONE ? "" : rs_profile_get_string (profile, profile->schemas.name[schema]);
}

RsSchemaIndex
rs_profile_find_schema (const RsProfile *profile, const char *name)
{
  for (RsSchemaIndex schema = 0; schema < profile->schemas.rows.length; schema++)
    if (g_str_equal (rs_profile_get_string (profile, profile->schemas.name[schema]), name))
      return schema;
  return RS_NONE;
}

guint32
rs_profile_find_schema_field (const RsProfile *profile, RsSchemaIndex schema, RsStringIndex key)
{
  guint32 first = 0;
  guint32 length = schema == RS_NONE ? 0 : rs_profile_get_schema_fields (profile, schema, &first);

  for (guint32 row = first; row < first + length; row++)
    if (profile->schema_fields.key[row] == key && profile->schema_fields.format[row] != RS_FIELD_FORMAT_FIXED)
      return row;
  return RS_NONE;
}

guint32
rs_marker_find_field (const RsProfile *profile, RsMarkerRef marker, const char *key)
{
  const RsThread *thread = profile->threads[marker.thread];
  guint32 first = thread->markers.first_field[marker.row];

  for (guint32 field = first; field < first + thread->markers.n_fields[marker.row]; field++)
    if (g_str_equal (rs_profile_get_string (profile, thread->fields.key[field]), key))
      return field;
  return RS_NONE;
}

const char *
rs_marker_get_string (const RsProfile *profile, RsMarkerRef marker, const char *key)
{
  const RsFieldTable *fields = &profile->threads[marker.thread]->fields;
  guint32 field = rs_marker_find_field (profile, marker, key);

  if (field == RS_NONE || fields->kind[field] != RS_VALUE_STRING)
    return NULL;
  return rs_profile_get_string (profile, fields->value[field].string);
}

double
rs_marker_get_number (const RsProfile *profile, RsMarkerRef marker, const char *key)
{
  guint32 field = rs_marker_find_field (profile, marker, key);

  return field == RS_NONE ? NAN : rs_field_get_number (&profile->threads[marker.thread]->fields, field);
}

gint64
rs_time_from_ms (double time_ms)
{
  const gint64 limit_ns = RS_MAX_TIME;
  double time_ns = time_ms * RS_NS_PER_MS;

  return fabs (time_ns) < (double) limit_ns ? llround (time_ns) : RS_NO_TIME;
}

int
rs_marker_compare (const RsProfile *profile, RsMarkerRef a, RsMarkerRef b)
{
  gint64 a_ns = rs_marker_get_range (profile, a).start_ns, b_ns = rs_marker_get_range (profile, b).start_ns;

  if (a_ns != b_ns)
    return RS_COMPARE (a_ns, b_ns);
  return a.thread != b.thread ? RS_COMPARE (a.thread, b.thread) : RS_COMPARE (a.row, b.row);
}
