/* A capture in memory that can forget its oldest events: the flight recorder. */
#pragma once

#include "model/rs-profile.h"

G_BEGIN_DECLS

typedef struct RsHistory RsHistory;

/* A limit of 0 is none. The newest events stay, whatever their size. */
RsHistory *rs_history_new (gint64 keep_ns, gint64 keep_bytes);
void rs_history_free (RsHistory *self);

/* The header and the chunks of names, which are never dropped. */
void rs_history_add_names (RsHistory *self, GBytes *names);
/* @events were encoded from @profile at @time_ns, on its clock. */
void rs_history_add_events (RsHistory *self, GBytes *events, const RsProfile *profile, gint64 time_ns);

RsProfile *rs_history_to_profile (RsHistory *self, GError **error);

G_END_DECLS
