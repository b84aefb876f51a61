/* Reading debug data for the first time can take long. A thread that must stay watchful has such work done on
 * another one, and is called back while it waits. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Runs in the middle of a look-up, so it must not use modules or namers. */
typedef void (*RsMeanwhileFunc) (gpointer user_data);

/* For the calling thread; NULL for none. */
void rs_slow_work_set_meanwhile (RsMeanwhileFunc meanwhile, gpointer user_data);
/* Returns what @work returns. */
gpointer rs_slow_work_do (GThreadFunc work, gpointer data);

G_END_DECLS
