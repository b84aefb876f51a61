/* What may stay in a profile that is stripped for sharing. Everything here lists what is allowed, so what
 * nobody has thought of is removed. Each column and member says beside its id whether it is public; the rules
 * here are for the public ones that mix a program's vocabulary with its user's data. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

/* Removes from the builder's profile all that is private, but for payloads, and for URLs and paths in names.
 * The texts are still among its strings, so the result is only fit to be copied with RS_COPY_STRIP. */
void rs_sharing_remove_private (RsBuilder *builder);
/* The part of that which replaces the names that a program can make up as it runs. */
void rs_sharing_replace_names (RsBuilder *builder);

typedef enum
{
  RS_FIELD_DROP,
  RS_FIELD_KEEP,
  RS_FIELD_EMPTY,    /* The text goes, and the field stays for readers that count on it. */
  RS_FIELD_RENUMBER, /* An id: only which are equal matters. */
} RsFieldFate;

/* For a field of a marker of the type @type. @format is RS_N_FIELD_FORMATS if the type's schema does not
 * describe it. */
RsFieldFate rs_sharing_judge_field (const char *type, const char *key, RsFieldFormat format,
                                    RsValueKind kind);

G_END_DECLS
