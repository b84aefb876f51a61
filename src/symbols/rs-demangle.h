/* Turns a linker's name for a function into the programmer's. Any thread. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Demangles C++ and Rust, without parameters, return type or hash. Symbol versions and the suffixes of a
 * compiler's clones, such as ".isra.0" and ".cold", go too, so that a function has one name. */
char *rs_demangle (const char *symbol);

G_END_DECLS
