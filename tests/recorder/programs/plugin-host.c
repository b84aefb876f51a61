/* Links only libc, and runs the main function of the library that its argument names. */
#include <dlfcn.h>

#include "work.h"

int
main (int argc, char **argv)
{
  void *library = argc == 2 ? dlopen (argv[1], RTLD_LAZY) : NULL;

  CHECK (library != NULL);
  return ((int (*) (void)) dlsym (library, "main")) ();
}
