#include "cli/rs-repeat-input.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_BYTES (64 << 10)

static void
close_fd (int *fd)
{
  if (*fd >= 0)
    close (*fd);
  *fd = -1;
}

static gboolean
fail (GError **error)
{
  int cause = errno;

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (cause),
               _ ("Cannot keep standard input for the next run: %s"), g_strerror (cause));
  return FALSE;
}

gboolean
rs_repeated_input_init (RsRepeatedInput *self, GError **error)
{
  g_autofree char *path = NULL;
  struct stat input;

  *self = (RsRepeatedInput){ .file_start = -1, .source_fd = -1, .copy_fd = -1, .run_fd = -1 };
  if (fstat (STDIN_FILENO, &input) != 0)
    return TRUE;
  if (!S_ISFIFO (input.st_mode) && !S_ISSOCK (input.st_mode))
    {
      self->file_start = S_ISCHR (input.st_mode) ? -1 : lseek (STDIN_FILENO, 0, SEEK_CUR);
      return TRUE;
    }
  self->copy_fd = g_file_open_tmp ("ringside-input-XXXXXX", &path, error);
  if (self->copy_fd < 0)
    return FALSE;
  unlink (path);
  self->source_fd = fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  return (self->source_fd >= 0 && fcntl (self->copy_fd, F_SETFD, FD_CLOEXEC) == 0) || fail (error);
}

void
rs_repeated_input_clear (RsRepeatedInput *self)
{
  close_fd (&self->source_fd);
  close_fd (&self->copy_fd);
  close_fd (&self->run_fd);
}

static void
end_if_all_sent (RsRepeatedInput *self)
{
  if (self->source_fd < 0 && self->n_sent == self->n_copied)
    close_fd (&self->run_fd);
}

gboolean
rs_repeated_input_rewind (RsRepeatedInput *self, GError **error)
{
  int ends[2];

  if (self->copy_fd < 0)
    return self->file_start < 0 || lseek (STDIN_FILENO, self->file_start, SEEK_SET) >= 0 || fail (error);
  close_fd (&self->run_fd);
  if (pipe2 (ends, O_CLOEXEC) != 0)
    return fail (error);
  dup2 (ends[0], STDIN_FILENO);
  close (ends[0]);
  fcntl (ends[1], F_SETFL, O_NONBLOCK);
  self->run_fd = ends[1];
  self->n_sent = 0;
  end_if_all_sent (self);
  return TRUE;
}

struct pollfd
rs_repeated_input_get_poll (const RsRepeatedInput *self)
{
  if (self->run_fd < 0 || self->n_sent < self->n_copied)
    return (struct pollfd){ self->run_fd, POLLOUT };
  return (struct pollfd){ self->source_fd, POLLIN };
}

static gboolean
copy_more (RsRepeatedInput *self, GError **error)
{
  char chunk[CHUNK_BYTES];
  ssize_t n_read = read (self->source_fd, chunk, sizeof chunk);

  if (n_read < 0)
    return errno == EAGAIN || errno == EINTR || fail (error);
  if (n_read == 0)
    close_fd (&self->source_fd);
  /* A short write sets no errno. */
  errno = ENOSPC;
  if (write (self->copy_fd, chunk, n_read) != n_read)
    return fail (error);
  self->n_copied += n_read;
  return TRUE;
}

static gboolean
send_more (RsRepeatedInput *self, GError **error)
{
  char chunk[CHUNK_BYTES];
  ssize_t n_read = pread (self->copy_fd, chunk, sizeof chunk, self->n_sent);
  ssize_t n_written = n_read >= 0 ? write (self->run_fd, chunk, n_read) : -1;

  if (n_written < 0)
    return errno == EAGAIN || errno == EINTR || fail (error);
  self->n_sent += n_written;
  return TRUE;
}

gboolean
rs_repeated_input_pass_on (RsRepeatedInput *self, GError **error)
{
  if (!(self->n_sent < self->n_copied ? send_more : copy_more) (self, error))
    {
      close_fd (&self->run_fd);
      return FALSE;
    }
  end_if_all_sent (self);
  return TRUE;
}
