/* Finds through /proc what libringside does not announce: threads, children, execs and exits. */
#pragma once

#include "collector/lifecycle/rs-session-reader.h"

G_BEGIN_DECLS

#define RS_SURVEY_INTERVAL_NS (20 * RS_NS_PER_MS)

typedef struct
{
  const RsFollower *follower;
  RsSessionReader *session; /* Or NULL. */
  gboolean has_surveyed;    /* What is found from now on was born during the recording. */
  guint n_ended;            /* The roster's, when orphans were last looked for. */
} RsDiscovery;

/* Follows a process with its threads. NULL if it has ended. */
RsLiveProcess *rs_discovery_add_process (RsDiscovery *self, pid_t pid, pid_t parent_pid);
/* Follows the processes that have become ours since their parents ended. */
void rs_discovery_add_orphans (RsDiscovery *self);

/* In every round: polls the threads that are due, and looks for what cannot wait for a survey. */
void rs_discovery_poll (RsDiscovery *self, gint64 now_ns);
/* Polls every thread. */
void rs_discovery_poll_all (RsDiscovery *self);
/* Looks for new threads, children, names and images, feeds the counters, and ends the processes that are
 * gone. */
void rs_discovery_survey (RsDiscovery *self, gint64 now_ns);

G_END_DECLS
