/* Which weights a profile has, and which to open it with. */
#include "model/stacks/rs-stack-weights.h"

#include <string.h>

static gboolean
has_spans (const RsThread *thread)
{
  for (guint32 depth = 0; depth < thread->n_levels; depth++)
    if (thread->levels[depth].spans.rows.length > 0)
      return TRUE;
  return FALSE;
}

static gboolean
has_addresses (const RsAllocationTable *allocations)
{
  for (guint32 i = 0; i < allocations->rows.length; i++)
    if (allocations->address[i] != 0)
      return TRUE;
  return FALSE;
}

static gboolean
thread_has_weight (const RsProfile *profile, const RsThread *thread, RsWeight weight)
{
  gboolean has_samples = thread->samples.rows.length > 0;
  gboolean is_timed =
      has_samples && (profile->meta.flags & (RS_PROFILE_UNTIMED | RS_PROFILE_SUMMED)) != RS_PROFILE_UNTIMED;

  switch (weight)
    {
    case RS_WEIGHT_CPU:
    case RS_WEIGHT_WALL:
      return is_timed && !rs_thread_lacks_time (thread, weight);
    case RS_WEIGHT_WAIT:
      return is_timed && thread->flags & RS_THREAD_HAS_CPU;
    case RS_WEIGHT_TRACED:
      return has_spans (thread);
    case RS_WEIGHT_CALLS:
      return has_spans (thread) || rs_thread_samples_weigh (thread, RS_UNIT_CALLS);
    case RS_WEIGHT_BYTES:
      return thread->allocations.rows.length > 0 || rs_thread_samples_weigh (thread, RS_UNIT_BYTES);
    case RS_WEIGHT_CRITICAL:
      return has_samples && !(profile->meta.flags & RS_PROFILE_UNTIMED)
             && (profile->meta.flags & RS_PROFILE_RECORDED || thread->waits.rows.length > 0);
    case RS_WEIGHT_ALLOCATIONS:
      return thread->allocations.rows.length > 0;
    case RS_WEIGHT_PEAK:
    case RS_WEIGHT_RETAINED:
      return has_addresses (&thread->allocations);
    default:
      return has_samples;
    }
}

gboolean
rs_profile_has_weight (const RsProfile *profile, RsWeight weight)
{
  if (weight >= RS_N_BUILTIN_WEIGHTS)
    return weight < rs_profile_count_weights (profile);
  for (guint32 i = 0; i < profile->n_threads; i++)
    if (thread_has_weight (profile, profile->threads[i], weight))
      return TRUE;
  for (RsWeight named = RS_N_BUILTIN_WEIGHTS; named < rs_profile_count_weights (profile); named++)
    if (rs_weight_get_builtin (profile, named) == weight)
      return TRUE;
  return FALSE;
}

GArray *
rs_profile_list_weights (const RsProfile *profile)
{
  GArray *weights = g_array_new (FALSE, FALSE, sizeof (RsWeight));
  gboolean samples_repeat = rs_profile_find_flagged_weight (profile, RS_NAMED_WEIGHT_IN_SAMPLES) != RS_NONE;

  for (RsWeight weight = 0; weight < rs_profile_count_weights (profile); weight++)
    if (rs_profile_has_weight (profile, weight) && rs_weight_get_builtin (profile, weight) == weight
        && !(weight == RS_WEIGHT_SAMPLES && samples_repeat))
      g_array_append_val (weights, weight);
  return weights;
}

/* Calls, as opposed to the scopes that a program may have besides its samples. */
static gboolean
has_traced_calls (const RsProfile *profile)
{
  for (guint32 i = 0; i < profile->n_threads; i++)
    for (guint32 depth = 0; depth < profile->threads[i]->n_levels; depth++)
      {
        const RsSpanTable *spans = &profile->threads[i]->levels[depth].spans;

        if (spans->rows.length > 0
            && !(profile->funcs.flags[rs_profile_get_stack_func (profile, spans->stack[0])] & RS_FUNC_LABEL))
          return TRUE;
      }
  return FALSE;
}

/* Idle workers do not count against a program: it waits when none of its threads runs. */
static gboolean
mostly_waits (const RsProfile *profile)
{
  RsRange range = rs_profile_get_range (profile);
  double missing_ns = (range.end_ns - range.start_ns) / 2.0;

  for (guint32 i = 0; i < profile->n_threads && missing_ns > 0; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;

      for (guint32 row = 0; row < samples->rows.length && missing_ns > 0; row++)
        missing_ns -= samples->state[row] == RS_STATE_RUNNABLE ? samples->wall_ns[row] : samples->cpu_ns[row];
    }
  return missing_ns > 0;
}

static gboolean
has_cpu_time (const RsProfile *profile)
{
  for (guint32 i = 0; i < profile->n_threads; i++)
    if (thread_has_weight (profile, profile->threads[i], RS_WEIGHT_CPU))
      for (guint32 row = 0; row < profile->threads[i]->samples.rows.length; row++)
        if (profile->threads[i]->samples.cpu_ns[row] > 0)
          return TRUE;
  return FALSE;
}

static gboolean
samples_weigh_bytes (const RsProfile *profile)
{
  for (guint32 i = 0; i < profile->n_threads; i++)
    if (profile->threads[i]->samples.rows.length > 0)
      return profile->threads[i]->weight_unit == RS_UNIT_BYTES;
  return FALSE;
}

/* Firefox samples sleeping threads too, and their wall time would open on an event loop's poll. */
static gboolean
has_idle_samples (const RsProfile *profile)
{
  return rs_profile_has_weight (profile, RS_WEIGHT_WAIT)
         && memchr (profile->categories.color, RS_COLOR_TRANSPARENT, profile->categories.rows.length) != NULL;
}

RsWeight
rs_profile_get_default_weight (const RsProfile *profile)
{
  static const RsWeight preferred[] = { RS_WEIGHT_WALL, RS_WEIGHT_CPU, RS_WEIGHT_SAMPLES, RS_WEIGHT_TRACED,
                                        RS_WEIGHT_BYTES };
  RsWeight asked_for = rs_profile_find_flagged_weight (profile, RS_NAMED_WEIGHT_DEFAULT);

  if (asked_for != RS_NONE)
    return rs_weight_get_builtin (profile, asked_for);
  if (has_traced_calls (profile))
    return RS_WEIGHT_TRACED;
  if (profile->meta.flags & RS_PROFILE_RECORDED && rs_profile_has_weight (profile, RS_WEIGHT_CPU))
    return mostly_waits (profile) ? RS_WEIGHT_WALL : RS_WEIGHT_CPU;
  if (samples_weigh_bytes (profile))
    return RS_WEIGHT_BYTES;
  if (has_idle_samples (profile) && has_cpu_time (profile))
    return RS_WEIGHT_CPU;
  for (guint i = 0; i < G_N_ELEMENTS (preferred); i++)
    if (rs_profile_has_weight (profile, preferred[i]))
      return preferred[i];
  return profile->named_weights.rows.length > 0 ? rs_weight_get_builtin (profile, RS_N_BUILTIN_WEIGHTS)
                                                : RS_WEIGHT_SAMPLES;
}

RsWeight
rs_profile_get_summary_weight (const RsProfile *profile)
{
  RsWeight weight = rs_profile_get_default_weight (profile);

  return weight == RS_WEIGHT_WALL && has_cpu_time (profile) ? RS_WEIGHT_CPU : weight;
}
