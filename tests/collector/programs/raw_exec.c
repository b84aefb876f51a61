/* raw_exec CMD...: becomes CMD without the C library's knowledge, as Go does. */
#include "processor.h"
#include "work.h"

int
main (int argc, char **argv)
{
  return call_without_libc (SYS_execve, (long) argv[1], (long) (argv + 1), environ, 0) != 0;
}
