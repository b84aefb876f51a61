/* A compiler fills and copies large structures by calling memset () and memcpy (). Those of the process may
 * be a sanitizer's, which a signal handler must not enter, so the library has its own. */
#include "recorder/protocol/rs-arch.h"

void *rs_builtin_memset (void *to, int byte, size_t size) __asm__("memset");
void *rs_builtin_memcpy (void *to, const void *from, size_t size) __asm__("memcpy");

/* The pointer is volatile so that the loop does not become a call of itself. */
void *
rs_builtin_memset (void *to, int byte, size_t size)
{
  for (volatile uint8_t *at = to; size > 0; size--)
    *at++ = (uint8_t) byte;
  return to;
}

void *
rs_builtin_memcpy (void *to, const void *from, size_t size)
{
  rs_copy_unchecked (to, from, size);
  return to;
}
