#include "collector/host/rs-command-input.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <unistd.h>

#include "collector/host/rs-descriptors.h"

/* A longer line is cut. */
#define MAX_COMMAND_BYTES 8192

gboolean
rs_command_input_init (RsCommandInput *self, int fd, GError **error)
{
  self->pending = g_string_new (NULL);
  self->fd = fd != 0 ? rs_take_descriptor (fd) : -1;
  if (fd == 0 || self->fd >= 0)
    return TRUE;
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (errno), _ ("Cannot read --control-fd: %s"),
               g_strerror (errno));
  return FALSE;
}

void
rs_command_input_clear (RsCommandInput *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_string_free (self->pending, TRUE);
}

void
rs_command_input_read (RsCommandInput *self, RsCommandFunc obey, gpointer user_data)
{
  char buffer[MAX_COMMAND_BYTES], *end;
  gssize n_read;

  if (self->fd < 0 || poll (&(struct pollfd){ self->fd, POLLIN }, 1, 0) <= 0)
    return;
  n_read = read (self->fd, buffer, sizeof buffer);
  /* Whoever steered has gone, and the recording goes on. */
  if (n_read == 0 || (n_read < 0 && errno != EINTR && errno != EAGAIN))
    {
      close (self->fd);
      self->fd = -1;
    }

  g_string_append_len (self->pending, buffer, MAX (n_read, 0));
  while ((end = memchr (self->pending->str, '\n', self->pending->len)) != NULL)
    {
      char *argument;

      *end = '\0';
      argument = strchrnul (g_strchomp (self->pending->str), ' ');
      if (*argument != '\0')
        *argument++ = '\0';
      obey (self->pending->str, argument, user_data);
      g_string_erase (self->pending, 0, end + 1 - self->pending->str);
    }
  g_string_truncate (self->pending, MAX_COMMAND_BYTES);
}
