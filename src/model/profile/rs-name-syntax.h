/* The lexical structure of a demangled name: its brackets, and the C++ operators that only look like them. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The end of the word, operator name or other character at @at. */
const char *rs_name_skip_token (const char *at);
/* The same, but a bracket goes with all up to its partner. Without a partner, it goes with the rest. */
const char *rs_name_skip_group (const char *at);
/* The bracket that closes the one at @open, or NULL. */
const char *rs_name_find_closing (const char *open);

/* Appends @name up to @end and an ellipsis; or less, so that no bracket stays open. */
void rs_name_append_elided (GString *out, const char *name, const char *end);

G_END_DECLS
