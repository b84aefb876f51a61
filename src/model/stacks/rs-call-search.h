/* Finds traced calls by their values. Commas separate terms, one of which must match, in any case:
 *
 *   select     in a value that is text
 *   42         the same, or a value that is this number
 *   n=42       the value of this name only
 *   n>30       a comparison (<, <=, >, >=) with a number
 *
 * Immutable. */
#pragma once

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

G_END_DECLS
