/* New profiles from parts of others: a selection to export, or several profiles on one timeline. */
#pragma once

#include "model/rs-row-map.h"

G_BEGIN_DECLS

typedef struct
{
  const RsProfile *profile;
  const RsThreadIndex *threads; /* NULL for all. */
  guint32 n_threads;
  RsRange range;
} RsExcerpt;

/* Adds the threads, in order, with their processes, counters and gaps, and the profile's warnings. Samples
 * and spans are cut to the range; markers that reach into it stay whole. @matcher may be NULL. */
void rs_builder_add_excerpt (RsBuilder *builder, const RsExcerpt *excerpt, gint64 shift_ns,
                             RsFuncMatcher matcher, gpointer user_data);

/* Puts the excerpts on one timeline by the time of day; those that have none begin with the first.
 * Metadata is the first one's. */
RsProfile *rs_profile_new_from_excerpts (const RsExcerpt *excerpts, guint n_excerpts, GError **error);

/* The part of its profile's range that @excerpt covers. */
RsRange rs_excerpt_get_range (const RsExcerpt *excerpt);

G_END_DECLS
