/* raw_exec CMD...: becomes CMD without the C library's knowledge, as Go does. */
#include "work.h"

#include <sys/syscall.h>

int
main (int argc, char **argv)
{
  long result;

  __asm__ volatile("syscall"
                   : "=a"(result)
                   : "a"(SYS_execve), "D"(argv[1]), "S"(argv + 1), "d"(environ)
                   : "rcx", "r11", "memory");
  return result != 0;
}
