/* What in a profile may be private. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* @text with each URL replaced by "<URL>" and each path by "<path>", or NULL if it has none. */
char *rs_scrub_text (const char *text);
/* Whether a property says nothing of the user or of their data. */
gboolean rs_scrub_keeps_property (const char *key, const char *json);

typedef enum
{
  RS_SCRUB_DROP,
  RS_SCRUB_KEEP,
  RS_SCRUB_EMPTY,    /* The text goes, and the field stays for readers that count on it. */
  RS_SCRUB_RENUMBER, /* An id: only which are equal matters. */
} RsScrubAction;

/* What to do with a field of a marker of the type @type. @format is RS_N_FIELD_FORMATS if the type's schema
 * does not describe it. */
RsScrubAction rs_scrub_judge_field (const char *type, const char *key, RsFieldFormat format,
                                    RsValueKind kind);

G_END_DECLS
