/* Work on a thread of its own. Opening debug data takes long, and a collector must go on watching meanwhile.
 */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct RsBackgroundLoad RsBackgroundLoad;

RsBackgroundLoad *rs_background_load_start (GThreadFunc work, gpointer data);
gboolean rs_background_load_is_done (RsBackgroundLoad *self);
/* Waits, frees @self, and returns what the work returned. */
gpointer rs_background_load_finish (RsBackgroundLoad *self);

G_END_DECLS
