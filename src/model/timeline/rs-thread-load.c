#include "model/timeline/rs-thread-load.h"

#include "model/profile/rs-runs.h"

/* A main thread is preferred to a helper that does up to this many times as much. */
#define MAIN_THREAD_BONUS 10

static double
measure_thread (const RsThread *thread)
{
  double busy_ns = 0;

  for (guint32 row = 0; row < thread->samples.rows.length; row++)
    busy_ns += thread->samples.cpu_ns[row];
  if (thread->samples.rows.length == 0 && thread->n_levels > 0)
    for (guint32 span = 0; span < thread->levels->spans.rows.length; span++)
      busy_ns += rs_span_level_get_end (thread->levels, span) - thread->levels->spans.start_ns[span];
  return busy_ns;
}

static gpointer
derive_loads (const RsProfile *profile, guint32 unused)
{
  double *loads = g_new (double, profile->n_threads + 1);

  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    loads[thread] = measure_thread (profile->threads[thread]);
  return loads;
}

const double *
rs_profile_get_thread_loads (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_loads, 0, g_free);
}

RsThreadIndex
rs_profile_find_leading_thread (const RsProfile *profile)
{
  const double *loads = rs_profile_get_thread_loads (profile);
  RsThreadIndex leading = 0;
  double best = -1;

  for (RsThreadIndex index = 0; index < profile->n_threads; index++)
    {
      const RsThread *thread = profile->threads[index];
      double score = loads[index] + thread->markers.rows.length + thread->allocations.rows.length
                     + thread->amounts.rows.length;

      if (thread->flags & RS_THREAD_MAIN)
        score *= MAIN_THREAD_BONUS;
      if (score > best)
        {
          best = score;
          leading = index;
        }
    }
  return leading;
}

GArray *
rs_profile_list_default_threads (const RsProfile *profile, RsWeight weight)
{
  GArray *threads = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));
  gboolean adds_up =
      (profile->meta.flags & RS_PROFILE_RECORDED) && weight != RS_WEIGHT_WALL && weight != RS_WEIGHT_WAIT;

  if (adds_up || rs_profile_get_runs (profile)->n_runs > 1)
    {
      for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
        g_array_append_val (threads, thread);
    }
  else if (profile->n_threads > 0)
    {
      RsThreadIndex leading = rs_profile_find_leading_thread (profile);

      g_array_append_val (threads, leading);
    }
  return threads;
}
