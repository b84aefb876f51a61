/* Markers as people read them: field values in Gecko's formats, and its label templates. The text is
 * plain, never markup, and follows the user's locale. */
#pragma once

#include "model/markers/rs-marker.h"

G_BEGIN_DECLS

typedef enum
{
  RS_MARKER_LABEL_CHART,   /* May be empty. */
  RS_MARKER_LABEL_TABLE,   /* Without a template, the fields on one line. */
  RS_MARKER_LABEL_TOOLTIP, /* Without a template, the name. */
} RsMarkerLabelKind;

typedef struct
{
  char *label;
  char *value;   /* Lists and tables take several lines. */
  guint32 field; /* The row that it shows, or RS_NONE. */
} RsMarkerDetail;

/* Its name, or failing that its process's or its id; or its process's label, if it goes by that. */
const char *rs_profile_get_thread_name (const RsProfile *profile, RsThreadIndex thread);
/* With its process, where there are several. */
char *rs_profile_dup_thread_title (const RsProfile *profile, RsThreadIndex index);
/* The same with its id: "worker (4711)". */
char *rs_profile_dup_thread_with_id (const RsProfile *profile, RsThreadIndex index);
/* For a sentence: the longest form of its name that is not too long. */
char *rs_profile_dup_func_title (const RsProfile *profile, RsFuncIndex func);
/* Seconds since the profile's range began, to the microsecond. */
RsFigure rs_format_moment (const RsProfile *profile, gint64 time_ns);
/* Empty for an instant; a lower bound if an end is missing. */
RsFigure rs_marker_format_duration (const RsProfile *profile, RsMarkerRef marker);

/* Cuts @string between characters, and marks the cut. */
void rs_string_append_at_most (GString *text, const char *string, gsize max_bytes);
/* Appends a row of @fields, of a marker or a span, in the format that @schema gives its key. @schema may be
 * RS_NONE. */
void rs_field_append_text (GString *text, const RsProfile *profile, const RsFieldTable *fields, guint32 field,
                           RsSchemaIndex schema);
/* One line. */
char *rs_marker_dup_label (const RsProfile *profile, RsMarkerRef marker, RsMarkerLabelKind kind);
/* The template of a schema's labels, or NULL. @schema may be RS_NONE. */
const char *rs_profile_get_label_template (const RsProfile *profile, RsSchemaIndex schema,
                                           RsMarkerLabelKind kind);

/* A table label up to its first number or time, and where that number comes from. */
typedef struct
{
  char *text;
  RsStringIndex number_key; /* Of a field, or RS_NONE. */
  gboolean number_is_duration;
} RsLabelLead;

RsLabelLead rs_marker_dup_label_lead (const RsProfile *profile, RsMarkerRef marker);
/* What follows @name in @label, which often begins by repeating it. */
const char *rs_marker_label_skip_name (const char *label, const char *name);
/* Whether a field that no schema describes tells more than the marker's own times and phases do. */
gboolean rs_field_is_telling (const RsProfile *profile, RsStringIndex key);
/* RsMarkerDetail: the fields that @schema shows, in its order; all that are telling if it lists none. */
GArray *rs_fields_list_details (const RsProfile *profile, const RsFieldTable *fields, guint32 first_field,
                                guint32 n_fields, RsSchemaIndex schema);
/* The same for a marker. */
GArray *rs_marker_list_fields (const RsProfile *profile, RsMarkerRef marker);
/* RsMarkerDetail: its fields, the phases of a request, and what the schema says of the type. */
GArray *rs_marker_list_details (const RsProfile *profile, RsMarkerRef marker);
/* All that is known of the marker, stack included, for the clipboard. */
char *rs_marker_dup_description (const RsProfile *profile, RsMarkerRef marker);

G_END_DECLS
