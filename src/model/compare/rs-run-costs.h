/* What each run of a comparison cost as a whole, and how other programs held it up. */
#pragma once

#include "model/compare/rs-comparison.h"
#include "model/compare/rs-difference.h"

G_BEGIN_DECLS

/* A bit for each RsState: other programs can make every wait longer that does not end by the clock. */
#define RS_STRETCHABLE_STATES (~(1U << RS_STATE_SLEEP | 1U << RS_STATE_STOPPED))

typedef struct
{
  double elapsed_ns; /* 0 if the profile has no times. */
  double cpu_ns;
  double runnable_ns;     /* Its threads' waits for a CPU, added up. */
  double delay_ns;        /* The elapsed time that it lost to other programs, as far as can be told. */
  double proven_delay_ns; /* The part of that for which their load was seen. */
  double most_delay_ns;
  double peak_bytes; /* The resident size of its largest process, or 0. */
  gboolean is_recorded;
} RsRunCosts;

typedef enum
{
  RS_COST_ELAPSED,
  RS_COST_CPU,
  RS_COST_MEMORY,
  RS_N_COSTS,
} RsCost;

typedef struct
{
  RsRunCosts *runs;
  RsCriteria criteria;   /* For a single figure. */
  double delay_share[2]; /* Of the elapsed time, before and after. */
  gboolean is_known[RS_N_COSTS];
  RsDifference changes[RS_N_COSTS];
} RsCostComparison;

/* @profile is a comparison. The scope's weight plays no part. */
void rs_cost_comparison_init (RsCostComparison *self, const RsProfile *profile, const RsScope *scope);
void rs_cost_comparison_clear (RsCostComparison *self);

/* The most that other programs can have added to @time_ns of the run, by slowing its code down; */
double rs_run_costs_bound_slowdown (const RsRunCosts *self, double time_ns);
/* and to @wait_ns of it, by keeping its threads from a CPU. */
double rs_run_costs_bound_delay (const RsRunCosts *self, double wait_ns);

/* These are translated. */
const char *rs_cost_get_label (RsCost cost);
/* NULL unless the machine was overloaded. */
char *rs_cost_comparison_describe_overload (const RsCostComparison *self);

static inline RsUnit
rs_cost_get_unit (RsCost cost)
{
  return cost == RS_COST_MEMORY ? RS_UNIT_BYTES : RS_UNIT_NANOSECONDS;
}

G_END_DECLS
