#include "app/recording/rs-console.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <pty.h>
#include <sys/stat.h>
#include <termios.h>

#define MAX_LINE_BYTES 1000
#define MAX_LINES 2000
#define MAX_PENDING_BYTES (32 << 10)
#define FLUSH_MS 100
#define ESCAPE '\033'

/* With SIGPIPE ignored, tee goes on copying when one of its outputs has gone. */
#define RELAY_SCRIPT "trap '' PIPE INT HUP QUIT; exec tee /dev/fd/3"

typedef enum
{
  IN_TEXT,
  AFTER_ESCAPE,
  IN_CONTROL_SEQUENCE,
  IN_SYSTEM_COMMAND,
  AFTER_RETURN,
} Mode;

struct RsConsole
{
  GtkTextBuffer *buffer;
  GThread *thread;
  GCancellable *cancellable;
  int fd;
  RsLineFunc on_line;
  gpointer user_data;

  GString *line; /* The thread's. */
  Mode mode;

  GMutex mutex;
  GString *pending;
  guint flush_source;
};

/* ---- The main thread ---- */

static gboolean
flush (gpointer data)
{
  RsConsole *self = data;
  g_autofree char *text = NULL;
  GtkTextIter start, end;
  int n_surplus;

  g_mutex_lock (&self->mutex);
  text = g_utf8_make_valid (self->pending->str, self->pending->len);
  g_string_truncate (self->pending, 0);
  self->flush_source = 0;
  g_mutex_unlock (&self->mutex);

  /* Every line is pending with a newline before it, so that no empty line ends the text. */
  gtk_text_buffer_get_end_iter (self->buffer, &end);
  gtk_text_buffer_insert (self->buffer, &end, text + (gtk_text_iter_is_start (&end) && *text == '\n'), -1);
  n_surplus = gtk_text_buffer_get_line_count (self->buffer) - MAX_LINES;
  if (n_surplus > 0)
    {
      gtk_text_buffer_get_start_iter (self->buffer, &start);
      gtk_text_buffer_get_iter_at_line (self->buffer, &end, n_surplus);
      gtk_text_buffer_delete (self->buffer, &start, &end);
    }
  return G_SOURCE_REMOVE;
}

/* ---- The reading thread ---- */

static void
end_line (RsConsole *self)
{
  self->on_line (self->line->str, self->user_data);

  g_mutex_lock (&self->mutex);
  if (self->pending->len > MAX_PENDING_BYTES)
    g_string_assign (self->pending, "\n…");
  g_string_append_c (self->pending, '\n');
  g_string_append_len (self->pending, self->line->str, self->line->len);
  if (self->flush_source == 0)
    self->flush_source = g_timeout_add (FLUSH_MS, flush, self);
  g_mutex_unlock (&self->mutex);
  g_string_truncate (self->line, 0);
}

/* Drops a terminal's escape sequences, and the part of a line that a carriage return overwrites. */
static void
take_byte (RsConsole *self, guchar byte)
{
  if (byte == '\n')
    {
      self->mode = IN_TEXT;
      end_line (self);
    }
  else if (self->mode == AFTER_ESCAPE)
    self->mode = byte == '['   ? IN_CONTROL_SEQUENCE
                 : byte == ']' ? IN_SYSTEM_COMMAND
                 : byte < '0'  ? AFTER_ESCAPE
                               : IN_TEXT;
  else if (byte == ESCAPE || (byte == '\r' && self->mode == IN_TEXT))
    {
      if (self->mode == AFTER_RETURN)
        g_string_truncate (self->line, 0);
      self->mode = byte == ESCAPE ? AFTER_ESCAPE : AFTER_RETURN;
    }
  else if (self->mode == IN_CONTROL_SEQUENCE || self->mode == IN_SYSTEM_COMMAND)
    {
      if (self->mode == IN_CONTROL_SEQUENCE ? byte >= '@' : byte == '\a')
        self->mode = IN_TEXT;
    }
  else if (byte >= ' ' || byte == '\t')
    {
      if (self->mode == AFTER_RETURN)
        g_string_truncate (self->line, 0);
      self->mode = IN_TEXT;
      if (self->line->len < MAX_LINE_BYTES)
        g_string_append_c (self->line, byte);
    }
}

static gpointer
read_in_thread (gpointer data)
{
  RsConsole *self = data;
  struct pollfd fds[] = { { self->fd, POLLIN }, { g_cancellable_get_fd (self->cancellable), POLLIN } };
  guchar bytes[1 << 16];
  gssize n_read;

  while (TEMP_FAILURE_RETRY (poll (fds, G_N_ELEMENTS (fds), -1)) > 0 && fds[1].revents == 0
         && (n_read = TEMP_FAILURE_RETRY (read (self->fd, bytes, sizeof bytes))) > 0)
    for (gssize i = 0; i < n_read; i++)
      take_byte (self, bytes[i]);
  if (self->line->len > 0)
    end_line (self);
  g_cancellable_release_fd (self->cancellable);
  return NULL;
}

/* ---- Setting up ---- */

/* Falls back on a pipe where there are no terminals. */
static gboolean
open_channel (gboolean is_terminal, int fds[2], GError **error)
{
  struct winsize size = { .ws_row = 24, .ws_col = 120 };
  struct termios modes;

  ioctl (STDOUT_FILENO, TIOCGWINSZ, &size);
  if (!is_terminal || openpty (&fds[0], &fds[1], NULL, NULL, &size) != 0)
    return g_unix_open_pipe (fds, FD_CLOEXEC, error);
  tcgetattr (fds[1], &modes);
  modes.c_oflag &= ~OPOST;
  tcsetattr (fds[1], TCSANOW, &modes);
  return TRUE;
}

/* Returns what the program is to write to, or -1. An @echo_fd of -1 is none. */
static int
start_relay (int viewer_fd, int echo_fd, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_STDERR_SILENCE | (echo_fd < 0 ? G_SUBPROCESS_FLAGS_STDOUT_SILENCE : 0));
  g_autoptr (GSubprocess) relay = NULL;
  int fds[2];

  if (!open_channel (echo_fd < 0 || isatty (echo_fd), fds, error))
    return -1;
  g_subprocess_launcher_take_stdin_fd (launcher, fds[0]);
  g_subprocess_launcher_take_fd (launcher, dup (viewer_fd), 3);
  if (echo_fd >= 0)
    g_subprocess_launcher_take_stdout_fd (launcher, dup (echo_fd));
  relay = g_subprocess_launcher_spawn (launcher, error, "/bin/sh", "-c", RELAY_SCRIPT, NULL);
  if (relay != NULL)
    return fds[1];
  close (fds[1]);
  return -1;
}

static gboolean
is_same_file (int first_fd, int second_fd)
{
  struct stat first, second;

  return fstat (first_fd, &first) == 0 && fstat (second_fd, &second) == 0 && first.st_dev == second.st_dev
         && first.st_ino == second.st_ino;
}

static gboolean
connect_launcher (GSubprocessLauncher *launcher, gboolean echo, int viewer_fd, GError **error)
{
  int out_fd = start_relay (viewer_fd, echo ? STDOUT_FILENO : -1, error), err_fd;

  if (out_fd < 0)
    return FALSE;
  g_subprocess_launcher_take_stdout_fd (launcher, out_fd);
  err_fd = echo && !is_same_file (STDOUT_FILENO, STDERR_FILENO)
               ? start_relay (viewer_fd, STDERR_FILENO, error)
               : dup (out_fd);
  g_subprocess_launcher_take_stderr_fd (launcher, err_fd);
  return err_fd >= 0;
}

RsConsole *
rs_console_new (GSubprocessLauncher *launcher, gboolean echo, RsLineFunc on_line, gpointer user_data,
                GError **error)
{
  RsConsole *self;
  gboolean connected;
  int fds[2];

  if (!g_unix_open_pipe (fds, FD_CLOEXEC, error))
    return NULL;
  connected = connect_launcher (launcher, echo, fds[1], error);
  close (fds[1]);
  if (!connected)
    {
      close (fds[0]);
      return NULL;
    }

  self = g_new0 (RsConsole, 1);
  self->buffer = gtk_text_buffer_new (NULL);
  gtk_text_buffer_set_enable_undo (self->buffer, FALSE);
  self->cancellable = g_cancellable_new ();
  self->fd = fds[0];
  self->on_line = on_line;
  self->user_data = user_data;
  self->line = g_string_new (NULL);
  self->pending = g_string_new (NULL);
  g_mutex_init (&self->mutex);
  self->thread = g_thread_new ("console", read_in_thread, self);
  return self;
}

void
rs_console_free (RsConsole *self)
{
  g_cancellable_cancel (self->cancellable);
  g_thread_join (self->thread);
  g_clear_handle_id (&self->flush_source, g_source_remove);
  close (self->fd);
  g_object_unref (self->buffer);
  g_object_unref (self->cancellable);
  g_string_free (self->line, TRUE);
  g_string_free (self->pending, TRUE);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

GtkTextBuffer *
rs_console_get_buffer (RsConsole *self)
{
  return self->buffer;
}
