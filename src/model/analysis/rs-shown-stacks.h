/* Makes stacks out of paths, so that a file has what transforms and filters leave. A frame that is shown
 * keeps its line and address. Both results still hold the old stacks, which rs_profile_cut () leaves behind.
 */
#pragma once

#include "model/stacks/rs-call-paths.h"

G_BEGIN_DECLS

/* Stands for a traced call that is filtered out while its caller is not, since it still took that time. */
#define RS_DROPPED_LABEL "[dropped]"

/* The profile of @paths with more stacks. *@out_shown gives each old one its new one, or RS_NONE. */
RsProfile *rs_profile_with_shown_stacks (const RsCallPaths *paths, RsStackIndex **out_shown);
/* The same, and every event has its new stack. */
RsProfile *rs_profile_apply_paths (const RsCallPaths *paths);

G_END_DECLS
