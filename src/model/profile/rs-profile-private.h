/* What the builder needs of a profile's memory. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* How many levels a thread that has @n_levels has room for. */
static inline gsize
rs_count_level_room (guint32 n_levels)
{
  return n_levels == 0 ? 0 : (gsize) 1 << g_bit_storage (n_levels - 1);
}

RsProfile *rs_profile_new_snapshot (const RsProfile *source);
/* For a snapshot that no other thread has seen yet. */
void rs_profile_set_source (RsProfile *self, const RsProfile *source);
/* Makes @copy share all of @source. Its cache is left NULL. */
void rs_profile_init_shared (RsProfile *copy, const RsProfile *source);
void rs_profile_clear (RsProfile *self);
/* Visits the tables of every thread, span level and counter. */
void rs_profile_foreach_event_table (RsProfile *self, RsTableFunc func);

G_END_DECLS
