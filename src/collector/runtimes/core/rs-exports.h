/* Looks up one exported symbol as the loader does, without indexing the others: every program that starts is
 * asked whether it is a runtime. */
#pragma once

#include "symbols/rs-elf.h"

G_BEGIN_DECLS

/* Its address in the module, or 0. */
guint64 rs_elf_find_export (const RsElf *elf, const char *name);

G_END_DECLS
