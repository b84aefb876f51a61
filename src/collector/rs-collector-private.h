/* A collector is its parts. Each owns its state and sees only those listed before it; the files of this
 * folder alone see them all. Everything belongs to the collector's one thread. */
#pragma once

#include "collector/lifecycle/rs-program.h"
#include "collector/lifecycle/rs-run-facts.h"
#include "collector/rs-collector.h"

G_BEGIN_DECLS

struct RsCollector
{
  RsRecordOptions options; /* The user's, as the program has changed them. It owns none of its strings. */
  RsSayFunc say;
  RsImageSet *images;
  RsLiveProfile *profile;
  RsCallTracer *calls; /* NULL unless calls are traced. */
  RsRoster *roster;
  RsEvents *events;
  RsSamplers *samplers;
  RsFollower follower;
  RsSession *session;              /* NULL after attaching, and where shared memory is refused. */
  RsSessionReader *session_reader; /* Likewise. */
  RsDiscovery discovery;
  RsProgram program;
  RsLoadMeter load;
  struct RsRequests *requests;
  struct RsControl *control;
};

/* Takes @session, and begins to read it. */
void rs_collector_set_session (RsCollector *self, RsSession *session);

/* Until the recording is to end. */
void rs_collector_run_loop (RsCollector *self);
/* Drains every ring and polls every thread. */
void rs_collector_catch_up (RsCollector *self);
/* After a pause, or a change of settings, at that time. */
void rs_collector_reset_samplers (RsCollector *self, gint64 now_ns);
void rs_collector_set_paused (RsCollector *self, gboolean paused);
/* Flushes everything up to this instant, as a snapshot needs. */
void rs_collector_flush_all (RsCollector *self);
/* Stops along with the program, after Ctrl+Z, and returns when both are continued. */
void rs_collector_suspend (RsCollector *self);

G_END_DECLS
