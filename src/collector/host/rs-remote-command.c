#include "collector/host/rs-remote-command.h"

#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "collector/host/rs-paths.h"

static const char *
get_flatpak_info_path (void)
{
  return g_getenv ("RINGSIDE_FLATPAK_INFO") ?: "/.flatpak-info";
}

gboolean
rs_is_in_flatpak (void)
{
  return g_file_test (get_flatpak_info_path (), G_FILE_TEST_EXISTS);
}

gboolean
rs_records_elsewhere (const RsRecordOptions *options)
{
  return options->ssh_host != NULL || (!options->is_relayed && rs_is_in_flatpak ());
}

/* What is kept, and where, stays our business. The other side forgets in step with us, unless a live view
 * keeps everything. */
static void
add_record_arguments (GStrvBuilder *argv, const RsRecordOptions *options, const char *const *command,
                      const char *output)
{
  RsRecordOptions there = *options;

  there.output = (char *) output;
  there.control_fd = 4;
  there.stream_fd = 0;
  there.ssh_host = NULL;
  if (options->stream_fd != 0)
    there.keep_last = NULL;
  there.quiet = there.is_relayed = TRUE;
  g_strv_builder_add (argv, "record");
  rs_record_options_add_arguments (&there, argv);
  g_strv_builder_add (argv, "--");
  g_strv_builder_addv (argv, (const char **) command);
}

static gboolean
init_ssh (RsTransport *self, const RsRecordOptions *options, const char *const *command, GError **error)
{
  g_autoptr (GStrvBuilder) argv = g_strv_builder_new ();
  g_autoptr (GStrvBuilder) remote = g_strv_builder_new ();
  g_autoptr (GString) line = g_string_new (NULL);
  g_auto (GStrv) ssh = NULL;
  g_auto (GStrv) words = NULL;

  if (!g_shell_parse_argv (g_getenv ("RINGSIDE_SSH") ?: "ssh", NULL, &ssh, error))
    return FALSE;
  /* ssh carries only the standard streams, so the control commands come as input and move aside. */
  g_strv_builder_add_many (remote, "sh", "-c", "exec \"$@\" 4<&0 </dev/null", "sh",
                           g_getenv ("RINGSIDE_REMOTE") ?: "ringside", NULL);
  add_record_arguments (remote, options, command, "-");
  words = g_strv_builder_end (remote);
  for (GStrv word = words; *word != NULL; word++)
    {
      g_autofree char *quoted = g_shell_quote (*word);

      g_string_append_printf (line, "%s ", quoted);
    }
  g_strv_builder_addv (argv, (const char **) ssh);
  g_strv_builder_add_many (argv, "-T", "--", options->ssh_host, line->str, NULL);
  *self = (RsTransport){ g_strv_builder_end (argv), STDOUT_FILENO, STDIN_FILENO, TRUE };
  return TRUE;
}

typedef struct
{
  char *app;     /* Where the host has the sandbox's /app, */
  char *runtime; /* and its /usr. */
  char *loader;
  GPtrArray *library_folders;
} Host;

static char *
to_host_path (const Host *host, const char *path)
{
  g_autofree char *real = realpath (path, NULL);

  if (real != NULL && g_str_has_prefix (real, "/app/"))
    return g_build_filename (host->app, real + strlen ("/app"), NULL);
  if (real != NULL && g_str_has_prefix (real, "/usr/"))
    return g_build_filename (host->runtime, real + strlen ("/usr"), NULL);
  return g_strdup (path);
}

static int
add_loaded_file (struct dl_phdr_info *info, size_t size, void *data)
{
  Host *host = data;
  g_autofree char *path = info->dlpi_name[0] == '/' ? to_host_path (host, info->dlpi_name) : NULL;
  g_autofree char *folder = path != NULL ? g_path_get_dirname (path) : NULL;

  if (path != NULL && info->dlpi_addr == getauxval (AT_BASE))
    host->loader = g_steal_pointer (&path);
  if (folder != NULL && !g_ptr_array_find_with_equal_func (host->library_folders, folder, g_str_equal, NULL))
    g_ptr_array_add (host->library_folders, g_steal_pointer (&folder));
  return 0;
}

static void
host_clear (Host *host)
{
  g_free (host->app);
  g_free (host->runtime);
  g_free (host->loader);
  g_ptr_array_unref (host->library_folders);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Host, host_clear)

/* The host's libraries may be too old for us, so the collector runs through the loader and libraries that
 * this process has. They are given as arguments, which leaves the program's environment alone. */
gboolean
rs_add_host_command (GStrvBuilder *argv, const char *const *options, GError **error)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();
  g_auto (Host) host = { .library_folders = g_ptr_array_new_null_terminated (0, g_free, TRUE) };
  g_autofree char *own = rs_find_part (RS_PART_COMMAND, error);
  g_autofree char *libraries = NULL, *ringside = NULL;

  if (own == NULL || !g_key_file_load_from_file (info, get_flatpak_info_path (), G_KEY_FILE_NONE, error)
      || (host.app = g_key_file_get_string (info, "Instance", "app-path", error)) == NULL
      || (host.runtime = g_key_file_get_string (info, "Instance", "runtime-path", error)) == NULL)
    return FALSE;
  dl_iterate_phdr (add_loaded_file, &host);
  libraries = g_strjoinv (":", (char **) host.library_folders->pdata);
  ringside = to_host_path (&host, own);

  g_strv_builder_add_many (argv, "flatpak-spawn", "--host", "--watch-bus", NULL);
  g_strv_builder_addv (argv, (const char **) options);
  g_strv_builder_add_many (argv, host.loader, "--library-path", libraries, ringside, NULL);
  return TRUE;
}

static gboolean
init_flatpak (RsTransport *self, const RsRecordOptions *options, const char *const *command, GError **error)
{
  g_autoptr (GStrvBuilder) argv = g_strv_builder_new ();
  g_autofree char *folder = g_get_current_dir ();
  g_autofree char *directory = g_strconcat ("--directory=", folder, NULL);

  if (!rs_add_host_command (argv, (const char *[]){ "--forward-fd=3", "--forward-fd=4", directory, NULL },
                            error))
    return FALSE;
  add_record_arguments (argv, options, command, "/dev/fd/3");
  *self = (RsTransport){ g_strv_builder_end (argv), 3, 4, FALSE };
  return TRUE;
}

gboolean
rs_transport_init (RsTransport *self, const RsRecordOptions *options, const char *const *command,
                   GError **error)
{
  return (options->ssh_host != NULL ? init_ssh : init_flatpak) (self, options, command, error);
}

void
rs_transport_clear (RsTransport *self)
{
  g_clear_pointer (&self->argv, g_strfreev);
}
