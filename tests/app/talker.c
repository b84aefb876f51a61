/* Works and says so, until the file that its argument names exists. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

__attribute__ ((noinline)) static void
crunch (void)
{
  for (clock_t end = clock () + CLOCKS_PER_SEC / 100; clock () < end;)
    for (int i = 0; i < 200000; i++)
      sink += i;
}

int
main (int argc, char **argv)
{
  const char *greeting = getenv ("GREETING");

  alarm (120);
  printf ("\033[1m%s\033[0m\n", greeting != NULL ? greeting : "started");
  for (int round = 0; argc > 1 && access (argv[1], F_OK) != 0; round++)
    {
      crunch ();
      printf ("round %d\n", round);
      usleep (10000);
    }
  return argc > 2 ? atoi (argv[2]) : 0;
}
