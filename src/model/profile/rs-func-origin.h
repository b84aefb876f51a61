/* Whose code a function is, as far as its name and library tell. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Whether @func belongs to the C library or another runtime that programs start in and wait through. */
gboolean rs_profile_is_runtime_func (const RsProfile *profile, RsFuncIndex func);
/* Whether it is the program's own: in no runtime or installed library, even if it was inlined from one. */
gboolean rs_profile_is_own_func (const RsProfile *profile, RsFuncIndex func);
/* A flag per function: whether a view of the program's own code keeps it. Unnamed code and what is built into
 * an interpreter are not kept; the labels of rs-placeholders.h that qualify a stack are. Derived data. */
const guint8 *rs_profile_get_own_funcs (const RsProfile *profile);

G_END_DECLS
