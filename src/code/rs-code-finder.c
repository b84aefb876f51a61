#include "code/rs-code-finder.h"

#include <glib/gi18n.h>

#include "code/rs-kept-code.h"
#include "code/rs-routine-reader.h"
#include "symbols/rs-symbolicate.h"
#include "symbols/rs-symbolizer.h"

struct RsCodeFinder
{
  GStrv folders;
  RsModuleCache *modules;
  GHashTable *readers; /* By a library's key. */
  GHashTable *awaited; /* The modules whose debug data is open. */
  gboolean hurries;
  gboolean has_skipped_lines;
};

RsCodeFinder *
rs_code_finder_new (const char *const *folders)
{
  RsCodeFinder *self = g_atomic_rc_box_new0 (RsCodeFinder);

  self->folders = g_strdupv ((GStrv) folders);
  self->modules = rs_module_cache_new ();
  self->readers =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) rs_routine_reader_free);
  self->awaited = g_hash_table_new (NULL, NULL);
  rs_module_cache_set_folders (self->modules, folders);
  return self;
}

RsCodeFinder *
rs_code_finder_ref (RsCodeFinder *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  RsCodeFinder *self = data;

  g_hash_table_unref (self->awaited);
  g_hash_table_unref (self->readers);
  rs_module_cache_free (self->modules);
  g_strfreev (self->folders);
}

void
rs_code_finder_unref (RsCodeFinder *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

void
rs_code_finder_set_hurry (RsCodeFinder *self, gboolean hurries)
{
  self->hurries = hurries;
  self->has_skipped_lines = FALSE;
}

gboolean
rs_code_finder_has_skipped_lines (const RsCodeFinder *self)
{
  return self->has_skipped_lines;
}

static const RsRoutine *
find_kept (const RsProfile *profile, RsLibIndex lib, guint64 address)
{
  const GPtrArray *binaries = rs_profile_get_kept_code (profile)->binaries;
  const RsRoutine *routine = NULL;

  for (guint i = 0; i < binaries->len && routine == NULL; i++)
    {
      const RsKeptBinary *binary = binaries->pdata[i];

      if (g_str_equal (binary->key, rs_profile_get_lib_key (profile, lib)))
        routine = rs_routines_find (binary->routines, address);
    }
  return routine;
}

static RsModule *
open_module (RsCodeFinder *self, const RsProfile *profile, RsLibIndex lib)
{
  RsModule *vdso = rs_module_cache_get_vdso (self->modules);
  RsModule *in_place =
      profile->libs.code_id[lib] == RS_EMPTY_STRING
          ? rs_module_cache_open (self->modules, rs_profile_get_string (profile, profile->libs.path[lib]))
          : NULL;

  if (vdso != NULL && rs_module_is_lib (vdso, profile, lib))
    return vdso;
  /* Only a build id could find a file elsewhere. */
  if (in_place != NULL && rs_module_is_lib (in_place, profile, lib))
    return in_place;
  return rs_module_cache_adopt (self->modules,
                                rs_profile_find_lib_file (profile, lib, (const char *const *) self->folders));
}

/* NULL unless the recorded file is here. */
static RsRoutineReader *
get_reader (RsCodeFinder *self, const RsProfile *profile, RsLibIndex lib)
{
  const char *key = rs_profile_get_lib_key (profile, lib);
  RsRoutineReader *reader = g_hash_table_lookup (self->readers, key);
  RsModule *known = reader != NULL ? rs_routine_reader_get_module (reader) : NULL, *module;

  /* A file that is overwritten in place is noticed by its build id, or else by opening it again. */
  if (known != NULL && *rs_module_get_build_id (known) != '\0'
      && rs_elf_is_intact (rs_module_get_elf (known)))
    return reader;
  module = open_module (self, profile, lib);
  if (module == NULL || module == known)
    return module != NULL ? reader : NULL;
  reader = rs_routine_reader_new (module);
  if (reader != NULL)
    g_hash_table_replace (self->readers, g_strdup (key), reader);
  return reader;
}

static RsRoutine *
read_routine (RsCodeFinder *self, RsRoutineReader *reader, guint64 address, const char *name)
{
  RsModule *module = rs_routine_reader_get_module (reader);
  gboolean with_lines = !self->hurries || g_hash_table_contains (self->awaited, module)
                        || rs_module_measure_dwarf (module) <= RS_SYMBOLIZER_QUICK_DWARF_SIZE;

  if (with_lines)
    g_hash_table_add (self->awaited, module);
  self->has_skipped_lines |= !with_lines;
  return rs_routine_reader_read (reader, address, name, RS_ROUTINE_MAX_BYTES, with_lines);
}

RsRoutine *
rs_code_finder_find (RsCodeFinder *self, const RsProfile *profile, RsFuncIndex func, guint64 address,
                     GError **error)
{
  RsLibIndex lib = profile->funcs.lib[func];
  const char *lib_name = rs_profile_get_string (profile, profile->libs.name[lib]);
  const RsRoutine *kept = find_kept (profile, lib, address);
  /* The profile may have been given its names and lines after it was recorded. */
  gboolean is_enough =
      kept != NULL && (kept->places->len > 0 || profile->funcs.file[func] == RS_EMPTY_STRING);
  RsRoutineReader *reader = is_enough ? NULL : get_reader (self, profile, lib);
  RsRoutine *routine =
      reader != NULL ? read_routine (self, reader, address, rs_profile_get_func_name (profile, func)) : NULL;

  if (routine != NULL || kept != NULL)
    return routine ?: rs_routine_ref (kept);
  if (reader == NULL)
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        _ ("The profile does not hold this function’s code, and the build of “%s” that was recorded is "
           "not on this computer"),
        lib_name);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 _ ("“%s” lacks the code or the bounds of this function, or they span more than %s"),
                 lib_name, rs_format_bytes (RS_ROUTINE_MAX_BYTES).text);
  return NULL;
}
