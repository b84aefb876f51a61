/* What a profile says about itself: where it comes from, what it holds, and what it lacks. */
#pragma once

#include <adwaita.h>

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* @path may be NULL. */
GtkWindow *rs_info_window_new (const RsProfile *profile, const char *path);

G_END_DECLS
