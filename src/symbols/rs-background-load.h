/* Reading debug data for the first time can take long. A thread that must stay watchful has such work done on
 * another one, and is called back if it has to wait. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct RsSlowWork RsSlowWork;

/* Runs in the middle of a look-up, so it must not use modules or namers. */
typedef void (*RsMeanwhileFunc) (gpointer user_data);

/* For the calling thread; NULL for none. */
void rs_slow_work_set_meanwhile (RsMeanwhileFunc meanwhile, gpointer user_data);

RsSlowWork *rs_slow_work_start (GThreadFunc work, gpointer data);
gboolean rs_slow_work_is_done (RsSlowWork *self);
/* Waits, frees @self, and returns what the work returned. */
gpointer rs_slow_work_finish (RsSlowWork *self);

G_END_DECLS
