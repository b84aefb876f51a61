/* What the builder needs of a profile's memory. */
#pragma once

#include "model/rs-profile.h"

G_BEGIN_DECLS

typedef void (*RsTableFunc) (RsRows *table, const RsTableLayout *layout);

RsProfile *rs_profile_new_snapshot (const RsProfile *source);
/* Makes @copy share all of @source. Its cache is left NULL. */
void rs_profile_init_shared (RsProfile *copy, const RsProfile *source);
void rs_profile_clear (RsProfile *self);
/* Visits the tables of every thread, span level and counter. */
void rs_profile_foreach_event_table (RsProfile *self, RsTableFunc func);

G_END_DECLS
