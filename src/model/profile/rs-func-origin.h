/* Whose code a function is, as far as its name, file and library tell. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef enum
{
  RS_ORIGIN_LIBRARY, /* Of an installed library, even if it was inlined; built into an interpreter; or
                        unnamed. */
  RS_ORIGIN_RUNTIME, /* Of the C library or another runtime that programs start in and wait through. */
  RS_ORIGIN_OWN,
  RS_ORIGIN_PLACEHOLDER, /* One of rs-placeholders.h, which says how well the stack is known. */
} RsOrigin;

/* An RsOrigin per function. Derived data. */
const guint8 *rs_profile_get_func_origins (const RsProfile *profile);
/* Whether a file lies where a system or a package manager puts them. */
gboolean rs_path_is_installed (const char *path);

static inline gboolean
rs_profile_is_runtime_func (const RsProfile *profile, RsFuncIndex func)
{
  RsOrigin origin = rs_profile_get_func_origins (profile)[func];

  return origin == RS_ORIGIN_RUNTIME || origin == RS_ORIGIN_PLACEHOLDER;
}

static inline gboolean
rs_profile_is_own_func (const RsProfile *profile, RsFuncIndex func)
{
  return rs_profile_get_func_origins (profile)[func] == RS_ORIGIN_OWN;
}

G_END_DECLS
