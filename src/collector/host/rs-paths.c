#include "config.h"

#include "collector/host/rs-paths.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <string.h>
#include <sys/auxv.h>

static const struct
{
  const char *in_build;
  const char *installed;
} parts[] = {
  [RS_PART_COMMAND] = { "src/cli/ringside", RS_BINDIR "/ringside" },
  [RS_PART_VIEWER] = { "src/app/ringside-viewer", RS_PKGLIBDIR "/ringside-viewer" },
  [RS_PART_QUERY] = { "src/cli/ringside-query", RS_PKGLIBDIR "/ringside-query" },
  [RS_PART_RECORDER] = { "src/recorder/libringside.so", RS_LIBDIR "/libringside.so.0" },
  [RS_PART_RUNTIMES] = { "src/recorder/python", RS_PKGLIBDIR },
  [RS_PART_ALLOCATIONS] = { "src/recorder/heap/libringside-allocations.so",
                            RS_PKGLIBDIR "/libringside-allocations.so" },
  [RS_PART_GLIB] = { "src/recorder/companions/libringside-glib.so", RS_PKGLIBDIR "/libringside-glib.so" },
  [RS_PART_LOCALES] = { "po", RS_LOCALEDIR },
};

/* Where the prefix is now, if @folder is where the configured @installed folder has moved. */
static char *
find_prefix (const char *folder, const char *installed)
{
  const char *below_prefix = installed + strlen (RS_PREFIX);

  if (!g_str_has_prefix (installed, RS_PREFIX) || !g_str_has_suffix (folder, below_prefix))
    return NULL;
  return g_strndup (folder, strlen (folder) - strlen (below_prefix));
}

static char *
locate (RsPart part, const char *program)
{
  g_autofree char *folder = g_path_get_dirname (program);
  g_autofree char *build = g_canonicalize_filename ("../..", folder);
  g_autofree char *build_mark = g_build_filename (build, "meson-private", NULL);
  g_autofree char *prefix = NULL;

  /* Every program of a build folder, tests too, lies two levels down. */
  if (g_file_test (build_mark, G_FILE_TEST_IS_DIR))
    return g_build_filename (build, parts[part].in_build, NULL);

  prefix = find_prefix (folder, RS_BINDIR);
  if (prefix == NULL)
    prefix = find_prefix (folder, RS_PKGLIBDIR);
  if (prefix == NULL || !g_str_has_prefix (parts[part].installed, RS_PREFIX))
    return g_strdup (parts[part].installed);
  return g_strconcat (prefix, parts[part].installed + strlen (RS_PREFIX), NULL);
}

char *
rs_find_part (RsPart part, GError **error)
{
  /* Started through the loader, as from a Flatpak, that link leads to the loader and not to us. */
  g_autofree char *program = getauxval (AT_BASE) == 0
                                 ? g_canonicalize_filename (program_invocation_name, NULL)
                                 : g_file_read_link ("/proc/self/exe", error);
  g_autofree char *path = program != NULL ? locate (part, program) : NULL;

  if (path != NULL && !g_file_test (path, G_FILE_TEST_EXISTS))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("A part of Ringside is not installed: %s"),
                   path);
      return NULL;
    }
  return g_steal_pointer (&path);
}
