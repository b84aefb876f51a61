/* Profiles made from others, to be saved: a part of one, one that is fit to share, or several in one. Each
 * holds only the names that it uses. A part and a stripped profile number their weights as the source does.
 * Blocking; any thread may call these. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

/* What the window showed when the profile was saved. It describes that profile, so no excerpt has it. */
#define RS_VIEW_PROPERTY "ringside.view"

/* What @threads did in @range, with the counters of their processes. NULL @threads means all. Every time
 * weight is what the same selection has in @profile. Markers that reach into the range are kept whole. */
RsProfile *rs_profile_cut (const RsProfile *profile, const RsThreadIndex *threads, guint32 n_threads,
                           RsRange range, GError **error);

/* With only what rs-sharing.h allows. */
RsProfile *rs_profile_strip (const RsProfile *profile, GError **error);

typedef enum
{
  RS_ALIGN_AUTO,  /* By clock if the profiles were recorded within a minute of each other, else by start. */
  RS_ALIGN_CLOCK, /* By each one's time of day, or the clock of its file where it has none. */
  RS_ALIGN_START, /* All begin together. */
} RsAlignment;

/* "auto", "clock" and "start", ending in NULL. */
extern const char *const rs_alignment_names[];

/* One timeline with the threads and counters of at least one profile, in their order. If @labels is not NULL,
 * each goes before the names of its profile's processes. An id that an earlier profile has gets a suffix. */
RsProfile *rs_profile_merge (const RsProfile *const *profiles, const char *const *labels, guint n_profiles,
                             RsAlignment alignment, GError **error);
/* Adds all of @profile, moved by @shift_ns, to a merge in @builder, of which it is number @place. Number 0
 * gives the meta and the properties. Equal stacks are shared. */
void rs_builder_append_profile (RsBuilder *builder, const RsProfile *profile, gint64 shift_ns, guint place);

G_END_DECLS
