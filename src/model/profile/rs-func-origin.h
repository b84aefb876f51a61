/* Whose code a function is, as far as its name and library tell. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Whether @func belongs to the C library or another runtime that programs start in and wait through. */
gboolean rs_profile_is_runtime_func (const RsProfile *profile, RsFuncIndex func);
/* Whether it is the program's own: in an executable or a script, and in no runtime or installed library. */
gboolean rs_profile_is_own_func (const RsProfile *profile, RsFuncIndex func);

G_END_DECLS
