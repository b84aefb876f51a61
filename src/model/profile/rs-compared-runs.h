/* Which run each thread of a comparison belongs to. compare/rs-comparison.h makes and judges comparisons. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* A JSON array of numbers: the runs before, all runs, then each thread's run. */
#define RS_COMPARISON_PROPERTY "ringside.comparison"

/* What the names of processes begin with: "Before" and "After", in English. */
extern const char *const rs_side_names[2];

/* Runs are numbered from 0, those before the change first. */
typedef struct
{
  guint n_before;
  guint n_runs;
  guint thread_run[]; /* Per thread. */
} RsComparison;

/* NULL unless @profile is a comparison. */
const RsComparison *rs_profile_get_comparison (const RsProfile *profile);
/* The name or type of a process of any profile. In a comparison it begins with its side, translated. */
char *rs_profile_dup_process_title (const RsProfile *profile, RsProcessIndex index);

G_END_DECLS
