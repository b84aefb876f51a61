/* Maps files that someone else may cut short, as a rebuild or `cp` over a library does. Any thread. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A private, writable mapping of the regular file @fd, or NULL. Pages that the file loses read as zeros,
 * where a plain mapping would raise SIGBUS. */
GBytes *rs_map_file (int fd);
/* The same for a mapping that someone else has made, for as long as the result lasts. */
GBytes *rs_guard_mapping (void *start, gsize size);

/* Opens a regular file for reading without ever blocking, as a FIFO or a device would; or returns -1. */
int rs_open_regular_file (const char *path);

G_END_DECLS
