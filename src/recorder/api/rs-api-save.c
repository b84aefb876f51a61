/* Fetching the profile from the collector while recording goes on. */
#include "recorder/api/rs-ask.h"
#include "recorder/core/rs-process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A descriptor of the profile, or -1. */
static int
open_profile (int format, const char *name, size_t *out_size)
{
  RsRequest request = { RS_REQUEST_PROFILE, format };
  size_t length = strlen (name);
  char path[64];
  int fd = -1;

  /* Only the end of a name tells its format. */
  strcpy (request.text, name + (length < sizeof request.text ? 0 : length - sizeof request.text + 1));
  if (!rs_ask_begin ())
    return -1;
  if (rs_ask_next (&request))
    {
      snprintf (path, sizeof path, "/proc/%d/fd/%d", rs_process.session->collector_pid, (int) request.result);
      fd = rs_syscall (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
      if (fd < 0)
        rs_fail ("Cannot read the profile from the collector: %s", strerror (-fd));
      rs_ask_next (&(RsRequest){ RS_REQUEST_RELEASE });
    }
  rs_ask_end ();
  *out_size = fd >= 0 ? rs_syscall (SYS_lseek, fd, 0, SEEK_END) : 0;
  return fd >= 0 ? fd : -1;
}

char *
ringside_get_profile (RingsideFileFormat format, size_t *out_size)
{
  size_t size, done = 0;
  int fd = open_profile (format, "", &size);
  char *profile = fd >= 0 ? malloc (size + 1) : NULL;
  long n_read = 1;

  if (fd < 0)
    return NULL;
  for (; profile != NULL && done < size && n_read > 0; done += n_read)
    n_read = rs_syscall (SYS_pread64, fd, profile + done, size - done, done);
  rs_syscall (SYS_close, fd);
  if (profile == NULL || done != size)
    {
      free (profile);
      rs_fail ("There is not enough memory for the profile");
      return NULL;
    }
  profile[size] = '\0';
  if (out_size != NULL)
    *out_size = size;
  return profile;
}

/* These two return 0 or an error number. */
static int
copy_file (int to, int from, size_t size)
{
  for (off_t offset = 0; (size_t) offset < size;)
    {
      long n_written = rs_syscall (SYS_sendfile, to, from, &offset, size - offset);

      if (n_written <= 0 && n_written != -EINTR)
        return n_written < 0 ? -n_written : EIO;
    }
  return -rs_syscall (SYS_fsync, to);
}

static int
replace_file (const char *path, int from, size_t size)
{
  const char *slash = strrchr (path, '/');
  struct stat status;
  char *temporary;
  int fd, error;

  if (rs_syscall (SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 && !S_ISREG (status.st_mode))
    return S_ISDIR (status.st_mode) ? EISDIR : EEXIST;
  if (asprintf (&temporary, "%.*s.ringside-XXXXXX", slash != NULL ? (int) (slash + 1 - path) : 0, path) < 0)
    return ENOMEM;
  fd = mkostemp (temporary, O_CLOEXEC);
  error = fd < 0 ? errno : copy_file (fd, from, size);
  if (error == 0)
    error = -rs_syscall (SYS_renameat, AT_FDCWD, temporary, AT_FDCWD, path);
  if (fd >= 0 && error != 0)
    rs_path_syscall (unlink, temporary);
  if (fd >= 0)
    rs_syscall (SYS_close, fd);
  free (temporary);
  return error;
}

bool
ringside_save (const char *path)
{
  size_t size;
  int error, fd;
  char *target;

  if (path == NULL)
    return rs_fail ("No file was named");
  fd = open_profile (-1, path, &size);
  if (fd < 0)
    return false;
  target = realpath (path, NULL);
  error = replace_file (target != NULL ? target : path, fd, size);
  free (target);
  rs_syscall (SYS_close, fd);
  return error == 0 || rs_fail ("Could not save %s: %s", path, strerror (error));
}
