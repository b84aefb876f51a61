#include "symbols/rs-download.h"

#include <dlfcn.h>
#include <glib/gi18n.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "symbols/rs-build-id.h"
#include "symbols/rs-debug-file.h"

/* The library is loaded on demand, as libdw does it: with libcurl, it would slow every start of Ringside. */
#define LIBRARY "libdebuginfod.so.1"

typedef struct debuginfod_client Client;
typedef int (*ProgressFunc) (Client *client, long done, long total);

struct RsDownloader
{
  Client *client;
  GCancellable *cancellable;
  Client *(*begin) (void);
  void (*end) (Client *client);
  void (*set_progress) (Client *client, ProgressFunc progress);
  int (*find) (Client *client, const unsigned char *build_id, int length, char **out_path);
};

static int
should_stop (Client *client, long done, long total)
{
  return g_cancellable_is_cancelled (g_cancellable_get_current ());
}

RsDownloader *
rs_downloader_new (GCancellable *cancellable, GError **error)
{
  const char *urls = g_getenv ("DEBUGINFOD_URLS");
  g_autofree RsDownloader *self = g_new0 (RsDownloader, 1);
  void *library;

  if (urls == NULL || urls[strspn (urls, " ")] == '\0')
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED,
          _ ("To download symbols, set DEBUGINFOD_URLS to your distribution’s debuginfod server"));
      return NULL;
    }
  library = dlopen (LIBRARY, RTLD_LAZY);
  if (library != NULL)
    {
      self->begin = dlsym (library, "debuginfod_begin");
      self->end = dlsym (library, "debuginfod_end");
      self->set_progress = dlsym (library, "debuginfod_set_progressfn");
      self->find = dlsym (library, "debuginfod_find_debuginfo");
      self->client = self->begin ();
    }
  if (self->client == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                   _ ("To download symbols, install %s (part of elfutils)"), LIBRARY);
      return NULL;
    }
  self->cancellable = cancellable;
  self->set_progress (self->client, should_stop);
  return g_steal_pointer (&self);
}

void
rs_downloader_free (RsDownloader *self)
{
  self->end (self->client);
  g_free (self);
}

char *
rs_downloader_fetch (RsDownloader *self, const char *build_id, GError **error)
{
  char *path = NULL;
  int result;

  if (self->cancellable != NULL)
    g_cancellable_push_current (self->cancellable);
  result = self->find (self->client, (const unsigned char *) build_id, 0, &path);
  if (self->cancellable != NULL)
    g_cancellable_pop_current (self->cancellable);

  if (result < 0)
    {
      g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (-result), g_strerror (-result));
      return NULL;
    }
  close (result);
  return path;
}

/* ---- For the viewer ---- */

static void
append_words (GString *words, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_auto (GStrv) parts = g_strsplit_set (valid, " \t\r\n", -1);

  for (GStrv part = parts; *part != NULL; part++)
    if (**part != '\0')
      g_string_append_printf (words, "%s%s", words->len > 0 ? " " : "", *part);
}

static void
append_listed_servers (GString *servers, const char *folder)
{
  g_autofree char *pattern = g_build_filename (folder, "*.urls", NULL);
  glob_t files = { 0 };

  glob (pattern, 0, NULL, &files);
  for (gsize i = 0; i < files.gl_pathc; i++)
    {
      g_autofree char *text = NULL;

      if (g_file_get_contents (files.gl_pathv[i], &text, NULL, NULL))
        append_words (servers, text);
    }
  globfree (&files);
}

char *
rs_choose_debuginfod_servers (const char *folder, const char *os_id)
{
  static const char *const known[][2] = {
    { "arch", "https://debuginfod.archlinux.org" },
    { "centos", "https://debuginfod.centos.org" },
    { "debian", "https://debuginfod.debian.net" },
    { "fedora", "https://debuginfod.fedoraproject.org" },
    { "opensuse-tumbleweed", "https://debuginfod.opensuse.org" },
    { "ubuntu", "https://debuginfod.ubuntu.com" },
  };
  const char *chosen = g_getenv ("DEBUGINFOD_URLS");
  GString *servers = g_string_new (NULL);

  if (chosen != NULL)
    append_words (servers, chosen);
  else
    append_listed_servers (servers, folder);
  for (guint i = 0; i < G_N_ELEMENTS (known) && chosen == NULL && servers->len == 0; i++)
    if (g_strcmp0 (os_id, known[i][0]) == 0)
      g_string_append (servers, known[i][1]);
  return g_string_free (servers, servers->len == 0);
}

static char *
dup_build_id (const RsProfile *profile, RsLibIndex lib)
{
  return g_ascii_strdown (rs_profile_get_string (profile, profile->libs.code_id[lib]), -1);
}

GArray *
rs_profile_list_nameless_libs (const RsProfile *profile)
{
  g_autofree guint8 *is_nameless = g_new0 (guint8, profile->libs.rows.length + 1);
  GArray *libs = g_array_new (FALSE, FALSE, sizeof (RsLibIndex));

  for (RsFrameIndex frame = 0; frame < profile->frames.rows.length; frame++)
    {
      RsFuncIndex func = profile->frames.func[frame];

      if ((profile->funcs.flags[func] & RS_FUNC_UNNAMED) && profile->funcs.lib[func] != RS_NONE)
        is_nameless[profile->funcs.lib[func]] = TRUE;
    }
  for (RsLibIndex lib = 0; lib < profile->libs.rows.length; lib++)
    {
      g_autofree char *build_id = is_nameless[lib] ? dup_build_id (profile, lib) : NULL;

      if (build_id != NULL && rs_is_build_id (build_id))
        g_array_append_val (libs, lib);
    }
  return libs;
}

static gboolean
download_in_child (const char *build_id, const char *servers, const char *ringside, GCancellable *cancellable,
                   GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_autoptr (GSubprocess) child = NULL;
  g_autofree char *cause = NULL;

  g_subprocess_launcher_setenv (launcher, "DEBUGINFOD_URLS", servers, TRUE);
  child = g_subprocess_launcher_spawn (launcher, error, ringside, RS_DOWNLOAD_COMMAND, build_id, NULL);
  if (child == NULL)
    return FALSE;
  if (!g_subprocess_communicate_utf8 (child, NULL, cancellable, &cause, NULL, error))
    {
      g_subprocess_force_exit (child);
      return FALSE;
    }
  if (*cause == '\0' || !g_subprocess_get_if_exited (child))
    return g_spawn_check_wait_status (g_subprocess_get_status (child), error);
  g_set_error_literal (error, G_IO_ERROR, g_subprocess_get_exit_status (child) - 1, cause);
  return FALSE;
}

gboolean
rs_download_debug_files (const RsProfile *profile, const char *servers, const char *ringside,
                         GCancellable *cancellable, GError **error)
{
  g_autoptr (GArray) libs = rs_profile_list_nameless_libs (profile);
  g_autoptr (GString) missing = g_string_new (NULL);

  for (guint i = 0; i < libs->len; i++)
    {
      RsLibIndex lib = g_array_index (libs, RsLibIndex, i);
      const char *name = rs_profile_get_string (profile, profile->libs.name[lib]);
      g_autofree char *build_id = dup_build_id (profile, lib);
      g_autoptr (GError) cause = NULL;

      if (download_in_child (build_id, servers, ringside, cancellable, &cause))
        continue;
      /* Any other failure would come again for each file, perhaps after a long wait. */
      if (!g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
        {
          g_set_error (error, cause->domain, cause->code,
                       _ ("Could not download the symbols of %s from %s: %s"), name, servers, cause->message);
          return FALSE;
        }
      g_string_append_printf (missing, "%s%s", missing->len > 0 ? ", " : "", name);
    }
  if (missing->len > 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("No symbols for %s were found at %s"),
                 missing->str, servers);
  return missing->len == 0;
}

/* dwz moves what a package's debug files have in common into one more. */
static void
fetch_shared_file (RsDownloader *self, const char *debug_path)
{
  g_autoptr (RsElf) debug = rs_elf_open (debug_path);
  g_autofree char *build_id = debug != NULL ? rs_get_shared_debug_link (debug, NULL) : NULL;

  if (build_id != NULL && rs_is_build_id (build_id))
    g_free (rs_downloader_fetch (self, build_id, NULL));
}

int
rs_download_command (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RsDownloader) downloader = NULL;
  g_autofree char *path = NULL;

  if (argc != 2 || !rs_is_build_id (argv[1]))
    return 1 + G_IO_ERROR_INVALID_ARGUMENT;
  if ((downloader = rs_downloader_new (NULL, &error)) == NULL
      || (path = rs_downloader_fetch (downloader, argv[1], &error)) == NULL)
    {
      fputs (error->message, stdout);
      return 1 + error->code;
    }
  fetch_shared_file (downloader, path);
  return 0;
}
