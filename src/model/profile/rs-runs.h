/* The runs of a program that a profile holds. Most hold one. `record --repeat` lays its runs end to end, and
 * in a comparison they all begin together. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

/* A JSON array of integers, four for each run: its start, end, status and other_load. */
#define RS_RUNS_PROPERTY "ringside.runs"
#define RS_MAX_RUNS 10000

typedef struct
{
  RsRange range;  /* Empty if it is unknown. */
  int status;     /* The exit code of a command that ran from its start to its own end here; else -1. */
  int other_load; /* What other programs used meanwhile, in thousandths of a CPU; -1 if unknown. */
  const RsThreadIndex *threads; /* Ascending. */
  guint32 n_threads;
} RsRun;

typedef struct
{
  guint n_runs; /* At least 1. */
  RsRun *runs;
  guint *thread_run;
} RsRuns;

/* Derived data. */
const RsRuns *rs_profile_get_runs (const RsProfile *profile);
/* Notes all but their threads, which follow from the times, or from rs-compared-runs.h. */
void rs_builder_set_runs (RsBuilder *builder, const RsRun *runs, guint n_runs);

static inline double
rs_run_get_elapsed (const RsRun *self)
{
  return (double) (self->range.end_ns - self->range.start_ns);
}

/* "5 runs of 20.1 ms ± 410 µs", the mean and the standard deviation; translated. For two runs or more. */
char *rs_runs_describe (const RsRuns *self);

G_END_DECLS
