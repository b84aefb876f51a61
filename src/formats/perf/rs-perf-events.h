/* What the samples of perf's events weigh. Each event is a named weight, in which a sample counts as its
 * period. Only a clock's periods are CPU time, and no event tells wall time. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

typedef struct RsPerfEvents RsPerfEvents;

RsPerfEvents *rs_perf_events_new (RsBuilder *builder);
void rs_perf_events_free (RsPerfEvents *self);

/* @event is empty and @period 0 if perf did not print them. Fails if there are too many events. */
gboolean rs_perf_events_add_sample (RsPerfEvents *self, RsThread *thread, gint64 time_ns, RsStackIndex stack,
                                    RsStringIndex event, gint64 period, GError **error);
/* Names the weights and gives the samples their lengths. */
void rs_perf_events_finish (RsPerfEvents *self);

G_END_DECLS
