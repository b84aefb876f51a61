/* Each draft has a folder of its own, which is what is locked: the file in it may be replaced. */
#include "app/recording/rs-unsaved-recording.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#include "app/recording/rs-run-history.h"

#define SUFFIX ".ringside"
#define MAX_TITLE_CHARS 40

struct RsUnsavedRecording
{
  char *path;
  int lock_fd;
};

static char *
dup_root (void)
{
  g_autofree char *root = g_build_filename (g_get_user_state_dir (), "ringside", "unsaved", NULL);

  return g_canonicalize_filename (root, NULL);
}

static RsUnsavedRecording *
lock (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  RsUnsavedRecording draft = { .lock_fd = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) };

  if (draft.lock_fd < 0)
    return NULL;
  if (flock (draft.lock_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    {
      close (draft.lock_fd);
      return NULL;
    }
  draft.path = g_strdup (path);
  return g_memdup2 (&draft, sizeof draft);
}

RsUnsavedRecording *
rs_unsaved_recording_new (const char *title, GError **error)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *root = dup_root ();
  g_autofree char *stamp = g_date_time_format (now, "%Y%m%d-%H%M%S-%f-XXXXXX");
  g_autofree char *folder = g_build_filename (root, stamp, NULL);
  g_autofree char *name =
      g_strdelimit (g_utf8_substring (title, 0, MIN (g_utf8_strlen (title, -1), MAX_TITLE_CHARS)), "/", '-');
  RsUnsavedRecording *self = NULL;

  if (g_mkdir_with_parents (root, 0700) == 0 && g_mkdtemp (folder) != NULL)
    {
      g_autofree char *path = g_strconcat (folder, "/", name, SUFFIX, NULL);

      self = lock (path);
    }
  if (self == NULL)
    g_set_error (error, G_IO_ERROR, g_io_error_from_errno (errno), _ ("Cannot keep a recording in %s: %s"),
                 root, g_strerror (errno));
  return self;
}

RsUnsavedRecording *
rs_unsaved_recording_claim (const char *path)
{
  g_autofree char *root = dup_root ();
  g_autofree char *above = g_canonicalize_filename ("../..", path);

  return g_str_equal (root, above) ? lock (path) : NULL;
}

void
rs_unsaved_recording_free (RsUnsavedRecording *self)
{
  close (self->lock_fd);
  g_free (self->path);
  g_free (self);
}

void
rs_unsaved_recording_discard (RsUnsavedRecording *self)
{
  g_autofree char *folder = g_path_get_dirname (self->path);

  g_unlink (self->path);
  g_rmdir (folder);
  rs_run_history_forget (self->path);
  rs_unsaved_recording_free (self);
}

const char *
rs_unsaved_recording_get_path (const RsUnsavedRecording *self)
{
  return self->path;
}

static void
list_folder (const char *folder, GPtrArray *paths)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autoptr (RsUnsavedRecording) draft = g_str_has_suffix (name, SUFFIX) ? lock (path) : NULL;

      if (draft != NULL)
        g_ptr_array_add (paths, g_steal_pointer (&path));
    }
}

static int
compare_descending (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) b, *(char *const *) a);
}

GStrv
rs_list_unsaved_recordings (void)
{
  GPtrArray *paths = g_ptr_array_new ();
  g_autofree char *root = dup_root ();
  g_autoptr (GDir) dir = g_dir_open (root, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *folder = g_build_filename (root, name, NULL);

      list_folder (folder, paths);
    }
  g_ptr_array_sort (paths, compare_descending);
  g_ptr_array_add (paths, NULL);
  return (GStrv) g_ptr_array_free (paths, FALSE);
}
