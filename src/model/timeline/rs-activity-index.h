/* What threads did in each column of pixels: a level-of-detail index over their samples, or for a thread
 * without any, over its spans. Immutable. It points into the profile, which must outlive it. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Time on a CPU by the colour of its category, then other time by state. */
#define RS_ACTIVITY_WAITS RS_N_COLORS
#define RS_ACTIVITY_CHANNELS (RS_N_COLORS + RS_N_STATES)

typedef struct
{
  float ns[RS_ACTIVITY_CHANNELS];
} RsActivityColumn;

typedef struct RsActivityIndex RsActivityIndex;

typedef struct RsStackColors RsStackColors;

/* The colour of each stack's category. @stacks flags those that count; NULL counts all. */
RsStackColors *rs_stack_colors_new (const RsProfile *profile, const guint8 *stacks);
void rs_stack_colors_unref (RsStackColors *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsStackColors, rs_stack_colors_unref)

RsActivityIndex *rs_activity_index_new (const RsProfile *profile, RsThreadIndex index, RsStackColors *colors);
/* The same thread in other colours. @self must outlive it, and be no sum. */
RsActivityIndex *rs_activity_index_recolor (const RsActivityIndex *self, RsStackColors *colors);
/* The sum of @parts, which must outlive it and be no sums themselves. Where it would take too long to add
 * them up, it reads @n_bins totals over the profile's range instead. */
RsActivityIndex *rs_activity_index_new_sum (const RsProfile *profile, RsActivityIndex *const *parts,
                                            guint n_parts, guint n_bins);
void rs_activity_index_free (RsActivityIndex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsActivityIndex, rs_activity_index_free)

/* Whether any time is spent in a state that says why the thread was not running. */
gboolean rs_activity_index_has_waits (const RsActivityIndex *self);

/* Fills @n_columns equal columns that divide @range, in time proportional to their number. */
void rs_activity_index_measure (const RsActivityIndex *self, RsRange range, RsActivityColumn *columns,
                                guint n_columns);

/* The stack at @time_ns, or the nearest within @tolerance_ns; else RS_NONE. Not for a sum. */
RsStackIndex rs_activity_index_find_stack (const RsActivityIndex *self, gint64 time_ns, gint64 tolerance_ns);

G_END_DECLS
