#include "symbols/rs-module.h"

#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/rs-background-load.h"
#include "symbols/rs-build-id.h"
#include "symbols/rs-debug-file.h"
#include "symbols/rs-dwarf.h"
#include "symbols/rs-file-map.h"

/* A file that is written again in place keeps its inode, but not its time. */
typedef struct
{
  guint64 device;
  guint64 inode;
  guint64 size;
  struct timespec modified;
} Identity;

struct RsModule
{
  RsModuleCache *cache;
  Identity identity;
  uid_t owner;
  RsElf *elf;
  char *name;
  RsGoTable go_table;
  gboolean is_recorder;
  gboolean is_interpreter;
  const char *const *interpreter_prefixes;

  /* Each is made when it is first needed. */
  RsFdeTable *eh_frame;
  RsFdeTable *debug_frame;
  RsSymbolTable *symbols;
  RsCodeMap *code_map;
  RsElf *debug;
  RsElf *shared_debug;
  RsElf *package; /* Until the DWARF is open, which takes it. */
  RsDwarf *dwarf;
  RsBackgroundLoad *opening_dwarf;
  gboolean sought_debug;
  gboolean sought_dwarf;
};

struct RsModuleCache
{
  GPtrArray *modules;
  GHashTable *by_identity;
  GHashTable *by_path;
  RsModule *vdso;
  GStrv folders;
};

static void
finish_opening_dwarf (RsModule *self)
{
  if (self->opening_dwarf != NULL)
    self->dwarf = rs_background_load_finish (g_steal_pointer (&self->opening_dwarf));
}

static void
module_free (gpointer data)
{
  RsModule *self = data;

  finish_opening_dwarf (self);
  g_clear_pointer (&self->eh_frame, rs_fde_table_free);
  g_clear_pointer (&self->debug_frame, rs_fde_table_free);
  g_clear_pointer (&self->symbols, rs_symbol_table_free);
  g_clear_pointer (&self->code_map, rs_code_map_free);
  g_clear_pointer (&self->dwarf, rs_dwarf_free);
  g_clear_pointer (&self->shared_debug, rs_elf_free);
  g_clear_pointer (&self->debug, rs_elf_free);
  rs_elf_free (self->elf);
  g_free (self->name);
  g_free (self);
}

static guint
identity_hash (gconstpointer identity)
{
  return ((const Identity *) identity)->inode;
}

static gboolean
identity_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (Identity)) == 0;
}

RsModuleCache *
rs_module_cache_new (void)
{
  RsModuleCache *self = g_new0 (RsModuleCache, 1);

  self->modules = g_ptr_array_new_with_free_func (module_free);
  self->by_identity = g_hash_table_new (identity_hash, identity_equal);
  self->by_path = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
rs_module_cache_free (RsModuleCache *self)
{
  g_hash_table_unref (self->by_identity);
  g_hash_table_unref (self->by_path);
  g_ptr_array_unref (self->modules);
  g_strfreev (self->folders);
  g_free (self);
}

void
rs_module_cache_set_folders (RsModuleCache *self, const char *const *folders)
{
  g_strfreev (self->folders);
  self->folders = g_strdupv ((GStrv) folders);
}

/* The loader knows a library by the link that is named after its soname, and the kernel by the file behind
 * it. The link's name is the one that outlasts an update. */
static char *
choose_name (const RsElf *elf)
{
  const char *soname = rs_elf_get_soname (elf);
  g_autofree char *home = g_path_get_dirname (elf->path);
  g_autofree char *link = g_build_filename (home, soname, NULL);
  g_autofree char *target = soname != NULL && strchr (soname, '/') == NULL ? realpath (link, NULL) : NULL;

  return g_strdup (g_strcmp0 (target, elf->path) == 0 ? soname : basename (elf->path));
}

/* The path of @fd as /proc/PID/maps would show it, without symbolic links. */
static char *
resolve_path (int fd, const char *fallback)
{
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", fd);
  char *path = g_file_read_link (link, NULL);

  if (path == NULL)
    return g_strdup (fallback);
  if (g_str_has_suffix (path, RS_DELETED_SUFFIX))
    path[strlen (path) - strlen (RS_DELETED_SUFFIX)] = '\0';
  return path;
}

RsModule *
rs_module_cache_adopt (RsModuleCache *self, RsElf *elf)
{
  RsModule *module;

  if (elf == NULL)
    return NULL;
  module = g_new0 (RsModule, 1);
  module->cache = self;
  module->elf = elf;
  module->name = choose_name (elf);
  module->go_table = rs_go_table_read (elf);
  module->is_recorder = g_str_has_prefix (basename (elf->path), "libringside");
  g_ptr_array_add (self->modules, module);
  g_hash_table_replace (self->by_path, g_strdup (elf->path), module);
  return module;
}

RsModule *
rs_module_cache_open_fd (RsModuleCache *self, int fd, const char *path)
{
  struct stat status;
  Identity identity;
  RsModule *module;

  if (fstat (fd, &status) != 0)
    return NULL;
  identity = (Identity){ status.st_dev, status.st_ino, status.st_size, status.st_mtim };
  module = g_hash_table_lookup (self->by_identity, &identity);
  if (module == NULL)
    {
      g_autofree char *real_path = resolve_path (fd, path);

      module = rs_module_cache_adopt (self, rs_elf_new (rs_map_file (fd), real_path));
      if (module == NULL)
        return NULL;
      module->identity = identity;
      module->owner = status.st_uid;
      g_hash_table_insert (self->by_identity, &module->identity, module);
    }
  g_hash_table_replace (self->by_path, g_strdup (path), module);
  return module;
}

RsModule *
rs_module_cache_open (RsModuleCache *self, const char *path)
{
  int fd = rs_open_regular_file (path);
  RsModule *module;

  if (fd < 0)
    return NULL;
  module = rs_module_cache_open_fd (self, fd, path);
  close (fd);
  return module;
}

RsModule *
rs_module_cache_recall (RsModuleCache *self, const char *path, guint64 inode)
{
  RsModule *module = g_hash_table_lookup (self->by_path, path);

  return module != NULL && (inode == 0 || inode == module->identity.inode) ? module : NULL;
}

guint
rs_module_cache_count (const RsModuleCache *self)
{
  return self->modules->len;
}

static gboolean
is_dropped (gpointer path, gpointer value, gpointer kept)
{
  const RsModule *module = value;

  return module != module->cache->vdso && !g_hash_table_contains (kept, module);
}

void
rs_module_cache_keep_only (RsModuleCache *self, GHashTable *kept)
{
  g_hash_table_foreach_remove (self->by_path, is_dropped, kept);
  for (guint i = self->modules->len; i-- > 0;)
    {
      RsModule *module = self->modules->pdata[i];

      if (!is_dropped (NULL, module, kept))
        continue;
      g_hash_table_remove (self->by_identity, &module->identity);
      g_ptr_array_remove_index_fast (self->modules, i);
    }
}

RsModule *
rs_module_cache_get_vdso (RsModuleCache *self)
{
  const Elf64_Ehdr *header = (const Elf64_Ehdr *) getauxval (AT_SYSINFO_EHDR);

  /* The section headers come last in its image. */
  if (self->vdso == NULL && header != NULL)
    self->vdso = rs_module_cache_adopt (
        self,
        rs_elf_new (g_bytes_new (header, header->e_shoff + header->e_shnum * sizeof (Elf64_Shdr)), "[vdso]"));
  return self->vdso;
}

const char *
rs_module_get_path (const RsModule *self)
{
  return self->elf->path;
}

const char *
rs_module_get_name (const RsModule *self)
{
  return self->name;
}

const char *
rs_module_get_build_id (const RsModule *self)
{
  return self->elf->build_id;
}

char *
rs_module_dup_breakpad_id (const RsModule *self)
{
  g_autofree char *facts = NULL, *digest = NULL;

  if (*self->elf->build_id != '\0')
    return rs_build_id_to_breakpad (self->elf->build_id);
  facts = g_strdup_printf ("%s %zu %" G_GINT64_FORMAT, rs_module_get_name (self),
                           (gsize) self->elf->image.size, rs_module_get_modified_ms (self));
  digest = g_compute_checksum_for_string (G_CHECKSUM_MD5, facts, -1);
  return rs_build_id_to_breakpad (digest);
}

guint64
rs_module_get_inode (const RsModule *self)
{
  return self->identity.inode;
}

gint64
rs_module_get_modified_ms (const RsModule *self)
{
  return self->identity.modified.tv_sec * 1000 + self->identity.modified.tv_nsec / 1000000;
}

uid_t
rs_module_get_owner (const RsModule *self)
{
  return self->owner;
}

const RsElf *
rs_module_get_elf (const RsModule *self)
{
  return self->elf;
}

gboolean
rs_module_is_recorder (const RsModule *self)
{
  return self->is_recorder;
}

void
rs_module_mark_interpreter (RsModule *self)
{
  self->is_interpreter = TRUE;
}

gboolean
rs_module_is_interpreter (const RsModule *self)
{
  return self->is_interpreter;
}

void
rs_module_mark_interpreter_symbols (RsModule *self, const char *const *prefixes)
{
  self->interpreter_prefixes = prefixes;
}

gboolean
rs_module_is_interpreter_at (RsModule *self, guint64 address)
{
  RsSymbol symbol;

  if (self->interpreter_prefixes != NULL && rs_module_find_symbol (self, address, &symbol))
    for (const char *const *prefix = self->interpreter_prefixes; *prefix != NULL; prefix++)
      if (g_str_has_prefix (symbol.name, *prefix))
        return TRUE;
  return self->is_interpreter;
}

/* The file with the debug data: the module's own, unless there is a separate one. */
static const RsElf *
get_debug_elf (RsModule *self)
{
  if (!self->sought_debug && rs_elf_find_section (self->elf, ".debug_info") == NULL)
    self->debug = rs_find_debug_file (self->elf, (const char *const *) self->cache->folders);
  self->sought_debug = TRUE;
  return self->debug != NULL ? self->debug : self->elf;
}

static const RsFdeTable *
get_eh_frame (RsModule *self)
{
  if (self->eh_frame == NULL)
    self->eh_frame = rs_fde_table_new_eh_frame (self->elf);
  return self->eh_frame;
}

gboolean
rs_module_find_fde (RsModule *self, guint64 address, RsFde *out_fde)
{
  if (rs_fde_table_find (get_eh_frame (self), address, out_fde))
    return TRUE;
  if (self->debug_frame == NULL)
    self->debug_frame = rs_fde_table_new_debug_frame (get_debug_elf (self));
  return rs_fde_table_find (self->debug_frame, address, out_fde);
}

RsSymbolTable *
rs_module_get_symbols (RsModule *self)
{
  if (self->symbols == NULL)
    self->symbols = rs_symbol_table_new (self->elf, get_debug_elf (self));
  return self->symbols;
}

const RsCodeMap *
rs_module_get_code_map (RsModule *self)
{
  if (self->code_map == NULL)
    self->code_map = rs_code_map_new (self->elf);
  return self->code_map;
}

gboolean
rs_module_find_go_function (const RsModule *self, guint64 address, RsGoFunction *out_function)
{
  return rs_go_table_find (&self->go_table, address, out_function);
}

gboolean
rs_module_find_symbol (RsModule *self, guint64 address, RsSymbol *out_symbol)
{
  RsGoFunction function;

  if (!rs_elf_is_intact (self->elf))
    return FALSE;
  if (!rs_module_find_go_function (self, address, &function))
    return rs_symbol_table_find (rs_module_get_symbols (self), address, out_symbol);
  *out_symbol = (RsSymbol){ function.name, function.start, function.end };
  return TRUE;
}

RsCodeExtents
rs_module_list_functions (RsModule *self)
{
  RsCodeExtents functions = { 0 };

  rs_symbol_table_list (rs_module_get_symbols (self), &functions);
  rs_fde_table_list (get_eh_frame (self), &functions);
  rs_extents_sort (&functions);
  rs_extents_drop_repeats (&functions);
  return functions;
}

gsize
rs_module_measure_dwarf (RsModule *self)
{
  const RsElf *debug = get_debug_elf (self);

  return rs_elf_get_unpacked_size (debug, rs_elf_find_section (debug, ".debug_info"));
}

/* Runs on a thread of its own. Nothing else uses the files' libelf handles by now. */
static gpointer
open_dwarf (gpointer data)
{
  RsModule *self = data;

  return rs_dwarf_new (self->debug != NULL ? self->debug : self->elf, self->shared_debug,
                       g_steal_pointer (&self->package));
}

gboolean
rs_module_prepare_dwarf (RsModule *self)
{
  if (self->sought_dwarf)
    return self->opening_dwarf == NULL || rs_background_load_is_done (self->opening_dwarf);
  self->sought_dwarf = TRUE;
  if (!rs_elf_is_intact (self->elf) || rs_module_measure_dwarf (self) == 0)
    return TRUE;
  self->shared_debug =
      rs_find_shared_debug_file (get_debug_elf (self), (const char *const *) self->cache->folders);
  self->package =
      rs_find_dwarf_package (self->elf, get_debug_elf (self), (const char *const *) self->cache->folders);
  self->opening_dwarf = rs_background_load_start (open_dwarf, self);
  return FALSE;
}

RsDwarf *
rs_module_get_dwarf (RsModule *self)
{
  rs_module_prepare_dwarf (self);
  finish_opening_dwarf (self);
  return rs_elf_is_intact (self->elf) ? self->dwarf : NULL;
}
