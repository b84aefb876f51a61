/* An ELF file that holds code: a program, a library or the vDSO. Opening one only maps it, so it is cheap,
 * and it stays readable after the file is deleted. CFI, symbols and debug data are indexed when
 * they are first needed. A cache and its modules belong to one thread. */
#pragma once

#include "symbols/rs-code-map.h"
#include "symbols/rs-fde-table.h"
#include "symbols/rs-go-table.h"
#include "symbols/rs-symbol-table.h"

G_BEGIN_DECLS

/* What /proc appends to the path of a file that has been unlinked. */
#define RS_DELETED_SUFFIX " (deleted)"

/* Addresses "in a module" are the file's own virtual addresses, before the load bias is added. */
typedef struct RsModule RsModule;

/* Owns modules, and gives all processes the same one for the same file. */
typedef struct RsModuleCache RsModuleCache;

RsModuleCache *rs_module_cache_new (void);
void rs_module_cache_free (RsModuleCache *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsModuleCache, rs_module_cache_free)

/* More places to look for debug files, ending in NULL. */
void rs_module_cache_set_folders (RsModuleCache *self, const char *const *folders);

/* Takes @elf, which may be NULL. */
RsModule *rs_module_cache_adopt (RsModuleCache *self, RsElf *elf);
/* The module for the open file @fd, which stays the caller's, or NULL if it is no ELF file. @path is how
 * the caller knows it, perhaps through symbolic links. */
RsModule *rs_module_cache_open_fd (RsModuleCache *self, int fd, const char *path);
RsModule *rs_module_cache_open (RsModuleCache *self, const char *path);
/* The module that was last opened as @path, if it had @inode or that is 0: for a file that is gone. */
RsModule *rs_module_cache_recall (RsModuleCache *self, const char *path, guint64 inode);
guint rs_module_cache_count (const RsModuleCache *self);
/* Frees the modules that are not in the set @kept. */
void rs_module_cache_keep_only (RsModuleCache *self, GHashTable *kept);
/* The kernel gives every 64-bit process the same vDSO, so this is our own. */
RsModule *rs_module_cache_get_vdso (RsModuleCache *self);

/* Without symbolic links. */
const char *rs_module_get_path (const RsModule *self);
/* The soname if a link of that name lies beside the file, else the last part of the path. */
const char *rs_module_get_name (const RsModule *self);
/* In hex; empty if the file has none. */
const char *rs_module_get_build_id (const RsModule *self);
/* Without a build id it comes from the file's name, size and time, so two builds at one path still differ. */
char *rs_module_dup_breakpad_id (const RsModule *self);

guint64 rs_module_get_inode (const RsModule *self);
/* Of the file when it was opened, since 1970. These two are 0 for an adopted one. */
gint64 rs_module_get_modified_ms (const RsModule *self);
uid_t rs_module_get_owner (const RsModule *self);
const RsElf *rs_module_get_elf (const RsModule *self);
/* Whether it is libringside. */
gboolean rs_module_is_recorder (const RsModule *self);
/* Gives the functions that are named from now on RS_FUNC_INTERPRETER. */
void rs_module_mark_interpreter (RsModule *self);
gboolean rs_module_is_interpreter (const RsModule *self);
/* The same for only those whose symbols begin with one of the static @prefixes, which end in NULL. */
void rs_module_mark_interpreter_symbols (RsModule *self, const char *const *prefixes);
gboolean rs_module_is_interpreter_at (RsModule *self, guint64 address);

gboolean rs_module_find_fde (RsModule *self, guint64 address, RsFde *out_fde);
gboolean rs_module_find_symbol (RsModule *self, guint64 address, RsSymbol *out_symbol);
gboolean rs_module_find_go_function (const RsModule *self, guint64 address, RsGoFunction *out_function);
RsSymbolTable *rs_module_get_symbols (RsModule *self);
const RsCodeMap *rs_module_get_code_map (RsModule *self);
/* In order, from the symbols and the CFI. */
RsCodeExtents rs_module_list_functions (RsModule *self);
/* The size of its debug data's entries, unpacked. */
gsize rs_module_measure_dwarf (RsModule *self);
/* Starts to open the debug data in the background. TRUE once getting it would not wait. */
gboolean rs_module_prepare_dwarf (RsModule *self);
/* NULL if there is no debug data. */
struct RsDwarf *rs_module_get_dwarf (RsModule *self);

/* A place in code. */
typedef struct
{
  RsModule *module; /* NULL for code that has no readable file, such as a JIT's. */
  guint64 address;  /* In the module; without one, in the process. */
} RsLocation;

/* Its high bits are the good ones. */
static inline guint64
rs_location_hash (RsLocation location)
{
  return (((guint64) location.module << 16) + location.address) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
}

G_END_DECLS
