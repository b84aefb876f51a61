#include "script-paths.h"

#include "model/profile/rs-builder.h"

const char *
rs_test_get_name (const RsProfile *profile, RsStackIndex stack)
{
  return rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack));
}

const char *
rs_test_get_file (const RsProfile *profile, RsStackIndex stack)
{
  return rs_profile_get_string (profile, profile->funcs.file[rs_profile_get_stack_func (profile, stack)]);
}

gboolean
rs_test_is_named (const char *name, const char *wanted)
{
  gsize scope_length = strlen (name) - strlen (wanted);

  return g_str_has_suffix (name, wanted)
         && (scope_length == 0 || strchr ("#.:", name[scope_length - 1]) != NULL);
}

static RsStackIndex
find_path (const RsProfile *profile, RsStackIndex stack, const char *path)
{
  g_auto (GStrv) names = g_strsplit (path, ";", -1);
  guint n_left = g_strv_length (names);
  RsStackIndex innermost = RS_NONE;

  for (; stack != RS_NONE && n_left > 0; stack = profile->stacks.prefix[stack])
    if (rs_test_is_named (rs_test_get_name (profile, stack), names[n_left - 1]))
      {
        innermost = innermost == RS_NONE ? stack : innermost;
        n_left--;
      }
  return n_left == 0 ? innermost : RS_NONE;
}

double
rs_test_sum_path_ms (const RsProfile *profile, const char *path, RsTestFilter filter)
{
  gint64 sum_ns = 0;

  for (guint i = 0; i < profile->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;

      for (guint32 row = 0; row < samples->rows.length; row++)
        {
          RsStackIndex stack = samples->stack[row], found = find_path (profile, stack, path);

          if (found == RS_NONE
              || (filter.line != 0 && profile->frames.line[profile->stacks.frame[found]] != filter.line))
            continue;
          if (filter.category == NULL
              || g_str_equal (
                  filter.category,
                  rs_profile_get_string (
                      profile, profile->categories.name[rs_profile_get_stack_categories (profile)[stack]])))
            sum_ns += filter.counts_waits ? samples->wall_ns[row] : samples->cpu_ns[row];
        }
    }
  return (double) sum_ns / RS_NS_PER_MS;
}

RsStackIndex
rs_test_find_path (const RsProfile *profile, const RsStackIndex *stacks, guint32 n_stacks, const char *path)
{
  RsStackIndex found = RS_NONE;

  for (guint32 i = 0; i < n_stacks && found == RS_NONE; i++)
    found = find_path (profile, stacks[i], path);
  return found;
}

RsStackIndex
rs_test_find_sampled (const RsProfile *profile, const char *path)
{
  const RsSampleTable *samples = &profile->threads[0]->samples;
  RsStackIndex found = rs_test_find_path (profile, samples->stack, samples->rows.length, path);

  g_assert_cmpuint (found, !=, RS_NONE);
  return found;
}
