#include "formats/perf/rs-perf-data.h"

#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/io/rs-file-bytes.h"
#include "formats/io/rs-lines.h"
#include "formats/perf/rs-perf-script.h"

/* perf gets the data as a descriptor, so that no file name can pass for an option. */
#define DATA_FD 3
#define READ_SIZE (1 << 16)
#define MAX_LINE (1 << 26)
#define MAX_COMPLAINT 300

static int
check_fd (int fd, GError **error)
{
  if (fd < 0)
    rs_fail_with_errno (error);
  return fd;
}

/* perf seeks in its input, so what came through a pipe or gzip needs a file. */
static int
open_data (RsInput *input, GError **error)
{
  g_autoptr (GOutputStream) stream = NULL;
  int fd;

  if (input->path != NULL)
    return check_fd (open (input->path, O_RDONLY | O_CLOEXEC), error);
  fd = check_fd (memfd_create ("perf.data", MFD_CLOEXEC), error);
  if (fd < 0)
    return -1;
  stream = g_unix_output_stream_new (fd, FALSE);
  if (g_output_stream_write_all (stream, input->data, input->size, NULL, input->options.cancellable, error))
    return fd;
  close (fd);
  return -1;
}

static GSubprocess *
start_perf (RsInput *input, int complaints_fd, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_autoptr (GError) spawn_error = NULL;
  GSubprocess *perf;
  int data_fd = open_data (input, error);

  if (data_fd < 0)
    return NULL;
  g_subprocess_launcher_take_fd (launcher, data_fd, DATA_FD);
  g_subprocess_launcher_take_stderr_fd (launcher, fcntl (complaints_fd, F_DUPFD_CLOEXEC, DATA_FD + 1));
  /* With no server named, neither perf nor the addr2line that it runs downloads anything. */
  g_subprocess_launcher_unsetenv (launcher, "DEBUGINFOD_URLS");
  g_subprocess_launcher_setenv (launcher, "LC_ALL", "C", TRUE);
  /* --force lets it read a file that another user recorded. */
  perf = g_subprocess_launcher_spawn (launcher, &spawn_error, "perf", "script", "--force", "--ns", "--header",
                                      "--show-lost-events", "--fields=+pid",
                                      "--input=/proc/self/fd/" G_STRINGIFY (DATA_FD), NULL);
  if (perf == NULL)
    g_set_error (error, spawn_error->domain, spawn_error->code,
                 _ ("Reading perf.data needs the perf program. Install it, or open the output of “perf "
                    "script” instead. %s"),
                 spawn_error->message);
  return perf;
}

/* Reads the whole lines in @buffer, and leaves the rest there. */
static gboolean
feed_lines (RsPerfScript *script, GByteArray *buffer, gsize length, GError **error)
{
  RsText rest = { (const char *) buffer->data, length };
  RsText line;

  while (rs_text_take_line (&rest, &line))
    if (!rs_perf_script_add_line (script, line, error))
      return FALSE;
  g_byte_array_remove_range (buffer, 0, length);
  return TRUE;
}

static gboolean
read_output (GInputStream *stream, RsPerfScript *script, GCancellable *cancellable, GError **error)
{
  g_autoptr (GByteArray) buffer = g_byte_array_new ();

  while (buffer->len < MAX_LINE)
    {
      guint kept = buffer->len;
      const guint8 *newline;
      gssize n_read;

      g_byte_array_set_size (buffer, kept + READ_SIZE);
      n_read = g_input_stream_read (stream, buffer->data + kept, READ_SIZE, cancellable, error);
      if (n_read <= 0)
        return n_read == 0 && feed_lines (script, buffer, kept, error);
      g_byte_array_set_size (buffer, kept + n_read);
      newline = memrchr (buffer->data + kept, '\n', n_read);
      if (newline != NULL && !feed_lines (script, buffer, newline + 1 - buffer->data, error))
        return FALSE;
    }
  g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT, _ ("perf printed a line of over %d MB"),
               MAX_LINE >> 20);
  return FALSE;
}

/* The start of what perf wrote to its standard error, on one line. */
static char *
read_complaint (int fd)
{
  char text[MAX_COMPLAINT];
  gssize length = pread (fd, text, sizeof text, 0);
  char *complaint = g_utf8_make_valid (text, MAX (length, 0));

  g_strstrip (g_strdelimit (complaint, "\n\t", ' '));
  if (*complaint != '\0')
    return complaint;
  g_free (complaint);
  return g_strdup (_ ("it gave no reason"));
}

static gboolean
run_perf (RsInput *input, RsBuilder *builder, int complaints_fd, GError **error)
{
  g_autoptr (GSubprocess) perf = start_perf (input, complaints_fd, error);
  g_autoptr (RsPerfScript) script = rs_perf_script_new (builder);
  g_autofree char *complaint = NULL;
  GCancellable *cancellable = input->options.cancellable;

  if (perf == NULL)
    return FALSE;
  if (!read_output (g_subprocess_get_stdout_pipe (perf), script, cancellable, error)
      || !g_subprocess_wait (perf, cancellable, error))
    {
      g_subprocess_force_exit (perf);
      return FALSE;
    }
  if (g_subprocess_get_successful (perf))
    return rs_perf_script_finish (script, error);

  complaint = read_complaint (complaints_fd);
  if (!rs_perf_script_finish (script, NULL))
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT, _ ("perf could not read it: %s"),
                   complaint);
      return FALSE;
    }
  rs_builder_add_warning (builder, N_ ("perf stopped before the end of the file: %s"), complaint);
  return TRUE;
}

gboolean
rs_perf_data_read (RsInput *input, RsBuilder *builder, GError **error)
{
  int complaints_fd = check_fd (memfd_create ("perf errors", MFD_CLOEXEC), error);
  gboolean ok;

  if (complaints_fd < 0)
    return FALSE;
  ok = run_perf (input, builder, complaints_fd, error);
  /* perf gives the date of the file that it reads, which here is a copy. */
  if (input->path == NULL)
    rs_builder_peek (builder)->meta.start_time_ms = 0;
  close (complaints_fd);
  return ok;
}
