/* Reading debug data for the first time can take long. A thread that must stay watchful has such work done on
 * another one, and is called back if it has to wait. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct RsBackgroundLoad RsBackgroundLoad;

/* Runs in the middle of a look-up, so it must not use modules or namers. */
typedef void (*RsMeanwhileFunc) (gpointer user_data);

/* For the calling thread; NULL for none. */
void rs_background_load_set_meanwhile (RsMeanwhileFunc meanwhile, gpointer user_data);

RsBackgroundLoad *rs_background_load_start (GThreadFunc work, gpointer data);
gboolean rs_background_load_is_done (RsBackgroundLoad *self);
/* Waits, frees @self, and returns what the work returned. */
gpointer rs_background_load_finish (RsBackgroundLoad *self);

G_END_DECLS
