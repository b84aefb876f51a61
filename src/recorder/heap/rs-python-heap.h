/* CPython's own allocator, wrapped by the interface that tracemalloc uses. It serves an interpreter that is
 * part of the program or that the program is linked with. */
#pragma once

#include <stdbool.h>

extern bool rs_python_is_starting __attribute__ ((visibility ("hidden")));
void rs_python_heap_restore_hooks (void);

/* PYTHONMALLOC and -X dev replace the allocators while the interpreter starts. Call this within any wrapper.
 */
static inline void
rs_python_heap_keep_hooks (void)
{
  if (rs_python_is_starting)
    rs_python_heap_restore_hooks ();
}
