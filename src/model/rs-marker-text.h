/* Markers as people read them: field values in Gecko's formats, and its label templates. The text is
 * plain, never markup, and follows the user's locale. */
#pragma once

#include "model/rs-marker.h"

G_BEGIN_DECLS

typedef enum
{
  RS_LABEL_CHART,   /* May be empty. */
  RS_LABEL_TABLE,   /* Without a template, the fields on one line. */
  RS_LABEL_TOOLTIP, /* Without a template, the name. */
} RsLabelKind;

typedef struct
{
  char *label;
  char *value; /* Lists and tables take several lines. */
} RsMarkerDetail;

/* Seconds since the profile's range began, to the microsecond. */
RsFigure rs_format_moment (const RsProfile *profile, gint64 time_ns);
/* Empty for an instant; "at least ..." if an end is missing. */
RsFigure rs_marker_format_duration (const RsProfile *profile, RsMarkerRef marker);

/* Appends a row of @fields, of a marker or a span, in the format that @schema gives its key. @schema may be
 * RS_NONE. */
void rs_field_append_text (GString *text, const RsProfile *profile, const RsFieldTable *fields, guint32 field,
                           RsSchemaIndex schema);
/* One line. */
char *rs_marker_dup_label (const RsProfile *profile, RsMarkerRef marker, RsLabelKind kind);
/* RsMarkerDetail: the schema's fields in its order, then those that it does not describe. */
GArray *rs_marker_list_details (const RsProfile *profile, RsMarkerRef marker);
/* All that is known of the marker, stack included, for the clipboard. */
char *rs_marker_dup_description (const RsProfile *profile, RsMarkerRef marker);

G_END_DECLS
