/* What a query on stacks adds up. The built-in weights are worked out from samples, spans and allocations.
 * After them come any number that a profile names itself, whose values are in its threads' amounts. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* One of the constants below, or RS_N_BUILTIN_WEIGHTS plus a row of one profile's named weights. So from one
 * profile to another, and in files, a weight goes by its name. */
typedef guint32 RsWeight;

enum
{
  RS_WEIGHT_CPU,
  RS_WEIGHT_WAIT,
  RS_WEIGHT_WALL,
  RS_WEIGHT_CRITICAL, /* The wall time on the path of rs-critical-path.h. */
  RS_WEIGHT_TRACED,
  RS_WEIGHT_CALLS,
  RS_WEIGHT_BYTES, /* Allocated. */
  RS_WEIGHT_RETAINED,
  RS_WEIGHT_PEAK,
  RS_WEIGHT_ALLOCATIONS,
  RS_WEIGHT_SAMPLES,
  RS_N_BUILTIN_WEIGHTS,
};

/* "cpu", "wait" and so on, ending in NULL. */
extern const char *const rs_builtin_weight_names[];

/* The units of named weights that Ringside understands. It shows any other as a count. */
#define RS_UNIT_NAME_NANOSECONDS "nanoseconds"
#define RS_UNIT_NAME_BYTES "bytes"
#define RS_UNIT_NAME_COUNT "count"

/* Whether it is CPU, wait or wall time, which the samples carry together with the thread's state. */
static inline gboolean
rs_weight_is_sampled_time (RsWeight weight)
{
  return weight == RS_WEIGHT_CPU || weight == RS_WEIGHT_WAIT || weight == RS_WEIGHT_WALL;
}

static inline gboolean
rs_thread_lacks_time (const RsThread *thread, RsWeight weight)
{
  return (weight == RS_WEIGHT_CPU && thread->flags & RS_THREAD_LACKS_CPU)
         || (weight == RS_WEIGHT_WALL && thread->flags & RS_THREAD_LACKS_WALL);
}

/* Every RsWeight of @profile is below this, whether or not anything has it. */
static inline guint32
rs_profile_count_weights (const RsProfile *profile)
{
  return RS_N_BUILTIN_WEIGHTS + profile->named_weights.rows.length;
}

/* Or RS_NONE. A built-in name is always found. */
RsWeight rs_profile_find_weight (const RsProfile *profile, const char *name);
/* The first named weight that has @flag, or RS_NONE. */
RsWeight rs_profile_find_flagged_weight (const RsProfile *profile, RsNamedWeightFlags flag);

const char *rs_weight_get_name (const RsProfile *profile, RsWeight weight);
/* "CPU time" and so on, translated; or a name, with its unit if the figures do not show that. */
char *rs_weight_dup_label (const RsProfile *profile, RsWeight weight);
/* The built-in weight that includes a named one, or else @weight itself. */
RsWeight rs_weight_get_builtin (const RsProfile *profile, RsWeight weight);
/* These two are for named weights only. */
const char *rs_named_weight_get_unit_name (const RsProfile *profile, RsWeight weight);
RsUnit rs_named_weight_get_unit (const RsProfile *profile, RsWeight weight);

G_END_DECLS
