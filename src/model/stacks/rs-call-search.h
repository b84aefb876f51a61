/* Finds traced calls, in the language of rs-search.h. A term that names no place is sought in their values.
 * Immutable. */
#pragma once

#include "model/profile/rs-search.h"
#include "model/stacks/rs-call-stats.h"

G_BEGIN_DECLS

typedef struct RsCallSearch RsCallSearch;

/* Searches the calls that @paths shows and that start within the scope. */
RsCallSearch *rs_call_search_new (const RsCallPaths *paths, const RsScope *scope, const char *search);
void rs_call_search_free (RsCallSearch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCallSearch, rs_call_search_free)

guint64 rs_call_search_get_count (const RsCallSearch *self);
/* Whether one of the spans of a level that start within @range matches. */
gboolean rs_call_search_has_match (const RsCallSearch *self, RsThreadIndex thread, guint32 level,
                                   RsRange range);
/* The match after (@direction 1) or before (-1) @from in time, going round at the ends. @from may be NULL. */
gboolean rs_call_search_step (const RsCallSearch *self, const RsSpanRef *from, int direction,
                              RsSpanRef *out_match);

/* The same test for one call, with a search of the caller's own. */
gboolean rs_search_matches_call (const RsSearch *search, const RsProfile *profile, RsSpanRef ref);

G_END_DECLS
