/* Short waits at the very start, while the collector is still reading libc's debug data. */
#include "work.h"

static NOINLINE void
first_nap (void)
{
  CHECK (usleep (8000) == 0);
}

static NOINLINE void
second_nap (void)
{
  CHECK (usleep (14000) == 0);
}

int
main (void)
{
  first_nap ();
  second_nap ();
  CHECK (usleep (40000) == 0);
  return 0;
}
