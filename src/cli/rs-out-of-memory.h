/* GLib and other libraries end the program with a signal when an allocation fails. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* From now on, that is a message and RS_EXIT_BAD_FILE instead. */
void rs_exit_when_out_of_memory (void);

G_END_DECLS
