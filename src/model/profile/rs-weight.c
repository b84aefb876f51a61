#include "model/profile/rs-weight.h"

#include <glib/gi18n.h>

const char *const rs_builtin_weight_names[] = { "cpu",    "wait",        "wall",    "critical",
                                                "traced", "calls",       "bytes",   "retained",
                                                "peak",   "allocations", "samples", NULL };

static const char *const builtin_labels[RS_N_BUILTIN_WEIGHTS] = {
  [RS_WEIGHT_CPU] = N_ ("CPU time"),           [RS_WEIGHT_WAIT] = N_ ("Wait time"),
  [RS_WEIGHT_WALL] = N_ ("Wall time"),         [RS_WEIGHT_CRITICAL] = N_ ("Time on the critical path"),
  [RS_WEIGHT_TRACED] = N_ ("Traced time"),     [RS_WEIGHT_CALLS] = N_ ("Calls"),
  [RS_WEIGHT_BYTES] = N_ ("Allocated bytes"),  [RS_WEIGHT_RETAINED] = N_ ("Retained bytes"),
  [RS_WEIGHT_PEAK] = N_ ("Bytes at the peak"), [RS_WEIGHT_ALLOCATIONS] = N_ ("Allocations"),
  [RS_WEIGHT_SAMPLES] = N_ ("Samples"),
};

G_STATIC_ASSERT (G_N_ELEMENTS (rs_builtin_weight_names) == RS_N_BUILTIN_WEIGHTS + 1);

RsWeight
rs_profile_find_weight (const RsProfile *profile, const char *name)
{
  for (RsWeight weight = 0; weight < rs_profile_count_weights (profile); weight++)
    if (g_str_equal (rs_weight_get_name (profile, weight), name))
      return weight;
  return RS_NONE;
}

RsWeight
rs_profile_find_flagged_weight (const RsProfile *profile, RsNamedWeightFlags flag)
{
  for (guint32 row = 0; row < profile->named_weights.rows.length; row++)
    if (profile->named_weights.flags[row] & flag)
      return RS_N_BUILTIN_WEIGHTS + row;
  return RS_NONE;
}

const char *
rs_weight_get_name (const RsProfile *profile, RsWeight weight)
{
  if (weight < RS_N_BUILTIN_WEIGHTS)
    return rs_builtin_weight_names[weight];
  return rs_profile_get_string (profile, profile->named_weights.name[weight - RS_N_BUILTIN_WEIGHTS]);
}

char *
rs_weight_dup_label (const RsProfile *profile, RsWeight weight)
{
  const char *name = rs_weight_get_name (profile, weight), *unit;

  if (weight < RS_N_BUILTIN_WEIGHTS)
    return g_strdup (_ (builtin_labels[weight]));
  unit = rs_named_weight_get_unit_name (profile, weight);
  if (rs_named_weight_get_unit (profile, weight) != RS_UNIT_COUNT || g_str_equal (unit, RS_UNIT_NAME_COUNT)
      || g_str_equal (unit, name))
    return g_strdup (name);
  return g_strdup_printf ("%s (%s)", name, unit);
}

RsWeight
rs_weight_get_builtin (const RsProfile *profile, RsWeight weight)
{
  if (weight < RS_N_BUILTIN_WEIGHTS)
    return weight;
  return rs_names_find (
      rs_builtin_weight_names,
      rs_profile_get_string (profile, profile->named_weights.stands_for[weight - RS_N_BUILTIN_WEIGHTS]),
      weight);
}

const char *
rs_named_weight_get_unit_name (const RsProfile *profile, RsWeight weight)
{
  RsStringIndex unit = profile->named_weights.unit[weight - RS_N_BUILTIN_WEIGHTS];

  return unit != RS_EMPTY_STRING ? rs_profile_get_string (profile, unit) : RS_UNIT_NAME_COUNT;
}

RsUnit
rs_named_weight_get_unit (const RsProfile *profile, RsWeight weight)
{
  const char *unit = rs_named_weight_get_unit_name (profile, weight);

  if (g_str_equal (unit, RS_UNIT_NAME_NANOSECONDS))
    return RS_UNIT_NANOSECONDS;
  return g_str_equal (unit, RS_UNIT_NAME_BYTES) ? RS_UNIT_BYTES : RS_UNIT_COUNT;
}
