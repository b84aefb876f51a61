/* The events of a capture, in memory, of which the oldest can be forgotten: the flight recorder. */
#pragma once

#include "model/profile/rs-builder.h"
#include "symbols/rs-late-names.h"

G_BEGIN_DECLS

typedef struct RsFlightBuffer RsFlightBuffer;

/* Adds to a snapshot what is not yet over, and so has not been flushed. */
typedef void (*RsCompleteFunc) (RsBuilder *builder, gpointer user_data);

/* A limit of 0 is none. The newest events stay, whatever their size. */
RsFlightBuffer *rs_flight_buffer_new (gint64 keep_ns, gint64 keep_bytes);
void rs_flight_buffer_free (RsFlightBuffer *self);
void rs_flight_buffer_set_limits (RsFlightBuffer *self, gint64 keep_ns, gint64 keep_bytes);
void rs_flight_buffer_drop_all (RsFlightBuffer *self);
gint64 rs_flight_buffer_get_size (const RsFlightBuffer *self);

/* @events were encoded from @profile at @time_ns, on its clock. */
void rs_flight_buffer_add_events (RsFlightBuffer *self, GBytes *events, const RsProfile *profile,
                                  gint64 time_ns);
/* Whether it is time to end the current names, which take @n_bytes, so that they too can be forgotten. */
gboolean rs_flight_buffer_wants_names (const RsFlightBuffer *self, gsize n_bytes);
/* The events so far use @names, and those that follow will use others. It takes @late_names. */
void rs_flight_buffer_add_names (RsFlightBuffer *self, const RsProfile *names, RsLateNames *late_names);

/* Where the forgotten events end, or RS_NO_TIME. */
gint64 rs_flight_buffer_get_horizon (const RsFlightBuffer *self);
/* @names is the profile that the newest events came from, as it is now. */
RsProfile *rs_flight_buffer_to_profile (RsFlightBuffer *self, const RsProfile *names, RsCompleteFunc complete,
                                        gpointer user_data, GError **error);

G_END_DECLS
