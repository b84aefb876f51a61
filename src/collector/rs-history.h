/* The events of a capture, in memory, of which the oldest can be forgotten: the flight recorder. */
#pragma once

#include "model/rs-builder.h"

G_BEGIN_DECLS

typedef struct RsHistory RsHistory;

/* Adds to a snapshot what is not yet over, and so has not been flushed. */
typedef void (*RsCompleteFunc) (RsBuilder *builder, gpointer user_data);

/* A limit of 0 is none. The newest events stay, whatever their size. */
RsHistory *rs_history_new (gint64 keep_ns, gint64 keep_bytes);
void rs_history_free (RsHistory *self);
void rs_history_set_limits (RsHistory *self, gint64 keep_ns, gint64 keep_bytes);
void rs_history_drop_all (RsHistory *self);
gint64 rs_history_get_size (const RsHistory *self);

/* @events were encoded from @profile at @time_ns, on its clock. */
void rs_history_add_events (RsHistory *self, GBytes *events, const RsProfile *profile, gint64 time_ns);

/* Where the forgotten events end, or RS_NO_TIME. */
gint64 rs_history_get_horizon (const RsHistory *self);
/* @names is the profile that the events came from, as it is now. */
RsProfile *rs_history_to_profile (RsHistory *self, const RsProfile *names, RsCompleteFunc complete,
                                  gpointer user_data, GError **error);

G_END_DECLS
