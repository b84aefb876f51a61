/* Small pprof files, encoded without the project's own writer. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* @types is as "alloc_space/bytes cpu/nanoseconds", with the default last. @samples is as "f 1 2|g 3 4": each
 * has a stack of one function, and a value of each type. */
GBytes *rs_test_pprof_new (const char *types, const char *samples);

G_END_DECLS
