/* ELF build ids as text, and in Breakpad's form, by which Gecko profiles know a library. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Whether @text is one, in lower-case hex, and so safe in a path or a URL. */
gboolean rs_is_build_id (const char *text);
/* Both ids are in hex. An empty one gives an empty one. */
char *rs_build_id_to_breakpad (const char *build_id);

G_END_DECLS
