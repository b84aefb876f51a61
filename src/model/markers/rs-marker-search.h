/* The search language for markers. Commas separate terms, and case is ignored:
 *
 *   paint            in the name, category, type or any text field; a number also finds equal fields
 *   url:example.org  in one place: name, category (cat), type, thread, or a field by its key or label
 *   duration:>5ms    a comparison (<, <=, >, >=) of the duration or of a numeric field
 *   -name:GC         the opposite of a term
 *
 * A marker must match one of the plain terms, if there are any, and every comparison and negation. What
 * precedes a colon and names no place is text, so "mozilla::dom" and URLs need no quoting. */
#pragma once

#include "model/markers/rs-marker.h"

G_BEGIN_DECLS

/* It remembers what it learns of the profile's strings, so use it from one thread. */
typedef struct RsMarkerSearch RsMarkerSearch;

/* NULL if @text holds no term. */
RsMarkerSearch *rs_marker_search_new (const RsProfile *profile, const char *text);
void rs_marker_search_free (RsMarkerSearch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsMarkerSearch, rs_marker_search_free)

/* Of the 64 markers from @first_row on, those that are in @candidates and match. */
guint64 rs_marker_search_match (RsMarkerSearch *self, RsThreadIndex thread, guint32 first_row,
                                guint64 candidates);

G_END_DECLS
