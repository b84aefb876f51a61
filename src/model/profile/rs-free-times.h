/* When allocated memory was given back. Derived data: the first call sorts every allocation. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* For each allocation of @thread: when its address was next freed or given out again, by any thread of the
 * process. It is G_MAXINT64 for never, and G_MININT64 if the address is unknown. */
const gint64 *rs_profile_get_release_times (const RsProfile *profile, RsThreadIndex thread);

G_END_DECLS
