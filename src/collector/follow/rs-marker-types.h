/* Turns the marker types of ringside.h into a profile's schemas. */
#pragma once

#include "model/profile/rs-builder.h"
#include "recorder/include/ringside.h"

G_BEGIN_DECLS

typedef struct
{
  RsSchemaIndex schema;
  guint n_keys;
  RsStringIndex keys[RINGSIDE_MAX_FIELDS]; /* Of the fields that take a value. */
  guint8 formats[RINGSIDE_MAX_FIELDS];
} RsMarkerType;

/* By RingsideType, up to RINGSIDE_TYPE_NETWORK. */
extern const RingsideTypeInfo rs_builtin_marker_types[];

/* Free it with g_free (). */
RsMarkerType *rs_marker_type_new (RsBuilder *builder, const RingsideTypeInfo *info);

G_END_DECLS
