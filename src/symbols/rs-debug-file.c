#include "symbols/rs-debug-file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>

#include "symbols/rs-build-id.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

static gboolean
has_symbols (const RsElf *elf)
{
  return rs_elf_find_section_of_type (elf, SHT_SYMTAB) != NULL
         || rs_elf_find_section (elf, ".debug_info") != NULL;
}

/* Of two files of one build, the one with DWARF wins, then the one with a symbol table. */
static void
consider (RsElf **best, const char *build_id, char *path)
{
  G_GNUC_UNUSED g_autofree char *owned_path = path;
  g_autoptr (RsElf) elf = rs_elf_find_section (*best, ".debug_info") == NULL ? rs_elf_open (path) : NULL;

  if (elf == NULL || !g_str_equal (elf->build_id, build_id) || (*best != NULL && !has_symbols (elf)))
    return;
  g_clear_pointer (best, rs_elf_free);
  *best = g_steal_pointer (&elf);
}

static void
search_folder (RsElf **best, const char *folder, const char *build_id, const char *name)
{
  consider (best, build_id, g_strdup_printf ("%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2));
  consider (best, build_id, g_build_filename (folder, build_id, "debuginfo", NULL));
  consider (best, build_id, g_build_filename (folder, "buildid", build_id, "debuginfo", NULL));
  if (name == NULL)
    return;
  consider (best, build_id, g_strdup_printf ("%s/%s.debug", folder, name));
  consider (best, build_id, g_strdup_printf ("%s/%s.dbg", folder, name));
  consider (best, build_id, g_build_filename (folder, name, NULL));
}

/* Where debuginfod's clients, a debugger included, keep what they have fetched. */
static char *
get_download_folder (void)
{
  const char *chosen = g_getenv ("DEBUGINFOD_CACHE_PATH");
  g_autofree char *older = g_build_filename (g_get_home_dir (), ".debuginfod_client_cache", NULL);

  /* libdebuginfod keeps to this one for as long as it exists. */
  if (chosen == NULL && g_file_test (older, G_FILE_TEST_IS_DIR))
    return g_steal_pointer (&older);
  return chosen != NULL ? g_strdup (chosen)
                        : g_build_filename (g_get_user_cache_dir (), "debuginfod_client", NULL);
}

RsElf *
rs_find_file_by_build_id (const char *build_id, const char *name, const char *const *folders)
{
  g_autofree char *downloads = get_download_folder ();
  RsElf *best = NULL;

  if (!rs_is_build_id (build_id))
    return NULL;
  for (; folders != NULL && *folders != NULL; folders++)
    search_folder (&best, *folders, build_id, name);
  search_folder (&best, SYSTEM_FOLDER, build_id, NULL);
  search_folder (&best, downloads, build_id, NULL);
  return best;
}

static RsElf *
open_linked (const RsElf *elf, guint32 checksum, char *path)
{
  G_GNUC_UNUSED g_autofree char *owned_path = path;
  g_autoptr (RsElf) debug = rs_elf_open (path);

  if (debug == NULL || !has_symbols (debug) || !g_str_equal (debug->build_id, elf->build_id))
    return NULL;
  /* The checksum costs a read of the whole file, so it decides only where no build id does. */
  if (elf->build_id[0] == '\0' && libdeflate_crc32 (0, debug->image.data, debug->image.size) != checksum)
    return NULL;
  return g_steal_pointer (&debug);
}

static RsElf *
follow_debug_link (const RsElf *elf, const char *const *folders)
{
  GElf_Word checksum;
  const char *name = dwelf_elf_gnu_debuglink (elf->handle, &checksum);
  g_autofree char *home = g_path_get_dirname (elf->path);
  RsElf *debug;

  if (name == NULL)
    return NULL;
  debug = open_linked (elf, checksum, g_build_filename (home, name, NULL));
  if (debug == NULL)
    debug = open_linked (elf, checksum, g_build_filename (home, ".debug", name, NULL));
  if (debug == NULL)
    debug = open_linked (elf, checksum, g_build_filename (SYSTEM_FOLDER, home, name, NULL));
  for (; debug == NULL && folders != NULL && *folders != NULL; folders++)
    debug = open_linked (elf, checksum, g_build_filename (*folders, name, NULL));
  return debug;
}

RsElf *
rs_find_debug_file (const RsElf *elf, const char *const *folders)
{
  g_autoptr (RsElf) debug = rs_find_file_by_build_id (elf->build_id, basename (elf->path), folders);

  return has_symbols (debug) ? g_steal_pointer (&debug) : follow_debug_link (elf, folders);
}

char *
rs_get_shared_debug_link (const RsElf *debug, const char **out_path)
{
  RsCursor link =
      rs_cursor_at (rs_elf_get_section (debug, rs_elf_find_section (debug, ".gnu_debugaltlink")), 0);
  const char *path = rs_cursor_read_string (&link);

  if (out_path != NULL)
    *out_path = path;
  return rs_format_build_id (rs_slice_cut (link.slice, link.offset, G_MAXUINT64));
}

RsElf *
rs_find_shared_debug_file (const RsElf *debug, const char *const *folders)
{
  const char *path;
  g_autofree char *build_id = rs_get_shared_debug_link (debug, &path);
  g_autofree char *real_path = NULL;
  g_autofree char *home = NULL;
  RsElf *shared;

  if (build_id[0] == '\0')
    return NULL;
  shared = rs_find_file_by_build_id (build_id, basename (path), folders);
  /* A relative link starts from the file itself, not from its entry in a .build-id tree. */
  real_path = realpath (debug->path, NULL);
  home = g_path_get_dirname (real_path != NULL ? real_path : "/");
  consider (&shared, build_id, g_canonicalize_filename (path, home));
  return shared;
}

static RsElf *
open_package (const char *folder, const char *name)
{
  g_autofree char *path = g_strconcat (folder, "/", name, ".dwp", NULL);

  return rs_elf_open (path);
}

RsElf *
rs_find_dwarf_package (const RsElf *elf, const RsElf *debug, const char *const *folders)
{
  g_autofree char *home = g_path_get_dirname (elf->path), *debug_home = g_path_get_dirname (debug->path);
  const char *name = basename (elf->path);
  RsElf *package = open_package (home, name);

  if (package == NULL && debug != elf)
    package = open_package (debug_home, basename (debug->path)) ?: open_package (debug_home, name);
  for (; package == NULL && folders != NULL && *folders != NULL; folders++)
    package = open_package (*folders, name);
  return package;
}
