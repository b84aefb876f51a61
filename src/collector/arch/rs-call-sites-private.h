/* Between rs-call-sites.c and the file of each processor. */
#pragma once

#include "collector/arch/rs-call-sites.h"

G_BEGIN_DECLS

#define RS_ENTER_HOOK "__cyg_profile_func_enter"
/* How far into a function the call of a hook may be. Compilers move arguments to safety first. */
#define RS_MAX_HOOK_DISTANCE 256

gboolean rs_is_mcount (const char *name);
gboolean rs_is_fentry (const char *name);

/* As rs_find_import_sites (), in @code, which lies at @address. */
void rs_scan_for_imports (RsSlice code, guint64 address, GHashTable *templates, GArray *sites);

G_END_DECLS
