/* Scopes and Chrome's slices are spans, and people also look for them among the markers. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

#define RS_SCOPE_TYPE "Scope"
/* What is worth copying for a profile that is only being opened. */
#define RS_MAX_SCOPE_MARKERS 4000000

/* A profile to show: after each thread's own markers it has one for each span of an RS_FUNC_LABEL function.
 * It is @profile itself if there are none, or more than @max_scopes. To save or rename it, go back to
 * rs_profile_get_source (). */
RsProfile *rs_profile_with_scope_markers (const RsProfile *profile, guint64 max_scopes);

G_END_DECLS
