/* Finds a profile's machine code: in the profile, or in the very file that was recorded. It keeps files open,
 * so that their next function is quick. Blocking, and for one thread at a time; it never uses the network. */
#pragma once

#include "code/rs-routine.h"
#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct RsCodeFinder RsCodeFinder;

/* @folders are more places to look, ending in NULL; or NULL. */
RsCodeFinder *rs_code_finder_new (const char *const *folders);
RsCodeFinder *rs_code_finder_ref (RsCodeFinder *self);
void rs_code_finder_unref (RsCodeFinder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCodeFinder, rs_code_finder_unref)

/* While it is in a hurry, routines lack their lines unless a file's debug data is small or was read before.
 */
void rs_code_finder_set_hurry (RsCodeFinder *self, gboolean hurries);
/* Whether any has lacked them since that call. */
gboolean rs_code_finder_has_skipped_lines (const RsCodeFinder *self);

/* The routine at @address in the library of @func, which is the function that was compiled there. */
RsRoutine *rs_code_finder_find (RsCodeFinder *self, const RsProfile *profile, RsFuncIndex func,
                                guint64 address, GError **error);

G_END_DECLS
