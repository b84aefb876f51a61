/* Reads the clock for 0.3 s, and prints the share of that time that went missing between two readings.
 * This shows a slowdown far below the variation in a program's running time. */
#include "work.h"

int
main (void)
{
  int64_t start = wall_ns (), last = start, missing = 0;

  while (last - start < 300 * NS_PER_MS)
    {
      int64_t now = wall_ns ();

      if (now - last > NS_PER_US)
        missing += now - last;
      last = now;
    }
  printf ("%f\n", (double) missing / (double) (last - start));
  return 0;
}
