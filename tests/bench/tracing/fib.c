/* fib(33), 11.4 million calls, as many times as the argument says. */
#include <stdlib.h>

__attribute__ ((noinline)) static int
fib (int n)
{
  volatile int sum = n < 2 ? n : fib (n - 1) + fib (n - 2);

  return sum;
}

int
main (int argc, char **argv)
{
  for (int left = argc > 1 ? atoi (argv[1]) : 1; left > 0; left--)
    if (fib (33) != 3524578)
      return 1;
  return 0;
}
