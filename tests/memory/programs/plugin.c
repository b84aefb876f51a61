/* Built twice, with the same code under two names. */
#include <stdlib.h>

void enter (void);
void SITE (void);

static void *volatile sink;

__attribute__ ((noinline)) void
SITE (void)
{
  sink = malloc (777);
}

void
enter (void)
{
  SITE ();
}
