/* Built static, so that the library cannot enter it. */
#include <stdio.h>
#include <unistd.h>

int
main (void)
{
  for (char **entry = environ; *entry != NULL; entry++)
    puts (*entry);
  return 0;
}
