/* Crashes under a handler that lasts for one signal, as a program that logs its crashes does. */
#include "work.h"

static void
log_crash (int number)
{
  say_ok ();
}

int
main (void)
{
  volatile char *page = mmap (NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  forbid_core_file ();
  sigaction (SIGSEGV, &(struct sigaction){ .sa_handler = log_crash, .sa_flags = SA_RESETHAND }, NULL);
  *page = 1;
  return 1;
}
