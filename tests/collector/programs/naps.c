/* Says "ok", takes 15 naps of 30 ms, and says so again. */
#include "work.h"

static NOINLINE void
nap (void)
{
  CHECK (usleep (30000) == 0);
}

int
main (void)
{
  say_ok ();
  for (int i = 0; i < 15; i++)
    nap ();
  return say_ok ();
}
