/* Preloaded, it opens a scope in the main thread and never leaves it. */
#include <ringside.h>

__attribute__ ((constructor)) static void
open_scope (void)
{
  ringside_scope_enter (RINGSIDE_NAME ("open"), NULL);
}
