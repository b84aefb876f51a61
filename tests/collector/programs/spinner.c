/* Never blocks, and spends each half of every millisecond in another function, so every tick finds the same.
 */
#include "work.h"

#define HALF_NS (NS_PER_MS / 2)

static NOINLINE void
first_half (int64_t end_ns)
{
  while (wall_ns () < end_ns)
    SPIN (3000);
}

static NOINLINE void
second_half (int64_t end_ns)
{
  while (wall_ns () < end_ns)
    SPIN (3001);
}

int
main (void)
{
  int64_t time_ns = wall_ns ();

  FOR_CPU_MS (1500)
  {
    first_half (time_ns += HALF_NS);
    second_half (time_ns += HALF_NS);
  }
  return say_ok ();
}
