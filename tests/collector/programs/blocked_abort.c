/* Aborts with the signal blocked, as a JVM does. */
#include "work.h"

int
main (void)
{
  sigset_t signals;

  forbid_core_file ();
  sigfillset (&signals);
  sigprocmask (SIG_BLOCK, &signals, NULL);
  abort ();
}
