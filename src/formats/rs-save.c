#include "formats/rs-save.h"

#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#include "formats/capture/rs-capture.h"
#include "formats/chrome/rs-chrome-writer.h"
#include "formats/gecko/rs-gecko.h"
#include "formats/io/rs-file-bytes.h"
#include "formats/io/rs-gzip-stream.h"
#include "formats/pprof/rs-pprof.h"
#include "formats/rs-losses.h"
#include "formats/text/rs-folded-writer.h"
#include "formats/text/rs-svg-writer.h"
#include "model/analysis/rs-note-markers.h"
#include "model/stacks/rs-source-file.h"

static gboolean
write_capture (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options, GError **error)
{
  return rs_capture_write (profile, stream, options->cancellable, error);
}

const char *const rs_format_names[] = { "capture", "processed", "gecko", "folded",
                                        "chrome",  "svg",       "pprof", NULL };

static const struct
{
  RsWriteFunc write;
  RsListLossesFunc list_losses;
  const char *suffixes[3]; /* Of the names that ask for it, before any ".gz". The longest match counts. */
} writers[RS_N_FORMATS] = {
  [RS_FORMAT_CAPTURE] = { write_capture, NULL, { ".ringside" } },
  [RS_FORMAT_PROCESSED] = { rs_gecko_write_processed, NULL, { ".json" } },
  [RS_FORMAT_GECKO] = { rs_gecko_write_raw, rs_gecko_list_raw_losses },
  [RS_FORMAT_FOLDED] = { rs_folded_write, rs_folded_list_losses, { ".folded" } },
  [RS_FORMAT_CHROME] = { rs_chrome_write, rs_chrome_list_losses, { ".trace", ".trace.json" } },
  [RS_FORMAT_SVG] = { rs_svg_write, rs_svg_list_losses, { ".svg" } },
  [RS_FORMAT_PPROF] = { rs_pprof_write, rs_pprof_list_losses, { ".pprof", ".pb" } },
};

RsFormat
rs_format_for_path (const char *path)
{
  g_autofree char *name = g_ascii_strdown (path, -1);
  RsFormat found = RS_FORMAT_CAPTURE;
  gsize longest = 0;

  if (g_str_has_suffix (name, ".gz"))
    *strrchr (name, '.') = '\0';
  for (RsFormat format = 0; format < RS_N_FORMATS; format++)
    for (const char *const *suffix = writers[format].suffixes; *suffix != NULL; suffix++)
      if (g_str_has_suffix (name, *suffix) && strlen (*suffix) > longest)
        {
          found = format;
          longest = strlen (*suffix);
        }
  return found;
}

gboolean
rs_profile_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                  GError **error)
{
  gboolean has_markers = options->format != RS_FORMAT_CAPTURE && !rs_format_holds_sums (options->format);
  g_autoptr (RsProfile) marked =
      has_markers && profile->notes.rows.length > 0 ? rs_profile_with_note_markers (profile) : NULL;

  return writers[options->format].write (marked ?: profile, stream, options, error);
}

GStrv
rs_format_list_losses (RsFormat format, const RsProfile *profile)
{
  g_autoptr (GStrvBuilder) losses = g_strv_builder_new ();

  if (writers[format].list_losses != NULL)
    writers[format].list_losses (profile, losses);
  if (format != RS_FORMAT_CAPTURE && rs_profile_get_property (profile, RS_KEPT_CODE_PROPERTY) != NULL)
    g_strv_builder_add (losses, _ ("The kept code and source are left out."));
  return g_strv_builder_end (losses);
}

typedef struct
{
  const RsProfile *profile;
  const RsSaveOptions *options;
  gboolean gzip;
} Job;

static gboolean
write_to_fd (const Job *job, int fd, GError **error)
{
  g_autoptr (GOutputStream) file = g_unix_output_stream_new (fd, FALSE);
  g_autoptr (GOutputStream) stream = job->gzip ? rs_gzip_stream_new (file) : g_object_ref (file);

  return rs_profile_write (job->profile, stream, job->options, error)
         && (!job->gzip || rs_gzip_stream_finish (RS_GZIP_STREAM (stream), job->options->cancellable, error));
}

/* A device or a pipe cannot be replaced. */
static gboolean
write_in_place (const Job *job, const char *path, GError **error)
{
  int fd = open (path, O_WRONLY | O_CLOEXEC);
  gboolean done = fd >= 0 ? write_to_fd (job, fd, error) : rs_fail_with_errno (error);

  if (fd >= 0)
    close (fd);
  return done;
}

static gboolean
give_name (int fd, const char *path)
{
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", fd);

  return linkat (AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* g_file_replace () would not do: it writes straight into a new file, and into one that has other links.
 * Where the file system allows, the file has no name until it is whole, so an interrupted save leaves
 * nothing. */
static gboolean
write_and_rename (const Job *job, const char *path, mode_t mode, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path), *unique = g_uuid_string_random ();
  g_autofree char *temporary = g_strconcat (folder, "/.ringside-", unique, NULL);
  int unnamed = open (folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  int fd = unnamed >= 0 ? unnamed : open (temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
  gboolean done;

  if (fd < 0)
    return rs_fail_with_errno (error);
  /* Some file systems have no modes, which is no reason to fail. */
  fchmod (fd, mode);
  done = write_to_fd (job, fd, error)
         && ((fsync (fd) == 0 && (unnamed < 0 || give_name (fd, temporary)) && rename (temporary, path) == 0)
             || rs_fail_with_errno (error));
  if (!done)
    unlink (temporary);
  close (fd);
  return done;
}

gboolean
rs_file_is_being_recorded (const char *path)
{
  int fd = open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  gboolean is_locked = fd >= 0 && flock (fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

  if (fd >= 0)
    close (fd);
  return is_locked;
}

static gboolean
write_to_path (const Job *job, const char *path, GError **error)
{
  char target[PATH_MAX];
  struct stat status;

  if (g_str_equal (path, "-"))
    return write_to_fd (job, STDOUT_FILENO, error);
  if (stat (path, &status) != 0)
    return write_and_rename (job, path, 0600, error);
  if (!S_ISREG (status.st_mode))
    return write_in_place (job, path, error);
  if (access (path, W_OK) != 0 || realpath (path, target) == NULL)
    return rs_fail_with_errno (error);
  if (rs_file_is_being_recorded (target))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_BUSY, _ ("A recording is writing to it"));
      return FALSE;
    }
  return write_and_rename (job, target, status.st_mode & 0777, error);
}

static gboolean
asks_for_gzip (const char *path)
{
  g_autofree char *lower = g_ascii_strdown (path, -1);

  return g_str_has_suffix (lower, ".gz");
}

gboolean
rs_profile_save_to_fd (const RsProfile *profile, int fd, const char *name, const RsSaveOptions *options,
                       GError **error)
{
  return write_to_fd (&(Job){ profile, options, asks_for_gzip (name) }, fd, error);
}

gboolean
rs_profile_save (const RsProfile *profile, const char *path, const RsSaveOptions *options, GError **error)
{
  g_autofree char *name = g_filename_display_name (path);
  Job job = { profile, options, asks_for_gzip (path) };

  if (write_to_path (&job, path, error))
    return TRUE;
  g_prefix_error (error, _ ("Could not save %s: "), name);
  return FALSE;
}
