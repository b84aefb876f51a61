/* Works in first_phase, says so, and when a byte or the end comes on standard input works in second_phase. */
#include "work.h"

static NOINLINE void
first_phase (void)
{
  BURN_MS (100);
}

static NOINLINE void
second_phase (void)
{
  BURN_MS (100);
}

static NOINLINE void
wait_for_input (void)
{
  char byte;

  say_ok ();
  CHECK (read (STDIN_FILENO, &byte, 1) >= 0);
}

int
main (void)
{
  first_phase ();
  wait_for_input ();
  second_phase ();
  wait_for_input ();
  return 0;
}
