/* An ELF file that holds code: a program, a library or the vDSO. Opening one only maps it, so it is cheap,
 * and it stays readable after the file is deleted. Unwind tables, symbols and debug data are indexed when
 * they are first needed. A cache and its modules belong to one thread. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* Addresses "in a module" are the file's own virtual addresses, before the load bias is added. */
typedef struct RsModule RsModule;

/* Owns modules, and gives all processes the same one for the same file. */
typedef struct RsModuleCache RsModuleCache;

RsModuleCache *rs_module_cache_new (void);
void rs_module_cache_free (RsModuleCache *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsModuleCache, rs_module_cache_free)

/* The module for the open file @fd, which stays the caller's, or NULL if it is no ELF file. @path names it,
 * and says where its debug file may lie. */
RsModule *rs_module_cache_open_fd (RsModuleCache *self, int fd, const char *path);
RsModule *rs_module_cache_open (RsModuleCache *self, const char *path);
/* The kernel gives every 64-bit process the same vDSO, so this is our own. */
RsModule *rs_module_cache_get_vdso (RsModuleCache *self);

const char *rs_module_get_path (const RsModule *self);
/* The last part of the path. */
const char *rs_module_get_name (const RsModule *self);
/* In hex; empty if the file has none. */
const char *rs_module_get_build_id (const RsModule *self);

/* A place in code. */
typedef struct
{
  RsModule *module; /* NULL for code that has no readable file, such as a JIT's. */
  guint64 address;  /* In the module; without one, in the process. */
} RsLocation;

G_END_DECLS
