/* operator new and its kin only pass a request on to malloc, so their callers get what they allocate. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* For each stack: itself without the allocating functions at its end, unless it has no others. NULL for a
 * profile of another tool's, whose figures stay as that tool shows them. */
const RsStackIndex *rs_profile_get_allocating_callers (const RsProfile *profile);

G_END_DECLS
