/* Finds the separate files that hold a module's symbols, on this machine only. */
#pragma once

#include "symbols/rs-elf.h"

G_BEGIN_DECLS

/* @folders are more places to look, ending in NULL; or NULL. */

/* A file with this build id, from a .build-id tree, debuginfod's layout, or by @name, which may be NULL. */
RsElf *rs_find_file_by_build_id (const char *build_id, const char *name, const char *const *folders);
/* The debug file of @elf, by its build id or its .gnu_debuglink. */
RsElf *rs_find_debug_file (const RsElf *elf, const char *const *folders);
/* The build id and the path that @debug has in .gnu_debugaltlink; both are empty without one. */
char *rs_get_shared_debug_link (const RsElf *debug, const char **out_path);
RsElf *rs_find_shared_debug_file (const RsElf *debug, const char *const *folders);
/* The .dwp file that is named after @elf or its debug file. It has no build id; each unit in it has its own.
 */
RsElf *rs_find_dwarf_package (const RsElf *elf, const RsElf *debug, const char *const *folders);

G_END_DECLS
