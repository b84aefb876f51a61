/* Stands for every program that the docs record. It computes, allocates and sleeps, so that a profile of it
 * has each weight. Its argument is how many rounds it makes, if that is a number. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void *volatile kept;

__attribute__ ((noinline)) static void
parse (void)
{
  for (clock_t start = clock (); clock () - start < CLOCKS_PER_SEC / 100;)
    for (volatile int i = 0; i < 100000; i++)
      ;
  kept = realloc (kept, 1 << 20);
}

int
main (int argc, char **argv)
{
  long n_rounds = argc > 1 ? strtol (argv[1], NULL, 10) : 0;

  for (long i = 0; i < (n_rounds ?: 4); i++)
    {
      parse ();
      usleep (10000);
    }
  return 0;
}
