#include "collector/host/rs-descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define SPARE_DESCRIPTORS 32

int
rs_take_descriptor (int fd)
{
  int copy;

  if (fd > STDERR_FILENO)
    return fcntl (fd, F_SETFD, FD_CLOEXEC) == 0 ? fd : -1;
  copy = fcntl (fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy >= 0 && fd == STDOUT_FILENO)
    dup2 (STDERR_FILENO, STDOUT_FILENO);
  return copy;
}

/* Descriptors are handed out lowest first, so a high one means that few are left. */
gboolean
rs_can_keep_descriptor (int fd)
{
  static struct rlimit limit;

  if (limit.rlim_cur == 0)
    getrlimit (RLIMIT_NOFILE, &limit);
  return (rlim_t) fd + SPARE_DESCRIPTORS < limit.rlim_cur;
}
