/* Says "ok", takes 15 naps of 30 ms, and says so again. With an argument, libringside cannot see them. */
#include "work.h"

#include <sys/syscall.h>

static NOINLINE void
nap (int is_hidden)
{
  CHECK ((is_hidden ? syscall (SYS_nanosleep, &(struct timespec){ 0, 30 * NS_PER_MS }, NULL) : usleep (30000))
         == 0);
}

int
main (int argc, char **argv)
{
  say_ok ();
  for (int i = 0; i < 15; i++)
    nap (argc > 1);
  return say_ok ();
}
