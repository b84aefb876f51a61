/* One marker: where it is, its fields, and its text as people read it. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

/* Types that Gecko gives a meaning beyond their schema. */
#define RS_NETWORK_TYPE "Network"
#define RS_IPC_TYPE "IPC"
#define RS_SCREENSHOT_TYPE "CompositorScreenshot"

/* Tables only grow, so a reference also holds in later snapshots of a recording. */
typedef struct
{
  RsThreadIndex thread;
  guint32 row;
} RsMarkerRef;

#define RS_NO_MARKER ((RsMarkerRef){ RS_NONE, RS_NONE })

static inline gboolean
rs_marker_equal (RsMarkerRef a, RsMarkerRef b)
{
  return a.thread == b.thread && a.row == b.row;
}

static inline gboolean
rs_marker_exists (const RsProfile *profile, RsMarkerRef marker)
{
  return marker.thread < profile->n_threads
         && marker.row < profile->threads[marker.thread]->markers.rows.length;
}

static inline RsRange
rs_marker_get_range (const RsProfile *profile, RsMarkerRef marker)
{
  const RsMarkerTable *markers = &profile->threads[marker.thread]->markers;

  return (RsRange){ markers->start_ns[marker.row], markers->end_ns[marker.row] };
}

static inline const char *
rs_marker_get_name (const RsProfile *profile, RsMarkerRef marker)
{
  return rs_profile_get_string (profile, profile->threads[marker.thread]->markers.name[marker.row]);
}

/* By start, then thread, then row. */
int rs_marker_compare (const RsProfile *profile, RsMarkerRef a, RsMarkerRef b);
/* The name of its schema, or "". */
const char *rs_marker_get_type_name (const RsProfile *profile, RsMarkerRef marker);
/* The schema called @name, or RS_NONE. */
RsSchemaIndex rs_profile_find_schema (const RsProfile *profile, const char *name);

/* The name that a marker is grouped under. Each request has a name of its own, so those of the schema
 * @network, which may be RS_NONE, go by their type. */
static inline RsStringIndex
rs_markers_get_group (const RsProfile *profile, const RsMarkerTable *markers, guint32 row,
                      RsSchemaIndex network)
{
  if (network != RS_NONE && markers->schema[row] == network)
    return profile->schemas.name[network];
  return markers->name[row];
}

/* The row of schema_fields that describes @key, or RS_NONE. @schema may be RS_NONE. */
guint32 rs_profile_find_schema_field (const RsProfile *profile, RsSchemaIndex schema, RsStringIndex key);

/* The row of the thread's fields that holds @key, or RS_NONE. */
guint32 rs_marker_find_field (const RsProfile *profile, RsMarkerRef marker, const char *key);
/* NULL unless the field is there and holds text. */
const char *rs_marker_get_string (const RsProfile *profile, RsMarkerRef marker, const char *key);
/* NAN unless the field is there and holds a number. */
double rs_marker_get_number (const RsProfile *profile, RsMarkerRef marker, const char *key);

/* As in JavaScript. @field may be RS_NONE. */
static inline gboolean
rs_field_is_truthy (const RsFieldTable *fields, guint32 field)
{
  switch (field == RS_NONE ? RS_VALUE_NULL : fields->kind[field])
    {
    case RS_VALUE_NULL:
      return FALSE;
    case RS_VALUE_REAL:
      return __builtin_fabs (fields->value[field].real) > 0;
    case RS_VALUE_JSON:
      return TRUE;
    default: /* The empty string is number 0. */
      return fields->value[field].integer != 0;
    }
}

/* A time field's milliseconds on the profile's clock. RS_NO_TIME if it is NAN or out of range. */
gint64 rs_time_from_ms (double time_ms);

G_END_DECLS
