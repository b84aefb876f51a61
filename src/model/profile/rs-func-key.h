/* A function by its names, to find it again where rows are numbered otherwise: in a file that was saved
 * again, or in the next run of a program that has changed. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* It borrows its texts, none of which is NULL. */
typedef struct
{
  const char *name;
  const char *library;
  const char *file;
  guint32 line;
  guint32 column;
} RsFuncKey;

RsFuncKey rs_profile_get_func_key (const RsProfile *profile, RsFuncIndex func);
/* For each key the function that is most like it, or RS_NONE. It goes through the profile once. */
RsFuncIndex *rs_profile_find_func_keys (const RsProfile *profile, const RsFuncKey *keys, guint n_keys);

/* Whether the end of a symbol, such as ".isra.0", marks a copy or a part that a compiler made. */
gboolean rs_is_clone_suffix (const char *suffix);
/* The length of @name without what a compiler adds, and changes from build to build. */
gsize rs_name_get_stable_length (const char *name);

G_END_DECLS
