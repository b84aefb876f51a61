/* A build or a script as jobs. A process hands out jobs if it is the first, has children side by side or many
 * of them, or is above one that does. Each of its other children is a job, with all the processes below it.
 */
#pragma once

#include "model/timeline/rs-series.h"

G_BEGIN_DECLS

typedef struct
{
  RsProcessIndex process; /* The one that was started, such as "gcc". */
  RsProcessIndex busiest; /* Whose label names the job, such as "cc1 lvm.c". */
  RsThreadIndex thread;   /* The main thread of that. */
  RsRange range;
  gint64 cpu_ns;
  guint32 lane; /* The lowest that was free at its start. */
} RsJob;

typedef struct
{
  RsJob *jobs; /* By their starts. */
  guint32 n_jobs;
  guint32 n_lanes;
  RsSeries *running;    /* How many there were at each time. */
  guint32 *process_job; /* Per process: its job, or RS_NONE. */
} RsJobs;

/* Derived data. */
const RsJobs *rs_profile_get_jobs (const RsProfile *profile);

typedef struct
{
  guint32 job;
  gint64 critical_ns; /* How long the critical path stays in it. */
  guint32 n_visits;   /* How often it comes there from another job. */
} RsChainedJob;

/* RsChainedJob: the jobs that decided when @range of @run ended, in the order of their starts. */
GArray *rs_jobs_find_chain (const RsProfile *profile, guint run, RsRange range);

G_END_DECLS
