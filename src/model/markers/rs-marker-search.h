/* Searches markers, in the language of rs-search.h. */
#pragma once

#include "model/markers/rs-marker.h"
#include "model/profile/rs-search.h"

G_BEGIN_DECLS

/* NULL if @text holds no term. With @searches_stacks, a term that names no place looks in stacks too. */
RsSearch *rs_marker_search_new (const RsProfile *profile, const char *text, gboolean searches_stacks);
/* Of the 64 markers from @first_row on, those that are in @candidates and match. */
guint64 rs_marker_search_match (const RsSearch *self, RsThreadIndex thread, guint32 first_row,
                                guint64 candidates);

G_END_DECLS
