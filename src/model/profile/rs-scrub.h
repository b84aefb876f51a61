/* Finds the URLs and paths in a name that is otherwise fit to share. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* @text with each URL replaced by "<URL>" and each path by "<path>", or NULL if it has none. */
char *rs_scrub_text (const char *text);

G_END_DECLS
