/* The collector's own file descriptors. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Keeps an inherited descriptor from the programs that we start, and returns its number; or -1. If it is
 * standard output, that becomes standard error. */
int rs_take_descriptor (int fd);
/* Whether @fd may stay open, and leave enough for the files that are opened for a moment. */
gboolean rs_can_keep_descriptor (int fd);

G_END_DECLS
